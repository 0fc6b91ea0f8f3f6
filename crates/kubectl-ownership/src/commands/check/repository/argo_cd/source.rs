//! Selects the renderer for each source of an Application, and runs it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use globset::{Glob, GlobMatcher};
use ownership_guard::ObjectName;
use serde_json::Value;

use super::helm::{HelmSource, HelmTemplate};
use super::kustomize::KustomizeBuild;
use super::origin::Origin;
use super::template::apply_merge_patch;
use super::workspace::Workspace;
use crate::commands::check::repository::json_fields::{get_items, get_text};
use crate::commands::check::repository::rendering::{RenderedObject, UnsupportedSource, read_objects};
use crate::commands::check::repository::snapshot::{Snapshot, format_relative_path, has_manifest_extension};
use crate::commands::check::repository::source_files::{SourceFiles, find_kustomization_file};

const SKIP_FILE_MARKER: &str = "+argocd:skip-file-rendering";

/// How one source is rendered.
pub enum RenderStep {
    Files(Vec<PathBuf>),
    Kustomize(KustomizeBuild),
    Helm(HelmTemplate),
}

/// Returns the sources of `application`. `spec.sources` takes precedence over `spec.source`.
fn list_sources(application: &Value) -> &[Value] {
    match get_items(&application["spec"]["sources"]) {
        [] => std::slice::from_ref(&application["spec"]["source"]),
        sources => sources,
    }
}

/// Returns the steps that render `application`, and adds what they read to `files`.
pub fn prepare_steps(
    application: &Value,
    snapshot: &Snapshot,
    origin: &Origin,
    files: &mut SourceFiles,
) -> Result<Vec<RenderStep>> {
    let mut steps: Vec<RenderStep> = Vec::new();
    if !application["spec"]["sourceHydrator"].is_null() {
        bail!(UnsupportedSource("sourceHydrator is not supported".into()));
    }
    for source in list_sources(application) {
        ensure!(source["repoURL"].is_string(), "its source has no repoURL");
        let helm_source = HelmSource { application, source, directory: None, snapshot, origin };
        if !get_text(&source["chart"]).is_empty() {
            steps.push(RenderStep::Helm(helm_source.prepare_template(files)?));
            continue;
        }
        if get_text(&source["path"]).is_empty() && source["ref"].is_string() {
            continue;
        }
        origin.check_source(get_text(&source["repoURL"]), get_text(&source["targetRevision"]))?;
        let directory = &snapshot.resolve_path(Path::new(""), get_text(&source["path"]))?;
        files.paths.insert(directory.clone());
        ensure!(snapshot.has_directory(directory), "its path {} does not exist", format_relative_path(directory));
        let source = &merge_source_files(application, source, directory, snapshot)?;
        let explicit_type =
            ["plugin", "kustomize", "helm", "directory"].into_iter().find(|key| source[key].is_object());
        let source_type = match explicit_type {
            Some(source_type) => source_type,
            None if find_kustomization_file(snapshot, directory).is_some() => "kustomize",
            None if snapshot.has_file(&directory.join("Chart.yaml")) => "helm",
            None => "directory",
        };
        steps.push(match source_type {
            "plugin" => bail!(UnsupportedSource("its source needs a config management plugin".into())),
            "kustomize" => {
                RenderStep::Kustomize(KustomizeBuild::new(snapshot, directory, &source["kustomize"], files)?)
            }
            "helm" => RenderStep::Helm(
                HelmSource { source, directory: Some(directory), ..helm_source }.prepare_template(files)?,
            ),
            _ => {
                let manifest_files = list_directory_files(snapshot, directory, &source["directory"])?;
                files.manifest_files.extend(manifest_files.iter().cloned());
                RenderStep::Files(manifest_files)
            }
        });
    }
    Ok(steps)
}

/// Returns `source` with the overrides in the `.argocd-source` files of its `directory`.
fn merge_source_files(application: &Value, source: &Value, directory: &Path, snapshot: &Snapshot) -> Result<Value> {
    let mut merged = source.clone();
    let name = get_text(&application["metadata"]["name"]);
    for file_name in [".argocd-source.yaml".to_owned(), format!(".argocd-source-{name}.yaml")] {
        let file = directory.join(file_name);
        if snapshot.has_file(&file)
            && let overrides @ Value::Object(_) = snapshot.read_document(&file)?
        {
            apply_merge_patch(&mut merged, &overrides);
        }
    }
    Ok(merged)
}

/// Returns the files in `directory` that `options`, a source's `directory`, select.
fn list_directory_files(snapshot: &Snapshot, directory: &Path, options: &Value) -> Result<Vec<PathBuf>> {
    let compile_pattern = |key: &str| -> Result<Option<GlobMatcher>> {
        let pattern = get_text(&options[key]);
        Ok(if pattern.is_empty() { None } else { Some(Glob::new(pattern)?.compile_matcher()) })
    };
    let included_pattern = compile_pattern("include")?;
    let excluded_pattern = compile_pattern("exclude")?;
    let mut files: Vec<PathBuf> = Vec::new();
    for file in snapshot.iter_files(directory) {
        let relative_path = file.strip_prefix(directory)?;
        let is_selected = (options["recurse"] == true || file.parent() == Some(directory))
            && included_pattern.as_ref().is_none_or(|pattern| pattern.is_match(relative_path))
            && excluded_pattern.as_ref().is_none_or(|pattern| !pattern.is_match(relative_path));
        if is_selected && file.extension().is_some_and(|extension| extension == "jsonnet") {
            bail!(UnsupportedSource(format!("{} is Jsonnet", format_relative_path(file))));
        }
        if is_selected && (has_manifest_extension(file) || options["disableExtensionFilter"] == true) {
            files.push(file.clone());
        }
    }
    Ok(files)
}

/// Runs `steps`, and returns their objects. If several sources have the same object, the last one takes precedence.
pub fn run_steps(steps: &[RenderStep], workspace: &Workspace<'_>) -> Result<Vec<RenderedObject>> {
    let mut objects: Vec<RenderedObject> = Vec::new();
    for step in steps {
        objects.extend(match step {
            RenderStep::Files(files) => read_manifest_files(files, workspace)?,
            RenderStep::Kustomize(build) => build.render(workspace)?,
            RenderStep::Helm(template) => template.render(workspace)?,
        });
    }
    let mut names: HashSet<ObjectName> = HashSet::new();
    objects.reverse();
    objects.retain(|object| object.name.name.is_empty() || names.insert(object.name.clone()));
    objects.reverse();
    Ok(objects)
}

fn read_manifest_files(files: &[PathBuf], workspace: &Workspace<'_>) -> Result<Vec<RenderedObject>> {
    let snapshot = workspace.snapshot;
    let _guard = workspace.lock_shared();
    let mut objects: Vec<RenderedObject> = Vec::new();
    for file in files.iter().filter(|file| !snapshot.read_search_text(file).contains(SKIP_FILE_MARKER)) {
        match read_objects(&snapshot.root.join(file)) {
            Ok(file_objects) => objects.extend(file_objects),
            Err(error) if snapshot.resembles_manifest(file) => return Err(error),
            // Argo CD ignores a file that does not resemble a manifest, such as a values file.
            Err(_) => {}
        }
    }
    Ok(objects)
}
