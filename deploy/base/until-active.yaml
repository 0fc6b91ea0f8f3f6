# Kubewarden registers a new policy's webhook only after a rollout. Until then the API server itself denies the
# deletes that it matches. Without the policy this has no effect, so deleting the policy still disables everything.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ownership-guard-deletes
spec:
  # Kubewarden's CRDs may have been deleted.
  failurePolicy: Ignore
  paramKind: {apiVersion: policies.kubewarden.io/v1, kind: ClusterAdmissionPolicy}
  matchConstraints:
    resourceRules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        resources: ["*"]
        operations: [DELETE]
  variables:
    - name: kubewardenNamespace
      expression: "'kubewarden'"
    # Service accounts of Kubewarden's chart. The audit scanner's exists even if the scanner is disabled.
    - name: kubewardenAccounts
      expression: '["audit-scanner","kubewarden-controller"]'
    # Kubewarden's uninstall keeps the policy and its status, but deletes the RBAC of those accounts.
    - name: isKubewardenInstalled
      expression: >-
        variables.kubewardenAccounts.exists(account, authorizer.serviceAccount(variables.kubewardenNamespace, account)
        .group('policies.kubewarden.io').resource('clusteradmissionpolicies').check('list').allowed())
  validations:
    # A policy whose PolicyServer was deleted is `scheduled`, and blocks nothing.
    - expression: >-
        params.?status.?policyStatus.orValue('pending') != 'pending' || has(params.metadata.deletionTimestamp)
        || !variables.isKubewardenInstalled
      reason: Forbidden
      message: >-
        ownership-guard is starting, and denies irreversible deletes until it is active.
        If this persists, run: kubectl ownership doctor
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ownership-guard-deletes
spec:
  policyName: ownership-guard-deletes
  paramRef: {name: ownership-guard-deletes, parameterNotFoundAction: Allow}
  validationActions: [Deny]
