//! `resource-in-use`, in addition to the case corpus.

use serde_json::{Value, json};
use testkit::cases;

use crate::support::*;
use crate::unconfirmed_delete::{build_long_lived_pvc, mark_long_lived, set_default_date};

const DENY: &str = "deny resource-in-use";
const OPERATOR: &str = "system:serviceaccount:acme:operator";

/// Returns the long-lived Deployment `shop/{name}` with one ready Pod.
pub fn build_ready_deployment(name: &str) -> Value {
    mark_long_lived(build_object("apps/v1 Deployment")).with_name(name).with_field("status.readyReplicas", 1)
}

fn mark_terminating(object: Value) -> Value {
    object.with_metadata(json!({"deletionTimestamp": "2026-07-01T11:00:00Z"}))
}

fn mark_young(object: Value) -> Value {
    object.with_metadata(json!({"creationTimestamp": "2026-06-30T00:00:00Z"}))
}

fn build_namespace() -> Value {
    mark_long_lived(build_object("v1 Namespace shop"))
}

fn build_case(deleted: Value, cluster: impl IntoIterator<Item = Value>) -> Case {
    set_default_date(build_delete(deleted)).with_cluster(cluster)
}

fn build_bound_volume() -> Value {
    mark_long_lived(build_pv("Retain"))
        .with_field("spec.claimRef", json!({"namespace": "shop", "name": "data"}))
        .with_field("status.phase", "Bound")
}

#[test]
fn namespace_is_in_use_with_a_ready_workload_a_release_or_data() {
    let daemon_set = build_object("apps/v1 DaemonSet").with_field("status.numberReady", 2);
    for (content, expected) in [
        (build_ready_deployment("web"), "contains the ready Deployment shop/web"),
        (daemon_set, "contains the ready DaemonSet shop/web"),
        (build_release_secret("web", 1, "deployed", ""), "contains Helm release shop/web"),
        (mark_young(build_long_lived_pvc("data")), "contains the data of PersistentVolumeClaim shop/data"),
    ] {
        for user in ["alice", OPERATOR] {
            let delete = build_case(build_namespace(), [content.clone()]).with_user(user);
            let outcome = delete.evaluate();
            outcome.assert_verdict(DENY);
            outcome.message().assert_contains(expected);
            delete.with_hand_over(&outcome.list_hand_over_values()[0]).assert_verdict("accept");
        }
    }
}

#[test]
fn namespace_passes_if_it_is_young_or_nothing_in_it_runs() {
    build_case(mark_young(build_namespace()), [build_ready_deployment("web")]).assert_verdict("accept");
    for content in [
        build_ready_deployment("web").with_field("status.readyReplicas", 0),
        build_ready_deployment("web").with_namespace("other"),
        mark_terminating(build_ready_deployment("web")),
        build_ready_deployment("web").with_owner_references(&[build_controller_reference(
            "v1",
            "ConfigMap",
            "deleted",
        )]),
        build_ready_deployment("web").with_annotation(HAND_OVER, "none -> deleted"),
        build_release_secret("web", 1, "uninstalled", ""),
    ] {
        build_case(build_namespace(), [content]).assert_verdict("accept");
    }
}

#[test]
fn only_the_owner_may_delete_its_namespace_with_its_workloads() {
    let namespace = build_namespace().with_kustomization_owner("apps");
    let owner = build_kustomization("apps", &["_shop__Namespace", "shop_web_apps_Deployment"]);
    let cluster = [owner.clone(), namespace.clone(), build_ready_deployment("web").with_kustomization_owner("apps")];
    build_case(namespace.clone(), cluster.clone()).with_user(FLUX).assert_verdict("accept");
    build_case(owner, cluster.clone()).assert_verdict("accept");
    build_case(namespace.clone(), cluster.clone()).assert_verdict(DENY);

    let with_foreign_workload = cluster.into_iter().chain([build_ready_deployment("unclaimed")]);
    build_case(namespace, with_foreign_workload).with_user(FLUX).assert_verdict(DENY);
}

