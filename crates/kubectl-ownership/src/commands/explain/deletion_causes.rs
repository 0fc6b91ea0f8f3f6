//! Describes the operations that would delete an object.

use ownership_guard::helm::{self, RESOURCE_POLICY_ANNOTATION, ReleaseId, ReleaseIndex};
use ownership_guard::kubernetes::{format_qualified_kind, iter_built_in_kinds};
use ownership_guard::text::{format_name_list, quote_shell_argument, sanitize_text};
use ownership_guard::{Json, Object, ObjectName, OwnerState, OwnerStatus, find_keep_annotation, list_claims};

use super::context::ExplainContext;
use super::owner_references::OwnerNode;

/// Returns one line for each operation that would delete `object`, or that would retain it. `owners` is the tree of its
/// owner references.
pub(super) fn list_deletion_causes(
    context: &ExplainContext<'_>,
    object: &Object<'_>,
    owners: &[OwnerNode],
    releases: &ReleaseIndex,
) -> Vec<String> {
    let mut causes = Vec::new();
    if object.is_terminating {
        causes.push(describe_termination(object));
    }
    if !owners.is_empty() {
        causes.push(describe_garbage_collection(owners));
    }
    causes.extend(describe_helm_operations(object, releases));
    let has_release_secret =
        ReleaseId::from_ownership_metadata(object).is_some_and(|id| releases.iter().any(|release| release.id == id));
    for claim in list_claims(object, context.settings) {
        if context.resolver.get_owner_status(&claim, object) == OwnerStatus::Absent {
            continue;
        }
        // Helm deletes what its release Secrets list, whatever the ownership annotations say.
        if claim.definition.tool == helm::TOOL && has_release_secret {
            continue;
        }
        causes.push(match find_keep_annotation(object, claim.definition, context.settings) {
            Some(marker) => format!("not pruned by {}, because of {marker}", claim.format_title()),
            None => {
                format!("{}, if it prunes: when it no longer lists the object, or is deleted", claim.format_title())
            }
        });
    }
    if !object.namespace.is_empty() {
        causes.push(format!("deleting Namespace {}", sanitize_text(&object.namespace)));
    }
    if iter_built_in_kinds().all(|kind| kind.group != object.group) {
        causes.push(format!(
            "deleting the CRD of {}",
            sanitize_text(&format_qualified_kind(&object.group, &object.kind))
        ));
    }
    causes
}

/// Describes the delete in progress of the terminating `object`, with its finalizers.
fn describe_termination(object: &Object<'_>) -> String {
    let finalizers: Vec<_> = object.json.get_items_at(&["metadata", "finalizers"]).filter_map(Json::as_text).collect();
    if finalizers.is_empty() {
        return "it is already terminating".into();
    }
    format!("it is already terminating, and waits for the finalizers {}", format_name_list(finalizers.iter(), 10))
}

/// Describes when the garbage collector deletes an object that has `owners`.
fn describe_garbage_collection(owners: &[OwnerNode]) -> String {
    let is_unresolvable = |owner: &&OwnerNode| matches!(owner.state, OwnerState::Unserved | OwnerState::WrongScope);
    if let Some(owner) = owners.iter().find(is_unresolvable) {
        return format!("never the garbage collector, which cannot resolve {}", owner.name);
    }
    let existing_owners: Vec<&OwnerNode> = owners.iter().filter(|owner| owner.state != OwnerState::Absent).collect();
    let names = existing_owners.iter().map(|owner| &*owner.name).collect::<Vec<_>>().join(" and ");
    match existing_owners[..] {
        [] => "the garbage collector, immediately, because none of its owners exists".into(),
        [owner] => format!("the garbage collector, once {names} is deleted{}", describe_ancestors(owner)),
        _ => format!("the garbage collector, once {names} are all deleted"),
    }
}

/// Returns the clauses that name what deletes `owner` in turn: its chain of sole owners, and then the claimants.
fn describe_ancestors(owner: &OwnerNode) -> String {
    match (&owner.owners[..], &owner.claimed_by[..]) {
        ([parent], _) => format!(", which is deleted with {}{}", parent.name, describe_ancestors(parent)),
        (_, []) => String::new(),
        (_, claimants) => format!(", which is deleted with {}", claimants.join(" or ")),
    }
}

/// Describes the uninstalls, upgrades and rollbacks of `releases` that would delete or retain `object`.
fn describe_helm_operations(object: &Object<'_>, releases: &ReleaseIndex) -> Vec<String> {
    let name = ObjectName::from_object(object);
    let mut lines = Vec::new();
    for release in releases.iter() {
        if let Some(entry) = release.latest.find_entry(&name) {
            let release_name = quote_shell_argument(&sanitize_text(&release.id.name));
            let uninstall = format!(
                "helm uninstall {release_name} -n {}",
                quote_shell_argument(&sanitize_text(&release.storage_namespace))
            );
            if entry.is_retained_on_uninstall() {
                lines.push(format!("not by {uninstall}, because its manifest has {RESOURCE_POLICY_ANNOTATION}=keep"));
            } else {
                lines.push(uninstall);
            }
        }
        let is_deployed = release.deployed.iter().any(|revision| revision.find_entry(&name).is_some());
        if is_deployed && !helm::has_keep_policy(object) {
            lines.push(format!("an upgrade or rollback of {} that no longer lists it", release.id.to_display_name()));
        }
    }
    lines
}
