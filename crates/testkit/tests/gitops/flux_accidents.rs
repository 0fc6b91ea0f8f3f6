//! Accidents under Flux. Each test checks whether the object is deleted, the status message and the remediation.

use testkit::cluster::Registry;
use testkit::gitops::TrackedObject;
use testkit::objects::{JsonAccess, build_controller_reference_to, build_crd, build_resource};

use crate::*;

crate::accident_tests!("flux";
    rename_kustomization("kustomization-renamed"): "A Kustomization with a bound PVC is renamed in Git.",
    change_path("path-changed"): "A Kustomization's path changes to a directory without its bound PVC.",
    prune_as_tenant("tenant-prunes"): "A bound PVC is removed from a Kustomization that impersonates a tenant's service account.",
    rename_release("release-renamed"): "A HelmRelease with a bound PVC is renamed in Git, which changes its release name.",
    rename_helm_release_resource("resource-renamed"): "A HelmRelease with a bound PVC is renamed in Git, and keeps its release name.",
    copy_helm_release("release-copied"): "A HelmRelease is copied with the same release name, and with values that omit the PVC.",
    change_release_namespace("release-moved"): "The target namespace of a HelmRelease with a bound PVC changes.",
    remove_pvc_in_upgrade("upgrade-drops-claim"): "A HelmRelease's new values omit a bound PVC.",
    uninstall_after_failed_upgrade("remedy-uninstalls"): "A failed upgrade is remediated by uninstalling a release with a bound PVC.",
    remove_operator("operator-removed"): "An operator's HelmRelease is removed from Git while another Kustomization uses its CRD.",
    remove_crd("crd-removed"): "A CRD is removed from Git while another Kustomization uses it.",
    prune_namespace("namespace-pruned"): "A Namespace is removed from Git while it contains a PVC of another Kustomization.",
    remove_kustomization_with_database("database-in-child"): "A Kustomization is removed from Git. It manages a database of an ungranted kind, which owns a bound PVC.",
    remove_database_with_member("database-with-member"): "A database is removed from Git. It owns a member, which owns a bound PVC, and neither kind is granted.",
    change_child_namespace("child-moved"): "The target namespace of a child Kustomization with two bound PVCs changes.",
    change_to_git_chart("chart-from-git"): "A HelmRelease with a new, bound PVC changes to a chart of another name in a GitRepository.",
);

crate::guarded_tests!("flux";
    renamed_kustomization_adopts_the_pvc("rename-heals"): "A renamed Kustomization adopts the bound PVC, and the old one is then pruned.",
    prune_of_45_releases_is_denied("many-releases-pruned"): "A Kustomization is removed from Git. It manages 45 HelmReleases, each with a bound PVC.",
    oci_source_is_allowed_only_for_the_same_chart("chart-from-oci"): "A HelmRelease with a new, bound PVC changes to OCI sources: of the same chart, and of another.",
);

const ROOT: &str = "Kustomization/root";

fn build_release_with_pvc(name: &str, spec: Value) -> Value {
    build_flux_helm_release(name).with_spec(json!({"values": {"claims": ["data"]}})).with_spec(spec)
}

fn rename_kustomization(cluster: &GitOpsScenario) {
    cluster
        .write_manifests("root", &[build_flux_kustomization("shop", "shop")])
        .write_manifests("shop", &[build_pvc("data")])
        .bootstrap_flux();
    let (pvc, old_owner) = (cluster.track_object("pvc/data"), cluster.track_object("kustomization/shop"));
    // `dependsOn` delays the new Kustomization, so the old one always tries to delete the PVC before it is adopted.
    cluster
        .write_manifests(
            "root",
            &[build_flux_kustomization("store", "shop").with_spec(json!({"dependsOn": [{"name": "root"}]}))],
        )
        .push_commit();
    cluster.remediate_rename_and_assert_outcome(ROOT, &pvc, &old_owner);
}

fn renamed_kustomization_adopts_the_pvc(cluster: &GitOpsScenario) {
    cluster
        .write_manifests("root", &[build_flux_kustomization("shop", "shop")])
        .write_manifests("shop", &[build_pvc("data")])
        .bootstrap_flux();
    let (pvc, old_owner) = (cluster.track_object("pvc/data"), cluster.track_object("kustomization/shop"));
    cluster.write_manifests("root", &[build_flux_kustomization("store", "shop")]).push_commit();
    // The denial is not asserted, because it races with the adoption.
    cluster.get_check_report()["assumes"]
        .to_string()
        .assert_contains("The old owner deletes before Flux Kustomization");
    cluster.abandon_prediction();
    cluster.wait_until_reconciled();
    old_owner.wait_until_deleted();
    assert!(pvc.is_intact());
}

