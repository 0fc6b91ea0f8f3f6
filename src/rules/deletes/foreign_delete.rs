//! Fires when a Helm release deletes an object that belongs to another owner.
//!
//! Needs lookups: yes.
//!
//! Helm deletes every object that its manifest lists, regardless of its current owner. The delete does not say which
//! release sent it, so the rule fires if the object's owner still lists it while another release is doing something
//! that deletes it:
//!
//! - an uninstall by Helm before 4.3. Later versions skip an object whose Helm metadata names another release, but not one
//!   that Flux or Argo CD has adopted with that metadata in place;
//! - an upgrade or a rollback whose new manifest lacks the object;
//! - running a hook with the object's name. This is denied earlier, at the release Secret.
//!
//! It also covers a failed hand-over: a failed release may not delete an object that was transferred to it while the
//! old release still lists that object. Deletes by the garbage collector, and by the removal of a Namespace, are
//! allowed.
//!
//! Example: helm3-uninstall-deletes-other-releases-object
//!
//! **Remediation.** A denied uninstall leaves the release in the status `uninstalling`, and deleting its release
//! Secrets completes it. For an upgrade or a rollback, annotate the object with `helm.sh/resource-policy=keep` and run
//! it again. To allow the delete, hand the object over to `none`.

use super::match_conditions::list_claimed_deletes;
use crate::changeset::actor::Actor;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::command::build_delete_release_secrets;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, OwnerName, Violation};
use crate::diagnostics::effect::Effect;
use crate::diagnostics::explanation::{Explanation, RemediationKind};
use crate::domain::EvaluationMode;
use crate::domain::requirements::WriteSelector;
use crate::domain::transition::{NONE, Transition};
use crate::impact::Impact;
use crate::model::cluster::{LookupResult, NotFoundReason};
use crate::model::helm::{self, HelmAction, RESOURCE_POLICY_ANNOTATION, ReleaseId, ReleaseSecretMetadata};
use crate::ownership::claims::OwnershipClaim;
use crate::ownership::helm_operation::{HelmDeleteReason, HelmOperation};
use crate::ownership::resolver::OwnerStatus;
pub use crate::ownership::resolver::list_reads;
use crate::settings::Settings;
use crate::util::text::sanitize_text;

pub fn check<'a>(change: &ObjectChange<'a>, impact: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    if !change.is_delete() {
        return None;
    }
    let actor = impact.actor;
    let owner = actor.find_effective_owner()?;
    if let Some(operation) = change.get_pending_operation() {
        let is_foreign = operation.release.to_owner_id() != owner.id;
        return is_foreign.then(|| build_violation(change, owner, operation));
    }
    let is_helm_release = owner.definition.tool == helm::TOOL;
    if is_helm_release {
        let violation = check_previous_owner_uninstall(actor, owner).or_else(|| check_failed_hand_over(actor, owner));
        if violation.is_some() {
            return violation;
        }
        // The usual case: a release deletes its own objects.
        if actor.is_uninstall_listed() {
            return None;
        }
    }
    let operation = actor.find_foreign_operation()?;
    // Unless a lookup shows that the owner retains the object, this may be the owner's own delete.
    if is_helm_release
        && (change.get_owner_status(owner) != OwnerStatus::Exists
            || actor.fetch_own_operation().into_option().is_some())
    {
        return None;
    }
    Some(build_violation(change, owner, operation))
}

/// Reports the uninstall of a release that has handed the object over to `owner`. Helm sends all those deletes at once, and
/// one that times out is accepted. So this uses only the list of release Secrets, and decodes none.
fn check_previous_owner_uninstall<'a>(actor: &Actor<'_, 'a>, owner: &OwnershipClaim<'a>) -> Option<Violation<'a>> {
    let change = actor.change;
    for release in actor.list_previous_owners(&owner.id) {
        let Some(labels) = find_latest_labels(change, &release) else { continue };
        if labels.get_action() != Some(HelmAction::Uninstall) || !labels.is_recent(change.lookups.now) {
            continue;
        }
        let is_owner_idle = find_latest_labels(change, &ReleaseId::parse(&owner.identity)?)?.is_deployed()
            && matches!(actor.find_unsettled_revision(), LookupResult::NotFound(NotFoundReason::Object));
        if !is_owner_idle {
            return None;
        }
        let facts = ForeignDelete {
            owner: owner.into(),
            deleting_release: release,
            storage_namespace: labels.namespace,
            activity: HelmAction::Uninstall,
            is_hook: false,
        };
        return Some(Violation {
            may_fail_helm_operation: true,
            ..Violation::new(facts).with_transition(&owner.id, NONE)
        });
    }
    None
}

