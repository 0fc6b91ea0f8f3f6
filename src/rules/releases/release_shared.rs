//! Fires when two release resources would manage the same Helm release.
//!
//! Needs lookups: yes.
//!
//! This happens when a HelmRelease is copied or renamed with its `releaseName`. The two overwrite each other, and deleting
//! either uninstalls the release. They mean the same release if the cluster and the release's name agree, and so does either
//! the storage namespace or the target namespace.
//!
//! The rule denies creating, changing or resuming the second resource, unless the first is suspended or being deleted.
//! While both are active, it denies deleting either, whatever hand-over or consent exists: the uninstall would delete
//! the objects of the other, or be denied and retried without end. It only warns when someone runs `helm` on a release
//! that a HelmRelease manages. `kubectl ownership scan` reports the pairs that exist already. Unless your settings name
//! this rule, it has the action that they give `takeover`.
//!
//! Example: copied-helmrelease-keeps-release-name
//!
//! **Remediation.** Give it another release name. To replace a resource, suspend the old one with the printed command.
//! Deleting it then uninstalls nothing.

use super::match_field_updates;
use crate::cascade::cascading_kinds::list_cascading_kinds;
use crate::cascade::teardown::Inventory;
use crate::changeset::controller::ToolController;
use crate::changeset::object_change::ObjectChange;
use crate::definitions::ReleaseKind;
use crate::diagnostics::command;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::effect::Effect;
use crate::diagnostics::explanation::{Explanation, RemediationKind};
use crate::domain::EvaluationMode;
use crate::domain::requirements::{KindRead, Operation, WriteSelector};
use crate::domain::transition::{self, Transition};
use crate::impact::Impact;
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::accounts::is_impersonated;
use crate::ownership::claims::OwnershipClaim;
use crate::ownership::hand_over::is_allowed;
use crate::ownership::placement::{LOCAL_CLUSTER, ReleaseKey, find_release_kind, list_active_release_keys};
use crate::ownership::resources::ToolResources;
use crate::settings::Settings;
use crate::util::collections::sort_items;
use crate::util::text::{format_name_list, sanitize_text};

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Vec<Violation<'a>> {
    if change.is_delete() {
        return check_delete(change).into_iter().collect();
    }
    if let Some(new) = change.new
        && let Some(definition) = find_release_kind(new, change.settings)
    {
        return check_resource(change, definition, new);
    }
    check_manual_helm_operation(change).into_iter().collect()
}

/// Reports each release that the resource `new` starts to manage while another resource manages it.
fn check_resource<'a>(change: &ObjectChange<'a>, definition: &ReleaseKind<'_>, new: &Object<'_>) -> Vec<Violation<'a>> {
    let old_slots = change.old.map(|old| list_active_release_keys(definition, old)).unwrap_or_default();
    let own_name = change.get_name();
    let mut violations: Vec<Violation<'a>> = Vec::new();
    for slot in list_active_release_keys(definition, new).iter().filter(|slot| !old_slots.contains(slot)) {
        let others = list_conflicting_resources(change, definition, slot);
        let Some(first_other) = others.first().map(ObjectSnapshot::name) else { continue };
        let other_names: Vec<String> = others.iter().map(|other| other.name().to_string()).collect();
        let all_names = sort_items([&other_names[..], &[own_name.to_string()]].concat(), Ord::cmp);
        let cause = Some([&slot.name, ": ", &all_names.join(", ")].concat());
        if violations.iter().any(|earlier| earlier.cause == cause) {
            continue;
        }
        let facts = SharedRelease {
            release: format_release(slot),
            others: format_name_list(other_names.iter(), 5),
            first_other: first_other.clone(),
            detach_command: build_detach_command(change.settings, first_other),
        };
        let violation = Violation { cause, ..Violation::new(facts) };
        if change.mode == EvaluationMode::Stored {
            violations.push(violation);
        } else {
            let from = get_hand_over_id(change.settings, first_other);
            let to = get_hand_over_id(change.settings, &own_name);
            violations.push(Violation {
                annotation_target: Some(first_other.clone()),
                ..violation.with_transition(&from, &to)
            });
        }
    }
    violations
}

/// Returns the release in `slot` as `namespace/name`, safe to print.
fn format_release(slot: &ReleaseKey) -> String {
    sanitize_text(&[&slot.namespace, "/", &slot.name].concat())
}

