//! Builds a cluster from the rendered main branch. It contains each manifest as if its owner had applied it long ago.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use ownership_guard::kubernetes::format_qualified_kind;
use ownership_guard::{Deployer, Object, ObjectName, ObjectSnapshot, OwnershipClaim, Settings, limits};
use serde_json::{Value, json};

use super::applier::{Applier, ApplierFactory};
use super::generators::{Ambiguity, AssumedResource, GeneratorIndex};
use super::kinds::KindCatalog;
use super::manifests::{Manifest, Manifests, OwnerSource};
use super::release_secret::build_release_secret;
use super::{apply, assumptions};
use crate::input::{self, FileLocation};
use crate::source::{Dump, DumpBuilder, get_api_version};

/// The manifests of `--base`, and the cluster that is derived from them.
pub struct Base {
    pub dump: Dump,
    pub manifests: Manifests,
    /// The indices of each object's manifests. Several owners may render the same object, for different clusters.
    manifest_indices: HashMap<ObjectName, Vec<usize>>,
    /// The owners, with the same keys as [`Manifests::owners`].
    pub owners: BTreeMap<String, RenderedOwner>,
    /// The assumption to report for each object.
    pub assumptions: HashMap<ObjectName, String>,
    /// The keys of the owners whose Helm release is larger than the library parses. Their release Secrets omit the bodies
    /// of unchanged manifests, in order to stay within the size limit.
    oversized_releases: HashSet<String>,
    /// The resources of `owners`.
    owner_resources: HashSet<ObjectName>,
    /// The objects that several owners render.
    pub shared_objects: HashSet<ObjectName>,
    /// The assumed resources that several generators may have generated.
    pub ambiguous_resources: HashMap<ObjectName, Ambiguity>,
    /// The owners that have manifests only in the base, each with its title. The keys are those of `owners`.
    pub omitted_owners: BTreeMap<String, (String, Omission)>,
}

/// What it means that the change has no manifests of an owner. Ownership labels cannot identify an empty render.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Omission {
    /// The change has the files that contained its manifests, so it renders nothing now.
    Emptied,
    /// It may render nothing, or may not have been rendered.
    Unknown,
    /// The change is a single render that does not mention it.
    OutOfScope,
}

/// An owner that has manifests in the base.
pub struct RenderedOwner {
    pub resource: Option<ObjectName>,
    /// The `apiVersion` and the name of each object that it tracks.
    pub objects: Vec<(String, ObjectName)>,
}

/// Adds objects to the dump of a base, with the state that controllers would have given them.
struct BaseBuilder<'b> {
    dump: DumpBuilder,
    assumptions: HashMap<ObjectName, String>,
    settings: &'b Settings<'b>,
    /// The objects that each owner's resource has applied.
    inventories: HashMap<&'b ObjectName, &'b [(String, ObjectName)]>,
    /// The ServiceAccounts that the resources impersonate.
    service_accounts: Vec<ObjectName>,
    /// The name of the chart that the base renders for each resource.
    chart_names: HashMap<ObjectName, String>,
}

