//! The data that a delete destroys, and the objects that it retains.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use ownership_guard::text::{format_count, sanitize_text};
use ownership_guard::{Deployer, ObjectName};
use serde::Serialize;

use super::{GraphInputs, KindGroup, OwnershipGraph};
use crate::input::parse_quantity;

/// The [`LossReport::protection`] of an object that neither a setting nor the policy protects.
pub const UNPROTECTED: &str = "nothing";

// The reasons for which an object is retained.
pub const KEPT_BY_HELM: &str = "it has helm.sh/resource-policy=keep";
const CHART_CRD_REASON: &str = "Helm never deletes the CRDs in a chart's crds/ directory";
const STATEFUL_SET_PVC_REASON: &str = "Kubernetes retains the PVCs of a deleted StatefulSet";
const RETAINED_STORAGE_REASON: &str = "its storage is retained, although the object is deleted";

/// The effect of a delete on the objects in the graph.
pub struct GraphImpact {
    /// Every deleted node.
    pub deleted_nodes: Vec<usize>,
    /// The deleted objects whose data is destroyed, largest first.
    pub losses: Vec<LossReport>,
    pub retained: Vec<RetainedGroup>,
}

/// An object whose delete destroys data.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LossReport {
    pub object: String,
    pub namespace: String,
    /// The data that is destroyed, such as "its volume".
    #[serde(rename = "loses")]
    data_description: String,
    size: Option<String>,
    pub bytes: u64,
    /// The age of the data.
    #[serde(rename = "days")]
    pub age_days: Option<i64>,
    /// The object itself or its PersistentVolume, if that is terminating.
    #[serde(rename = "terminating", skip_serializing_if = "Option::is_none")]
    pub terminating_object: Option<String>,
    /// The id of the object's owner.
    pub owner: String,
    /// The deleted object whose delete cascades to this one.
    #[serde(rename = "goesWith", skip_serializing_if = "Option::is_none")]
    pub cascade_root: Option<String>,
    /// The operations against which the data is protected, each with the reason, or [`UNPROTECTED`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protection: Option<String>,
    #[serde(skip)]
    pub node: usize,
}

/// The objects that are retained for one reason.
#[derive(Serialize)]
pub struct RetainedGroup {
    /// A clause that follows "because".
    #[serde(rename = "why")]
    pub reason: String,
    pub count: usize,
    pub kinds: Vec<KindGroup>,
    /// The node indexes of those objects that the graph contains.
    #[serde(skip)]
    pub nodes: Vec<usize>,
}

impl std::fmt::Display for LossReport {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} ({}", self.object, self.data_description)?;
        if let Some(size) = &self.size {
            write!(formatter, ", {size}")?;
        }
        if let Some(day_count) = self.age_days.filter(|day_count| *day_count > 0) {
            write!(formatter, ", {} old", format_count(day_count.unsigned_abs() as usize, "day"))?;
        }
        write!(formatter, ")")?;
        if let Some(root) = &self.cascade_root {
            write!(formatter, ", deleted with {root}")?;
        }
        if let Some(object) = &self.terminating_object {
            write!(formatter, "; {object} is terminating")?;
        }
        match self.protection.as_deref() {
            None => Ok(()),
            Some(UNPROTECTED) => write!(formatter, "; not protected"),
            Some(protection) => write!(formatter, "; protected {protection}"),
        }
    }
}

impl OwnershipGraph {
    /// Returns the loss that the delete of `node` causes, or `None` if the object can be recreated.
    pub fn describe_loss(&self, node: usize) -> Option<LossReport> {
        let name = &self.nodes[node].name;
        let (data_loss, size) = self.nodes[node].data_loss.as_deref()?;
        Some(LossReport {
            object: name.to_string(),
            namespace: sanitize_text(&name.namespace),
            data_description: data_loss.description.clone(),
            size: size.clone(),
            bytes: size.as_deref().and_then(parse_quantity).unwrap_or_default() as u64,
            age_days: data_loss.age_days,
            owner: self.list_direct_owners(node).next().map(|owner| self.owners[owner].id.clone()).unwrap_or_default(),
            terminating_object: None,
            cascade_root: None,
            protection: None,
            node,
        })
    }

    /// Returns the impact of deleting the resource of `owner` or, if it has none, of uninstalling it.
    pub fn compute_owner_impact(&self, owner: usize, inputs: &GraphInputs<'_>) -> GraphImpact {
        match self.owners[owner].resource {
            Some(resource) => self.compute_impact(&[resource], &[], Vec::new(), &HashSet::new(), inputs),
            None => self.compute_impact(
                &self.owners[owner].deleted_on_uninstall,
                &[owner],
                Vec::new(),
                &HashSet::new(),
                inputs,
            ),
        }
    }

