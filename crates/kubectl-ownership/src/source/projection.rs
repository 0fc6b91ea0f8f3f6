//! Reduces an object to the fields that a scan reads, so that an entire cluster fits in memory.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;

use ownership_guard::kubernetes::{format_qualified_kind, split_api_version};
use ownership_guard::rules::Rule;
use ownership_guard::text::matches_wildcard;
use ownership_guard::{Json, MarkerKey, Object, ResourceKind, Settings, hand_over};
use serde_json::Value;

use super::matches_label_selector;

/// The value of a longer annotation is replaced by `-`, unless it is an ownership annotation. kubectl's
/// `last-applied-configuration` contains the entire object.
const MAX_ANNOTATION_BYTES: usize = 330;

/// The fields of `metadata` that are copied unchanged.
const METADATA_FIELDS: [&str; 11] = [
    "name",
    "generateName",
    "namespace",
    "uid",
    "generation",
    "resourceVersion",
    "creationTimestamp",
    "deletionTimestamp",
    "finalizers",
    "labels",
    "ownerReferences",
];

/// Dot-separated paths of fields in an object.
type FieldPaths = &'static [&'static str];

/// Projects objects onto their metadata and the fields that the rules and commands read.
pub struct Projector {
    /// The keys of the annotations that are retained at any length.
    ownership_annotations: Vec<String>,
    /// The retained fields, keyed by `Kind.group`.
    retained_fields: BTreeMap<String, Vec<RetainedFields>>,
    /// The retained fields of data kinds, each with a wildcard pattern for `Kind.group`.
    data_kind_patterns: Vec<(String, FieldPaths)>,
    /// The match in `data_kind_patterns` for each `Kind.group` seen so far.
    data_fields_cache: RefCell<BTreeMap<String, Option<FieldPaths>>>,
}

/// The key of the list of manager names that replaces `managedFields`, which is most of an object's metadata.
const MANAGERS_KEY: &str = "managers";

/// The fields that `map` and `scan` display or use, in addition to those that the rules read.
const DISPLAYED_FIELDS: [(&str, &[&str]); 4] = [
    ("PersistentVolumeClaim", &["spec.resources.requests.storage", "status.capacity.storage"]),
    ("StatefulSet.apps", &["spec.volumeClaimTemplates.metadata.name"]),
    (
        "ClusterAdmissionPolicy.policies.kubewarden.io",
        &["spec.mode", "spec.module", "spec.namespaceSelector", "spec.settings", "status.policyStatus"],
    ),
    ("Application.argoproj.io", &["status.operationState.message", "status.sync.status"]),
];

/// The fields from which `map` and `explain` count running workloads. `scan` does not read them.
const READINESS_FIELDS: [(&str, &[&str]); 2] =
    [("Deployment.apps", &["status.readyReplicas"]), ("DaemonSet.apps", &["status.numberReady"])];

/// Returns whether `kind` (`Kind.group`) is a workload whose readiness is in its body.
pub fn has_readiness_fields(kind: &str) -> bool {
    READINESS_FIELDS.iter().any(|(workload_kind, _)| *workload_kind == kind)
}

/// The fields in which a tool's resource reports why it is not ready.
const CONDITION_FIELDS: &[&str] = &["status.conditions.type", "status.conditions.status", "status.conditions.message"];

/// Returns the field managers of `object`, which may be a full or a projected object.
pub fn list_field_managers<'a>(object: &Object<'a>) -> Vec<Cow<'a, str>> {
    let projected = object.json.get_items_at(&["metadata", MANAGERS_KEY]).filter_map(Json::as_text);
    projected.chain(object.list_field_managers(&[])).collect()
}

/// Fields outside `metadata` that are retained in the objects that match `label_selector`.
struct RetainedFields {
    fields: FieldPaths,
    label_selector: Option<&'static str>,
    /// Whether the fields are read from every object of the kind, and not only from one that is looked up.
    is_read_from_all_objects: bool,
}

