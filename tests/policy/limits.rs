use ownership_guard::limits;
use serde_json::{Map, Value, json};

use crate::support::*;

#[test]
fn labels_are_evaluated_up_to_the_limit_and_accepted_above_it() {
    let run_with_label_count = |count: usize| {
        let labels: Map<String, Value> = (1..count).map(|index| (format!("k{index}"), json!(""))).collect();
        build_update(
            build_config_map().with_helm_owner("one"),
            build_config_map().with_helm_owner("two").with_metadata(json!({"labels": labels})),
        )
        .evaluate()
    };
    run_with_label_count(limits::MAX_ENTRIES).assert_verdict("deny takeover");
    let over_limit = run_with_label_count(limits::MAX_ENTRIES + 1);
    assert!(!over_limit.is_denied() && over_limit.get_audit_annotation("unchecked").contains("fewer labels"));
}

#[test]
fn list_entries_are_evaluated_up_to_the_limit_and_accepted_above_it() {
    let build_group = |count: usize, namespace: &str| {
        let mut entries: Vec<Value> = (1..count).map(|index| json!({"name": index})).collect();
        entries.push(json!({"name": "last", "spec": {"targetNamespace": namespace}}));
        build_object("orkestra.azure.microsoft.com/v1alpha1 ApplicationGroup")
            .with_spec(json!({"applications": entries}))
    };
    let frozen =
        json!({"kind": "ApplicationGroup.orkestra.azure.microsoft.com", "paths": ["spec.applications[name].spec"]});
    let run_move = |count| {
        build_update(build_group(count, "a"), build_group(count, "b"))
            .with_settings(json!({"frozenFields": [frozen]}))
            .evaluate()
    };
    run_move(limits::MAX_ENTRIES).assert_verdict("deny release-move frozen-field");
    let over_limit = run_move(limits::MAX_ENTRIES + 1);
    assert_eq!(
        over_limit.warnings(),
        ["[release-move] Allowed, but not fully evaluated: the resource lists too many releases"]
    );
    assert_eq!(
        over_limit.get_audit_annotation("unchecked"),
        "the resource lists too many releases; a frozen list has too many entries"
    );
}

#[test]
fn frozen_value_that_is_nested_too_deep_is_accepted() {
    let write = build_update(
        build_config_map().with_patch(json!({"data": "OLD"})),
        build_config_map().with_patch(json!({"data": 1})),
    )
    .with_settings(json!({"frozenFields": [{"kind": "ConfigMap", "paths": ["data"]}]}));
    let run_with_depth = |levels| {
        let payload = String::from_utf8(write.build_payload())
            .unwrap()
            .replace("\"OLD\"", &("[".repeat(levels) + "0" + &"]".repeat(levels)));
        write.evaluate_payload(payload.as_bytes(), |_| None)
    };
    assert!(run_with_depth(limits::MAX_NESTING_DEPTH).is_denied());
    assert_eq!(run_with_depth(100_000).get_audit_annotation("unchecked"), "a frozen value is nested too deeply");
}

#[test]
fn release_secret_above_the_size_limit_is_not_decompressed() {
    let small = compress_gzip(b"{}");
    let declared_size = (limits::MAX_RELEASE_SECRET_BYTES as u32 + 1).to_le_bytes();
    let oversized_secret = build_release_secret_from_bytes(
        "two",
        1,
        "pending-install",
        &[&small[..small.len() - 4], &declared_size].concat(),
    );
    let outcome = build_create(oversized_secret).with_cluster([]).evaluate();
    assert_eq!(
        (&*outcome.get_verdict(), outcome.get_audit_annotation("unchecked")),
        ("warn data-loss", "the decompressed release Secret exceeds 16 MiB")
    );
}

/// Uses ten CRDs of 800 kB each, about twice the total size of kube-prometheus-stack's CRDs.
#[test]
fn manifest_with_very_large_crds_is_parsed_completely() {
    let schema = "      description: some words that say what this field of the resource is for\n".repeat(10_000);
    let format_crd = |index| {
        format!(
            "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: d{index}\nspec:\n{schema}"
        )
    };
    let text = (0..10).map(format_crd).collect::<String>() + &build_config_map_manifest(["web"]);
    let outcome = build_create(build_release_secret("two", 1, "pending-install", &text))
        .with_cluster([build_config_map().with_argocd_owner("app")])
        .evaluate();
    assert_eq!((&*outcome.get_verdict(), outcome.get_audit_annotation("unchecked")), ("deny takeover", ""));
}

#[test]
fn yaml_past_the_limits_is_counted_as_unread() {
    let build_flow_document =
        |bytes: usize| format!("---\n{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, x: {}}}\n", "x".repeat(bytes));
    let get_unchecked_reason = |text: &str| {
        build_create(build_release_secret("two", 1, "pending-install", text))
            .with_cluster([])
            .evaluate()
            .get_audit_annotation("unchecked")
            .to_owned()
    };
    assert_eq!(
        get_unchecked_reason(&build_flow_document(limits::MAX_DOCUMENT_YAML_BYTES)),
        "unreadable documents in the manifest: 1"
    );
    assert_eq!(
        get_unchecked_reason(&build_flow_document(limits::MAX_MANIFEST_YAML_BYTES / 10).repeat(12)),
        "unreadable documents in the manifest: 3"
    );
}

#[test]
fn response_size_is_bounded_for_any_number_of_diagnostics() {
    let owners: Vec<Value> = (0..5000).map(|index| build_owner_reference("v1", "Pod", &format!("p{index}"))).collect();
    let write = build_create(build_object("v1 Node web").with_owner_references(&owners))
        .with_settings(json!({"rules": {"owner-scope": "deny"}}));
    assert!(
        write.evaluate().message().ends_with(" Rules: [owner-scope].")
            && write.evaluate().message().lines().count() < 25
    );
    assert!(write.evaluate().response.to_string().len() < 12_000);
}
