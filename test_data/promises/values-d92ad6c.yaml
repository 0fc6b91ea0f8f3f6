module: registry://example.invalid/ownership-guard:v1
mode: protect
failClosed: true
platform: ''
rules: []
namespaceSelector: {}
settings:
  dataKinds:
  - kind: Ledger.acme.example
    loses: its entries
    unless: spec.archived
    versions:
    - v1
  - enabled: false
    kind: '*.upbound.io'
  frozenFields:
  - kind: ConfigMap
    paths:
    - data
  longLivedDays: 14
  rules:
    takeover: warn
grantCustomKinds: true
lookups: []
exactConditions:
  expression: |-
    !(request.userInfo.username in [
      "system:serviceaccount:kube-system:attachdetach-controller",
      "system:serviceaccount:kube-system:certificate-controller",
      "system:serviceaccount:kube-system:clusterrole-aggregation-controller",
      "system:serviceaccount:kube-system:cronjob-controller",
      "system:serviceaccount:kube-system:daemon-set-controller",
      "system:serviceaccount:kube-system:deployment-controller",
      "system:serviceaccount:kube-system:device-taint-eviction-controller",
      "system:serviceaccount:kube-system:disruption-controller",
      "system:serviceaccount:kube-system:endpoint-controller",
      "system:serviceaccount:kube-system:endpointslice-controller",
      "system:serviceaccount:kube-system:endpointslicemirroring-controller",
      "system:serviceaccount:kube-system:ephemeral-volume-controller",
      "system:serviceaccount:kube-system:expand-controller",
      "system:serviceaccount:kube-system:generic-garbage-collector",
      "system:serviceaccount:kube-system:horizontal-pod-autoscaler",
      "system:serviceaccount:kube-system:job-controller",
      "system:serviceaccount:kube-system:kube-apiserver-serving-clustertrustbundle-publisher",
      "system:serviceaccount:kube-system:legacy-service-account-token-cleaner",
      "system:serviceaccount:kube-system:namespace-controller",
      "system:serviceaccount:kube-system:node-controller",
      "system:serviceaccount:kube-system:persistent-volume-binder",
      "system:serviceaccount:kube-system:pod-garbage-collector",
      "system:serviceaccount:kube-system:podcertificaterequestcleaner",
      "system:serviceaccount:kube-system:pv-protection-controller",
      "system:serviceaccount:kube-system:pvc-protection-controller",
      "system:serviceaccount:kube-system:replicaset-controller",
      "system:serviceaccount:kube-system:replication-controller",
      "system:serviceaccount:kube-system:resource-claim-controller",
      "system:serviceaccount:kube-system:resourcequota-controller",
      "system:serviceaccount:kube-system:root-ca-cert-publisher",
      "system:serviceaccount:kube-system:route-controller",
      "system:serviceaccount:kube-system:selinux-warning-controller",
      "system:serviceaccount:kube-system:service-account-controller",
      "system:serviceaccount:kube-system:service-cidrs-controller",
      "system:serviceaccount:kube-system:service-controller",
      "system:serviceaccount:kube-system:statefulset-controller",
      "system:serviceaccount:kube-system:storage-version-migrator-controller",
      "system:serviceaccount:kube-system:ttl-after-finished-controller",
      "system:serviceaccount:kube-system:ttl-controller",
      "system:serviceaccount:kube-system:validatingadmissionpolicy-status-controller",
      "system:serviceaccount:kube-system:volumeattributesclass-protection-controller",
      "system:kube-controller-manager"
    ]) && (
    request.operation == 'UPDATE' ? (
      object.metadata.?annotations != oldObject.metadata.?annotations && [
        "argocd.argoproj.io/tracking-id", "config.k8s.io/owning-inventory", "kapp.k14s.io/identity",
        "meta.helm.sh/release-name", "meta.helm.sh/release-namespace", "objectset.rio.cattle.io/id",
        "objectset.rio.cattle.io/owner-gvk", "objectset.rio.cattle.io/owner-name",
        "objectset.rio.cattle.io/owner-namespace"
      ].exists(key, object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
      || object.metadata.?labels != oldObject.metadata.?labels && [
        "app.kubernetes.io/managed-by", "applyset.kubernetes.io/part-of", "helm.toolkit.fluxcd.io/name",
        "helm.toolkit.fluxcd.io/namespace", "kapp.k14s.io/app", "kustomize.toolkit.fluxcd.io/name",
        "kustomize.toolkit.fluxcd.io/namespace"
      ].exists(key, object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
      || object.metadata.?labels[?"helm.sdk.operatorframework.io/chart"].hasValue()
        && (
        object.metadata.?annotations[?"meta.helm.sh/release-name"].orValue('') == ''
        || object.metadata.?annotations[?"meta.helm.sh/release-namespace"].orValue('') == ''
      )
      || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
      || request.?options.?fieldManager.orValue('').startsWith("kubectl")
        && (
        object.metadata.?annotations[?"meta.helm.sh/release-namespace"].hasValue()
          && object.metadata.?annotations[?"meta.helm.sh/release-name"].hasValue()
          && object.metadata.?labels[?"app.kubernetes.io/managed-by"].hasValue()
        || object.metadata.?labels[?"kustomize.toolkit.fluxcd.io/namespace"].hasValue()
          && object.metadata.?labels[?"kustomize.toolkit.fluxcd.io/name"].hasValue()
        || object.metadata.?labels[?"helm.toolkit.fluxcd.io/namespace"].hasValue()
          && object.metadata.?labels[?"helm.toolkit.fluxcd.io/name"].hasValue()
        || object.metadata.?annotations[?"argocd.argoproj.io/tracking-id"].hasValue()
      )
      || request.kind.kind + '.' + request.kind.group in [
        "Application.argoproj.io", "ApplicationGroup.orkestra.azure.microsoft.com", "Bundle.fleet.cattle.io",
        "Certificate.cert-manager.io", "ClusterProfile.config.projectsveltos.io", "ConfigMap.",
        "CustomResourceDefinition.apiextensions.k8s.io", "ExternalSecret.external-secrets.io",
        "GitRepo.fleet.cattle.io", "HelmChart.helm.cattle.io", "HelmChartProxy.addons.cluster.x-k8s.io",
        "HelmOp.fleet.cattle.io", "HelmRelease.helm.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io",
        "Kustomization.kustomize.toolkit.fluxcd.io", "Profile.config.projectsveltos.io",
        "Release.helm.crossplane.io", "Release.helm.m.crossplane.io", "Scale.autoscaling",
        "SealedSecret.bitnami.com", "StatefulSet.apps"
      ] && (
        request.kind.kind + '.' + request.kind.group in [
          "CustomResourceDefinition.apiextensions.k8s.io"
        ] && (
          object.metadata.?labels[?"gateway.networking.k8s.io/bundle-version"] != oldObject.metadata.?labels[?"gateway.networking.k8s.io/bundle-version"]
          || object.metadata.?annotations[?"gateway.networking.k8s.io/bundle-version"] != oldObject.metadata.?annotations[?"gateway.networking.k8s.io/bundle-version"]
          || object.metadata.?labels[?"operator.prometheus.io/version"] != oldObject.metadata.?labels[?"operator.prometheus.io/version"]
          || object.metadata.?annotations[?"operator.prometheus.io/version"] != oldObject.metadata.?annotations[?"operator.prometheus.io/version"]
          || object.metadata.?labels[?"app.kubernetes.io/version"] != oldObject.metadata.?labels[?"app.kubernetes.io/version"]
          || object.metadata.?annotations[?"app.kubernetes.io/version"] != oldObject.metadata.?annotations[?"app.kubernetes.io/version"]
        )
        || request.kind.kind + '.' + request.kind.group in [
          "Scale.autoscaling", "StatefulSet.apps"
        ] && object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(0)
        || request.kind.kind + '.' + request.kind.group in [
          "SealedSecret.bitnami.com"
        ] && object.metadata.?annotations[?"sealedsecrets.bitnami.com/patch"] != oldObject.metadata.?annotations[?"sealedsecrets.bitnami.com/patch"]
        || request.kind.kind + '.' + request.kind.group in [
          "ConfigMap."
        ] && object[?"data"] != oldObject[?"data"]
        || request.kind.kind + '.' + request.kind.group in [
          "Release.helm.crossplane.io", "Release.helm.m.crossplane.io"
        ] && object[?"metadata"] != oldObject[?"metadata"]
        || request.kind.kind + '.' + request.kind.group in [
          "Application.argoproj.io", "ApplicationGroup.orkestra.azure.microsoft.com", "Bundle.fleet.cattle.io",
          "Certificate.cert-manager.io", "ClusterProfile.config.projectsveltos.io",
          "CustomResourceDefinition.apiextensions.k8s.io", "ExternalSecret.external-secrets.io",
          "GitRepo.fleet.cattle.io", "HelmChart.helm.cattle.io", "HelmChartProxy.addons.cluster.x-k8s.io",
          "HelmOp.fleet.cattle.io", "HelmRelease.helm.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io",
          "Kustomization.kustomize.toolkit.fluxcd.io", "Profile.config.projectsveltos.io",
          "Release.helm.crossplane.io", "Release.helm.m.crossplane.io", "SealedSecret.bitnami.com"
        ] && object[?"spec"] != oldObject[?"spec"]
        || request.kind.kind + '.' + request.kind.group in [
          "CustomResourceDefinition.apiextensions.k8s.io"
        ] && request.?options.?fieldManager.orValue('') == "amazon-cloudwatch-agent-operator"
      )
    ) && !has(oldObject.metadata.deletionTimestamp)
    : request.operation == 'CREATE' ? (
      object.metadata.?labels[?"owner"].orValue('') == "helm"
        && object.metadata.?labels[?"status"].orValue('').startsWith("pending-")
      || object.metadata.?labels[?"helm.sdk.operatorframework.io/chart"].hasValue()
        && (
        object.metadata.?annotations[?"meta.helm.sh/release-name"].orValue('') == ''
        || object.metadata.?annotations[?"meta.helm.sh/release-namespace"].orValue('') == ''
      )
      || has(object.metadata.ownerReferences)
      || request.kind.kind + '.' + request.kind.group in [
        "ApplicationGroup.orkestra.azure.microsoft.com", "Certificate.cert-manager.io",
        "ClusterProfile.config.projectsveltos.io", "ExternalSecret.external-secrets.io",
        "HelmChart.helm.cattle.io", "HelmChartProxy.addons.cluster.x-k8s.io", "HelmRelease.helm.fluxcd.io",
        "HelmRelease.helm.toolkit.fluxcd.io", "Profile.config.projectsveltos.io",
        "Release.helm.crossplane.io", "Release.helm.m.crossplane.io", "SealedSecret.bitnami.com"
      ]
    )
    : (
      oldObject.metadata.?annotations[?"meta.helm.sh/release-namespace"].hasValue()
        && oldObject.metadata.?annotations[?"meta.helm.sh/release-name"].hasValue()
        && oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].hasValue()
      || oldObject.metadata.?labels[?"kustomize.toolkit.fluxcd.io/namespace"].hasValue()
        && oldObject.metadata.?labels[?"kustomize.toolkit.fluxcd.io/name"].hasValue()
      || oldObject.metadata.?labels[?"helm.toolkit.fluxcd.io/namespace"].hasValue()
        && oldObject.metadata.?labels[?"helm.toolkit.fluxcd.io/name"].hasValue()
      || oldObject.metadata.?annotations[?"argocd.argoproj.io/tracking-id"].hasValue()
      || oldObject.metadata.?annotations[?"objectset.rio.cattle.io/owner-gvk"].hasValue()
        && oldObject.metadata.?annotations[?"objectset.rio.cattle.io/owner-name"].hasValue()
      || oldObject.metadata.?annotations[?"objectset.rio.cattle.io/id"].hasValue()
      || oldObject.metadata.?labels[?"kapp.k14s.io/app"].hasValue()
        && oldObject.metadata.?annotations[?"kapp.k14s.io/identity"].hasValue()
      || oldObject.metadata.?labels[?"applyset.kubernetes.io/part-of"].hasValue()
      || oldObject.metadata.?annotations[?"config.k8s.io/owning-inventory"].hasValue()
      || request.kind.group.endsWith(".crossplane.io")
      || request.kind.group.endsWith(".services.k8s.aws")
      || request.kind.group.endsWith(".cnrm.cloud.google.com")
      || request.kind.group.endsWith(".azure.com")
      || request.userInfo.username.endsWith("kustomize-controller")
      || request.userInfo.username.endsWith("argocd-application-controller")
      || request.userInfo.username.endsWith("argo-cd-application-controller")
      || request.userInfo.username.endsWith("argocd-manager")
      || request.kind.group != ''
        && (
        request.userInfo.username.endsWith("argocd-server")
        || [request.userInfo.username].all(user, !user.matches('^(system:|eks:)') || user == 'system:admin')
        || oldObject.metadata.?managedFields.orValue([]).exists(it, it.?manager.orValue('').matches('^(kubectl|kubectl-create|kubectl-client-side-apply|kubectl-replace|Terraform|HashiCorp|terraform.*|pulumi.*)$'))
        || oldObject.metadata.?annotations[?"kubectl.kubernetes.io/last-applied-configuration"].hasValue()
      )
      || request.kind.kind + '.' + request.kind.group in [
        "App.kappctrl.k14s.io", "Application.argoproj.io", "ApplicationSet.argoproj.io",
        "CephBlockPool.ceph.rook.io", "CephCluster.ceph.rook.io", "CephFilesystem.ceph.rook.io",
        "CephObjectStore.ceph.rook.io", "ClickHouseInstallation.clickhouse.altinity.com",
        "Cluster.cluster.x-k8s.io", "Cluster.provisioning.cattle.io",
        "ClusterExtension.olm.operatorframework.io",
        "CompositeResourceDefinition.apiextensions.crossplane.io", "Configuration.pkg.crossplane.io",
        "ConfigurationRevision.pkg.crossplane.io", "CustomResourceDefinition.apiextensions.k8s.io",
        "Database.k8s.mariadb.com", "Database.postgresql.cnpg.io", "HelmChart.helm.cattle.io",
        "HelmRelease.helm.toolkit.fluxcd.io", "KafkaTopic.kafka.strimzi.io",
        "Kustomization.kustomize.toolkit.fluxcd.io", "Ledger.acme.example", "MariaDB.k8s.mariadb.com",
        "Namespace.", "ObjectBucketClaim.objectbucket.io", "PerconaPGCluster.pgv2.percona.com",
        "PerconaServerMongoDB.psmdb.percona.com", "PerconaXtraDBCluster.pxc.percona.com",
        "PersistentVolumeClaim.", "Provider.pkg.crossplane.io", "ProviderRevision.pkg.crossplane.io",
        "Release.helm.crossplane.io", "Release.helm.m.crossplane.io", "RepoSync.configsync.gke.io",
        "RootSync.configsync.gke.io", "Service.", "Terraform.infra.contrib.fluxcd.io", "Volume.longhorn.io",
        "VolumeSnapshot.snapshot.storage.k8s.io", "postgresql.acid.zalan.do"
      ]
    ) && !has(oldObject.metadata.deletionTimestamp))
  held: |-
    (
      request.kind.kind + '.' + request.kind.group in [
        "App.kappctrl.k14s.io", "Application.argoproj.io", "ApplicationSet.argoproj.io",
        "CephBlockPool.ceph.rook.io", "CephCluster.ceph.rook.io", "CephFilesystem.ceph.rook.io",
        "CephObjectStore.ceph.rook.io", "ClickHouseInstallation.clickhouse.altinity.com",
        "Cluster.cluster.x-k8s.io", "Cluster.provisioning.cattle.io",
        "ClusterExtension.olm.operatorframework.io",
        "CompositeResourceDefinition.apiextensions.crossplane.io", "Configuration.pkg.crossplane.io",
        "ConfigurationRevision.pkg.crossplane.io", "CustomResourceDefinition.apiextensions.k8s.io",
        "Database.k8s.mariadb.com", "Database.postgresql.cnpg.io", "HelmChart.helm.cattle.io",
        "HelmRelease.helm.toolkit.fluxcd.io", "KafkaTopic.kafka.strimzi.io",
        "Kustomization.kustomize.toolkit.fluxcd.io", "Ledger.acme.example", "MariaDB.k8s.mariadb.com",
        "Namespace.", "ObjectBucketClaim.objectbucket.io", "PerconaPGCluster.pgv2.percona.com",
        "PerconaServerMongoDB.psmdb.percona.com", "PerconaXtraDBCluster.pxc.percona.com",
        "PersistentVolumeClaim.", "Provider.pkg.crossplane.io", "ProviderRevision.pkg.crossplane.io",
        "Release.helm.crossplane.io", "Release.helm.m.crossplane.io", "RepoSync.configsync.gke.io",
        "RootSync.configsync.gke.io", "Service.", "Terraform.infra.contrib.fluxcd.io", "Volume.longhorn.io",
        "VolumeSnapshot.snapshot.storage.k8s.io", "postgresql.acid.zalan.do"
      ] && (request.kind.kind != 'Service' || oldObject.?spec.?type.orValue('') == 'LoadBalancer')
      || request.kind.group.endsWith(".crossplane.io") && request.kind.kind in [
        "Bucket", "CloudSQLInstance", "Cluster", "DBCluster", "DBInstance", "Database", "FileSystem",
        "HostedZone", "Key", "RDSInstance", "Secret", "Table"
      ]
      || request.kind.group.endsWith(".services.k8s.aws") && request.kind.kind in [
        "Bucket", "Cluster", "DBCluster", "DBInstance", "ElasticIPAddress", "FileSystem", "HostedZone", "Key",
        "ReplicationGroup", "Repository", "Secret", "Table"
      ]
      || request.kind.group.endsWith(".cnrm.cloud.google.com") && request.kind.kind in [
        "AlloyDBCluster", "BigQueryDataset", "BigtableInstance", "ComputeAddress", "ComputeDisk",
        "ContainerCluster", "DNSManagedZone", "FilestoreInstance", "FirestoreDatabase", "KMSCryptoKey",
        "Project", "SQLDatabase", "SQLInstance", "SecretManagerSecret", "SpannerDatabase", "SpannerInstance",
        "StorageBucket"
      ]
      || request.kind.group.endsWith(".azure.com") && request.kind.kind in [
        "DatabaseAccount", "Disk", "DnsZone", "FlexibleServer", "FlexibleServersDatabase", "ManagedCluster",
        "PublicIPAddress", "ResourceGroup", "Server", "ServersDatabase", "StorageAccount",
        "StorageAccountsBlobServicesContainer", "StorageAccountsFileServicesShare", "Vault"
      ]
      || request.kind.kind == 'StatefulSet' && request.kind.group == 'apps' && oldObject.?spec.?persistentVolumeClaimRetentionPolicy.?whenDeleted.orValue('') == 'Delete'
      || request.kind.group.contains('.') && has(oldObject.spec) && type(oldObject.spec) == map && has(oldObject.spec.storage)
      || oldObject.metadata.?annotations[?"ownership-guard/hand-over"].orValue('').replace('\n', ',').split(',')
        .exists(entry, entry.contains('->') && !entry.matches(r'->\s*(deleted|none)(\s|$)'))
    ) && (
      !request.userInfo.username.startsWith('system:serviceaccount:')
      || oldObject.metadata.?annotations[?"meta.helm.sh/release-namespace"].hasValue()
        && oldObject.metadata.?annotations[?"meta.helm.sh/release-name"].hasValue()
        && oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].hasValue()
      || oldObject.metadata.?labels[?"kustomize.toolkit.fluxcd.io/namespace"].hasValue()
        && oldObject.metadata.?labels[?"kustomize.toolkit.fluxcd.io/name"].hasValue()
      || oldObject.metadata.?labels[?"helm.toolkit.fluxcd.io/namespace"].hasValue()
        && oldObject.metadata.?labels[?"helm.toolkit.fluxcd.io/name"].hasValue()
      || oldObject.metadata.?annotations[?"argocd.argoproj.io/tracking-id"].hasValue()
      || oldObject.metadata.?annotations[?"objectset.rio.cattle.io/owner-gvk"].hasValue()
        && oldObject.metadata.?annotations[?"objectset.rio.cattle.io/owner-name"].hasValue()
      || oldObject.metadata.?annotations[?"objectset.rio.cattle.io/id"].hasValue()
      || oldObject.metadata.?labels[?"kapp.k14s.io/app"].hasValue()
        && oldObject.metadata.?annotations[?"kapp.k14s.io/identity"].hasValue()
      || oldObject.metadata.?labels[?"applyset.kubernetes.io/part-of"].hasValue()
      || oldObject.metadata.?annotations[?"config.k8s.io/owning-inventory"].hasValue()
      || request.userInfo.username.endsWith("kustomize-controller")
      || request.userInfo.username.endsWith("argocd-application-controller")
      || request.userInfo.username.endsWith("argo-cd-application-controller")
      || request.userInfo.username.endsWith("argocd-manager")
      || request.userInfo.username.endsWith("argocd-server")
    )
    && !oldObject.metadata.?annotations[?"ownership-guard/hand-over"].orValue('').replace('\n', ',').split(',')
      .exists(entry, entry.matches(r'->\s*deleted(\s|$)') && [entry.split('->')[0].trim()].all(named,
        !named.matches('^[^:]*/') || named.startsWith(request.kind.kind + '/')
        && (named.contains('*') || named.endsWith('/' + oldObject.metadata.name))))
    && !has(oldObject.metadata.deletionTimestamp) && !(request.userInfo.username in [
      "system:serviceaccount:kube-system:attachdetach-controller",
      "system:serviceaccount:kube-system:certificate-controller",
      "system:serviceaccount:kube-system:clusterrole-aggregation-controller",
      "system:serviceaccount:kube-system:cronjob-controller",
      "system:serviceaccount:kube-system:daemon-set-controller",
      "system:serviceaccount:kube-system:deployment-controller",
      "system:serviceaccount:kube-system:device-taint-eviction-controller",
      "system:serviceaccount:kube-system:disruption-controller",
      "system:serviceaccount:kube-system:endpoint-controller",
      "system:serviceaccount:kube-system:endpointslice-controller",
      "system:serviceaccount:kube-system:endpointslicemirroring-controller",
      "system:serviceaccount:kube-system:ephemeral-volume-controller",
      "system:serviceaccount:kube-system:expand-controller",
      "system:serviceaccount:kube-system:generic-garbage-collector",
      "system:serviceaccount:kube-system:horizontal-pod-autoscaler",
      "system:serviceaccount:kube-system:job-controller",
      "system:serviceaccount:kube-system:kube-apiserver-serving-clustertrustbundle-publisher",
      "system:serviceaccount:kube-system:legacy-service-account-token-cleaner",
      "system:serviceaccount:kube-system:namespace-controller",
      "system:serviceaccount:kube-system:node-controller",
      "system:serviceaccount:kube-system:persistent-volume-binder",
      "system:serviceaccount:kube-system:pod-garbage-collector",
      "system:serviceaccount:kube-system:podcertificaterequestcleaner",
      "system:serviceaccount:kube-system:pv-protection-controller",
      "system:serviceaccount:kube-system:pvc-protection-controller",
      "system:serviceaccount:kube-system:replicaset-controller",
      "system:serviceaccount:kube-system:replication-controller",
      "system:serviceaccount:kube-system:resource-claim-controller",
      "system:serviceaccount:kube-system:resourcequota-controller",
      "system:serviceaccount:kube-system:root-ca-cert-publisher",
      "system:serviceaccount:kube-system:route-controller",
      "system:serviceaccount:kube-system:selinux-warning-controller",
      "system:serviceaccount:kube-system:service-account-controller",
      "system:serviceaccount:kube-system:service-cidrs-controller",
      "system:serviceaccount:kube-system:service-controller",
      "system:serviceaccount:kube-system:statefulset-controller",
      "system:serviceaccount:kube-system:storage-version-migrator-controller",
      "system:serviceaccount:kube-system:ttl-after-finished-controller",
      "system:serviceaccount:kube-system:ttl-controller",
      "system:serviceaccount:kube-system:validatingadmissionpolicy-status-controller",
      "system:serviceaccount:kube-system:volumeattributesclass-protection-controller",
      "system:kube-controller-manager"
    ])
  rules: 4203406501cc6cf9
  settings: '{"dataKinds":[{"kind":"Ledger.acme.example","loses":"its entries","unless":"spec.archived","versions":["v1"]},{"enabled":false,"kind":"*.upbound.io"}],"frozenFields":[{"kind":"ConfigMap","paths":["data"]}]}'
readSecrets: true
repair: false
auditScanner:
  enabled: false
  serviceAccount: audit-scanner
  resources: []
image: ''
replicas: 2
workers: 8
helmReleases: 300
resources:
  requests:
    cpu: 100m
  limits: {}
imagePullSecret: ''
insecureSources: []
sourceAuthorities: {}
verificationConfig: ''
env: []
tolerations: []
affinity: {}
priorityClassName: ''
warmUp:
  enabled: true
  image: quay.io/curl/curl:8.16.0
  intervalSeconds: 15
  resources:
    requests:
      cpu: 5m
      memory: 16Mi
    limits:
      memory: 64Mi
alerts:
  enabled: false
  labels: {}
  quietFor: 24h
