//! A Helm install, upgrade, rollback or uninstall, and the objects that it deletes.

use std::rc::Rc;

use super::resolver::OwnerResolver;
use crate::model::cluster::{LookupResult, NotFoundReason};
use crate::model::helm::{self, HelmAction, ManifestEntry, ReleaseId, ReleaseSecretMetadata, Revision};
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::util::audit::AuditKey;
use crate::util::limits;

/// An operation on one Helm release, as its release Secrets describe it.
#[derive(Clone)]
pub(crate) struct HelmOperation {
    /// The revision that the operation creates or uninstalls.
    pub revision: Rc<Revision>,
    pub release: ReleaseId,
    pub activity: HelmAction,
    /// The revision whose objects an upgrade or a rollback deletes if the new revision omits them.
    pub base_revision: LookupResult<Rc<Revision>>,
}

/// The reason for which Helm deletes an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HelmDeleteReason {
    /// The object is in the manifest that the operation replaces or uninstalls.
    InManifest,
    /// The object is a hook of the operation.
    Hook,
}

impl HelmOperation {
    /// Returns the operation that is in progress on `revision`, or `None` if there is none or `revision` is unreadable.
    pub fn from_revision(revision: Rc<Revision>, resolver: &OwnerResolver<'_>) -> Option<Self> {
        let labels = &revision.metadata;
        let release = revision.get_release_id()?.clone();
        let activity = labels.get_action()?;
        let base = match activity {
            HelmAction::Upgrade => resolver.release_secrets.get_base_revision(labels),
            HelmAction::Rollback => resolver.release_secrets.get_revision(labels, labels.revision.saturating_sub(1)),
            HelmAction::Install | HelmAction::Uninstall => LookupResult::NotFound(NotFoundReason::Object),
        };
        Some(HelmOperation { revision, release, activity, base_revision: base })
    }

    /// Returns the operation that Helm starts by creating the release Secret `created`. Returns `None` for a restore
    /// from a backup: a Secret that is not `pending-…`, or that has a restore label and was written by Helm long ago.
    pub fn from_created_secret(created: &Object<'_>, resolver: &OwnerResolver<'_>) -> Option<Self> {
        if !helm::is_release_secret(created) {
            return None;
        }
        let labels = ReleaseSecretMetadata::from_secret(created.json)?;
        // Helm copies the label to every later revision, so the label alone does not identify a restore.
        let mut restore_labels =
            resolver.settings.list_severity_overrides().filter_map(|severity_override| severity_override.sets_label);
        let is_restored = !labels.is_recent(resolver.now()) && restore_labels.any(|key| created.labels.has_value(key));
        if !labels.is_pending() || is_restored {
            return None;
        }
        if !resolver.lookups.is_enabled() {
            resolver.lookups.audit.add_note(AuditKey::Unchecked, "the release Secret: lookups are off");
            return None;
        }
        HelmOperation::from_revision(resolver.release_secrets.decode(created.json, &created.namespace)?, resolver)
    }

    /// Returns the base revision, if the lookup found it.
    pub fn base_revision(&self) -> Option<&Revision> {
        if let LookupResult::Found(base) = &self.base_revision { Some(base) } else { None }
    }

    /// Returns the reason for which the operation deletes `object`, or `None` if it does not delete it.
    pub fn get_delete_reason(&self, object: &Object<'_>) -> Option<HelmDeleteReason> {
        let name = ObjectName::from_object(object);
        if self.is_removed_from_manifest(object, &name) {
            return Some(HelmDeleteReason::InManifest);
        }
        let is_hook =
            self.revision.list_deletable_hooks(self.activity).iter().any(|(hook, _)| hook.matches_name(&name));
        is_hook.then_some(HelmDeleteReason::Hook)
    }

    /// Returns whether the operation deletes `object`, whose name is `name`, as an entry of a manifest.
    fn is_removed_from_manifest(&self, object: &Object<'_>, name: &ObjectName) -> bool {
        let Some(base) = self.base_revision() else {
            return self.activity == HelmAction::Uninstall
                && self.revision.find_entry(name).is_some_and(|entry| !entry.is_retained_on_uninstall());
        };
        let Some(old_entry) = base.find_entry(name) else { return false };
        if helm::has_keep_policy(object) {
            return false;
        }
        match self.revision.find_entry(name) {
            // Helm 4.0.0 to 4.1.0 treat a new apiVersion as another object, and delete the one that they have updated.
            Some(new_entry) => new_entry.api_version != old_entry.api_version,
            None => self.revision.contains_object(name) == Some(false),
        }
    }

    /// Returns the entries of the base revision that an upgrade or a rollback omits. The result is empty if part of
    /// the new manifest is unreadable.
    pub fn list_removed_entries(&self, resolver: &OwnerResolver<'_>) -> Vec<&ManifestEntry> {
        let (Some(base), Some(manifest)) = (self.base_revision(), self.revision.manifest()) else { return Vec::new() };
        if manifest.unparsed_document_count > 0 {
            resolver.lookups.audit.note_limit("part of the manifest cannot be read");
            return Vec::new();
        }
        let new_keys = self.revision.list_sorted_keys();
        let mut removed: Vec<&ManifestEntry> = base.list_entries().iter().collect();
        removed.retain(|entry| {
            new_keys.binary_search(&entry.as_key()).is_err() && !self.only_changes_namespace(entry, resolver)
        });
        removed
    }

    /// Returns whether the new manifest has `listed` in another namespace although its kind may be cluster-scoped. The
    /// API server ignores the namespace of such an object.
    fn only_changes_namespace(&self, listed: &ManifestEntry, resolver: &OwnerResolver<'_>) -> bool {
        let name = listed.to_object_name();
        if !name.is_custom() || self.revision.find_entry(&name.without_namespace()).is_none() {
            return false;
        }
        let crds = resolver.lookups.list_crds().into_option().unwrap_or_default();
        !crds.iter().any(|crd| crd.namespaced && crd.defines_kind(&name.group, &name.kind))
    }

    /// Returns the start time of the failed operation that this one reverts, or `None` if it reverts no recent one.
    /// Objects that the failed operation created are too new to contain data.
    pub fn get_reverted_operation_start(&self, now: i64) -> Option<i64> {
        let failed = match self.activity {
            HelmAction::Rollback => self.base_revision().filter(|base| base.metadata.status == "failed")?,
            // An uninstall overwrites the status, but one so soon after the revision is the remediation of a failure.
            HelmAction::Uninstall => &self.revision,
            HelmAction::Install | HelmAction::Upgrade => return None,
        };
        failed.metadata.created_at.filter(|start| now <= start.saturating_add(limits::HELM_OPERATION_TIMEOUT_SECONDS))
    }
}
