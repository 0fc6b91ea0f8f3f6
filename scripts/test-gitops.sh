#!/usr/bin/env bash
# Usage: MANIFESTS=folder scripts/test-gitops.sh check | PROGRAM [ARGUMENT...]
# Checks that the GitOps suite has what it needs, or runs a program in the suite's network. docs/gitops.md has the details.
set -euo pipefail

# Nothing gets in or out, although some controllers listen on every address. The route makes cluster IPs local.
# Kubewarden's controller reads its certificate from a fixed path, so the suite gets a private file system there.
in_own_network() {
  # shellcheck disable=SC2016
  unshare --map-root-user --net --mount sh -ec '
    ip link set lo up
    ip route add local 10.0.0.0/16 dev lo
    mkdir -p /tmp/k8s-webhook-server
    mount -t tmpfs tmpfs /tmp/k8s-webhook-server
    exec "$@"' sh "$@"
}

if [[ ${1:?give check or a program} != check ]]; then
  in_own_network "$@"
  exit
fi

missing=()
for program in flux source-controller kustomize-controller helm-controller argocd-application-controller \
  argocd-applicationset-controller argocd-repo-server kubewarden-controller kubewarden-controller-1.37.1 policy-server \
  cnpg-manager git curl ip mount unshare; do
  command -v "$program" >/dev/null || missing+=("$program on PATH")
done
for file in flux.yaml argo-cd.yaml kubewarden.yaml cloudnative-pg.yaml; do
  [[ -n ${MANIFESTS:-} && -f $MANIFESTS/$file ]] || missing+=("$file in the folder MANIFESTS=${MANIFESTS:-}")
done
if ((${#missing[@]} == 0)) && ! in_own_network true; then
  missing+=("the right to make a user, a network and a mount namespace")
fi
if ((${#missing[@]})); then
  {
    echo "error: make test-gitops needs:"
    printf '  %s\n' "${missing[@]}"
    echo ".github/workflows/gitops.yml shows where to get them."
  } >&2
  exit 1
fi