fn change_path(cluster: &GitOpsScenario) {
    cluster
        .write_manifests("root", &[build_flux_kustomization("shop", "shop")])
        .write_manifests("shop", &build_shop_objects("1"));
    cluster.write_manifests("other", &[build_config_map("other", "1")]).bootstrap_flux();
    let pvc = cluster.track_object("pvc/data");
    cluster.write_manifests("root", &[build_flux_kustomization("shop", "other")]).push_commit();
    cluster.remediate_and_assert_outcome("Kustomization/shop", "data-loss", &pvc);
}

fn prune_as_tenant(cluster: &GitOpsScenario) {
    cluster.apply_manually(&build_tenant("flux-tenant"));
    cluster.write_manifests(
        "root",
        &[build_flux_kustomization("team", "team").with_spec(json!({"serviceAccountName": "flux-tenant"}))],
    );
    cluster
        .write_manifests("team", &[build_config_map("web", "1"), build_pvc("data"), build_pvc("logs")])
        .bootstrap_flux();
    let (pvc, logs_pvc) = (cluster.track_object("pvc/data"), cluster.track_object("pvc/logs"));
    cluster.write_manifests("team", &[build_config_map("web", "1")]).push_commit();
    cluster.remediate_and_assert_outcome("Kustomization/team", "data-loss", &pvc);
    cluster.assert_outcome(&logs_pvc);
}

fn rename_release(cluster: &GitOpsScenario) {
    cluster.write_manifests("root", &[build_release_with_pvc("shop", json!({}))]).bootstrap_flux();
    let pvc = cluster.track_object("pvc/shop-data");
    cluster.write_manifests("root", &[build_release_with_pvc("store", json!({}))]).push_commit();
    cluster.remediate_and_assert_outcome(ROOT, "data-loss", &pvc);
}

/// Either remediation retains the release, and neither leaves the old HelmRelease with a pending uninstall.
fn rename_helm_release_resource(cluster: &GitOpsScenario) {
    let build_pinned_release = |name| build_release_with_pvc(name, json!({"releaseName": "shop"}));
    cluster.write_manifests("root", &[build_pinned_release("shop")]).bootstrap_flux();
    let (pvc, old_owner) = (cluster.track_object("pvc/shop-data"), cluster.track_object("helmrelease/shop"));
    cluster.write_manifests("root", &[build_pinned_release("store")]).push_commit();
    let Some(mut message) = cluster.wait_for_denial(ROOT, "release-shared", &pvc) else {
        return cluster.assert_outcome(&pvc);
    };
    if cluster.variant == ScenarioVariant::Consent {
        cluster.run_hand_over(&message);
        message = cluster.wait_for_status_message(ROOT, "[release-shared] Deleting HelmRelease");
        assert!(old_owner.is_intact() && !message.contains("-> deleted"), "{message}");
        cluster.abandon_prediction();
    }
    cluster.run_remediation(&message, "To keep");
    cluster.wait_until_reconciled();
    assert!(pvc.is_intact() && !cluster.has_object("helmrelease/shop"));
    assert_eq!(cluster.get_json("pvc/shop-data")["metadata"]["labels"]["helm.toolkit.fluxcd.io/name"], "store");
    assert_eq!(cluster.get_json("secrets -l owner=helm,status=uninstalling")["items"], json!([]));
}

fn copy_helm_release(cluster: &GitOpsScenario) {
    let original = build_release_with_pvc("shop", json!({"releaseName": "shop"}));
    let build_copy = |release| build_flux_helm_release("blog").with_spec(json!({"releaseName": release}));
    cluster.write_manifests("root", std::slice::from_ref(&original)).bootstrap_flux();
    let pvc = cluster.track_object("pvc/shop-data");
    cluster.write_manifests("root", &[original.clone(), build_copy("shop")]).push_commit();
    if let Some(message) = cluster.wait_for_denial(ROOT, "release-shared", &pvc) {
        if cluster.variant == ScenarioVariant::Retain {
            message.assert_contains("give it another release name");
            cluster.write_manifests("root", &[original, build_copy("blog")]).push_commit();
        } else {
            // The annotation must be in Git, because Flux removes annotations that kubectl has added.
            let hand_over = "flux-helmrelease:$NAME/shop -> flux-helmrelease:$NAME/blog";
            let original = original.with_annotation("ownership-guard/hand-over", hand_over);
            cluster.write_manifests("root", std::slice::from_ref(&original)).push_commit();
            cluster.wait_until_reconciled();
            cluster.write_manifests("root", &[original, build_copy("shop")]).push_commit();
            cluster.remediate_denial("HelmRelease/blog", "data-loss", &pvc);
        }
    }
    cluster.assert_outcome(&pvc);
}

