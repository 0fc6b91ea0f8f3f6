//! The match condition that selects irreversible deletes. They go to a second policy, which fails closed.
//!
//! The main policy gets the negation, so a delete reaches only one of the two. An evaluation error here denies the
//! delete, so every optional field is read with `?`, and no regular expression is built from the object.

use std::collections::{BTreeMap, BTreeSet};

use ownership_guard::rules::{MatchPredicate, Operation, Rule, WriteSelector};
use ownership_guard::{DataKind, Settings};
use serde_json::json;

use crate::cel::{format_disjunction, format_disjunction_with_suffix, format_string_list};
use crate::conditions::{self, IS_NOT_TERMINATING, REQUEST_KIND, format_request_kind, translate_predicates};
use crate::consent_cel::{has_hand_over, has_undated_consent};
use crate::expression_cel::{translate_condition, translate_sufficient_condition};

/// The name of the only match condition of the policy that fails closed.
pub const NAME: &str = "cannot-be-undone";
/// The name of its negation in the main policy.
pub const NEGATION_NAME: &str = "can-be-undone";

/// Tests for a StatefulSet that owns its PVCs. The garbage collector's deletes never fail closed, so the owner's delete must.
const STATEFUL_SET_OWNS_PVCS: &str = "request.kind.kind == 'StatefulSet' && request.kind.group == 'apps' \
     && oldObject.?spec.?persistentVolumeClaimRetentionPolicy.?whenDeleted.orValue('') == 'Delete'";

/// Returns the match condition for `settings`.
pub fn build_expression(settings: &Settings<'_>) -> String {
    build_extensible_expression(settings, "", "")
}

/// Returns the main policy's condition, which excludes the deletes that `expression` selects.
pub fn build_negation(expression: &str) -> String {
    format!("request.operation != 'DELETE' || !({expression})")
}

/// Returns the match condition for `settings`. A delete must pass one kind test and one origin test; `kind_suffix` and
/// `origin_suffix` follow the last alternative of each.
pub(crate) fn build_extensible_expression(settings: &Settings<'_>, kind_suffix: &str, origin_suffix: &str) -> String {
    let mut deletes = conditions::list_write_selectors(settings);
    deletes.retain(|selector| selector.operation == Operation::Delete);
    let kind_test = format_disjunction_with_suffix(list_kind_tests(&deletes, settings), kind_suffix);
    let origin_test = format_disjunction_with_suffix(list_origin_tests(&deletes, settings), origin_suffix);
    // Kubernetes' own controllers come first, so that no property of the object can delay their deletes.
    format!(
        "!({}) && {IS_NOT_TERMINATING}\n&& {kind_test} && {origin_test}\n&& !{}",
        conditions::is_kubernetes_controller(),
        has_undated_consent(settings)
    )
}

/// Returns the tests of which one is true if deleting the object may be irreversible.
fn list_kind_tests(deletes: &[WriteSelector<'_>], settings: &Settings<'_>) -> Vec<String> {
    let mut kinds: BTreeSet<String> = BTreeSet::new();
    let mut selective_tests: BTreeSet<String> = BTreeSet::new();
    for selector in deletes {
        match selector.kind {
            Some(kind) if selector.predicates.is_empty() => drop(kinds.insert(format_request_kind(kind))),
            Some(_) => drop(selective_tests.insert(translate_selector(selector))),
            None => {}
        }
    }
    let mut no_data_tests: Vec<String> = Vec::new();
    let mut members_by_condition: BTreeMap<Option<String>, Vec<String>> = BTreeMap::new();
    for data_kind in settings.list_data_kinds() {
        // An object without data, such as a Pending PVC, must not keep Helm from cleaning up a failed install.
        let has_no_data = data_kind.unless.and_then(|unless| translate_sufficient_condition(unless, "oldObject"));
        let is_member = translate_membership(data_kind, settings);
        if data_kind.is_family() {
            members_by_condition.entry(has_no_data).or_default().push(is_member);
        } else if let Some(has_no_data) = has_no_data {
            no_data_tests.push(format!("{is_member} && {has_no_data}"));
        }
    }
    let mut tests =
        vec![format!("{REQUEST_KIND} in {} && !{}", format_string_list(kinds), format_disjunction(&no_data_tests))];
    tests.extend(selective_tests);
    for (has_no_data, members) in members_by_condition {
        let is_member = format_disjunction(&members);
        tests.push(match has_no_data {
            Some(has_no_data) => format!("{is_member} && !{has_no_data}"),
            None => is_member,
        });
    }
    tests.push(STATEFUL_SET_OWNS_PVCS.to_owned());
    tests.push(translate_predicates(&[MatchPredicate::HasStorageSpec], "oldObject"));
    tests.push(has_hand_over());
    tests
}

/// Returns CEL that is true for the deletes that `selector` selects.
fn translate_selector(selector: &WriteSelector<'_>) -> String {
    let mut tests: Vec<String> = Vec::new();
    if let Some(kind) = selector.kind {
        tests.push(format!("{REQUEST_KIND} == {}", json!(format_request_kind(kind))));
    }
    if !selector.predicates.is_empty() {
        tests.push(translate_predicates(&selector.predicates, "oldObject"));
    }
    tests.join(" && ")
}

/// Returns CEL that is true for the objects to which `data_kind` applies. A kind with an entry of its own, enabled or not,
/// is in no family of kinds with a common suffix.
fn translate_membership(data_kind: &DataKind<'_>, settings: &Settings<'_>) -> String {
    let is_selected = translate_selector(&data_kind.build_delete_selector());
    let Some(suffix) = data_kind.get_kind_suffix() else { return is_selected };
    let has_suffix = |entry: &DataKind<'_>| entry.kind.split_once('.').is_some_and(|(kind, _)| kind.ends_with(suffix));
    let excluded = list_kinds(settings, &has_suffix);
    if excluded.is_empty() {
        return is_selected;
    }
    format!("{is_selected} && !({REQUEST_KIND} in {})", format_string_list(excluded))
}

/// Returns the single kinds of the entries of `dataKinds` that `is_selected` accepts, as values of [`REQUEST_KIND`].
fn list_kinds(settings: &Settings<'_>, is_selected: &dyn Fn(&DataKind<'_>) -> bool) -> BTreeSet<String> {
    let entries = settings.list_data_kind_entries().filter(|kind| !kind.is_family() && is_selected(kind));
    entries.map(|kind| format_request_kind(kind.kind)).collect()
}

