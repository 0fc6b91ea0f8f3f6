//! `map`: prints the most destructive possible deletes in a cluster, and the tree of all owners.

mod builder;
mod model;
mod text;

use std::path::PathBuf;

use anyhow::Result;
use builder::MapBuilder;
use clap::{Args, ValueHint};
use model::OwnershipMap;
use ownership_guard::ObjectName;

use super::{CommonArguments, run_with_source};
use crate::findings::PolicyContext;
use crate::findings::stored::{ClusterSnapshot, belongs_to_namespace};
use crate::output::Report;

#[derive(Args)]
pub struct Arguments {
    /// Map every namespace. That is the default, unless -n is given
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// Read the output of `kubectl get -o yaml` or `-o json` instead of a cluster: a file, a directory or -
    #[arg(short, long = "filename", alias = "against", value_name = "DUMP", value_hint = ValueHint::AnyPath)]
    pub files: Vec<PathBuf>,
}

/// Returns the map and the findings of all namespaces, or of the one that `-n` names.
pub fn run(
    arguments: &Arguments,
    common: &CommonArguments,
    policy: &PolicyContext<'_>,
) -> Result<Report<OwnershipMap>> {
    let namespace = if arguments.all_namespaces { None } else { common.namespace.as_deref() };
    run_with_source(&arguments.files, common, policy.settings, &|_| false, |source, _| {
        let snapshot = ClusterSnapshot::new(source, namespace)?;
        let mut report = Report::from(snapshot.scan_objects(policy, &|_| true));
        let is_in_scope = |name: &ObjectName| {
            let Some(namespace) = namespace else { return true };
            snapshot.inventory.find(name).is_some_and(|object| belongs_to_namespace(&object, namespace, policy))
        };
        let map = snapshot.with_analyzer(policy.tool_settings, |analyzer| {
            let builder = MapBuilder { analyzer, graph: analyzer.graph, is_in_scope: &is_in_scope };
            builder.build_map(source.display_name(), namespace.is_none())
        });
        report.body = Some(map);
        if let Some(namespace) = namespace
            && source.is_live()
        {
            report.notes.push(format!(
                "objects outside namespace {namespace} were not read, so a delete may destroy more than is shown"
            ));
        }
        Ok(report)
    })
}