fn change_release_namespace(cluster: &GitOpsScenario) {
    let build_root = |target| {
        [
            build_namespace("$NAME-new"),
            build_release_with_pvc("shop", json!({"releaseName": "shop", "targetNamespace": target})),
        ]
    };
    cluster.write_manifests("root", &build_root("$NAME")).bootstrap_flux();
    let pvc = cluster.track_object("pvc/shop-data");
    cluster.write_manifests("root", &build_root("$NAME-new")).push_commit();
    if let Some(message) = cluster.wait_for_denial(ROOT, "release-move", &pvc) {
        if cluster.variant == ScenarioVariant::Retain {
            cluster.write_manifests("root", &build_root("$NAME")).push_commit();
        } else {
            cluster.run_hand_over(&message);
        }
    }
    cluster.assert_outcome(&pvc);
    assert!(
        cluster.has_object("deployment/shop"),
        "Flux resolves a manifest without a namespace to the new target namespace"
    );
}

fn remove_pvc_in_upgrade(cluster: &GitOpsScenario) {
    // A denial must not count as a failure, or this would uninstall the release.
    let remediation = json!({"upgrade": {"remediation": {"strategy": "uninstall", "retries": 1}}});
    cluster.write_manifests("root", &[build_release_with_pvc("shop", remediation.clone())]).bootstrap_flux();
    let (pvc, deployment) = (cluster.track_object("pvc/shop-data"), cluster.track_object("deployment/shop"));
    cluster.write_manifests("root", &[build_flux_helm_release("shop").with_spec(remediation)]).push_commit();
    cluster.remediate_and_assert_outcome("HelmRelease/shop", "data-loss", &pvc);
    assert!(deployment.is_intact());
}

fn uninstall_after_failed_upgrade(cluster: &GitOpsScenario) {
    cluster.write_manifests("root", &[build_release_with_pvc("shop", json!({}))]).bootstrap_flux();
    let pvc = cluster.track_object("pvc/shop-data");
    let remediation = json!({"strategy": "uninstall", "remediateLastFailure": true});
    let failing = json!({"timeout": "5s", "values": {"fails": true}, "upgrade": {"remediation": remediation}});
    cluster.write_manifests("root", &[build_release_with_pvc("shop", failing)]).push_commit();
    if cluster.variant == ScenarioVariant::Unguarded {
        pvc.wait_until_deleted();
    } else {
        cluster.get_check_report()["assumes"]
            .to_string()
            .assert_contains("an uninstall, which would delete PersistentVolumeClaim");
        wait_for_denied_uninstall(cluster, &pvc);
    }
    // The controller unlocks the release, and upgrades it.
    let mut repaired = build_release_with_pvc("shop", json!({}));
    if cluster.variant == ScenarioVariant::Consent {
        repaired = build_release_with_pvc("shop", json!({"values": {"claims": []}}));
        repaired = crate::consent::add_dated_consent(cluster, repaired, "PersistentVolumeClaim/$NAME/shop-data", 7);
    }
    cluster.write_manifests("root", &[repaired]).push_commit().abandon_prediction();
    cluster.assert_outcome(&pvc);
    assert!(cluster.has_object("deployment/shop"));
}

/// Waits until the uninstall of HelmRelease `shop` has failed. Its status omits the denial, so this reads it with the
/// command that `scan` prints.
fn wait_for_denied_uninstall(cluster: &GitOpsScenario, pvc: &TrackedObject) {
    cluster.wait_for_status_message("HelmRelease/shop", "failed to delete release");
    assert!(pvc.is_intact(), "the PVC is deleted");
    assert!(cluster.has_object("deployment/shop"), "the uninstall has deleted other objects");
    let command = cluster.get_scan_command("owner-blocked");
    wait_until("an event has the denial", || cluster.run_checked(&command).stdout.contains("[data-loss]"));
}

