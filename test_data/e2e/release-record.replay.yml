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
    name: ownership-guard-probe
    namespace: ownership-guard-probe
    disable_cache: true
    field_masks:
    - metadata
  response:
    type: Error
    message: >-
      Cannot find apiregistration.k8s.io/v1/APIService named 'ownership-guard-probe'
      inside of namespace 'Some("ownership-guard-probe")'
- type: Exchange
  request: |
    !KubernetesListResourceAll
    api_version: apiregistration.k8s.io/v1
    kind: APIService
    label_selector: null
    field_selector: null
    field_masks:
    - spec.service
    - status.conditions
  response:
    type: Success
    payload: "{\"apiVersion\":\"apiregistration.k8s.io/v1\",\"items\":[],\"kind\":\"APIServiceList\",\"metadata\":{}}"
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    name: ownership-guard-probe
    namespace: ownership-guard-probe
    disable_cache: true
    field_masks:
    - metadata
  response:
    type: Error
    message: |-
      error finding resource helm.toolkit.fluxcd.io/v2 / HelmRelease: ApiError: 404 page not found
      : Failed to parse error data (Status { status: Some(Failure), code: 404, message: "404 page not found\n", metadata: None, reason: "Failed to parse error data", details: None })
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: helm.cattle.io/v1
    kind: HelmChart
    name: ownership-guard-probe
    namespace: ownership-guard-probe
    disable_cache: true
    field_masks:
    - metadata
  response:
    type: Error
    message: |-
      error finding resource helm.cattle.io/v1 / HelmChart: ApiError: 404 page not found
      : Failed to parse error data (Status { status: Some(Failure), code: 404, message: "404 page not found\n", metadata: None, reason: "Failed to parse error data", details: None })
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: v1
    kind: ServiceAccount
    name: web
    namespace: shop3
    disable_cache: true
    field_masks:
    - metadata
  response:
    type: Success
    payload: "{\"apiVersion\":\"v1\",\"kind\":\"ServiceAccount\",\"metadata\":{\"annotations\":{\"meta.helm.sh/release-name\":\"one\",\"meta.helm.sh/release-namespace\":\"shop3\"},\"creationTimestamp\":\"2026-12-25T05:11:14Z\",\"labels\":{\"app.kubernetes.io/managed-by\":\"Helm\"},\"name\":\"web\",\"namespace\":\"shop3\",\"resourceVersion\":\"524\",\"uid\":\"a01dd0e1-a60a-49dd-8625-5d963270c713\"}}"
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: v1
    kind: Secret
    name: ownership-guard-probe
    namespace: ownership-guard-probe
    disable_cache: true
    field_masks:
    - metadata
  response:
    type: Error
    message: >-
      Cannot find v1/Secret named 'ownership-guard-probe' inside of namespace
      'Some("ownership-guard-probe")'
- type: Exchange
  request: |
    !KubernetesListResourceAll
    api_version: v1
    kind: Secret
    label_selector: >-
      owner=helm,status in
      (failed,pending-install,pending-rollback,pending-upgrade,uninstalling)
    field_selector: null
    field_masks:
    - metadata
  response:
    type: Success
    payload: "{\"apiVersion\":\"v1\",\"items\":[],\"kind\":\"SecretList\",\"metadata\":{}}"
