//! The result of a rule: the `Violation` that it reports, and the `Diagnostic` that the engine builds from that.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, OnceLock};

use super::effect::Effect;
use super::explanation::Explanation;
use super::rule_id::RuleId;
use crate::domain::consent::{ConsentScope, suggest_consents};
use crate::domain::transition::Transition;
use crate::domain::{Action, EvaluationMode};
use crate::model::name::ObjectName;
use crate::ownership::claims::OwnershipClaim;

/// The rule-specific data of a violation. It is rendered as text only if the diagnostic is shown.
pub(crate) trait Facts: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Renders the text and the remediations of `diagnostic`.
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation;

    /// Returns what the hand-over `transition` allows. It is not called for a consent.
    fn get_hand_over_effect(&self, transition: &Transition) -> Effect {
        Effect::from_transfer(transition)
    }

    /// Returns the objects that the violation reports as destroyed. If there are none, the label of its consent names the
    /// objects that the consent covers.
    fn list_destroyed_objects(&self) -> Vec<&ObjectName> {
        Vec::new()
    }

    /// Returns whether the object is likely to be in Git, even if no ownership claim says so.
    fn is_in_git(&self) -> bool {
        false
    }

    /// Returns the previous owner, if its other objects are likely to need the same hand-over.
    fn previous_owner(&self) -> Option<&OwnerName> {
        None
    }
}

impl std::fmt::Debug for dyn Facts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Facts")
    }
}

/// The result of one rule on one object. The policy and the plugin share this type.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: RuleId,
    /// Either `Deny` or `Warn`.
    pub action: Action,
    /// The hand-over that would resolve the diagnostic.
    pub transition: Option<Transition>,
    /// The consent that would resolve the diagnostic, if it reports a delete.
    pub(crate) suggested_consent: Option<SuggestedConsent>,
    /// Whether the diagnostic is a warning regardless of the settings, so that it needs no hand-over.
    pub(crate) is_warning_only: bool,
    pub(crate) subject: Arc<Subject>,
    /// A key that is equal in diagnostics that report the same fault on different objects.
    pub(crate) cause: Option<String>,
    pub(crate) facts: Arc<dyn Facts>,
    /// The object that gets the hand-over annotation, if the subject does not exist yet.
    pub(crate) annotation_target: Option<ObjectName>,
    pub(crate) mode: EvaluationMode,
    /// Whether a lookup has confirmed that the owner exists.
    pub(crate) is_owner_confirmed: bool,
    /// The cached result of `facts.explain`. The policy renders only the diagnostics that it shows.
    pub(crate) explanation: OnceLock<Explanation>,
}

impl Diagnostic {
    /// Creates a diagnostic on the stored object `object` from a `message` that is already rendered.
    pub fn from_message(rule: RuleId, action: Action, object: ObjectName, message: String) -> Self {
        let subject = Subject {
            name: object,
            applied_transitions: Vec::new(),
            is_from_git: false,
            owner_id: None,
            is_denied: action == Action::Deny,
        };
        Diagnostic {
            rule,
            action,
            transition: None,
            suggested_consent: None,
            is_warning_only: false,
            subject: Arc::new(subject),
            cause: None,
            facts: Arc::new(RenderedMessage(message)),
            annotation_target: None,
            mode: EvaluationMode::Stored,
            is_owner_confirmed: false,
            explanation: OnceLock::new(),
        }
    }

    /// Returns the text and the remediations. They are rendered on the first call.
    pub fn explanation(&self) -> &Explanation {
        self.explanation.get_or_init(|| self.facts.explain(self))
    }

    /// Applies `edit` to the explanation, after rendering it if necessary.
    pub fn edit_explanation(&mut self, edit: impl FnOnce(&mut Explanation)) {
        let mut explanation = self.explanation.take().unwrap_or_else(|| self.facts.explain(self));
        edit(&mut explanation);
        self.explanation = OnceLock::from(explanation);
    }

    /// Returns the name of the object that the diagnostic is on.
    pub fn object(&self) -> &ObjectName {
        &self.subject.name
    }

    /// Returns a key that is equal in diagnostics of one rule that report the same fault on different objects.
    pub fn cause(&self) -> Option<&str> {
        self.cause.as_deref()
    }

    /// Returns the object that gets the hand-over annotation.
    pub(super) fn get_annotation_target(&self) -> &ObjectName {
        self.annotation_target.as_ref().unwrap_or(self.object())
    }

    /// Returns what the hand-over allows, or `None` if the diagnostic has none or only a consent.
    pub(super) fn get_hand_over_effect(&self) -> Option<Effect> {
        let transition = self.transition.as_ref().filter(|transition| !transition.is_consent())?;
        Some(self.facts.get_hand_over_effect(transition))
    }

    /// Returns the sentence that says why an existing consent does not apply.
    pub fn get_consent_rejection(&self) -> Option<&str> {
        self.suggested_consent.as_ref()?.rejection_reason.as_deref()
    }

    /// Returns whether the object is likely to have a manifest in Git.
    pub(super) fn has_git_manifest(&self) -> bool {
        self.subject.is_from_git || self.facts.is_in_git()
    }

