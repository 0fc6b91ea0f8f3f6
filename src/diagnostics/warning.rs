//! Formats diagnostics as admission warnings and as audit notes. Few commands fit into a warning, so the audit notes
//! carry them.

use super::MAX_LISTED_DIAGNOSTICS;
use super::denial::{describe_unlisted, push_unique};
use super::diagnostic::Diagnostic;
use super::grouping::{ObjectDiagnostics, group_by_object, group_equivalent_objects};
use super::hand_over::{
    build_annotation_value, format_group_label, list_group_remediations, suggest_hand_over, suggest_release_hand_over,
};
use super::remediation::{Remediation, RemediationKind};
use crate::domain::transition::ANNOTATION;
use crate::domain::{Action, EvaluationMode};
use crate::util::text::{format_count, quote_shell_argument, truncate_text};

/// The length to which the API server truncates each warning if a response has many.
const MAX_WARNING_CHARACTERS: usize = 256;

/// For more objects, a command that names each is too long to read.
const MAX_OBJECTS_PER_WARNING: usize = 8;

/// Returns `[rule_id] text`, truncated to the length of a warning.
fn format_warning(rule_id: &str, text: &str) -> String {
    truncate_text(&["[", rule_id, "] ", text].concat(), MAX_WARNING_CHARACTERS)
}

/// Returns whether `diagnostic` denies a request, as opposed to reporting a stored object.
fn is_denial(diagnostic: &Diagnostic) -> bool {
    diagnostic.action == Action::Deny && diagnostic.mode != EvaluationMode::Stored
}

/// Returns a summary and the remediations for each group of equivalent `diagnostics`.
///
/// Monitor mode drops the message of a denial, and Helm hides that of a denied delete. Denials are therefore repeated as
/// warnings, unless `is_denial_shown` returns true.
pub fn format_warnings(diagnostics: &[Diagnostic], is_denial_shown: &dyn Fn() -> bool) -> Vec<String> {
    if let Some(denial) = diagnostics.iter().find(|diagnostic| is_denial(diagnostic))
        && !denial.explanation().is_denial_hidden
        && is_denial_shown()
    {
        return Vec::new();
    }
    let all_objects = group_by_object(diagnostics);
    let mut lines = Vec::new();
    let mut listed_count = 0;
    let mut unlisted_count = 0;
    let mut first_unlisted: Option<&Diagnostic> = None;
    for group in &group_equivalent_objects(&all_objects) {
        for diagnostic in group.first().into_iter().flatten() {
            if listed_count == MAX_LISTED_DIAGNOSTICS {
                unlisted_count += group.len();
                first_unlisted.get_or_insert(diagnostic);
                continue;
            }
            listed_count += 1;
            push_unique(&mut lines, format_summary(diagnostic, group.len()));
            for line in format_remediations(diagnostic, group, &all_objects) {
                push_unique(&mut lines, line);
            }
        }
    }
    if let Some(first) = first_unlisted {
        lines.push(format_warning(first.rule.id(), &describe_unlisted(unlisted_count, first)));
    }
    lines
}

/// Returns the warning that summarizes `diagnostic`, which applies to `object_count` objects.
fn format_summary(diagnostic: &Diagnostic, object_count: usize) -> String {
    let prefix = if is_denial(diagnostic) { "Not allowed: " } else { "" };
    let mut text = [prefix, &diagnostic.explanation().summary].concat();
    if object_count > 1 {
        text.extend(["; the same applies to ", &format_count(object_count - 1, "other object")]);
    }
    format_warning(diagnostic.rule.id(), &text)
}