impl Base {
    /// Builds the base from `manifests`. `change` has the manifests to check, which may include an owner's resource that
    /// the base lacks. `default_owner` owns the manifests that have no owner.
    pub fn new<'a>(
        manifests: Manifests,
        change: &Manifests,
        default_owner: Option<OwnershipClaim<'a>>,
        namespace: &str,
        settings: &Settings<'a>,
    ) -> Result<Self> {
        let empty_dump = Dump::default();
        let kinds = KindCatalog::new(&empty_dump, &manifests);
        let change_factory = ApplierFactory {
            manifests: change,
            kinds: &KindCatalog::new(&empty_dump, change),
            settings,
            namespace,
            default_owner: default_owner.clone(),
            find_external_resource: &|_| None,
        };
        let generators = GeneratorIndex::new(&manifests, settings);
        // The owners' resources that the base lacks.
        let missing_resources: RefCell<BTreeMap<ObjectName, AssumedResource>> = RefCell::default();
        let find_external_resource = &|claim: &OwnershipClaim<'a>| {
            let assumed = match change_factory.find_declared_resource(claim) {
                Some(resource) => AssumedResource { resource, assumption: String::new(), ambiguity: None },
                None => generators.assume_resource(claim)?,
            };
            let resource: ObjectSnapshot = assumed.resource.clone();
            missing_resources.borrow_mut().insert(resource.name().clone(), assumed);
            Some(resource)
        };
        let base_factory = ApplierFactory {
            manifests: &manifests,
            kinds: &kinds,
            settings,
            namespace,
            default_owner,
            find_external_resource,
        };
        let appliers: Vec<(&String, Applier<'_>)> =
            manifests.owners.keys().map(|id| (id, base_factory.build_applier(id))).collect();
        let list_manifests = |id: &str, applier: &Applier<'_>| -> Vec<Manifest<'_>> {
            let mut owner_manifests: Vec<Manifest<'_>> = manifests.iter_by_owner(id).collect();
            for manifest in &mut owner_manifests {
                applier.assign_namespace(manifest, &kinds);
            }
            owner_manifests
        };

        let mut owners = BTreeMap::new();
        let mut chart_names = HashMap::new();
        for (id, applier) in &appliers {
            let owner_manifests = list_manifests(id, applier);
            let resource = applier.resource.as_ref().map(|resource| resource.name().clone());
            if let Some(resource) = &resource
                && let Some(chart_name) = owner_manifests.iter().find_map(|manifest| manifest.chart_file.chart_name())
            {
                chart_names.insert(resource.clone(), chart_name.to_owned());
            }
            let mut objects = Vec::new();
            for manifest in owner_manifests.iter().filter(|manifest| applier.is_tracked(manifest)) {
                objects.push((get_api_version(&manifest.object), ObjectName::from_object(&manifest.object)));
            }
            owners.insert((*id).clone(), RenderedOwner { resource, objects });
        }

        let mut omitted_owners: BTreeMap<String, (String, Omission)> = BTreeMap::new();
        let mut removed_owners: HashSet<&str> = HashSet::new();
        for (id, applier) in appliers.iter().filter(|(id, _)| !change.owners.contains_key(*id)) {
            let is_declared_in = |factory: &ApplierFactory<'_, 'a>| {
                applier.claim.as_ref().is_some_and(|claim| factory.find_declared_resource(claim).is_some())
            };
            let is_declared = is_declared_in(&change_factory);
            let rendered = &owners[*id];
            let declares_itself = rendered.objects.iter().any(|(_, name)| Some(name) == rendered.resource.as_ref());
            // The delete of an owner's resource is evaluated as a prune by its parent.
            if change.lacks_owner_file(id) || !is_declared && !declares_itself && is_declared_in(&base_factory) {
                removed_owners.insert(id);
                continue;
            }
            let is_named_by_labels = manifests.owners[*id].owner_source == OwnerSource::Markers;
            if !is_named_by_labels || applier.release.is_some() || change.owners.is_empty() {
                continue;
            }
            let omission = if manifests.has_same_files(id, change) {
                Omission::Emptied
            } else if is_declared || change.has_directory {
                Omission::Unknown
            } else {
                Omission::OutOfScope
            };
            if omission == Omission::Emptied {
                removed_owners.insert(id);
            }
            omitted_owners.insert((*id).clone(), (applier.format_title(), omission));
        }

        let mut builder = BaseBuilder {
            dump: DumpBuilder::default(),
            assumptions: HashMap::new(),
            settings,
            inventories: owners
                .values()
                .filter_map(|owner| Some((owner.resource.as_ref()?, &owner.objects[..])))
                .collect(),
            service_accounts: Vec::new(),
            chart_names,
        };
        let mut manifest_indices: HashMap<ObjectName, Vec<usize>> = HashMap::new();
        let mut oversized_releases = HashSet::new();
        for (id, applier) in &appliers {
            let owner_manifests = list_manifests(id, applier);
            for manifest in &owner_manifests {
                if !applier.is_hook(manifest) && !manifest.object.name.is_empty() {
                    builder.add_manifest(manifest, applier)?;
                    manifest_indices.entry(ObjectName::from_object(&manifest.object)).or_default().push(manifest.index);
                }
            }
            let Some((release_id, storage_namespace)) = &applier.release else { continue };
            let size: usize = owner_manifests.iter().map(|manifest| manifest.object.json.as_bytes().len()).sum();
            let is_oversized = size > limits::MAX_MANIFEST_YAML_BYTES;
            if is_oversized {
                oversized_releases.insert((*id).clone());
            }
            let needs_body = |manifest: &Manifest<'_>| !is_oversized || !change.contains_identical(manifest);
            let secret =
                build_release_secret(release_id, storage_namespace, 1, "deployed", &owner_manifests, &needs_body)?;
            let secret = secret.to_object();
            builder.dump.add(&secret, secret.json.as_bytes(), None);
        }
        // The dump has one copy of each object. Among several, it is that of the owner whose change is the most destructive.
        let applier_by_id: HashMap<&str, &Applier<'_>> =
            appliers.iter().map(|(id, applier)| (id.as_str(), applier)).collect();
        let mut shared_objects: HashSet<ObjectName> = HashSet::new();
        for (name, indices) in manifest_indices.iter().filter(|(_, indices)| indices.len() > 1) {
            let mut copies: Vec<Manifest<'_>> = indices.iter().filter_map(|index| manifests.get(*index)).collect();
            copies.retain(|copy| applier_by_id[copy.owner].is_tracked(copy));
            if copies.iter().all(|copy| copy.owner == copies[0].owner) {
                continue;
            }
            shared_objects.insert(name.clone());
            let rank_change = |copy: &Manifest<'_>| {
                let is_rendered = change.owners.contains_key(copy.owner);
                let is_removed =
                    removed_owners.contains(copy.owner) || is_rendered && change.list_counterparts(copy).is_empty();
                (is_removed, is_rendered && !change.contains_identical(copy))
            };
            if let Some(mut copy) = copies.into_iter().max_by_key(rank_change) {
                let applier = applier_by_id[copy.owner];
                applier.assign_namespace(&mut copy, &kinds);
                builder.add_manifest(&copy, applier)?;
            }
        }
        let mut ambiguous_resources: HashMap<ObjectName, Ambiguity> = HashMap::new();
        for (name, AssumedResource { resource, assumption, ambiguity }) in missing_resources.take() {
            if manifest_indices.contains_key(&name) {
                continue;
            }
            builder.add_object(input::parse_value(resource.to_object().json.as_bytes())?, &name, None)?;
            ambiguous_resources.extend(ambiguity.map(|ambiguity| (name.clone(), ambiguity)));
            if !assumption.is_empty() {
                builder.assumptions.insert(name, assumption);
            }
        }
        // A controller deletes nothing if the ServiceAccount that it impersonates is missing.
        for account in std::mem::take(&mut builder.service_accounts) {
            if !manifest_indices.contains_key(&account) {
                let manifest = json!({"apiVersion": "v1", "kind": account.kind, "metadata": {"name": account.name}});
                builder.add_object(manifest, &account, None)?;
            }
        }
        let dump = builder.dump.finish(true);
        let assumptions = builder.assumptions;
        drop(appliers);
        let owner_resources: HashSet<ObjectName> = owners.values().filter_map(|owner| owner.resource.clone()).collect();
        Ok(Base {
            dump,
            manifests,
            manifest_indices,
            owners,
            assumptions,
            oversized_releases,
            owner_resources,
            shared_objects,
            ambiguous_resources,
            omitted_owners,
        })
    }

    /// Returns the keys of the owners that render nothing after the change.
    pub fn iter_emptied_owners(&self) -> impl Iterator<Item = &String> {
        self.omitted_owners.iter().filter(|(_, (_, omission))| *omission == Omission::Emptied).map(|(key, _)| key)
    }

    /// Returns the manifests of the object `name`, one for each owner that renders it.
    pub fn iter_manifests(&self, name: &ObjectName) -> impl Iterator<Item = Manifest<'_>> + use<'_> {
        self.manifest_indices.get(name).into_iter().flatten().filter_map(|index| self.manifests.get(*index))
    }

    /// Returns whether the owner of `manifest`, whose namespace must be assigned, has an identical one in the base.
    pub fn is_unchanged(&self, manifest: &Manifest<'_>) -> bool {
        let mut indices = self.manifest_indices.get(&ObjectName::from_object(&manifest.object)).into_iter().flatten();
        indices.any(|index| self.manifests.is_identical(*index, manifest))
    }

    /// Returns whether the base's release Secret omits the body of `manifest`. The pending release Secret must then omit it
    /// too, so that the library finds the two documents equal.
    pub fn omits_body(&self, manifest: &Manifest<'_>) -> bool {
        self.oversized_releases.contains(manifest.owner) && self.is_unchanged(manifest)
    }

    /// Returns whether the base has the manifests of the owner whose resource is `resource`.
    pub fn renders_owner(&self, resource: &ObjectName) -> bool {
        self.owner_resources.contains(resource)
    }
}

