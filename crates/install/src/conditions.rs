//! The match condition that sends the webhook the writes that the rules declare, and no others.
//!
//! It is one expression, because the API server evaluates every condition of a list even after one is false.
//! Under `failurePolicy: Ignore` an error skips the webhook, so every optional field is read with `?`.
//! It ignores exemptions and actions, so that those can be edited in the cluster without losing a diagnostic.

use std::collections::{BTreeMap, BTreeSet};

use ownership_guard::kubernetes::{ADMIN_USERNAME, CONTROLLER_ACCOUNTS, SYSTEM_USER_PREFIXES};
use ownership_guard::rules::{MatchPredicate, Operation, Rule, WriteSelector};
use ownership_guard::{MarkerKey, Settings};
use serde_json::json;

use crate::cel::{format_conjunction, format_disjunction, format_disjunction_with_suffix, format_string_list};
use crate::expression_cel::translate_condition;

/// The name of the main policy's first match condition.
pub const NAME: &str = "may-change-an-owner";

pub(crate) const REQUEST_KIND: &str = "request.kind.kind + '.' + request.kind.group";
pub(crate) const IS_NOT_TERMINATING: &str = "!has(oldObject.metadata.deletionTimestamp)";
const FIELD_MANAGER: &str = "request.?options.?fieldManager.orValue('')";

/// Returns the match condition for `settings`.
pub fn build_expression(settings: &Settings<'_>) -> String {
    build_extensible_expression(settings, |_| String::new())
}

/// Returns the match condition for `settings`, with the result of `get_suffix` after each operation's last alternative.
pub(crate) fn build_extensible_expression(settings: &Settings<'_>, get_suffix: impl Fn(Operation) -> String) -> String {
    let selectors = list_write_selectors(settings);
    let [update, create, delete] = [Operation::Update, Operation::Create, Operation::Delete]
        .map(|operation| format_disjunction_with_suffix(list_tests(operation, &selectors), &get_suffix(operation)));
    format!(
        "!({is_controller}) && (
request.operation == 'UPDATE' ? {update} && {IS_NOT_TERMINATING}
: request.operation == 'CREATE' ? {create}
: {delete} && {IS_NOT_TERMINATING})",
        is_controller = is_kubernetes_controller()
    )
}

/// Returns the selectors of the writes that any rule needs under `settings`.
pub(crate) fn list_write_selectors<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    Rule::all().flat_map(|rule| rule.list_writes(settings)).collect()
}

/// Returns the disjunctive normal form of the conjunction of `predicates`. It contains no `AllOf` and no `AnyOf`.
pub(crate) fn list_conjunctions<'s>(predicates: &[MatchPredicate<'s>]) -> Vec<Vec<MatchPredicate<'s>>> {
    let mut conjunctions = vec![Vec::new()];
    for predicate in predicates {
        let alternatives = match predicate {
            MatchPredicate::AllOf(operands) => list_conjunctions(operands),
            MatchPredicate::AnyOf(operands) => operands.chunks(1).flat_map(list_conjunctions).collect(),
            _ => vec![vec![predicate.clone()]],
        };
        let mut extended = Vec::new();
        for conjunction in &conjunctions {
            for alternative in &alternatives {
                extended.push([&conjunction[..], alternative].concat());
            }
        }
        conjunctions = extended;
    }
    conjunctions
}

/// Returns the usernames of Kubernetes' own controllers.
pub(crate) fn list_controller_usernames() -> Vec<String> {
    let mut usernames: Vec<String> =
        CONTROLLER_ACCOUNTS.iter().map(|account| format!("system:serviceaccount:kube-system:{account}")).collect();
    usernames.push("system:kube-controller-manager".to_owned());
    usernames
}

/// Returns CEL that is true if the user is one of Kubernetes' own controllers.
pub(crate) fn is_kubernetes_controller() -> String {
    format!("request.userInfo.username in {}", format_string_list(list_controller_usernames()))
}

/// Returns the value of `request.operation` for `operation`.
pub fn get_operation_name(operation: Operation) -> &'static str {
    match operation {
        Operation::Create => "CREATE",
        Operation::Update => "UPDATE",
        Operation::Delete => "DELETE",
    }
}

