//! Renders a Flux cluster with flate, and assigns its objects to their owners.

mod flate;
mod inputs;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use flate::OwnerStatuses;
pub use flate::{BuildOutput, Flate};
use inputs::InputResolver;
use ownership_guard::helm::HOOK_ANNOTATION;
use ownership_guard::{Object, ObjectName};
use serde_json::Value;

use super::discovery::{DiscoveredResource, discover_resources};
use super::json_fields::get_text;
use super::rendering::{ProblemKind, RenderProblem, RenderedObject, RenderedOwner, Rendering, read_objects};
use super::snapshot::Snapshot;

const PRUNE_KEY: &str = "kustomize.toolkit.fluxcd.io/prune";

/// A kind of Flux resource that applies objects.
struct OwnerKind {
    group: &'static str,
    kind: &'static str,
    /// The prefix of its owner ids.
    tool: &'static str,
    /// The prefix of the keys of the labels that name it on its objects.
    label_prefix: &'static str,
}

/// If an object has the labels of several owners, the first kind here takes precedence.
const OWNER_KINDS: [OwnerKind; 3] = [
    OwnerKind {
        group: "helm.toolkit.fluxcd.io",
        kind: "HelmRelease",
        tool: "flux-helmrelease",
        label_prefix: "helm.toolkit.fluxcd.io",
    },
    OwnerKind {
        group: "kustomize.toolkit.fluxcd.io",
        kind: "Kustomization",
        tool: "flux-kustomization",
        label_prefix: "kustomize.toolkit.fluxcd.io",
    },
    OwnerKind {
        group: "fluxcd.controlplane.io",
        kind: "ResourceSet",
        tool: "flux-resourceset",
        label_prefix: "resourceset.fluxcd.controlplane.io",
    },
];

/// Returns the Flux resources in the files under `directory`.
pub fn discover_owners(
    snapshot: &Snapshot,
    directory: &Path,
    changed_files: &BTreeSet<PathBuf>,
) -> Result<Vec<DiscoveredResource>> {
    let kinds = OWNER_KINDS.map(|kind| (kind.group, kind.kind));
    discover_resources(snapshot, directory, &kinds, changed_files)
}

/// Returns whether `object` has the label or the annotation with which no Kustomization prunes it.
pub fn is_prune_disabled(object: &RenderedObject) -> bool {
    let Ok(object) = Object::parse(&object.json) else { return false };
    [&object.labels, &object.annotations].iter().any(|map| map.get(PRUNE_KEY).is_some_and(|value| value == "disabled"))
}

/// Returns the owner id of the resource `name`, or `None` if it is no Flux resource.
fn format_owner_id(name: &ObjectName) -> Option<String> {
    let kind = OWNER_KINDS.iter().find(|kind| kind.group == name.group && kind.kind == name.kind)?;
    Some(format!("{}:{}/{}", kind.tool, name.namespace, name.name))
}

/// Returns the ids of the owners that the labels of `object` name, in order of precedence.
fn list_labelled_owners(object: &Object<'_>) -> Vec<String> {
    let mut ids: Vec<String> = Vec::new();
    for OwnerKind { tool, label_prefix, .. } in &OWNER_KINDS {
        if let Some(name) = object.labels.get(&format!("{label_prefix}/name")) {
            let namespace = object.labels.get(&format!("{label_prefix}/namespace")).unwrap_or_default();
            ids.push(format!("{tool}:{namespace}/{name}"));
        }
    }
    ids
}

/// Builds the [`Rendering`] of one run of `flate build`.
pub struct FluxRenderer<'a> {
    pub flate: &'a Flate<'a>,
    /// The Flux resources in the files under the cluster's directory.
    pub discovered: &'a [DiscoveredResource],
    pub remote_urls: &'a [String],
}

