//! Computes what deleting an owner, a Namespace or a CRD would do, for `map` and `explain`.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;

use ownership_guard::text::{format_count, sanitize_text};
use ownership_guard::{Crd, MASS_DELETE_COUNT, ObjectName, OwnerResolver, Settings, is_ready_workload, is_workload};
use serde::Serialize;

use crate::findings::protection::{InstalledPolicy, Protection, ProtectionChecker};
use crate::findings::stored::ClusterSnapshot;
use crate::graph::{GraphImpact, GraphInputs, LossReport, OwnerGroup, OwnershipGraph, RetainedGroup, UNPROTECTED};
use crate::output::{Section, TextWriter};

/// The units of sizes. Each is 1024 times the previous one.
const SIZE_UNITS: [&str; 6] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

/// The effects of deleting one owner, Namespace or CRD.
#[derive(Default, Serialize)]
pub struct DeletionReport {
    /// The subset of `deleted_objects` that belongs to other owners. It is empty for a Namespace or a CRD.
    #[serde(rename = "othersLose")]
    foreign_objects: Vec<OwnerGroup>,
    /// The subset of `deleted_objects` that cannot be recreated.
    #[serde(rename = "irreplaceable")]
    pub losses: Vec<LossReport>,
    #[serde(rename = "survives")]
    pub retained_objects: Vec<RetainedGroup>,
    #[serde(rename = "deletionTakes")]
    deleted_objects: Vec<OwnerGroup>,
    /// The number of distinct `deleted_objects`. An object with two owners is in two groups.
    #[serde(rename = "deletedCount")]
    deleted_count: usize,
    /// The number of ready workloads among `deleted_objects`.
    #[serde(rename = "runningWorkloads")]
    workload_count: usize,
    /// The retained CRDs whose operator is deleted.
    #[serde(rename = "unreconciled")]
    unreconciled_crds: Vec<UnreconciledCrd>,
    #[serde(skip)]
    pub severity: ImpactSeverity,
}

/// A CRD whose custom resources remain after the workloads that were installed with it are deleted.
#[derive(Serialize)]
struct UnreconciledCrd {
    #[serde(rename = "crd")]
    name: String,
    /// The number of remaining custom resources.
    count: usize,
}

/// The sort key of a [`DeletionReport`]. A greater value is worse, and the fields are compared in their order, so that
/// any permanent loss ranks above any outage.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ImpactSeverity {
    lost_bytes: u64,
    loss_count: usize,
    /// The size of the data that the custom resources of the `unreconciled_crds` own.
    unreconciled_bytes: u64,
    /// The number of irreplaceable objects that those custom resources are or own.
    unreconciled_data_count: usize,
    foreign_object_count: usize,
    /// The number of custom resources of the `unreconciled_crds`.
    unreconciled_count: usize,
    /// The number of ready workloads if a prune of them is a mass delete, and otherwise 0.
    mass_delete_count: usize,
    /// For a Namespace or a CRD, the number of other deleted objects, except those that a program recreates.
    content_count: usize,
}

/// Computes the impact of deletes on the ownership graph of a snapshot.
pub struct ImpactAnalyzer<'a> {
    pub graph: &'a OwnershipGraph,
    pub sources: &'a GraphInputs<'a>,
    protections: &'a ProtectionChecker<'a>,
    /// The protection by the installed policy, by node index.
    policy_protection_cache: RefCell<HashMap<usize, Option<Protection>>>,
}

impl ClusterSnapshot<'_> {
    /// Builds the ownership graph, and returns the result of `analyze` on it.
    pub fn with_analyzer<T>(&self, settings: &Settings<'_>, analyze: impl FnOnce(&ImpactAnalyzer<'_>) -> T) -> T {
        let ClusterSnapshot { inventory, releases, kinds, .. } = self;
        let cluster = &self.build_cluster();
        let resolver = &OwnerResolver::unbounded(cluster, settings);
        let sources = &GraphInputs { store: inventory, releases, kinds, settings, resolver };
        let guard = InstalledPolicy::from_store(inventory, kinds);
        let protections = &ProtectionChecker::new(&guard, inventory, cluster, settings);
        let graph = &OwnershipGraph::new(sources);
        analyze(&ImpactAnalyzer { graph, sources, protections, policy_protection_cache: RefCell::default() })
    }
}

