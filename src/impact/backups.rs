//! The VolumeSnapshots from which the data of a deleted PVC could be restored.

use super::owner_relation::DeletedOwners;
use crate::cascade::cascading_kinds::{NAMESPACES, get_namespace};
use crate::cascade::plan::DeletionPlan;
use crate::changeset::actor::Actor;
use crate::expr::ObjectView;
use crate::model::cluster::{ListQuery, LookupResult};
use crate::model::crd::Crd;
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::claims::list_claims;
use crate::tools::PVC_KIND;
use crate::util::collections::sort_items;
use crate::util::limits;
use crate::util::time::parse_time;

/// The list query for VolumeSnapshots, with the fields that show of what and when they were taken.
pub const VOLUME_SNAPSHOTS: ListQuery<'static> = ListQuery {
    crd_selector: Some("metadata.name=volumesnapshots.snapshot.storage.k8s.io"),
    ..ListQuery::from_kind(
        "snapshot.storage.k8s.io/v1",
        "VolumeSnapshot",
        &["spec.source.persistentVolumeClaimName", "status.creationTime", "status.readyToUse"],
    )
};
/// The CRDs whose deletion deletes every snapshot.
const SNAPSHOT_CRDS: [&str; 2] =
    ["volumesnapshots.snapshot.storage.k8s.io", "volumesnapshotcontents.snapshot.storage.k8s.io"];

/// A ready VolumeSnapshot that outlives the delete of its PVC.
#[derive(Clone)]
pub struct Backup {
    pub snapshot: ObjectName,
    pub age_seconds: i64,
}

/// Returns the newest backup of the object at `step_index` in `plan`, or `None` unless that is a PVC with one. A get
/// confirms the result, and a failed lookup finds none.
pub(super) fn find_newest_backup(plan: &DeletionPlan, step_index: usize, actor: &Actor<'_, '_>) -> Option<Backup> {
    let lookups = actor.change.lookups;
    let stored = &plan.steps.get(step_index)?.object;
    if !stored.name().has_kind(PVC_KIND) || !stored.is_observed() {
        return None;
    }
    let pvc = stored.to_object();
    let check = RetentionCheck { plan, actor, deleted_owners: DeletedOwners::from_plan(plan, None) };
    if check.deletes_every_snapshot(&pvc.namespace) {
        return None;
    }
    let listing = lookups.list_objects(&VOLUME_SNAPSHOTS).into_option()?;
    let mut candidates: Vec<(i64, &ObjectSnapshot)> = Vec::new();
    for listed in listing.filter_by_namespace(&pvc.namespace) {
        candidates.extend(get_snapshot_time(&listed.to_object(), &pvc).map(|time| (time, listed)));
    }
    let newest_first = sort_items(candidates, |left, right| right.0.cmp(&left.0));
    for (_, listed) in newest_first.into_iter().take(limits::MAX_BACKUP_CANDIDATES) {
        if check.is_retained(listed, 0)
            && !check.is_namespace_deleted(&pvc.namespace)
            && let Some(current) =
                lookups.get_object(listed.api_version(), listed.name(), VOLUME_SNAPSHOTS.fields).into_option()
            && let Some(time) = get_snapshot_time(&current.to_object(), &pvc)
        {
            return Some(Backup {
                snapshot: listed.name().clone(),
                age_seconds: lookups.now.saturating_sub(time).max(0),
            });
        }
    }
    None
}

/// Returns the time at which `snapshot` was taken, or `None` unless it is a ready snapshot of `pvc`.
fn get_snapshot_time(snapshot: &Object<'_>, pvc: &Object<'_>) -> Option<i64> {
    let source = snapshot.json.get_text_at(&["spec", "source", "persistentVolumeClaimName"])?;
    if source != pvc.name || snapshot.is_terminating || !ObjectView::new(snapshot).satisfies(Some("status.readyToUse"))
    {
        return None;
    }
    let status_time = snapshot.json.get_text_at(&["status", "creationTime"]).and_then(|text| parse_time(&text));
    let time = status_time.or_else(|| snapshot.get_creation_time())?;
    // An older snapshot is of an earlier PVC with the same name.
    (Some(time) >= pvc.get_creation_time()).then_some(time)
}

/// Determines whether an object outlives the delete. If that is uncertain, it does not.
struct RetentionCheck<'c, 'a> {
    plan: &'c DeletionPlan,
    actor: &'c Actor<'c, 'a>,
    deleted_owners: DeletedOwners,
}

impl RetentionCheck<'_, '_> {
    /// Returns whether the plan deletes `namespace` or a CRD of snapshots.
    fn deletes_every_snapshot(&self, namespace: &str) -> bool {
        self.plan.steps.iter().map(|step| step.object.name()).any(|name| {
            name.has_kind(NAMESPACES.kind) && name.name == namespace
                || name.has_kind(Crd::KIND) && SNAPSHOT_CRDS.contains(&&*name.name)
        })
    }

    /// Returns whether `namespace` is terminating, or is known to be deleted by another request of the same run.
    fn is_namespace_deleted(&self, namespace: &str) -> bool {
        match get_namespace(namespace, self.actor.change.lookups) {
            LookupResult::Found(found) => {
                let found = found.to_object();
                found.is_terminating || self.actor.also_deletes(&found) == Some(true)
            }
            LookupResult::NotFound(_) => false,
            LookupResult::Error(_) => true,
        }
    }

    /// Returns whether neither `stored` nor any of its owners is deleted. `depth` is the number of references followed.
    fn is_retained(&self, stored: &ObjectSnapshot, depth: usize) -> bool {
        let change = self.actor.change;
        let object = stored.to_object();
        if depth > limits::MAX_OWNER_CHAIN_DEPTH
            || object.is_terminating
            || self.deleted_owners.contains_object(stored.name())
            || list_claims(&object, change.settings).iter().any(|claim| self.deleted_owners.contains_owner(claim))
            || self.actor.also_deletes(&object) != Some(false)
        {
            return false;
        }
        object.owner_references.iter().all(|reference| {
            let owner = change.resolver.get_referenced_owner(reference, &object.namespace).into_option();
            owner.is_some_and(|owner| self.is_retained(&owner, depth + 1))
        })
    }
}
