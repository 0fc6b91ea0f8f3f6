# Written by `make deploy-config`. Edit deploy/settings.yaml or deploy/lookups.yaml instead.
- op: add
  path: /spec/module
  value: registry://registry.example/policies/ownership-guard:v0.1.0
- op: add
  path: /spec/settings
  value:
    {}
- op: add
  path: /spec/contextAwareResources
  value:
    - {apiVersion: "acid.zalan.do/v1", kind: "postgresql"}
    - {apiVersion: "admissionregistration.k8s.io/v1", kind: "MutatingWebhookConfiguration"}
    - {apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingWebhookConfiguration"}
    - {apiVersion: "alloydb.cnrm.cloud.google.com/v1beta1", kind: "AlloyDBCluster"}
    - {apiVersion: "apiextensions.crossplane.io/v1", kind: "CompositeResourceDefinition"}
    - {apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition"}
    - {apiVersion: "apiregistration.k8s.io/v1", kind: "APIService"}
    - {apiVersion: "apps/v1", kind: "DaemonSet"}
    - {apiVersion: "apps/v1", kind: "Deployment"}
    - {apiVersion: "apps/v1", kind: "ReplicaSet"}
    - {apiVersion: "apps/v1", kind: "StatefulSet"}
    - {apiVersion: "argoproj.io/v1alpha1", kind: "Application"}
    - {apiVersion: "argoproj.io/v1alpha1", kind: "ApplicationSet"}
    - {apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler"}
    - {apiVersion: "azure.upbound.io/v1beta1", kind: "ResourceGroup"}
    - {apiVersion: "batch/v1", kind: "CronJob"}
    - {apiVersion: "batch/v1", kind: "Job"}
    - {apiVersion: "bigquery.cnrm.cloud.google.com/v1beta1", kind: "BigQueryDataset"}
    - {apiVersion: "bigtable.cnrm.cloud.google.com/v1beta1", kind: "BigtableInstance"}
    - {apiVersion: "bitnami.com/v1alpha1", kind: "SealedSecret"}
    - {apiVersion: "ceph.rook.io/v1", kind: "CephBlockPool"}
    - {apiVersion: "ceph.rook.io/v1", kind: "CephCluster"}
    - {apiVersion: "ceph.rook.io/v1", kind: "CephFilesystem"}
    - {apiVersion: "ceph.rook.io/v1", kind: "CephObjectStore"}
    - {apiVersion: "cert-manager.io/v1", kind: "Certificate"}
    - {apiVersion: "clickhouse.altinity.com/v1", kind: "ClickHouseInstallation"}
    - {apiVersion: "cluster.x-k8s.io/v1beta1", kind: "Cluster"}
    - {apiVersion: "cluster.x-k8s.io/v1beta2", kind: "Cluster"}
    - {apiVersion: "compute.cnrm.cloud.google.com/v1beta1", kind: "ComputeAddress"}
    - {apiVersion: "compute.cnrm.cloud.google.com/v1beta1", kind: "ComputeDisk"}
    - {apiVersion: "configsync.gke.io/v1beta1", kind: "RepoSync"}
    - {apiVersion: "configsync.gke.io/v1beta1", kind: "RootSync"}
    - {apiVersion: "container.cnrm.cloud.google.com/v1beta1", kind: "ContainerCluster"}
    - {apiVersion: "container.gcp.upbound.io/v1beta1", kind: "Cluster"}
    - {apiVersion: "containerservice.azure.upbound.io/v1beta1", kind: "KubernetesCluster"}
    - {apiVersion: "dbforpostgresql.azure.upbound.io/v1beta1", kind: "FlexibleServer"}
    - {apiVersion: "dns.cnrm.cloud.google.com/v1beta1", kind: "DNSManagedZone"}
    - {apiVersion: "dynamodb.aws.upbound.io/v1beta1", kind: "Table"}
    - {apiVersion: "dynamodb.services.k8s.aws/v1alpha1", kind: "Table"}
    - {apiVersion: "ec2.aws.upbound.io/v1beta1", kind: "EBSVolume"}
    - {apiVersion: "ec2.aws.upbound.io/v1beta1", kind: "EIP"}
    - {apiVersion: "ec2.services.k8s.aws/v1alpha1", kind: "ElasticIPAddress"}
    - {apiVersion: "ecr.services.k8s.aws/v1alpha1", kind: "Repository"}
    - {apiVersion: "efs.aws.upbound.io/v1beta1", kind: "FileSystem"}
    - {apiVersion: "efs.services.k8s.aws/v1alpha1", kind: "FileSystem"}
    - {apiVersion: "eks.aws.upbound.io/v1beta1", kind: "Cluster"}
    - {apiVersion: "eks.services.k8s.aws/v1alpha1", kind: "Cluster"}
    - {apiVersion: "elasticache.services.k8s.aws/v1alpha1", kind: "ReplicationGroup"}
    - {apiVersion: "external-secrets.io/v1", kind: "ExternalSecret"}
    - {apiVersion: "external-secrets.io/v1beta1", kind: "ExternalSecret"}
    - {apiVersion: "filestore.cnrm.cloud.google.com/v1beta1", kind: "FilestoreInstance"}
    - {apiVersion: "firestore.cnrm.cloud.google.com/v1beta1", kind: "FirestoreDatabase"}
    - {apiVersion: "helm.cattle.io/v1", kind: "HelmChart"}
    - {apiVersion: "helm.crossplane.io/v1beta1", kind: "Release"}
    - {apiVersion: "helm.fluxcd.io/v1", kind: "HelmRelease"}
    - {apiVersion: "helm.m.crossplane.io/v1beta1", kind: "Release"}
    - {apiVersion: "helm.toolkit.fluxcd.io/v2", kind: "HelmRelease"}
    - {apiVersion: "infra.contrib.fluxcd.io/v1alpha2", kind: "Terraform"}
    - {apiVersion: "k8s.mariadb.com/v1alpha1", kind: "Database"}
    - {apiVersion: "k8s.mariadb.com/v1alpha1", kind: "MariaDB"}
    - {apiVersion: "kafka.strimzi.io/v1", kind: "KafkaTopic"}
    - {apiVersion: "kafka.strimzi.io/v1beta2", kind: "KafkaTopic"}
    - {apiVersion: "kappctrl.k14s.io/v1alpha1", kind: "App"}
    - {apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject"}
    - {apiVersion: "kms.aws.upbound.io/v1beta1", kind: "Key"}
    - {apiVersion: "kms.cnrm.cloud.google.com/v1beta1", kind: "KMSCryptoKey"}
    - {apiVersion: "kms.services.k8s.aws/v1alpha1", kind: "Key"}
    - {apiVersion: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization"}
    - {apiVersion: "longhorn.io/v1beta2", kind: "Volume"}
    - {apiVersion: "networking.k8s.io/v1", kind: "Ingress"}
    - {apiVersion: "networking.k8s.io/v1", kind: "IngressClass"}
    - {apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy"}
    - {apiVersion: "objectbucket.io/v1alpha1", kind: "ObjectBucketClaim"}
    - {apiVersion: "olm.operatorframework.io/v1", kind: "ClusterExtension"}
    - {apiVersion: "pgv2.percona.com/v2", kind: "PerconaPGCluster"}
    - {apiVersion: "pkg.crossplane.io/v1", kind: "Configuration"}
    - {apiVersion: "pkg.crossplane.io/v1", kind: "ConfigurationRevision"}
    - {apiVersion: "pkg.crossplane.io/v1", kind: "Provider"}
    - {apiVersion: "pkg.crossplane.io/v1", kind: "ProviderRevision"}
    - {apiVersion: "policies.kubewarden.io/v1", kind: "ClusterAdmissionPolicy"}
    - {apiVersion: "policy/v1", kind: "PodDisruptionBudget"}
    - {apiVersion: "postgresql.cnpg.io/v1", kind: "Database"}
    - {apiVersion: "provisioning.cattle.io/v1", kind: "Cluster"}
    - {apiVersion: "psmdb.percona.com/v1", kind: "PerconaServerMongoDB"}
    - {apiVersion: "pxc.percona.com/v1", kind: "PerconaXtraDBCluster"}
    - {apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole"}
    - {apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRoleBinding"}
    - {apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role"}
    - {apiVersion: "rbac.authorization.k8s.io/v1", kind: "RoleBinding"}
    - {apiVersion: "rds.aws.upbound.io/v1beta1", kind: "Cluster"}
    - {apiVersion: "rds.aws.upbound.io/v1beta1", kind: "Instance"}
    - {apiVersion: "rds.services.k8s.aws/v1alpha1", kind: "DBCluster"}
    - {apiVersion: "rds.services.k8s.aws/v1alpha1", kind: "DBInstance"}
    - {apiVersion: "resourcemanager.cnrm.cloud.google.com/v1beta1", kind: "Project"}
    - {apiVersion: "route53.aws.upbound.io/v1beta1", kind: "Zone"}
    - {apiVersion: "route53.services.k8s.aws/v1alpha1", kind: "HostedZone"}
    - {apiVersion: "s3.aws.upbound.io/v1beta1", kind: "Bucket"}
    - {apiVersion: "s3.services.k8s.aws/v1alpha1", kind: "Bucket"}
    - {apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass"}
    - {apiVersion: "secretmanager.cnrm.cloud.google.com/v1beta1", kind: "SecretManagerSecret"}
    - {apiVersion: "secretsmanager.aws.upbound.io/v1beta1", kind: "Secret"}
    - {apiVersion: "secretsmanager.services.k8s.aws/v1alpha1", kind: "Secret"}
    - {apiVersion: "snapshot.storage.k8s.io/v1", kind: "VolumeSnapshot"}
    - {apiVersion: "snapshot.storage.k8s.io/v1", kind: "VolumeSnapshotContent"}
    - {apiVersion: "spanner.cnrm.cloud.google.com/v1beta1", kind: "SpannerDatabase"}
    - {apiVersion: "spanner.cnrm.cloud.google.com/v1beta1", kind: "SpannerInstance"}
    - {apiVersion: "sql.cnrm.cloud.google.com/v1beta1", kind: "SQLDatabase"}
    - {apiVersion: "sql.cnrm.cloud.google.com/v1beta1", kind: "SQLInstance"}
    - {apiVersion: "sql.gcp.upbound.io/v1beta1", kind: "Database"}
    - {apiVersion: "sql.gcp.upbound.io/v1beta1", kind: "DatabaseInstance"}
    - {apiVersion: "storage.azure.upbound.io/v1beta1", kind: "Account"}
    - {apiVersion: "storage.cnrm.cloud.google.com/v1beta1", kind: "StorageBucket"}
    - {apiVersion: "storage.gcp.upbound.io/v1beta1", kind: "Bucket"}
    - {apiVersion: "storage.k8s.io/v1", kind: "StorageClass"}
    - {apiVersion: "v1", kind: "ConfigMap"}
    - {apiVersion: "v1", kind: "LimitRange"}
    - {apiVersion: "v1", kind: "Namespace"}
    - {apiVersion: "v1", kind: "Node"}
    - {apiVersion: "v1", kind: "PersistentVolume"}
    - {apiVersion: "v1", kind: "PersistentVolumeClaim"}
    - {apiVersion: "v1", kind: "Pod"}
    - {apiVersion: "v1", kind: "ResourceQuota"}
    - {apiVersion: "v1", kind: "Secret"}
    - {apiVersion: "v1", kind: "Service"}
    - {apiVersion: "v1", kind: "ServiceAccount"}
- op: add
  path: /spec/matchConditions
  value:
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
            "Certificate.cert-manager.io", "ClusterProfile.config.projectsveltos.io",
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
          || request.kind.group.endsWith(".upbound.io")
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
            "Kustomization.kustomize.toolkit.fluxcd.io", "MariaDB.k8s.mariadb.com", "Namespace.",
            "ObjectBucketClaim.objectbucket.io", "PerconaPGCluster.pgv2.percona.com",
            "PerconaServerMongoDB.psmdb.percona.com", "PerconaXtraDBCluster.pxc.percona.com",
            "PersistentVolumeClaim.", "Provider.pkg.crossplane.io", "ProviderRevision.pkg.crossplane.io",
            "Release.helm.crossplane.io", "Release.helm.m.crossplane.io", "RepoSync.configsync.gke.io",
            "RootSync.configsync.gke.io", "Service.", "Terraform.infra.contrib.fluxcd.io", "Volume.longhorn.io",
            "VolumeSnapshot.snapshot.storage.k8s.io", "postgresql.acid.zalan.do"
          ]
        ) && !has(oldObject.metadata.deletionTimestamp))
