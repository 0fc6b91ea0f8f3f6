//! The ways in which a change can delete data: a delete, and the updates after which a controller deletes.

use super::object_change::ObjectChange;
use crate::cascade::scale_down::ScaleDown;
use crate::domain::ChangeSource;
use crate::expr::ObjectView;
use crate::model::object::Object;
use crate::model::request::PropagationPolicy;
use crate::ownership::references::OwnerState;

/// Why a change deletes objects or destroys data.
#[derive(Clone)]
pub enum Cause {
    /// The object is deleted, by this request or as its consequence.
    Delete(PropagationPolicy),
    /// A StatefulSet is retained, and its controller deletes some of its PVCs.
    ScaleDown(ScaleDown),
    /// After the update, every owner of the object is terminating or absent, so the garbage collector deletes it.
    TerminatingOwners,
    /// The object is retained, and the update makes this `destroyedWhen` condition of its data kind true.
    DestructiveField(String),
}

impl Cause {
    /// Returns `None` for a change that deletes nothing.
    pub fn from_change(change: &ObjectChange<'_>) -> Option<Self> {
        if change.is_delete() {
            return Some(Cause::Delete(change.propagation));
        }
        // Only a request has the complete object before and after.
        if change.source != ChangeSource::Request {
            return change.scale_down.map(Cause::ScaleDown);
        }
        let (old, new) = change.as_update()?;
        if let Some(scale_down) = ScaleDown::from_update(old, new.json) {
            return Some(Cause::ScaleDown(scale_down));
        }
        let condition = change.settings.find_data_kind_of(old).and_then(|kind| kind.destroyed_when);
        if ObjectView::new(new).satisfies(condition) && !ObjectView::new(old).satisfies(condition) {
            return Some(Cause::DestructiveField(condition?.to_owned()));
        }
        leaves_only_terminating_owners(change, old, new).then_some(Cause::TerminatingOwners)
    }
}

fn leaves_only_terminating_owners(change: &ObjectChange<'_>, old: &Object<'_>, new: &Object<'_>) -> bool {
    let added = change.get_added_owners();
    if new.owner_references.is_empty() || added.is_empty() && new.owner_references.len() == old.owner_references.len() {
        return false;
    }
    let added_states = added.iter().map(|(_, facts)| facts.state);
    let kept = new.owner_references.iter().filter(|reference| !change.adds_reference(reference));
    let kept_states = kept.map(|reference| change.resolver.resolve_reference(reference, &new.namespace).state);
    let mut has_terminating_owner = false;
    for state in added_states.chain(kept_states) {
        match state {
            OwnerState::Terminating => has_terminating_owner = true,
            OwnerState::Absent => {}
            _ => return false,
        }
    }
    // `owner-not-found` reports an added reference if all owners are absent.
    has_terminating_owner || added.is_empty()
}
