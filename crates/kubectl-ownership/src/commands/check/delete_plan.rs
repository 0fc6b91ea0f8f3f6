//! Collects the deletes that a change causes: prunes, objects that an upgrade removes, uninstalls, and `--delete`.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::Result;
use ownership_guard::helm::{self, Release, ReleaseId};
use ownership_guard::text::format_name_list;
use ownership_guard::{
    DataLoss, Deployer, Object, ObjectName, ObjectSnapshot, OwnershipClaim, Prune, Requester, list_claims,
    reinstalls_on_chart_change,
};

use super::apply::build_snapshot;
use super::base::Base;
use super::context::CheckContext;
use super::gap_reasons::SEVERAL_OWNERS;
use super::helm_run::HelmRun;
use super::owners::{self, CheckedOwner};
use super::results::CheckResults;
use super::writes::WriteEffects;
use crate::commands::target::{self, ObjectArgument};
use crate::findings::stored::ClusterSnapshot;
use crate::graph::KEPT_BY_HELM;
use crate::input;
use crate::source::get_api_version;

const WRONG_NAMESPACE_REASON: &str = "its template names no namespace, so the uninstall looks for it in the new one";
const NOT_OWNED_REASON: &str = "its Helm metadata does not name this release, so helm-controller 1.7 and later skip it";

/// All deletes of a change.
#[derive(Default)]
pub struct DeletePlan<'a> {
    pub groups: Vec<DeleteGroup<'a>>,
    /// The objects that leave their owner's manifests but are retained, each with the reason.
    pub retained: Vec<(ObjectName, String)>,
    /// The owner ids of the Helm releases that are uninstalled.
    pub uninstalled_releases: Vec<String>,
}

/// Deletes that are allowed or denied together.
pub struct DeleteGroup<'a> {
    pub requester: Requester<'a>,
    pub objects: Vec<ObjectSnapshot>,
    pub release_secret: Option<HelmSecret>,
    /// All deletes of the owner's prune that these are a part of.
    pub prune: Option<Rc<Prune<'static>>>,
}

/// The release Secret that is stored while Helm deletes objects.
pub enum HelmSecret {
    /// The new Secret of an install or upgrade, which admission evaluates first. `updated_objects` are the existing objects
    /// that Helm changes after it has created `secret`. `adopts_objects` is whether `release` takes an object from another owner.
    Pending { secret: ObjectSnapshot, release: ReleaseId, updated_objects: Vec<ObjectName>, adopts_objects: bool },
    /// The Secret of the latest revision, with the status `uninstalling`.
    Uninstalling(ObjectSnapshot),
}

/// The client that uninstalls a Helm release.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Uninstaller {
    /// The Helm CLI, whose version is unknown.
    Client,
    /// A controller that then installs the release again, in the same namespace or in another.
    Controller { changes_namespace: bool },
}

/// Builds a [`DeletePlan`].
pub struct DeletePlanner<'r, 'a> {
    context: &'a CheckContext<'a>,
    results: &'r mut CheckResults,
    plan: DeletePlan<'a>,
}

impl<'r, 'a> DeletePlanner<'r, 'a> {
    pub fn new(context: &'a CheckContext<'a>, results: &'r mut CheckResults) -> Self {
        DeletePlanner { context, results, plan: DeletePlan::default() }
    }

