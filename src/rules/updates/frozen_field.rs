//! Fires when a field that the settings freeze changes.
//!
//! Needs lookups: for Helm's release Secret.
//!
//! An update changes a field that you have [frozen](settings.md#frozenfields). A Helm upgrade or rollback is denied at its
//! release Secret, before it has changed anything, so the rule also stops helm-controller. There the field counts as changed
//! if the new manifest differs from both the previous manifest and the stored object. That needs `get` on the kind.
//!
//! ```yaml settings
//! frozenFields:
//!   - kind: HelmRelease.helm.toolkit.fluxcd.io
//!     paths: [spec.chart.spec.version]
//!     reason: Upgrades wait until the change freeze is over
//! ```
//!
//! Example: flux-chart-version-and-values-changed
//!
//! **Remediation.** Run the printed command.

use super::field_changes::{FieldChange, find_field_changes};
use super::match_conditions::list_field_updates;
use crate::changeset::object_change::ObjectChange;
use crate::definitions::FrozenFields;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::effect::Effect;
use crate::diagnostics::explanation::Explanation;
use crate::domain::requirements::WriteSelector;
use crate::domain::transition::{Transition, encode_id_part, format_digest, format_id};
use crate::impact::Impact;
pub(crate) use crate::rules::list_none as list_reads;
use crate::settings::Settings;
use crate::util::audit::AuditKey;
use crate::util::json::Json;
use crate::util::text::sanitize_text;

const UNSET: &str = "(unset)";

fn is_freeze(definition: &FrozenFields<'_>) -> bool {
    definition.destroys.is_none()
}

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Vec<Violation<'a>> {
    find_field_changes(change, is_freeze).into_iter().filter_map(|field| build_violation(change, field)).collect()
}

fn build_violation<'a>(change: &ObjectChange<'_>, field: FieldChange<'_>) -> Option<Violation<'a>> {
    let is_secret = change.object.has_kind("Secret");
    let (from, to) = if is_secret {
        // One salted digest of both values: testing a guess of one value requires the other and the uid.
        ("(hidden)".to_owned(), format_digest(&[&change.object.uid, "\n", &field.old, "\n", &field.new].concat()))
    } else {
        (format_value(&field.old), format_value(&field.new))
    };
    let from_id = format_id(&field.path, &from);
    let to_id = format_id(&field.path, &to);
    // The API server may add defaults to a map, a list or an absent value. The hand-over that the update itself then needs
    // has another `to`, and must allow the release Secret as well.
    let may_gain_defaults =
        field.is_predicted && !is_secret && Json::from_validated(field.new.as_bytes()).as_text().is_none();
    if may_gain_defaults
        && let Some(stated) = change.get_annotated_hand_overs().iter().find(|stated| stated.from == from_id)
    {
        change.add_audit_note(AuditKey::HandOver, &stated.to_string());
        return None;
    }
    let values = if is_secret { None } else { Some((from, to)) };
    let facts = FrozenFieldChange { path: field.path, values, reason: field.definition.reason.map(str::to_owned) };
    let downgrade_reason = field.definition.warn_only.then_some("the entry has warnOnly");
    Some(Violation { downgrade_reason, ..Violation::new(facts).with_transition(&from_id, &to_id) })
}

/// Returns the `canonical` JSON of a value as a hand-over states it. A map or a list may contain anything, so it is a digest.
fn format_value(canonical: &str) -> String {
    match Json::from_validated(canonical.as_bytes()).as_text() {
        Some(text) => encode_id_part(&text),
        None if canonical.is_empty() => UNSET.to_owned(),
        None => format_digest(canonical),
    }
}

struct FrozenFieldChange {
    path: String,
    /// The old and the new value. `None` for a Secret.
    values: Option<(String, String)>,
    reason: Option<String>,
}

impl Facts for FrozenFieldChange {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let object = diagnostic.object();
        let path = sanitize_text(&self.path);
        let mut detail = format!("{object} has {path} frozen; this update changes it");
        if let Some((from, to)) = &self.values {
            detail += &format!(" from {from} to {to}");
        }
        detail.push('.');
        if let Some(reason) = &self.reason {
            detail += &format!(" {}.", sanitize_text(reason).trim_end_matches('.'));
        }
        Explanation::new(format!("{object} changes the frozen {path}"), detail)
    }

    fn get_hand_over_effect(&self, _: &Transition) -> Effect {
        Effect::new("override the freeze on")
    }
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    list_field_updates(settings, is_freeze)
}