- type: Exchange
  request: |
    !KubernetesListResourceAll
    api_version: v1
    kind: Secret
    label_selector: owner=helm,status!=superseded
    field_selector: null
    field_masks:
    - metadata
  response:
    type: Success
    payload: "{\"apiVersion\":\"v1\",\"items\":[{\"metadata\":{\"labels\":{\"createdAt\":\"1798175476\",\"name\":\"one\",\"owner\":\"helm\",\"status\":\"deployed\",\"version\":\"1\"},\"name\":\"sh.helm.release.v1.one.v1\",\"namespace\":\"shop3\"}}],\"kind\":\"SecretList\",\"metadata\":{}}"
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: v1
    kind: Secret
    name: sh.helm.release.v1.one.v2
    namespace: shop3
    disable_cache: true
    field_masks:
    - data.release
  response:
    type: Error
    message: >-
      Cannot find v1/Secret named 'sh.helm.release.v1.one.v2' inside of namespace
      'Some("shop3")'
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: v1
    kind: Secret
    name: sh.helm.release.v1.one.v1
    namespace: shop3
    disable_cache: true
    field_masks:
    - data.release
  response:
    type: Success
    payload: "{\"apiVersion\":\"v1\",\"data\":{\"release\":\"SDRzSUFBQUFBQUFBQTYyVVhYUGFPQlNHLzRwSGUydUliUllhZkJmVEFpWWtESVJhdGt0blI1S0ZyU0RMR2t2bUl3ei9mVWRPU2JQZDZjNTJaKy8wZWQ3bnZOSTVaeUJRU1lFUEtrR0JEWmpZVnNBL2d5MnJsZjRqbzVKWEo1b0JIM2lPTitpNFhzZnJyNTIrNzdxK08rZ09idDJCTi9qZ3VDbXdBVWUvZUNHam5PcjJhRHRScEdaU3Mwb0FINFNDYVlhNHhZVFNpSE9yRVJtdEQrZ0ViS0EwMG8wQ1BuaVR1dGlBRktqV0JydWtHbVZJSXpQK2x0ZUJZbUNEUGEzVmEyeTM2M1FkWUFNa1dmUzJ1UGRNR0Y2UkhmQkZ3N2tOTkMwbFI1b3E0SDk1aS9XMmVJTTQ3NTVReVExNnF3ZVNPSkJSR1oySXgvZjR1Y3FUT0RpUTA5QjdXTW9hd2Y1dXdZSlBhUndvM09NNmhYMW5WTG84bTR4M1Nid3FGaXo0Z011eFR0ZFZubmtSbTQ4Q2xjQVp4OU9IUVRqVkJabmVOYWdYc1RTZU5XbTg0dVRVbC9nMDFBbnNGNmtYN2VadzFsK3dJRXpoVVc5ajU1NzBBcDY4VlBmaEtIaEo0WkVudmRXZVBGYzU5ZHdpbXp4VzY4bVlwZkQ0WW5RTjU0SUZ2UlRPaHR0bGxZZlRGY2R4b0pKNHhSZDVsWWVqdXh6RHlFbmdxc2dtbnd6UGoyeURjSnJ4aEIzYW5PZWxkcE15T3VFeWN0TDRvVUh3ZG8vaHVFbGd4dE9SeStpNnlwOG1rY0t4T3h5eHU5d3dra24wM0xKNHd5YWJqQ1UyUHI1VU9lenBKb0V1WDdCQUo1QTM4MUVnTVJ3TDQxTllScjhuMEQzZ3llY0d3YjZYd0tOTVI4T1doL1pVUHVkcGdhZVI4Y3BKSU1tM3NjTzJrZEYwOUh3cEN6TGhNSTFuTHdnT213VUwzci9UT28xbkhvS1AvSi9lYUx1VWI5ekVpMVFLSHgzY0MvL3FpWEJVT0EzMlJLeU0xNWoyekhnNUNEL21oMTlsV2NMSFo5eUxtdXhPNmpSZUZlbGs3Q1JyODZiOUFzUFBWNzE3Y1BscWd6M2lqZm02WjBDUHVrYkExM1ZEYmFCUmJpckEvSFZGQ2xxaTYyL2ZNbTZPbThuRkJpVVNiRXVWQmo3b2REb2I4WnYxVkRVMW9iNTFvUGptNzBXd0VkK0x5YmYyN2tic21NaDg2NG5XZTBib0hTRlZJL1JHWEt2VHQ4Nm1vTnB3bDQzNFB6UitHbHhKU256cnJDaW5SRmUxYjUyUmxLK2J0aVdyV2l2ZituSTJBOSs2ZFM1Zi94c1BrbExkZklmNjJQYW1rdjRzYWR2aUNGT3VYbW02dXdiVFdsQk5WWmRWTnlVU0tLZFpCNTk4YTBwNWVibG1zUkdXOVM2UEVtbFN6Ti9GZWMzcVlvNWRlZHM3bHZXT2dmOTR3YmIrSFlLSjg4MU1VZ21ObUtCMTY5MXJWaVZpd3JaWWlYTHFXeHRBajZpVW5IYVoyQ1BPc2h1ajVtNUE2Ky83ZHV6YWJXOVZFaEhUWUZWUnlSNjQvQWtLMnorVmxRWUFBQT09\"},\"kind\":\"Secret\",\"metadata\":{\"labels\":{\"createdAt\":\"1798175476\",\"name\":\"one\",\"owner\":\"helm\",\"status\":\"deployed\",\"version\":\"1\"},\"name\":\"sh.helm.release.v1.one.v1\",\"namespace\":\"shop3\"}}"
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: v1
    kind: Service
    name: web
    namespace: shop3
    disable_cache: true
    field_masks:
    - metadata
  response:
    type: Success
    payload: "{\"apiVersion\":\"v1\",\"kind\":\"Service\",\"metadata\":{\"annotations\":{\"meta.helm.sh/release-name\":\"one\",\"meta.helm.sh/release-namespace\":\"shop3\"},\"creationTimestamp\":\"2026-12-25T05:11:14Z\",\"labels\":{\"app\":\"web\",\"app.kubernetes.io/managed-by\":\"Helm\"},\"name\":\"web\",\"namespace\":\"shop3\",\"resourceVersion\":\"530\",\"uid\":\"5d26afdf-db5d-4a1f-9ffa-2aa8600f4617\"}}"
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: apps/v1
    kind: Deployment
    name: web
    namespace: shop3
    disable_cache: true
    field_masks:
    - metadata
  response:
    type: Success
    payload: "{\"apiVersion\":\"apps/v1\",\"kind\":\"Deployment\",\"metadata\":{\"annotations\":{\"deployment.kubernetes.io/revision\":\"1\",\"meta.helm.sh/release-name\":\"one\",\"meta.helm.sh/release-namespace\":\"shop3\"},\"creationTimestamp\":\"2026-12-25T05:11:16Z\",\"generation\":1,\"labels\":{\"app.kubernetes.io/managed-by\":\"Helm\"},\"name\":\"web\",\"namespace\":\"shop3\",\"resourceVersion\":\"542\",\"uid\":\"010d408e-9187-471d-aee2-ef01a67dc9e8\"}}"
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: policies.kubewarden.io/v1
    kind: ClusterAdmissionPolicy
    name: ownership-guard
    namespace: null
    disable_cache: false
    field_masks:
    - spec.mode
    - spec.settings
  response:
    type: Error
    message: |-
      error finding resource policies.kubewarden.io/v1 / ClusterAdmissionPolicy: ApiError: 404 page not found
      : Failed to parse error data (Status { status: Some(Failure), code: 404, message: "404 page not found\n", metadata: None, reason: "Failed to parse error data", details: None })
