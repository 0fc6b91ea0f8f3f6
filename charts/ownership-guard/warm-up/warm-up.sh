#!/bin/sh
# Usage: warm-up.sh HOST PORT POLICY_ID...
# Sends the review in this directory to every address of HOST. The policy evaluates it with its lists, such as that of
# Helm's release Secrets, which a policy server loads on first use. Nothing is written to the cluster.
# The policy's ID depends on Kubewarden's version, so each POLICY_ID is tried until one responds.
set -u
host=$1 port=$2
shift 2

send_review() {
  errors=
  for policy_id in "$@"; do
    # The server's certificate does not name its Pod. Nothing secret is sent, and the response is discarded.
    errors=$errors$(curl --silent --show-error --fail --insecure --noproxy '*' --connect-timeout 5 --max-time 600 \
      --output /dev/null --header 'Content-Type: application/json' --data-binary "@$(dirname "$0")/review.json" \
      "https://$address:$port/validate/$policy_id" 2>&1) && return
    errors="$errors ($policy_id) "
  done
  echo "$address: $errors" >&2
  return 1
}

status=0
for address in $(getent ahosts "$host" | cut -d' ' -f1 | sort -u); do
  case $address in *:*) address="[$address]" ;; esac
  send_review "$@" || status=1
done
exit "$status"
