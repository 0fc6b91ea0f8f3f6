//! The ownership graph of many objects, and the objects that a delete cascades to.

mod build;
mod data_kind_set;
mod deletion;
mod deletion_impact;
mod implicit_owners;
mod summary;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use build::GraphInputs;
pub use data_kind_set::DataKindSet;
pub use deletion_impact::{GraphImpact, KEPT_BY_HELM, LossReport, RetainedGroup, UNPROTECTED};
pub use ownership_guard::{CERTIFICATE_ANNOTATION, get_certificate_name};
use ownership_guard::{Crd, DataLoss, ObjectName};
pub use summary::{KindGroup, OwnerGroup};

/// Objects and their owners, which refer to each other by their indices in `nodes` and `owners`.
#[derive(Default)]
pub struct OwnershipGraph {
    pub nodes: Vec<ObjectNode>,
    pub owners: Vec<OwnerNode>,
    node_by_name: HashMap<ObjectName, usize>,
    /// The owners that claims name, by owner id.
    owner_by_id: HashMap<String, usize>,
    /// The owner that each node of a tool's resource represents.
    owner_by_resource: HashMap<usize, usize>,
    pub data_kinds: DataKindSet,
}

/// An object in the graph.
#[derive(Default)]
pub struct ObjectNode {
    pub name: ObjectName,
    /// The owners that claim the object, or else its root owner. It is never empty.
    owners: Vec<usize>,
    /// The objects whose owner references name this one.
    dependents: Vec<usize>,
    /// The objects in a Namespace or a CRD.
    pub contents: Vec<usize>,
    /// The PVCs of a StatefulSet.
    pvcs: Vec<usize>,
    /// Whether the object has no owner and a program has created it, so that its delete affects no user.
    is_disposable: bool,
    /// The PersistentVolume that is bound to a PVC.
    pub volume: Option<usize>,
    /// The data that its delete destroys, and the size of that data if the object states one.
    pub data_loss: Option<Box<(DataLoss, Option<String>)>>,
}

/// The CRDs and Namespaces that an owner's objects need. The keys are the owner of those containers, and then the
/// namespace of the dependent objects, which is empty for cluster-scoped ones.
pub type DependencyIndex<'g> = BTreeMap<usize, BTreeMap<&'g str, BTreeSet<usize>>>;

impl ObjectNode {
    /// Returns whether the object is a Namespace or a CRD.
    pub fn is_container(&self) -> bool {
        self.name.has_kind("Namespace") || self.name.has_kind(Crd::KIND)
    }
}

/// The category of an owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OwnerRole {
    /// A release or a resource of a deploy tool.
    #[default]
    Tool,
    /// A resource that owns its objects through the Helm release that it drives.
    Driver,
    /// An unclaimed object of a custom kind that controls other objects.
    Operator,
    /// An unclaimed object of a built-in kind that controls other objects.
    Workload,
    /// The pseudo-owner of the objects that Kubernetes creates for its own use.
    Kubernetes,
    /// The pseudo-owner of the objects without an owner.
    Unowned,
}

impl OwnerRole {
    /// Returns `false` for the two pseudo-owners.
    pub fn is_real_owner(self) -> bool {
        !matches!(self, OwnerRole::Kubernetes | OwnerRole::Unowned)
    }
}

/// An owner in the graph.
#[derive(Default)]
pub struct OwnerNode {
    /// The owner id, which a hand-over uses.
    pub id: String,
    pub title: String,
    pub role: OwnerRole,
    /// Whether the owner exists, as it appears in the output.
    pub state: &'static str,
    /// The owners of this owner.
    pub parents: Vec<usize>,
    /// The objects that it owns, directly or through owner references.
    pub objects: Vec<usize>,
    /// The objects that its manifest or inventory lists, regardless of their current owner.
    pub listed: Vec<usize>,
    /// The entries of its manifest or inventory that have no node.
    pub listed_without_node: Vec<ObjectName>,
    /// The release Secrets of a Helm release.
    pub release_secrets: Vec<usize>,
    /// The CRDs that a Helm release has installed from its chart's `crds/`.
    pub chart_crds: Vec<usize>,
    /// The Helm releases that it drives.
    driven_releases: Vec<usize>,
    /// The node of the resource that represents it.
    pub resource: Option<usize>,
    /// For an owner without a resource: the objects that its uninstall deletes, or else those that it claims.
    deleted_on_uninstall: Vec<usize>,
}

