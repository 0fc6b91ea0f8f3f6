#!/usr/bin/env bash
# Usage: install-renderers.sh DIRECTORY
# Downloads the programs in renderers.txt for this platform into DIRECTORY, and verifies their checksums.
set -euo pipefail

output_directory=$1
platform=$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/x86_64/amd64/; s/aarch64/arm64/')
if ! entries=$(grep -F " $platform " "$(dirname "$0")/renderers.txt"); then
  echo "error: no renderers are pinned for $platform. Install them, and set install-renderers to false." >&2
  exit 1
fi
download_directory=$(mktemp -d)
trap 'rm -rf "$download_directory"' EXIT
mkdir -p "$output_directory"
while read -r program _ checksum url; do
  [[ -x $output_directory/$program ]] && continue
  archive=$download_directory/$program.tar.gz
  curl --fail --silent --show-error --location --retry 3 --output "$archive" "$url"
  if [[ $({ sha256sum || shasum -a 256; } <"$archive" 2>/dev/null) != "$checksum "* ]]; then
    echo "error: $url does not have the pinned checksum $checksum" >&2
    exit 1
  fi
  mkdir "$download_directory/$program"
  tar -xzf "$archive" -C "$download_directory/$program"
  mv "$(find "$download_directory/$program" -type f -name "$program")" "$output_directory/$program"
done <<<"$entries"
