#!/usr/bin/env bash
# Usage: scripts/build-module.sh PACKAGE OUTPUT.wasm [CARGO FLAG...]
# Builds a package as a waPC module. The same source and compiler give the same bytes in any directory.
set -euo pipefail
# shellcheck source=scripts/rust-env.sh
source "$(dirname "$0")/rust-env.sh"

package=${1:?usage: $0 PACKAGE OUTPUT.wasm}
output=${2:?usage: $0 PACKAGE OUTPUT.wasm}
selection=(--manifest-path "$root/Cargo.toml" --package "$package" --target "$wasm_target" --locked "${@:3}")

# Every request gets a new instance, so the module asks for a quarter of the default stack.
flags=(-C target-feature=+simd128 -C link-arg=-zstack-size=262144)
# The linker leaves five bytes for each address unless it is told not to, which adds 6% to the module.
flags+=(-C link-arg=--compress-relocations)

# Panic locations are the only paths in the module. Give each source tree the name it has everywhere.
cargo tree "${selection[@]}" --edges normal >/dev/null # Unpacks the dependencies, so that their directory exists.
commit=$(rustc --version --verbose | sed -n 's/^commit-hash: //p')
flags+=("--remap-path-prefix=$root=." "--remap-path-prefix=$(rustc --print sysroot)/lib/rustlib/src/rust=/rustc/$commit")
for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do
  flags+=("--remap-path-prefix=$registry=/crates")
done

target_dir=${CARGO_TARGET_DIR:-$root/target}
CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") \
  cargo rustc "${selection[@]}" --target-dir "$target_dir" --lib --crate-type cdylib --profile wasm

# An unchanged module keeps its date, so that make does not annotate it again.
built=$target_dir/$wasm_target/wasm/${package//-/_}.wasm
cmp -s "$built" "$output" || install -m 644 "$built" "$output"
