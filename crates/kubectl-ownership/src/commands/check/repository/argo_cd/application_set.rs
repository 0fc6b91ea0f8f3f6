//! Generates the Applications of an ApplicationSet that has list and Git directory generators.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use globset::{GlobBuilder, GlobMatcher};
use serde_json::{Map, Value, json};

use super::go_template::normalize_name;
use super::origin::Origin;
use super::template::{Parameters, apply_merge_patch};
use crate::commands::check::assumptions::build_uid;
use crate::commands::check::repository::json_fields::{get_items, get_text};
use crate::commands::check::repository::rendering::UnsupportedSource;
use crate::commands::check::repository::snapshot::{Snapshot, format_relative_path};

const CASCADE_FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// Returns the Applications that the controller creates for `application_set`, which has a namespace.
pub fn generate_applications(application_set: &Value, snapshot: &Snapshot, origin: &Origin) -> Result<Vec<Value>> {
    let uses_go_template = application_set["spec"]["goTemplate"] == true;
    let mut applications: Vec<Value> = Vec::new();
    for generator in get_items(&application_set["spec"]["generators"]) {
        let types: Vec<&str> = generator.as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect();
        let parameter_sets = match types[..] {
            ["list"] => list_element_parameters(&generator["list"], uses_go_template)?,
            ["git"] if generator["git"]["files"].is_null() => {
                list_directory_parameters(&generator["git"], uses_go_template, snapshot, origin)?
            }
            ["git"] => bail!(UnsupportedSource("its Git file generator is not supported".into())),
            _ => bail!(UnsupportedSource(format!("its {} generator is not supported", types.join(" and ")))),
        };
        let mut template = application_set["spec"]["template"].clone();
        if let Some(overrides) = generator[types[0]].get("template") {
            apply_merge_patch(&mut template, &remove_empty_fields(overrides));
        }
        for parameters in parameter_sets {
            applications.push(build_application(application_set, &template, &parameters)?);
        }
    }
    Ok(applications)
}

/// Returns `value` without its empty strings and nulls. A generator's template does not override with those.
fn remove_empty_fields(value: &Value) -> Value {
    let Some(members) = value.as_object() else { return value.clone() };
    let non_empty = members.iter().filter(|(_, value)| !value.is_null() && *value != "");
    non_empty.map(|(key, value)| (key.clone(), remove_empty_fields(value))).collect()
}

fn build_application(application_set: &Value, template: &Value, parameters: &Parameters) -> Result<Value> {
    let spec = &application_set["spec"];
    let mut application = parameters.render_value(template)?;
    if let Some(patch) = spec["templatePatch"].as_str() {
        let patch = parse_yaml(&parameters.render_text(patch)?).context("its templatePatch")?;
        if patch.is_object() {
            apply_merge_patch(&mut application, &patch);
        }
    }
    ensure!(!get_text(&application["metadata"]["name"]).is_empty(), "its template has no metadata.name");
    application["apiVersion"] = application_set["apiVersion"].clone();
    application["kind"] = "Application".into();
    let metadata = &mut application["metadata"];
    if spec["syncPolicy"]["preserveResourcesOnDeletion"] != true && get_items(&metadata["finalizers"]).is_empty() {
        metadata["finalizers"] = json!([CASCADE_FINALIZER]);
    }
    let [namespace, name] = ["namespace", "name"].map(|key| get_text(&application_set["metadata"][key]));
    metadata["namespace"] = namespace.into();
    metadata["ownerReferences"] = json!([{
        "apiVersion": application_set["apiVersion"], "kind": "ApplicationSet", "name": name,
        "uid": build_uid("ApplicationSet", namespace, name), "controller": true,
    }]);
    Ok(application)
}

/// Parses the YAML `text`. The error does not quote it.
fn parse_yaml(text: &str) -> Result<Value> {
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    serde_saphyr::from_str(text).ok().context("invalid YAML")
}

