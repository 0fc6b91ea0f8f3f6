# Adds an instance that Kubewarden's audit scanner runs on stored objects.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../components/audit-scanner
