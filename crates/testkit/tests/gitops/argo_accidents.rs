//! Accidents under Argo CD. Each test checks whether the object is deleted, the status message and the remediation.

use crate::argo_lifecycle::{deploy_applications, sync_application};
use crate::*;

crate::accident_tests!("argo";
    change_path("path-changed"): "An Application's path changes to a directory without its bound PVC.",
    prune_until_retries_are_exhausted("sync-gave-up"): "A bound PVC is removed from an Application's directory, and the sync exhausts its retries.",
    remove_application("app-removed"): "An Application with a bound PVC is removed from its parent's directory.",
    rename_application("app-renamed"): "An Application with a bound PVC is renamed in its parent's directory.",
    change_destination_namespace("app-moved"): "The destination namespace of an Application with a bound PVC changes.",
    empty_the_generator("generator-empty"): "An ApplicationSet's Git generator matches nothing, and its Application has a bound PVC.",
    prune_namespace("namespace-pruned"): "A Namespace is removed from Git while it contains a PVC of another Application.",
    remove_application_with_named_destination("cluster-named-prod"): "An Application with a bound PVC is removed from Git. Its destination is the local cluster, registered as prod.",
    prune_with_delete_confirm("delete-confirm-pruned"): "A bound PVC with Delete=confirm is removed from an Application's directory. That option does not apply to a prune.",
);

fn change_path(cluster: &GitOpsScenario) {
    cluster
        .write_manifests("shop", &build_shop_objects("1"))
        .write_manifests("other", &[build_config_map("other", "1")]);
    deploy_applications(cluster, &[build_argo_application("shop", "shop")]);
    let pvc = cluster.track_object("pvc/data");
    cluster.apply_manually(&[build_argo_application("shop", "other")]);
    cluster.remediate_and_assert_outcome("Application/shop", "data-loss", &pvc);
}

fn prune_until_retries_are_exhausted(cluster: &GitOpsScenario) {
    cluster.write_manifests("shop", &[build_config_map("web", "1"), build_pvc("data")]);
    deploy_applications(
        cluster,
        &[build_argo_application("shop", "shop").with_spec(json!({"syncPolicy": {"retry": {"limit": 1}}}))],
    );
    let pvc = cluster.track_object("pvc/data");
    cluster.write_manifests("shop", &[build_config_map("web", "2")]).push_commit();
    if cluster.variant != ScenarioVariant::Unguarded {
        cluster.wait_for_status_message("Application/shop", "(retried 1 times)");
        assert_eq!(
            cluster.get_json("configmap/web")["data"]["version"],
            "1",
            "a denied prune must block the rest of the sync"
        );
        cluster.remediate_denial("Application/shop", "data-loss", &pvc);
        // Argo CD reads the PVC from its cache, so the first sync may not see the annotation yet.
        wait_until("a sync succeeds", || {
            let application = cluster.get_json("application/$NAME-shop -n argocd");
            let phase = &application["status"]["operationState"]["phase"];
            if application["operation"].is_null() && phase == "Failed" {
                sync_application(cluster, "shop", &cluster.head_commit());
            }
            phase == "Succeeded"
        });
    }
    cluster.assert_outcome(&pvc);
}

fn remove_application(cluster: &GitOpsScenario) {
    cluster
        .write_manifests("root", &[build_argo_application("shop", "shop"), build_config_map("root", "1")])
        .write_manifests("shop", &[build_pvc("data")]);
    deploy_applications(cluster, &[build_argo_application("root", "root")]);
    let pvc = cluster.track_object("pvc/data");
    cluster.write_manifests("root", &[build_config_map("root", "1")]).push_commit();
    cluster.remediate_and_assert_outcome("Application/root", "data-loss", &pvc);
}

fn rename_application(cluster: &GitOpsScenario) {
    cluster
        .write_manifests("root", &[build_argo_application("shop", "shop")])
        .write_manifests("shop", &[build_pvc("data")]);
    deploy_applications(cluster, &[build_argo_application("root", "root")]);
    let pvc = cluster.track_object("pvc/data");
    let old_owner = cluster.track_object("application/$NAME-shop -n argocd");
    cluster.write_manifests("root", &[build_argo_application("store", "shop")]).push_commit();
    cluster.remediate_rename_and_assert_outcome("Application/root", &pvc, &old_owner);
}

