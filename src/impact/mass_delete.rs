//! The long-lived, ready workloads that one prune or upgrade deletes, if they are many or all of their owner's.

use std::collections::BTreeSet;

use super::consent::has_consent;
use super::losses::LossSeverity;
use crate::cascade::index::StatefulObjectIndex;
use crate::cascade::plan::{DeletionGraph, DeletionPlan};
use crate::cascade::search::CascadeSearch;
use crate::cascade::workloads::{DeletedWorkloads, WorkloadGraph, is_ready_workload, is_workload};
use crate::changeset::actor::{Actor, DeleteIntent};
use crate::changeset::prune::{MASS_DELETE_COUNT, Prune, TOTAL_DELETE_COUNT};
use crate::definitions::SelectorInput;
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;

/// A mass delete that one delete is a part of.
pub struct MassDelete {
    /// The number of workloads of the prune, with or without consent.
    pub workload_count: usize,
    /// The first of them.
    pub first_workload: ObjectName,
    /// Whether their owner is left without any workload.
    pub leaves_none: bool,
    /// The pruned objects that need a consent.
    pub unconsented: Vec<ObjectName>,
    /// The latest creation time among those objects and their workloads.
    pub newest_creation_time: i64,
    pub severity: LossSeverity,
}

/// The search for the mass delete that the delete of `actor` is a part of.
pub(super) struct MassDeleteSearch<'s, 'a> {
    pub actor: &'s Actor<'s, 'a>,
    pub index: &'s StatefulObjectIndex<'a>,
    pub search: &'s CascadeSearch<'s, 'a>,
    /// Returns the highest severity that the settings allow for an object.
    pub get_max_severity: &'s dyn Fn(&Object<'_>) -> LossSeverity,
}

impl MassDeleteSearch<'_, '_> {
    pub fn run(&self) -> Option<MassDelete> {
        let change = self.actor.change;
        match change.prune {
            // Each delete of the change set is evaluated, so it reports only its own workloads.
            Some(prune) => self.evaluate(prune, Some(&change.get_name())),
            None => self.evaluate(&self.actor.find_prune()?, None),
        }
    }

    /// Returns the mass delete that `prune` is. With `own_object`, only the consent for that object is checked.
    fn evaluate(&self, prune: &Prune<'_>, own_object: Option<&ObjectName>) -> Option<MassDelete> {
        if !prune.may_be_mass_delete() || self.actor.intent() != DeleteIntent::Implicit {
            return None;
        }
        let deleted = prune.mass_delete.get_or_init(|| self.find_deleted_workloads(prune)).as_ref()?;
        let mut unconsented: BTreeSet<&ObjectName> = BTreeSet::new();
        let mut newest_creation_time: i64 = 0;
        let mut severity = LossSeverity::Ignored;
        for path in &deleted.paths {
            let (workload, root) = (path.first()?, path.last()?);
            if own_object.is_some_and(|own| own != root.name()) {
                continue;
            }
            let max_severity = (self.get_max_severity)(&workload.to_object());
            if max_severity == LossSeverity::Ignored
                || self.actor.reverts_creation_of(&root.to_object())
                || has_consent(&Vec::from_iter(path), self.actor)
            {
                continue;
            }
            severity = severity.max(max_severity);
            unconsented.insert(root.name());
            for object in [workload, root] {
                let creation_time = object.to_object().get_creation_time().unwrap_or(self.actor.change.lookups.now);
                newest_creation_time = newest_creation_time.max(creation_time);
            }
        }
        if unconsented.is_empty() {
            return None;
        }
        Some(MassDelete {
            workload_count: deleted.paths.len(),
            first_workload: deleted.paths.first()?.first()?.name().clone(),
            leaves_none: deleted.leaves_none,
            unconsented: unconsented.into_iter().cloned().collect(),
            newest_creation_time,
            severity,
        })
    }

    /// Returns the workloads that `prune` deletes, or `None` if they are too few. They are counted by name first, so
    /// that a small prune looks up none.
    fn find_deleted_workloads(&self, prune: &Prune<'_>) -> Option<DeletedWorkloads> {
        self.count_workloads(prune, false)?;
        self.count_workloads(prune, true)
    }

    fn count_workloads(&self, prune: &Prune<'_>, reads_workloads: bool) -> Option<DeletedWorkloads> {
        let change = self.actor.change;
        let graph = WorkloadGraph::new(self.index, self.search, reads_workloads);
        let mut retains_workload = prune.retains_workload;
        let mut roots: Vec<ObjectSnapshot> = Vec::new();
        for listed in &prune.deleted {
            let found = if listed.is_observed() { Some(listed.clone()) } else { graph.find_listed_object(listed) };
            let Some(root) = found.filter(|root| !root.to_object().is_terminating) else { continue };
            if prune.retains_object(&root.to_object()) {
                retains_workload = true;
            } else {
                roots.push(root);
            }
        }
        let plan = DeletionPlan::from_roots(&roots, &graph, change.resolver);
        let mut paths: Vec<Vec<ObjectSnapshot>> = Vec::new();
        for (index, step) in plan.steps.iter().enumerate() {
            if step.is_intended || !is_workload(step.object.name()) {
                continue;
            }
            let path: Vec<ObjectSnapshot> = plan.list_path_objects(index).into_iter().cloned().collect();
            if !reads_workloads || self.is_counted(&step.object.to_object(), &path.last()?.to_object()) {
                paths.push(path);
            }
        }
        let direct_count = paths.iter().filter(|path| path.len() == 1).count();
        let leaves_none = !retains_workload && direct_count >= TOTAL_DELETE_COUNT;
        (leaves_none || paths.len() >= MASS_DELETE_COUNT).then_some(DeletedWorkloads { paths, leaves_none })
    }

    /// Returns whether `workload`, to which the delete of `root` cascades, is ready and long-lived.
    fn is_counted(&self, workload: &Object<'_>, root: &Object<'_>) -> bool {
        let change = self.actor.change;
        let request = SelectorInput { writer: change.writer, object: root };
        let age = workload.get_age_seconds(change.lookups.now);
        is_ready_workload(workload) && change.settings.is_long_lived(&request, workload, age) == Some(true)
    }
}
