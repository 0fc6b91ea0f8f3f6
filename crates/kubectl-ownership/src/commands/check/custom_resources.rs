//! What is known about the effect of deleting a custom resource. Its manifest does not show what its operator has created.

use ownership_guard::kubernetes::format_qualified_kind;
use ownership_guard::text::matches_wildcard;
use ownership_guard::{Object, ObjectName, Settings};
use serde_json::{Value, json};

use super::inputs::has_predictable_prunes;
use crate::input;

/// The kind of a Crossplane definition, without its group.
pub const XRD_KIND: &str = "CompositeResourceDefinition";
const XRD_GROUP: &str = "apiextensions.crossplane.io";

/// The API groups whose kinds are cluster-scoped, and whose CRDs no chart renders because Crossplane installs them itself.
pub const CLUSTER_SCOPED_GROUPS: [&str; 2] = [XRD_GROUP, "pkg.crossplane.io"];

/// Wildcard patterns for the `Kind.group` of custom resources that only configure something. Applying one again restores it.
#[rustfmt::skip]
const STATELESS_KINDS: &[&str] = &[
    // Deploy tools
    "*.source.toolkit.fluxcd.io", "*.notification.toolkit.fluxcd.io", "*.image.toolkit.fluxcd.io", "AppProject.argoproj.io",
    "Rollout.argoproj.io", "*AnalysisTemplate.argoproj.io", "*WorkflowTemplate.argoproj.io",
    // Monitoring
    "*Monitor.monitoring.coreos.com", "PrometheusRule.monitoring.coreos.com", "Probe.monitoring.coreos.com",
    "*Config.monitoring.coreos.com", "VM*Scrape.operator.victoriametrics.com", "VMRule.operator.victoriametrics.com",
    "VMProbe.operator.victoriametrics.com", "GrafanaDashboard.grafana.integreatly.org",
    "GrafanaDatasource.grafana.integreatly.org",
    // Routing and network policy
    "*Route.gateway.networking.k8s.io", "*Policy.gateway.networking.k8s.io", "ReferenceGrant.gateway.networking.k8s.io",
    "*.gateway.envoyproxy.io", "*.traefik.io", "*.traefik.containo.us", "*.networking.istio.io", "*.security.istio.io",
    "*.telemetry.istio.io", "*.policy.linkerd.io", "Cilium*Policy.cilium.io", "*NetworkPolicy.*projectcalico.org",
    "HTTPProxy.projectcontour.io", "DNSEndpoint.externaldns.k8s.io", "NetworkAttachmentDefinition.k8s.cni.cncf.io",
    // Certificates, and Secrets whose source is elsewhere
    "*.cert-manager.io", "*ExternalSecret.external-secrets.io", "*SecretStore.external-secrets.io", "SealedSecret.bitnami.com",
    "SecretProviderClass.secrets-store.csi.x-k8s.io",
    // Admission policy and autoscaling
    "*Policy.kyverno.io", "*Policy.policies.kyverno.io", "PolicyException.*kyverno.io", "*.gatekeeper.sh",
    "*.policies.kubewarden.io", "*.keda.sh", "VerticalPodAutoscaler.autoscaling.k8s.io",
    // Storage configuration
    "VolumeSnapshotClass.snapshot.storage.k8s.io", "Pooler.postgresql.cnpg.io",
];

/// The fields with which operators' resources say that their PVCs outlast them, each with that value.
const RETENTION_FIELDS: [(&str, &str); 6] = [
    ("whenDeleted", "Retain"),
    ("reclaimPolicy", "Retain"),
    ("deletionPolicy", "Retain"),
    ("volumeClaimDeletePolicy", "DeleteOnScaledownOnly"),
    ("keepAfterDeletion", "true"),
    ("deleteClaim", "false"),
];

/// The groups whose operators run a StatefulSet, and leave its PVCs to Kubernetes' retention policy.
const STATEFUL_SET_GROUPS: [&str; 1] = ["monitoring.coreos.com"];

