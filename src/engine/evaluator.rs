//! Collects the diagnostics of all changes that one write makes or implies.

use std::cell::OnceCell;

use super::evaluation::evaluate_change;
use super::repair::Repair;
use super::result::EvaluationResult;
use crate::cascade::index::StatefulObjectIndex;
use crate::changeset::actor::Actor;
use crate::changeset::visitor::ChangeVisitor;
use crate::diagnostics::diagnostic::Diagnostic;
use crate::diagnostics::rule_id::RuleId;
use crate::domain::requirements::WriteSelector;
use crate::domain::{Action, ChangeSource, Rule};
use crate::impact::Impact;
use crate::model::name::ObjectName;
use crate::rules::classify_loss;
use crate::settings::Settings;
use crate::util::audit::Audit;

pub struct Evaluator<'e> {
    settings: &'e Settings<'e>,
    rule_order: &'e [Rule],
    /// The writes that the enabled rules on the updates of a Helm run need.
    update_writes: OnceCell<Vec<WriteSelector<'e>>>,
    repair: Option<Repair>,
    result: EvaluationResult,
}

impl<'e> Evaluator<'e> {
    pub fn new(settings: &'e Settings<'e>, rule_order: &'e [Rule]) -> Self {
        let result = EvaluationResult::default();
        Evaluator { settings, rule_order, update_writes: OnceCell::new(), repair: None, result }
    }

    /// Returns the result of the write, with the notes that `audit` has collected for it.
    pub fn finish(mut self, audit: &Audit) -> EvaluationResult {
        if let Some(repair) = self.repair {
            repair.apply(&mut self.result, audit);
        }
        self.result.audit = audit.take();
        self.result
    }

    fn list_enabled_rules(&self, source: ChangeSource) -> impl Iterator<Item = Rule> {
        Rule::all().filter(move |rule| rule.has_in_scope(source) && self.settings.is_rule_enabled(*rule))
    }

    fn get_update_writes(&self) -> &[WriteSelector<'e>] {
        self.update_writes.get_or_init(|| {
            self.list_enabled_rules(ChangeSource::ReleaseUpdate)
                .flat_map(|rule| rule.list_writes(self.settings))
                .collect()
        })
    }

    /// Adds the `diagnostics` of another delete in the same uninstall. Its own request reports its warnings.
    fn add_uninstall_denials(&mut self, mut diagnostics: Vec<Diagnostic>) {
        diagnostics.retain(|diagnostic| diagnostic.action == Action::Deny);
        let earlier_denials = list_denying_rules(&self.result.diagnostics);
        let blocks_uninstall = earlier_denials.iter().any(|rule| rule.has_in_scope(ChangeSource::Uninstall));
        if !diagnostics.is_empty() && !blocks_uninstall {
            self.result.diagnostics.clear();
            self.result.is_denied_for_other_object = true;
        }
        self.result.diagnostics.extend(diagnostics);
    }
}

impl ChangeVisitor for Evaluator<'_> {
    fn needs_source(&self, source: ChangeSource) -> bool {
        match source {
            // A rule that needs no writes, as `frozen-field` without any frozen field, evaluates nothing.
            ChangeSource::ReleaseUpdate => {
                self.list_enabled_rules(source).any(|rule| !rule.list_writes(self.settings).is_empty())
            }
            _ => self.list_enabled_rules(source).next().is_some(),
        }
    }

    fn needs_body(&self, name: &ObjectName) -> bool {
        self.get_update_writes().iter().any(|writes| writes.kind.is_some_and(|kind| name.has_kind(kind)))
    }

    fn visit<'a>(&mut self, actor: &Actor<'_, 'a>, index: &StatefulObjectIndex<'a>) -> Vec<Rule> {
        let change = actor.change;
        let diagnostics = evaluate_change(change, &Impact::new(actor, index, classify_loss), self.rule_order);
        let denying_rules = list_denying_rules(&diagnostics);
        if change.source == ChangeSource::Uninstall {
            self.add_uninstall_denials(diagnostics);
        } else {
            self.result.diagnostics.extend(diagnostics);
        }
        if change.source == ChangeSource::Request {
            self.repair = Repair::from_change(change);
        }
        denying_rules
    }
}

fn list_denying_rules(diagnostics: &[Diagnostic]) -> Vec<Rule> {
    let mut rules: Vec<Rule> = Vec::new();
    for diagnostic in diagnostics {
        if let (RuleId::Policy(rule), Action::Deny) = (diagnostic.rule, diagnostic.action) {
            rules.push(rule);
        }
    }
    rules
}
