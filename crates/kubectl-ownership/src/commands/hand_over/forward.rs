//! Plans a hand-over in two phases: annotate the objects so that the new owner may adopt them, and after it has
//! adopted them, retire the old owner.

use anyhow::{Result, bail, ensure};
use ownership_guard::hand_over::{ANNOTATION, parse_transitions};
use ownership_guard::helm::{self, RESOURCE_POLICY_ANNOTATION};
use ownership_guard::text::{format_count, quote_shell_argument, sanitize_text};
use ownership_guard::{ObjectName, ObjectSnapshot, OwnershipClaim};
use serde_json::Value;

use super::annotations::{add_keep_annotation, add_transitions, restore_keep_annotation};
use super::owner::TransferOwner;
use super::plan::{HandOverPlan, PlannedWrite};
use super::preflight;
use super::transfer::Transfer;
use crate::commands::check::Manifests;
use crate::findings::PolicyContext;
use crate::output::Report;

/// Returns the remaining steps of `transfer`. `only` holds the `KIND/NAME` arguments that limit it. The findings and
/// notes of the preflight checks are added to `report`.
pub fn plan_hand_over(
    transfer: &Transfer<'_>,
    manifests: Option<&Manifests>,
    only: &[String],
    policy: &PolicyContext<'_>,
    report: &mut Report<HandOverPlan>,
) -> Result<HandOverPlan> {
    let Transfer { from, to, tools, objects, .. } = transfer;
    let selected = resolve_selected_objects(transfer, only)?;
    let is_rendered = |stored: &ObjectSnapshot| {
        manifests.is_none_or(|manifests| preflight::find_manifest(manifests, stored.name(), transfer).is_some())
    };
    let (transferred, mut retained): (Vec<&ObjectSnapshot>, Vec<&ObjectSnapshot>) = objects
        .iter()
        .partition(|stored| if only.is_empty() { is_rendered(stored) } else { selected.contains(&stored.name()) });
    ensure!(
        !transferred.is_empty(),
        "the manifests contain no object of {}; the objects' names must not change",
        from.title()
    );
    ensure!(transferred.iter().all(|stored| is_rendered(stored)), "the manifests lack an object that --only names");
    // An object that an earlier hand-over has transferred no longer belongs to the old owner.
    retained.retain(|stored| from.lists_object(stored.name()) && !to.has_adopted(stored, tools));

    let mut plan = HandOverPlan::new(transfer, format!("Hand-over from {} to {}", from.title(), to.title()));
    plan.set_retained(retained.iter().map(|stored| stored.name()).chain(&transfer.foreign_objects));
    let pending: Vec<&ObjectSnapshot> =
        transferred.iter().copied().filter(|stored| !to.has_adopted(stored, tools)).collect();
    ensure_no_conflicting_hand_over(transfer, &pending)?;
    let retires_release = from.release_id.is_some() && retained.is_empty();
    let still_listed: Vec<&ObjectSnapshot> =
        transferred.iter().copied().filter(|stored| from.lists_object(stored.name())).collect();
    annotate_objects(&mut plan, transfer, &still_listed, !retires_release);
    if retires_release {
        suspend_old_owner(&mut plan, from);
    }

    if !pending.is_empty() {
        preflight::run_checks(transfer, &pending, manifests, policy, report)?;
        advise_adoption(&mut plan, transfer, pending.len());
    } else if retires_release {
        retire_release(&mut plan, transfer, &transferred);
    } else if still_listed.is_empty() {
        clean_up_metadata(&mut plan, transfer, &transferred);
    } else {
        advise_removal(&mut plan, from);
    }
    Ok(plan)
}

