//! Identifies the tool's controller that performs a delete, and the resource on whose behalf it acts.

use crate::changeset::object_change::ObjectChange;
use crate::definitions::{DeleteDefinition, ToolDefinition};
use crate::domain::EvaluationMode;
use crate::expr::ObjectView;
use crate::model::cluster::{LookupError, LookupResult, NotFoundReason};
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::accounts::{is_impersonated, is_matching_account};
use crate::ownership::claims::OwnershipClaim;
use crate::ownership::generators;
use crate::ownership::resolver::OwnerResolver;

/// The controller of a deploy tool, as the initiator of a delete.
pub struct ToolController<'a> {
    pub tool: &'a ToolDefinition<'a>,
    pub deletes: DeleteDefinition<'a>,
    /// The resource on whose behalf it acts: a resource of the tool, or a generator of such resources.
    pub resource: Option<ObjectSnapshot>,
    pub phase: OwnerPhase,
    /// Whether the lookup of the resource failed with a transient error, so that a teardown may be undetected.
    pub has_lookup_error: bool,
}

/// The lifecycle phase of the resource on whose behalf a controller acts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OwnerPhase {
    /// The delete is a prune, or there is no evidence to the contrary.
    Active,
    /// The delete is part of a teardown.
    Terminating,
    /// The policy is not granted to read the kind of the resource.
    NotGranted,
}

impl<'a> ToolController<'a> {
    /// Returns the controller that performs `change`, or `None` if it is not a delete by a controller.
    pub fn from_change(change: &ObjectChange<'a>) -> Option<Self> {
        if change.mode != EvaluationMode::Write || !change.is_delete() {
            return None;
        }
        let settings = change.settings;
        if let Some(controller) = settings.list_tools().find_map(|tool| Self::from_generator(change, tool)) {
            return Some(controller);
        }
        for claim in change.old_claims() {
            if let Some(controller) = Self::from_claim(change, claim) {
                return Some(controller);
            }
            if let Some(controller) = settings.list_tools().find_map(|tool| Self::from_driver(change, tool, claim)) {
                return Some(controller);
            }
        }
        settings.list_tools().find_map(|tool| Self::from_inventory(change, tool))
    }

    /// Returns whether the writer's name matches the service account of any tool's controller.
    pub fn has_controller_account(change: &ObjectChange<'_>) -> bool {
        change.settings.list_tools().filter_map(|tool| tool.deletes).any(|deletes| {
            is_matching_account(change.writer, deletes.accounts)
                || deletes.generator.is_some_and(|generator| is_matching_account(change.writer, &[generator.account]))
        })
    }

    /// Returns the controller of `tool` for the lookup result `resource`, or `None` if `tool` defines no deletes.
    fn new(tool: &'a ToolDefinition<'a>, resource: LookupResult<ObjectSnapshot>) -> Option<Self> {
        // A resource keeps its finalizer until its teardown is complete, so an absent one is in another cluster.
        let phase = match &resource {
            LookupResult::Found(resource) if resource.to_object().is_terminating => OwnerPhase::Terminating,
            LookupResult::Error(LookupError::NotGranted) => OwnerPhase::NotGranted,
            _ => OwnerPhase::Active,
        };
        Some(ToolController {
            tool,
            deletes: tool.deletes?,
            phase,
            has_lookup_error: resource.get_error().is_some_and(|error| !error.is_permission_denied()),
            resource: resource.into_option(),
        })
    }

    /// Matches a delete by the controller of the generator of `tool`.
    fn from_generator(change: &ObjectChange<'a>, tool: &'a ToolDefinition<'a>) -> Option<Self> {
        let generator = tool.deletes?.generator?;
        if !is_matching_account(change.writer, &[generator.account]) {
            return None;
        }
        Self::new(
            tool,
            generators::get_controlling_generator(change.object, &change.resolver.resources, change.settings)?,
        )
    }

