//! The subcommands, one module each, and the arguments that they share.

pub mod audit;
pub mod check;
pub mod doctor;
pub mod explain;
pub mod hand_over;
mod impact;
pub mod manifests;
pub mod map;
pub mod scan;
mod target;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum, ValueHint};
use ownership_guard::helm::ReleaseId;
use ownership_guard::{Object, Settings};

use crate::input;
use crate::output::Report;
use crate::source::{self, ConnectionFlags, Dump, LiveCluster, Source};

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct CommonArguments {
    /// The namespace [default: that of the kubeconfig's context]
    #[arg(short, long, global = true, value_parser = NonEmptyStringValueParser::new())]
    pub namespace: Option<String>,
    /// A YAML or JSON file with the policy's settings, or with its ClusterAdmissionPolicy
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub settings: Option<PathBuf>,
    /// The output format
    #[arg(short, long, global = true, value_enum, default_value_t, value_name = "FORMAT")]
    pub output: OutputFormat,
    /// Exit with 1 on any finding (warn), or only on denials (deny)
    #[arg(long, global = true, value_enum, default_value_t, value_name = "ACTION")]
    pub fail_on: FailOn,
    #[command(flatten)]
    pub access: ConnectionFlags,
}

#[derive(Args)]
pub struct DumpArguments {
    /// Read the output of `kubectl get -o yaml` or `-o json` instead of a cluster
    #[arg(long = "against", value_name = "DUMP", value_hint = ValueHint::AnyPath)]
    pub dumps: Vec<PathBuf>,
}

impl DumpArguments {
    /// Returns whether one of the dumps or of `files` is standard input. Fails if several are.
    fn reads_stdin_with(&self, files: &[PathBuf]) -> Result<bool> {
        let stdin_count = files.iter().chain(&self.dumps).filter(|path| input::is_stdin(path)).count();
        ensure!(stdin_count <= 1, "standard input can be read only once");
        Ok(stdin_count == 1)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum OutputFormat {
    #[default]
    Text,
    Json,
    /// Not for `manifests`
    Sarif,
    /// Only for `map`
    Html,
    /// Only for `check`
    Markdown,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    #[default]
    Warn,
    Deny,
}

/// Parses `text`, the value of `--release`. `namespace_flag` is the value of `-n`, which must not contradict it.
fn parse_release_id(text: &str, namespace_flag: Option<&str>) -> Result<ReleaseId> {
    let (namespace, name) = text.split_once('/').unwrap_or((namespace_flag.unwrap_or_default(), text));
    ensure!(
        !namespace.is_empty() && !name.is_empty() && !name.contains('/'),
        "--release expects NAMESPACE/NAME, such as shop/web"
    );
    ensure!(namespace_flag.is_none_or(|flag| flag == namespace), "-n and --release name different namespaces");
    Ok(ReleaseId { namespace: namespace.to_owned(), name: name.to_owned() })
}

/// Runs `command` on `dumps`, or on the cluster if there are none, and passes it the effective namespace. Then adds the
/// source's lookup errors and file positions to the report. `needs_full_object` selects the objects of a dump that are
/// loaded with all their fields.
fn run_with_source<P>(
    dumps: &[PathBuf],
    common: &CommonArguments,
    settings: &Settings<'_>,
    needs_full_object: &dyn Fn(&Object<'_>) -> bool,
    command: impl Fn(&dyn Source, &str) -> Result<Report<P>>,
) -> Result<Report<P>> {
    let (default_namespace, source): (String, Box<dyn Source>) = if dumps.is_empty() {
        let connection = source::connect(&common.access)?;
        (connection.namespace().to_owned(), Box::new(LiveCluster::new(connection, settings)))
    } else {
        let dump = Dump::load(dumps, settings, needs_full_object)?;
        (dump.get_single_namespace().unwrap_or("default").to_owned(), Box::new(dump))
    };
    let mut report = command(&*source, common.namespace.as_deref().unwrap_or(&default_namespace))?;
    report.notes.extend(source.describe_lookup_errors()?);
    for finding in report.findings.iter_mut().filter(|finding| finding.origin.is_none()) {
        finding.origin = source.find_location(finding.object());
    }
    Ok(report)
}
