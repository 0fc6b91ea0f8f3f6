//! Finds the files that a kustomization or a chart reads, and checks that they are inside the repository.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::json_fields::{get_items, get_text};
use super::snapshot::{Snapshot, iter_paths_under};

const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// The fields of a kustomization whose entries may be directories or URLs.
const RESOURCE_FIELDS: [&str; 6] = ["resources", "bases", "components", "generators", "transformers", "validators"];

/// The part of a repository that one owner's objects are rendered from.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct SourceFiles {
    /// The files and directories that a renderer may read.
    pub paths: BTreeSet<PathBuf>,
    /// The files that declare objects. Patches and values files are not among them.
    pub manifest_files: BTreeSet<PathBuf>,
    pub kustomization_files: BTreeSet<PathBuf>,
    pub chart_directories: BTreeSet<PathBuf>,
    /// Whether a kustomization has `helmCharts`.
    pub inflates_charts: bool,
    /// Whether a kustomization has remote resources or `generators`, whose configuration cannot be checked in advance.
    pub has_unchecked_configuration: bool,
}

/// Returns the kustomization file in `directory`.
pub fn find_kustomization_file(snapshot: &Snapshot, directory: &Path) -> Option<PathBuf> {
    KUSTOMIZATION_NAMES.iter().map(|name| directory.join(name)).find(|file| snapshot.has_file(file))
}

/// Returns the values of the field `name` in `object`. Kustomize and Helm match field names in any case.
fn iter_fields<'v>(object: &'v Value, name: &'v str) -> impl Iterator<Item = &'v Value> {
    let members = object.as_object().into_iter().flatten();
    members.filter(move |(key, _)| key.to_uppercase().to_lowercase() == name.to_lowercase()).map(|(_, value)| value)
}

impl SourceFiles {
    /// Returns whether a renderer may read one of `files`.
    pub fn contains_any(&self, files: &BTreeSet<PathBuf>) -> bool {
        self.paths.iter().any(|path| iter_paths_under(files, path).next().is_some())
    }

    pub fn add_manifest_file(&mut self, file: &Path) {
        self.paths.insert(file.to_owned());
        self.manifest_files.insert(file.to_owned());
    }

    /// Adds `path`, with every kustomization, chart and manifest under it. It is for a source whose renderer is unknown.
    pub fn add_tree(&mut self, snapshot: &Snapshot, path: &Path) {
        self.paths.insert(path.to_owned());
        for file in snapshot.iter_files(path) {
            let directory = file.parent().unwrap_or(path);
            // An invalid file refers to no further files. Its renderer reports it.
            if KUSTOMIZATION_NAMES.iter().any(|name| file.ends_with(name)) {
                let _ = self.add_kustomization(snapshot, directory);
            } else if file.ends_with("Chart.yaml") {
                let _ = self.add_chart(snapshot, directory);
            }
        }
        self.manifest_files.extend(snapshot.iter_manifest_files(path).cloned());
    }

    /// Adds the kustomization in `directory` and all that it includes.
    pub fn add_kustomization(&mut self, snapshot: &Snapshot, directory: &Path) -> Result<()> {
        // Kustomize reads a file only if it is under the directory of the kustomization that names it.
        self.paths.insert(directory.to_owned());
        let Some(file) = find_kustomization_file(snapshot, directory) else { return Ok(()) };
        if !self.kustomization_files.insert(file.clone()) {
            return Ok(());
        }
        self.add_kustomization_entries(snapshot, directory, &snapshot.read_document(&file)?)
    }

