use ownership_guard::limits;
use serde_json::{Value, json};
use testkit::cases::{FakeCluster, Query};

use crate::support::*;

fn build_unrelated_release_secret(release: &str, revision: u32, status: &str) -> Value {
    build_release_secret(release, revision, status, &build_config_map_manifest(["web-other"]))
}

/// Returns a delete of the ConfigMap of the deployed release `one`, in a cluster that also has `other_objects`.
fn build_delete_with(other_objects: impl IntoIterator<Item = Value>) -> Case {
    build_delete(build_config_map().with_helm_owner("one"))
        .with_cluster(other_objects.into_iter().chain([build_web_release_secret("one", 1, "deployed")]))
}

/// Returns the verdict when gets read the cluster of `write` and lists return `stale_objects`.
fn get_verdict_with_stale_lists(write: &Case, stale_objects: &[Value]) -> String {
    let stale_objects = FakeCluster::new(stale_objects.to_vec());
    write
        .evaluate_with_interceptor(|query| {
            matches!(query, Query::List(_)).then(|| Ok(stale_objects.look_up(query).unwrap()))
        })
        .get_verdict()
}

#[test]
fn uninstall_denial_suggests_deleting_the_release_secrets() {
    let stored_by_flux = build_web_release_secret("two", 1, "uninstalling").with_namespace("flux");
    let outcome = build_delete_with([stored_by_flux]).evaluate();
    outcome.message().assert_contains("Helm release shop/two also lists it, is being uninstalled");
    outcome.message().assert_contains(": kubectl delete secret -n flux -l owner=helm,name=two\n");
    let has_command = |warning: &&str| warning.ends_with(": kubectl delete secret -n flux -l owner=helm,name=two");
    assert!(outcome.warnings().iter().any(has_command), "Helm shows only the warnings");
}

#[test]
fn upgrade_or_rollback_denial_suggests_the_keep_annotation() {
    type BuildSecret = fn(&str, u32, &str) -> Value;
    let run = |status, deployed: BuildSecret, failed: BuildSecret| {
        build_delete_with([
            deployed("two", 1, "deployed"),
            failed("two", 2, "failed"),
            build_unrelated_release_secret("two", 3, status),
        ])
        .evaluate()
    };
    for (outcome, expected_text) in [
        (run("pending-upgrade", build_web_release_secret, build_unrelated_release_secret), "being upgraded"),
        (run("pending-rollback", build_unrelated_release_secret, build_web_release_secret), "being rolled back"),
    ] {
        assert!(outcome.message().contains(expected_text), "{}", outcome.message());
        outcome
            .message()
            .assert_contains("kubectl annotate configmap/web -n shop --overwrite helm.sh/resource-policy=keep");
    }
    // An upgrade deletes from the last deployed revision, and a rollback from the newest.
    run("pending-upgrade", build_unrelated_release_secret, build_web_release_secret).assert_verdict("accept");
    run("pending-rollback", build_web_release_secret, build_unrelated_release_secret).assert_verdict("accept");
}

#[test]
fn revisions_that_helm_does_not_delete_from_do_not_count() {
    let same_name_release = build_web_release_secret("two", 1, "deployed").with_namespace("zoo");
    for history in [
        vec![
            build_web_release_secret("two", 1, "superseded"),
            build_unrelated_release_secret("two", 2, "uninstalling"),
        ],
        vec![
            build_web_release_secret("two", 1, "superseded"),
            build_unrelated_release_secret("two", 2, "deployed"),
            build_unrelated_release_secret("two", 3, "pending-upgrade"),
            same_name_release,
        ],
        vec![build_web_release_secret("two", 1, "pending-upgrade"), build_web_release_secret("two", 2, "deployed")],
        vec![build_web_release_secret("two", 1, "pending-install")],
        vec![build_web_release_secret("two", 1, "failed")],
    ] {
        build_delete_with(history).assert_verdict("accept");
    }
}

#[test]
fn same_name_in_another_namespace_or_kind_is_another_object() {
    for stored in [
        build_config_map().with_namespace("other"),
        build_object("v1 Secret"),
        build_object("example.com/v1 ConfigMap"),
    ] {
        let cluster =
            [build_web_release_secret("one", 1, "deployed"), build_web_release_secret("two", 1, "uninstalling")];
        build_delete(stored.with_helm_owner("one")).with_cluster(cluster).assert_verdict("accept");
    }
}

#[test]
fn object_of_a_changing_or_absent_release_is_not_protected() {
    let build_case = |owner_secrets: Vec<Value>| {
        build_delete(build_config_map().with_helm_owner("one"))
            .with_cluster(owner_secrets.into_iter().chain([build_web_release_secret("two", 1, "uninstalling")]))
    };
    let move_to_flux_namespace = |secret: Value| secret.with_namespace("flux");
    build_case(vec![
        build_web_release_secret("one", 1, "deployed"),
        build_unrelated_release_secret("one", 2, "pending-upgrade"),
    ])
    .assert_verdict("accept");
    build_case(vec![move_to_flux_namespace(build_web_release_secret("one", 1, "uninstalling"))])
        .assert_verdict("accept");
    build_case(vec![]).assert_verdict("accept");
    build_case(vec![move_to_flux_namespace(build_web_release_secret("one", 1, "deployed"))])
        .assert_verdict("deny foreign-delete");
    build_case(vec![build_web_release_secret("one", 1, "failed")]).assert_verdict("deny foreign-delete");
}

