//! Formats the diagnostics of one request as the message of a denial.

use super::MAX_LISTED_DIAGNOSTICS;
use super::diagnostic::Diagnostic;
use super::grouping::{ObjectDiagnostics, group_by_object, group_equivalent_objects};
use super::hand_over::{list_group_remediations, suggest_release_hand_over};
use super::remediation::RemediationKind;
use crate::domain::{Action, EvaluationMode};
use crate::util::text::format_name_list;

/// For more objects of one Helm release, a single command hands over the whole release.
const MAX_OBJECTS_PER_HAND_OVER: usize = 25;

/// How many objects with equivalent diagnostics are listed by name.
const MAX_LISTED_OBJECTS: usize = 5;

/// Returns the message that denies a request. `unchecked_count` is the number of objects of a release Secret that could
/// not be looked up.
pub fn format_denial(diagnostics: &[Diagnostic], unchecked_count: usize) -> String {
    let all_objects = group_by_object(diagnostics);
    let groups = group_equivalent_objects(&all_objects);
    let mut lines: Vec<String> = Vec::new();
    let mut remaining_count = MAX_LISTED_DIAGNOSTICS;
    let mut unlisted_count = 0;
    let mut first_unlisted: Option<&Diagnostic> = None;
    let mut unlisted_rules: Vec<String> = Vec::new();
    for group in &groups {
        let Some(first_object) = group.first() else { continue };
        for diagnostic in first_object.iter().skip(remaining_count) {
            unlisted_count += group.len();
            first_unlisted.get_or_insert(diagnostic);
            push_unique(&mut unlisted_rules, ["[", diagnostic.rule.id(), "]"].concat());
        }
        if remaining_count > 0 {
            lines.extend(describe_group(group, remaining_count));
            for line in format_remediations(group, &all_objects) {
                push_unique(&mut lines, line);
            }
        }
        remaining_count = remaining_count.saturating_sub(first_object.len());
    }
    if let Some(first) = first_unlisted {
        lines.push(format!("{}. Rules: {}.", describe_unlisted(unlisted_count, first), unlisted_rules.join(" ")));
    }
    if unchecked_count > 0 {
        // If only the listed objects are handed over, the next attempt adopts those and fails on the rest. Helm's
        // clean-up would then delete the adopted objects.
        lines.push(format!("Objects that could not be evaluated: {unchecked_count}. Do not retry with --atomic."));
        if let Some(remediation) = groups.iter().find_map(|group| suggest_release_hand_over(group)) {
            push_unique(&mut lines, remediation.to_string());
        }
    }
    // Helm appends its next error to the same line, which would corrupt a command.
    lines.join("\n") + "\n"
}

/// Returns the sentence for `count` diagnostics that a message has no room for, with the summary of the `first`.
pub(super) fn describe_unlisted(count: usize, first: &Diagnostic) -> String {
    let summary = &first.explanation().summary;
    if count == 1 {
        format!("And 1 more finding: {summary}")
    } else {
        format!("And {count} more findings, such as: {summary}")
    }
}

/// Appends `line`, unless `lines` already contains it.
pub(super) fn push_unique(lines: &mut Vec<String>, line: String) {
    if !lines.contains(&line) {
        lines.push(line);
    }
}

/// Returns up to `max_count` diagnostics of the first object of `group`, followed by the names of the other objects.
fn describe_group(group: &[ObjectDiagnostics<'_>], max_count: usize) -> Vec<String> {
    let Some((first_object, other_objects)) = group.split_first() else { return Vec::new() };
    let mut lines = Vec::new();
    for diagnostic in first_object.iter().take(max_count) {
        let is_warning = diagnostic.action == Action::Warn && diagnostic.mode != EvaluationMode::Stored;
        let suffix = if is_warning { " (This is only a warning.)" } else { "" };
        lines.push(format!("[{}] {}{suffix}", diagnostic.rule.id(), diagnostic.explanation().detail));
    }
    if let Some(reason) = first_object.iter().find_map(|diagnostic| diagnostic.get_consent_rejection()) {
        lines.push(reason.to_owned());
    }
    if !other_objects.is_empty() {
        let names = other_objects.iter().map(|object| format_object_name(object));
        lines.push(format!("The same applies to {}.", format_name_list(names, MAX_LISTED_OBJECTS)));
    }
    lines
}

/// Returns the name of the object that `diagnostics` are on.
fn format_object_name(diagnostics: &[&Diagnostic]) -> String {
    diagnostics.first().map(|diagnostic| diagnostic.object().to_string()).unwrap_or_default()
}

/// Returns the remediations of `group` as lines. A command applies to one namespace, so an advice can repeat.
fn format_remediations(group: &[ObjectDiagnostics<'_>], all_objects: &[ObjectDiagnostics<'_>]) -> Vec<String> {
    let release_hand_over =
        if group.len() > MAX_OBJECTS_PER_HAND_OVER { suggest_release_hand_over(group) } else { None };
    let remediations = list_group_remediations(group, all_objects);
    let mut lines = Vec::new();
    let mut printed_advice: Vec<&str> = Vec::new();
    for remediation in &remediations {
        let remediation = match &release_hand_over {
            Some(replacement) if remediation.kind == RemediationKind::HandOver => replacement,
            _ => remediation,
        };
        let repeat_count = printed_advice.iter().filter(|advice| **advice == remediation.advice).count();
        if repeat_count < MAX_LISTED_DIAGNOSTICS {
            printed_advice.push(&remediation.advice);
            lines.push(remediation.to_string());
        }
    }
    lines
}
