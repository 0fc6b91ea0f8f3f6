//! Fires when an upgrade or a prune deletes ten running workloads or more, or all of their owner's.
//!
//! Needs lookups: yes.
//!
//! A render that comes back empty or incomplete looks like a request to delete everything. The rule counts the
//! Deployments, StatefulSets and DaemonSets that have a ready Pod and are older than
//! [`longLivedDays`](settings.md#longliveddays), including those of pruned HelmReleases, Kustomizations and Applications.
//!
//! - It denies ten or more, or two or more if their owner is left without any workload.
//! - Helm is denied at its release Secret, before it has changed anything.
//! - Under Argo CD every delete of the prune is denied, so the Services and ConfigMaps remain too.
//! - Flux does not show the extent of its own prune. Admission counts what one pruned resource cascades to, and
//!   `check` counts everything.
//! - `helm uninstall`, `kubectl delete`, previews and a prune that a person has confirmed in Argo CD are allowed.
//!
//! Example: incomplete-render-prunes-all-workloads
//!
//! **Remediation.** Restore the manifests, or [consent](#consent) to the deletes.

use super::configured_severity::get_max_severity;
use super::keep_advice::KeepAdvice;
use super::match_conditions::{list_claimed_deletes, list_inventory_deletes};
use super::suggested_consent::suggest_prune_consent;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::domain::Rule;
use crate::domain::requirements::WriteSelector;
pub(crate) use crate::impact::list_reads;
use crate::impact::{Impact, MassDelete, Mitigation};
use crate::settings::Settings;

pub fn check<'a>(change: &ObjectChange<'a>, impact: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    if !change.is_delete() || !impact.actor.may_be_implicit() {
        return None;
    }
    let mass_delete = impact.find_mass_delete(&|object| get_max_severity(change, Rule::MassDelete, object))?;
    if impact.has_consent() {
        return None;
    }
    let downgrade_reason = mass_delete.severity.get_mitigation().map(Mitigation::describe);
    let suggested_consent = match downgrade_reason {
        Some(_) => None,
        None => Some(suggest_prune_consent(impact, &mass_delete.unconsented, mass_delete.newest_creation_time)),
    };
    let advice =
        KeepAdvice::from_impact(impact, "them").with_correction("To keep the workloads, restore the missing manifests");
    Some(Violation {
        downgrade_reason,
        suggested_consent,
        may_fail_helm_operation: true,
        ..Violation::new(MassDeleteReport { advice, mass_delete })
    })
}

struct MassDeleteReport {
    advice: KeepAdvice,
    mass_delete: MassDelete,
}

impl Facts for MassDeleteReport {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let MassDelete { workload_count, first_workload, leaves_none, .. } = &self.mass_delete;
        let initiator = &self.advice.initiator;
        let quantifier = if *leaves_none { "all of its " } else { "" };
        let summary = format!("{initiator} deletes {quantifier}{workload_count} running workloads");
        let object = diagnostic.object();
        let detail = if object == first_workload {
            format!("{summary}, such as {object}.")
        } else {
            format!("{summary}, such as {first_workload}. The delete of {object} is a part of that change.")
        };
        self.advice.add_remediations(Explanation::new(format!("{summary}; pruned: {object}"), detail))
    }
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    [
        list_claimed_deletes(settings),
        list_inventory_deletes(settings),
        vec![WriteSelector::for_pending_release_secrets()],
    ]
    .concat()
}
