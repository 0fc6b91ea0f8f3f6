//! The objects that a change deletes, replaces, moves and retains, as `check` prints them.

use std::collections::BTreeMap;
use std::io;

use ownership_guard::ObjectName;
use ownership_guard::rules::Rule;
use ownership_guard::text::format_count;
use serde::Serialize;

use super::results::CheckResults;
use super::writes::WriteEffects;
use crate::graph::{GraphImpact, LossReport, OwnerGroup, OwnershipGraph, RetainedGroup};
use crate::output::{ReportBody, Section, TextWriter};

/// The body of the report of `check`.
#[derive(Serialize)]
pub struct ChangeSummary {
    /// The objects whose data is destroyed. They are also in `deletes`.
    irreplaceable: Vec<LossReport>,
    deletes: Vec<OwnerGroup>,
    replaces: Vec<PlanEntry>,
    moves: Vec<PlanEntry>,
    /// It includes the updates that a consent allows.
    #[serde(rename = "destructiveUpdates")]
    destructive_updates: Vec<PlanEntry>,
    keeps: Vec<RetainedGroup>,
    /// What the prediction assumes, one sentence each.
    #[serde(rename = "assumes")]
    pub assumptions: Vec<String>,
    /// The files that contain no manifests.
    #[serde(rename = "skippedFiles")]
    pub skipped_files: Vec<String>,
    counts: ObjectCounts,
}

/// An object, and what the change does to it.
#[derive(Serialize)]
struct PlanEntry {
    object: String,
    detail: String,
}

/// Converts `details` to entries that are sorted by object.
fn build_entries<'n>(details: impl Iterator<Item = (&'n ObjectName, String)>) -> Vec<PlanEntry> {
    let sorted: BTreeMap<&ObjectName, String> = details.collect();
    sorted.into_iter().map(|(name, detail)| PlanEntry { object: name.to_string(), detail }).collect()
}

fn build_section(heading: &'static str, entries: &[PlanEntry]) -> Section {
    Section::from_lines(heading, entries.iter().map(|entry| format!("{}: {}", entry.object, entry.detail)))
}

#[derive(Serialize)]
struct ObjectCounts {
    deleted: usize,
    irreplaceable: usize,
    kept: usize,
}

impl ChangeSummary {
    pub fn new(
        graph: &OwnershipGraph,
        GraphImpact { deleted_nodes, losses, retained }: GraphImpact,
        effects: &WriteEffects,
        results: &CheckResults,
    ) -> Self {
        let consented = results.consented_updates.iter().map(|(name, consent)| (name, format!("allowed by {consent}")));
        let reported = results.findings.iter().filter(|finding| {
            finding.rule == Rule::DestructiveUpdate && !results.replacements.contains_key(finding.object())
        });
        let reported =
            reported.map(|finding| (finding.object(), format!("see {} [{}]", finding.action.name(), finding.rule)));
        let moves = effects.moved.iter().map(|(name, owners)| (name, format!("from {} to {}", owners.from, owners.to)));
        let kept = retained.iter().map(|group| group.count).sum();
        let counts = ObjectCounts { deleted: deleted_nodes.len(), irreplaceable: losses.len(), kept };
        ChangeSummary {
            irreplaceable: losses,
            deletes: graph.group_by_owner(&deleted_nodes, false),
            replaces: build_entries(results.replacements.iter().map(|(name, detail)| (name, detail.clone()))),
            moves: build_entries(moves),
            destructive_updates: build_entries(consented.chain(reported)),
            keeps: retained,
            skipped_files: Vec::new(),
            assumptions: Vec::new(),
            counts,
        }
    }
}

impl ReportBody for ChangeSummary {
    fn print(&self, writer: &mut TextWriter) -> io::Result<()> {
        self.build_sections().iter().try_for_each(|section| writer.print_section(section))
    }

    fn build_sections(&self) -> Vec<Section> {
        vec![
            Section::from_losses("Permanently destroys", &self.irreplaceable),
            Section::from_owner_groups("Deletes", &self.deletes),
            build_section("Replaces", &self.replaces),
            build_section("Moves", &self.moves),
            build_section("Destructive updates", &self.destructive_updates),
            Section::from_retained_groups("Keeps", &self.keeps),
            Section::from_lines("Assumes", self.assumptions.iter().cloned()),
            Section::from_lines("Skips files without manifests", self.skipped_files.iter().cloned()),
        ]
    }

    fn format_counts(&self) -> Option<String> {
        let ObjectCounts { deleted, irreplaceable, kept } = self.counts;
        Some(format!("{} to delete, {irreplaceable} irreplaceable, {kept} kept.", format_count(deleted, "object")))
    }
}
