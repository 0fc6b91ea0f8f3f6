//! One object before and after a change, and the values that several rules derive from that.

use std::cell::{Cell, OnceCell};

use super::prune::Prune;
use crate::cascade::scale_down::ScaleDown;
use crate::cluster::LookupClient;
use crate::definitions::{SelectorInput, ToolDefinition};
use crate::domain::transition::Transition;
use crate::domain::{ChangeSource, EvaluationMode, MarkerKey};
use crate::expr::ObjectView;
use crate::model::helm::{self, ManifestEntry, NAME_ANNOTATION, NAMESPACE_ANNOTATION};
use crate::model::name::ObjectName;
use crate::model::object::{Object, OwnerReference};
use crate::model::request::{PropagationPolicy, Requester};
use crate::ownership::claims::{self, OwnershipClaim, has_copied_markers};
use crate::ownership::hand_over::DeclaredTransitions;
use crate::ownership::helm_operation::HelmOperation;
use crate::ownership::references::ResolvedReference;
use crate::ownership::resolver::{OwnerResolver, OwnerStatus};
use crate::settings::Settings;
use crate::util::audit::AuditKey;
use crate::util::collections::sort_items;

/// Why a client cannot send an object of some kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unserved {
    /// Neither the cluster nor the manifests define the kind.
    Undefined { by_helm: bool, is_certain: bool },
    /// Only a template of the same Helm release defines the kind.
    DefinedTooLate { is_certain: bool },
}

/// Where an update is in the Helm release Secret that implies it.
pub(super) struct ManifestContext<'a> {
    pub entry: &'a ManifestEntry,
    pub release_secret: &'a Object<'a>,
    /// The bytes of YAML that may still be parsed for `release_secret`.
    pub yaml_budget: &'a Cell<usize>,
    /// The object as JSON in the previous and in the new manifest, if they differ and can be read.
    pub documents: OnceCell<Option<[Vec<u8>; 2]>>,
}

/// The create, update or delete of one object.
///
/// For a change that is implied by another, `old` and `new` may have only metadata. `Bodies` has the other fields.
pub(crate) struct ObjectChange<'a> {
    pub source: ChangeSource,
    pub mode: EvaluationMode,
    pub writer: &'a Requester<'a>,
    /// The stored object. A create has none.
    pub old: Option<&'a Object<'a>>,
    /// The incoming object. A delete has none.
    pub new: Option<&'a Object<'a>>,
    /// `new`, or `old` in a delete.
    pub object: &'a Object<'a>,
    pub settings: &'a Settings<'a>,
    pub resolver: &'a OwnerResolver<'a>,
    pub lookups: &'a LookupClient<'a>,
    /// Why the client cannot send the object, if the source is [`ChangeSource::UnservedManifest`].
    pub unserved: Option<Unserved>,
    /// The Helm run that this release Secret starts, or that will make this change.
    pub(super) operation: Option<&'a HelmOperation>,
    /// The prune that this delete is a part of, if the change set has its other deletes too.
    pub prune: Option<&'a Prune<'a>>,
    /// The propagation policy of a delete.
    pub(super) propagation: PropagationPolicy,
    /// The change of ordinals, if the source is a `scale` or a scale-down in a Helm release Secret.
    pub(super) scale_down: Option<ScaleDown>,
    /// The object's entry in a Helm release Secret, if the source is [`ChangeSource::ReleaseUpdate`].
    pub(super) manifest: Option<ManifestContext<'a>>,
    /// Whether the change comes from manifests that were rendered without a cluster, and without the release's values.
    pub is_rendered_offline: bool,
    old_claims: OnceCell<Vec<OwnershipClaim<'a>>>,
    new_claims: OnceCell<Vec<OwnershipClaim<'a>>>,
    hand_overs: OnceCell<DeclaredTransitions>,
    added_owners: OnceCell<Vec<(&'a OwnerReference<'a>, ResolvedReference)>>,
}

