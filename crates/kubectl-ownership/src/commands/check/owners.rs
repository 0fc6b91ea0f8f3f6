//! Resolves the owners whose manifests are checked, and the objects that each lists before the change.

use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use ownership_guard::helm::{self, Release, ReleaseIndex};
use ownership_guard::{Inventory, LookupResult, NotFoundReason, ObjectName, ObjectSnapshot, OwnershipClaim};

use super::applier::{Applier, ApplierFactory};
use super::context::CheckContext;
use super::gap_reasons::{NO_INVENTORY, NOT_IN_BASE, OWNER_NOT_FOUND, REMOTE_CLUSTER};
use super::manifests::OwnerSource;
use super::results::CheckResults;
use crate::output::{Gap, GapReason};

/// An owner whose manifests are checked.
pub struct CheckedOwner<'a> {
    /// Its key in [`super::manifests::Manifests::owners`].
    pub key: &'a str,
    pub source: OwnerSource,
    pub applier: Applier<'a>,
    /// The `apiVersion` and the name of each object that it lists before the change.
    pub inventory: Vec<(String, ObjectName)>,
    releases: Rc<ReleaseIndex>,
}

impl CheckedOwner<'_> {
    /// Returns the owner's Helm release if it is installed.
    pub fn get_release(&self) -> Option<&Release> {
        self.releases.get(&self.applier.release.as_ref()?.0)
    }
}

/// Returns the owners of the manifests, except those that deploy to another cluster.
pub fn resolve_owners<'a>(context: &'a CheckContext<'a>, results: &mut CheckResults) -> Result<Vec<CheckedOwner<'a>>> {
    let factory = ApplierFactory {
        manifests: context.manifests,
        kinds: context.kinds,
        settings: context.tool_settings,
        namespace: context.options.namespace,
        default_owner: find_default_owner(context, results)?,
        find_external_resource: &|claim: &OwnershipClaim<'a>| {
            get_stored_resource(context, claim).into_option().map(|(_, resource)| resource)
        },
    };
    let mut owners = Vec::new();
    let rendered = context.manifests.owners.iter().map(|(key, group)| (key, group.owner_source));
    let emptied = context.options.base.into_iter().flat_map(|base| base.iter_emptied_owners());
    for (key, source) in rendered.chain(emptied.map(|key| (key, OwnerSource::Markers))) {
        let applier = factory.build_applier(key);
        let releases = match &applier.release {
            Some((id, storage_namespace)) => list_releases_by_name(context, &id.name, storage_namespace)?,
            None => Rc::default(),
        };
        if let Some(warning) = releases.format_unreadable_warning()
            && !results.notes.contains(&warning)
        {
            results.notes.push(warning);
        }
        let mut owner = CheckedOwner { key, source, applier, inventory: Vec::new(), releases };
        if let Some(claim) = owner.applier.claim.clone()
            && let Some(reason) = load_inventory(context, &claim, &mut owner)?
        {
            let is_remote = *reason == REMOTE_CLUSTER;
            // A base also describes other clusters, except for their Helm releases.
            let is_covered_by_base = is_remote && context.options.base.is_some() && !claim.definition.drives_helm();
            if !is_covered_by_base {
                mark_owner_unevaluated(context, &owner, Gap::new(reason, &claim.id, claim.format_title()), results);
                if is_remote {
                    continue;
                }
            }
        }
        owners.push(owner);
    }
    Ok(owners)
}

/// Marks the manifests of `owner` as not evaluated, or its resource if it has no manifests.
fn mark_owner_unevaluated(context: &CheckContext<'_>, owner: &CheckedOwner<'_>, gap: Gap, results: &mut CheckResults) {
    let mut names: Vec<ObjectName> =
        context.manifests.iter_by_owner(owner.key).map(|manifest| ObjectName::from_object(&manifest.object)).collect();
    if names.is_empty() {
        names.push(owner.applier.resource.as_ref().map(|resource| resource.name().clone()).unwrap_or_default());
    }
    for name in &names {
        results.add_gap(gap.clone(), name);
    }
}

/// Returns the owner for `--release`. That is the resource that drives the release, such as a HelmRelease, unless there is
/// none or the command line names another client. Otherwise it is the release itself.
fn find_default_owner<'a>(
    context: &CheckContext<'a>,
    results: &mut CheckResults,
) -> Result<Option<OwnershipClaim<'a>>> {
    let Some(id) = context.options.release else { return Ok(None) };
    let releases = list_releases_by_name(context, &id.name, &id.namespace)?;
    if context.policy.writer.username.is_empty()
        && context.options.field_manager.is_none()
        && context.options.base.is_none()
        && let Some(release) = releases.get(id)
        && let Some(driver) = context.stored_resolver.find_active_driver(&release.storage_namespace, &id.name)
    {
        let title = driver.format_title();
        results.assumptions.insert(format!("{title} applies the chart. To name another user, pass --applied-by."));
        return Ok(Some(driver));
    }
    Ok(OwnershipClaim::from_owner_id(&id.to_owner_id(), context.tool_settings))
}

