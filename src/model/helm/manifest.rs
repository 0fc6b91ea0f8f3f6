//! Parses the manifest of a release into one entry for each object.
//!
//! A manifest can contain megabytes of schemas and dashboards, and parsing them would exceed the evaluation timeout.
//! A block-style document is therefore first reduced, by its unindented lines, to the keys that identify the object.

use std::ops::Range;

use memchr::memmem::Finder;

use super::yaml::{Document, NodeId};
use super::{HOOK_ANNOTATION, RESOURCE_POLICY_ANNOTATION, ReleaseId};
use crate::model::kubernetes::{find_built_in_kind, split_api_version};
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::util::cache::KeyedCache;
use crate::util::limits;
use crate::util::text::contains_substring;

const IDENTIFYING_KEYS: [&str; 4] = ["apiVersion", "kind", "metadata", "items"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// The entries, without hooks.
    pub entries: Vec<ManifestEntry>,
    /// The number of documents that are invalid or exceed a limit.
    pub unparsed_document_count: usize,
}

/// The identity, labels and annotations of one object in a manifest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ManifestEntry {
    pub api_version: String,
    pub kind: String,
    /// The namespace in the document, or else the release's. It is empty for a built-in cluster-scoped kind. The scope
    /// of a custom kind is unknown.
    pub namespace: String,
    pub name: String,
    /// If a key occurs twice, the later value applies.
    pub labels: Vec<(String, String)>,
    pub annotations: Vec<(String, String)>,
    /// The byte range of its document in the manifest.
    pub(super) document_range: Range<usize>,
    /// Its index among the objects of that document, which may be a List.
    pub(super) item_index: usize,
}

impl ManifestEntry {
    pub fn group(&self) -> &str {
        split_api_version(&self.api_version).0
    }

    /// Returns the name, the namespace, the kind and the group, which identify the entry within its manifest.
    pub(crate) fn as_key(&self) -> [&str; 4] {
        [&self.name, &self.namespace, &self.kind, self.group()]
    }

    pub fn to_object_name(&self) -> ObjectName {
        let [group, kind, namespace, name] = [self.group(), &self.kind, &self.namespace, &self.name].map(str::to_owned);
        ObjectName { group, kind, namespace, name }
    }

    pub(crate) fn get_annotation(&self, key: &str) -> Option<&str> {
        self.annotations.iter().rfind(|(name, _)| name == key).map(|(_, value)| &**value)
    }

    /// Returns whether an uninstall retains the object. An uninstall reads the resource policy only from the manifest,
    /// and retains an object that has any value for it.
    pub fn is_retained_on_uninstall(&self) -> bool {
        self.get_annotation(RESOURCE_POLICY_ANNOTATION).is_some()
    }

    /// Returns whether this entry refers to the object named `object`.
    pub(crate) fn matches_name(&self, object: &ObjectName) -> bool {
        self.name == object.name && self.to_object_name().refers_to(object)
    }

    /// Returns whether this entry refers to `object`.
    pub fn matches_object(&self, object: &Object<'_>) -> bool {
        self.matches_name(&ObjectName::from_object(object))
    }

    /// Returns `stored` with the metadata that it would have after `release` applied this entry to it.
    pub fn apply_metadata<'a>(&'a self, stored: &Object<'a>, release: &'a ReleaseId) -> Object<'a> {
        let mut applied = stored.clone();
        for (key, value) in &self.labels {
            applied.labels.set(key, value);
        }
        for (key, value) in &self.annotations {
            applied.annotations.set(key, value);
        }
        release.set_ownership_metadata(&mut applied);
        applied
    }
}

impl Manifest {
    pub(crate) const YAML_BUDGET: usize = limits::MAX_MANIFEST_YAML_BYTES;

    pub fn parse(text: &str, release_namespace: &str) -> Self {
        Self::parse_with_budget(text, release_namespace, &mut { Self::YAML_BUDGET }, false)
    }

    /// Returns whether the manifest `text` has more than `count` documents.
    pub(super) fn has_more_documents_than(text: &str, count: usize) -> bool {
        split_documents(text).nth(count).is_some()
    }

