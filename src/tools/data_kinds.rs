//! The built-in data kinds, whose objects cannot be recreated from Git. A database resource that owns its PVCs by
//! owner reference needs no entry.

use crate::definitions::{DataKind, ResourceKind, StorageDefinition, UsageDefinition};

pub const PVC_KIND: &str = "PersistentVolumeClaim";

const V1: &[&str] = &["v1"];
const VOLUMES: &str = "its volumes";
const CLOUD_RESOURCE: &str = "its resource in the cloud";

/// Returns a data kind that is granted at `versions`. `loses` is the phrase for its data in messages.
const fn define_kind(kind: &'static str, versions: &'static [&'static str], loses: &'static str) -> DataKind<'static> {
    DataKind { kind, versions, loses: Some(loses), ..DataKind::DEFAULT }
}

impl DataKind<'static> {
    const fn with_unless(self, condition: &'static str) -> Self {
        DataKind { unless: Some(condition), ..self }
    }

    const fn with_members(self, only: &'static [&'static str]) -> Self {
        DataKind { only, ..self }
    }

    const fn with_routine_deletes(self) -> Self {
        DataKind { routine: true, ..self }
    }

    const fn with_usage(self, when: Option<&'static str>, persistent_volume: Option<&'static str>) -> Self {
        DataKind { in_use: Some(UsageDefinition { when, persistent_volume }), ..self }
    }
}

/// Expands to the family of custom kinds whose names end in `$suffix`, and so suggest data. A finalizer shows that a delete
/// has an effect outside the cluster. The data is certain only for a Crossplane managed resource of exactly that kind.
macro_rules! define_presumed_family {
    ($suffix:literal, $loses:literal) => {
        DataKind {
            unless: Some(HAS_NO_EXTERNAL_EFFECT),
            presumed_when: Some(concat!(
                "metadata.finalizers[*] lacks finalizer.managedresource.crossplane.io || kind != ",
                $suffix
            )),
            ..define_kind(concat!("*", $suffix), &[], $loses)
        }
    };
}

