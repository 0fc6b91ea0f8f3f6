//! Fires when an object loses one of Helm's annotations, and keeps Helm's label.
//!
//! Needs lookups: no.
//!
//! `kubectl replace` with the output of `helm template` does this, since Helm adds its two `meta.helm.sh` annotations
//! only as it applies. Helm then no longer recognises the object as its own. The write is allowed if another tool also
//! manages the object, because that is the clean-up after a migration.
//!
//! Example: replace-strips-helm-annotations
//!
//! **Remediation.** Keep the annotations, or hand the object over to `none`.

use super::HELM_OWNERSHIP_ERROR;
pub use super::list_claim_changes as list_writes;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, OwnerName, Violation};
use crate::diagnostics::effect::Effect;
use crate::diagnostics::explanation::Explanation;
use crate::domain::EvaluationMode;
use crate::domain::transition::{NONE, Transition};
use crate::impact::Impact;
use crate::model::helm::{self, MANAGED_BY_LABEL, NAME_ANNOTATION, NAMESPACE_ANNOTATION};
use crate::ownership::claims::{HelmOperator, OwnershipClaim, find_tool_claim};
pub use crate::ownership::resolver::list_reads;

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    if !helm::has_managed_by_label(change.new?) {
        return None;
    }
    check_broken_claim(change, |release| Violation::new(AnnotationsRemoved(release)))
}

/// Returns the result of `create_violation` for a Helm claim that the update removes. For a stored object, it reports a
/// partial claim instead.
pub(super) fn check_broken_claim<'a>(
    change: &ObjectChange<'a>,
    create_violation: fn(OwnerName) -> Violation<'a>,
) -> Option<Violation<'a>> {
    if change.mode == EvaluationMode::Stored {
        return check_partial_claim(change);
    }
    if !change.changes_markers() {
        return None;
    }
    let release = find_tool_claim(change.old_claims(), helm::TOOL)?;
    // With a stored conflicting claim, this is the cleanup after a migration. `takeover` evaluates a new one.
    let mut claims = change.old_claims().iter().chain(change.new_claims());
    if find_tool_claim(change.new_claims(), helm::TOOL).is_some()
        || claims.any(|claim| claim.definition.conflicts_with(release.definition))
    {
        return None;
    }
    Some(create_violation(release.into()).with_transition(&release.id, NONE).with_required_claim(release))
}

/// Returns a violation if a stored object has only some of Helm's ownership labels and annotations. All rendered chart
/// output has the label, so only an annotation shows that there was a claim.
fn check_partial_claim<'a>(change: &ObjectChange<'a>) -> Option<Violation<'a>> {
    let object = change.object;
    let [name, namespace] = [NAME_ANNOTATION, NAMESPACE_ANNOTATION].map(|key| object.annotations.get(key));
    if name.is_none() && namespace.is_none() {
        return None;
    }
    let definition = change.settings.find_helm_tool()?;
    let is_claimed = change
        .new_claims()
        .iter()
        .any(|claim| claim.definition.tool == helm::TOOL || claim.definition.conflicts_with(definition));
    let is_handed_over_to_none =
        change.get_annotated_hand_overs().iter().any(|stated| stated.from.starts_with("helm:") && stated.to == NONE);
    let is_repairable = HelmOperator::from_unannotated_object(object, change.settings).is_some();
    if is_claimed || is_handed_over_to_none || is_repairable || change.has_copied_markers() {
        return None;
    }
    let mut missing_keys = helm::list_missing_annotations(object);
    if !helm::has_managed_by_label(object) {
        missing_keys.push(MANAGED_BY_LABEL);
    }
    let violation = Violation::new(PartialClaim { missing_keys });
    let Some(name) = name else { return Some(violation) };
    let release =
        OwnershipClaim::new(definition, [namespace.as_deref().unwrap_or(&object.namespace), "/", &name].concat());
    Some(violation.with_transition(&release.id, NONE).with_required_claim(&release))
}

struct AnnotationsRemoved(OwnerName);

impl Facts for AnnotationsRemoved {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let AnnotationsRemoved(release) = self;
        let object = diagnostic.object();
        Explanation::new(
            format!("{object} loses the annotations of {}", release.id),
            format!(
                "{object} belongs to {release}; this update removes its meta.helm.sh annotations, and {HELM_OWNERSHIP_ERROR}."
            ),
        )
    }

    fn get_hand_over_effect(&self, transition: &Transition) -> Effect {
        Effect::new("remove").with_owner("from", &transition.from)
    }
}

struct PartialClaim {
    missing_keys: Vec<&'static str>,
}

impl Facts for PartialClaim {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let object = diagnostic.object();
        let missing_keys = self.missing_keys.join(" and ");
        Explanation::new(
            format!("{object} has incomplete Helm ownership metadata"),
            format!(
                "{object} has some of Helm's ownership metadata and lacks {missing_keys}, so {HELM_OWNERSHIP_ERROR}."
            ),
        )
        .with_hint("To fix it, set Helm's managed-by label and both meta.helm.sh annotations")
        .with_advice("To fix it, add the missing keys, or remove the meta.helm.sh annotations if no release owns it")
    }
}
