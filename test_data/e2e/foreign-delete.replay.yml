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
    payload: "{\"apiVersion\":\"v1\",\"items\":[{\"metadata\":{\"labels\":{\"createdAt\":\"1798175479\",\"name\":\"two\",\"owner\":\"helm\",\"status\":\"uninstalling\",\"version\":\"1\"},\"name\":\"sh.helm.release.v1.two.v1\",\"namespace\":\"shop3\"}}],\"kind\":\"SecretList\",\"metadata\":{}}"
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
    payload: "{\"apiVersion\":\"v1\",\"items\":[{\"metadata\":{\"labels\":{\"createdAt\":\"1798175476\",\"name\":\"one\",\"owner\":\"helm\",\"status\":\"deployed\",\"version\":\"1\"},\"name\":\"sh.helm.release.v1.one.v1\",\"namespace\":\"shop3\"}},{\"metadata\":{\"labels\":{\"createdAt\":\"1798175479\",\"name\":\"two\",\"owner\":\"helm\",\"status\":\"uninstalling\",\"version\":\"1\"},\"name\":\"sh.helm.release.v1.two.v1\",\"namespace\":\"shop3\"}}],\"kind\":\"SecretList\",\"metadata\":{}}"
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: v1
    kind: Secret
    name: sh.helm.release.v1.two.v1
    namespace: shop3
    disable_cache: true
    field_masks:
    - data.release
  response:
    type: Success
    payload: "{\"apiVersion\":\"v1\",\"data\":{\"release\":\"SDRzSUFBQUFBQUFBQTYyVWEyK2pPQlNHL3dyeWZpVXBsOUp0K0ZZeWs0UTBiWlEwZzRISmFHVWJCOXdZZzdESlZmbnZLOVBMZEdjMXE1M1ZmdlAxUGM5NTdYUE9RS0NTQWgrb2ZRVk13TVNtQXY0WmJGZ2oxUjhaclhsMXBCbndnV001TnozYjZUbmV5dko4Mi9idFFkKzY5YTRIN3ZXTmx3SVRjUFNMRnpMS3FlcU9kaE5KR2xZclZnbmdnMUF3eFJBM21KQUtjVzYwSXFQTkhoMkJDYVJDcXBYQUI2MTQzV1VpQnhjVGtBSTFTcU9YVktFTUthVEhyN250S1FZbTJORkd2dWpiZmF0dkFST2dta1h2aXp0SHkvQ0tiSUV2V3M1Tm9HaFpjNlNvQlA3WGQ2MzN4U3ZFZWYrSVNxN3h1M2dnaVlNNktxTWpjZmdPUDFkNUVnZDdjaHc0RDR1NlFkRGJ6bG53T1kwRGlWMnVVdWhadzlMbTJYaTBUZUpsTVdmQjc3Z2NxWFJWNVprVHNka3drQW1jY2p4NXVBa25xaUNUdXhhNUVVdmphWnZHUzA2T1hvMlBBNVZBcjBpZGFEdURVMi9PZ2pDRkI3V0pyWHZpQmp3NVZmZmhNRGlsOE1BVGQ3a2p6MVZPSGJ2SXhvL1ZhanhpS1R5Y2RGek5PV2VCbThMcFlMT284bkN5NURnT1pCSXYrVHl2OG5CNGwyTVlXUWxjRnRuNHMrYjVrZTBtbkdROFlmc3U1MW1wN0tTTWpyaU1yRFIrYUJHODNXRTRhaE9ZOFhSb003cXE4cWR4SkhGc0Q0YnNMdGVNWkJ3OWR5ek9vTTNHb3hwckgwOVZEbDNWSnREbWN4YW9CUEoyTmd4cURFZEMreFNXMFhVQzdUMGVmMmtSOUp3RUh1cDBPT2g0cUN2ekdVOExQSW0wVjFZQ1NiNkpMYmFKZEV4THpSWjFRY1ljcHZIMGhPQ2duYlBnNHp1dDBuanFJUGpJLyttTk5vdjZuWnM0a1V6aG80WGQ4SytlQ0V1R2syQkh4Rko3amFtcng0dWI4Rk8rLzFXV0JYeDh4bTdVWm5lMVN1TmxrWTVIVnJMU2Irb1ZHSDU1aTNjUEx0OU1zRU84MVYvM0RPaEJOUWo0cW1tcENSVEtkUVhvdnk1SlFVdjA5dHMzak92amVuSXhRWWtFMjFDcGdBOTZ2ZDVhL0dZOFZXMURxRy9zS2I3NmV4R3N4ZmRpOG8yZHZSWmJKakxmZUtMTmpoRjZSMGpWQ3JVV2I5WHBHMmRkVUozY1pTMytqeGcvRlpjMUpiNXhscFJUb3FyR044Nm9ybDgyVGFPdUdpVjk0K3RaRDN6ajFycDgrMjg4cUs3bDFYZW9UMTByTE9uUGtqWU5qakRsOG9XbXYyMHhiUVJWVlBaWmRWVWlnWEthOWZEUk55YVVsNWUzTE5iQ01EN2tVU0pGaXRrSG5aZXNMdnJZRzI5M3h6QStNUEFmTDVqR3YwUFFPcTlta2tvb3hBUnRPdTllc2lvUkU2YkJTcFJUMzFnRGVrQmx6V21maVIzaUxMdlMwZXcxNlB6OTJJNXRzK3V0c2taRU4xaFpWTFVMTG44Q3NyM2FGcGtHQUFBPQ==\"},\"kind\":\"Secret\",\"metadata\":{\"labels\":{\"createdAt\":\"1798175479\",\"name\":\"two\",\"owner\":\"helm\",\"status\":\"uninstalling\",\"version\":\"1\"},\"name\":\"sh.helm.release.v1.two.v1\",\"namespace\":\"shop3\"}}"
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: v1
    kind: Secret
    name: sh.helm.release.v1.two.v2
    namespace: shop3
    disable_cache: true
    field_masks:
    - data.release
  response:
    type: Error
    message: >-
      Cannot find v1/Secret named 'sh.helm.release.v1.two.v2' inside of namespace
      'Some("shop3")'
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