impl<'a> ObjectChange<'a> {
    /// Returns the create of `object`. The caller sets `old` and `new` for another operation.
    pub(super) fn from_object(
        source: ChangeSource,
        writer: &'a Requester<'a>,
        object: &'a Object<'a>,
        resolver: &'a OwnerResolver<'a>,
    ) -> Self {
        ObjectChange {
            source,
            mode: source.get_mode(),
            writer,
            old: None,
            new: Some(object),
            object,
            settings: &resolver.settings,
            resolver,
            lookups: &resolver.lookups,
            unserved: None,
            operation: None,
            prune: None,
            propagation: PropagationPolicy::Background,
            scale_down: None,
            manifest: None,
            is_rendered_offline: false,
            old_claims: OnceCell::new(),
            new_claims: OnceCell::new(),
            hand_overs: OnceCell::new(),
            added_owners: OnceCell::new(),
        }
    }

    /// Returns the request of `writer` to delete `object`.
    pub fn from_delete(writer: &'a Requester<'a>, object: &'a Object<'a>, resolver: &'a OwnerResolver<'a>) -> Self {
        ObjectChange {
            old: Some(object),
            new: None,
            ..Self::from_object(ChangeSource::Request, writer, object, resolver)
        }
    }

    /// Returns the object before and after, if this is an update.
    pub fn as_update(&self) -> Option<(&'a Object<'a>, &'a Object<'a>)> {
        self.old.zip(self.new)
    }

    /// Returns the name of the changed object.
    pub fn get_name(&self) -> ObjectName {
        ObjectName::from_object(self.object)
    }

    pub fn is_delete(&self) -> bool {
        self.new.is_none()
    }

    /// Returns whether the change sets or alters the label `key`. A new Helm revision only inherits its labels.
    pub fn sets_label(&self, key: &str) -> bool {
        let value = self.new.and_then(|new| new.labels.get(key));
        self.get_started_operation().is_none()
            && value.is_some()
            && value != self.old.and_then(|old| old.labels.get(key))
    }

