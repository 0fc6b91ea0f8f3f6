//! Plans the reversal of a hand-over. The hand-over annotation is removed last, because a run after an interruption
//! uses it to find the objects.

use anyhow::{Result, ensure};
use ownership_guard::hand_over::Transition;
use ownership_guard::helm::{
    self, MANAGED_BY_HELM, MANAGED_BY_LABEL, NAME_ANNOTATION, NAMESPACE_ANNOTATION, ReleaseId, RevisionSummary,
};
use ownership_guard::text::{quote_shell_argument, sanitize_text};
use ownership_guard::{Crd, ObjectSnapshot, command};
use serde_json::Value;

use super::annotations::{add_transitions, remove_transitions, restore_keep_annotation};
use super::plan::{HandOverPlan, PlannedWrite};
use super::transfer::Transfer;

/// The tolerated difference between the clocks of Helm and the API server.
const CLOCK_SKEW_SECONDS: i64 = 1;

/// Returns the steps that revert `transfer`. Fails if it has progressed too far to be reverted.
pub fn plan_undo(transfer: &Transfer<'_>) -> Result<HandOverPlan> {
    let Transfer { from, to, transitions, .. } = transfer;
    let reverse_advice =
        format!("use `hand-over {} {}`", sanitize_text(&to.claim().id), sanitize_text(&from.claim().id));
    let annotated: Vec<&ObjectSnapshot> = transfer
        .objects
        .iter()
        .filter(|stored| transfer.is_annotated(stored) && from.lists_object(stored.name()))
        .collect();
    let is_complete = annotated.is_empty() && transfer.objects.iter().any(|stored| transfer.is_annotated(stored));
    ensure!(
        !is_complete,
        "{} no longer lists the objects, so they cannot be returned to it; {reverse_advice}",
        from.title()
    );

    let mut plan =
        HandOverPlan::new(transfer, format!("Undoing the hand-over from {} to {}", from.title(), to.title()));
    let reverse_transitions: Vec<Transition> =
        transitions.iter().map(|transition| Transition::new(&transition.to, &transition.from)).collect();
    let writes: Vec<PlannedWrite> =
        annotated.iter().filter_map(|stored| build_restore_patch(transfer, stored, &reverse_transitions)).collect();
    let was_adopted = !writes.is_empty() || !transfer.new_owner_objects.is_empty();
    plan.add_step(format!("Return the objects to {}", from.title()), writes);

    let lists_annotated =
        |revision: &RevisionSummary| annotated.iter().any(|stored| revision.find_entry(stored.name()).is_some());
    if from.release_id != to.release_id
        && let Some(release) = to.release()
        && lists_annotated(&release.latest)
    {
        // An uninstall or a rollback deletes the objects that a release Secret lists, so none may list these objects.
        let retained_revision = release.deployed.as_deref().filter(|deployed| !lists_annotated(deployed));
        let is_first_install = release.deployed.as_ref().is_none_or(|deployed| deployed.metadata.revision == 1);
        ensure!(
            retained_revision.is_some() || is_first_install,
            "{} has deployed the objects in an upgrade; {reverse_advice}",
            to.title()
        );
        let description = match retained_revision {
            Some(deployed) => {
                format!("Remove the revisions of {} after {}", release.id.to_display_name(), deployed.metadata.revision)
            }
            None => format!("Remove {}", release.id.to_display_name()),
        };
        let is_created = |stored: &&ObjectSnapshot| {
            retained_revision.is_none_or(|earlier| earlier.find_entry(stored.name()).is_none())
        };
        let created = transfer.new_owner_objects.iter().filter(is_created).collect();
        delete_created_objects(&mut plan, transfer, created, release.latest.details.first_deployed);
        let after_revision = retained_revision.map_or(0, |deployed| deployed.metadata.revision);
        let write = PlannedWrite::delete_release_secrets(release, after_revision);
        plan.add_step(format!("{description}: delete the release Secrets, and none of the objects"), [write]);
    }

    let all_transitions = [&transitions[..], &reverse_transitions].concat();
    let mut writes = Vec::new();
    for stored in &annotated {
        let object = stored.to_object();
        let mut annotations = remove_transitions(&object, &all_transitions);
        annotations.extend(restore_keep_annotation(&object));
        writes.extend(PlannedWrite::patch_metadata(stored, Value::Null, annotations.into()));
    }
    plan.add_step("Remove the hand-over's annotations".into(), writes);
    if !annotated.is_empty() {
        advise_redeployment(&mut plan, transfer, was_adopted);
    }
    Ok(plan)
}

