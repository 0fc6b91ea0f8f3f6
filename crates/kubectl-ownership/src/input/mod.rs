//! Reads Kubernetes objects from YAML and JSON files, one object at a time.
//!
//! The files contain Secrets and release values, so no error message quotes its input.

pub mod audit_log;
mod duplicate_keys;
mod encoding;
mod error;
mod fragment;
mod json;
mod limits;
mod location;
mod position;
mod progress;
mod quantity;
mod settings_file;
mod template;
pub mod yaml;
mod yaml_batches;
mod yaml_events;
mod yaml_options;
mod yaml_splitter;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use duplicate_keys::KeyCheckedValue;
use error::{ParseError, add_file_name};
use fragment::{Fragment, Sink};
use limits::MAX_VALUES;
pub use location::{FileLocation, STANDARD_INPUT, format_path, is_stdin};
use ownership_guard::{Json, Object};
pub use progress::create_progress_bar;
pub use quantity::parse_quantity;
use serde_json::{Value, json};
pub use settings_file::{PluginRuleActions, SettingsFile};
pub use template::{ChartDirectory, ChartFile};
use walkdir::WalkDir;

const MANIFEST_EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// An object that was read from a file. It has an `apiVersion`, a `kind` and valid metadata.
pub struct InputObject<'a> {
    pub object: &'a Object<'a>,
    pub location: FileLocation,
    pub chart_file: ChartFile,
    /// The paths of the duplicate keys that the YAML reader has removed from `object`.
    removed_duplicate_keys: &'a [String],
}

impl<'a> InputObject<'a> {
    /// Wraps `object`, which a renderer has produced. Its location is empty.
    pub fn from_object(object: &'a Object<'a>, chart_file: ChartFile) -> Self {
        let location = FileLocation { file: Rc::default(), line: 1 };
        InputObject { object, location, chart_file, removed_duplicate_keys: &[] }
    }

    /// Returns the path of each key that has two different values in one mapping. Fails where [`parse_value`] does.
    pub fn list_duplicate_keys(&self) -> Result<Vec<String>> {
        let checked: KeyCheckedValue = parse_json(self.object.json.as_bytes())?;
        Ok([self.removed_duplicate_keys, &checked.duplicate_keys].concat())
    }
}

/// A callback that receives each object. Returning an error stops the read.
pub type ObjectVisitor<'v> = &'v mut dyn FnMut(InputObject<'_>) -> Result<()>;

/// Calls `visit` with each object in `paths`, which are files, directories or `-`.
///
/// Fails if a path has no document, because that is what a pipe contains after the preceding command has failed.
pub fn for_each_object(paths: &[PathBuf], visit: ObjectVisitor<'_>) -> Result<()> {
    let progress_bar = create_progress_bar(None, "{human_pos} objects read");
    let visit_and_count: ObjectVisitor<'_> = &mut |item| {
        visit(item)?;
        progress_bar.inc(1);
        Ok(())
    };
    for path in paths {
        let mut document_count = 0;
        for file in list_manifest_files(path)? {
            document_count += for_each_object_in_file(&file, visit_and_count)?;
        }
        ensure!(document_count > 0, "{}: no objects found", format_path(path));
    }
    Ok(())
}

/// Returns the manifest files under the directory `path`, or `path` itself if it is not a directory.
pub fn list_manifest_files(path: &Path) -> Result<Vec<PathBuf>> {
    list_files(path, is_manifest)
}

/// Calls `visit` with each object in `file`, and returns the number of non-empty documents.
pub fn for_each_object_in_file(file: &Path, visit: ObjectVisitor<'_>) -> Result<usize> {
    read_objects(open_input(file)?, &format_path(file).into(), visit).map_err(|error| add_file_name(file, error))
}

