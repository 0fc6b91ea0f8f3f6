# Flux deploys an operator and a shop. The shop's release uses the operator's CRD, and the platform team's Namespace.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: platform
  namespace: flux-system
  finalizers: [finalizers.fluxcd.io]
spec: {prune: true}
status:
  inventory:
    entries:
      - {id: _shop__Namespace, v: v1}
      - {id: _databases.db.example_apiextensions.k8s.io_CustomResourceDefinition, v: v1}
      - {id: flux-system_db-operator_apps_Deployment, v: v1}
      - {id: flux-system_operator-key__Secret, v: v1}
      - {id: flux-system_apps_kustomize.toolkit.fluxcd.io_Kustomization, v: v1}
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Namespace
    metadata:
      name: shop
      labels: &platform {kustomize.toolkit.fluxcd.io/name: platform, kustomize.toolkit.fluxcd.io/namespace: flux-system}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: databases.db.example, labels: *platform}
    spec: {group: db.example, scope: Namespaced, names: {kind: Database, plural: databases}, versions: [{name: v1, served: true}]}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: db-operator, namespace: flux-system, labels: *platform}
  - apiVersion: v1
    kind: Secret
    metadata:
      name: operator-key
      namespace: flux-system
      labels: *platform
      annotations: {kustomize.toolkit.fluxcd.io/prune: disabled, kubectl.kubernetes.io/last-applied-configuration: hunter2}
    stringData: {key: hunter2}
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: apps, namespace: flux-system, labels: *platform, finalizers: [finalizers.fluxcd.io]}
    spec: {prune: true}
    status: {inventory: {entries: [{id: shop_web_helm.toolkit.fluxcd.io_HelmRelease, v: v2}]}}
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      name: web
      namespace: shop
      labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux-system}
      finalizers: [finalizers.fluxcd.io]
    status: {storageNamespace: shop}
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      namespace: shop
      uid: web
      labels: &driven {app.kubernetes.io/managed-by: Helm, helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: shop}
      annotations: &web {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: shop}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: web-7d4b9
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: web, controller: true}]
  - apiVersion: db.example/v1
    kind: Database
    metadata: {name: orders, namespace: shop, uid: orders, labels: *driven, annotations: *web}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      name: orders-1
      namespace: shop
      ownerReferences: [{apiVersion: db.example/v1, kind: Database, name: orders, uid: orders, controller: true}]
      creationTimestamp: "2025-03-01T00:00:00Z"
    status: {phase: Bound, capacity: {storage: 200Gi}}
  - apiVersion: db.example/v1
    kind: Database
    metadata:
      name: reports
      namespace: analytics
      uid: reports
      annotations: {argocd.argoproj.io/tracking-id: "analytics:db.example/Database:analytics/reports"}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      name: reports-1
      namespace: analytics
      ownerReferences: [{apiVersion: db.example/v1, kind: Database, name: reports, uid: reports, controller: true}]
      creationTimestamp: "2026-06-01T00:00:00Z"
    status: {phase: Bound, capacity: {storage: 50Gi}}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: analytics, namespace: argocd}
    spec: {destination: {name: in-cluster, namespace: analytics}}
    status: {resources: [{group: db.example, version: v1, kind: Database, namespace: analytics, name: reports}]}
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: old-blog
      namespace: shop
      labels: {app.kubernetes.io/managed-by: Helm}
      annotations: {meta.helm.sh/release-name: blog, meta.helm.sh/release-namespace: shop}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: notes, namespace: analytics}
  # Its manifest lists Deployment web and Database orders.
  - apiVersion: v1
    kind: Secret
    type: helm.sh/release.v1
    metadata:
      name: sh.helm.release.v1.web.v1
      namespace: shop
      labels: {owner: helm, name: web, version: "1", status: deployed}
    data:
      release: ZXlKdVlXMWxJam9nSW5kbFlpSXNJQ0p1WVcxbGMzQmhZMlVpT2lBaWMyaHZjQ0lzSUNKamIyNW1hV2NpT2lCN0luQmhjM04zYjNKa0lqb2dJbWgxYm5SbGNqSWlmU3dnSW0xaGJtbG1aWE4wSWpvZ0lpMHRMVnh1WVhCcFZtVnljMmx2YmpvZ1lYQndjeTkyTVZ4dWEybHVaRG9nUkdWd2JHOTViV1Z1ZEZ4dWJXVjBZV1JoZEdFNklIdHVZVzFsT2lCM1pXSjlYRzR0TFMxY2JtRndhVlpsY25OcGIyNDZJR1JpTG1WNFlXMXdiR1V2ZGpGY2JtdHBibVE2SUVSaGRHRmlZWE5sWEc1dFpYUmhaR0YwWVRvZ2UyNWhiV1U2SUc5eVpHVnljMzFjYmlKOQ==
