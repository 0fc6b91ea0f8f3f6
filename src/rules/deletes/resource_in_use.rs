//! Fires when something that is older than 30 days is deleted while it is still in use.
//!
//! Needs lookups: yes.
//!
//! | deleted | is in use if | is allowed if |
//! |---|---|---|
//! | a Namespace, by anybody | it has a ready Deployment, StatefulSet or DaemonSet, a Helm release, or an object of a [data kind](settings.md#datakinds) | the tool that deletes it owns all of that, as when an application is retired from Git |
//! | a CRD | its kind is not [granted](operations.md#grant-your-own-kinds), so its objects cannot be listed | the kind is granted. `shared-delete` then checks the objects |
//! | a cluster, a cloud resource or a database, by an operator | its controller owner is not terminating, or cannot be read | PVCs, snapshots, backups and Services, which operators replace as routine |
//! | a storage system's volume, by an operator | its PersistentVolume is bound | the PersistentVolume is Released |
//! | a PersistentVolume, by a person or a deploy tool | it is bound | its PVC is terminating, is deleted with it, or has a consent |
//!
//! - [`longLivedDays`](settings.md#longliveddays) sets the age. Previews of pull requests may be deleted at any age.
//! - A database that owns its PVCs counts if it has `spec.storage`, and its controller owner is from another vendor, as a
//!   Crossplane composite is.
//! - Once an owner is terminating, its operator may delete what it owns.
//! - A Helm upgrade may not drop a Namespace from its chart while the chart still has workloads in it.
//!
//! Example: pulumi-replaces-shared-namespace
//!
//! **Remediation.** Remove what uses the object first, grant the CRD's kind, or [consent](#consent) to the delete.

use super::configured_severity::get_max_severity;
use super::keep_advice::KeepAdvice;
use super::match_conditions::{list_cascading_deletes, list_claimed_deletes, list_data_deletes};
use super::suggested_consent::build_loss_violation;
use super::{failed_lookup, loss_report};
use crate::cascade::cascading_kinds::NAMESPACES;
use crate::cascade::volumes::{PERSISTENT_VOLUMES, get_bound_pvc_name};
use crate::changeset::actor::DeleteIntent;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, OwnerName, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::domain::Rule;
use crate::domain::requirements::{MatchPredicate, Operation, WriteSelector};
pub(crate) use crate::impact::list_reads;
use crate::impact::{
    Impact, LossCandidate, LossSeverity, Mitigation, OperatorUsage, Usage, UsedObject, find_operator_usage,
    may_delete_shared_container,
};
use crate::model::kubernetes::format_qualified_kind;
use crate::model::name::ObjectName;
use crate::settings::Settings;
use crate::util::text::{format_name_list, sanitize_text};

pub fn check<'a>(change: &ObjectChange<'a>, impact: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    if !change.is_delete() || !change.settings.lookups {
        return None;
    }
    let actor = impact.actor;
    if let Some(usage) = find_operator_usage(actor)
        && let Some(violation) = loss_report::report(impact, Rule::ResourceInUse, Some(describe_operator_usage(&usage)))
    {
        return Some(violation);
    }
    let is_checked_by_shared_delete = may_delete_shared_container(actor);
    if !is_checked_by_shared_delete
        && !change.object.has_kind(NAMESPACES.kind)
        && get_bound_pvc_name(change.object).is_none()
    {
        return None;
    }
    let used = impact.find_used_objects(&|object| get_max_severity(change, Rule::ResourceInUse, object));
    let severity = used.objects.first().map(|first| first.severity);
    // The other rules on deletes report the same lookup errors where they apply.
    let failed = used.failed_lookup.as_ref().or(impact.get_failed_lookup()).filter(|_| used.has_container);
    if severity.is_none() && failed.is_none() || actor.intent() == DeleteIntent::Confirmed {
        return None;
    }
    if severity != Some(LossSeverity::Blocking)
        && !is_checked_by_shared_delete
        && failed_lookup::select_loss_rule(impact).is_none()
        && let Some(failed) = failed
        && let Some(violation) = failed_lookup::report(impact, failed, severity.is_some())
    {
        return Some(violation);
    }
    let warning_reason = severity?.get_mitigation().map(Mitigation::describe);
    let facts = ResourceInUse { advice: KeepAdvice::from_impact(impact, "it"), objects: used.objects };
    Some(build_loss_violation(impact, facts, warning_reason, &[]))
}

