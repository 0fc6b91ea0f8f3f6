# Written by `make deploy-config`. Edit deploy/settings.yaml or deploy/lookups.yaml instead.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ownership-guard
rules:
  - apiGroups: [""]
    resources: ["configmaps","limitranges","namespaces","persistentvolumeclaims","persistentvolumes","pods","resourcequotas","serviceaccounts","services"]
    verbs: [get, list, watch]
  - apiGroups: ["acid.zalan.do"]
    resources: ["postgresqls"]
    verbs: [get, list, watch]
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: ["mutatingwebhookconfigurations","validatingwebhookconfigurations"]
    verbs: [get, list, watch]
  - apiGroups: ["alloydb.cnrm.cloud.google.com"]
    resources: ["alloydbclusters"]
    verbs: [get, list, watch]
  - apiGroups: ["apiextensions.crossplane.io"]
    resources: ["compositeresourcedefinitions"]
    verbs: [get, list, watch]
  - apiGroups: ["apiextensions.k8s.io"]
    resources: ["customresourcedefinitions"]
    verbs: [get, list, watch]
  - apiGroups: ["apiregistration.k8s.io"]
    resources: ["apiservices"]
    verbs: [get, list, watch]
  - apiGroups: ["apps"]
    resources: ["daemonsets","deployments","statefulsets"]
    verbs: [get, list, watch]
  - apiGroups: ["argoproj.io"]
    resources: ["applications","applicationsets"]
    verbs: [get, list, watch]
  - apiGroups: ["autoscaling"]
    resources: ["horizontalpodautoscalers"]
    verbs: [get, list, watch]
  - apiGroups: ["azure.upbound.io"]
    resources: ["resourcegroups"]
    verbs: [get, list, watch]
  - apiGroups: ["batch"]
    resources: ["cronjobs","jobs"]
    verbs: [get, list, watch]
  - apiGroups: ["bigquery.cnrm.cloud.google.com"]
    resources: ["bigquerydatasets"]
    verbs: [get, list, watch]
  - apiGroups: ["bigtable.cnrm.cloud.google.com"]
    resources: ["bigtableinstances"]
    verbs: [get, list, watch]
  - apiGroups: ["bitnami.com"]
    resources: ["sealedsecrets"]
    verbs: [get, list, watch]
  - apiGroups: ["ceph.rook.io"]
    resources: ["cephblockpools","cephclusters","cephfilesystems","cephobjectstores"]
    verbs: [get, list, watch]
  - apiGroups: ["cert-manager.io"]
    resources: ["certificates"]
    verbs: [get, list, watch]
  - apiGroups: ["clickhouse.altinity.com"]
    resources: ["clickhouseinstallations"]
    verbs: [get, list, watch]
  - apiGroups: ["cluster.x-k8s.io"]
    resources: ["clusters"]
    verbs: [get, list, watch]
  - apiGroups: ["compute.cnrm.cloud.google.com"]
    resources: ["computeaddresses","computedisks"]
    verbs: [get, list, watch]
  - apiGroups: ["configsync.gke.io"]
    resources: ["reposyncs","rootsyncs"]
    verbs: [get, list, watch]
  - apiGroups: ["container.cnrm.cloud.google.com"]
    resources: ["containerclusters"]
    verbs: [get, list, watch]
  - apiGroups: ["container.gcp.upbound.io"]
    resources: ["clusters"]
    verbs: [get, list, watch]
  - apiGroups: ["containerservice.azure.upbound.io"]
    resources: ["kubernetesclusters"]
    verbs: [get, list, watch]
  - apiGroups: ["dbforpostgresql.azure.upbound.io"]
    resources: ["flexibleservers"]
    verbs: [get, list, watch]
  - apiGroups: ["dns.cnrm.cloud.google.com"]
    resources: ["dnsmanagedzones"]
    verbs: [get, list, watch]
  - apiGroups: ["dynamodb.aws.upbound.io"]
    resources: ["tables"]
    verbs: [get, list, watch]
  - apiGroups: ["dynamodb.services.k8s.aws"]
    resources: ["tables"]
    verbs: [get, list, watch]
  - apiGroups: ["ec2.aws.upbound.io"]
    resources: ["ebsvolumes","eips"]
    verbs: [get, list, watch]
  - apiGroups: ["ec2.services.k8s.aws"]
    resources: ["elasticipaddresses"]
    verbs: [get, list, watch]
  - apiGroups: ["ecr.services.k8s.aws"]
    resources: ["repositories"]
    verbs: [get, list, watch]
  - apiGroups: ["efs.aws.upbound.io"]
    resources: ["filesystems"]
    verbs: [get, list, watch]
  - apiGroups: ["efs.services.k8s.aws"]
    resources: ["filesystems"]
    verbs: [get, list, watch]
  - apiGroups: ["eks.aws.upbound.io"]
    resources: ["clusters"]
    verbs: [get, list, watch]
  - apiGroups: ["eks.services.k8s.aws"]
    resources: ["clusters"]
    verbs: [get, list, watch]
  - apiGroups: ["elasticache.services.k8s.aws"]
    resources: ["replicationgroups"]
    verbs: [get, list, watch]
  - apiGroups: ["external-secrets.io"]
    resources: ["externalsecrets"]
    verbs: [get, list, watch]
  - apiGroups: ["filestore.cnrm.cloud.google.com"]
    resources: ["filestoreinstances"]
    verbs: [get, list, watch]
  - apiGroups: ["firestore.cnrm.cloud.google.com"]
    resources: ["firestoredatabases"]
    verbs: [get, list, watch]
  - apiGroups: ["helm.cattle.io"]
    resources: ["helmcharts"]
    verbs: [get, list, watch]
  - apiGroups: ["helm.crossplane.io"]
    resources: ["releases"]
    verbs: [get, list, watch]
  - apiGroups: ["helm.fluxcd.io"]
    resources: ["helmreleases"]
    verbs: [get, list, watch]
  - apiGroups: ["helm.m.crossplane.io"]
    resources: ["releases"]
    verbs: [get, list, watch]
  - apiGroups: ["helm.toolkit.fluxcd.io"]
    resources: ["helmreleases"]
    verbs: [get, list, watch]
  - apiGroups: ["infra.contrib.fluxcd.io"]
    resources: ["terraforms"]
    verbs: [get, list, watch]
  - apiGroups: ["k8s.mariadb.com"]
    resources: ["databases","mariadbs"]
    verbs: [get, list, watch]
  - apiGroups: ["kafka.strimzi.io"]
    resources: ["kafkatopics"]
    verbs: [get, list, watch]
  - apiGroups: ["kappctrl.k14s.io"]
    resources: ["apps"]
    verbs: [get, list, watch]
  - apiGroups: ["keda.sh"]
    resources: ["scaledobjects"]
    verbs: [get, list, watch]
  - apiGroups: ["kms.aws.upbound.io"]
    resources: ["keys"]
    verbs: [get, list, watch]
  - apiGroups: ["kms.cnrm.cloud.google.com"]
    resources: ["kmscryptokeys"]
    verbs: [get, list, watch]
  - apiGroups: ["kms.services.k8s.aws"]
    resources: ["keys"]
    verbs: [get, list, watch]
  - apiGroups: ["kustomize.toolkit.fluxcd.io"]
    resources: ["kustomizations"]
    verbs: [get, list, watch]
  - apiGroups: ["longhorn.io"]
    resources: ["volumes"]
    verbs: [get, list, watch]
  - apiGroups: ["networking.k8s.io"]
    resources: ["ingressclasses","ingresses","networkpolicies"]
    verbs: [get, list, watch]
  - apiGroups: ["objectbucket.io"]
    resources: ["objectbucketclaims"]
    verbs: [get, list, watch]
  - apiGroups: ["olm.operatorframework.io"]
    resources: ["clusterextensions"]
    verbs: [get, list, watch]
  - apiGroups: ["pgv2.percona.com"]
    resources: ["perconapgclusters"]
    verbs: [get, list, watch]
  - apiGroups: ["pkg.crossplane.io"]
    resources: ["configurationrevisions","configurations","providerrevisions","providers"]
    verbs: [get, list, watch]
  - apiGroups: ["policies.kubewarden.io"]
    resources: ["clusteradmissionpolicies"]
    verbs: [get, list, watch]
  - apiGroups: ["policy"]
    resources: ["poddisruptionbudgets"]
    verbs: [get, list, watch]
  - apiGroups: ["postgresql.cnpg.io"]
    resources: ["databases"]
    verbs: [get, list, watch]
  - apiGroups: ["provisioning.cattle.io"]
    resources: ["clusters"]
    verbs: [get, list, watch]
  - apiGroups: ["psmdb.percona.com"]
    resources: ["perconaservermongodbs"]
    verbs: [get, list, watch]
  - apiGroups: ["pxc.percona.com"]
    resources: ["perconaxtradbclusters"]
    verbs: [get, list, watch]
  - apiGroups: ["rbac.authorization.k8s.io"]
    resources: ["clusterrolebindings","clusterroles","rolebindings","roles"]
    verbs: [get, list, watch]
  - apiGroups: ["rds.aws.upbound.io"]
    resources: ["clusters","instances"]
    verbs: [get, list, watch]
  - apiGroups: ["rds.services.k8s.aws"]
    resources: ["dbclusters","dbinstances"]
    verbs: [get, list, watch]
  - apiGroups: ["resourcemanager.cnrm.cloud.google.com"]
    resources: ["projects"]
    verbs: [get, list, watch]
  - apiGroups: ["route53.aws.upbound.io"]
    resources: ["zones"]
    verbs: [get, list, watch]
  - apiGroups: ["route53.services.k8s.aws"]
    resources: ["hostedzones"]
    verbs: [get, list, watch]
  - apiGroups: ["s3.aws.upbound.io"]
    resources: ["buckets"]
    verbs: [get, list, watch]
  - apiGroups: ["s3.services.k8s.aws"]
    resources: ["buckets"]
    verbs: [get, list, watch]
  - apiGroups: ["scheduling.k8s.io"]
    resources: ["priorityclasses"]
    verbs: [get, list, watch]
  - apiGroups: ["secretmanager.cnrm.cloud.google.com"]
    resources: ["secretmanagersecrets"]
    verbs: [get, list, watch]
  - apiGroups: ["secretsmanager.aws.upbound.io"]
    resources: ["secrets"]
    verbs: [get, list, watch]
  - apiGroups: ["secretsmanager.services.k8s.aws"]
    resources: ["secrets"]
    verbs: [get, list, watch]
  - apiGroups: ["snapshot.storage.k8s.io"]
    resources: ["volumesnapshotcontents","volumesnapshots"]
    verbs: [get, list, watch]
  - apiGroups: ["spanner.cnrm.cloud.google.com"]
    resources: ["spannerdatabases","spannerinstances"]
    verbs: [get, list, watch]
  - apiGroups: ["sql.cnrm.cloud.google.com"]
    resources: ["sqldatabases","sqlinstances"]
    verbs: [get, list, watch]
  - apiGroups: ["sql.gcp.upbound.io"]
    resources: ["databaseinstances","databases"]
    verbs: [get, list, watch]
  - apiGroups: ["storage.azure.upbound.io"]
    resources: ["accounts"]
    verbs: [get, list, watch]
  - apiGroups: ["storage.cnrm.cloud.google.com"]
    resources: ["storagebuckets"]
    verbs: [get, list, watch]
  - apiGroups: ["storage.gcp.upbound.io"]
    resources: ["buckets"]
    verbs: [get, list, watch]
  - apiGroups: ["storage.k8s.io"]
    resources: ["storageclasses"]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: ["nodes"]
    verbs: [get]
  - apiGroups: ["apps"]
    resources: ["replicasets"]
    verbs: [get]
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: ownership-guard
spec:
  contextAwareResources:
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
    - {apiVersion: "v1", kind: "Service"}
    - {apiVersion: "v1", kind: "ServiceAccount"}
