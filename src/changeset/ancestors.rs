//! The ancestors of an object: its Helm release, the tools' resources, the targets of its owner references, and the
//! Namespaces of all these.

use crate::cascade::cascading_kinds::{get_namespace, list_tool_kinds};
use crate::cascade::data_lookups::DataKindLookups;
use crate::changeset::object_change::ObjectChange;
use crate::domain::consent::{Consent, ConsentScope};
use crate::domain::transition::ANNOTATION;
use crate::model::cluster::{LookupResult, NotFoundReason};
use crate::model::helm::{self, HelmAction, Revision};
use crate::model::name::ObjectName;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::claims::{OwnershipClaim, list_claims};
use crate::ownership::helm_operation::HelmOperation;
use crate::tools::OWNER_LABELS;
use crate::util::limits;

/// An object whose annotation can consent to the delete of one of its descendants.
#[derive(Clone)]
pub struct Ancestor {
    pub object: ObjectSnapshot,
    /// The value of its hand-over annotation.
    pub hand_overs: String,
    /// Whether the delete is part of the teardown of this ancestor.
    pub is_terminating: bool,
    /// Whether the path to this ancestor consists only of owners, without a Namespace.
    pub is_owner: bool,
}

impl Ancestor {
    /// Returns a terminating owner without a hand-over annotation.
    fn from_terminating_owner(object: ObjectSnapshot) -> Self {
        Ancestor { object, hand_overs: String::new(), is_terminating: true, is_owner: true }
    }
}

/// Returns the ancestors of the object of `change`, nearest first. `acting_resource` is the resource on whose behalf a
/// controller performs the write.
pub fn list_ancestors(change: &ObjectChange<'_>, acting_resource: Option<&ObjectSnapshot>) -> Vec<Ancestor> {
    let root = Ancestor::from_terminating_owner(ObjectSnapshot::from_object(change.object));
    let mut search = AncestorSearch { change, ancestors: vec![root.clone()], is_uninstall: false };
    search.add_owners(&root, change.old_claims());
    search.add_labelled_owners(&root);
    if let Some(resource) = acting_resource {
        search.add_parent(&root, resource.clone());
    }
    // The list grows during the loop, which makes this a breadth-first search.
    for index in 0..2 * limits::MAX_OWNER_CHAIN_DEPTH {
        let Some(child) = search.ancestors.get(index).cloned() else { break };
        let object = child.object.to_object();
        if index > 0 {
            search.add_owners(&child, &list_claims(&object, change.settings));
        }
        if !object.namespace.is_empty()
            && let Some(namespace) = get_namespace(&object.namespace, change.lookups).into_option()
        {
            search.add_parent(&Ancestor { is_owner: false, ..child.clone() }, namespace);
        }
    }
    search.ancestors.split_off(1)
}

struct AncestorSearch<'c, 'a> {
    change: &'c ObjectChange<'a>,
    /// The object itself, followed by the ancestors found so far.
    ancestors: Vec<Ancestor>,
    /// Whether the delete is part of the uninstall of a Helm release found so far.
    is_uninstall: bool,
}

impl AncestorSearch<'_, '_> {
    /// Appends `ancestor`, or merges it into the entry with the same name.
    fn insert(&mut self, ancestor: Ancestor) {
        match self.ancestors.iter_mut().find(|existing| existing.object.name() == ancestor.object.name()) {
            Some(existing) => existing.is_terminating |= ancestor.is_terminating,
            None => self.ancestors.push(ancestor),
        }
    }

    fn add_parent(&mut self, child: &Ancestor, parent: ObjectSnapshot) {
        let object = parent.to_object();
        // A resource that moves its release uninstalls it without being deleted itself.
        let uninstalls_release = self.is_uninstall
            && self.change.settings.find_tool_by_resource(parent.name()).is_some_and(|tool| tool.drives_helm());
        let is_terminating = child.is_terminating && (object.is_terminating || uninstalls_release);
        let hand_overs = object.annotations.get(ANNOTATION).unwrap_or_default().into_owned();
        self.insert(Ancestor { object: parent, hand_overs, is_terminating, is_owner: child.is_owner });
    }