/// Reports the delete of a resource whose uninstall would remove a release that another resource manages too.
fn check_delete<'a>(change: &ObjectChange<'a>) -> Option<Violation<'a>> {
    // Not all fields are known of a resource that a Helm operation will delete. Its own delete is evaluated later.
    if change.mode != EvaluationMode::Write {
        return None;
    }
    let definition = find_release_kind(change.object, change.settings)?;
    let detach_command = build_detach_command(change.settings, &change.get_name())?;
    for slot in list_active_release_keys(definition, change.object) {
        let others = list_sharing_resources(change, definition, &slot);
        let Some(other) = others.first() else { continue };
        if !Inventory::from_resource(change.object, change.resolver)?.cascades {
            return None;
        }
        let facts = SharedUninstall { release: format_release(&slot), other: other.name().clone(), detach_command };
        return Some(Violation { may_fail_helm_operation: true, ..Violation::new(facts) });
    }
    None
}

/// Returns the command after which deleting `resource` uninstalls nothing, if its tool has one.
fn build_detach_command(settings: &Settings<'_>, resource: &ObjectName) -> Option<String> {
    let patch = settings.find_detach_patch(resource)?;
    Some(command::build_patch(resource, "merge", &sanitize_text(patch)))
}

/// Returns the other active resources that manage the release in `slot`.
fn list_sharing_resources(
    change: &ObjectChange<'_>,
    definition: &ReleaseKind<'_>,
    slot: &ReleaseKey,
) -> Vec<ObjectSnapshot> {
    let resources = &change.resolver.resources;
    let own_name = change.get_name();
    let own_api_version = change.object.json.get_text_at(&["apiVersion"]);
    let mut others = Vec::new();
    for kind in change.settings.list_release_kinds().filter(|kind| kind.identifies_helm_release()) {
        let api_version = if kind.kind == definition.kind {
            kind.sharing.api_version.or(own_api_version.as_deref())
        } else if slot.cluster == LOCAL_CLUSTER {
            kind.sharing.api_version
        } else {
            // The identifiers of remote clusters are not comparable across kinds.
            None
        };
        let Some(api_version) = api_version else { continue };
        for listed in
            resources.list_by_release_key(kind, api_version, slot).iter().filter(|listed| *listed.name() != own_name)
        {
            if change.mode == EvaluationMode::Stored {
                others.push(listed.clone());
            } else if let Some(current) = resources.confirm_release_key(kind, listed, slot) {
                others.push(current);
            }
        }
    }
    others
}

/// Returns the other resources that manage the release in `slot`, except those that a hand-over in either direction
/// allows.
fn list_conflicting_resources(
    change: &ObjectChange<'_>,
    definition: &ReleaseKind<'_>,
    slot: &ReleaseKey,
) -> Vec<ObjectSnapshot> {
    let own_name = change.get_name();
    let mut others = list_sharing_resources(change, definition, slot);
    others.retain(|other| {
        let other_id = get_hand_over_id(change.settings, other.name());
        let own_id = get_hand_over_id(change.settings, &own_name);
        let transitions = [Transition::new(&other_id, &own_id), Transition::new(&own_id, &other_id)];
        let has_hand_over = transitions.iter().any(|transition| {
            change.allows_transition(transition) || is_allowed(transition, &other.to_object(), change.settings)
        });
        !has_hand_over
    });
    others
}

/// Returns the id of `resource` in a hand-over annotation.
fn get_hand_over_id(settings: &Settings<'_>, resource: &ObjectName) -> String {
    match settings.find_tool_by_resource(resource) {
        Some(tool) if tool.has_markers() => OwnershipClaim::from_resource(tool, resource).id,
        _ => transition::format_id(
            &resource.kind.to_ascii_lowercase(),
            [&resource.namespace, "/", &resource.name].concat().trim_start_matches('/'),
        ),
    }
}

/// Reports a release Secret that someone other than a tool's controller writes for a release that a resource drives.
fn check_manual_helm_operation<'a>(change: &ObjectChange<'a>) -> Option<Violation<'a>> {
    let operation = change.get_started_operation()?;
    let is_tool_manager = |manager: &str| {
        change.settings.list_tools().any(|tool| tool.resource.is_some() && tool.field_managers.contains(&manager))
    };
    if ToolController::has_controller_account(change)
        || is_tool_manager(&change.writer.field_manager)
        || change.object.list_field_managers(&[]).iter().any(|manager| is_tool_manager(manager))
    {
        return None;
    }
    let drivers = change.resolver.resources.list_active_drivers(&change.object.namespace, &operation.release.name);
    let (tool, driver) = drivers.into_iter().next()?;
    if let Some(deletes) = &tool.deletes
        && !tool.has_markers()
        && is_impersonated(change.writer, deletes, &driver.to_object())
    {
        return None;
    }
    let facts =
        ManualHelmOperation { release: sanitize_text(&operation.release.to_string()), driver: driver.name().clone() };
    Some(Violation {
        downgrade_reason: Some("a stuck release is repaired by running helm manually"),
        ..Violation::new(facts)
    })
}