    /// Matches a delete by the controller of the owner that `claim` names.
    fn from_claim(change: &ObjectChange<'a>, claim: &OwnershipClaim<'a>) -> Option<Self> {
        let tool = claim.definition;
        let deletes = tool.deletes?;
        if is_matching_account(change.writer, deletes.people) {
            return None;
        }
        let is_service_account = change.writer.get_service_account().is_some();
        // A managed Argo CD acts as a user of the cloud provider. Only its inventory distinguishes it from a person.
        if !is_service_account && !reports_pending_prunes(tool) {
            return None;
        }
        let is_tool_account = is_matching_account(change.writer, deletes.accounts);
        match change.resolver.find_resource(claim, Some(&change.get_name())) {
            LookupResult::Found(resource) if is_tool_account => {
                let acting = find_syncing_duplicate(change, tool, &deletes, &resource).unwrap_or(resource);
                Self::new(tool, LookupResult::Found(acting))
            }
            LookupResult::Found(resource) if is_acting_for(change, tool, &deletes, &resource) => {
                Self::new(tool, LookupResult::Found(resource))
            }
            // Only the resource specifies which account it impersonates, so any service account may be that one.
            result @ LookupResult::Error(LookupError::Failed | LookupError::LimitExceeded) if is_service_account => {
                Self::new(tool, result)
            }
            result if is_tool_account => Self::new(tool, result),
            _ => None,
        }
    }

    /// Matches a delete by `tool`, if that sets no labels or annotations and drives the owner that `claim` names.
    fn from_driver(
        change: &ObjectChange<'a>,
        tool: &'a ToolDefinition<'a>,
        claim: &OwnershipClaim<'a>,
    ) -> Option<Self> {
        let deletes = tool.deletes?;
        if tool.has_markers()
            || !tool.drives_tool(claim.definition.tool)
            || change.writer.get_service_account().is_none()
        {
            return None;
        }
        if !deletes.accounts.is_empty() && !is_matching_account(change.writer, deletes.accounts) {
            return None;
        }
        let resources = &change.resolver.resources;
        let impersonates = deletes.service_account.is_some();
        let matches_writer = |resource: &ObjectSnapshot| {
            !impersonates || is_impersonated(change.writer, &deletes, &resource.to_object())
        };
        let resource = resources.list_drivers(tool, &claim.id).and_then(|drivers| {
            match drivers.into_iter().find(matches_writer) {
                Some(listed) => resources.get(listed.api_version(), listed.name()),
                None => LookupResult::NotFound(NotFoundReason::Kind),
            }
        });
        // An impersonated account can have any name, so only its resource can attribute it to the tool.
        let is_unverified = matches!(resource, LookupResult::NotFound(NotFoundReason::Kind))
            || resource.get_error().is_some_and(LookupError::is_permission_denied);
        let is_attributed = if impersonates { !is_unverified } else { !deletes.accounts.is_empty() };
        if is_attributed { Self::new(tool, resource) } else { None }
    }

    /// Matches a delete by `tool` of an object without its claim. Argo CD can track objects by a label, which is not a
    /// claim, and which operators copy to objects that Argo CD never applied.
    fn from_inventory(change: &ObjectChange<'a>, tool: &'a ToolDefinition<'a>) -> Option<Self> {
        let deletes = tool.deletes?;
        if !tool.has_object_inventory() || !is_matching_account(change.writer, deletes.accounts) {
            return None;
        }
        let resources = &change.resolver.resources;
        let name = change.get_name();
        let candidates = match resources.find_by_inventory_entry(tool, &name) {
            LookupResult::Found(candidates) => candidates,
            LookupResult::NotFound(_) => return Self::new(tool, LookupResult::NotFound(NotFoundReason::Kind)),
            LookupResult::Error(error) => return Self::new(tool, LookupResult::Error(error)),
        };
        if let Some(listed) = candidates.iter().find(|listed| is_reconciling(&deletes, listed)).or(candidates.first()) {
            return Self::new(tool, resources.get(listed.api_version(), listed.name()));
        }
        let managers = change.object.list_field_managers(&[]);
        let was_never_applied =
            !managers.is_empty() && managers.iter().all(|manager| !tool.field_managers.contains(&&**manager));
        if change.settings.find_data_kind_of(change.object).is_some() && was_never_applied {
            return Self::new(tool, LookupResult::NotFound(NotFoundReason::Kind));
        }
        None
    }

