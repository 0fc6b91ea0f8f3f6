//! Fires when an operator keeps updating an object that another tool has taken over from it.
//!
//! Needs lookups: no.
//!
//! Some operators create an object only if it is missing, and should stop updating it once another tool has written it.
//! The CloudWatch agent operator treats Prometheus' CRDs that way, and is built in. A version that keeps updating it
//! overwrites the new owner's copy. To add such an operator, see [`yields`](settings.md#an-operator-that-steps-back).
//!
//! Example: cloudwatch-writes-after-helm-adoption
//!
//! **Remediation.** Stop the operator from writing the object, or exempt its field manager. A hand-over does not apply
//! to this rule.

use crate::changeset::object_change::ObjectChange;
use crate::definitions::YieldDefinition;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::domain::requirements::{MatchPredicate, Operation, WriteSelector};
use crate::impact::Impact;
use crate::ownership::yielding::YieldedOwnership;
pub(crate) use crate::rules::list_none as list_reads;
use crate::settings::Settings;
use crate::util::text::sanitize_text;

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    let (old, _) = change.as_update()?;
    let matches_request = |yields: &YieldDefinition<'_>| {
        yields.field_manager == change.writer.field_manager && yields.kinds.iter().any(|kind| old.has_kind(kind))
    };
    let (definition, yields) = change
        .settings
        .list_tools()
        .find_map(|definition| Some((definition, definition.yields.filter(matches_request)?)))?;
    let yielded = YieldedOwnership::from_object(old, change.old_claims(), &yields)?;
    Some(Violation::new(ForeignWrite { operator_title: definition.title.to_owned(), yielded }))
}

struct ForeignWrite {
    /// The display name of the operator that should have stopped writing the object.
    operator_title: String,
    yielded: YieldedOwnership,
}

impl Facts for ForeignWrite {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let object = diagnostic.object();
        let operator = sanitize_text(&self.operator_title);
        Explanation::new(
            format!("{object} is no longer owned by its writer"),
            format!(
                "{object} {}. This update would overwrite the new owner's version.",
                self.yielded.format_message(&operator)
            ),
        )
        .with_hint("To resolve the conflict, stop writing it, or exempt the writer's field manager")
        .with_advice(&format!("To keep the new owner's version, upgrade {operator} to a version that stops writing it"))
        .with_advice("To allow the overwrite, list its field manager under exempt.fieldManagers")
    }
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let list_updates = |yields: YieldDefinition<'s>| {
        let update = WriteSelector::new(Operation::Update, [MatchPredicate::FieldManagerIs(yields.field_manager)]);
        yields.kinds.iter().map(move |kind| update.clone().with_kind(kind))
    };
    settings.list_tools().filter_map(|definition| definition.yields).flat_map(list_updates).collect()
}
