//! The input of the engine.

use super::actor::Actor;
use super::exemption::is_exempt;
use super::object_change::{ObjectChange, Unserved};
use super::prune::Prune;
use super::visitor::{ChangeVisitor, Traversal};
use super::{helm_release, scale, uninstall};
use crate::cascade::index::StatefulObjectIndex;
use crate::cascade::scale_down::ScaleDown;
use crate::domain::{ChangeSource, Rule};
use crate::model::object::Object;
use crate::model::request::{PropagationPolicy, Request, Requester};
use crate::ownership::helm_operation::HelmOperation;

/// The writes of one initiator, with the changes that each implies.
///
/// Creating a Helm release Secret implies the updates and deletes of that Helm run. A delete in a Helm uninstall implies
/// the other deletes of that uninstall. A write to a `scale` implies an update of its StatefulSet. Finding these takes
/// lookups, so they are produced on demand, and no further than the verdict needs.
pub struct ChangeSet<'a> {
    initiator: Requester<'a>,
    writes: Vec<Write<'a>>,
    propagation: PropagationPolicy,
    is_rendered_offline: bool,
    prune: Option<&'a Prune<'a>>,
}

/// One entry of a [`ChangeSet`].
pub enum Write<'a> {
    /// A create, which has no `old`; an update; or a delete, which has no `new`.
    Request { old: Option<Object<'a>>, new: Option<Object<'a>> },
    /// A manifest that its client cannot send, because the cluster does not serve its kind.
    Unserved { manifest: Object<'a>, reason: Unserved },
    /// The delete of the stored StatefulSet `old`, in a change that creates the StatefulSet `new`.
    Replacement { old: Object<'a>, new: Object<'a> },
    /// An object that was written earlier, as it is stored.
    Stored(Object<'a>),
}

impl<'a> ChangeSet<'a> {
    /// Returns the change set of an admission request. `propagation` is the option of a delete.
    pub(crate) fn from_request(Request { requester, old, new }: Request<'a>, propagation: PropagationPolicy) -> Self {
        ChangeSet {
            initiator: requester,
            writes: vec![Write::Request { old, new }],
            propagation,
            is_rendered_offline: false,
            prune: None,
        }
    }

    /// Returns the change set in which the rules find the faults of a stored object.
    pub(crate) fn from_stored_object(object: Object<'a>) -> Self {
        Self::from_manifests(Requester::default(), vec![Write::Stored(object)])
    }

    /// Returns the change set of the `writes` that `initiator` would make to deploy manifests. Deletes cascade in the
    /// background, as they do by default.
    pub fn from_manifests(initiator: Requester<'a>, writes: Vec<Write<'a>>) -> Self {
        ChangeSet {
            initiator,
            writes,
            propagation: PropagationPolicy::Background,
            is_rendered_offline: true,
            prune: None,
        }
    }

    /// Returns the change set with its deletes as a part of `prune`.
    pub fn with_prune(self, prune: Option<&'a Prune<'a>>) -> Self {
        ChangeSet { prune, ..self }
    }

    pub(crate) fn writes(&self) -> &[Write<'a>] {
        &self.writes
    }

    /// Passes the change that `write` makes to `visitor`, and then the changes that it implies. Exempt changes are
    /// omitted. Returns the number of objects in a Helm release Secret that could not be looked up.
    pub(crate) fn traverse(
        &self,
        write: &Write<'_>,
        index: &StatefulObjectIndex<'_>,
        visitor: &mut dyn ChangeVisitor,
    ) -> usize {
        let resolver = index.resolver;
        let is_rendered_offline = self.is_rendered_offline;
        let traversal = &mut Traversal { initiator: &self.initiator, resolver, index, is_rendered_offline, visitor };
        match write {
            Write::Request { old: Some(old), new: Some(new) } if old.has_kind(ScaleDown::SCALE_KIND) => {
                scale::visit_scale_down(old, new, traversal);
            }
            Write::Request { old, new } => return self.visit_request(old.as_ref(), new.as_ref(), traversal),
            Write::Unserved { manifest, reason } => {
                let mut change =
                    ObjectChange::from_object(ChangeSource::UnservedManifest, &self.initiator, manifest, resolver);
                change.unserved = Some(*reason);
                traversal.visit(&change);
            }
            Write::Replacement { old, new } => {
                let mut change = ObjectChange::from_object(ChangeSource::Replacement, &self.initiator, old, resolver);
                change.old = Some(old);
                change.new = Some(new);
                traversal.visit(&change);
            }
            Write::Stored(object) => {
                let source = ChangeSource::StoredObject;
                traversal.visit(&ObjectChange::from_object(source, &self.initiator, object, resolver));
            }
        }
        0
    }

    fn visit_request(
        &self,
        old: Option<&Object<'_>>,
        new: Option<&Object<'_>>,
        traversal: &mut Traversal<'_>,
    ) -> usize {
        let resolver = traversal.resolver;
        let Some(object) = new.or(old) else { return 0 };
        let mut change = ObjectChange::from_object(ChangeSource::Request, &self.initiator, object, resolver);
        change.old = old;
        change.new = new;
        change.propagation = self.propagation;
        change.prune = self.prune;
        change.is_rendered_offline = self.is_rendered_offline;
        if is_exempt(&change) {
            return 0;
        }
        let operation = if old.is_none() { HelmOperation::from_created_secret(object, resolver) } else { None };
        change.operation = operation.as_ref();
        // A release Secret that exceeds a limit may delete data unnoticed.
        resolver.lookups.audit.finish_rule(Rule::DataLoss.id(), true);

        let actor = Actor::new(&change);
        if change.is_delete() {
            uninstall::visit_deletes(&actor, traversal);
        } else {
            traversal.visitor.visit(&actor, traversal.index);
        }
        match &operation {
            Some(operation) => helm_release::visit_changes(object, operation, traversal),
            None => 0,
        }
    }
}
