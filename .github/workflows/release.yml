name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  plugin:
    strategy:
      matrix:
        include:
          - {platform: linux-amd64, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {platform: linux-arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {platform: darwin-amd64, runner: macos-15-intel, target: x86_64-apple-darwin}
          - {platform: darwin-arm64, runner: macos-15, target: aarch64-apple-darwin}
          - {platform: windows-amd64, runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      PLATFORM: ${{ matrix.platform }}
      TRIPLE: ${{ matrix.target }}
      SUFFIX: ${{ matrix.suffix }}
    steps:
      # Git for Windows would give the scripts CRLF.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TRIPLE//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build, try and pack the plugin
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
          rustup toolchain install "$version" --no-self-update --profile minimal --target "$TRIPLE"
          CARGO_PROFILE_RELEASE_STRIP=true cargo "+$version" build --locked --release --package kubectl-ownership --target "$TRIPLE"
          program=target/$TRIPLE/release/kubectl-ownership$SUFFIX
          "$program" manifests --module example.invalid/ownership-guard:v1 >/dev/null
          scripts/package-plugin.sh "$program" "$PLATFORM" target/files
      - uses: actions/upload-artifact@cf430e030ddbb5b0abf93d22962f4752f3646cd9 # v7.0.2
        with:
          name: ${{ matrix.platform }}
          path: target/files

  release:
    needs: [test, plugin]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: write # the GitHub release
      packages: write # ghcr.io
      id-token: write # keyless signing
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: sigstore/cosign-installer@881c63bd87e38389154debd8331404ce7ca8a3ab # v4.1.4
      - uses: kubewarden/github-actions/syft-installer@d12b2b18e1f9dbfe15c79c9ecb7149cf956704a7 # v8.1.0

      - uses: actions/download-artifact@9000827ccba6bdab643e8b6fd33ac0654aef8333 # v8.0.2
        with:
          path: target/files
          merge-multiple: true

      - name: Check the tag, and find the registry
        env:
          CHOSEN: ${{ vars.REGISTRY }}
          IS_FORK: ${{ github.event.repository.fork }}
        run: |
          source scripts/metadata.sh
          version=$(annotation io.kubewarden.policy.version)
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but policy-metadata.yml says $version."
            exit 1
          fi
          registry=$(release_registry "$CHOSEN" "$GITHUB_REPOSITORY_OWNER" "$IS_FORK")
          printf 'REGISTRY=%s\nREGISTRY_HOST=%s\n' "$registry" "${registry%%/*}" >>"$GITHUB_ENV"

      - run: make release-checks

      - name: Build the module and its SBOM
        run: |
          make annotated-policy.wasm
          mkdir -p target/sbom
          scripts/module-lock.sh >target/sbom/Cargo.lock
          syft scan dir:target/sbom --source-name ownership-guard --source-version "$GITHUB_REF_NAME" \
            --output spdx-json=target/sbom.spdx.json

      - name: Log in
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME || github.actor }}
          # The workflow's own token goes to GitHub's registry only.
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || (env.REGISTRY_HOST == 'ghcr.io' && github.token) || '' }}
        run: docker login "$REGISTRY_HOST" --username "$USERNAME" --password-stdin <<<"$PASSWORD"

      - name: Push, sign, and attach the SBOM
        run: |
          pushed=$(make --silent push-chart)
          { read -r image && read -r chart; } <<<"$pushed"
          cosign sign --yes "$chart"
          cosign sign --yes "$image"
          # Also in cosign 2's format, as Kubewarden's own policies are, for verifiers that read no other.
          cosign sign --yes --new-bundle-format=false --use-signing-config=false "$image"
          cosign attest --yes --type spdxjson --predicate target/sbom.spdx.json "$image"
          printf 'Module: %s\n\nChart: oci://%s\n\nBuilt with %s, annotated with %s.\n' \
            "$image" "$chart" "$(rustc --version)" "$(kwctl --version | head -n 1)" >target/notes.md

      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cp annotated-policy.wasm target/sbom.spdx.json target/files
          scripts/describe-release.sh target/files "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          cosign sign-blob --yes --bundle target/files/checksums.txt.sigstore.json target/files/checksums.txt
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file target/notes.md target/files/*
