//! Finds what the objects of a Flux resource depend on: files in the repository, and other objects.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ownership_guard::ObjectName;
use serde_json::{Value, json};

use crate::commands::check::repository::git::normalize_url;
use crate::commands::check::repository::json_fields::{get_items, get_text};
use crate::commands::check::repository::rendering::{
    ProblemKind, RenderProblem, RenderedObject, RenderedOwner, read_objects,
};
use crate::commands::check::repository::snapshot::Snapshot;
use crate::commands::check::repository::source_files::{SourceFiles, find_kustomization_file};

/// The name of the source that `flux bootstrap` creates for the cluster's own repository.
const BOOTSTRAP_SOURCE_NAME: &str = "flux-system";
/// The number of references that are followed, as from a HelmRelease to a HelmChart and on to its HelmRepository.
const MAX_REFERENCE_DEPTH: usize = 3;

/// Resolves the references of Flux resources in one revision.
pub struct InputResolver<'a> {
    snapshot: &'a Snapshot,
    /// The normalized URLs of the repository's remotes.
    remote_urls: Vec<String>,
    /// The objects of the cluster, keyed by kind, namespace and name.
    objects: HashMap<[&'a str; 3], &'a RenderedObject>,
}

impl<'a> InputResolver<'a> {
    pub fn new(snapshot: &'a Snapshot, remote_urls: &[String], objects: &'a [RenderedObject]) -> Self {
        let get_key = |name: &'a ObjectName| [&*name.kind, &*name.namespace, &*name.name];
        InputResolver {
            snapshot,
            remote_urls: remote_urls.iter().map(|url| normalize_url(url)).collect(),
            objects: objects.iter().map(|object| (get_key(&object.name), object)).collect(),
        }
    }

    /// Returns the object that `reference` names, or null if there is none. Its namespace defaults to `namespace`.
    fn resolve_reference(&self, reference: &Value, namespace: &str) -> Result<Value> {
        let namespace = reference["namespace"].as_str().unwrap_or(namespace);
        let key = [get_text(&reference["kind"]), namespace, get_text(&reference["name"])];
        self.objects.get(&key).map_or(Ok(Value::Null), |object| object.to_value())
    }

    /// Appends the objects that `value` refers to at any depth, and those that their specs refer to.
    fn collect_references(&self, value: &Value, namespace: &str, depth: usize, objects: &mut Vec<Value>) -> Result<()> {
        let object = self.resolve_reference(value, namespace)?;
        if !object.is_null() && depth < MAX_REFERENCE_DEPTH {
            self.collect_references(&object["spec"], get_text(&object["metadata"]["namespace"]), depth + 1, objects)?;
            objects.push(object);
        }
        let members = value.as_object().into_iter().flat_map(|members| members.values());
        for child in members.chain(get_items(value)) {
            self.collect_references(child, namespace, depth, objects)?;
        }
        Ok(())
    }

    /// Sets the source files and the parameters of `owner`, whose resource has `spec`. If it was rendered without one of
    /// its Secrets or ConfigMaps, sets its problem.
    pub fn resolve_inputs(&self, spec: &Value, owner: &mut RenderedOwner) -> Result<()> {
        let namespace = &owner.resource.namespace;
        owner.source_files = self.find_source_files(spec, namespace)?;
        let mut objects: Vec<Value> = Vec::new();
        if owner.problem.is_some() {
            self.collect_references(spec, namespace, 0, &mut objects)?;
            owner.parameters = json!([spec, objects]);
            return Ok(());
        }
        for reference in get_items(&spec["postBuild"]["substituteFrom"]).iter().chain(get_items(&spec["valuesFrom"])) {
            let object = self.resolve_reference(reference, namespace)?;
            if object.is_null() || object.to_string().contains("ENC[") {
                let [kind, name] = ["kind", "name"].map(|key| get_text(&reference[key]));
                let message = format!("it reads {kind} {name}, which is encrypted or is not in the repository");
                owner.problem = Some(RenderProblem { kind: ProblemKind::Incomplete, message });
                objects.push(json!([reference, object]));
            }
        }
        owner.parameters = objects.into();
        Ok(())
    }

