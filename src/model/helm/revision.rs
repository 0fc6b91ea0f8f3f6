//! One revision of a release: the metadata of its Secret, and its lazily parsed manifest.

use std::cell::OnceCell;

use memchr::memmem;

use super::release_secret::{ReleasePayload, decode_payload};
use super::{HelmAction, Manifest, ManifestEntry, ReleaseId, ReleaseSecret, ReleaseSecretError, ReleaseSecretMetadata};
use crate::model::crd::Crd;
use crate::model::name::ObjectName;
use crate::util::collections::{NameIndex, sort_items};
use crate::util::json::Json;
use crate::util::limits;
use crate::util::text::contains_substring;

pub struct Revision {
    pub metadata: ReleaseSecretMetadata,
    payload: Result<ReleasePayload, ReleaseSecretError>,
    manifest: OnceCell<Manifest>,
    name_index: OnceCell<NameIndex>,
    /// The first objects that were looked up, each with the part of the manifest that may contain it. Most requests
    /// look up no others, and so never parse the entire manifest.
    partial_manifests: [OnceCell<(ObjectName, Manifest)>; limits::MAX_PARTIAL_MANIFEST_PARSES],
}

impl Revision {
    /// Decodes `secret`, and subtracts its decompressed size from `byte_budget`.
    pub fn from_secret(secret: Json<'_>, metadata: ReleaseSecretMetadata, byte_budget: &mut usize) -> Self {
        Revision {
            metadata,
            payload: decode_payload(secret, byte_budget)
                .and_then(|json| ReleasePayload::parse(&json).ok_or(ReleaseSecretError::Malformed)),
            manifest: OnceCell::new(),
            name_index: OnceCell::new(),
            partial_manifests: Default::default(),
        }
    }

    /// Returns the kinds and API groups anywhere in a release Secret. This is much cheaper than parsing its manifest.
    pub fn scan_type_names(secret: Json<'_>, byte_budget: &mut usize) -> Result<Vec<String>, ReleaseSecretError> {
        let text = decode_payload(secret, byte_budget)?;
        let mut names: Vec<String> = Vec::new();
        for key in ["kind", "apiVersion"] {
            for start in memmem::find_iter(&text, key) {
                let after_key = text.get(start + key.len()..).unwrap_or_default().iter();
                let value = after_key.skip_while(|byte| b"\\\"': ".contains(byte));
                let bytes = value.take_while(|byte| byte.is_ascii_alphanumeric() || b".-".contains(byte)).take(253);
                let name: String = bytes.map(|&byte| char::from(byte)).collect();
                if !name.is_empty() && names.len() < limits::MAX_ENTRIES && !names.contains(&name) {
                    names.push(name);
                }
            }
        }
        Ok(names)
    }

    /// Returns the error if the Secret could not be decoded.
    pub fn get_decode_error(&self) -> Option<ReleaseSecretError> {
        self.payload.as_ref().err().copied()
    }

    fn get_secret(&self) -> Option<&ReleaseSecret> {
        Some(&self.payload.as_ref().ok()?.secret)
    }

    /// Returns the release name and namespace from the Secret's payload.
    pub fn get_release_id(&self) -> Option<&ReleaseId> {
        Some(&self.get_secret()?.release)
    }

    pub fn get_chart_name(&self) -> Option<&str> {
        self.payload.as_ref().ok()?.chart.as_deref()
    }

    /// Returns the manifest, which is parsed on the first call.
    pub fn manifest(&self) -> Option<&Manifest> {
        let secret = self.get_secret()?;
        Some(self.manifest.get_or_init(|| Manifest::parse(&secret.manifest, &secret.release.namespace)))
    }

    /// Returns the manifest entries that could be parsed.
    pub fn list_entries(&self) -> &[ManifestEntry] {
        self.manifest().map_or(&[], |manifest| &manifest.entries)
    }

    /// Returns the manifest entries that match `predicate`. If `predicate` matches an entry, it must also match an
    /// entry that has only the same `api_version` and `kind`.
    pub fn select_entries(&self, predicate: &dyn Fn(&ManifestEntry) -> bool) -> Vec<ManifestEntry> {
        let Some(secret) = self.get_secret() else { return Vec::new() };
        if let Some(manifest) = self.manifest.get()
            && manifest.unparsed_document_count == 0
        {
            return manifest.entries.iter().filter(|entry| predicate(entry)).cloned().collect();
        }
        let candidates = Manifest::parse_matching_kinds(&secret.manifest, &secret.release.namespace, predicate);
        candidates.entries.into_iter().filter(predicate).collect()
    }

