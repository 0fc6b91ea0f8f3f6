//! Runs flate, and parses what it prints.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Output};

use anyhow::Result;
use serde::Deserialize;

use crate::commands::check::repository::git::REPOSITORY_VARIABLES;
use crate::commands::check::repository::program::{build_exit_error, capture_output, shorten_message};
use crate::commands::check::repository::rendering::{ProblemKind, RenderProblem, RenderedObject, parse_objects};
use crate::commands::check::repository::snapshot::Snapshot;

/// The variables with which flate would render only a part of the cluster. Its own GitHub Action sets the first.
const FILTER_VARIABLES: [&str; 4] = ["FLATE_BASE", "FLATE_PATH_ORIG", "FLATE_NAMESPACE", "FLATE_ONLY_KINDS"];

/// flate, set up for one directory of one revision.
pub struct Flate<'a> {
    pub snapshot: &'a Snapshot,
    pub directory: &'a Path,
    pub cache_directory: &'a Path,
}

pub enum BuildOutput {
    /// The objects of one cluster. `failures` has the resources that failed, but not all that those block.
    Objects { objects: Vec<RenderedObject>, failures: OwnerStatuses },
    /// The directory has several clusters. These are their directories.
    Clusters(Vec<String>),
    /// The directory's own files cannot be built together.
    InvalidEntry(anyhow::Error),
}

#[derive(Deserialize)]
struct ClusterGroup {
    cluster: String,
}

/// The problem of each owner that flate reports on, keyed by its kind and its `namespace/name`.
pub type OwnerStatuses = HashMap<(String, String), Option<RenderProblem>>;

impl Flate<'_> {
    fn build_command(&self, subcommand: &str) -> Command {
        let mut command = Command::new("flate");
        command.current_dir(&self.snapshot.root).env("NO_COLOR", "1").env_remove("CLICOLOR_FORCE");
        command.args([subcommand, "all", "--skip-kinds=", "--path"]).arg(Path::new(".").join(self.directory));
        for variable in FILTER_VARIABLES.iter().chain(&REPOSITORY_VARIABLES) {
            command.env_remove(variable);
        }
        let defaults = [
            ("FLATE_CACHE_DIR", self.cache_directory.as_os_str()),
            ("FLATE_RESTRICT_EGRESS", "true".as_ref()),
            ("FLATE_ALLOW_MISSING_KINDS", "Secret,ConfigMap".as_ref()),
        ];
        command.envs(defaults.into_iter().filter(|(variable, _)| std::env::var_os(variable).is_none()));
        command
    }

    /// Runs `flate build`. Fails unless each of its errors is that of one resource or of the directory's own files.
    pub fn run_build(&self) -> Result<BuildOutput> {
        let mut command = self.build_command("build");
        let output = capture_output(command.args(["--output", "json"]))?;
        self.parse_build_output(&command, &output)
    }

    /// Parses the `output` of `command`, a run of `flate build`.
    pub fn parse_build_output(&self, command: &Command, output: &Output) -> Result<BuildOutput> {
        if let Ok(groups) = serde_json::from_slice::<Vec<ClusterGroup>>(&output.stdout)
            && !groups.is_empty()
        {
            return Ok(BuildOutput::Clusters(groups.into_iter().map(|group| group.cluster).collect()));
        }
        let has_failures = !output.status.success();
        let stderr = self.snapshot.remove_root(&String::from_utf8_lossy(&output.stderr));
        let statuses = parse_statuses(&stderr);
        if statuses.keys().any(|(kind, _)| kind == "entry") {
            return Ok(BuildOutput::InvalidEntry(build_exit_error(command, output)));
        }
        if has_failures && (statuses.is_empty() || stderr.contains("flate error:")) || output.stdout.is_empty() {
            return Err(build_exit_error(command, output));
        }
        Ok(BuildOutput::Objects { objects: parse_objects(&output.stdout, "flate")?, failures: statuses })
    }

    /// Runs `flate test`. Unlike `flate build`, it tells an owner that has no objects from one that was not rendered.
    pub fn run_test(&self) -> Result<OwnerStatuses> {
        let mut command = self.build_command("test");
        let output = capture_output(&mut command)?;
        let statuses = parse_statuses(&self.snapshot.remove_root(&String::from_utf8_lossy(&output.stdout)));
        if statuses.is_empty() && !output.status.success() {
            return Err(build_exit_error(&command, &output));
        }
        Ok(statuses)
    }
}

/// Parses the rows `  SYMBOL  KIND  NAMESPACE/NAME  MESSAGE` in `report`.
fn parse_statuses(report: &str) -> OwnerStatuses {
    let mut statuses = OwnerStatuses::new();
    for line in report.lines() {
        let Some((symbol, row)) = line.strip_prefix("  ").and_then(|line| line.split_once("  ")) else { continue };
        let kind = match symbol {
            "✓" => None,
            "✗" | "⊘" => Some(ProblemKind::Failed),
            "‒" => Some(ProblemKind::Unsupported),
            _ => continue,
        };
        let mut words = row.split_whitespace();
        // flate appends the API group to a kind if two kinds have the same name.
        let (Some(resource_kind), Some(name)) = (words.next().and_then(|word| word.split('.').next()), words.next())
        else {
            continue;
        };
        let message = format!("flate: {}", shorten_message(&words.collect::<Vec<&str>>().join(" ")));
        statuses.insert((resource_kind.into(), name.into()), kind.map(|kind| RenderProblem { kind, message }));
    }
    statuses
}