fn change_to_git_chart(cluster: &GitOpsScenario) {
    cluster.write_chart("app2").run_checked("sed -i 's/^name: app$/name: app2/' forge/git/$NAME/app2/Chart.yaml");
    cluster.write_manifests("root", &[build_release_with_pvc("shop", json!({}))]).bootstrap_flux();
    let pvc = cluster.track_object("pvc/shop-data");
    let chart = json!({"chart": "./app2", "version": null, "sourceRef": {"kind": "GitRepository", "name": "git"}});
    let changed = build_release_with_pvc("shop", json!({"chart": {"spec": chart}}));
    cluster.write_manifests("root", std::slice::from_ref(&changed)).push_commit();
    if cluster.variant != ScenarioVariant::Unguarded {
        let consent = cluster.get_check_report()["findings"][0]["consent"]["annotation"].expect_str().to_owned();
        wait_for_denied_uninstall(cluster, &pvc);
        let next = if cluster.variant == ScenarioVariant::Retain {
            build_release_with_pvc("shop", json!({}))
        } else {
            add_consent(changed, &consent)
        };
        cluster.write_manifests("root", &[next]).push_commit().abandon_prediction();
    }
    cluster.assert_outcome(&pvc);
}

fn oci_source_is_allowed_only_for_the_same_chart(cluster: &GitOpsScenario) {
    let registry = Registry::start();
    let prefix = format!("oci://{}/charts", registry.host);
    cluster.run_checked(&format!(
        "for name in app app2; do helm push forge/charts/$name-1.0.0.tgz {prefix} --plain-http; done"
    ));
    let source = |chart: &str| json!({"interval": "1h", "url": format!("{prefix}/{chart}"), "ref": {"tag": "1.0.0"}, "insecure": true});
    let build_inline_source = |chart| {
        [build_release_with_pvc("shop", json!({}))
            .with_field("spec.chart", json!({"kind": "OCIRepository", "spec": source(chart)}))]
    };
    let build_referenced_source = |chart| {
        let reference = json!({"chart": null, "chartRef": {"kind": "OCIRepository", "name": "chart"}});
        [
            build_resource("source.toolkit.fluxcd.io/v1 OCIRepository $NAME/chart").with_spec(source(chart)),
            build_release_with_pvc("shop", reference),
        ]
    };
    cluster.write_manifests("root", &[build_release_with_pvc("shop", json!({}))]).bootstrap_flux();
    let pvc = cluster.track_object("pvc/shop-data");
    cluster.write_manifests("root", &build_inline_source("app")).push_commit().wait_until_reconciled();
    cluster.write_manifests("root", &build_inline_source("app2")).push_commit();
    cluster.wait_for_denial(ROOT, "release-move", &pvc);

    cluster.write_manifests("root", &build_referenced_source("app")).push_commit().abandon_prediction();
    cluster.wait_until_reconciled();
    cluster.write_manifests("root", &build_referenced_source("app2")).push_commit();
    assert_eq!(
        cluster.get_check_report()["irreplaceable"][0]["object"],
        format!("PersistentVolumeClaim {}/shop-data", cluster.name)
    );
    wait_for_denied_uninstall(cluster, &pvc);
    cluster.write_manifests("root", &build_referenced_source("app")).push_commit().abandon_prediction();
    cluster.assert_outcome(&pvc);
}

fn change_child_namespace(cluster: &GitOpsScenario) {
    let build_root = |target| {
        [
            build_namespace("$NAME-new"),
            build_flux_kustomization("shop", "shop").with_spec(json!({"targetNamespace": target})),
        ]
    };
    cluster
        .write_manifests("root", &build_root("$NAME"))
        .write_manifests("shop", &[build_pvc("data"), build_pvc("logs")])
        .bootstrap_flux();
    let (pvc, logs_pvc) = (cluster.track_object("pvc/data"), cluster.track_object("pvc/logs"));
    cluster.write_manifests("root", &build_root("$NAME-new")).push_commit();
    if let Some(message) = cluster.wait_for_denial(ROOT, "release-move", &pvc) {
        if cluster.variant == ScenarioVariant::Retain {
            cluster.write_manifests("root", &build_root("$NAME")).push_commit();
        } else {
            cluster.run_hand_over(&message);
        }
    }
    cluster.assert_outcome(&pvc);
    cluster.assert_outcome(&logs_pvc);
}