/// Returns the Helm releases named `name` in `storage_namespace`. Fails if one of their release Secrets cannot be read.
pub fn list_releases_by_name(
    context: &CheckContext<'_>,
    name: &str,
    storage_namespace: &str,
) -> Result<Rc<ReleaseIndex>> {
    let releases = context.source.list_releases(Some(name), Some(storage_namespace))?;
    match releases.find_unreadable_secret(storage_namespace, name) {
        Some(secret) => {
            bail!("the release Secret {secret} cannot be decoded, so the objects of its release are unknown")
        }
        None => Ok(releases),
    }
}

/// Returns the inventory and the resource of the owner `claim` before the change.
pub fn get_stored_resource<'a>(
    context: &CheckContext<'_>,
    claim: &OwnershipClaim<'a>,
) -> LookupResult<(Inventory<'a>, ObjectSnapshot)> {
    let api_version = claim.definition.resource.unwrap_or_default().api_version;
    Inventory::from_claim(claim, context.stored_resolver).and_then(|inventory| {
        context.get_stored_object(api_version, &inventory.resource).map(|resource| (inventory, resource))
    })
}

/// Returns the error for the missing owner `id`.
pub fn build_not_found_error(context: &CheckContext<'_>, id: &str) -> anyhow::Error {
    context.source.build_not_found_error(format!("the owner {id} was not found"))
}

/// Sets `owner.inventory`. Returns the reason if that inventory is unknown.
fn load_inventory(
    context: &CheckContext<'_>,
    claim: &OwnershipClaim<'_>,
    owner: &mut CheckedOwner<'_>,
) -> Result<Option<&'static GapReason>> {
    let base = context.options.base;
    let is_declared = owner.applier.resource.is_some();
    let is_named_by_id = owner.source == OwnerSource::Id;
    let rendered = base.and_then(|base| base.owners.get(owner.key));
    // A new HelmRelease may upgrade an existing release.
    let has_release = owner.get_release().is_some();
    let entries = owner.get_release().into_iter().flat_map(|release| &release.get_current_revision().objects);
    owner.inventory = entries.map(|entry| (entry.api_version.clone(), entry.to_object_name())).collect();
    if claim.definition.tool == helm::TOOL {
        let may_be_new = !is_named_by_id || base.is_some();
        ensure!(
            has_release || may_be_new,
            "{}; give a first install as --release",
            build_not_found_error(context, &claim.id)
        );
        return Ok(None);
    }
    let (inventory, resource) = match get_stored_resource(context, claim) {
        LookupResult::Found(found) => found,
        LookupResult::NotFound(_) if is_declared || base.is_some() && !is_named_by_id => return Ok(None),
        // A dump may be partial, and manifests may have the labels of a tool that the cluster does not run.
        LookupResult::Error(_) | LookupResult::NotFound(NotFoundReason::Kind)
            if !is_named_by_id && !context.source.is_live() =>
        {
            return Ok(Some(&OWNER_NOT_FOUND));
        }
        LookupResult::NotFound(NotFoundReason::Object) if owner.source == OwnerSource::FileName => {
            return Ok(Some(&OWNER_NOT_FOUND));
        }
        _ => bail!("{}; if it is new, give its manifest with -f too", build_not_found_error(context, &claim.id)),
    };
    ensure!(!inventory.is_unreadable, "the inventory of {} cannot be read", resource.name());
    let drives_helm = claim.definition.drives_helm();
    let latest_revision = resource.to_object().json.get_items_at(&["status", "history"]).next();
    let was_installed =
        latest_revision.is_some_and(|revision| revision.get_text_at(&["status"]).as_deref() == Some("deployed"));
    let is_moving = !inventory.releases.iter().eq(owner.applier.release.iter().map(|(id, _)| id));
    if drives_helm && was_installed && !has_release && !is_moving && base.is_none() && !inventory.is_remote {
        let message = format!("the release Secret of {} was not found, so its objects are unknown", resource.name());
        return Err(context.source.build_not_found_error(message));
    }
    if !drives_helm {
        owner.inventory = rendered.map_or(inventory.objects, |rendered| rendered.objects.clone());
    }
    Ok(match base {
        Some(_) if rendered.is_none() => Some(&NOT_IN_BASE),
        _ if inventory.is_remote => Some(&REMOTE_CLUSTER),
        None if resource.to_object().json.get("status").is_none() && !drives_helm => Some(&NO_INVENTORY),
        _ => None,
    })
}
