//! Combines the reports of several clusters into one.

use std::io;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::change_summary::ChangeSummary;
use crate::output::{Report, ReportBody, Section, TextWriter};

/// The body of the report of `check`: the summary of each cluster, with its name. With one cluster, no name is shown.
pub struct ClusterSummaries(Vec<(String, ChangeSummary)>);

/// Returns one report with the contents of `reports`, each of which has the name of its cluster.
pub fn merge_reports(reports: Vec<(String, Report<ChangeSummary>)>) -> Report<ClusterSummaries> {
    let has_several_clusters = reports.len() > 1;
    let mut merged: Report<ClusterSummaries> = Report::default();
    let mut summaries: Vec<(String, ChangeSummary)> = Vec::new();
    for (cluster, report) in reports {
        let Report { mut findings, body, object_count, notes, unevaluated_count, mut gaps, mut errors } = report;
        if has_several_clusters {
            let prefix = format!("In {cluster}: ");
            for finding in &mut findings {
                finding.edit_explanation(|explanation| explanation.detail.insert_str(0, &prefix));
            }
            for message in gaps.iter_mut().map(|gap| &mut gap.title).chain(&mut errors) {
                message.insert_str(0, &prefix);
            }
        }
        merged.findings.extend(findings);
        merged.object_count += object_count;
        merged.notes.extend(notes);
        *merged.unevaluated_count.get_or_insert_default() += unevaluated_count.unwrap_or_default();
        merged.gaps.extend(gaps);
        merged.errors.extend(errors);
        summaries.extend(body.map(|summary| (cluster, summary)));
    }
    Report { body: Some(ClusterSummaries(summaries)), ..merged }
}

impl ReportBody for ClusterSummaries {
    fn print(&self, writer: &mut TextWriter) -> io::Result<()> {
        self.build_sections().iter().try_for_each(|section| writer.print_section(section))
    }

    fn build_sections(&self) -> Vec<Section> {
        if let [(_, summary)] = &self.0[..] {
            return summary.build_sections();
        }
        let mut sections: Vec<Section> = Vec::new();
        for (cluster, summary) in &self.0 {
            for (index, Section { heading, lines }) in summary.build_sections().into_iter().enumerate() {
                if index == sections.len() {
                    sections.push(Section { heading, lines: Vec::new() });
                }
                if !lines.is_empty() {
                    sections[index].lines.push((0, format!("In {cluster}")));
                    sections[index].lines.extend(lines.into_iter().map(|(depth, line)| (depth + 1, line)));
                }
            }
        }
        sections
    }

    fn format_counts(&self) -> Option<String> {
        if let [(_, summary)] = &self.0[..] {
            return summary.format_counts();
        }
        let counts =
            self.0.iter().filter_map(|(cluster, summary)| Some(format!("{cluster}: {}", summary.format_counts()?)));
        Some(counts.collect::<Vec<String>>().join(" "))
    }
}

/// It has the members of one summary. Lists are concatenated, their entries get a `cluster`, and counts are added.
impl Serialize for ClusterSummaries {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let [(_, summary)] = &self.0[..] {
            return summary.serialize(serializer);
        }
        let mut merged = Value::Null;
        for (cluster, summary) in &self.0 {
            merge_value(&mut merged, serde_json::to_value(summary).map_err(serde::ser::Error::custom)?, cluster);
        }
        merged.serialize(serializer)
    }
}

fn merge_value(merged: &mut Value, value: Value, cluster: &str) {
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                merge_value(&mut merged[key], member, cluster);
            }
        }
        Value::Array(mut items) => {
            for item in items.iter_mut().filter(|item| item.is_object()) {
                item["cluster"] = cluster.into();
            }
            match merged {
                Value::Array(merged_items) => merged_items.extend(items),
                _ => *merged = items.into(),
            }
        }
        count => *merged = (merged.as_u64().unwrap_or_default() + count.as_u64().unwrap_or_default()).into(),
    }
}
