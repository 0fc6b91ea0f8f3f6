//! Fires when one writer replaces the controller reference that another has set.
//!
//! Needs lookups: no.
//!
//! The old controller still exists, so it would fail on the object or adopt it again. `managedFields` show who set the
//! reference. The write is allowed in these cases:
//!
//! - it is the same owner, under a new uid or API version;
//! - the old controller remains as an ordinary owner, or itself controls the new one;
//! - a lookup shows that the old controller is deleted or terminating;
//! - `managedFields` do not show who set the reference.
//!
//! A program other than kubectl that only removes the reference, and did not set it, causes a warning.
//! [Some kinds](settings.md#controllers) of controller are treated more strictly, or less.
//!
//! Example: database-operator-takes-sealed-secret
//!
//! **Remediation.** Give each controller a separate object, or run the printed command.

use std::borrow::Cow;

pub use super::list_reference_changes as list_writes;
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::effect::Effect;
use crate::diagnostics::explanation::Explanation;
use crate::domain::requirements::KindRead;
use crate::domain::transition::{self, Transition};
use crate::impact::Impact;
use crate::model::kubernetes::is_kubectl;
use crate::model::object::{Object, OwnerReference};
use crate::ownership::references;
use crate::settings::Settings;
use crate::util::audit::AuditKey;
use crate::util::text::{format_name_list, sanitize_text};

/// The field managers that the API server records if it does not know the real one.
const PLACEHOLDER_MANAGERS: [&str; 2] = ["before-first-apply", "ancient-changes"];

/// The kinds that are known to take over an object from the controller that created them.
const DELEGATE_READS: [KindRead<'static>; 1] = [KindRead::get("keda.sh/v1alpha1", "ScaledObject", &[])];

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    let (old, new) = change.as_update()?;
    let from = old.iter_controller_references().next()?;
    if new.has_owner_reference(&from.uid) {
        return None;
    }
    let to = find_new_controller(old, new);
    let mut old_managers = old.list_reference_managers(from);
    old_managers.retain(|manager| !PLACEHOLDER_MANAGERS.contains(&&**manager));
    let is_violation = match to {
        Some(to) => is_takeover(change, from, to, &old_managers) && !is_delegate(change, from, to),
        None => {
            new.iter_controller_references().next().is_none() && is_removed_by_other_manager(change, old, &old_managers)
        }
    };
    if !is_violation {
        return None;
    }
    // After a lookup error, the owner is assumed to exist. Otherwise the garbage collector would have removed the
    // reference.
    let state = change.resolver.resolve_reference(from, &old.namespace).state;
    let format_owner_id =
        |reference: &OwnerReference<'_>| transition::format_id("controller", &reference.format_identity());
    let from_id = format_owner_id(from);
    let to_id = to.map_or(transition::NONE.into(), format_owner_id);
    if state.is_absent_or_terminating() {
        change.add_audit_note(AuditKey::OwnerDeleted, &from_id);
        return None;
    }
    let old_managers = old_managers.into_iter().map(String::from).collect();
    let facts =
        ControllerReplaced { from: from.format_identity(), to: to.map(OwnerReference::format_identity), old_managers };
    let only_warns = to.is_none().then_some("the controller itself may be orphaning the object");
    Some(Violation { downgrade_reason: only_warns, ..Violation::new(facts).with_transition(&from_id, &to_id) })
}

/// Returns whether the old controller `from` controls the new one, `to`, as Flagger's Canary controls its ScaledObject.
fn is_delegate(change: &ObjectChange<'_>, from: &OwnerReference<'_>, to: &OwnerReference<'_>) -> bool {
    let Some(text) = change.resolver.get_owner_json(to, &change.object.namespace) else { return false };
    Object::parse(&text).is_ok_and(|delegate| delegate.iter_controller_references().any(|owner| owner.uid == from.uid))
}

