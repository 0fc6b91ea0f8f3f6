//! The steps of a check, in order: the writes of each owner, then the deletes that they cause.

use std::collections::HashSet;

use anyhow::Result;
use ownership_guard::rules::Rule;
use ownership_guard::{DataLoss, ObjectName, OwnerResolver};

use super::assumptions::WORKLOAD_ASSUMPTION;
use super::change_summary::ChangeSummary;
use super::context::{CheckContext, CheckOptions};
use super::delete_plan::{DeletePlanner, HelmSecret};
use super::helm_run::HelmRun;
use super::kinds::KindCatalog;
use super::manifests::{Manifest, Manifests};
use super::owners::{self, CheckedOwner};
use super::results::CheckResults;
use super::simulated_cluster::SimulatedCluster;
use super::writes::{OwnerRun, WriteEffects};
use super::{consents, deletion_impact, replacements, unrendered_owners, variables};
use crate::findings::{Finding, PolicyContext};
use crate::input::{FileLocation, create_progress_bar};
use crate::output::Report;
use crate::source::{CachingCluster, Source};

/// The state of one owner after its creates and updates.
struct AppliedOwner<'o> {
    owner: &'o CheckedOwner<'o>,
    /// The objects that its inventory or release will list.
    new_inventory: HashSet<ObjectName>,
    /// The pending release Secret, if Helm runs an install or an upgrade.
    release_secret: Option<HelmSecret>,
}

/// Simulates the deployment of `manifests` to `source`, and returns its findings and its deletes.
pub fn check_manifests(
    source: &dyn Source,
    policy: &PolicyContext<'_>,
    manifests: &Manifests,
    options: &CheckOptions<'_>,
) -> Result<Report<ChangeSummary>> {
    let kinds = &KindCatalog::new(source, manifests);
    let stored_cluster = &CachingCluster::new(source);
    let context = &CheckContext {
        source,
        manifests,
        options,
        policy,
        tool_settings: policy.tool_settings,
        kinds,
        stored_cluster,
        stored_resolver: &OwnerResolver::unbounded(stored_cluster, policy.tool_settings),
        simulated_cluster: &SimulatedCluster::new(stored_cluster, kinds),
    };
    let mut results = CheckResults::default();
    let mut effects = WriteEffects::default();
    let owners = owners::resolve_owners(context, &mut results)?;
    let applied_owners = apply_owners(context, &owners, &mut effects, &mut results)?;
    unrendered_owners::report_unrendered(context, &owners, &effects, &mut results);
    for applied in &applied_owners {
        variables::report_changed_variables(context, applied.owner, &effects, &mut results);
        report_ambiguous_prunes(context, applied, &mut results);
    }

    let mut planner = DeletePlanner::new(context, &mut results);
    for AppliedOwner { owner, new_inventory, release_secret } in applied_owners {
        planner.add_prunes(owner, &new_inventory, release_secret);
    }
    for (requester, object) in &effects.recreated {
        planner.add_delete(requester.clone(), object.clone());
    }
    planner.uninstall_moved_releases(&effects)?;
    for owner in &owners {
        planner.uninstall_replaced_chart(owner, &effects)?;
    }
    if let Some(base) = options.base {
        planner.delete_removed_manifests(base, &effects)?;
    }
    for target in options.deletes {
        planner.delete_target(target)?;
    }
    let plan = planner.finish();
    replacements::evaluate_replacements(context, &owners, &plan, &effects, &mut results);
    replacements::record_recreations(context, &owners, &plan, &effects, &mut results);
    let mut summary = deletion_impact::evaluate_plan(context, plan, &effects, &mut results)?;

    add_finding_assumptions(context, &mut results);
    consents::add_consents(context, &effects, &mut results);
    summary.assumptions = std::mem::take(&mut results.assumptions).into_iter().collect();
    summary.skipped_files = manifests.skipped_files.clone();
    let mut report = results.into_report();
    // A pruned object has no manifest, but a code host shows only the findings that have a file.
    let fallback = manifests.iter().next().map(|first| FileLocation { line: 1, ..first.origin.clone() });
    for finding in &mut report.findings {
        finding.origin = find_location(finding, manifests, &effects).or_else(|| fallback.clone());
    }
    Ok(Report { object_count: manifests.len(), body: Some(summary), ..report })
}

/// Adds a gap if the owner removes a manifest, and only some of its possible generators make it prune.
fn report_ambiguous_prunes(context: &CheckContext<'_>, applied: &AppliedOwner<'_>, results: &mut CheckResults) {
    if let Some(base) = context.options.base
        && let Some(resource) = &applied.owner.applier.resource
        && base.ambiguous_resources.get(resource.name()).is_some_and(|ambiguity| ambiguity.affects_prunes)
        && applied.owner.inventory.iter().any(|(_, name)| !applied.new_inventory.contains(name))
    {
        results.add_ambiguity_gap(base, resource.name());
    }
}

/// Adds the assumptions of the base that findings other than a data loss rest on, such as the address of a Service.
fn add_finding_assumptions(context: &CheckContext<'_>, results: &mut CheckResults) {
    let Some(base) = context.options.base else { return };
    for finding in results.findings.iter().filter(|finding| finding.rule == Rule::DestructiveUpdate) {
        if let Some(assumption) = base.assumptions.get(finding.object()) {
            results.assumptions.insert(assumption.clone());
        }
    }
    if results.findings.iter().any(|finding| finding.rule.is_one_of(&[Rule::MassDelete, Rule::ResourceInUse])) {
        results.assumptions.insert(WORKLOAD_ASSUMPTION.into());
    }
}

