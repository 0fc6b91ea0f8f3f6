//! The irreplaceable objects that a deletion plan destroys.

use super::backups::find_newest_backup;
use super::candidate::LossCandidate;
use super::consent::has_consent;
use crate::cascade::plan::{DeletionPlan, DeletionReason, DeletionStep};
use crate::cascade::search::CascadeSearch;
use crate::cascade::storage::is_retained;
use crate::changeset::actor::Actor;
use crate::changeset::cause::Cause;
use crate::changeset::object_change::ObjectChange;
use crate::domain::Rule;
use crate::expr::ObjectView;
use crate::model::cluster::LookupResult;
use crate::model::name::ObjectName;
use crate::util::cache::KeyedCache;
use crate::util::limits;
use crate::util::time::SECONDS_PER_HOUR;

/// Why a loss is reported as a warning. If several apply, the first in this list is reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mitigation {
    Hook,
    OwnerNotGranted,
    UnmanagedCrd,
    ReplicasRemain,
    StorageRetained,
    RecentBackup,
    ConfiguredToWarn,
}

impl Mitigation {
    /// Returns the mitigation as a clause for a message.
    pub fn describe(self) -> &'static str {
        match self {
            Mitigation::Hook => "it is a hook",
            Mitigation::OwnerNotGranted => "its owner could not be looked up",
            Mitigation::UnmanagedCrd => "no tool manages the CRD or its objects",
            Mitigation::ReplicasRemain => "replicas remain",
            Mitigation::StorageRetained => "the data is retained",
            Mitigation::RecentBackup => "it has a recent snapshot",
            Mitigation::ConfiguredToWarn => "the rule is set to warn",
        }
    }
}

/// How the deletion of one object is reported, in ascending order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LossSeverity {
    /// It is not reported.
    Ignored,
    /// It is reported as a warning.
    Mitigated(Mitigation),
    /// It is reported as a denial.
    Blocking,
}

impl LossSeverity {
    /// Returns the mitigation, if this is a warning.
    pub fn get_mitigation(self) -> Option<Mitigation> {
        if let LossSeverity::Mitigated(mitigation) = self { Some(mitigation) } else { None }
    }
}

/// Returns the severity of a candidate, and the rule that reports it. The rules provide this function, because the search
/// for losses ends at the first blocking one.
pub type LossClassifier = fn(&LossCandidate<'_, '_>) -> (LossSeverity, Rule);

/// An irreplaceable object that a change deletes or destroys without consent.
#[derive(Clone)]
pub struct Loss {
    pub object: ObjectName,
    pub cause: Cause,
    pub mitigation: Option<Mitigation>,
}

/// The losses of one change. There is at least one.
#[derive(Clone)]
pub struct Losses {
    /// The loss that determines the verdict. Lookups have confirmed it.
    pub primary: Loss,
    /// The other losses. Those found after a blocking one are not confirmed.
    pub others: Vec<Loss>,
    /// Whether the search ended at [`limits::MAX_COUNTED_OBJECTS`].
    pub is_truncated: bool,
    /// The rule that reports the primary loss.
    pub rule: Rule,
    /// The unreadable object on the path to the primary loss, if that path has a [`DeletionReason::PresumedOwnerReference`].
    pub presumed_dependent: Option<ObjectName>,
    /// The index of the primary loss in the plan.
    pub(super) step_index: usize,
}

impl Losses {
    /// Returns the losses in `plan`, or `None` if `classify` ignores all, or all have consent.
    pub(super) fn from_plan(
        plan: &DeletionPlan,
        cause: &Cause,
        search: &CascadeSearch<'_, '_>,
        actor: &Actor<'_, '_>,
        classify: LossClassifier,
    ) -> Option<Self> {
        let mut losses: Option<Losses> = None;
        let counted: KeyedCache<()> = KeyedCache::default();
        for (index, step) in plan.steps.iter().enumerate() {
            if step.is_intended || !holds_data(step, actor.change) {
                continue;
            }
            let is_blocked = losses.as_ref().is_some_and(Losses::is_blocking);
            if let Some(losses) = &mut losses
                && is_blocked
                && losses.others.len() + 1 >= limits::MAX_COUNTED_OBJECTS
            {
                losses.is_truncated = true;
                break;
            }
            let (mut severity, rule) = classify(&LossCandidate::new(actor, cause, plan, index)?);
            if severity == LossSeverity::Ignored || has_consent(&plan.list_path_objects(index), actor) {
                continue;
            }
            // Once a denial is certain, further losses are only counted.
            if !is_blocked {
                severity = severity.min(confirm_loss(plan, index, search, actor));
            }
            if severity == LossSeverity::Ignored {
                continue;
            }
            let name = step.object.name();
            let loss = Loss { object: name.clone(), cause: cause.clone(), mitigation: severity.get_mitigation() };
            let is_repeated = counted.get(&name.as_key()).is_some();
            counted.set(&name.as_key(), ());
            match &mut losses {
                Some(losses) if is_blocked || severity != LossSeverity::Blocking => {
                    if !is_repeated {
                        losses.others.push(loss);
                    }
                }
                _ => losses = Some(Self::with_primary(loss, rule, plan, index, losses)),
            }
        }
        losses
    }