/// Returns the parameters for each element of the list generator `list`.
fn list_element_parameters(list: &Value, uses_go_template: bool) -> Result<Vec<Parameters>> {
    let yaml_elements = parse_yaml(get_text(&list["elementsYaml"])).context("its elementsYaml")?;
    let mut parameter_sets: Vec<Parameters> = Vec::new();
    for element in get_items(&list["elements"]).iter().chain(get_items(&yaml_elements)) {
        let mut values = element.as_object().context("an element of its list generator is not a map")?.clone();
        if !uses_go_template && let Some(Value::Object(nested_values)) = values.remove("values") {
            values.extend(nested_values.into_iter().map(|(key, value)| (format!("values.{key}"), value)));
        }
        parameter_sets.push(Parameters { values, uses_go_template });
    }
    Ok(parameter_sets)
}

/// Returns the parameters for each directory that the Git generator `git` matches.
fn list_directory_parameters(
    git: &Value,
    uses_go_template: bool,
    snapshot: &Snapshot,
    origin: &Origin,
) -> Result<Vec<Parameters>> {
    origin.check_source(get_text(&git["repoURL"]), get_text(&git["revision"]))?;
    let mut included_patterns: Vec<GlobMatcher> = Vec::new();
    let mut excluded_patterns: Vec<GlobMatcher> = Vec::new();
    for entry in get_items(&git["directories"]) {
        // Argo CD uses Go's `path.Match`, in which `**` is the same as `*` and braces are literal.
        let mut pattern = get_text(&entry["path"]).replace('{', r"\{").replace('}', r"\}");
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        let matcher = GlobBuilder::new(&pattern).literal_separator(true).backslash_escape(true).build()?;
        let patterns = if entry["exclude"] == true { &mut excluded_patterns } else { &mut included_patterns };
        patterns.push(matcher.compile_matcher());
    }
    let directories: BTreeSet<&Path> =
        snapshot.iter_files(Path::new("")).flat_map(|file| file.ancestors().skip(1)).collect();
    let mut parameter_sets: Vec<Parameters> = Vec::new();
    for directory in directories {
        let path = format_relative_path(directory);
        let is_hidden = path.split('/').any(|segment| segment.starts_with('.'));
        let matches_any = |patterns: &[GlobMatcher]| patterns.iter().any(|pattern| pattern.is_match(&path));
        if !is_hidden && matches_any(&included_patterns) && !matches_any(&excluded_patterns) {
            parameter_sets.push(build_path_parameters(git, &path, uses_go_template)?);
        }
    }
    Ok(parameter_sets)
}

fn build_path_parameters(git: &Value, path: &str, uses_go_template: bool) -> Result<Parameters> {
    let segments: Vec<&str> = path.split('/').collect();
    let basename = segments.last().copied().unwrap_or_default();
    let prefix = get_text(&git["pathParamPrefix"]);
    let mut values: Map<String, Value> = Map::new();
    if uses_go_template {
        let path = json!({
            "path": path, "basename": basename, "basenameNormalized": normalize_name(basename), "segments": segments,
        });
        let (key, value) = if prefix.is_empty() { ("path", path) } else { (prefix, json!({"path": path})) };
        values.insert(key.to_owned(), value);
    } else {
        let key = if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") };
        for (index, segment) in segments.iter().enumerate() {
            values.insert(format!("{key}[{index}]"), (*segment).into());
        }
        values.insert(format!("{key}.basename"), basename.into());
        values.insert(format!("{key}.basenameNormalized"), normalize_name(basename).into());
        values.insert(key, path.into());
    }
    let mut parameters = Parameters { values, uses_go_template };
    if let Value::Object(extra_values) = parameters.render_value(&git["values"])? {
        if uses_go_template {
            parameters.values.insert("values".into(), extra_values.into());
        } else {
            parameters.values.extend(extra_values.into_iter().map(|(key, value)| (format!("values.{key}"), value)));
        }
    }
    Ok(parameters)
}