/// Returns one test for each data kind with `inUse`, for the deletes that `resource-in-use` may deny an operator.
pub(crate) fn list_usage_tests(settings: &Settings<'_>) -> BTreeSet<String> {
    let mut tests: BTreeSet<String> = BTreeSet::new();
    for data_kind in settings.list_data_kinds() {
        let Some(usage) = data_kind.in_use else { continue };
        let mut conjunction = vec![translate_membership(data_kind, settings)];
        conjunction.extend(usage.when.and_then(|when| translate_condition(when, "oldObject")));
        tests.insert(conjunction.join(" && "));
    }
    tests
}

/// Returns the kinds whose delete fails closed for every user, as values of [`REQUEST_KIND`]. The rules make no exception
/// for an operator that deletes a CRD, a Namespace or a deploy tool's resource.
pub(crate) fn list_cascading_kinds(settings: &Settings<'_>) -> BTreeSet<String> {
    let kinds = Rule::SharedDelete.list_writes(settings).into_iter().filter_map(|selector| selector.kind);
    kinds.map(format_request_kind).collect()
}

/// Returns whether `predicate` shows that a person or a deploy tool created the object or is deleting it.
pub(crate) fn is_origin_predicate(predicate: &MatchPredicate<'_>) -> bool {
    matches!(
        predicate,
        MatchPredicate::HasMarker(_) | MatchPredicate::UserEndsWith(_) | MatchPredicate::HasFieldManager(_)
    )
}

/// Returns the tests of which one is true unless an operator deletes an object of its own that cannot be in use.
fn list_origin_tests(deletes: &[WriteSelector<'_>], settings: &Settings<'_>) -> Vec<String> {
    let mut tests = vec![
        "!request.userInfo.username.startsWith('system:serviceaccount:')".to_owned(),
        format!("{REQUEST_KIND} in {}", format_string_list(list_cascading_kinds(settings))),
        format!(
            "request.kind.group.contains('.') && {} && !({REQUEST_KIND} in {})",
            translate_predicates(&[MatchPredicate::HasController], "oldObject"),
            format_string_list(
                &list_kinds(&Settings::default(), &|kind| kind.routine) | &list_kinds(settings, &|kind| kind.routine)
            ),
        ),
    ];
    tests.extend(list_usage_tests(settings));
    for selector in deletes.iter().filter(|selector| selector.kind.is_none()) {
        let mut conjunctions: Vec<&[MatchPredicate<'_>]> = vec![&selector.predicates];
        for predicate in &selector.predicates {
            if let MatchPredicate::AnyOf(alternatives) = predicate {
                conjunctions.extend(alternatives.chunks(1));
            }
        }
        for conjunction in conjunctions {
            let test = translate_predicates(conjunction, "oldObject");
            if conjunction.iter().all(is_origin_predicate) && !tests.contains(&test) {
                tests.push(test);
            }
        }
    }
    tests
}
