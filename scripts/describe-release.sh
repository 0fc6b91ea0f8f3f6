#!/usr/bin/env bash
# Usage: scripts/describe-release.sh FOLDER URL
# Adds krew's manifest and checksums.txt to the files of a release. URL is the repository's.
set -euo pipefail
# shellcheck source=scripts/metadata.sh
source "$(dirname "$0")/metadata.sh"

folder=${1:?usage: $0 FOLDER URL}
url=${2:?usage: $0 FOLDER URL}
version=$(annotation io.kubewarden.policy.version)
manifest=$(sed -e '/^#/d' -e "s|<URL>|$url|g" -e "s|<TAG>|v$version|g" "$(dirname "$0")/../.krew.yaml")

cd "$folder"
while [[ $manifest =~ \<SHA256\ ([^>]+)\> ]]; do
  archive=${BASH_REMATCH[1]}
  if [[ ! -f $archive ]]; then
    echo "error: $folder lacks $archive, which .krew.yaml names." >&2
    exit 1
  fi
  sum=$(sha256sum "$archive")
  manifest=${manifest//"<SHA256 $archive>"/${sum%% *}}
done
echo "$manifest" >ownership.yaml

rm -f checksums.txt
sums=$(sha256sum -- *)
echo "$sums" >checksums.txt
