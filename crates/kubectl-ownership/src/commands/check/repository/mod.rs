//! `check --base-ref`: renders two revisions of a Git repository, and evaluates the change between them.

mod argo_cd;
mod comparison;
mod destinations;
mod discovery;
mod evaluation;
mod flux;
mod git;
mod json_fields;
mod locations;
mod program;
mod renderer;
mod rendering;
mod snapshot;
mod source_files;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use comparison::Comparison;
use evaluation::ChangeEvaluator;
use git::Repository;
use renderer::{ClusterRenderer, RenderOutcome};
use snapshot::{Revisions, format_relative_path};

use super::arguments::RepositoryArguments;
use super::change_summary::ChangeSummary;
use super::context::CheckOptions;
use super::gap_reasons::{CHART_NOT_RENDERED, EMPTY_RENDER, NOT_IN_BASE, OWNER_NOT_RENDERED};
use crate::findings::PolicyContext;
use crate::input::format_path;
use crate::output::{Gap, GapReason, Report};

const CHANGED_SUBMODULE: GapReason = GapReason {
    id: "changed-submodule",
    description: "These submodules change, and their files are not rendered.",
    advice: "Check the change in the submodule's own repository.",
};

/// Checks the change from `base_ref` to the working tree. Returns the name and the report of each cluster.
/// `default_owner` is the id of the owner of the output of `--render`, or an empty string.
pub fn check_repository(
    base_ref: &str,
    arguments: &RepositoryArguments,
    default_owner: &str,
    policy: &PolicyContext<'_>,
    options: &CheckOptions<'_>,
) -> Result<Vec<(String, Report<ChangeSummary>)>> {
    let split_command = |command: &str| shlex::split(command).context("--render: the command has an unclosed quote");
    let command: Option<Vec<String>> = arguments.render.as_deref().map(split_command).transpose()?;
    let repository = &Repository::discover()?;
    let base_commit = repository.find_merge_base(base_ref)?;
    let temporary_directory = tempfile::Builder::new().prefix("ownership-check-").tempdir()?;
    let revisions = &Revisions::create(repository, &base_commit, temporary_directory.path())?;
    let renderer =
        ClusterRenderer { repository, revisions, base_ref, cache_directory: &temporary_directory.path().join("cache") };
    let evaluator = ChangeEvaluator { revisions, policy, options, default_owner, uses_markers: command.is_some() };

    let mut directories: BTreeSet<PathBuf> = resolve_directories(&arguments.paths, repository, revisions)?;
    let mut reports: Vec<(String, Report<ChangeSummary>)> = Vec::new();
    while let Some(directory) = directories.pop_first() {
        let outcome = match &command {
            Some(words) => RenderOutcome::Cluster(Box::new(renderer.render_with_command(&directory, words)?)),
            None => renderer.render_resources(&directory)?,
        };
        match outcome {
            RenderOutcome::Cluster(comparison) => {
                reports.extend(evaluate_cluster(*comparison, &directory, &evaluator)?)
            }
            RenderOutcome::Directories(subdirectories) => directories.extend(subdirectories),
        }
    }
    if let Some((_, report)) = reports.first_mut() {
        let submodules: Vec<String> = repository.list_changed_submodules(&base_commit)?;
        report.gaps.extend(submodules.iter().map(|path| Gap::new(&CHANGED_SUBMODULE, path, path)));
    }
    Ok(reports)
}

/// Returns `paths`, which are relative to the working directory, relative to the root of the repository. Without any, it
/// returns the root.
fn resolve_directories(paths: &[PathBuf], repository: &Repository, revisions: &Revisions) -> Result<BTreeSet<PathBuf>> {
    if paths.is_empty() {
        return Ok(BTreeSet::from([PathBuf::new()]));
    }
    let working_directory = std::env::current_dir()?.canonicalize()?;
    let mut directories: BTreeSet<PathBuf> = BTreeSet::new();
    for path in paths {
        let build_message = || format!("--path {} is outside the repository", format_path(path));
        // The change may remove the directory, and then it has no canonical path.
        let absolute_path = path.canonicalize().unwrap_or_else(|_| working_directory.join(path));
        let relative_path = absolute_path.strip_prefix(&repository.root).ok().with_context(build_message)?;
        let directory = revisions.head.resolve_path(Path::new(""), &relative_path.to_string_lossy());
        let directory = directory.ok().with_context(build_message)?;
        ensure!(
            revisions.head.has_directory(&directory) || revisions.base.has_directory(&directory),
            "--path {} is not a directory in either revision",
            format_path(path)
        );
        directories.insert(directory);
    }
    Ok(directories)
}

/// Returns a report for each cluster that the owners in `directory` deploy to. The first has what was not rendered.
fn evaluate_cluster(
    comparison: Comparison,
    directory: &Path,
    evaluator: &ChangeEvaluator<'_>,
) -> Result<Vec<(String, Report<ChangeSummary>)>> {
    let Comparison { base, head, mut gaps, mut errors, mut assumptions, reported_resources } = comparison;
    // The evaluation notices some of the missing renders too, but does not know their cause.
    let general_reasons = [&CHART_NOT_RENDERED, &EMPTY_RENDER, &NOT_IN_BASE, &OWNER_NOT_RENDERED];
    let reported_subjects: HashSet<String> =
        reported_resources.iter().map(|name| Gap::from_object(&NOT_IN_BASE, name).subject).collect();
    let mut reports: Vec<(String, Report<ChangeSummary>)> = Vec::new();
    for (destination, renderings) in destinations::split_by_destination([base, head]) {
        let mut report = evaluator.evaluate_change(&renderings, directory)?;
        report.gaps.retain(|gap| !general_reasons.contains(&gap.reason) || !reported_subjects.contains(&gap.subject));
        *report.unevaluated_count.get_or_insert_default() += gaps.len() + errors.len();
        report.gaps.append(&mut gaps);
        report.errors.append(&mut errors);
        if let Some(summary) = &mut report.body {
            summary.assumptions.append(&mut assumptions);
        }
        let name = match (directory == Path::new(""), destination.is_empty()) {
            (true, true) => "the local cluster".to_owned(),
            (true, false) => destination,
            (false, true) => format_relative_path(directory),
            (false, false) => format!("{} ({destination})", format_relative_path(directory)),
        };
        reports.push((name, report));
    }
    Ok(reports)
}
