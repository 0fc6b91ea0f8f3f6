//! `audit`: summarizes the policy's diagnostics, the unevaluated writes and the write conflicts in an audit log.

mod diagnostic_groups;
mod policy_filter;
mod time_range;
mod unevaluated_writes;
mod write_conflicts;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueHint};
use diagnostic_groups::{DiagnosticGroup, DiagnosticGroups};
use install::installation::NAME;
use ownership_guard::Settings;
use ownership_guard::text::{format_count, format_name_list};
use policy_filter::PolicyFilter;
use serde::Serialize;
use time_range::TimeRange;
use unevaluated_writes::{UnevaluatedWrites, report_unseen_policy};
use write_conflicts::{ConflictDetector, WriteConflict};

use super::CommonArguments;
use crate::input::audit_log::{self, AuditEvent};
use crate::input::{self, create_progress_bar};
use crate::output::{Report, ReportBody, TextWriter};

const WRITE_VERBS: [&str; 5] = ["create", "update", "patch", "delete", "deletecollection"];
/// The name of the object that `doctor` uses for its dry runs.
const PROBE_OBJECT_NAME: &str = "ownership-doctor";

#[derive(Args)]
pub struct Arguments {
    /// An audit log, plain or gzipped, or an export from EKS, GKE or AKS. It may be a directory, or - for standard input
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pub files: Vec<PathBuf>,
    /// The name of the ClusterAdmissionPolicy, or a prefix of it
    #[arg(long, value_name = "NAME", default_value = NAME, value_parser = NonEmptyStringValueParser::new())]
    pub policy: String,
}

/// The output of `audit`, apart from its findings.
#[derive(Default, Serialize)]
pub struct AuditSummary {
    #[serde(rename = "events")]
    event_count: usize,
    #[serde(rename = "writes")]
    write_count: usize,
    #[serde(flatten)]
    time_range: TimeRange,
    #[serde(rename = "failedOpen")]
    failed_open_count: usize,
    groups: Vec<DiagnosticGroup>,
    #[serde(rename = "overwritten")]
    conflicts: Vec<WriteConflict>,
}

/// Reads the logs that `arguments` name and returns their summary. Fails if they contain no audit event.
pub fn run(arguments: &Arguments, common: &CommonArguments, settings: &Settings<'_>) -> Result<Report<AuditSummary>> {
    let files = input::list_log_files(&arguments.files)?;
    let progress_bar = create_progress_bar(files.iter().map(|file| get_file_size(file)).sum(), "{bytes} read");
    let policy = PolicyFilter { name_prefix: &arguments.policy };
    let mut is_policy_seen = false;
    let mut summary = AuditSummary::default();
    let mut report = Report::default();
    let mut diagnostic_groups = DiagnosticGroups::new(settings);
    let mut conflict_detector = ConflictDetector::new(settings);
    let mut unevaluated_writes = UnevaluatedWrites::default();
    for file in &files {
        let statistics = audit_log::for_each_event(file, &progress_bar, &mut |event, origin| {
            summary.time_range.include_time(&event.time);
            is_policy_seen = is_policy_seen || policy.was_called(&event);
            if is_selected_write(&event, common.namespace.as_deref()) {
                summary.write_count += 1;
                unevaluated_writes.add_event(&event, origin, &policy);
                diagnostic_groups.add_event(&event, origin, &policy);
                conflict_detector.add_event(&event, origin);
            }
        })?;
        summary.event_count += statistics.event_count;
        report.notes.extend(statistics.describe_skipped_records(file));
    }
    anyhow::ensure!(
        summary.event_count > 0,
        "no audit events were found in {}",
        format_name_list(files.iter().map(|file| input::format_path(file)), 3)
    );

    report.notes.extend(diagnostic_groups.format_truncation_note());
    report.notes.extend(conflict_detector.format_truncation_note());
    summary.failed_open_count = unevaluated_writes.failed_open_count();
    summary.groups = diagnostic_groups.into_groups();
    summary.conflicts = conflict_detector.into_conflicts();
    if !is_policy_seen {
        report.findings.push(report_unseen_policy(&policy));
    }
    report.findings.extend(unevaluated_writes.into_findings());
    report.findings.extend(summary.groups.iter().map(DiagnosticGroup::to_finding));
    report.findings.extend(summary.conflicts.iter().map(WriteConflict::to_finding));
    Ok(Report { body: Some(summary), ..report })
}

/// Returns the size in bytes of `path`, or `None` if it is no regular file.
fn get_file_size(path: &Path) -> Option<u64> {
    let metadata = path.metadata().ok()?;
    metadata.is_file().then_some(metadata.len())
}

/// Returns whether `event` is the final stage of a write in `namespace`, other than a probe by `doctor`.
fn is_selected_write(event: &AuditEvent, namespace: Option<&str>) -> bool {
    event.is_final
        && WRITE_VERBS.contains(&&*event.verb)
        && event.object.name != PROBE_OBJECT_NAME
        && namespace.is_none_or(|namespace| event.object.namespace == namespace)
}

impl ReportBody for AuditSummary {
    fn print(&self, page: &mut TextWriter) -> io::Result<()> {
        let events = format_count(self.event_count, "event");
        let writes = format_count(self.write_count, "write");
        let time_clause = self.time_range.format_clause();
        page.print_line(
            0,
            &format!("{events}{time_clause}: {writes}, of which {} failed open.", self.failed_open_count),
        )?;
        page.print_line(0, "")
    }

    fn preserves_finding_order(&self) -> bool {
        true
    }
}
