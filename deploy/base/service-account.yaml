# Both namespaces below must be the one that Kubewarden's controller runs in.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ownership-guard
  namespace: kubewarden
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ownership-guard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ownership-guard
subjects:
  - kind: ServiceAccount
    name: ownership-guard
    namespace: kubewarden