    /// Returns the object of `entry` in the manifest `text` as JSON.
    pub(super) fn parse_entry_body(text: &str, entry: &ManifestEntry, budget: &mut usize) -> Option<String> {
        let document = parse_document(text.get(entry.document_range.clone())?, budget)?;
        document.to_json(*list_object_nodes(&document)?.get(entry.item_index)?)
    }

    /// Parses only the documents whose text contains the name and the kind of `object`.
    pub(super) fn parse_for_object(text: &str, release_namespace: &str, object: &ObjectName) -> Self {
        let name_finder = Finder::new(&object.name);
        let mut candidates = split_documents(text)
            .filter(|document| contains_name(document, &name_finder) && contains_substring(document, &object.kind));
        Self::from_documents(text, &mut candidates, release_namespace, &mut { Self::YAML_BUDGET }, false)
    }

    /// Parses a superset of the entries that match `predicate`. A document is skipped without parsing if `predicate`
    /// rejects an entry that has only its `apiVersion` and `kind`.
    pub(super) fn parse_matching_kinds(
        text: &str,
        release_namespace: &str,
        predicate: &dyn Fn(&ManifestEntry) -> bool,
    ) -> Self {
        let scanner = TypeScanner::new();
        let results_by_type: KeyedCache<bool> = KeyedCache::default();
        // Helm sorts a manifest by kind, so most documents have the type of the one before.
        let mut previous: Option<([&str; 2], bool)> = None;
        let mut candidates: Vec<&str> = Vec::new();
        for document in split_documents(text) {
            let is_candidate = match (scanner.scan_type(document), previous) {
                (None, _) => true,
                (Some(type_key), Some((previous_key, result))) if type_key == previous_key => result,
                (Some(type_key), _) => {
                    let [api_version, kind] = type_key.map(str::to_owned);
                    let stub = ManifestEntry { api_version, kind, ..ManifestEntry::default() };
                    let result = results_by_type.get_or_insert_with(&type_key, || predicate(&stub));
                    previous = Some((type_key, result));
                    result
                }
            };
            if is_candidate {
                candidates.push(document);
            }
        }
        Self::from_documents(text, &mut candidates.into_iter(), release_namespace, &mut { Self::YAML_BUDGET }, false)
    }

    /// Parses `text`, and subtracts the number of parsed bytes from `budget`.
    pub(super) fn parse_with_budget(
        text: &str,
        release_namespace: &str,
        budget: &mut usize,
        include_hooks: bool,
    ) -> Self {
        Self::from_documents(text, &mut split_documents(text), release_namespace, budget, include_hooks)
    }

    /// Parses `documents`, which are slices of `text`.
    fn from_documents(
        text: &str,
        documents: &mut dyn Iterator<Item = &str>,
        release_namespace: &str,
        budget: &mut usize,
        include_hooks: bool,
    ) -> Self {
        let mut manifest = Manifest::default();
        let mut metadata_count = 0;
        for document in documents {
            let Some(mut entries) = parse_entries(document, release_namespace, budget) else {
                manifest.unparsed_document_count += 1;
                continue;
            };
            let start = document.as_ptr().addr().saturating_sub(text.as_ptr().addr());
            for (item_index, entry) in entries.iter_mut().enumerate() {
                entry.document_range = start..start + document.len();
                entry.item_index = item_index;
            }
            entries.retain(|entry| include_hooks || entry.get_annotation(HOOK_ANNOTATION).is_none());
            let added_count: usize = entries.iter().map(|entry| entry.labels.len() + entry.annotations.len()).sum();
            if metadata_count + added_count > limits::MAX_MANIFEST_METADATA_ENTRIES
                || manifest.entries.len() + entries.len() > limits::MAX_ENTRIES
            {
                manifest.unparsed_document_count += 1;
                continue;
            }
            metadata_count += added_count;
            manifest.entries.extend(entries);
        }
        manifest
    }
}

/// Parses the entries of `document`, from only its identifying keys if possible.
fn parse_entries(document: &str, release_namespace: &str, budget: &mut usize) -> Option<Vec<ManifestEntry>> {
    let mut parse = |yaml: &str| read_entries(&parse_document(yaml, budget)?, release_namespace);
    // The reduced document is invalid if its metadata has an alias to an anchor in the omitted part.
    if let Some(reduced) = extract_identifying_blocks(document)
        && let Some(entries) = parse(&reduced)
    {
        return Some(entries);
    }
    parse(document)
}

