//! Fires when an object is transferred between two Flux Kustomizations, or two Argo CD applications.
//!
//! Needs lookups: no.
//!
//! This is a takeover within one GitOps tool. It only warns, because moving a manifest between directories is routine
//! there, and after a denial the old owner would prune the object.
//!
//! Example: argocd-app-takes-from-app
//!
//! **Remediation.** If the warning recurs, both owners still have the object in their manifests: remove it from one. A
//! hand-over suppresses the warning.

pub use super::list_claim_changes as list_writes;
use super::takeover::{explain_transfer, is_routine_move, list_displaced_claims};
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, OwnerName, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::impact::Impact;
pub use crate::ownership::resolver::list_reads;

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Vec<Violation<'a>> {
    let mut violations = Vec::new();
    for (from, to) in list_displaced_claims(change) {
        if is_routine_move(change, from, to) {
            let violation = Violation::new(GitopsMove { from: from.into(), to: to.into() });
            violations.push(violation.with_transition(&from.id, &to.id).with_required_claim(from));
        }
    }
    violations
}

struct GitopsMove {
    from: OwnerName,
    to: OwnerName,
}

impl Facts for GitopsMove {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let GitopsMove { from, to } = self;
        let object = diagnostic.object();
        let detail = format!(
            "{object} belongs to {from}; this update transfers it to {to}. If the old owner's manifests still contain it, the two overwrite each other."
        );
        explain_transfer(object, from, to, detail)
    }
}
