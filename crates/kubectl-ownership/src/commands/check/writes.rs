//! Describes the creates and updates of one owner as a [`ChangeSet`], and evaluates it.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use ownership_guard::rules::Rule;
use ownership_guard::text::format_name_list;
use ownership_guard::{
    Action, ChangeSet, Diagnostic, EvaluationResult, Object, ObjectName, ObjectSnapshot, OwnerResolver, OwnerStatus,
    OwnershipClaim, PluginRule, Requester, RuleId, Unserved, Write, evaluate_changes, list_claims,
    list_pvcs_deleted_by_update,
};
use serde_json::Value;

use super::context::CheckContext;
use super::gap_reasons::{DUPLICATE_KEY, OWNER_NOT_NAMED, SEVERAL_OWNERS, UNRESOLVED_VARIABLE};
use super::helm_run::HelmRun;
use super::inputs::has_predictable_prunes;
use super::manifests::{Manifest, Manifests};
use super::owners::CheckedOwner;
use super::results::{CheckResults, find_change_consent};
use super::{apply, immutable_fields, unresolved_values};
use crate::findings::{Finding, PolicyContext};
use crate::input;
use crate::output::Gap;
use crate::source::get_api_version;

const PLACEHOLDER_ASSUMPTION: &str = "Each encrypted value and each placeholder resolves to the stored value.";

/// The maximum number of manifests in one change set. It bounds the memory for old and new objects.
const BATCH_SIZE: usize = 256;

/// The effects of all creates and updates of a change.
#[derive(Default)]
pub struct WriteEffects {
    /// The index of each object's manifest in [`Manifests`].
    pub manifest_indices: HashMap<ObjectName, usize>,
    /// The old and the new state of each changed object. A created object has no old state.
    pub changed: HashMap<ObjectName, (Option<ObjectSnapshot>, ObjectSnapshot)>,
    /// The objects that move to another owner, each with the titles of both.
    pub moved: HashMap<ObjectName, Move>,
    /// The objects that a controller deletes in order to recreate them.
    pub recreated: Vec<(Requester<'static>, ObjectSnapshot)>,
    /// The PVCs that the scale-down of a StatefulSet deletes.
    pub scaled_down_pvcs: Vec<ObjectSnapshot>,
}

/// The titles of the owners between which an object moves.
pub struct Move {
    pub from: String,
    pub to: String,
}

impl WriteEffects {
    /// Returns the manifest of the object `name` among `manifests`.
    pub fn find_manifest<'m>(&self, name: &ObjectName, manifests: &'m Manifests) -> Option<Manifest<'m>> {
        manifests.get(*self.manifest_indices.get(name)?)
    }
}

/// What the client does with one manifest.
enum PlannedWrite<'r> {
    Apply(Box<PlannedApply<'r>>),
    /// The client fails, because the cluster does not serve the manifest's kind.
    Unserved(Unserved),
}

/// The create or update of one object.
struct PlannedApply<'r> {
    name: ObjectName,
    old: Option<ObjectSnapshot>,
    new: ObjectSnapshot,
    /// The claims on `old`.
    old_claims: Vec<OwnershipClaim<'r>>,
    /// Whether `new` differs from `old`. It is false for a hook, which does not outlast the run.
    is_changed: bool,
    /// The description of an immutable field that the update changes.
    immutable_field_change: Option<String>,
}

impl PlannedWrite<'_> {
    /// Returns the entry of the change set for this write of `manifest`.
    fn to_write<'w>(&'w self, manifest: &Manifest<'w>) -> Write<'w> {
        match self {
            PlannedWrite::Apply(apply) => Write::Request {
                old: apply.old.as_ref().map(ObjectSnapshot::to_object),
                new: Some(apply.new.to_object()),
            },
            PlannedWrite::Unserved(reason) => Write::Unserved { manifest: manifest.object.clone(), reason: *reason },
        }
    }
}

