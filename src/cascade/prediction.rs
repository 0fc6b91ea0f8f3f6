//! Predicts deletes that have not been requested yet. Only the plugin needs this: admission sees actual requests.

use crate::cascade::index::StatefulObjectIndex;
use crate::cascade::scale_down::ScaleDown;
use crate::cascade::search::CascadeSearch;
use crate::cascade::storage::{get_data_age, is_retained};
use crate::cascade::teardown::Teardown;
use crate::definitions::{DeleteDefinition, ReleasePart, ToolDefinition};
use crate::expr::ObjectView;
use crate::model::helm::ReleaseId;
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::request::Requester;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::accounts::get_impersonated_account;
use crate::ownership::claims::OwnershipClaim;
use crate::ownership::generators::find_definition;
use crate::ownership::inventory::DrivenOwner;
use crate::ownership::placement::{evaluate_part, find_release_kind};
use crate::ownership::resolver::OwnerResolver;
use crate::settings::Settings;
use crate::util::text::sanitize_text;
use crate::util::time::SECONDS_PER_DAY;

/// The qualified kind of a StatefulSet.
pub const STATEFUL_SET_KIND: &str = ScaleDown::STATEFUL_SET_KIND;

/// A deploy tool's controller, as it acts for one resource.
pub struct Deployer<'d> {
    tool: &'d ToolDefinition<'d>,
    deletes: DeleteDefinition<'d>,
    resource: &'d Object<'d>,
    settings: Settings<'d>,
}

impl<'d> Deployer<'d> {
    /// Returns `None` unless `resource` is the resource of a tool that has a `deletes` definition.
    pub fn from_resource(resource: &'d Object<'d>, settings: &Settings<'d>) -> Option<Self> {
        let tool = settings.find_tool_by_resource(&ObjectName::from_object(resource))?;
        Some(Deployer { tool, deletes: tool.deletes?, resource, settings: *settings })
    }

    /// Returns the service account that the controller impersonates in the resource's namespace, if there is one.
    pub fn get_impersonated_account(&self) -> Option<String> {
        get_impersonated_account(&self.deletes, self.resource)
    }

