//! The hand-over annotation: changes of owner, dated consents and the timestamps in them.

use ownership_guard::hand_over::{ANNOTATION, Consent, ConsentScope, parse_transitions};
use ownership_guard::parse_time;
use serde_json::{Value, json};
use testkit::cases::FakeCluster;
use testkit::cases::write::build_delete;
use testkit::objects::*;

use crate::{evaluate_update, evaluate_with_host};

/// For any owner name and any previous annotation value, the printed hand-over allows the takeover.
fn check_hand_over(text: &str) {
    assert!(parse_transitions(text).flatten().all(|(from, to)| !from.is_empty() && !to.is_empty()));
    let evaluate_takeover = |annotation: &str| {
        evaluate_update(&json!({}), |side| {
            let owner = if side == "old" { text.to_owned() } else { format!("{text}x") };
            json!({"metadata": {"annotations": {"config.k8s.io/owning-inventory": owner, ANNOTATION: annotation}}})
        })
    };
    let response = evaluate_takeover(text);
    let Some(message) = response["message"].as_str() else { return };
    // A long hand-over is printed only in the command.
    let Some((_, line)) = message
        .lines()
        .find_map(|line| line.strip_prefix("Or, in Git, annotate ")?.split_once(": ownership-guard/hand-over: "))
    else {
        return assert!(message.contains("\nTo transfer "), "{message}");
    };
    let printed: String = serde_json::from_str(line).unwrap();
    assert_eq!(evaluate_takeover(&printed)["accepted"], true, "{printed}");
}

fn evaluate_pvc_delete(annotation: &str, manifest: &str) -> Value {
    let pvc = build_bound_pvc("shop/data").with_field("metadata.creationTimestamp", "2020-01-01T00:00:00Z");
    let pvc = pvc.with_helm_owner("db").with_annotation(HAND_OVER, annotation);
    let cluster = FakeCluster::new(vec![pvc.clone(), build_release_secret("db", 1, "uninstalling", manifest)]);
    evaluate_with_host(&build_delete(pvc).build_payload(), &|operation, query| {
        cluster.handle_host_call(operation, query)
    })
}

/// For any release manifest and any annotation on a PVC, the printed consent allows the PVC's deletion. `text` is the
/// annotation, a zero byte, and the manifest.
fn check_uninstall(text: &str) {
    let (annotation, manifest) = text.split_once('\0').unwrap_or((text, ""));
    let response = evaluate_pvc_delete(annotation, manifest);
    let Some(message) = response["message"].as_str() else { return };
    let (_, consent) = message.rsplit_once("PersistentVolumeClaim/shop/data -> deleted until ").expect(message);
    let consent = format!("PersistentVolumeClaim/shop/data -> deleted until {}", &consent[..10]);
    assert_eq!(evaluate_pvc_delete(&consent, manifest)["accepted"], true, "{consent}");
}

/// A consent is printed on one line, and is invalid at the end of time.
fn check_consents(text: &str) {
    for scope in [ConsentScope::Delete, ConsentScope::Change] {
        for consent in Consent::parse_all(text, scope) {
            assert!(!consent.to_string().contains(char::is_control), "{consent}");
            assert!(consent.get_invalidity_reason(i64::MAX).is_some(), "{consent}");
        }
    }
}

/// Checks `text` as a timestamp and as the value of the annotation.
pub fn check_annotation(text: &str) {
    parse_time(text);
    check_consents(text);
    check_hand_over(text);
    check_uninstall(text);
}
