//! Builds the hand-over annotation that resolves the diagnostics of one object, or of a group of objects.

use std::collections::BTreeSet;

use super::diagnostic::{Diagnostic, SuggestedConsent, merge_consents};
use super::grouping::ObjectDiagnostics;
use super::label::format_effect_label;
use super::remediation::{Remediation, RemediationKind, merge_remediations};
use super::{MAX_LISTED_DIAGNOSTICS, command};
use crate::domain::transition::{ANNOTATION, Transition};
use crate::model::helm;
use crate::model::name::ObjectName;

/// The limit on transitions in one command, because annotations are limited to 256 kB. The next denial lists the rest.
const MAX_TRANSITIONS_PER_COMMAND: usize = 200;

/// Returns the command and the manifest annotation that resolve `diagnostics`, which must all be on one object.
pub fn suggest_hand_over(diagnostics: &[&Diagnostic]) -> Vec<Remediation> {
    suggest_group_hand_over(&[diagnostics.to_vec()], &[])
}

/// Returns all remediations for `group`, whose objects have equivalent diagnostics. `all_objects` has the diagnostics of
/// every object of the request. Commands that set the same annotation within one namespace are merged.
pub(super) fn list_group_remediations(
    group: &[ObjectDiagnostics<'_>],
    all_objects: &[ObjectDiagnostics<'_>],
) -> Vec<Remediation> {
    let diagnostics = group.iter().flat_map(|object| object.iter().take(MAX_LISTED_DIAGNOSTICS));
    let rule_remediations = diagnostics.flat_map(|diagnostic| &diagnostic.explanation().remediations);
    let hand_overs = suggest_group_hand_over(group, all_objects);
    merge_remediations(rule_remediations.chain(&hand_overs))
}

/// Returns the hand-over of all objects of the Helm release that owns the objects of `group`.
pub(super) fn suggest_release_hand_over(group: &[ObjectDiagnostics<'_>]) -> Option<Remediation> {
    let owner = group.first()?.iter().find_map(|diagnostic| diagnostic.facts.previous_owner())?;
    if owner.tool != helm::TOOL {
        return None;
    }
    let (namespace, name) = owner.identity.split_once('/')?;
    let command = command::build_release_hand_over(namespace, name, &build_annotation_value(group, &[])?);
    let advice = match group.first()?.iter().find_map(|diagnostic| diagnostic.get_hand_over_effect()) {
        Some(effect) => ["To ", &effect.format_phrase(&format!("all objects of {owner}"))].concat(),
        None => format_group_label(group, &[]),
    };
    Some(Remediation::new(&advice, Some(command)).with_kind(RemediationKind::HandOver))
}

/// Returns the first suggested consent among the `diagnostics` of one object.
fn find_consent<'a>(diagnostics: &[&'a Diagnostic]) -> Option<&'a SuggestedConsent> {
    diagnostics.iter().find_map(|diagnostic| diagnostic.suggested_consent.as_ref())
}

/// Returns the objects that the hand-over command annotates for the `diagnostics` of one object.
fn list_command_targets<'a>(diagnostics: &[&'a Diagnostic]) -> Vec<&'a ObjectName> {
    match (find_consent(diagnostics), diagnostics.first()) {
        (Some(consent), _) => consent.command_target.objects.iter().collect(),
        (None, Some(diagnostic)) => vec![diagnostic.get_annotation_target()],
        (None, None) => Vec::new(),
    }
}

/// Returns the commands and the manifest annotation that resolve the diagnostics of `group`.
fn suggest_group_hand_over(group: &[ObjectDiagnostics<'_>], all_objects: &[ObjectDiagnostics<'_>]) -> Vec<Remediation> {
    let (Some(first_object), Some(value)) = (group.first(), build_annotation_value(group, all_objects)) else {
        return Vec::new();
    };
    let annotation = [ANNOTATION, "=", &value].concat();
    let label = format_group_label(group, all_objects);
    let mut remediations = Vec::new();
    for object in group {
        // Flux removes the fields that kubectl has set under its default field manager.
        let is_reconciled = find_consent(object).is_some_and(|consent| consent.command_target.is_reconciled);
        let flags = if is_reconciled { " --field-manager=consent" } else { "" };
        for target in list_command_targets(object) {
            let remediation = Remediation::from_annotations(&label, &[target], vec![annotation.clone()], flags);
            remediations.push(remediation.with_kind(RemediationKind::HandOver));
        }
    }
    if let Some(consent) = find_consent(first_object)
        && list_transitions(first_object).is_empty()
    {
        remediations.extend(suggest_manifest_consent(consent, group, all_objects));
    } else if let Some(diagnostic) = first_object.iter().find(|diagnostic| diagnostic.has_git_manifest()) {
        remediations.push(suggest_manifest_annotation(diagnostic.object(), &value));
    }
    merge_remediations(remediations.iter())
}

