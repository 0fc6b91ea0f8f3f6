//! Fires when an upgrade, a rollback or a prune deletes something irreplaceable, such as a bound PVC.
//!
//! Needs lookups: yes.
//!
//! The rule applies to implicit deletes, at any age of the data. An object of a [data kind](settings.md#datakinds) was
//! removed from a chart or a Git directory, or a delete [cascades to it](#cascading-deletes) from a removed
//! object, such as a Namespace, a HelmRelease or a database that owns it. Helm is denied at its release Secret, before
//! it has changed anything. Other tools are denied at the delete.
//!
//! - An explicit delete is evaluated by [`unconfirmed-delete`](#unconfirmed-delete): `helm uninstall`,
//!   `kubectl delete`, and the teardown of an owner that is itself being deleted.
//! - Scaling a StatefulSet with `whenScaled: Delete` to zero, or changing its `spec.ordinals.start`, deletes PVCs, so
//!   that is denied too. Any other scale-down of it only warns. A scale-down by an autoscaler is allowed.
//! - It also denies an update that leaves data with only terminating owners, or that sets a field which destroys it,
//!   such as `ensure: absent` on a CloudNativePG Database.
//! - For an hour after a Helm run has failed, its rollback or uninstall may delete what it created, so `--atomic`
//!   works.
//! - It only warns if the volume's reclaim policy is known to be `Retain`, or if the PVC is itself a hook. It also only
//!   warns if the pruning tool's resources are not granted.
//!
//! Example: upgrade-drops-claim-that-it-still-mounts
//!
//! **Remediation.** Revert the change, run the command after "To keep the data", or [consent](#consent) to the delete.

use super::loss_report;
use super::match_conditions::{
    list_cascading_deletes, list_claimed_deletes, list_data_deletes, list_inventory_deletes,
};
use crate::cascade::scale_down::ScaleDown;
use crate::changeset::actor::{Actor, DeleteIntent};
use crate::changeset::cause::Cause;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::Violation;
use crate::domain::Rule;
use crate::domain::requirements::{MatchPredicate, Operation, WriteSelector};
pub(crate) use crate::impact::list_reads;
use crate::impact::{Impact, LossCandidate, LossSeverity, Mitigation, may_delete_shared_container};
use crate::settings::Settings;

pub fn check<'a>(change: &ObjectChange<'a>, impact: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    let actor = impact.actor;
    impact.get_cause()?;
    let applies =
        if change.is_delete() { may_apply_to_delete(actor) } else { !actor.is_autoscaler() && !actor.is_operator() };
    if !applies {
        return None;
    }
    loss_report::report(impact, Rule::DataLoss, None)
}

/// Returns whether a delete needs a deletion plan. This takes only the lookups that every delete takes.
fn may_apply_to_delete(actor: &Actor<'_, '_>) -> bool {
    may_delete_shared_container(actor) || actor.may_be_implicit()
}

/// Returns the severity of `candidate` if the settings deny this rule.
pub(super) fn classify(candidate: &LossCandidate<'_, '_>) -> LossSeverity {
    let actor = candidate.actor;
    if let Cause::ScaleDown(scale_down) = candidate.cause
        && scale_down.get_replica_count() > 0
        && !scale_down.changes_start_ordinal()
    {
        return LossSeverity::Mitigated(Mitigation::ReplicasRemain);
    }
    // The loss is a side effect of an update, such as the move of a release.
    if !actor.change.is_delete() {
        return LossSeverity::Blocking;
    }
    match actor.intent() {
        DeleteIntent::Explicit | DeleteIntent::Confirmed => LossSeverity::Ignored,
        _ if !may_apply_to_delete(actor) || actor.reverts_creation_of(&candidate.object) => LossSeverity::Ignored,
        DeleteIntent::Hook if candidate.is_root() => LossSeverity::Mitigated(Mitigation::Hook),
        DeleteIntent::NotGranted => LossSeverity::Mitigated(Mitigation::OwnerNotGranted),
        DeleteIntent::Hook | DeleteIntent::Implicit => LossSeverity::Blocking,
    }
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let mut writes = vec![WriteSelector::new(Operation::Update, [MatchPredicate::ReferencesChange])];
    for kind in settings.list_data_kinds().filter(|kind| kind.destroyed_when.is_some()) {
        writes.push(WriteSelector::new(Operation::Update, []).with_kind(kind.kind));
    }
    writes.extend(list_claimed_deletes(settings));
    writes.extend(list_cascading_deletes(settings));
    writes.extend(list_data_deletes(settings));
    for kind in [ScaleDown::STATEFUL_SET_KIND, ScaleDown::SCALE_KIND] {
        writes.push(WriteSelector::new(Operation::Update, [MatchPredicate::RemovesOrdinals]).with_kind(kind));
    }
    writes.push(WriteSelector::for_pending_release_secrets());
    writes.extend(list_inventory_deletes(settings));
    writes
}
