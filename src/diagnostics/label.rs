//! Labels a hand-over or a consent with what it allows, as in `To permanently delete PVC shop/data`.

use std::collections::BTreeSet;

use super::diagnostic::Diagnostic;
use super::effect::Effect;
use crate::domain::consent::ConsentScope;
use crate::model::name::ObjectName;
use crate::util::text::format_name_list;

/// How many effects a label describes. Deletes come first, so they are never omitted.
const MAX_LISTED_EFFECTS: usize = 3;

/// How many objects of one effect a label names.
const MAX_LISTED_OBJECTS: usize = 2;

/// Returns the label of the annotation that resolves `diagnostics`. It names every object that the annotation destroys,
/// or their number.
pub(super) fn format_effect_label<'a>(diagnostics: impl Iterator<Item = &'a Diagnostic>) -> String {
    let mut effects: Vec<(Effect, BTreeSet<&ObjectName>)> =
        vec![(Effect::DELETE, BTreeSet::new()), (Effect::CHANGE, BTreeSet::new())];
    for diagnostic in diagnostics {
        if let Some(consent) = &diagnostic.suggested_consent {
            let effect = if consent.scope == ConsentScope::Delete { Effect::DELETE } else { Effect::CHANGE };
            let mut objects = diagnostic.facts.list_destroyed_objects();
            if objects.is_empty() {
                objects.extend(&consent.covered_objects);
            }
            add_effect(&mut effects, effect, objects);
        }
        if let Some(effect) = diagnostic.get_hand_over_effect() {
            add_effect(&mut effects, effect, vec![diagnostic.object()]);
        }
    }
    effects.retain(|(_, objects)| !objects.is_empty());
    let mut phrases: Vec<String> = Vec::new();
    for (effect, objects) in effects.iter().take(MAX_LISTED_EFFECTS) {
        let names = objects.iter().map(|object| object.format_abbreviated());
        phrases.push(effect.format_phrase(&format_name_list(names, MAX_LISTED_OBJECTS)));
    }
    if effects.len() > MAX_LISTED_EFFECTS {
        phrases.push("allow the other changes".to_owned());
    }
    ["To ", &phrases.join(", and ")].concat()
}

/// Adds `objects` to the entry of `effect`. Of the effects that no label describes, only the first is stored.
fn add_effect<'a>(effects: &mut Vec<(Effect, BTreeSet<&'a ObjectName>)>, effect: Effect, objects: Vec<&'a ObjectName>) {
    if let Some((_, known_objects)) = effects.iter_mut().find(|(known, _)| *known == effect) {
        known_objects.extend(objects);
    } else if effects.iter().filter(|(_, known_objects)| !known_objects.is_empty()).count() <= MAX_LISTED_EFFECTS {
        effects.push((effect, objects.into_iter().collect()));
    }
}