    /// Returns the impact of deleting `roots`. `uninstalled` are the releases whose objects are among `roots`.
    /// `known_reasons` lists objects that are already known to be retained, each with the reason. The cascade skips
    /// `retained_nodes`.
    pub fn compute_impact(
        &self,
        roots: &[usize],
        uninstalled: &[usize],
        known_reasons: Vec<(ObjectName, String)>,
        retained_nodes: &HashSet<usize>,
        inputs: &GraphInputs<'_>,
    ) -> GraphImpact {
        let mut deleted = Vec::new();
        let mut losses = Vec::new();
        for (node, root) in self.trace_cascade(roots, retained_nodes, inputs) {
            deleted.push(node);
            if !self.has_retained_storage(node)
                && let Some(mut loss) = self.describe_loss(node)
            {
                if root != node {
                    loss.cascade_root = Some(self.nodes[root].name.to_string());
                }
                losses.push(loss);
            }
        }
        losses.sort_by_cached_key(|loss| (Reverse((loss.bytes, loss.age_days)), loss.object.clone()));
        let reasons = self.collect_retention_reasons(&deleted, uninstalled, known_reasons, inputs);
        GraphImpact { deleted_nodes: deleted, losses, retained: group_by_reason(&reasons, self) }
    }

    /// Returns whether the storage of `node` is retained when the object is deleted.
    fn has_retained_storage(&self, node: usize) -> bool {
        self.nodes[node].data_loss.as_deref().is_some_and(|(data_loss, _)| data_loss.is_retained)
    }

    /// Returns the objects that are retained, or whose storage is, although `deleted` are deleted. Each has the first
    /// reason that applies.
    fn collect_retention_reasons(
        &self,
        deleted: &[usize],
        uninstalled: &[usize],
        known_reasons: Vec<(ObjectName, String)>,
        inputs: &GraphInputs<'_>,
    ) -> BTreeMap<ObjectName, String> {
        let deleted_set: HashSet<usize> = deleted.iter().copied().collect();
        let mut reasons: BTreeMap<ObjectName, String> = known_reasons.into_iter().collect();
        reasons.retain(|name, _| self.find_node(name).is_none_or(|node| !deleted_set.contains(&node)));
        for &node in deleted.iter().filter(|node| self.has_retained_storage(**node)) {
            reasons.entry(self.nodes[node].name.clone()).or_insert_with(|| RETAINED_STORAGE_REASON.into());
        }
        let mut add_unless_deleted = |node: usize, reason: &str| {
            if !deleted_set.contains(&node) {
                reasons.entry(self.nodes[node].name.clone()).or_insert_with(|| reason.into());
            }
        };
        for &pvc in deleted.iter().flat_map(|node| &self.nodes[*node].pvcs) {
            add_unless_deleted(pvc, STATEFUL_SET_PVC_REASON);
        }
        for &resource in deleted {
            for (node, reason) in self.list_retained_in_teardown(resource, &deleted_set, inputs) {
                add_unless_deleted(node, &reason);
            }
        }
        for &index in self.list_deleted_owners(deleted).iter().chain(uninstalled) {
            let owner = &self.owners[index];
            for &crd in &owner.chart_crds {
                add_unless_deleted(crd, CHART_CRD_REASON);
            }
            if owner.resource.is_none() {
                let deleted_on_uninstall: HashSet<&usize> = owner.deleted_on_uninstall.iter().collect();
                for &node in owner.listed.iter().filter(|node| !deleted_on_uninstall.contains(node)) {
                    add_unless_deleted(node, KEPT_BY_HELM);
                }
            }
        }
        reasons
    }

    /// Returns the nodes that the owner represented by `resource` lists but retains in its teardown, each with the reason.
    fn list_retained_in_teardown(
        &self,
        resource: usize,
        deleted: &HashSet<usize>,
        inputs: &GraphInputs<'_>,
    ) -> Vec<(usize, String)> {
        let mut retained = Vec::new();
        let Some(&index) = self.owner_by_resource.get(&resource) else { return retained };
        let Some(resource_object) = inputs.store.find(&self.nodes[resource].name) else { return retained };
        let Some(deployer) = Deployer::from_resource(&resource_object, inputs.settings) else { return retained };
        let owner = &self.owners[index];
        let listed_by_releases = owner.driven_releases.iter().flat_map(|release| &self.owners[*release].listed);
        for &node in owner.listed.iter().chain(listed_by_releases) {
            if !deleted.contains(&node)
                && let Some(object) = inputs.store.find(&self.nodes[node].name)
                && let Some(reason) = deployer.explain_teardown_retention(&object, inputs.resolver)
            {
                retained.push((node, reason));
            }
        }
        retained
    }
}

/// Groups the objects in `reasons` by their reason. Groups that contain data come first.
fn group_by_reason(reasons: &BTreeMap<ObjectName, String>, graph: &OwnershipGraph) -> Vec<RetainedGroup> {
    let mut names_by_reason: BTreeMap<&String, Vec<&ObjectName>> = BTreeMap::new();
    for (name, reason) in reasons {
        names_by_reason.entry(reason).or_default().push(name);
    }
    let mut groups = Vec::new();
    for (text, names) in names_by_reason {
        groups.push(RetainedGroup {
            reason: text.clone(),
            count: names.len(),
            nodes: names.iter().filter_map(|name| graph.find_node(name)).collect(),
            kinds: KindGroup::group_names(names, usize::MAX, &graph.data_kinds),
        });
    }
    groups.sort_by_key(|group| !group.kinds[0].is_data_kind);
    groups
}
