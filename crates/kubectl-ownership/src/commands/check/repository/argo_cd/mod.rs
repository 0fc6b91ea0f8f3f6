//! Renders Argo CD's Applications and ApplicationSets, and those that they produce.

mod application_set;
mod go_template;
mod helm;
mod kustomize;
mod origin;
mod source;
mod template;
mod workspace;

use std::collections::{BTreeSet, HashMap};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow, bail, ensure};
use kustomize::KustomizeBuild;
pub use origin::Origin;
use ownership_guard::ObjectName;
use serde_json::{Value, json};
use source::RenderStep;
use workspace::Workspace;

use super::discovery::{DiscoveredResource, discover_resources};
use super::json_fields::get_text;
use super::rendering::{MAX_OWNER_DEPTH, OwnerRole, RenderProblem, RenderedObject, RenderedOwner, Rendering};
use super::snapshot::Snapshot;
use super::source_files::{SourceFiles, find_kustomization_file};

const KINDS: [(&str, &str); 2] = [("argoproj.io", "Application"), ("argoproj.io", "ApplicationSet")];
const DEFAULT_NAMESPACE: &str = "argocd";
/// The maximum number of Applications. It ends the expansion of a chart that produces ever more of them.
const MAX_OWNER_COUNT: usize = 50_000;

/// Returns the Applications and ApplicationSets in the files under `directory`. Kustomize patches are omitted.
pub fn discover_applications(
    snapshot: &Snapshot,
    directory: &Path,
    changed_files: &BTreeSet<PathBuf>,
) -> Result<Vec<DiscoveredResource>> {
    let mut resources = discover_resources(snapshot, directory, &KINDS, changed_files)?;
    resources.retain(|DiscoveredResource { resource, .. }| {
        let spec = &resource["spec"];
        let has_source = ["source", "sources", "sourceHydrator"].iter().any(|key| !spec[key].is_null());
        spec["destination"].is_object() && has_source || spec["generators"].is_array() && spec["template"].is_object()
    });
    Ok(resources)
}

/// Adds to `discovered`, if it is empty, the Applications that the kustomization in `directory` builds. A cluster's overlay
/// is often applied with kubectl, and has its Applications in a base elsewhere.
pub fn add_bootstrap_applications(
    snapshot: &Snapshot,
    directory: &Path,
    discovered: &mut Vec<DiscoveredResource>,
) -> Result<()> {
    let Some(file) = find_kustomization_file(snapshot, directory).filter(|_| discovered.is_empty()) else {
        return Ok(());
    };
    let result = KustomizeBuild::new(snapshot, directory, &Value::Null, &mut SourceFiles::default())
        .and_then(|build| build.render(&Workspace::new(snapshot)?));
    for object in result.map_err(|error| anyhow!(snapshot.remove_root(&format!("{error:#}"))))? {
        if KINDS.contains(&(&object.name.group, &object.name.kind)) {
            discovered.push(DiscoveredResource { file: file.clone(), resource: object.to_value()? });
        }
    }
    Ok(())
}

/// Renders the Applications of one revision.
pub struct ApplicationRenderer<'a> {
    workspace: Workspace<'a>,
    origin: &'a Origin,
    /// The rendering of the base, and the files that have changed since. An Application that no change affects is not
    /// rendered again, which saves time and gives it the same random passwords in both revisions.
    base: Option<(&'a Rendering, &'a BTreeSet<PathBuf>)>,
    rendering: &'a mut Rendering,
    /// The ids of the owners that have had each file of a discovered resource. An owner that was replaced may no longer have it.
    owner_ids_by_file: HashMap<PathBuf, Vec<String>>,
}

/// An Application or an ApplicationSet that has not been rendered yet.
struct PendingResource {
    resource: Value,
    parent: Option<String>,
}