/// Returns the objects of `transfer` that the `KIND/NAME` arguments in `only` select. Fails if one selects nothing.
fn resolve_selected_objects<'t>(transfer: &'t Transfer<'_>, only: &[String]) -> Result<Vec<&'t ObjectName>> {
    let kinds = if only.is_empty() { Vec::new() } else { transfer.source.list_kinds()? };
    let mut selected = Vec::new();
    for argument in only {
        let (kind, name) = argument.split_once('/').unwrap_or_default();
        let initial_count = selected.len();
        for object in transfer.objects.iter().map(ObjectSnapshot::name) {
            if object.name == name && kinds.iter().any(|known| known.is_kind_of(object) && known.matches_name(kind)) {
                selected.push(object);
            }
        }
        ensure!(selected.len() > initial_count, "--only {argument}: {} has no such KIND/NAME", transfer.from.title());
    }
    Ok(selected)
}

/// Adds the step that puts the hand-over annotation on `objects`. If `needs_keep_annotation`, it also adds the old
/// owner's keep annotation, because an owner that remains active deletes the objects that it no longer lists.
fn annotate_objects(
    plan: &mut HandOverPlan,
    transfer: &Transfer<'_>,
    objects: &[&ObjectSnapshot],
    needs_keep_annotation: bool,
) {
    let helm_keep_annotation = format!("{RESOURCE_POLICY_ANNOTATION}=keep");
    let mut keep_annotations: Vec<&str> = Vec::new();
    if needs_keep_annotation {
        if transfer.from.release_id.is_some() {
            keep_annotations.push(&helm_keep_annotation);
        } else if let Some(deletes) = transfer.from.claim().definition.deletes {
            keep_annotations.extend(deletes.keep);
            keep_annotations.extend(deletes.keep_in_cascade);
        }
    }
    let mut writes = Vec::new();
    for stored in objects {
        let object = stored.to_object();
        let mut annotations = add_transitions(&object, &transfer.transitions);
        annotations.extend(add_keep_annotation(&object, &keep_annotations));
        writes.extend(PlannedWrite::patch_metadata(stored, Value::Null, annotations.into()));
    }
    let mut description = String::from("Add the hand-over annotation");
    if !keep_annotations.is_empty() {
        description += &format!(", and temporarily {}", keep_annotations.join(" and "));
    }
    plan.add_step(description, writes);
}

/// Adds the step that suspends the resource of the old owner `from`. An active HelmRelease would adopt its objects
/// again, and would uninstall them when it is deleted.
fn suspend_old_owner(plan: &mut HandOverPlan, from: &TransferOwner<'_>) {
    let Some(inventory) = from.inventory.as_ref().filter(|inventory| inventory.cascades) else { return };
    let definition = inventory.owner.definition;
    let Some(resource) = definition.resource else { return };
    let Some(patch) = definition.deletes.and_then(|deletes| serde_json::from_str(deletes.detach?).ok()) else { return };
    let write =
        PlannedWrite::Patch { api_version: resource.api_version.into(), name: inventory.resource.clone(), patch };
    plan.add_step("Suspend the old owner, so that it neither upgrades nor uninstalls".into(), [write]);
}

/// Adds the user's steps that make the new owner adopt `object_count` objects.
fn advise_adoption(plan: &mut HandOverPlan, transfer: &Transfer<'_>, object_count: usize) {
    let to = &transfer.to;
    let objects = format_count(object_count, "object");
    match &to.release_id {
        Some(id) if to.claim().definition.tool == helm::TOOL => {
            let [name, namespace] = [&id.name, &id.namespace].map(|text| quote_shell_argument(&sanitize_text(text)));
            let command = format!("helm upgrade --install -n {namespace} --take-ownership -- {name} CHART");
            let warning = "Use your chart and values, and neither --atomic nor --rollback-on-failure";
            plan.add_user_step(format!("Let {} adopt {objects}. {warning}", to.title()), Some(command));
            let on_failure =
                "If that fails, do not uninstall: it would delete them. Try again, or run this command with --undo";
            plan.add_user_step(on_failure, None);
        }
        _ => {
            let action = if to.claim().definition.from_git {
                "Commit the manifests to the source of"
            } else {
                "Deploy the manifests with"
            };
            plan.add_user_step(format!("{action} {}, so that it adopts {objects}", to.title()), None);
        }
    }
    plan.add_user_step("Then run this command again", None);
}