/// Returns the annotation for the manifest that `consent` selects, with every consent of the request that belongs there.
fn suggest_manifest_consent(
    consent: &SuggestedConsent,
    group: &[ObjectDiagnostics<'_>],
    all_objects: &[ObjectDiagnostics<'_>],
) -> Option<Remediation> {
    let manifest = consent.manifest_target.as_ref()?;
    let diagnostics = group.iter().chain(all_objects).flatten();
    let mut consents: Vec<&SuggestedConsent> =
        diagnostics.filter_map(|diagnostic| diagnostic.suggested_consent.as_ref()).collect();
    consents.retain(|other| other.manifest_target == consent.manifest_target);
    let value = join_entries(manifest.preserved_entries.iter().chain(&merge_consents(&consents)).collect());
    Some(suggest_manifest_annotation(manifest.objects.first()?, &value))
}

/// Returns the alternative to the hand-over command, which sets `value` in the manifest of `target`.
fn suggest_manifest_annotation(target: &ObjectName, value: &str) -> Remediation {
    Remediation::from_manifest_annotation(&format!("Or, in Git, annotate {target}"), target, value)
}

/// Returns the diagnostics of each object in `all_objects` or `group` whose hand-over command has a target in common with
/// one of `group`. One annotation value resolves them all.
fn list_objects_with_shared_target<'o, 'a>(
    group: &'o [ObjectDiagnostics<'a>],
    all_objects: &'o [ObjectDiagnostics<'a>],
) -> Vec<&'o ObjectDiagnostics<'a>> {
    let targets: BTreeSet<&ObjectName> = group.iter().flat_map(|object| list_command_targets(object)).collect();
    let mut objects: Vec<&ObjectDiagnostics<'a>> = all_objects.iter().chain(group).collect();
    objects.retain(|object| list_command_targets(object).iter().any(|target| targets.contains(target)));
    objects
}

/// Returns the label that says what the value from [`build_annotation_value`] allows.
pub(super) fn format_group_label(group: &[ObjectDiagnostics<'_>], all_objects: &[ObjectDiagnostics<'_>]) -> String {
    format_effect_label(list_objects_with_shared_target(group, all_objects).into_iter().flatten().copied())
}

/// Returns the transitions that resolve the `diagnostics` of one object, other than consents.
fn list_transitions<'a>(diagnostics: &[&'a Diagnostic]) -> Vec<&'a Transition> {
    let transitions = diagnostics.iter().filter_map(|diagnostic| get_ownership_transition(diagnostic));
    transitions.take(MAX_TRANSITIONS_PER_COMMAND).collect()
}

/// Returns the transition of `diagnostic`, unless it is a consent.
pub(super) fn get_ownership_transition(diagnostic: &Diagnostic) -> Option<&Transition> {
    diagnostic.transition.as_ref().filter(|transition| !transition.is_consent())
}

/// Returns the annotation value that resolves the diagnostics of `group`, or `None` if they have no transition. A command
/// overwrites the annotation, so the value also has the entries that are still valid, and those that other diagnostics in
/// `all_objects` need on the same targets.
pub(super) fn build_annotation_value(
    group: &[ObjectDiagnostics<'_>],
    all_objects: &[ObjectDiagnostics<'_>],
) -> Option<String> {
    if group.first()?.iter().all(|diagnostic| diagnostic.transition.is_none()) {
        return None;
    }
    let mut entries = Vec::new();
    let mut transitions = Vec::new();
    let mut consents = Vec::new();
    for object in list_objects_with_shared_target(group, all_objects) {
        match find_consent(object) {
            Some(consent) => entries.extend(&consent.command_target.preserved_entries),
            None => entries.extend(&object.first()?.subject.applied_transitions),
        }
        transitions.extend(list_transitions(object));
        consents.extend(object.iter().filter_map(|diagnostic| diagnostic.suggested_consent.as_ref()));
    }
    let merged_consents = merge_consents(&consents);
    entries.extend(transitions);
    entries.extend(&merged_consents);
    Some(join_entries(entries))
}

/// Joins `entries` in their order, without duplicates.
pub(super) fn join_entries(mut entries: Vec<&Transition>) -> String {
    let mut seen = BTreeSet::new();
    entries.retain(|entry| seen.insert(*entry));
    Vec::from_iter(entries.into_iter().map(Transition::to_string)).join(", ")
}