    /// Returns the Helm run that this change starts, if it creates a pending release Secret.
    pub fn get_started_operation(&self) -> Option<&'a HelmOperation> {
        if self.mode == EvaluationMode::Write { self.operation } else { None }
    }

    /// Returns the Helm run that will make this change, if it is derived from a release Secret.
    pub fn get_pending_operation(&self) -> Option<&'a HelmOperation> {
        if self.mode == EvaluationMode::ReleaseSecret { self.operation } else { None }
    }

    /// Returns the Helm release Secret from which this update is derived.
    pub fn get_release_secret(&self) -> Option<&'a Object<'a>> {
        Some(self.manifest.as_ref()?.release_secret)
    }

    /// Returns whether the owner that `claim` names exists and lists the object.
    pub fn get_owner_status(&self, claim: &OwnershipClaim<'_>) -> OwnerStatus {
        let claims = if self.old.is_some() { self.old_claims() } else { self.new_claims() };
        self.resolver.get_owner_status_with_claims(claim, claims, &self.get_name())
    }

    /// Returns the writer and the object, which the selectors in the settings match.
    pub fn get_target(&self) -> SelectorInput<'a> {
        SelectorInput { writer: self.writer, object: self.object }
    }

    /// Returns whether `deleted`, which this change deletes, is older than `longLivedDays`.
    pub fn is_long_lived(&self, deleted: &Object<'_>) -> bool {
        let age_seconds = deleted.get_age_seconds(self.lookups.now);
        self.settings.is_long_lived(&self.get_target(), deleted, age_seconds) == Some(true)
    }

    /// Adds `text` to the audit annotation `key`.
    pub fn add_audit_note(&self, key: AuditKey, text: &str) {
        self.lookups.audit.add_note(key, text);
    }

    /// Returns whether this is an update of labels or annotations. Any other leaves the claims unchanged.
    pub fn changes_markers(&self) -> bool {
        self.as_update().is_some_and(|(old, new)| old.labels != new.labels || old.annotations != new.annotations)
    }

    /// Returns whether the ownership labels and annotations were copied from another object, and so name no owner.
    pub fn has_copied_markers(&self) -> bool {
        match self.mode {
            EvaluationMode::Stored => has_copied_markers(self.new, None, self.settings),
            EvaluationMode::Write | EvaluationMode::ReleaseSecret => {
                has_copied_markers(self.old, self.new, self.settings)
                    || self.settings.list_tools().any(|tool| self.is_update_by_copying_tool(tool))
            }
        }
    }

    /// Returns whether `tool` copies the markers of a parent object, and is updating an object of its own.
    fn is_update_by_copying_tool(&self, tool: &ToolDefinition<'_>) -> bool {
        let Some((old, new)) = self.as_update() else { return false };
        if tool.copies_when.is_none() || !ObjectView::new(old).satisfies(tool.copies_when) {
            return false;
        }
        let manager = &self.writer.field_manager;
        let mut is_by_tool = manager.is_empty();
        for key in tool.list_marker_keys() {
            let (field, key, before, after) = match key {
                MarkerKey::Label(key) => ("f:labels", key, &old.labels, &new.labels),
                MarkerKey::Annotation(key) => ("f:annotations", key, &old.annotations, &new.annotations),
            };
            if before.get(key) != after.get(key) {
                return false;
            }
            is_by_tool |= old.list_field_managers(&["f:metadata", field, &["f:", key].concat()]).contains(manager);
        }
        is_by_tool
    }

    fn read_claims(&self, object: Option<&Object<'_>>) -> Vec<OwnershipClaim<'a>> {
        let Some(object) = object else { return Vec::new() };
        claims::parse_claims(object, self.has_copied_markers(), self.settings)
    }

    /// Returns the ownership claims of the stored object.
    pub fn old_claims(&self) -> &[OwnershipClaim<'a>] {
        self.old_claims.get_or_init(|| self.read_claims(self.old))
    }

    /// Returns the ownership claims of the incoming object.
    pub fn new_claims(&self) -> &[OwnershipClaim<'a>] {
        self.new_claims.get_or_init(|| {
            let mut claims = self.read_claims(self.new);
            if claims::find_tool_claim(&claims, helm::TOOL).is_none() {
                claims.extend(self.find_partial_helm_claim());
            }
            claims
        })
    }

    /// Returns the claim of another Helm release that the update names while it removes one of Helm's markers.
    fn find_partial_helm_claim(&self) -> Option<OwnershipClaim<'a>> {
        let (old, new) = self.as_update()?;
        let stored = claims::find_tool_claim(self.old_claims(), helm::TOOL)?;
        let namespace = new.annotations.get(NAMESPACE_ANNOTATION).or(old.annotations.get(NAMESPACE_ANNOTATION))?;
        let name = new.annotations.get(NAME_ANNOTATION).or(old.annotations.get(NAME_ANNOTATION))?;
        let identity = [&*namespace, "/", &*name].concat();
        if identity == stored.identity { None } else { Some(OwnershipClaim::new(stored.definition, identity)) }
    }

    /// Returns the transitions in the hand-over annotation of the old and the new object.
    pub fn get_annotated_hand_overs(&self) -> &DeclaredTransitions {
        self.hand_overs.get_or_init(|| DeclaredTransitions::from_objects(self.old.into_iter().chain(self.new)))
    }

    /// Returns whether the hand-over annotation or the settings allow `transition`.
    pub fn allows_transition(&self, transition: &Transition) -> bool {
        self.get_annotated_hand_overs().contains(transition) || self.settings.allows_transition(transition)
    }

    /// Returns whether the change adds the owner `reference`.
    pub fn adds_reference(&self, reference: &OwnerReference<'_>) -> bool {
        !self.old.is_some_and(|old| old.has_owner_reference(&reference.uid))
    }

    /// Returns each owner reference that the change adds, with the state of its owner. The highest index comes first, so
    /// that commands which remove references by index can run in sequence.
    pub fn get_added_owners(&self) -> &[(&'a OwnerReference<'a>, ResolvedReference)] {
        self.added_owners.get_or_init(|| {
            let mut added: Vec<(&'a OwnerReference<'a>, ResolvedReference)> = Vec::new();
            for reference in self.new.map_or(&[][..], |new| &new.owner_references) {
                if self.adds_reference(reference) {
                    added.push((reference, self.resolver.resolve_reference(reference, &self.object.namespace)));
                }
            }
            sort_items(added, |left, right| right.0.index.cmp(&left.0.index))
        })
    }
}
