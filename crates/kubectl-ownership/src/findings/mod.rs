//! Findings: the diagnostics in a report, from the policy's rules and from the plugin's own.

mod blocked_owners;
pub mod kinds_in_use;
mod leftovers;
pub mod manifests;
pub mod protection;
pub mod removed_operators;
mod stale_consents;
pub mod stored;
mod stored_denial;
pub mod stuck_releases;

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};

use ownership_guard::hand_over::{self, Transition};
use ownership_guard::message::{self, Remediation, RemediationKind};
use ownership_guard::rules::Rule;
use ownership_guard::text::{format_name_list, sanitize_text};
use ownership_guard::{
    Action, Audit, AuditKey, Diagnostic, NoteKind, Object, ObjectName, PluginRule, Requester, RuleId, Settings,
    list_claims,
};
use serde::Serialize;

use crate::input::{FileLocation, PluginRuleActions};

/// A [`Diagnostic`] in a report, with the context that only the plugin has. It dereferences to the diagnostic.
#[derive(Clone, Debug)]
pub struct Finding {
    pub diagnostic: Diagnostic,
    /// The ids of the object's owners.
    pub owners: Vec<String>,
    /// The file and line that the object was read from.
    pub origin: Option<FileLocation>,
    pub consent: Option<ManifestConsent>,
    /// The command of a remediation that counts as the fix, even if its kind is not `Repair`.
    pub preferred_command: Option<String>,
}

impl From<Diagnostic> for Finding {
    fn from(diagnostic: Diagnostic) -> Self {
        Finding { diagnostic, owners: Vec::new(), origin: None, consent: None, preferred_command: None }
    }
}

impl Deref for Finding {
    type Target = Diagnostic;

    fn deref(&self) -> &Diagnostic {
        &self.diagnostic
    }
}

impl DerefMut for Finding {
    fn deref_mut(&mut self) -> &mut Diagnostic {
        &mut self.diagnostic
    }
}

/// Two findings are equal if a report would show the same for both.
impl PartialEq for Finding {
    fn eq(&self, other: &Self) -> bool {
        (self.rule, self.action, self.object(), self.cause())
            == (other.rule, other.action, other.object(), other.cause())
            && (self.message(), self.remediations()) == (other.message(), other.remediations())
            && (&self.owners, &self.origin, &self.consent) == (&other.owners, &other.origin, &other.consent)
            && self.preferred_command == other.preferred_command
    }
}

/// The annotation to add to a manifest in Git to resolve a denial.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ManifestConsent {
    /// The annotation as a line of YAML.
    pub annotation: String,
    /// The object whose manifest gets the annotation.
    #[serde(rename = "on")]
    pub target: String,
    /// The file that contains that manifest, if it is known.
    pub file: Option<String>,
    pub line: Option<usize>,
    /// The instruction for the user, without final punctuation.
    #[serde(skip)]
    pub advice: String,
}

/// Returns the JSON of an object that has only its type, `name` and namespace.
fn build_stub_object(api_version: &str, name: &ObjectName) -> Vec<u8> {
    let metadata = serde_json::json!({"name": name.name, "namespace": name.namespace});
    serde_json::json!({"apiVersion": api_version, "kind": name.kind, "metadata": metadata}).to_string().into_bytes()
}

impl Finding {
    /// Creates a finding on `object`, without remediations.
    pub fn from_object(rule: impl Into<RuleId>, action: Action, object: &Object<'_>, message: String) -> Self {
        Finding::from_name(rule, action, ObjectName::from_object(object), message)
    }

    /// Creates a finding on the object named `object`, without remediations.
    pub fn from_name(rule: impl Into<RuleId>, action: Action, object: ObjectName, message: String) -> Self {
        Diagnostic::from_message(rule.into(), action, object, message).into()
    }

    /// Converts the policy's `diagnostics` on one object. Each that has a transition gets the hand-over for all of them.
    pub fn from_diagnostics(diagnostics: &[Diagnostic]) -> Vec<Self> {
        let hand_overs = message::suggest_hand_over(&Vec::from_iter(diagnostics));
        let mut findings = Vec::new();
        for diagnostic in diagnostics {
            let mut finding = Finding::from(diagnostic.clone());
            if diagnostic.transition.is_some() {
                finding.edit_explanation(|explanation| explanation.remediations.extend_from_slice(&hand_overs));
            }
            findings.push(finding);
        }
        findings
    }

    /// Returns the full description of the fault.
    pub fn message(&self) -> &str {
        &self.explanation().detail
    }

    pub fn remediations(&self) -> &[Remediation] {
        &self.explanation().remediations
    }

    /// Appends a `command` that only the user can decide to run.
    pub fn with_suggestion(self, advice: impl Into<String>, command: String) -> Self {
        self.with_remediation(Remediation::from_parts(RemediationKind::Suggestion, advice, Some(command)))
    }

    /// Appends a `command` that fixes the fault and needs no decision by the user.
    pub fn with_repair(self, advice: impl Into<String>, command: String) -> Self {
        self.with_remediation(Remediation::from_parts(RemediationKind::Repair, advice, Some(command)))
    }

