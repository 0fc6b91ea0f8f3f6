- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    name: ownership-guard
    namespace: null
    disable_cache: false
    field_masks:
    - rules
  response:
    type: Error
    message: >-
      Cannot find rbac.authorization.k8s.io/v1/ClusterRole named 'ownership-guard'
      inside of namespace 'None'
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    name: ownership-guard-probe
    namespace: ownership-guard-probe
    disable_cache: true
    field_masks:
    - metadata
  response:
    type: Error
    message: >-
      Cannot find apiextensions.k8s.io/v1/CustomResourceDefinition named
      'ownership-guard-probe' inside of namespace 'Some("ownership-guard-probe")'
- type: Exchange
  request: |
    !KubernetesListResourceAll
    api_version: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    label_selector: null
    field_selector: null
    field_masks:
    - spec.conversion.strategy
    - spec.conversion.webhook.clientConfig.service
    - spec.group
    - spec.names
    - spec.scope
    - spec.versions.name
    - spec.versions.served
    - spec.versions.storage
    - status.conditions.status
    - status.conditions.type
    - status.storedVersions
  response:
    type: Success
    payload: "{\"apiVersion\":\"apiextensions.k8s.io/v1\",\"items\":[],\"kind\":\"CustomResourceDefinitionList\",\"metadata\":{}}"
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: apiregistration.k8s.io/v1
    kind: APIService
    name: v1alpha1.applicationmonitoring.integreatly.org
    namespace: null
    disable_cache: true
    field_masks:
    - spec.service
    - status.conditions
  response:
    type: Error
    message: >-
      Cannot find apiregistration.k8s.io/v1/APIService named
      'v1alpha1.applicationmonitoring.integreatly.org' inside of namespace 'None'
