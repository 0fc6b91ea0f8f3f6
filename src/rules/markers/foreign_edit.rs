//! Fires when kubectl changes fields that the object's owner will revert.
//!
//! Needs lookups: yes.
//!
//! A manual edit lasts only until the owner's next reconcile, sync or upgrade, and the warning says which. There is no
//! warning if the edit only adds a field, if the owner is suspended, if the object opts out of being reconciled or
//! waits to be pruned, or if the owner's resource or Argo CD's annotation `ignore-differences` excludes that field. The
//! policy does not see `kubectl scale`, which writes to a subresource, or `kubectl rollout undo`, which sends no field
//! manager.
//!
//! Example: kubectl-sets-image-under-flux
//!
//! **Remediation.** Make the change in Git or in the chart's values too, or suspend the owner until then.

use crate::changeset::object_change::ObjectChange;
use crate::definitions::IgnoredFields;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, OwnerName, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::domain::EvaluationMode;
use crate::domain::requirements::{MatchPredicate, Operation, WriteSelector};
use crate::domain::transition::ANNOTATION;
use crate::expr::{ObjectView, Scope, read_all_texts, render_template};
use crate::impact::Impact;
use crate::model::helm::Document;
use crate::model::kubernetes::{KUBECTL, LAST_APPLIED_ANNOTATION, is_kubectl};
use crate::model::object::Object;
use crate::ownership::claims::OwnershipClaim;
use crate::ownership::resolver::OwnerStatus;
pub use crate::ownership::resolver::list_reads;
use crate::settings::Settings;
use crate::util::json::Json;
use crate::util::text::{format_name_list, sanitize_text};

/// A path in managed fields, such as `f:spec`, `f:ports`, `k:{"port":80}`.
type FieldPath = Vec<String>;

/// The maximum number of collected fields. It suffices to determine whether any remains after the ignored ones.
const MAX_FIELDS: usize = 100;
const MAX_FIELD_DEPTH: usize = 32;

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    let (old, new) = change.as_update()?;
    if change.mode != EvaluationMode::Write || !is_kubectl(&change.writer.field_manager) {
        return None;
    }
    // Other rules report a change of owner.
    if change.old_claims().is_empty() || change.old_claims() != change.new_claims() {
        return None;
    }
    // If one tool is layered on another, the upper one determines when an edit is reverted.
    for claim in change.old_claims().iter().rev() {
        if claim.definition.edits.is_none() {
            continue;
        }
        let fields = list_edited_fields(claim, old, new);
        if !fields.is_empty() {
            return check_edited_fields(change, claim, fields);
        }
    }
    None
}

/// Returns the fields that the field managers of `claim` own in `old` and no longer own in `new`.
fn list_edited_fields(claim: &OwnershipClaim<'_>, old: &Object<'_>, new: &Object<'_>) -> Vec<FieldPath> {
    let mut fields = Vec::new();
    for (manager, old_set) in old.iter_managed_fields() {
        if !claim.definition.field_managers.contains(&&*manager) {
            continue;
        }
        let new_sets: Vec<Json<'_>> =
            new.iter_managed_fields().filter(|(new_manager, _)| *new_manager == manager).map(|(_, set)| set).collect();
        collect_removed_fields(old_set, &new_sets, &mut Vec::new(), &mut fields);
    }
    fields.retain(|field| {
        field
            .last()
            .and_then(|key| key.strip_prefix("f:"))
            .is_none_or(|key| ![LAST_APPLIED_ANNOTATION, ANNOTATION].contains(&key))
    });
    fields
}

/// Returns a violation if the owner that `claim` names will revert any of the edited `fields`.
fn check_edited_fields<'a>(
    change: &ObjectChange<'a>,
    claim: &OwnershipClaim<'a>,
    mut fields: Vec<FieldPath>,
) -> Option<Violation<'a>> {
    let (old, new) = change.as_update()?;
    let edits = claim.definition.edits?;
    // The tool reads the annotation from its manifest, so one that this edit adds has no effect.
    if let Some(annotation) = edits.ignore_annotation.and_then(|key| old.annotations.get(key)) {
        for pointer in parse_pointers(&annotation) {
            fields.retain(|field| !covers_field(&pointer, field));
        }
    }
    let view = ObjectView::new(new);
    let has_opted_out = edits.opt_out.iter().any(|condition| view.satisfies(Some(condition)));
    if has_opted_out || change.get_owner_status(claim) != OwnerStatus::Exists {
        return None;
    }
    let name = change.get_name();
    let mut revert_timing = edits.undone;
    if let Some(resource) = change.resolver.resources.find_by_claim(claim, Some(&name)).into_option() {
        let entries = change.resolver.resources.get_inventory(claim.definition, &resource).unwrap_or_default();
        if entries.iter().any(|entry| entry.is_pending_prune && entry.name.refers_to(&name)) {
            return None;
        }
        let resource = resource.to_object();
        let view = ObjectView::new(&resource);
        if view.satisfies(edits.silent) {
            return None;
        }
        if let Some(ignored) = edits.ignored {
            fields.retain(|field| !is_ignored(&view, ignored, &new.kind, field));
        }
        if view.satisfies(edits.heals) {
            revert_timing = "within minutes";
        }
    }
    if fields.is_empty() {
        return None;
    }
    let fields = fields.iter().map(format_field_path).collect();
    Some(Violation::new(ManualEdit { owner: claim.into(), fields, revert_timing: sanitize_text(revert_timing) }))
}

