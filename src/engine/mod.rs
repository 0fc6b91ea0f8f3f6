//! The pipeline: a change set, the impact of each change, the rules, then hand-overs, actions and repair.

mod evaluation;
mod evaluator;
mod repair;
mod result;
mod severity;
mod usage;

use evaluator::Evaluator;
pub use result::EvaluationResult;
pub use usage::describe_usage;

use crate::cascade::index::StatefulObjectIndex;
use crate::changeset::change_set::{ChangeSet, Write};
use crate::domain::Rule;
use crate::model::object::Object;
use crate::model::request::{PropagationPolicy, Request};
use crate::ownership::resolver::OwnerResolver;

/// Evaluates `changes`. Returns one result for each of its writes, in their order.
pub fn evaluate_changes(changes: &ChangeSet<'_>, resolver: &OwnerResolver<'_>) -> Vec<EvaluationResult> {
    evaluate_in_order(changes, resolver, &Rule::ALL)
}

/// Evaluates `changes` with the rules in `rule_order`, which has no effect on the diagnostics.
pub(crate) fn evaluate_in_order(
    changes: &ChangeSet<'_>,
    resolver: &OwnerResolver<'_>,
    rule_order: &[Rule],
) -> Vec<EvaluationResult> {
    let writes = changes.writes().iter();
    writes.map(|write| evaluate_write(changes, write, &StatefulObjectIndex::new(resolver), rule_order)).collect()
}

/// Like [`evaluate_changes`] for each of `change_sets`, but indexes the cluster's data once instead of once for each write.
pub fn evaluate_change_sets(change_sets: &[ChangeSet<'_>], resolver: &OwnerResolver<'_>) -> Vec<Vec<EvaluationResult>> {
    let index = StatefulObjectIndex::new(resolver);
    let mut results: Vec<Vec<EvaluationResult>> = Vec::new();
    for changes in change_sets {
        results.push(changes.writes().iter().map(|write| evaluate_write(changes, write, &index, &Rule::ALL)).collect());
    }
    results
}

/// Evaluates `write`, which is one of `changes`.
fn evaluate_write(
    changes: &ChangeSet<'_>,
    write: &Write<'_>,
    index: &StatefulObjectIndex<'_>,
    rule_order: &[Rule],
) -> EvaluationResult {
    let mut evaluator = Evaluator::new(&index.resolver.settings, rule_order);
    let unchecked_object_count = changes.traverse(write, index, &mut evaluator);
    EvaluationResult { unchecked_object_count, ..evaluator.finish(&index.resolver.lookups.audit) }
}

/// Evaluates the change set of one `request`. A delete cascades in the background, as it does by default.
pub fn evaluate_request(request: &Request<'_>, resolver: &OwnerResolver<'_>) -> EvaluationResult {
    let changes = ChangeSet::from_request(request.clone(), PropagationPolicy::Background);
    evaluate_changes(&changes, resolver).pop().unwrap_or_default()
}

/// Evaluates the change set of one stored `object`.
pub fn evaluate_stored_object(object: &Object<'_>, resolver: &OwnerResolver<'_>) -> EvaluationResult {
    evaluate_changes(&ChangeSet::from_stored_object(object.clone()), resolver).pop().unwrap_or_default()
}