/// One deployment of one owner's manifests.
#[derive(Clone, Copy)]
pub struct OwnerRun<'r> {
    pub context: &'r CheckContext<'r>,
    pub owner: &'r CheckedOwner<'r>,
    pub helm_run: Option<&'r HelmRun<'r>>,
    pub resolver: &'r OwnerResolver<'r>,
    /// The ids of all owners whose manifests are checked.
    pub checked_owner_ids: &'r HashSet<&'r str>,
}

impl<'r> OwnerRun<'r> {
    /// Evaluates the writes of `manifests`, whose namespaces must be assigned. Returns the names of the existing objects
    /// that they change.
    pub fn evaluate_manifests(
        &self,
        manifests: &[Manifest<'_>],
        effects: &mut WriteEffects,
        results: &mut CheckResults,
    ) -> Result<Vec<ObjectName>> {
        let writer = self.context.build_requester(&self.owner.applier);
        let policy = &PolicyContext { writer, ..self.context.policy.clone() };
        let inventory: HashSet<&ObjectName> = self.owner.inventory.iter().map(|(_, name)| name).collect();
        let mut updated_objects = Vec::new();
        for batch in manifests.chunks(BATCH_SIZE) {
            let mut planned_writes = Vec::new();
            for manifest in batch {
                if let Some(planned) = self.plan_write(manifest, &inventory, policy, results)? {
                    planned_writes.push((manifest, planned));
                }
            }
            let writes = planned_writes.iter().map(|(manifest, planned)| planned.to_write(manifest)).collect();
            let evaluations =
                evaluate_changes(&ChangeSet::from_manifests(policy.writer.clone(), writes), self.resolver);
            for ((manifest, planned), mut evaluation) in planned_writes.into_iter().zip(evaluations) {
                let PlannedWrite::Apply(mut apply) = planned else {
                    results.findings.extend(Finding::from_diagnostics(&evaluation.diagnostics));
                    continue;
                };
                self.reevaluate_update(&mut apply, &mut evaluation, policy, results)?;
                self.report_apply(manifest, &apply, &evaluation, policy, effects, results);
                if self.changes_owner(&apply) {
                    // The old owner may run first, so its deletes are evaluated as if the object had not moved.
                    let from = apply.old_claims.last().map(OwnershipClaim::format_title).unwrap_or_default();
                    effects.moved.insert(apply.name, Move { from, to: self.owner.applier.format_title() });
                } else if apply.is_changed {
                    if apply.old.is_some() {
                        updated_objects.push(apply.name.clone());
                    }
                    effects.changed.insert(apply.name, (apply.old, apply.new));
                }
            }
        }
        Ok(updated_objects)
    }

    /// Returns the write of `manifest`, or `None` if there is none to evaluate. `inventory` has the objects that the owner
    /// lists before the change.
    fn plan_write(
        &self,
        manifest: &Manifest<'_>,
        inventory: &HashSet<&ObjectName>,
        policy: &PolicyContext<'_>,
        results: &mut CheckResults,
    ) -> Result<Option<PlannedWrite<'r>>> {
        let name = ObjectName::from_object(&manifest.object);
        if self.context.options.base.is_some_and(|base| base.is_unchanged(manifest)) {
            return Ok(None);
        }
        if unresolved_values::has_variable(&name) {
            results.add_object_gap(&UNRESOLVED_VARIABLE, &name);
        }
        // Helm uses the last value, and many charts rely on that.
        if !manifest.duplicate_keys.is_empty() && self.helm_run.is_none() && manifest.chart_file.path.is_empty() {
            let title = format!("{name}: {}", format_name_list(manifest.duplicate_keys.iter(), 3));
            results.add_gap(Gap { title, ..Gap::from_object(&DUPLICATE_KEY, &name) }, &name);
        }
        let unserved_reason = self.context.kinds.find_unserved_reason(&manifest.object, self.helm_run.is_some());
        if let Some(reason) = unserved_reason {
            return Ok(Some(PlannedWrite::Unserved(reason)));
        }
        if self.helm_run.is_some() && manifest.is_in_crds_directory() {
            return Ok(None);
        }
        let apply = self.plan_apply(manifest, inventory.contains(&name), policy, results)?;
        Ok(Some(PlannedWrite::Apply(Box::new(apply))))
    }

