//! The consent that a denial prints, and the object on which it remains readable until the last delete.

use crate::changeset::ancestors::Ancestor;
use crate::changeset::controller::ToolController;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{AnnotationTarget, Facts, SuggestedConsent, Violation};
use crate::domain::ChangeSource;
use crate::domain::consent::{Consent, ConsentScope};
use crate::domain::transition::{ANNOTATION, Transition, parse_transitions};
use crate::impact::Impact;
use crate::model::helm::{self, HelmAction};
use crate::model::name::ObjectName;
use crate::ownership::claims::{find_tool_claim, list_claims};
use crate::ownership::generators;
use crate::settings::Settings;

/// Returns a violation that a consent allows, or a warning if it has a `warning_reason`. `lost` are the irreplaceable
/// objects that the change destroys.
pub(super) fn build_loss_violation<'a>(
    impact: &Impact<'_, 'a>,
    facts: impl Facts + 'static,
    warning_reason: Option<&'static str>,
    lost: &[ObjectName],
) -> Violation<'a> {
    let consent = if warning_reason.is_none() { Some(suggest_consent(impact, lost)) } else { None };
    Violation {
        downgrade_reason: warning_reason,
        suggested_consent: consent,
        may_fail_helm_operation: true,
        ..Violation::new(facts)
    }
}

/// Returns the consent that allows the change of `impact` to destroy the `lost` objects.
pub fn suggest_consent(impact: &Impact<'_, '_>, lost: &[ObjectName]) -> SuggestedConsent {
    let Impact { change, actor, .. } = impact;
    let retained_owner =
        actor.ancestors().iter().find(|ancestor| ancestor.is_owner && has_manifest(ancestor, change.settings));
    let command_target = find_other_target(impact, lost, retained_owner).unwrap_or_else(|| {
        let is_reconciled = !change.is_delete() && change.old_claims().iter().any(|claim| claim.definition.from_git);
        let annotation = change.object.annotations.get(ANNOTATION).unwrap_or_default();
        build_target(change, vec![change.get_name()], &annotation, is_reconciled)
    });
    let is_from_git = !change.is_delete() || change.get_pending_operation().is_some() || actor.controller().is_some();
    // With server-side apply, a denied update keeps Argo CD from syncing any other manifest of the Application.
    let has_own_manifest = !change.is_delete()
        && command_target.is_reconciled
        && find_tool_claim(change.old_claims(), helm::TOOL).is_none();
    let manifest_target = match retained_owner {
        _ if has_own_manifest => Some(command_target.clone()),
        Some(owner) if is_from_git => Some(build_ancestor_target(change, owner)),
        _ => None,
    };
    SuggestedConsent {
        scope: ConsentScope::Delete,
        covered_objects: if change.is_delete() { vec![change.get_name()] } else { lost.to_vec() },
        now: change.lookups.now,
        created_before: impact.get_creation_bound(),
        manifest_target,
        command_target,
        rejection_reason: impact.describe_inapplicable_consent(ConsentScope::Delete),
    }
}

/// Returns the consent that allows the pruned `objects` to be deleted, on an object that each of their deletes reads.
/// `newest_creation_time` is the latest among them and the objects that they cascade to.
pub(super) fn suggest_prune_consent(
    impact: &Impact<'_, '_>,
    objects: &[ObjectName],
    newest_creation_time: i64,
) -> SuggestedConsent {
    let Impact { change, actor, .. } = impact;
    let mut consent = suggest_consent(impact, &[]);
    consent.covered_objects = objects.to_vec();
    consent.created_before = consent.created_before.max(newest_creation_time.saturating_add(1));
    if consent.command_target.objects == [change.get_name()] {
        match actor.ancestors().iter().find(|ancestor| ancestor.is_owner && has_manifest(ancestor, change.settings)) {
            Some(owner) => consent.command_target = build_ancestor_target(change, owner),
            None => consent.command_target.objects = objects.to_vec(),
        }
    }
    consent
}

