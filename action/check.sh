#!/usr/bin/env bash
# Runs `check` with ARGUMENTS, keeps the pull request's one comment with this ID up to date, and exits as `check` does.
# Unless ARGUMENTS name manifests, it checks the repository against the base of the event.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
marker="<!-- ownership-guard ${ID//[^A-Za-z0-9._\/]/_} -->"

# xargs splits words as a shell does, and expands nothing.
xargs printf '%s\n' <<<"$ARGUMENTS" >"$work/words"
words=()
has_manifests=false
has_base_ref=false
while IFS= read -r word; do
  case $word in
    '') continue ;;
    -f* | --filename | --filename=* | --delete | --delete=*) has_manifests=true ;;
    --base-ref | --base-ref=*) has_base_ref=true ;;
  esac
  words+=("$word")
done <"$work/words"

# Prints the revision that the event's change is compared with, and fetches it if the checkout lacks it.
fetch_base() {
  local base head
  if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)" || return
  fi
  head=$(jq --raw-output '.pull_request.head.sha // empty' "$GITHUB_EVENT_PATH")
  # On pull_request_target the default checkout is the base branch, which would pass any change.
  if [[ -n $head ]] && ! git merge-base --is-ancestor "$head" HEAD; then
    echo "error: the checkout does not contain $head, the head of the pull request" >&2
    return 1
  fi
  base=$(jq --raw-output '.pull_request.base.ref // empty' "$GITHUB_EVENT_PATH")
  if [[ -n $base ]]; then
    git rev-parse --quiet --verify "refs/remotes/origin/$base" >/dev/null ||
      git fetch --quiet --no-tags origin "refs/heads/$base:refs/remotes/origin/$base" || return
    echo "origin/$base"
  elif ! jq --exit-status --raw-output '.merge_group.base_sha // .before // empty' "$GITHUB_EVENT_PATH"; then
    echo "error: this event has no base revision; add --base-ref to the arguments" >&2
    return 1
  fi
}

run_check() {
  local base
  if [[ $has_manifests == false ]]; then
    if [[ $has_base_ref == false ]]; then
      base=$(fetch_base) || return 2
      words+=("--base-ref=$base")
    fi
    if [[ ${INSTALL_RENDERERS:-true} == true ]]; then
      "$(dirname "$0")/install-renderers.sh" "$RUNNER_TEMP/ownership-guard/renderers" || return 2
      PATH=$RUNNER_TEMP/ownership-guard/renderers:$PATH
    fi
  fi
  # The renderers process the pull request's files, so they do not get the token.
  env -u TOKEN kubectl-ownership check "${words[@]}" -o markdown
}

status=0
(run_check) >"$work/report" 2>"$work/log" </dev/null || status=$?
# No line of the log may start with the :: of a workflow command.
sed 's/^/| /' "$work/log" >&2
if [[ ! -s $work/report ]]; then
  # An earlier verdict must not stay in place.
  printf '### ownership-guard: this change could not be checked\n\n' >"$work/report"
  head -n 20 "$work/log" | cut -c 1-1000 | sed 's/^/    /' >>"$work/report"
fi
cat "$work/report" >>"${GITHUB_STEP_SUMMARY:-/dev/stdout}"

# Usage: api METHOD PATH [FILE]. The token stays off the command line.
api() {
  curl --fail --silent --show-error --max-time 60 --request "$1" ${3:+--data-binary "@$3"} --header @- \
    "$GITHUB_API_URL/$2" <<<"Authorization: Bearer $TOKEN"$'\n'"Content-Type: application/json"
}

# Anybody can paste the marker, so the comment must also be that of the token's user. An app's token has no user.
own_comment() {
  local me page=1 id
  me=$(api GET user 2>/dev/null | jq -r .login) || me=
  while api GET "$issues/$number/comments?per_page=100&page=$page" >"$work/page" || return; do
    id=$(jq --arg marker "$marker" --arg me "$me" 'first(.[] | select(.body | startswith($marker))
      | select(if $me == "" then .user.type == "Bot" else .user.login == $me end) | .id)' "$work/page") || return
    if [[ -n $id || $(jq length "$work/page") -lt 100 ]]; then
      echo "$id"
      return
    fi
    page=$((page + 1))
  done
}

comment() {
  local id
  id=$(own_comment) || return
  jq --null-input --arg marker "$marker" --rawfile report "$work/report" '{body: "\($marker)\n\($report)"}' >"$work/body"
  if [[ -n $id ]]; then
    api PATCH "$issues/comments/$id" "$work/body"
  else
    api POST "$issues/$number/comments" "$work/body"
  fi >/dev/null
}

issues=repos/$GITHUB_REPOSITORY/issues
number=$(jq '.pull_request.number // empty' "$GITHUB_EVENT_PATH")
if [[ -n $number ]] && ! comment; then
  echo "::warning::The comment could not be written, as in a pull request from a fork. The job's summary has the report."
fi
exit "$status"
