//! The effect of an entry of the hand-over annotation, as a verb phrase.

use crate::domain::transition::Transition;
use crate::util::text::{replace_flux_recreate_phrases, sanitize_text};

/// What an entry of the hand-over annotation allows, as the words before and after the names of the objects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Effect {
    verb: &'static str,
    suffix: String,
    /// Whether the names follow `verb`. Otherwise it is the whole phrase.
    names_objects: bool,
}

impl Effect {
    pub const DELETE: Effect = Effect::new("permanently delete");
    pub const CHANGE: Effect = Effect::new("irreversibly change");

    pub const fn new(verb: &'static str) -> Self {
        Effect { verb, suffix: String::new(), names_objects: true }
    }

    /// Returns an effect that `phrase` describes in full, without the evaluated object.
    pub const fn from_phrase(phrase: &'static str) -> Self {
        Effect { verb: phrase, suffix: String::new(), names_objects: false }
    }

    /// Returns the effect whose objects are followed by `preposition` and `owner_id`.
    pub fn with_owner(self, preposition: &str, owner_id: &str) -> Self {
        Effect { suffix: format!(" {preposition} {}", sanitize_text(owner_id)), ..self }
    }

    /// Returns the effect of a `transition` between two owners.
    pub fn from_transfer(transition: &Transition) -> Self {
        Effect::new("transfer").with_owner("to", &transition.to)
    }

    /// Returns the verb phrase with `objects` as its object.
    pub(super) fn format_phrase(&self, objects: &str) -> String {
        if !self.names_objects {
            return self.verb.to_owned();
        }
        replace_flux_recreate_phrases([self.verb, " ", objects, &self.suffix].concat())
    }
}
