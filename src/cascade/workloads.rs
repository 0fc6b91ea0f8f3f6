//! Workloads, and the deletion graph that leads from the tools' resources to them.

use std::cell::OnceCell;

use crate::cascade::cascading_kinds::list_tool_kinds;
use crate::cascade::index::StatefulObjectIndex;
use crate::cascade::plan::DeletionGraph;
use crate::cascade::search::CascadeSearch;
use crate::expr::ObjectView;
use crate::model::cluster::{ListQuery, LookupResult, NotFoundReason};
use crate::model::helm;
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::claims::list_claims;
use crate::ownership::generators;
use crate::ownership::inventory::DrivenOwner;
use crate::ownership::resolver::OwnerResolver;
use crate::settings::Settings;
use crate::util::cache::KeyedCache;

/// The list queries for the kinds of workloads that can be ready, with the fields that [`is_ready_workload`] reads.
pub const WORKLOADS: [ListQuery<'static>; 3] = [
    ListQuery::from_kind("apps/v1", "Deployment", &["status.readyReplicas"]),
    ListQuery::from_kind("apps/v1", "StatefulSet", &["status.readyReplicas"]),
    ListQuery::from_kind("apps/v1", "DaemonSet", &["status.numberReady"]),
];

/// Returns the list query for the kind of `name`, or `None` unless that is one of [`WORKLOADS`].
fn find_query(name: &ObjectName) -> Option<ListQuery<'static>> {
    WORKLOADS.into_iter().find(|query| name.group == "apps" && query.kind == name.kind)
}

/// Returns whether `name` is a Deployment, a StatefulSet or a DaemonSet.
pub fn is_workload(name: &ObjectName) -> bool {
    find_query(name).is_some()
}

/// Returns whether `name` is a workload, or a tool's resource or generator, which may deploy workloads.
pub fn leads_to_workloads(name: &ObjectName, settings: &Settings<'_>) -> bool {
    is_workload(name) || name.group.contains('.') && list_tool_kinds(settings).any(|kind| kind.is_kind_of(name))
}

/// Returns whether `object` is a workload that has a ready Pod, and is not terminating.
pub fn is_ready_workload(object: &Object<'_>) -> bool {
    is_workload(&ObjectName::from_object(object))
        && !object.is_terminating
        && ObjectView::new(object).satisfies(Some("status.readyReplicas > 0 || status.numberReady > 0"))
}

/// Gets the current state of the workload `name`.
pub fn get_workload(name: &ObjectName, resolver: &OwnerResolver<'_>) -> LookupResult<ObjectSnapshot> {
    let Some(query) = find_query(name) else { return LookupResult::NotFound(NotFoundReason::Kind) };
    resolver.lookups.get_object(query.api_version, name, query.fields)
}

/// Looks up the workload `name`, in a list if the request needs many.
pub fn find_workload(name: &ObjectName, resolver: &OwnerResolver<'_>) -> Option<ObjectSnapshot> {
    let query = find_query(name)?;
    resolver.lookups.find_object(query.api_version, name, query.fields).into_option()
}

/// The deletion graph that has only workloads and the tools' resources. An object that cannot be read is omitted.
pub struct WorkloadGraph<'g, 'a> {
    index: &'g StatefulObjectIndex<'a>,
    search: &'g CascadeSearch<'g, 'a>,
    /// Whether the workloads that an inventory or a manifest lists are looked up. Otherwise they are placeholders.
    reads_workloads: bool,
    by_owner_id: OnceCell<KeyedCache<Vec<ObjectSnapshot>>>,
}

impl<'g, 'a> WorkloadGraph<'g, 'a> {
    pub fn new(index: &'g StatefulObjectIndex<'a>, search: &'g CascadeSearch<'g, 'a>, reads_workloads: bool) -> Self {
        WorkloadGraph { index, search, reads_workloads, by_owner_id: OnceCell::new() }
    }

    /// Indexes all workloads by the owner ids of their ownership claims.
    fn index_workloads(&self) -> KeyedCache<Vec<ObjectSnapshot>> {
        let resolver = self.index.resolver;
        let by_owner_id: KeyedCache<Vec<ObjectSnapshot>> = KeyedCache::default();
        for query in &WORKLOADS {
            for workload in resolver.lookups.list_objects(query).into_option().unwrap_or_default().iter() {
                for claim in list_claims(&workload.to_object(), &resolver.settings) {
                    by_owner_id.push(&[&claim.id], workload.clone());
                }
            }
        }
        by_owner_id
    }

    /// Returns the objects of the Helm release that `resource` drives, if that takes no further release Secret.
    fn list_release_objects(&self, driven: &DrivenOwner, resource: &ObjectSnapshot) -> Option<Vec<ObjectSnapshot>> {
        driven.release.as_ref()?;
        if let Some(objects) = self.search.find_uninstalled_objects(driven, resource) {
            return Some(objects.to_vec());
        }
        let resolver = self.index.resolver;
        let tool = resolver.settings.find_tool_by_resource(resource.name())?;
        let entries = resolver.resources.get_inventory(tool, resource).filter(|entries| !entries.is_empty())?;
        Some(entries.iter().map(|entry| entry.to_placeholder()).collect())
    }
}

impl DeletionGraph for WorkloadGraph<'_, '_> {
    fn find_listed_object(&self, listed: &ObjectSnapshot) -> Option<ObjectSnapshot> {
        let name = listed.name();
        if is_workload(name) {
            return if self.reads_workloads { find_workload(name, self.index.resolver) } else { Some(listed.clone()) };
        }
        if !leads_to_workloads(name, &self.index.resolver.settings) {
            return None;
        }
        self.index.look_up_object(listed.api_version(), name).into_option()
    }

    fn list_dependents(&self, owner: &ObjectSnapshot) -> Vec<ObjectSnapshot> {
        let settings = &self.index.resolver.settings;
        if generators::find_definition(owner.name(), settings).is_none() {
            return Vec::new();
        }
        self.index.index_cascading_objects();
        let mut dependents = self.index.list_dependents(owner.name());
        dependents.retain(|dependent| leads_to_workloads(dependent.name(), settings));
        dependents
    }

    fn list_contents(&self, _: &ObjectSnapshot) -> Vec<ObjectSnapshot> {
        Vec::new()
    }

    fn list_driven_objects(&self, driven: &DrivenOwner, resource: &ObjectSnapshot) -> Vec<ObjectSnapshot> {
        let mut objects: Vec<ObjectSnapshot> = Vec::new();
        if let Some(listed) = self.list_release_objects(driven, resource) {
            objects.extend(listed.iter().filter_map(|listed| self.find_listed_object(listed)));
        } else {
            self.index.index_cascading_objects();
            objects.extend(self.index.list_by_owner_id(&driven.owner_id));
            objects.retain(|object| leads_to_workloads(object.name(), &self.index.resolver.settings));
            let by_owner_id = self.by_owner_id.get_or_init(|| self.index_workloads());
            objects.extend(by_owner_id.get(&[&driven.owner_id]).unwrap_or_default());
        }
        objects.retain(|object| !helm::has_keep_policy(&object.to_object()));
        objects
    }
}

/// The long-lived, ready workloads that one prune or upgrade deletes.
pub struct DeletedWorkloads {
    /// For each workload, the path from it up to the object whose delete cascades to it.
    pub paths: Vec<Vec<ObjectSnapshot>>,
    /// Whether their owner is retained, and is left without any workload.
    pub leaves_none: bool,
}