impl<'a> ApplicationRenderer<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        origin: &'a Origin,
        base: Option<(&'a Rendering, &'a BTreeSet<PathBuf>)>,
        rendering: &'a mut Rendering,
    ) -> Result<Self> {
        Ok(ApplicationRenderer {
            workspace: Workspace::new(snapshot)?,
            origin,
            base,
            rendering,
            owner_ids_by_file: HashMap::new(),
        })
    }

    /// Renders the Applications that the rendering already has, and then each of `discovered` that none of them includes.
    pub fn render_all(mut self, discovered: &[DiscoveredResource]) -> Result<()> {
        let owner_ids: Vec<String> = self.rendering.owners.keys().cloned().collect();
        self.owner_ids_by_file = discovered.iter().map(|resource| (resource.file.clone(), Vec::new())).collect();
        self.index_manifest_files(&owner_ids);
        self.render_recursively(self.list_children(&owner_ids)?)?;
        for group in self.group_by_precedence(discovered) {
            let mut roots: Vec<PendingResource> = Vec::new();
            for DiscoveredResource { file, resource } in group {
                let mut owners = self.owner_ids_by_file[file].iter().filter_map(|id| self.rendering.owners.get(id));
                if !owners.any(|owner| owner.source_files.manifest_files.contains(file)) {
                    self.rendering.entry_files.add_manifest_file(file);
                    if let Some(directory) = file.parent()
                        && find_kustomization_file(self.workspace.snapshot, directory).as_ref() == Some(file)
                    {
                        self.rendering.entry_files.add_kustomization(self.workspace.snapshot, directory)?;
                    }
                    roots.push(PendingResource { resource: resource.clone(), parent: None });
                }
            }
            self.render_recursively(roots)?;
        }
        Ok(())
    }

    /// Orders `discovered` so that a parent precedes its children, whose files it may patch. The first group has the
    /// resources that no other includes, and each later group has one resource.
    fn group_by_precedence<'d>(&self, discovered: &'d [DiscoveredResource]) -> Vec<Vec<&'d DiscoveredResource>> {
        let mut parent_counts: HashMap<PathBuf, usize> = HashMap::new();
        for DiscoveredResource { file, resource } in discovered {
            let mut files = SourceFiles::default();
            // An error is reported when the resource is rendered.
            let _ = source::prepare_steps(resource, self.workspace.snapshot, self.origin, &mut files);
            for included_file in files.manifest_files.into_iter().filter(|included_file| included_file != file) {
                *parent_counts.entry(included_file).or_default() += 1;
            }
        }
        let (mut included, roots): (Vec<&DiscoveredResource>, Vec<&DiscoveredResource>) =
            discovered.iter().partition(|resource| parent_counts.contains_key(&resource.file));
        included.sort_by_key(|resource| (parent_counts[&resource.file], resource.file.iter().count()));
        std::iter::once(roots).chain(included.into_iter().map(|resource| vec![resource])).collect()
    }

    /// Renders `pending`, then the Applications that those produce, and so on.
    fn render_recursively(&mut self, mut pending: Vec<PendingResource>) -> Result<()> {
        for _ in 0..MAX_OWNER_DEPTH {
            let mut owner_ids: Vec<String> = Vec::new();
            let mut jobs: Vec<(String, Vec<RenderStep>)> = Vec::new();
            for mut resource in pending {
                let Some(id) = self.register_owner(&mut resource)? else { continue };
                if let Some(steps) = self.prepare_owner(&id, &resource.resource)? {
                    jobs.push((id.clone(), steps));
                }
                owner_ids.push(id);
            }
            let results = map_in_parallel(&jobs, |(_, steps)| source::run_steps(steps, &self.workspace));
            for ((id, _), result) in jobs.iter().zip(results) {
                self.store_result(id, result)?;
            }
            self.index_manifest_files(&owner_ids);
            pending = self.list_children(&owner_ids)?;
            if pending.is_empty() {
                return Ok(());
            }
            ensure!(self.rendering.owners.len() + pending.len() <= MAX_OWNER_COUNT, "there are too many Applications");
        }
        bail!("Applications are nested more than {MAX_OWNER_DEPTH} levels deep")
    }

    /// Adds `owner_ids` to [`Self::owner_ids_by_file`].
    fn index_manifest_files(&mut self, owner_ids: &[String]) {
        for id in owner_ids {
            for file in &self.rendering.owners[id].source_files.manifest_files {
                if let Some(ids) = self.owner_ids_by_file.get_mut(file) {
                    ids.push(id.clone());
                }
            }
        }
    }

    /// Returns the Applications and ApplicationSets among the objects of `owner_ids`.
    fn list_children(&self, owner_ids: &[String]) -> Result<Vec<PendingResource>> {
        let mut children: Vec<PendingResource> = Vec::new();
        for id in owner_ids {
            for object in &self.rendering.owners[id].objects {
                if KINDS.contains(&(&object.name.group, &object.name.kind)) {
                    children.push(PendingResource { resource: object.to_value()?, parent: Some(id.clone()) });
                }
            }
        }
        Ok(children)
    }

    /// Adds an owner without objects for `pending`, and returns its id. Returns `None` if it has been rendered already.
    fn register_owner(&mut self, pending: &mut PendingResource) -> Result<Option<String>> {
        let PendingResource { resource, parent } = pending;
        let parent_owner = parent.as_ref().and_then(|id| self.rendering.owners.get(id));
        if get_text(&resource["metadata"]["namespace"]).is_empty() {
            let namespace = parent_owner.map(|owner| &*owner.default_namespace).filter(|name| !name.is_empty());
            resource["metadata"]["namespace"] = namespace.unwrap_or(DEFAULT_NAMESPACE).into();
        }
        let object = RenderedObject::from_value(resource)?;
        let mut owner = RenderedOwner { parent: parent.clone(), ..build_owner(resource, &object.name) };
        owner.is_discovered = parent.is_none();
        if owner.destination.is_empty() {
            owner.destination = parent_owner.map(|owner| owner.destination.clone()).unwrap_or_default();
        }
        let prefix = if owner.role == OwnerRole::Applier { "argocd" } else { "applicationset" };
        let id = format!("{prefix}:{}", object.name.name);
        if let Some(existing) = self.rendering.owners.get_mut(&id) {
            // What a parent renders takes precedence over what is written in a file.
            if owner.is_discovered && !existing.is_discovered {
                return Ok(None);
            }
            let replaces_file = existing.is_discovered && !owner.is_discovered;
            if replaces_file {
                self.rendering.unowned_objects.retain(|unowned| unowned.name != existing.resource);
                (existing.parent, existing.is_discovered) = (parent.clone(), false);
            }
            if existing.parameters == owner.parameters && existing.resource == owner.resource {
                return Ok(None);
            }
            ensure!(
                replaces_file || parent.is_some() && existing.parent == *parent,
                "two different {}s are named {}; give each cluster's directory with --path",
                object.name.kind,
                object.name.name
            );
        }
        if owner.is_discovered {
            self.rendering.unowned_objects.push(object);
        }
        self.rendering.owners.insert(id.clone(), owner);
        Ok(Some(id))
    }

    /// Finds the source files of the owner `id`. Returns the steps that render it, or `None` if no program has to run.
    fn prepare_owner(&mut self, id: &str, resource: &Value) -> Result<Option<Vec<RenderStep>>> {
        let snapshot = self.workspace.snapshot;
        let Some(owner) = self.rendering.owners.get_mut(id) else { return Ok(None) };
        let result = if owner.role == OwnerRole::Applier {
            match source::prepare_steps(resource, snapshot, self.origin, &mut owner.source_files) {
                Ok(steps) => {
                    let Some(previous) = self.base.and_then(|base| find_unaffected_owner(base, id, owner)) else {
                        return Ok(Some(steps));
                    };
                    (owner.objects, owner.problem) = (previous.objects.clone(), previous.problem.clone());
                    return Ok(None);
                }
                Err(error) => Err(error),
            }
        } else {
            application_set::generate_applications(resource, snapshot, self.origin)
                .and_then(|applications| applications.iter().map(RenderedObject::from_value).collect())
        };
        if result.is_err() {
            for path in self.origin.list_possible_paths(resource) {
                if let Ok(path) = snapshot.resolve_path(Path::new(""), path) {
                    owner.source_files.add_tree(snapshot, &path);
                }
            }
            // These files may not be the owner's, so an Application in one of them still counts as a root.
            owner.source_files.manifest_files.clear();
        }
        self.store_result(id, result)?;
        Ok(None)
    }

    fn store_result(&mut self, id: &str, result: Result<Vec<RenderedObject>>) -> Result<()> {
        let Some(owner) = self.rendering.owners.get_mut(id) else { return Ok(()) };
        match result {
            Ok(objects) => owner.objects = objects,
            Err(error) => owner.problem = Some(RenderProblem::from_error(error, self.workspace.snapshot)?),
        }
        Ok(())
    }
}

