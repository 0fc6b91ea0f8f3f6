//! The immutable fields of built-in kinds that a rename or a new chart often changes.

use ownership_guard::kubernetes::format_qualified_kind;
use ownership_guard::text::sanitize_text;
use ownership_guard::{Action, ObjectName, PluginRule};
use serde_json::Value;

use crate::findings::Finding;
use crate::input::parse_quantity;

const SELECTOR_POINTER: &str = "/spec/selector";
const POD_SPEC_POINTER: &str = "/spec/template/spec";
const STORAGE_POINTER: &str = "/spec/resources/requests/storage";

/// The JSON pointers of the immutable fields of each `Kind.group`.
const IMMUTABLE_FIELDS: [(&str, &[&str]); 11] = [
    ("Deployment.apps", &[SELECTOR_POINTER]),
    ("DaemonSet.apps", &[SELECTOR_POINTER]),
    ("ReplicaSet.apps", &[SELECTOR_POINTER]),
    (
        "StatefulSet.apps",
        &[SELECTOR_POINTER, "/spec/serviceName", "/spec/podManagementPolicy", "/spec/volumeClaimTemplates"],
    ),
    ("Job.batch", &["/spec/template/metadata/labels", POD_SPEC_POINTER]),
    ("Service", &["/spec/clusterIP"]),
    ("PersistentVolumeClaim", &["/spec/storageClassName", "/spec/accessModes", "/spec/volumeName", "/spec/volumeMode"]),
    ("Secret", &["/type"]),
    ("RoleBinding.rbac.authorization.k8s.io", &["/roleRef"]),
    ("ClusterRoleBinding.rbac.authorization.k8s.io", &["/roleRef"]),
    ("StorageClass.storage.k8s.io", &["/provisioner", "/parameters", "/reclaimPolicy", "/volumeBindingMode"]),
];

/// Describes the first immutable field of `stored` that `manifest` changes. The text completes a sentence that starts
/// with the object's name.
pub fn describe_change(name: &ObjectName, stored: &Value, manifest: &Value) -> Option<String> {
    let kind = format_qualified_kind(&name.group, &name.kind);
    let get_values = |pointer: &str| stored.pointer(pointer).zip(manifest.pointer(pointer));
    if stored["immutable"] == true
        && ["/data", "/binaryData"].iter().any(|pointer| stored.pointer(pointer) != manifest.pointer(pointer))
    {
        return Some("has immutable: true, and the new manifest has other data".into());
    }
    if kind == "PersistentVolumeClaim"
        && let Some((old, new)) = get_values(STORAGE_POINTER)
        && read_quantity(new) < read_quantity(old)
    {
        let [old, new] = [old, new].map(format_value);
        return Some(format!("requests {old} of storage, which cannot shrink; the new manifest has {new}"));
    }
    let (_, pointers) = IMMUTABLE_FIELDS.iter().find(|(listed_kind, _)| *listed_kind == kind)?;
    for &pointer in *pointers {
        let Some((old, new)) = get_values(pointer) else { continue };
        // A selector gets no defaults, so removing a label is also a change.
        if is_subset(new, old) && (pointer != SELECTOR_POINTER || is_subset(old, new)) {
            continue;
        }
        let path = pointer[1..].replace('/', ".");
        // A pod spec may contain a password, so it is not printed.
        if pointer == POD_SPEC_POINTER {
            return Some(format!("has a {path} that cannot change; the new manifest has another"));
        }
        let [old, new] = [old, new].map(format_value);
        return Some(format!("has {path} {old}, which cannot change; the new manifest has {new}"));
    }
    None
}

/// Returns the finding on the object `name`. `description` is the result of [`describe_change`].
pub fn build_finding(name: &ObjectName, action: Action, description: &str) -> Finding {
    let finding = Finding::from_name(PluginRule::FixedField, action, name.clone(), format!("{name} {description}."));
    let finding = finding.with_advice("To keep the object, make the new manifest match it");
    match &*name.group {
        "apps" | "batch" => finding
            .with_advice("To recreate the workload, delete it first. `check --delete` shows what that also deletes"),
        _ => finding,
    }
}

fn format_value(value: &Value) -> String {
    sanitize_text(&value.to_string())
}

fn read_quantity(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| parse_quantity(value.as_str()?))
}

/// Returns whether `stored` contains every value in `desired`. The API server adds defaults, drops empty values, and
/// normalizes quantities.
fn is_subset(desired: &Value, stored: &Value) -> bool {
    match desired {
        Value::Null => true,
        Value::String(text) if text.is_empty() => true,
        Value::Object(members) => members.iter().all(|(key, value)| match (&**key, value.as_object()) {
            ("requests" | "limits", Some(quantities)) => quantities
                .iter()
                .all(|(resource, quantity)| read_quantity(quantity) == read_quantity(&stored[key][resource])),
            // An object from `--base` has no defaults.
            ("apiVersion" | "kind" | "volumeMode", _) if stored[key].is_null() => true,
            _ => is_subset(value, &stored[key]),
        }),
        Value::Array(items) => {
            let stored_items = stored.as_array().map_or(&[][..], Vec::as_slice);
            items.len() == stored_items.len()
                && items.iter().zip(stored_items).all(|(item, stored_item)| is_subset(item, stored_item))
        }
        _ => desired == stored || stored.is_null() && (*desired == false || *desired == 0),
    }
}
