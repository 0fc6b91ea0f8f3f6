//! The impact of one change. It is computed on first use, and is the same whichever rule asks first.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::backups::{Backup, find_newest_backup};
use super::candidate::LossCandidate;
use super::consent::{explain_inapplicable_consent, has_consent, has_dated_consent};
use super::dependents::{DependentPolicy, DependentSearch, Dependents, may_delete_shared_container};
use super::losses::{LossClassifier, LossSeverity, Losses};
use super::mass_delete::{MassDelete, MassDeleteSearch};
use super::usage::{Usage, UsageSearch, UsedObjects};
use crate::cascade::cascading_kinds::find_cascading_kind;
use crate::cascade::index::StatefulObjectIndex;
use crate::cascade::plan::DeletionPlan;
use crate::cascade::search::CascadeSearch;
use crate::cascade::storage::get_storage_name;
use crate::changeset::actor::Actor;
use crate::changeset::cause::Cause;
use crate::changeset::object_change::ObjectChange;
use crate::cluster::failed_lookups::FailedLookup;
use crate::definitions::get_data_size;
use crate::domain::consent::ConsentScope;
use crate::model::cluster::LookupError;
use crate::model::helm::HelmAction;
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::request::PropagationPolicy;
use crate::model::snapshot::ObjectSnapshot;
use crate::util::time::SECONDS_PER_DAY;

/// What one change destroys. Every method but [`Impact::get_cause`] may compute the deletion plan, which takes lookups.
pub struct Impact<'i, 'a> {
    pub change: &'i ObjectChange<'a>,
    pub actor: &'i Actor<'i, 'a>,
    index: &'i StatefulObjectIndex<'a>,
    classify_loss: LossClassifier,
    search: CascadeSearch<'i, 'a>,
    cause: OnceCell<Option<Cause>>,
    root: OnceCell<ObjectSnapshot>,
    assessment: OnceCell<Assessment>,
}

/// The state in which the search for losses ended.
#[derive(Default)]
struct Assessment {
    plan: DeletionPlan,
    losses: Option<Losses>,
    failed_lookup: Option<FailedLookup>,
}

impl<'i, 'a> Impact<'i, 'a> {
    /// Returns the impact of the change that `actor` makes.
    pub fn new(actor: &'i Actor<'i, 'a>, index: &'i StatefulObjectIndex<'a>, classify_loss: LossClassifier) -> Self {
        Impact {
            change: actor.change,
            actor,
            index,
            classify_loss,
            search: CascadeSearch::new(index, actor.change.get_name()),
            cause: OnceCell::new(),
            root: OnceCell::new(),
            assessment: OnceCell::new(),
        }
    }

    /// Returns the impact that deleting the stored object would have.
    pub fn assume_delete(&self) -> Self {
        let cause = OnceCell::from(Some(Cause::Delete(PropagationPolicy::Background)));
        Impact { cause, ..Impact::new(self.actor, self.index, self.classify_loss) }
    }

    /// Returns why the change deletes something, or `None` if it deletes nothing.
    pub fn get_cause(&self) -> Option<&Cause> {
        self.cause.get_or_init(|| Cause::from_change(self.change)).as_ref()
    }

    /// Returns the irreplaceable objects that the change destroys without consent.
    pub fn get_losses(&self) -> Option<&Losses> {
        self.assess().losses.as_ref()
    }

    /// Returns the most severe lookup error that leaves the plan incomplete. An error matters only if the plan has a
    /// CRD, a Namespace or a tool's resource, whose deletion can cascade to any object.
    pub fn get_failed_lookup(&self) -> Option<&FailedLookup> {
        self.assess().failed_lookup.as_ref()
    }

    /// Returns the objects of other owners in the CRDs and Namespaces that the change deletes.
    pub fn find_dependents(&self, policy: &DependentPolicy<'_>) -> Dependents {
        DependentSearch::new(&self.assess().plan, &self.search, self.actor, policy).run()
    }