/// Parses `yaml`, and subtracts its size from `budget`. Returns `None` if it is invalid or too large.
fn parse_document<'y>(yaml: &'y str, budget: &mut usize) -> Option<Document<'y>> {
    if yaml.len() > limits::MAX_DOCUMENT_YAML_BYTES {
        return None;
    }
    *budget = budget.checked_sub(yaml.len())?;
    Document::parse(yaml)
}

/// Splits the YAML stream `text` into its documents, and omits blank ones.
fn split_documents(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let line_starts = std::iter::once(0).chain(memchr::memmem::find_iter(bytes, b"\n---").map(|end| end + 1));
    let separators = line_starts.filter(|&start| {
        matches!(bytes.get(start..), Some([b'-', b'-', b'-'] | [b'-', b'-', b'-', b' ' | b'\t' | b'\r' | b'\n', ..]))
    });
    let mut start = 0;
    let documents = separators.chain([text.len()]).filter_map(move |end| {
        let document = text.get(start..end);
        start = end + "---".len();
        document
    });
    documents.filter(|document| !document.trim_ascii_start().is_empty())
}

/// Returns whether `document` contains the name of `finder`, other than as the start of a longer name.
fn contains_name(document: &str, finder: &Finder<'_>) -> bool {
    let bytes = document.as_bytes();
    let mut start = 0;
    while let Some(offset) = bytes.get(start..).and_then(|rest| finder.find(rest)) {
        if !bytes.get(start + offset + finder.needle().len()).is_some_and(u8::is_ascii_alphanumeric) {
            return true;
        }
        start += offset + 1;
    }
    false
}

/// Finds the type of a document by a text search.
struct TypeScanner {
    api_version: Finder<'static>,
    kind: Finder<'static>,
}

impl TypeScanner {
    fn new() -> Self {
        TypeScanner { api_version: Finder::new("\napiVersion:"), kind: Finder::new("\nkind:") }
    }

    /// Returns the `apiVersion` and the `kind` of `document`, or `None` for a List and if either value is ambiguous.
    fn scan_type<'d>(&self, document: &'d str) -> Option<[&'d str; 2]> {
        let kind = scan_unique_value(document, &self.kind).filter(|kind| !kind.ends_with("List"))?;
        Some([scan_unique_value(document, &self.api_version)?, kind])
    }
}

/// Returns the rest of the line after `prefix`, if `prefix` occurs once in `document` and the value is one plain word.
fn scan_unique_value<'d>(document: &'d str, prefix: &Finder<'_>) -> Option<&'d str> {
    let rest = document.get(prefix.find(document.as_bytes())? + prefix.needle().len()..)?;
    let line_length = memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
    let value = rest.get(..line_length)?.trim_ascii();
    let is_word =
        !value.is_empty() && value.bytes().all(|byte| matches!(byte, b'-'..=b'9' | b'A'..=b'Z' | b'a'..=b'z'));
    (is_word && prefix.find(rest.as_bytes()).is_none()).then_some(value)
}

/// Returns the blocks of [`IDENTIFYING_KEYS`], or `None` unless `document` is unambiguously a block mapping.
fn extract_identifying_blocks(document: &str) -> Option<String> {
    let mut blocks = String::new();
    let mut extracted_keys = Vec::new();
    // `None` before the first key.
    let mut is_in_identifying_block = None;
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', document.as_bytes()).map(|end| end + 1).chain([document.len()]) {
        let line = document.get(start..end)?;
        start = end;
        if line.starts_with(|first: char| first.is_ascii_alphabetic()) {
            let (key, rest) = line.split_once(':')?;
            let is_key =
                key.bytes().all(|byte| byte.is_ascii_alphanumeric()) && rest.bytes().take(1).all(|byte| byte <= b' ');
            // A repeated key may be an unindented line of a quoted scalar.
            if !is_key || extracted_keys.contains(&key) {
                return None;
            }
            let is_identifying = IDENTIFYING_KEYS.contains(&key);
            if is_identifying {
                extracted_keys.push(key);
            }
            is_in_identifying_block = Some(is_identifying);
        } else if is_in_identifying_block.is_none() || !line.starts_with([' ', '\t', '-']) {
            // Before the first key, and without indentation, only blank lines and comments are safe to skip.
            if !matches!(line.trim_ascii_start().bytes().next(), None | Some(b'#')) {
                return None;
            }
        }
        if is_in_identifying_block == Some(true) {
            blocks.push_str(line);
            if blocks.len() > limits::MAX_DOCUMENT_YAML_BYTES {
                return None;
            }
        }
    }
    Some(blocks)
}

