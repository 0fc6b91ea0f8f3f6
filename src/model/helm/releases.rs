//! An index of the releases of a cluster, built from one release Secret at a time. Of each manifest, only the object
//! names and resource policies are retained.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{
    ManifestEntry, RELEASE_SECRET_PREFIX, RESOURCE_POLICY_ANNOTATION, ReleaseId, ReleaseSecret, ReleaseSecretMetadata,
    RevisionDetails, is_release_secret,
};
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::util::text::format_name_list;

#[derive(Default)]
pub struct ReleaseIndex {
    /// The key is the storage namespace and the release name.
    releases: BTreeMap<(String, String), Release>,
    /// The release Secrets that cannot be decoded completely, as `namespace/name`.
    unreadable_secrets: BTreeSet<String>,
}

pub struct Release {
    pub id: ReleaseId,
    /// The namespace of the release Secrets. Under Flux, it may differ from the release's namespace.
    pub storage_namespace: String,
    /// The latest revision, whose objects an uninstall deletes.
    pub latest: Rc<RevisionSummary>,
    /// The latest deployed revision, from which an upgrade starts.
    pub deployed: Option<Rc<RevisionSummary>>,
}

/// The retained data of one revision.
pub struct RevisionSummary {
    pub metadata: ReleaseSecretMetadata,
    pub details: RevisionDetails,
    /// The manifest entries without hooks, and with no label or annotation except the resource policy.
    pub objects: Vec<ManifestEntry>,
}

impl ReleaseIndex {
    /// Adds `object` if it is a release Secret that is neither terminating nor superseded.
    pub fn add(&mut self, object: &Object<'_>) {
        if !is_release_secret(object) || object.is_terminating {
            return;
        }
        let Some(mut metadata) = ReleaseSecretMetadata::from_secret(object.json) else { return };
        if metadata.status == "superseded" {
            return;
        }
        let Ok((secret, details)) = ReleaseSecret::decode_with_details(object.json) else {
            self.mark_unreadable(object);
            return;
        };
        let (id, manifest) = secret.into_parsed_manifest();
        if manifest.unparsed_document_count > 0 {
            self.mark_unreadable(object);
        }
        metadata.namespace = object.namespace.to_string();
        let revision_number = metadata.revision;
        let objects = manifest.entries.into_iter().map(strip_metadata).collect();
        let revision = Rc::new(RevisionSummary { metadata, details, objects });
        let key = (object.namespace.to_string(), id.name.clone());
        let release = self.releases.entry(key).or_insert_with(|| Release {
            id,
            storage_namespace: object.namespace.to_string(),
            latest: Rc::clone(&revision),
            deployed: None,
        });
        if revision.metadata.is_deployed()
            && release.deployed.as_ref().is_none_or(|deployed| deployed.metadata.revision <= revision_number)
        {
            release.deployed = Some(Rc::clone(&revision));
        }
        if release.latest.metadata.revision <= revision_number {
            release.latest = revision;
        }
    }

    fn mark_unreadable(&mut self, secret: &Object<'_>) {
        self.unreadable_secrets.insert(format!("{}/{}", secret.namespace, secret.name));
    }

    /// Iterates over the releases, except those that were uninstalled with `--keep-history`.
    pub fn iter(&self) -> impl Iterator<Item = &Release> {
        self.releases.values().filter(|release| release.latest.metadata.status != "uninstalled")
    }

    pub fn get(&self, id: &ReleaseId) -> Option<&Release> {
        self.iter().find(|release| release.id == *id)
    }

    /// Returns, as `namespace/name`, a Secret of the release `name` that cannot be decoded completely.
    pub fn find_unreadable_secret(&self, storage_namespace: &str, name: &str) -> Option<&str> {
        let prefix = [storage_namespace, "/", RELEASE_SECRET_PREFIX, name, ".v"].concat();
        self.unreadable_secrets.iter().find(|secret| secret.starts_with(&prefix)).map(String::as_str)
    }

    /// Returns a warning that lists the release Secrets that cannot be decoded completely, if there are any.
    pub fn format_unreadable_warning(&self) -> Option<String> {
        if self.unreadable_secrets.is_empty() {
            return None;
        }
        Some(format!(
            "release Secrets that cannot be fully decoded: {}",
            format_name_list(self.unreadable_secrets.iter(), 30)
        ))
    }
}

/// Removes all labels and annotations from `entry`, except the resource policy.
fn strip_metadata(entry: ManifestEntry) -> ManifestEntry {
    let policy = entry
        .get_annotation(RESOURCE_POLICY_ANNOTATION)
        .map(|policy| (RESOURCE_POLICY_ANNOTATION.to_owned(), policy.to_owned()));
    ManifestEntry { labels: Vec::new(), annotations: policy.into_iter().collect(), ..entry }
}

impl Release {
    /// Returns the deployed revision, or `None` while a Helm operation on the release is in progress.
    pub fn get_stable_revision(&self) -> Option<&RevisionSummary> {
        match &*self.latest.metadata.status {
            "deployed" | "failed" => self.deployed.as_deref(),
            _ => None,
        }
    }

    /// Returns the deployed revision, or else the latest one, which Helm may have applied partially.
    pub fn get_current_revision(&self) -> &RevisionSummary {
        self.deployed.as_ref().unwrap_or(&self.latest)
    }

    /// Returns the name of the Secret that stores `revision`.
    pub fn get_secret_name(&self, revision: u64) -> ObjectName {
        self.latest.metadata.get_secret_name(revision)
    }
}

impl RevisionSummary {
    /// Returns the manifest entry that refers to `object`.
    pub fn find_entry(&self, object: &ObjectName) -> Option<&ManifestEntry> {
        self.objects.iter().find(|entry| entry.matches_name(object))
    }
}
