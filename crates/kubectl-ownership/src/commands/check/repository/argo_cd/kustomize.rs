//! Renders a Kustomize source as Argo CD does.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::template::apply_merge_patch;
use super::workspace::Workspace;
use crate::commands::check::repository::json_fields::{get_items, get_text};
use crate::commands::check::repository::program::run_program;
use crate::commands::check::repository::rendering::{RenderedObject, UnsupportedSource, parse_objects};
use crate::commands::check::repository::snapshot::{Snapshot, format_relative_path};
use crate::commands::check::repository::source_files::{SourceFiles, find_kustomization_file};

/// One run of `kustomize build`.
pub struct KustomizeBuild {
    directory: PathBuf,
    kustomization_file: PathBuf,
    /// The content of `kustomization_file` with the Application's options, if it has any.
    edited_kustomization: Option<Value>,
    /// The directories of the charts in its `helmCharts`.
    chart_directories: BTreeSet<PathBuf>,
}

impl KustomizeBuild {
    /// Prepares the build of `directory` with `options`, a source's `kustomize`. Adds what it reads to `files`.
    pub fn new(snapshot: &Snapshot, directory: &Path, options: &Value, files: &mut SourceFiles) -> Result<Self> {
        files.add_kustomization(snapshot, directory)?;
        let kustomization_file = find_kustomization_file(snapshot, directory)
            .with_context(|| format!("{} has no kustomization.yaml", format_relative_path(directory)))?;
        let mut edited_kustomization = None;
        if options.as_object().is_some_and(|options| !options.is_empty()) {
            let mut kustomization = snapshot.read_document(&kustomization_file)?;
            ensure!(kustomization.is_object(), "{} is not a map", format_relative_path(&kustomization_file));
            apply_options(&mut kustomization, options, |path| {
                snapshot.resolve_path(directory, path).is_ok_and(|path| snapshot.has_directory(&path))
            });
            files.add_kustomization_entries(snapshot, directory, &kustomization)?;
            edited_kustomization = Some(kustomization);
        }
        if files.inflates_charts && files.has_unchecked_configuration {
            let message =
                "Helm is not run for a kustomization that also has generators, or remote or missing resources";
            bail!(UnsupportedSource(message.into()));
        }
        let chart_directories = if files.inflates_charts { files.chart_directories.clone() } else { BTreeSet::new() };
        Ok(KustomizeBuild {
            directory: directory.to_owned(),
            kustomization_file,
            edited_kustomization,
            chart_directories,
        })
    }

    pub fn render(&self, workspace: &Workspace<'_>) -> Result<Vec<RenderedObject>> {
        let root = &workspace.snapshot.root;
        let mut command = workspace.build_command("kustomize");
        command.arg("build").arg(root.join(&self.directory));
        if !self.chart_directories.is_empty() {
            command.arg("--enable-helm");
        }
        let stdout = if let Some(kustomization) = &self.edited_kustomization {
            let _guard = workspace.lock_exclusive();
            let file = root.join(&self.kustomization_file);
            let original = fs::read(&file)?;
            fs::write(&file, kustomization.to_string())?;
            let result = run_program(&mut command);
            fs::write(&file, original)?;
            result?
        } else {
            let _guard = workspace.lock_shared();
            // Kustomize unpacks each chart into the snapshot, and another build must not read it before that is done.
            let chart_locks = workspace.get_directory_locks(&self.chart_directories);
            let _chart_guards = Vec::from_iter(chart_locks.iter().map(|lock| lock.lock()));
            run_program(&mut command)?
        };
        parse_objects(&stdout, "kustomize")
    }
}

/// Makes the changes to `kustomization` that Argo CD makes with `kustomize edit` for `options`.
fn apply_options(kustomization: &mut Value, options: &Value, has_directory: impl Fn(&str) -> bool) {
    for field in ["namePrefix", "nameSuffix", "namespace", "commonAnnotations"] {
        if !options[field].is_null() && options[field] != "" {
            apply_merge_patch(&mut kustomization[field], &options[field]);
        }
    }
    let mut append_entry = |field: &str, entry: Value| {
        let mut entries: Vec<Value> = get_items(&kustomization[field]).to_vec();
        entries.retain(|existing| *existing != entry && (entry["name"].is_null() || existing["name"] != entry["name"]));
        entries.push(entry);
        kustomization[field] = entries.into();
    };
    if options["commonLabels"].is_object() {
        let labels = json!({
            "pairs": options["commonLabels"],
            "includeSelectors": options["labelWithoutSelector"] != true,
            "includeTemplates": options["labelIncludeTemplates"] == true,
        });
        append_entry("labels", labels);
    }
    for image in get_items(&options["images"]) {
        append_entry("images", parse_image(get_text(image)));
    }
    for replicas in get_items(&options["replicas"]) {
        let count = get_text(&replicas["count"]).parse::<u64>().map_or_else(|_| replicas["count"].clone(), Value::from);
        append_entry("replicas", json!({"name": replicas["name"], "count": count}));
    }
    for patch in get_items(&options["patches"]) {
        append_entry("patches", patch.clone());
    }
    for component in get_items(&options["components"]) {
        if options["ignoreMissingComponents"] != true || has_directory(get_text(component)) {
            append_entry("components", component.clone());
        }
    }
}

/// Converts `image`, which is `[NAME=]NEW_NAME[:TAG][@DIGEST]`, to an entry of a kustomization's `images`.
fn parse_image(image: &str) -> Value {
    let (name, reference) = image.split_once('=').unwrap_or(("", image));
    let (reference, digest) = reference.split_once('@').unwrap_or((reference, ""));
    let (new_name, tag) = reference.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((reference, ""));
    json!({"name": if name.is_empty() { new_name } else { name }, "newName": new_name, "newTag": tag, "digest": digest})
}
