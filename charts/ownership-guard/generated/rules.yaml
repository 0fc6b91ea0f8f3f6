# Written by `make deploy-config` from what the rules declare, and from the fixed files of deploy/.
module: registry://registry.example/policies/ownership-guard:v0.1.0
digest: "c89d959c8de896bd"
webhookNames: {"idPrefixes":["kw.cap.","clusterwide-"],"suffix":".kubewarden.admission"}
configBytes: 507904
conditionKeys: ["dataKinds","frozenFields","owners","releaseKinds","targets","versionMarkers"]
conditionNames: {"failClosed":"cannot-be-undone","main":"may-change-an-owner","negation":"can-be-undone"}
condition: |-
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
      "app.kubernetes.io/managed-by", "applyset.kubernetes.io/part-of", "fluxcd.controlplane.io/name",
      "fluxcd.controlplane.io/namespace", "helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace",
      "kapp.k14s.io/app", "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
      "resourceset.fluxcd.controlplane.io/name", "resourceset.fluxcd.controlplane.io/namespace"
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
      || object.metadata.?labels[?"resourceset.fluxcd.controlplane.io/namespace"].hasValue()
        && object.metadata.?labels[?"resourceset.fluxcd.controlplane.io/name"].hasValue()
      || object.metadata.?labels[?"fluxcd.controlplane.io/namespace"].hasValue()
        && object.metadata.?labels[?"fluxcd.controlplane.io/name"].hasValue()
      || object.metadata.?annotations[?"argocd.argoproj.io/tracking-id"].hasValue()
    )
    || request.kind.kind + '.' + request.kind.group in [
      "Application.argoproj.io", "ApplicationGroup.orkestra.azure.microsoft.com", "Bundle.fleet.cattle.io",
      "Certificate.cert-manager.io", "ClusterProfile.config.projectsveltos.io",
      "ClusterRole.rbac.authorization.k8s.io", "ConfigMap.",
      "CustomResourceDefinition.apiextensions.k8s.io", "Database.postgresql.cnpg.io", "Deployment.apps",
      "ExternalSecret.external-secrets.io", "GitRepo.fleet.cattle.io", "HelmChart.helm.cattle.io",
      "HelmChartProxy.addons.cluster.x-k8s.io", "HelmOp.fleet.cattle.io", "HelmRelease.helm.fluxcd.io",
      "HelmRelease.helm.toolkit.fluxcd.io", "Ingress.networking.k8s.io",
      "Kustomization.kustomize.toolkit.fluxcd.io", "PersistentVolume.", "Profile.config.projectsveltos.io",
      "Release.helm.crossplane.io", "Release.helm.m.crossplane.io", "Scale.autoscaling",
      "SealedSecret.bitnami.com", "Secret.", "Service.", "StatefulSet.apps",
      "VolumeSnapshotContent.snapshot.storage.k8s.io"
    ] && (
      request.kind.kind + '.' + request.kind.group in [
        "Application.argoproj.io", "ApplicationGroup.orkestra.azure.microsoft.com", "Bundle.fleet.cattle.io",
        "Certificate.cert-manager.io", "ClusterProfile.config.projectsveltos.io",
        "CustomResourceDefinition.apiextensions.k8s.io", "ExternalSecret.external-secrets.io",
        "GitRepo.fleet.cattle.io", "HelmChart.helm.cattle.io", "HelmChartProxy.addons.cluster.x-k8s.io",
        "HelmOp.fleet.cattle.io", "HelmRelease.helm.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io",
        "Kustomization.kustomize.toolkit.fluxcd.io", "Profile.config.projectsveltos.io",
        "Release.helm.crossplane.io", "Release.helm.m.crossplane.io", "SealedSecret.bitnami.com"
      ] && (
        object[?"spec"] != oldObject[?"spec"]
      )
      || request.kind.kind + '.' + request.kind.group in [
        "ClusterRole.rbac.authorization.k8s.io"
      ] && (
        object[?"aggregationRule"] != oldObject[?"aggregationRule"]
          && (
          oldObject[?"metadata"][?"labels"][?"kubernetes.io/bootstrapping"].orValue('') == "rbac-defaults" && oldObject[?"metadata"][?"name"].orValue('') != "system:coredns"
        )
        || object[?"aggregationRule"][?"clusterRoleSelectors"] != oldObject[?"aggregationRule"][?"clusterRoleSelectors"]
          && (
          oldObject[?"metadata"][?"labels"][?"kubernetes.io/bootstrapping"].orValue('') == "rbac-defaults" && oldObject[?"metadata"][?"name"].orValue('') != "system:coredns"
        )
        || object[?"rules"] != oldObject[?"rules"]
          && (
          oldObject[?"metadata"][?"labels"][?"kubernetes.io/bootstrapping"].orValue('') == "rbac-defaults" && oldObject[?"metadata"][?"name"].orValue('') != "system:coredns"
        )
      )
      || request.kind.kind + '.' + request.kind.group in [
        "ConfigMap."
      ] && (
        object[?"data"][?"mapRoles"] != oldObject[?"data"][?"mapRoles"]
          && (
          oldObject[?"metadata"][?"name"].orValue('') == "aws-auth" && oldObject[?"metadata"][?"namespace"].orValue('') == "kube-system"
        )
      )
      || request.kind.kind + '.' + request.kind.group in [
        "CustomResourceDefinition.apiextensions.k8s.io"
      ] && (
        (
          object.metadata.?labels[?"gateway.networking.k8s.io/bundle-version"] != oldObject.metadata.?labels[?"gateway.networking.k8s.io/bundle-version"]
          || object.metadata.?annotations[?"gateway.networking.k8s.io/bundle-version"] != oldObject.metadata.?annotations[?"gateway.networking.k8s.io/bundle-version"]
          || object.metadata.?labels[?"operator.prometheus.io/version"] != oldObject.metadata.?labels[?"operator.prometheus.io/version"]
          || object.metadata.?annotations[?"operator.prometheus.io/version"] != oldObject.metadata.?annotations[?"operator.prometheus.io/version"]
          || object.metadata.?labels[?"app.kubernetes.io/version"] != oldObject.metadata.?labels[?"app.kubernetes.io/version"]
          || object.metadata.?annotations[?"app.kubernetes.io/version"] != oldObject.metadata.?annotations[?"app.kubernetes.io/version"]
        )
        || request.?options.?fieldManager.orValue('') == "amazon-cloudwatch-agent-operator"
      )
      || request.kind.kind + '.' + request.kind.group in [
        "Database.postgresql.cnpg.io"
      ] && (
        true
      )
      || request.kind.kind + '.' + request.kind.group in [
        "Deployment.apps", "StatefulSet.apps"
      ] && (
        object[?"spec"][?"replicas"] != oldObject[?"spec"][?"replicas"]
      )
      || request.kind.kind + '.' + request.kind.group in [
        "Ingress.networking.k8s.io"
      ] && (
        object[?"metadata"][?"annotations"][?"alb.ingress.kubernetes.io/group.name"] != oldObject[?"metadata"][?"annotations"][?"alb.ingress.kubernetes.io/group.name"]
        || object[?"metadata"][?"annotations"][?"alb.ingress.kubernetes.io/scheme"] != oldObject[?"metadata"][?"annotations"][?"alb.ingress.kubernetes.io/scheme"]
        || object[?"metadata"][?"annotations"][?"kubernetes.io/ingress.class"] != oldObject[?"metadata"][?"annotations"][?"kubernetes.io/ingress.class"]
        || object[?"spec"][?"ingressClassName"] != oldObject[?"spec"][?"ingressClassName"]
      )
      || request.kind.kind + '.' + request.kind.group in [
        "PersistentVolume."
      ] && (
        object[?"spec"][?"persistentVolumeReclaimPolicy"] != oldObject[?"spec"][?"persistentVolumeReclaimPolicy"]
      )
      || request.kind.kind + '.' + request.kind.group in [
        "Release.helm.crossplane.io", "Release.helm.m.crossplane.io"
      ] && (
        object[?"metadata"] != oldObject[?"metadata"]
      )
      || request.kind.kind + '.' + request.kind.group in [
        "Scale.autoscaling", "StatefulSet.apps"
      ] && (
        true in [object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(0), object.?spec.?ordinals != oldObject.?spec.?ordinals]
      )
      || request.kind.kind + '.' + request.kind.group in [
        "SealedSecret.bitnami.com"
      ] && (
        object.metadata.?annotations[?"sealedsecrets.bitnami.com/patch"] != oldObject.metadata.?annotations[?"sealedsecrets.bitnami.com/patch"]
      )
      || request.kind.kind + '.' + request.kind.group in [
        "Secret."
      ] && (
        object[?"data"] != oldObject[?"data"]
          && (
          oldObject[?"metadata"][?"labels"][?"owner"].orValue('') != "helm"
        )
      )
      || request.kind.kind + '.' + request.kind.group in [
        "Service."
      ] && (
        object[?"metadata"][?"annotations"][?"cloud.google.com/load-balancer-type"] != oldObject[?"metadata"][?"annotations"][?"cloud.google.com/load-balancer-type"]
        || object[?"metadata"][?"annotations"][?"networking.gke.io/load-balancer-type"] != oldObject[?"metadata"][?"annotations"][?"networking.gke.io/load-balancer-type"]
        || object[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/aws-load-balancer-internal"] != oldObject[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/aws-load-balancer-internal"]
        || object[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/aws-load-balancer-scheme"] != oldObject[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/aws-load-balancer-scheme"]
        || object[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/aws-load-balancer-type"] != oldObject[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/aws-load-balancer-type"]
        || object[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/azure-load-balancer-internal"] != oldObject[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/azure-load-balancer-internal"]
        || object[?"spec"][?"loadBalancerClass"] != oldObject[?"spec"][?"loadBalancerClass"]
        || object[?"spec"][?"type"] != oldObject[?"spec"][?"type"]
      )
      || request.kind.kind + '.' + request.kind.group in [
        "VolumeSnapshotContent.snapshot.storage.k8s.io"
      ] && (
        object[?"spec"][?"deletionPolicy"] != oldObject[?"spec"][?"deletionPolicy"]
      )
    )@@UPDATE@@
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
    ]@@CREATE@@
  )
  : (
    oldObject.metadata.?annotations[?"meta.helm.sh/release-namespace"].hasValue()
      && oldObject.metadata.?annotations[?"meta.helm.sh/release-name"].hasValue()
      && oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].hasValue()
    || oldObject.metadata.?labels[?"kustomize.toolkit.fluxcd.io/namespace"].hasValue()
      && oldObject.metadata.?labels[?"kustomize.toolkit.fluxcd.io/name"].hasValue()
    || oldObject.metadata.?labels[?"helm.toolkit.fluxcd.io/namespace"].hasValue()
      && oldObject.metadata.?labels[?"helm.toolkit.fluxcd.io/name"].hasValue()
    || oldObject.metadata.?labels[?"resourceset.fluxcd.controlplane.io/namespace"].hasValue()
      && oldObject.metadata.?labels[?"resourceset.fluxcd.controlplane.io/name"].hasValue()
    || oldObject.metadata.?labels[?"fluxcd.controlplane.io/namespace"].hasValue()
      && oldObject.metadata.?labels[?"fluxcd.controlplane.io/name"].hasValue()
    || oldObject.metadata.?annotations[?"argocd.argoproj.io/tracking-id"].hasValue()
    || oldObject.metadata.?annotations[?"objectset.rio.cattle.io/owner-gvk"].hasValue()
      && oldObject.metadata.?annotations[?"objectset.rio.cattle.io/owner-name"].hasValue()
    || oldObject.metadata.?annotations[?"objectset.rio.cattle.io/id"].hasValue()
    || oldObject.metadata.?labels[?"kapp.k14s.io/app"].hasValue()
      && oldObject.metadata.?annotations[?"kapp.k14s.io/identity"].hasValue()
    || oldObject.metadata.?labels[?"applyset.kubernetes.io/part-of"].hasValue()
    || oldObject.metadata.?annotations[?"config.k8s.io/owning-inventory"].hasValue()
    || request.kind.group.endsWith(".upbound.io")
      && request.kind.kind in ["Account","Bucket","Cluster","Database","DatabaseInstance","EBSVolume","EIP","FileSystem","FlexibleServer","Instance","Key","KubernetesCluster","ResourceGroup","Secret","Table","Zone"]
    || request.kind.group.endsWith(".crossplane.io")
      && request.kind.kind in ["Bucket","CloudSQLInstance","Cluster","DBCluster","DBInstance","Database","FileSystem","HostedZone","Key","RDSInstance","Secret","Table"]
    || request.kind.group.endsWith(".services.k8s.aws")
      && request.kind.kind in ["Bucket","Cluster","DBCluster","DBInstance","ElasticIPAddress","FileSystem","HostedZone","Key","ReplicationGroup","Repository","Secret","Table"]
    || request.kind.group.endsWith(".cnrm.cloud.google.com")
      && request.kind.kind in ["AlloyDBCluster","BigQueryDataset","BigtableInstance","ComputeAddress","ComputeDisk","ContainerCluster","DNSManagedZone","FilestoreInstance","FirestoreDatabase","KMSCryptoKey","Project","SQLDatabase","SQLInstance","SecretManagerSecret","SpannerDatabase","SpannerInstance","StorageBucket"]
    || request.kind.group.endsWith(".azure.com")
      && request.kind.kind in ["DatabaseAccount","Disk","DnsZone","FlexibleServer","FlexibleServersDatabase","ManagedCluster","PublicIPAddress","ResourceGroup","Server","ServersDatabase","StorageAccount","StorageAccountsBlobServicesContainer","StorageAccountsFileServicesShare","Vault"]
    || (request.kind.kind.endsWith("Bucket") && request.kind.group != '')
    || (request.kind.kind.endsWith("Database") && request.kind.group != '')
    || (request.kind.kind.endsWith("Topic") && request.kind.group != '')
    || (request.kind.kind.endsWith("Volume") && request.kind.group != '')
    || request.kind.kind in ["Bucket","DBCluster","DBInstance","Database","DatabaseCluster","DatabaseInstance","Disk","Topic","Volume"]
    || request.userInfo.username.endsWith("kustomize-controller")
    || request.userInfo.username.endsWith("flux-operator")
    || request.userInfo.username.endsWith("argocd-application-controller")
    || request.userInfo.username.endsWith("argo-cd-application-controller")
    || request.userInfo.username.endsWith("argocd-manager")
    || request.kind.kind != "Pod"
      && (
      (
        oldObject[?"metadata"][?"labels"][?"owner"].orValue('') != "helm"
      )
      || (
        oldObject[?"metadata"][?"labels"][?"status"].orValue('') != "superseded"
      )
    )
      && (
      [request.userInfo.username].all(user, !user.matches('^(system:|eks:)') || user == 'system:admin')
      || oldObject.metadata.?managedFields.orValue([]).exists(it, it.?manager.orValue('').matches('^(kubectl|kubectl-create|kubectl-client-side-apply|kubectl-replace|Terraform|HashiCorp|terraform.*|pulumi.*|helm|kustomize-controller|helm-controller|flux-operator|flux-operator|argocd-controller)$'))
      || oldObject.metadata.?annotations[?"kubectl.kubernetes.io/last-applied-configuration"].hasValue()
      || request.userInfo.username.endsWith("argocd-server")
    )
    || oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) == true)
      && (request.kind.group.contains('.') && has(oldObject.spec) && type(oldObject.spec) == map && has(oldObject.spec.storage))
    || request.kind.kind + '.' + request.kind.group in [
      "App.kappctrl.k14s.io", "Application.argoproj.io", "ApplicationSet.argoproj.io",
      "BackupVolume.longhorn.io", "CephBlockPool.ceph.rook.io", "CephCluster.ceph.rook.io",
      "CephFilesystem.ceph.rook.io", "CephObjectStore.ceph.rook.io",
      "ClickHouseInstallation.clickhouse.altinity.com",
      "ClickHouseKeeperInstallation.clickhouse-keeper.altinity.com", "Cluster.cluster.x-k8s.io",
      "Cluster.management.cattle.io", "Cluster.provisioning.cattle.io",
      "ClusterExtension.olm.operatorframework.io",
      "CompositeResourceDefinition.apiextensions.crossplane.io", "ConfigMap.",
      "Configuration.pkg.crossplane.io", "ConfigurationRevision.pkg.crossplane.io",
      "CustomResourceDefinition.apiextensions.k8s.io", "Database.k8s.mariadb.com",
      "Database.postgresql.cnpg.io", "FluxInstance.fluxcd.controlplane.io", "HelmChart.helm.cattle.io",
      "HelmRelease.helm.toolkit.fluxcd.io", "KafkaTopic.kafka.strimzi.io",
      "Kustomization.kustomize.toolkit.fluxcd.io", "MariaDB.k8s.mariadb.com", "Namespace.",
      "ObjectBucketClaim.objectbucket.io", "PerconaPGCluster.pgv2.percona.com",
      "PerconaServerMongoDB.psmdb.percona.com", "PerconaServerMongoDBBackup.psmdb.percona.com",
      "PerconaServerMySQL.ps.percona.com", "PerconaServerMySQLBackup.ps.percona.com",
      "PerconaXtraDBCluster.pxc.percona.com", "PerconaXtraDBClusterBackup.pxc.percona.com",
      "PersistentVolume.", "PersistentVolumeClaim.", "Provider.pkg.crossplane.io",
      "ProviderRevision.pkg.crossplane.io", "Release.helm.crossplane.io", "Release.helm.m.crossplane.io",
      "RepoSync.configsync.gke.io", "ResourceSet.fluxcd.controlplane.io", "RootSync.configsync.gke.io",
      "Secret.", "Service.", "Terraform.infra.contrib.fluxcd.io", "Volume.longhorn.io",
      "VolumeGroupSnapshot.groupsnapshot.storage.k8s.io", "VolumeSnapshot.snapshot.storage.k8s.io",
      "postgresql.acid.zalan.do"
    ] && (
      request.kind.kind + '.' + request.kind.group in [
        "App.kappctrl.k14s.io", "Application.argoproj.io", "ApplicationSet.argoproj.io",
        "BackupVolume.longhorn.io", "CephBlockPool.ceph.rook.io", "CephCluster.ceph.rook.io",
        "CephFilesystem.ceph.rook.io", "CephObjectStore.ceph.rook.io",
        "ClickHouseInstallation.clickhouse.altinity.com",
        "ClickHouseKeeperInstallation.clickhouse-keeper.altinity.com", "Cluster.cluster.x-k8s.io",
        "Cluster.management.cattle.io", "Cluster.provisioning.cattle.io",
        "ClusterExtension.olm.operatorframework.io",
        "CompositeResourceDefinition.apiextensions.crossplane.io", "Configuration.pkg.crossplane.io",
        "ConfigurationRevision.pkg.crossplane.io", "CustomResourceDefinition.apiextensions.k8s.io",
        "Database.k8s.mariadb.com", "Database.postgresql.cnpg.io", "FluxInstance.fluxcd.controlplane.io",
        "HelmChart.helm.cattle.io", "HelmRelease.helm.toolkit.fluxcd.io", "KafkaTopic.kafka.strimzi.io",
        "Kustomization.kustomize.toolkit.fluxcd.io", "MariaDB.k8s.mariadb.com", "Namespace.",
        "ObjectBucketClaim.objectbucket.io", "PerconaPGCluster.pgv2.percona.com",
        "PerconaServerMongoDB.psmdb.percona.com", "PerconaServerMongoDBBackup.psmdb.percona.com",
        "PerconaServerMySQL.ps.percona.com", "PerconaServerMySQLBackup.ps.percona.com",
        "PerconaXtraDBCluster.pxc.percona.com", "PerconaXtraDBClusterBackup.pxc.percona.com",
        "PersistentVolumeClaim.", "Provider.pkg.crossplane.io", "ProviderRevision.pkg.crossplane.io",
        "Release.helm.crossplane.io", "Release.helm.m.crossplane.io", "RepoSync.configsync.gke.io",
        "ResourceSet.fluxcd.controlplane.io", "RootSync.configsync.gke.io", "Service.",
        "Terraform.infra.contrib.fluxcd.io", "Volume.longhorn.io",
        "VolumeGroupSnapshot.groupsnapshot.storage.k8s.io", "VolumeSnapshot.snapshot.storage.k8s.io",
        "postgresql.acid.zalan.do"
      ] && (
        true
      )
      || request.kind.kind + '.' + request.kind.group in [
        "ConfigMap."
      ] && (
        oldObject.metadata[?'namespace'].orValue('') + '/' + oldObject.metadata.?name.orValue('') in ["kube-system/aws-auth"]
      )
      || request.kind.kind + '.' + request.kind.group in [
        "PersistentVolume."
      ] && (
        (
          oldObject[?"status"][?"phase"].orValue('') == "Bound"
        )
      )
      || request.kind.kind + '.' + request.kind.group in [
        "Secret."
      ] && (
        oldObject.metadata.?labels[?"sealedsecrets.bitnami.com/sealed-secrets-key"].hasValue()
      )
    )@@DELETE@@
  ) && !has(oldObject.metadata.deletionTimestamp))
