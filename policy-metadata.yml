rules:
  - apiGroups: ["*"]
    apiVersions: ["*"]
    resources: ["*"]
    operations: [CREATE, UPDATE, DELETE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [statefulsets/scale]
    operations: [UPDATE]
# Only a mutating webhook sees two controller references: the API server refuses them before validating ones run.
mutating: true
# The audit scanner skips wildcard rules; the chart and deploy/ offer an instance with explicit kinds for it.
backgroundAudit: false
executionMode: kubewarden-wapc
hostCapabilities:
  - kubernetes/get_resource
  - kubernetes/list_resources_all
# The kinds that the rules declare, written by `make generated`. docs/operations.md says how to add your own.
contextAwareResources:
  - {apiVersion: acid.zalan.do/v1, kind: postgresql}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding}
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration}
  - {apiVersion: alloydb.cnrm.cloud.google.com/v1beta1, kind: AlloyDBCluster}
  - {apiVersion: apiextensions.crossplane.io/v1, kind: CompositeResourceDefinition}
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
  - {apiVersion: apiregistration.k8s.io/v1, kind: APIService}
  - {apiVersion: apps/v1, kind: DaemonSet}
  - {apiVersion: apps/v1, kind: Deployment}
  - {apiVersion: apps/v1, kind: ReplicaSet}
  - {apiVersion: apps/v1, kind: StatefulSet}
  - {apiVersion: argoproj.io/v1alpha1, kind: Application}
  - {apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet}
  - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}
  - {apiVersion: azure.m.upbound.io/v1beta1, kind: ResourceGroup}
  - {apiVersion: azure.m.upbound.io/v1beta2, kind: ResourceGroup}
  - {apiVersion: azure.m.upbound.io/v1beta3, kind: ResourceGroup}
  - {apiVersion: azure.upbound.io/v1beta1, kind: ResourceGroup}
  - {apiVersion: azure.upbound.io/v1beta2, kind: ResourceGroup}
  - {apiVersion: azure.upbound.io/v1beta3, kind: ResourceGroup}
  - {apiVersion: batch/v1, kind: CronJob}
  - {apiVersion: batch/v1, kind: Job}
  - {apiVersion: bigquery.cnrm.cloud.google.com/v1beta1, kind: BigQueryDataset}
  - {apiVersion: bigtable.cnrm.cloud.google.com/v1beta1, kind: BigtableInstance}
  - {apiVersion: bitnami.com/v1alpha1, kind: SealedSecret}
  - {apiVersion: ceph.rook.io/v1, kind: CephBlockPool}
  - {apiVersion: ceph.rook.io/v1, kind: CephCluster}
  - {apiVersion: ceph.rook.io/v1, kind: CephFilesystem}
  - {apiVersion: ceph.rook.io/v1, kind: CephObjectStore}
  - {apiVersion: cert-manager.io/v1, kind: Certificate}
  - {apiVersion: clickhouse-keeper.altinity.com/v1, kind: ClickHouseKeeperInstallation}
  - {apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation}
  - {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster}
  - {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster}
  - {apiVersion: compute.cnrm.cloud.google.com/v1beta1, kind: ComputeAddress}
  - {apiVersion: compute.cnrm.cloud.google.com/v1beta1, kind: ComputeDisk}
  - {apiVersion: configsync.gke.io/v1beta1, kind: RepoSync}
  - {apiVersion: configsync.gke.io/v1beta1, kind: RootSync}
  - {apiVersion: container.cnrm.cloud.google.com/v1beta1, kind: ContainerCluster}
  - {apiVersion: container.gcp.m.upbound.io/v1beta1, kind: Cluster}
  - {apiVersion: container.gcp.m.upbound.io/v1beta2, kind: Cluster}
  - {apiVersion: container.gcp.m.upbound.io/v1beta3, kind: Cluster}
  - {apiVersion: container.gcp.upbound.io/v1beta1, kind: Cluster}
  - {apiVersion: container.gcp.upbound.io/v1beta2, kind: Cluster}
  - {apiVersion: container.gcp.upbound.io/v1beta3, kind: Cluster}
  - {apiVersion: containerservice.azure.m.upbound.io/v1beta1, kind: KubernetesCluster}
  - {apiVersion: containerservice.azure.m.upbound.io/v1beta2, kind: KubernetesCluster}
  - {apiVersion: containerservice.azure.m.upbound.io/v1beta3, kind: KubernetesCluster}
  - {apiVersion: containerservice.azure.upbound.io/v1beta1, kind: KubernetesCluster}
  - {apiVersion: containerservice.azure.upbound.io/v1beta2, kind: KubernetesCluster}
  - {apiVersion: containerservice.azure.upbound.io/v1beta3, kind: KubernetesCluster}
  - {apiVersion: dbforpostgresql.azure.m.upbound.io/v1beta1, kind: FlexibleServer}
  - {apiVersion: dbforpostgresql.azure.m.upbound.io/v1beta2, kind: FlexibleServer}
  - {apiVersion: dbforpostgresql.azure.m.upbound.io/v1beta3, kind: FlexibleServer}
  - {apiVersion: dbforpostgresql.azure.upbound.io/v1beta1, kind: FlexibleServer}
  - {apiVersion: dbforpostgresql.azure.upbound.io/v1beta2, kind: FlexibleServer}
  - {apiVersion: dbforpostgresql.azure.upbound.io/v1beta3, kind: FlexibleServer}
  - {apiVersion: dns.cnrm.cloud.google.com/v1beta1, kind: DNSManagedZone}
  - {apiVersion: dynamodb.aws.m.upbound.io/v1beta1, kind: Table}
  - {apiVersion: dynamodb.aws.m.upbound.io/v1beta2, kind: Table}
  - {apiVersion: dynamodb.aws.m.upbound.io/v1beta3, kind: Table}
  - {apiVersion: dynamodb.aws.upbound.io/v1beta1, kind: Table}
  - {apiVersion: dynamodb.aws.upbound.io/v1beta2, kind: Table}
  - {apiVersion: dynamodb.aws.upbound.io/v1beta3, kind: Table}
  - {apiVersion: dynamodb.services.k8s.aws/v1alpha1, kind: Table}
  - {apiVersion: ec2.aws.m.upbound.io/v1beta1, kind: EBSVolume}
  - {apiVersion: ec2.aws.m.upbound.io/v1beta1, kind: EIP}
  - {apiVersion: ec2.aws.m.upbound.io/v1beta2, kind: EBSVolume}
  - {apiVersion: ec2.aws.m.upbound.io/v1beta2, kind: EIP}
  - {apiVersion: ec2.aws.m.upbound.io/v1beta3, kind: EBSVolume}
  - {apiVersion: ec2.aws.m.upbound.io/v1beta3, kind: EIP}
  - {apiVersion: ec2.aws.upbound.io/v1beta1, kind: EBSVolume}
  - {apiVersion: ec2.aws.upbound.io/v1beta1, kind: EIP}
  - {apiVersion: ec2.aws.upbound.io/v1beta2, kind: EBSVolume}
  - {apiVersion: ec2.aws.upbound.io/v1beta2, kind: EIP}
  - {apiVersion: ec2.aws.upbound.io/v1beta3, kind: EBSVolume}
  - {apiVersion: ec2.aws.upbound.io/v1beta3, kind: EIP}
  - {apiVersion: ec2.services.k8s.aws/v1alpha1, kind: ElasticIPAddress}
  - {apiVersion: ecr.services.k8s.aws/v1alpha1, kind: Repository}
  - {apiVersion: efs.aws.m.upbound.io/v1beta1, kind: FileSystem}
  - {apiVersion: efs.aws.m.upbound.io/v1beta2, kind: FileSystem}
  - {apiVersion: efs.aws.m.upbound.io/v1beta3, kind: FileSystem}
  - {apiVersion: efs.aws.upbound.io/v1beta1, kind: FileSystem}
  - {apiVersion: efs.aws.upbound.io/v1beta2, kind: FileSystem}
  - {apiVersion: efs.aws.upbound.io/v1beta3, kind: FileSystem}
  - {apiVersion: efs.services.k8s.aws/v1alpha1, kind: FileSystem}
  - {apiVersion: eks.aws.m.upbound.io/v1beta1, kind: Cluster}
  - {apiVersion: eks.aws.m.upbound.io/v1beta2, kind: Cluster}
  - {apiVersion: eks.aws.m.upbound.io/v1beta3, kind: Cluster}
  - {apiVersion: eks.aws.upbound.io/v1beta1, kind: Cluster}
  - {apiVersion: eks.aws.upbound.io/v1beta2, kind: Cluster}
  - {apiVersion: eks.aws.upbound.io/v1beta3, kind: Cluster}
  - {apiVersion: eks.services.k8s.aws/v1alpha1, kind: Cluster}
  - {apiVersion: elasticache.services.k8s.aws/v1alpha1, kind: ReplicationGroup}
  - {apiVersion: external-secrets.io/v1, kind: ExternalSecret}
  - {apiVersion: external-secrets.io/v1beta1, kind: ExternalSecret}
  - {apiVersion: filestore.cnrm.cloud.google.com/v1beta1, kind: FilestoreInstance}
  - {apiVersion: firestore.cnrm.cloud.google.com/v1beta1, kind: FirestoreDatabase}
  - {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema}
  - {apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance}
  - {apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet}
  - {apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSetInputProvider}
  - {apiVersion: groupsnapshot.storage.k8s.io/v1, kind: VolumeGroupSnapshot}
  - {apiVersion: groupsnapshot.storage.k8s.io/v1beta1, kind: VolumeGroupSnapshot}
  - {apiVersion: groupsnapshot.storage.k8s.io/v1beta2, kind: VolumeGroupSnapshot}
  - {apiVersion: groupsnapshot.storage.k8s.io/v1beta2, kind: VolumeGroupSnapshotContent}
  - {apiVersion: helm.cattle.io/v1, kind: HelmChart}
  - {apiVersion: helm.crossplane.io/v1beta1, kind: Release}
  - {apiVersion: helm.fluxcd.io/v1, kind: HelmRelease}
  - {apiVersion: helm.m.crossplane.io/v1beta1, kind: Release}
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease}
  - {apiVersion: infra.contrib.fluxcd.io/v1alpha2, kind: Terraform}
  - {apiVersion: k8s.mariadb.com/v1alpha1, kind: Database}
  - {apiVersion: k8s.mariadb.com/v1alpha1, kind: MariaDB}
  - {apiVersion: kafka.strimzi.io/v1, kind: KafkaTopic}
  - {apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaTopic}
  - {apiVersion: kappctrl.k14s.io/v1alpha1, kind: App}
  - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject}
  - {apiVersion: kms.aws.m.upbound.io/v1beta1, kind: Key}
  - {apiVersion: kms.aws.m.upbound.io/v1beta2, kind: Key}
  - {apiVersion: kms.aws.m.upbound.io/v1beta3, kind: Key}
  - {apiVersion: kms.aws.upbound.io/v1beta1, kind: Key}
  - {apiVersion: kms.aws.upbound.io/v1beta2, kind: Key}
  - {apiVersion: kms.aws.upbound.io/v1beta3, kind: Key}
  - {apiVersion: kms.cnrm.cloud.google.com/v1beta1, kind: KMSCryptoKey}
  - {apiVersion: kms.services.k8s.aws/v1alpha1, kind: Key}
  - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization}
  - {apiVersion: longhorn.io/v1beta2, kind: Volume}
  - {apiVersion: management.cattle.io/v3, kind: Cluster}
  - {apiVersion: networking.k8s.io/v1, kind: Ingress}
  - {apiVersion: networking.k8s.io/v1, kind: IngressClass}
  - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy}
  - {apiVersion: objectbucket.io/v1alpha1, kind: ObjectBucketClaim}
  - {apiVersion: olm.operatorframework.io/v1, kind: ClusterExtension}
  - {apiVersion: pgv2.percona.com/v2, kind: PerconaPGCluster}
  - {apiVersion: pkg.crossplane.io/v1, kind: Configuration}
  - {apiVersion: pkg.crossplane.io/v1, kind: ConfigurationRevision}
  - {apiVersion: pkg.crossplane.io/v1, kind: Provider}
  - {apiVersion: pkg.crossplane.io/v1, kind: ProviderRevision}
  - {apiVersion: policies.kubewarden.io/v1, kind: ClusterAdmissionPolicy}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget}
  - {apiVersion: postgresql.cnpg.io/v1, kind: Database}
  - {apiVersion: provisioning.cattle.io/v1, kind: Cluster}
  - {apiVersion: ps.percona.com/v1, kind: PerconaServerMySQL}
  - {apiVersion: ps.percona.com/v1, kind: PerconaServerMySQLBackup}
  - {apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB}
  - {apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDBBackup}
  - {apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster}
  - {apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBClusterBackup}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding}
  - {apiVersion: rds.aws.m.upbound.io/v1beta1, kind: Cluster}
  - {apiVersion: rds.aws.m.upbound.io/v1beta1, kind: Instance}
  - {apiVersion: rds.aws.m.upbound.io/v1beta2, kind: Cluster}
  - {apiVersion: rds.aws.m.upbound.io/v1beta2, kind: Instance}
  - {apiVersion: rds.aws.m.upbound.io/v1beta3, kind: Cluster}
  - {apiVersion: rds.aws.m.upbound.io/v1beta3, kind: Instance}
  - {apiVersion: rds.aws.upbound.io/v1beta1, kind: Cluster}
  - {apiVersion: rds.aws.upbound.io/v1beta1, kind: Instance}
  - {apiVersion: rds.aws.upbound.io/v1beta2, kind: Cluster}
  - {apiVersion: rds.aws.upbound.io/v1beta2, kind: Instance}
  - {apiVersion: rds.aws.upbound.io/v1beta3, kind: Cluster}
  - {apiVersion: rds.aws.upbound.io/v1beta3, kind: Instance}
  - {apiVersion: rds.services.k8s.aws/v1alpha1, kind: DBCluster}
  - {apiVersion: rds.services.k8s.aws/v1alpha1, kind: DBInstance}
  - {apiVersion: resourcemanager.cnrm.cloud.google.com/v1beta1, kind: Project}
  - {apiVersion: route53.aws.m.upbound.io/v1beta1, kind: Zone}
  - {apiVersion: route53.aws.m.upbound.io/v1beta2, kind: Zone}
  - {apiVersion: route53.aws.m.upbound.io/v1beta3, kind: Zone}
  - {apiVersion: route53.aws.upbound.io/v1beta1, kind: Zone}
  - {apiVersion: route53.aws.upbound.io/v1beta2, kind: Zone}
  - {apiVersion: route53.aws.upbound.io/v1beta3, kind: Zone}
  - {apiVersion: route53.services.k8s.aws/v1alpha1, kind: HostedZone}
  - {apiVersion: s3.aws.m.upbound.io/v1beta1, kind: Bucket}
  - {apiVersion: s3.aws.m.upbound.io/v1beta2, kind: Bucket}
  - {apiVersion: s3.aws.m.upbound.io/v1beta3, kind: Bucket}
  - {apiVersion: s3.aws.upbound.io/v1beta1, kind: Bucket}
  - {apiVersion: s3.aws.upbound.io/v1beta2, kind: Bucket}
  - {apiVersion: s3.aws.upbound.io/v1beta3, kind: Bucket}
  - {apiVersion: s3.services.k8s.aws/v1alpha1, kind: Bucket}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass}
  - {apiVersion: secretmanager.cnrm.cloud.google.com/v1beta1, kind: SecretManagerSecret}
  - {apiVersion: secretsmanager.aws.m.upbound.io/v1beta1, kind: Secret}
  - {apiVersion: secretsmanager.aws.m.upbound.io/v1beta2, kind: Secret}
  - {apiVersion: secretsmanager.aws.m.upbound.io/v1beta3, kind: Secret}
  - {apiVersion: secretsmanager.aws.upbound.io/v1beta1, kind: Secret}
  - {apiVersion: secretsmanager.aws.upbound.io/v1beta2, kind: Secret}
  - {apiVersion: secretsmanager.aws.upbound.io/v1beta3, kind: Secret}
  - {apiVersion: secretsmanager.services.k8s.aws/v1alpha1, kind: Secret}
  - {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot}
  - {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotContent}
  - {apiVersion: spanner.cnrm.cloud.google.com/v1beta1, kind: SpannerDatabase}
  - {apiVersion: spanner.cnrm.cloud.google.com/v1beta1, kind: SpannerInstance}
  - {apiVersion: sql.cnrm.cloud.google.com/v1beta1, kind: SQLDatabase}
  - {apiVersion: sql.cnrm.cloud.google.com/v1beta1, kind: SQLInstance}
  - {apiVersion: sql.gcp.m.upbound.io/v1beta1, kind: Database}
  - {apiVersion: sql.gcp.m.upbound.io/v1beta1, kind: DatabaseInstance}
  - {apiVersion: sql.gcp.m.upbound.io/v1beta2, kind: Database}
  - {apiVersion: sql.gcp.m.upbound.io/v1beta2, kind: DatabaseInstance}
  - {apiVersion: sql.gcp.m.upbound.io/v1beta3, kind: Database}
  - {apiVersion: sql.gcp.m.upbound.io/v1beta3, kind: DatabaseInstance}
  - {apiVersion: sql.gcp.upbound.io/v1beta1, kind: Database}
  - {apiVersion: sql.gcp.upbound.io/v1beta1, kind: DatabaseInstance}
  - {apiVersion: sql.gcp.upbound.io/v1beta2, kind: Database}
  - {apiVersion: sql.gcp.upbound.io/v1beta2, kind: DatabaseInstance}
  - {apiVersion: sql.gcp.upbound.io/v1beta3, kind: Database}
  - {apiVersion: sql.gcp.upbound.io/v1beta3, kind: DatabaseInstance}
  - {apiVersion: storage.azure.m.upbound.io/v1beta1, kind: Account}
  - {apiVersion: storage.azure.m.upbound.io/v1beta2, kind: Account}
  - {apiVersion: storage.azure.m.upbound.io/v1beta3, kind: Account}
  - {apiVersion: storage.azure.upbound.io/v1beta1, kind: Account}
  - {apiVersion: storage.azure.upbound.io/v1beta2, kind: Account}
  - {apiVersion: storage.azure.upbound.io/v1beta3, kind: Account}
  - {apiVersion: storage.cnrm.cloud.google.com/v1beta1, kind: StorageBucket}
  - {apiVersion: storage.gcp.m.upbound.io/v1beta1, kind: Bucket}
  - {apiVersion: storage.gcp.m.upbound.io/v1beta2, kind: Bucket}
  - {apiVersion: storage.gcp.m.upbound.io/v1beta3, kind: Bucket}
  - {apiVersion: storage.gcp.upbound.io/v1beta1, kind: Bucket}
  - {apiVersion: storage.gcp.upbound.io/v1beta2, kind: Bucket}
  - {apiVersion: storage.gcp.upbound.io/v1beta3, kind: Bucket}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass}
  - {apiVersion: v1, kind: ConfigMap}
  - {apiVersion: v1, kind: Endpoints}
  - {apiVersion: v1, kind: LimitRange}
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: v1, kind: Node}
  - {apiVersion: v1, kind: PersistentVolume}
  - {apiVersion: v1, kind: PersistentVolumeClaim}
  - {apiVersion: v1, kind: Pod}
  - {apiVersion: v1, kind: ResourceQuota}
  - {apiVersion: v1, kind: Secret}
  - {apiVersion: v1, kind: Service}
  - {apiVersion: v1, kind: ServiceAccount}
annotations:
  io.kubewarden.policy.title: ownership-guard
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Stops upgrades, uninstalls and prunes that lose data, and one tool from taking what another owns
  # The one place where the registry address is set. It is a placeholder: see docs/releasing.md.
  io.kubewarden.policy.ociUrl: registry.example/policies/ownership-guard
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: Resource validation
  io.kubewarden.policy.severity: high
  io.artifacthub.displayName: Ownership Guard
  io.artifacthub.resources: "*"
  io.artifacthub.keywords: ownership, helm, flux, argocd, owner references