/// Returns whether `stored` can be deleted without asking: it can contain neither data nor other owners' objects, has
/// no load balancer address, and is not older than `first_deployed`, the new release's install time in Unix seconds.
fn is_safe_to_delete(stored: &ObjectSnapshot, first_deployed: Option<i64>) -> bool {
    let object = stored.to_object();
    let name = stored.name();
    let retention = object.json.get_text_at(&["spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"]);
    !name.is_custom()
        && !["Namespace", Crd::KIND, "PersistentVolume", "PersistentVolumeClaim"].iter().any(|kind| name.has_kind(kind))
        && object.json.get_at(&["status", "loadBalancer", "ingress"]).is_none()
        && retention.as_deref() != Some("Delete")
        && object
            .get_creation_time()
            .zip(first_deployed)
            .is_some_and(|(created, deployed)| created + CLOCK_SKEW_SECONDS >= deployed)
}

/// Adds the step that deletes the objects that the new release has `created`, such as a Deployment with a different
/// selector, which would fail the old release's next upgrade. Those that are not safe to delete are left to the user.
fn delete_created_objects(
    plan: &mut HandOverPlan,
    transfer: &Transfer<'_>,
    created: Vec<&ObjectSnapshot>,
    first_deployed: Option<i64>,
) {
    let (deletable, retained): (Vec<&ObjectSnapshot>, Vec<&ObjectSnapshot>) =
        created.into_iter().partition(|stored| is_safe_to_delete(stored, first_deployed));
    let writes = deletable.into_iter().map(|stored| PlannedWrite::Delete {
        api_version: stored.api_version().into(),
        name: stored.name().clone(),
        uid: stored.to_object().uid.into(),
    });
    plan.add_step(format!("Delete the objects that {} has created", transfer.to.title()), writes);
    for name in retained.into_iter().map(ObjectSnapshot::name) {
        let consequence = if transfer.from.lists_object(name) {
            "The old owner cannot deploy while it exists"
        } else {
            "The old owner does not need it"
        };
        let advice = format!(
            "{name} is retained, because it may contain data or be older than the new release. {consequence}. To see what deleting it would destroy"
        );
        plan.add_user_step(advice, Some(command::build_kubectl("ownership check --delete", &[name])));
    }
}

/// Returns the patch that restores the old release's labels and annotations on `stored`, and removes those of the new
/// owner's tool. Returns `None` if nothing changes. Flux and Argo CD restore their own at the next sync.
fn build_restore_patch(
    transfer: &Transfer<'_>,
    stored: &ObjectSnapshot,
    reverse_transitions: &[Transition],
) -> Option<PlannedWrite> {
    let Transfer { from, to, tools, .. } = transfer;
    let object = stored.to_object();
    let (mut labels, mut annotations) =
        if to.claims_object(&object, tools) { to.build_disown_patch(from, &object) } else { Default::default() };
    if let Some(id) = &from.release_id
        && ReleaseId::from_ownership_metadata(&object).as_ref() != Some(id)
    {
        labels.insert(MANAGED_BY_LABEL.into(), MANAGED_BY_HELM.into());
        annotations.insert(NAME_ANNOTATION.into(), id.name.clone().into());
        annotations.insert(NAMESPACE_ANNOTATION.into(), id.namespace.clone().into());
    }
    if labels.is_empty() && annotations.is_empty() {
        return None;
    }
    annotations.extend(add_transitions(&object, reverse_transitions));
    PlannedWrite::patch_metadata(stored, labels.into(), annotations.into())
}

/// Adds the user's steps that make the old owner deploy the objects again. `was_adopted` is whether the new owner has
/// written any object.
fn advise_redeployment(plan: &mut HandOverPlan, transfer: &Transfer<'_>, was_adopted: bool) {
    let Transfer { from, to, .. } = transfer;
    if to.claim().definition.from_git {
        let advice =
            format!("In Git, remove the objects from the manifests of {}, with its pruning turned off", to.title());
        plan.add_user_step(advice, None);
    }
    let helm_release = if from.claim().definition.tool == helm::TOOL { from.release() } else { None };
    match helm_release {
        Some(release) if was_adopted => {
            let [name, namespace] =
                [&release.id.name, &release.storage_namespace].map(|text| quote_shell_argument(&sanitize_text(text)));
            let command =
                format!("helm rollback -n {namespace} -- {name} {}", release.get_current_revision().metadata.revision);
            plan.add_user_step("If the new owner has changed their fields, apply the old ones again", Some(command));
        }
        Some(_) => {}
        None => plan.add_user_step(format!("Let {} deploy again; if it is suspended, resume it", from.title()), None),
    }
}
