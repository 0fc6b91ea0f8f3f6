//! Finds the fields that an update changes although an entry of `frozenFields` forbids it.

use std::collections::BTreeMap;

use super::field_tests::run_test;
use super::requester_role::has_role;
use crate::changeset::bodies::{Bodies, get_declared_bodies};
use crate::changeset::object_change::ObjectChange;
use crate::definitions::FrozenFields;
use crate::domain::EvaluationMode;
use crate::expr::{ObjectView, Scope, Step, evaluate_condition};
use crate::model::object::Object;
use crate::ownership::placement::index_by_key;
use crate::util::audit::AuditKey;
use crate::util::json::Json;
use crate::util::limits;
use crate::util::text::matches_wildcard;

/// A forbidden change of one field.
pub struct FieldChange<'a> {
    pub definition: &'a FrozenFields<'a>,
    /// The path of the field, in which a list item is named by its key.
    pub path: String,
    /// The field's key in its map, if the definition has `keys`.
    pub key: Option<String>,
    /// The canonical JSON before the update. It is empty for an absent or empty value.
    pub old: String,
    /// The same after the update.
    pub new: String,
    /// Whether `new` is predicted from a Helm manifest.
    pub is_predicted: bool,
}

/// One field before and after an update.
struct FieldPair<'a> {
    path: String,
    key: Option<String>,
    old: Option<Json<'a>>,
    new: Option<Json<'a>>,
}

/// Returns the fields that `change` alters although an entry for which `is_selected` is true forbids that.
pub fn find_field_changes<'a>(
    change: &ObjectChange<'a>,
    is_selected: fn(&FrozenFields<'_>) -> bool,
) -> Vec<FieldChange<'a>> {
    let Some((stored, _)) = change.as_update() else { return Vec::new() };
    let mut definitions: Vec<&'a FrozenFields<'a>> = Vec::new();
    let mut read_fields: Vec<&str> = Vec::new();
    for definition in change.settings.list_frozen_fields() {
        if is_selected(definition)
            && applies_to(definition, change, stored)
            && let Some(declared) = get_declared_bodies(change)
            && !select_changed_fields(change, definition, declared).is_empty()
        {
            definitions.push(definition);
            read_fields.extend(definition.list_read_fields());
        }
    }
    if definitions.is_empty() {
        return Vec::new();
    }
    let Some(bodies) = Bodies::from_change(change, &read_fields) else { return Vec::new() };
    let [old, new] = bodies.to_objects();
    let is_predicted = matches!(bodies, Bodies::Predicted { .. });
    let mut changes: Vec<FieldChange<'a>> = Vec::new();
    for definition in definitions {
        for field in select_changed_fields(change, definition, [old.json, new.json]) {
            if let Some([old_text, new_text]) = compare_values(change, definition, &field)
                && satisfies_conditions(definition, [&old, &new], [&old_text, &new_text])
                && definition
                    .test
                    .is_none_or(|test| run_test(test, change, &old, field.key.as_deref(), [field.old, field.new]))
            {
                let FieldPair { path, key, .. } = field;
                changes.push(FieldChange { definition, path, key, old: old_text, new: new_text, is_predicted });
            }
        }
    }
    changes
}

/// Returns whether `definition` applies to `change`, as far as the metadata and the requester show.
fn applies_to(definition: &FrozenFields<'_>, change: &ObjectChange<'_>, stored: &Object<'_>) -> bool {
    stored.has_kind(definition.kind)
        && !(definition.warn_only && change.mode == EvaluationMode::ReleaseSecret)
        && (definition.objects.is_none() || ObjectView::new(stored).satisfies(definition.objects))
        && (definition.requesters.is_empty() || definition.requesters.iter().any(|role| has_role(change, *role)))
}

/// Returns the canonical old and new value of `field`, or `None` unless they differ in a way that `definition` forbids.
fn compare_values(
    change: &ObjectChange<'_>,
    definition: &FrozenFields<'_>,
    field: &FieldPair<'_>,
) -> Option<[String; 2]> {
    // Go clients drop empty values and add them again arbitrarily.
    let [old, new] = [field.old, field.new].map(|side| side.filter(|value| !value.is_null() && !value.is_empty()));
    if definition.once_set && old.is_none() || definition.allow_removal && field.new.is_none() {
        return None;
    }
    let [Some(old_text), Some(new_text)] = [old, new].map(|side| side.map_or(Some(String::new()), Json::to_canonical))
    else {
        change.add_audit_note(AuditKey::Unchecked, "a frozen value is nested too deeply");
        return None;
    };
    (old_text != new_text).then_some([old_text, new_text])
}

