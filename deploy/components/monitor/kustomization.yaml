apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../fail-open
patches:
  - patch: |
      apiVersion: policies.kubewarden.io/v1
      kind: ClusterAdmissionPolicy
      metadata:
        name: ownership-guard
      spec:
        mode: monitor
