//! Describes who deletes an object, and the remediations that retain it.

use crate::cascade::teardown::merge_annotation;
use crate::changeset::cause::Cause;
use crate::changeset::controller::{OwnerPhase, ToolController};
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::command;
use crate::diagnostics::diagnostic::OwnerName;
use crate::diagnostics::explanation::{Explanation, Remediation, RemediationKind};
use crate::domain::EvaluationMode;
use crate::impact::Impact;
use crate::model::helm::{self, HelmAction};
use crate::model::name::ObjectName;
use crate::ownership::claims::find_tool_claim;
use crate::ownership::helm_operation::{HelmDeleteReason, HelmOperation};
use crate::util::text::sanitize_text;

const KEEP_ANNOTATION: &str = "helm.sh/resource-policy=keep";

/// The initiator of a destructive change, and the remediations that prevent its loss.
pub(super) struct KeepAdvice {
    /// The initiator, as the subject of a sentence.
    pub initiator: String,
    /// ` of` and the owner of the object, unless that owner is the initiator.
    pub owner_suffix: String,
    /// The release that is being uninstalled.
    pub uninstalled_release: Option<OwnerName>,
    remediations: Vec<Remediation>,
    /// Whether the client hides the denial.
    is_denial_hidden: bool,
}

impl KeepAdvice {
    /// Returns the advice for the change of `impact`. `retained` names what a remediation retains, such as "the data".
    pub fn from_impact(impact: &Impact<'_, '_>, retained: &str) -> Self {
        let Impact { change, actor, .. } = impact;
        let label = ["To keep ", retained].concat();
        let mut advice = KeepAdvice {
            initiator: "This request".into(),
            owner_suffix: String::new(),
            uninstalled_release: None,
            remediations: Vec::new(),
            is_denial_hidden: false,
        };
        if let Some(correction) = impact.get_cause().and_then(get_update_correction) {
            advice.owner_suffix = format_owner_suffix(change);
            advice.remediations = suggest_correction(impact, &label, correction);
        } else if let Some(operation) = actor.find_own_operation().or_else(|| actor.find_foreign_operation()) {
            advice.describe_helm_operation(impact, operation, &label);
        } else if let Some(controller) = actor.controller() {
            advice.initiator = match &controller.resource {
                Some(resource) => resource.name().to_string(),
                None => ["The controller of its ", &sanitize_text(controller.tool.title)].concat(),
            };
            advice.remediations = suggest_for_controller(impact, controller, &label);
        } else {
            advice.owner_suffix = format_owner_suffix(change);
            advice.remediations.extend(suggest_detach(
                change,
                &change.get_name(),
                &[&label, ", run this first"].concat(),
            ));
        }
        if change.is_delete() && actor.is_assumed_implicit() {
            advice.remediations.push(Remediation::new("A lookup failed, so a retry may be allowed", None));
        }
        advice
    }

    fn describe_helm_operation(&mut self, impact: &Impact<'_, '_>, operation: &HelmOperation, label: &str) {
        let change = impact.change;
        let activity = operation.activity.as_str();
        if change.mode == EvaluationMode::ReleaseSecret {
            self.initiator = ["This ", activity].concat();
        } else {
            self.initiator =
                format!("The {activity} of Helm release {}", sanitize_text(&operation.release.to_string()));
            self.is_denial_hidden = true;
        }
        self.remediations = match operation.activity {
            _ if operation.get_delete_reason(change.object) == Some(HelmDeleteReason::Hook) => {
                suggest_correction(impact, label, "give the hook another name")
            }
            HelmAction::Uninstall => {
                self.uninstalled_release = find_tool_claim(change.old_claims(), helm::TOOL).map(OwnerName::from);
                suggest_for_uninstall(impact, operation, label)
            }
            HelmAction::Install | HelmAction::Upgrade => vec![
                Remediation::from_annotation(
                    &[label, " outside the release"].concat(),
                    &[&change.get_name()],
                    KEEP_ANNOTATION,
                ),
                Remediation::new("To avoid the delete, restore the object in the chart or its values", None),
            ],
            HelmAction::Rollback => vec![Remediation::from_annotation(label, &[&change.get_name()], KEEP_ANNOTATION)],
        };
    }

    /// Replaces the remediations that apply to a single object by `correction`, which has no command.
    pub fn with_correction(mut self, correction: &str) -> Self {
        self.remediations.retain(|remediation| remediation.kind == RemediationKind::Supplement);
        self.remediations.insert(0, Remediation::new(correction, None));
        self
    }

    /// Returns `explanation` with the remediations that retain the object. The renderer adds the consent to its delete.
    pub fn add_remediations(&self, explanation: Explanation) -> Explanation {
        Explanation { remediations: self.remediations.clone(), is_denial_hidden: self.is_denial_hidden, ..explanation }
    }
}

fn format_owner_suffix(change: &ObjectChange<'_>) -> String {
    change.old_claims().first().map(|claim| [" of ", &claim.format_title()].concat()).unwrap_or_default()
}

