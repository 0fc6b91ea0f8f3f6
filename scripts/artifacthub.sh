#!/usr/bin/env bash
# Usage: scripts/artifacthub.sh
# Prints artifacthub-pkg.yml as policy-metadata.yml and questions-ui.yml would have it.
set -euo pipefail
# shellcheck source=scripts/metadata.sh
source "$(dirname "$0")/metadata.sh"
root=$(dirname "$0")/..

version=$(annotation io.kubewarden.policy.version)
# A version keeps the date on which it was first described.
if grep -qsxF "version: $version" "$root/artifacthub-pkg.yml"; then
  created=$(sed -n 's/^createdAt: //p' "$root/artifacthub-pkg.yml")
else
  created=$(date -u +%Y-%m-%dT%H:%M:%SZ)
fi

cat <<YAML
# Written by \`make artifacthub-pkg.yml\` from policy-metadata.yml and questions-ui.yml.
version: $version
name: $(annotation io.kubewarden.policy.title)
displayName: $(annotation io.artifacthub.displayName)
createdAt: $created
description: $(annotation io.kubewarden.policy.description)
license: $(annotation io.kubewarden.policy.license)
containersImages:
  - name: policy
    image: $(annotation io.kubewarden.policy.ociUrl):v$version
keywords: [$(annotation io.artifacthub.keywords)]
annotations:
  kubewarden/mutation: "$(sed -n 's/^mutating: //p' "$metadata_file")"
  kubewarden/resources: "$(annotation io.artifacthub.resources)"
  kubewarden/rules: |
$(block rules | sed 's/^/  /')
  kubewarden/contextAwareResources: |
$(block contextAwareResources | sed 's/^/  /')
YAML
if [[ -f $root/questions-ui.yml ]]; then
  echo "  kubewarden/questions-ui: |"
  sed 's/^./    &/' "$root/questions-ui.yml"
fi
