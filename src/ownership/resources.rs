//! Lookups of the resources that represent owners, such as Kustomizations and Applications.

use std::rc::Rc;

use super::argocd_clusters::{self, RegisteredClusters};
use super::claims::OwnershipClaim;
use super::inventory::{DrivenOwner, InventoryEntry};
use super::placement::{ReleaseKey, get_remote_cluster, list_active_release_keys};
use crate::cluster::{LookupClient, ObjectList};
use crate::definitions::{ReleaseKind, ResourceKind, ToolDefinition};
use crate::domain::requirements::KindRead;
use crate::expr::ObjectView;
use crate::model::cluster::{ListQuery, LookupResult, NotFoundReason};
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::settings::Settings;
use crate::util::cache::KeyedCache;
use crate::util::collections::NameIndex;
use crate::util::limits;

/// The cluster that a resource deploys to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TargetCluster {
    Local,
    Remote,
    Unknown,
}

/// The entries of an inventory, and an index of them by `metadata.name`.
type IndexedInventory = (Rc<[InventoryEntry]>, Rc<NameIndex>);

/// Reads the tools' resources, and caches their parsed inventories.
pub struct ToolResources<'a> {
    lookups: Rc<LookupClient<'a>>,
    settings: Settings<'a>,
    fields_by_kind: KeyedCache<&'static [&'static str]>,
    inventories: KeyedCache<Option<IndexedInventory>>,
    /// Resources by the name of an index and a key: a driven owner's id, a release key, or a listed object's name.
    indexes: KeyedCache<Vec<ObjectSnapshot>>,
    /// The number of searches without an index, for each tool and object kind.
    text_search_counts: KeyedCache<usize>,
}

impl<'a> ToolResources<'a> {
    pub fn new(lookups: Rc<LookupClient<'a>>, settings: Settings<'a>) -> Self {
        ToolResources {
            lookups,
            settings,
            fields_by_kind: KeyedCache::default(),
            inventories: KeyedCache::default(),
            indexes: KeyedCache::default(),
            text_search_counts: KeyedCache::default(),
        }
    }

    /// Returns the read that a rule must declare in order to list `kind`.
    pub fn build_read<'s>(kind: ResourceKind<'s>, settings: &Settings<'_>) -> KindRead<'s> {
        KindRead::list(ListQuery::from_kind(kind.api_version, kind.kind, settings.build_field_masks(kind)))
    }

