#!/usr/bin/env bash
# Usage: scripts/cargo.sh ARGUMENT...
# Runs cargo from a Rust that has the Wasm target, and installs one if need be.
set -euo pipefail
# shellcheck source=scripts/rust-env.sh
source "$(dirname "$0")/rust-env.sh"
exec cargo "$@"
