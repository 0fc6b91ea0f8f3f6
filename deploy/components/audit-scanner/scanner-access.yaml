# Kubewarden gives its scanner the `view` role, which covers all of policy.yaml's kinds but these.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ownership-guard-audit
rules:
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings, clusterroles, rolebindings, roles]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ownership-guard-audit
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ownership-guard-audit
subjects:
  - kind: ServiceAccount
    name: audit-scanner
    namespace: kubewarden