/// Returns the fields that the rules and commands read under `settings`, keyed by `Kind.group`.
fn collect_retained_fields(settings: &Settings<'_>) -> BTreeMap<String, Vec<RetainedFields>> {
    let mut retained: BTreeMap<String, Vec<RetainedFields>> = BTreeMap::new();
    for read in Rule::all().flat_map(|rule| rule.list_reads(settings)) {
        if read.fields.is_empty() {
            continue;
        }
        let mut tool_resources = settings.list_tools().filter_map(|tool| tool.resource);
        let is_read_from_all_objects = read.is_for_evaluated_object()
            || tool_resources.any(|resource| resource.api_version == read.api_version && resource.kind == read.kind);
        retained.entry(read.qualified_kind()).or_default().push(RetainedFields {
            fields: read.fields,
            label_selector: read.label_selector,
            is_read_from_all_objects,
        });
    }
    for (kind, fields) in READINESS_FIELDS {
        let fields = RetainedFields { fields, label_selector: None, is_read_from_all_objects: false };
        retained.entry(kind.into()).or_default().push(fields);
    }

    let mut retain = |kind: String, fields| {
        let fields = RetainedFields { fields, label_selector: None, is_read_from_all_objects: true };
        retained.entry(kind).or_default().push(fields);
    };
    let qualify =
        |resource: ResourceKind<'_>| format_qualified_kind(split_api_version(resource.api_version).0, resource.kind);
    for (kind, fields) in DISPLAYED_FIELDS {
        retain(kind.into(), fields);
    }
    for storage in settings.list_data_kinds().filter_map(|kind| kind.storage) {
        retain(qualify(storage.resource), &[]);
    }
    for tool in settings.list_tools() {
        let Some(deletes) = tool.deletes else { continue };
        if let Some(resource) = tool.resource {
            retain(qualify(resource), CONDITION_FIELDS);
        }
        if let Some(generator) = deletes.generator {
            retain(qualify(generator.resource), CONDITION_FIELDS);
        }
    }
    retained
}

impl Projector {
    pub fn new(settings: &Settings<'_>) -> Self {
        let mut ownership_annotations = Vec::new();
        for key in settings.list_tools().flat_map(|tool| tool.list_marker_keys()) {
            if let MarkerKey::Annotation(key) = key {
                ownership_annotations.push(key.to_owned());
            }
        }
        ownership_annotations.push(hand_over::ANNOTATION.to_owned());

        let mut data_kind_patterns = Vec::new();
        for data_kind in settings.list_data_kinds() {
            // Their kinds are those of many other objects, whose bodies a scan must not fetch.
            if data_kind.selects_objects() && data_kind.build_field_masks().is_empty() {
                continue;
            }
            if data_kind.get_kind_suffix().is_some() {
                data_kind_patterns.push(([data_kind.kind, ".*"].concat(), data_kind.build_field_masks()));
            } else if data_kind.only.is_empty() {
                data_kind_patterns.push((data_kind.kind.into(), data_kind.build_field_masks()));
            }
            for member in data_kind.only {
                data_kind_patterns.push(([member, data_kind.kind].concat(), data_kind.build_field_masks()));
            }
        }
        Projector {
            ownership_annotations,
            retained_fields: collect_retained_fields(settings),
            data_kind_patterns,
            data_fields_cache: RefCell::default(),
        }
    }

    /// Returns the retained fields of `kind` (`Kind.group`), or `None` if it is not a data kind.
    fn find_data_fields(&self, kind: &str) -> Option<FieldPaths> {
        *self.data_fields_cache.borrow_mut().entry(kind.to_owned()).or_insert_with(|| {
            let (_, fields) = self.data_kind_patterns.iter().find(|(pattern, _)| matches_wildcard(pattern, kind))?;
            Some(*fields)
        })
    }

    /// Returns whether a scan reads more than the metadata of the objects of `kind` (`Kind.group`).
    pub fn needs_body(&self, kind: &str) -> bool {
        self.retained_fields.get(kind).into_iter().flatten().any(|retained| retained.is_read_from_all_objects)
            || self.find_data_fields(kind).is_some()
    }