#[test]
fn upgrade_may_not_drop_the_namespace_of_its_remaining_workload() {
    let deployment = build_manifest("apps/v1 Deployment", ["web"]);
    let cluster = [
        build_release_secret("web", 1, "deployed", &(build_manifest("v1 Namespace", ["shop"]) + &deployment)),
        build_namespace().with_helm_owner("web"),
        build_ready_deployment("web").with_helm_owner("web"),
    ];
    for (manifest, expected) in [(deployment.as_str(), DENY), ("", "accept")] {
        let upgrade = build_create(build_release_secret("web", 2, "pending-upgrade", manifest));
        set_default_date(upgrade).with_cluster(cluster.clone()).assert_verdict(expected);
    }
}

#[test]
fn namespace_is_denied_while_its_workloads_cannot_be_listed() {
    for user in ["alice", OPERATOR] {
        let delete = build_case(build_namespace(), []).with_user(user);
        let outcome = delete.evaluate_with_kind_interceptor("Deployment", fail_lookup);
        outcome.assert_verdict(DENY);
        outcome.message().assert_contains("retry it");
    }
    let young = build_case(mark_young(build_namespace()), []);
    young.evaluate_with_kind_interceptor("Deployment", fail_lookup).assert_verdict("accept");
}

#[test]
fn denial_of_a_crd_names_the_missing_grant() {
    let delete = cases::load_case("tainted-release-deletes-crd");
    assert!(!delete.evaluate().message().contains("[shared-delete]"));
    delete.evaluate().message().assert_contains("lookups: {apiVersion: kafka.example.com/v1, kind: Topic}");
    assert!(!delete.clone().with_settings(json!({"lookups": false})).evaluate().is_denied());
    assert!(!delete.with_settings(json!({"longLivedDays": 1000})).evaluate().is_denied());
}

#[test]
fn bound_volume_passes_once_its_pvc_is_deleted_or_has_a_consent() {
    let pvc = build_long_lived_pvc("data");
    let consent = "PersistentVolumeClaim/shop/data -> deleted until 2026-07-02";
    build_case(build_bound_volume(), [pvc.clone()]).assert_verdict(DENY);
    build_case(build_bound_volume(), [pvc.clone()])
        .evaluate_with_kind_interceptor("PersistentVolumeClaim", fail_lookup)
        .assert_verdict(DENY);
    build_case(mark_young(build_bound_volume()), [pvc.clone()]).assert_verdict("accept");
    build_case(build_bound_volume(), [pvc.clone()]).with_user(OPERATOR).assert_verdict("accept");
    build_case(build_bound_volume().with_field("spec.claimRef.uid", "earlier"), [pvc.clone()]).assert_verdict("accept");
    for cluster in [
        vec![],
        vec![mark_terminating(pvc.clone())],
        vec![pvc.clone().with_annotation(HAND_OVER, consent)],
        vec![pvc, build_namespace().with_annotation(HAND_OVER, consent)],
    ] {
        build_case(build_bound_volume(), cluster).assert_verdict("accept");
    }
}

#[test]
fn upgrade_may_drop_a_bound_volume_only_with_its_pvc() {
    let pvc = build_manifest("v1 PersistentVolumeClaim", ["data"]);
    let cluster = [
        build_release_secret("web", 1, "deployed", &(build_manifest("v1 PersistentVolume", ["disk"]) + &pvc)),
        build_bound_volume().with_helm_owner("web"),
        build_long_lived_pvc("data").with_field("spec.volumeName", "disk").with_helm_owner("web"),
    ];
    for (manifest, expected) in [(pvc.as_str(), DENY), ("", "warn data-loss")] {
        let upgrade = build_create(build_release_secret("web", 2, "pending-upgrade", manifest));
        set_default_date(upgrade).with_cluster(cluster.clone()).assert_verdict(expected);
    }
}

