apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ClusterAdmissionPolicy, name: "ownership-guard(-deletes)?"}
    patch: |
      - {op: add, path: /spec/settings/repairHelmMarkers, value: true}
