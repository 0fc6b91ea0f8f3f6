//! Checks the fail-closed policy, which evaluates irreversible deletes on behalf of the main policy.

use install::fail_closed;
use install::installation::{DELETES_POLICY_NAME, NAME};
use ownership_guard::command::build_patch;
use ownership_guard::{Action, PluginRule};
use serde_json::Value;

use super::Diagnosis;
use super::installed::InstalledPolicy;
use crate::findings::Finding;

/// The fields of `spec` that must be equal for the two policies to return the same verdict.
const SHARED_FIELDS: [&str; 5] = ["module", "mode", "settings", "contextAwareResources", "namespaceSelector"];

/// Returns the expression of the match condition `name` of `webhook`.
fn find_match_condition<'w>(webhook: &'w Value, name: &str) -> Option<&'w str> {
    webhook["matchConditions"].as_array()?.iter().find(|condition| condition["name"] == name)?["expression"].as_str()
}

impl Diagnosis<'_> {
    /// Checks that the fail-closed policy receives exactly the deletes that `main_webhook` excludes.
    pub(super) fn check_fail_closed_policy(&mut self, main_webhook: &Value) {
        let installed = self.installed;
        let exclusion = find_match_condition(main_webhook, fail_closed::NEGATION_NAME);
        let policy = installed.fail_closed_policy.as_deref();
        let webhook = policy.and_then(|policy| policy.webhook.as_ref());
        match (exclusion, policy.zip(webhook)) {
            (None, None) if installed.mode() == "monitor" => {}
            (None, None) => self.notes.push("all deletes are allowed while the policy server is down".into()),
            (None, Some((policy, _))) => {
                let message = format!(
                    "{DELETES_POLICY_NAME} is no longer in use, but still blocks deletes while the policy server is down."
                );
                let delete_command = format!("kubectl delete clusteradmissionpolicy {DELETES_POLICY_NAME}");
                let finding = policy.build_finding(PluginRule::DeletesLeftOver, Action::Warn, message);
                self.findings.push(finding.with_repair("To remove it", delete_command));
            }
            (Some(_), None) => {
                let message =
                    format!("Irreversible deletes are not evaluated, because {DELETES_POLICY_NAME} has no webhook.");
                let finding = installed.build_finding(PluginRule::DeletesNotSent, Action::Deny, message);
                self.findings.push(installed.add_reinstall_remediation(finding));
            }
            (Some(exclusion), Some((policy, webhook))) => match compare_policies(installed, exclusion, policy, webhook)
            {
                Some(finding) => self.findings.push(finding),
                None => {
                    self.passed.push(format!("The webhook of {DELETES_POLICY_NAME} is registered, and fails closed."))
                }
            },
        }
    }
}

/// Returns a finding if `fail_closed_policy` differs from `main_policy`, or if its webhook fails open. `exclusion` is
/// the match condition with which the main webhook excludes the deletes that `fail_closed_webhook` should receive.
fn compare_policies(
    main_policy: &InstalledPolicy,
    exclusion: &str,
    fail_closed_policy: &InstalledPolicy,
    fail_closed_webhook: &Value,
) -> Option<Finding> {
    let differs = |field: &&str| main_policy.policy["spec"][field] != fail_closed_policy.policy["spec"][field];
    let mut differences: Vec<&str> = SHARED_FIELDS.into_iter().filter(differs).collect();
    if find_match_condition(fail_closed_webhook, fail_closed::NAME).map(fail_closed::build_negation).as_deref()
        != Some(exclusion)
    {
        differences.push("the deletes that it evaluates");
    }
    if !differences.is_empty() {
        let message = format!("{DELETES_POLICY_NAME} differs from {NAME} in {}.", differences.join(", "));
        let finding = fail_closed_policy.build_finding(PluginRule::PoliciesDiffer, Action::Deny, message);
        return Some(main_policy.add_reinstall_remediation(finding));
    }
    if fail_closed_webhook["failurePolicy"] == "Fail" {
        return None;
    }
    let message = "Irreversible deletes are allowed while the policy server is down.".to_owned();
    let patch_command = build_patch(&fail_closed_policy.name, "merge", r#"{"spec":{"failurePolicy":"Fail"}}"#);
    let finding = fail_closed_policy.build_finding(PluginRule::DeletesFailOpen, Action::Warn, message);
    Some(finding.with_repair("To block them", patch_command))
}
