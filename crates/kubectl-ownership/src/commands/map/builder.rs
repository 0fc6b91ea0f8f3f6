//! Builds the map from the ownership graph.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use ownership_guard::text::sanitize_text;
use ownership_guard::{Crd, ObjectName, describe_usage};

use super::model::{ContainerEntry, Dependency, KindNames, NamespaceUsage, OwnerEntry, OwnershipMap, RankedDelete};
use crate::commands::impact::{DeletionReport, ImpactAnalyzer};
use crate::findings::protection::Protection;
use crate::graph::{DependencyIndex, OwnerRole, OwnershipGraph};

/// Owners that are nested deeper are shown at this depth.
const MAX_DEPTH: usize = 20;

/// The Namespaces whose delete the API server always rejects.
const UNDELETABLE_NAMESPACES: [&str; 3] = ["default", "kube-public", "kube-system"];

/// Builds the map of the objects for which `is_in_scope` returns true.
pub(super) struct MapBuilder<'a> {
    pub analyzer: &'a ImpactAnalyzer<'a>,
    pub graph: &'a OwnershipGraph,
    pub is_in_scope: &'a dyn Fn(&ObjectName) -> bool,
}

impl MapBuilder<'_> {
    /// Returns the map of `cluster`. Owners without an object in scope are listed only with `includes_empty_owners`.
    pub fn build_map(&self, cluster: String, includes_empty_owners: bool) -> OwnershipMap {
        let graph = self.graph;
        let dependencies = graph.compute_dependencies(|node| self.is_node_in_scope(node));
        let mut owners: Vec<OwnerEntry> = Vec::new();
        let mut ranking: Vec<RankedDelete> = Vec::new();
        let mut retentions: BTreeMap<usize, Protection> = BTreeMap::new();
        for (owner_index, depth) in sort_depth_first(graph, self.select_owners(includes_empty_owners)) {
            let entry = self.build_owner_entry(owner_index, depth, &dependencies[owner_index]);
            // The release of a HelmRelease has the same impact as that resource, and would be listed twice.
            let parents = &graph.owners[owner_index].parents;
            let is_managed_release = parents.iter().any(|parent| graph.owners[*parent].role == OwnerRole::Driver);
            if entry.impact.is_destructive() && !is_managed_release {
                ranking.push(RankedDelete::Owner(owners.len()));
            }
            self.collect_retentions(owner_index, &entry.impact, &mut retentions);
            owners.push(entry);
        }
        let containers = self.list_containers();
        for (index, container) in containers.iter().enumerate() {
            if container.impact.is_destructive() {
                ranking.push(RankedDelete::Container(index));
            }
        }
        ranking.sort_by_key(|entry| match *entry {
            RankedDelete::Owner(index) => Reverse(owners[index].impact.severity),
            RankedDelete::Container(index) => Reverse(containers[index].impact.severity),
        });

        let mut kubernetes_nodes: Vec<usize> = Vec::new();
        let mut unowned_nodes: Vec<usize> = Vec::new();
        let mut unowned_dependencies = DependencyIndex::new();
        for (owner_index, owner) in graph.owners.iter().enumerate() {
            if owner.role == OwnerRole::Kubernetes {
                kubernetes_nodes.extend(self.list_nodes_in_scope(owner_index));
            } else if !self.is_tree_owner(owner_index) {
                unowned_nodes.extend(self.list_nodes_in_scope(owner_index));
                merge_dependencies(&mut unowned_dependencies, &dependencies[owner_index]);
            }
        }

        let data_nodes = (0..graph.nodes.len()).filter(|node| graph.nodes[*node].data_loss.is_some());
        OwnershipMap {
            cluster,
            time: self.analyzer.sources.resolver.now(),
            destructive_owners: ranking.iter().filter_map(RankedDelete::as_owner_index).collect(),
            ranking,
            irreplaceable: self
                .analyzer
                .list_losses(data_nodes.filter(|node| self.is_node_in_scope(*node)), &retentions),
            namespaces_in_use: self.list_namespaces_in_use(),
            owners,
            containers,
            unowned: graph.group_by_kind(unowned_nodes, usize::MAX),
            unowned_depends_on: self.build_dependencies(&unowned_dependencies),
            kubernetes: graph.group_by_kind(kubernetes_nodes, usize::MAX),
            kinds: self.analyzer.sources.kinds.iter().map(KindNames::from).collect(),
        }
    }

    /// Adds to `retentions` the irreplaceable objects of the owner at `owner_index` that its deletion, `impact`, retains.
    fn collect_retentions(
        &self,
        owner_index: usize,
        impact: &DeletionReport,
        retentions: &mut BTreeMap<usize, Protection>,
    ) {
        let graph = self.graph;
        let destroyed_nodes: HashSet<usize> = impact.losses.iter().map(|loss| loss.node).collect();
        let operations = format!("the deletion of {}", graph.owners[owner_index].title);
        for group in &impact.retained_objects {
            for &retained in group.nodes.iter().filter(|node| !graph.nodes[**node].is_container()) {
                // An object is also retained if the one whose delete would cascade to it is.
                for node in graph.list_deleted_nodes(&[retained], self.analyzer.sources) {
                    if graph.nodes[node].data_loss.is_none()
                        || destroyed_nodes.contains(&node)
                        || graph.list_direct_owners(node).all(|index| index != owner_index)
                    {
                        continue;
                    }
                    let operations = operations.clone();
                    if node == retained {
                        retentions.insert(node, Protection { operations, reason: group.reason.clone() });
                    } else {
                        let reason = format!("that retains {}", graph.nodes[retained].name);
                        retentions.entry(node).or_insert(Protection { operations, reason });
                    }
                }
            }
        }
    }

    /// Returns the Namespaces and CRDs that are in scope, or that contain an object in scope.
    fn list_containers(&self) -> Vec<ContainerEntry> {
        let graph = self.graph;
        let sources = self.analyzer.sources;
        let listed_kinds =
            sources.kinds.iter().filter(|kind| sources.store.get_index(&kind.qualified_name()).is_some());
        let listed_crd_names: HashSet<String> =
            listed_kinds.map(|kind| format!("{}.{}", kind.plural, kind.group())).collect();
        let mut containers: Vec<ContainerEntry> = Vec::new();
        for (index, node) in graph.nodes.iter().enumerate().filter(|(_, node)| node.is_container()) {
            let is_crd = node.name.has_kind(Crd::KIND);
            let has_contents_in_scope = is_crd && node.contents.iter().any(|node| self.is_node_in_scope(*node));
            if !has_contents_in_scope && !self.is_node_in_scope(index) {
                continue;
            }
            let is_deletable = is_crd || !UNDELETABLE_NAMESPACES.contains(&&*node.name.name);
            let impact =
                if is_deletable { self.analyzer.compute_container_report(index) } else { DeletionReport::default() };
            let owners = graph.list_direct_owners(index).filter(|owner| self.is_tree_owner(*owner));
            containers.push(ContainerEntry {
                kind: sanitize_text(&node.name.kind),
                name: sanitize_text(&node.name.name),
                owner_ids: owners.map(|owner| graph.owners[owner].id.clone()).collect(),
                is_deletable,
                is_listed: !is_crd || listed_crd_names.contains(&node.name.name),
                impact_summary: impact.format_summary(),
                impact,
            });
        }
        containers
    }

    fn list_namespaces_in_use(&self) -> Vec<NamespaceUsage> {
        let sources = self.analyzer.sources;
        let mut usages: Vec<NamespaceUsage> = Vec::new();
        for namespace in sources.store.get_index("Namespace").into_iter().flat_map(|index| index.objects()) {
            if (self.is_in_scope)(&ObjectName::from_object(&namespace))
                && let Some(usage) = describe_usage(&namespace, sources.resolver)
            {
                usages.push(NamespaceUsage { namespace: sanitize_text(&namespace.name), usage });
            }
        }
        usages
    }

    fn is_node_in_scope(&self, node_index: usize) -> bool {
        (self.is_in_scope)(&self.graph.nodes[node_index].name)
    }

    /// Returns the node indexes of the objects in scope that the owner at `owner_index` has.
    fn list_nodes_in_scope(&self, owner_index: usize) -> impl Iterator<Item = usize> {
        self.graph.owners[owner_index].objects.iter().copied().filter(|node| self.is_node_in_scope(*node))
    }

    /// Returns whether the owner belongs in the tree. The others' objects are listed as unowned or as Kubernetes' own.
    fn is_tree_owner(&self, owner_index: usize) -> bool {
        !matches!(self.graph.owners[owner_index].role, OwnerRole::Workload | OwnerRole::Kubernetes | OwnerRole::Unowned)
    }

    /// Returns, for each owner index, whether the tree lists it. The ancestors of a listed owner are listed too.
    fn select_owners(&self, includes_empty_owners: bool) -> Vec<bool> {
        let mut is_selected = vec![false; self.graph.owners.len()];
        for owner_index in (0..self.graph.owners.len()).filter(|index| self.is_tree_owner(*index)) {
            if !includes_empty_owners && self.list_nodes_in_scope(owner_index).next().is_none() {
                continue;
            }
            is_selected[owner_index] = true;
            for ancestor_index in self.graph.list_ancestors(owner_index) {
                is_selected[ancestor_index] |= self.is_tree_owner(ancestor_index);
            }
        }
        is_selected
    }

    fn build_owner_entry(&self, owner_index: usize, depth: usize, dependencies: &DependencyIndex<'_>) -> OwnerEntry {
        let graph = self.graph;
        let owner = &graph.owners[owner_index];
        let impact = self.analyzer.compute_owner_impact(owner_index);
        let direct_nodes = self
            .list_nodes_in_scope(owner_index)
            .filter(|node| graph.list_direct_owners(*node).any(|index| index == owner_index));
        OwnerEntry {
            id: owner.id.clone(),
            title: owner.title.clone(),
            state: owner.state,
            depth,
            ancestor_ids: graph
                .list_ancestors(owner_index)
                .into_iter()
                .map(|index| graph.owners[index].id.clone())
                .collect(),
            objects: graph.group_by_kind(direct_nodes, usize::MAX),
            depends_on: self.build_dependencies(dependencies),
            impact_summary: impact.format_summary(),
            impact,
        }
    }

    fn build_dependencies(&self, dependencies: &DependencyIndex<'_>) -> Vec<Dependency> {
        let list_names = |nodes: &BTreeSet<usize>| -> Vec<String> {
            nodes.iter().map(|node| self.graph.nodes[*node].name.to_string()).collect()
        };
        let mut entries: Vec<Dependency> = Vec::new();
        for (provider_index, nodes_by_namespace) in dependencies {
            let provider = &self.graph.owners[*provider_index];
            entries.push(Dependency {
                id: provider.id.clone(),
                title: provider.title.clone(),
                required_objects: list_names(&nodes_by_namespace.values().flatten().copied().collect()),
                required_objects_by_namespace: nodes_by_namespace
                    .iter()
                    .map(|(namespace, nodes)| (sanitize_text(namespace), list_names(nodes)))
                    .collect(),
            });
        }
        entries
    }
}