    /// Returns the Namespaces, CRDs and PersistentVolumes that the change deletes while they are in use.
    /// `get_max_severity` returns the highest severity that the settings allow for an object.
    pub fn find_used_objects(&self, get_max_severity: &dyn Fn(&Object<'_>) -> LossSeverity) -> UsedObjects {
        UsageSearch::new(&self.assess().plan, &self.search, self.actor, get_max_severity).run()
    }

    /// Returns what uses the changed object, apart from data. It builds no plan, so it is cheap for many objects.
    pub fn find_direct_usage(&self) -> Option<Usage> {
        let root = self.get_root();
        let plan = DeletionPlan::from_deleted_children(root, Vec::new());
        let search = UsageSearch::new(&plan, &self.search, self.actor, &|_| LossSeverity::Blocking);
        Some(search.find_usage(0, &root.to_object())?.0)
    }

    /// Returns the mass delete that the delete is a part of, unless it has consent.
    pub fn find_mass_delete(&self, get_max_severity: &dyn Fn(&Object<'_>) -> LossSeverity) -> Option<MassDelete> {
        // Its lookup errors must not count as those of the plan, so it has a search of its own.
        let search = &CascadeSearch::new(self.index, self.change.get_name());
        MassDeleteSearch { actor: self.actor, index: self.index, search, get_max_severity }.run()
    }

    /// Returns the newest backup of the primary loss.
    pub fn find_primary_backup(&self) -> Option<Backup> {
        find_newest_backup(&self.assess().plan, self.get_losses()?.step_index, self.actor)
    }

    /// Returns what the primary loss destroys, such as "its volume".
    pub fn describe_primary_data(&self) -> Option<&'a str> {
        let step = self.assess().plan.steps.get(self.get_losses()?.step_index)?;
        self.change.settings.find_data_kind_of(&step.object.to_object())?.loses
    }

    /// Returns the size of the primary loss as a quantity, if its object states one.
    pub fn get_primary_size(&self) -> Option<String> {
        get_data_size(&self.assess().plan.steps.get(self.get_losses()?.step_index)?.object.to_object())
    }

    fn get_root(&self) -> &ObjectSnapshot {
        self.root.get_or_init(|| ObjectSnapshot::from_object(self.change.old.unwrap_or(self.change.object)))
    }

    /// Widens the search until it finds a blocking loss or the plan is complete.
    fn assess(&self) -> &Assessment {
        self.assessment.get_or_init(|| {
            let Some(cause) = self.get_cause() else { return Assessment::default() };
            if self.has_stale_lists() {
                self.search.failed_lookups.add("Secret", LookupError::Failed);
            }
            loop {
                let plan = self.build_plan(cause);
                let losses = Losses::from_plan(&plan, cause, &self.search, self.actor, self.classify_loss);
                if losses.as_ref().is_some_and(Losses::is_blocking) || !self.search.widen_scope() {
                    let failed_lookup = self.find_failed_lookup(&plan);
                    return Assessment { plan, losses, failed_lookup };
                }
            }
        })
    }

    fn build_plan(&self, cause: &Cause) -> DeletionPlan {
        let root = self.get_root();
        let roots = std::slice::from_ref(root);
        match cause {
            Cause::Delete(_) if self.actor.uninstalls_leaf() => DeletionPlan::from_deleted_children(root, Vec::new()),
            Cause::Delete(propagation) => {
                DeletionPlan::with_propagation(roots, *propagation, &self.search, self.change.resolver)
            }
            Cause::TerminatingOwners => DeletionPlan::from_roots(roots, &self.search, self.change.resolver),
            Cause::ScaleDown(scale_down) => {
                DeletionPlan::from_deleted_children(root, self.search.list_scaled_down_pvcs(*scale_down, root))
            }
            Cause::DestructiveField(_) => DeletionPlan::from_destroyed_object(root),
        }
    }

    /// Returns whether a get has shown an uninstall that the list of release Secrets lacks. The other lists may then be
    /// stale too, and omit the objects of a CRD or a Namespace.
    fn has_stale_lists(&self) -> bool {
        if !may_delete_shared_container(self.actor) {
            return false;
        }
        let Some(operation) = self.actor.find_own_operation() else { return false };
        operation.activity == HelmAction::Uninstall
            && self.change.resolver.release_secrets.is_list_stale(&operation.revision.metadata)
    }

    fn find_failed_lookup(&self, plan: &DeletionPlan) -> Option<FailedLookup> {
        let failed_lookup = self.search.failed_lookups.find_most_severe()?;
        let may_cascade =
            plan.steps.iter().any(|step| find_cascading_kind(step.object.name(), self.change.settings).is_some());
        may_cascade.then_some(failed_lookup)
    }

    /// Returns the changed object as a candidate.
    pub fn get_root_candidate(&self) -> Option<LossCandidate<'_, 'a>> {
        LossCandidate::new(self.actor, self.get_cause()?, &self.assess().plan, 0)
    }

    /// Returns the age of the primary loss in whole days.
    pub fn get_primary_age_days(&self) -> Option<i64> {
        let step_index = self.get_losses()?.step_index;
        let candidate = LossCandidate::new(self.actor, self.get_cause()?, &self.assess().plan, step_index)?;
        Some(candidate.get_data_age()?.max(0) / SECONDS_PER_DAY)
    }

    /// Returns the creation time from which a suggested consent must exclude objects: just after the newest object
    /// of the plan. It does not change between the retries of one day, so neither does the message.
    pub fn get_creation_bound(&self) -> i64 {
        let now = self.change.lookups.now;
        // The plan may be incomplete, so the bound includes every object that existed yesterday.
        let mut bound = now - now.rem_euclid(SECONDS_PER_DAY);
        for step in self.assess().plan.steps.iter().filter(|step| step.object.is_observed()) {
            bound = bound.max(step.object.to_object().get_creation_time().unwrap_or(now).saturating_add(1));
        }
        bound
    }

    /// Returns the storage objects of all losses and the merge patch that retains them, if one patch does.
    pub fn get_retention_patch(&self) -> Option<(Vec<ObjectName>, &'a str)> {
        let lost: BTreeSet<ObjectName> = self.get_losses()?.list_objects().into_iter().collect();
        let mut storage_names: BTreeSet<ObjectName> = BTreeSet::new();
        let mut common_patch: Option<Option<&'a str>> = None;
        for step in self.assess().plan.steps.iter().filter(|step| lost.contains(step.object.name())) {
            let storage = self.change.settings.find_data_kind(step.object.name())?.storage?;
            if *common_patch.get_or_insert(storage.retain) != storage.retain {
                return None;
            }
            storage_names.insert(get_storage_name(&storage, &step.object.to_object())?);
        }
        Some((Vec::from_iter(storage_names), common_patch??))
    }

    /// Returns whether a consent covers the deletion of the changed object.
    pub fn has_consent(&self) -> bool {
        has_consent(&[self.get_root()], self.actor)
    }

    /// Returns whether a consent covers a destructive update of the changed object.
    pub fn has_change_consent(&self) -> bool {
        has_dated_consent(&[self.get_root()], ConsentScope::Change, self.actor)
    }

    /// Returns why a consent with `scope` on the path to the primary loss does not apply, as a sentence.
    pub fn describe_inapplicable_consent(&self, scope: ConsentScope) -> Option<String> {
        if scope == ConsentScope::Delete
            && let Some(losses) = self.get_losses()
        {
            return explain_inapplicable_consent(
                &self.assess().plan.list_path_objects(losses.step_index),
                scope,
                self.actor,
            );
        }
        explain_inapplicable_consent(&[self.get_root()], scope, self.actor)
    }

    /// Returns whether the change cascades to a tool's resource, whose teardown may outlast the changed object.
    pub fn starts_teardowns(&self) -> bool {
        self.assess().plan.teardowns.iter().any(|(step_index, _)| *step_index > 0)
    }

    /// Returns whether a lookup can read the changed object, and so its annotations.
    pub fn is_root_readable(&self) -> bool {
        self.search.is_readable(self.get_root())
    }
}