    /// Returns the user and the field manager with which the controller writes the resource's objects.
    pub fn build_writer(&self) -> Requester<'static> {
        let account = self.get_impersonated_account().unwrap_or_else(|| {
            let pattern = self.deletes.accounts.first().copied().unwrap_or_default();
            pattern.replace('*', &self.resource.namespace)
        });
        let field_manager = self.tool.field_managers.first().copied().unwrap_or_default();
        Requester { field_manager: field_manager.to_owned().into(), ..self.build_account_writer(&account) }
    }

    /// Returns the user that deletes the resource when it is no longer generated, or `None` if it has no generator.
    pub fn build_generator_writer(&self) -> Option<Requester<'static>> {
        let parent = ObjectName::from_owner_reference(
            self.resource.iter_controller_references().next()?,
            &self.resource.namespace,
        );
        Some(self.build_account_writer(find_definition(&parent, &self.settings)?.account))
    }

    /// Returns the user of the service account `account`: `namespace:name`, or a name in the resource's namespace.
    fn build_account_writer(&self, account: &str) -> Requester<'static> {
        let (namespace, name) = account.split_once(':').unwrap_or((&self.resource.namespace, account));
        Requester { username: ["system:serviceaccount:", namespace, ":", name].concat().into(), ..Requester::default() }
    }

    /// Returns the Helm release that the resource drives, with the namespace of its release Secrets.
    pub fn find_release(&self) -> Option<(ReleaseId, String)> {
        DrivenOwner::list_for_resource(self.tool, self.resource, &self.settings)
            .into_iter()
            .find_map(|driven| driven.release)
    }

    /// Returns the namespace to which the manifests are applied, if the resource specifies one.
    pub fn get_target_namespace(&self) -> Option<String> {
        let part = find_release_kind(self.resource, &self.settings)?.find_part("namespace")?;
        let namespace = evaluate_part(part, ObjectView::new(self.resource).scope())?.value;
        // A value in parentheses is a placeholder for an unspecified namespace.
        if namespace.starts_with('(') { None } else { Some(namespace) }
    }

    /// Returns whether updating the resource to `new` makes the controller uninstall its release and install another.
    pub fn replaces_release(&self, new: &Object<'_>) -> bool {
        if !self.tool.drives_helm() {
            return false;
        }
        let Some(kind) = find_release_kind(self.resource, &self.settings) else { return false };
        let old_view = ObjectView::new(self.resource);
        let new_view = ObjectView::new(new);
        let is_changed = |part: &ReleasePart<'_>| {
            let values = evaluate_part(part, old_view.scope()).zip(evaluate_part(part, new_view.scope()));
            values.is_some_and(|(from, to)| from.differs_from(&to)) && !new_view.satisfies(part.unless)
        };
        kind.parts.iter().filter(|part| part.part != "cluster").any(is_changed)
    }

    /// Returns whether the controller uninstalls the release after a failed upgrade.
    pub fn uninstalls_on_failure(&self) -> bool {
        ObjectView::new(self.resource).satisfies(self.deletes.reinstalls)
    }

    /// Returns whether the controller deletes and recreates an object if the API server rejects its update to
    /// `manifest`.
    pub fn recreates_object(&self, manifest: &Object<'_>) -> bool {
        ObjectView::new(self.resource).satisfies(self.deletes.forces)
            || ObjectView::new(manifest).satisfies(self.deletes.forces)
    }

    /// Returns whether `manifest` is a hook, which the controller deletes and creates on every run.
    pub fn runs_as_hook(&self, manifest: &Object<'_>) -> bool {
        ObjectView::new(manifest).satisfies(self.deletes.hook)
    }

    /// Returns whether the controller deletes an object whose manifest is removed, unless the object opts out.
    pub fn prunes_objects(&self) -> bool {
        self.deletes.prunes.is_none() || ObjectView::new(self.resource).satisfies(self.deletes.prunes)
    }

    /// Returns whether `manifest` opts out of the controller's updates. For a tool that drives Helm, the opt-out applies
    /// only between upgrades.
    pub fn skips_updates_of(&self, manifest: &Object<'_>) -> bool {
        let conditions = self.tool.edits.map(|edits| edits.opt_out).unwrap_or_default();
        let view = ObjectView::new(manifest);
        !self.tool.drives_helm() && conditions.iter().any(|condition| view.satisfies(Some(condition)))
    }

    /// Returns the reason why a prune retains `object` after its manifest is removed, as the end of a sentence.
    /// Returns `None` if the prune deletes it.
    pub fn explain_prune_retention(&self, object: &Object<'_>) -> Option<String> {
        if let Some(reason) = self.explain_object_retention(object, self.deletes.spares_in_prune) {
            return Some(reason);
        }
        if !self.prunes_objects() {
            return Some(format!("{} does not prune", self.get_resource_name()));
        }
        None
    }

    /// Returns the reason why deleting the resource retains `object`, which is in its inventory, as the end of a
    /// sentence. Returns `None` if the teardown deletes it.
    pub fn explain_teardown_retention(&self, object: &Object<'_>, resolver: &OwnerResolver<'_>) -> Option<String> {
        let resource = ObjectSnapshot::from_object(self.resource);
        let teardown = Teardown::from_resource(&resource, resolver);
        if let Some(reason) = self.explain_object_retention(object, self.deletes.spares) {
            return Some(reason);
        }
        if teardown.is_some_and(|teardown| !teardown.retains_object(object)) {
            return None;
        }
        Some(format!("{} retains its objects when it is deleted", self.get_resource_name()))
    }

    /// Returns the reason why `object` itself prevents its deletion: it satisfies one of `retain_conditions`, or its
    /// ownership claim no longer names the resource.
    fn explain_object_retention(&self, object: &Object<'_>, retain_conditions: &[&str]) -> Option<String> {
        if let Some(reason) = ObjectView::new(object).describe_first_match(retain_conditions) {
            return Some(reason);
        }
        match OwnershipClaim::from_metadata(self.tool, &ObjectView::new(object)) {
            Some(claim) if claim.matches_resource(&self.get_resource_name()) => None,
            Some(claim) => Some(["it now belongs to ", &claim.format_title()].concat()),
            None if self.tool.names_object || !self.tool.has_object_inventory() => None,
            None => Some(format!("it lacks the ownership metadata of {}", self.get_resource_name())),
        }
    }

    fn get_resource_name(&self) -> ObjectName {
        ObjectName::from_object(self.resource)
    }
}

/// The data that deleting one object of a data kind destroys.
#[derive(Clone, Debug)]
pub struct DataLoss {
    /// A noun phrase for the data, such as "its volume".
    pub description: String,
    /// Whether the backing storage is retained when the object is deleted.
    pub is_retained: bool,
    /// The age of the data in days, if it is known.
    pub age_days: Option<i64>,
}

impl DataLoss {
    /// Returns `None` if `object` holds no data, so that it can be recreated from Git.
    pub fn from_object(object: &Object<'_>, resolver: &OwnerResolver<'_>) -> Option<Self> {
        let kind = resolver.settings.find_data_kind_of(object)?;
        if !kind.has_data_in(object) {
            return None;
        }
        Some(DataLoss {
            description: sanitize_text(kind.loses.unwrap_or("its data")),
            is_retained: is_retained(kind, object, resolver),
            age_days: get_data_age(object, resolver).map(|age| age.max(0) / SECONDS_PER_DAY),
        })
    }
}

/// Returns the PVCs that Kubernetes deletes when a StatefulSet is updated from `old` to `new`.
pub fn list_pvcs_deleted_by_update(
    old: &Object<'_>,
    new: &Object<'_>,
    resolver: &OwnerResolver<'_>,
) -> Vec<ObjectSnapshot> {
    let Some(scale_down) = ScaleDown::from_update(old, new.json) else { return Vec::new() };
    let index = StatefulObjectIndex::new(resolver);
    CascadeSearch::new(&index, ObjectName::from_object(old))
        .list_scaled_down_pvcs(scale_down, &ObjectSnapshot::from_object(old))
}
