apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service-account.yaml
  - flow-schema.yaml
  - generated/cluster-role.yaml
  - policy-server.yaml
  - until-active.yaml
  - large-crds.yaml
  - deletes.yaml
  - policy.yaml
patches:
  - path: generated/policy.yaml
    target: {kind: ClusterAdmissionPolicy, name: "ownership-guard(-deletes)?"}
  - path: generated/conditions.yaml
  - path: generated/large-crds.yaml
    target: {kind: ValidatingAdmissionPolicy, name: ownership-guard-large-crds}
replacements:
  - source: {kind: ServiceAccount, name: ownership-guard, fieldPath: metadata.namespace}
    targets:
      - select: {kind: ValidatingAdmissionPolicy, name: ownership-guard-deletes}
        fieldPaths: [spec.variables.0.expression]
        options: {delimiter: "'", index: 1}
      - select: {kind: FlowSchema, name: ownership-guard}
        fieldPaths: [spec.rules.0.subjects.0.serviceAccount.namespace]