impl ImpactAnalyzer<'_> {
    /// Returns the effects of deleting the owner at `owner_index` in the graph.
    pub fn compute_owner_impact(&self, owner_index: usize) -> DeletionReport {
        let mut impact = self.graph.compute_owner_impact(owner_index, self.sources);
        self.add_protections(&mut impact.losses);
        let foreign_nodes = self.graph.filter_foreign_nodes(&impact.deleted_nodes, owner_index);
        let mut report = self.build_report(&mut impact);
        report.severity.foreign_object_count = foreign_nodes.len();
        report.foreign_objects = self.graph.group_by_owner(&foreign_nodes, false);
        self.add_unreconciled_crds(&mut report, &impact.deleted_nodes);
        report
    }

    /// Returns the effects of deleting the Namespace or the CRD at `node_index`.
    pub fn compute_container_report(&self, node_index: usize) -> DeletionReport {
        let mut impact = self.compute_container_impact(&[node_index]);
        let mut report = self.build_report(&mut impact);
        let is_needed =
            |node: &&usize| **node != node_index && self.graph.list_affected_owners(**node).next().is_some();
        report.severity.content_count = impact.deleted_nodes.iter().filter(is_needed).count();
        report
    }

    /// Returns the impact of deleting `roots`, which are a Namespace or a CRD, or else its contents.
    pub fn compute_container_impact(&self, roots: &[usize]) -> GraphImpact {
        let mut impact = self.compute_impact(roots);
        self.add_protections(&mut impact.losses);
        for loss in &mut impact.losses {
            loss.cascade_root = None;
        }
        impact
    }

    fn compute_impact(&self, roots: &[usize]) -> GraphImpact {
        self.graph.compute_impact(roots, &[], Vec::new(), &HashSet::new(), self.sources)
    }

    /// Returns the part of a report that every kind of delete has. It moves the losses and retained objects out of `impact`.
    fn build_report(&self, impact: &mut GraphImpact) -> DeletionReport {
        let workload_count = impact.deleted_nodes.iter().filter(|node| self.is_running(**node)).count();
        let severity = ImpactSeverity {
            lost_bytes: impact.losses.iter().map(|loss| loss.bytes).fold(0, u64::saturating_add),
            loss_count: impact.losses.len(),
            mass_delete_count: if workload_count >= MASS_DELETE_COUNT { workload_count } else { 0 },
            ..ImpactSeverity::default()
        };
        DeletionReport {
            severity,
            workload_count,
            losses: std::mem::take(&mut impact.losses),
            retained_objects: std::mem::take(&mut impact.retained),
            deleted_objects: self.graph.group_by_owner(&impact.deleted_nodes, false),
            deleted_count: impact.deleted_nodes.len(),
            ..DeletionReport::default()
        }
    }

    /// Adds to `report` its retained CRDs that have remaining custom resources, if `deleted_nodes` include a workload.
    fn add_unreconciled_crds(&self, report: &mut DeletionReport, deleted_nodes: &[usize]) {
        let nodes = &self.graph.nodes;
        let retained_nodes = report.retained_objects.iter().flat_map(|group| &group.nodes).copied();
        let crds: Vec<usize> = retained_nodes.filter(|node| nodes[*node].name.has_kind(Crd::KIND)).collect();
        if crds.is_empty() || !deleted_nodes.iter().any(|node| is_workload(&nodes[*node].name)) {
            return;
        }
        let deleted: HashSet<&usize> = deleted_nodes.iter().collect();
        for &crd in &crds {
            let count = nodes[crd].contents.iter().filter(|node| !deleted.contains(node)).count();
            if count > 0 {
                report.severity.unreconciled_count += count;
                report.unreconciled_crds.push(UnreconciledCrd { name: sanitize_text(&nodes[crd].name.name), count });
            }
        }
        for loss in self.compute_impact(&crds).losses.iter().filter(|loss| !deleted.contains(&loss.node)) {
            report.severity.unreconciled_bytes = report.severity.unreconciled_bytes.saturating_add(loss.bytes);
            report.severity.unreconciled_data_count += 1;
        }
    }

    /// Returns whether the object at `node_index` is a ready workload.
    fn is_running(&self, node_index: usize) -> bool {
        let name = &self.graph.nodes[node_index].name;
        is_workload(name) && self.sources.store.find(name).is_some_and(|object| is_ready_workload(&object))
    }

    /// Returns the irreplaceable objects among `nodes` with all their protections: the unprotected ones first, and then
    /// by descending size. `retentions` has, by node index, the protection against the deletion of an object's owner.
    pub fn list_losses(
        &self,
        nodes: impl Iterator<Item = usize>,
        retentions: &BTreeMap<usize, Protection>,
    ) -> Vec<LossReport> {
        let mut losses: Vec<LossReport> = nodes.filter_map(|node| self.graph.describe_loss(node)).collect();
        for loss in &mut losses {
            let node = &self.graph.nodes[loss.node];
            let mut protections: Vec<Protection> = Vec::new();
            if let Some(object) = self.sources.store.find(&node.name).filter(|object| !object.is_terminating) {
                protections.extend(self.protections.find_keep_protection(&object));
                protections.extend(retentions.get(&loss.node).cloned());
            }
            if node.data_loss.iter().any(|data| data.0.is_retained) {
                protections = vec![Protection::new("data loss on any delete", "its storage is retained")];
            }
            self.set_protection(loss, protections);
            let mut names = node.volume.iter().map(|volume| &self.graph.nodes[*volume].name).chain([&node.name]);
            let is_terminating =
                |name: &&ObjectName| self.sources.store.find(name).is_some_and(|object| object.is_terminating);
            loss.terminating_object = names.rfind(is_terminating).map(ToString::to_string);
        }
        losses.sort_by_key(|loss| (loss.protection.as_deref() != Some(UNPROTECTED), Reverse(loss.bytes)));
        losses
    }

    /// Sets the protection of `losses`, which a delete destroys regardless of their annotations.
    fn add_protections(&self, losses: &mut [LossReport]) {
        for loss in losses {
            self.set_protection(loss, Vec::new());
        }
    }

    /// Sets the protection of `loss` to `protections`, followed by that of the installed policy.
    fn set_protection(&self, loss: &mut LossReport, mut protections: Vec<Protection>) {
        let mut cache = self.policy_protection_cache.borrow_mut();
        let node = &self.graph.nodes[loss.node];
        let policy_protection = cache.entry(loss.node).or_insert_with(|| {
            // The policy cannot deny a delete that has already been accepted.
            let object = self.sources.store.find(&node.name).filter(|object| !object.is_terminating)?;
            self.protections.find_policy_protection(&object)
        });
        protections.extend(policy_protection.clone());
        loss.protection =
            Some(if protections.is_empty() { UNPROTECTED.to_owned() } else { Protection::format_list(&protections) });
    }
}

