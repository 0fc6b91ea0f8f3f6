//! The Helm controller of k3s and RKE2. It sets no ownership labels or annotations of its own.

use super::common::{LOCAL_CLUSTER, OWN_NAME, TARGET_NAMESPACE};
use crate::definitions::{
    AccountOf, DeleteDefinition, InventoryDefinition, ReleaseKind, ReleasePart, ResourceKind, Selector,
    SeverityOverride, Sharing, ToolDefinition,
};

// The annotation takes effect with any value, including an empty one.
const UNMANAGED: &str = "metadata.annotations|keys has helmcharts.helm.cattle.io/unmanaged";
const MANAGED: &str = "metadata.annotations|keys lacks helmcharts.helm.cattle.io/unmanaged";

pub const HELM_CHART: ToolDefinition<'static> = ToolDefinition {
    tool: "k3s",
    title: "k3s HelmChart",
    resource: Some(ResourceKind { api_version: "helm.cattle.io/v1", kind: "HelmChart" }),
    inventory: Some(InventoryDefinition { release: true, ..InventoryDefinition::DEFAULT }),
    deletes: Some(DeleteDefinition {
        accounts: &["*:helm-*"],
        service_account: Some("helm-{metadata.name}"),
        reinstalls: Some("spec.failurePolicy != abort"),
        cascades: &["metadata.finalizers[*] has wrangler.cattle.io/on-helm-chart-remove", MANAGED],
        detach: Some(
            r#"{"metadata":{"annotations":{"helmcharts.helm.cattle.io/unmanaged":"true"},"finalizers":null}}"#,
        ),
        ..DeleteDefinition::DEFAULT
    }),
    ..ToolDefinition::DEFAULT
};

pub const HELM_CHART_KIND: ReleaseKind<'static> = ReleaseKind {
    kind: "HelmChart.helm.cattle.io",
    harm: "The k3s install job would install a second release, and nothing would remove the first",
    installed: Some("status.jobName"),
    parts: &[TARGET_NAMESPACE, ReleasePart::new("name", &[OWN_NAME])],
    sharing: Sharing {
        api_version: Some("helm.cattle.io/v1"),
        suspended: Some(UNMANAGED),
        cluster: &[LOCAL_CLUSTER],
        ..Sharing::DEFAULT
    },
    ..ReleaseKind::DEFAULT
};

pub const HELM_JOBS: SeverityOverride<'static> = SeverityOverride {
    name: "k3s",
    reason: "k3s uninstalls a release after a failed operation",
    selectors: &[Selector::from_users(&["system:serviceaccount:kube-system:helm-*"])],
    helm_run: true,
    ..SeverityOverride::DEFAULT
};

/// Outside kube-system, an account named `helm-*` more often belongs to a CI pipeline, so its HelmChart must exist.
pub const HELM_JOBS_IN_OTHER_NAMESPACES: SeverityOverride<'static> = SeverityOverride {
    name: "k3s-other-namespaces",
    selectors: &[Selector::from_users(&["system:serviceaccount:*:helm-*"])],
    account_of: Some(AccountOf {
        resource: ResourceKind { api_version: "helm.cattle.io/v1", kind: "HelmChart" },
        prefix: "helm-",
    }),
    ..HELM_JOBS
};
