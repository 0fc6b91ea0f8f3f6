//! Fires when an object is transferred to another owner of the same tool, or a conflicting tool also marks it as its
//! own.
//!
//! Needs lookups: for Helm's release Secret.
//!
//! An update rewrites the ownership labels and annotations so that they name another owner, as
//! `helm install --take-ownership` does, or adds those of a second tool. The first owner still lists the object: its
//! next upgrade overwrites it, and its uninstall deletes it.
//!
//! Helm is denied earlier, when it creates its release Secret and has not yet changed anything. If it were denied at
//! the object, `--atomic` would clean up by deleting the other release's objects.
//!
//! Example: helm3-record-would-take-objects
//!
//! **Remediation.** Remove the object from one chart, or run the printed command.
//!
//! If the lookup of the current owner fails, a release Secret only causes a warning. If that owner's kind is not
//! granted at all, the release Secret is denied, because the update of the object would be.

use super::list_claim_changes;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::command;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, OwnerName, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::domain::requirements::{KindRead, WriteSelector};
use crate::domain::transition::Transition;
use crate::domain::{Action, EvaluationMode, MarkerKey};
use crate::expr::ObjectView;
use crate::impact::Impact;
use crate::model::cluster::ListQuery;
use crate::model::helm::{self, MANAGED_BY_LABEL};
use crate::model::name::ObjectName;
use crate::ownership::claims::{OwnershipClaim, find_tool_claim};
use crate::ownership::resolver::{self, OwnerStatus};
use crate::settings::Settings;
use crate::util::json::quote_json_string;

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Vec<Violation<'a>> {
    if change.mode == EvaluationMode::Stored {
        return check_stored_conflicts(change);
    }
    let mut violations = Vec::new();
    for (from, to) in list_displaced_claims(change) {
        if is_routine_move(change, from, to) {
            continue;
        }
        let mut violation = Violation::new(Takeover { from: from.into(), to: to.into() })
            .with_transition(&from.id, &to.id)
            .with_required_claim(from);
        if is_driver_replacement(change, from, to) {
            violation.downgrade_reason =
                Some("the Helm release is unchanged, and the resource that managed it cannot be looked up");
        }
        violations.push(violation);
    }
    violations
}

/// Returns whether `from` and `to` are owners of one tool whose definition declares such a move routine.
pub(super) fn is_routine_move(change: &ObjectChange<'_>, from: &OwnershipClaim<'_>, to: &OwnershipClaim<'_>) -> bool {
    let matches_routine_condition =
        || change.old.is_some_and(|old| ObjectView::new(old).satisfies(from.definition.routine_when));
    from.definition.tool == to.definition.tool && (from.definition.routine_moves || matches_routine_condition())
}

/// Returns whether only the resource that manages a Helm release changes, and the old one cannot be looked up. This
/// happens when a hub cluster's HelmRelease or a Fleet bundle is renamed.
fn is_driver_replacement(change: &ObjectChange<'_>, from: &OwnershipClaim<'_>, to: &OwnershipClaim<'_>) -> bool {
    let release = find_tool_claim(change.old_claims(), helm::TOOL);
    from.definition.tool == to.definition.tool
        && from.definition.is_layer_on(helm::TOOL)
        && release.is_some()
        && release == find_tool_claim(change.new_claims(), helm::TOOL)
        && matches!(change.get_owner_status(from), OwnerStatus::Unverifiable | OwnerStatus::LookupFailed)
}

/// Returns each stored claim that the update displaces, with the new claim that displaces it. Conflicting claims that
/// were both stored before are not included.
pub(super) fn list_displaced_claims<'c, 'a>(
    change: &'c ObjectChange<'a>,
) -> Vec<(&'c OwnershipClaim<'a>, &'c OwnershipClaim<'a>)> {
    let mut pairs = Vec::new();
    if !change.changes_markers() || change.old_claims().is_empty() {
        return pairs;
    }
    for to in change.new_claims() {
        if let Some(from) = find_tool_claim(change.old_claims(), to.definition.tool) {
            if from.identity != to.identity {
                pairs.push((from, to));
            }
            continue;
        }
        for from in change.old_claims() {
            if from.definition.conflicts_with(to.definition) {
                pairs.push((from, to));
            }
        }
    }
    pairs
}

/// Returns a violation for each pair of conflicting claims on a stored object. The object does not show which claim
/// came first, so a hand-over in either direction resolves the conflict.
fn check_stored_conflicts<'a>(change: &ObjectChange<'a>) -> Vec<Violation<'a>> {
    let has_hand_over = |from: &OwnershipClaim<'_>, to: &OwnershipClaim<'_>| {
        change.allows_transition(&Transition::new(&from.id, &to.id))
    };
    let mut violations = Vec::new();
    let mut claims = change.new_claims().iter();
    while let Some(first) = claims.next() {
        for second in claims.clone().filter(|second| first.definition.conflicts_with(second.definition)) {
            if !has_hand_over(first, second) && !has_hand_over(second, first) {
                let owners = [first, second].map(|claim| (claim.into(), build_claim_removal_patch(claim)));
                violations.push(
                    Violation::new(ConflictingClaims(owners)).with_required_claim(first).with_required_claim(second),
                );
            }
        }
    }
    violations
}

