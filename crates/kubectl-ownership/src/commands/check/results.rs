//! Accumulates the findings of a check, and what it could not evaluate.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use ownership_guard::hand_over::{Consent, ConsentScope};
use ownership_guard::message::RemediationKind;
use ownership_guard::rules::Rule;
use ownership_guard::text::format_name_list;
use ownership_guard::{
    Action, AuditKey, Diagnostic, EvaluationResult, LookupResult, ObjectName, ObjectSnapshot, RuleId,
};

use super::base::Base;
use super::context::CheckContext;
use super::gap_reasons::AMBIGUOUS_GENERATOR;
use crate::findings::{Finding, UncheckedNotes};
use crate::output::{Gap, GapReason, Report};

/// The results of a check so far.
#[derive(Default)]
pub struct CheckResults {
    pub findings: Vec<Finding>,
    /// The denials as the rules returned them. The consent annotations are computed from all of them.
    pub denials: Vec<Diagnostic>,
    /// What the prediction assumes, one sentence each.
    pub assumptions: BTreeSet<String>,
    pub notes: Vec<String>,
    /// The StatefulSets that would start on empty PVCs, keyed by the deleted StatefulSet that they replace.
    pub successors: HashMap<ObjectName, Vec<ObjectName>>,
    /// The rules whose result for an object depends on a placeholder. A release Secret contains that literally, so its
    /// findings of these rules are ignored.
    pub unresolved_rules: HashMap<ObjectName, Vec<RuleId>>,
    /// The objects that are replaced, each with a clause that says how.
    pub replacements: BTreeMap<ObjectName, String>,
    /// The objects whose destructive update is allowed, each with the consent.
    pub consented_updates: BTreeMap<ObjectName, String>,
    /// The indices in `findings` for each object. It covers the first `indexed_finding_count` findings.
    finding_indices: HashMap<ObjectName, Vec<usize>>,
    indexed_finding_count: usize,
    unchecked_notes: UncheckedNotes,
    unevaluated_objects: HashSet<ObjectName>,
    gaps: BTreeSet<Gap>,
    /// The owner ids of each stored object that was looked up.
    owner_ids: HashMap<ObjectName, Vec<String>>,
}

impl CheckResults {
    /// Returns the stored object `name`. After a lookup error, the object counts as not evaluated.
    pub fn look_up_object(
        &mut self,
        context: &CheckContext<'_>,
        api_version: &str,
        name: &ObjectName,
    ) -> Option<ObjectSnapshot> {
        let result = context.get_stored_object(api_version, name);
        if matches!(result, LookupResult::Error(_)) {
            self.add_object_gap(&GapReason::LOOKUP_FAILED, name);
        }
        let stored = result.into_option()?;
        self.owner_ids.insert(stored.name().clone(), context.policy.list_owner_ids(&stored.to_object()));
        Some(stored)
    }

    /// Adds `gap`, and counts `object` as not evaluated.
    pub fn add_gap(&mut self, gap: Gap, object: &ObjectName) {
        self.unevaluated_objects.insert(object.clone());
        self.gaps.insert(gap);
    }

    /// Adds a gap whose subject is `object`.
    pub fn add_object_gap(&mut self, reason: &'static GapReason, object: &ObjectName) {
        self.add_gap(Gap::from_object(reason, object), object);
    }

    /// Adds a gap if several generators in `base` may have generated `resource`.
    pub fn add_ambiguity_gap(&mut self, base: &Base, resource: &ObjectName) {
        let Some(ambiguity) = base.ambiguous_resources.get(resource) else { return };
        let title = format!("{resource}, which matches {}", format_name_list(ambiguity.generator_names.iter(), 5));
        self.add_gap(Gap { title, ..Gap::from_object(&AMBIGUOUS_GENERATOR, resource) }, resource);
    }

    /// Stores the notes and denials of the `evaluation` of the object `name`. Returns its findings, for the caller to add.
    pub fn collect_findings(&mut self, name: &ObjectName, evaluation: &EvaluationResult) -> Vec<Finding> {
        if self.unchecked_notes.add_audit(&evaluation.audit) {
            self.add_object_gap(&GapReason::LOOKUP_FAILED, name);
        }
        self.convert_diagnostics(&evaluation.diagnostics)
    }