    /// Returns the list query for `kind`, with the fields that its definitions read.
    pub fn build_query<'k>(&self, kind: ResourceKind<'k>) -> ListQuery<'k> {
        let fields = self
            .fields_by_kind
            .get_or_insert_with(&[kind.api_version, kind.kind], || self.settings.build_field_masks(kind));
        ListQuery::from_kind(kind.api_version, kind.kind, fields)
    }

    /// Lists every resource of `tool`.
    pub fn list_all(&self, tool: &ToolDefinition<'_>) -> LookupResult<ObjectList> {
        tool.resource.map_or(LookupResult::NotFound(NotFoundReason::Kind), |kind| {
            self.lookups.list_objects(&self.build_query(kind))
        })
    }

    /// Gets the current state of the resource `name`, with the fields that its definitions read.
    pub fn get(&self, api_version: &str, name: &ObjectName) -> LookupResult<ObjectSnapshot> {
        self.lookups.get_object(
            api_version,
            name,
            self.build_query(ResourceKind { api_version, kind: &name.kind }).fields,
        )
    }

    /// Gets the resource that `claim` names. If the claim has no namespace and several resources have that name, the
    /// one that lists `object` is preferred.
    pub fn find_by_claim(
        &self,
        claim: &OwnershipClaim<'_>,
        object: Option<&ObjectName>,
    ) -> LookupResult<ObjectSnapshot> {
        let Some(ResourceKind { api_version, kind }) = claim.definition.resource else {
            return LookupResult::NotFound(NotFoundReason::Kind);
        };
        if let Some(name) = claim.get_resource_name() {
            return self.get(api_version, &name);
        }
        let may_list_object = |resource: &ObjectSnapshot| {
            object.is_none_or(|object| self.lists_object(claim.definition, resource, object) != Some(false))
        };
        self.lookups.list_objects(&ListQuery::from_kind(api_version, kind, &[])).and_then(|listing| {
            let mut fallback = LookupResult::NotFound(NotFoundReason::Object);
            for listed in listing
                .iter()
                .filter(|listed| claim.matches_resource(listed.name()))
                .take(limits::MAX_SAME_NAME_CANDIDATES)
            {
                match self.get(api_version, listed.name()) {
                    LookupResult::Found(found) if may_list_object(&found) => return LookupResult::Found(found),
                    LookupResult::NotFound(_) => {}
                    result => fallback = result,
                }
            }
            fallback
        })
    }

    /// Returns the inventory of `resource`, or `None` if it has no readable inventory.
    pub fn get_inventory(&self, tool: &ToolDefinition<'_>, resource: &ObjectSnapshot) -> Option<Rc<[InventoryEntry]>> {
        self.get_indexed_inventory(tool, resource).map(|(entries, _)| entries)
    }

    fn get_indexed_inventory(&self, tool: &ToolDefinition<'_>, resource: &ObjectSnapshot) -> Option<IndexedInventory> {
        let name = resource.name();
        let object = resource.to_object();
        // A list and a get may return different versions of one resource.
        self.inventories.get_or_insert_with(&[tool.tool, &name.namespace, &name.name, &object.resource_version], || {
            let entries = InventoryEntry::parse_inventory(tool, &object)?;
            let by_name = NameIndex::new(entries.len(), &|index| Some(&entries.get(index)?.name.name));
            Some((entries.into(), by_name.into()))
        })
    }

    /// Returns whether `resource` lists `object`. Returns `None` if its inventory is unreadable or incomplete, or if
    /// only the manifest of its Helm release has that information.
    pub fn lists_object(
        &self,
        tool: &ToolDefinition<'_>,
        resource: &ObjectSnapshot,
        object: &ObjectName,
    ) -> Option<bool> {
        let complete_when = tool.inventory.filter(|inventory| !inventory.release)?.complete_when;
        if self.has_entry(tool, resource, object)? {
            return Some(true);
        }
        let is_complete = complete_when.is_none() || ObjectView::new(&resource.to_object()).satisfies(complete_when);
        is_complete.then_some(false)
    }

    /// Returns whether the inventory of `resource` has `object`, or `None` if it has no readable inventory.
    fn has_entry(&self, tool: &ToolDefinition<'_>, resource: &ObjectSnapshot, object: &ObjectName) -> Option<bool> {
        let (entries, by_name) = self.get_indexed_inventory(tool, resource)?;
        let indices = by_name.find_indices(&object.name, &|index| Some(&entries.get(index)?.name.name));
        Some(indices.iter().filter_map(|index| entries.get(*index)).any(|entry| entry.name.refers_to(object)))
    }

    /// Returns the resources of `tool` that deploy to this cluster and have `object` in their inventory.
    pub fn find_by_inventory_entry(
        &self,
        tool: &ToolDefinition<'_>,
        object: &ObjectName,
    ) -> LookupResult<Vec<ObjectSnapshot>> {
        self.list_all(tool).map(|listing| {
            let mut candidates = self.find_inventory_candidates(tool, &listing, object);
            candidates.retain(|resource| {
                self.has_entry(tool, resource, object) == Some(true)
                    && self.get_target_cluster(&resource.to_object()) != TargetCluster::Remote
            });
            candidates
        })
    }

    /// Returns a superset of the resources in `listing` that list `object`. The first objects of a kind are searched for
    /// in the text, which is fastest for one. Further objects use an index, so that many do not take quadratic time.
    fn find_inventory_candidates(
        &self,
        tool: &ToolDefinition<'_>,
        listing: &ObjectList,
        object: &ObjectName,
    ) -> Vec<ObjectSnapshot> {
        let index_name = [tool.tool, " ", &object.kind].concat();
        let search_count = self.text_search_counts.get(&[&index_name]).unwrap_or(0);
        if search_count < limits::MAX_SEARCHES_BEFORE_INDEX {
            self.text_search_counts.set(&[&index_name], search_count + 1);
            // Flux escapes a colon in a name.
            let prefix = object.name.split(':').next().unwrap_or_default();
            return listing.iter().filter(|resource| resource.contains_text(prefix)).cloned().collect();
        }
        let list_keys = |resource: &ObjectSnapshot| self.list_entry_keys(tool, resource, &object.kind);
        let key = [&object.namespace, "/", &object.name].concat();
        self.query_index(&index_name, listing, &list_keys, key.trim_start_matches('/'))
    }

    /// Returns both `namespace/name` and `name` for each entry of `kind` in the inventory of `resource`, because an
    /// entry may have a namespace although its kind is cluster-scoped.
    fn list_entry_keys(&self, tool: &ToolDefinition<'_>, resource: &ObjectSnapshot, kind: &str) -> Vec<String> {
        let mut keys = Vec::new();
        if resource.contains_text(kind)
            && let Some(entries) = self.get_inventory(tool, resource)
        {
            for entry in entries.iter().filter(|entry| entry.name.kind == kind) {
                keys.push([&entry.name.namespace, "/", &entry.name.name].concat());
                keys.push(entry.name.name.clone());
            }
        }
        keys
    }

    /// Returns whether `resource` deploys to the local cluster or to a remote one.
    pub fn get_target_cluster(&self, resource: &Object<'_>) -> TargetCluster {
        let Some((cluster, part)) = get_remote_cluster(resource, &self.settings) else { return TargetCluster::Local };
        if part.resolve.is_none() {
            return TargetCluster::Remote;
        }
        match RegisteredClusters::from_cluster_secrets(&self.lookups) {
            LookupResult::Found(clusters) if clusters.get_server_url(&cluster) == Some(argocd_clusters::IN_CLUSTER) => {
                TargetCluster::Local
            }
            LookupResult::Error(_) => TargetCluster::Unknown,
            _ => TargetCluster::Remote,
        }
    }

    /// Lists the resources of `tool` that drive the owner `owner_id`. The result may be stale.
    pub fn list_drivers(&self, tool: &ToolDefinition<'_>, owner_id: &str) -> LookupResult<Vec<ObjectSnapshot>> {
        let list_owner_ids = |resource: &ObjectSnapshot| {
            DrivenOwner::list_for_resource(tool, &resource.to_object(), &self.settings)
                .into_iter()
                .map(|driven| driven.owner_id)
                .collect()
        };
        self.list_all(tool).map(|listing| self.query_index(tool.tool, &listing, &list_owner_ids, owner_id))
    }

    /// Lists the resources of the kind `definition` that have the active release key `key`. The result may be stale.
    pub fn list_by_release_key(
        &self,
        definition: &ReleaseKind<'_>,
        api_version: &str,
        key: &ReleaseKey,
    ) -> Vec<ObjectSnapshot> {
        let kind = definition.to_resource_kind(api_version);
        // Every Helm run asks for each tool, of which a cluster serves few, and field masks take long to build.
        if !self.lookups.may_list(api_version, kind.kind) {
            return Vec::new();
        }
        let listing = self.lookups.list_objects(&self.build_query(kind)).into_option().unwrap_or_default();
        let list_keys = |resource: &ObjectSnapshot| {
            list_active_release_keys(definition, &resource.to_object()).iter().map(ReleaseKey::to_index_key).collect()
        };
        self.query_index(definition.kind, &listing, &list_keys, &key.to_index_key())
    }

    /// Gets the current state of the resource `listed`, and returns it if it still has the active release key `key`.
    pub fn confirm_release_key(
        &self,
        definition: &ReleaseKind<'_>,
        listed: &ObjectSnapshot,
        key: &ReleaseKey,
    ) -> Option<ObjectSnapshot> {
        let current = self.get(listed.api_version(), listed.name()).into_option()?;
        list_active_release_keys(definition, &current.to_object()).contains(key).then_some(current)
    }

    /// Returns the resources that currently drive the Helm release `name` whose release Secrets are in `namespace`,
    /// each with its tool.
    pub fn list_active_drivers(&self, namespace: &str, name: &str) -> Vec<(&'a ToolDefinition<'a>, ObjectSnapshot)> {
        let key = ReleaseKey::from_storage(namespace, name);
        let mut drivers = Vec::new();
        for tool in self.settings.list_tools().filter(|tool| tool.drives_helm() && !tool.is_for_any_cluster()) {
            let Some(kind) = tool.resource else { continue };
            for definition in
                self.settings.list_release_kinds().filter(|definition| definition.kind == kind.get_qualified_kind())
            {
                for listed in self.list_by_release_key(definition, kind.api_version, &key) {
                    if let Some(current) = self.confirm_release_key(definition, &listed, &key) {
                        drivers.push((tool, current));
                    }
                }
            }
        }
        drivers
    }

    /// Returns the resources in `listing` for which `list_keys` returns `key`. The first query of `index_name` builds
    /// that index.
    fn query_index(
        &self,
        index_name: &str,
        listing: &ObjectList,
        list_keys: &dyn Fn(&ObjectSnapshot) -> Vec<String>,
        key: &str,
    ) -> Vec<ObjectSnapshot> {
        // The empty entry under `index_name` alone marks the index as built.
        self.indexes.get_or_insert_with(&[index_name], || {
            for resource in listing.iter() {
                for resource_key in list_keys(resource) {
                    self.indexes.push(&[index_name, &resource_key], resource.clone());
                }
            }
            Vec::new()
        });
        self.indexes.get(&[index_name, key]).unwrap_or_default()
    }
}