    /// Appends a remediation without a command.
    pub fn with_advice(self, advice: impl Into<String>) -> Self {
        self.with_remediation(Remediation::from_parts(RemediationKind::Advice, advice, None))
    }

    fn with_remediation(mut self, remediation: Remediation) -> Self {
        self.edit_explanation(|explanation| explanation.remediations.push(remediation));
        self
    }

    /// Returns a shell script: the one command that fixes the fault, or else all remediations as comments.
    pub fn format_fix(&self) -> String {
        for remediation in self.remediations() {
            if let Some(command) = &remediation.command
                && (remediation.kind == RemediationKind::Repair || self.preferred_command.as_ref() == Some(command))
            {
                return command.clone();
            }
        }
        self.format_remediation_comments().join("\n")
    }

    /// Returns each remediation as a comment line for a shell or YAML.
    pub fn format_remediation_comments(&self) -> Vec<String> {
        self.remediations().iter().map(|remediation| format!("# {remediation}")).collect()
    }
}

/// The texts of the audit notes in which the rules report what they could not evaluate.
#[derive(Default)]
pub struct UncheckedNotes(BTreeSet<String>);

impl UncheckedNotes {
    /// Collects the notes of `audit`, and returns whether the evaluation was incomplete. Failed lookups count as
    /// incomplete but are not collected, because the source reports them itself.
    pub fn add_audit(&mut self, audit: &Audit) -> bool {
        let mut is_incomplete = false;
        for note in audit.list_notes() {
            match (note.key, note.kind) {
                // A dump returns this error for lookups that a rule makes only as a confirmation.
                (_, NoteKind::KindNotGranted) => {}
                // `check` goes on to evaluate each object of the release separately.
                (_, NoteKind::UncheckedManifestObjects) => {}
                (AuditKey::LookupFailed, NoteKind::General) => is_incomplete = true,
                (AuditKey::Unchecked, NoteKind::General) => {
                    self.0.insert(note.text);
                    is_incomplete = true;
                }
                (_, NoteKind::General) => {}
            }
        }
        is_incomplete
    }

    /// Returns the report's note on all collected texts, or `None` if there are none.
    pub fn format_note(&self) -> Option<String> {
        if self.0.is_empty() {
            return None;
        }
        Some(format!("not evaluated in full: {}", format_name_list(self.0.iter(), 10)))
    }
}

/// The settings and the user that the plugin evaluates objects with.
#[derive(Clone)]
pub struct PolicyContext<'a> {
    pub settings: &'a Settings<'a>,
    /// The settings without actions and exemptions, which affect findings but not who owns an object.
    pub tool_settings: &'a Settings<'a>,
    /// The configured actions of the plugin's rules.
    pub plugin_actions: PluginRuleActions,
    pub writer: Requester<'a>,
}

impl PolicyContext<'_> {
    /// Returns whether `object` is neither terminating nor exempt.
    pub fn should_evaluate(&self, object: &Object<'_>) -> bool {
        !object.is_terminating && !self.settings.is_exempt(&self.writer, object)
    }

    /// Returns the configured action of `rule` for `object`, or else `default_action`. Returns `None` if the action is
    /// `Off` or `object` is not evaluated.
    pub fn get_action(&self, rule: Rule, default_action: Action, object: &Object<'_>) -> Option<Action> {
        let action = self.settings.find_configured_action(rule, &self.writer, object).unwrap_or(default_action);
        (action != Action::Off && self.should_evaluate(object)).then_some(action)
    }

    /// Returns the ids of the owners that claim or control `object`.
    pub fn list_owner_ids(&self, object: &Object<'_>) -> Vec<String> {
        let claims = list_claims(object, self.settings).into_iter().map(|claim| claim.id);
        let controllers = object
            .iter_controller_references()
            .map(|controller| format!("controller:{}", controller.format_identity()));
        claims.chain(controllers).map(|id| sanitize_text(&id)).collect()
    }

    /// Returns the action of the plugin's `rule`, or `None` if it is `Off` or `object` is not evaluated.
    pub fn get_plugin_action(&self, rule: PluginRule, object: &Object<'_>) -> Option<Action> {
        let action = self.plugin_actions.get_action(rule);
        (action != Action::Off && self.should_evaluate(object)).then_some(action)
    }

    /// Returns whether the annotation of `object` or the settings allow the hand-over `from -> to`.
    pub fn allows_hand_over(&self, object: &Object<'_>, from: &str, to: &str) -> bool {
        hand_over::is_allowed(&Transition::new(from, to), object, self.settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fix_is_selected_by_kind_or_preferred_command() {
        let finding = Finding::from_name(PluginRule::Leftover, Action::Warn, ObjectName::default(), String::new());
        let finding = finding.with_advice("Read").with_suggestion("Try", "suggested".into());
        assert_eq!(finding.format_fix(), "# Read.\n# Try: suggested");

        let mut finding = finding.with_repair("Run", "repair".into());
        assert_eq!(finding.format_fix(), "repair");

        finding.preferred_command = Some("suggested".into());
        assert_eq!(finding.format_fix(), "suggested");
    }
}
