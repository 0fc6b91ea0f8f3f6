//! Derives what each kind of settings entry adds to the default conditions and grants, as data for the chart.
//!
//! It runs the rules' `writes` and `reads` on each probe of `chart_probes`, subtracts the result for the baseline, and
//! replaces the sentinels with placeholders. `templates/_expansions.tpl` substitutes the user's values.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use ownership_guard::Settings;
use ownership_guard::rules::{MatchPredicate, Operation, WriteSelector, list_all_reads};
use serde::Serialize;
use serde_json::{Value, json};

use crate::cel::format_conjunction;
use crate::chart_probes::{Probe, SENTINELS, UNKNOWN, Variable, list_probes};
use crate::conditions::{self, REQUEST_KIND};
use crate::fail_closed;

/// The extension point for the kind tests of the condition that fails closed. Each operation's name is one too.
pub(crate) const FAIL_CLOSED_KINDS: &str = "failClosedKinds";
/// The extension point for the origin tests of the condition that fails closed.
pub(crate) const FAIL_CLOSED_ORIGINS: &str = "failClosedOrigins";

/// The tests and grants that the chart adds for each combination of the values of `variables`.
#[derive(Serialize)]
pub(crate) struct Expansion {
    variables: Vec<Variable>,
    /// More alternatives, by extension point.
    tests: BTreeMap<&'static str, BTreeSet<String>>,
    grants: Vec<Value>,
}

/// Returns the text that the chart replaces with the value of the variable or extension point `name`.
pub(crate) fn format_placeholder(name: &str) -> String {
    format!("@@{name}@@")
}

pub(crate) fn build_expansions() -> Result<Vec<Expansion>> {
    let mut expansions = Vec::new();
    for probe in list_probes() {
        expansions.push(build_expansion(&probe).with_context(|| format!("probe {}: {}", probe.key, probe.entry))?);
    }
    Ok(expansions)
}

/// Returns the keys of the settings on which `expansions` make the match conditions depend.
pub(crate) fn list_condition_keys(expansions: &[Expansion]) -> BTreeSet<&'static str> {
    let probes = list_probes().into_iter().zip(expansions);
    probes.filter(|(_, expansion)| !expansion.tests.is_empty()).map(|(probe, _)| probe.key).collect()
}

fn build_expansion(probe: &Probe) -> Result<Expansion> {
    let settings_json = json!({probe.key: [probe.entry]}).to_string();
    let baseline_json = json!({probe.key: Vec::from_iter(&probe.baseline_entry)}).to_string();
    let settings = Settings::parse(settings_json.as_bytes())?;
    let baseline = Settings::parse(baseline_json.as_bytes())?;

    let mut tests: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (extension_point, test) in list_added_tests(&settings, &baseline) {
        let template = insert_placeholders(&test, probe).with_context(|| format!("no variable is bound for {test}"))?;
        tests.entry(extension_point).or_default().insert(template);
    }

    let mut grants = Vec::new();
    let baseline_reads = list_all_reads(&baseline);
    for read in list_all_reads(&settings) {
        if read.is_for_evaluated_object() || baseline_reads.contains(&read) {
            continue;
        }
        let grant = json!({"apiVersion": read.api_version, "kind": read.kind, "listed": read.is_listed});
        // A kind without a sentinel may be in the baseline with other fields.
        let is_in_baseline = baseline_reads.iter().any(|other| {
            other.api_version == read.api_version && other.kind == read.kind && other.is_listed >= read.is_listed
        });
        // A grant with an unbound variable belongs to another probe of the same entry.
        if !is_in_baseline && let Some(template) = insert_placeholders(&grant.to_string(), probe) {
            let template: Value = serde_json::from_str(&template)?;
            if !grants.contains(&template) {
                grants.push(template);
            }
        }
    }
    ensure!(!tests.is_empty() || !grants.is_empty(), "it adds neither a test nor a grant");
    Ok(Expansion { variables: probe.variables.clone(), tests, grants })
}

/// Returns `text` with a placeholder for each sentinel, or `None` if `probe` has no variable for one of them.
fn insert_placeholders(text: &str, probe: &Probe) -> Option<String> {
    let mut template = text.to_owned();
    for (sentinel, name) in SENTINELS {
        if template.contains(sentinel) && !probe.variables.iter().any(|variable| variable.name == name) {
            return None;
        }
        template = template.replace(sentinel, &format_placeholder(name));
    }
    if template.contains(UNKNOWN) { None } else { Some(template) }
}

/// Returns tests, each with its extension point, that are true for at least the writes that `settings` need and
/// `baseline` does not.
fn list_added_tests(settings: &Settings<'_>, baseline: &Settings<'_>) -> Vec<(&'static str, String)> {
    let mut tests = Vec::new();
    let baseline_selectors = list_conjunctive_selectors(baseline);
    for selector in list_conjunctive_selectors(settings) {
        if baseline_selectors.contains(&selector) {
            continue;
        }
        // Which fields of a kind matter depends on the entry's expressions, so the test selects the whole kind.
        let test = match selector.kind {
            Some(kind) => is_request_kind(&conditions::format_request_kind(kind)),
            None => translate_widened(&selector.predicates, selector.operation),
        };
        tests.push((conditions::get_operation_name(selector.operation), test.clone()));
        if selector.operation != Operation::Delete {
            continue;
        }
        if selector.kind.is_some() || selector.predicates.iter().any(is_family_predicate) {
            tests.push((FAIL_CLOSED_KINDS, test));
        } else {
            let mut origin_predicates = selector.predicates;
            origin_predicates.retain(fail_closed::is_origin_predicate);
            tests.push((FAIL_CLOSED_ORIGINS, translate_widened(&origin_predicates, Operation::Delete)));
        }
    }
    for kind in fail_closed::list_cascading_kinds(settings).difference(&fail_closed::list_cascading_kinds(baseline)) {
        tests.push((FAIL_CLOSED_ORIGINS, is_request_kind(kind)));
    }
    for test in fail_closed::list_usage_tests(settings).difference(&fail_closed::list_usage_tests(baseline)) {
        tests.push((FAIL_CLOSED_ORIGINS, test.clone()));
    }
    tests
}

/// Returns the write selectors for `settings`, split so that none has an `AnyOf` or an `AllOf`.
fn list_conjunctive_selectors<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let mut selectors = Vec::new();
    for selector in conditions::list_write_selectors(settings) {
        for conjunction in conditions::list_conjunctions(&selector.predicates) {
            selectors.push(WriteSelector {
                operation: selector.operation,
                kind: selector.kind,
                predicates: conjunction,
            });
        }
    }
    selectors
}

fn is_request_kind(request_kind: &str) -> String {
    format!("{REQUEST_KIND} in {}", json!([request_kind]))
}

fn is_family_predicate(predicate: &MatchPredicate<'_>) -> bool {
    matches!(
        predicate,
        MatchPredicate::GroupEndsWith(_) | MatchPredicate::KindIsOneOf(_) | MatchPredicate::CustomKindEndsWith(_)
    )
}

/// Returns CEL that is true whenever all `predicates` are, for any value of [`UNKNOWN`].
fn translate_widened(predicates: &[MatchPredicate<'_>], operation: Operation) -> String {
    let mut tests = Vec::new();
    for predicate in predicates {
        let test = conditions::translate_predicate(predicate, conditions::get_object_variable(operation));
        if !test.contains(UNKNOWN) {
            tests.push(test);
        } else if let MatchPredicate::MarkerChanges(marker) = predicate {
            tests.push(conditions::is_map_changed(conditions::split_marker_key(*marker).0));
        }
    }
    format_conjunction(&tests)
}