/// Returns `bytes` in the largest unit in which it is at least 1, such as `1.5 GiB`.
fn format_size(bytes: u64) -> String {
    let exponent = (bytes.max(1).ilog(1024) as usize).min(SIZE_UNITS.len() - 1);
    let size = bytes as f64 / 1024_f64.powi(exponent as i32);
    format!("{size:.1} {}", SIZE_UNITS[exponent]).replace(".0 ", " ")
}

impl DeletionReport {
    /// Returns whether the delete destroys data or affects more than a few workloads of its own.
    pub fn is_destructive(&self) -> bool {
        self.severity != ImpactSeverity::default()
    }

    /// Returns whether the delete destroys something that cannot be recreated.
    pub fn has_losses(&self) -> bool {
        !self.losses.is_empty()
    }

    /// Returns the effects as one line of predicates, the most severe first.
    pub fn format_summary(&self) -> String {
        let ImpactSeverity { lost_bytes, loss_count, foreign_object_count, content_count, .. } = self.severity;
        let mut parts: Vec<String> = Vec::new();
        if loss_count > 0 {
            let size = if lost_bytes > 0 { format!(" ({})", format_size(lost_bytes)) } else { String::new() };
            parts.push(format!("destroys {}{size}", format_count(loss_count, "irreplaceable object")));
        }
        parts.extend(self.format_unreconciled_summary());
        if foreign_object_count > 0 {
            parts.push(format!("deletes {} that it does not own", format_count(foreign_object_count, "object")));
        }
        if content_count > 0 {
            parts.push(format!("deletes {} in total", format_count(self.deleted_count, "object")));
        }
        if self.workload_count > 0 {
            parts.push(format!("stops {}", format_count(self.workload_count, "running workload")));
        }
        parts.join("; ")
    }

    fn format_unreconciled_summary(&self) -> Option<String> {
        let ImpactSeverity { unreconciled_count, unreconciled_bytes, .. } = self.severity;
        if unreconciled_count == 0 {
            return None;
        }
        let mut summary = format!("removes the operator of {}", format_count(unreconciled_count, "custom resource"));
        if unreconciled_bytes > 0 {
            summary += &format!(" with {} of data", format_size(unreconciled_bytes));
        }
        Some(summary)
    }

    pub fn print(&self, page: &mut TextWriter) -> io::Result<()> {
        page.print_section(&Section::from_losses("Deleting it permanently destroys", &self.losses))?;
        let crd_lines =
            self.unreconciled_crds.iter().map(|crd| format!("{} of {}", format_count(crd.count, "object"), crd.name));
        page.print_section(&Section::from_lines("Deleting it removes the operator of", crd_lines))?;
        let foreign_heading = "Deleting it also deletes objects that it does not own";
        page.print_section(&Section::from_owner_groups(foreign_heading, &self.foreign_objects))?;
        if self.workload_count > 0 {
            page.print_heading(&format!(
                "Deleting it stops {}",
                format_count(self.workload_count, "running workload")
            ))?;
            page.print_line(0, "")?;
        }
        page.print_section(&Section::from_retained_groups("Retained when it is deleted", &self.retained_objects))?;
        page.print_heading("All objects that are deleted with it")?;
        if self.deleted_objects.is_empty() {
            page.print_line(1, "none")
        } else {
            page.print_owner_groups(&self.deleted_objects)
        }
    }
}
