apiVersion: v2
name: ownership-guard
description: Stops upgrades, uninstalls and prunes that lose data, and one tool from taking what another owns
type: application
version: 0.1.0
appVersion: 0.1.0
# For matchConditions.
kubeVersion: ">=1.30.0-0"
keywords: [kubewarden, ownership, helm, flux, argocd]
annotations:
  artifacthub.io/license: Apache-2.0
  # Where this chart comes from, for the commands that `kubectl ownership doctor` prints. A release sets it.
  ownership-guard/chart: charts/ownership-guard