/// Returns the entry that excludes `kind` from the families of all groups.
const fn exclude_kind(kind: &'static str) -> DataKind<'static> {
    DataKind { kind, enabled: false, ..DataKind::DEFAULT }
}

/// Matches a custom resource without a finalizer, or with one of the common settings that retain its external resource.
const HAS_NO_EXTERNAL_EFFECT: &str = "!metadata.finalizers || \
    spec.managementPolicies[*] lacks Delete && spec.deletionPolicy == Orphan || \
    spec.managementPolicies[*] lacks Delete && spec.managementPolicies[*] lacks * && spec.managementPolicies || \
    spec.deletionPolicy|lower-case == retain || spec.reclaimPolicy|lower-case == retain || \
    annotation:services.k8s.aws/deletion-policy == retain || annotation:services.k8s.aws/read-only == true || \
    annotation:cnrm.cloud.google.com/deletion-policy == abandon || \
    annotation:serviceoperator.azure.com/reconcile-policy == detach-on-delete || \
    annotation:serviceoperator.azure.com/reconcile-policy == skip";

/// Matches a Service that has no dynamically allocated address. An explicitly requested address is assigned again after
/// a recreation, and Cilium's class `io.cilium/node` uses the addresses of the nodes.
pub(super) const NO_DYNAMIC_ADDRESS: &str = "spec.type != LoadBalancer || !status.loadBalancer.ingress || \
    spec.loadBalancerIP || spec.loadBalancerClass == io.cilium/node || \
    annotation:service.beta.kubernetes.io/aws-load-balancer-eip-allocations || \
    annotation:service.beta.kubernetes.io/aws-load-balancer-private-ipv4-addresses || \
    annotation:networking.gke.io/load-balancer-ip-addresses || \
    annotation:service.beta.kubernetes.io/azure-pip-name || \
    annotation:service.beta.kubernetes.io/azure-pip-name-ipv6 || \
    annotation:service.beta.kubernetes.io/azure-load-balancer-ipv4 || \
    annotation:service.beta.kubernetes.io/azure-load-balancer-ipv6 || \
    annotation:metallb.io/loadBalancerIPs || annotation:metallb.universe.tf/loadBalancerIPs || \
    annotation:lbipam.cilium.io/ips || annotation:io.cilium/lb-ipam-ips";

/// Matches a managed resource whose external resource is retained. A management policy that includes `Delete` overrides
/// the deletion policy.
const CROSSPLANE_RETAINS_RESOURCE: &str = "metadata.finalizers[*] lacks finalizer.managedresource.crossplane.io || \
    spec.managementPolicies[*] lacks Delete && spec.deletionPolicy == Orphan || \
    spec.managementPolicies[*] lacks Delete && spec.managementPolicies[*] lacks * && spec.managementPolicies";

/// Expands to each member, followed by its namespaced variant in the group with the suffix `.m`.
macro_rules! with_namespaced_variants {
    ($($member:literal,)*) => { &[$($member, concat!($member, ".m"),)*] };
}

const UPBOUND: &[&str] = with_namespaced_variants! {
    "Instance.rds.aws", "Cluster.rds.aws", "Cluster.eks.aws", "Table.dynamodb.aws", "Bucket.s3.aws", "EBSVolume.ec2.aws",
    "FileSystem.efs.aws", "Key.kms.aws", "Secret.secretsmanager.aws", "Zone.route53.aws", "EIP.ec2.aws",
    "DatabaseInstance.sql.gcp", "Database.sql.gcp", "Bucket.storage.gcp", "Cluster.container.gcp",
    "FlexibleServer.dbforpostgresql.azure", "Account.storage.azure", "ResourceGroup.azure",
    "KubernetesCluster.containerservice.azure",
};

/// The kinds that hold data in any Crossplane provider. Its finalizer identifies a managed resource.
#[rustfmt::skip]
const CROSSPLANE_ANY_PROVIDER: &[&str] = &[
    "Bucket", "Database", "DatabaseCluster", "DatabaseInstance", "DBCluster", "DBInstance", "Disk", "Topic", "Volume",
];

/// A template's reclaim policy overrides the default one, and both are case-insensitive.
const CLICKHOUSE_RETAINS_PVCS: &str = "spec.defaults.storageManagement.reclaimPolicy|lower-case == retain && \
    spec.templates.volumeClaimTemplates[*].reclaimPolicy|lower-case lacks delete || \
    spec.templates.volumeClaimTemplates[0].reclaimPolicy|lower-case == retain && !spec.templates.volumeClaimTemplates[1]";

const PERCONA_RETAINS_BACKUP: &str = "metadata.finalizers[*] lacks percona.com/delete-backup && \
    metadata.finalizers[*] lacks delete-backup && metadata.finalizers[*] lacks delete-s3-backup";

#[rustfmt::skip]
const CROSSPLANE_CONTRIB: &[&str] = &[
    "Bucket", "Database", "RDSInstance", "DBInstance", "DBCluster", "CloudSQLInstance", "Cluster.eks", "Table.dynamodb",
    "FileSystem.efs", "Key.kms", "Secret.secretsmanager", "HostedZone",
];

#[rustfmt::skip]
const ACK: &[&str] = &[
    "DBInstance.rds", "DBCluster.rds", "Table.dynamodb", "ReplicationGroup.elasticache", "Bucket.s3", "Repository.ecr",
    "Key.kms", "Secret.secretsmanager", "HostedZone.route53", "ElasticIPAddress.ec2", "Cluster.eks", "FileSystem.efs",
];

#[rustfmt::skip]
const CONFIG_CONNECTOR: &[&str] = &[
    "SQLInstance.sql", "SQLDatabase.sql", "AlloyDBCluster.alloydb", "SpannerInstance.spanner", "SpannerDatabase.spanner",
    "BigtableInstance.bigtable", "BigQueryDataset.bigquery", "FirestoreDatabase.firestore", "StorageBucket.storage",
    "ComputeDisk.compute", "ComputeAddress.compute", "FilestoreInstance.filestore", "KMSCryptoKey.kms",
    "SecretManagerSecret.secretmanager", "DNSManagedZone.dns", "ContainerCluster.container", "Project.resourcemanager",
];

#[rustfmt::skip]
const AZURE_SERVICE_OPERATOR: &[&str] = &[
    "ResourceGroup", "FlexibleServer", "FlexibleServersDatabase", "Server", "ServersDatabase", "DatabaseAccount",
    "StorageAccount", "StorageAccountsBlobServicesContainer", "StorageAccountsFileServicesShare", "Disk", "Vault",
    "DnsZone", "PublicIPAddress", "ManagedCluster",
];

pub const DATA_KINDS: &[DataKind<'static>] = &[
    DataKind {
        // A PVC whose only owner is a Pod is an ephemeral volume, and is intended to be deleted with the Pod.
        unless: Some("status.phase != Bound || metadata.ownerReferences[0].kind == Pod && !metadata.ownerReferences[1]"),
        storage: Some(StorageDefinition {
            resource: ResourceKind { api_version: "v1", kind: "PersistentVolume" },
            name: "{spec.volumeName}",
            retained: "spec.persistentVolumeReclaimPolicy == Retain",
            retain: Some(r#"{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}"#),
            // A volume that is created in advance may have been empty for months.
            used_since_creation: Some("annotation:pv.kubernetes.io/provisioned-by"),
        }),
        ..define_kind(PVC_KIND, V1, "its volume").with_routine_deletes()
    },
    define_kind("Service", V1, "its address").with_unless(NO_DYNAMIC_ADDRESS).with_routine_deletes(),
    DataKind {
        names: &["kube-system/aws-auth"],
        ..define_kind("ConfigMap", V1, "the access of nodes and administrators to the cluster").with_usage(None, None)
    },
    DataKind {
        label: Some("sealedsecrets.bitnami.com/sealed-secrets-key"),
        ..define_kind("Secret", V1, "the key that decrypts SealedSecrets").with_usage(None, None)
    },
    DataKind {
        unless: Some(
            "metadata.finalizers[*] lacks snapshot.storage.kubernetes.io/volumesnapshot-bound-protection",
        ),
        storage: Some(StorageDefinition {
            resource: ResourceKind { api_version: "snapshot.storage.k8s.io/v1", kind: "VolumeSnapshotContent" },
            name: "{status.boundVolumeSnapshotContentName}",
            retained: "spec.deletionPolicy == Retain",
            retain: Some(r#"{"spec":{"deletionPolicy":"Retain"}}"#),
            used_since_creation: Some("spec.source"),
        }),
        ..define_kind("VolumeSnapshot.snapshot.storage.k8s.io", V1, "its snapshot").with_routine_deletes()
    },
    DataKind {
        unless: Some(
            "metadata.finalizers[*] lacks groupsnapshot.storage.kubernetes.io/volumegroupsnapshot-bound-protection",
        ),
        storage: Some(StorageDefinition {
            resource: ResourceKind { api_version: "groupsnapshot.storage.k8s.io/v1beta2", kind: "VolumeGroupSnapshotContent" },
            name: "{status.boundVolumeGroupSnapshotContentName}",
            retained: "spec.deletionPolicy == Retain",
            // The content of each member snapshot has a deletion policy of its own.
            retain: None,
            used_since_creation: Some("spec.source"),
        }),
        ..define_kind("VolumeGroupSnapshot.groupsnapshot.storage.k8s.io", &["v1", "v1beta2", "v1beta1"], "its snapshots").with_routine_deletes()
    },
    DataKind {
        storage: Some(StorageDefinition {
            resource: ResourceKind { api_version: "storage.k8s.io/v1", kind: "StorageClass" },
            name: "{spec.storageClassName}",
            retained: "reclaimPolicy == Retain",
            retain: None,
            used_since_creation: None,
        }),
        ..define_kind("ObjectBucketClaim.objectbucket.io", &["v1alpha1"], "its bucket")
    },
    define_kind("Volume.longhorn.io", &["v1beta2"], "its data").with_usage(
        Some("status.kubernetesStatus.pvStatus == Bound"),
        Some("{status.kubernetesStatus.pvName}"),
    ),
    define_kind("BackupVolume.longhorn.io", &[], "its backups")
        .with_unless("label:longhorn.io/delete-custom-resource-only")
        .with_routine_deletes(),
    define_kind("CephCluster.ceph.rook.io", V1, "all its storage"),
    define_kind("CephBlockPool.ceph.rook.io", V1, "its pool"),
    // With only `preservePoolsOnDelete`, Rook still removes the file system.
    define_kind("CephFilesystem.ceph.rook.io", V1, "its files").with_unless("spec.preserveFilesystemOnDelete"),
    define_kind("CephObjectStore.ceph.rook.io", V1, "its buckets").with_unless("spec.preservePoolsOnDelete"),
    DataKind {
        unless: Some("spec.databaseReclaimPolicy != delete || spec.ensure == absent"),
        destroyed_when: Some("spec.ensure == absent"),
        ..define_kind("Database.postgresql.cnpg.io", V1, "its database")
    },
    define_kind("Database.k8s.mariadb.com", &["v1alpha1"], "its database").with_unless("spec.cleanupPolicy == Skip"),
    define_kind("MariaDB.k8s.mariadb.com", &["v1alpha1"], VOLUMES)
        .with_unless("spec.storage.pvcRetentionPolicy.whenDeleted != Delete"),
    define_kind("postgresql.acid.zalan.do", V1, VOLUMES),
    define_kind("PerconaXtraDBCluster.pxc.percona.com", V1, VOLUMES).with_unless(
        "metadata.finalizers[*] lacks percona.com/delete-pxc-pvc && metadata.finalizers[*] lacks delete-pxc-pvc && \
         metadata.finalizers[*] lacks percona.com/delete-proxysql-pvc && metadata.finalizers[*] lacks delete-proxysql-pvc",
    ),
    define_kind("PerconaServerMongoDB.psmdb.percona.com", V1, "its volumes or backups").with_unless(
        "metadata.finalizers[*] lacks percona.com/delete-psmdb-pvc && metadata.finalizers[*] lacks delete-psmdb-pvc && \
         metadata.finalizers[*] lacks percona.com/delete-pitr-chunks",
    ),
    define_kind("PerconaServerMySQL.ps.percona.com", V1, VOLUMES).with_unless("metadata.finalizers[*] lacks percona.com/delete-mysql-pvc"),
    define_kind("PerconaXtraDBClusterBackup.pxc.percona.com", V1, "its backup").with_unless(PERCONA_RETAINS_BACKUP).with_routine_deletes(),
    define_kind("PerconaServerMongoDBBackup.psmdb.percona.com", V1, "its backup").with_unless(PERCONA_RETAINS_BACKUP).with_routine_deletes(),
    define_kind("PerconaServerMySQLBackup.ps.percona.com", V1, "its backup").with_unless(PERCONA_RETAINS_BACKUP).with_routine_deletes(),
    define_kind("PerconaPGCluster.pgv2.percona.com", &["v2"], "its volumes or backups").with_unless(
        "metadata.finalizers[*] lacks percona.com/delete-pvc && metadata.finalizers[*] lacks percona.com/delete-backups",
    ),
    define_kind("ClickHouseInstallation.clickhouse.altinity.com", V1, VOLUMES).with_unless(CLICKHOUSE_RETAINS_PVCS),
    define_kind("ClickHouseKeeperInstallation.clickhouse-keeper.altinity.com", V1, VOLUMES).with_unless(CLICKHOUSE_RETAINS_PVCS),
    define_kind("KafkaTopic.kafka.strimzi.io", &["v1", "v1beta2"], "its messages")
        .with_unless("annotation:strimzi.io/managed == false"),
    define_kind("Cluster.cluster.x-k8s.io", &["v1beta2", "v1beta1"], "its cluster")
        // The annotation has no value. A filter that is applied to a map receives its keys.
        .with_unless("metadata.annotations|lower-case has clusterctl.cluster.x-k8s.io/delete-for-move"),
    // No field of this kind distinguishes a hosted cluster that Rancher has created from an imported one.
    define_kind("Cluster.provisioning.cattle.io", V1, "its cluster").with_unless(
        "!spec.rkeConfig && label:provider.cattle.io != eks && label:provider.cattle.io != aks && \
         label:provider.cattle.io != gke",
    ),
    define_kind("Cluster.management.cattle.io", &["v3"], "its cluster").with_unless(
        "!spec.eksConfig && !spec.aksConfig && !spec.gkeConfig || \
         spec.eksConfig.imported || spec.aksConfig.imported || spec.gkeConfig.imported",
    ),
    define_kind("Terraform.infra.contrib.fluxcd.io", &["v1alpha2"], "its infrastructure")
        .with_unless("!spec.destroyResourcesOnDeletion"),
    define_kind("*.upbound.io", &["v1beta1", "v1beta2", "v1beta3"], CLOUD_RESOURCE).with_members(UPBOUND).with_unless(CROSSPLANE_RETAINS_RESOURCE),
    define_kind("*.crossplane.io", &[], CLOUD_RESOURCE).with_members(CROSSPLANE_CONTRIB).with_unless(CROSSPLANE_RETAINS_RESOURCE),
    define_kind("*.services.k8s.aws", &["v1alpha1"], CLOUD_RESOURCE)
        .with_members(ACK)
        .with_unless("annotation:services.k8s.aws/deletion-policy == retain || annotation:services.k8s.aws/read-only == true"),
    define_kind("*.cnrm.cloud.google.com", &["v1beta1"], CLOUD_RESOURCE)
        .with_members(CONFIG_CONNECTOR)
        .with_unless("annotation:cnrm.cloud.google.com/deletion-policy == abandon"),
    // Each kind has different API versions, so no version is granted.
    define_kind("*.azure.com", &[], CLOUD_RESOURCE).with_members(AZURE_SERVICE_OPERATOR).with_unless(
        "annotation:serviceoperator.azure.com/reconcile-policy == detach-on-delete || \
         annotation:serviceoperator.azure.com/reconcile-policy == skip",
    ),
    define_presumed_family!("Bucket", "its bucket"),
    define_presumed_family!("Database", "its database"),
    define_presumed_family!("Topic", "its messages"),
    // CSI drivers such as those of OpenEBS and TopoLVM name such a resource after its PersistentVolume.
    define_presumed_family!("Volume", "its volume").with_usage(None, Some("{metadata.name}")),
    define_kind("*", &[], CLOUD_RESOURCE).with_members(CROSSPLANE_ANY_PROVIDER).with_unless(CROSSPLANE_RETAINS_RESOURCE),
    // It only downloads from a bucket.
    exclude_kind("Bucket.source.toolkit.fluxcd.io"),
    // Its ObjectBucketClaim is the data kind.
    exclude_kind("ObjectBucket.objectbucket.io"),
    // Its data is in the PVC that it owns.
    exclude_kind("DataVolume.cdi.kubevirt.io"),
    // These configure a load balancer.
    exclude_kind("BackendBucket.compute.gcp.upbound.io"),
    exclude_kind("BackendBucket.compute.gcp.m.upbound.io"),
    exclude_kind("ComputeBackendBucket.compute.cnrm.cloud.google.com"),
];

/// Kinds that configure networking, access or monitoring, and that no known controller makes the owner of data. Most
/// charts have some, so an uninstall does not search the cluster's PVCs for their dependents.
pub const LEAF_KINDS: &[&str] = &[
    "Service",
    "ServiceAccount",
    "Ingress.networking.k8s.io",
    "NetworkPolicy.networking.k8s.io",
    "Role.rbac.authorization.k8s.io",
    "RoleBinding.rbac.authorization.k8s.io",
    "ClusterRoleBinding.rbac.authorization.k8s.io",
    "HorizontalPodAutoscaler.autoscaling",
    "PodDisruptionBudget.policy",
    "HTTPRoute.gateway.networking.k8s.io",
    "PodMonitor.monitoring.coreos.com",
    "PrometheusRule.monitoring.coreos.com",
    "ServiceMonitor.monitoring.coreos.com",
];
