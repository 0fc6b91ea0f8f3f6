//! The changes that the creation of a Helm release Secret implies.
//!
//! Helm stores the release Secret before it applies anything, and stops cleanly if that fails. After a denial on an
//! object, `--atomic` would clean up by deleting another release's objects. So a Helm run is denied at its Secret.

use std::cell::{Cell, OnceCell};

use super::object_change::{ManifestContext, ObjectChange};
use super::prune::Prune;
use super::release_updates;
use super::visitor::Traversal;
use crate::cascade::scale_down::ScaleDown;
use crate::cascade::workloads::find_workload;
use crate::domain::{ChangeSource, Rule};
use crate::model::helm::{self, ManifestEntry};
use crate::model::object::Object;
use crate::model::request::Requester;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::helm_operation::HelmOperation;
use crate::ownership::resolver::OwnerResolver;
use crate::util::audit::AuditKey;
use crate::util::json::Json;
use crate::util::limits;

/// The Helm run that a release Secret starts.
struct HelmRun<'r> {
    operation: &'r HelmOperation,
    release_secret: &'r Object<'r>,
    writer: Requester<'r>,
    resolver: &'r OwnerResolver<'r>,
}

/// Visits each write to an existing object that `operation` will make after it has created `release_secret`. Returns the
/// number of objects in its manifest that could not be looked up.
pub fn visit_changes(release_secret: &Object<'_>, operation: &HelmOperation, traversal: &mut Traversal<'_>) -> usize {
    let needs_updates = traversal.visitor.needs_source(ChangeSource::ReleaseUpdate);
    // Every rule on a dropped object or a scale-down also evaluates hooks.
    let needs_deletes = traversal.visitor.needs_source(ChangeSource::ReleaseHook);
    if !needs_updates && !needs_deletes {
        return 0;
    }
    let resolver = traversal.resolver;
    let unread_count = operation.revision.manifest().map_or(0, |manifest| manifest.unparsed_document_count);
    if unread_count > 0 {
        let note = format!("unreadable documents in the manifest: {unread_count}");
        resolver.lookups.audit.add_note(AuditKey::Unchecked, &note);
    }
    let run =
        HelmRun { operation, release_secret, writer: get_object_writer(traversal.initiator, release_secret), resolver };
    if needs_deletes {
        run.visit_deletes(traversal);
        run.visit_scale_downs(traversal);
        resolver.lookups.audit.finish_rule(Rule::DataLoss.id(), true);
    }
    if traversal.visitor.needs_source(ChangeSource::Replacement) {
        run.visit_replacements(traversal);
    }
    if needs_updates { run.visit_updates(traversal) } else { 0 }
}

/// Returns the writer of the run's objects. Helm sends a field manager with those, but none with `release_secret`, and
/// an exemption must apply to both.
fn get_object_writer<'a>(initiator: &Requester<'a>, release_secret: &Object<'a>) -> Requester<'a> {
    let mut writer = initiator.clone();
    if writer.field_manager.is_empty() {
        let program = release_secret.list_field_managers(&[]).into_iter().next().filter(|program| program != "Helm");
        writer.field_manager = program.unwrap_or("helm".into());
    }
    writer
}