/// Returns whether the requester is neither kubectl nor one of `old_managers`, which set the reference. A client that
/// sends no field manager is identified by the updated time of its `managedFields` entry.
fn is_removed_by_other_manager(change: &ObjectChange<'_>, old: &Object<'_>, old_managers: &[Cow<'_, str>]) -> bool {
    let request_manager = &change.writer.field_manager;
    let is_requester = |manager: &Cow<'_, str>| {
        if request_manager.is_empty() {
            change.object.get_write_time_by(manager).is_some_and(|time| Some(time) > old.get_write_time_by(manager))
        } else {
            manager == request_manager
        }
    };
    !old_managers.is_empty() && !is_kubectl(request_manager) && !old_managers.iter().any(is_requester)
}

/// Returns the only controller of `new`, unless it is also a controller of `old`. Returns `None` for two controllers,
/// which `multiple-controllers` reports.
pub(super) fn find_new_controller<'o>(old: &Object<'_>, new: &'o Object<'o>) -> Option<&'o OwnerReference<'o>> {
    let mut controllers = new.iter_controller_references();
    let controller = controllers.next()?;
    if controllers.next().is_some() || old.iter_controller_references().any(|stored| stored.has_same_owner(controller))
    {
        return None;
    }
    Some(controller)
}

/// Returns whether replacing the controller `from` with `to` is a takeover. The `controllers` settings decide if they
/// list the kind. Otherwise it is a takeover if none of `old_managers` sets the new reference.
fn is_takeover(
    change: &ObjectChange<'_>,
    from: &OwnerReference<'_>,
    to: &OwnerReference<'_>,
    old_managers: &[Cow<'_, str>],
) -> bool {
    for definition in change.settings.list_controller_kinds() {
        let contains_both = |kinds: &[&str]| kinds.iter().any(|kind| from.has_kind(kind) && to.has_kind(kind));
        if contains_both(definition.ordinary) {
            break;
        }
        if contains_both(definition.movable) {
            return false;
        }
        if contains_both(definition.exclusive) {
            return true;
        }
    }
    // Controllers send no field manager, but the incoming managedFields already name them.
    let new_managers = match &*change.writer.field_manager {
        "" => change.object.list_reference_managers(to),
        manager => vec![manager.into()],
    };
    if old_managers.is_empty() || new_managers.is_empty() {
        change.add_audit_note(
            AuditKey::Unchecked,
            "managedFields do not show who set the controller, or who replaces it",
        );
        return false;
    }
    !new_managers.iter().any(|manager| old_managers.contains(manager))
}

struct ControllerReplaced {
    from: String,
    /// `None` if the reference is removed without a replacement.
    to: Option<String>,
    old_managers: Vec<String>,
}

impl Facts for ControllerReplaced {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let object = diagnostic.object();
        let from = sanitize_text(&self.from);
        let set_by = if self.old_managers.is_empty() {
            String::new()
        } else {
            format!(" (set by {})", format_name_list(self.old_managers.iter(), 3))
        };
        let Some(to) = self.to.as_deref().map(sanitize_text) else {
            let detail = format!(
                "{object} is controlled by {from}{set_by}; this update removes that reference. The controller may restore it after every removal."
            );
            return Explanation::new(format!("{object} loses its controller {from}"), detail);
        };
        Explanation::new(
            format!("{object} is transferred from {from} to {to}"),
            format!(
                "{object} is controlled by {from}{set_by}; this update transfers it to {to}. The old controller would then fail with \"already owned by another controller\", or adopt it again."
            ),
        )
    }

    fn get_hand_over_effect(&self, transition: &Transition) -> Effect {
        if transition.to == transition::NONE { Effect::new("orphan") } else { Effect::from_transfer(transition) }
    }
}

pub fn list_reads<'s>(settings: &Settings<'s>) -> Vec<KindRead<'s>> {
    [references::list_reads(settings), DELEGATE_READS.into()].concat()
}
