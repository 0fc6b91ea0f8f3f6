//! Finds the objects that a change replaces. It evaluates each deleted StatefulSet against those that the same owner
//! creates, as in a rename.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ownership_guard::rules::Rule;
use ownership_guard::{ChangeSet, Deployer, ObjectName, ObjectSnapshot, STATEFUL_SET_KIND, Write, evaluate_changes};

use super::assumptions::STATEFUL_SET_ASSUMPTION;
use super::context::CheckContext;
use super::delete_plan::{DeleteGroup, DeletePlan};
use super::owners::CheckedOwner;
use super::results::{CheckResults, find_change_consent};
use super::writes::WriteEffects;

/// Adds one finding for each StatefulSet in `plan` whose owner creates another that starts on empty PVCs, and stores those
/// successors in `results`. For a Helm run it adds no finding, because the evaluation of the release Secret does.
pub fn evaluate_replacements(
    context: &CheckContext<'_>,
    owners: &[CheckedOwner<'_>],
    plan: &DeletePlan<'_>,
    effects: &WriteEffects,
    results: &mut CheckResults,
) {
    let resolver = context.create_resolver();
    let created_by_owner = group_created_stateful_sets(context, effects);
    let mut deleted: HashMap<&ObjectName, (&DeleteGroup<'_>, &ObjectSnapshot)> = HashMap::new();
    for group in &plan.groups {
        // An object that still has a manifest is recreated or moves to another owner, and keeps its PVCs.
        for old in &group.objects {
            if old.name().has_kind(STATEFUL_SET_KIND) && !effects.manifest_indices.contains_key(old.name()) {
                deleted.insert(old.name(), (group, old));
            }
        }
    }
    for owner in owners {
        let Some(created) = created_by_owner.get(owner.key) else { continue };
        for name in list_previous_objects(context, owner) {
            let Some((group, old)) = deleted.get(name) else { continue };
            let writes = created.iter().map(|new| Write::Replacement { old: old.to_object(), new: new.to_object() });
            let changes = ChangeSet::from_manifests(group.requester.clone(), writes.collect());
            let mut successors: Vec<ObjectName> = Vec::new();
            for (new, evaluation) in created.iter().zip(evaluate_changes(&changes, &resolver)) {
                if group.release_secret.is_none() && successors.is_empty() {
                    let findings = results.collect_findings(name, &evaluation);
                    results.findings.extend(findings);
                }
                let is_destructive =
                    evaluation.diagnostics.iter().any(|diagnostic| diagnostic.rule == Rule::DestructiveUpdate);
                if is_destructive {
                    successors.push(new.name().clone());
                }
                if is_destructive || find_change_consent(&evaluation).is_some() {
                    let detail = format!("{} replaces it, and starts on empty PVCs", new.name());
                    results.replacements.entry(name.clone()).or_insert(detail);
                }
            }
            if successors.is_empty() {
                continue;
            }
            if context.options.base.is_some() {
                results.assumptions.insert(STATEFUL_SET_ASSUMPTION.into());
            }
            results.successors.insert(name.clone(), successors);
        }
    }
}

/// Records each object that a controller deletes and creates again, and each Helm release that it installs again.
pub fn record_recreations(
    context: &CheckContext<'_>,
    owners: &[CheckedOwner<'_>],
    plan: &DeletePlan<'_>,
    effects: &WriteEffects,
    results: &mut CheckResults,
) {
    const REINSTALL_DETAIL: &str = "its Helm release is uninstalled and installed again";
    for (_, object) in &effects.recreated {
        let detail = "it is deleted and created again, because an immutable field changes";
        results.replacements.insert(object.name().clone(), detail.into());
    }
    for (name, (old, new)) in &effects.changed {
        if let Some(old) = old.as_ref().map(ObjectSnapshot::to_object)
            && let Some(deployer) = Deployer::from_resource(&old, context.tool_settings)
            && deployer.replaces_release(&new.to_object())
        {
            results.replacements.insert(name.clone(), REINSTALL_DETAIL.into());
        }
    }
    let uninstalled: BTreeSet<&String> = plan.uninstalled_releases.iter().collect();
    for owner in owners {
        if let (Some(resource), Some((id, _))) = (&owner.applier.resource, &owner.applier.release)
            && uninstalled.contains(&id.to_owner_id())
        {
            results.replacements.insert(resource.name().clone(), REINSTALL_DETAIL.into());
        }
    }
}

/// Returns the StatefulSets that the change creates, sorted by name and keyed by [`CheckedOwner::key`].
fn group_created_stateful_sets<'a>(
    context: &CheckContext<'a>,
    effects: &'a WriteEffects,
) -> BTreeMap<&'a str, Vec<&'a ObjectSnapshot>> {
    let mut groups: BTreeMap<&str, Vec<&ObjectSnapshot>> = BTreeMap::new();
    for (name, (old, new)) in &effects.changed {
        if old.is_none()
            && name.has_kind(STATEFUL_SET_KIND)
            && let Some(manifest) = effects.find_manifest(name, context.manifests)
        {
            groups.entry(manifest.owner).or_default().push(new);
        }
    }
    for created in groups.values_mut() {
        created.sort_by_key(|new| new.name().clone());
    }
    groups
}

/// Returns the objects of `owner` before the change. Manifests without an owner have no inventory, but may have a base.
fn list_previous_objects<'a>(context: &CheckContext<'a>, owner: &'a CheckedOwner<'_>) -> BTreeSet<&'a ObjectName> {
    let rendered = context.options.base.and_then(|base| base.owners.get(owner.key));
    let rendered_objects = rendered.into_iter().flat_map(|rendered| &rendered.objects);
    owner.inventory.iter().chain(rendered_objects).map(|(_, name)| name).collect()
}