    /// Returns `path` in the repository, unless `source_reference` names another Git repository.
    fn resolve_source_path(&self, source_reference: &Value, namespace: &str, path: &str) -> Result<Option<PathBuf>> {
        let source = self.resolve_reference(source_reference, namespace)?;
        let path = self.snapshot.resolve_path(Path::new(""), path.trim_start_matches('/')).ok();
        // Any other source may be a mirror or an artifact of this repository, if the path exists here.
        let is_foreign_root = path.as_deref() == Some(Path::new(""))
            && source["kind"] == "GitRepository"
            && source["metadata"]["name"] != BOOTSTRAP_SOURCE_NAME
            && !self.remote_urls.contains(&normalize_url(get_text(&source["spec"]["url"])));
        Ok(path.filter(|_| !is_foreign_root && source_reference["kind"] != "HelmRepository"))
    }

    /// Returns the directory of the chart of the HelmRelease with `spec`, if it is in the repository.
    fn find_chart_directory(&self, spec: &Value, namespace: &str) -> Result<Option<PathBuf>> {
        let chart = &self.get_chart_spec(spec, namespace)?;
        let Some(path) = chart["chart"].as_str() else { return Ok(None) };
        let directory = self.resolve_source_path(&chart["sourceRef"], namespace, path)?;
        Ok(directory.filter(|directory| self.snapshot.has_file(&directory.join("Chart.yaml"))))
    }

    /// Returns the spec of the HelmChart or the OCIRepository of the HelmRelease with `spec`.
    fn get_chart_spec(&self, spec: &Value, namespace: &str) -> Result<Value> {
        match &spec["chart"]["spec"] {
            Value::Null => Ok(self.resolve_reference(&spec["chartRef"], namespace)?["spec"].clone()),
            chart => Ok(chart.clone()),
        }
    }

    /// Returns the files that the resource with `spec` is rendered from. flate reports the errors in them.
    fn find_source_files(&self, spec: &Value, namespace: &str) -> Result<SourceFiles> {
        let snapshot = self.snapshot;
        let mut files = SourceFiles::default();
        if let Some(directory) = self.find_chart_directory(spec, namespace)? {
            let _ = files.add_chart(snapshot, &directory);
            for file in get_items(&self.get_chart_spec(spec, namespace)?["valuesFiles"]) {
                files.paths.extend(snapshot.resolve_path(Path::new(""), get_text(file)));
            }
        } else if spec["sourceRef"].is_object()
            && let Some(directory) = self.resolve_source_path(&spec["sourceRef"], namespace, get_text(&spec["path"]))?
        {
            if find_kustomization_file(snapshot, &directory).is_some() {
                let _ = files.add_kustomization(snapshot, &directory);
            } else {
                files.add_tree(snapshot, &directory);
            }
            let _ = files.add_kustomization_entries(snapshot, &directory, &json!({"components": spec["components"]}));
        }
        Ok(files)
    }

    /// Sets the chart path of each object of `owner`, a HelmRelease with `spec`, since flate omits Helm's `# Source:`
    /// comments. The path has the chart's name and, for a chart in the repository, shows the CRDs that Helm retains.
    pub fn assign_chart_paths(&self, spec: &Value, owner: &mut RenderedOwner) -> Result<()> {
        let namespace = &owner.resource.namespace;
        let mut retained_crds: Vec<ObjectName> = Vec::new();
        let chart_name = match self.find_chart_directory(spec, namespace)? {
            Some(directory) => {
                for file in self.snapshot.iter_manifest_files(&directory.join("crds")) {
                    let objects = read_objects(&self.snapshot.root.join(file)).unwrap_or_default();
                    retained_crds.extend(objects.into_iter().map(|object| object.name));
                }
                get_text(&self.snapshot.read_document(&directory.join("Chart.yaml"))?["name"]).to_owned()
            }
            None => {
                let chart = self.get_chart_spec(spec, namespace)?;
                let path = chart["chart"].as_str().or(chart["url"].as_str()).unwrap_or_default();
                path.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_owned()
            }
        };
        for object in owner.objects.iter_mut().filter(|_| !chart_name.is_empty()) {
            let directory = if retained_crds.contains(&object.name) { "crds/" } else { "" };
            object.chart_path = format!("{chart_name}/{directory}");
        }
        Ok(())
    }
}
