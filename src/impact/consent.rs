//! Checks whether an annotation or the settings consent to a delete or to a destructive update.
//!
//! A dated consent may annotate any object of the chain from the topmost owner down to the lost object, and may name
//! any deleted object of that chain. `<owner id> -> deleted` and `uid:<uid> -> deleted` annotate a deleted object, and
//! never expire.

use crate::changeset::actor::Actor;
use crate::domain::consent::{Consent, ConsentScope};
use crate::domain::transition::{self, ANNOTATION, DELETED, NONE, Transition, UID_PREFIX};
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::claims::list_claims;
use crate::ownership::hand_over::{DeclaredTransitions, is_allowed};
use crate::ownership::resolver::OwnerResolver;
use crate::util::audit::AuditKey;
use crate::util::text::sanitize_text;
use crate::util::time::format_time;

/// Returns whether a transition to `deleted` is allowed for `object`, and notes that transition in the audit log.
fn has_permanent_consent(object: &Object<'_>, resolver: &OwnerResolver<'_>) -> bool {
    let Some(transition) = find_delete_transition(object, resolver) else { return false };
    resolver.lookups.audit.add_note(AuditKey::HandOver, &transition.to_string());
    true
}

/// Returns the allowed transition to `deleted` from an owner of `object`, or else from its uid.
fn find_delete_transition(object: &Object<'_>, resolver: &OwnerResolver<'_>) -> Option<Transition> {
    let settings = &resolver.settings;
    if !object.annotations.has_value(ANNOTATION) && settings.hand_overs.is_empty() {
        return None;
    }
    let mut owner_ids: Vec<String> = list_claims(object, settings).into_iter().map(|claim| claim.id).collect();
    let is_unclaimed = owner_ids.is_empty();
    for controller in object.iter_controller_references() {
        owner_ids.push(transition::format_id("controller", &controller.format_identity()));
    }
    if is_unclaimed {
        owner_ids.push(NONE.into());
    }
    for owner_id in &owner_ids {
        let by_owner_id = Transition::new(owner_id, DELETED);
        if is_allowed(&by_owner_id, object, settings) {
            return Some(by_owner_id);
        }
    }
    // The patterns in `handOvers` are for owner ids, so only the annotation can state a uid.
    let by_uid = Transition::new(&transition::format_id(UID_PREFIX, &object.uid), DELETED);
    DeclaredTransitions::from_objects(std::iter::once(object)).contains(&by_uid).then_some(by_uid)
}

/// The dated consents along an ownership chain, and the objects of that chain that are deleted.
struct ConsentChain<'c> {
    scope: ConsentScope,
    /// The name of each annotated object, with the value of its hand-over annotation.
    annotations: Vec<(&'c ObjectName, String)>,
    /// The object to which the consent must apply comes first.
    deleted_objects: Vec<&'c ObjectSnapshot>,
}

