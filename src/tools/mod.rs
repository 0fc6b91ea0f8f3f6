//! The built-in tool definitions, one file per tool. They are constants, because every request runs in a new Wasm
//! instance.

mod argo_cd;
mod cloudwatch;
mod cluster_api;
mod common;
mod config_sync;
mod crossplane;
mod data_kinds;
mod destructive_fields;
mod fleet;
mod flux;
mod flux_operator;
mod helm;
mod k3s;
mod kapp;
mod olm;
mod operators;
mod orkestra;
mod sveltos;
mod velero;

pub use cluster_api::OWNER_LABELS;
pub use data_kinds::{DATA_KINDS, LEAF_KINDS, PVC_KIND};
pub use destructive_fields::DESTRUCTIVE_FIELDS;
pub use operators::{
    AUTOSCALERS, CONTROLLER_KINDS, COPY_MARKERS, CUSTOM_WORKLOAD_KINDS, TARGET_KINDS, VERSION_MARKERS,
};

use crate::definitions::{ReleaseKind, SeverityOverride, ToolDefinition};

/// The built-in tools. An object's ownership claims are listed in this order, and a message names the first.
pub const BUILT_IN_TOOLS: &[ToolDefinition<'static>] = &[
    helm::RELEASE,
    flux::KUSTOMIZATION,
    flux::HELM_RELEASE,
    flux_operator::RESOURCE_SET,
    flux_operator::FLUX_INSTANCE,
    argo_cd::APPLICATION,
    fleet::OBJECT_SET,
    kapp::APP,
    config_sync::APPLY_SET,
    config_sync::INVENTORY,
    cloudwatch::OPERATOR,
    k3s::HELM_CHART,
    kapp::CONTROLLER_APP,
    config_sync::ROOT_SYNC,
    config_sync::REPO_SYNC,
    crossplane::RELEASE,
    crossplane::NAMESPACED_RELEASE,
    crossplane::PROVIDER,
    crossplane::PROVIDER_REVISION,
    crossplane::CONFIGURATION,
    crossplane::CONFIGURATION_REVISION,
    crossplane::DEFINITION,
    olm::CLUSTER_EXTENSION,
];

/// The built-in entries of `releaseKinds`.
pub const RELEASE_KINDS: &[ReleaseKind<'static>] = &[
    orkestra::APPLICATION_GROUP_KIND,
    flux::HELM_RELEASE_KIND,
    flux::LEGACY_HELM_RELEASE_KIND,
    flux::KUSTOMIZATION_KIND,
    argo_cd::APPLICATION_KIND,
    k3s::HELM_CHART_KIND,
    crossplane::RELEASE_KIND,
    crossplane::NAMESPACED_RELEASE_KIND,
    fleet::GIT_REPO_KIND,
    fleet::HELM_OP_KIND,
    fleet::BUNDLE_KIND,
    cluster_api::HELM_CHART_PROXY_KIND,
    sveltos::CLUSTER_PROFILE_KIND,
    sveltos::PROFILE_KIND,
];

/// The built-in entries of `soften`.
pub const SEVERITY_OVERRIDES: &[SeverityOverride<'static>] = &[
    flux::HELM_CONTROLLER_OPERATIONS,
    k3s::HELM_JOBS,
    k3s::HELM_JOBS_IN_OTHER_NAMESPACES,
    velero::RESTORES,
    argo_cd::TRACKING_ID_ADDED,
    flux_operator::ADOPTION,
];