fn change_destination_namespace(cluster: &GitOpsScenario) {
    let build_root = |target: &str| {
        [
            build_namespace("$NAME-new"),
            build_argo_application("shop", "shop").with_spec(json!({"destination": {"namespace": target}})),
        ]
    };
    let mut pvc_without_namespace = build_pvc("data");
    pvc_without_namespace["metadata"] = json!({"name": "data"});
    deploy_applications(
        cluster.write_manifests("root", &build_root("$NAME")).write_manifests("shop", &[pvc_without_namespace]),
        &[build_argo_application("root", "root")],
    );
    let pvc = cluster.track_object("pvc/data");
    cluster.write_manifests("root", &build_root("$NAME-new")).push_commit();
    if let Some(message) = cluster.wait_for_denial("Application/root", "release-move", &pvc) {
        if cluster.variant == ScenarioVariant::Retain {
            cluster.write_manifests("root", &build_root("$NAME")).push_commit();
        } else {
            cluster.run_hand_over(&message);
        }
    }
    cluster.assert_outcome(&pvc);
}

fn empty_the_generator(cluster: &GitOpsScenario) {
    let build_application_set = |pattern: &str| {
        let generator =
            json!({"git": {"repoURL": "$FORGE/git/$NAME", "revision": "main", "directories": [{"path": pattern}]}});
        [build_argo_application_set(&generator, &build_argo_application("{{path.basename}}", "{{path}}"))]
    };
    deploy_applications(cluster.write_manifests("apps/shop", &[build_pvc("data")]), &build_application_set("apps/*"));
    let pvc = cluster.track_object("pvc/data");
    cluster.apply_manually(&build_application_set("aps/*"));
    cluster.remediate_and_assert_outcome("ApplicationSet/set", "data-loss", &pvc);
}

fn prune_namespace(cluster: &GitOpsScenario) {
    cluster.write_manifests("infra", &[build_namespace("$NAME-shared"), build_config_map("infra", "1")]);
    deploy_applications(
        cluster.write_manifests("team", &[build_pvc("data").with_namespace("$NAME-shared")]),
        &[build_argo_application("infra", "infra")],
    );
    deploy_applications(cluster, &[build_argo_application("team", "team")]);
    let pvc = cluster.track_object("pvc/data -n $NAME-shared");
    cluster.write_manifests("infra", &[build_config_map("infra", "1")]).push_commit();
    cluster.remediate_denial("Application/infra", "shared-delete", &pvc);
    if cluster.variant != ScenarioVariant::Retain {
        pvc.wait_until_deleted();
        cluster.abandon_prediction();
        // Its sync retries indefinitely, and Argo CD does not finalize an Application during a sync.
        let remove_finalizers =
            r#"kubectl patch -n argocd application/$NAME-team --type=merge -p '{"metadata":{"finalizers":null}}'"#;
        cluster
            .run_script(&format!("{remove_finalizers}; kubectl delete -n argocd application/$NAME-team"))
            .assert_accepted();
    }
    cluster.assert_outcome(&pvc);
}

fn remove_application_with_named_destination(cluster: &GitOpsScenario) {
    let cluster_secret = json!({
        "apiVersion": "v1", "kind": "Secret",
        "metadata": {"name": "prod", "namespace": "argocd", "labels": {"argocd.argoproj.io/secret-type": "cluster"}},
        "stringData": {"name": "prod", "server": "https://kubernetes.default.svc", "config": "{}"},
    });
    cluster.apply_manually(&[cluster_secret]);
    let mut shop = build_argo_application("shop", "shop");
    shop["spec"]["destination"] = json!({"name": "prod", "namespace": "$NAME"});
    cluster
        .write_manifests("root", &[shop, build_config_map("root", "1")])
        .write_manifests("shop", &[build_pvc("data")]);
    deploy_applications(cluster, &[build_argo_application("root", "root")]);
    let pvc = cluster.track_object("pvc/data");
    cluster.write_manifests("root", &[build_config_map("root", "1")]).push_commit();
    cluster.remediate_and_assert_outcome("Application/root", "data-loss", &pvc);
}

fn prune_with_delete_confirm(cluster: &GitOpsScenario) {
    let pvc = build_pvc("data").with_annotation("argocd.argoproj.io/sync-options", "Delete=confirm");
    deploy_applications(
        cluster.write_manifests("shop", &[build_config_map("web", "1"), pvc]),
        &[build_argo_application("shop", "shop")],
    );
    let pvc = cluster.track_object("pvc/data");
    cluster.write_manifests("shop", &[build_config_map("web", "1")]).push_commit();
    cluster.remediate_and_assert_outcome("Application/shop", "data-loss", &pvc);
}