#[test]
fn operator_may_delete_a_cloud_resource_only_in_the_teardown_of_its_owner() {
    let owner = build_object("platform.example/v1 Stack");
    let database = mark_long_lived(build_object("rds.services.k8s.aws/v1alpha1 DBInstance"))
        .with_owner_references(&[build_controller_reference_to(&owner)]);
    let build_delete_with = |cluster: Vec<Value>| Case {
        has_default_grants: false,
        ..build_case(database.clone(), [cluster, vec![build_crd("platform.example/v1 Stack")]].concat())
            .with_user(OPERATOR)
    };
    let delete = build_delete_with(vec![owner.clone()]);
    delete.evaluate().message().assert_contains("its owner Stack shop/web is not being deleted");
    delete
        .evaluate_with_kind_interceptor("Stack", deny_lookup)
        .message()
        .assert_contains("is granted Stack.platform.example");
    delete
        .with_settings(json!({"handOvers": ["controller:Stack.platform.example/* -> deleted"]}))
        .assert_verdict("accept");

    let consent = "DBInstance/shop/* -> deleted until 2026-07-02";
    for cluster in [
        vec![],
        vec![mark_terminating(owner.clone())],
        vec![owner.clone().with_annotation(HAND_OVER, consent)],
        vec![owner.clone(), build_namespace().with_annotation(HAND_OVER, consent)],
    ] {
        build_delete_with(cluster).assert_verdict("accept");
    }
}

#[test]
fn database_with_pvcs_is_in_use_only_by_an_owner_of_another_vendor() {
    for (owner_type, expected) in [("platform.example/v1 Stack", DENY), ("pool.cnpg.io/v1 Pool", "accept")] {
        let owner = build_object(owner_type).with_name("owner").with_metadata(json!({"uid": "owner"}));
        let database = mark_long_lived(build_object("postgresql.cnpg.io/v1 Cluster"))
            .with_field("spec.storage.size", "1Gi")
            .with_owner_references(&[build_controller_reference_to(&owner)]);
        let pvc = build_long_lived_pvc("data").with_owner_references(&[build_controller_reference_to(&database)]);
        let delete = build_case(database.clone(), [owner, database, pvc]).with_user(OPERATOR);
        Case { has_default_grants: false, ..delete }.assert_verdict(expected);
    }
}

#[test]
fn operator_replaces_its_pvc_even_if_the_settings_redefine_that_kind() {
    let owner = build_object("apps/v1 StatefulSet");
    let pvc = build_long_lived_pvc("data").with_owner_references(&[build_controller_reference_to(&owner)]);
    let delete = build_case(pvc, [owner]).with_user(OPERATOR);
    delete.assert_verdict("accept");
    delete.with_settings(json!({"dataKinds": [{"kind": "PersistentVolumeClaim"}]})).assert_verdict("accept");
}

#[test]
fn storage_volume_is_in_use_while_the_persistent_volume_of_its_name_is_bound() {
    let volume = mark_long_lived(build_object("openebs.example/v1 LVMVolume openebs/disk"))
        .with_finalizer("openebs.example/lvm");
    for (phase, expected) in [("Bound", DENY), ("Released", "accept")] {
        let cluster = [build_bound_volume().with_field("status.phase", phase), build_long_lived_pvc("data")];
        build_case(volume.clone(), cluster).with_user(OPERATOR).assert_verdict(expected);
    }
}

#[test]
fn rule_has_the_action_of_the_rules_on_data_unless_the_settings_name_it() {
    let delete = build_case(build_namespace(), [build_ready_deployment("web")]);
    for (rules, expected) in [
        (json!({"data-loss": "warn"}), "warn resource-in-use"),
        (json!({"unconfirmed-delete": "off"}), "accept"),
        (json!({"data-loss": "off", "resource-in-use": "deny"}), DENY),
    ] {
        delete.clone().with_settings(json!({"rules": rules})).assert_verdict(expected);
    }
}
