//! The rule `owner-blocked`: a tool's resource whose status shows that the policy denies one of its writes.

use std::borrow::Cow;

use ownership_guard::message::{Remediation, RemediationKind};
use ownership_guard::text::{quote_shell_argument, sanitize_text};
use ownership_guard::{Action, Json, Object, ObjectName, OwnershipClaim, PluginRule};

use super::stored_denial::{StoredDenial, contains_denial, has_manifest_annotation, split_command};
use super::{Finding, PolicyContext};

/// Helm's error for an uninstall in which a delete has failed. It omits the cause.
const UNINSTALL_FAILED: &str = "failed to delete release: ";

const REVERT_ADVICE: &str = "Or revert the change that caused this";

/// Returns a finding if the status of `resource` reports a denial or a failed uninstall.
pub(super) fn check_status(resource: &Object<'_>, policy: &PolicyContext<'_>) -> Option<Finding> {
    let messages = list_error_messages(resource.json.get("status")?);
    if let Some(message) = messages.iter().find(|message| contains_denial(message)) {
        return report_denial(resource, policy, &StoredDenial::parse(message)?);
    }
    if messages.iter().any(|message| message.contains(UNINSTALL_FAILED)) {
        return report_failed_uninstall(resource, policy);
    }
    None
}

/// Returns the messages in `status` that may describe a current failure.
fn list_error_messages(status: Json<'_>) -> Vec<Cow<'_, str>> {
    let mut messages = Vec::new();
    if !status.get_items_at(&["conditions"]).any(is_ready_condition) {
        messages
            .extend(status.get_items_at(&["conditions"]).filter_map(|condition| condition.get_text_at(&["message"])));
    }
    // Argo CD keeps the message of its last sync even after the commit is reverted.
    if status.get_text_at(&["sync", "status"]).as_deref() != Some("Synced") {
        messages.extend(status.get_text_at(&["operationState", "message"]));
    }
    messages
}

fn is_ready_condition(condition: Json<'_>) -> bool {
    condition.get_text_at(&["type"]).as_deref() == Some("Ready")
        && condition.get_text_at(&["status"]).as_deref() == Some("True")
}

/// Returns the finding that repeats `denial` and its remediations.
fn report_denial(resource: &Object<'_>, policy: &PolicyContext<'_>, denial: &StoredDenial<'_>) -> Option<Finding> {
    let name = ObjectName::from_object(resource);
    let message = format!("{name} is blocked by [{}]: {}", denial.rule.id(), denial.get_description());
    let mut finding = build_finding(resource, policy, message)?;
    for line in denial.list_remediation_lines() {
        finding = match split_command(&line) {
            Some((advice, command)) => finding.with_suggestion(advice, command.to_owned()),
            None if has_manifest_annotation(&line) => {
                finding.with_remediation(Remediation::from_parts(RemediationKind::ManifestAnnotation, line, None))
            }
            None => finding.with_advice(line.trim_end_matches('.')),
        };
    }
    Some(finding.with_advice(REVERT_ADVICE))
}

/// Returns the finding for a failed uninstall. helm-controller retries it, so the release Secret is never old enough for
/// `release-stuck`.
fn report_failed_uninstall(resource: &Object<'_>, policy: &PolicyContext<'_>) -> Option<Finding> {
    let name = ObjectName::from_object(resource);
    let message = format!("{name} cannot uninstall its Helm release: a delete has failed or was denied.");
    let finding =
        build_finding(resource, policy, message)?.with_suggestion("To see the cause", build_events_command(&name));
    Some(finding.with_advice(REVERT_ADVICE))
}

/// Returns the command that prints the events of `resource`. Those of a HelmRelease include Helm's log.
pub(super) fn build_events_command(resource: &ObjectName) -> String {
    let target = format!("{}/{}", resource.kind.to_ascii_lowercase(), resource.name);
    format!(
        "kubectl events -n {} --for {}",
        quote_shell_argument(&sanitize_text(&resource.namespace)),
        quote_shell_argument(&sanitize_text(&target))
    )
}

/// Returns the finding with `message`, or `None` if the settings turn the rule off or exempt `resource`.
fn build_finding(resource: &Object<'_>, policy: &PolicyContext<'_>, message: String) -> Option<Finding> {
    let action = policy.plugin_actions.get_action(PluginRule::OwnerBlocked);
    if action == Action::Off || policy.settings.is_exempt(&policy.writer, resource) {
        return None;
    }
    let name = ObjectName::from_object(resource);
    let mut owners = Vec::new();
    if let Some(tool) = policy.settings.find_tool_by_resource(&name) {
        owners.push(sanitize_text(&OwnershipClaim::from_resource(tool, &name).id));
    }
    Some(Finding { owners, ..Finding::from_name(PluginRule::OwnerBlocked, action, name, message) })
}
