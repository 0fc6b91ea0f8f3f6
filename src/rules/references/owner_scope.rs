//! Fires when a cluster-scoped object gains a namespaced owner.
//!
//! Needs lookups: for custom kinds.
//!
//! The garbage collector cannot resolve such a reference, so the object is retained when its owner is deleted.
//!
//! Example: cluster-role-binding-owned-by-config-map
//!
//! **Remediation.** Use a cluster-scoped owner, or delete the object from a finalizer.

pub use super::list_reference_additions as list_writes;
use super::{ReferenceSummary, format_removal_command};
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::impact::Impact;
use crate::model::object::OwnerSet;
use crate::ownership::references::OwnerState;
pub use crate::ownership::references::list_reads;

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Vec<Violation<'a>> {
    if !change.object.namespace.is_empty() || change.get_added_owners().is_empty() {
        return Vec::new();
    }
    // A recreated owner has a new uid, but its invalid reference is not new.
    let stored_owners = OwnerSet::from_references(change.old.iter().flat_map(|old| &old.owner_references));
    let owners = change.get_added_owners().iter();
    owners
        .filter(|(reference, facts)| facts.state == OwnerState::WrongScope && !stored_owners.contains(reference))
        .map(|&(reference, _)| Violation::new(NamespacedOwner(reference.into())))
        .collect()
}

struct NamespacedOwner(ReferenceSummary);

impl Facts for NamespacedOwner {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        const ADVICE: &str = "To have it cleaned up, give it a cluster-scoped owner, or delete it from a finalizer";
        let NamespacedOwner(owner) = self;
        let object = diagnostic.object();
        Explanation::new(
            format!("{object} is cluster-scoped, but its owner {owner} is not"),
            format!("{object} is cluster-scoped, and its owner {owner} is namespaced. The garbage collector will never delete it."),
        )
        .with_hint(ADVICE)
        .with_advice(ADVICE)
        .with_repair("To remove the reference", format_removal_command(diagnostic, owner))
    }
}
