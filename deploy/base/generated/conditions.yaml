# Written by `make deploy-config`. Edit deploy/settings.yaml or deploy/lookups.yaml instead.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: ownership-guard
spec:
  matchConditions:
    - name: may-change-an-owner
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
          )
        ) && !has(oldObject.metadata.deletionTimestamp))
    - name: can-be-undone
      expression: |-
        request.operation != 'DELETE' || !(!(request.userInfo.username in [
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
            .exists(entry, entry.contains('->') && !entry.matches(r'->\s*(deleted|none)(\s|$)'))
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
          || request.userInfo.username.endsWith("argocd-server")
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
        ))))
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: ownership-guard-deletes
spec:
  matchConditions:
    - name: cannot-be-undone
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
            .exists(entry, entry.contains('->') && !entry.matches(r'->\s*(deleted|none)(\s|$)'))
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
          || request.userInfo.username.endsWith("argocd-server")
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ownership-guard-deletes
spec:
  matchConditions:
    - name: cannot-be-undone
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
            .exists(entry, entry.contains('->') && !entry.matches(r'->\s*(deleted|none)(\s|$)'))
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
          || request.userInfo.username.endsWith("argocd-server")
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
