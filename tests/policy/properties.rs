//! Seeded property tests. Inputs are the cases, and combinations in which one request gets the metadata of another.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;

use fastrand::Rng;
use ownership_guard::rules::Rule;
use serde_json::{Value, json};
use testkit::cases;

use crate::support::*;

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let mut rng = Rng::with_seed(2);
    let mut writes: Vec<Case> = cases::load_user_cases();
    for write in cases::generate_crossovers(&mut rng, 800) {
        writes.push(if rng.bool() { set_all_rules_to_deny(write) } else { write });
    }
    writes
});

fn set_all_rules_to_deny(write: Case) -> Case {
    write.with_settings(json!({"rules": Rule::all().map(|rule| (rule.id(), "deny")).collect::<Value>()}))
}

fn assert_exercised(count: usize, minimum: usize) {
    assert!(count >= minimum, "the property was tried on only {count} inputs");
}

#[test]
fn update_that_changes_nothing_is_denied_only_by_foreign_write() {
    for write in CASES.iter() {
        for object in
            ["object", "oldObject"].map(|side| &write.request[side]).into_iter().filter(|object| !object.is_null())
        {
            let mut unchanged =
                set_all_rules_to_deny(write.clone()).with_settings(json!({"rules": {"foreign-write": "off"}}));
            unchanged.request["operation"] = "UPDATE".into();
            (unchanged.request["object"], unchanged.request["oldObject"]) = (object.clone(), object.clone());
            assert_eq!(unchanged.evaluate().message(), "");
        }
    }
}

/// Serializes `value` with its keys and unordered lists shuffled, and some characters of keys as Unicode escapes.
fn serialize_shuffled(value: &Value, key: &str, rng: &mut Rng) -> String {
    let (open, mut members, close): (_, Vec<String>, _) = match value {
        Value::Array(items) => ('[', items.iter().map(|item| serialize_shuffled(item, "", rng)).collect(), ']'),
        Value::Object(map) => {
            let member = |(key, value): (&String, &Value)| {
                let escape = |c: char| {
                    if rng.u8(..8) == 0 || "\"\\".contains(c) { format!("\\u{:04x}", c as u32) } else { c.into() }
                };
                format!("\"{}\" : {}", key.chars().map(escape).collect::<String>(), serialize_shuffled(value, key, rng))
            };
            ('{', map.iter().map(member).collect(), '}')
        }
        scalar => return scalar.to_string(),
    };
    let unordered = [
        "ownerReferences",
        "managedFields",
        "applications",
        "helmCharts",
        "history",
        "entries",
        "resources",
        "conditions",
    ];
    if value.is_object() || unordered.contains(&key) {
        rng.shuffle(&mut members);
    }
    format!("{open}{}{close}", members.join(", "))
}

#[test]
fn order_and_escapes_never_change_a_verdict() {
    let mut rng = Rng::with_seed(3);
    for write in CASES.iter() {
        let reformatted = serialize_shuffled(&serde_json::from_slice(&write.build_payload()).unwrap(), "", &mut rng);
        let (before, after) = (write.evaluate(), write.evaluate_payload(reformatted.as_bytes(), |_| None));
        assert_eq!(
            (before.get_verdict(), before.list_hand_over_values()),
            (after.get_verdict(), after.list_hand_over_values()),
            "{reformatted}"
        );
        assert_eq!(before.response["mutated_object"].is_null(), after.response["mutated_object"].is_null());
    }
}

