#!/usr/bin/env bash
# Usage: scripts/tools.sh SET
# Installs a set of programs from conda-forge into .tools/SET, once, and prints the directory that holds them.
set -euo pipefail

name=${1:-}
case $name in
  actionlint) packages=(actionlint=1.7.12) ;;
  bats) packages=(bats-core=1.13.0) ;;
  binaryen) packages=(binaryen=121) ;;
  control-plane) packages=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16) ;;
  helm3) packages=(kubernetes-helm=3.19.0) ;;
  helm4) packages=(kubernetes-helm=4.2.0) ;;
  jq) packages=(jq=1.8.2 curl) ;;
  oras) packages=(oras=1.2.3) ;;
  renderers) packages=(kustomize=5.8.1 kubernetes-helm=4.2.0) ;;
  redis) packages=(redis-server=8.8.0) ;;
  shellcheck) packages=(shellcheck=0.11.0) ;;
  *)
    echo "usage: $0 actionlint|bats|binaryen|control-plane|helm3|helm4|jq|oras|redis|renderers|shellcheck" >&2
    exit 2
    ;;
esac

tools=$(dirname "$0")/../.tools
mkdir -p "$tools"
prefix=$(cd "$tools" && pwd -P)/$name
# Written last, so that an interrupted install is done again.
receipt=$prefix/.installed

installed() { [[ -f $receipt && $(<"$receipt") == "${packages[*]}" ]]; }

find_installer() {
  command -v micromamba || command -v mamba || command -v conda
}

if ! installed; then
  if ! installer=$(find_installer); then
    echo "error: ${packages[*]} comes from conda-forge, and none of micromamba, mamba and conda is on PATH." \
      "Install one, for example from https://mamba.readthedocs.io, and run this again." >&2
    exit 1
  fi
  # Parallel jobs may ask for the same set.
  if command -v flock >/dev/null; then
    exec 9>"$prefix.lock"
    flock 9
  fi
  if ! installed; then
    echo "Installing ${packages[*]} from conda-forge into .tools/$name" >&2
    rm -rf "$prefix"
    if ! "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "${packages[@]}" >&2; then
      echo "error: $installer could not install ${packages[*]} from conda-forge." >&2
      exit 1
    fi
    echo "${packages[*]}" >"$receipt"
  fi
fi
echo "$prefix/bin"