/// A release that several resources manage.
struct SharedRelease {
    release: String,
    /// The other resources, formatted as a list.
    others: String,
    /// The first of `others`.
    first_other: ObjectName,
    /// The command that detaches `first_other` from the release.
    detach_command: Option<String>,
}

impl Facts for SharedRelease {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let SharedRelease { release, others, first_other, detach_command } = self;
        let object = diagnostic.object();
        let summary = format!("{object} and {others} resolve to one Helm release, {release}");
        let detail = format!("{summary}. They overwrite each other, and deleting either uninstalls it.");
        let advice = if diagnostic.mode == EvaluationMode::Stored {
            "To keep the release, suspend one of them before you delete it or change its release name"
        } else {
            "To resolve the conflict, change its release name, or suspend the other resource first"
        };
        let explanation = Explanation::new(summary, detail).with_hint(advice);
        if diagnostic.mode == EvaluationMode::Stored || detach_command.is_none() {
            return explanation.with_advice(advice);
        }
        explanation
            .with_command(
                RemediationKind::KeepData,
                &format!("To keep the release and replace {first_other}"),
                detach_command.clone(),
            )
            .with_advice("To install a second release, give it another release name")
    }

    fn get_hand_over_effect(&self, _: &Transition) -> Effect {
        Effect::new("share the release between").with_owner("and", &self.first_other.to_string())
    }
}

/// A delete that uninstalls a release that the resource `other` also manages.
struct SharedUninstall {
    release: String,
    other: ObjectName,
    detach_command: String,
}

impl Facts for SharedUninstall {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let SharedUninstall { release, other, detach_command } = self;
        let object = diagnostic.object();
        let summary = format!("Deleting {object} uninstalls Helm release {release}, which {other} also manages");
        let detail = [&summary, "."].concat();
        Explanation::new(summary, detail).with_command(
            RemediationKind::KeepData,
            &format!("To keep the release and delete only {object}"),
            Some(detach_command.clone()),
        )
    }
}

/// A manual Helm operation on a release that the resource `driver` manages.
struct ManualHelmOperation {
    release: String,
    driver: ObjectName,
}

impl Facts for ManualHelmOperation {
    fn explain(&self, _: &Diagnostic) -> Explanation {
        const ADVICE: &str = "To make the change permanent, edit that resource instead, or suspend it first";
        let summary =
            format!("Helm release {} is managed by {}, which will revert this operation", self.release, self.driver);
        let detail = [&summary, "."].concat();
        Explanation::new(summary, detail).with_hint(ADVICE).with_advice(ADVICE)
    }
}

/// Returns the requests that the rule must receive: writes of release resources, and pending release Secrets.
pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let mut writes = Vec::new();
    for definition in settings.list_release_kinds().filter(|definition| definition.identifies_helm_release()) {
        writes.extend(match_field_updates(definition.kind, vec!["spec"]));
        writes.push(WriteSelector::new(Operation::Create, []).with_kind(definition.kind));
        if list_cascading_kinds(settings).any(|kind| kind.get_qualified_kind() == definition.kind) {
            writes.push(WriteSelector::new(Operation::Delete, []).with_kind(definition.kind));
        }
    }
    writes.push(WriteSelector::for_pending_release_secrets());
    writes
}

/// Returns the lookups of the rule: the resources of each release kind that identifies a Helm release.
pub fn list_reads<'s>(settings: &Settings<'s>) -> Vec<KindRead<'s>> {
    let mut reads = Vec::new();
    for definition in settings.list_release_kinds().filter(|definition| definition.identifies_helm_release()) {
        if let Some(api_version) = definition.sharing.api_version {
            reads.push(ToolResources::build_read(definition.to_resource_kind(api_version), settings));
        }
        reads.push(KindRead::for_evaluated_object(definition.kind, &["spec", "status"]));
    }
    reads
}
