# shellcheck shell=bash
# Sourced, not run. Selects a Rust that can build the module: the one on PATH, after rustup has added the Wasm target if
# it was missing, or else the required version from rustup. Sets $root to the top of the repository.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
wasm_target=wasm32-unknown-unknown
required_rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")

is_rust_recent() {
  local minor_version
  minor_version=$(rustc --version 2>/dev/null | cut -d. -f2) && [[ $minor_version -ge ${required_rust#1.} ]]
}

is_rust_ready() {
  is_rust_recent && [[ -d $(rustc --print sysroot)/lib/rustlib/$wasm_target ]]
}

install_with_rustup() {
  command -v rustup >/dev/null || return 1
  if is_rust_recent; then
    rustup target add "$wasm_target" >&2
  else
    # The user's default toolchain is not changed.
    [[ -d $(rustup run "$required_rust" rustc --print sysroot 2>/dev/null)/lib/rustlib/$wasm_target ]] ||
      rustup toolchain install "$required_rust" --no-self-update --profile minimal \
        --component clippy,rustfmt --target "$wasm_target" >&2 || return 1
    export RUSTUP_TOOLCHAIN=$required_rust
  fi
  is_rust_ready
}

if ! is_rust_ready && ! install_with_rustup; then
  echo "error: this needs Rust $required_rust or later with the $wasm_target target." \
    "Install rustup (https://rustup.rs), and run this again." >&2
  exit 1
fi