#[test]
fn printed_hand_over_allows_its_own_transitions_and_no_others() {
    let mut verdicts = Vec::new();
    for write in CASES.iter().filter(|write| write.request["operation"] != "CREATE").cloned().map(set_all_rules_to_deny)
    {
        let outcome = write.evaluate();
        let [printed] = &outcome.list_hand_over_values()[..] else { continue };
        // The other deletes of an uninstall repeat the denial of another object.
        if outcome.warnings().is_empty() {
            continue;
        }
        // The other deletes of a mass delete need the consent for its workloads, which goes on their owner.
        if outcome.get_verdict() == "deny mass-delete" && !printed.contains(write.request.get_str("/kind/kind")) {
            continue;
        }
        assert_eq!(write.clone().with_hand_over(printed).evaluate().list_hand_over_values(), [""; 0], "{printed}");

        let transitions: Vec<(&str, &str)> = printed.split(", ").map(|text| text.split_once(" -> ").unwrap()).collect();
        for altered in ["TO -> FROM", "FROM -> TOx", "FROMx -> TO", "* -> *"] {
            let mut others: Vec<String> =
                transitions.iter().map(|(from, to)| altered.replace("TO", to).replace("FROM", from)).collect();
            if altered == "FROMx -> TO" {
                others = others.iter().map(|other| other.replace('|', "x|")).collect();
            }
            // Two release resources may name each other in either order.
            let is_swap = outcome.get_verdict() == "deny release-shared" && altered == "TO -> FROM"
                || others.iter().any(|other| printed.split(", ").any(|own| own == other));
            let had_hand_over = write.request["oldObject"]["metadata"]["annotations"][HAND_OVER].is_string();
            assert!(
                is_swap || had_hand_over || write.clone().with_hand_over(&others.join(",")).evaluate().is_denied(),
                "{others:?}"
            );
        }
        verdicts.push(outcome.get_verdict());
    }
    let expected_rules = [
        "takeover",
        "gitops-move",
        "helm-markers-removed",
        "helm-disowned",
        "foreign-delete",
        "controller-takeover",
        "release-move",
        "shared-delete",
        "data-loss",
        "unconfirmed-delete",
        "resource-in-use",
        "mass-delete",
    ];
    for rule in expected_rules {
        assert!(verdicts.contains(&format!("deny {rule}")), "{rule} was not tried");
    }
}

#[test]
fn failed_lookup_causes_no_denial_with_the_loss_rules_off() {
    let rng = RefCell::new(Rng::with_seed(4));
    let mut denial_count = 0;
    for write in CASES.iter().filter(|write| write.objects.is_some()).cloned().map(set_all_rules_to_deny) {
        let write = write.with_settings(json!({"rules": {"shared-delete": "off", "data-loss": "off", "unconfirmed-delete": "off", "resource-in-use": "off"}, "overrides": null}));
        let denied_without = write.clone().with_settings(json!({"lookups": false})).evaluate().is_denied();
        for outcome in [write.evaluate_with_interceptor(fail_lookup), write.evaluate_with_interceptor(deny_lookup)] {
            assert_eq!(outcome.is_denied(), denied_without, "{}: {}", outcome.message(), write.request);
        }
        // If only some lookups fail, the successful ones must justify any denial.
        let is_justified = denied_without || write.evaluate().is_denied();
        for _ in 0..8 {
            let outcome =
                write.evaluate_with_interceptor(
                    |query| if rng.borrow_mut().u8(..3) == 0 { fail_lookup(query) } else { None },
                );
            assert!(
                is_justified || !outcome.is_denied(),
                "{}\n{:?}",
                outcome.message(),
                outcome.response["audit_annotations"]
            );
            denial_count += usize::from(outcome.is_denied());
        }
    }
    assert_exercised(denial_count, 100);
}

#[test]
fn single_failed_lookup_never_allows_a_loss() {
    let is_loss_denial = |outcome: &CaseResult| {
        ["[data-loss]", "[shared-delete]", "[unconfirmed-delete]"]
            .iter()
            .any(|rule| outcome.get_audit_annotation("denied").contains(rule))
    };
    let mut checked_count = 0;
    for write in CASES.iter().filter(|write| write.objects.is_some()) {
        let baseline = write.evaluate();
        if !is_loss_denial(&baseline) {
            continue;
        }
        for index in 0..baseline.lookups.len().min(20) {
            let lookup_count = Cell::new(0);
            let outcome = write.evaluate_with_interceptor(|query| {
                let current_index = lookup_count.replace(lookup_count.get() + 1);
                if current_index == index { fail_lookup(query) } else { None }
            });
            assert!(is_loss_denial(&outcome), "{:?} fails: {}", baseline.lookups[index], baseline.message());
            checked_count += 1;
        }
    }
    assert_exercised(checked_count, 500);
}

