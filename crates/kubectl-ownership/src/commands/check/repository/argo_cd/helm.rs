//! Renders a Helm source as Argo CD does.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use globset::GlobBuilder;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::origin::{Origin, get_literal_prefix};
use super::workspace::Workspace;
use crate::commands::check::repository::json_fields::{get_items, get_text};
use crate::commands::check::repository::program::run_program;
use crate::commands::check::repository::rendering::{RenderedObject, UnsupportedSource, parse_objects};
use crate::commands::check::repository::snapshot::{Snapshot, format_relative_path};
use crate::commands::check::repository::source_files::{SourceFiles, list_dependency_repositories};

/// The part of Helm's error message that says that `helm dependency build` is needed.
const MISSING_DEPENDENCY_MESSAGE: &str = "missing in charts/ directory";

/// One run of `helm template`.
pub struct HelmTemplate {
    release_name: String,
    /// The chart's absolute path, name or OCI URL.
    chart: OsString,
    /// The chart's directory, if it is in the repository.
    directory: Option<PathBuf>,
    /// Each has the form `--name=value`, so that no value is taken for a flag.
    flags: Vec<String>,
    inline_values: String,
}

/// A Helm source, and what its paths are resolved against.
pub struct HelmSource<'a> {
    pub application: &'a Value,
    pub source: &'a Value,
    /// The chart's directory, if it is in the repository.
    pub directory: Option<&'a Path>,
    pub snapshot: &'a Snapshot,
    pub origin: &'a Origin,
}

impl HelmSource<'_> {
    /// Prepares the run of Helm, and adds what it reads to `files`.
    pub fn prepare_template(&self, files: &mut SourceFiles) -> Result<HelmTemplate> {
        let options = &self.source["helm"];
        let mut flags: Vec<String> = self.build_value_flags(files)?;
        let chart = match self.directory {
            Some(directory) => {
                files.add_chart(self.snapshot, directory)?;
                self.snapshot.root.join(directory).into()
            }
            None => self.resolve_remote_chart(&mut flags)?.into(),
        };
        let destination_namespace = &self.application["spec"]["destination"]["namespace"];
        let namespace = get_first_text([&options["namespace"], destination_namespace]);
        for (flag, value) in [("namespace", namespace), ("kube-version", get_text(&options["kubeVersion"]))] {
            if !value.is_empty() {
                flags.push(format!("--{flag}={value}"));
            }
        }
        for api_version in get_items(&options["apiVersions"]) {
            flags.push(format!("--api-versions={}", get_text(api_version)));
        }
        flags.push(format!("--include-crds={}", options["skipCrds"] != true));
        let inline_values = match &options["valuesObject"] {
            Value::Null => get_text(&options["values"]).to_owned(),
            values => values.to_string(),
        };
        let release_name = get_first_text([&options["releaseName"], &self.application["metadata"]["name"]]).to_owned();
        Ok(HelmTemplate { release_name, chart, directory: self.directory.map(Path::to_owned), flags, inline_values })
    }

    /// Returns the argument that names the chart in a chart repository or a registry, and adds its `flags`.
    fn resolve_remote_chart(&self, flags: &mut Vec<String>) -> Result<String> {
        let [url, chart, version] = ["repoURL", "chart", "targetRevision"].map(|key| get_text(&self.source[key]));
        ensure!(chart.starts_with(char::is_alphanumeric) && !chart.contains(".."), "the chart name {chart} is invalid");
        if !version.is_empty() {
            flags.push(format!("--version={version}"));
        }
        match url.split_once("://").unwrap_or(("oci", url)) {
            ("http" | "https", _) => {
                flags.push(format!("--repo={url}"));
                Ok(chart.to_owned())
            }
            ("oci", registry) => Ok(format!("oci://{}/{chart}", registry.trim_end_matches('/'))),
            (scheme, _) => bail!(UnsupportedSource(format!("a chart repository with {scheme}:// needs a Helm plugin"))),
        }
    }

    /// Returns the flags for the values files and the parameters, and adds the files that they name to `files`.
    fn build_value_flags(&self, files: &mut SourceFiles) -> Result<Vec<String>> {
        let options = &self.source["helm"];
        let mut flags: Vec<String> = Vec::new();
        for entry in get_items(&options["valueFiles"]) {
            let path = self.resolve_values_path(get_text(entry))?;
            let pattern = format_relative_path(&path);
            let prefix = Path::new(get_literal_prefix(&pattern));
            files.paths.insert(prefix.to_owned());
            let matcher = GlobBuilder::new(&pattern).literal_separator(true).build()?.compile_matcher();
            let flag_count = flags.len();
            for file in self.snapshot.iter_files(prefix).filter(|file| **file == path || matcher.is_match(file)) {
                flags.push(format!("--values={}", self.format_file_argument(file)?));
            }
            ensure!(
                flags.len() > flag_count || options["ignoreMissingValueFiles"] == true,
                "the values file {pattern} does not exist"
            );
        }
        for parameter in get_items(&options["parameters"]) {
            let flag = if parameter["forceString"] == true { "set-string" } else { "set" };
            let mut value = self.substitute_variables(get_text(&parameter["value"]));
            let is_list = value.starts_with('{') && value.ends_with('}');
            if !is_list {
                value = value.replace(r"\,", ",").replace(',', r"\,");
            }
            flags.push(format!("--{flag}={}={value}", get_text(&parameter["name"])));
        }
        for parameter in get_items(&options["fileParameters"]) {
            let name = get_text(&parameter["name"]);
            ensure!(!name.contains([',', '=']), "the name {name} in fileParameters is invalid");
            let file = self.resolve_values_path(get_text(&parameter["path"]))?;
            flags.push(format!("--set-file={name}={}", self.format_file_argument(&file)?));
            files.paths.insert(file);
        }
        Ok(flags)
    }

    /// Returns the absolute path of `file`. Fails if it has a comma, after which Helm would read a second path.
    fn format_file_argument(&self, file: &Path) -> Result<String> {
        ensure!(!format_relative_path(file).contains(','), "the path {} has a comma", format_relative_path(file));
        Ok(self.snapshot.root.join(file).display().to_string())
    }

    /// Returns the path in the repository of `entry`, which may start with the `$ref` of another source.
    fn resolve_values_path(&self, entry: &str) -> Result<PathBuf> {
        let entry = self.substitute_variables(entry);
        if let Some((name, path)) = entry.strip_prefix('$').and_then(|entry| entry.split_once('/')) {
            let mut sources = get_items(&self.application["spec"]["sources"]).iter();
            let source =
                sources.find(|source| source["ref"] == name).with_context(|| format!("no source is ${name}"))?;
            self.origin.check_source(get_text(&source["repoURL"]), get_text(&source["targetRevision"]))?;
            return self.snapshot.resolve_path(Path::new(""), path);
        }
        let Some(directory) = self.directory.filter(|_| !entry.contains("://")) else {
            bail!(UnsupportedSource(format!("its values file {entry} is not in the repository")))
        };
        match entry.strip_prefix('/') {
            Some(path) => self.snapshot.resolve_path(Path::new(""), path),
            None => self.snapshot.resolve_path(directory, &entry),
        }
    }

    /// Replaces the variables of Argo CD's build environment that have the same value for every commit.
    fn substitute_variables(&self, text: &str) -> String {
        let variables = [
            ("ARGOCD_APP_NAMESPACE", &self.application["spec"]["destination"]["namespace"]),
            ("ARGOCD_APP_NAME", &self.application["metadata"]["name"]),
            ("ARGOCD_APP_PROJECT_NAME", &self.application["spec"]["project"]),
            ("ARGOCD_APP_SOURCE_PATH", &self.source["path"]),
            ("ARGOCD_APP_SOURCE_REPO_URL", &self.source["repoURL"]),
            ("ARGOCD_APP_SOURCE_TARGET_REVISION", &self.source["targetRevision"]),
        ];
        let mut text = text.to_owned();
        for (name, value) in variables {
            text = text.replace(&format!("${{{name}}}"), get_text(value)).replace(&format!("${name}"), get_text(value));
        }
        text
    }
}

