//! Builds the manifest annotations that resolve all denials of a change. A manifest can have only one hand-over
//! annotation, so each value combines all entries for its object.

use std::collections::{BTreeMap, BTreeSet};

use super::diagnostic::{Diagnostic, SuggestedConsent, merge_consents};
use super::hand_over::{get_ownership_transition, join_entries};
use super::label::format_effect_label;
use super::remediation::format_manifest_line;
use crate::domain::Action;
use crate::domain::consent::ConsentScope;
use crate::domain::transition::{ANNOTATION, Transition};
use crate::model::name::ObjectName;

/// The hand-over annotation to add to one manifest.
pub struct ManifestAnnotation {
    /// The object whose manifest gets the annotation.
    pub target: ObjectName,
    /// The annotation as a line of YAML.
    pub line: String,
    /// What the annotation allows, as in `To permanently delete PVC shop/data`.
    pub label: String,
    /// The objects whose denials the annotation resolves.
    pub resolved_objects: BTreeSet<ObjectName>,
    /// Whether the change deletes the target, so that the annotation must be deployed before the change.
    pub must_deploy_first: bool,
}

/// Returns one annotation for each manifest that needs one to resolve the denials among `diagnostics`.
pub fn build_manifest_annotations(diagnostics: &[Diagnostic]) -> Vec<ManifestAnnotation> {
    let mut denials_by_target: BTreeMap<(&ObjectName, bool), Vec<&Diagnostic>> = BTreeMap::new();
    for diagnostic in diagnostics {
        if diagnostic.action == Action::Deny && diagnostic.transition.is_some() {
            denials_by_target.entry(select_target(diagnostic)).or_default().push(diagnostic);
        }
    }
    let mut annotations = Vec::new();
    for ((target, is_deleted), denials) in denials_by_target {
        annotations.push(ManifestAnnotation {
            target: target.clone(),
            line: format_manifest_line(ANNOTATION, &build_annotation_value(target, &denials)),
            label: format_effect_label(denials.iter().copied()),
            resolved_objects: denials.iter().map(|denial| denial.object().clone()).collect(),
            must_deploy_first: is_deleted,
        });
    }
    annotations
}

/// Returns the object whose manifest gets the annotation for `diagnostic`, and whether the change deletes that object.
fn select_target(diagnostic: &Diagnostic) -> (&ObjectName, bool) {
    let object = diagnostic.object();
    let Some(consent) = &diagnostic.suggested_consent else { return (object, false) };
    if get_ownership_transition(diagnostic).is_some() {
        return (object, false);
    }
    match consent.manifest_target.as_ref().and_then(|target| target.objects.first()) {
        Some(retained_owner) => (retained_owner, false),
        None => (object, consent.scope == ConsentScope::Delete && consent.covered_objects.contains(object)),
    }
}

/// Returns the existing entries of `target` that are still needed, followed by those that resolve `diagnostics`.
fn build_annotation_value(target: &ObjectName, diagnostics: &[&Diagnostic]) -> String {
    let consents: Vec<&SuggestedConsent> =
        diagnostics.iter().filter_map(|diagnostic| diagnostic.suggested_consent.as_ref()).collect();
    let mut entries: Vec<&Transition> = Vec::new();
    for consent in &consents {
        for annotation_target in consent.manifest_target.iter().chain([&consent.command_target]) {
            if annotation_target.objects.contains(target) {
                entries.extend(&annotation_target.preserved_entries);
            }
        }
    }
    for diagnostic in diagnostics {
        if diagnostic.object() == target {
            entries.extend(&diagnostic.subject.applied_transitions);
        }
    }
    entries.extend(diagnostics.iter().filter_map(|diagnostic| get_ownership_transition(diagnostic)));
    let merged_consents = merge_consents(&consents);
    entries.extend(&merged_consents);
    join_entries(entries)
}
