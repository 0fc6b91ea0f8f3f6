//! Builds the graph from listed objects and Helm releases.

use std::collections::{HashMap, HashSet};

use ownership_guard::hand_over::NONE;
use ownership_guard::helm::{self, ManifestEntry, RELEASE_SECRET_PREFIX, Release, ReleaseId, ReleaseIndex};
use ownership_guard::text::sanitize_text;
use ownership_guard::{
    Crd, DataLoss, Inventory, Object, ObjectName, OwnerResolver, OwnerStatus, OwnershipClaim, RootOwner, Settings,
    get_data_size,
};

use super::implicit_owners::{
    StatefulSetIndex, find_crd_installer, find_implicit_parent, index_stateful_sets, may_be_applied_manually,
};
use super::{DataKindSet, ObjectNode, OwnerNode, OwnerRole, OwnershipGraph};
use crate::input::create_progress_bar;
use crate::source::{Kind, ObjectStore, list_field_managers};

/// The inputs from which a graph is built.
pub struct GraphInputs<'a> {
    pub store: &'a ObjectStore,
    pub releases: &'a ReleaseIndex,
    /// The served kinds, which map each CRD to the kind that it defines.
    pub kinds: &'a [Kind],
    pub settings: &'a Settings<'a>,
    pub resolver: &'a OwnerResolver<'a>,
}