/// Returns the consent that allows the destructive update of `impact`.
pub fn suggest_change_consent(impact: &Impact<'_, '_>) -> SuggestedConsent {
    let Impact { change, actor, .. } = impact;
    let claims = change.old_claims();
    let is_reconciled =
        claims.iter().any(|claim| claim.definition.from_git) || ToolController::has_controller_account(change);
    let annotation = change.object.annotations.get(ANNOTATION).unwrap_or_default();
    let command_target = build_target(change, vec![change.get_name()], &annotation, is_reconciled);
    // With server-side apply, a denied update keeps Argo CD from syncing any other manifest of the Application.
    let has_own_manifest =
        is_reconciled && find_tool_claim(claims, helm::TOOL).is_none() && change.source != ChangeSource::Replacement;
    let manifest_target = if has_own_manifest {
        Some(command_target.clone())
    } else {
        let owner =
            actor.ancestors().iter().find(|ancestor| ancestor.is_owner && has_manifest(ancestor, change.settings));
        owner.map(|owner| build_ancestor_target(change, owner))
    };
    SuggestedConsent {
        scope: ConsentScope::Change,
        covered_objects: vec![change.get_name()],
        now: change.lookups.now,
        created_before: change.lookups.now,
        command_target,
        manifest_target,
        rejection_reason: impact.describe_inapplicable_consent(ConsentScope::Change),
    }
}

/// Returns the objects to annotate if the later deletes could not read a consent on the changed object itself.
fn find_other_target(
    impact: &Impact<'_, '_>,
    lost: &[ObjectName],
    retained_owner: Option<&Ancestor>,
) -> Option<AnnotationTarget> {
    let Impact { change, actor, .. } = impact;
    if !change.is_delete() {
        return None;
    }
    let name = change.get_name();
    if impact.starts_teardowns() && !name.has_kind("Namespace") {
        let namespace = actor.ancestors().iter().find(|ancestor| ancestor.object.name().has_kind("Namespace"));
        return Some(build_ancestor_target(change, retained_owner.or(namespace)?));
    }
    // A hook has no ownership annotations, so its own delete would not find a consent on the release Secret.
    if let Some(operation) = change.get_pending_operation()
        && change.old_claims().iter().any(|claim| claim.id == operation.release.to_owner_id())
        && let Some(previous) = operation.base_revision()
        && change.settings.find_tool_by_resource(&name).is_none()
    {
        // Helm rewrites this Secret once it is superseded, so the consent applies to all objects of one run only.
        let labels = &previous.metadata;
        return Some(build_target(
            change,
            vec![labels.get_secret_name(labels.revision)],
            &labels.hand_over_annotation,
            false,
        ));
    }
    if lost.is_empty() || lost.contains(&name) {
        return None;
    }
    let is_uninstall = actor.find_own_operation().is_some_and(|operation| operation.activity == HelmAction::Uninstall);
    if (is_uninstall || change.get_pending_operation().is_some()) && !impact.is_root_readable() {
        return Some(build_target(change, lost.to_vec(), "", false));
    }
    None
}

fn build_ancestor_target(change: &ObjectChange<'_>, ancestor: &Ancestor) -> AnnotationTarget {
    let claims = list_claims(&ancestor.object.to_object(), change.settings);
    let is_reconciled = claims.iter().any(|claim| claim.definition.from_git);
    build_target(change, vec![ancestor.object.name().clone()], &ancestor.hand_overs, is_reconciled)
}

/// Returns the target for `objects`, which retains every entry of their hand-over `annotation` but invalid consents.
fn build_target(
    change: &ObjectChange<'_>,
    objects: Vec<ObjectName>,
    annotation: &str,
    is_reconciled: bool,
) -> AnnotationTarget {
    let mut retained: Vec<Transition> = Vec::new();
    for (from, to) in parse_transitions(annotation).flatten() {
        let consent = Consent::from_transition(from, to);
        if consent.is_none_or(|consent| consent.get_invalidity_reason(change.lookups.now).is_none()) {
            retained.push(Transition::new(from, to));
        }
    }
    AnnotationTarget { objects, preserved_entries: retained, is_reconciled }
}

/// Returns whether `ancestor` is a tool's resource that is not terminating, and that no generator writes.
fn has_manifest(ancestor: &Ancestor, settings: &Settings<'_>) -> bool {
    let name = ancestor.object.name();
    let object = ancestor.object.to_object();
    let is_generator = |name: &ObjectName| generators::find_definition(name, settings).is_some();
    (settings.find_tool_by_resource(name).is_some() || is_generator(name))
        && ancestor.object.is_observed()
        && !object.is_terminating
        && !object
            .iter_controller_references()
            .any(|controller| is_generator(&ObjectName::from_owner_reference(controller, &object.namespace)))
}
