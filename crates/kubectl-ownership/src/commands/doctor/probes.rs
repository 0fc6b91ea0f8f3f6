//! Sends dry runs of writes that the policy must deny.

use anyhow::{Result, anyhow};
use install::webhook_names::parse_policy_name;
use ownership_guard::rules::Rule;
use ownership_guard::text::sanitize_text;
use ownership_guard::{Action, Object, PluginRule};
use serde_json::{Value, json};

use super::Diagnosis;
use crate::source::{Kind, WriteResponse};

const FORBIDDEN: u16 = 403;
const NOT_FOUND: u16 = 404;

/// A ConfigMap that violates `rule`, because its `owners` do not exist.
struct Probe {
    rule: Rule,
    owners: &'static [&'static str],
    description: &'static str,
    needs_lookups: bool,
}

const PROBES: [Probe; 2] = [
    Probe {
        rule: Rule::MultipleControllers,
        owners: &["a", "b"],
        description: "two controllers",
        needs_lookups: false,
    },
    Probe { rule: Rule::OwnerNotFound, owners: &["a"], description: "a nonexistent owner", needs_lookups: true },
];

impl Probe {
    /// Returns the probe's ConfigMap in `namespace`.
    fn build_object(&self, namespace: &str) -> Value {
        let build_reference = |owner: &&str| {
            let name = format!("ownership-doctor-{owner}");
            json!({"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": name, "controller": true})
        };
        let references: Value = self.owners.iter().map(build_reference).collect();
        let metadata = json!({"name": "ownership-doctor", "namespace": namespace, "ownerReferences": references});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
    }
}

impl Diagnosis<'_> {
    /// Sends each probe in `namespace`, or else in the context's namespace. Stops at the first one that fails.
    pub(super) fn send_probes(&mut self, namespace: Option<&str>) -> Result<()> {
        let Diagnosis { live, settings, .. } = *self;
        let mut namespace = namespace.unwrap_or(live.namespace());
        // Writes in Kubewarden's own namespace are never evaluated.
        if namespace == self.installed.namespace() {
            namespace = "default";
        }
        let caller = live.get_current_user()?;
        for probe in PROBES.iter().filter(|probe| settings.lookups || !probe.needs_lookups) {
            let json = probe.build_object(namespace);
            let id = probe.rule.id();
            let text = json.to_string();
            let object = Object::parse(text.as_bytes())
                .map_err(|_| anyhow!("{} is not a valid namespace name", sanitize_text(namespace)))?;
            let action =
                settings.find_configured_action(probe.rule, &caller, &object).unwrap_or(probe.rule.default_action());
            if action == Action::Off || settings.is_exempt(&caller, &object) {
                self.notes.push(format!(
                    "[{id}] was not tested: the settings exempt you or {namespace}, or turn the rule off"
                ));
                continue;
            }
            let response = live.dry_run_create(&Kind::infer("v1", "ConfigMap", true), namespace, &json)?;
            let must_deny = action == Action::Deny && self.installed.mode() == "protect";
            if !self.evaluate_response(probe, &response, must_deny, namespace) {
                break;
            }
        }
        Ok(())
    }

    /// Records the outcome of `probe`, and returns whether `response` has the expected denial or warning.
    fn evaluate_response(&mut self, probe: &Probe, response: &WriteResponse, must_deny: bool, namespace: &str) -> bool {
        let rule_tag = format!("[{}]", probe.rule.id());
        let is_from_policy =
            response.message.split('"').any(|quoted| parse_policy_name(quoted) == Some(&self.installed.name.name));
        let is_denied = is_from_policy && response.message.contains(&rule_tag);
        let is_warned = response.warnings.iter().any(|warning| warning.contains(&rule_tag));
        let write = format!("A dry run of a ConfigMap in {} with {}", sanitize_text(namespace), probe.description);
        if is_denied || (is_warned && !must_deny) {
            self.passed.push(format!("{write} {}.", if is_denied { "is denied" } else { "returns a warning" }));
            return true;
        }
        let is_rejected = [FORBIDDEN, NOT_FOUND].contains(&response.status) || response.message.contains("webhook");
        if is_rejected && !is_from_policy {
            self.notes.push(format!(
                "no dry run was possible; choose a namespace with -n: {}",
                sanitize_text(&response.message)
            ));
            return false;
        }
        let reason = match (is_warned, probe.needs_lookups) {
            (true, _) => "only returned a warning. The policy server still uses an earlier mode or earlier settings",
            (false, true) => "was not evaluated. The policy responds, but its lookups fail",
            (false, false) => {
                "was not evaluated. The policy server is down or slow, or the webhook excludes that namespace"
            }
        };
        let finding = self.installed.build_finding(PluginRule::ProbePassed, Action::Deny, format!("{write} {reason}."));
        self.findings
            .push(finding.with_suggestion("To see the policy server's log", self.installed.build_log_command()));
        false
    }
}
