//! The data kinds that are selected by name, by label, or by the suffix of their kind.

use serde_json::{Value, json};
use testkit::cases::Query;

use crate::support::*;
use crate::unconfirmed_delete::{SEALING_KEY, mark_long_lived, set_default_date};

fn build_custom_resource(type_name: &str) -> Value {
    build_object(type_name).with_finalizer("acme.example/finalizer")
}

fn build_sealing_key() -> Value {
    mark_long_lived(build_object("v1 Secret shop/key")).with_label(SEALING_KEY, "active")
}

fn build_prune(object: Value) -> Case {
    let prune = build_delete(object.with_kustomization_owner("apps")).with_user(FLUX);
    set_default_date(prune).with_cluster([build_kustomization("apps", &[])])
}

#[test]
fn presumed_data_counts_only_once_it_is_long_lived() {
    let young = json!({"creationTimestamp": "2026-06-30T00:00:00Z"});
    let bucket = build_custom_resource("acme.example/v1 GarageBucket");
    build_prune(mark_long_lived(bucket.clone())).assert_verdict("deny data-loss");
    build_prune(bucket.with_metadata(young.clone())).assert_verdict("accept");

    let managed = build_object("acme.example/v1 Bucket").with_finalizer("finalizer.managedresource.crossplane.io");
    build_prune(managed.with_metadata(young)).assert_verdict("deny data-loss");
}

#[test]
fn harmless_and_built_in_kinds_are_in_no_family() {
    for type_name in ["source.toolkit.fluxcd.io/v1 Bucket", "acme.example/v1 BucketPolicy", "v1 PersistentVolume disk"]
    {
        build_prune(mark_long_lived(build_custom_resource(type_name))).assert_verdict("accept");
    }
}

#[test]
fn settings_exclude_a_kind_or_a_family_and_add_a_family() {
    let prune = |type_name: &str| build_prune(mark_long_lived(build_custom_resource(type_name)));
    for kind in ["GarageBucket.acme.example", "*Bucket", "*"] {
        let settings = json!({"dataKinds": [{"kind": kind, "enabled": false}]});
        prune("acme.example/v1 GarageBucket").with_settings(settings).assert_verdict("accept");
    }
    let settings = json!({"dataKinds": [{"kind": "*Queue"}]});
    prune("acme.example/v1 RabbitQueue").with_settings(settings).assert_verdict("deny data-loss");
}

#[test]
fn invalid_selections_are_rejected_with_their_key() {
    for (entry, expected) in [
        (json!({"kind": "*bucket"}), "dataKinds[0].kind"),
        (json!({"kind": "*Queue", "only": ["Queue"]}), "dataKinds[0].only"),
        (json!({"kind": "ConfigMap", "names": ["aws-auth"]}), "expected namespace/name"),
        (json!({"kind": "*.acme.example", "label": "a"}), "dataKinds[0].label"),
        (json!({"kind": "*.acme.example", "inUse": {}}), "dataKinds[0].inUse"),
        (json!({"kind": "Widget.acme.example", "enabled": false}), "dataKinds[0].kind"),
    ] {
        list_settings_errors(&json!({"dataKinds": [entry]})).join("\n").assert_contains(expected);
    }
}

#[test]
fn sealing_key_is_protected_in_a_namespace_an_inventory_and_a_release() {
    let namespace = mark_long_lived(build_object("v1 Namespace shop"));
    let outcome = set_default_date(build_delete(namespace)).with_cluster([build_sealing_key()]).evaluate();
    outcome.assert_verdict("deny unconfirmed-delete");
    outcome.message().assert_contains("Secret shop/key").assert_contains("the key that decrypts SealedSecrets");

    let child = build_kustomization("keys", &["shop_key__Secret"]);
    let cluster = [build_kustomization("apps", &[]), build_sealing_key().with_kustomization_owner("keys")];
    build_prune(child).with_cluster(cluster).assert_verdict("deny data-loss");

    let installed = build_release_secret("web", 1, "deployed", &build_manifest("v1 Secret", ["key"]));
    let upgrade = build_create(build_release_secret("web", 2, "pending-upgrade", ""));
    let cluster = [installed, build_sealing_key().with_helm_owner("web")];
    set_default_date(upgrade).with_cluster(cluster).assert_verdict("deny data-loss");
}

#[test]
fn pipeline_may_not_delete_aws_auth_or_a_sealing_key() {
    for object in [mark_long_lived(build_object("v1 ConfigMap kube-system/aws-auth")), build_sealing_key()] {
        let delete = set_default_date(build_delete(object)).with_user("system:serviceaccount:ci:runner");
        delete.with_cluster([]).assert_verdict("deny resource-in-use");
    }
}

#[test]
fn search_for_data_lists_secrets_only_by_label_and_no_config_maps() {
    let namespace = mark_long_lived(build_object("v1 Namespace shop"));
    let outcome = set_default_date(build_delete(namespace)).with_cluster([]).evaluate();
    let lists = outcome.lookups.iter().filter(|query| matches!(query, Query::List(_)));
    let descriptions: Vec<String> =
        lists.filter(|list| ["Secret", "ConfigMap"].contains(&list.kind())).map(|list| format!("{list:?}")).collect();
    assert!(descriptions.iter().any(|list| list.contains(SEALING_KEY)), "{descriptions:?}");
    assert!(descriptions.iter().all(|list| list.contains("label_selector: Some")), "{descriptions:?}");
}
