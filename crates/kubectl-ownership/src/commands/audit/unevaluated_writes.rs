//! Counts the writes that the policy did not evaluate, or did not evaluate in full.

use std::collections::BTreeSet;

use ownership_guard::text::{format_count, format_name_list, sanitize_text};
use ownership_guard::{Action, AuditKey, NOT_GRANTED_TAG, ObjectName, PluginRule};

use super::policy_filter::PolicyFilter;
use super::time_range::TimeRange;
use crate::findings::Finding;
use crate::input::FileLocation;
use crate::input::audit_log::AuditEvent;

/// Limits the memory per cause, because the log is untrusted input.
const MAX_DETAILS: usize = 10_000;

const DOCTOR_COMMAND: &str = "kubectl ownership doctor";

/// Returns the finding for a log in which no event shows a call of the policy's webhook.
pub fn report_unseen_policy(policy: &PolicyFilter<'_>) -> Finding {
    let object = ObjectName::new("policies.kubewarden.io/v1", "ClusterAdmissionPolicy", "", policy.name_prefix);
    let message = format!(
        "No event shows a call of the webhook of {}, so this log does not show what the policy would deny.",
        sanitize_text(policy.name_prefix)
    );
    Finding::from_name(PluginRule::PolicyNotSeen, Action::Deny, object, message)
        .with_suggestion("To check that the policy evaluates writes", DOCTOR_COMMAND.into())
        .with_advice(
            "Use a log that covers a deploy since the install, and records writes at the level Metadata or above",
        )
        .with_advice("If the policy has another name, pass it with --policy")
}

/// The unevaluated writes of a log, by cause.
#[derive(Default)]
pub struct UnevaluatedWrites {
    failed_open: CauseSummary,
    lookup_failed: CauseSummary,
    unchecked: CauseSummary,
    kind_not_granted: CauseSummary,
}

/// The writes that were not evaluated for one cause.
#[derive(Default)]
struct CauseSummary {
    write_count: usize,
    /// The distinct verbs, audit notes or kinds, depending on the cause.
    details: BTreeSet<String>,
    time_range: TimeRange,
    /// The object of the first such write, and its position in the log.
    first_write: Option<(ObjectName, FileLocation)>,
}

impl CauseSummary {
    /// Counts the write `event`, unless `details` is empty.
    fn add_write(&mut self, event: &AuditEvent, origin: &FileLocation, details: &[&str]) {
        if details.is_empty() {
            return;
        }
        self.write_count += 1;
        let remaining_capacity = MAX_DETAILS - self.details.len();
        self.details.extend(details.iter().take(remaining_capacity).map(|detail| sanitize_text(detail)));
        self.time_range.include_time(&event.time);
        self.first_write.get_or_insert_with(|| (event.object.clone(), origin.clone()));
    }

    /// Returns the finding of `rule`, or `None` if no write was counted. `outcome` says what happened to the writes.
    fn into_finding(self, rule: PluginRule, outcome: &str, advice: &str, command: &str) -> Option<Finding> {
        let (object, origin) = self.first_write?;
        let writes = format_count(self.write_count, "write");
        let details = format_name_list(self.details.iter(), 8);
        let message =
            format!("{writes}{} {outcome}: {details}. The first was to {object}.", self.time_range.format_clause());
        let finding = Finding::from_name(rule, Action::Warn, object, message).with_suggestion(advice, command.into());
        Some(Finding { origin: Some(origin), ..finding })
    }
}

impl UnevaluatedWrites {
    /// Counts the write `event` for each cause that its annotations show. `origin` is its position in the log.
    pub fn add_event(&mut self, event: &AuditEvent, origin: &FileLocation, policy: &PolicyFilter<'_>) {
        if !event.has_failed && !event.is_dry_run && policy.has_failed_open(event) {
            self.failed_open.add_write(event, origin, &[&event.verb]);
        }
        let mut failed_lookups = Vec::new();
        let mut ungranted_kinds = Vec::new();
        for note in list_notes(event, policy, AuditKey::LookupFailed) {
            if note.ends_with(NOT_GRANTED_TAG) {
                // The note starts with `API_VERSION/KIND`.
                ungranted_kinds.extend(note.split([' ', ':']).next());
            } else {
                failed_lookups.push(note);
            }
        }
        self.lookup_failed.add_write(event, origin, &failed_lookups);
        self.unchecked.add_write(event, origin, &list_notes(event, policy, AuditKey::Unchecked));
        self.kind_not_granted.add_write(event, origin, &ungranted_kinds);
    }

    /// Returns the number of writes that were allowed because the webhook failed.
    pub fn failed_open_count(&self) -> usize {
        self.failed_open.write_count
    }

    /// Returns one finding for each cause that occurred, the most severe first.
    pub fn into_findings(self) -> impl Iterator<Item = Finding> {
        let findings = [
            self.failed_open.into_finding(
                PluginRule::FailedOpen,
                "allowed without evaluation, because the webhook failed",
                "To see whether the policy responds now",
                DOCTOR_COMMAND,
            ),
            self.lookup_failed.into_finding(
                PluginRule::LookupFailed,
                "needed a lookup that failed",
                "To see whether RBAC forbids the lookup",
                DOCTOR_COMMAND,
            ),
            self.unchecked.into_finding(
                PluginRule::Unchecked,
                "exceeded a limit, or could not be parsed",
                "To find faults that were not denied",
                "kubectl ownership scan -A",
            ),
            self.kind_not_granted.into_finding(
                PluginRule::KindNotGranted,
                "needed a kind that the policy may not read",
                "To get the command that grants access",
                DOCTOR_COMMAND,
            ),
        ];
        findings.into_iter().flatten()
    }
}

/// Returns the notes in the policy's audit annotation `key` of `event`.
fn list_notes<'e>(event: &'e AuditEvent, policy: &PolicyFilter<'_>, key: AuditKey) -> Vec<&'e str> {
    let annotations = policy.list_annotations(event).filter(|(name, _)| *name == key.name());
    annotations.flat_map(|(_, value)| value.split("; ")).collect()
}
