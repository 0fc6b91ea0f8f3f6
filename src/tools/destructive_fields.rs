//! The built-in entries of `frozenFields`: updates that a revert does not undo.

use super::data_kinds::NO_DYNAMIC_ADDRESS;
use crate::definitions::FieldTest::{
    BelowAutoscalerMinimum, GeneratedDatabasePassword, RemovesItem, RemovesNodeRole, RemovesPermission, SnapshotDeleted,
};
use crate::definitions::FrozenFields;
use crate::definitions::RequesterRole::{self, DeployTool, Person, ServiceAccount};

type Entry = FrozenFields<'static>;

const NOT_OPERATORS: &[RequesterRole] = &[Person, DeployTool];
const LOAD_BALANCER: Option<&str> = Some("its load balancer and its address");

const SERVICE: Entry =
    Entry { kind: "Service", unless: &[NO_DYNAMIC_ADDRESS], destroys: LOAD_BALANCER, ..Entry::DEFAULT };

/// Only the AWS Load Balancer Controller replaces a load balancer. The legacy provider ignores a changed scheme.
const HAS_AWS_CONTROLLER: &str = "metadata.finalizers[*] has service.k8s.aws/resources";

/// The first annotation takes precedence.
const IS_GKE_INTERNAL: &str = "annotation:networking.gke.io/load-balancer-type|lower-case == internal || \
    !annotation:networking.gke.io/load-balancer-type && \
    annotation:cloud.google.com/load-balancer-type|lower-case == internal";
const GKE_TYPE_PATHS: &[&str] =
    &["annotation:networking.gke.io/load-balancer-type", "annotation:cloud.google.com/load-balancer-type"];

/// Other Ingress controllers copy the address of their own Service, which no change of an Ingress releases.
const IS_ALB: &str = "metadata.finalizers[*] has ingress.k8s.aws/resources || \
    metadata.finalizers[*] has group.ingress.k8s.aws/{annotation:alb.ingress.kubernetes.io/group.name} || \
    annotation:kubernetes.io/ingress.class == alb || spec.ingressClassName == alb";
const IS_GCE: &str = "metadata.finalizers[*] has networking.gke.io/ingress-finalizer-V2 || \
    metadata.finalizers[*] has networking.gke.io/ingress-finalizer";
const HAS_GCE_STATIC_ADDRESS: &str = "annotation:kubernetes.io/ingress.global-static-ip-name || \
    annotation:kubernetes.io/ingress.regional-static-ip-name";
const HAS_ADDRESS: &str = "status.loadBalancer.ingress";

const INGRESS: Entry = Entry { kind: "Ingress.networking.k8s.io", destroys: LOAD_BALANCER, ..Entry::DEFAULT };

/// Helm rewrites its release Secrets several times in each run.
const SECRET: Entry = Entry {
    kind: "Secret",
    objects: Some("label:owner != helm"),
    requesters: NOT_OPERATORS,
    paths: &["data"],
    once_set: true,
    ..Entry::DEFAULT
};

/// CoreDNS's role has the label of a default role, but its add-on manager maintains it.
const DEFAULT_ROLE: Entry = Entry {
    kind: "ClusterRole.rbac.authorization.k8s.io",
    objects: Some("label:kubernetes.io/bootstrapping == rbac-defaults && metadata.name != system:coredns"),
    requesters: &[ServiceAccount],
    destroys: Some("permissions that the cluster depends on"),
    ..Entry::DEFAULT
};

const AUTOSCALED: Entry = Entry {
    requesters: &[DeployTool],
    paths: &["spec.replicas"],
    when: &["$new > 0 && $old > {$new}"],
    test: Some(BelowAutoscalerMinimum),
    destroys: Some("replicas that its autoscaler requires"),
    warn_only: true,
    reason: Some("Remove replicas from the manifest of an autoscaled workload"),
    ..Entry::DEFAULT
};

