# Adds the Helm annotations that a Helm operator's objects lack.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../components/repair