    /// Returns whether the object will be stored with the fault, under a name that a command can use.
    pub(crate) fn is_object_persisted(&self) -> bool {
        (self.mode == EvaluationMode::Stored || !self.subject.is_denied) && !self.object().name.ends_with('*')
    }
}

/// The facts of a diagnostic that was created from its message.
struct RenderedMessage(String);

impl Facts for RenderedMessage {
    fn explain(&self, _: &Diagnostic) -> Explanation {
        Explanation { summary: self.0.clone(), detail: self.0.clone(), ..Explanation::default() }
    }
}

/// The consent that would allow a delete.
#[derive(Clone, Debug)]
pub(crate) struct SuggestedConsent {
    pub scope: ConsentScope,
    /// The objects whose deletion or change the consent allows.
    pub covered_objects: Vec<ObjectName>,
    /// The current Unix time, from which the expiry is computed.
    pub now: i64,
    /// The consent excludes objects created at or after this time.
    pub created_before: i64,
    /// The objects that the `kubectl annotate` command annotates.
    pub command_target: AnnotationTarget,
    /// The owner whose manifest remains in Git, and so can carry the consent.
    pub manifest_target: Option<AnnotationTarget>,
    /// A sentence that says why an existing consent does not apply.
    pub rejection_reason: Option<String>,
}

/// Returns the annotation entries that cover all objects of `consents`.
pub(crate) fn merge_consents(consents: &[&SuggestedConsent]) -> Vec<Transition> {
    let mut entries: Vec<Transition> = Vec::new();
    for scope in [ConsentScope::Delete, ConsentScope::Change] {
        let in_scope = consents.iter().filter(|consent| consent.scope == scope);
        if let Some(newest) = in_scope.clone().max_by_key(|consent| consent.created_before) {
            let objects: Vec<&ObjectName> = in_scope.flat_map(|consent| &consent.covered_objects).collect();
            entries.extend(suggest_consents(&objects, scope, newest.now, newest.created_before));
        }
    }
    entries
}

/// The objects on which a consent is to be set.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AnnotationTarget {
    pub objects: Vec<ObjectName>,
    /// The existing entries of the annotation, which the new value must preserve.
    pub preserved_entries: Vec<Transition>,
    /// Whether a GitOps tool still applies the objects.
    pub is_reconciled: bool,
}

/// The data that all diagnostics of one object share.
#[derive(Debug)]
pub(crate) struct Subject {
    pub name: ObjectName,
    /// The transitions in the object's annotation that have resolved other violations.
    pub applied_transitions: Vec<Transition>,
    /// Whether a tool that deploys from Git claims the object.
    pub is_from_git: bool,
    /// The id of the object's first owner.
    pub owner_id: Option<String>,
    /// Whether one of the diagnostics is a denial, so that the write does not happen.
    pub is_denied: bool,
}

/// A rule's result, before the engine applies hand-overs and the configured action.
pub(crate) struct Violation<'a> {
    pub facts: Arc<dyn Facts>,
    /// See [`Diagnostic::cause`].
    pub cause: Option<String>,
    /// The hand-over that resolves the violation.
    pub transition: Option<Transition>,
    /// The consent that resolves the violation, if it reports a delete.
    pub suggested_consent: Option<SuggestedConsent>,
    /// The claims that the violation depends on. It is dropped if the owner of any of them no longer exists.
    pub required_claims: Vec<OwnershipClaim<'a>>,
    /// The reason why the violation is a warning even if the rule's action is `Deny`.
    pub downgrade_reason: Option<&'static str>,
    /// Whether it only reports a kind that is not granted. A denial by `resource-in-use` replaces it.
    pub is_missing_grant: bool,
    /// Whether it remains a denial even if that fails a Helm operation, because the operation would do greater harm.
    pub may_fail_helm_operation: bool,
    /// The object that gets the hand-over annotation, if the evaluated object does not exist yet.
    pub annotation_target: Option<ObjectName>,
}

impl<'a> Violation<'a> {
    pub fn new(facts: impl Facts + 'static) -> Self {
        Violation {
            facts: Arc::new(facts),
            cause: None,
            transition: None,
            suggested_consent: None,
            required_claims: Vec::new(),
            downgrade_reason: None,
            is_missing_grant: false,
            may_fail_helm_operation: false,
            annotation_target: None,
        }
    }

    /// Sets the hand-over `from -> to` as the transition that resolves the violation.
    pub fn with_transition(self, from: &str, to: &str) -> Self {
        Violation { transition: Some(Transition::new(from, to)), ..self }
    }

    /// Makes the violation depend on the existence of the owner that `claim` names.
    pub fn with_required_claim(mut self, claim: &OwnershipClaim<'a>) -> Self {
        self.required_claims.push(claim.clone());
        self
    }
}

/// An owner, as a diagnostic stores it. It is displayed like `Helm release shop/web`.
#[derive(Clone, Debug)]
pub(crate) struct OwnerName {
    pub tool: String,
    pub identity: String,
    pub id: String,
    title: String,
}

impl From<&OwnershipClaim<'_>> for OwnerName {
    fn from(claim: &OwnershipClaim<'_>) -> Self {
        let OwnershipClaim { definition, identity, id } = claim.clone();
        OwnerName { tool: definition.tool.to_owned(), identity, id, title: claim.format_title() }
    }
}

impl std::fmt::Display for OwnerName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.title)
    }
}
