#!/usr/bin/env bash
# Puts the plugin on the PATH of later steps, unless it is there: from the release that REF names, or else from source.
set -euo pipefail

command -v kubectl-ownership >/dev/null && exit
folder=$RUNNER_TEMP/ownership-guard
mkdir -p "$folder/bin"
if [[ $REF == v[0-9]*.*.* ]]; then
  cd "$folder"
  archive=kubectl-ownership-$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/x86_64/amd64/; s/aarch64/arm64/').tar.gz
  for file in "$archive" checksums.txt; do
    curl --fail --silent --show-error --location --retry 3 -O "$GITHUB_SERVER_URL/$REPOSITORY/releases/download/$REF/$file"
  done
  grep -F "$archive" checksums.txt | "$(command -v sha256sum || command -v shasum)" -c - >&2
  tar -xzf "$archive" -C bin kubectl-ownership
else
  cargo install --locked --root "$folder" --path "$GITHUB_ACTION_PATH/crates/kubectl-ownership"
fi
echo "$folder/bin" >>"$GITHUB_PATH"
