# Replaces the role's rules instead of deleting a binding, so that applying this over the default revokes the access.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: generated.yaml
  - path: generated-policy.yaml
    target: {kind: ClusterAdmissionPolicy, name: "ownership-guard(-deletes)?"}