/// Adds the entries of `source` to `target`.
fn merge_dependencies<'g>(target: &mut DependencyIndex<'g>, source: &DependencyIndex<'g>) {
    for (provider_index, nodes_by_namespace) in source {
        for (namespace, nodes) in nodes_by_namespace {
            target.entry(*provider_index).or_default().entry(namespace).or_default().extend(nodes);
        }
    }
}

/// Returns the index and the depth of each owner for which `is_pending` is true, in depth-first order. Owners that own
/// each other in a cycle also start a tree.
fn sort_depth_first(graph: &OwnershipGraph, mut is_pending: Vec<bool>) -> Vec<(usize, usize)> {
    let mut sorted: Vec<usize> = (0..graph.owners.len()).filter(|owner| is_pending[*owner]).collect();
    sorted.sort_by_key(|owner| (graph.owners[*owner].role == OwnerRole::Operator, &graph.owners[*owner].id));
    let mut children = vec![Vec::new(); graph.owners.len()];
    let mut roots = Vec::new();
    for &owner in &sorted {
        match graph.owners[owner].parents.first() {
            Some(&parent) if is_pending[parent] => children[parent].push(owner),
            _ => roots.push(owner),
        }
    }
    let mut stack: Vec<(usize, usize)> = roots.into_iter().chain(sorted).rev().map(|root| (root, 0)).collect();
    let mut ordered = Vec::new();
    while let Some((owner, depth)) = stack.pop() {
        if std::mem::take(&mut is_pending[owner]) {
            ordered.push((owner, depth));
            stack.extend(children[owner].iter().rev().map(|child| (*child, MAX_DEPTH.min(depth + 1))));
        }
    }
    ordered
}