#[test]
fn lookup_dependent_rules_deny_only_on_successful_lookups() {
    let lookup_rules = ["foreign-delete", "owner-not-found", "release-shared"];
    let get_denials = |outcome: &CaseResult| {
        lookup_rules.map(|rule| outcome.get_audit_annotation("denied").contains(&format!("[{rule}]")))
    };
    let mut suppressed_counts = [0; 3];
    for write in CASES.iter().filter(|write| write.objects.is_some()) {
        let baseline = write.evaluate();
        assert_eq!(
            [
                get_denials(&write.evaluate_with_interceptor(fail_lookup)),
                get_denials(&write.evaluate_with_interceptor(deny_lookup))
            ],
            [[false; 3]; 2]
        );
        for index in 0..baseline.lookups.len().min(12) {
            let outcome = write.evaluate_with_interceptor(|query| {
                if *query == baseline.lookups[index] { fail_lookup(query) } else { None }
            });
            for (rule, (before, after)) in get_denials(&baseline).into_iter().zip(get_denials(&outcome)).enumerate() {
                assert!(before || !after, "{:?} fails: {}", baseline.lookups[index], outcome.message());
                suppressed_counts[rule] += usize::from(before && !after);
            }
        }
    }
    for count in suppressed_counts {
        assert_exercised(count, 3);
    }
}

#[test]
fn repair_changes_only_helm_metadata_and_is_idempotent() {
    let normalize_helm_metadata = |object: &Value| object.clone().with_helm_owner("any");
    let mut repair_count = 0;
    for write in CASES.iter() {
        let mut write = write.clone().with_settings(json!({"repairHelmMarkers": true}));
        let Some(repaired) = write.evaluate().response.get("mutated_object").cloned() else { continue };
        assert_eq!(normalize_helm_metadata(&repaired), normalize_helm_metadata(&write.request["object"]));
        write.request["object"] = repaired;
        assert_eq!(write.evaluate().response.get("mutated_object"), None);
        repair_count += 1;
    }
    assert_exercised(repair_count, 20);
}

#[test]
fn output_never_contains_secret_data_or_release_values() {
    let frozen = json!({"frozenFields": [{"kind": "Secret", "paths": ["data", "data.key", "annotation:applied"]}]});
    let as_secret = |side: &str| {
        json!({"kind": "Secret", "data": {"key": format!("{CANARY}{side}")}})
            .with_annotation("applied", format!("{CANARY}{side}"))
    };
    let mut writes = vec![
        build_create(build_web_release_secret("two", 1, "pending-install"))
            .with_cluster([build_config_map().with_argocd_owner("app")]),
        build_create(build_release_secret("two", 1, "pending-install", &format!("metadata: [{CANARY}")))
            .with_cluster([]),
        build_delete(build_config_map().with_argocd_owner("app")).with_cluster([build_web_release_secret(
            "two",
            1,
            "uninstalling",
        )]),
    ];
    for mut write in CASES.iter().cloned() {
        for side in ["object", "oldObject"] {
            if !write.request[side].is_null() {
                write = write.with_request(json!({"kind": {"group": "", "kind": "Secret"}, side: as_secret(side)}));
            }
        }
        writes.push(write.with_settings(frozen.clone()));
    }
    let mut denial_count = 0;
    for write in writes {
        let mut outcome = write.evaluate();
        // The mutated object is returned only to the API server, so it may contain the data.
        outcome.response.as_object_mut().unwrap().remove("mutated_object");
        assert!(!format!("{} {:?}", outcome.response, outcome.lookups).contains(CANARY));
        denial_count += usize::from(outcome.is_denied());
    }
    assert_exercised(denial_count, 300);
}