impl OwnershipGraph {
    /// Returns the index of the object `name`. An entry of a custom kind may have a namespace although the kind is
    /// cluster-scoped, so the name is also tried without it.
    pub fn find_node(&self, name: &ObjectName) -> Option<usize> {
        self.node_by_name.get(name).or_else(|| self.node_by_name.get(&name.without_namespace())).copied()
    }

    /// Returns the index of the owner `id`, if a claim names it.
    pub fn find_owner(&self, id: &str) -> Option<usize> {
        self.owner_by_id.get(id).copied()
    }

    /// Returns the owners of `node` except drivers: for example its Helm release, but not the HelmRelease.
    pub fn list_direct_owners(&self, node: usize) -> impl Iterator<Item = usize> {
        self.nodes[node].owners.iter().copied().filter(|owner| self.owners[*owner].role != OwnerRole::Driver)
    }

    /// Returns the direct owners of `node` that its delete affects.
    pub fn list_affected_owners(&self, node: usize) -> impl Iterator<Item = usize> {
        let is_needed = !self.nodes[node].is_disposable || self.nodes[node].data_loss.is_some();
        self.list_direct_owners(node)
            .filter(move |owner| is_needed && self.owners[*owner].role != OwnerRole::Kubernetes)
    }

    /// Returns those of `nodes` whose delete affects only owners other than `owner` and its descendants.
    pub fn filter_foreign_nodes(&self, nodes: &[usize], owner: usize) -> Vec<usize> {
        let mut is_foreign_by_owner: HashMap<usize, bool> = HashMap::new();
        let mut is_foreign = |other: usize| {
            *is_foreign_by_owner
                .entry(other)
                .or_insert_with(|| other != owner && !self.list_ancestors(other).contains(&owner))
        };
        let mut foreign_nodes = Vec::new();
        for &node in nodes {
            let mut affected_owners = self.list_affected_owners(node).peekable();
            if Some(node) != self.owners[owner].resource
                && affected_owners.peek().is_some()
                && affected_owners.all(&mut is_foreign)
            {
                foreign_nodes.push(node);
            }
        }
        foreign_nodes
    }

    /// Returns the first parent of `owner`, the first parent of that one, and so on. No owner is repeated.
    pub fn list_ancestors(&self, owner: usize) -> Vec<usize> {
        let mut ancestors = Vec::new();
        let mut visited = BTreeSet::from([owner]);
        let mut child = owner;
        while let Some(&parent) = self.owners[child].parents.iter().find(|parent| !visited.contains(parent)) {
            visited.insert(parent);
            ancestors.push(parent);
            child = parent;
        }
        ancestors
    }

    /// Returns, for each owner index, the other owners' CRDs and Namespaces that contain its objects. Only the objects
    /// whose node index satisfies `is_in_scope` count.
    pub fn compute_dependencies(&self, is_in_scope: impl Fn(usize) -> bool) -> Vec<DependencyIndex<'_>> {
        let mut by_owner: Vec<DependencyIndex<'_>> = vec![DependencyIndex::new(); self.owners.len()];
        for (container, node) in self.nodes.iter().enumerate() {
            for provider in self.list_direct_owners(container).filter(|owner| self.owners[*owner].role.is_real_owner())
            {
                for &contained in node.contents.iter().filter(|contained| is_in_scope(**contained)) {
                    let namespace = &*self.nodes[contained].name.namespace;
                    for consumer in self.list_affected_owners(contained).filter(|consumer| *consumer != provider) {
                        by_owner[consumer].entry(provider).or_default().entry(namespace).or_default().insert(container);
                    }
                }
            }
        }
        by_owner
    }
}
