//! Accidents that cause data loss are denied under the default grants, and similar routine operations are allowed.

use crate::*;

with_both_helms!(
    uninstall_that_deletes_a_crd_in_use_is_denied,
    upgrade_that_deletes_a_crd_in_use_is_denied,
    operator_uninstall_after_its_dependents_is_allowed,
    upgrade_that_removes_or_renames_a_bound_pvc_is_denied,
    uninstall_that_deletes_a_new_pvc_is_allowed,
    rollback_of_a_failed_upgrade_deletes_the_pvc_that_it_added,
    uninstall_that_deletes_the_namespace_of_another_release_is_denied,
    preview_namespace_delete_is_allowed,
    upgrade_to_a_different_chart_is_denied,
    crd_downgrade_is_denied_except_in_a_rollback_by_its_owner,
);

// Substrings that select a remediation command in a denial.
const KEEP: &str = "resource-policy=keep";
const FINISH: &str = "kubectl delete secret";
const DELETE: &str = "-> deleted";

fn uninstall_that_deletes_a_crd_in_use_is_denied(helm: HelmVersion) {
    for (name, remediation) in [("uninstall-keep", KEEP), ("uninstall-delete", DELETE)] {
        let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, name).with_operator_and_gadget();
        remediate_denied_uninstall(&cluster, "operator", remediation);
        assert_eq!([cluster.has_object(CRD), cluster.has_object(GADGET)], [remediation == KEEP; 2]);
    }
}

/// Asserts that the denied uninstall of `release` deletes nothing and can be rolled back. Then completes the uninstall
/// with `remediation`.
fn remediate_denied_uninstall(cluster: &TestCluster, release: &str, remediation: &str) {
    let uninstall = format!("uninstall {release}");
    let config_map = format!("configmap/release-{release}");
    let denial = cluster.run_helm(&uninstall).assert_failure_with_warning("shared-delete");
    assert!(cluster.has_object(&config_map));
    cluster.run_helm_remediation(&denial, "rollback");
    assert_eq!(cluster.get_revision_statuses(release), "uninstalling deployed");
    cluster.run_remediation(&denial, remediation);
    if remediation == KEEP {
        cluster.run_remediation(&cluster.run_helm(&uninstall).assert_failure_with_warning("shared-delete"), FINISH);
    } else {
        cluster.run_helm(&uninstall).assert_accepted();
    }
    assert_eq!((cluster.has_object(&config_map), &*cluster.get_revision_statuses(release)), (false, ""));
}

fn upgrade_that_deletes_a_crd_in_use_is_denied(helm: HelmVersion) {
    for (name, remediation) in [("up", KEEP), ("upgrade-delete", DELETE)] {
        let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, name).with_operator_and_gadget();
        let upgrade = "upgrade operator charts/operator --set group=NS.example,crds=false";
        let denial = cluster.run_helm(upgrade).assert_denied_by("shared-delete");
        denial.stderr.assert_contains(&format!("1 Gadget of Helm release {}/user.", cluster.namespace));
        assert_eq!((cluster.has_object(GADGET), &*cluster.get_revision_statuses("operator")), (true, "deployed"));
        cluster.run_remediation(&denial, remediation);
        cluster.run_helm(upgrade).assert_accepted();
        assert_eq!(cluster.has_object(CRD), remediation == KEEP);
    }
}

fn operator_uninstall_after_its_dependents_is_allowed(helm: HelmVersion) {
    let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, "in-order").with_operator_and_gadget();
    cluster
        .run_helm("uninstall user operator")
        .assert_warned_by("shared-delete")
        .stderr
        .assert_contains("Gadget is not granted");
    assert!(!cluster.has_object(CRD));
}

fn upgrade_that_removes_or_renames_a_bound_pvc_is_denied(helm: HelmVersion) {
    for (name, claims, remediation) in [("drop", "[]", KEEP), ("rename", r#"["files"]"#, DELETE)] {
        let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, name).with_store_release();
        let upgrade = format!("upgrade store charts/store --set-json 'claims={claims}'");
        let denial = cluster.run_helm(&upgrade).assert_denied_by("data-loss");
        assert_eq!((cluster.has_object("pvc/data"), &*cluster.get_revision_statuses("store")), (true, "deployed"));
        cluster.run_remediation(&denial, remediation);
        cluster.run_helm(&upgrade).assert_accepted();
        assert_eq!(cluster.has_object("pvc/data"), remediation == KEEP);
    }
}

