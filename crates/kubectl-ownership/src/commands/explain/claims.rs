//! Lists the owners that claim an object, with the evidence for each claim.

use ownership_guard::helm::{self, MANAGED_BY_LABEL, ReleaseIndex};
use ownership_guard::text::sanitize_text;
use ownership_guard::{
    CHART_LABEL, HelmOperator, MarkerKey, Object, ObjectName, OwnerReference, OwnershipClaim, ToolDefinition,
    YieldedOwnership, hand_over, has_copied_markers, list_claims,
};
use serde::Serialize;

use super::context::ExplainContext;
use super::owner_references::format_owner_state;
use crate::graph::{CERTIFICATE_ANNOTATION, get_certificate_name};

/// An owner that claims the object.
#[derive(Serialize)]
pub struct Claimant {
    /// The owner's id, as used in a hand-over.
    pub id: String,
    pub title: String,
    pub state: &'static str,
    /// The labels, annotations, references and manifests that show the claim.
    pub evidence: Vec<String>,
}

/// Returns each owner that claims `object` once, with all its evidence.
pub(super) fn list_claimants(
    context: &ExplainContext<'_>,
    object: &Object<'_>,
    releases: &ReleaseIndex,
) -> Vec<Claimant> {
    let claims = list_claims(object, context.settings);
    let mut claimants: Vec<Claimant> =
        claims.iter().map(|claim| build_marker_claimant(context, object, claim)).collect();
    let name = ObjectName::from_object(object);
    for release in releases.iter() {
        let mut revisions = release.deployed.iter().chain([&release.latest]);
        if let Some(revision) = revisions.find(|revision| revision.find_entry(&name).is_some()) {
            let labels = &revision.metadata;
            let evidence =
                vec![format!("the manifest of revision {} ({})", labels.revision, sanitize_text(&labels.status))];
            let id = sanitize_text(&release.id.to_owner_id());
            merge_claimant(
                &mut claimants,
                Claimant { id, title: release.id.to_display_name(), state: "exists", evidence },
            );
        }
    }
    if let Some(release) = HelmOperator::from_object(object, context.settings).and_then(|operator| operator.release) {
        let label = format_marker(object, MarkerKey::Label(CHART_LABEL));
        let evidence = Vec::from_iter(label.map(|label| format!("{label}, of a Helm operator")));
        let id = sanitize_text(&release.to_owner_id());
        merge_claimant(
            &mut claimants,
            Claimant { id, title: release.to_display_name(), state: "not confirmed", evidence },
        );
    }
    for controller in object.iter_controller_references() {
        merge_claimant(&mut claimants, build_controller_claimant(context, object, controller));
    }
    if let Some(claimant) = build_certificate_claimant(object) {
        merge_claimant(&mut claimants, claimant);
    }
    for definition in context.settings.list_tools() {
        if let Some(claimant) = build_yielding_claimant(context, object, definition) {
            merge_claimant(&mut claimants, claimant);
        }
    }
    claimants
}

/// Appends `claimant`, or only its evidence if `claimants` has one with the same id.
fn merge_claimant(claimants: &mut Vec<Claimant>, claimant: Claimant) {
    match claimants.iter_mut().find(|existing| existing.id == claimant.id) {
        Some(existing) => existing.evidence.extend(claimant.evidence),
        None => claimants.push(claimant),
    }
}

/// Returns `label KEY=VALUE` or `annotation KEY=VALUE`, or `None` if `object` does not have `key`.
fn format_marker(object: &Object<'_>, key: MarkerKey<'_>) -> Option<String> {
    let (key_type, key, value) = match key {
        MarkerKey::Label(key) => ("label", key, object.labels.get(key)?),
        MarkerKey::Annotation(key) => ("annotation", key, object.annotations.get(key)?),
    };
    Some(format!("{key_type} {}={}", sanitize_text(key), sanitize_text(&value)))
}

/// Returns the claimant that the ownership labels and annotations of `claim` name.
fn build_marker_claimant(context: &ExplainContext<'_>, object: &Object<'_>, claim: &OwnershipClaim<'_>) -> Claimant {
    let state = context.resolver.get_owner_existence(claim).as_str();
    let evidence =
        claim.definition.list_marker_keys().into_iter().filter_map(|key| format_marker(object, key)).collect();
    Claimant { id: sanitize_text(&claim.id), title: claim.format_title(), state, evidence }
}