/// Returns the first of `values` that is a non-empty string.
fn get_first_text(values: [&Value; 2]) -> &str {
    values.into_iter().map(get_text).find(|text| !text.is_empty()).unwrap_or_default()
}

impl HelmTemplate {
    pub fn render(&self, workspace: &Workspace<'_>) -> Result<Vec<RenderedObject>> {
        let mut values_file = NamedTempFile::new_in(workspace.scratch_directory())?;
        values_file.write_all(self.inline_values.as_bytes())?;
        let mut command = workspace.build_command("helm");
        // A chart's schema may refer to any file or URL.
        command.args(["template", "--skip-tests", "--skip-schema-validation"]).args(&self.flags);
        command.arg("--values").arg(values_file.path()).args(["--", &self.release_name]).arg(&self.chart);
        let guard = workspace.lock_shared();
        let mut result = run_program(&mut command);
        drop(guard);
        if let Some(directory) = &self.directory
            && result.as_ref().is_err_and(|error| error.to_string().contains(MISSING_DEPENDENCY_MESSAGE))
        {
            let _guard = workspace.lock_exclusive();
            build_dependencies(workspace, directory)?;
            result = run_program(&mut command);
        }
        let stdout = result?;
        // Some versions of Helm print these lines before the manifests of an OCI chart.
        let is_status = |line: &&[u8]| line.starts_with(b"Pulled: ") || line.starts_with(b"Digest: ");
        let status_lines = stdout.split_inclusive(|byte| *byte == b'\n').take_while(is_status);
        parse_objects(&stdout[status_lines.map(<[u8]>::len).sum()..], "helm")
    }
}

/// Downloads the dependencies of the chart in `directory`. It does not change the user's list of chart repositories.
fn build_dependencies(workspace: &Workspace<'_>, directory: &Path) -> Result<()> {
    let configuration = tempfile::tempdir_in(workspace.scratch_directory())?;
    let build_command = || -> Command {
        let mut command = workspace.build_command("helm");
        command.env("HELM_REPOSITORY_CONFIG", configuration.path().join("repositories.yaml"));
        command.env("HELM_REPOSITORY_CACHE", configuration.path());
        command
    };
    for (index, url) in list_dependency_repositories(workspace.snapshot, directory)?.iter().enumerate() {
        if url.starts_with("https://") || url.starts_with("http://") {
            run_program(build_command().args(["repo", "add", &format!("repository-{index}"), url]))?;
        }
    }
    run_program(build_command().args(["dependency", "build"]).arg(workspace.snapshot.root.join(directory)))?;
    Ok(())
}
