# shellcheck shell=bash
# Sourced, not run. Reads policy-metadata.yml, whose annotations are one line each.

metadata_file=$(dirname "${BASH_SOURCE[0]}")/../policy-metadata.yml

# block KEY: the lines under a top-level key, without comments.
block() {
  awk -v key="$1:" '/^[^ #]/ { inside = $0 == key; next } inside && !/^ *#/' "$metadata_file"
}

# Every annotation, as KEY=VALUE.
annotations() {
  block annotations | sed -E 's/^ *([^:]+): *"?([^"]*)"?$/\1=\2/'
}

annotation() {
  annotations | sed -n "s/^$1=//p"
}

# Where the module goes: below $REGISTRY if that is set, else to the address in the metadata.
module_repository() {
  local address registry=${REGISTRY:-}
  address=$(annotation io.kubewarden.policy.ociUrl)
  registry=${registry#registry://}
  if [[ -n $registry ]]; then echo "${registry%/}/${address##*/}"; else echo "$address"; fi
}

# release_registry CHOSEN OWNER IS_FORK: where a tag is released to. A fork never takes the address that it inherits.
release_registry() {
  local address
  address=$(annotation io.kubewarden.policy.ociUrl)
  if [[ -n $1 ]]; then
    echo "$1"
  elif [[ $3 == true || $address == registry.example/* ]]; then
    echo "ghcr.io/$2" | tr '[:upper:]' '[:lower:]'
  else
    echo "${address%/*}"
  fi
}
