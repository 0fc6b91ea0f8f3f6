#!/usr/bin/env bash
# Usage: scripts/debian-tool.sh chromium|docker-registry|promtool
# Prints the path of a program that the tests need and conda-forge lacks. If it is not on PATH, this unpacks Debian's
# package into .tools/, which needs no root and starts no service.
set -euo pipefail

program=${1:-}
# The first package that the distribution has.
case $program in
  chromium) packages=(chromium-headless-shell) ;;
  docker-registry) packages=(docker-registry) ;;
  promtool) packages=(promtool prometheus) ;;
  *)
    echo "usage: $0 chromium|docker-registry|promtool" >&2
    exit 2
    ;;
esac

# Debian's own launcher expects the files under /usr.
write_browser_launcher() {
  echo '<fontconfig><dir prefix="relative">usr/share/fonts</dir><cachedir prefix="xdg">fontconfig</cachedir></fontconfig>' >"$1/fonts.conf"
  cat >"$1/usr/bin/chromium" <<'END'
#!/bin/sh
root=$(cd "$(dirname "$0")/../.." && pwd)
multiarch=$(uname -m)-linux-gnu
export FONTCONFIG_FILE="$root/fonts.conf"
export LD_LIBRARY_PATH="$root/usr/lib/$multiarch:$root/lib/$multiarch:$root/usr/lib/$multiarch/pulseaudio:$root/usr/lib/chromium"
exec "$root/usr/lib/chromium/chromium-headless-shell" "$@"
END
  chmod +x "$1/usr/bin/chromium"
}

command -v "$program" && exit
tools=$(dirname "$0")/../.tools
mkdir -p "$tools"
prefix=$(cd "$tools" && pwd -P)/$program

if [[ ! -x $prefix/usr/bin/$program ]]; then
  if ! command -v apt-get >/dev/null; then
    echo "error: this needs $program on PATH." >&2
    exit 1
  fi
  echo "Unpacking Debian's $program into .tools/$program" >&2
  download=$(mktemp -d)
  trap 'rm -rf "$download"' EXIT
  cd "$download"
  mkdir -p lists/partial cache
  apt=(apt-get -qq -o "Dir::State::Lists=$download/lists" -o "Dir::Cache=$download/cache" -o "APT::Sandbox::User=$(id -un)")
  # The list may come without some unrelated source; the download decides.
  "${apt[@]}" update >&2 || true
  if [[ $program == chromium ]]; then
    # With the libraries that this machine lacks, and a font.
    mkdir partial
    "${apt[@]}" -o "Dir::Cache::Archives=$download" -o Debug::NoLocking=1 install --yes --download-only --reinstall \
      --no-install-recommends "${packages[@]}" fonts-dejavu-core >apt.log 2>&1 || rm -f ./*.deb
  else
    for package in "${packages[@]}"; do
      "${apt[@]}" download "$package" >apt.log 2>&1 && break
    done
  fi
  compgen -G '*.deb' >/dev/null || { cat apt.log >&2 && exit 1; }
  for package in ./*.deb; do
    dpkg-deb --extract "$package" unpacked
  done
  [[ $program != chromium ]] || write_browser_launcher unpacked
  rm -rf "$prefix"
  mv unpacked "$prefix"
fi
echo "$prefix/usr/bin/$program"
