//! `check`: predicts what a change would delete, and which of its writes would be denied.

mod applier;
mod apply;
mod arguments;
mod assumptions;
mod base;
mod base_comparison;
mod change_summary;
mod cluster_summaries;
mod consents;
mod context;
mod custom_resources;
mod delete_evaluation;
mod delete_plan;
mod deletion_impact;
mod gap_reasons;
mod gate;
mod generators;
mod git_declarations;
mod helm_run;
pub(super) mod immutable_fields;
mod inputs;
mod kinds;
mod manifests;
mod owners;
mod pipeline;
mod release_secret;
mod replacements;
mod repository;
mod results;
mod simulated_cluster;
mod unrendered_owners;
mod unresolved_values;
mod variables;
mod writes;

use std::path::PathBuf;

use anyhow::{Result, bail};
pub(super) use apply::normalize_manifest;
pub use arguments::Arguments;
use base_comparison::check_against_base;
use change_summary::ChangeSummary;
use cluster_summaries::{ClusterSummaries, merge_reports};
pub(super) use context::CheckOptions;
use inputs::{ManifestInput, OwnerSpec};
pub(super) use manifests::Manifests;
use ownership_guard::{Object, ObjectName, Requester, helm};
pub(super) use pipeline::check_manifests;

use super::{CommonArguments, parse_release_id, run_with_source};
use crate::findings::PolicyContext;
use crate::output::Report;

/// Checks the change that `arguments` describe: that of a repository, or that of the manifests in some files.
pub fn run(
    arguments: &Arguments,
    common: &CommonArguments,
    policy: &PolicyContext<'_>,
) -> Result<Report<ClusterSummaries>> {
    let release =
        arguments.release.as_deref().map(|text| parse_release_id(text, common.namespace.as_deref())).transpose()?;
    let default_owner = match &arguments.owner {
        Some(text) => OwnerSpec::parse(text, policy.tool_settings)?,
        None => OwnerSpec::Unspecified,
    };
    let writer =
        Requester { username: arguments.applied_by.as_deref().unwrap_or_default().into(), ..Requester::default() };
    let policy = &PolicyContext { writer, ..policy.clone() };
    let options = &CheckOptions {
        namespace: release.as_ref().map(|id| &*id.namespace).or(common.namespace.as_deref()).unwrap_or("default"),
        release: release.as_ref(),
        take_ownership: arguments.take_ownership,
        field_manager: arguments.field_manager.as_deref(),
        deletes: &arguments.delete,
        base: None,
        find_source_location: None,
    };
    let Some(base_ref) = &arguments.repository.base_ref else {
        let report = check_files(arguments, common, &default_owner, policy, options)?;
        return Ok(merge_reports(vec![(String::new(), report)]));
    };
    let owner_id = match &default_owner {
        OwnerSpec::Unspecified if release.is_none() => "",
        _ if arguments.repository.render.is_none() => bail!("with --base-ref, --owner and --release need --render"),
        OwnerSpec::Unspecified => "",
        OwnerSpec::Owner(claim) => &claim.id,
        OwnerSpec::ByFile(tool) => bail!("with --render, --owner takes a whole id, such as {}:NAME", tool.tool),
    };
    Ok(merge_reports(repository::check_repository(base_ref, &arguments.repository, owner_id, policy, options)?))
}

/// Reads the manifests that `arguments` name, and checks them against a base, a dump or the live cluster.
fn check_files<'a>(
    arguments: &Arguments,
    common: &CommonArguments,
    default_owner: &OwnerSpec<'a>,
    policy: &PolicyContext<'a>,
    options: &CheckOptions<'_>,
) -> Result<Report<ChangeSummary>> {
    let settings = policy.tool_settings;
    let parse_inputs = |paths: &[PathBuf]| -> Result<Vec<ManifestInput<'_>>> {
        paths.iter().map(|path| ManifestInput::parse(path, default_owner, settings)).collect()
    };
    let inputs = parse_inputs(&arguments.files)?;
    let base_inputs = parse_inputs(&arguments.base)?;
    let paths: Vec<PathBuf> = inputs.iter().chain(&base_inputs).map(|input| input.path.clone()).collect();
    arguments.against.reads_stdin_with(&paths)?;
    // With `--release`, ownership labels and annotations do not select the owner.
    let claim_settings = options.release.is_none().then_some(settings);
    let manifests = Manifests::from_inputs(&inputs, claim_settings, false)?;
    if !base_inputs.is_empty() {
        let base_manifests = Manifests::from_inputs(&base_inputs, claim_settings, true)?;
        return check_against_base(base_manifests, &manifests, policy, options);
    }
    let needs_full_object = |object: &Object<'_>| {
        manifests.contains_kind_and_name(object)
            || helm::is_release_secret(object)
            || settings.find_tool_by_resource(&ObjectName::from_object(object)).is_some()
    };
    run_with_source(&arguments.against.dumps, common, policy.settings, &needs_full_object, |source, namespace| {
        let namespace = if options.release.is_some() { options.namespace } else { namespace };
        check_manifests(source, policy, &manifests, &CheckOptions { namespace, ..*options })
    })
}