/// Returns how to correct an update that deletes data, or `None` if `cause` is a delete.
fn get_update_correction(cause: &Cause) -> Option<&'static str> {
    match cause {
        Cause::Delete(_) => None,
        Cause::ScaleDown(_) => Some("set whenScaled to Retain in its persistentVolumeClaimRetentionPolicy"),
        Cause::TerminatingOwners => Some("give it an owner that is not terminating, or no owner"),
        Cause::DestructiveField(_) => Some("revert that field"),
    }
}

fn build_keep_command(label: &str, command: String) -> Remediation {
    Remediation::new(label, Some(command)).with_kind(RemediationKind::KeepData)
}

/// Returns the remediations for a delete that no annotation prevents: the command that retains the storage, if the
/// data kind has one, and the `correction` of the change.
fn suggest_correction(impact: &Impact<'_, '_>, label: &str, correction: &str) -> Vec<Remediation> {
    let mut remediations: Vec<Remediation> = Vec::new();
    if let Some((storage_objects, patch)) = impact.get_retention_patch() {
        remediations.push(build_keep_command(
            label,
            command::build_patch_all(&Vec::from_iter(&storage_objects), "merge", patch),
        ));
    }
    remediations.push(Remediation::new(&["To avoid the delete, ", correction].concat(), None));
    remediations
}

fn suggest_for_uninstall(impact: &Impact<'_, '_>, uninstall: &HelmOperation, label: &str) -> Vec<Remediation> {
    let Impact { change, actor, .. } = impact;
    let labels = &uninstall.revision.metadata;
    let release = &uninstall.release;
    let suggest_secret_deletion = |effect: &str| {
        vec![build_keep_command(
            &[label, effect].concat(),
            command::build_delete_release_secrets(&labels.namespace, &release.name),
        )]
    };
    // An uninstall reads the keep annotation from its manifest. On the object, it only allows the other deletes.
    if helm::has_keep_policy(change.object) || actor.find_own_operation().is_none() {
        return suggest_secret_deletion(", finish the uninstall without this delete");
    }
    if let Some(controller) = actor.controller()
        && let Some(resource) = &controller.resource
    {
        if controller.phase == OwnerPhase::Terminating {
            return Vec::from_iter(suggest_detach(change, resource.name(), label));
        }
        return suggest_secret_deletion(" and have the release reinstalled");
    }
    // A rollback would put the objects that name no namespace into the storage namespace.
    if labels.namespace != release.namespace {
        return suggest_secret_deletion(", delete only the release Secrets");
    }
    let rollback = command::build_rollback(release, change.resolver.release_secrets.find_rollback_revision(labels));
    vec![
        Remediation::new(&[label, ", cancel the uninstall"].concat(), Some(rollback))
            .with_kind(RemediationKind::RollBack),
        Remediation::from_annotation("To uninstall everything else", &[&change.get_name()], KEEP_ANNOTATION)
            .with_kind(RemediationKind::Supplement),
    ]
}

fn suggest_for_controller(impact: &Impact<'_, '_>, controller: &ToolController<'_>, label: &str) -> Vec<Remediation> {
    let change = impact.change;
    let name = change.get_name();
    // A retained resource would conflict with its successor after a rename, so it is deleted without its objects.
    let mut remediations = if let Some(detach) = suggest_detach(change, &name, label) {
        vec![detach]
    } else if let Some(annotations) = list_keep_annotations(change, controller) {
        vec![Remediation::from_annotations(label, &[&name], annotations, "")]
    } else {
        suggest_correction(impact, label, "restore its manifest")
    };
    if controller.phase != OwnerPhase::Terminating
        && let Some(note) = controller.deletes.note
    {
        remediations.push(Remediation::new(&sanitize_text(note), None).with_kind(RemediationKind::Supplement));
    }
    remediations
}

/// Returns the annotations, each as `key=value`, with which `controller` retains the object of `change`.
fn list_keep_annotations(change: &ObjectChange<'_>, controller: &ToolController<'_>) -> Option<Vec<String>> {
    let deletes = &controller.deletes;
    // A generator ignores these annotations, and no longer updates what it has stopped generating.
    if controller.resource.as_ref().is_some_and(|resource| !controller.tool.has_resource(resource.name())) {
        return None;
    }
    if controller.phase == OwnerPhase::Terminating {
        return Some(vec![merge_annotation(change.object, deletes.keep_in_cascade.or(deletes.keep)?)?]);
    }
    let mut annotations = vec![merge_annotation(change.object, deletes.keep?)?];
    // A forced recreation ignores them too.
    if controller.may_recreate(change) {
        return None;
    }
    // Without this annotation the resource would never become ready again.
    annotations.extend(deletes.overlook.and_then(|annotation| merge_annotation(change.object, annotation)));
    Some(annotations)
}

/// Returns the command after which deleting `resource` retains its objects, if its tool has one.
fn suggest_detach(change: &ObjectChange<'_>, resource: &ObjectName, label: &str) -> Option<Remediation> {
    let patch = sanitize_text(change.settings.find_detach_patch(resource)?);
    Some(build_keep_command(label, command::build_patch(resource, "merge", &patch)))
}
