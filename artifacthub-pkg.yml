# Written by `make artifacthub-pkg.yml` from policy-metadata.yml and questions-ui.yml.
version: 0.1.0
name: ownership-guard
displayName: Ownership Guard
createdAt: 2026-12-25T06:15:24Z
description: Stops upgrades, uninstalls and prunes that lose data, and one tool from taking what another owns
license: Apache-2.0
containersImages:
  - name: policy
    image: registry.example/policies/ownership-guard:v0.1.0
keywords: [ownership, helm, flux, argocd, owner references]
annotations:
  kubewarden/mutation: "true"
  kubewarden/resources: "*"
  kubewarden/rules: |
    - apiGroups: ["*"]
      apiVersions: ["*"]
      resources: ["*"]
      operations: [CREATE, UPDATE, DELETE]
    - apiGroups: [apps]
      apiVersions: [v1]
      resources: [statefulsets/scale]
      operations: [UPDATE]
  kubewarden/contextAwareResources: |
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
  kubewarden/questions-ui: |
    # The form that Rancher and Artifact Hub show. Lists of entries (overrides, owners, releaseKinds, frozenFields) need YAML.
    questions:
      - variable: longLivedDays
        label: Days after which data is long-lived
        group: Rules
        type: int
        default: 30
        tooltip: From this age on, deleting something irreplaceable takes consent. 0 protects it from its first day.
      - variable: backupMaxAgeHours
        label: Hours for which a snapshot counts as a backup
        group: Rules
        type: int
        default: 0
        tooltip: The delete of a PVC with a VolumeSnapshot this recent draws only a warning. 0 turns that off.
      - variable: lookups
        label: Ask the cluster
        group: General
        type: boolean
        default: true
        tooltip: Without lookups, a Helm takeover is denied too late to keep Helm's clean-up from deleting objects.
      - variable: repairHelmMarkers
        label: Repair Helm markers
        group: General
        type: boolean
        default: false
        tooltip: Add the markers that a Helm operator's object lacks.
      - variable: handOvers
        label: Hand-overs
        group: General
        type: array[
        default: []
        tooltip: Transitions that are intended everywhere, such as helm:* -> argocd:*
      # Written by `make generated`, up to the next comment.
      - variable: rules.takeover
        label: takeover
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when an object is transferred to another owner of the same tool, or a conflicting tool also marks it as its own."
      - variable: rules.gitops-move
        label: gitops-move
        group: Rules
        type: enum
        default: warn
        options: [deny, warn, "off"]
        tooltip: "Fires when an object is transferred between two Flux Kustomizations, or two Argo CD applications."
      - variable: rules.helm-markers-removed
        label: helm-markers-removed
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when an object loses one of Helm's annotations, and keeps Helm's label."
      - variable: rules.helm-disowned
        label: helm-disowned
        group: Rules
        type: enum
        default: warn
        options: [deny, warn, "off"]
        tooltip: "Fires when an object of a Helm release loses Helm's label."
      - variable: rules.helm-markers-missing
        label: helm-markers-missing
        group: Rules
        type: enum
        default: warn
        options: [deny, warn, "off"]
        tooltip: "Fires when a Helm operator writes an object without Helm's annotations."
      - variable: rules.foreign-write
        label: foreign-write
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when an operator keeps updating an object that another tool has taken over from it."
      - variable: rules.foreign-delete
        label: foreign-delete
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when a Helm release deletes an object that belongs to another owner."
      - variable: rules.multiple-controllers
        label: multiple-controllers
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when an object gets a second controller."
      - variable: rules.controller-takeover
        label: controller-takeover
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when one writer replaces the controller reference that another has set."
      - variable: rules.controller-contested
        label: controller-contested
        group: Rules
        type: enum
        default: warn
        options: [deny, warn, "off"]
        tooltip: "Fires when a Secret that cert-manager or a deploy tool manages gets a controller."
      - variable: rules.owner-scope
        label: owner-scope
        group: Rules
        type: enum
        default: warn
        options: [deny, warn, "off"]
        tooltip: "Fires when a cluster-scoped object gains a namespaced owner."
      - variable: rules.owner-not-found
        label: owner-not-found
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when an object's owner references all point to owners that do not exist."
      - variable: rules.owner-kind-unserved
        label: owner-kind-unserved
        group: Rules
        type: enum
        default: warn
        options: [deny, warn, "off"]
        tooltip: "Fires when an owner reference names a kind or a version that the cluster does not serve."
      - variable: rules.release-move
        label: release-move
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when an installed release gets another namespace, name, storage, chart or cluster."
      - variable: rules.frozen-field
        label: frozen-field
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when a field that the settings freeze changes."
      - variable: rules.release-shared
        label: release-shared
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when two release resources would manage the same Helm release."
      - variable: rules.kind-unserved
        label: kind-unserved
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when a manifest is of a kind that the cluster does not serve."
      - variable: rules.shared-delete
        label: shared-delete
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when a delete removes a CRD or a Namespace that other owners use."
      - variable: rules.data-loss
        label: data-loss
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when an upgrade, a rollback or a prune deletes something irreplaceable, such as a bound PVC."
      - variable: rules.unconfirmed-delete
        label: unconfirmed-delete
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when anybody deletes something irreplaceable that is older than 30 days, without a consent."
      - variable: rules.crd-downgrade
        label: crd-downgrade
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when a CRD is replaced by an older one."
      - variable: rules.target-claimed
        label: target-claimed
        group: Rules
        type: enum
        default: warn
        options: [deny, warn, "off"]
        tooltip: "Fires when a second resource is set to write a Secret that another one writes already."
      - variable: rules.foreign-edit
        label: foreign-edit
        group: Rules
        type: enum
        default: warn
        options: [deny, warn, "off"]
        tooltip: "Fires when kubectl changes fields that the object's owner will revert."
      - variable: rules.destructive-update
        label: destructive-update
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when an update destroys something that reverting the update does not restore."
      - variable: rules.resource-in-use
        label: resource-in-use
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when something that is older than 30 days is deleted while it is still in use."
      - variable: rules.mass-delete
        label: mass-delete
        group: Rules
        type: enum
        default: deny
        options: [deny, warn, "off"]
        tooltip: "Fires when an upgrade or a prune deletes ten running workloads or more, or all of their owner's."
      # Exemptions and controllers.
      - variable: exempt.namespaces
        label: Namespaces
        group: Exemptions
        type: array[
        default: []
        tooltip: A * matches any run of characters.
      - variable: exempt.users
        label: Users
        group: Exemptions
        type: array[
        default: []
        tooltip: A * matches any run of characters.
      - variable: exempt.groups
        label: Groups
        group: Exemptions
        type: array[
        default: []
        tooltip: A * matches any run of characters.
      - variable: exempt.fieldManagers
        label: Field managers
        group: Exemptions
        type: array[
        default: []
        tooltip: A * matches any run of characters.
      - variable: exempt.kinds
        label: Kinds, as Kind.group
        group: Exemptions
        type: array[
        default: []
        tooltip: A * matches any run of characters.
      - variable: controllers.movable
        label: Movable kinds
        group: Controllers
        type: array[
        default: []
        tooltip: Any writer may move a child between two of these.
      - variable: controllers.exclusive
        label: Exclusive kinds
        group: Controllers
        type: array[
        default: []
        tooltip: Not even the same writer may move a child between two of these.
      - variable: controllers.ordinary
        label: Ordinary kinds
        group: Controllers
        type: array[
        default: []
        tooltip: Built-in movable or exclusive kinds to treat like any other.