/// Returns whether the effect of deleting `object` is unknown. With `has_base` it is a manifest. Otherwise it is stored, so
/// that its dependents are visible and only a finalizer can have an unknown effect.
pub fn has_unknown_effect(object: &Object<'_>, has_base: bool, settings: &Settings<'_>) -> bool {
    let name = ObjectName::from_object(object);
    if is_described(&name, settings) || is_xrd(&name) {
        return false;
    }
    if !has_base {
        return settings.find_tool_by_resource(&name).is_none()
            && object.json.get_items_at(&["metadata", "finalizers"]).next().is_some();
    }
    let spec = object.json.get("spec").and_then(|spec| input::parse_value(spec.as_bytes()).ok());
    !spec.is_some_and(|spec| requests_storage(&name, &spec, settings) && !retains_storage(&name, &spec))
}

/// Returns whether `name` is of a built-in or stateless kind, or a definition says what its delete does.
fn is_described(name: &ObjectName, settings: &Settings<'_>) -> bool {
    if !name.is_custom() {
        return true;
    }
    let kind = format_qualified_kind(&name.group, &name.kind);
    let mut generators = settings.list_tools().filter_map(|tool| tool.deletes?.generator);
    STATELESS_KINDS.iter().any(|pattern| matches_wildcard(pattern, &kind))
        || settings.find_tool_by_resource(name).is_some_and(has_predictable_prunes)
        || settings.find_data_kind(name).is_some_and(|kind| !kind.matches_any_group())
        || generators.any(|generator| generator.resource.is_kind_of(name))
}

/// Returns whether `name` is a namespaced custom resource that nothing describes, and whose `spec` has a member `storage`.
pub fn requests_storage(name: &ObjectName, spec: &Value, settings: &Settings<'_>) -> bool {
    !name.namespace.is_empty()
        && !is_described(name, settings)
        && settings.find_tool_by_resource(name).is_none()
        && has_member(spec, &|key, _| key == "storage")
}

/// Returns whether the PVCs of the custom resource `name` with `spec` are retained when it is deleted.
pub fn retains_storage(name: &ObjectName, spec: &Value) -> bool {
    if STATEFUL_SET_GROUPS.contains(&&*name.group) {
        return spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] != "Delete";
    }
    // One volume that is not retained is a loss, whatever the others specify.
    let has_retention_field = |expects_retention: bool| {
        has_member(spec, &|key, value| {
            let Some((_, retaining_value)) = RETENTION_FIELDS.iter().find(|(field, _)| *field == key) else {
                return false;
            };
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            text.eq_ignore_ascii_case(retaining_value) == expects_retention
        })
    };
    has_retention_field(true) && !has_retention_field(false)
}

/// Returns whether `value` has, at any depth, a member whose key and value satisfy `predicate`.
fn has_member(value: &Value, predicate: &dyn Fn(&str, &Value) -> bool) -> bool {
    match value {
        Value::Object(members) => {
            members.iter().any(|(key, member)| predicate(key, member) || has_member(member, predicate))
        }
        Value::Array(items) => items.iter().any(|item| has_member(item, predicate)),
        _ => false,
    }
}

fn is_xrd(name: &ObjectName) -> bool {
    name.kind == XRD_KIND && name.group == XRD_GROUP
}

/// Returns the CRDs that Crossplane creates for `definition`, or none if the object `name` is no such definition.
pub fn build_defined_crds(definition: &Value, name: &ObjectName) -> Vec<Value> {
    let spec = &definition["spec"];
    let mut crds: Vec<Value> = Vec::new();
    let Some(group) = spec["group"].as_str().filter(|_| is_xrd(name)) else { return crds };
    let mut versions: Vec<Value> = Vec::new();
    for version in spec["versions"].as_array().into_iter().flatten() {
        versions
            .push(json!({"name": version["name"], "served": version["served"], "storage": version["referenceable"]}));
    }
    let is_v1 = definition["apiVersion"].as_str().is_some_and(|api_version| api_version.ends_with("/v1"));
    let is_namespaced = spec["scope"].as_str().map_or(!is_v1, |scope| scope == "Namespaced");
    let composite_scope = if is_namespaced { "Namespaced" } else { "Cluster" };
    for (names, scope) in [(&spec["names"], composite_scope), (&spec["claimNames"], "Namespaced")] {
        let Some(plural) = names["plural"].as_str() else { continue };
        crds.push(json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {"group": group, "names": names, "scope": scope, "versions": versions},
        }));
    }
    crds
}
