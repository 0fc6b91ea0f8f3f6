//! Yielding owners: owners that stop managing an object as soon as another writer modifies it.

use super::claims::OwnershipClaim;
use crate::definitions::YieldDefinition;
use crate::expr::{ObjectView, evaluate_condition};
use crate::model::object::Object;
use crate::util::text::{format_name_list, sanitize_text};

/// The evidence that a yielding owner no longer owns an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct YieldedOwnership {
    /// The `ownWhile` conditions that are false.
    pub unmet_conditions: Vec<String>,
    /// The other field managers of the field that `soleManagerOf` names.
    pub other_managers: Vec<String>,
    /// The title of the object's current owner, if a tool claims it.
    pub owner: Option<String>,
}

impl YieldedOwnership {
    /// Evaluates `yields` on `object`, whose claims are `claims`. Returns `None` if the yielding owner still owns it.
    pub fn from_object(
        object: &Object<'_>,
        claims: &[OwnershipClaim<'_>],
        yields: &YieldDefinition<'_>,
    ) -> Option<Self> {
        let view = ObjectView::new(object);
        let mut unmet_conditions = Vec::new();
        for &condition in yields.own_while {
            if !evaluate_condition(condition, view.scope()) {
                unmet_conditions.push(condition.to_owned());
            }
        }
        let mut other_managers = Vec::new();
        if let Some(field) = yields.sole_manager_of {
            for manager in object.list_field_managers(&[&["f:", field].concat()]) {
                if manager != yields.field_manager {
                    other_managers.push(manager.into_owned());
                }
            }
        }
        if unmet_conditions.is_empty() && other_managers.is_empty() {
            return None;
        }
        Some(YieldedOwnership {
            unmet_conditions,
            other_managers,
            owner: claims.first().map(OwnershipClaim::format_title),
        })
    }

    /// Formats the change of owner as the rest of a sentence that starts with the object's name.
    pub fn format_message(&self, previous_owner: &str) -> String {
        let mut reasons: Vec<String> =
            self.unmet_conditions.iter().take(6).map(|condition| format_unmet_condition(condition)).collect();
        if !self.other_managers.is_empty() {
            reasons.push(format_name_list(self.other_managers.iter(), 3) + " also wrote it");
        }
        let owner = self.owner.as_deref().unwrap_or("another owner");
        format!("was transferred from {} to {owner}: {}", sanitize_text(previous_owner), reasons.join("; "))
    }
}

/// Formats the negation of `condition` as an English clause.
fn format_unmet_condition(condition: &str) -> String {
    let (verb, expression) = match condition.strip_prefix('!') {
        Some(expression) => ("has", expression),
        None => ("lacks", condition),
    };
    let clause = match expression.split_once(" == ") {
        _ if expression.contains(['|', '&']) => format!("\"{condition}\" is false"),
        Some((left, right)) if right.starts_with('{') => {
            format!("its {} differs from its {}", format_field(left), format_field(right))
        }
        Some((left, value)) => format!("its {} is not {value}", format_field(left)),
        None if expression.contains(' ') => format!("\"{condition}\" is false"),
        None => format!("it {verb} the {}", format_field(expression)),
    };
    sanitize_text(&clause)
}

/// Formats a path such as `{label:app}` as `label app`.
fn format_field(path: &str) -> String {
    let path = path.trim_matches(['{', '}']);
    match path.split_once(':') {
        Some((map, key)) => [map, " ", key].concat(),
        None => path.to_owned(),
    }
}