    pub fn finish(self) -> DeletePlan<'a> {
        self.plan
    }

    /// Adds the delete of `object` as a group of its own.
    pub fn add_delete(&mut self, requester: Requester<'a>, object: ObjectSnapshot) {
        self.plan.groups.push(DeleteGroup { requester, objects: vec![object], release_secret: None, prune: None });
    }

    /// Adds the deletes of the objects that `owner` lists and `new_inventory` lacks. With the `release_secret` of a Helm
    /// upgrade, they form one group.
    pub fn add_prunes(
        &mut self,
        owner: &CheckedOwner<'_>,
        new_inventory: &HashSet<ObjectName>,
        release_secret: Option<HelmSecret>,
    ) {
        let context = self.context;
        let base = context.options.base;
        let earlier_retained_count = self.plan.retained.len();
        let mut objects = Vec::new();
        for (api_version, name) in &owner.inventory {
            if new_inventory.contains(name) || new_inventory.contains(&name.without_namespace()) {
                continue;
            }
            let Some(stored) = self.results.look_up_object(context, api_version, name) else { continue };
            if stored.to_object().is_terminating {
                continue;
            }
            if base.is_some_and(|base| base.shared_objects.contains(name)) {
                self.results.add_object_gap(&SEVERAL_OWNERS, name);
            }
            let retention_reason = if owner.applier.release.is_some() {
                helm::has_keep_policy(&stored.to_object()).then(|| KEPT_BY_HELM.to_owned())
            } else {
                owner.applier.query_deployer(|deployer| deployer.explain_prune_retention(&stored.to_object())).flatten()
            };
            match retention_reason {
                Some(reason) => self.plan.retained.push((stored.name().clone(), reason)),
                None => objects.push(stored),
            }
        }
        if !objects.is_empty()
            && let Some(base) = base
            && let Some(resource) = &owner.applier.resource
            && let Some(assumption) = base.assumptions.get(resource.name())
        {
            self.results.assumptions.insert(assumption.clone());
        }
        let requester = context.build_requester(&owner.applier);
        if release_secret.is_some() {
            self.plan.groups.push(DeleteGroup { requester, objects, release_secret, prune: None });
            return;
        }
        let retained = self.plan.retained.iter().skip(earlier_retained_count).map(|(name, _)| name);
        let prune = Some(Rc::new(Prune::new(&objects, new_inventory.iter().chain(retained), context.tool_settings)));
        for object in objects {
            let group = DeleteGroup {
                requester: requester.clone(),
                objects: vec![object],
                release_secret: None,
                prune: prune.clone(),
            };
            self.plan.groups.push(group);
        }
    }

    /// Adds the deletes with which `uninstaller` uninstalls `release`.
    fn add_uninstall(&mut self, release: &Release, requester: Requester<'a>, uninstaller: Uninstaller) -> Result<()> {
        let context = self.context;
        let helm_run = HelmRun::new(context.source, Some(release), &release.id, false);
        // A controller that changes the namespace searches the new one for the objects whose template has none. An object
        // with data is still reported as deleted, because that behavior is accidental.
        let is_in_wrong_namespace = |stored: &ObjectSnapshot| {
            uninstaller == Uninstaller::Controller { changes_namespace: true }
                && !stored.name().namespace.is_empty()
                && DataLoss::from_object(&stored.to_object(), context.stored_resolver).is_none()
                && helm_run
                    .get_previous_manifest(stored.name())
                    .is_some_and(|manifest| manifest["metadata"]["namespace"].is_null())
        };
        let is_owned = |stored: &ObjectSnapshot| release.id.list_missing_metadata(&stored.to_object()).is_empty();
        let mut objects = Vec::new();
        for entry in &release.latest.objects {
            let Some(stored) = self.results.look_up_object(context, &entry.api_version, &entry.to_object_name()) else {
                continue;
            };
            let retention_reason = if entry.is_retained_on_uninstall() {
                KEPT_BY_HELM
            } else if is_in_wrong_namespace(&stored) {
                WRONG_NAMESPACE_REASON
            } else if uninstaller != Uninstaller::Client && !is_owned(&stored) {
                NOT_OWNED_REASON
            } else {
                objects.push(stored);
                continue;
            };
            self.plan.retained.push((stored.name().clone(), retention_reason.into()));
        }
        let foreign_names: Vec<String> =
            objects.iter().filter(|object| !is_owned(object)).map(|object| object.name().to_string()).collect();
        if !foreign_names.is_empty() {
            self.results.assumptions.insert(format!(
                "The uninstall runs with Helm before 4.3. Later versions skip {}, whose Helm metadata does not name {}.",
                format_name_list(foreign_names.iter(), 3),
                release.id.to_display_name(),
            ));
        }
        let mut release_secret = None;
        let secret_name = release.get_secret_name(release.latest.metadata.revision);
        if let Some(stored) = self.results.look_up_object(context, "v1", &secret_name) {
            let mut secret = input::parse_value(stored.to_object().json.as_bytes())?;
            secret["metadata"]["labels"]["status"] = "uninstalling".into();
            release_secret = Some(HelmSecret::Uninstalling(build_snapshot(&secret)?));
        }
        self.plan.groups.push(DeleteGroup { requester, objects, release_secret, prune: None });
        self.plan.uninstalled_releases.push(release.id.to_owner_id());
        Ok(())
    }

    /// Adds the uninstall of each Helm release whose resource now names another release. A controller cannot move one.
    pub fn uninstall_moved_releases(&mut self, effects: &WriteEffects) -> Result<()> {
        let settings = self.context.tool_settings;
        for (old, new) in effects.changed.values() {
            let Some(old) = old.as_ref().map(ObjectSnapshot::to_object) else { continue };
            let Some(deployer) = Deployer::from_resource(&old, settings) else { continue };
            let new = new.to_object();
            if !deployer.replaces_release(&new) {
                continue;
            }
            let Some((id, storage_namespace)) = deployer.find_release() else { continue };
            if let Some(release) = owners::list_releases_by_name(self.context, &id.name, &storage_namespace)?.get(&id) {
                let new_release = Deployer::from_resource(&new, settings).and_then(|deployer| deployer.find_release());
                let changes_namespace = new_release.is_some_and(|(new_id, _)| new_id.namespace != id.namespace);
                self.add_uninstall(release, deployer.build_writer(), Uninstaller::Controller { changes_namespace })?;
            }
        }
        Ok(())
    }

    /// Adds the uninstall that follows a change of the chart's name. For a chart in Git or behind a `chartRef`, only the
    /// rendered manifests show that name.
    pub fn uninstall_replaced_chart(&mut self, owner: &CheckedOwner<'_>, effects: &WriteEffects) -> Result<()> {
        let context = self.context;
        let (Some(release), Some(stored)) = (owner.get_release(), &owner.applier.resource) else { return Ok(()) };
        let resource = effects.changed.get(stored.name()).map_or(stored, |(_, new)| new);
        let rendered_chart =
            context.manifests.iter_by_owner(owner.key).find_map(|manifest| manifest.chart_file.chart_name());
        let installed_chart = release.latest.details.chart_name.as_deref();
        let is_replaced = rendered_chart.zip(installed_chart).is_some_and(|(new, old)| new != old);
        if !is_replaced
            || !reinstalls_on_chart_change(&resource.to_object(), context.tool_settings)
            || self.plan.uninstalled_releases.contains(&release.id.to_owner_id())
        {
            return Ok(());
        }
        let uninstaller = Uninstaller::Controller { changes_namespace: false };
        self.add_uninstall(release, context.build_requester(&owner.applier), uninstaller)
    }

    /// Adds the deletes of the objects and owners that `base` has, the change lacks, and no checked owner prunes.
    pub fn delete_removed_manifests(&mut self, base: &Base, effects: &WriteEffects) -> Result<()> {
        let context = self.context;
        let checked_owners = &context.manifests.owners;
        let mut removed_objects = Vec::new();
        if (checked_owners.contains_key("") || base.iter_emptied_owners().any(String::is_empty))
            && context.options.release.is_none()
            && let Some(unowned) = base.owners.get("")
        {
            removed_objects.extend(unowned.objects.iter().cloned());
        }
        for (id, rendered) in &base.owners {
            if !context.manifests.lacks_owner_file(id) {
                continue;
            }
            let Some(claim) = OwnershipClaim::from_owner_id(id, context.tool_settings) else { continue };
            let Some((name, kind)) = rendered.resource.as_ref().zip(claim.definition.resource) else {
                self.delete_owner(&claim)?;
                continue;
            };
            let has_checked_parent =
                base.iter_manifests(name).any(|manifest| checked_owners.contains_key(manifest.owner));
            // A chart that was not rendered again does not imply that its HelmRelease is deleted.
            if !has_checked_parent && !claim.definition.drives_helm() {
                removed_objects.push((kind.api_version.to_owned(), name.clone()));
            }
        }
        for (api_version, name) in &removed_objects {
            if effects.manifest_indices.contains_key(name) {
                continue;
            }
            let Some(stored) = self.results.look_up_object(context, api_version, name) else { continue };
            let generator = Deployer::from_resource(&stored.to_object(), context.tool_settings)
                .and_then(|deployer| deployer.build_generator_writer());
            if generator.is_none() {
                let assumption = "An object without an owner that is removed from the manifests is deleted manually.";
                self.results.assumptions.insert(assumption.into());
            }
            self.add_delete(generator.unwrap_or_else(|| context.policy.writer.clone()), stored);
        }
        Ok(())
    }

    /// Adds the deletes for one `argument` of `--delete`, which is an owner id or `KIND/NAME`.
    pub fn delete_target(&mut self, argument: &str) -> Result<()> {
        let context = self.context;
        if target::is_owner_id(argument) {
            let claim = OwnershipClaim::from_owner_id(argument, context.tool_settings)
                .ok_or_else(|| owners::build_not_found_error(context, argument))?;
            return self.delete_owner(&claim);
        }
        let target = ObjectArgument::parse(argument, None)?;
        let json = target.fetch(context.source, &context.source.list_kinds()?, context.options.namespace)?;
        let object = ObjectSnapshot::from_object(&Object::parse(&json)?);
        let stored = self.results.look_up_object(context, object.api_version(), object.name());
        self.add_delete(context.policy.writer.clone(), stored.unwrap_or(object));
        Ok(())
    }

    /// Adds the deletes with which a user removes the owner `claim`.
    fn delete_owner(&mut self, claim: &OwnershipClaim<'_>) -> Result<()> {
        let context = self.context;
        let requester = context.policy.writer.clone();
        let build_error = || owners::build_not_found_error(context, &claim.id);
        if claim.definition.tool == helm::TOOL
            && let Some(id) = ReleaseId::parse(&claim.identity)
        {
            let releases = owners::list_releases_by_name(context, &id.name, &id.namespace)?;
            return self.add_uninstall(releases.get(&id).ok_or_else(build_error)?, requester, Uninstaller::Client);
        }
        let mut names: Vec<(String, ObjectName)> = Vec::new();
        if let Some(kind) = claim.definition.resource {
            let (inventory, _) = owners::get_stored_resource(context, claim).into_option().ok_or_else(build_error)?;
            names.push((kind.api_version.into(), inventory.resource));
        } else {
            // Without a resource, only ownership labels and annotations identify the owner's objects.
            let store = ClusterSnapshot::new(context.source, None)?.inventory;
            for object in store.objects() {
                if list_claims(&object, context.tool_settings).contains(claim) {
                    names.push((get_api_version(&object), ObjectName::from_object(&object)));
                }
            }
        }
        if names.is_empty() {
            return Err(build_error());
        }
        for (api_version, name) in &names {
            if let Some(stored) = self.results.look_up_object(context, api_version, name) {
                self.add_delete(requester.clone(), stored);
            }
        }
        Ok(())
    }
}