/// Returns the claimant that the owner reference `controller` names.
fn build_controller_claimant(
    context: &ExplainContext<'_>,
    object: &Object<'_>,
    controller: &OwnerReference<'_>,
) -> Claimant {
    let identity = sanitize_text(&controller.format_identity());
    let mut evidence = "an owner reference with controller: true".to_owned();
    for manager in &object.list_reference_managers(controller) {
        evidence += &format!(", set by {}", sanitize_text(manager));
    }
    Claimant {
        id: format!("controller:{identity}"),
        title: format!("controller {identity}"),
        state: format_owner_state(&context.resolver.resolve_reference(controller, &object.namespace)),
        evidence: vec![evidence],
    }
}

/// Returns the cert-manager Certificate that `object` was issued for.
fn build_certificate_claimant(object: &Object<'_>) -> Option<Claimant> {
    let identity = get_certificate_name(object)?;
    Some(Claimant {
        id: format!("cert-manager:{identity}"),
        title: format!("cert-manager Certificate {identity}"),
        state: "not confirmed",
        evidence: format_marker(object, MarkerKey::Annotation(CERTIFICATE_ANNOTATION)).into_iter().collect(),
    })
}

/// Returns the operator that `definition` describes, if it is one that stops managing an object once another owner
/// writes it, and `object` shows evidence of it.
fn build_yielding_claimant(
    context: &ExplainContext<'_>,
    object: &Object<'_>,
    definition: &ToolDefinition<'_>,
) -> Option<Claimant> {
    let yields = definition.yields?;
    if !yields.kinds.iter().any(|kind| object.has_kind(kind)) {
        return None;
    }
    let mut evidence = Vec::new();
    for condition in yields.own_while.iter().filter(|condition| !condition.starts_with('!')) {
        // In a comparison, only the right operand is written by the operator.
        let operand = condition.split_once(' ').map_or(*condition, |(_, right)| right);
        evidence.extend(list_marker_keys(operand).filter_map(|key| format_marker(object, key)));
    }
    let managers = object.list_field_managers(&[]);
    if managers.iter().any(|manager| manager == yields.field_manager) {
        evidence.push(format!("the field manager {}", sanitize_text(yields.field_manager)));
    }
    if evidence.is_empty() {
        return None;
    }

    let mut state = "still manages it";
    if let Some(yielded) = YieldedOwnership::from_object(object, &list_claims(object, context.settings), &yields) {
        state = "no longer manages it";
        evidence.push(format!("{} {}.", ObjectName::from_object(object), yielded.format_message(definition.title)));
    }
    if managers.is_empty() && yields.sole_manager_of.is_some() {
        evidence.push("its other field managers are unknown: create the dump with --show-managed-fields".into());
    }
    Some(Claimant { id: sanitize_text(definition.tool), title: sanitize_text(definition.title), state, evidence })
}

/// Returns the labels and annotations that the expression `condition` reads.
fn list_marker_keys(condition: &str) -> impl Iterator<Item = MarkerKey<'_>> {
    condition.split([' ', '{', '}', '|']).filter_map(|word| match word.split_once(':')? {
        ("label", key) => Some(MarkerKey::Label(key)),
        ("annotation", key) => Some(MarkerKey::Annotation(key)),
        _ => None,
    })
}

/// Returns remarks on the ownership labels and annotations of `object` that form no claim, and on its hand-over.
pub(super) fn list_remarks(context: &ExplainContext<'_>, object: &Object<'_>) -> Vec<String> {
    let claims = list_claims(object, context.settings);
    let is_managed_by_helm = object.labels.get(MANAGED_BY_LABEL).as_deref() == Some(helm::MANAGED_BY_HELM);
    let mut remarks = Vec::new();
    for definition in context.settings.list_tools() {
        if claims.iter().any(|claim| claim.definition.tool == definition.tool) {
            continue;
        }
        let keys = definition.list_marker_keys().into_iter();
        let relevant_keys = keys.filter(|key| *key != MarkerKey::Label(MANAGED_BY_LABEL) || is_managed_by_helm);
        let markers: Vec<String> = relevant_keys.filter_map(|key| format_marker(object, key)).collect();
        if markers.is_empty() {
            continue;
        }
        let reason = if definition.names_object {
            "it does not name this object"
        } else if has_copied_markers(Some(object), None, context.settings) {
            "a controller copies labels and annotations onto objects of this kind"
        } else {
            "the labels and annotations are incomplete"
        };
        remarks.push(format!("Not evidence of an owner, because {reason}: {}", markers.join(", ")));
    }
    if let Some(value) = object.annotations.get(hand_over::ANNOTATION) {
        remarks.push(format!("Hand-over: {}", sanitize_text(&value)));
    }
    remarks
}