impl FluxRenderer<'_> {
    /// Assigns `objects`, flate's output, to their owners. `failures` are the errors that it has printed.
    pub fn build_rendering(&self, mut objects: Vec<RenderedObject>, failures: OwnerStatuses) -> Result<Rendering> {
        let snapshot = self.flate.snapshot;
        let mut rendering = Rendering::default();
        let rendered_count = objects.len();
        let mut labelled_owners: Vec<Vec<String>> = Vec::new();
        for object in &objects {
            labelled_owners.push(list_labelled_owners(&Object::parse(&object.json)?));
        }
        let used_ids: HashSet<&String> = labelled_owners.iter().flatten().collect();
        let rendered_ids: HashSet<String> = objects.iter().filter_map(|object| format_owner_id(&object.name)).collect();
        let rendered_names: HashSet<[&str; 2]> =
            objects.iter().map(|object| [&*object.name.kind, &*object.name.name]).collect();
        let is_unrendered = |discovered: &DiscoveredResource| {
            let resource = &discovered.resource;
            !rendered_names.contains(&[get_text(&resource["kind"]), get_text(&resource["metadata"]["name"])])
        };
        let has_failures = !failures.is_empty();
        let has_unknown_status = |name: &ObjectName| {
            format_owner_id(name).is_some_and(|id| !used_ids.contains(&id))
                && !failures.contains_key(&get_status_key(name))
        };
        let needs_test = objects.iter().any(|object| has_unknown_status(&object.name))
            || used_ids.iter().any(|id| !rendered_ids.contains(*id))
            || self.discovered.iter().any(is_unrendered);
        let statuses = if needs_test { self.flate.run_test()? } else { failures };
        let is_root = |name: &ObjectName| {
            format_owner_id(name).is_some_and(|id| {
                !rendered_ids.contains(&id) && (used_ids.contains(&id) || statuses.contains_key(&get_status_key(name)))
            })
        };
        let root_objects = self.read_root_objects(&objects, is_root, &mut rendering)?;
        objects.extend(root_objects);

        let mut specs: BTreeMap<String, Value> = BTreeMap::new();
        for (index, object) in objects.iter().enumerate() {
            let Some(id) = format_owner_id(&object.name) else { continue };
            let spec = object.to_value()?["spec"].take();
            let owner = RenderedOwner {
                resource: object.name.clone(),
                is_discovered: index >= rendered_count,
                destination: format_destination(&spec, &object.name.namespace),
                problem: find_problem(&object.name, &spec, &statuses, used_ids.contains(&id) || statuses.is_empty()),
                ..RenderedOwner::default()
            };
            rendering.owners.insert(id.clone(), owner);
            specs.insert(id, spec);
        }
        ensure!(
            !has_failures || rendering.owners.values().any(|owner| !owner.is_rendered()),
            "flate failed: {}",
            statuses.values().flatten().map(|problem| &*problem.message).min().unwrap_or("it names no resource")
        );
        let resolver = InputResolver::new(snapshot, self.remote_urls, &objects);
        for (index, object) in objects.iter().enumerate() {
            add_object(&mut rendering, object, labelled_owners.get(index).map_or(&[], Vec::as_slice))?;
        }
        for (owner, spec) in rendering.owners.values_mut().zip(specs.values()) {
            resolver.resolve_inputs(spec, owner)?;
            if owner.resource.kind == "HelmRelease" && owner.is_rendered() {
                resolver.assign_chart_paths(spec, owner)?;
            }
        }
        if rendering.entry_files.paths.is_empty() && !rendering.unowned_objects.is_empty() {
            rendering.entry_files.add_tree(snapshot, self.flate.directory);
        }
        Ok(rendering)
    }

    /// Returns the resources that flate has reconciled but omits from `rendered_objects`, because no Kustomization applies
    /// them, and the other objects in their directories. Adds their files to `rendering`.
    fn read_root_objects(
        &self,
        rendered_objects: &[RenderedObject],
        is_root: impl Fn(&ObjectName) -> bool,
        rendering: &mut Rendering,
    ) -> Result<Vec<RenderedObject>> {
        let snapshot = self.flate.snapshot;
        let mut directories: BTreeSet<&Path> = BTreeSet::new();
        for DiscoveredResource { file, resource } in self.discovered {
            if is_root(&RenderedObject::from_value(resource)?.name) {
                directories.extend(file.parent());
            }
        }
        let mut names: HashSet<ObjectName> = rendered_objects.iter().map(|object| object.name.clone()).collect();
        let mut objects: Vec<RenderedObject> = Vec::new();
        for directory in directories {
            for file in snapshot.iter_manifest_files(directory).filter(|file| file.parent() == Some(directory)) {
                // A file that cannot be parsed is not listed, so a change to it is reported as not evaluated.
                let Ok(file_objects) = read_objects(&snapshot.root.join(file)) else { continue };
                rendering.entry_files.add_manifest_file(file);
                for object in file_objects {
                    let is_applied = format_owner_id(&object.name).is_none() || is_root(&object.name);
                    if is_applied && names.insert(object.name.clone()) {
                        objects.push(object);
                    }
                }
            }
        }
        Ok(objects)
    }
}

/// Adds `object` to the first of `owner_ids` that `rendering` has, or else to its unowned objects.
fn add_object(rendering: &mut Rendering, object: &RenderedObject, owner_ids: &[String]) -> Result<()> {
    let owner_id = owner_ids.iter().find(|id| rendering.owners.contains_key(*id));
    if let Some(child) = format_owner_id(&object.name).and_then(|id| rendering.owners.get_mut(&id)) {
        child.parent = owner_id.cloned();
    }
    match owner_id.and_then(|id| rendering.owners.get_mut(id)) {
        Some(owner) => owner.objects.push(object.clone()),
        // A Helm hook has no ownership labels, and is no part of its release.
        None if Object::parse(&object.json)?.annotations.has_value(HOOK_ANNOTATION) => {}
        None => {
            let unknown_id = owner_ids.first().map(String::as_str).unwrap_or_default();
            ensure!(unknown_id.is_empty(), "flate renders {unknown_id}, whose manifest was not found; check --path");
            rendering.unowned_objects.push(object.clone());
        }
    }
    Ok(())
}

fn get_status_key(name: &ObjectName) -> (String, String) {
    let separator = if name.namespace.is_empty() { "" } else { "/" };
    (name.kind.clone(), format!("{}{separator}{}", name.namespace, name.name))
}

/// Returns why flate has not rendered the resource `name`. `is_presumed_rendered` applies if `statuses` lacks it.
fn find_problem(
    name: &ObjectName,
    spec: &Value,
    statuses: &OwnerStatuses,
    is_presumed_rendered: bool,
) -> Option<RenderProblem> {
    match statuses.get(&get_status_key(name)) {
        Some(problem) => problem.clone(),
        None if is_presumed_rendered && spec["suspend"] != true => None,
        None => Some(RenderProblem { kind: ProblemKind::Unsupported, message: "flate does not render it".into() }),
    }
}

/// Returns a name for the cluster that the resource with `spec` deploys to. It is empty without a `kubeConfig`.
fn format_destination(spec: &Value, namespace: &str) -> String {
    let name = ["secretRef", "configMapRef"].map(|key| get_text(&spec["kubeConfig"][key]["name"])).concat();
    if name.is_empty() { name } else { format!("{namespace}/{name}") }
}