#[test]
fn uninstall_of_own_object_costs_two_lists_and_one_cached_get() {
    let outcome = build_delete(build_config_map().with_helm_owner("one"))
        .with_cluster([
            build_web_release_secret("one", 1, "uninstalling"),
            build_web_release_secret("two", 1, "failed"),
            read_default_cluster_role(),
        ])
        .evaluate();
    outcome.assert_verdict("accept");
    assert!(
        matches!(&outcome.lookups[..], [Query::Get(role), Query::List(_), Query::List(_), Query::Get(secret)] if role.kind == "ClusterRole" && !secret.disable_cache),
        "{:?}",
        outcome.lookups
    );
}

#[test]
fn object_of_another_tool_is_protected_and_an_unowned_object_is_not() {
    let build_case =
        |stored: Value| build_delete(stored).with_cluster([build_web_release_secret("one", 1, "uninstalling")]);
    assert_eq!(
        build_case(build_config_map().with_argocd_owner("app")).evaluate().list_hand_over_values(),
        ["argocd:app -> none"]
    );
    let migrated = build_case(build_config_map().with_helm_owner("one").with_argocd_owner("app"));
    migrated.assert_verdict("accept");
    let handed = migrated.with_hand_over("helm:shop/one -> argocd:app").evaluate();
    assert_eq!(handed.list_hand_over_values(), ["argocd:app -> none"]);
    build_case(build_config_map().with_kustomization_owner("apps")).assert_verdict("deny foreign-delete");
    build_case(build_config_map().with_annotation("objectset.rio.cattle.io/id", "set")).assert_verdict("accept");
    assert!(build_case(build_config_map()).evaluate().lookups.iter().all(|query| query.kind() != "Secret"));
}

#[test]
fn garbage_collector_and_namespace_controller_are_always_accepted() {
    for account in ["generic-garbage-collector", "namespace-controller"] {
        let write = build_delete_with([build_web_release_secret("two", 1, "uninstalling")]);
        write.with_user(&format!("system:serviceaccount:kube-system:{account}")).assert_verdict("accept");
    }
}

#[test]
fn stale_list_causes_no_denial() {
    let stale_objects =
        [build_web_release_secret("one", 1, "deployed"), build_web_release_secret("two", 1, "uninstalling")];
    assert_eq!(get_verdict_with_stale_lists(&build_delete_with([]), &stale_objects), "accept");
    let own_upgrade = build_delete_with([
        build_web_release_secret("two", 1, "uninstalling"),
        build_unrelated_release_secret("one", 2, "pending-upgrade"),
    ]);
    assert_eq!(get_verdict_with_stale_lists(&own_upgrade, &stale_objects), "accept");
}

#[test]
fn stale_list_hides_neither_a_cleanup_nor_the_previous_owner() {
    let case = build_delete_with([build_web_release_secret("two", 1, "uninstalling")]);
    let stale_objects =
        |status| [build_web_release_secret("one", 1, "deployed"), build_web_release_secret("two", 1, status)];
    assert_eq!(get_verdict_with_stale_lists(&case, &stale_objects("pending-install")), "deny foreign-delete");
    assert_eq!(get_verdict_with_stale_lists(&case, &stale_objects("failed")), "deny foreign-delete");
    let handed = |value| get_verdict_with_stale_lists(&case.clone().with_hand_over(value), &stale_objects("deployed"));
    assert_eq!(handed("helm:shop/two -> helm:shop/one"), "deny foreign-delete");
    assert_eq!(handed("helm:shop/two -> helm:shop/three"), "accept");
}

#[test]
fn most_likely_candidate_releases_are_read_first() {
    let build_releases = |status: &'static str, namespace: &'static str| {
        (0..50).map(move |index| {
            build_unrelated_release_secret(&format!("a{index}"), 1, status)
                .with_metadata(json!({"namespace": namespace}))
        })
    };
    let build_uninstalling_release = || [build_web_release_secret("two", 1, "uninstalling")];
    build_delete_with(build_releases("failed", "shop").chain(build_uninstalling_release()))
        .assert_verdict("deny foreign-delete");
    build_delete_with(build_releases("uninstalling", "far").chain(build_uninstalling_release()))
        .assert_verdict("deny foreign-delete");
    let over_limit =
        build_delete_with(build_releases("uninstalling", "shop").chain(build_uninstalling_release())).evaluate();
    over_limit.assert_verdict("warn foreign-delete");
    assert!(
        over_limit.get_audit_annotation("unchecked").contains("too many releases")
            && over_limit.lookups.len() < limits::MAX_LOOKUPS
    );
}

#[test]
fn uninstall_after_a_hand_over_is_denied_without_reading_a_manifest() {
    let outcome = build_delete_with([build_web_release_secret("two", 1, "uninstalling"), read_default_cluster_role()])
        .with_hand_over("helm:shop/two -> helm:shop/one")
        .evaluate();
    outcome.assert_verdict("deny foreign-delete");
    assert_eq!(outcome.lookups.iter().map(Query::kind).collect::<Vec<_>>(), ["ClusterRole", "Secret", "Secret"]);
    assert!(outcome.lookups[1..].iter().all(|query| matches!(query, Query::List(_))));
}
