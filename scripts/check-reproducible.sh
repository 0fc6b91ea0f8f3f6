#!/usr/bin/env bash
# Usage: scripts/check-reproducible.sh
# Builds the module in another directory and with another cargo home, and compares that with policy.wasm.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
copy="$scratch/a copy"
mkdir "$copy"
tar -c --exclude target --exclude .tools --exclude .git --exclude '*.wasm' . | tar -x -C "$copy"
ln -s "$PWD/.tools" "$copy/.tools"
ln -s "${CARGO_HOME:-$HOME/.cargo}" "$scratch/cargo-home"
CARGO_HOME=$scratch/cargo-home CARGO_TARGET_DIR=$copy/target make -C "$copy" policy.wasm
cmp policy.wasm "$copy/policy.wasm"
echo "Another directory and another cargo home give the same module."
