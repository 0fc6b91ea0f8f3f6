//! Checks the webhook: that it exists, its mode, and which writes the API server sends to it.

use std::collections::BTreeSet;

use install::coverage::{UnmatchedWrites, list_unmatched_writes};
use install::{conditions, fail_closed};
use ownership_guard::command::build_patch;
use ownership_guard::kubernetes::split_api_version;
use ownership_guard::rules::Operation;
use ownership_guard::text::{format_count, format_name_list, quote_shell_argument, sanitize_text};
use ownership_guard::{Action, PluginRule};
use serde_json::{Value, json};

use super::Diagnosis;

impl<'a> Diagnosis<'a> {
    /// Checks the webhook's mode and failure policy, and returns it. Returns `None` if it is not registered.
    pub(super) fn check_webhook(&mut self) -> Option<&'a Value> {
        let installed = self.installed;
        let Some(webhook) = &installed.webhook else {
            self.report_missing_webhook();
            return None;
        };
        let name = sanitize_text(webhook["name"].as_str().unwrap_or_default());
        self.passed.push(format!("The webhook {name} is registered, in {} mode.", installed.mode()));
        if installed.mode() == "monitor" {
            let message = "The policy is in monitor mode: it warns, and denies nothing.".to_owned();
            let finding = installed.build_finding(PluginRule::MonitorMode, Action::Warn, message);
            let protect_command = build_patch(&installed.name, "merge", r#"{"spec":{"mode":"protect"}}"#);
            let value = ("mode", json!("protect"));
            self.findings.push(installed.add_chart_value_remediation(finding, "To protect", value, |finding| {
                finding.with_repair("To protect", protect_command)
            }));
        }
        if webhook["failurePolicy"] != "Ignore" {
            let message = "The webhook fails closed: while the policy server is down, it blocks deployments.";
            let finding = installed.build_finding(PluginRule::FailsClosed, Action::Warn, message.to_owned());
            let fail_open_command = build_patch(&installed.name, "merge", r#"{"spec":{"failurePolicy":"Ignore"}}"#);
            self.findings.push(finding.with_repair("To allow writes during an outage", fail_open_command));
        }
        Some(webhook)
    }

    /// Reports that no webhook is registered, with the most likely cause.
    fn report_missing_webhook(&mut self) {
        let installed = self.installed;
        let build_finding = |reason: &str| {
            installed.build_finding(
                PluginRule::WebhookMissing,
                Action::Deny,
                format!("No webhook is registered, so no write is evaluated. {reason}"),
            )
        };
        let namespace = quote_shell_argument(installed.namespace());
        self.findings.push(if installed.server.is_none() {
            installed.add_reinstall_remediation(build_finding(&format!(
                "There is no PolicyServer {}.",
                sanitize_text(installed.server_name())
            )))
        } else if installed.has_condition("PolicyUniquelyReachable") {
            let finding = build_finding("The policy server is ready, so the cluster may have rejected the webhook.");
            let log = format!("kubectl logs -n {namespace} -l app.kubernetes.io/component=controller");
            finding
                .with_suggestion("To see the reason in the log of Kubewarden's controller", log)
                .with_advice("GKE Autopilot rejects wildcards: there, install the chart with platform=gke-autopilot")
        } else {
            build_finding("Kubewarden's controller creates it once every Pod of the policy server is ready.")
                .with_suggestion(
                    "To see whether the controller and those Pods run",
                    format!("kubectl get pods -n {namespace}"),
                )
                .with_suggestion(
                    "To see whether a Pod cannot fetch the module or rejects the settings",
                    installed.build_log_command(),
                )
        });
    }

    /// Checks that the rules and match conditions of `webhook` select every write that the settings need.
    pub(super) fn check_webhook_coverage(&mut self, webhook: &Value) {
        let mut excluded_writes: BTreeSet<String> = BTreeSet::new();
        for kind in self.installed.granted_kinds() {
            let Ok(served) = self.live.resolve_kind(&kind.api_version, &kind.kind) else { continue };
            // GKE Autopilot allows no webhook on these kinds.
            if ["Node", "PersistentVolume"].contains(&kind.kind.as_str()) {
                continue;
            }
            let group = split_api_version(&kind.api_version).0;
            for operation in
                [Operation::Create, Operation::Update, Operation::Delete].map(conditions::get_operation_name)
            {
                if !has_matching_rule(webhook, operation, group, &served.plural) {
                    excluded_writes.insert(format!("{operation} of {}", sanitize_text(&kind.kind)));
                }
            }
        }
        if !has_matching_rule(webhook, "DELETE", "*", "*") {
            self.notes.push("the webhook receives only the kinds that its rules list".into());
        }

        for condition in get_array_items(&webhook["matchConditions"]) {
            let [name, expression] = ["name", "expression"].map(|key| condition[key].as_str().unwrap_or_default());
            if name == conditions::NAME {
                excluded_writes
                    .extend(list_unmatched_writes(expression, self.settings).iter().map(describe_excluded_write));
            } else if name != fail_closed::NEGATION_NAME {
                self.notes.push(format!(
                    "the match condition {} is not from ownership-guard, and was not checked",
                    sanitize_text(name)
                ));
            }
        }
        if excluded_writes.is_empty() {
            self.passed.push("The match conditions send every write that the settings need.".into());
            return;
        }
        let message = format!(
            "The webhook does not receive {} that the settings need: {}.",
            format_count(excluded_writes.len(), "type") + " of write",
            format_name_list(excluded_writes.iter(), 6)
        );
        let finding = self.installed.build_finding(PluginRule::WritesNotSent, Action::Deny, message);
        self.findings.push(self.installed.add_reinstall_remediation(finding));
    }
}

/// Returns the items of `value`, or an empty slice if it is not an array.
fn get_array_items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Returns whether one of the rules of `webhook` matches `operation` on `resource` in `group`.
fn has_matching_rule(webhook: &Value, operation: &str, group: &str, resource: &str) -> bool {
    let matches = |list: &Value, name: &str| get_array_items(list).iter().any(|item| item == "*" || item == name);
    get_array_items(&webhook["rules"]).iter().any(|rule| {
        matches(&rule["operations"], operation)
            && matches(&rule["apiGroups"], group)
            && (matches(&rule["resources"], resource) || matches(&rule["resources"], "*/*"))
    })
}

/// Describes a write that the match condition excludes, with its operation, its kind and the rule that needs it.
fn describe_excluded_write(UnmatchedWrites { rule, operation, kind }: &UnmatchedWrites<'_>) -> String {
    format!("{} of {} for [{}]", conditions::get_operation_name(*operation), kind.unwrap_or("any kind"), rule.id())
}
