//! Builds Kubewarden's responses. The SDK's `accept_request` and similar functions cannot carry warnings.

use kubewarden_policy_sdk::response::ValidationResponse;

use super::audience::PolicyModeDetector;
use crate::diagnostics::{denial, warning};
use crate::domain::{Action, Rule};
use crate::engine::EvaluationResult;
use crate::util::audit::AuditKey;
use crate::util::text::replace_flux_recreate_phrases;

/// Flux deletes and recreates an object after a 409 or a 422, so a denial is always a 403.
const FORBIDDEN: u16 = 403;
const BAD_REQUEST: u16 = 400;

/// The most diagnostics that are passed to the audit annotations.
const MAX_AUDITED_DIAGNOSTICS: usize = 21;

pub fn accept() -> ValidationResponse {
    ValidationResponse {
        accepted: true,
        message: None,
        code: None,
        mutated_object: None,
        audit_annotations: None,
        warnings: None,
    }
}

/// Accepts a request that cannot be evaluated, with `reason` in an audit annotation.
pub fn accept_unchecked(reason: String) -> ValidationResponse {
    ValidationResponse { audit_annotations: Some([(AuditKey::Unchecked.name().into(), reason)].into()), ..accept() }
}

/// Accepts a delete that cannot be evaluated, with `reason` in a warning too.
pub fn accept_unchecked_delete(reason: String) -> ValidationResponse {
    let warnings = vec![warning::format_incomplete_warning(Rule::ForeignDelete.id(), &reason)];
    ValidationResponse { warnings: Some(warnings), ..accept_unchecked(reason) }
}

/// Rejects a payload that is not an admission request.
pub fn reject_payload(error: &str) -> ValidationResponse {
    let message = ["ownership-guard: the payload is not an admission request: ", error].concat();
    ValidationResponse { accepted: false, message: Some(message), code: Some(BAD_REQUEST), ..accept() }
}

/// Returns the response that reports `result`.
pub fn build_response(
    result: EvaluationResult,
    is_denied: bool,
    audience: &PolicyModeDetector<'_>,
) -> ValidationResponse {
    let diagnostics = &result.diagnostics;
    let audit = &result.audit;
    for (action, note) in warning::format_audit_notes(diagnostics, MAX_AUDITED_DIAGNOSTICS) {
        audit.add_note(if action == Action::Deny { AuditKey::Denied } else { AuditKey::Warned }, &note);
    }
    let mut response = accept();
    let mut warnings: Vec<String> = Vec::new();
    if !result.is_denied_for_other_object {
        warnings = warning::format_warnings(diagnostics, &|| audience.is_protect_mode());
    }
    if is_denied {
        response.accepted = false;
        response.code = Some(FORBIDDEN);
        response.message =
            Some(replace_flux_recreate_phrases(denial::format_denial(diagnostics, result.unchecked_object_count)));
    } else {
        for (rule_id, limit) in audit.list_incomplete_rules() {
            warnings.push(warning::format_incomplete_warning(rule_id, &limit));
        }
    }
    if !warnings.is_empty() {
        response.warnings = Some(warnings.into_iter().map(replace_flux_recreate_phrases).collect());
    }
    for (key, notes) in audit.build_annotations() {
        response
            .audit_annotations
            .get_or_insert_default()
            .insert(key.name().to_owned(), replace_flux_recreate_phrases(notes));
    }
    response.mutated_object = result.repaired;
    response
}
