name: Set up
description: Installs Rust, kwctl, and micromamba for the programs that the make targets fetch
runs:
  using: composite
  steps:
    - uses: kubewarden/github-actions/kwctl-installer@d12b2b18e1f9dbfe15c79c9ecb7149cf956704a7 # v8.1.0
      with:
        kwctl-version: v1.40.0
    - uses: mamba-org/setup-micromamba@f457c30a868e4760d3a6fcea5f25dc655b8edf39 # v3.2.1
      with:
        init-shell: none
    # One compiler for every run: a module is reproducible only with the compiler that built it.
    - name: Install the required Rust
      shell: bash
      run: |
        version=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
        rustup toolchain install "$version" --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
        echo "RUSTUP_TOOLCHAIN=$version" >>"$GITHUB_ENV"
    # Fails here if kwctl is missing, instead of falling back to the development host.
    - name: Choose kwctl as the host
      shell: bash
      run: |
        kwctl=$(command -v kwctl)
        echo "KWCTL=$kwctl" >>"$GITHUB_ENV"
