//! Runs the rules on one change, and turns their violations into diagnostics.

use std::sync::{Arc, OnceLock};

use super::severity::resolve_action;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{Diagnostic, Subject, Violation, merge_consents};
use crate::domain::transition::Transition;
use crate::domain::{Action, Rule};
use crate::impact::Impact;
use crate::ownership::resolver::OwnerStatus;
use crate::util::audit::AuditKey;

/// The rules on updates that prevent a loss. If a limit interrupts one of these, or any rule on a delete, the response has
/// a warning.
const LOSS_PREVENTING_RULES: [Rule; 3] = [Rule::ReleaseMove, Rule::CrdDowngrade, Rule::DestructiveUpdate];

/// A violation that no hand-over allows, and whose owners are not known to be absent.
struct Reported<'a> {
    rule: Rule,
    action: Action,
    owner_status: OwnerStatus,
    violation: Violation<'a>,
}

struct Evaluation<'e, 'a> {
    change: &'e ObjectChange<'a>,
    impact: &'e Impact<'e, 'a>,
    evaluated_rules: Vec<Rule>,
    /// In the order of the table of rules.
    reported: Vec<Reported<'a>>,
    /// The transitions in the hand-over annotation that allowed a violation. A suggested command must retain them.
    used_hand_overs: Vec<Transition>,
}

/// Returns the diagnostics of `change`, in the order of the table of rules. The rules run in `rule_order`.
pub fn evaluate_change<'a>(change: &ObjectChange<'a>, impact: &Impact<'_, 'a>, rule_order: &[Rule]) -> Vec<Diagnostic> {
    let mut evaluation = Evaluation {
        change,
        impact,
        evaluated_rules: Vec::with_capacity(rule_order.len()),
        reported: Vec::new(),
        used_hand_overs: Vec::new(),
    };
    for &rule in rule_order {
        evaluation.run_rule(rule);
    }
    evaluation.into_diagnostics()
}

impl Evaluation<'_, '_> {
    /// Runs `rule` once, after the rules that can suppress it.
    fn run_rule(&mut self, rule: Rule) {
        let change = self.change;
        if !rule.has_in_scope(change.source) || self.evaluated_rules.contains(&rule) {
            return;
        }
        self.evaluated_rules.push(rule);
        for &suppressing_rule in rule.list_suppressing_rules() {
            self.run_rule(suppressing_rule);
            if self.reported.iter().any(|found| found.rule == suppressing_rule && found.action == Action::Deny) {
                return;
            }
        }
        let configured_action = change.settings.get_request_action(rule, &change.get_target());
        if configured_action == Action::Off {
            return;
        }
        for violation in rule.check(change, self.impact) {
            if self.apply_hand_over(&violation) {
                continue;
            }
            let owner_status = get_owner_status(change, &violation);
            if owner_status != OwnerStatus::Absent {
                let action = resolve_action(change, rule, configured_action, &violation, owner_status);
                let index = self.reported.partition_point(|found| found.rule <= rule);
                self.reported.insert(index, Reported { rule, action, owner_status, violation });
            }
        }
        change.lookups.audit.finish_rule(rule.id(), change.is_delete() || LOSS_PREVENTING_RULES.contains(&rule));
    }

    /// Returns whether a hand-over allows `violation`, and if so records that hand-over.
    fn apply_hand_over(&mut self, violation: &Violation<'_>) -> bool {
        let Some(transition) = &violation.transition else { return false };
        if !self.change.allows_transition(transition) {
            return false;
        }
        self.change.add_audit_note(AuditKey::HandOver, &transition.to_string());
        if self.change.get_annotated_hand_overs().contains(transition) {
            self.used_hand_overs.push(transition.clone());
        }
        true
    }

    fn into_diagnostics(self) -> Vec<Diagnostic> {
        let Evaluation { change, mut reported, used_hand_overs, .. } = self;
        if reported.iter().any(|found| found.rule == Rule::ResourceInUse && found.action == Action::Deny) {
            reported.retain(|found| !found.violation.is_missing_grant);
        }
        if reported.is_empty() {
            return Vec::new();
        }
        let subject = Arc::new(Subject {
            name: change.get_name(),
            applied_transitions: used_hand_overs,
            is_from_git: change.old_claims().iter().chain(change.new_claims()).any(|claim| claim.definition.from_git),
            owner_id: change.old_claims().first().map(|claim| claim.id.clone()),
            is_denied: reported.iter().any(|found| found.action == Action::Deny),
        });
        let mut diagnostics: Vec<Diagnostic> = Vec::new();
        for Reported { rule, action, owner_status, violation } in reported {
            diagnostics.push(Diagnostic {
                rule: rule.into(),
                action,
                transition: violation
                    .transition
                    .or_else(|| merge_consents(&[violation.suggested_consent.as_ref()?]).pop()),
                suggested_consent: violation.suggested_consent,
                is_warning_only: violation.downgrade_reason.is_some(),
                subject: Arc::clone(&subject),
                cause: violation.cause,
                facts: violation.facts,
                annotation_target: violation.annotation_target,
                mode: change.mode,
                is_owner_confirmed: owner_status == OwnerStatus::Exists,
                explanation: OnceLock::new(),
            });
        }
        diagnostics
    }
}

/// Returns `Absent` if any owner that `violation` depends on is absent, and else the status of the last one.
fn get_owner_status(change: &ObjectChange<'_>, violation: &Violation<'_>) -> OwnerStatus {
    let mut status = OwnerStatus::Unverifiable;
    for claim in &violation.required_claims {
        status = change.get_owner_status(claim);
        if status == OwnerStatus::Absent {
            change.add_audit_note(AuditKey::OwnerDeleted, &claim.id);
            break;
        }
    }
    status
}
