//! The state that a cluster adds to the manifests of `--base`. Each assumption favors the greater data loss.

use ownership_guard::text::{matches_wildcard, sanitize_text};
use ownership_guard::{InventoryDefinition, ObjectName, STATEFUL_SET_KIND, Settings};
use serde_json::{Value, json};

use super::custom_resources;

const PVC_KIND: &str = "PersistentVolumeClaim";
/// The maximum number of replicas for which PVCs are assumed. It suffices to show the effect on a StatefulSet's PVCs.
const MAX_REPLICAS: u64 = 100;
pub const WORKLOAD_ASSUMPTION: &str = "Each workload that has replicas is ready.";
pub const STATEFUL_SET_ASSUMPTION: &str = "Each replica of a StatefulSet has its bound PVCs.";

/// A wildcard pattern for `Kind.group`, the fields that its controller writes, and the assumption to report. That is empty
/// unless it affects a data loss.
const IN_USE_PATCHES: [(&str, &str, &str); 15] = [
    (
        PVC_KIND,
        r#"{"status":{"phase":"Bound"}}"#,
        "Each PVC is bound, and its volume is not retained unless the base says so.",
    ),
    ("Service", r#"{"status":{"loadBalancer":{"ingress":[{}]}}}"#, "Each LoadBalancer Service has its address."),
    ("Ingress.networking.k8s.io", r#"{"status":{"loadBalancer":{"ingress":[{}]}}}"#, "Each Ingress has its address."),
    (
        "VolumeSnapshot.snapshot.storage.k8s.io",
        r#"{"metadata":{"finalizers":["snapshot.storage.kubernetes.io/volumesnapshot-bound-protection"]}}"#,
        "Each snapshot has been taken, and is not retained.",
    ),
    (
        "VolumeGroupSnapshot.groupsnapshot.storage.k8s.io",
        r#"{"metadata":{"finalizers":["groupsnapshot.storage.kubernetes.io/volumegroupsnapshot-bound-protection"]}}"#,
        "Each snapshot has been taken, and is not retained.",
    ),
    ("Deployment.apps", READY_REPLICA_PATCH, ""),
    (STATEFUL_SET_KIND, READY_REPLICA_PATCH, ""),
    ("DaemonSet.apps", r#"{"status":{"numberReady":1}}"#, ""),
    ("*.upbound.io", CROSSPLANE_PATCH, CROSSPLANE_ASSUMPTION),
    ("*.crossplane.io", CROSSPLANE_PATCH, CROSSPLANE_ASSUMPTION),
    ("CustomResourceDefinition.*", r#"{"status":{"conditions":[{"type":"Established","status":"True"}]}}"#, ""),
    ("Kustomization.kustomize.toolkit.fluxcd.io", r#"{"metadata":{"finalizers":["finalizers.fluxcd.io"]}}"#, ""),
    (
        "HelmRelease.helm.toolkit.fluxcd.io",
        r#"{"metadata":{"finalizers":["finalizers.fluxcd.io"]},"status":{"history":[{"status":"deployed"}]}}"#,
        "",
    ),
    ("Application.argoproj.io", r#"{"status":{"history":[{}]}}"#, ""),
    (
        "HelmChart.helm.cattle.io",
        r#"{"metadata":{"finalizers":["wrangler.cattle.io/on-helm-chart-remove"]},"status":{"jobName":"-"}}"#,
        "",
    ),
];
const READY_REPLICA_PATCH: &str = r#"{"status":{"readyReplicas":1}}"#;
const CROSSPLANE_PATCH: &str = r#"{"metadata":{"finalizers":["finalizer.managedresource.crossplane.io"]}}"#;
const CROSSPLANE_ASSUMPTION: &str = "Each Crossplane managed resource exists in the cloud.";

/// Adds the fields that show `object` to be in use. Returns the assumption if it affects a data loss.
pub fn mark_in_use(object: &mut Value, kind: &str) -> Option<&'static str> {
    let (_, patch, assumption) = IN_USE_PATCHES.iter().find(|(pattern, ..)| matches_wildcard(pattern, kind))?;
    if *patch == READY_REPLICA_PATCH && object["spec"]["replicas"] == 0 {
        return None;
    }
    merge_patch(object, serde_json::from_str(patch).expect("the table holds JSON"));
    if let Some(finalizer) = find_load_balancer_finalizer(object, kind) {
        merge_patch(object, json!({"metadata": {"finalizers": [finalizer]}}));
    }
    Some(*assumption).filter(|assumption| !assumption.is_empty())
}

/// Returns the finalizer of the load balancer controller that `object` selects, if the rules identify it by that finalizer.
fn find_load_balancer_finalizer(object: &Value, kind: &str) -> Option<&'static str> {
    let get_annotation = |key: &str| object["metadata"]["annotations"][key].as_str().unwrap_or_default();
    let selects_aws_controller = object["spec"]["loadBalancerClass"] == "service.k8s.aws/nlb"
        || matches!(get_annotation("service.beta.kubernetes.io/aws-load-balancer-type"), "external" | "nlb-ip");
    let selects_gce_controller = matches!(get_annotation("kubernetes.io/ingress.class"), "gce" | "gce-internal");
    match kind {
        "Service" if selects_aws_controller => Some("service.k8s.aws/resources"),
        "Ingress.networking.k8s.io" if selects_gce_controller => Some("networking.gke.io/ingress-finalizer-V2"),
        _ => None,
    }
}

/// Merges `patch` into `object`. Arrays are concatenated.
fn merge_patch(object: &mut Value, patch: Value) {
    match (object, patch) {
        (Value::Object(members), Value::Object(patch)) => {
            for (key, value) in patch {
                merge_patch(members.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(items), Value::Array(patch)) => items.extend(patch),
        (object, patch) => *object = patch,
    }
}

/// Writes `objects` to the inventory of `resource`, in the format of its controller. The inventory of a resource that
/// drives Helm gets only `storage_namespace`.
pub fn write_inventory(
    resource: &mut Value,
    inventory: &InventoryDefinition<'_>,
    objects: &[(String, ObjectName)],
    storage_namespace: Option<&str>,
) {
    let build_entry = |(api_version, ObjectName { group, kind, namespace, name }): &(String, ObjectName)| {
        let version = api_version.rsplit('/').next();
        match inventory.format {
            Some(_) => json!({"id": format!("{namespace}_{}_{group}_{kind}", name.replace(':', "__")), "v": version}),
            None => json!({"group": group, "version": version, "kind": kind, "namespace": namespace, "name": name}),
        }
    };
    let status_patch = match inventory.entries.and_then(|path| path.strip_suffix("[*]")) {
        Some(path) if !inventory.release => {
            path.rsplit('.').fold(objects.iter().map(build_entry).collect(), |inner: Value, key| json!({key: inner}))
        }
        _ => json!({"status": {"storageNamespace": storage_namespace}}),
    };
    merge_patch(resource, status_patch);
}

/// Returns the PVCs that controllers create for `object`, each with the assumption to report.
pub fn build_generated_pvcs(object: &Value, name: &ObjectName, settings: &Settings<'_>) -> Vec<(Value, String)> {
    let build_pvc = |pvc_name: String, spec: &Value, is_owned: bool| {
        let owners = if is_owned { vec![build_owner_reference(object, name)] } else { Vec::new() };
        let metadata = json!({"name": pvc_name, "namespace": name.namespace, "ownerReferences": owners});
        json!({"apiVersion": "v1", "kind": PVC_KIND, "metadata": metadata, "spec": spec})
    };
    let spec = &object["spec"];
    let mut pvcs = Vec::new();
    if name.has_kind(STATEFUL_SET_KIND) {
        let first_ordinal = spec["ordinals"]["start"].as_u64().unwrap_or(0);
        let replica_count = spec["replicas"].as_u64().unwrap_or(1).min(MAX_REPLICAS);
        let is_owned = spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete";
        for template in spec["volumeClaimTemplates"].as_array().into_iter().flatten() {
            let template_name = template["metadata"]["name"].as_str().unwrap_or_default();
            for ordinal in first_ordinal..first_ordinal.saturating_add(replica_count) {
                let pvc = build_pvc(format!("{template_name}-{}-{ordinal}", name.name), &template["spec"], is_owned);
                pvcs.push((pvc, STATEFUL_SET_ASSUMPTION.into()));
            }
        }
    } else if custom_resources::requests_storage(name, spec, settings) {
        let assumption =
            format!("A {} that requests storage owns bound PVCs, shown as NAME-*.", sanitize_text(&name.kind));
        let is_owned = !custom_resources::retains_storage(name, spec);
        pvcs.push((build_pvc(format!("{}-*", name.name), &Value::Null, is_owned), assumption));
    }
    pvcs
}

/// Returns the CRDs that a controller creates for `object`, which owns them.
pub fn build_generated_crds(object: &Value, name: &ObjectName) -> Vec<Value> {
    let mut crds: Vec<Value> = custom_resources::build_defined_crds(object, name);
    for crd in &mut crds {
        crd["metadata"]["ownerReferences"] = json!([build_owner_reference(object, name)]);
    }
    crds
}

fn build_owner_reference(object: &Value, name: &ObjectName) -> Value {
    json!({"apiVersion": object["apiVersion"], "kind": name.kind, "name": name.name, "uid": object["metadata"]["uid"]})
}

/// Returns a deterministic uid for an object of the base.
pub fn build_uid(kind: &str, namespace: &str, name: &str) -> String {
    [kind, namespace, name].join("/")
}
