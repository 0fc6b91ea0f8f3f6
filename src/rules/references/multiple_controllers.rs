//! Fires when an object gets a second controller.
//!
//! Needs lookups: no.
//!
//! A write leaves two owner references with `controller: true`. The API server also rejects that, but gives no
//! remediation.
//!
//! Example: apply-adds-second-revision-as-controller
//!
//! **Remediation.** Give one of the references `controller: false`. A hand-over does not apply to this rule.

pub use super::list_reference_additions as list_writes;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::impact::Impact;
use crate::model::object::OwnerSet;
pub(crate) use crate::rules::list_none as list_reads;
use crate::util::text::format_name_list;

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    let new = change.new?;
    if new.iter_controller_references().count() < 2 {
        return None;
    }
    let stored_owners = OwnerSet::from_references(change.old.iter().flat_map(|old| old.iter_controller_references()));
    let (retained, added): (Vec<_>, Vec<_>) =
        new.iter_controller_references().partition(|reference| stored_owners.contains(reference));
    if added.is_empty() {
        return None;
    }
    let identities = retained.into_iter().chain(added).map(|reference| reference.format_identity());
    Some(Violation::new(MultipleControllers(identities.collect())))
}

struct MultipleControllers(Vec<String>);

impl Facts for MultipleControllers {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let object = diagnostic.object();
        let count = self.0.len();
        let names = format_name_list(self.0.iter(), 3);
        Explanation::new(
            format!("{object} would have {count} controllers"),
            format!("{object} would have {count} controllers, {names}. The API server allows one."),
        )
        .with_hint("To keep one controller, add the new owner with controller: false")
        .with_advice("To keep one controller, add the new owner with controller: false, or give each controller a separate object")
    }
}