fn find_member(members: &[(&str, NodeId)], key: &str) -> Option<NodeId> {
    members.iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
}

/// Returns the entry for the object in `document`, or those for the items of a List. Returns `None` if one of them
/// lacks an `apiVersion`, a `kind` or a name.
fn read_entries(document: &Document<'_>, release_namespace: &str) -> Option<Vec<ManifestEntry>> {
    if document.is_empty() {
        return Some(Vec::new());
    }
    let nodes = list_object_nodes(document)?;
    let entries: Vec<ManifestEntry> =
        nodes.iter().map(|&node| read_entry(document, node, release_namespace)).collect::<Option<_>>()?;
    document.is_within_budget().then_some(entries)
}

/// Returns the root of `document`, or its items if it is a List.
fn list_object_nodes<'d>(document: &'d Document<'_>) -> Option<&'d [NodeId]> {
    let root = document.list_members(Document::ROOT);
    let is_list = document.get_text(find_member(&root, "kind")?)?.ends_with("List");
    match find_member(&root, "items") {
        Some(items) if is_list => Some(document.get_items(items)),
        _ => Some(&[Document::ROOT]),
    }
}

fn read_entry(document: &Document<'_>, node: NodeId, release_namespace: &str) -> Option<ManifestEntry> {
    let root = document.list_members(node);
    let metadata = document.list_members(find_member(&root, "metadata")?);
    let read_text = |members: &[(&str, NodeId)], key: &str| {
        document.get_text(find_member(members, key)?).filter(|text| !text.is_empty())
    };
    let api_version = read_text(&root, "apiVersion")?;
    let kind = read_text(&root, "kind")?;
    let is_cluster_scoped =
        find_built_in_kind(split_api_version(api_version).0, kind).is_some_and(|kind| !kind.namespaced);
    let namespace = if is_cluster_scoped { "" } else { read_text(&metadata, "namespace").unwrap_or(release_namespace) };
    Some(ManifestEntry {
        api_version: api_version.to_owned(),
        kind: kind.to_owned(),
        namespace: namespace.to_owned(),
        name: read_text(&metadata, "name")?.to_owned(),
        labels: read_string_map(document, find_member(&metadata, "labels")),
        annotations: read_string_map(document, find_member(&metadata, "annotations")),
        ..ManifestEntry::default()
    })
}

/// Returns the scalar members of `map`, in ascending order of precedence.
fn read_string_map(document: &Document<'_>, map: Option<NodeId>) -> Vec<(String, String)> {
    let Some(map) = map else { return Vec::new() };
    let mut pairs = Vec::new();
    for (key, value) in document.list_members(map).into_iter().rev() {
        if let Some(text) = document.get_text(value) {
            pairs.push((key.to_owned(), text.to_owned()));
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn body_is_complete_in_block_flow_and_json_style() {
        let expected =
            r#"{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":{"name":"db"},"spec":{"replicas":3}}"#;
        let block = "apiVersion: apps/v1\nkind: StatefulSet\nmetadata:\n  name: db\nspec:\n  replicas: 3";
        let flow = "{apiVersion: apps/v1, kind: StatefulSet,\nmetadata: {name: db},\nspec: {replicas: 3}}";
        for document in [block, flow, expected] {
            let text = format!("---\n# Source: db/templates/db.yaml\n{document}\n---\n");
            let entry = &Manifest::parse(&text, "shop").entries[0];
            let mut budget = Manifest::YAML_BUDGET;
            assert_eq!(Manifest::parse_entry_body(&text, entry, &mut budget).as_deref(), Some(expected), "{document}");
        }
    }
}