impl HelmRun<'_> {
    /// Returns the change of `old` to `new`, or its delete if `new` is `None`.
    fn build_change<'a>(
        &'a self,
        source: ChangeSource,
        old: &'a Object<'a>,
        new: Option<&'a Object<'a>>,
    ) -> ObjectChange<'a> {
        let mut change = ObjectChange::from_object(source, &self.writer, new.unwrap_or(old), self.resolver);
        change.old = Some(old);
        change.new = new;
        change.operation = Some(self.operation);
        change
    }

    fn visit_deletes(&self, traversal: &mut Traversal<'_>) {
        let operation = self.operation;
        let mut deletes: Vec<(ChangeSource, ObjectSnapshot)> = Vec::new();
        let removed = operation.list_removed_entries(self.resolver);
        let prune =
            if removed.is_empty() { None } else { Some(Prune::from_operation(operation, &self.resolver.settings)) };
        let may_be_mass_delete = prune.as_ref().is_some_and(Prune::may_be_mass_delete);
        for entry in removed {
            let listed = ObjectSnapshot::from_manifest_entry(entry, &operation.release);
            let workload = if may_be_mass_delete { find_workload(listed.name(), self.resolver) } else { None };
            if let Some(stored) = workload.or_else(|| traversal.index.resolve_if_protected(&listed))
                && !helm::has_keep_policy(&stored.to_object())
            {
                deletes.push((ChangeSource::ReleaseDelete, stored));
            }
        }
        let mut hooks = operation.revision.list_deletable_hooks(operation.activity);
        hooks.retain(|(_, replaces_existing)| *replaces_existing);
        for (hook_index, (hook, _)) in hooks.iter().enumerate() {
            let protected = traversal
                .index
                .resolve_if_protected(&ObjectSnapshot::from_name(&hook.api_version, hook.to_object_name()));
            // Any other object with the name of a hook may belong to another owner.
            if let Some(stored) = protected.or_else(|| self.find_replaced_object(hook, hook_index)) {
                deletes.push((ChangeSource::ReleaseHook, stored));
            }
        }
        for (source, stored) in deletes {
            let old = stored.to_object();
            let mut change = self.build_change(source, &old, None);
            change.prune = prune.as_ref();
            traversal.visit(&change);
        }
    }

    /// Returns the existing object that has the name of `hook`. Most charts have too few hooks to justify a list.
    fn find_replaced_object(&self, hook: &ManifestEntry, hook_index: usize) -> Option<ObjectSnapshot> {
        let lookups = &self.resolver.lookups;
        if hook_index < limits::MAX_RELEASE_HOOK_GETS {
            lookups.get_object(&hook.api_version, &hook.to_object_name(), &[]).into_option()
        } else {
            lookups.find_object(&hook.api_version, &hook.to_object_name(), &[]).into_option()
        }
    }

    /// Visits the StatefulSets that lose PVCs with the ordinals in the new manifest.
    fn visit_scale_downs(&self, traversal: &mut Traversal<'_>) {
        let revision = &self.operation.revision;
        if !revision.contains_text("whenScaled") {
            return;
        }
        let query = ScaleDown::STATEFUL_SETS;
        let mut yaml_budget = limits::MAX_MANIFEST_YAML_BYTES;
        for listed in revision
            .list_entries()
            .iter()
            .filter(|listed| listed.to_object_name().has_kind(ScaleDown::STATEFUL_SET_KIND))
        {
            if let Some(body) = revision.parse_entry_body(listed, &mut yaml_budget)
                && let Some(manifest) = Json::parse(body.as_bytes())
                && ScaleDown::deletes_pvcs_when_scaled(manifest)
                && let Some(stored) = self
                    .resolver
                    .lookups
                    .find_object(query.api_version, &listed.to_object_name(), query.fields)
                    .into_option()
                && let Some(scale_down) = ScaleDown::from_manifest(&stored.to_object(), manifest)
            {
                let old = stored.to_object();
                let new = listed.apply_metadata(&old, &self.operation.release);
                let mut change = self.build_change(ChangeSource::ReleaseScaleDown, &old, Some(&new));
                change.scale_down = Some(scale_down);
                traversal.visit(&change);
            }
        }
    }

    /// Visits each StatefulSet that the run deletes, with the StatefulSets that it creates, until one pair is denied.
    fn visit_replacements(&self, traversal: &mut Traversal<'_>) {
        let revision = &self.operation.revision;
        let Some(previous) = self.operation.base_revision() else { return };
        if !previous.contains_text("volumeClaimTemplates") {
            return;
        }
        let is_stateful_set = |entry: &&ManifestEntry| entry.to_object_name().has_kind(ScaleDown::STATEFUL_SET_KIND);
        let removed = self.operation.list_removed_entries(self.resolver).into_iter().filter(is_stateful_set);
        let query = ScaleDown::STATEFUL_SETS;
        let mut yaml_budget = limits::MAX_MANIFEST_YAML_BYTES;
        for removed_entry in removed {
            let stored =
                self.resolver.lookups.find_object(query.api_version, &removed_entry.to_object_name(), query.fields);
            let Some(stored) = stored.into_option() else { continue };
            let old = stored.to_object();
            if helm::has_keep_policy(&old) {
                continue;
            }
            for entry in revision.list_entries().iter().filter(is_stateful_set) {
                if previous.find_entry(&entry.to_object_name()).is_none()
                    && let Some(body) = revision.parse_entry_body(entry, &mut yaml_budget)
                    && let Ok(mut new) = Object::parse(body.as_bytes())
                {
                    new.namespace = entry.namespace.as_str().into();
                    let mut change = self.build_change(ChangeSource::Replacement, &old, None);
                    change.new = Some(&new);
                    if traversal.visit(&change) {
                        break;
                    }
                }
            }
        }
    }

    /// Returns the number of objects that could not be looked up.
    fn visit_updates(&self, traversal: &mut Traversal<'_>) -> usize {
        // Each body is read from both revisions.
        let yaml_budget = Cell::new(2 * limits::MAX_MANIFEST_YAML_BYTES);
        release_updates::visit_existing_objects(self.operation, traversal, &|listed, old, traversal| {
            let new = listed.apply_metadata(old, &self.operation.release);
            let mut change = self.build_change(ChangeSource::ReleaseUpdate, old, Some(&new));
            change.is_rendered_offline = traversal.is_rendered_offline;
            change.manifest = Some(ManifestContext {
                entry: listed,
                release_secret: self.release_secret,
                yaml_budget: &yaml_budget,
                documents: OnceCell::new(),
            });
            traversal.visit(&change)
        })
    }
}