/// Returns the location of the manifest that `finding` is on, or else that of its consent.
fn find_location(finding: &Finding, manifests: &Manifests, effects: &WriteEffects) -> Option<FileLocation> {
    if let Some(manifest) = effects.find_manifest(finding.object(), manifests) {
        return Some(manifest.origin.clone());
    }
    let consent = finding.consent.as_ref()?;
    Some(FileLocation { file: consent.file.as_deref()?.into(), line: consent.line? })
}

/// Evaluates the creates and updates of all `owners`. Helm releases come last, because the other owners apply the
/// resources that drive them.
fn apply_owners<'o>(
    context: &CheckContext<'_>,
    owners: &'o [CheckedOwner<'o>],
    effects: &mut WriteEffects,
    results: &mut CheckResults,
) -> Result<Vec<AppliedOwner<'o>>> {
    let checked_owner_ids: &HashSet<&str> =
        &owners.iter().filter_map(|owner| Some(&*owner.applier.claim.as_ref()?.id)).collect();
    let progress_bar = create_progress_bar(Some(context.manifests.len() as u64), "{pos}/{len} objects checked");
    let mut applied_owners = Vec::new();
    for uses_helm in [false, true] {
        let resolver = &context.create_resolver();
        for owner in owners.iter().filter(|owner| owner.applier.release.is_some() == uses_helm) {
            let mut manifests: Vec<Manifest<'_>> = context.manifests.iter_by_owner(owner.key).collect();
            let mut new_inventory = HashSet::new();
            for manifest in &mut manifests {
                owner.applier.assign_namespace(manifest, context.kinds);
                let name = ObjectName::from_object(&manifest.object);
                if owner.applier.is_tracked(manifest) {
                    new_inventory.insert(name.clone());
                }
                effects.manifest_indices.insert(name, manifest.index);
            }
            let is_unchanged = context.options.base.is_some_and(|base| {
                new_inventory.len() == owner.inventory.len()
                    && manifests.iter().all(|manifest| owner.applier.is_hook(manifest) || base.is_unchanged(manifest))
            });
            let mut release_secret = None;
            if !is_unchanged {
                variables::retain_unresolved_names(owner, &mut new_inventory, results);
                let run = OwnerRun { context, owner, helm_run: None, resolver, checked_owner_ids };
                release_secret = apply_owner(run, &manifests, effects, results)?;
            }
            if let Some(assumption) = describe_uninstall_risk(context, owner, effects) {
                results.assumptions.insert(assumption);
            }
            progress_bar.inc(manifests.len() as u64);
            applied_owners.push(AppliedOwner { owner, new_inventory, release_secret });
        }
        for (_, new) in effects.changed.values() {
            context.simulated_cluster.insert(new.clone());
        }
    }
    Ok(applied_owners)
}

/// Evaluates the writes of `manifests` in `run`. Returns the pending release Secret if Helm applies them.
fn apply_owner(
    run: OwnerRun<'_>,
    manifests: &[Manifest<'_>],
    effects: &mut WriteEffects,
    results: &mut CheckResults,
) -> Result<Option<HelmSecret>> {
    let OwnerRun { context, owner, .. } = run;
    let Some((release_id, storage_namespace)) = &owner.applier.release else {
        run.evaluate_manifests(manifests, effects, results)?;
        return Ok(None);
    };
    // A tool that drives Helm adopts existing objects.
    let take_ownership = context.options.take_ownership || owner.applier.resource.is_some();
    let helm_run = HelmRun::new(context.source, owner.get_release(), release_id, take_ownership);
    let needs_body = |manifest: &Manifest<'_>| context.options.base.is_none_or(|base| !base.omits_body(manifest));
    let secret = helm_run.build_pending_secret(storage_namespace, manifests, &needs_body)?;
    let earlier_move_count = effects.moved.len();
    let updated_objects = context.simulated_cluster.run_with_release_secrets(&[&secret], || {
        let run = OwnerRun { helm_run: Some(&helm_run), resolver: &context.create_resolver(), ..run };
        run.evaluate_manifests(manifests, effects, results)
    })?;
    let adopts_objects = effects.moved.len() > earlier_move_count;
    Ok(Some(HelmSecret::Pending { secret, release: release_id.clone(), updated_objects, adopts_objects }))
}

/// Returns the assumption to report if `owner` changes, and its controller reacts to a failed upgrade with an uninstall
/// that would destroy data.
fn describe_uninstall_risk(
    context: &CheckContext<'_>,
    owner: &CheckedOwner<'_>,
    effects: &WriteEffects,
) -> Option<String> {
    if !owner.applier.query_deployer(|deployer| deployer.uninstalls_on_failure())? {
        return None;
    }
    let resource = owner.applier.resource.as_ref()?.name();
    let mut names = owner.inventory.iter().map(|(_, name)| name).chain([resource]);
    if !names.any(|name| effects.changed.contains_key(name)) {
        return None;
    }
    for (api_version, name) in &owner.inventory {
        if context.tool_settings.find_data_kind(name).is_some()
            && let Some(stored) = context.get_stored_object(api_version, name).into_option()
            && DataLoss::from_object(&stored.to_object(), context.stored_resolver).is_some()
        {
            return Some(format!(
                "The upgrade of {resource} succeeds. A failure triggers an uninstall, which would delete {name}."
            ));
        }
    }
    None
}