impl BaseBuilder<'_> {
    /// Adds the object that results when `applier` applies `manifest`.
    fn add_manifest(&mut self, manifest: &Manifest<'_>, applier: &Applier<'_>) -> Result<()> {
        let name = ObjectName::from_object(&manifest.object);
        let mut object = input::parse_value(manifest.object.json.as_bytes())?;
        if applier.is_tracked(manifest) {
            apply::normalize_manifest(&mut object, &name, applier.release.as_ref().map(|(id, _)| id));
            applier.add_ownership_metadata(&mut object, &name);
        } else {
            apply::normalize_manifest(&mut object, &name, None);
        }
        self.add_object(object, &name, Some(manifest.origin.clone()))
    }

    /// Adds `object` with its assumed status, and the PVCs and CRDs that controllers create for it.
    fn add_object(&mut self, mut object: Value, name: &ObjectName, origin: Option<FileLocation>) -> Result<()> {
        object["metadata"]["namespace"] = name.namespace.clone().into();
        object["metadata"]["uid"] = assumptions::build_uid(&name.kind, &name.namespace, &name.name).into();
        if let Some(assumption) = assumptions::mark_in_use(&mut object, &format_qualified_kind(&name.group, &name.kind))
        {
            self.assumptions.insert(name.clone(), assumption.into());
        }
        if let Some(inventory) = self.settings.find_tool_by_resource(name).and_then(|tool| tool.inventory) {
            let snapshot = apply::build_snapshot(&object)?;
            let resource = snapshot.to_object();
            let deployer = Deployer::from_resource(&resource, self.settings);
            let storage_namespace = deployer.as_ref().and_then(Deployer::find_release).map(|(_, namespace)| namespace);
            let entries = self.inventories.get(name).copied().unwrap_or_default();
            assumptions::write_inventory(&mut object, &inventory, entries, storage_namespace.as_deref());
            if inventory.release
                && let Some(revision) = object.pointer_mut("/status/history/0")
                && let Some(chart_name) = self.chart_names.get(name)
            {
                revision["version"] = 1.into();
                revision["chartName"] = chart_name.as_str().into();
            }
            if let Some(account) = deployer.and_then(|deployer| deployer.get_impersonated_account()) {
                self.service_accounts.push(ObjectName::new("v1", "ServiceAccount", &name.namespace, &account));
            }
        }
        for (pvc, assumption) in assumptions::build_generated_pvcs(&object, name, self.settings) {
            let pvc_name = apply::build_snapshot(&pvc)?.name().clone();
            self.add_object(pvc, &pvc_name, origin.clone())?;
            self.assumptions.insert(pvc_name, assumption);
        }
        for crd in assumptions::build_generated_crds(&object, name) {
            let crd_name = apply::build_snapshot(&crd)?.name().clone();
            self.add_object(crd, &crd_name, origin.clone())?;
        }
        let text = object.to_string();
        self.dump.add(&Object::parse(text.as_bytes())?, text.as_bytes(), origin);
        Ok(())
    }
}
