#!/usr/bin/env bash
# Usage: scripts/check-cargo-install.sh
# Installs the plugin from a git URL, as the docs say, and runs it. The repository holds the files of this checkout.
set -euo pipefail
# shellcheck source=scripts/rust-env.sh
source "$(dirname "$0")/rust-env.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch" "${CARGO_HOME:-$HOME/.cargo}"/git/{db,checkouts}/ownership-guard-install-check-*' EXIT
repository=$scratch/ownership-guard-install-check
git init --quiet --bare "$repository"
git=(git -C "$root" --git-dir "$repository" --work-tree "$root" -c user.name=check -c user.email=check@example.invalid)
"${git[@]}" add --all
"${git[@]}" -c commit.gpgsign=false commit --quiet --no-verify --message check

# The dependencies are built already, and the rest needs no optimisation here.
flags=(--target-dir "${CARGO_TARGET_DIR:-$root/target}" --root "$scratch")
for package in ownership-guard install kubectl-ownership; do
  flags+=(--config "profile.release.package.$package.opt-level=0")
done
cargo install --locked --git "file://$repository" kubectl-ownership "${flags[@]}"

cd "$scratch"
rm -rf "$repository" "${CARGO_HOME:-$HOME/.cargo}"/git/checkouts/ownership-guard-install-check-*
manifests=$(bin/kubectl-ownership manifests --module example.invalid/ownership-guard:v1)
[[ $manifests == *"kind: ClusterAdmissionPolicy"* ]]
echo "The plugin installs from a git URL, and runs without its source."
