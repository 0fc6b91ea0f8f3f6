//! Violations in stored objects, as the audit scanner and the plugin evaluate them.

use serde_json::{Value, json};

use crate::repair::build_operator_object;
use crate::support::*;

#[test]
fn valid_object_passes_and_a_release_secret_is_not_expanded() {
    let layered = build_config_map().with_helm_owner("one").with_annotation("objectset.rio.cattle.io/id", "set");
    for stored in [
        build_config_map(),
        build_config_map().with_label(MANAGED_BY, "Helm"),
        build_config_map().with_helm_owner("one"),
        layered,
        build_web_release_secret("two", 1, "pending-install"),
    ] {
        let outcome = build_audit_scan(stored).evaluate();
        assert_eq!((outcome.response, outcome.lookups), (json!({"accepted": true}), vec![]));
    }
}

#[test]
fn violation_that_warns_on_a_write_fails_a_scan() {
    let outcome =
        build_audit_scan(build_operator_object()).with_settings(json!({"repairHelmMarkers": true})).evaluate();
    outcome.assert_verdict("deny helm-markers-missing");
    outcome.message().assert_contains("To add the annotations: kubectl patch configmap/web -n shop --type=merge");
    let labelled =
        build_audit_scan(build_operator_object().with_label(MANAGED_BY, "Helm").with_annotation(RELEASE_NAME, "one"))
            .evaluate();
    labelled.assert_verdict("deny helm-markers-missing");
    assert!(labelled.message().ends_with("configmap/web -n shop --overwrite meta.helm.sh/release-namespace=shop"));
    build_audit_scan(build_operator_object())
        .with_settings(json!({"rules": {"helm-markers-missing": "off"}}))
        .assert_verdict("accept");
    build_audit_scan(build_operator_object()).with_user("someone").assert_verdict("warn helm-markers-missing");
}

#[test]
fn conflicting_claims_fail_until_one_is_handed_over_or_its_owner_is_absent() {
    let build_contested_object = || build_config_map().with_helm_owner("one").with_argocd_owner("app");
    let outcome = build_audit_scan(build_contested_object()).evaluate();
    outcome.assert_verdict("deny takeover");
    outcome.message().assert_contains(r#"'{"metadata":{"labels":{},"annotations":{"meta.helm.sh/release-namespace":null,"meta.helm.sh/release-name":null}}}'"#);
    for value in ["helm:shop/one -> argocd:app", "argocd:app -> helm:shop/one"] {
        build_audit_scan(build_contested_object().with_annotation(HAND_OVER, value)).assert_verdict("accept");
    }
    build_audit_scan(build_contested_object()).with_cluster([]).assert_verdict("accept");
}

#[test]
fn partial_helm_metadata_fails_unless_another_owner_or_a_hand_over_explains_it() {
    let build_without_annotation = |key| build_config_map().with_helm_owner("one").with_annotation(key, Value::Null);
    let build_unlabelled_object = || build_config_map().with_helm_owner("one").with_label(MANAGED_BY, Value::Null);
    build_audit_scan(build_without_annotation(RELEASE_NAME)).assert_verdict("deny helm-markers-removed");
    build_audit_scan(build_without_annotation(RELEASE_NAMESPACE))
        .evaluate()
        .message()
        .assert_contains("lacks meta.helm.sh/release-namespace, so");
    build_audit_scan(build_unlabelled_object())
        .evaluate()
        .message()
        .assert_contains("[helm-disowned] ConfigMap shop/web has some of Helm's ownership metadata and lacks app.");
    for value in ["helm:shop/one -> helm:shop/two", "argocd:app -> none"] {
        build_audit_scan(build_unlabelled_object().with_annotation(HAND_OVER, value))
            .assert_verdict("deny helm-disowned");
    }
    build_audit_scan(build_unlabelled_object().with_annotation("objectset.rio.cattle.io/id", "set"))
        .assert_verdict("deny helm-disowned");
    for explained in [
        build_audit_scan(build_without_annotation(RELEASE_NAME).with_annotation(HAND_OVER, "helm:shop/one -> none")),
        build_audit_scan(build_unlabelled_object().with_argocd_owner("app")),
        build_audit_scan(build_unlabelled_object().with_controller("apps/v1 Deployment a")),
        build_audit_scan(build_unlabelled_object()).with_cluster([]),
    ] {
        explained.assert_verdict("accept");
    }
}

#[test]
fn controlled_secret_is_contested_unless_it_is_a_copy() {
    let owner = build_object("example.com/v1 App shop/a");
    let secret = build_object("v1 Secret")
        .with_annotation("cert-manager.io/certificate-name", "tls")
        .with_controller("example.com/v1 App a");
    let get_verdict = |name, target: &str| {
        let certificate =
            build_object("cert-manager.io/v1 Certificate").with_name(name).with_spec(json!({"secretName": target}));
        build_audit_scan(secret.clone()).with_cluster([owner.clone(), certificate]).get_verdict()
    };
    build_audit_scan(secret.clone()).assert_verdict("deny controller-contested");
    assert_eq!(
        [get_verdict("tls", "web"), get_verdict("tls", "other"), get_verdict("other", "web")],
        ["deny controller-contested", "accept", "accept"]
    );
}
