//! Whether an object that its operator deletes is still in use.

use super::usage::find_pvc_in_use;
use crate::cascade::volumes::PERSISTENT_VOLUMES;
use crate::changeset::actor::Actor;
use crate::definitions::{DataKind, UsageDefinition};
use crate::expr::{ObjectView, render_template};
use crate::model::cluster::LookupResult;
use crate::model::kubernetes::get_vendor_domain;
use crate::model::name::ObjectName;
use crate::model::object::OwnerReference;
use crate::tools::DATA_KINDS;

/// What shows that the deleted object is in use.
pub enum OperatorUsage {
    /// Its controller owner is not terminating.
    LiveOwner(ObjectName),
    /// The lookup of its controller owner has failed.
    UnreadableOwner(ObjectName),
    /// Its PersistentVolume is bound to this PVC.
    BoundPvc(ObjectName),
    /// The `inUse` of its data kind applies.
    Definition,
}

/// Returns the usage of the object that `actor` deletes, or `None` unless `actor` is an operator and the object is in use.
pub fn find_operator_usage(actor: &Actor<'_, '_>) -> Option<OperatorUsage> {
    let change = actor.change;
    if !change.is_delete() || !change.writer.is_system_user() {
        return None;
    }
    let object = change.object;
    let controller = object.iter_controller_references().next();
    let Some(kind) = change.settings.find_data_kind_of(object).filter(|kind| kind.has_data_in(object)) else {
        // A database that owns its PVCs is no data kind. An operator's own kinds delete each other in a scale-down, so
        // only the owner of another vendor counts, such as a Crossplane composite.
        let composite =
            controller.filter(|owner| get_vendor_domain(owner.group()) != get_vendor_domain(&object.group))?;
        let has_storage = object.group.contains('.') && object.json.get_at(&["spec", "storage"]).is_some();
        return if has_storage && actor.is_operator() { find_owner_usage(actor, composite) } else { None };
    };
    match kind.in_use {
        _ if !actor.is_operator() => None,
        Some(definition) if let Some(usage) = find_defined_usage(actor, &definition) => Some(usage),
        _ if is_routine(kind) => None,
        _ => find_owner_usage(actor, controller?),
    }
}

/// Returns whether operators replace objects of `kind` as routine. That is a property of the kind, so it also holds for
/// an entry that replaces a built-in one.
fn is_routine(kind: &DataKind<'_>) -> bool {
    kind.routine || DATA_KINDS.iter().any(|built_in| built_in.routine && built_in.kind == kind.kind)
}

fn find_defined_usage(actor: &Actor<'_, '_>, definition: &UsageDefinition<'_>) -> Option<OperatorUsage> {
    let change = actor.change;
    let view = ObjectView::new(change.object);
    if definition.when.is_some() && !view.satisfies(definition.when) {
        return None;
    }
    let Some(template) = definition.persistent_volume else { return Some(OperatorUsage::Definition) };
    // The object's own status may lag behind its PersistentVolume.
    let name = ObjectName::new("v1", PERSISTENT_VOLUMES.kind, "", &render_template(template, view.scope())?);
    match change.lookups.get_object("v1", &name, PERSISTENT_VOLUMES.fields) {
        LookupResult::Found(volume) => find_pvc_in_use(&volume.to_object(), actor).map(OperatorUsage::BoundPvc),
        LookupResult::NotFound(_) => None,
        LookupResult::Error(_) => definition.when.map(|_| OperatorUsage::Definition),
    }
}

/// Returns the usage by `controller`, unless that or one of its ancestors is terminating or deleted.
fn find_owner_usage(actor: &Actor<'_, '_>, controller: &OwnerReference<'_>) -> Option<OperatorUsage> {
    let change = actor.change;
    let usage = match change.resolver.get_referenced_owner(controller, &change.object.namespace) {
        LookupResult::Found(owner) if owner.to_object().uid == controller.uid => {
            OperatorUsage::LiveOwner(owner.name().clone())
        }
        LookupResult::Found(_) | LookupResult::NotFound(_) => return None,
        LookupResult::Error(_) => {
            OperatorUsage::UnreadableOwner(ObjectName::from_owner_reference(controller, &change.object.namespace))
        }
    };
    let is_teardown = actor.ancestors().iter().any(|ancestor| ancestor.object.to_object().is_terminating);
    if is_teardown { None } else { Some(usage) }
}
