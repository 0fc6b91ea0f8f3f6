use serde_json::json;
use testkit::cases;

use crate::support::*;

#[test]
fn every_case_has_its_expected_verdict() {
    let failures: Vec<String> = cases::load_all().iter().filter_map(Case::find_mismatch).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_exemption_applies_independently_and_is_audited() {
    let keys = [
        ("namespaces", "sh*"),
        ("users", "deployer"),
        ("groups", "team"),
        ("fieldManagers", "helm"),
        ("kinds", "ConfigMap"),
    ];
    for (key, pattern) in keys {
        let run_with_exemption = |pattern| {
            build_takeover_case()
                .with_field_manager("helm")
                .with_settings(json!({"exempt": {key: ["other", pattern]}}))
                .evaluate()
        };
        run_with_exemption(pattern).assert_verdict("accept");
        assert_eq!(run_with_exemption(pattern).get_audit_annotation("exempt"), format!("exempt.{key}"));
        run_with_exemption("another").assert_verdict("deny takeover");
    }
}

#[test]
fn wildcard_does_not_match_an_absent_request_field() {
    let role = || build_object("rbac.authorization.k8s.io/v1 ClusterRole web");
    let write = build_update(role().with_helm_owner("one"), role().with_helm_owner("two"));
    write
        .with_settings(json!({"exempt": {"namespaces": ["*"], "fieldManagers": ["*"]}}))
        .assert_verdict("deny takeover");
}

#[test]
fn namespace_is_exempt_by_its_own_name() {
    let namespace = || build_object("v1 Namespace sandbox");
    let write = build_update(namespace().with_helm_owner("one"), namespace().with_helm_owner("two"))
        .with_request(json!({"namespace": "sandbox"}));
    write.evaluate().message().assert_contains("kubectl annotate namespace/sandbox --overwrite");
    write.with_settings(json!({"exempt": {"namespaces": ["sandbox"]}})).assert_verdict("accept");
}

#[test]
fn only_built_in_kubernetes_controllers_are_not_evaluated() {
    build_takeover_case().with_user("system:kube-controller-manager").assert_verdict("accept");
    build_takeover_case().with_user("system:serviceaccount:kube-system:deployment-controller").assert_verdict("accept");
    build_takeover_case()
        .with_user("system:serviceaccount:kube-system:cilium-operator")
        .assert_verdict("deny takeover");
    build_takeover_case().with_user("system:serviceaccount:shop:deployment-controller").assert_verdict("deny takeover");
}

#[test]
fn terminating_objects_subresources_and_connections_pass() {
    let terminating = json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}});
    build_takeover_case().with_request(json!({"oldObject": terminating})).assert_verdict("accept");
    build_takeover_case().with_request(json!({"subResource": "status"})).assert_verdict("accept");
    build_takeover_case().with_request(json!({"operation": "CONNECT"})).assert_verdict("accept");
}

#[test]
fn last_override_that_names_the_rule_wins() {
    let get_verdict = |overrides| {
        build_takeover_case().with_settings(json!({"rules": {"takeover": "off"}, "overrides": overrides})).get_verdict()
    };
    let build_override = |rule: &str, action: &str| json!({"match": {"users": ["deployer"]}, "rules": {rule: action}});
    assert_eq!(get_verdict(json!([])), "accept");
    assert_eq!(
        get_verdict(json!([build_override("takeover", "deny"), build_override("takeover", "warn")])),
        "warn takeover"
    );
    assert_eq!(
        get_verdict(json!([build_override("takeover", "deny"), build_override("owner-scope", "off")])),
        "deny takeover"
    );
    assert_eq!(get_verdict(json!([{"match": {"users": []}, "rules": {"takeover": "deny"}}])), "accept");
}

#[test]
fn severity_override_applies_only_to_matching_requests() {
    let softened = build_takeover_case().with_field_manager("helm-controller").evaluate();
    softened.assert_verdict("warn takeover");
    softened.get_audit_annotation("softened").assert_contains("uninstalls a release");
    build_takeover_case().with_user("system:serviceaccount:kube-system:helm-traefik").assert_verdict("warn takeover");
    build_takeover_case().with_user("helm-user").assert_verdict("deny takeover");

    let restore = |name: &str| json!({}).with_label("velero.io/restore-name", name);
    build_takeover_case()
        .with_request(json!({"oldObject": restore("a"), "object": restore("b")}))
        .assert_verdict("warn takeover");
    build_takeover_case()
        .with_request(json!({"oldObject": restore("a"), "object": restore("a")}))
        .assert_verdict("deny takeover");
    build_takeover_case().with_request(json!({"oldObject": restore("a")})).assert_verdict("deny takeover");

    let synced = || {
        build_config_map()
            .with_helm_owner("one")
            .with_metadata(json!({"managedFields": [{"manager": "argocd-controller"}]}))
    };
    build_update(synced(), synced().with_argocd_owner("app")).assert_verdict("warn takeover");
    build_update(synced(), synced().with_helm_owner("two")).assert_verdict("deny takeover");
    build_update(synced().with_argocd_owner("app"), synced().with_argocd_owner("app").with_helm_owner("two"))
        .assert_verdict("deny takeover");
}
