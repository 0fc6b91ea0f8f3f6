//! `scan`: evaluates the objects that are stored in a cluster or a dump.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};

use super::{CommonArguments, run_with_source};
use crate::findings::PolicyContext;
use crate::findings::removed_operators::is_release_history;
use crate::findings::stored::ClusterSnapshot;
use crate::output::Report;

#[derive(Args)]
pub struct Arguments {
    /// Scan every namespace, and all cluster-scoped objects
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// Read the output of `kubectl get -o yaml` or `-o json` instead of a cluster: a file, a directory or -
    #[arg(short, long = "filename", value_name = "DUMP", value_hint = ValueHint::AnyPath)]
    pub files: Vec<PathBuf>,
}

/// Returns the findings in the selected namespace. A dump is scanned in full unless `-n` is given.
pub fn run(arguments: &Arguments, common: &CommonArguments, policy: &PolicyContext<'_>) -> Result<Report> {
    let scans_all_namespaces = arguments.all_namespaces || (!arguments.files.is_empty() && common.namespace.is_none());
    run_with_source(&arguments.files, common, policy.settings, &is_release_history, |source, namespace| {
        source.omit_workload_readiness();
        let snapshot = ClusterSnapshot::new(source, (!scans_all_namespaces).then_some(namespace))?;
        let mut report = Report::from(snapshot.scan_objects(policy, &|_| true));
        if !scans_all_namespaces && report.object_count == 0 {
            report.notes.push(format!("no objects were found in namespace {namespace}"));
        }
        Ok(report)
    })
}
