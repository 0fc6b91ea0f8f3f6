//! Flux's `${VARIABLE}` in manifests that were not substituted. Its value is unknown, so it is no evidence of a change.

use std::collections::{BTreeSet, HashSet};

use ownership_guard::rules::Rule;
use ownership_guard::text::matches_wildcard;
use ownership_guard::{ObjectName, ObjectSnapshot, STATEFUL_SET_KIND};
use serde_json::Value;

use super::context::CheckContext;
use super::gap_reasons::UNRESOLVED_VARIABLE;
use super::owners::CheckedOwner;
use super::results::CheckResults;
use super::unresolved_values::{has_variable, iter_variables};
use super::writes::WriteEffects;
use crate::input;

/// Returns whether some values of the variables in `template` make it equal to `name`.
fn may_resolve_to(template: &ObjectName, name: &ObjectName) -> bool {
    let matches_text = |template: &str, text: &str| {
        let mut segments = template.split("${");
        let prefix = segments.next().into_iter();
        let literals: Vec<&str> =
            prefix.chain(segments.map(|rest| rest.split_once('}').unwrap_or_default().1)).collect();
        matches_wildcard(&literals.join("*"), text)
    };
    (&template.kind, &template.group) == (&name.kind, &name.group)
        && matches_text(&template.name, &name.name)
        && matches_text(&template.namespace, &name.namespace)
}

/// Adds to `new_inventory` each object of `owner` that seems removed only because of a variable: it is the only removed
/// object that an added name may denote.
pub fn retain_unresolved_names(
    owner: &CheckedOwner<'_>,
    new_inventory: &mut HashSet<ObjectName>,
    results: &mut CheckResults,
) {
    let old_inventory: HashSet<&ObjectName> = owner.inventory.iter().map(|(_, name)| name).collect();
    let removed: Vec<&ObjectName> =
        old_inventory.iter().copied().filter(|name| !new_inventory.contains(name)).collect();
    let removed_templates: Vec<&ObjectName> = removed.iter().copied().filter(|name| has_variable(name)).collect();
    let mut retained: Vec<ObjectName> = Vec::new();
    for added in new_inventory.iter().filter(|name| !old_inventory.contains(name)) {
        let candidates = if has_variable(added) { &removed } else { &removed_templates };
        let mut matches = candidates.iter().filter(|old| may_resolve_to(added, old) || may_resolve_to(old, added));
        if let (Some(&old), None) = (matches.next(), matches.next()) {
            results.add_object_gap(&UNRESOLVED_VARIABLE, if has_variable(added) { added } else { old });
            results.unresolved_rules.insert(old.clone(), vec![Rule::DataLoss.into(), Rule::DestructiveUpdate.into()]);
            retained.push(old.clone());
        }
    }
    new_inventory.extend(retained);
}

/// Adds a gap for each manifest of `owner` that uses a variable whose value changes, if that may delete something.
pub fn report_changed_variables(
    context: &CheckContext<'_>,
    owner: &CheckedOwner<'_>,
    effects: &WriteEffects,
    results: &mut CheckResults,
) {
    let Some(resource) = &owner.applier.resource else { return };
    let changes = VariableChanges::from_resource(resource, effects);
    if changes.names.is_empty() && !changes.has_other_sources {
        return;
    }
    let settings = context.tool_settings;
    for mut manifest in context.manifests.iter_by_owner(owner.key) {
        owner.applier.assign_namespace(&mut manifest, context.kinds);
        let name = ObjectName::from_object(&manifest.object);
        let may_delete_data = name.has_kind(STATEFUL_SET_KIND)
            || settings.find_data_kind(&name).is_some()
            || settings.find_tool_by_resource(&name).is_some();
        let is_affected = changes.affects_text(&name.name)
            || changes.affects_text(&name.namespace)
            || may_delete_data && changes.affects_text(&String::from_utf8_lossy(manifest.object.json.as_bytes()));
        if is_affected {
            results.add_object_gap(&UNRESOLVED_VARIABLE, &name);
        }
    }
}

/// How a change affects the variables of one Kustomization.
#[derive(Default)]
struct VariableChanges {
    /// The variables whose values change.
    names: BTreeSet<String>,
    /// Whether `substituteFrom` changes, which may change any variable.
    has_other_sources: bool,
}

impl VariableChanges {
    fn from_resource(resource: &ObjectSnapshot, effects: &WriteEffects) -> Self {
        let read_field = |object: &ObjectSnapshot, path: &[&str]| -> Value {
            let field = object.to_object().json.get_at(path);
            field.and_then(|json| input::parse_value(json.as_bytes()).ok()).unwrap_or_default()
        };
        let mut changes = VariableChanges::default();
        let post_build = read_field(resource, &["spec", "postBuild"]);
        if let Some((Some(old), _)) = effects.changed.get(resource.name()) {
            let old_post_build = read_field(old, &["spec", "postBuild"]);
            changes.add_differences(&old_post_build["substitute"], &post_build["substitute"]);
            changes.has_other_sources = old_post_build["substituteFrom"] != post_build["substituteFrom"];
        }
        for source in post_build["substituteFrom"].as_array().into_iter().flatten() {
            let [kind, name] = ["kind", "name"].map(|key| source[key].as_str().unwrap_or_default());
            let source_name = ObjectName::new("v1", kind, &resource.name().namespace, name);
            if let Some((old, new)) = effects.changed.get(&source_name) {
                let old_data = old.as_ref().map(|old| read_field(old, &["data"])).unwrap_or_default();
                changes.add_differences(&old_data, &read_field(new, &["data"]));
            }
        }
        changes
    }

    /// Adds the keys whose values differ between the maps `old` and `new`.
    fn add_differences(&mut self, old: &Value, new: &Value) {
        let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
        self.names.extend(keys.filter(|key| old[key] != new[key]).cloned());
    }

    fn affects_text(&self, text: &str) -> bool {
        iter_variables(text).any(|expression| {
            // An operator may follow the name, as in `${NAME:=default}`.
            let name =
                expression.split(|character: char| character != '_' && !character.is_ascii_alphanumeric()).next();
            self.has_other_sources || name.is_some_and(|name| self.names.contains(name))
        })
    }
}