/// Returns the merge patch that removes the labels and annotations of `claim`. It retains Helm's managed-by label,
/// because charts set that label regardless of the tool that deploys them.
fn build_claim_removal_patch(claim: &OwnershipClaim<'_>) -> String {
    let mut labels = Vec::new();
    let mut annotations = Vec::new();
    for key in claim.definition.list_marker_keys() {
        match key {
            MarkerKey::Label(MANAGED_BY_LABEL) => {}
            MarkerKey::Label(key) => labels.push(quote_json_string(key) + ":null"),
            MarkerKey::Annotation(key) => annotations.push(quote_json_string(key) + ":null"),
        }
    }
    format!(r#"{{"metadata":{{"labels":{{{}}},"annotations":{{{}}}}}}}"#, labels.join(","), annotations.join(","))
}

struct Takeover {
    from: OwnerName,
    to: OwnerName,
}

impl Facts for Takeover {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let Takeover { from, to } = self;
        let object = diagnostic.object();
        let effect = match diagnostic.mode {
            EvaluationMode::ReleaseSecret => "this release would transfer it to",
            EvaluationMode::Write | EvaluationMode::Stored => "this update transfers it to",
        };
        let explanation = explain_transfer(object, from, to, format!("{object} belongs to {from}; {effect} {to}."));
        // With lookups, the release Secret is denied first, and `foreign-delete` also denies the uninstall's delete.
        let is_unprotected = diagnostic.mode == EvaluationMode::Write
            && diagnostic.action == Action::Deny
            && !diagnostic.is_owner_confirmed;
        if is_unprotected && to.tool == helm::TOOL {
            return explanation.with_advice(&format!(
                "Do not uninstall {to}, or retry with --atomic, while its manifest lists this object: Helm would delete it"
            ));
        }
        explanation
    }

    fn previous_owner(&self) -> Option<&OwnerName> {
        Some(&self.from)
    }
}

/// Returns the explanation that `object` is transferred between the owners `from` and `to`.
pub(super) fn explain_transfer(object: &ObjectName, from: &OwnerName, to: &OwnerName, detail: String) -> Explanation {
    Explanation::new(format!("{object} is transferred from {} to {}", from.id, to.id), detail)
}

/// Two conflicting owners, each with the merge patch that removes its claim.
struct ConflictingClaims([(OwnerName, String); 2]);

impl Facts for ConflictingClaims {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let ConflictingClaims([(first, first_patch), (second, second_patch)]) = self;
        let object = diagnostic.object();
        let summary = format!("{object} is claimed by {} and {}", first.id, second.id);
        let detail = format!("{object} is claimed by both {first} and {second}. Each can overwrite or delete it.");
        let format_advice = |retained: &OwnerName, removed: &OwnerName| {
            format!("To make {retained} its only owner, remove it from {removed} without deleting it, then run")
        };
        Explanation::new(summary, detail)
            .with_hint("To resolve the conflict, remove it from one owner")
            .with_suggestion(&format_advice(second, first), Some(command::build_patch(object, "merge", first_patch)))
            .with_suggestion(&format_advice(first, second), Some(command::build_patch(object, "merge", second_patch)))
    }
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    [list_claim_changes(settings), vec![WriteSelector::for_pending_release_secrets()]].concat()
}

pub fn list_reads<'s>(settings: &Settings<'s>) -> Vec<KindRead<'s>> {
    let kinds = COMMON_CHART_KINDS
        .iter()
        .flat_map(|(version, kinds)| kinds.iter().map(|kind| KindRead::list(ListQuery::from_kind(version, kind, &[]))));
    let accounts = settings
        .list_severity_overrides()
        .filter_map(|definition| definition.account_of)
        .map(|account| KindRead::get(account.resource.api_version, account.resource.kind, &[]));
    kinds.chain(resolver::list_reads(settings)).chain(accounts).collect()
}

/// The kinds that charts commonly contain. The objects in the manifest of a release Secret are looked up.
#[rustfmt::skip]
const COMMON_CHART_KINDS: &[(&str, &[&str])] = &[
    ("v1", &["ConfigMap", "LimitRange", "Namespace", "PersistentVolume", "PersistentVolumeClaim", "Pod", "ResourceQuota",
             "Secret", "Service", "ServiceAccount"]),
    ("admissionregistration.k8s.io/v1", &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]),
    ("admissionregistration.k8s.io/v1", &["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]),
    ("apiextensions.k8s.io/v1", &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io/v1", &["APIService"]),
    ("apps/v1", &["DaemonSet", "Deployment", "StatefulSet"]),
    ("autoscaling/v2", &["HorizontalPodAutoscaler"]),
    ("batch/v1", &["CronJob", "Job"]),
    ("flowcontrol.apiserver.k8s.io/v1", &["FlowSchema"]),
    ("networking.k8s.io/v1", &["Ingress", "IngressClass", "NetworkPolicy"]),
    ("policy/v1", &["PodDisruptionBudget"]),
    ("rbac.authorization.k8s.io/v1", &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]),
    ("scheduling.k8s.io/v1", &["PriorityClass"]),
    ("storage.k8s.io/v1", &["StorageClass"]),
];