    /// Adds what `kustomization` includes. Its paths are relative to `directory`.
    pub fn add_kustomization_entries(
        &mut self,
        snapshot: &Snapshot,
        directory: &Path,
        kustomization: &Value,
    ) -> Result<()> {
        for field in RESOURCE_FIELDS {
            for entry in iter_fields(kustomization, field).flat_map(get_items).map(get_text) {
                self.has_unchecked_configuration |= field == "generators";
                // An entry of several lines is an inline configuration.
                if !entry.trim().contains('\n') {
                    self.add_resource(snapshot, directory, entry)?;
                }
            }
        }
        self.has_unchecked_configuration |= iter_fields(kustomization, "helmChartInflationGenerator").next().is_some();
        for chart in iter_fields(kustomization, "helmCharts").flat_map(get_items) {
            self.inflates_charts = true;
            self.add_inflated_chart(snapshot, directory, kustomization, chart)?;
        }
        Ok(())
    }

    fn add_resource(&mut self, snapshot: &Snapshot, directory: &Path, entry: &str) -> Result<()> {
        ensure!(!entry.to_lowercase().contains("file://"), "the resource {entry} is outside the repository");
        let path = snapshot.resolve_path(directory, entry)?;
        if snapshot.has_file(&path) {
            self.add_manifest_file(&path);
            return Ok(());
        }
        self.has_unchecked_configuration |= !snapshot.has_directory(&path);
        self.add_kustomization(snapshot, &path)
    }

    /// Adds `chart`, an entry of `helmCharts` in `kustomization`. Kustomize passes its fields to Helm as arguments.
    fn add_inflated_chart(
        &mut self,
        snapshot: &Snapshot,
        directory: &Path,
        kustomization: &Value,
        chart: &Value,
    ) -> Result<()> {
        let mut chart_homes: Vec<PathBuf> = Vec::new();
        for globals in iter_fields(kustomization, "helmGlobals") {
            ensure!(
                iter_fields(globals, "configHome").next().is_none(),
                "helmGlobals.configHome is not allowed, because Helm would load plugins from it"
            );
            for chart_home in iter_fields(globals, "chartHome") {
                chart_homes.push(snapshot.resolve_path(directory, get_text(chart_home))?);
            }
        }
        if chart_homes.is_empty() {
            chart_homes.push(snapshot.resolve_path(directory, "charts")?);
        }
        for field in ["name", "releaseName", "repo", "version"] {
            for value in iter_fields(chart, field).map(get_text) {
                ensure!(
                    !value.starts_with('-') && !value.split(['/', '\\']).any(|segment| segment == ".."),
                    "helmCharts has the invalid {field} {value}"
                );
            }
        }
        let additional_files = iter_fields(chart, "additionalValuesFiles").flat_map(get_items);
        for file in iter_fields(chart, "valuesFile").chain(additional_files) {
            self.paths.insert(snapshot.resolve_path(directory, get_text(file))?);
        }
        for chart_home in chart_homes {
            for name in iter_fields(chart, "name") {
                self.add_chart(snapshot, &snapshot.resolve_path(&chart_home, get_text(name))?)?;
            }
            self.paths.insert(chart_home);
        }
        Ok(())
    }

    /// Adds the chart in `directory` and its dependencies in the repository.
    pub fn add_chart(&mut self, snapshot: &Snapshot, directory: &Path) -> Result<()> {
        self.paths.insert(directory.to_owned());
        if !self.chart_directories.insert(directory.to_owned()) {
            return Ok(());
        }
        for repository in list_dependency_repositories(snapshot, directory)? {
            if let Some(path) = repository.strip_prefix("file://") {
                self.add_chart(snapshot, &snapshot.resolve_path(directory, path)?)?;
            }
        }
        Ok(())
    }
}

/// Returns the `repository` of each dependency of the chart in `directory`.
pub fn list_dependency_repositories(snapshot: &Snapshot, directory: &Path) -> Result<BTreeSet<String>> {
    let mut repositories: BTreeSet<String> = BTreeSet::new();
    for name in ["Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"] {
        let file = directory.join(name);
        if !snapshot.has_file(&file) {
            continue;
        }
        let document = snapshot.read_document(&file)?;
        for dependency in iter_fields(&document, "dependencies").flat_map(get_items) {
            repositories.extend(iter_fields(dependency, "repository").map(|url| get_text(url).to_owned()));
        }
    }
    Ok(repositories)
}