/// Returns the owner `id` in `base` if it has the same inputs as `owner`.
fn find_unaffected_owner<'b>(
    (base, changed_files): (&'b Rendering, &BTreeSet<PathBuf>),
    id: &str,
    owner: &RenderedOwner,
) -> Option<&'b RenderedOwner> {
    base.owners.get(id).filter(|previous| previous.has_same_inputs(owner, changed_files))
}

/// Returns an owner without objects for `resource`, whose name is `name`.
fn build_owner(resource: &Value, name: &ObjectName) -> RenderedOwner {
    let spec = &resource["spec"];
    let owner = RenderedOwner { resource: name.clone(), ..RenderedOwner::default() };
    if name.kind == "ApplicationSet" {
        let policy = get_text(&spec["syncPolicy"]["applicationsSync"]);
        let role = OwnerRole::Generator { deletes_resources: !["create-only", "create-update"].contains(&policy) };
        return RenderedOwner { role, parameters: spec.clone(), ..owner };
    }
    let destination = &spec["destination"];
    let cluster = [get_text(&destination["server"]), get_text(&destination["name"])].concat();
    let is_local = cluster == "in-cluster" || cluster.starts_with("https://kubernetes.default.svc");
    RenderedOwner {
        parameters: json!([spec["source"], spec["sources"], spec["sourceHydrator"], spec["project"], destination]),
        default_namespace: get_text(&destination["namespace"]).to_owned(),
        destination: if is_local { String::new() } else { cluster },
        ..owner
    }
}

/// Returns the result of `function` for each of `items`, in order. It uses one thread for each CPU.
fn map_in_parallel<T: Sync, R: Send>(items: &[T], function: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next_index = AtomicUsize::new(0);
    let run_worker = || {
        let mut results: Vec<(usize, R)> = Vec::new();
        loop {
            let index = next_index.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return results };
            results.push((index, function(item)));
        }
    };
    let thread_count = std::thread::available_parallelism().map_or(1, NonZero::get).min(items.len());
    let mut results: Vec<(usize, R)> = Vec::new();
    std::thread::scope(|scope| {
        for worker in Vec::from_iter((0..thread_count).map(|_| scope.spawn(run_worker))) {
            results.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
