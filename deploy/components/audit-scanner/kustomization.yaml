apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - policy.yaml
  - scanner-access.yaml
patches:
  - path: generated.yaml
    target: {kind: ClusterAdmissionPolicy, name: ownership-guard-audit}