    /// Looks up the object of `manifest`, and computes its state after the write.
    fn plan_apply(
        &self,
        manifest: &Manifest<'_>,
        is_in_inventory: bool,
        policy: &PolicyContext<'_>,
        results: &mut CheckResults,
    ) -> Result<PlannedApply<'r>> {
        let applier = &self.owner.applier;
        let object = &manifest.object;
        let mut name = ObjectName::from_object(object);
        let mut old = None;
        if !object.name.is_empty() {
            old = results.look_up_object(self.context, &get_api_version(object), &name);
        }
        let mut release = self.helm_run.map(|helm_run| helm_run.release);
        // A hook is deleted before it is created again, and gets no Helm ownership metadata.
        let is_hook = applier.is_hook(manifest);
        if is_hook {
            old = None;
            release = None;
        }
        let mut old_value = None;
        let mut old_claims = Vec::new();
        if let Some(old) = old.as_ref().map(ObjectSnapshot::to_object) {
            name = ObjectName::from_object(&old);
            old_value = Some(input::parse_value(old.json.as_bytes()).map_err(|error| error.context(name.clone()))?);
            old_claims = list_claims(&old, self.context.tool_settings);
        }

        let mut incoming = input::parse_value(object.json.as_bytes())?;
        let previous = self.find_previous_manifest(&name, old_value.as_ref(), &incoming, object, policy);
        apply::normalize_manifest(&mut incoming, &name, release);
        let has_claim_of_tool = |tool: &str| old_claims.iter().any(|claim| claim.definition.tool == tool);
        // Argo CD may track objects by a label, and then adds no annotation.
        if !is_in_inventory || applier.claim.as_ref().is_some_and(|claim| has_claim_of_tool(claim.definition.tool)) {
            applier.add_ownership_metadata(&mut incoming, &name);
        }
        let immutable_field_change =
            old_value.as_ref().and_then(|old| self.describe_immutable_change(&name, old, &incoming, object, results));
        let new_value = apply::apply_manifest(old_value.clone(), incoming, previous.as_ref(), object);
        let new = apply::build_snapshot(&new_value)?;
        let is_changed = !is_hook && old_value != Some(new_value);
        Ok(PlannedApply { name, old, new, old_claims, is_changed, immutable_field_change })
    }

    /// Describes an immutable field of `old` that `incoming`, the normalized `manifest`, is known to change.
    fn describe_immutable_change(
        &self,
        name: &ObjectName,
        old: &Value,
        incoming: &Value,
        manifest: &Object<'_>,
        results: &mut CheckResults,
    ) -> Option<String> {
        let description = immutable_fields::describe_change(name, old, incoming)?;
        if self.owner.applier.query_deployer(|deployer| deployer.skips_updates_of(manifest)) == Some(true) {
            return None;
        }
        let has_base = self.context.options.base.is_some();
        let Some(reverted) = unresolved_values::revert_placeholders(old, incoming, has_base) else {
            return Some(description);
        };
        let remaining_change = immutable_fields::describe_change(name, old, &reverted);
        if remaining_change.is_none() {
            results.add_object_gap(&UNRESOLVED_VARIABLE, name);
        }
        remaining_change
    }

    /// Evaluates an update that has diagnostics again, without the values that the deploy tool would decrypt, substitute
    /// or ignore. Removes the diagnostics that rest on those values from `evaluation`.
    fn reevaluate_update(
        &self,
        apply: &mut PlannedApply<'_>,
        evaluation: &mut EvaluationResult,
        policy: &PolicyContext<'_>,
        results: &mut CheckResults,
    ) -> Result<()> {
        let Some(old) = apply.old.as_ref().filter(|_| !evaluation.diagnostics.is_empty()) else { return Ok(()) };
        let old = old.to_object();
        let list_diagnostics = |new: &ObjectSnapshot| -> Vec<Diagnostic> {
            let write = Write::Request { old: Some(old.clone()), new: Some(new.to_object()) };
            let changes = ChangeSet::from_manifests(policy.writer.clone(), vec![write]);
            evaluate_changes(&changes, self.resolver).into_iter().flat_map(|result| result.diagnostics).collect()
        };
        let is_destructive = |diagnostic: &Diagnostic| diagnostic.rule == Rule::DestructiveUpdate;
        let diagnostics = &mut evaluation.diagnostics;
        let mut new = apply.new.clone();
        if diagnostics.iter().any(is_destructive)
            && let Some(reverted) =
                unresolved_values::revert_ignored_fields(&self.owner.applier, &old, &new.to_object())
        {
            new = apply::build_snapshot(&reverted)?;
            diagnostics.retain(|diagnostic| !is_destructive(diagnostic));
            diagnostics.extend(list_diagnostics(&new).into_iter().filter(is_destructive));
        }

        let has_base = self.context.options.base.is_some();
        let old_value = input::parse_value(old.json.as_bytes())?;
        let new_value = input::parse_value(new.to_object().json.as_bytes())?;
        let Some(reverted) = unresolved_values::revert_placeholders(&old_value, &new_value, has_base) else {
            return Ok(());
        };
        let reverted = apply::build_snapshot(&reverted)?;
        let mut rules: Vec<RuleId> = diagnostics.iter().map(|diagnostic| diagnostic.rule).collect();
        *diagnostics = list_diagnostics(&reverted);
        diagnostics.retain(|diagnostic| rules.contains(&diagnostic.rule));
        rules.retain(|rule| diagnostics.iter().all(|diagnostic| diagnostic.rule != *rule));
        if rules.is_empty() {
            return Ok(());
        }
        let may_cause_deletes = rules.iter().any(|rule| *rule != Rule::DestructiveUpdate);
        // A stored Secret always differs from its placeholder, so without a base `--strict` would fail on every run.
        if has_base || may_cause_deletes {
            results.add_object_gap(&UNRESOLVED_VARIABLE, &apply.name);
        } else {
            results.assumptions.insert(PLACEHOLDER_ASSUMPTION.into());
        }
        if may_cause_deletes {
            apply.new = reverted;
        }
        results.unresolved_rules.insert(apply.name.clone(), rules);
        Ok(())
    }

    /// Adds the findings of `evaluation` to `results`. For an update, also adds the errors of Helm and the API server, and
    /// the deletes that it causes.
    fn report_apply(
        &self,
        manifest: &Manifest<'_>,
        apply: &PlannedApply<'_>,
        evaluation: &EvaluationResult,
        policy: &PolicyContext<'_>,
        effects: &mut WriteEffects,
        results: &mut CheckResults,
    ) {
        let applier = &self.owner.applier;
        let mut findings = results.collect_findings(&apply.name, evaluation);
        if let Some(stored) = &apply.old {
            let old = &stored.to_object();
            self.report_move(apply, &mut findings, results);
            if let Some(consent) = find_change_consent(evaluation) {
                results.consented_updates.insert(apply.name.clone(), consent);
            }
            if let Some(helm_run) = self.helm_run {
                helm_run.check_ownership_metadata(old, policy, &mut findings);
            }
            let deleted_pvcs = list_pvcs_deleted_by_update(old, &apply.new.to_object(), self.context.stored_resolver);
            effects.scaled_down_pvcs.extend(deleted_pvcs);
            if let Some(description) = &apply.immutable_field_change {
                if applier.query_deployer(|deployer| deployer.recreates_object(&manifest.object)) == Some(true) {
                    effects.recreated.push((applier.requester.clone(), stored.clone()));
                } else if let Some(action) = policy.get_plugin_action(PluginRule::FixedField, old) {
                    findings.push(immutable_fields::build_finding(&apply.name, action, description));
                }
            }
            if applier.claim.is_none() {
                self.report_unchecked_owners(apply, old, results);
            }
        }
        results.findings.extend(findings);
    }

    /// Adapts the `findings` on a change of owner to what the whole change shows.
    fn report_move(&self, apply: &PlannedApply<'_>, findings: &mut Vec<Finding>, results: &mut CheckResults) {
        if !self.changes_owner(apply) {
            return;
        }
        if self.context.options.base.is_some_and(|base| base.shared_objects.contains(&apply.name)) {
            results.add_object_gap(&SEVERAL_OWNERS, &apply.name);
        }
        let find_old_claim = |finding: &Finding| {
            let transition = finding.transition.as_ref()?;
            apply.old_claims.iter().find(|claim| claim.id == transition.from)
        };
        // A Helm release and the resource that drives it are one owner. The hand-over names both.
        let displaced_tools: Vec<(RuleId, Action, &str)> = findings
            .iter()
            .filter_map(|finding| Some((finding.rule, finding.action, find_old_claim(finding)?.definition.tool)))
            .collect();
        findings.retain(|finding| {
            let required_tool = find_old_claim(finding).and_then(|claim| claim.definition.requires);
            required_tool.is_none_or(|tool| !displaced_tools.contains(&(finding.rule, finding.action, tool)))
        });
        // Admission cannot know whether the old owner still lists the object.
        for finding in findings.iter_mut().filter(|finding| finding.rule == Rule::GitopsMove) {
            if let Some(claim) = find_old_claim(finding)
                && self.checked_owner_ids.contains(&*claim.id)
                && !self.context.manifests.may_declare(&claim.id, &apply.name)
            {
                let (from, to) = (claim.format_title(), self.owner.applier.format_title());
                let detail = format!("{} moves from {from} to {to}. The old owner may delete it first.", apply.name);
                finding.edit_explanation(|explanation| explanation.detail = detail);
            }
        }
    }

    /// Marks `old` as not evaluated if it has a GitOps owner whose manifests are not checked.
    fn report_unchecked_owners(&self, apply: &PlannedApply<'_>, old: &Object<'_>, results: &mut CheckResults) {
        for claim in &apply.old_claims {
            if claim.definition.from_git
                && has_predictable_prunes(claim.definition)
                && !self.checked_owner_ids.contains(&*claim.id)
                && self.context.stored_resolver.get_owner_status(claim, old) != OwnerStatus::Absent
            {
                results.add_gap(Gap::new(&OWNER_NOT_NAMED, &claim.id, claim.format_title()), &apply.name);
            }
        }
    }

    /// Returns whether `apply` updates an object that only other owners claim.
    fn changes_owner(&self, apply: &PlannedApply<'_>) -> bool {
        let Some(new_claim) = &self.owner.applier.claim else { return false };
        !apply.old_claims.is_empty() && apply.old_claims.iter().all(|claim| claim.id != new_claim.id)
    }

    /// Returns the fields that the last apply set on the object `name`.
    fn find_previous_manifest(
        &self,
        name: &ObjectName,
        stored: Option<&Value>,
        incoming: &Value,
        manifest: &Object<'_>,
        policy: &PolicyContext<'_>,
    ) -> Option<Value> {
        match (self.context.options.base, self.helm_run) {
            (Some(base), _) => {
                let previous = base.iter_manifests(name).max_by_key(|previous| previous.owner == self.owner.key)?;
                input::parse_value(previous.object.json.as_bytes()).ok()
            }
            (None, Some(helm_run)) => helm_run.get_previous_manifest(name),
            (None, None) => apply::find_last_applied(stored?, incoming, manifest, policy),
        }
    }
}