    /// Adds the findings in the `evaluation` of a pending release Secret. Admission evaluates that Secret first, so its
    /// finding replaces a warning on the same fault. It replaces a denial only if it denies one of the `deleted_objects`.
    pub fn merge_release_findings(&mut self, evaluation: &EvaluationResult, deleted_objects: &[ObjectSnapshot]) {
        self.unchecked_notes.add_audit(&evaluation.audit);
        let deleted_names: HashSet<&ObjectName> = deleted_objects.iter().map(ObjectSnapshot::name).collect();
        let mut diagnostics = evaluation.diagnostics.clone();
        diagnostics.retain(|diagnostic| {
            self.unresolved_rules.get(diagnostic.object()).is_none_or(|rules| !rules.contains(&diagnostic.rule))
        });
        for finding in self.convert_diagnostics(&diagnostics) {
            let Some(existing) = self.find_same_fault(&finding) else {
                self.findings.push(finding);
                continue;
            };
            let denies_delete = finding.action == Action::Deny && deleted_names.contains(finding.object());
            if existing.action != Action::Deny || denies_delete {
                *existing = finding;
            }
        }
    }

    /// Returns the first finding that reports the same fault as `finding`.
    fn find_same_fault(&mut self, finding: &Finding) -> Option<&mut Finding> {
        for (index, added) in self.findings.iter().enumerate().skip(self.indexed_finding_count) {
            self.finding_indices.entry(added.object().clone()).or_default().push(index);
        }
        self.indexed_finding_count = self.findings.len();
        let indices = self.finding_indices.get(finding.object())?;
        let index = indices.iter().find(|index| is_same_fault(&self.findings[**index], finding))?;
        self.findings.get_mut(*index)
    }

    /// Converts `diagnostics` to findings. The user intends the write, so the first command that allows it is the fix.
    /// Rollbacks are omitted, because nothing has been deployed yet.
    fn convert_diagnostics(&mut self, diagnostics: &[Diagnostic]) -> Vec<Finding> {
        self.denials.extend(diagnostics.iter().filter(|diagnostic| diagnostic.action == Action::Deny).cloned());
        let mut findings: Vec<Finding> = diagnostics
            .chunk_by(|left, right| left.object() == right.object())
            .flat_map(Finding::from_diagnostics)
            .collect();
        for finding in &mut findings {
            let rejection = finding.get_consent_rejection().map(|sentence| format!(" {sentence}"));
            finding.edit_explanation(|explanation| {
                explanation.detail.extend(rejection);
                explanation.remediations.retain(|remediation| remediation.kind != RemediationKind::RollBack);
            });
            // The command that reads a Secret's old value allows nothing by itself.
            let is_update = finding.rule == Rule::DestructiveUpdate;
            let remediations = finding.remediations().iter();
            finding.preferred_command = remediations
                .filter(|remediation| !is_update || remediation.kind != RemediationKind::KeepData)
                .find_map(|remediation| remediation.command.clone());
        }
        findings
    }

    /// Returns a report with the findings and the notes, and without a body.
    pub fn into_report<P>(mut self) -> Report<P> {
        for finding in &mut self.findings {
            finding.owners = self.owner_ids.get(finding.object()).cloned().unwrap_or_default();
        }
        let mut notes = Vec::from_iter(self.unchecked_notes.format_note());
        notes.extend(self.notes);
        let unevaluated_count = Some(self.unevaluated_objects.len());
        Report {
            findings: self.findings,
            notes,
            unevaluated_count,
            gaps: self.gaps.into_iter().collect(),
            ..Report::default()
        }
    }
}

/// Returns the consent that allowed a destructive update in `evaluation`.
pub fn find_change_consent(evaluation: &EvaluationResult) -> Option<String> {
    let notes = evaluation.audit.list_notes().into_iter().filter(|note| note.key == AuditKey::HandOver);
    notes.map(|note| note.text).find(|text| Consent::parse_all(text, ConsentScope::Change).next().is_some())
}

/// Returns whether `left` and `right` report the same fault. `frozen-field` reports each field of an object separately,
/// and the `from` of its transition identifies the field.
fn is_same_fault(left: &Diagnostic, right: &Diagnostic) -> bool {
    if left.rule != right.rule || left.object() != right.object() {
        return false;
    }
    let [left_field, right_field] =
        [left, right].map(|diagnostic| diagnostic.transition.as_ref().map(|transition| &transition.from));
    left.rule != Rule::FrozenField || left_field == right_field
}
