#!/usr/bin/env bash
# Usage: scripts/module-lock.sh
# Prints the entries of Cargo.lock that go into the module, so that an SBOM does not list the test fixtures' crates.
set -euo pipefail
# shellcheck source=scripts/rust-env.sh
source "$(dirname "$0")/rust-env.sh"
cd "$root"

CRATES=$(cargo tree --locked --package ownership-guard --target "$wasm_target" --edges normal --prefix none)
export CRATES
awk -F'"' -v RS= '!/^\[\[package/ || index("\n" ENVIRON["CRATES"] " ", "\n" $2 " v" $4) { print $0 "\n" }' Cargo.lock