struct GraphBuilder<'i, 'a> {
    inputs: &'i GraphInputs<'a>,
    graph: OwnershipGraph,
    /// The index of each owner by its id and its uid. Only a controller has a uid.
    owner_by_key: HashMap<(String, String), usize>,
    node_by_uid: HashMap<String, usize>,
    /// The nodes that have the owners of their implicit parent. No uninstall deletes them directly.
    implicitly_owned_nodes: HashSet<usize>,
    /// The index and the claim of each owner that belongs to a tool.
    tool_owners: Vec<(usize, OwnershipClaim<'a>)>,
}

impl OwnershipGraph {
    pub fn new(inputs: &GraphInputs<'_>) -> Self {
        let mut builder = GraphBuilder {
            inputs,
            graph: OwnershipGraph::default(),
            owner_by_key: HashMap::new(),
            node_by_uid: HashMap::new(),
            implicitly_owned_nodes: HashSet::new(),
            tool_owners: Vec::new(),
        };
        let inventories = builder.add_objects();
        builder.add_contents();
        for release in inputs.releases.iter() {
            builder.add_release(release);
        }
        for inventory in &inventories {
            builder.add_inventory(inventory);
        }
        builder.resolve_unlisted_owners();
        let mut graph = builder.graph;
        let names_without_node = graph.owners.iter().flat_map(|owner| &owner.listed_without_node);
        let names = graph.nodes.iter().map(|node| &node.name).chain(names_without_node);
        graph.data_kinds = DataKindSet::new(names, inputs.settings);
        graph
    }
}

impl<'a> GraphBuilder<'_, 'a> {
    /// Adds a node for each object, with its owners and its dependents. Returns the inventories of the tools' resources.
    fn add_objects(&mut self) -> Vec<Inventory<'a>> {
        let store = self.inputs.store;
        let resolver = self.inputs.resolver;
        let release_by_storage: HashMap<_, _> = self
            .inputs
            .releases
            .iter()
            .map(|release| ((&*release.storage_namespace, &*release.id.name), &release.id))
            .collect();
        let stateful_sets = index_stateful_sets(store);
        let mut inventories = Vec::new();
        let mut references = Vec::new();
        let mut implicit_parents = Vec::new();
        let progress_bar = create_progress_bar(None, "{human_pos} objects mapped");
        for object in progress_bar.wrap_iter(store.objects()) {
            let node = self.graph.nodes.len();
            let name = ObjectName::from_object(&object);
            if let Some(parent) = find_implicit_parent(&object, &stateful_sets, store) {
                implicit_parents.push((ObjectName::from_object(&parent), node));
            }
            let release_id = get_release_name(&object)
                .and_then(|name| release_by_storage.get(&(&*object.namespace, &*name)).copied());
            let owners = match release_id.and_then(|id| self.insert_release_owner(id)) {
                Some(release) => {
                    self.graph.owners[release].release_secrets.push(node);
                    vec![release]
                }
                None => self.insert_object_owners(&object, &stateful_sets, node),
            };
            for &owner in &owners {
                self.graph.owners[owner].objects.push(node);
            }
            let is_unowned = owners.iter().all(|owner| self.graph.owners[*owner].role == OwnerRole::Unowned);
            let is_disposable = is_unowned && !may_be_applied_manually(&object);
            inventories.extend(Inventory::from_resource(&object, resolver));
            references.extend(object.owner_references.iter().map(|reference| (reference.uid.to_string(), node)));
            if !object.uid.is_empty() {
                self.node_by_uid.insert(object.uid.to_string(), node);
            }
            self.graph.node_by_name.insert(name.clone(), node);
            let data_loss =
                DataLoss::from_object(&object, resolver).map(|loss| Box::new((loss, get_data_size(&object))));
            self.graph.nodes.push(ObjectNode { name, owners, data_loss, is_disposable, ..ObjectNode::default() });
        }
        for (parent_name, child) in implicit_parents {
            let Some(index) = self.graph.find_node(&parent_name) else { continue };
            let parent = &mut self.graph.nodes[index];
            if parent.name.has_kind("Service") {
                parent.dependents.push(child);
            } else if parent.name.has_kind("PersistentVolumeClaim") {
                parent.volume = Some(child);
            } else {
                parent.pvcs.push(child);
            }
        }
        for (uid, dependent) in references {
            if let Some(&parent) = self.node_by_uid.get(&uid) {
                self.graph.nodes[parent].dependents.push(dependent);
            }
        }
        inventories
    }

    /// Returns the indices of the owners of `object`, whose index is `node`. An object without an owner of its own
    /// belongs to the release that installed it as a CRD, or to the owners of its implicit parent.
    fn insert_object_owners(
        &mut self,
        object: &Object<'_>,
        stateful_sets: &StatefulSetIndex<'a>,
        node: usize,
    ) -> Vec<usize> {
        let resolver = self.inputs.resolver;
        let mut owners = resolver.resolve_root_owners(object, list_field_managers);
        if has_no_real_owner(&owners) {
            if let Some(installer) = find_crd_installer(object, self.inputs.releases)
                && let Some(release) = self.insert_release_owner(&installer.id)
            {
                self.graph.owners[release].chart_crds.push(node);
                return vec![release];
            }
            let mut next_parent = find_implicit_parent(object, stateful_sets, self.inputs.store);
            while let Some(parent) = next_parent.filter(|_| has_no_real_owner(&owners)) {
                self.implicitly_owned_nodes.insert(node);
                owners = resolver.resolve_root_owners(&parent, list_field_managers);
                next_parent = find_implicit_parent(&parent, stateful_sets, self.inputs.store);
            }
        }
        owners.into_iter().map(|owner| self.insert_root_owner(owner)).collect()
    }

    /// Adds each node to the contents of its Namespace and of its CRD.
    fn add_contents(&mut self) {
        let nodes = &mut self.graph.nodes;
        let namespace_by_name = index_nodes_by_name(nodes, "Namespace");
        let crd_by_name = index_nodes_by_name(nodes, Crd::KIND);
        let mut crd_by_kind = HashMap::new();
        for kind in self.inputs.kinds {
            if let Some(&crd) = crd_by_name.get(&format!("{}.{}", kind.plural, kind.group())) {
                crd_by_kind.insert((kind.group(), &*kind.kind), crd);
            }
        }
        for node in 0..nodes.len() {
            let name = &nodes[node].name;
            let namespace = namespace_by_name.get(&name.namespace).copied();
            let crd = crd_by_kind.get(&(&*name.group, &*name.kind)).copied();
            for container in [namespace, crd].into_iter().flatten() {
                nodes[container].contents.push(node);
            }
        }
    }

    /// Returns the index of `owner`, which is added if it is new.
    fn insert_root_owner(&mut self, owner: RootOwner<'a>) -> usize {
        match owner {
            RootOwner::Tool(claim) => self.insert_tool_owner(claim),
            RootOwner::Controller { identity, uid, is_built_in_kind } => {
                let role = if is_built_in_kind { OwnerRole::Workload } else { OwnerRole::Operator };
                self.insert_owner(&format!("controller:{identity}"), &uid, &identity, role)
            }
            RootOwner::Certificate(name) => {
                let title = format!("cert-manager Certificate {name}");
                self.insert_owner(&format!("cert-manager:{name}"), "", &title, OwnerRole::Operator)
            }
            RootOwner::Kubernetes => self.insert_owner("kubernetes", "", "Kubernetes", OwnerRole::Kubernetes),
            RootOwner::Unowned => self.insert_owner(NONE, "", "no owner", OwnerRole::Unowned),
        }
    }

    /// Returns the index of the owner with `id` and `uid`, which is added with `title` and `role` if it is new.
    fn insert_owner(&mut self, id: &str, uid: &str, title: &str, role: OwnerRole) -> usize {
        let next_index = self.graph.owners.len();
        let index = *self.owner_by_key.entry((id.to_owned(), uid.to_owned())).or_insert(next_index);
        if index == next_index {
            self.graph.owners.push(OwnerNode {
                id: sanitize_text(id),
                title: sanitize_text(title),
                role,
                ..OwnerNode::default()
            });
        }
        index
    }

    /// Returns the index of the owner that `claim` names, which is added if it is new.
    fn insert_tool_owner(&mut self, claim: OwnershipClaim<'a>) -> usize {
        if let Some(index) = self.find_tool_owner(&claim.id) {
            return index;
        }
        let role = if claim.definition.requires == Some(helm::TOOL) { OwnerRole::Driver } else { OwnerRole::Tool };
        let index = self.graph.owners.len();
        self.graph.owners.push(OwnerNode {
            id: sanitize_text(&claim.id),
            title: claim.format_title(),
            role,
            ..OwnerNode::default()
        });
        self.owner_by_key.insert((claim.id.clone(), String::new()), index);
        self.graph.owner_by_id.insert(claim.id.clone(), index);
        self.tool_owners.push((index, claim));
        index
    }

    /// Returns the index of the owner `id` that has no uid, if it has been added.
    fn find_tool_owner(&self, id: &str) -> Option<usize> {
        self.owner_by_key.get(&(id.to_owned(), String::new())).copied()
    }

    /// Returns the index of the Helm release `id`, or `None` if the settings disable Helm's definition.
    fn insert_release_owner(&mut self, id: &ReleaseId) -> Option<usize> {
        let claim = OwnershipClaim::from_owner_id(&id.to_owner_id(), self.inputs.settings)?;
        Some(self.insert_tool_owner(claim))
    }

    /// Adds `names` to the objects that `owner` lists, and marks `owner` as existing.
    fn add_listed_objects(&mut self, owner: usize, names: impl Iterator<Item = ObjectName>) {
        for name in names {
            match self.graph.find_node(&name) {
                Some(node) => self.graph.owners[owner].listed.push(node),
                None => self.graph.owners[owner].listed_without_node.push(name),
            }
        }
        self.graph.owners[owner].state = OwnerStatus::Exists.as_str();
    }

    fn add_release(&mut self, release: &Release) {
        let Some(owner) = self.insert_release_owner(&release.id) else { return };
        self.add_listed_objects(
            owner,
            release.get_current_revision().objects.iter().map(ManifestEntry::to_object_name),
        );
        let deleted = release.latest.objects.iter().filter(|entry| !entry.is_retained_on_uninstall());
        self.graph.owners[owner].deleted_on_uninstall =
            deleted.filter_map(|entry| self.graph.find_node(&entry.to_object_name())).collect();
    }

    /// Links the owner of `inventory` to its objects, its Helm releases, its resource and its parents.
    fn add_inventory(&mut self, inventory: &Inventory<'a>) {
        let owner = self.insert_inventory_owner(inventory);
        self.add_listed_objects(owner, inventory.objects.iter().map(|(_, name)| name.clone()));
        for id in &inventory.releases {
            let Some(release) = self.find_tool_owner(&id.to_owner_id()) else { continue };
            self.graph.owners[release].parents.push(owner);
            self.graph.owners[owner].driven_releases.push(release);
        }
        let Some(resource) = self.graph.find_node(&inventory.resource) else { return };
        let is_parent = |parent: &usize| *parent != owner && self.graph.owners[*parent].role.is_real_owner();
        self.graph.owners[owner].parents = self.graph.list_direct_owners(resource).filter(is_parent).collect();
        self.graph.owners[owner].resource = Some(resource);
        self.graph.owner_by_resource.insert(resource, owner);
    }

    /// Returns the index of the owner of `inventory`. Argo CD identifies an Application outside its own namespace as
    /// `namespace_name`, so that id is used if a claim has it, or if another resource already has the short id.
    fn insert_inventory_owner(&mut self, inventory: &Inventory<'a>) -> usize {
        let short_claim = &inventory.owner;
        let ObjectName { namespace, name, .. } = &inventory.resource;
        let qualified_id = format!("{}:{namespace}_{name}", short_claim.definition.tool);
        let is_short_id_used =
            self.find_tool_owner(&short_claim.id).is_some_and(|owner| self.graph.owners[owner].resource.is_some());
        if (is_short_id_used || self.find_tool_owner(&qualified_id).is_some())
            && let Some(qualified_claim) = OwnershipClaim::from_owner_id(&qualified_id, self.inputs.settings)
        {
            return self.insert_tool_owner(qualified_claim);
        }
        self.insert_tool_owner(short_claim.clone())
    }

    /// Sets the state of the owners for which neither a release Secret nor a resource was listed.
    fn resolve_unlisted_owners(&mut self) {
        for (index, claim) in &self.tool_owners {
            let owner = &mut self.graph.owners[*index];
            if owner.state.is_empty() {
                let status = self.inputs.resolver.get_owner_existence(claim);
                owner.state = status.as_str();
                // Without a manifest, only the claims indicate what an uninstall deletes.
                if status != OwnerStatus::Absent {
                    owner.deleted_on_uninstall = owner.objects.clone();
                    owner.deleted_on_uninstall.retain(|node| !self.implicitly_owned_nodes.contains(node));
                }
            }
        }
        for ((_, uid), index) in &self.owner_by_key {
            let owner = &mut self.graph.owners[*index];
            if owner.state.is_empty() {
                owner.resource = self.node_by_uid.get(uid).copied();
                let status = if owner.resource.is_some() { OwnerStatus::Exists } else { OwnerStatus::Unverifiable };
                owner.state = status.as_str();
            }
        }
    }
}

fn has_no_real_owner(owners: &[RootOwner<'_>]) -> bool {
    matches!(owners, [RootOwner::Unowned | RootOwner::Kubernetes])
}

/// Returns the indices of the `nodes` of the cluster-scoped kind `kind`, by name.
fn index_nodes_by_name(nodes: &[ObjectNode], kind: &str) -> HashMap<String, usize> {
    let matching = nodes.iter().enumerate().filter(|(_, node)| node.name.has_kind(kind));
    matching.map(|(index, node)| (node.name.name.clone(), index)).collect()
}

/// Returns the name of the Helm release, if `object` is a release Secret.
fn get_release_name(object: &Object<'_>) -> Option<String> {
    if !object.name.starts_with(RELEASE_SECRET_PREFIX) {
        return None;
    }
    object.labels.get("name").map(String::from)
}
