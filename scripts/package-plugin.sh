#!/usr/bin/env bash
# Usage: scripts/package-plugin.sh PROGRAM PLATFORM FOLDER
# Packs the built plugin into FOLDER, under the name by which .krew.yaml knows PLATFORM, such as linux-amd64.
set -euo pipefail

program=${1:?usage: $0 PROGRAM PLATFORM FOLDER}
platform=${2:?usage: $0 PROGRAM PLATFORM FOLDER}
folder=${3:?usage: $0 PROGRAM PLATFORM FOLDER}

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
cp "$program" "$(dirname "$0")/../LICENSE" "$staging"
mkdir -p "$folder"
tar -cz -f - -C "$staging" "${program##*/}" LICENSE >"$folder/kubectl-ownership-$platform.tar.gz"