fn remove_database_with_member(cluster: &GitOpsScenario) {
    cluster.apply_manually(&[build_gadget_crd(), build_crd("$NAME.example/v1 Member")]);
    cluster
        .write_manifests("root", &[build_gadget().with_spec(json!({"storage": "1Gi"})), build_config_map("root", "1")])
        .bootstrap_flux();
    let member = build_resource("$NAME.example/v1 Member $NAME/member")
        .with_owner_references(&[build_controller_reference_to(&cluster.get_json(GADGET))]);
    // An operator creates it, so it is in no manifest.
    cluster.run_checked(&format!("echo '{member}' | kubectl create -f -"));
    cluster.apply_manually(&[build_pvc("data")
        .with_owner_references(&[build_controller_reference_to(&cluster.get_json("members.$NAME.example/member"))])]);
    let pvc = cluster.track_object("pvc/data");
    cluster.write_manifests("root", &[build_config_map("root", "1")]).push_commit();
    cluster.remediate_and_assert_outcome(ROOT, "data-loss", &pvc);
}

/// Removes `provider` from Git while the Kustomization `team` deploys `dependent`, which `at_risk` names for kubectl.
/// `team` cannot become ready without `provider`, so it is deleted too if `provider` is.
fn remove_shared_provider(cluster: &GitOpsScenario, provider: Value, dependent: Value, at_risk: &str) {
    cluster
        .write_manifests("root", &[build_flux_kustomization("infra", "infra")])
        .write_manifests("infra", &[provider, build_config_map("infra", "1")]);
    cluster.write_manifests("team", &[dependent]).bootstrap_flux();
    cluster.apply_manually(&[build_flux_kustomization("team", "team")]);
    cluster.wait_until_reconciled();
    let at_risk = cluster.track_object(at_risk);
    cluster.write_manifests("infra", &[build_config_map("infra", "1")]).push_commit();
    cluster.remediate_denial("Kustomization/infra", "shared-delete", &at_risk);
    if cluster.variant != ScenarioVariant::Retain {
        at_risk.wait_until_deleted();
        cluster.abandon_prediction();
        cluster.run_script("kubectl delete -n $NAME kustomization/team").assert_accepted();
    }
    cluster.assert_outcome(&at_risk);
}

fn remove_operator(cluster: &GitOpsScenario) {
    let spec = json!({"chart": {"spec": {"chart": "operator"}}, "values": {"group": "$NAME.example"}});
    remove_shared_provider(cluster, build_flux_helm_release("operator").with_spec(spec), build_gadget(), GADGET);
}

fn remove_crd(cluster: &GitOpsScenario) {
    remove_shared_provider(cluster, build_gadget_crd(), build_gadget(), GADGET);
}

fn prune_namespace(cluster: &GitOpsScenario) {
    let pvc = build_pvc("data").with_namespace("$NAME-shared");
    remove_shared_provider(cluster, build_namespace("$NAME-shared"), pvc, "pvc/data -n $NAME-shared");
}

fn remove_kustomization_with_database(cluster: &GitOpsScenario) {
    cluster.apply_manually(&[build_gadget_crd()]);
    cluster
        .write_manifests("root", &[build_flux_kustomization("shop", "shop"), build_config_map("root", "1")])
        .write_manifests("shop", &[build_gadget().with_spec(json!({"storage": "1Gi"}))])
        .bootstrap_flux();
    let owner = json!({"apiVersion": "$NAME.example/v1", "kind": "Gadget", "name": "gadget", "uid": cluster.get_json(GADGET)["metadata"]["uid"]});
    cluster.apply_manually(&[build_pvc("data").with_owner_references(&[owner])]);
    let pvc = cluster.track_object("pvc/data");
    cluster.write_manifests("root", &[build_config_map("root", "1")]).push_commit();
    cluster.remediate_and_assert_outcome(ROOT, "data-loss", &pvc);
}

fn prune_of_45_releases_is_denied(cluster: &GitOpsScenario) {
    let names: Vec<String> = (0..45).map(|index| format!("shop-{index}")).collect();
    let releases: Vec<Value> = names.iter().map(|name| build_release_with_pvc(name, json!({}))).collect();
    cluster
        .write_manifests("root", &[build_flux_kustomization("shops", "shops"), build_config_map("root", "1")])
        .write_manifests("shops", &releases)
        .bootstrap_flux();
    let pvcs: Vec<_> = names.iter().map(|name| cluster.track_object(&format!("pvc/{name}-data"))).collect();
    cluster.write_manifests("root", &[build_config_map("root", "1")]).push_commit();
    let message = cluster.wait_for_status_message(ROOT, "[data-loss]");
    message.assert_contains("45 irreplaceable objects");
    cluster.run_remediation(&message, "To keep");
    cluster.wait_until_reconciled();
    assert!(pvcs.iter().all(|pvc| pvc.is_intact()));
}
