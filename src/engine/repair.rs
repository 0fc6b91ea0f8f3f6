//! The policy's only mutation: it adds the missing Helm markers to an object of a Helm operator.

use serde_json::Value;

use super::result::EvaluationResult;
use crate::changeset::object_change::ObjectChange;
use crate::domain::{Action, Rule};
use crate::model::helm::{self, MANAGED_BY_HELM, MANAGED_BY_LABEL, NAME_ANNOTATION, NAMESPACE_ANNOTATION, ReleaseId};
use crate::model::object::Object;
use crate::ownership::claims::{HelmOperator, find_tool_claim};
use crate::util::audit::{Audit, AuditKey};

/// An incoming object with the markers of its release added.
pub struct Repair {
    release: ReleaseId,
    object: Value,
}

impl Repair {
    /// Returns `None` unless `repairHelmMarkers` is set and the incoming object of `change` lacks markers.
    pub fn from_change(change: &ObjectChange<'_>) -> Option<Self> {
        if !change.settings.repair_helm_markers {
            return None;
        }
        let new = change.new?;
        let release = HelmOperator::from_unannotated_object(new, change.settings)?.release?;
        // A repair must not move the object from one release to another.
        if find_tool_claim(change.old_claims(), helm::TOOL).is_some_and(|claim| claim.identity != release.to_string()) {
            return None;
        }
        Some(Repair { object: add_markers(new, &release)?, release })
    }

    /// Replaces the `helm-markers-missing` diagnostic in `result` with the mutation, unless another rule denies the write.
    pub fn apply(self, result: &mut EvaluationResult, audit: &Audit) {
        let mut others = result.diagnostics.iter().filter(|diagnostic| diagnostic.rule != Rule::HelmMarkersMissing);
        if others.any(|diagnostic| diagnostic.action == Action::Deny) {
            return;
        }
        result.diagnostics.retain(|diagnostic| diagnostic.rule != Rule::HelmMarkersMissing);
        result.repaired = Some(self.object);
        audit.add_note(AuditKey::Repaired, &format!("added the ownership metadata of Helm release {}", self.release));
    }
}

fn add_markers(object: &Object<'_>, release: &ReleaseId) -> Option<Value> {
    let mut repaired: Value = serde_json::from_slice(object.json.as_bytes()).ok()?;
    let metadata = repaired.get_mut("metadata")?.as_object_mut()?;
    for (field, markers, key, value) in [
        ("labels", &object.labels, MANAGED_BY_LABEL, MANAGED_BY_HELM),
        ("annotations", &object.annotations, NAME_ANNOTATION, &release.name),
        ("annotations", &object.annotations, NAMESPACE_ANNOTATION, &release.namespace),
    ] {
        if !markers.has_value(key) {
            let mut members = metadata.get(field).and_then(Value::as_object).cloned().unwrap_or_default();
            members.insert(key.into(), value.into());
            metadata.insert(field.into(), members.into());
        }
    }
    Some(repaired)
}