    /// Returns the JSON of `object` with only the retained fields. `api_version` and `kind` are parameters because the
    /// items of a list response omit them.
    pub fn project(&self, api_version: &str, kind: &str, object: Json<'_>) -> Vec<u8> {
        let qualified = format_qualified_kind(split_api_version(api_version).0, kind);
        let mut paths: Vec<&str> = Vec::new();
        for retained in self.retained_fields.get(&qualified).into_iter().flatten() {
            if matches_label_selector(retained.label_selector, object.as_bytes()) {
                paths.extend(retained.fields);
            }
        }
        paths.extend(self.find_data_fields(&qualified).unwrap_or_default());

        let mut output = Vec::with_capacity(1024);
        output.push(b'{');
        for (key, text) in [("apiVersion", api_version), ("kind", kind)] {
            write_key(&mut output, key);
            output.extend(Value::from(text).to_string().bytes());
        }
        for (key, value) in object.entries() {
            if key == "metadata" {
                write_key(&mut output, &key);
                self.write_metadata(&mut output, value);
            } else {
                write_member(&mut output, &key, value, &paths);
            }
        }
        output.push(b'}');
        output
    }

    /// Appends the retained fields of `metadata` to `output`.
    fn write_metadata(&self, output: &mut Vec<u8>, metadata: Json<'_>) {
        output.push(b'{');
        for (key, value) in metadata.entries() {
            if METADATA_FIELDS.contains(&&*key) {
                write_key(output, &key);
                write_compact(output, value);
            } else if key == "managedFields" {
                let managers: Vec<_> =
                    value.items().filter_map(|entry| entry.get("manager")).map(Json::as_bytes).collect();
                write_key(output, MANAGERS_KEY);
                output.extend([b"[", &managers.join(&b',')[..], b"]"].concat());
            } else if key == "annotations" {
                write_key(output, &key);
                self.write_annotations(output, value);
            }
        }
        output.push(b'}');
    }

    /// Appends `annotations` to `output`, subject to [`MAX_ANNOTATION_BYTES`].
    fn write_annotations(&self, output: &mut Vec<u8>, annotations: Json<'_>) {
        output.push(b'{');
        for (key, value) in annotations.entries() {
            let is_retained = value.as_bytes().len() <= MAX_ANNOTATION_BYTES
                || self.ownership_annotations.iter().any(|ownership_key| *ownership_key == key);
            write_key(output, &key);
            output.extend(if is_retained { value.as_bytes() } else { b"\"-\"" });
        }
        output.push(b'}');
    }
}

/// Appends `"key":` to `output`, after a comma unless it is the first key of an object.
fn write_key(output: &mut Vec<u8>, key: &str) {
    if output.last() != Some(&b'{') {
        output.push(b',');
    }
    serde_json::to_writer(&mut *output, key).expect("writing to a Vec cannot fail");
    output.push(b':');
}

/// Appends the parts of the member `key` that the dot-separated `paths` select. A path applies to each item of an
/// array.
fn write_member(output: &mut Vec<u8>, key: &str, value: Json<'_>, paths: &[&str]) {
    if paths.contains(&key) {
        write_key(output, key);
        write_compact(output, value);
        return;
    }
    let child_paths: Vec<&str> = paths.iter().filter_map(|path| path.strip_prefix(key)?.strip_prefix('.')).collect();
    if child_paths.is_empty() {
        return;
    }
    write_key(output, key);
    if !value.is_array() {
        write_object(output, value, &child_paths);
        return;
    }
    output.push(b'[');
    for (index, item) in value.items().enumerate() {
        if index > 0 {
            output.push(b',');
        }
        write_object(output, item, &child_paths);
    }
    output.push(b']');
}

/// Appends the parts of `object` that `paths` select.
fn write_object(output: &mut Vec<u8>, object: Json<'_>, paths: &[&str]) {
    output.push(b'{');
    for (key, value) in object.entries() {
        write_member(output, &key, value, paths);
    }
    output.push(b'}');
}

/// Appends `value` without its line breaks and indentation.
fn write_compact(output: &mut Vec<u8>, value: Json<'_>) {
    // A line break in JSON is always between two tokens, never inside a string.
    for line in value.as_bytes().split(|&byte| byte == b'\n') {
        output.extend(line.trim_ascii());
    }
}
