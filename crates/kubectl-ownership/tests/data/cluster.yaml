# As `kubectl get … -A -o yaml` prints it.
apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      meta.helm.sh/release-name: one
      meta.helm.sh/release-namespace: shop
    labels:
      app.kubernetes.io/managed-by: Helm
    name: web
    namespace: shop
    uid: 6d1f0c52-0000-4000-8000-000000000001
  spec:
    replicas: 2
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      meta.helm.sh/release-name: one
      meta.helm.sh/release-namespace: shop
    name: web-7d4b9
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: Deployment
      name: web
      uid: 6d1f0c52-0000-4000-8000-000000000001
    uid: 6d1f0c52-0000-4000-8000-000000000002
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-7d4b9-x2k8p
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-7d4b9
      uid: 6d1f0c52-0000-4000-8000-000000000002
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: copied
    namespace: store
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: web
      uid: 6d1f0c52-0000-4000-8000-000000000001
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    labels:
      app.kubernetes.io/managed-by: Helm
      helm.sdk.operatorframework.io/chart: alloy
    name: sampler-alloy
    namespace: shop
    ownerReferences:
    - apiVersion: collectors.grafana.com/v1alpha1
      controller: true
      kind: Alloy
      name: sampler
      uid: 6d1f0c52-0000-4000-8000-000000000003
- apiVersion: v1
  kind: Namespace
  metadata:
    name: shop
kind: List
metadata:
  resourceVersion: ""