    /// Returns the losses with the step at `step_index` as the `primary` one, followed by the `earlier` ones.
    fn with_primary(
        primary: Loss,
        rule: Rule,
        plan: &DeletionPlan,
        step_index: usize,
        earlier: Option<Losses>,
    ) -> Self {
        let mut others: Vec<Loss> = Vec::new();
        if let Some(earlier) = earlier {
            others.push(earlier.primary);
            others.extend(earlier.others);
            others.retain(|other| other.object != primary.object);
        }
        let presumed_step =
            plan.get_path_to_root(step_index).find(|step| step.reason == DeletionReason::PresumedOwnerReference);
        let presumed_dependent = presumed_step.map(|step| step.object.name().clone());
        Losses { primary, others, is_truncated: false, rule, presumed_dependent, step_index }
    }

    /// Returns whether the losses are reported as a denial.
    pub fn is_blocking(&self) -> bool {
        self.primary.mitigation.is_none()
    }

    /// Returns the names of the lost objects, the primary one first.
    pub fn list_objects(&self) -> Vec<ObjectName> {
        std::iter::once(&self.primary).chain(&self.others).map(|loss| loss.object.clone()).collect()
    }
}

/// Returns whether the object of `step` is irreplaceable. An object in another cluster is assumed to have the defaults of
/// its kind, and a PVC there to be bound. An unreadable object in this cluster is a lookup error, not a loss.
pub(super) fn holds_data(step: &DeletionStep, change: &ObjectChange<'_>) -> bool {
    let object = step.object.to_object();
    let Some(kind) = change.settings.find_data_kind_of(&object) else { return false };
    match step.reason {
        DeletionReason::RemoteCluster => kind.storage.is_some() || kind.has_data_in(&object),
        DeletionReason::DataDestroyed => true,
        _ if !step.object.is_observed() || !kind.has_data_in(&object) => false,
        _ => !ObjectView::new(&object).satisfies(kind.presumed_when) || change.is_long_lived(&object),
    }
}

/// Returns the severity of the loss at `index` in `plan` after the lookups that can lower it. A failed lookup lowers
/// nothing.
pub(super) fn confirm_loss(
    plan: &DeletionPlan,
    index: usize,
    search: &CascadeSearch<'_, '_>,
    actor: &Actor<'_, '_>,
) -> LossSeverity {
    let change = actor.change;
    let Some(step) = plan.steps.get(index) else { return LossSeverity::Ignored };
    let Some(kind) = change.settings.find_data_kind_of(&step.object.to_object()) else { return LossSeverity::Ignored };
    if !plan.get_path_to_root(index).all(|step| search.verify_step(step)) {
        return LossSeverity::Ignored;
    }
    if is_retained(kind, &step.object.to_object(), change.resolver) {
        return LossSeverity::Mitigated(Mitigation::StorageRetained);
    }
    if let max_hours @ 1.. = change.settings.backup_max_age_hours
        && find_newest_backup(plan, index, actor)
            .is_some_and(|backup| backup.age_seconds <= i64::from(max_hours) * SECONDS_PER_HOUR)
    {
        return LossSeverity::Mitigated(Mitigation::RecentBackup);
    }
    if matches!(step.reason, DeletionReason::Root | DeletionReason::DataDestroyed | DeletionReason::RemoteCluster) {
        return LossSeverity::Blocking;
    }
    // The object is from a list, which may not show yet that it was deleted or has a new consent.
    let is_obsolete =
        match change.lookups.get_object(step.object.api_version(), step.object.name(), kind.build_field_masks()) {
            LookupResult::NotFound(_) => true,
            LookupResult::Found(current) => {
                current.to_object().is_terminating
                    || has_consent(&[vec![&current], plan.list_path_objects(index)].concat(), actor)
            }
            LookupResult::Error(_) => false,
        };
    if is_obsolete { LossSeverity::Ignored } else { LossSeverity::Blocking }
}