    /// Returns whether a person has confirmed this prune or teardown in the tool. A forced replace has no confirmation.
    /// `owners` are the direct and indirect owners of the object.
    pub fn has_confirmation<'o>(
        &self,
        change: &ObjectChange<'_>,
        mut owners: impl Iterator<Item = &'o ObjectSnapshot>,
    ) -> bool {
        let satisfies = |resource: &ObjectSnapshot, condition: Option<&str>| {
            ObjectView::new(&resource.to_object()).satisfies(condition)
        };
        let object_requires_confirmation = ObjectView::new(change.object).satisfies(self.deletes.asks_for);
        match &self.resource {
            // A teardown that requires confirmation deletes nothing before it has one. The same is true of the
            // parent's prune that started the teardown.
            Some(resource) if self.phase == OwnerPhase::Terminating => {
                let entries = change.resolver.resources.get_inventory(self.tool, resource).unwrap_or_default();
                let is_parent_confirmed = satisfies(resource, self.deletes.asks_for)
                    && owners.any(|owner| owner.name() != resource.name() && satisfies(owner, self.deletes.confirmed));
                object_requires_confirmation
                    || is_parent_confirmed
                    || satisfies(resource, self.deletes.asks)
                    || entries.iter().any(|entry| entry.requires_confirmation)
            }
            _ if self.deletes.confirmed.is_none() => object_requires_confirmation,
            Some(resource) => {
                satisfies(resource, self.deletes.confirmed)
                    && (!reports_pending_prunes(self.tool)
                        || is_prune_pending(&change.get_name(), self.tool, resource, change.resolver) == Some(true))
            }
            None => false,
        }
    }

    /// Returns whether its uninstall may be the remediation of a failed Helm operation. A transient lookup error
    /// yields `false`.
    pub fn may_remediate(&self) -> bool {
        let Some(condition) = self.deletes.remediates else { return true };
        match &self.resource {
            Some(resource) => ObjectView::new(&resource.to_object()).satisfies(Some(condition)),
            None => !self.has_lookup_error,
        }
    }

    /// Returns whether the delete `change` may be the first step of a forced recreation, and not a prune.
    pub fn may_recreate(&self, change: &ObjectChange<'_>) -> bool {
        let is_forced = |object: &Object<'_>| ObjectView::new(object).satisfies(self.deletes.forces);
        let Some(resource) = &self.resource else { return is_forced(change.object) };
        match is_prune_pending(&change.get_name(), self.tool, resource, change.resolver) {
            Some(is_prune) => !is_prune,
            None => is_forced(change.object) || is_forced(&resource.to_object()),
        }
    }
}

/// Returns another resource of `tool` that lists the object and is reconciling, if `claimed` is idle. Two Applications
/// may declare one object, and a forced sync of either deletes it.
fn find_syncing_duplicate(
    change: &ObjectChange<'_>,
    tool: &ToolDefinition<'_>,
    deletes: &DeleteDefinition<'_>,
    claimed: &ObjectSnapshot,
) -> Option<ObjectSnapshot> {
    if !tool.names_object || claimed.to_object().is_terminating || is_reconciling(deletes, claimed) {
        return None;
    }
    let candidates = change.resolver.resources.find_by_inventory_entry(tool, &change.get_name()).into_option()?;
    candidates.into_iter().find(|candidate| is_reconciling(deletes, candidate))
}

/// Returns whether the writer, which is none of the known accounts of `tool`, acts on behalf of `resource`.
fn is_acting_for(
    change: &ObjectChange<'_>,
    tool: &ToolDefinition<'_>,
    deletes: &DeleteDefinition<'_>,
    resource: &ObjectSnapshot,
) -> bool {
    if is_impersonated(change.writer, deletes, &resource.to_object()) {
        return true;
    }
    if !is_reconciling(deletes, resource) {
        return false;
    }
    if change.writer.get_service_account().is_none() {
        return is_prune_pending(&change.get_name(), tool, resource, change.resolver) == Some(true);
    }
    tool.drives_helm() || change.resolver.resources.lists_object(tool, resource, &change.get_name()) == Some(true)
}

/// Returns whether `resource` is in a state in which its controller may prune.
fn is_reconciling(deletes: &DeleteDefinition<'_>, resource: &ObjectSnapshot) -> bool {
    ObjectView::new(&resource.to_object()).satisfies(deletes.at_work)
}

/// Returns whether the inventories of `tool` mark the objects that are about to be pruned.
fn reports_pending_prunes(tool: &ToolDefinition<'_>) -> bool {
    tool.inventory.is_some_and(|inventory| inventory.leaving.is_some())
}

/// Returns whether `resource` is about to prune the object `name`, or `None` if its inventory does not say.
pub(super) fn is_prune_pending(
    name: &ObjectName,
    tool: &ToolDefinition<'_>,
    resource: &ObjectSnapshot,
    resolver: &OwnerResolver<'_>,
) -> Option<bool> {
    if !reports_pending_prunes(tool) {
        return None;
    }
    let entries = resolver.resources.get_inventory(tool, resource)?;
    entries.iter().filter(|entry| entry.name.refers_to(name)).map(|entry| entry.is_pending_prune).max()
}
