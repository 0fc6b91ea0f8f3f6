//! Fires when an owner reference names a kind or a version that the cluster does not serve.
//!
//! Needs lookups: yes.
//!
//! The garbage collector retries such a reference indefinitely, and never deletes the object. Only new references are
//! checked.
//!
//! Example: deployment-owner-without-its-group
//!
//! **Remediation.** Install the owner's CRD first, or correct `apiVersion` and `kind`.

pub use super::list_reference_additions as list_writes;
use super::{ReferenceSummary, format_removal_command};
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::command;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::impact::Impact;
use crate::model::object::OwnerReference;
use crate::ownership::references::OwnerState;
pub use crate::ownership::references::list_reads;
use crate::util::text::sanitize_text;

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Vec<Violation<'a>> {
    let unserved = change.get_added_owners().iter().filter(|(_, facts)| facts.state == OwnerState::Unserved);
    unserved.map(|&(reference, _)| Violation::new(UnservedOwnerKind::from_reference(reference))).collect()
}

struct UnservedOwnerKind {
    owner: ReferenceSummary,
    api_version: String,
    kind: String,
}

impl UnservedOwnerKind {
    fn from_reference(reference: &OwnerReference<'_>) -> Self {
        UnservedOwnerKind {
            owner: reference.into(),
            api_version: sanitize_text(&reference.api_version),
            kind: sanitize_text(&reference.kind),
        }
    }
}

impl Facts for UnservedOwnerKind {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let UnservedOwnerKind { owner, api_version, kind } = self;
        let object = diagnostic.object();
        Explanation::new(
            format!("{object} has an owner of unserved kind {kind}"),
            format!("{object} is owned by {owner}, but the cluster does not serve {api_version} {kind}. The garbage collector cannot resolve that, and will never delete the object."),
        )
        .with_hint("To fix the reference, install the kind's CRD, or correct its apiVersion and kind")
        .with_suggestion("To fix the reference, install the kind's CRD first, or correct it. To list the served kinds", Some(command::build_api_resources(api_version)))
        .with_suggestion("To remove the reference", format_removal_command(diagnostic, owner))
    }
}
