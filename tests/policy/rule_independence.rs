//! Seeded properties: the result of a rule does not depend on the other rules, apart from the precedence in
//! `docs/rules.md`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use fastrand::Rng;
use ownership_guard::rules::Rule;
use ownership_guard::wapc::validate_in_order;
use serde_json::{Value, json};
use testkit::cases;

use crate::support::*;

/// The cases, and crosses of them in which every rule denies, so that several rules report on one object.
static INPUTS: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let deny_all: Value = Rule::all().map(|rule| (rule.id(), "deny")).collect();
    let mut inputs = cases::load_user_cases();
    for cross in cases::generate_crossovers(&mut Rng::with_seed(32), 600) {
        inputs.push(cross.with_settings(json!({"rules": deny_all})));
    }
    inputs
});

fn evaluate_in_order(case: &Case, rule_order: &[Rule]) -> Value {
    let cluster = case.build_cluster();
    let host = |operation: &str, query: &[u8]| cluster.handle_host_call(operation, query);
    serde_json::from_slice(&validate_in_order(&case.build_payload(), &host, case.get_unix_time(), rule_order)).unwrap()
}

/// Returns the rules with a diagnostic in `response`, each with the audit annotation that has it.
fn list_reporting_rules(response: &Value) -> BTreeSet<(Rule, &'static str)> {
    let mut rules = BTreeSet::new();
    for key in ["denied", "warned"] {
        let notes = response["audit_annotations"][key].as_str().unwrap_or_default();
        rules.extend(Rule::all().filter(|rule| notes.contains(&format!("[{}]", rule.id()))).map(|rule| (rule, key)));
    }
    rules
}

/// Returns whether the manual lets the action of `first` change the result of `second`.
fn has_precedence(first: Rule, second: Rule) -> bool {
    use Rule::*;
    let is_on_losses = |rule| matches!(rule, SharedDelete | DataLoss | UnconfirmedDelete | ResourceInUse | MassDelete);
    match first {
        ForeignDelete | ReleaseShared | SharedDelete | DataLoss | UnconfirmedDelete | ResourceInUse
            if is_on_losses(second) =>
        {
            true
        }
        Takeover if second == ReleaseShared => true,
        // The mutation that replaces this diagnostic is not made in a denied write.
        _ => second == HelmMarkersMissing,
    }
}

#[test]
fn rule_order_does_not_change_the_response() {
    let mut rng = Rng::with_seed(33);
    let table_order: Vec<Rule> = Rule::all().collect();
    let mut multiple_rule_count = 0;
    for case in INPUTS.iter() {
        let expected = evaluate_in_order(case, &table_order);
        multiple_rule_count += usize::from(list_reporting_rules(&expected).len() > 1);
        let mut shuffled = table_order.clone();
        rng.shuffle(&mut shuffled);
        for order in [shuffled, table_order.iter().rev().copied().collect()] {
            let actual = evaluate_in_order(case, &order);
            for field in ["accepted", "message", "warnings", "mutated_object"] {
                assert_eq!(actual[field], expected[field], "{field} of {} in the order {order:?}", case.name);
            }
        }
    }
    assert!(multiple_rule_count >= 20, "several rules reported on only {multiple_rule_count} inputs");
}

#[test]
fn disabling_a_rule_does_not_change_the_result_of_another() {
    let mut rng = Rng::with_seed(34);
    let all_rules: Vec<Rule> = Rule::all().collect();
    let mut compared_count = 0;
    for case in INPUTS.iter() {
        let before = list_reporting_rules(&case.evaluate().response);
        let mut disabled_rules: Vec<Rule> = before.iter().map(|(rule, _)| *rule).collect();
        disabled_rules.extend(rng.choice(&all_rules));
        for disabled in disabled_rules {
            let changed = case.clone().with_settings(json!({"rules": {disabled.id(): "off"}}));
            let mut expected = before.clone();
            let mut actual = list_reporting_rules(&changed.evaluate().response);
            for rules in [&mut expected, &mut actual] {
                rules.retain(|(rule, _)| *rule != disabled && !has_precedence(disabled, *rule));
            }
            compared_count += expected.len();
            assert_eq!(actual, expected, "{} without {}", case.name, disabled.id());
        }
    }
    assert!(compared_count >= 500, "only {compared_count} results were compared");
}