/// Returns whether the old and the new object meet the conditions of `definition`. `values` are canonical JSON.
fn satisfies_conditions(definition: &FrozenFields<'_>, [old, new]: [&Object<'_>; 2], values: [&str; 2]) -> bool {
    let [old_value, new_value] =
        values.map(|json| Json::from_validated(json.as_bytes()).as_text().unwrap_or(json.into()));
    let evaluate = |condition: &&str, object: &Object<'_>| {
        let view = ObjectView::new(object);
        evaluate_condition(condition, Scope { compared: Some((&old_value, &new_value)), ..view.scope() })
    };
    definition.when.iter().all(|condition| evaluate(condition, old))
        && !definition.unless.iter().any(|condition| evaluate(condition, old))
        && definition.when_new.iter().all(|condition| evaluate(condition, new))
        && !definition.unless_new.iter().any(|condition| evaluate(condition, new))
}

/// Returns the fields of `definition` whose text differs between `old` and `new`.
fn select_changed_fields<'b>(
    change: &ObjectChange<'_>,
    definition: &FrozenFields<'_>,
    [old, new]: [Json<'b>; 2],
) -> Vec<FieldPair<'b>> {
    let mut selected: Vec<FieldPair<'b>> = Vec::new();
    for path in definition.parse_paths() {
        let mut fields = vec![FieldPair { path: String::new(), key: None, old: Some(old), new: Some(new) }];
        for step in path.into_steps() {
            fields = fields.iter().flat_map(|field| select_children(change, field, step)).collect();
            fields.retain(|field| field.old != field.new);
        }
        if definition.keys.is_empty() {
            selected.extend(fields);
        } else {
            selected.extend(fields.iter().flat_map(|map| select_changed_members(map, definition.keys)));
        }
    }
    selected
}

/// Returns the members of `map` whose key matches one of `patterns` and whose text changes.
fn select_changed_members<'b>(map: &FieldPair<'b>, patterns: &[&str]) -> Vec<FieldPair<'b>> {
    let mut members: BTreeMap<String, [Option<Json<'b>>; 2]> = BTreeMap::new();
    for (key, value) in map.old.unwrap_or_default().entries().take(limits::MAX_ENTRIES) {
        members.insert(key.into_owned(), [Some(value), None]);
    }
    for (key, value) in map.new.unwrap_or_default().entries().take(limits::MAX_ENTRIES) {
        members.entry(key.into_owned()).or_default()[1] = Some(value);
    }
    let mut changed: Vec<FieldPair<'b>> = Vec::new();
    for (key, [old, new]) in members {
        let lower_case_key = key.to_ascii_lowercase();
        if old != new && patterns.iter().any(|pattern| matches_wildcard(&pattern.to_ascii_lowercase(), &lower_case_key))
        {
            changed.push(FieldPair { path: Step::Member(&key).append_to(&map.path), key: Some(key), old, new });
        }
    }
    changed
}

fn select_children<'b>(change: &ObjectChange<'_>, parent: &FieldPair<'b>, step: Step<'_>) -> Vec<FieldPair<'b>> {
    let old = apply_step(parent.old, step);
    let new = apply_step(parent.new, step);
    if old.len().max(new.len()) > limits::MAX_ENTRIES {
        change.add_audit_note(AuditKey::Unchecked, "a frozen list has too many entries");
        return Vec::new();
    }
    if let Step::KeyedBy(key) = step {
        // Adding or removing an item changes no field of it.
        let new_by_key = index_by_key(&new, key);
        let mut children: Vec<FieldPair<'b>> = Vec::new();
        for (name, old) in index_by_key(&old, key) {
            let new = new_by_key.get(&name).copied().flatten();
            if old.is_some() && new.is_some() {
                children.push(FieldPair { path: Step::Where(key, &name).append_to(&parent.path), key: None, old, new });
            }
        }
        return children;
    }
    if old.len() > 1 || new.len() > 1 {
        change.add_audit_note(AuditKey::Unchecked, "a frozen path matches several entries");
        return Vec::new();
    }
    vec![FieldPair {
        path: step.append_to(&parent.path),
        key: None,
        old: old.first().copied(),
        new: new.first().copied(),
    }]
}

fn apply_step<'b>(value: Option<Json<'b>>, step: Step<'_>) -> Vec<Json<'b>> {
    let mut selected: Vec<Json<'b>> = Vec::new();
    if let Some(value) = value {
        step.select_into(value, &mut selected);
    }
    selected
}
