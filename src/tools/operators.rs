//! The built-in entries for operators that are not deploy tools.

use crate::definitions::{ControllerKinds, MarkerDefinition, TargetKind, ValueChoice};

/// The built-in exceptions to `controller-takeover`.
pub const CONTROLLER_KINDS: ControllerKinds<'static> = ControllerKinds {
    // Cluster API moves a Machine between live MachineSets, with a different field manager than the one that created it.
    movable: &["MachineSet.cluster.x-k8s.io"],
    // Two resources of such a kind alternately take over one Secret, with the same field manager.
    exclusive: &["Certificate.cert-manager.io", "ExternalSecret.external-secrets.io"],
    ordinary: &[],
};

/// Name patterns for the service accounts of autoscalers. Kubernetes' own autoscaler is already exempt.
pub const AUTOSCALERS: &[&str] = &["*keda-operator", "*autoscaler*"];

/// The labels and annotations of tools that copy ownership metadata without setting a controller reference.
pub const COPY_MARKERS: &[MarkerDefinition<'static>] = &[
    MarkerDefinition::new("crossplane.io/claim-name"),
    MarkerDefinition::new("reconcile.external-secrets.io/data-hash"),
    MarkerDefinition::new("clustersecret.io/created-by"),
    MarkerDefinition::new("vcluster.loft.sh/object-name"),
    MarkerDefinition::new("mirror.linkerd.io/mirrored-service"),
    MarkerDefinition::new("gateway.istio.io/managed"),
    MarkerDefinition::new("istio.io/tag"),
    MarkerDefinition::new("topology.cluster.x-k8s.io/owned"),
];

/// The labels and annotations that contain the version of a CRD. The first one that both the old and the new CRD have
/// is compared, so the most specific come first.
pub const VERSION_MARKERS: &[MarkerDefinition<'static>] = &[
    MarkerDefinition::new("gateway.networking.k8s.io/bundle-version"),
    MarkerDefinition::new("operator.prometheus.io/version"),
    MarkerDefinition::new("app.kubernetes.io/version"),
];

/// The kinds for which a controller writes a Secret.
pub const TARGET_KINDS: &[TargetKind<'static>] = &[
    TargetKind {
        kind: "Certificate.cert-manager.io",
        enabled: true,
        versions: &["v1"],
        secret: &[ValueChoice::new("{spec.secretName}")],
        unless: None,
    },
    TargetKind {
        kind: "ExternalSecret.external-secrets.io",
        enabled: true,
        versions: &["v1", "v1beta1"],
        secret: &[ValueChoice::new("{spec.target.name}"), ValueChoice::new("{metadata.name}")],
        unless: Some("spec.target.creationPolicy == Merge || spec.target.creationPolicy == None"),
    },
    TargetKind {
        kind: "SealedSecret.bitnami.com",
        enabled: true,
        versions: &["v1alpha1"],
        secret: &[ValueChoice::new("{metadata.name}")],
        unless: Some("annotation:sealedsecrets.bitnami.com/patch == true"),
    },
];

/// The custom kinds that commonly replace a Deployment or a StatefulSet.
pub const CUSTOM_WORKLOAD_KINDS: &[&str] = &[
    "Rollout.argoproj.io",
    "Service.serving.knative.dev",
    "DeploymentConfig.apps.openshift.io",
    "CloneSet.apps.kruise.io",
    "StatefulSet.apps.kruise.io",
];