fn uninstall_that_deletes_a_new_pvc_is_allowed(helm: HelmVersion) {
    let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, "own-claim").with_store_release();
    cluster.run_helm("uninstall store").assert_accepted();
    assert!(!cluster.has_object("pvc/data"));
}

fn rollback_of_a_failed_upgrade_deletes_the_pvc_that_it_added(helm: HelmVersion) {
    let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, "atomic").with_store_release();
    cluster.create_pv("cache");
    let upgrade = format!(
        "upgrade store charts/store --set 'claims={{data,cache}},waits=true' {} --timeout 15s",
        helm.get_atomic_flag()
    );
    let failure = std::thread::scope(|scope| {
        let upgrade_thread = scope.spawn(|| cluster.run_helm(&upgrade).assert_failure());
        cluster.wait_until_bound("cache");
        upgrade_thread.join().unwrap()
    });
    assert!(!failure.stderr.contains("[data-loss]"), "{}", failure.stderr);
    assert!(cluster.get_revision_statuses("store").ends_with("failed deployed"), "{}", failure.stderr);
    assert_eq!([cluster.has_object("pvc/data"), cluster.has_object("pvc/cache")], [true, false]);
}

fn uninstall_that_deletes_the_namespace_of_another_release_is_denied(helm: HelmVersion) {
    for (name, remediation) in [("holder-keep", KEEP), ("holder-delete", DELETE)] {
        let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, name);
        cluster
            .run_helm("install platform charts/store --set-json 'claims=[]' --set namespace=NS-inner")
            .assert_accepted();
        DEFAULT_CLUSTER
            .run_helm(helm, &format!("install tenant charts/web -n {}-inner", cluster.namespace))
            .assert_accepted();
        remediate_denied_uninstall(&cluster, "platform", remediation);
        assert_eq!(cluster.has_object("namespace/NS-inner"), remediation == KEEP);
    }
}

fn preview_namespace_delete_is_allowed(helm: HelmVersion) {
    let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, "preview").with_store_release();
    cluster.run_helm("install web charts/web").assert_accepted();
    cluster.run_script("kubectl delete namespace NS").assert_accepted();
    assert!(!cluster.has_object("namespace/NS"));
}

fn upgrade_to_a_different_chart_is_denied(helm: HelmVersion) {
    let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, "wrong-chart");
    cluster.run_helm("install web charts/web").assert_accepted();
    let upgrade = "upgrade web charts/store --set-json 'claims=[]'";
    let denial = cluster.run_helm(upgrade).assert_denied_by("release-move");
    assert_eq!((cluster.has_object("deployment/web"), &*cluster.get_revision_statuses("web")), (true, "deployed"));
    cluster.run_remediation(&denial, "chart:web -> chart:store");
    cluster.run_helm(upgrade).assert_accepted();
    assert!(!cluster.has_object("deployment/web"));
}

fn crd_downgrade_is_denied_except_in_a_rollback_by_its_owner(helm: HelmVersion) {
    let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, "older");
    let chart = "charts/operator --set group=NS.example";
    cluster.run_helm(&format!("install operator {chart},version=1")).assert_accepted();
    cluster.run_helm(&format!("upgrade operator {chart},version=2")).assert_accepted();
    let has_field = || cluster.run_checked(&format!("kubectl get {CRD} -o json")).stdout.contains(r#""colour": {"#);
    let apply_older = format!("{helm} template copy {chart},version=1 | kubectl apply -f -");
    cluster.run_script(&apply_older).assert_denied_by("crd-downgrade");
    assert!(has_field());
    cluster.run_helm("rollback operator 1").assert_warned_by("crd-downgrade");
    assert!(!has_field());

    cluster.run_helm("rollback operator 2").assert_accepted();
    cluster.run_remediation(
        &cluster.run_script(&apply_older).assert_denied_by("crd-downgrade"),
        "version:2.0.0 -> version:1.0.0",
    );
    cluster.run_checked(&apply_older);
    assert!(!has_field());
}
