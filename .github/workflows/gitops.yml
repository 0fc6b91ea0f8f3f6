name: GitOps

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  FLUX: v2.10.2
  ARGO_CD: v3.6.7
  CLOUDNATIVE_PG: 1.31.0
  KUBEWARDEN_CHART: 6.3.0 # Kubewarden 1.40.0

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          # One test upgrades from an earlier release's chart.
          fetch-depth: 0
      - uses: ./.github/actions/setup
      - name: Get the manifests of the official releases
        shell: bash
        run: |
          helm=$(scripts/tools.sh helm4)/helm
          mkdir "$RUNNER_TEMP/manifests" && cd "$RUNNER_TEMP/manifests"
          curl -fsSLo flux.yaml "https://github.com/fluxcd/flux2/releases/download/$FLUX/install.yaml"
          curl -fsSLo argo-cd.yaml "https://raw.githubusercontent.com/argoproj/argo-cd/$ARGO_CD/manifests/core-install.yaml"
          curl -fsSLo cloudnative-pg.yaml \
            "https://github.com/cloudnative-pg/cloudnative-pg/releases/download/v$CLOUDNATIVE_PG/cnpg-$CLOUDNATIVE_PG.yaml"
          "$helm" template kubewarden admission-controller --version "$KUBEWARDEN_CHART" --repo https://charts.kubewarden.io \
            -n kubewarden --no-hooks --set fullnameOverride=kubewarden-controller >kubewarden.yaml
      - name: Copy the programs out of the images that the manifests name
        shell: bash
        run: |
          bin=$RUNNER_TEMP/bin manifests=$RUNNER_TEMP/manifests
          mkdir "$bin" && echo "$bin" >>"$GITHUB_PATH"
          copy() {
            image=$(sed -n "s|^ *image: [\"']\?\([^\"']*$2:[^\"']*\).*|\1|p" "$1" | sed -n 1p)
            docker cp --follow-link "$(docker create "$image"):$3" "$bin/$4"
          }
          for name in source-controller kustomize-controller helm-controller; do
            copy "$manifests/flux.yaml" "$name" "/usr/local/bin/$name" "$name"
          done
          docker cp "$(docker create "ghcr.io/fluxcd/flux-cli:$FLUX"):/usr/local/bin/flux" "$bin/flux"
          copy "$manifests/argo-cd.yaml" argocd /usr/local/bin/argocd argocd
          for name in application-controller applicationset-controller repo-server; do
            ln -s argocd "$bin/argocd-$name"
          done
          copy "$manifests/cloudnative-pg.yaml" cloudnative-pg /manager cnpg-manager
          copy "$manifests/kubewarden.yaml" controller /controller kubewarden-controller
          # The last controller that names webhooks clusterwide-NAME, for the upgrade test.
          docker cp "$(docker create ghcr.io/kubewarden/adm-controller/controller:v1.37.1):/controller" \
            "$bin/kubewarden-controller-1.37.1"
          copy deploy/base/policy-server.yaml policy-server /policy-server policy-server
      - name: Allow the suite a network of its own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-gitops MANIFESTS="$RUNNER_TEMP/manifests"
