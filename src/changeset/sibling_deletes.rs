//! The other deletes that the actor of a delete makes in the same run.

use super::actor::Actor;
use super::controller::{OwnerPhase, is_prune_pending};
use super::prune::Prune;
use crate::cascade::teardown::Teardown;
use crate::cascade::workloads::leads_to_workloads;
use crate::model::helm::HelmAction;
use crate::model::name::ObjectName;
use crate::model::object::Object;

impl<'a> Actor<'_, 'a> {
    /// Returns whether the same run also deletes `other`. Returns `None` if `other` may belong to the same owner, and
    /// the tool does not show what it prunes.
    pub fn also_deletes(&self, other: &Object<'_>) -> Option<bool> {
        let resolver = self.change.resolver;
        if let Some(operation) = self.find_own_operation() {
            return Some(operation.get_delete_reason(other).is_some());
        }
        let Some(controller) = self.controller() else { return Some(false) };
        let resource = controller.resource.as_ref()?;
        let name = ObjectName::from_object(other);
        let entries = resolver.resources.get_inventory(controller.tool, resource)?;
        if !entries.iter().any(|entry| entry.name.refers_to(&name)) {
            return Some(false);
        }
        if controller.phase == OwnerPhase::Terminating {
            return Some(
                Teardown::from_resource(resource, resolver).is_some_and(|teardown| !teardown.retains_object(other)),
            );
        }
        is_prune_pending(&name, controller.tool, resource, resolver)
    }

    /// Returns the prune that the delete would be a part of, or `None` if it cannot delete any workload.
    pub fn find_prune(&self) -> Option<Prune<'a>> {
        let change = self.change;
        let name = change.get_name();
        if let Some(controller) = self.controller()
            && controller.phase == OwnerPhase::Active
            && let Some(resource) = &controller.resource
            && is_prune_pending(&name, controller.tool, resource, change.resolver) == Some(true)
        {
            let entries = change.resolver.resources.get_inventory(controller.tool, resource)?;
            return Some(Prune::from_inventory(&entries, controller.deletes.spares_in_prune, change.settings));
        }
        if !leads_to_workloads(&name, change.settings) {
            return None;
        }
        match self.find_own_operation() {
            Some(operation) if operation.activity != HelmAction::Uninstall => {
                Some(Prune::from_operation(operation, change.settings))
            }
            _ => Some(Prune::from_object(change.object, change.settings)),
        }
    }
}
