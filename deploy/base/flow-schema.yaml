# A write keeps its seat in API Priority and Fairness while it waits for the policy. By default all service accounts share
# one priority level, so a burst of deletes would leave no seat for the policy's own lookups, and they would all time out.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: ownership-guard
spec:
  priorityLevelConfiguration: {name: workload-high}
  # A lower number than that of the FlowSchema `service-accounts`, which is 9000.
  matchingPrecedence: 1000
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: ownership-guard, namespace: kubewarden}
      resourceRules:
        - verbs: [get, list, watch]
          apiGroups: ["*"]
          resources: ["*"]
          clusterScope: true
          namespaces: ["*"]
      nonResourceRules:
        - verbs: [get]
          nonResourceURLs: ["*"]