pub const DESTRUCTIVE_FIELDS: &[Entry] = &[
    Entry { name: "service-type", paths: &["spec.type", "spec.loadBalancerClass"], ..SERVICE },
    // Without the annotation an existing load balancer keeps its scheme, and a new one is internal.
    Entry {
        name: "aws-service-scheme",
        paths: &["annotation:service.beta.kubernetes.io/aws-load-balancer-scheme"],
        when: &["$old && $new || $new == internet-facing && metadata.finalizers[*] has service.k8s.aws/resources && \
            annotation:service.beta.kubernetes.io/aws-load-balancer-internal|lower-case != false || \
            $new == internal && metadata.finalizers[*] has service.k8s.aws/resources && \
            annotation:service.beta.kubernetes.io/aws-load-balancer-internal|lower-case == false"],
        ..SERVICE
    },
    Entry {
        name: "aws-service-internal",
        paths: &["annotation:service.beta.kubernetes.io/aws-load-balancer-internal"],
        when: &[
            HAS_AWS_CONTROLLER,
            "$old|lower-case == false && $new|lower-case == true || $old|lower-case != false && $new|lower-case == false",
        ],
        unless: &[NO_DYNAMIC_ADDRESS, "annotation:service.beta.kubernetes.io/aws-load-balancer-scheme"],
        unless_new: &["annotation:service.beta.kubernetes.io/aws-load-balancer-scheme"],
        ..SERVICE
    },
    // These two values select the AWS Load Balancer Controller, unless a class does.
    Entry {
        name: "aws-service-controller",
        paths: &["annotation:service.beta.kubernetes.io/aws-load-balancer-type"],
        when: &["$old == external && $new != nlb-ip || $old == nlb-ip && $new != external || \
            $new == external && $old != nlb-ip || $new == nlb-ip && $old != external"],
        unless: &[NO_DYNAMIC_ADDRESS, "spec.loadBalancerClass"],
        ..SERVICE
    },
    Entry {
        name: "gke-service-to-internal",
        paths: GKE_TYPE_PATHS,
        unless: &[NO_DYNAMIC_ADDRESS, "spec.loadBalancerClass", IS_GKE_INTERNAL],
        when_new: &[IS_GKE_INTERNAL],
        ..SERVICE
    },
    Entry {
        name: "gke-service-to-external",
        paths: GKE_TYPE_PATHS,
        when: &[IS_GKE_INTERNAL],
        unless: &[NO_DYNAMIC_ADDRESS, "spec.loadBalancerClass"],
        unless_new: &[IS_GKE_INTERNAL],
        ..SERVICE
    },
    Entry {
        name: "azure-service-internal",
        paths: &["annotation:service.beta.kubernetes.io/azure-load-balancer-internal"],
        when: &["$old == true || $new == true"],
        ..SERVICE
    },
    // The default is `internal`. In a group, another member may set the scheme.
    Entry {
        name: "alb-ingress-scheme",
        paths: &["annotation:alb.ingress.kubernetes.io/scheme"],
        when: &[
            HAS_ADDRESS,
            IS_ALB,
            "$old == internet-facing || $new == internet-facing",
            "$old && $new || !annotation:alb.ingress.kubernetes.io/group.name",
        ],
        ..INGRESS
    },
    Entry {
        name: "alb-ingress-group",
        paths: &["annotation:alb.ingress.kubernetes.io/group.name"],
        when: &[HAS_ADDRESS, IS_ALB],
        ..INGRESS
    },
    // The annotation takes precedence over the field, and the class may move between them.
    Entry {
        name: "alb-ingress-class-annotation",
        paths: &["annotation:kubernetes.io/ingress.class"],
        when: &[HAS_ADDRESS, IS_ALB, "$old || spec.ingressClassName && spec.ingressClassName != {$new}"],
        unless_new: &["!$new && spec.ingressClassName == {$old}"],
        ..INGRESS
    },
    Entry {
        name: "alb-ingress-class",
        paths: &["spec.ingressClassName"],
        when: &[HAS_ADDRESS, IS_ALB, "$old && $new"],
        unless: &["annotation:kubernetes.io/ingress.class"],
        ..INGRESS
    },
    // The GCE controller reads only the annotation, whose default is `gce` while `ingressClassName` is absent.
    Entry {
        name: "gce-ingress-class-annotation",
        paths: &["annotation:kubernetes.io/ingress.class"],
        when: &[HAS_ADDRESS, IS_GCE],
        unless: &[HAS_GCE_STATIC_ADDRESS, "!$old && $new == gce"],
        unless_new: &["$old == gce && !$new && !spec.ingressClassName"],
        ..INGRESS
    },
    Entry {
        name: "gce-ingress-class",
        paths: &["spec.ingressClassName"],
        when: &[HAS_ADDRESS, IS_GCE, "$new"],
        unless: &[HAS_GCE_STATIC_ADDRESS],
        unless_new: &["annotation:kubernetes.io/ingress.class"],
        ..INGRESS
    },
    Entry {
        name: "released-volume",
        kind: "PersistentVolume",
        requesters: NOT_OPERATORS,
        paths: &["spec.persistentVolumeReclaimPolicy"],
        when: &["$new == Delete", "status.phase == Released || status.phase == Failed"],
        destroys: Some("its volume immediately, because no PVC uses it"),
        ..Entry::DEFAULT
    },
    Entry {
        name: "orphaned-snapshot-content",
        kind: "VolumeSnapshotContent.snapshot.storage.k8s.io",
        requesters: NOT_OPERATORS,
        paths: &["spec.deletionPolicy"],
        when: &["$new == Delete"],
        test: Some(SnapshotDeleted),
        destroys: Some("the only protection of a snapshot whose VolumeSnapshot is deleted"),
        ..Entry::DEFAULT
    },
    Entry {
        name: "pem-value",
        keys: &["*"],
        allow_removal: true,
        when: &["$old|pem && !$new|pem"],
        destroys: Some("a certificate or a private key"),
        reason: Some("The new value is empty or not PEM"),
        ..SECRET
    },
    Entry {
        name: "encryption-key",
        keys: &["*encryption*key*", "*master*key*", "*fernet*"],
        destroys: Some("a key on which encrypted data or derived keys depend"),
        ..SECRET
    },
    Entry {
        name: "generated-password",
        keys: &["*password*"],
        test: Some(GeneratedDatabasePassword),
        destroys: Some("a password that clients or the data on a PVC may still require"),
        reason: Some("The chart generated the new value"),
        ..SECRET
    },
    // EKS itself removes the role of a deleted node group.
    Entry {
        name: "aws-auth-nodes",
        kind: "ConfigMap",
        objects: Some("metadata.name == aws-auth && metadata.namespace == kube-system"),
        requesters: NOT_OPERATORS,
        paths: &["data.mapRoles"],
        test: Some(RemovesNodeRole),
        destroys: Some("the access of nodes to the cluster"),
        ..Entry::DEFAULT
    },
    // Kubernetes rewrites the rules of an aggregated role.
    Entry {
        name: "default-role-rules",
        paths: &["rules"],
        unless: &["aggregationRule"],
        test: Some(RemovesPermission),
        ..DEFAULT_ROLE
    },
    Entry { name: "default-role-aggregation", paths: &["aggregationRule"], when: &["!$old"], ..DEFAULT_ROLE },
    Entry {
        name: "default-role-selectors",
        paths: &["aggregationRule.clusterRoleSelectors"],
        test: Some(RemovesItem),
        ..DEFAULT_ROLE
    },
    Entry { name: "autoscaled-deployment", kind: "Deployment.apps", ..AUTOSCALED },
    Entry { name: "autoscaled-stateful-set", kind: "StatefulSet.apps", ..AUTOSCALED },
];
