//! Finds the values of a manifest that its deploy tool does not apply literally, such as a SOPS-encrypted value. They are
//! no evidence of a destructive update.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ownership_guard::{Object, ObjectName};
use serde_json::Value;

use super::applier::Applier;
use crate::input;

/// The substrings that mark a whole value as unknown: SOPS's ciphertext, the masks of `flux build`, flux-local and Argo CD,
/// and an inline reference of argocd-vault-plugin.
const OPAQUE_MARKERS: [&str; 5] = ["ENC[AES256_GCM,", "**SOPS**", "..PLACEHOLDER", "++++++++", "<path:"];

/// With this annotation, argocd-vault-plugin replaces every `<name>`.
const VAULT_PATH_ANNOTATION: &str = "avp.kubernetes.io/path";

/// Compares the values of one object before and after an update.
struct PlaceholderFilter {
    is_secret: bool,
    has_vault_path: bool,
    /// Whether the old object is a manifest too, so that its placeholders are also unresolved.
    has_base: bool,
}

/// Returns `new` with the value from `old` wherever a placeholder makes the two incomparable, or `None` if none does.
pub fn revert_placeholders(old: &Value, new: &Value, has_base: bool) -> Option<Value> {
    let filter = PlaceholderFilter {
        is_secret: new["kind"] == "Secret",
        has_vault_path: new["metadata"]["annotations"][VAULT_PATH_ANNOTATION].is_string(),
        has_base,
    };
    let mut reverted = new.clone();
    filter.revert(old, &mut reverted);
    (reverted != *new).then_some(reverted)
}

impl PlaceholderFilter {
    fn revert(&self, old: &Value, new: &mut Value) {
        match new {
            Value::Object(members) => members.retain(|key, member| {
                self.revert(&old[key], member);
                !member.is_null()
            }),
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.revert(&old[index], item);
                }
            }
            _ => {
                let placeholders = self.list_placeholders(new);
                if (self.has_base || !placeholders.is_empty()) && placeholders != self.list_placeholders(old) {
                    *new = old.clone();
                }
            }
        }
    }

    /// Returns the placeholders in the string `value`. In a Secret they may be encoded in base64.
    fn list_placeholders(&self, value: &Value) -> BTreeSet<String> {
        let text = value.as_str().unwrap_or_default();
        let mut placeholders = self.parse_placeholders(text);
        if self.is_secret
            && let Ok(bytes) = STANDARD.decode(text)
            && let Ok(decoded) = str::from_utf8(&bytes)
        {
            placeholders.extend(self.parse_placeholders(decoded));
        }
        placeholders
    }

    /// Returns the name of each `${name}` in `text`, or all of `text` if it is encrypted, masked or a reference.
    fn parse_placeholders(&self, text: &str) -> BTreeSet<String> {
        let is_vals_reference = text.starts_with("ref+") && text.contains("://");
        let is_vault_reference = self.has_vault_path && text.contains('<') && text.contains('>');
        if is_vals_reference || is_vault_reference || OPAQUE_MARKERS.iter().any(|marker| text.contains(marker)) {
            return BTreeSet::from([text.to_owned()]);
        }
        iter_variables(text).map(str::to_owned).collect()
    }
}

/// Returns `new` with the value from `old` in each field that the controller of `applier` is configured not to update, or
/// `None` if there is no such field. Such a manifest often has an empty value that an operator fills in.
pub fn revert_ignored_fields(applier: &Applier<'_>, old: &Object<'_>, new: &Object<'_>) -> Option<Value> {
    let resource = applier.resource.as_ref()?.to_object();
    let mut reverted = input::parse_value(new.json.as_bytes()).ok()?;
    let stored = input::parse_value(old.json.as_bytes()).ok()?;
    if applier.query_deployer(|deployer| deployer.skips_updates_of(new)) == Some(true) {
        return Some(stored);
    }
    // The status lists every object of the owner.
    let spec = input::parse_value(resource.json.get("spec")?.as_bytes()).ok()?;
    let mut is_reverted = false;
    for pointer in list_ignored_pointers(&spec, &ObjectName::from_object(new)) {
        if let (Some(old_value), Some(new_value)) = (stored.pointer(pointer), reverted.pointer_mut(pointer)) {
            is_reverted |= old_value != new_value;
            *new_value = old_value.clone();
        }
    }
    is_reverted.then_some(reverted)
}

/// Returns the JSON pointers of the fields of the object `name` that the Argo CD Application with `spec` does not sync.
fn list_ignored_pointers<'v>(spec: &'v Value, name: &ObjectName) -> Vec<&'v str> {
    let list_items = |list: &'v Value| list.as_array().into_iter().flatten();
    let mut pointers = Vec::new();
    if !list_items(&spec["syncPolicy"]["syncOptions"]).any(|option| option == "RespectIgnoreDifferences=true") {
        return pointers;
    }
    for entry in list_items(&spec["ignoreDifferences"]) {
        let matches_field = |field: &str, actual: &str, default: &str| {
            let pattern = entry[field].as_str().filter(|pattern| !pattern.is_empty()).unwrap_or(default);
            pattern == "*" || pattern == actual
        };
        if matches_field("group", &name.group, "")
            && matches_field("kind", &name.kind, "")
            && matches_field("namespace", &name.namespace, "*")
            && matches_field("name", &name.name, "*")
        {
            pointers.extend(list_items(&entry["jsonPointers"]).filter_map(Value::as_str));
            // jq expressions and field managers are not evaluated, so they may select any value of a Secret.
            let has_other_selector = entry["jqPathExpressions"].is_array() || entry["managedFieldsManagers"].is_array();
            if has_other_selector && name.has_kind("Secret") {
                pointers.push("/data");
            }
        }
    }
    pointers
}

/// Returns the text between the braces of each `${…}` in `text`.
pub fn iter_variables(text: &str) -> impl Iterator<Item = &str> {
    text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

/// Returns whether the name or the namespace of `name` contains a variable.
pub fn has_variable(name: &ObjectName) -> bool {
    name.name.contains("${") || name.namespace.contains("${")
}