/// Adds the user's steps that make the old owner `from` stop deploying the transferred objects.
fn advise_removal(plan: &mut HandOverPlan, from: &TransferOwner<'_>) {
    let owner = from.title();
    if !from.has_object_list() {
        plan.add_user_step(format!("Stop deploying them with {owner}, and do not let it prune them"), None);
        return;
    }
    let advice = if from.claim().definition.from_git {
        format!("In Git, remove them from the manifests of {owner}. It will not prune them")
    } else {
        format!("Remove them from the chart of {owner}, and upgrade it. It will not delete them")
    };
    plan.add_user_step(advice, None);
    plan.add_user_step("Then run this command again", None);
}

/// Adds the steps that delete the old release's Secrets, but none of its objects, and clean up `transferred`.
fn retire_release(plan: &mut HandOverPlan, transfer: &Transfer<'_>, transferred: &[&ObjectSnapshot]) {
    let Transfer { from, to, .. } = transfer;
    if from.release_id != to.release_id
        && let Some(release) = from.release()
    {
        let description =
            format!("Remove {}: delete its release Secrets, and none of its objects", release.id.to_display_name());
        plan.add_step(description, [PlannedWrite::delete_release_secrets(release, 0)]);
    }
    clean_up_metadata(plan, transfer, transferred);
    if from.inventory.is_some() {
        plan.add_user_step(
            format!("In Git, remove {}. While it is suspended, that uninstalls nothing", from.title()),
            None,
        );
    }
}

/// Adds the steps that remove the keep annotation and the old owner's labels and annotations from `transferred`.
fn clean_up_metadata(plan: &mut HandOverPlan, transfer: &Transfer<'_>, transferred: &[&ObjectSnapshot]) {
    let mut keep_annotation_writes = Vec::new();
    let mut ownership_writes = Vec::new();
    for stored in transferred {
        let object = stored.to_object();
        let restored = restore_keep_annotation(&object);
        keep_annotation_writes.extend(PlannedWrite::patch_metadata(stored, Value::Null, restored.into()));
        let (labels, annotations) = transfer.from.build_disown_patch(&transfer.to, &object);
        ownership_writes.extend(PlannedWrite::patch_metadata(stored, labels.into(), annotations.into()));
    }
    plan.add_step("Remove the temporary keep annotation".into(), keep_annotation_writes);
    plan.add_step(
        format!("Remove the ownership labels and annotations of {}", transfer.from.title()),
        ownership_writes,
    );
}

/// Fails if one of `objects` is already being handed over to a different owner. Two hand-overs of one object would let
/// both new owners adopt it, and would revert each other's annotations.
fn ensure_no_conflicting_hand_over(transfer: &Transfer<'_>, objects: &[&ObjectSnapshot]) -> Result<()> {
    let from = &transfer.from.claim().id;
    for stored in objects {
        let annotation = stored.to_object().annotations.get(ANNOTATION).unwrap_or_default().into_owned();
        let is_conflicting = |(old_owner, new_owner): &(&str, &str)| {
            old_owner == from
                && OwnershipClaim::from_owner_id(new_owner, transfer.tools).is_some()
                && transfer.to.claims.iter().all(|claim| claim.id != *new_owner)
        };
        if let Some((_, new_owner)) = parse_transitions(&annotation).flatten().find(is_conflicting) {
            let owner_arguments = [from, new_owner].map(|id| quote_shell_argument(&sanitize_text(id))).join(" ");
            bail!(
                "{} is already being handed over to {}; finish that first, or run `hand-over {owner_arguments} --undo`",
                stored.name(),
                sanitize_text(new_owner)
            );
        }
    }
    Ok(())
}