/// Returns the CEL variable that a predicate reads in a request with `operation`.
pub(crate) fn get_object_variable(operation: Operation) -> &'static str {
    if operation == Operation::Delete { "oldObject" } else { "object" }
}

/// Returns the value of [`REQUEST_KIND`] for `kind`, given as `Kind.group`. A core kind gets a trailing dot.
pub(crate) fn format_request_kind(kind: &str) -> String {
    [kind, if kind.contains('.') { "" } else { "." }].concat()
}

/// Returns the alternative tests for those `selectors` that have `operation`.
fn list_tests(operation: Operation, selectors: &[WriteSelector<'_>]) -> Vec<String> {
    let mut changed_keys_by_map: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut any_kind_tests: Vec<String> = Vec::new();
    let mut kinds_by_test: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for selector in selectors.iter().filter(|selector| selector.operation == operation) {
        let test = translate_predicates(&selector.predicates, get_object_variable(operation));
        if let Some(kind) = selector.kind {
            kinds_by_test.entry(test).or_default().insert(format_request_kind(kind));
        } else if let [MatchPredicate::MarkerChanges(marker)] = selector.predicates[..] {
            let (map, key) = split_marker_key(marker);
            changed_keys_by_map.entry(map).or_default().insert(key);
        } else if !any_kind_tests.contains(&test) {
            any_kind_tests.push(test);
        }
    }
    let mut tests = Vec::new();
    for (map, keys) in changed_keys_by_map {
        // Comparing the whole map first avoids the loop for most updates.
        tests.push(format!("{} && {}{}", is_map_changed(map), format_string_list(keys), is_listed_key_changed(map)));
    }
    tests.extend(any_kind_tests);
    tests.extend(combine_kind_tests(&kinds_by_test));
    tests
}

/// Returns CEL that is true if `map`, which is `labels` or `annotations`, changes.
pub(crate) fn is_map_changed(map: &str) -> String {
    is_field_changed(&format!("metadata.?{map}"))
}

/// Returns the method call that tests whether a key of the preceding list changes in `map`.
pub(crate) fn is_listed_key_changed(map: &str) -> String {
    format!(".exists(key, {})", is_field_changed(&format!("metadata.?{map}[?key]")))
}

/// Combines the tests for particular kinds, after one membership test that excludes all other kinds.
fn combine_kind_tests(kinds_by_test: &BTreeMap<String, BTreeSet<String>>) -> Option<String> {
    if kinds_by_test.is_empty() {
        return None;
    }
    let all_kinds: BTreeSet<_> = kinds_by_test.values().flatten().collect();
    let is_any_kind = format!("{REQUEST_KIND} in {}", format_string_list(all_kinds));
    if kinds_by_test.keys().all(|test| test == "true") {
        return Some(is_any_kind);
    }
    // Every write of a listed kind evaluates all membership tests, so tests for the same kinds share one.
    let mut tests_by_kinds: BTreeMap<&BTreeSet<String>, Vec<String>> = BTreeMap::new();
    for (test, kinds) in kinds_by_test {
        tests_by_kinds.entry(kinds).or_default().push(test.clone());
    }
    let mut tests = Vec::new();
    for (kinds, kind_tests) in tests_by_kinds {
        tests.push(format!("{REQUEST_KIND} in {} && {}", format_string_list(kinds), format_disjunction(&kind_tests)));
    }
    Some(format!("{is_any_kind} && {}", format_disjunction(&tests)))
}

/// Returns CEL that is true if all `predicates` are true for the variable `object`.
pub(crate) fn translate_predicates(predicates: &[MatchPredicate<'_>], object: &str) -> String {
    format_conjunction(&translate_each_predicate(predicates, object))
}

fn translate_each_predicate(predicates: &[MatchPredicate<'_>], object: &str) -> Vec<String> {
    predicates.iter().map(|predicate| translate_predicate(predicate, object)).collect()
}

/// Returns CEL that is true if `predicate` is true for the variable `object`.
pub(crate) fn translate_predicate(predicate: &MatchPredicate<'_>, object: &str) -> String {
    match predicate {
        MatchPredicate::MarkerChanges(key) => is_field_changed(&translate_marker_path(*key)),
        MatchPredicate::FieldChanges(root) => format!("object[?{0}] != oldObject[?{0}]", json!(root)),
        MatchPredicate::PathChanges(keys) => {
            let path: String = keys.iter().map(|key| format!("[?{}]", json!(key))).collect();
            format!("object{path} != oldObject{path}")
        }
        // A condition that CEL cannot express selects every object.
        MatchPredicate::OldObjectSatisfies(condition) => {
            translate_condition(condition, "oldObject").unwrap_or_else(|| "true".to_owned())
        }
        MatchPredicate::ReferencesChange => is_field_changed("metadata.?ownerReferences"),
        MatchPredicate::HasReferences => format!("has({object}.metadata.ownerReferences)"),
        MatchPredicate::HasMarker(key) => format!("{object}.{}.hasValue()", translate_marker_path(*key)),
        MatchPredicate::LacksMarker(key) => format!("{} == ''", translate_marker_value(*key, object)),
        MatchPredicate::MarkerEquals(key, value) => {
            format!("{} == {}", translate_marker_value(*key, object), json!(value))
        }
        MatchPredicate::MarkerStartsWith(key, prefix) => {
            format!("{}.startsWith({})", translate_marker_value(*key, object), json!(prefix))
        }
        MatchPredicate::FieldManagerIs(manager) => format!("{FIELD_MANAGER} == {}", json!(manager)),
        MatchPredicate::FieldManagerStartsWith(prefix) => format!("{FIELD_MANAGER}.startsWith({})", json!(prefix)),
        MatchPredicate::UserEndsWith(suffix) => format!("request.userInfo.username.endsWith({})", json!(suffix)),
        MatchPredicate::UserIsHuman => format!(
            "[request.userInfo.username].all(user, !user.matches('^({})') || user == '{ADMIN_USERNAME}')",
            SYSTEM_USER_PREFIXES.join("|")
        ),
        // `coverage` compares this text with installed conditions, so the variable `it` cannot be renamed.
        MatchPredicate::HasFieldManager(managers) => format!(
            "{object}.metadata.?managedFields.orValue([]).exists(it, it.?manager.orValue('').matches('^({})$'))",
            managers.join("|").replace('*', ".*")
        ),
        MatchPredicate::KindIsOneOf(kinds) => format!("request.kind.kind in {}", json!(kinds)),
        MatchPredicate::KindIsNot(kind) => format!("request.kind.kind != {}", json!(kind)),
        MatchPredicate::CustomKindEndsWith(suffix) => {
            format!("(request.kind.kind.endsWith({}) && request.kind.group != '')", json!(suffix))
        }
        MatchPredicate::NameIsOneOf(names) => {
            format!(
                "{object}.metadata[?'namespace'].orValue('') + '/' + {object}.metadata.?name.orValue('') in {}",
                json!(names)
            )
        }
        MatchPredicate::HasController => {
            format!(
                "{object}.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) == true)"
            )
        }
        MatchPredicate::HasStorageSpec => format!(
            "(request.kind.group.contains('.') && has({object}.spec) && type({object}.spec) == map && has({object}.spec.storage))"
        ),
        MatchPredicate::GroupEndsWith(suffix) => format!("request.kind.group.endsWith({})", json!(suffix)),
        MatchPredicate::RemovesOrdinals => format!(
            "true in [object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(0), {}]",
            is_field_changed("?spec.?ordinals")
        ),
        MatchPredicate::AllOf(operands) => translate_predicates(operands, object),
        MatchPredicate::AnyOf(operands) => format_disjunction(&translate_each_predicate(operands, object)),
    }
}

/// Returns the name of the metadata map that contains `marker`, and the key in that map.
pub(crate) fn split_marker_key(marker: MarkerKey<'_>) -> (&'static str, &str) {
    match marker {
        MarkerKey::Label(key) => ("labels", key),
        MarkerKey::Annotation(key) => ("annotations", key),
    }
}

/// Returns CEL for the value of `marker` in the variable `object`, which is `''` if absent.
pub(crate) fn translate_marker_value(marker: MarkerKey<'_>, object: &str) -> String {
    format!("{object}.{}.orValue('')", translate_marker_path(marker))
}

fn translate_marker_path(marker: MarkerKey<'_>) -> String {
    let (map, key) = split_marker_key(marker);
    format!("metadata.?{map}[?{}]", json!(key))
}

fn is_field_changed(path: &str) -> String {
    format!("object.{path} != oldObject.{path}")
}