/// Adds to `removed` each field below `path` that is in `old_set` and in none of `new_sets`. The API server removes a
/// field from the other managers' sets when a request changes or deletes it.
fn collect_removed_fields(
    old_set: Json<'_>,
    new_sets: &[Json<'_>],
    path: &mut FieldPath,
    removed: &mut Vec<FieldPath>,
) {
    if path.len() > MAX_FIELD_DEPTH || new_sets.contains(&old_set) {
        return;
    }
    for (key, old_subset) in old_set.entries() {
        if key == "." || (path.is_empty() && key == "f:status") {
            continue;
        }
        let new_subsets: Vec<Json<'_>> = new_sets.iter().filter_map(|set| set.get(&key)).collect();
        path.push(key.into_owned());
        if old_subset.entries().any(|(key, _)| key != ".") {
            collect_removed_fields(old_subset, &new_subsets, path, removed);
        } else if new_subsets.is_empty() && removed.len() < MAX_FIELDS {
            removed.push(path.clone());
        }
        path.pop();
    }
}

/// Returns the `jsonPointers` of a YAML document. Like Argo CD, it treats an invalid document as empty.
fn parse_pointers(yaml: &str) -> Vec<String> {
    let Some(document) = Document::parse(yaml) else { return Vec::new() };
    let members = document.list_members(Document::ROOT);
    let Some((_, list)) = members.into_iter().find(|(key, _)| *key == "jsonPointers") else { return Vec::new() };
    let pointers = document.get_items(list).iter().filter_map(|item| document.get_text(*item));
    pointers.filter(|pointer| pointer.starts_with('/')).take(MAX_FIELDS).map(str::to_owned).collect()
}

/// Returns whether the JSON `pointer` names `field` or one of its parents. A pointer has list indexes where managed
/// fields have keys, so any index matches.
fn covers_field(pointer: &str, field: &FieldPath) -> bool {
    let segments: Vec<String> =
        pointer.split('/').skip(1).map(|segment| segment.replace("~1", "/").replace("~0", "~")).collect();
    segments.len() <= field.len()
        && segments.iter().zip(field).all(|(segment, key)| key.strip_prefix("f:").is_none_or(|key| key == segment))
}

/// Returns whether the resource `owner` excludes `field` of an object of `kind` from reconciliation.
fn is_ignored(owner: &ObjectView<'_>, ignored: IgnoredFields<'_>, kind: &str, field: &FieldPath) -> bool {
    owner.list_entries(ignored.entries).unwrap_or_default().into_iter().any(|entry| {
        let scope = Scope { entry: Some(entry), ..owner.scope() };
        let pointers = read_all_texts(ignored.pointers, scope);
        render_template(ignored.kind, scope).is_none_or(|ignored_kind| ignored_kind == kind || ignored_kind == "*")
            && (pointers.is_empty() || pointers.iter().any(|pointer| covers_field(pointer, field)))
    })
}

/// Formats `field` for a message, as in `spec.ports[].name`.
fn format_field_path(field: &FieldPath) -> String {
    let segments = field.iter().map(|key| key.strip_prefix("f:").map_or("[]".into(), |name| [".", name].concat()));
    segments.collect::<String>().trim_start_matches('.').to_owned()
}

struct ManualEdit {
    owner: OwnerName,
    fields: Vec<String>,
    /// The phrase that states when the owner reverts the edit.
    revert_timing: String,
}

impl Facts for ManualEdit {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        const ADVICE: &str = "To make the edit permanent, make it in Git or in the chart's values";
        let ManualEdit { owner, fields, revert_timing } = self;
        let object = diagnostic.object();
        let summary = format!(
            "{owner} will revert this edit of {object} {revert_timing}: {}",
            format_name_list(fields.iter(), 2)
        );
        let detail = [&summary, "."].concat();
        Explanation::new(summary, detail).with_hint(ADVICE).with_advice(ADVICE)
    }
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let definitions = settings.list_tools().filter(|definition| definition.edits.is_some());
    let has_claim = definitions.map(|definition| {
        MatchPredicate::AllOf(
            definition.list_required_marker_keys().into_iter().map(MatchPredicate::HasMarker).collect(),
        )
    });
    vec![WriteSelector::new(
        Operation::Update,
        [MatchPredicate::FieldManagerStartsWith(KUBECTL), MatchPredicate::AnyOf(has_claim.collect())],
    )]
}