    /// Adds the owners that `claims`, the claims on `child`, and the owner references of `child` name.
    fn add_owners(&mut self, child: &Ancestor, claims: &[OwnershipClaim<'_>]) {
        let resolver = self.change.resolver;
        for claim in claims {
            if claim.definition.tool == helm::TOOL {
                self.add_release_secrets(child, claim, claims);
            } else {
                let result = resolver.find_resource(claim, Some(child.object.name()));
                self.add_lookup_result(child, result, claim.get_resource_name());
            }
        }
        let object = child.object.to_object();
        for reference in object.owner_references.iter().take(limits::MAX_OWNER_CHAIN_DEPTH) {
            let result = resolver.get_referenced_owner(reference, &object.namespace);
            self.add_lookup_result(child, result, Some(ObjectName::from_owner_reference(reference, &object.namespace)));
        }
    }

    /// Adds the owners that one of [`OWNER_LABELS`] on `child` names.
    fn add_labelled_owners(&mut self, child: &Ancestor) {
        let object = child.object.to_object();
        for (key, kind) in OWNER_LABELS {
            let Some(owner_name) = object.labels.get(key) else { continue };
            let name = ObjectName::new(kind.api_version, kind.kind, &object.namespace, &owner_name);
            if name != *child.object.name()
                && let Some(owner) =
                    DataKindLookups::new(self.change.resolver).find(kind.api_version, &name).into_option()
            {
                self.add_parent(child, owner);
            }
        }
    }

    /// Adds the owner of `child` that `result` contains. If it is absent and `child` is terminating, adds the deleted
    /// owner `owner_name`.
    fn add_lookup_result(
        &mut self,
        child: &Ancestor,
        result: LookupResult<ObjectSnapshot>,
        owner_name: Option<ObjectName>,
    ) {
        match (result, owner_name) {
            (LookupResult::Found(owner), _) => self.add_parent(child, owner),
            (LookupResult::NotFound(NotFoundReason::Object), Some(name))
                if child.is_terminating && child.object.to_object().is_terminating =>
            {
                self.add_deleted_owner(&name)
            }
            _ => {}
        }
    }

    /// Adds the latest release Secret of the release that `claim` names, and the base revision of its current operation.
    fn add_release_secrets(&mut self, child: &Ancestor, claim: &OwnershipClaim<'_>, claims: &[OwnershipClaim<'_>]) {
        let resolver = self.change.resolver;
        let latest = match self.change.get_pending_operation() {
            Some(planned) if planned.release.to_owner_id() == claim.id => Some(planned.revision.clone()),
            _ => resolver.find_release(claim, claims).into_option(),
        };
        let Some(latest) = latest else { return };
        let operation = HelmOperation::from_revision(latest.clone(), resolver);
        let is_uninstall = operation.as_ref().is_some_and(|operation| operation.activity == HelmAction::Uninstall);
        let is_terminating = child.is_terminating && is_uninstall;
        self.is_uninstall |= is_terminating;
        let base = operation.as_ref().and_then(HelmOperation::base_revision);
        for Revision { metadata: labels, .. } in std::iter::once(&*latest).chain(base) {
            self.insert(Ancestor {
                object: ObjectSnapshot::from_name("v1", labels.get_secret_name(labels.revision)),
                hand_overs: labels.hand_over_annotation.clone(),
                is_terminating,
                is_owner: child.is_owner,
            });
        }
    }

    /// Adds the owner `deleted`, which no longer exists, and the resources that have a consent for it.
    ///
    /// A Kustomization does not wait for the objects that it deletes, so the ancestors of `deleted` are unknown, and a
    /// consent on any resource counts. A recently written resource may also name another absent resource of that kind,
    /// which is then assumed to be an ancestor of `deleted`.
    fn add_deleted_owner(&mut self, deleted: &ObjectName) {
        let resources = self.list_tool_resources();
        let deleted_owner = Ancestor::from_terminating_owner(ObjectSnapshot::from_name("", deleted.clone()));
        // Children with these flags make their parent neither an owner nor terminating.
        let unrelated_child = Ancestor { is_terminating: false, is_owner: false, ..deleted_owner.clone() };
        self.insert(deleted_owner);
        for annotated in resources.iter().filter(|resource| resource.contains_text(ANNOTATION)) {
            let annotation = annotated.to_object().annotations.get(ANNOTATION).unwrap_or_default().into_owned();
            for consent in Consent::parse_all(&annotation, ConsentScope::Delete) {
                if consent.matches(deleted) {
                    self.add_parent(&unrelated_child, annotated.clone());
                    continue;
                }
                let target = parse_consent_target(&consent, deleted);
                let is_target_absent =
                    consent.matches(&target) && !resources.iter().any(|resource| consent.matches(resource.name()));
                if is_target_absent && self.is_recently_written(annotated) {
                    self.insert(Ancestor::from_terminating_owner(ObjectSnapshot::from_name("", target)));
                    self.add_parent(&unrelated_child, annotated.clone());
                }
            }
        }
    }

    /// Lists the resources of all tools, and skips the kinds whose list fails.
    fn list_tool_resources(&self) -> Vec<ObjectSnapshot> {
        let resolver = self.change.resolver;
        let mut resources = Vec::new();
        for kind in list_tool_kinds(&resolver.settings) {
            if let Some(listing) = resolver.lookups.list_objects(&resolver.resources.build_query(kind)).into_option() {
                resources.extend_from_slice(listing.filter_by_namespace(""));
            }
        }
        resources
    }

    /// Gets `resource`, and returns whether its last write is at most as old as the maximum duration of a Helm operation.
    fn is_recently_written(&self, resource: &ObjectSnapshot) -> bool {
        let current = self.change.resolver.resources.get(resource.api_version(), resource.name()).into_option();
        let write_time = current.and_then(|current| current.to_object().get_last_write_time());
        write_time.is_some_and(|time| time + limits::HELM_OPERATION_TIMEOUT_SECONDS >= self.change.lookups.now)
    }
}

/// Returns the namespace and the first name in `consent`, with the group and the kind of `template`.
fn parse_consent_target(consent: &Consent<'_>, template: &ObjectName) -> ObjectName {
    let mut segments = consent.object_pattern.split('/').skip(1);
    let namespace = segments.next().unwrap_or_default();
    let name = segments.next().unwrap_or_default().split('|').next().unwrap_or_default();
    ObjectName { namespace: namespace.to_owned(), name: name.to_owned(), ..template.clone() }
}
