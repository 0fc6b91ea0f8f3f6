//! `explain` for an owner id: the owner's objects, its ancestors, and the impact of deleting it.

use std::collections::HashSet;
use std::io;

use anyhow::{Result, bail};
use ownership_guard::ObjectName;
use ownership_guard::text::format_name_list;
use serde::Serialize;

use crate::commands::impact::{DeletionReport, ImpactAnalyzer};
use crate::findings::PolicyContext;
use crate::findings::stored::ClusterSnapshot;
use crate::graph::{KindGroup, OwnerRole, OwnershipGraph};
use crate::output::{Report, ReportBody, TextWriter};

/// The output of `explain` for an owner.
#[derive(Serialize)]
pub struct OwnerExplanation {
    id: String,
    title: String,
    state: &'static str,
    /// The owner's ancestors, starting with its parent.
    #[serde(rename = "chain")]
    ancestors: Vec<AncestorEntry>,
    /// The objects in its manifest or inventory. Without either, those that have its ownership labels and annotations.
    #[serde(rename = "lists")]
    listed_objects: Vec<KindGroup>,
    /// The objects in its manifest or inventory that were not found.
    #[serde(rename = "notFound")]
    missing_objects: Vec<KindGroup>,
    #[serde(flatten)]
    impact: DeletionReport,
}

#[derive(Serialize)]
struct AncestorEntry {
    id: String,
    title: String,
}

/// Returns the explanation of the owner `id`, and the findings on its objects.
pub(super) fn explain_owner(
    snapshot: &ClusterSnapshot<'_>,
    policy: &PolicyContext<'_>,
    id: &str,
) -> Result<Report<OwnerExplanation>> {
    snapshot.with_analyzer(policy.tool_settings, |analyzer| {
        let owner_index = find_owner_index(analyzer.graph, snapshot, id)?;
        let explanation = build_explanation(analyzer, owner_index);
        let names = list_object_names(analyzer.graph, owner_index);
        let mut result = snapshot.scan_objects(policy, &|object| names.contains(&ObjectName::from_object(object)));
        result.findings.retain(|finding| names.contains(finding.object()) || finding.owners.contains(&explanation.id));
        Ok(Report { body: Some(explanation), object_count: 0, ..result.into() })
    })
}

fn build_explanation(analyzer: &ImpactAnalyzer<'_>, owner_index: usize) -> OwnerExplanation {
    let graph = analyzer.graph;
    let owner = &graph.owners[owner_index];
    let has_inventory = !owner.listed.is_empty() || !owner.listed_without_node.is_empty();
    let nodes = if has_inventory { &owner.listed } else { &owner.objects };
    let ancestors = graph.list_ancestors(owner_index).into_iter().map(|index| &graph.owners[index]);
    OwnerExplanation {
        id: owner.id.clone(),
        title: owner.title.clone(),
        state: owner.state,
        ancestors: ancestors
            .map(|ancestor| AncestorEntry { id: ancestor.id.clone(), title: ancestor.title.clone() })
            .collect(),
        listed_objects: graph.group_by_kind(nodes.iter().copied(), usize::MAX),
        missing_objects: KindGroup::group_names(&owner.listed_without_node, usize::MAX, &graph.data_kinds),
        impact: analyzer.compute_owner_impact(owner_index),
    }
}

/// Returns the names of the objects whose findings concern the owner at `owner_index`.
fn list_object_names(graph: &OwnershipGraph, owner_index: usize) -> HashSet<&ObjectName> {
    let owner = &graph.owners[owner_index];
    let mut nodes: Vec<usize> = owner.objects.iter().chain(&owner.listed).chain(&owner.resource).copied().collect();
    // A release is blocked if its HelmRelease is.
    for parent in owner.parents.iter().map(|index| &graph.owners[*index]) {
        if parent.role == OwnerRole::Driver {
            nodes.extend(parent.resource);
        }
    }
    nodes.into_iter().map(|node| &graph.nodes[node].name).collect()
}

/// Returns the index of the owner `id`. If several have that id, exactly one must have objects in the selected namespace.
fn find_owner_index(graph: &OwnershipGraph, snapshot: &ClusterSnapshot<'_>, id: &str) -> Result<usize> {
    let mut candidates: Vec<usize> = (0..graph.owners.len()).filter(|index| graph.owners[*index].id == id).collect();
    if candidates.is_empty() {
        return Err(snapshot
            .source
            .build_not_found_error(format!("no owner {id} was found; {}", suggest_owners(graph, id))));
    }
    if candidates.len() > 1
        && let Some(namespace) = snapshot.namespace
    {
        candidates.retain(|index| {
            graph.owners[*index].objects.iter().any(|node| graph.nodes[*node].name.namespace == namespace)
        });
    }
    match candidates[..] {
        [index] => Ok(index),
        _ => bail!("{id} exists in several namespaces; choose one with -n"),
    }
}

/// Returns a hint that lists the owners whose id ends in the same name as `id`.
fn suggest_owners(graph: &OwnershipGraph, id: &str) -> String {
    let name = id.rsplit([':', '/']).next();
    let ids = graph.owners.iter().map(|owner| &owner.id);
    let similar_ids: Vec<&String> = ids.filter(|other| other.rsplit([':', '/']).next() == name).collect();
    if similar_ids.is_empty() {
        return "`map` lists the owners".into();
    }
    format!("similar ids: {}", format_name_list(similar_ids.iter(), 5))
}

impl ReportBody for OwnerExplanation {
    fn print(&self, page: &mut TextWriter) -> io::Result<()> {
        page.print_heading(&format!("{} ({})", self.title, self.state))?;
        page.start_section("Managed by", self.ancestors.is_empty(), "no other owner")?;
        for (index, ancestor) in self.ancestors.iter().enumerate() {
            page.print_line(index + 1, &ancestor.title)?;
        }
        page.start_section("Objects", self.listed_objects.is_empty(), "none found")?;
        page.print_kinds(1, &self.listed_objects)?;
        if !self.missing_objects.is_empty() {
            page.start_section("In its manifest or inventory, but not found", false, "")?;
            page.print_kinds(1, &self.missing_objects)?;
        }
        page.print_line(0, "")?;
        self.impact.print(page)?;
        page.print_line(0, "")
    }
}
