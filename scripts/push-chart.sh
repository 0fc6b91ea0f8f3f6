#!/usr/bin/env bash
# Usage: scripts/push-chart.sh HOST/PATH/MODULE@DIGEST
# Pushes the chart to HOST/PATH/charts, set to install that module, and prints its address with the digest. Needs helm.
set -euo pipefail

module=${1:?usage: $0 HOST/PATH/MODULE@DIGEST}
if ! [[ $module =~ ^[A-Za-z0-9._:/-]+/[a-z0-9._-]+@sha256:[0-9a-f]+$ ]]; then
  echo "error: expected the module's address with its digest, as scripts/push.sh prints it." >&2
  exit 1
fi
charts=${module%/*}/charts
source=$(dirname "$0")/../charts/ownership-guard

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
chart=$staging/ownership-guard
cp -R "$source" "$chart"
sed "s|^module: .*|module: registry://$module|" "$source/values.yaml" >"$chart/values.yaml"
sed "s|^\( *ownership-guard/chart:\).*|\1 oci://$charts/ownership-guard|" "$source/Chart.yaml" >"$chart/Chart.yaml"
helm package "$chart" --destination "$staging" >/dev/null

plain_http=false
[[ $charts != localhost[:/]* ]] || plain_http=true
if ! report=$(helm push "$staging"/*.tgz "oci://$charts" "--plain-http=$plain_http" 2>&1); then
  echo "$report" >&2
  exit 1
fi
echo "Pushed oci://$charts/ownership-guard" >&2
echo "$charts/ownership-guard@$(sed -n 's/^Digest: //p' <<<"$report")"
