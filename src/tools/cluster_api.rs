//! Cluster API: the label by which objects belong to a Cluster, and its add-on provider for Helm.

use super::common::DEFAULT_NAME;
use crate::definitions::{ReleaseKind, ReleasePart, ResourceKind, Sharing, ValueChoice};

/// The labels that name an indirect owner in the same namespace, each with the kind of that owner. The owners in between
/// are a provider's kinds, which are often not granted.
pub const OWNER_LABELS: &[(&str, ResourceKind<'static>)] =
    &[("cluster.x-k8s.io/cluster-name", ResourceKind { api_version: "cluster.x-k8s.io/v1beta2", kind: "Cluster" })];

pub const HELM_CHART_PROXY_KIND: ReleaseKind<'static> = ReleaseKind {
    kind: "HelmChartProxy.addons.cluster.x-k8s.io",
    harm: "Cluster API would uninstall the release from every selected cluster, and reinstall it",
    installed: Some(
        "status.matchingClusters && status.conditions[type=HelmReleaseProxiesReady] && \
         status.conditions[type=HelmReleaseProxiesReady].reason != HelmInstallOrUpgradeFailed",
    ),
    unless: Some("spec.reconcileStrategy == InstallOnce"),
    parts: &[
        ReleasePart::new("namespace", &[ValueChoice::new("{spec.namespace}"), DEFAULT_NAME]),
        ReleasePart::new("name", &[ValueChoice::new("{spec.releaseName}"), ValueChoice::new("(generated)")]),
        ReleasePart::new("chart", &[ValueChoice::new("{spec.chartName}")]),
        ReleasePart::new("chart", &[ValueChoice::new("{spec.repoURL}")]),
    ],
    sharing: Sharing {
        cluster: &[ValueChoice::new("100/{entry.namespace}/{entry.name}")],
        for_each: Some("status.matchingClusters[*]"),
        ..Sharing::DEFAULT
    },
    ..ReleaseKind::DEFAULT
};
