//! Fires when anybody deletes something irreplaceable that is older than 30 days, without a consent.
//!
//! Needs lookups: for objects that the delete cascades to.
//!
//! `data-loss` denies only implicit deletes by known deploy tools. This rule also denies explicit deletes, and those of
//! any other tool: `helm uninstall` of the wrong release, `kubectl delete` in the wrong context, Terraform, a prune
//! from a management cluster, and a teardown whose first delete was not evaluated. The age is that of the object with
//! the data, or of its volume if that is older. A statically provisioned volume may have been empty, so its age counts
//! only if a person deletes the PVC by name. [`longLivedDays`](settings.md#longliveddays) sets the threshold.
//!
//! - Previews and test runs are below the threshold, so they may be deleted. The rule also allows deleting what an
//!   ApplicationSet generates for a pull request, and a delete that a person has confirmed in Argo CD.
//! - An operator may delete its own objects. An operator is a service account, or a `system:` or `eks:` user other than
//!   `system:admin`, that deletes an object which no deploy tool, kubectl, Terraform or Pulumi has created.
//!   [`resource-in-use`](#resource-in-use) limits that.
//! - It only warns if the volume is retained, or if the PVC is itself a hook.
//!
//! Example: uninstall-deletes-old-claim
//!
//! **Remediation.** [Consent](#consent) to the delete, and repeat it. To cancel a denied uninstall, run
//! `helm rollback`.

use super::loss_report;
use super::match_conditions::{list_cascading_deletes, list_claimed_deletes, list_data_deletes};
use crate::changeset::actor::DeleteIntent;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::Violation;
use crate::domain::requirements::{MatchPredicate, Operation, WriteSelector};
use crate::domain::{MarkerKey, Rule};
use crate::expr::ObjectView;
pub(crate) use crate::impact::list_reads;
use crate::impact::{Impact, LossCandidate, LossSeverity, Mitigation};
use crate::model::helm::{HOOK_ANNOTATION, HelmAction};
use crate::model::kubernetes::{LAST_APPLIED_ANNOTATION, MANUAL_FIELD_MANAGERS};
use crate::model::object::Object;
use crate::settings::Settings;
use crate::tools;
use crate::util::cache::intern_names;
use crate::util::time::SECONDS_PER_DAY;

/// Every object satisfies one of these, except a superseded release Secret, which Helm prunes from the release's history.
const NOT_SUPERSEDED_RELEASE: [&str; 2] = ["label:owner != helm", "label:status != superseded"];

pub fn check<'a>(change: &ObjectChange<'a>, impact: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    if !change.is_delete()
        || is_ephemeral(change.object) && !impact.actor.may_be_implicit()
        || impact.actor.is_operator()
    {
        return None;
    }
    loss_report::report(impact, Rule::UnconfirmedDelete, None)
}

/// Returns whether deleting `object` is routine. A PVC that it owns is then ephemeral too, unless a deploy tool manages `object`.
fn is_ephemeral(object: &Object<'_>) -> bool {
    let view = ObjectView::new(object);
    object.has_kind("Pod") || !NOT_SUPERSEDED_RELEASE.iter().any(|condition| view.satisfies(Some(condition)))
}

/// Returns the severity of `candidate` if the settings deny this rule.
pub(super) fn classify(candidate: &LossCandidate<'_, '_>) -> LossSeverity {
    let actor = candidate.actor;
    if !candidate.is_long_lived() || !actor.change.is_delete() || actor.is_operator() {
        return LossSeverity::Ignored;
    }
    if actor.intent() == DeleteIntent::Confirmed || is_left_by_failed_run(candidate) {
        return LossSeverity::Ignored;
    }
    if candidate.is_root()
        && (candidate.object.annotations.has_value(HOOK_ANNOTATION) || actor.intent() == DeleteIntent::Hook)
    {
        return LossSeverity::Mitigated(Mitigation::Hook);
    }
    LossSeverity::Blocking
}

/// Returns whether a rollback deletes an object that the failed Helm run before it has created. That run may have bound a
/// new PVC to an existing volume, so the data must be new too.
fn is_left_by_failed_run(candidate: &LossCandidate<'_, '_>) -> bool {
    candidate.actor.find_own_operation().is_some_and(|operation| operation.activity == HelmAction::Rollback)
        && candidate.actor.reverts_creation_of(&candidate.object)
        && candidate.get_data_age() < Some(SECONDS_PER_DAY)
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    // These managers show that an object is not an operator's own, even if it has no ownership labels.
    let tool_managers = tools::BUILT_IN_TOOLS.iter().flat_map(|tool| tool.field_managers);
    let managers =
        intern_names(MANUAL_FIELD_MANAGERS.iter().chain(tool_managers).map(|manager| (*manager).to_owned()).collect());
    let mut not_by_operator = vec![
        MatchPredicate::UserIsHuman,
        MatchPredicate::HasFieldManager(managers),
        MatchPredicate::HasMarker(MarkerKey::Annotation(LAST_APPLIED_ANNOTATION)),
    ];
    for account in settings.list_tools().filter_map(|tool| tool.deletes).flat_map(|deletes| deletes.people) {
        not_by_operator.push(MatchPredicate::UserEndsWith(account.rsplit('*').next().unwrap_or_default()));
    }
    let mut writes = list_claimed_deletes(settings);
    writes.extend(list_cascading_deletes(settings));
    writes.extend(list_data_deletes(settings));
    // Any object that is not ephemeral may own data.
    let not_superseded = NOT_SUPERSEDED_RELEASE.map(MatchPredicate::OldObjectSatisfies).into();
    writes.push(WriteSelector::new(
        Operation::Delete,
        [
            MatchPredicate::KindIsNot("Pod"),
            MatchPredicate::AnyOf(not_superseded),
            MatchPredicate::AnyOf(not_by_operator),
        ],
    ));
    writes
}