impl<'c> ConsentChain<'c> {
    /// Collects the annotations on `path`, which leads from an object up to the object of the request.
    fn from_path(path: &[&'c ObjectSnapshot], scope: ConsentScope, actor: &Actor<'_, '_>) -> Self {
        let mut annotations = Vec::new();
        for &object in path {
            if let Some(value) = object.to_object().annotations.get(ANNOTATION) {
                annotations.push((object.name(), value.into_owned()));
            }
        }
        // An update may add the consent in the same request.
        if let Some(new) = actor.change.new
            && let Some(value) = new.annotations.get(ANNOTATION)
            && let Some(&root) = path.last()
        {
            annotations.push((root.name(), value.into_owned()));
        }
        ConsentChain { scope, annotations, deleted_objects: path.to_vec() }
    }

    /// Extends the chain by the ancestors of the request's object, which requires lookups.
    fn with_ancestors(mut self, actor: &'c Actor<'_, '_>) -> Self {
        for ancestor in actor.ancestors() {
            self.annotations.push((ancestor.object.name(), ancestor.hand_overs.clone()));
            if ancestor.is_terminating && self.scope == ConsentScope::Delete {
                self.deleted_objects.push(&ancestor.object);
            }
        }
        self
    }

    /// Returns each consent with the name of the object that it annotates.
    fn parse_consents(&self) -> impl Iterator<Item = (&ObjectName, Consent<'_>)> {
        self.annotations
            .iter()
            .flat_map(|(name, value)| Consent::parse_all(value, self.scope).map(|consent| (*name, consent)))
    }

    fn is_named_by(&self, consent: &Consent<'_>) -> bool {
        self.deleted_objects.iter().any(|object| consent.matches(object.name()))
    }

    /// Returns whether `consent` names an object of the chain, and both that object and the first satisfy its bound on
    /// the creation time. An unknown creation time satisfies it.
    fn is_covered_by(&self, consent: &Consent<'_>) -> bool {
        let bound = consent.get_creation_bound();
        let is_within_bound =
            |object: &ObjectSnapshot| bound.is_none() || object.to_object().get_creation_time() < bound;
        self.deleted_objects.iter().any(|object| consent.matches(object.name()) && is_within_bound(object))
            && self.deleted_objects.first().is_some_and(|first| is_within_bound(first))
    }

    /// Returns whether a valid consent covers the chain, and notes that consent in the audit log.
    fn has_valid_consent(&self, resolver: &OwnerResolver<'_>) -> bool {
        for (_, consent) in self.parse_consents() {
            if self.is_covered_by(&consent) && consent.get_invalidity_reason(resolver.lookups.now).is_none() {
                resolver.lookups.audit.add_note(AuditKey::HandOver, &consent.to_string());
                return true;
            }
        }
        false
    }

    /// Returns the annotated object of the most relevant consent that does not apply, and the reason.
    fn find_inapplicable_consent(&self, now: i64) -> Option<(&ObjectName, String)> {
        let mut for_other_object = None;
        for (annotated, consent) in self.parse_consents() {
            match (self.is_named_by(&consent), consent.get_invalidity_reason(now), consent.get_creation_bound()) {
                (true, Some(reason), _) => return Some((annotated, reason)),
                (true, None, Some(bound)) if !self.is_covered_by(&consent) => {
                    return Some((annotated, ["covers only objects created before ", &format_time(bound)].concat()));
                }
                (false, None, _) if for_other_object.is_none() => {
                    let reason =
                        ["is for ", &sanitize_text(consent.object_pattern), ", which does not match this request"]
                            .concat();
                    for_other_object = Some((annotated, reason));
                }
                _ => {}
            }
        }
        for_other_object
    }
}

/// Returns whether a consent covers the delete of the first object of `path`. The ancestors are looked up last.
pub fn has_consent(path: &[&ObjectSnapshot], actor: &Actor<'_, '_>) -> bool {
    let resolver = actor.change.resolver;
    if path.iter().any(|object| has_permanent_consent(&object.to_object(), resolver)) {
        return true;
    }
    if has_dated_consent(path, ConsentScope::Delete, actor) {
        return true;
    }
    actor.ancestors().iter().filter(|ancestor| ancestor.is_terminating).any(|ancestor| {
        let object = ancestor.object.to_object();
        object.is_terminating && has_permanent_consent(&object, resolver)
    })
}

/// Returns whether a valid consent with `scope` covers the first object of `path`. The ancestors are looked up last.
pub fn has_dated_consent(path: &[&ObjectSnapshot], scope: ConsentScope, actor: &Actor<'_, '_>) -> bool {
    let resolver = actor.change.resolver;
    let chain = ConsentChain::from_path(path, scope, actor);
    chain.has_valid_consent(resolver) || chain.with_ancestors(actor).has_valid_consent(resolver)
}

/// Returns a sentence that explains why the most relevant consent on `path` or its ancestors does not apply.
pub fn explain_inapplicable_consent(
    path: &[&ObjectSnapshot],
    scope: ConsentScope,
    actor: &Actor<'_, '_>,
) -> Option<String> {
    let chain = ConsentChain::from_path(path, scope, actor).with_ancestors(actor);
    let (annotated, reason) = chain.find_inapplicable_consent(actor.change.lookups.now)?;
    if path.last().is_some_and(|root| root.name() == annotated) {
        Some(format!("Its consent {reason}."))
    } else {
        Some(format!("The consent on {annotated} {reason}."))
    }
}