/// Returns whether `file` is valid YAML or JSON in which no document is meant as a manifest, such as a chart's values. A
/// document with two of `apiVersion`, `kind` and `metadata` counts as a malformed manifest.
pub fn has_no_manifests(file: &Path) -> bool {
    let reject_manifest = |value: Value, line: usize| {
        let key_count = ["apiVersion", "kind", "metadata"].iter().filter(|key| value.get(key).is_some()).count();
        if key_count < 2 { Ok(()) } else { Err(ParseError::new(line, "the document is a manifest")) }
    };
    for_each_value(file, reject_manifest).is_ok()
}

/// Returns the text of the file `path`.
pub fn read_text(path: &Path) -> Result<String> {
    io::read_to_string(encoding::decode_to_utf8(open_input(path)?)).with_context(|| format_path(path))
}

/// Calls `visit` with each object in `text`, such as the manifest in a release Secret.
pub fn for_each_object_in_text(text: &str, visit: ObjectVisitor<'_>) -> Result<()> {
    match read_objects(text.as_bytes(), &Rc::default(), visit) {
        Ok(_) => Ok(()),
        Err(error) => bail!("line {}: {}", error.line, error.message),
    }
}

/// Returns the only document in the file `path`, or null if it has none. Fails if it has more than one.
fn read_document(path: &Path) -> Result<Value> {
    let mut document = None;
    for_each_value(path, |value, line| {
        if document.is_some() {
            return Err(ParseError::new(line, "expected one document"));
        }
        document = Some(value);
        Ok(())
    })?;
    Ok(document.unwrap_or_default())
}

/// Returns the items of the list in the file `path`.
pub fn read_list(path: &Path) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    for_each_value(path, |value, _| {
        match value {
            Value::Null => {}
            Value::Array(nested_items) => items.extend(nested_items),
            item => items.push(item),
        }
        Ok(())
    })?;
    Ok(items)
}

/// Calls `visit` with each document or list item in the file `path`, and with its line number.
fn for_each_value(path: &Path, mut visit: impl FnMut(Value, usize) -> Result<(), ParseError>) -> Result<()> {
    let mut sink = |fragment: Fragment<'_>| match parse_value(fragment.json) {
        Ok(value) => visit(value, fragment.line),
        Err(error) => Err(ParseError::new(fragment.line, error.to_string())),
    };
    read_fragments(open_input(path)?, &mut sink).map_err(|error| add_file_name(path, error))?;
    Ok(())
}

/// Parses `json` into a [`Value`]. Fails above [`MAX_VALUES`] values, because the size of `json` in bytes does not
/// bound the memory that the result uses.
pub fn parse_value(json: &[u8]) -> Result<Value> {
    parse_json(json)
}

fn parse_json<T: serde::de::DeserializeOwned>(json: &[u8]) -> Result<T> {
    if json::count_values(json) > MAX_VALUES {
        bail!(ParseError::too_many_values(0).message);
    }
    serde_json::from_slice(json).map_err(|_| anyhow!("a number or an escape is out of range"))
}

/// Opens the file `path`, or standard input if `path` is `-`.
fn open_input(path: &Path) -> Result<Box<dyn Read>> {
    if is_stdin(path) {
        return Ok(Box::new(io::stdin().lock()));
    }
    Ok(Box::new(File::open(path).with_context(|| format_path(path))?))
}

/// Returns the log files in `paths`. Exporters use many naming schemes, so a directory's files are not filtered by
/// extension.
pub fn list_log_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(list_files(path, |file| !file.ends_with("aws-logs-write-test"))?);
    }
    Ok(files)
}