/// Returns the labels of the latest listed Secret of `release`. Flux may store a release in any namespace, so the name
/// identifies it only if no other release has that name.
fn find_latest_labels(change: &ObjectChange<'_>, release: &ReleaseId) -> Option<ReleaseSecretMetadata> {
    let [labels] = <[ReleaseSecretMetadata; 1]>::try_from(
        change.resolver.release_secrets.list_latest_by_name(&release.name).into_option()?,
    )
    .ok()?;
    (labels.namespace == release.namespace).then_some(labels)
}

/// Reports the clean-up of a `receiver` that never deployed the object, while its previous release still lists it.
fn check_failed_hand_over<'a>(actor: &Actor<'_, 'a>, receiver: &OwnershipClaim<'a>) -> Option<Violation<'a>> {
    let change = actor.change;
    let previous_owners = actor.list_previous_owners(&receiver.id);
    if previous_owners.is_empty() {
        return None;
    }
    let name = change.get_name();
    let releases = &change.resolver.release_secrets;
    let operation = actor.fetch_own_operation().into_option()?;
    let has_failed = match operation.activity {
        HelmAction::Rollback => operation.base_revision().is_some_and(|source| source.metadata.status == "failed"),
        HelmAction::Uninstall => {
            let base = releases.get_base_revision(&operation.revision.metadata).into_option();
            base.is_none_or(|base| base.metadata.status == "failed" || base.find_entry(&name).is_none())
        }
        HelmAction::Install | HelmAction::Upgrade => false,
    };
    if !has_failed {
        return None;
    }
    for previous_owner in &previous_owners {
        let latest = releases.find_installed_release(previous_owner, None).into_option();
        if latest.is_some_and(|latest| latest.metadata.is_deployed() && latest.find_entry(&name).is_some()) {
            let owner = OwnershipClaim::new(receiver.definition, previous_owner.to_string());
            return Some(build_violation(change, &owner, &operation));
        }
    }
    None
}

/// Returns the violation of `operation`, which deletes an object of `owner`.
fn build_violation<'a>(
    change: &ObjectChange<'a>,
    owner: &OwnershipClaim<'a>,
    operation: &HelmOperation,
) -> Violation<'a> {
    let facts = ForeignDelete {
        owner: owner.into(),
        deleting_release: operation.release.clone(),
        storage_namespace: operation.revision.metadata.namespace.clone(),
        activity: operation.activity,
        is_hook: operation.get_delete_reason(change.object) == Some(HelmDeleteReason::Hook),
    };
    Violation {
        may_fail_helm_operation: operation.activity == HelmAction::Uninstall,
        ..Violation::new(facts).with_transition(&owner.id, NONE).with_required_claim(owner)
    }
}

struct ForeignDelete {
    owner: OwnerName,
    deleting_release: ReleaseId,
    /// The namespace of the release Secrets of `deleting_release`.
    storage_namespace: String,
    activity: HelmAction,
    is_hook: bool,
}

impl Facts for ForeignDelete {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let ForeignDelete { owner, deleting_release, storage_namespace, activity, is_hook } = self;
        let object = diagnostic.object();
        let release = sanitize_text(&deleting_release.to_string());
        let reason = match activity {
            _ if *is_hook => "has a hook of that name,",
            HelmAction::Uninstall => "also lists it, is being uninstalled,",
            HelmAction::Rollback => "also lists it, is being rolled back,",
            HelmAction::Install | HelmAction::Upgrade => "also lists it, is being upgraded,",
        };
        let mut explanation = Explanation::new(
            format!("{object} of {} would be deleted by helm:{release}", owner.id),
            format!("{object} belongs to {owner}; Helm release {release} {reason} and would delete it."),
        );
        explanation.is_denial_hidden = diagnostic.mode != EvaluationMode::ReleaseSecret;
        match activity {
            _ if *is_hook => explanation.with_advice("To keep the object, give the hook another name"),
            // An uninstall reads the keep annotation from its manifest, not from the object, so there it does not help.
            HelmAction::Uninstall => explanation.with_command(
                RemediationKind::KeepData,
                "To finish the uninstall and keep the object",
                Some(build_delete_release_secrets(storage_namespace, &deleting_release.name)),
            ),
            _ => {
                let advice = ["To keep the object, run this and repeat the ", activity.as_str()].concat();
                explanation.with_keep_annotation(&advice, object, &[RESOURCE_POLICY_ANNOTATION, "=keep"].concat())
            }
        }
    }

    fn get_hand_over_effect(&self, _: &Transition) -> Effect {
        Effect::DELETE
    }
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    // Helm's delete looks like any other, so only an object without a claim is known to be safe.
    [list_claimed_deletes(settings), vec![WriteSelector::for_pending_release_secrets()]].concat()
}
