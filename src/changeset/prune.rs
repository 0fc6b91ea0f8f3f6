//! The deletes that one prune or one Helm upgrade makes together, as far as they lead to workloads.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use crate::cascade::workloads::{DeletedWorkloads, is_workload, leads_to_workloads};
use crate::expr::ObjectView;
use crate::model::helm::{self, ManifestEntry};
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::helm_operation::HelmOperation;
use crate::ownership::inventory::InventoryEntry;
use crate::settings::Settings;
use crate::tools::CUSTOM_WORKLOAD_KINDS;

/// The number of workloads from which a prune is a mass delete.
pub const MASS_DELETE_COUNT: usize = 10;
/// The number of workloads from which a prune that leaves their owner with none is a mass delete.
pub const TOTAL_DELETE_COUNT: usize = 2;

/// The workloads and the tools' resources that one owner deletes in one run.
pub struct Prune<'a> {
    pub(crate) deleted: Vec<ObjectSnapshot>,
    /// Whether the owner's new manifests have a workload, or a resource that may deploy one.
    pub(crate) retains_workload: bool,
    /// If one of these is true for an object in `deleted`, the tool retains it after all.
    retention_conditions: &'a [&'a str],
    is_by_helm: bool,
    /// The workloads, if they are a mass delete. They are the same for each delete of the prune.
    pub(crate) mass_delete: OnceCell<Option<DeletedWorkloads>>,
}

impl<'a> Prune<'a> {
    /// Returns the prune of `deleted` by an owner whose new manifests have the objects `retained`.
    pub fn new<'n>(
        deleted: &[ObjectSnapshot],
        mut retained: impl Iterator<Item = &'n ObjectName>,
        settings: &Settings<'_>,
    ) -> Self {
        Prune {
            deleted: deleted.iter().filter(|object| leads_to_workloads(object.name(), settings)).cloned().collect(),
            retains_workload: retained.any(|name| may_run_pods(name, settings)),
            retention_conditions: &[],
            is_by_helm: false,
            mass_delete: OnceCell::new(),
        }
    }

    /// Returns the prune of `object` alone, for a tool that does not show its other deletes.
    pub(super) fn from_object(object: &Object<'_>, settings: &Settings<'_>) -> Self {
        Prune { retains_workload: true, ..Prune::new(&[ObjectSnapshot::from_object(object)], [].iter(), settings) }
    }

    /// Returns the prune of the `entries` that are pending one.
    pub(super) fn from_inventory(
        entries: &[InventoryEntry],
        retention_conditions: &'a [&'a str],
        settings: &Settings<'_>,
    ) -> Self {
        let pending = entries.iter().filter(|entry| entry.is_pending_prune && entry.is_persistent);
        let deleted: Vec<ObjectSnapshot> = pending.map(InventoryEntry::to_placeholder).collect();
        let retained = entries.iter().filter(|entry| !entry.is_pending_prune).map(|entry| &entry.name);
        Prune { retention_conditions, ..Prune::new(&deleted, retained, settings) }
    }

    /// Returns the prune of the upgrade or rollback `operation`. It is empty if a manifest cannot be read.
    pub(super) fn from_operation(operation: &HelmOperation, settings: &Settings<'_>) -> Self {
        let is_relevant = |entry: &ManifestEntry| may_run_pods(&entry.to_object_name(), settings);
        let mut deleted: Vec<ObjectSnapshot> = Vec::new();
        let mut retained: BTreeSet<ObjectName> = BTreeSet::new();
        if let Some(base) = operation.base_revision() {
            retained.extend(operation.revision.select_entries(&is_relevant).iter().map(ManifestEntry::to_object_name));
            for entry in base.select_entries(&is_relevant) {
                if !retained.contains(&entry.to_object_name()) && operation.revision.is_fully_parsed() {
                    deleted.push(ObjectSnapshot::from_manifest_entry(&entry, &operation.release));
                }
            }
        }
        Prune { is_by_helm: true, ..Prune::new(&deleted, retained.iter(), settings) }
    }

    /// Returns whether the names alone leave a mass delete possible.
    pub(crate) fn may_be_mass_delete(&self) -> bool {
        let min_count = if self.retains_workload { MASS_DELETE_COUNT } else { TOTAL_DELETE_COUNT };
        self.deleted.len() >= min_count || self.deleted.iter().any(|object| !is_workload(object.name()))
    }

    /// Returns whether the tool retains the stored `object`, although its manifest is removed.
    pub(crate) fn retains_object(&self, object: &Object<'_>) -> bool {
        let view = ObjectView::new(object);
        self.is_by_helm && helm::has_keep_policy(object)
            || self.retention_conditions.iter().any(|condition| view.satisfies(Some(condition)))
    }
}

/// Returns whether `name` is a workload of any kind, or a resource that may deploy one.
fn may_run_pods(name: &ObjectName, settings: &Settings<'_>) -> bool {
    leads_to_workloads(name, settings) || CUSTOM_WORKLOAD_KINDS.iter().any(|kind| name.has_kind(kind))
}