failClosedCondition: |-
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
  ]) && !has(oldObject.metadata.deletionTimestamp)
  && (
    request.kind.kind + '.' + request.kind.group in [
      "App.kappctrl.k14s.io", "Application.argoproj.io", "ApplicationSet.argoproj.io",
      "BackupVolume.longhorn.io", "CephBlockPool.ceph.rook.io", "CephCluster.ceph.rook.io",
      "CephFilesystem.ceph.rook.io", "CephObjectStore.ceph.rook.io",
      "ClickHouseInstallation.clickhouse.altinity.com",
      "ClickHouseKeeperInstallation.clickhouse-keeper.altinity.com", "Cluster.cluster.x-k8s.io",
      "Cluster.management.cattle.io", "Cluster.provisioning.cattle.io",
      "ClusterExtension.olm.operatorframework.io",
      "CompositeResourceDefinition.apiextensions.crossplane.io", "Configuration.pkg.crossplane.io",
      "ConfigurationRevision.pkg.crossplane.io", "CustomResourceDefinition.apiextensions.k8s.io",
      "Database.k8s.mariadb.com", "Database.postgresql.cnpg.io", "FluxInstance.fluxcd.controlplane.io",
      "HelmChart.helm.cattle.io", "HelmRelease.helm.toolkit.fluxcd.io", "KafkaTopic.kafka.strimzi.io",
      "Kustomization.kustomize.toolkit.fluxcd.io", "MariaDB.k8s.mariadb.com", "Namespace.",
      "ObjectBucketClaim.objectbucket.io", "PerconaPGCluster.pgv2.percona.com",
      "PerconaServerMongoDB.psmdb.percona.com", "PerconaServerMongoDBBackup.psmdb.percona.com",
      "PerconaServerMySQL.ps.percona.com", "PerconaServerMySQLBackup.ps.percona.com",
      "PerconaXtraDBCluster.pxc.percona.com", "PerconaXtraDBClusterBackup.pxc.percona.com",
      "PersistentVolumeClaim.", "Provider.pkg.crossplane.io", "ProviderRevision.pkg.crossplane.io",
      "Release.helm.crossplane.io", "Release.helm.m.crossplane.io", "RepoSync.configsync.gke.io",
      "ResourceSet.fluxcd.controlplane.io", "RootSync.configsync.gke.io", "Service.",
      "Terraform.infra.contrib.fluxcd.io", "Volume.longhorn.io",
      "VolumeGroupSnapshot.groupsnapshot.storage.k8s.io", "VolumeSnapshot.snapshot.storage.k8s.io",
      "postgresql.acid.zalan.do"
    ] && !(
      request.kind.kind + '.' + request.kind.group == "PersistentVolumeClaim." && (
        oldObject[?"status"][?"phase"].orValue('') != "Bound"
      )
      || request.kind.kind + '.' + request.kind.group == "Service." && (
        oldObject[?"spec"][?"type"].orValue('') != "LoadBalancer"
        || oldObject[?"status"][?"loadBalancer"][?"ingress"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)]
        || !(oldObject[?"spec"][?"loadBalancerIP"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)])
        || oldObject[?"spec"][?"loadBalancerClass"].orValue('') == "io.cilium/node"
        || !(oldObject[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/aws-load-balancer-eip-allocations"].orValue('') == '')
        || !(oldObject[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/aws-load-balancer-private-ipv4-addresses"].orValue('') == '')
        || !(oldObject[?"metadata"][?"annotations"][?"networking.gke.io/load-balancer-ip-addresses"].orValue('') == '')
        || !(oldObject[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/azure-pip-name"].orValue('') == '')
        || !(oldObject[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/azure-pip-name-ipv6"].orValue('') == '')
        || !(oldObject[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/azure-load-balancer-ipv4"].orValue('') == '')
        || !(oldObject[?"metadata"][?"annotations"][?"service.beta.kubernetes.io/azure-load-balancer-ipv6"].orValue('') == '')
        || !(oldObject[?"metadata"][?"annotations"][?"metallb.io/loadBalancerIPs"].orValue('') == '')
        || !(oldObject[?"metadata"][?"annotations"][?"metallb.universe.tf/loadBalancerIPs"].orValue('') == '')
        || !(oldObject[?"metadata"][?"annotations"][?"lbipam.cilium.io/ips"].orValue('') == '')
        || !(oldObject[?"metadata"][?"annotations"][?"io.cilium/lb-ipam-ips"].orValue('') == '')
      )
      || request.kind.kind + '.' + request.kind.group == "VolumeSnapshot.snapshot.storage.k8s.io" && (
        !("snapshot.storage.kubernetes.io/volumesnapshot-bound-protection" in oldObject[?"metadata"][?"finalizers"].orValue([]))
      )
      || request.kind.kind + '.' + request.kind.group == "VolumeGroupSnapshot.groupsnapshot.storage.k8s.io" && (
        !("groupsnapshot.storage.kubernetes.io/volumegroupsnapshot-bound-protection" in oldObject[?"metadata"][?"finalizers"].orValue([]))
      )
      || request.kind.kind + '.' + request.kind.group == "BackupVolume.longhorn.io" && (
        !(oldObject[?"metadata"][?"labels"][?"longhorn.io/delete-custom-resource-only"].orValue('') == '')
      )
      || request.kind.kind + '.' + request.kind.group == "CephFilesystem.ceph.rook.io" && (
        !(oldObject[?"spec"][?"preserveFilesystemOnDelete"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)])
      )
      || request.kind.kind + '.' + request.kind.group == "CephObjectStore.ceph.rook.io" && (
        !(oldObject[?"spec"][?"preservePoolsOnDelete"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)])
      )
      || request.kind.kind + '.' + request.kind.group == "Database.postgresql.cnpg.io" && (
        oldObject[?"spec"][?"databaseReclaimPolicy"].orValue('') != "delete"
        || oldObject[?"spec"][?"ensure"].orValue('') == "absent"
      )
      || request.kind.kind + '.' + request.kind.group == "Database.k8s.mariadb.com" && (
        oldObject[?"spec"][?"cleanupPolicy"].orValue('') == "Skip"
      )
      || request.kind.kind + '.' + request.kind.group == "MariaDB.k8s.mariadb.com" && (
        oldObject[?"spec"][?"storage"][?"pvcRetentionPolicy"][?"whenDeleted"].orValue('') != "Delete"
      )
      || request.kind.kind + '.' + request.kind.group == "PerconaXtraDBCluster.pxc.percona.com" && (
        !("percona.com/delete-pxc-pvc" in oldObject[?"metadata"][?"finalizers"].orValue([])) && !("delete-pxc-pvc" in oldObject[?"metadata"][?"finalizers"].orValue([])) && !("percona.com/delete-proxysql-pvc" in oldObject[?"metadata"][?"finalizers"].orValue([])) && !("delete-proxysql-pvc" in oldObject[?"metadata"][?"finalizers"].orValue([]))
      )
      || request.kind.kind + '.' + request.kind.group == "PerconaServerMongoDB.psmdb.percona.com" && (
        !("percona.com/delete-psmdb-pvc" in oldObject[?"metadata"][?"finalizers"].orValue([])) && !("delete-psmdb-pvc" in oldObject[?"metadata"][?"finalizers"].orValue([])) && !("percona.com/delete-pitr-chunks" in oldObject[?"metadata"][?"finalizers"].orValue([]))
      )
      || request.kind.kind + '.' + request.kind.group == "PerconaServerMySQL.ps.percona.com" && (
        !("percona.com/delete-mysql-pvc" in oldObject[?"metadata"][?"finalizers"].orValue([]))
      )
      || request.kind.kind + '.' + request.kind.group == "PerconaXtraDBClusterBackup.pxc.percona.com" && (
        !("percona.com/delete-backup" in oldObject[?"metadata"][?"finalizers"].orValue([])) && !("delete-backup" in oldObject[?"metadata"][?"finalizers"].orValue([])) && !("delete-s3-backup" in oldObject[?"metadata"][?"finalizers"].orValue([]))
      )
      || request.kind.kind + '.' + request.kind.group == "PerconaServerMongoDBBackup.psmdb.percona.com" && (
        !("percona.com/delete-backup" in oldObject[?"metadata"][?"finalizers"].orValue([])) && !("delete-backup" in oldObject[?"metadata"][?"finalizers"].orValue([])) && !("delete-s3-backup" in oldObject[?"metadata"][?"finalizers"].orValue([]))
      )
      || request.kind.kind + '.' + request.kind.group == "PerconaServerMySQLBackup.ps.percona.com" && (
        !("percona.com/delete-backup" in oldObject[?"metadata"][?"finalizers"].orValue([])) && !("delete-backup" in oldObject[?"metadata"][?"finalizers"].orValue([])) && !("delete-s3-backup" in oldObject[?"metadata"][?"finalizers"].orValue([]))
      )
      || request.kind.kind + '.' + request.kind.group == "PerconaPGCluster.pgv2.percona.com" && (
        !("percona.com/delete-pvc" in oldObject[?"metadata"][?"finalizers"].orValue([])) && !("percona.com/delete-backups" in oldObject[?"metadata"][?"finalizers"].orValue([]))
      )
      || request.kind.kind + '.' + request.kind.group == "KafkaTopic.kafka.strimzi.io" && (
        oldObject[?"metadata"][?"annotations"][?"strimzi.io/managed"].orValue('') == "false"
      )
      || request.kind.kind + '.' + request.kind.group == "Cluster.provisioning.cattle.io" && (
        oldObject[?"spec"][?"rkeConfig"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)] && oldObject[?"metadata"][?"labels"][?"provider.cattle.io"].orValue('') != "eks" && oldObject[?"metadata"][?"labels"][?"provider.cattle.io"].orValue('') != "aks" && oldObject[?"metadata"][?"labels"][?"provider.cattle.io"].orValue('') != "gke"
      )
      || request.kind.kind + '.' + request.kind.group == "Cluster.management.cattle.io" && (
        oldObject[?"spec"][?"eksConfig"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)] && oldObject[?"spec"][?"aksConfig"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)] && oldObject[?"spec"][?"gkeConfig"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)]
        || !(oldObject[?"spec"][?"eksConfig"][?"imported"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)])
        || !(oldObject[?"spec"][?"aksConfig"][?"imported"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)])
        || !(oldObject[?"spec"][?"gkeConfig"][?"imported"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)])
      )
      || request.kind.kind + '.' + request.kind.group == "Terraform.infra.contrib.fluxcd.io" && (
        oldObject[?"spec"][?"destroyResourcesOnDeletion"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)]
      )
    )
    || request.kind.kind + '.' + request.kind.group == "ConfigMap." && oldObject.metadata[?'namespace'].orValue('') + '/' + oldObject.metadata.?name.orValue('') in ["kube-system/aws-auth"]
    || request.kind.kind + '.' + request.kind.group == "PersistentVolume." && (
      oldObject[?"status"][?"phase"].orValue('') == "Bound"
    )
    || request.kind.kind + '.' + request.kind.group == "Secret." && oldObject.metadata.?labels[?"sealedsecrets.bitnami.com/sealed-secrets-key"].hasValue()
    || (
      request.kind.group.endsWith(".upbound.io")
        && request.kind.kind in ["Account","Bucket","Cluster","Database","DatabaseInstance","EBSVolume","EIP","FileSystem","FlexibleServer","Instance","Key","KubernetesCluster","ResourceGroup","Secret","Table","Zone"]
      || request.kind.group.endsWith(".crossplane.io")
        && request.kind.kind in ["Bucket","CloudSQLInstance","Cluster","DBCluster","DBInstance","Database","FileSystem","HostedZone","Key","RDSInstance","Secret","Table"]
      || request.kind.kind in ["Bucket","DBCluster","DBInstance","Database","DatabaseCluster","DatabaseInstance","Disk","Topic","Volume"]
    ) && !(
      !("finalizer.managedresource.crossplane.io" in oldObject[?"metadata"][?"finalizers"].orValue([]))
      || !("Delete" in oldObject[?"spec"][?"managementPolicies"].orValue([])) && oldObject[?"spec"][?"deletionPolicy"].orValue('') == "Orphan"
      || !("Delete" in oldObject[?"spec"][?"managementPolicies"].orValue([])) && !("*" in oldObject[?"spec"][?"managementPolicies"].orValue([])) && !(oldObject[?"spec"][?"managementPolicies"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)])
    )
    || (
      request.kind.group.endsWith(".cnrm.cloud.google.com")
        && request.kind.kind in ["AlloyDBCluster","BigQueryDataset","BigtableInstance","ComputeAddress","ComputeDisk","ContainerCluster","DNSManagedZone","FilestoreInstance","FirestoreDatabase","KMSCryptoKey","Project","SQLDatabase","SQLInstance","SecretManagerSecret","SpannerDatabase","SpannerInstance","StorageBucket"]
    ) && !(
      oldObject[?"metadata"][?"annotations"][?"cnrm.cloud.google.com/deletion-policy"].orValue('') == "abandon"
    )
    || (
      request.kind.group.endsWith(".azure.com")
        && request.kind.kind in ["DatabaseAccount","Disk","DnsZone","FlexibleServer","FlexibleServersDatabase","ManagedCluster","PublicIPAddress","ResourceGroup","Server","ServersDatabase","StorageAccount","StorageAccountsBlobServicesContainer","StorageAccountsFileServicesShare","Vault"]
    ) && !(
      oldObject[?"metadata"][?"annotations"][?"serviceoperator.azure.com/reconcile-policy"].orValue('') == "detach-on-delete"
      || oldObject[?"metadata"][?"annotations"][?"serviceoperator.azure.com/reconcile-policy"].orValue('') == "skip"
    )
    || (
      request.kind.group.endsWith(".services.k8s.aws")
        && request.kind.kind in ["Bucket","Cluster","DBCluster","DBInstance","ElasticIPAddress","FileSystem","HostedZone","Key","ReplicationGroup","Repository","Secret","Table"]
    ) && !(
      oldObject[?"metadata"][?"annotations"][?"services.k8s.aws/deletion-policy"].orValue('') == "retain"
      || oldObject[?"metadata"][?"annotations"][?"services.k8s.aws/read-only"].orValue('') == "true"
    )
    || (
      (request.kind.kind.endsWith("Bucket") && request.kind.group != '') && !(request.kind.kind + '.' + request.kind.group in [
        "BackendBucket.compute.gcp.m.upbound.io", "BackendBucket.compute.gcp.upbound.io",
        "Bucket.source.toolkit.fluxcd.io", "ComputeBackendBucket.compute.cnrm.cloud.google.com",
        "ObjectBucket.objectbucket.io"
      ])
      || (request.kind.kind.endsWith("Database") && request.kind.group != '') && !(request.kind.kind + '.' + request.kind.group in [
        "Database.k8s.mariadb.com", "Database.postgresql.cnpg.io"
      ])
      || (request.kind.kind.endsWith("Topic") && request.kind.group != '') && !(request.kind.kind + '.' + request.kind.group in [
        "KafkaTopic.kafka.strimzi.io"
      ])
      || (request.kind.kind.endsWith("Volume") && request.kind.group != '') && !(request.kind.kind + '.' + request.kind.group in [
        "BackupVolume.longhorn.io", "DataVolume.cdi.kubevirt.io", "Volume.longhorn.io"
      ])
    ) && !(
      oldObject[?"metadata"][?"finalizers"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)]
      || !("Delete" in oldObject[?"spec"][?"managementPolicies"].orValue([])) && oldObject[?"spec"][?"deletionPolicy"].orValue('') == "Orphan"
      || !("Delete" in oldObject[?"spec"][?"managementPolicies"].orValue([])) && !("*" in oldObject[?"spec"][?"managementPolicies"].orValue([])) && !(oldObject[?"spec"][?"managementPolicies"].orValue('') in [dyn(''), dyn(false), dyn([]), dyn(null)])
      || oldObject[?"metadata"][?"annotations"][?"services.k8s.aws/deletion-policy"].orValue('') == "retain"
      || oldObject[?"metadata"][?"annotations"][?"services.k8s.aws/read-only"].orValue('') == "true"
      || oldObject[?"metadata"][?"annotations"][?"cnrm.cloud.google.com/deletion-policy"].orValue('') == "abandon"
      || oldObject[?"metadata"][?"annotations"][?"serviceoperator.azure.com/reconcile-policy"].orValue('') == "detach-on-delete"
      || oldObject[?"metadata"][?"annotations"][?"serviceoperator.azure.com/reconcile-policy"].orValue('') == "skip"
    )
    || request.kind.kind == 'StatefulSet' && request.kind.group == 'apps' && oldObject.?spec.?persistentVolumeClaimRetentionPolicy.?whenDeleted.orValue('') == 'Delete'
    || (request.kind.group.contains('.') && has(oldObject.spec) && type(oldObject.spec) == map && has(oldObject.spec.storage))
    || size(oldObject.metadata.?annotations[?"ownership-guard/hand-over"].orValue('')) > 4096 || oldObject.metadata.?annotations[?"ownership-guard/hand-over"].orValue('').replace('\n', ',').split(',')
      .exists(entry, entry.contains('->') && !entry.matches(r'->\s*(deleted|none)(\s|$)'))@@failClosedKinds@@
  ) && (
    !request.userInfo.username.startsWith('system:serviceaccount:')
    || request.kind.kind + '.' + request.kind.group in [
      "App.kappctrl.k14s.io", "Application.argoproj.io", "ApplicationSet.argoproj.io",
      "ClusterExtension.olm.operatorframework.io",
      "CompositeResourceDefinition.apiextensions.crossplane.io", "Configuration.pkg.crossplane.io",
      "ConfigurationRevision.pkg.crossplane.io", "CustomResourceDefinition.apiextensions.k8s.io",
      "FluxInstance.fluxcd.controlplane.io", "HelmChart.helm.cattle.io",
      "HelmRelease.helm.toolkit.fluxcd.io", "Kustomization.kustomize.toolkit.fluxcd.io", "Namespace.",
      "Provider.pkg.crossplane.io", "ProviderRevision.pkg.crossplane.io", "Release.helm.crossplane.io",
      "Release.helm.m.crossplane.io", "RepoSync.configsync.gke.io", "ResourceSet.fluxcd.controlplane.io",
      "RootSync.configsync.gke.io"
    ]
    || request.kind.group.contains('.') && oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) == true) && !(request.kind.kind + '.' + request.kind.group in [
      "BackupVolume.longhorn.io", "PerconaServerMongoDBBackup.psmdb.percona.com",
      "PerconaServerMySQLBackup.ps.percona.com", "PerconaXtraDBClusterBackup.pxc.percona.com",
      "PersistentVolumeClaim.", "Service.", "VolumeGroupSnapshot.groupsnapshot.storage.k8s.io",
      "VolumeSnapshot.snapshot.storage.k8s.io"
    ])
    || (request.kind.kind.endsWith("Volume") && request.kind.group != '') && !(request.kind.kind + '.' + request.kind.group in [
      "BackupVolume.longhorn.io", "DataVolume.cdi.kubevirt.io", "Volume.longhorn.io"
    ])
    || request.kind.kind + '.' + request.kind.group == "ConfigMap." && oldObject.metadata[?'namespace'].orValue('') + '/' + oldObject.metadata.?name.orValue('') in ["kube-system/aws-auth"]
    || request.kind.kind + '.' + request.kind.group == "Secret." && oldObject.metadata.?labels[?"sealedsecrets.bitnami.com/sealed-secrets-key"].hasValue()
    || request.kind.kind + '.' + request.kind.group == "Volume.longhorn.io" && (
      oldObject[?"status"][?"kubernetesStatus"][?"pvStatus"].orValue('') == "Bound"
    )
    || oldObject.metadata.?annotations[?"meta.helm.sh/release-namespace"].hasValue()
      && oldObject.metadata.?annotations[?"meta.helm.sh/release-name"].hasValue()
      && oldObject.metadata.?labels[?"app.kubernetes.io/managed-by"].hasValue()
    || oldObject.metadata.?labels[?"kustomize.toolkit.fluxcd.io/namespace"].hasValue()
      && oldObject.metadata.?labels[?"kustomize.toolkit.fluxcd.io/name"].hasValue()
    || oldObject.metadata.?labels[?"helm.toolkit.fluxcd.io/namespace"].hasValue()
      && oldObject.metadata.?labels[?"helm.toolkit.fluxcd.io/name"].hasValue()
    || oldObject.metadata.?labels[?"resourceset.fluxcd.controlplane.io/namespace"].hasValue()
      && oldObject.metadata.?labels[?"resourceset.fluxcd.controlplane.io/name"].hasValue()
    || oldObject.metadata.?labels[?"fluxcd.controlplane.io/namespace"].hasValue()
      && oldObject.metadata.?labels[?"fluxcd.controlplane.io/name"].hasValue()
    || oldObject.metadata.?annotations[?"argocd.argoproj.io/tracking-id"].hasValue()
    || oldObject.metadata.?annotations[?"objectset.rio.cattle.io/owner-gvk"].hasValue()
      && oldObject.metadata.?annotations[?"objectset.rio.cattle.io/owner-name"].hasValue()
    || oldObject.metadata.?annotations[?"objectset.rio.cattle.io/id"].hasValue()
    || oldObject.metadata.?labels[?"kapp.k14s.io/app"].hasValue()
      && oldObject.metadata.?annotations[?"kapp.k14s.io/identity"].hasValue()
    || oldObject.metadata.?labels[?"applyset.kubernetes.io/part-of"].hasValue()
    || oldObject.metadata.?annotations[?"config.k8s.io/owning-inventory"].hasValue()
    || request.userInfo.username.endsWith("kustomize-controller")
    || request.userInfo.username.endsWith("flux-operator")
    || request.userInfo.username.endsWith("argocd-application-controller")
    || request.userInfo.username.endsWith("argo-cd-application-controller")
    || request.userInfo.username.endsWith("argocd-manager")
    || oldObject.metadata.?managedFields.orValue([]).exists(it, it.?manager.orValue('').matches('^(kubectl|kubectl-create|kubectl-client-side-apply|kubectl-replace|Terraform|HashiCorp|terraform.*|pulumi.*|helm|kustomize-controller|helm-controller|flux-operator|flux-operator|argocd-controller)$'))
    || oldObject.metadata.?annotations[?"kubectl.kubernetes.io/last-applied-configuration"].hasValue()
    || request.userInfo.username.endsWith("argocd-server")@@failClosedOrigins@@
  )
  && !(!(size(oldObject.metadata.?annotations[?"ownership-guard/hand-over"].orValue('')) > 4096) && [oldObject.metadata.?annotations[?"ownership-guard/hand-over"].orValue('').replace('\n', ',').split(',')
    .map(entry, entry.matches(r'^[\s!-~]*->\s*deleted\s*$') && size(entry.split('->')) == 2, entry.split('->')[0].trim())]
    .exists(ids, size(ids) > 0 && (
    'uid:' + oldObject.metadata.uid in ids
    || oldObject.metadata.?ownerReferences.orValue([]).filter(owner, owner.?controller.orValue(false)).exists(owner, 'controller:' + owner.kind
      + (owner.apiVersion.contains('/') ? '.' + owner.apiVersion.split('/')[0] : '') + '/' + owner.name in ids)
    || [[
      ["argocd", string([string(oldObject[?"metadata"][?"annotations"][?"argocd.argoproj.io/tracking-id"].orValue(''))].map(input, [input]
        .map(rest, rest.contains(":"), rest.split(":", 2)[1])
        .map(rest, rest.startsWith(request.kind.group + "/"), rest.split("/", 2)[1])
        .map(rest, rest.startsWith(request.kind.kind + ":"), rest.split(":", 2)[1])
        .map(rest, 'namespace' in oldObject.metadata ? rest.startsWith(oldObject.metadata['namespace'] + "/") : rest.contains("/"), rest.split("/", 2)[1])
        .exists(name, name == oldObject.metadata.name) ? input.split(":", 2)[0] : '')[0])],
      ["kapp", string(((
        !([string(oldObject[?"metadata"][?"annotations"][?"kapp.k14s.io/identity"].orValue(''))].map(input, [input]
          .map(rest, rest.startsWith("v1;"), rest.substring(3))
          .map(rest, rest.contains(";"), rest.substring(0, rest.lastIndexOf(";")))
          .map(rest, 'namespace' in oldObject.metadata ? rest.startsWith(oldObject.metadata['namespace'] + "/") : rest.contains("/"), rest.split("/", 2)[1])
          .map(rest, rest.startsWith(request.kind.group + "/"), rest.split("/", 2)[1])
          .map(rest, rest.startsWith(request.kind.kind + "/"), rest.split("/", 2)[1])
          .exists(name, name == oldObject.metadata.name) ? input : '')[0] == '')
      ) ? oldObject[?"metadata"][?"labels"][?"kapp.k14s.io/app"].orValue('') : ''))]
    ].map(claim, claim[1] != '', claim[0] + ':' + claim[1])].exists(selfNaming, [[
      ["helm", string(((
        oldObject[?"metadata"][?"labels"][?"app.kubernetes.io/managed-by"].orValue('') == "Helm"
      ) ? (oldObject[?"metadata"][?"annotations"][?"meta.helm.sh/release-namespace"].orValue('') != ''
        && oldObject[?"metadata"][?"annotations"][?"meta.helm.sh/release-name"].orValue('') != ''
        ? oldObject[?"metadata"][?"annotations"][?"meta.helm.sh/release-namespace"].orValue('')
          + "/"
          + oldObject[?"metadata"][?"annotations"][?"meta.helm.sh/release-name"].orValue('') : '') : ''))],
      ["flux-kustomization", string((oldObject[?"metadata"][?"labels"][?"kustomize.toolkit.fluxcd.io/namespace"].orValue('') != ''
        && oldObject[?"metadata"][?"labels"][?"kustomize.toolkit.fluxcd.io/name"].orValue('') != ''
        ? oldObject[?"metadata"][?"labels"][?"kustomize.toolkit.fluxcd.io/namespace"].orValue('')
          + "/"
          + oldObject[?"metadata"][?"labels"][?"kustomize.toolkit.fluxcd.io/name"].orValue('') : ''))],
      ["flux-helmrelease", string((((
        oldObject[?"metadata"][?"labels"][?"app.kubernetes.io/managed-by"].orValue('') == "Helm"
      ) ? (oldObject[?"metadata"][?"annotations"][?"meta.helm.sh/release-namespace"].orValue('') != ''
        && oldObject[?"metadata"][?"annotations"][?"meta.helm.sh/release-name"].orValue('') != ''
        ? oldObject[?"metadata"][?"annotations"][?"meta.helm.sh/release-namespace"].orValue('')
          + "/"
          + oldObject[?"metadata"][?"annotations"][?"meta.helm.sh/release-name"].orValue('') : '') : '') != ''
        ? (oldObject[?"metadata"][?"labels"][?"helm.toolkit.fluxcd.io/namespace"].orValue('') != ''
        && oldObject[?"metadata"][?"labels"][?"helm.toolkit.fluxcd.io/name"].orValue('') != ''
        ? oldObject[?"metadata"][?"labels"][?"helm.toolkit.fluxcd.io/namespace"].orValue('')
          + "/"
          + oldObject[?"metadata"][?"labels"][?"helm.toolkit.fluxcd.io/name"].orValue('') : '') : ''))],
      ["flux-resourceset", string((oldObject[?"metadata"][?"labels"][?"resourceset.fluxcd.controlplane.io/namespace"].orValue('') != ''
        && oldObject[?"metadata"][?"labels"][?"resourceset.fluxcd.controlplane.io/name"].orValue('') != ''
        ? oldObject[?"metadata"][?"labels"][?"resourceset.fluxcd.controlplane.io/namespace"].orValue('')
          + "/"
          + oldObject[?"metadata"][?"labels"][?"resourceset.fluxcd.controlplane.io/name"].orValue('') : ''))],
      ["flux-instance", string((oldObject[?"metadata"][?"labels"][?"fluxcd.controlplane.io/namespace"].orValue('') != ''
        && oldObject[?"metadata"][?"labels"][?"fluxcd.controlplane.io/name"].orValue('') != ''
        ? oldObject[?"metadata"][?"labels"][?"fluxcd.controlplane.io/namespace"].orValue('')
          + "/"
          + oldObject[?"metadata"][?"labels"][?"fluxcd.controlplane.io/name"].orValue('') : ''))],
      ["wrangler", string([([string(oldObject[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/owner-gvk"].orValue(''))].map(input, input.contains("Kind=") ? input.substring(input.lastIndexOf("Kind=") + 5) : '')[0] != ''
        && oldObject[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/owner-name"].orValue('') != ''
        ? oldObject[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/id"].orValue('')
          + "@"
          + [string(oldObject[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/owner-gvk"].orValue(''))].map(input, input.contains("Kind=") ? input.substring(input.lastIndexOf("Kind=") + 5) : '')[0]
          + "/"
          + oldObject[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/owner-namespace"].orValue('')
          + "/"
          + oldObject[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/owner-name"].orValue('') : '')].map(text, text != '' ? text : oldObject[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/id"].orValue(''))[0])],
      ["applyset", string(oldObject[?"metadata"][?"labels"][?"applyset.kubernetes.io/part-of"].orValue(''))],
      ["inventory", string(oldObject[?"metadata"][?"annotations"][?"config.k8s.io/owning-inventory"].orValue(''))]
    ].map(claim, claim[1] != '', claim[0] + ':' + claim[1])].exists(copyable, (
      'none' in ids && size(selfNaming) == 0 && (size(copyable) == 0 || (size(oldObject.metadata.?ownerReferences.orValue([]).filter(owner, owner.?controller.orValue(false))) > 0 && oldObject.metadata.?labels[?"helm.sdk.operatorframework.io/chart"].orValue('') == '' || request.kind.kind == 'Endpoints' && request.kind.group == '' || [
        "crossplane.io/claim-name", "reconcile.external-secrets.io/data-hash", "clustersecret.io/created-by",
        "vcluster.loft.sh/object-name", "mirror.linkerd.io/mirrored-service", "gateway.istio.io/managed",
        "istio.io/tag", "topology.cluster.x-k8s.io/owned"
      ].exists(key, oldObject.metadata.?labels[?key].hasValue() || oldObject.metadata.?annotations[?key].hasValue())))
      || selfNaming.exists(id, id in ids)
      || copyable.exists(id, id in ids) && !(size(oldObject.metadata.?ownerReferences.orValue([]).filter(owner, owner.?controller.orValue(false))) > 0 || request.kind.kind == 'Endpoints' && request.kind.group == '' || [
        "crossplane.io/claim-name", "reconcile.external-secrets.io/data-hash", "clustersecret.io/created-by",
        "vcluster.loft.sh/object-name", "mirror.linkerd.io/mirrored-service", "gateway.istio.io/managed",
        "istio.io/tag", "topology.cluster.x-k8s.io/owned"
      ].exists(key, oldObject.metadata.?labels[?key].hasValue() || oldObject.metadata.?annotations[?key].hasValue()))
    )))
  )))
negation: "request.operation != 'DELETE' || !(%s)"
alternative: "\n  || %s"
expansions:
  - {"grants":[],"tests":{"CREATE":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"],"UPDATE":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"]},"variables":[{"name":"entry","path":"settings.releaseKinds"},{"name":"qualifiedKind","path":"entry.kind"},{"name":"kind","path":"qualifiedKind","pattern":"^([^.*]+)(?:\\..*)?$"},{"name":"group","path":"qualifiedKind","pattern":"^[^.]*\\.?(.*)$"}]}
  - {"grants":[{"apiVersion":"@@group@@/@@version@@","kind":"@@kind@@","listed":true}],"tests":{},"variables":[{"name":"entry","path":"settings.releaseKinds"},{"name":"kind","path":"entry.kind","pattern":"^([^.]+)(?:\\..*)?$"},{"name":"group","path":"entry.sharing.apiVersion","pattern":"^(?:(.+)/)?[^/]*$"},{"name":"version","path":"entry.sharing.apiVersion","pattern":"^(?:.+/)?([^/]*)$"}]}
  - {"grants":[],"tests":{"CREATE":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"],"UPDATE":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"]},"variables":[{"name":"entry","path":"settings.targets"},{"name":"qualifiedKind","path":"entry.kind"},{"name":"kind","path":"qualifiedKind","pattern":"^([^.*]+)(?:\\..*)?$"},{"name":"group","path":"qualifiedKind","pattern":"^[^.]*\\.?(.*)$"}]}
  - {"grants":[{"apiVersion":"@@group@@/@@version@@","kind":"@@kind@@","listed":true}],"tests":{"CREATE":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"],"UPDATE":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"]},"variables":[{"name":"entry","path":"settings.targets"},{"name":"qualifiedKind","path":"entry.kind"},{"name":"kind","path":"qualifiedKind","pattern":"^([^.*]+)(?:\\..*)?$"},{"name":"group","path":"qualifiedKind","pattern":"^[^.]*\\.?(.*)$"},{"name":"version","path":"entry.versions"}]}
  - {"grants":[],"tests":{"UPDATE":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"]},"variables":[{"name":"entry","path":"settings.frozenFields"},{"name":"qualifiedKind","path":"entry.kind"},{"name":"kind","path":"qualifiedKind","pattern":"^([^.*]+)(?:\\..*)?$"},{"name":"group","path":"qualifiedKind","pattern":"^[^.]*\\.?(.*)$"}]}
  - {"grants":[],"tests":{"UPDATE":["request.kind.kind + '.' + request.kind.group in [\"CustomResourceDefinition.apiextensions.k8s.io\"]"]},"variables":[{"name":"entry","path":"settings.versionMarkers"}]}
  - {"grants":[{"apiVersion":"@@group@@/@@version@@","kind":"@@kind@@","listed":false}],"tests":{},"variables":[{"name":"entry","path":"settings.soften"},{"name":"kind","path":"entry.accountOf.resource.kind"},{"name":"group","path":"entry.accountOf.resource.apiVersion","pattern":"^(?:(.+)/)?[^/]*$"},{"name":"version","path":"entry.accountOf.resource.apiVersion","pattern":"^(?:.+/)?([^/]*)$"}]}
  - {"grants":[],"tests":{"DELETE":["(request.kind.kind.endsWith(\"@@kind@@\") && request.kind.group != '')"],"failClosedKinds":["(request.kind.kind.endsWith(\"@@kind@@\") && request.kind.group != '')"]},"variables":[{"name":"entry","path":"settings.dataKinds"},{"name":"kind","path":"entry.kind","pattern":"^\\*([A-Z].*)$"}]}
  - {"grants":[],"tests":{"failClosedOrigins":["(request.kind.kind.endsWith(\"@@kind@@\") && request.kind.group != '')"]},"variables":[{"name":"entry","path":"settings.dataKinds"},{"name":"kind","path":"entry.kind","pattern":"^\\*([A-Z].*)$"},{"path":"entry.inUse"}]}
  - {"grants":[],"tests":{"failClosedOrigins":["request.kind.kind + '.' + request.kind.group == \"@@kind@@.@@group@@\""]},"variables":[{"name":"entry","path":"settings.dataKinds"},{"path":"entry.inUse"},{"name":"qualifiedKind","path":"entry.kind"},{"name":"kind","path":"qualifiedKind","pattern":"^([^.*]+)(?:\\..*)?$"},{"name":"group","path":"qualifiedKind","pattern":"^[^.]*\\.?(.*)$"}]}
  - {"grants":[],"tests":{"DELETE":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"],"failClosedKinds":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"]},"variables":[{"name":"entry","path":"settings.dataKinds"},{"name":"qualifiedKind","path":"entry.kind"},{"name":"kind","path":"qualifiedKind","pattern":"^([^.*]+)(?:\\..*)?$"},{"name":"group","path":"qualifiedKind","pattern":"^[^.]*\\.?(.*)$"}]}
  - {"grants":[{"apiVersion":"@@group@@/@@version@@","kind":"@@kind@@","listed":true}],"tests":{},"variables":[{"name":"entry","path":"settings.dataKinds"},{"name":"version","path":"entry.versions"},{"name":"qualifiedKind","path":"entry.kind"},{"name":"kind","path":"qualifiedKind","pattern":"^([^.*]+)(?:\\..*)?$"},{"name":"group","path":"qualifiedKind","pattern":"^[^.]*\\.?(.*)$"}]}
  - {"grants":[],"tests":{"UPDATE":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"]},"variables":[{"name":"entry","path":"settings.dataKinds"},{"path":"entry.destroyedWhen"},{"name":"qualifiedKind","path":"entry.kind"},{"name":"kind","path":"qualifiedKind","pattern":"^([^.*]+)(?:\\..*)?$"},{"name":"group","path":"qualifiedKind","pattern":"^[^.]*\\.?(.*)$"}]}
  - {"grants":[{"apiVersion":"@@group@@/@@version@@","kind":"@@kind@@","listed":true}],"tests":{},"variables":[{"name":"entry","path":"settings.dataKinds"},{"name":"kind","path":"entry.storage.resource.kind"},{"name":"group","path":"entry.storage.resource.apiVersion","pattern":"^(?:(.+)/)?[^/]*$"},{"name":"version","path":"entry.storage.resource.apiVersion","pattern":"^(?:.+/)?([^/]*)$"}]}
  - {"grants":[],"tests":{"DELETE":["request.kind.group.endsWith(\".@@group@@\")"],"failClosedKinds":["request.kind.group.endsWith(\".@@group@@\")"]},"variables":[{"name":"entry","path":"settings.dataKinds"},{"name":"group","path":"entry.kind","pattern":"^\\*\\.(.*)$"}]}
  - {"grants":[{"apiVersion":"@@group@@/@@version@@","kind":"@@kind@@","listed":true}],"tests":{},"variables":[{"name":"entry","path":"settings.dataKinds"},{"name":"group","path":"entry.kind","pattern":"^\\*\\.(.*)$"},{"name":"version","path":"entry.versions"},{"name":"kind","path":"entry.only","pattern":"^([^.]+)$"}]}
  - {"grants":[{"apiVersion":"@@groupPrefix@@.@@group@@/@@version@@","kind":"@@kind@@","listed":true}],"tests":{},"variables":[{"name":"entry","path":"settings.dataKinds"},{"name":"group","path":"entry.kind","pattern":"^\\*\\.(.*)$"},{"name":"version","path":"entry.versions"},{"name":"member","path":"entry.only"},{"name":"kind","path":"member","pattern":"^([^.]+)\\..+$"},{"name":"groupPrefix","path":"member","pattern":"^[^.]+\\.(.+)$"}]}
  - {"grants":[],"tests":{"DELETE":["request.kind.group.endsWith(\"\")"],"failClosedKinds":["request.kind.group.endsWith(\"\")"]},"variables":[{"name":"entry","path":"settings.dataKinds"},{"path":"entry.kind","pattern":"^\\*$"},{"isAbsent":true,"path":"entry.only"}]}
  - {"grants":[],"tests":{"DELETE":["request.kind.kind in [\"@@kind@@\"]"],"failClosedKinds":["request.kind.kind in [\"@@kind@@\"]"]},"variables":[{"name":"entry","path":"settings.dataKinds"},{"path":"entry.kind","pattern":"^\\*$"},{"name":"qualifiedKind","path":"entry.only"},{"name":"kind","path":"qualifiedKind","pattern":"^([^.*]+)(?:\\..*)?$"},{"name":"group","path":"qualifiedKind","pattern":"^[^.]*\\.?(.*)$"}]}
  - {"grants":[{"apiVersion":"@@group@@/@@version@@","kind":"@@kind@@","listed":true}],"tests":{},"variables":[{"name":"entry","path":"settings.dataKinds"},{"path":"entry.kind","pattern":"^\\*$"},{"name":"version","path":"entry.versions"},{"name":"qualifiedKind","path":"entry.only"},{"name":"kind","path":"qualifiedKind","pattern":"^([^.*]+)(?:\\..*)?$"},{"name":"group","path":"qualifiedKind","pattern":"^[^.]*\\.?(.*)$"}]}
  - {"grants":[],"tests":{"DELETE":["oldObject.metadata.?annotations[?\"@@text@@\"].hasValue()","oldObject.metadata.?labels[?\"@@text@@\"].hasValue()"],"UPDATE":["object.metadata.?annotations[?\"@@text@@\"] != oldObject.metadata.?annotations[?\"@@text@@\"]","object.metadata.?labels[?\"@@text@@\"] != oldObject.metadata.?labels[?\"@@text@@\"]"],"failClosedOrigins":["oldObject.metadata.?annotations[?\"@@text@@\"].hasValue()","oldObject.metadata.?labels[?\"@@text@@\"].hasValue()"]},"variables":[{"name":"entry","path":"settings.owners"},{"name":"text","path":"entry.identity","pattern":"([A-Za-z0-9](?:[A-Za-z0-9./_-]*[A-Za-z0-9])?)"}]}
  - {"grants":[],"tests":{"DELETE":["true"],"UPDATE":["object.metadata.?annotations != oldObject.metadata.?annotations","object.metadata.?labels != oldObject.metadata.?labels"],"failClosedOrigins":["true"]},"variables":[{"name":"entry","path":"settings.owners"},{"path":"entry.identity","pattern":"metadata\\W+(labels|annotations)"}]}
  - {"grants":[],"tests":{"DELETE":["oldObject.metadata.?annotations[?\"@@text@@\"].hasValue()","oldObject.metadata.?labels[?\"@@text@@\"].hasValue()"],"UPDATE":["object.metadata.?annotations[?\"@@text@@\"] != oldObject.metadata.?annotations[?\"@@text@@\"]","object.metadata.?labels[?\"@@text@@\"] != oldObject.metadata.?labels[?\"@@text@@\"]"],"failClosedOrigins":["oldObject.metadata.?annotations[?\"@@text@@\"].hasValue()","oldObject.metadata.?labels[?\"@@text@@\"].hasValue()"]},"variables":[{"name":"entry","path":"settings.owners"},{"name":"text","path":"entry.when","pattern":"([A-Za-z0-9](?:[A-Za-z0-9./_-]*[A-Za-z0-9])?)"}]}
  - {"grants":[],"tests":{"DELETE":["true"],"UPDATE":["object.metadata.?annotations != oldObject.metadata.?annotations","object.metadata.?labels != oldObject.metadata.?labels"],"failClosedOrigins":["true"]},"variables":[{"name":"entry","path":"settings.owners"},{"path":"entry.when","pattern":"metadata\\W+(labels|annotations)"}]}
  - {"grants":[],"tests":{"DELETE":["true"],"failClosedOrigins":["true"]},"variables":[{"name":"entry","path":"settings.owners"},{"path":"entry.identity","pattern":"\\?\\}"}]}
  - {"grants":[],"tests":{"UPDATE":["request.?options.?fieldManager.orValue('').startsWith(\"kubectl\")"]},"variables":[{"name":"entry","path":"settings.owners"},{"path":"entry.edits"}]}
  - {"grants":[],"tests":{"UPDATE":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"]},"variables":[{"name":"entry","path":"settings.owners"},{"name":"qualifiedKind","path":"entry.yields.kinds"},{"name":"kind","path":"qualifiedKind","pattern":"^([^.*]+)(?:\\..*)?$"},{"name":"group","path":"qualifiedKind","pattern":"^[^.]*\\.?(.*)$"}]}
  - {"grants":[{"apiVersion":"@@group@@/@@version@@","kind":"@@kind@@","listed":true}],"tests":{},"variables":[{"name":"entry","path":"settings.owners"},{"name":"kind","path":"entry.resource.kind"},{"name":"group","path":"entry.resource.apiVersion","pattern":"^(?:(.+)/)?[^/]*$"},{"name":"version","path":"entry.resource.apiVersion","pattern":"^(?:.+/)?([^/]*)$"}]}
  - {"grants":[{"apiVersion":"@@group@@/@@version@@","kind":"@@kind@@","listed":true}],"tests":{"DELETE":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"],"failClosedKinds":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"],"failClosedOrigins":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"]},"variables":[{"name":"entry","path":"settings.owners"},{"path":"entry.deletes"},{"name":"kind","path":"entry.resource.kind"},{"name":"group","path":"entry.resource.apiVersion","pattern":"^(?:(.+)/)?[^/]*$"},{"name":"version","path":"entry.resource.apiVersion","pattern":"^(?:.+/)?([^/]*)$"}]}
  - {"grants":[],"tests":{"DELETE":["request.userInfo.username.endsWith(\"@@text@@\")"],"failClosedOrigins":["request.userInfo.username.endsWith(\"@@text@@\")"]},"variables":[{"name":"entry","path":"settings.owners"},{"name":"text","path":"entry.deletes.accounts","pattern":"^(?s:.*\\*)?([^*]*)$"}]}
  - {"grants":[],"tests":{"DELETE":["request.kind.kind != \"Pod\"\n  && (\n  oldObject[?\"metadata\"][?\"labels\"][?\"owner\"].orValue('') != \"helm\"\n)\n  && request.userInfo.username.endsWith(\"@@text@@\")","request.kind.kind != \"Pod\"\n  && (\n  oldObject[?\"metadata\"][?\"labels\"][?\"status\"].orValue('') != \"superseded\"\n)\n  && request.userInfo.username.endsWith(\"@@text@@\")"],"failClosedOrigins":["request.userInfo.username.endsWith(\"@@text@@\")"]},"variables":[{"name":"entry","path":"settings.owners"},{"name":"text","path":"entry.deletes.people","pattern":"^(?s:.*\\*)?([^*]*)$"}]}
  - {"grants":[{"apiVersion":"@@group@@/@@version@@","kind":"@@kind@@","listed":true}],"tests":{"DELETE":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"],"failClosedKinds":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"],"failClosedOrigins":["request.kind.kind + '.' + request.kind.group in [\"@@kind@@.@@group@@\"]"]},"variables":[{"name":"entry","path":"settings.owners"},{"name":"kind","path":"entry.deletes.generator.resource.kind"},{"name":"group","path":"entry.deletes.generator.resource.apiVersion","pattern":"^(?:(.+)/)?[^/]*$"},{"name":"version","path":"entry.deletes.generator.resource.apiVersion","pattern":"^(?:.+/)?([^/]*)$"}]}
  - {"grants":[{"apiVersion":"@@group@@/@@version@@","kind":"@@kind@@","listed":true}],"tests":{},"variables":[{"name":"entry","path":"settings.owners"},{"name":"kind","path":"entry.deletes.previews.resource.kind"},{"name":"group","path":"entry.deletes.previews.resource.apiVersion","pattern":"^(?:(.+)/)?[^/]*$"},{"name":"version","path":"entry.deletes.previews.resource.apiVersion","pattern":"^(?:.+/)?([^/]*)$"}]}
verbs: {"listed":["get","list","watch"],"unlisted":["get"]}
grants:
  - {"apiVersion":"acid.zalan.do/v1","kind":"postgresql","listed":true,"resource":"postgresqls"}
  - {"apiVersion":"admissionregistration.k8s.io/v1","kind":"MutatingWebhookConfiguration","listed":true,"resource":"mutatingwebhookconfigurations"}
  - {"apiVersion":"admissionregistration.k8s.io/v1","kind":"ValidatingAdmissionPolicy","listed":true,"resource":"validatingadmissionpolicies"}
  - {"apiVersion":"admissionregistration.k8s.io/v1","kind":"ValidatingAdmissionPolicyBinding","listed":true,"resource":"validatingadmissionpolicybindings"}
  - {"apiVersion":"admissionregistration.k8s.io/v1","kind":"ValidatingWebhookConfiguration","listed":true,"resource":"validatingwebhookconfigurations"}
  - {"apiVersion":"alloydb.cnrm.cloud.google.com/v1beta1","kind":"AlloyDBCluster","listed":true,"resource":"alloydbclusters"}
  - {"apiVersion":"apiextensions.crossplane.io/v1","kind":"CompositeResourceDefinition","listed":true,"resource":"compositeresourcedefinitions"}
  - {"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","listed":true,"resource":"customresourcedefinitions"}
  - {"apiVersion":"apiregistration.k8s.io/v1","kind":"APIService","listed":true,"resource":"apiservices"}
  - {"apiVersion":"apps/v1","kind":"DaemonSet","listed":true,"resource":"daemonsets"}
  - {"apiVersion":"apps/v1","kind":"Deployment","listed":true,"resource":"deployments"}
  - {"apiVersion":"apps/v1","kind":"ReplicaSet","listed":false,"resource":"replicasets"}
  - {"apiVersion":"apps/v1","kind":"StatefulSet","listed":true,"resource":"statefulsets"}
  - {"apiVersion":"argoproj.io/v1alpha1","kind":"Application","listed":true,"resource":"applications"}
  - {"apiVersion":"argoproj.io/v1alpha1","kind":"ApplicationSet","listed":true,"resource":"applicationsets"}
  - {"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler","listed":true,"resource":"horizontalpodautoscalers"}
  - {"apiVersion":"azure.m.upbound.io/v1beta1","kind":"ResourceGroup","listed":true,"resource":"resourcegroups"}
  - {"apiVersion":"azure.m.upbound.io/v1beta2","kind":"ResourceGroup","listed":true,"resource":"resourcegroups"}
  - {"apiVersion":"azure.m.upbound.io/v1beta3","kind":"ResourceGroup","listed":true,"resource":"resourcegroups"}
  - {"apiVersion":"azure.upbound.io/v1beta1","kind":"ResourceGroup","listed":true,"resource":"resourcegroups"}
  - {"apiVersion":"azure.upbound.io/v1beta2","kind":"ResourceGroup","listed":true,"resource":"resourcegroups"}
  - {"apiVersion":"azure.upbound.io/v1beta3","kind":"ResourceGroup","listed":true,"resource":"resourcegroups"}
  - {"apiVersion":"batch/v1","kind":"CronJob","listed":true,"resource":"cronjobs"}
  - {"apiVersion":"batch/v1","kind":"Job","listed":true,"resource":"jobs"}
  - {"apiVersion":"bigquery.cnrm.cloud.google.com/v1beta1","kind":"BigQueryDataset","listed":true,"resource":"bigquerydatasets"}
  - {"apiVersion":"bigtable.cnrm.cloud.google.com/v1beta1","kind":"BigtableInstance","listed":true,"resource":"bigtableinstances"}
  - {"apiVersion":"bitnami.com/v1alpha1","kind":"SealedSecret","listed":true,"resource":"sealedsecrets"}
  - {"apiVersion":"ceph.rook.io/v1","kind":"CephBlockPool","listed":true,"resource":"cephblockpools"}
  - {"apiVersion":"ceph.rook.io/v1","kind":"CephCluster","listed":true,"resource":"cephclusters"}
  - {"apiVersion":"ceph.rook.io/v1","kind":"CephFilesystem","listed":true,"resource":"cephfilesystems"}
  - {"apiVersion":"ceph.rook.io/v1","kind":"CephObjectStore","listed":true,"resource":"cephobjectstores"}
  - {"apiVersion":"cert-manager.io/v1","kind":"Certificate","listed":true,"resource":"certificates"}
  - {"apiVersion":"clickhouse-keeper.altinity.com/v1","kind":"ClickHouseKeeperInstallation","listed":true,"resource":"clickhousekeeperinstallations"}
  - {"apiVersion":"clickhouse.altinity.com/v1","kind":"ClickHouseInstallation","listed":true,"resource":"clickhouseinstallations"}
  - {"apiVersion":"cluster.x-k8s.io/v1beta1","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"cluster.x-k8s.io/v1beta2","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"compute.cnrm.cloud.google.com/v1beta1","kind":"ComputeAddress","listed":true,"resource":"computeaddresses"}
  - {"apiVersion":"compute.cnrm.cloud.google.com/v1beta1","kind":"ComputeDisk","listed":true,"resource":"computedisks"}
  - {"apiVersion":"configsync.gke.io/v1beta1","kind":"RepoSync","listed":true,"resource":"reposyncs"}
  - {"apiVersion":"configsync.gke.io/v1beta1","kind":"RootSync","listed":true,"resource":"rootsyncs"}
  - {"apiVersion":"container.cnrm.cloud.google.com/v1beta1","kind":"ContainerCluster","listed":true,"resource":"containerclusters"}
  - {"apiVersion":"container.gcp.m.upbound.io/v1beta1","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"container.gcp.m.upbound.io/v1beta2","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"container.gcp.m.upbound.io/v1beta3","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"container.gcp.upbound.io/v1beta1","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"container.gcp.upbound.io/v1beta2","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"container.gcp.upbound.io/v1beta3","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"containerservice.azure.m.upbound.io/v1beta1","kind":"KubernetesCluster","listed":true,"resource":"kubernetesclusters"}
  - {"apiVersion":"containerservice.azure.m.upbound.io/v1beta2","kind":"KubernetesCluster","listed":true,"resource":"kubernetesclusters"}
  - {"apiVersion":"containerservice.azure.m.upbound.io/v1beta3","kind":"KubernetesCluster","listed":true,"resource":"kubernetesclusters"}
  - {"apiVersion":"containerservice.azure.upbound.io/v1beta1","kind":"KubernetesCluster","listed":true,"resource":"kubernetesclusters"}
  - {"apiVersion":"containerservice.azure.upbound.io/v1beta2","kind":"KubernetesCluster","listed":true,"resource":"kubernetesclusters"}
  - {"apiVersion":"containerservice.azure.upbound.io/v1beta3","kind":"KubernetesCluster","listed":true,"resource":"kubernetesclusters"}
  - {"apiVersion":"dbforpostgresql.azure.m.upbound.io/v1beta1","kind":"FlexibleServer","listed":true,"resource":"flexibleservers"}
  - {"apiVersion":"dbforpostgresql.azure.m.upbound.io/v1beta2","kind":"FlexibleServer","listed":true,"resource":"flexibleservers"}
  - {"apiVersion":"dbforpostgresql.azure.m.upbound.io/v1beta3","kind":"FlexibleServer","listed":true,"resource":"flexibleservers"}
  - {"apiVersion":"dbforpostgresql.azure.upbound.io/v1beta1","kind":"FlexibleServer","listed":true,"resource":"flexibleservers"}
  - {"apiVersion":"dbforpostgresql.azure.upbound.io/v1beta2","kind":"FlexibleServer","listed":true,"resource":"flexibleservers"}
  - {"apiVersion":"dbforpostgresql.azure.upbound.io/v1beta3","kind":"FlexibleServer","listed":true,"resource":"flexibleservers"}
  - {"apiVersion":"dns.cnrm.cloud.google.com/v1beta1","kind":"DNSManagedZone","listed":true,"resource":"dnsmanagedzones"}
  - {"apiVersion":"dynamodb.aws.m.upbound.io/v1beta1","kind":"Table","listed":true,"resource":"tables"}
  - {"apiVersion":"dynamodb.aws.m.upbound.io/v1beta2","kind":"Table","listed":true,"resource":"tables"}
  - {"apiVersion":"dynamodb.aws.m.upbound.io/v1beta3","kind":"Table","listed":true,"resource":"tables"}
  - {"apiVersion":"dynamodb.aws.upbound.io/v1beta1","kind":"Table","listed":true,"resource":"tables"}
  - {"apiVersion":"dynamodb.aws.upbound.io/v1beta2","kind":"Table","listed":true,"resource":"tables"}
  - {"apiVersion":"dynamodb.aws.upbound.io/v1beta3","kind":"Table","listed":true,"resource":"tables"}
  - {"apiVersion":"dynamodb.services.k8s.aws/v1alpha1","kind":"Table","listed":true,"resource":"tables"}
  - {"apiVersion":"ec2.aws.m.upbound.io/v1beta1","kind":"EBSVolume","listed":true,"resource":"ebsvolumes"}
  - {"apiVersion":"ec2.aws.m.upbound.io/v1beta1","kind":"EIP","listed":true,"resource":"eips"}
  - {"apiVersion":"ec2.aws.m.upbound.io/v1beta2","kind":"EBSVolume","listed":true,"resource":"ebsvolumes"}
  - {"apiVersion":"ec2.aws.m.upbound.io/v1beta2","kind":"EIP","listed":true,"resource":"eips"}
  - {"apiVersion":"ec2.aws.m.upbound.io/v1beta3","kind":"EBSVolume","listed":true,"resource":"ebsvolumes"}
  - {"apiVersion":"ec2.aws.m.upbound.io/v1beta3","kind":"EIP","listed":true,"resource":"eips"}
  - {"apiVersion":"ec2.aws.upbound.io/v1beta1","kind":"EBSVolume","listed":true,"resource":"ebsvolumes"}
  - {"apiVersion":"ec2.aws.upbound.io/v1beta1","kind":"EIP","listed":true,"resource":"eips"}
  - {"apiVersion":"ec2.aws.upbound.io/v1beta2","kind":"EBSVolume","listed":true,"resource":"ebsvolumes"}
  - {"apiVersion":"ec2.aws.upbound.io/v1beta2","kind":"EIP","listed":true,"resource":"eips"}
  - {"apiVersion":"ec2.aws.upbound.io/v1beta3","kind":"EBSVolume","listed":true,"resource":"ebsvolumes"}
  - {"apiVersion":"ec2.aws.upbound.io/v1beta3","kind":"EIP","listed":true,"resource":"eips"}
  - {"apiVersion":"ec2.services.k8s.aws/v1alpha1","kind":"ElasticIPAddress","listed":true,"resource":"elasticipaddresses"}
  - {"apiVersion":"ecr.services.k8s.aws/v1alpha1","kind":"Repository","listed":true,"resource":"repositories"}
  - {"apiVersion":"efs.aws.m.upbound.io/v1beta1","kind":"FileSystem","listed":true,"resource":"filesystems"}
  - {"apiVersion":"efs.aws.m.upbound.io/v1beta2","kind":"FileSystem","listed":true,"resource":"filesystems"}
  - {"apiVersion":"efs.aws.m.upbound.io/v1beta3","kind":"FileSystem","listed":true,"resource":"filesystems"}
  - {"apiVersion":"efs.aws.upbound.io/v1beta1","kind":"FileSystem","listed":true,"resource":"filesystems"}
  - {"apiVersion":"efs.aws.upbound.io/v1beta2","kind":"FileSystem","listed":true,"resource":"filesystems"}
  - {"apiVersion":"efs.aws.upbound.io/v1beta3","kind":"FileSystem","listed":true,"resource":"filesystems"}
  - {"apiVersion":"efs.services.k8s.aws/v1alpha1","kind":"FileSystem","listed":true,"resource":"filesystems"}
  - {"apiVersion":"eks.aws.m.upbound.io/v1beta1","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"eks.aws.m.upbound.io/v1beta2","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"eks.aws.m.upbound.io/v1beta3","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"eks.aws.upbound.io/v1beta1","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"eks.aws.upbound.io/v1beta2","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"eks.aws.upbound.io/v1beta3","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"eks.services.k8s.aws/v1alpha1","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"elasticache.services.k8s.aws/v1alpha1","kind":"ReplicationGroup","listed":true,"resource":"replicationgroups"}
  - {"apiVersion":"external-secrets.io/v1","kind":"ExternalSecret","listed":true,"resource":"externalsecrets"}
  - {"apiVersion":"external-secrets.io/v1beta1","kind":"ExternalSecret","listed":true,"resource":"externalsecrets"}
  - {"apiVersion":"filestore.cnrm.cloud.google.com/v1beta1","kind":"FilestoreInstance","listed":true,"resource":"filestoreinstances"}
  - {"apiVersion":"firestore.cnrm.cloud.google.com/v1beta1","kind":"FirestoreDatabase","listed":true,"resource":"firestoredatabases"}
  - {"apiVersion":"flowcontrol.apiserver.k8s.io/v1","kind":"FlowSchema","listed":true,"resource":"flowschemas"}
  - {"apiVersion":"fluxcd.controlplane.io/v1","kind":"FluxInstance","listed":true,"resource":"fluxinstances"}
  - {"apiVersion":"fluxcd.controlplane.io/v1","kind":"ResourceSet","listed":true,"resource":"resourcesets"}
  - {"apiVersion":"fluxcd.controlplane.io/v1","kind":"ResourceSetInputProvider","listed":true,"resource":"resourcesetinputproviders"}
  - {"apiVersion":"groupsnapshot.storage.k8s.io/v1","kind":"VolumeGroupSnapshot","listed":true,"resource":"volumegroupsnapshots"}
  - {"apiVersion":"groupsnapshot.storage.k8s.io/v1beta1","kind":"VolumeGroupSnapshot","listed":true,"resource":"volumegroupsnapshots"}
  - {"apiVersion":"groupsnapshot.storage.k8s.io/v1beta2","kind":"VolumeGroupSnapshot","listed":true,"resource":"volumegroupsnapshots"}
  - {"apiVersion":"groupsnapshot.storage.k8s.io/v1beta2","kind":"VolumeGroupSnapshotContent","listed":true,"resource":"volumegroupsnapshotcontents"}
  - {"apiVersion":"helm.cattle.io/v1","kind":"HelmChart","listed":true,"resource":"helmcharts"}
  - {"apiVersion":"helm.crossplane.io/v1beta1","kind":"Release","listed":true,"resource":"releases"}
  - {"apiVersion":"helm.fluxcd.io/v1","kind":"HelmRelease","listed":true,"resource":"helmreleases"}
  - {"apiVersion":"helm.m.crossplane.io/v1beta1","kind":"Release","listed":true,"resource":"releases"}
  - {"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease","listed":true,"resource":"helmreleases"}
  - {"apiVersion":"infra.contrib.fluxcd.io/v1alpha2","kind":"Terraform","listed":true,"resource":"terraforms"}
  - {"apiVersion":"k8s.mariadb.com/v1alpha1","kind":"Database","listed":true,"resource":"databases"}
  - {"apiVersion":"k8s.mariadb.com/v1alpha1","kind":"MariaDB","listed":true,"resource":"mariadbs"}
  - {"apiVersion":"kafka.strimzi.io/v1","kind":"KafkaTopic","listed":true,"resource":"kafkatopics"}
  - {"apiVersion":"kafka.strimzi.io/v1beta2","kind":"KafkaTopic","listed":true,"resource":"kafkatopics"}
  - {"apiVersion":"kappctrl.k14s.io/v1alpha1","kind":"App","listed":true,"resource":"apps"}
  - {"apiVersion":"keda.sh/v1alpha1","kind":"ScaledObject","listed":true,"resource":"scaledobjects"}
  - {"apiVersion":"kms.aws.m.upbound.io/v1beta1","kind":"Key","listed":true,"resource":"keys"}
  - {"apiVersion":"kms.aws.m.upbound.io/v1beta2","kind":"Key","listed":true,"resource":"keys"}
  - {"apiVersion":"kms.aws.m.upbound.io/v1beta3","kind":"Key","listed":true,"resource":"keys"}
  - {"apiVersion":"kms.aws.upbound.io/v1beta1","kind":"Key","listed":true,"resource":"keys"}
  - {"apiVersion":"kms.aws.upbound.io/v1beta2","kind":"Key","listed":true,"resource":"keys"}
  - {"apiVersion":"kms.aws.upbound.io/v1beta3","kind":"Key","listed":true,"resource":"keys"}
  - {"apiVersion":"kms.cnrm.cloud.google.com/v1beta1","kind":"KMSCryptoKey","listed":true,"resource":"kmscryptokeys"}
  - {"apiVersion":"kms.services.k8s.aws/v1alpha1","kind":"Key","listed":true,"resource":"keys"}
  - {"apiVersion":"kustomize.toolkit.fluxcd.io/v1","kind":"Kustomization","listed":true,"resource":"kustomizations"}
  - {"apiVersion":"longhorn.io/v1beta2","kind":"Volume","listed":true,"resource":"volumes"}
  - {"apiVersion":"management.cattle.io/v3","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"networking.k8s.io/v1","kind":"Ingress","listed":true,"resource":"ingresses"}
  - {"apiVersion":"networking.k8s.io/v1","kind":"IngressClass","listed":true,"resource":"ingressclasses"}
  - {"apiVersion":"networking.k8s.io/v1","kind":"NetworkPolicy","listed":true,"resource":"networkpolicies"}
  - {"apiVersion":"objectbucket.io/v1alpha1","kind":"ObjectBucketClaim","listed":true,"resource":"objectbucketclaims"}
  - {"apiVersion":"olm.operatorframework.io/v1","kind":"ClusterExtension","listed":true,"resource":"clusterextensions"}
  - {"apiVersion":"pgv2.percona.com/v2","kind":"PerconaPGCluster","listed":true,"resource":"perconapgclusters"}
  - {"apiVersion":"pkg.crossplane.io/v1","kind":"Configuration","listed":true,"resource":"configurations"}
  - {"apiVersion":"pkg.crossplane.io/v1","kind":"ConfigurationRevision","listed":true,"resource":"configurationrevisions"}
  - {"apiVersion":"pkg.crossplane.io/v1","kind":"Provider","listed":true,"resource":"providers"}
  - {"apiVersion":"pkg.crossplane.io/v1","kind":"ProviderRevision","listed":true,"resource":"providerrevisions"}
  - {"apiVersion":"policies.kubewarden.io/v1","kind":"ClusterAdmissionPolicy","listed":true,"resource":"clusteradmissionpolicies"}
  - {"apiVersion":"policy/v1","kind":"PodDisruptionBudget","listed":true,"resource":"poddisruptionbudgets"}
  - {"apiVersion":"postgresql.cnpg.io/v1","kind":"Database","listed":true,"resource":"databases"}
  - {"apiVersion":"provisioning.cattle.io/v1","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"ps.percona.com/v1","kind":"PerconaServerMySQL","listed":true,"resource":"perconaservermysqls"}
  - {"apiVersion":"ps.percona.com/v1","kind":"PerconaServerMySQLBackup","listed":true,"resource":"perconaservermysqlbackups"}
  - {"apiVersion":"psmdb.percona.com/v1","kind":"PerconaServerMongoDB","listed":true,"resource":"perconaservermongodbs"}
  - {"apiVersion":"psmdb.percona.com/v1","kind":"PerconaServerMongoDBBackup","listed":true,"resource":"perconaservermongodbbackups"}
  - {"apiVersion":"pxc.percona.com/v1","kind":"PerconaXtraDBCluster","listed":true,"resource":"perconaxtradbclusters"}
  - {"apiVersion":"pxc.percona.com/v1","kind":"PerconaXtraDBClusterBackup","listed":true,"resource":"perconaxtradbclusterbackups"}
  - {"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole","listed":true,"resource":"clusterroles"}
  - {"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRoleBinding","listed":true,"resource":"clusterrolebindings"}
  - {"apiVersion":"rbac.authorization.k8s.io/v1","kind":"Role","listed":true,"resource":"roles"}
  - {"apiVersion":"rbac.authorization.k8s.io/v1","kind":"RoleBinding","listed":true,"resource":"rolebindings"}
  - {"apiVersion":"rds.aws.m.upbound.io/v1beta1","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"rds.aws.m.upbound.io/v1beta1","kind":"Instance","listed":true,"resource":"instances"}
  - {"apiVersion":"rds.aws.m.upbound.io/v1beta2","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"rds.aws.m.upbound.io/v1beta2","kind":"Instance","listed":true,"resource":"instances"}
  - {"apiVersion":"rds.aws.m.upbound.io/v1beta3","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"rds.aws.m.upbound.io/v1beta3","kind":"Instance","listed":true,"resource":"instances"}
  - {"apiVersion":"rds.aws.upbound.io/v1beta1","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"rds.aws.upbound.io/v1beta1","kind":"Instance","listed":true,"resource":"instances"}
  - {"apiVersion":"rds.aws.upbound.io/v1beta2","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"rds.aws.upbound.io/v1beta2","kind":"Instance","listed":true,"resource":"instances"}
  - {"apiVersion":"rds.aws.upbound.io/v1beta3","kind":"Cluster","listed":true,"resource":"clusters"}
  - {"apiVersion":"rds.aws.upbound.io/v1beta3","kind":"Instance","listed":true,"resource":"instances"}
  - {"apiVersion":"rds.services.k8s.aws/v1alpha1","kind":"DBCluster","listed":true,"resource":"dbclusters"}
  - {"apiVersion":"rds.services.k8s.aws/v1alpha1","kind":"DBInstance","listed":true,"resource":"dbinstances"}
  - {"apiVersion":"resourcemanager.cnrm.cloud.google.com/v1beta1","kind":"Project","listed":true,"resource":"projects"}
  - {"apiVersion":"route53.aws.m.upbound.io/v1beta1","kind":"Zone","listed":true,"resource":"zones"}
  - {"apiVersion":"route53.aws.m.upbound.io/v1beta2","kind":"Zone","listed":true,"resource":"zones"}
  - {"apiVersion":"route53.aws.m.upbound.io/v1beta3","kind":"Zone","listed":true,"resource":"zones"}
  - {"apiVersion":"route53.aws.upbound.io/v1beta1","kind":"Zone","listed":true,"resource":"zones"}
  - {"apiVersion":"route53.aws.upbound.io/v1beta2","kind":"Zone","listed":true,"resource":"zones"}
  - {"apiVersion":"route53.aws.upbound.io/v1beta3","kind":"Zone","listed":true,"resource":"zones"}
  - {"apiVersion":"route53.services.k8s.aws/v1alpha1","kind":"HostedZone","listed":true,"resource":"hostedzones"}
  - {"apiVersion":"s3.aws.m.upbound.io/v1beta1","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"s3.aws.m.upbound.io/v1beta2","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"s3.aws.m.upbound.io/v1beta3","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"s3.aws.upbound.io/v1beta1","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"s3.aws.upbound.io/v1beta2","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"s3.aws.upbound.io/v1beta3","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"s3.services.k8s.aws/v1alpha1","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"scheduling.k8s.io/v1","kind":"PriorityClass","listed":true,"resource":"priorityclasses"}
  - {"apiVersion":"secretmanager.cnrm.cloud.google.com/v1beta1","kind":"SecretManagerSecret","listed":true,"resource":"secretmanagersecrets"}
  - {"apiVersion":"secretsmanager.aws.m.upbound.io/v1beta1","kind":"Secret","listed":true,"resource":"secrets"}
  - {"apiVersion":"secretsmanager.aws.m.upbound.io/v1beta2","kind":"Secret","listed":true,"resource":"secrets"}
  - {"apiVersion":"secretsmanager.aws.m.upbound.io/v1beta3","kind":"Secret","listed":true,"resource":"secrets"}
  - {"apiVersion":"secretsmanager.aws.upbound.io/v1beta1","kind":"Secret","listed":true,"resource":"secrets"}
  - {"apiVersion":"secretsmanager.aws.upbound.io/v1beta2","kind":"Secret","listed":true,"resource":"secrets"}
  - {"apiVersion":"secretsmanager.aws.upbound.io/v1beta3","kind":"Secret","listed":true,"resource":"secrets"}
  - {"apiVersion":"secretsmanager.services.k8s.aws/v1alpha1","kind":"Secret","listed":true,"resource":"secrets"}
  - {"apiVersion":"snapshot.storage.k8s.io/v1","kind":"VolumeSnapshot","listed":true,"resource":"volumesnapshots"}
  - {"apiVersion":"snapshot.storage.k8s.io/v1","kind":"VolumeSnapshotContent","listed":true,"resource":"volumesnapshotcontents"}
  - {"apiVersion":"spanner.cnrm.cloud.google.com/v1beta1","kind":"SpannerDatabase","listed":true,"resource":"spannerdatabases"}
  - {"apiVersion":"spanner.cnrm.cloud.google.com/v1beta1","kind":"SpannerInstance","listed":true,"resource":"spannerinstances"}
  - {"apiVersion":"sql.cnrm.cloud.google.com/v1beta1","kind":"SQLDatabase","listed":true,"resource":"sqldatabases"}
  - {"apiVersion":"sql.cnrm.cloud.google.com/v1beta1","kind":"SQLInstance","listed":true,"resource":"sqlinstances"}
  - {"apiVersion":"sql.gcp.m.upbound.io/v1beta1","kind":"Database","listed":true,"resource":"databases"}
  - {"apiVersion":"sql.gcp.m.upbound.io/v1beta1","kind":"DatabaseInstance","listed":true,"resource":"databaseinstances"}
  - {"apiVersion":"sql.gcp.m.upbound.io/v1beta2","kind":"Database","listed":true,"resource":"databases"}
  - {"apiVersion":"sql.gcp.m.upbound.io/v1beta2","kind":"DatabaseInstance","listed":true,"resource":"databaseinstances"}
  - {"apiVersion":"sql.gcp.m.upbound.io/v1beta3","kind":"Database","listed":true,"resource":"databases"}
  - {"apiVersion":"sql.gcp.m.upbound.io/v1beta3","kind":"DatabaseInstance","listed":true,"resource":"databaseinstances"}
  - {"apiVersion":"sql.gcp.upbound.io/v1beta1","kind":"Database","listed":true,"resource":"databases"}
  - {"apiVersion":"sql.gcp.upbound.io/v1beta1","kind":"DatabaseInstance","listed":true,"resource":"databaseinstances"}
  - {"apiVersion":"sql.gcp.upbound.io/v1beta2","kind":"Database","listed":true,"resource":"databases"}
  - {"apiVersion":"sql.gcp.upbound.io/v1beta2","kind":"DatabaseInstance","listed":true,"resource":"databaseinstances"}
  - {"apiVersion":"sql.gcp.upbound.io/v1beta3","kind":"Database","listed":true,"resource":"databases"}
  - {"apiVersion":"sql.gcp.upbound.io/v1beta3","kind":"DatabaseInstance","listed":true,"resource":"databaseinstances"}
  - {"apiVersion":"storage.azure.m.upbound.io/v1beta1","kind":"Account","listed":true,"resource":"accounts"}
  - {"apiVersion":"storage.azure.m.upbound.io/v1beta2","kind":"Account","listed":true,"resource":"accounts"}
  - {"apiVersion":"storage.azure.m.upbound.io/v1beta3","kind":"Account","listed":true,"resource":"accounts"}
  - {"apiVersion":"storage.azure.upbound.io/v1beta1","kind":"Account","listed":true,"resource":"accounts"}
  - {"apiVersion":"storage.azure.upbound.io/v1beta2","kind":"Account","listed":true,"resource":"accounts"}
  - {"apiVersion":"storage.azure.upbound.io/v1beta3","kind":"Account","listed":true,"resource":"accounts"}
  - {"apiVersion":"storage.cnrm.cloud.google.com/v1beta1","kind":"StorageBucket","listed":true,"resource":"storagebuckets"}
  - {"apiVersion":"storage.gcp.m.upbound.io/v1beta1","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"storage.gcp.m.upbound.io/v1beta2","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"storage.gcp.m.upbound.io/v1beta3","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"storage.gcp.upbound.io/v1beta1","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"storage.gcp.upbound.io/v1beta2","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"storage.gcp.upbound.io/v1beta3","kind":"Bucket","listed":true,"resource":"buckets"}
  - {"apiVersion":"storage.k8s.io/v1","kind":"StorageClass","listed":true,"resource":"storageclasses"}
  - {"apiVersion":"v1","kind":"ConfigMap","listed":true,"resource":"configmaps"}
  - {"apiVersion":"v1","kind":"Endpoints","listed":false,"resource":"endpoints"}
  - {"apiVersion":"v1","kind":"LimitRange","listed":true,"resource":"limitranges"}
  - {"apiVersion":"v1","kind":"Namespace","listed":true,"resource":"namespaces"}
  - {"apiVersion":"v1","kind":"Node","listed":false,"resource":"nodes"}
  - {"apiVersion":"v1","kind":"PersistentVolume","listed":true,"resource":"persistentvolumes"}
  - {"apiVersion":"v1","kind":"PersistentVolumeClaim","listed":true,"resource":"persistentvolumeclaims"}
  - {"apiVersion":"v1","kind":"Pod","listed":true,"resource":"pods"}
  - {"apiVersion":"v1","kind":"ResourceQuota","listed":true,"resource":"resourcequotas"}
  - {"apiVersion":"v1","kind":"Secret","listed":true,"resource":"secrets"}
  - {"apiVersion":"v1","kind":"Service","listed":true,"resource":"services"}
  - {"apiVersion":"v1","kind":"ServiceAccount","listed":true,"resource":"serviceaccounts"}
pluralSuffixes: {"":"s","ay":"ays","ch":"ches","endpoints":"endpoints","ey":"eys","iy":"iys","oy":"oys","s":"ses","sh":"shes","uy":"uys","x":"xes","y":"ies","z":"zes"}
builtInKinds:
  - ConfigMap
  - Endpoints
  - Event
  - LimitRange
  - PersistentVolumeClaim
  - Pod
  - PodTemplate
  - ReplicationController
  - ResourceQuota
  - Secret
  - Service
  - ServiceAccount
  - ComponentStatus
  - Namespace
  - Node
  - PersistentVolume
  - MutatingWebhookConfiguration.admissionregistration.k8s.io
  - ValidatingAdmissionPolicy.admissionregistration.k8s.io
  - ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io
  - ValidatingWebhookConfiguration.admissionregistration.k8s.io
  - CustomResourceDefinition.apiextensions.k8s.io
  - APIService.apiregistration.k8s.io
  - ControllerRevision.apps
  - DaemonSet.apps
  - Deployment.apps
  - ReplicaSet.apps
  - StatefulSet.apps
  - HorizontalPodAutoscaler.autoscaling
  - CronJob.batch
  - Job.batch
  - CertificateSigningRequest.certificates.k8s.io
  - Lease.coordination.k8s.io
  - EndpointSlice.discovery.k8s.io
  - Event.events.k8s.io
  - FlowSchema.flowcontrol.apiserver.k8s.io
  - PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io
  - Ingress.networking.k8s.io
  - NetworkPolicy.networking.k8s.io
  - IPAddress.networking.k8s.io
  - IngressClass.networking.k8s.io
  - ServiceCIDR.networking.k8s.io
  - RuntimeClass.node.k8s.io
  - PodDisruptionBudget.policy
  - Role.rbac.authorization.k8s.io
  - RoleBinding.rbac.authorization.k8s.io
  - ClusterRole.rbac.authorization.k8s.io
  - ClusterRoleBinding.rbac.authorization.k8s.io
  - ResourceClaim.resource.k8s.io
  - ResourceClaimTemplate.resource.k8s.io
  - DeviceClass.resource.k8s.io
  - ResourceSlice.resource.k8s.io
  - PriorityClass.scheduling.k8s.io
  - CSIStorageCapacity.storage.k8s.io
  - CSIDriver.storage.k8s.io
  - CSINode.storage.k8s.io
  - StorageClass.storage.k8s.io
  - VolumeAttachment.storage.k8s.io
  - VolumeAttributesClass.storage.k8s.io
fixed:
  auditPolicy:
    backgroundAudit: true
    failurePolicy: Ignore
    matchConditions:
    - expression: "false"
      name: scanner-only
    mutating: false
    policyServer: ownership-guard
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
      - namespaces
      - persistentvolumeclaims
      - pods
      - serviceaccounts
      - services
    - apiGroups:
      - apps
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - daemonsets
      - deployments
      - replicasets
      - statefulsets
    - apiGroups:
      - autoscaling
      apiVersions:
      - v2
      operations:
      - CREATE
      resources:
      - horizontalpodautoscalers
    - apiGroups:
      - batch
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - cronjobs
      - jobs
    - apiGroups:
      - networking.k8s.io
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - ingresses
      - networkpolicies
    - apiGroups:
      - policy
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - poddisruptionbudgets
    - apiGroups:
      - rbac.authorization.k8s.io
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - clusterrolebindings
      - clusterroles
      - rolebindings
      - roles
  deletesPolicy:
    backgroundAudit: false
    failurePolicy: Fail
    mode: protect
    mutating: true
    policyServer: ownership-guard
    rules:
    - apiGroups:
      - "*"
      apiVersions:
      - "*"
      operations:
      - DELETE
      resources:
      - "*"
    timeoutSeconds: 10
  flowSchema:
    distinguisherMethod:
      type: ByUser
    matchingPrecedence: 1000
    priorityLevelConfiguration:
      name: workload-high
    rules:
    - nonResourceRules:
      - nonResourceURLs:
        - "*"
        verbs:
        - get
      resourceRules:
      - apiGroups:
        - "*"
        clusterScope: true
        namespaces:
        - "*"
        resources:
        - "*"
        verbs:
        - get
        - list
        - watch
      subjects:
      - kind: ServiceAccount
        serviceAccount:
          name: ownership-guard
          namespace: kubewarden
  largeCrds:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata:
      name: ownership-guard-large-crds
    spec:
      failurePolicy: Ignore
      matchConstraints:
        resourceRules:
        - apiGroups:
          - apiextensions.k8s.io
          apiVersions:
          - v1
          operations:
          - UPDATE
          resources:
          - customresourcedefinitions
      paramKind:
        apiVersion: policies.kubewarden.io/v1
        kind: ClusterAdmissionPolicy
      validations:
      - expression: >-
          size(variables.downgrade) == 0 || has(params.metadata.deletionTimestamp) ||
          has(oldObject.metadata.deletionTimestamp) || variables.isController ||
          variables.isOwnRollback || variables.isAnnotated ||
          variables.matchingActions[size(variables.matchingActions) - 1] != 'deny' || !variables.isLarge
        messageExpression: "'[crd-downgrade] This update replaces version ' + variables.downgrade[0] + ' of CustomResourceDefinition ' + request.name + ' with ' + variables.downgrade[1] + '. Its objects would lose the fields that the older schema lacks.' + ' To downgrade the CRD: kubectl annotate crd/' + request.name + \" --overwrite ownership-guard/hand-over='\" + variables.handOver.join(' -> ') + \"'\""
        reason: Forbidden
      variables:
      - expression: "dyn({\"apiVersionPattern\": dyn(\"^v[0-9]{1,18}((alpha|beta)[0-9]{1,18})?$\"), \"controllerUsernames\": dyn([\"system:serviceaccount:kube-system:attachdetach-controller\",\"system:serviceaccount:kube-system:certificate-controller\",\"system:serviceaccount:kube-system:clusterrole-aggregation-controller\",\"system:serviceaccount:kube-system:cronjob-controller\",\"system:serviceaccount:kube-system:daemon-set-controller\",\"system:serviceaccount:kube-system:deployment-controller\",\"system:serviceaccount:kube-system:device-taint-eviction-controller\",\"system:serviceaccount:kube-system:disruption-controller\",\"system:serviceaccount:kube-system:endpoint-controller\",\"system:serviceaccount:kube-system:endpointslice-controller\",\"system:serviceaccount:kube-system:endpointslicemirroring-controller\",\"system:serviceaccount:kube-system:ephemeral-volume-controller\",\"system:serviceaccount:kube-system:expand-controller\",\"system:serviceaccount:kube-system:generic-garbage-collector\",\"system:serviceaccount:kube-system:horizontal-pod-autoscaler\",\"system:serviceaccount:kube-system:job-controller\",\"system:serviceaccount:kube-system:kube-apiserver-serving-clustertrustbundle-publisher\",\"system:serviceaccount:kube-system:legacy-service-account-token-cleaner\",\"system:serviceaccount:kube-system:namespace-controller\",\"system:serviceaccount:kube-system:node-controller\",\"system:serviceaccount:kube-system:persistent-volume-binder\",\"system:serviceaccount:kube-system:pod-garbage-collector\",\"system:serviceaccount:kube-system:podcertificaterequestcleaner\",\"system:serviceaccount:kube-system:pv-protection-controller\",\"system:serviceaccount:kube-system:pvc-protection-controller\",\"system:serviceaccount:kube-system:replicaset-controller\",\"system:serviceaccount:kube-system:replication-controller\",\"system:serviceaccount:kube-system:resource-claim-controller\",\"system:serviceaccount:kube-system:resourcequota-controller\",\"system:serviceaccount:kube-system:root-ca-cert-publisher\",\"system:serviceaccount:kube-system:route-controller\",\"system:serviceaccount:kube-system:selinux-warning-controller\",\"system:serviceaccount:kube-system:service-account-controller\",\"system:serviceaccount:kube-system:service-cidrs-controller\",\"system:serviceaccount:kube-system:service-controller\",\"system:serviceaccount:kube-system:statefulset-controller\",\"system:serviceaccount:kube-system:storage-version-migrator-controller\",\"system:serviceaccount:kube-system:ttl-after-finished-controller\",\"system:serviceaccount:kube-system:ttl-controller\",\"system:serviceaccount:kube-system:validatingadmissionpolicy-status-controller\",\"system:serviceaccount:kube-system:volumeattributesclass-protection-controller\",\"system:kube-controller-manager\"]), \"crdKind\": dyn(\"CustomResourceDefinition.apiextensions.k8s.io\"), \"handOverAnnotation\": dyn(\"ownership-guard/hand-over\"), \"markerPathPattern\": dyn(\"(label|annotation):[A-Za-z0-9./_-]+\"), \"owners\": dyn([dyn({\"tool\": dyn(\"helm\")}), dyn({\"tool\": dyn(\"flux-kustomization\")}), dyn({\"tool\": dyn(\"flux-helmrelease\")}), dyn({\"tool\": dyn(\"flux-resourceset\")}), dyn({\"tool\": dyn(\"flux-instance\")}), dyn({\"tool\": dyn(\"argocd\")}), dyn({\"tool\": dyn(\"wrangler\")}), dyn({\"tool\": dyn(\"kapp\")}), dyn({\"tool\": dyn(\"applyset\")}), dyn({\"tool\": dyn(\"inventory\")})]), \"releaseVersionPattern\": dyn(\"^v*[0-9]{1,18}[.][0-9]{1,18}([-+].*|[.][0-9]{1,18}([-+.].*)?)?$\"), \"ruleId\": dyn(\"crd-downgrade\"), \"soften\": dyn([dyn({\"helmRun\": dyn(true), \"match\": dyn([dyn({\"fieldManagers\": dyn([\"helm-controller\"])}), dyn({\"users\": dyn([\"system:serviceaccount:*helm-controller\"])})]), \"name\": dyn(\"flux-helm-controller\"), \"reason\": dyn(\"Flux rolls back or uninstalls a release after a failed operation\")}), dyn({\"helmRun\": dyn(true), \"match\": dyn([dyn({\"users\": dyn([\"system:serviceaccount:kube-system:helm-*\"])})]), \"name\": dyn(\"k3s\"), \"reason\": dyn(\"k3s uninstalls a release after a failed operation\")}), dyn({\"accountOf\": dyn({\"prefix\": dyn(\"helm-\"), \"resource\": dyn({\"apiVersion\": dyn(\"helm.cattle.io/v1\"), \"kind\": dyn(\"HelmChart\")})}), \"helmRun\": dyn(true), \"match\": dyn([dyn({\"users\": dyn([\"system:serviceaccount:*:helm-*\"])})]), \"name\": dyn(\"k3s-other-namespaces\"), \"reason\": dyn(\"k3s uninstalls a release after a failed operation\")}), dyn({\"name\": dyn(\"velero\"), \"reason\": dyn(\"Velero would continue without the restored content\"), \"setsLabel\": dyn(\"velero.io/restore-name\")}), dyn({\"addsClaim\": dyn(\"argocd\"), \"name\": dyn(\"argocd-tracking\"), \"reason\": dyn(\"Argo CD 3 adds its tracking id to everything that it already syncs\")}), dyn({\"match\": dyn([dyn({\"fieldManagers\": dyn([\"flux-operator\"])})]), \"name\": dyn(\"flux-operator\"), \"reason\": dyn(\"flux-operator adopts the objects of Helm releases and Kustomizations by design\"), \"rules\": dyn([\"takeover\",\"helm-markers-removed\",\"helm-disowned\"])})]), \"stagePattern\": dyn(\"^-(dev|pre|alpha|beta|rc)\"), \"stageRanks\": dyn({\"\": dyn(5), \"-alpha\": dyn(2), \"-beta\": dyn(3), \"-dev\": dyn(0), \"-pre\": dyn(1), \"-rc\": dyn(4)}), \"versionMarkers\": dyn([dyn({\"key\": dyn(\"gateway.networking.k8s.io/bundle-version\")}), dyn({\"key\": dyn(\"operator.prometheus.io/version\")}), dyn({\"key\": dyn(\"app.kubernetes.io/version\")})])})"
        name: builtIn
      - expression: |-
          [oldObject, object].map(crd, (size(crd.metadata.?ownerReferences.orValue([]).filter(owner, owner.?controller.orValue(false))) > 0 && crd.metadata.?labels[?"helm.sdk.operatorframework.io/chart"].orValue('') == '' || request.kind.kind == 'Endpoints' && request.kind.group == '' || [
            "crossplane.io/claim-name", "reconcile.external-secrets.io/data-hash", "clustersecret.io/created-by",
            "vcluster.loft.sh/object-name", "mirror.linkerd.io/mirrored-service", "gateway.istio.io/managed",
            "istio.io/tag", "topology.cluster.x-k8s.io/owned"
          ].exists(key, crd.metadata.?labels[?key].hasValue() || crd.metadata.?annotations[?key].hasValue())))
        name: hasCopiedMarkers
      - expression: |-
          [oldObject, object].map(crd, [
            ["helm", string(((
              crd[?"metadata"][?"labels"][?"app.kubernetes.io/managed-by"].orValue('') == "Helm"
            ) ? (crd[?"metadata"][?"annotations"][?"meta.helm.sh/release-namespace"].orValue('') != ''
              && crd[?"metadata"][?"annotations"][?"meta.helm.sh/release-name"].orValue('') != ''
              ? crd[?"metadata"][?"annotations"][?"meta.helm.sh/release-namespace"].orValue('')
                + "/"
                + crd[?"metadata"][?"annotations"][?"meta.helm.sh/release-name"].orValue('') : '') : '')), 'copyable'],
            ["flux-kustomization", string((crd[?"metadata"][?"labels"][?"kustomize.toolkit.fluxcd.io/namespace"].orValue('') != ''
              && crd[?"metadata"][?"labels"][?"kustomize.toolkit.fluxcd.io/name"].orValue('') != ''
              ? crd[?"metadata"][?"labels"][?"kustomize.toolkit.fluxcd.io/namespace"].orValue('')
                + "/"
                + crd[?"metadata"][?"labels"][?"kustomize.toolkit.fluxcd.io/name"].orValue('') : '')), 'copyable'],
            ["flux-helmrelease", string((((
              crd[?"metadata"][?"labels"][?"app.kubernetes.io/managed-by"].orValue('') == "Helm"
            ) ? (crd[?"metadata"][?"annotations"][?"meta.helm.sh/release-namespace"].orValue('') != ''
              && crd[?"metadata"][?"annotations"][?"meta.helm.sh/release-name"].orValue('') != ''
              ? crd[?"metadata"][?"annotations"][?"meta.helm.sh/release-namespace"].orValue('')
                + "/"
                + crd[?"metadata"][?"annotations"][?"meta.helm.sh/release-name"].orValue('') : '') : '') != ''
              ? (crd[?"metadata"][?"labels"][?"helm.toolkit.fluxcd.io/namespace"].orValue('') != ''
              && crd[?"metadata"][?"labels"][?"helm.toolkit.fluxcd.io/name"].orValue('') != ''
              ? crd[?"metadata"][?"labels"][?"helm.toolkit.fluxcd.io/namespace"].orValue('')
                + "/"
                + crd[?"metadata"][?"labels"][?"helm.toolkit.fluxcd.io/name"].orValue('') : '') : '')), 'copyable'],
            ["flux-helmrelease", string((crd[?"metadata"][?"labels"][?"helm.toolkit.fluxcd.io/namespace"].orValue('') != ''
              && crd[?"metadata"][?"labels"][?"helm.toolkit.fluxcd.io/name"].orValue('') != ''
              ? crd[?"metadata"][?"labels"][?"helm.toolkit.fluxcd.io/namespace"].orValue('')
                + "/"
                + crd[?"metadata"][?"labels"][?"helm.toolkit.fluxcd.io/name"].orValue('') : '')), 'layer'],
            ["flux-resourceset", string((crd[?"metadata"][?"labels"][?"resourceset.fluxcd.controlplane.io/namespace"].orValue('') != ''
              && crd[?"metadata"][?"labels"][?"resourceset.fluxcd.controlplane.io/name"].orValue('') != ''
              ? crd[?"metadata"][?"labels"][?"resourceset.fluxcd.controlplane.io/namespace"].orValue('')
                + "/"
                + crd[?"metadata"][?"labels"][?"resourceset.fluxcd.controlplane.io/name"].orValue('') : '')), 'copyable'],
            ["flux-instance", string((crd[?"metadata"][?"labels"][?"fluxcd.controlplane.io/namespace"].orValue('') != ''
              && crd[?"metadata"][?"labels"][?"fluxcd.controlplane.io/name"].orValue('') != ''
              ? crd[?"metadata"][?"labels"][?"fluxcd.controlplane.io/namespace"].orValue('')
                + "/"
                + crd[?"metadata"][?"labels"][?"fluxcd.controlplane.io/name"].orValue('') : '')), 'copyable'],
            ["argocd", string([string(crd[?"metadata"][?"annotations"][?"argocd.argoproj.io/tracking-id"].orValue(''))].map(input, [input]
              .map(rest, rest.contains(":"), rest.split(":", 2)[1])
              .map(rest, rest.startsWith(request.kind.group + "/"), rest.split("/", 2)[1])
              .map(rest, rest.startsWith(request.kind.kind + ":"), rest.split(":", 2)[1])
              .map(rest, 'namespace' in crd.metadata ? rest.startsWith(crd.metadata['namespace'] + "/") : rest.contains("/"), rest.split("/", 2)[1])
              .exists(name, name == crd.metadata.name) ? input.split(":", 2)[0] : '')[0]), 'selfNaming'],
            ["wrangler", string([([string(crd[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/owner-gvk"].orValue(''))].map(input, input.contains("Kind=") ? input.substring(input.lastIndexOf("Kind=") + 5) : '')[0] != ''
              && crd[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/owner-name"].orValue('') != ''
              ? crd[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/id"].orValue('')
                + "@"
                + [string(crd[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/owner-gvk"].orValue(''))].map(input, input.contains("Kind=") ? input.substring(input.lastIndexOf("Kind=") + 5) : '')[0]
                + "/"
                + crd[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/owner-namespace"].orValue('')
                + "/"
                + crd[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/owner-name"].orValue('') : '')].map(text, text != '' ? text : crd[?"metadata"][?"annotations"][?"objectset.rio.cattle.io/id"].orValue(''))[0]), 'copyable'],
            ["kapp", string(((
              !([string(crd[?"metadata"][?"annotations"][?"kapp.k14s.io/identity"].orValue(''))].map(input, [input]
                .map(rest, rest.startsWith("v1;"), rest.substring(3))
                .map(rest, rest.contains(";"), rest.substring(0, rest.lastIndexOf(";")))
                .map(rest, 'namespace' in crd.metadata ? rest.startsWith(crd.metadata['namespace'] + "/") : rest.contains("/"), rest.split("/", 2)[1])
                .map(rest, rest.startsWith(request.kind.group + "/"), rest.split("/", 2)[1])
                .map(rest, rest.startsWith(request.kind.kind + "/"), rest.split("/", 2)[1])
                .exists(name, name == crd.metadata.name) ? input : '')[0] == '')
            ) ? crd[?"metadata"][?"labels"][?"kapp.k14s.io/app"].orValue('') : '')), 'selfNaming'],
            ["applyset", string(crd[?"metadata"][?"labels"][?"applyset.kubernetes.io/part-of"].orValue('')), 'copyable'],
            ["inventory", string(crd[?"metadata"][?"annotations"][?"config.k8s.io/owning-inventory"].orValue('')), 'copyable']
          ].filter(claim, claim[1] != ''))
        name: builtInClaims
      - expression: dyn(params.spec.?settings.orValue({}))
        name: settings
      - expression: "[['versionMarkers', 'key'], ['owners', 'tool'], ['soften', 'name']].map(keys, [variables.settings[?keys[0]].orValue(null) == null ? dyn([]) : variables.settings[keys[0]]].map(own, { 'own': dyn(own.filter(entry, entry.?enabled.orValue(true) != false)), 'builtIn': dyn(variables.builtIn[keys[0]].filter(entry, own.all(other, other[keys[1]] != entry[keys[1]]))) })[0])"
        name: definitions
      - expression: "variables.settings.?overrides.orValue(null) == null ? dyn([]) : variables.settings.overrides"
        name: overrides
      - expression: "variables.settings.?handOvers.orValue(null) == null ? dyn([]) : variables.settings.handOvers"
        name: handOvers
      - expression: "[oldObject, object].map(crd, {'label': dyn(crd.metadata.?labels.orValue({})), 'annotation': dyn(crd.metadata.?annotations.orValue({}))})"
        name: metadata
      - expression: string(request.?options.?fieldManager.orValue(''))
        name: fieldManager
      - expression: >-
          (variables.definitions[0].own + variables.definitions[0].builtIn) .map(marker,
          variables.metadata.map(maps,
          string(maps.label[?marker.key].or(maps.annotation[?marker.key]).orValue('')))) .filter(pair, pair.all(text,
          text.matches(variables.builtIn.releaseVersionPattern)))
        name: markerVersions
      - expression: "[oldObject, object].map(crd, [crd.spec.versions .filter(version, version.served && version.name.matches(variables.builtIn.apiVersionPattern)) .map(version, (version.name.contains('alpha') ? 'a' : version.name.contains('beta') ? 'b' : 'c') + version.name.findAll('[0-9]+').map(number, '000000000000000000'.substring(size(number)) + number).join('') + ' ' + version.name)].map(ranks, size(ranks) == 0 ? '' : ranks.max())[0])"
        name: apiVersions
      - expression: "variables.markerVersions[?0].orValue([]).map(text, [text.split('+')[0].find('-.*')].map(suffix, [(text.find('[0-9]+([.][0-9]+){1,2}') + '.0').split('.')].map(numbers, [0, 1, 2].map(index, int(numbers[index])))[0] + [int(variables.builtIn.stageRanks[suffix.find(variables.builtIn.stagePattern)]), suffix.matches(variables.builtIn.stagePattern + '[.]*[0-9]{1,18}$') ? int(suffix.find('[0-9]+')) : 0])[0])"
        name: markerRanks
      - expression: >-
          size(variables.markerRanks) == 2 && [0, 1, 2, 3, 4].exists(index,
          variables.markerRanks[1][index] < variables.markerRanks[0][index] && [0, 1, 2, 3].all(higher,
          higher >= index || variables.markerRanks[1][higher] ==
          variables.markerRanks[0][higher]))
        name: isMarkerLower
      - expression: "variables.isMarkerLower ? variables.markerVersions[0] : variables.apiVersions[1] != '' && variables.apiVersions[1] < variables.apiVersions[0] ? variables.apiVersions.map(rank, rank.split(' ')[1]) : []"
        name: downgrade
      - expression: "variables.metadata.map(maps, variables.definitions[1].own.map(tool, [string(tool.tool)] + [tool.?identity.orValue('')].map(identity, type(identity) == list ? identity.join(' ') : type(identity) == string ? identity : '')[0] .findAll(variables.builtIn.markerPathPattern) .map(marker, string(maps[marker.split(':')[0]][?marker.split(':')[1]].orValue(''))) .filter(value, value != '')).filter(claim, size(claim) > 1))"
        name: userClaims
      - expression: >-
          variables.builtInClaims.map(claims, claims.filter(claim,
          variables.definitions[1].builtIn.exists(tool, tool.tool == claim[0])))
        name: enabledBuiltInClaims
      - expression: "[0, 1].map(side, variables.enabledBuiltInClaims[side] .filter(claim, claim[2] == 'selfNaming' || claim[2] == 'copyable' && !variables.hasCopiedMarkers[side]) .map(claim, dyn([claim[0], claim[1]])) + variables.userClaims[side].map(claim, !variables.hasCopiedMarkers[side], dyn(claim)) + variables.enabledBuiltInClaims[side].map(claim, claim[2] == 'layer', dyn([claim[0], claim[1]])) + [oldObject, object][side].metadata.?ownerReferences.orValue([]) .map(reference, reference.?controller.orValue(false), dyn(['controller', string(reference.kind)])))"
        name: owners
      - expression: "[oldObject, object].map(crd, crd.metadata.?managedFields.orValue([]) .filter(entry, entry.?fieldsV1[?'f:spec'][?'f:versions'].hasValue()).map(entry, entry.manager))"
        name: specManagers
      - expression: "variables.owners[0][?0] == variables.owners[1][?0] && (size(variables.owners[0]) > 0 || variables.specManagers[0].exists(manager, manager.startsWith('argocd-'))) && (size(variables.specManagers[0]) == 0 || (variables.fieldManager == '' ? variables.specManagers[1].all(manager, manager in variables.specManagers[0]) : variables.fieldManager in variables.specManagers[0]))"
        name: isOwnRollback
      - expression: variables.downgrade.map(version, 'version:' + version)
        name: handOver
      - expression: >-
          variables.metadata.exists(maps,
          string(maps.annotation[?variables.builtIn.handOverAnnotation].orValue('')) .matches('(^|[,\\n])[ \\t\\r\\f]*\\Q' +
          variables.handOver.join('\\E[ \\t\\r\\f]*->[ \\t\\r\\f]*\\Q') + '\\E[ \\t\\r\\f]*($|[,\\n])'))
        name: isAnnotated
      - expression: "{'namespaces': dyn([]), 'users': dyn([request.userInfo.username]), 'groups': dyn(request.userInfo.?groups.orValue([])), 'fieldManagers': dyn([variables.fieldManager]), 'kinds': dyn([variables.builtIn.crdKind]), 'from': dyn([variables.handOver[0]]), 'to': dyn([variables.handOver[1]])}"
        name: subjects
      - expression: "[dyn({'action': dyn('deny'), 'selectors': dyn([{}])})] + ([dyn({'match': dyn({}), 'rules': dyn(variables.settings.?rules.orValue(null))})] + variables.overrides) .filter(override, override.?rules[?variables.builtIn.ruleId].orValue(null) != null) .map(override, dyn({'action': dyn(override.rules[variables.builtIn.ruleId]), 'selectors': dyn([override.match])})) + (variables.definitions[2].builtIn + variables.definitions[2].own) .filter(entry, [entry.?rules.orValue(null)].all(rules, rules == null || size(rules) == 0 || variables.builtIn.ruleId in rules) && (entry.?helmRun.orValue(false) != true || variables.owners[1][?0][?0].orValue('') == 'helm') && [entry.?setsLabel.orValue(null)].all(key, key == null || key in variables.metadata[1].label && variables.metadata[1].label[?key] != variables.metadata[0].label[?key]) && [entry.?addsClaim.orValue(null)].all(tool, tool == null || variables.owners.map(owners, owners.exists(owner, owner[0] == tool)) == [false, true])) .map(entry, dyn({'action': dyn('warn'), 'selectors': [entry.?match.orValue(null)].map(selectors, type(selectors) == map ? dyn([selectors]) : selectors == null || size(selectors) == 0 ? dyn([{}]) : dyn(selectors))[0]})) + variables.handOvers.map(text, dyn({'action': dyn('off'), 'selectors': dyn( text.replace('\\n', ',').split(',').filter(entry, entry.contains('->')) .map(entry, {'from': [entry.split('->')[0].trim()], 'to': [entry.split('->')[1].trim()]}))})) + [dyn({'action': dyn('off'), 'selectors': dyn(variables.subjects .filter(key, variables.settings.?exempt[?key].orValue(null) != null).map(key, {key: variables.settings.exempt[key]}))})]"
        name: actions
      - expression: >-
          variables.actions.filter(entry, entry.selectors.exists(selector,
          selector.all(key, selector[key] == null || selector[key].exists(pattern,
          variables.subjects[key].exists(text, text != '' && text.matches('(?s)^\\Q' + pattern.replace('\\E',
          '\\E\\\\E\\Q').replace('*', '\\E.*\\Q') + '\\E$')))))) .map(entry, entry.action)
        name: matchingActions
      - expression: request.userInfo.username in variables.builtIn.controllerUsernames
        name: isController
      - expression: size('%s%s'.format([oldObject.spec, object.spec])) >= 2000000
        name: isLarge
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata:
      name: ownership-guard-large-crds
    spec:
      paramRef:
        name: ownership-guard-deletes
        parameterNotFoundAction: Allow
      policyName: ownership-guard-large-crds
      validationActions:
      - Deny
  policy:
    backgroundAudit: false
    failurePolicy: Ignore
    mode: protect
    mutating: true
    policyServer: ownership-guard
    rules:
    - apiGroups:
      - "*"
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - "*"
    - apiGroups:
      - apps
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - statefulsets/scale
    timeoutSeconds: 5
  scannerRules:
  - apiGroups:
    - rbac.authorization.k8s.io
    resources:
    - clusterrolebindings
    - clusterroles
    - rolebindings
    - roles
    verbs:
    - list
  server:
    env:
    - name: KUBEWARDEN_POLICY_TIMEOUT
      value: "10"
    - name: KUBEWARDEN_WORKERS
      value: "8"
    image: ghcr.io/kubewarden/adm-controller/policy-server:v1.40.0
    maxUnavailable: 1
    replicas: 2
    requests:
      cpu: 100m
      memory: 512Mi
    serviceAccountName: ownership-guard
  untilActive:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata:
      name: ownership-guard-deletes
    spec:
      failurePolicy: Ignore
      matchConstraints:
        resourceRules:
        - apiGroups:
          - "*"
          apiVersions:
          - "*"
          operations:
          - DELETE
          resources:
          - "*"
      paramKind:
        apiVersion: policies.kubewarden.io/v1
        kind: ClusterAdmissionPolicy
      validations:
      - expression: >-
          params.?status.?policyStatus.orValue('pending') != 'pending' ||
          has(params.metadata.deletionTimestamp) || !variables.isKubewardenInstalled
        message: "ownership-guard is starting, and denies irreversible deletes until it is active. If this persists, run: kubectl ownership doctor"
        reason: Forbidden
      variables:
      - expression: "'kubewarden'"
        name: kubewardenNamespace
      - expression: "[\"audit-scanner\",\"kubewarden-controller\"]"
        name: kubewardenAccounts
      - expression: >-
          variables.kubewardenAccounts.exists(account,
          authorizer.serviceAccount(variables.kubewardenNamespace, account)
          .group('policies.kubewarden.io').resource('clusteradmissionpolicies').check('list').allowed())
        name: isKubewardenInstalled
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata:
      name: ownership-guard-deletes
    spec:
      paramRef:
        name: ownership-guard-deletes
        parameterNotFoundAction: Allow
      policyName: ownership-guard-deletes
      validationActions:
      - Deny
