//! Reports consents that have expired, or that remain valid for too long. The policy mentions an expired consent only
//! when it denies a write, and never mentions a long-lived one.

use ownership_guard::hand_over::{ANNOTATION, CHANGED, Consent, ConsentScope, DELETED, parse_transitions};
use ownership_guard::rules::Rule;
use ownership_guard::text::{quote_shell_argument, sanitize_text};
use ownership_guard::{Action, Object, ObjectName, OwnerResolver, command};

use super::{Finding, PolicyContext};

/// A consent that is still valid after this many seconds is treated like one without an expiry.
const MAX_VALIDITY_SECONDS: i64 = 90 * 86_400;

/// Returns a finding for each stale consent on `object`. Its command removes those and preserves the other entries.
pub(super) fn check_consents(
    object: &Object<'_>,
    policy: &PolicyContext<'_>,
    resolver: &OwnerResolver<'_>,
) -> Vec<Finding> {
    let Some(annotation) = object.annotations.get(ANNOTATION) else { return Vec::new() };
    if !policy.should_evaluate(object) {
        return Vec::new();
    }
    let mut problems = Vec::new();
    let mut preserved_entries = Vec::new();
    for (from, to) in parse_transitions(&annotation).flatten() {
        let rule = if to.starts_with(CHANGED) { Rule::DestructiveUpdate } else { Rule::UnconfirmedDelete };
        match describe_problem(from, to, resolver.now()) {
            Some(problem) if policy.settings.get_base_action(rule) != Action::Off => problems.push((rule, problem)),
            _ => preserved_entries.push(format!("{from} -> {to}")),
        }
    }

    let name = ObjectName::from_object(object);
    let argument = if preserved_entries.is_empty() {
        format!("{ANNOTATION}-")
    } else {
        format!("{ANNOTATION}={}", quote_shell_argument(&preserved_entries.join(", ")))
    };
    let remove_command = format!("{} --overwrite {argument}", command::build_kubectl("annotate", &[&name]));
    let mut findings = Vec::new();
    for (rule, problem) in problems {
        let finding = Finding::from_object(rule, Action::Warn, object, format!("The consent on {name} {problem}."));
        findings.push(
            finding.with_suggestion("To remove it, delete it from the manifest in Git, or run", remove_command.clone()),
        );
    }
    findings
}

/// Returns why the annotation entry `from -> to` is stale at the Unix time `now`, or `None` if it is not.
fn describe_problem(from: &str, to: &str, now: i64) -> Option<String> {
    let subject = sanitize_text(from);
    let Some(consent) = Consent::from_transition(from, to) else {
        if to == DELETED {
            return Some(format!(
                "\"{subject} -> {DELETED}\" has no expiry date, so it also allows an accidental delete"
            ));
        }
        // An entry with `=` is the hand-over of a frozen field, whose new value may be any text.
        if to == CHANGED && !from.contains('=') {
            return Some(format!(
                "\"{subject} -> {CHANGED}\" names no object and no date. It has no effect, and can be removed"
            ));
        }
        return None;
    };
    let verb = match consent.scope {
        ConsentScope::Delete => "delete",
        ConsentScope::Change => "change",
    };
    if let Some(reason) = consent.get_invalidity_reason(now) {
        return Some(format!("to {verb} {subject} {reason}. It has no effect, and can be removed"));
    }
    if consent.get_invalidity_reason(now + MAX_VALIDITY_SECONDS).is_none() {
        return Some(format!(
            "to {verb} {subject} is valid for over 90 days. Until it expires, it also allows an accidental {verb}"
        ));
    }
    None
}