/// Returns whether `path` has a manifest's extension. A kustomization file is excluded, because it may omit `kind`.
fn is_manifest(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    path.file_stem() != Some("kustomization".as_ref())
        && MANIFEST_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Returns the non-hidden files under the directory `path` that satisfy `is_included`, sorted by name. Returns `path`
/// itself if it is not a directory.
fn list_files(path: &Path, is_included: fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    if is_stdin(path) || !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(|error| anyhow!("{error}"))?;
        if entry.file_type().is_file() && is_included(entry.path()) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// Calls `visit` with each object in `reader`, and returns the number of non-empty documents.
fn read_objects(reader: impl Read, file: &Rc<str>, visit: ObjectVisitor<'_>) -> Result<usize, ParseError> {
    read_fragments(reader, &mut |fragment| visit_fragment(&fragment, file, visit))
}

/// Parses `reader` as JSON or YAML, passes each fragment to `sink`, and returns the number of non-empty documents.
fn read_fragments(reader: impl Read, sink: Sink<'_>) -> Result<usize, ParseError> {
    let mut reader = encoding::decode_to_utf8(reader);
    let mut prefix = Vec::new();
    if let Err(error) = reader.by_ref().take(json::LOOKAHEAD_BYTES as u64).read_to_end(&mut prefix) {
        return Err(ParseError::new(1, error.to_string()));
    }
    let input = prefix.as_slice().chain(reader);
    if is_json(&prefix) { json::read_documents(input, sink) } else { yaml::read_documents(input, sink) }
}

/// Returns whether the input that starts with `prefix` is to be parsed as JSON. Input that starts with a bracket may
/// also be flow-style YAML, or JSON with YAML comments and document separators.
fn is_json(prefix: &[u8]) -> bool {
    matches!(prefix.trim_ascii_start().first(), Some(b'{' | b'['))
        && !prefix.contains(&0)
        && (json::is_valid_prefix(prefix) || yaml::read_documents(prefix, &mut |_| Ok(())).is_err())
}

/// Validates `fragment`, and calls `visit` with its object, or with each of its items if it is a List.
fn visit_fragment(fragment: &Fragment<'_>, file: &Rc<str>, visit: ObjectVisitor<'_>) -> Result<(), ParseError> {
    let build_error = |message: &str| ParseError::new(fragment.line, message);
    let Some(json) = Json::parse(fragment.json).filter(|json| json.is_object() || json.is_null()) else {
        return Err(build_error("expected a Kubernetes object, with an apiVersion and a kind"));
    };
    if json.entries().next().is_none() {
        return Ok(());
    }
    let has_string = |key: &str| json.get(key).is_some_and(|value| value.is_string() && value.as_text().is_some());
    if !has_string("kind") || !has_string("apiVersion") {
        // The API server omits `apiVersion` and `kind` from the items of a typed list, such as a DeploymentList.
        if let Some((api_version, list_kind)) = fragment.list_type
            && let Some(kind) = list_kind.strip_suffix("List")
            && !kind.is_empty()
        {
            let type_meta = json!({"apiVersion": api_version, "kind": kind}).to_string();
            let json = [type_meta.trim_end_matches('}').as_bytes(), b",", &json.as_bytes()[1..]].concat();
            return visit_fragment(&Fragment { json: &json, list_type: None, ..*fragment }, file, visit);
        }
        let message = if has_string("kind") { "the object has no apiVersion" } else { "the object has no kind" };
        return Err(build_error(message));
    }
    let object = Object::parse(json.as_bytes()).map_err(|error| build_error(&error.to_string()))?;
    if object.name.is_empty() && object.kind.ends_with("List") {
        for item in json.get_items_at(&["items"]) {
            visit_fragment(&Fragment { json: item.as_bytes(), ..*fragment }, file, visit)?;
        }
        return Ok(());
    }
    // Local configuration is stored next to manifests, but is never applied to a cluster.
    if object.group == "kustomize.config.k8s.io" || object.annotations.has_value("config.kubernetes.io/local-config") {
        return Ok(());
    }
    if object.name.is_empty() && json.get_text_at(&["metadata", "generateName"]).is_none() {
        return Err(build_error("the object has no metadata.name"));
    }
    let origin = FileLocation { file: Rc::clone(file), line: fragment.line };
    let item = InputObject {
        object: &object,
        location: origin,
        chart_file: fragment.chart_file.clone(),
        removed_duplicate_keys: fragment.duplicate_keys,
    };
    visit(item).map_err(|error| build_error(&error.to_string()))
}
