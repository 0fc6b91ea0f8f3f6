#!/usr/bin/env bash
# Usage: [REGISTRY=host/path] scripts/push.sh ANNOTATED.wasm
# Pushes the module as Kubewarden's OCI artifact, and prints its address with the digest. Needs oras.
set -euo pipefail
# shellcheck source=scripts/metadata.sh
source "$(dirname "$0")/metadata.sh"

fail() {
  echo "error: $*" >&2
  exit 1
}

module=${1:?usage: $0 ANNOTATED.wasm}
grep -qaF io.kubewarden.metadata "$module" || fail "$module is not annotated, and would stop a policy server from starting."

repository=$(module_repository)
[[ $repository != registry.example/* ]] ||
  fail "no registry is set. Run \`make push REGISTRY=host/path\`, or set io.kubewarden.policy.ociUrl in policy-metadata.yml."

flags=()
while IFS= read -r pair; do
  flags+=(--annotation "$pair")
done < <(annotations)
# oras would stamp the present time, and give the same module a new digest on every push.
created=$(sed -n 's/^createdAt: //p' "$(dirname "$0")/../artifacthub-pkg.yml")
flags+=(--annotation "org.opencontainers.image.created=$created")

# oras records the file's name, so it gets the same one everywhere.
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
cp "$module" "$staging/policy.wasm"
printf '{}' >"$staging/config.json"
tag=v$(annotation io.kubewarden.policy.version)
cd "$staging"
reference=$(oras push "$repository:$tag" "${flags[@]}" --format 'go-template={{.reference}}' \
  --config config.json:application/vnd.wasm.config.v1+json policy.wasm:application/vnd.wasm.content.layer.v1+wasm)
echo "Pushed registry://$repository:$tag" >&2
echo "$reference"
