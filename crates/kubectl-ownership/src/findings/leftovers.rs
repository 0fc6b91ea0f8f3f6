//! The rule `leftover`: an object that has the ownership annotations of a Helm release which no longer manages it.

use std::collections::HashMap;

use ownership_guard::hand_over::{ANNOTATION, NONE, parse_transitions};
use ownership_guard::helm::Release;
use ownership_guard::text::quote_shell_argument;
use ownership_guard::{Object, ObjectName, OwnerResolver, OwnerStatus, PluginRule, command, helm, list_claims};

use super::{Finding, PolicyContext};
use crate::source::list_field_managers;

/// Releases by `namespace/name`. An object in the manifest of its release needs no lookup.
pub type ReleasesById<'a> = HashMap<String, &'a Release>;

/// Returns a finding if no owner manages `object` any more.
///
/// An object that was handed over, has another owner, or was retained by an uninstall is no leftover. Retained data that
/// an existing release has dropped is one, because that release has usually created an empty replacement.
pub(super) fn check_leftover(
    object: &Object<'_>,
    policy: &PolicyContext<'_>,
    resolver: &OwnerResolver<'_>,
    releases: &ReleasesById<'_>,
) -> Option<Finding> {
    if !object.annotations.has_value(helm::NAME_ANNOTATION) || !object.owner_references.is_empty() {
        return None;
    }
    let name = ObjectName::from_object(object);
    let claims = list_claims(object, policy.settings);
    let helm_claim = claims.iter().find(|claim| claim.definition.tool == helm::TOOL)?;
    let hand_overs = object.annotations.get(ANNOTATION).unwrap_or_default();
    if releases.get(&helm_claim.identity).is_some_and(|release| may_list_object(release, &name))
        || parse_transitions(&hand_overs).flatten().any(|(from, _)| from == helm_claim.id)
        || claims.iter().any(|claim| resolver.get_owner_status(claim, object) != OwnerStatus::Absent)
    {
        return None;
    }

    let (release_state, annotation) = if resolver.get_owner_existence(helm_claim) == OwnerStatus::Absent {
        if helm::has_keep_policy(object) {
            return None;
        }
        ("which no longer exists", format!("{}=keep", helm::RESOURCE_POLICY_ANNOTATION))
    } else {
        let is_stateful =
            name.is_custom() || name.has_kind("StatefulSet.apps") || policy.settings.find_data_kind(&name).is_some();
        if !may_be_written_by_helm(object) || (helm::has_keep_policy(object) && !is_stateful) {
            return None;
        }
        let entries = format!("{hand_overs}, {} -> {NONE}", helm_claim.id);
        (
            "whose manifest no longer lists it",
            format!("{ANNOTATION}={}", quote_shell_argument(entries.trim_start_matches(", "))),
        )
    };
    let action = policy.get_plugin_action(PluginRule::Leftover, object)?;
    let message = format!(
        "{name} has the ownership annotations of {}, {release_state}. Nothing updates or deletes it.",
        helm_claim.format_title()
    );
    let keep_command = format!("{} --overwrite {annotation}", command::build_kubectl("annotate", &[&name]));
    let finding = Finding::from_object(PluginRule::Leftover, action, object, message)
        .with_suggestion("To keep it and clear this finding", keep_command)
        .with_suggestion(
            "To see what deleting it would destroy",
            command::build_kubectl("ownership check --delete", &[&name]),
        );
    Some(finding)
}

/// Returns whether `release` lists the object `name`, or has no settled revision that could show otherwise.
fn may_list_object(release: &Release, name: &ObjectName) -> bool {
    release.get_stable_revision().is_none_or(|revision| revision.find_entry(name).is_some())
}

/// Returns false if the field managers of `object` exclude Helm. An operator may have copied the ownership annotations.
fn may_be_written_by_helm(object: &Object<'_>) -> bool {
    let managers = list_field_managers(object);
    managers.is_empty() || managers.iter().any(|manager| manager.to_lowercase().contains("helm"))
}
