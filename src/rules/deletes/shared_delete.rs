//! Fires when a delete removes a CRD or a Namespace that other owners use.
//!
//! Needs lookups: yes.
//!
//! Deleting a CRD deletes every object of its kind, and deleting a Namespace deletes everything in it. The rule fires
//! if some of those belong to another owner. It evaluates the delete itself, and also the earlier write that
//! [would lead to it](#cascading-deletes), such as the prune of the HelmRelease that installed the CRD.
//!
//! - An object counts if a deploy tool manages it, if it was created with kubectl, or if it is of the CRD's kind and
//!   owns a bound PVC. An object with a controller belongs to whoever owns that controller.
//! - It does not count if the same delete also removes its owner. So a Kustomization may prune a Namespace together
//!   with its own HelmRelease in that Namespace.
//! - If the CRD's kind is not granted, the policy looks for its objects in the other owners' inventories, and among the
//!   owners of PVCs.
//! - In a Namespace it looks for Helm releases, release resources, workloads and PVCs. A Namespace that no deploy tool
//!   manages may always be deleted, as pipelines do with preview environments.
//! - It only warns if no tool manages the CRD or any of its objects, and the delete destroys no data.
//!
//! Example: shared-pruned-helmrelease-holds-crd-in-use
//!
//! **Remediation.** Run the command after "To keep these objects", uninstall their owners first, or [consent](#consent)
//! to the delete.

use super::configured_severity::get_max_severity;
use super::failed_lookup;
use super::keep_advice::KeepAdvice;
use super::match_conditions::{list_cascading_deletes, list_claimed_deletes};
use super::suggested_consent::build_loss_violation;
use crate::changeset::object_change::ObjectChange;
use crate::cluster::failed_lookups::FailedLookup;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, OwnerName, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::domain::Rule;
use crate::domain::requirements::WriteSelector;
pub(crate) use crate::impact::list_reads;
use crate::impact::{
    Dependent, DependentOwner, DependentPolicy, Dependents, Impact, LossSeverity, Losses, Mitigation,
    may_delete_shared_container,
};
use crate::model::name::ObjectName;
use crate::settings::Settings;
use crate::util::text::{format_count, format_name_list, sanitize_text};

pub fn check<'a>(change: &ObjectChange<'a>, impact: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    if !may_delete_shared_container(impact.actor) {
        return None;
    }
    let policy =
        DependentPolicy { get_max_severity: &|object| get_max_severity(change, Rule::SharedDelete, object), classify };
    let dependents = impact.find_dependents(&policy);
    if !dependents.is_blocking()
        && !impact.get_losses().is_some_and(Losses::is_blocking)
        && let Some(failed) = select_failed_lookup(impact, &dependents)
        && let Some(violation) = failed_lookup::report(impact, failed, dependents.object_count > 0)
    {
        return Some(violation);
    }
    if dependents.object_count == 0 {
        return None;
    }
    let warning_reason = dependents.mitigation.map(Mitigation::describe);
    let facts = SharedDelete { advice: KeepAdvice::from_impact(impact, "these objects"), dependents };
    Some(build_loss_violation(impact, facts, warning_reason, &[]))
}

fn classify(dependent: &Dependent<'_>) -> LossSeverity {
    match dependent.owner {
        DependentOwner::Manual if (dependent.is_container_unmanaged)() => match (dependent.get_data_severity)() {
            LossSeverity::Ignored => LossSeverity::Mitigated(Mitigation::UnmanagedCrd),
            severity => severity,
        },
        DependentOwner::Tool | DependentOwner::Manual => LossSeverity::Blocking,
        DependentOwner::Unknown => (dependent.get_data_severity)(),
    }
}

/// Returns the lookup error that this rule reports. One is enough, so an error of the plan is left to a rule on losses
/// that reports it, unless that error is only a missing grant and a lookup of the dependents has failed.
fn select_failed_lookup<'f>(impact: &'f Impact<'_, '_>, dependents: &'f Dependents) -> Option<&'f FailedLookup> {
    let own = dependents.failed_lookup.as_ref();
    let Some(of_plan) = impact.get_failed_lookup() else { return own };
    if of_plan.error.is_permission_denied() && own.is_some_and(|own| !own.error.is_permission_denied()) {
        return own;
    }
    if failed_lookup::select_loss_rule(impact).is_some() { None } else { Some(of_plan) }
}

struct SharedDelete {
    advice: KeepAdvice,
    dependents: Dependents,
}

/// Returns the number and the kind of the `dependents`, with up to `max_owner_count` of their owners.
fn describe_dependents(dependents: &Dependents, max_owner_count: usize) -> String {
    // The plural of a kind is formed by appending an "s".
    let noun = match &dependents.kind {
        Some(kind) if !kind.ends_with(['s', 'y']) => sanitize_text(kind),
        _ => "object".into(),
    };
    let at_least = if dependents.is_truncated { "at least " } else { "" };
    let ownership = match &dependents.owners[..] {
        [only] if only == Dependents::MANUAL_OWNER => "created with kubectl".to_owned(),
        [only] if only == Dependents::UNKNOWN_OWNER => {
            format!("that {} still in use", if dependents.object_count == 1 { "is" } else { "are" })
        }
        owners if owners.len() > max_owner_count => {
            let names: Vec<String> = owners.iter().take(max_owner_count).map(|owner| sanitize_text(owner)).collect();
            format!("of {} and {}", names.join(", "), format_count(owners.len() - max_owner_count, "more owner"))
        }
        owners => format!("of {}", format_name_list(owners.iter(), max_owner_count)),
    };
    format!("{at_least}{} {ownership}", format_count(dependents.object_count, &noun))
}

impl Facts for SharedDelete {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let SharedDelete { advice, dependents } = self;
        let object = diagnostic.object();
        let containers = format_name_list(dependents.containers.iter().map(ObjectName::format_abbreviated), 2);
        let (deleted, first_container) = match dependents.containers.first() {
            Some(first) if !dependents.containers.contains(object) => {
                (format!("{object}, which cascades to {containers} and"), first.format_abbreviated() + " and ")
            }
            _ => (containers + ", which", String::new()),
        };
        let name = object.format_abbreviated();
        advice.add_remediations(Explanation::new(
            format!("Deleting {name} also deletes {first_container}{}", describe_dependents(dependents, 1)),
            format!("{} deletes {deleted} also deletes {}.", advice.initiator, describe_dependents(dependents, 2)),
        ))
    }

    fn list_destroyed_objects(&self) -> Vec<&ObjectName> {
        self.dependents.containers.iter().collect()
    }

    fn previous_owner(&self) -> Option<&OwnerName> {
        self.advice.uninstalled_release.as_ref()
    }
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    [
        list_cascading_deletes(settings),
        list_claimed_deletes(settings),
        vec![WriteSelector::for_pending_release_secrets()],
    ]
    .concat()
}