/// Returns the warnings that say how to resolve `diagnostic`, which is on the first object of `group`.
fn format_remediations(
    diagnostic: &Diagnostic,
    group: &[ObjectDiagnostics<'_>],
    all_objects: &[ObjectDiagnostics<'_>],
) -> Vec<String> {
    let explanation = diagnostic.explanation();
    if explanation.is_denial_hidden && is_denial(diagnostic) {
        return format_hidden_denial_remediations(diagnostic, group, all_objects);
    }
    if diagnostic.transition.is_some()
        && !diagnostic.is_warning_only
        && let Some(value) = build_annotation_value(group, all_objects)
    {
        // The summary has just named the object.
        let label = match diagnostic.get_hand_over_effect() {
            Some(effect) if diagnostic.suggested_consent.is_none() => ["To ", &effect.format_phrase("it")].concat(),
            _ => format_group_label(group, all_objects),
        };
        return vec![format_hand_over(diagnostic, &label, &value)];
    }
    if explanation.hint.is_empty() {
        return Vec::new();
    }
    vec![format_warning(diagnostic.rule.id(), explanation.hint)]
}

/// Returns the remediations of a denial whose message the client hides, with their complete commands.
fn format_hidden_denial_remediations(
    diagnostic: &Diagnostic,
    group: &[ObjectDiagnostics<'_>],
    all_objects: &[ObjectDiagnostics<'_>],
) -> Vec<String> {
    let mut remediations = list_group_remediations(group, all_objects);
    if group.len() > 1 {
        remediations.retain(|remediation| remediation.kind != RemediationKind::Supplement);
    }
    if group.len() > MAX_OBJECTS_PER_WARNING
        && let Some(release_hand_over) = suggest_release_hand_over(group)
    {
        remediations.retain(|remediation| remediation.kind != RemediationKind::HandOver);
        remediations.push(release_hand_over);
    }
    let rule = diagnostic.rule;
    let mut lines = Vec::new();
    if let Some(reason) = diagnostic.get_consent_rejection() {
        lines.push(format!("[{rule}] {reason}"));
    }
    for remediation in remediations {
        lines.push(format!("[{rule}] {remediation}"));
    }
    lines
}

/// Returns the warning that tells the user to set the hand-over annotation to `value`. `label` states its effect.
fn format_hand_over(diagnostic: &Diagnostic, label: &str, value: &str) -> String {
    let consent_target =
        diagnostic.suggested_consent.as_ref().and_then(|consent| consent.command_target.objects.first());
    let target = match (consent_target, &diagnostic.annotation_target) {
        (Some(target), _) if target != diagnostic.object() => target.to_string(),
        (Some(target), None) => target.format_abbreviated(),
        (_, Some(target)) => target.to_string(),
        (None, None) => "it".to_owned(),
    };
    let rule = diagnostic.rule;
    let line = format!("[{rule}] {label}, annotate {target}: {ANNOTATION}={}", quote_shell_argument(value));
    // A truncated consent would be invalid, so only a change of owner is shortened.
    if let Some(transition) = &diagnostic.transition
        && diagnostic.suggested_consent.is_none()
        && line.chars().count() > MAX_WARNING_CHARACTERS
    {
        return format_warning(rule.id(), &format!("To allow this, add the hand-over {transition}"));
    }
    line
}

/// Returns the warning for a destructive write that the rule `rule_id` could not evaluate in full because of `reason`.
pub(crate) fn format_incomplete_warning(rule_id: &str, reason: &str) -> String {
    format_warning(rule_id, &["Allowed, but not fully evaluated: ", reason].concat())
}

/// Returns the action and the audit note of each of the first `max_count` diagnostics.
pub fn format_audit_notes(diagnostics: &[Diagnostic], max_count: usize) -> Vec<(Action, String)> {
    let mut notes = Vec::new();
    for object in &group_by_object(diagnostics) {
        for diagnostic in object {
            if notes.len() == max_count {
                return notes;
            }
            notes.push((diagnostic.action, format_audit_note(diagnostic, object)));
        }
    }
    notes
}

/// Returns `[rule] summary (owner: ID) (hand-over: A -> B). advice: command`, in which only the rule and the summary are
/// always present. `kubectl ownership audit` reads this format from stored logs, so the tags must not change.
///
/// A hand-over command overwrites the annotation, so it lists the transitions of all `object_diagnostics`.
fn format_audit_note(diagnostic: &Diagnostic, object_diagnostics: &[&Diagnostic]) -> String {
    let explanation = diagnostic.explanation();
    let mut note = format!("[{}] {}", diagnostic.rule, explanation.summary);

    let is_delete = match &diagnostic.transition {
        Some(transition) => transition.is_consent(),
        None => diagnostic.is_warning_only,
    };
    if is_delete && let Some(owner) = &diagnostic.subject.owner_id {
        note += &format!(" (owner: {owner})");
    }

    let rule_remediation = find_first_command(&explanation.remediations);
    // Without this tag, `audit` reads the transition from the hand-over command, which must then have only that one.
    if let Some(transition) = &diagnostic.transition
        && (rule_remediation.is_some() || object_diagnostics.len() > 1)
    {
        note += &format!(" (hand-over: {transition})");
    }

    if let Some(remediation) = rule_remediation {
        note += &format!(". {remediation}");
    } else if diagnostic.transition.is_some()
        && let Some(remediation) = find_first_command(&suggest_hand_over(object_diagnostics))
    {
        note += &format!(". {remediation}");
    }
    note
}

/// Returns the first of `remediations` that has a command.
fn find_first_command(remediations: &[Remediation]) -> Option<&Remediation> {
    remediations.iter().find(|remediation| remediation.command.is_some())
}