/// Returns the severity of `candidate` if the settings deny this rule.
pub(super) fn classify(candidate: &LossCandidate<'_, '_>) -> LossSeverity {
    let actor = candidate.actor;
    if actor.change.settings.lookups && find_operator_usage(actor).is_some() && candidate.is_long_lived() {
        LossSeverity::Blocking
    } else {
        LossSeverity::Ignored
    }
}

fn describe_operator_usage(usage: &OperatorUsage) -> String {
    match usage {
        OperatorUsage::LiveOwner(owner) => format!("It is in use: its owner {owner} is not being deleted."),
        OperatorUsage::UnreadableOwner(owner) => {
            let kind = sanitize_text(&format_qualified_kind(&owner.group, &owner.kind));
            format!("It may be in use: its owner {owner} cannot be read. Check that the policy is granted {kind}.")
        }
        OperatorUsage::BoundPvc(pvc) => format!("It is in use: its PersistentVolume is bound to {pvc}."),
        OperatorUsage::Definition => "It is in use.".to_owned(),
    }
}

struct ResourceInUse {
    advice: KeepAdvice,
    /// There is at least one.
    objects: Vec<UsedObject>,
}

impl ResourceInUse {
    /// Returns the advice that grants the kinds of all CRDs among the objects, if there are any.
    fn suggest_grants(&self) -> Option<String> {
        let mut grants: Vec<String> = Vec::new();
        for used in &self.objects {
            if let Usage::NotGranted { api_version, kind } = &used.usage {
                grants.push(format!("{{apiVersion: {}, kind: {}}}", sanitize_text(api_version), sanitize_text(kind)));
            }
        }
        (!grants.is_empty())
            .then(|| format!("To have the objects evaluated, add to the chart value lookups: {}", grants.join(", ")))
    }
}

impl Facts for ResourceInUse {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let Some((first, others)) = self.objects.split_first() else { return Explanation::default() };
        let usage = first.usage.describe();
        let consequence = match first.usage {
            Usage::Release(_) | Usage::Workload(_) | Usage::Data(_) => "Everything in the Namespace would be deleted.",
            Usage::NotGranted { .. } => "Every object of that kind would be deleted, and the policy cannot list them.",
            Usage::BoundPvc(_) => "It would remain Terminating, and the delete cannot be cancelled.",
        };
        let KeepAdvice { initiator, owner_suffix, .. } = &self.advice;
        let mut detail = format!("{initiator} deletes {}{owner_suffix}", diagnostic.object());
        if first.object != *diagnostic.object() {
            detail += &format!(" and cascades to {}", first.object);
        }
        detail += &format!(", which {usage}. {consequence}");
        if !others.is_empty() {
            detail += &format!(
                " The same applies to {}.",
                format_name_list(others.iter().map(|other| other.object.to_string()), 2)
            );
        }
        let explanation = self.advice.add_remediations(Explanation::new(format!("{} {usage}", first.object), detail));
        match self.suggest_grants() {
            Some(advice) => explanation.with_advice(&advice),
            None => explanation,
        }
    }

    fn list_destroyed_objects(&self) -> Vec<&ObjectName> {
        self.objects.iter().map(|used| &used.object).collect()
    }

    fn previous_owner(&self) -> Option<&OwnerName> {
        self.advice.uninstalled_release.as_ref()
    }
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let is_bound = MatchPredicate::OldObjectSatisfies("status.phase == Bound");
    let mut writes = vec![
        WriteSelector::new(Operation::Delete, [is_bound]).with_kind(PERSISTENT_VOLUMES.kind),
        WriteSelector::new(Operation::Delete, [MatchPredicate::HasController, MatchPredicate::HasStorageSpec]),
        WriteSelector::for_pending_release_secrets(),
    ];
    writes.extend(list_cascading_deletes(settings));
    writes.extend(list_claimed_deletes(settings));
    writes.extend(list_data_deletes(settings));
    writes
}