    /// Returns whether the manifest has more than `count` documents, without parsing them.
    pub fn has_more_documents_than(&self, count: usize) -> bool {
        self.get_secret().is_some_and(|secret| Manifest::has_more_documents_than(&secret.manifest, count))
    }

    /// Returns whether the Secret was decoded and every document of its manifest was parsed.
    pub fn is_fully_parsed(&self) -> bool {
        self.manifest().is_some_and(|manifest| manifest.unparsed_document_count == 0)
    }

    /// Returns the sorted keys of the manifest entries.
    pub fn list_sorted_keys(&self) -> Vec<[&str; 4]> {
        sort_items(self.list_entries().iter().map(ManifestEntry::as_key).collect(), Ord::cmp)
    }

    /// Returns the manifest document of `entry` as JSON, and subtracts the size of the parsed YAML from `byte_budget`.
    pub fn parse_entry_body(&self, entry: &ManifestEntry, byte_budget: &mut usize) -> Option<String> {
        Manifest::parse_entry_body(&self.get_secret()?.manifest, entry, byte_budget)
    }

    /// Returns the YAML document that contains `entry`.
    pub(crate) fn get_document(&self, entry: &ManifestEntry) -> Option<&str> {
        self.get_secret()?.manifest.get(entry.document_range.clone())
    }

    /// Returns the manifest entry that refers to `object`.
    pub fn find_entry(&self, object: &ObjectName) -> Option<&ManifestEntry> {
        let secret = self.get_secret()?;
        let is_parsed = self.manifest.get().is_some();
        if !is_parsed && !self.may_contain(object) {
            return None;
        }
        if !is_parsed && is_literal_name(&object.name) {
            for slot in &self.partial_manifests {
                let (slot_object, partial_manifest) = slot.get_or_init(|| {
                    (object.clone(), Manifest::parse_for_object(&secret.manifest, &secret.release.namespace, object))
                });
                if slot_object == object {
                    return partial_manifest.entries.iter().find(|entry| entry.matches_name(object));
                }
            }
        }
        let entries = self.list_entries();
        let get_name = |index: usize| Some(&*entries.get(index)?.name);
        let name_index = self.name_index.get_or_init(|| NameIndex::new(entries.len(), &get_name));
        let indices = name_index.find_indices(&object.name, &get_name);
        indices.iter().filter_map(|index| entries.get(*index)).find(|entry| entry.matches_name(object))
    }

    /// Returns whether the manifest contains `object`, or `None` if it may be in a part that could not be parsed.
    pub fn contains_object(&self, object: &ObjectName) -> Option<bool> {
        self.get_secret()?;
        if self.find_entry(object).is_some() {
            return Some(true);
        }
        if !self.may_contain(object) || self.is_fully_parsed() { Some(false) } else { None }
    }

    /// Returns whether the text of the manifest contains `word`.
    pub(crate) fn contains_text(&self, word: &str) -> bool {
        self.get_secret().is_some_and(|secret| contains_substring(&secret.manifest, word))
    }

    /// Returns false if a text search proves that the manifest lacks `object`. This avoids parsing most manifests.
    fn may_contain(&self, object: &ObjectName) -> bool {
        (self.payload.is_ok() && !is_literal_name(&object.name)) || self.contains_text(&object.name)
    }

    /// Returns the hooks of `action` that Helm can delete. The flag is true if Helm deletes an existing object of the
    /// same name before it creates the hook.
    pub fn list_deletable_hooks(&self, action: HelmAction) -> Vec<(ManifestEntry, bool)> {
        let Ok(ReleasePayload { secret, hooks, .. }) = &self.payload else { return Vec::new() };
        let event_suffix = if action == HelmAction::Uninstall { "delete" } else { action.as_str() };
        let mut deletable_hooks = Vec::new();
        let mut byte_budget = Manifest::YAML_BUDGET;
        for hook in hooks {
            if !hook.events.iter().any(|event| event.ends_with(event_suffix)) {
                continue;
            }
            let manifest =
                Manifest::parse_with_budget(&hook.manifest, &secret.release.namespace, &mut byte_budget, true);
            for entry in manifest.entries {
                if !entry.to_object_name().has_kind(Crd::KIND) {
                    deletable_hooks.push((entry, hook.deletes_existing));
                }
            }
        }
        deletable_hooks
    }
}

/// Returns whether `name` has only characters that YAML does not escape, so that a text search finds it.
fn is_literal_name(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.:_".contains(&byte))
}
