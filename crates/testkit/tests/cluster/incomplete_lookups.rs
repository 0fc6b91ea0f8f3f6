//! Accidents cause no data loss when lookups are ungranted, forbidden or stale, or have many objects to search.

use std::time::Duration;

use crate::*;

with_both_helms!(
    upgrade_that_renames_a_database_of_an_ungranted_kind_is_denied,
    crd_delete_that_cascades_to_an_unmanaged_database_is_denied,
    eleventh_hook_that_replaces_a_foreign_object_is_denied,
);

const HELMS: [HelmVersion; 2] = [HelmVersion::V3, HelmVersion::V4];

#[track_caller]
fn assert_no_write_failed_open(control_plane: &ControlPlane) {
    let failed_open_writes: Vec<_> = control_plane
        .list_audit_events()
        .into_iter()
        .filter(|write| write.failed_open && write.name != "probe")
        .collect();
    assert!(
        failed_open_writes.is_empty(),
        "{} failed open, such as {:?}",
        failed_open_writes.len(),
        failed_open_writes[0]
    );
}

fn upgrade_that_renames_a_database_of_an_ungranted_kind_is_denied(helm: HelmVersion) {
    for (name, has_stateful_set) in [("database", false), ("two-down", true)] {
        let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, name).with_operator_and_gadget();
        if has_stateful_set {
            cluster.create_dependent(GADGET, build_workload("apps/v1 StatefulSet db", json!({"app": "db"})));
        }
        cluster.create_dependent_pvc(if has_stateful_set { "statefulset/db" } else { GADGET });
        cluster.run_helm("upgrade user charts/gadget --set group=NS.example,name=other").assert_denied_by("data-loss");
        assert_eq!(
            (cluster.has_object(GADGET), cluster.has_object("pvc/data"), &*cluster.get_revision_statuses("user")),
            (true, true, "deployed")
        );
    }
}

fn crd_delete_that_cascades_to_an_unmanaged_database_is_denied(helm: HelmVersion) {
    let build_render_command =
        |chart: &str| format!("{helm} template it charts/{chart} --set group=NS.example | kubectl");
    for (name, is_helm_release) in [("bundle", false), ("released", true)] {
        let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, name);
        let install = if is_helm_release {
            format!("{helm} install operator charts/operator --set group=NS.example")
        } else {
            build_render_command("operator") + " apply -f -"
        };
        cluster.run_script(&install).assert_accepted();
        DEFAULT_CLUSTER.wait_for_crd(&format!("gadgets.{}.example", cluster.namespace));
        cluster.run_script(&(build_render_command("gadget") + " apply -f -")).assert_accepted();
        cluster.create_dependent_pvc(GADGET);

        cluster.run_script(&format!("kubectl delete {CRD}")).assert_denied_by("shared-delete");
        if is_helm_release {
            cluster.run_helm("uninstall operator").assert_failure_with_warning("shared-delete");
        } else {
            cluster.run_script(&(build_render_command("operator") + " delete -f -")).assert_denied_by("shared-delete");
        }
        assert!(cluster.has_object(GADGET) && cluster.has_object("pvc/data"));
    }
}

fn eleventh_hook_that_replaces_a_foreign_object_is_denied(helm: HelmVersion) {
    let cluster = TestCluster::new(&DEFAULT_CLUSTER, helm, "hooks");
    cluster.run_helm("install one charts/maps --set first=11,last=11").assert_accepted();
    cluster.run_helm("install two charts/maps --set last=11,hooks=true").assert_denied_by("foreign-delete");
    assert_eq!(count_config_maps(&cluster, "one"), 1);
}

/// Returns the number of ConfigMaps whose Helm annotation names `release`.
fn count_config_maps(cluster: &TestCluster<'_>, release: &str) -> usize {
    let names = r"kubectl get configmaps -o jsonpath='{..annotations.meta\.helm\.sh/release-name}'";
    cluster.run_checked(names).stdout.split(' ').filter(|name| *name == release).count()
}

#[test]
fn crd_delete_is_denied_for_one_release_object_among_3000_unowned_objects() {
    let control_plane = ControlPlane::start_without_controllers();
    let cluster = TestCluster::new(&control_plane, HelmVersion::V3, "crowd").with_operator_and_gadget();
    let group = format!("{}.example", cluster.namespace);
    std::thread::scope(|threads| {
        for first_index in 0..4 {
            let api = control_plane.api();
            let path = format!("/apis/{group}/v1/namespaces/{}/gadgets", cluster.namespace);
            let group = &group;
            threads.spawn(move || {
                for index in (first_index..3000).step_by(4) {
                    api.post(&path, &build_resource(&format!("{group}/v1 Gadget a-{index}")));
                }
            });
        }
    });
    let _guard = PolicyWebhook::install(
        &control_plane,
        &PolicyManifests::from_default_values().with_granted_kinds(&[(&format!("{group}/v1"), "Gadget", "gadgets")]),
    );
    let denial = cluster.run_script(&format!("kubectl delete {CRD}")).assert_denied_by("shared-delete");
    denial.stderr.assert_contains("/user");
    for helm in HELMS {
        cluster.run_script(&format!("{helm} uninstall operator")).assert_failure_with_warning("shared-delete");
    }
    assert!(cluster.has_object(GADGET));
}

#[test]
fn pvc_delete_is_denied_without_rbac_for_persistent_volumes() {
    let control_plane = ControlPlane::start();
    let _guard = PolicyWebhook::install(
        &control_plane,
        &PolicyManifests::from_default_values().without_rbac_resource("persistentvolumes"),
    );
    for helm in HELMS {
        let cluster = TestCluster::new(&control_plane, helm, "no-volumes").with_store_release();
        cluster.run_helm("upgrade store charts/store --set-json 'claims=[]'").assert_denied_by("data-loss");
        assert!(cluster.has_object("pvc/data"));
    }
}

#[test]
fn unserved_kind_does_not_cause_a_lookup_timeout() {
    let control_plane = ControlPlane::start_without_controllers();
    let _guard = PolicyWebhook::install(&control_plane, &PolicyManifests::from_default_values());
    let kinds = [("kustomize", "v1", "Kustomization", "kustomizations"), ("helm", "v2", "HelmRelease", "helmreleases")];
    for (tool, version, kind, plural) in kinds {
        let group = format!("{tool}.toolkit.fluxcd.io");
        control_plane.create_crd(&build_crd_with_versions(&group, &[version, "v9"], kind, plural, true));
        // The policy looks up this owner, which makes the host cache the discovery result for its kind.
        let child = build_resource(&format!("v1 ConfigMap {tool}")).with_owner_references(&[build_owner_reference(
            &format!("{group}/{version}"),
            kind,
            "gone",
        )]);
        control_plane.run_kubectl_with_object("create", &child).assert_denied_by("owner-not-found");
        let unserve_patch = r#"[{"op": "replace", "path": "/spec/versions/0/served", "value": false}]"#;
        control_plane.run_checked(&format!("kubectl patch crd/{plural}.{group} --type=json -p '{unserve_patch}'"));
    }
    // The only version that is still served is not granted.
    control_plane
        .run_script("kubectl delete crd/kustomizations.kustomize.toolkit.fluxcd.io")
        .assert_warned_by("shared-delete");

    for helm in HELMS {
        let cluster = TestCluster::new(&control_plane, helm, "unserved").with_operator_and_gadget();
        cluster.run_helm("uninstall operator").assert_failure_with_warning("shared-delete");
        assert!(cluster.has_object(GADGET));
    }
    assert_no_write_failed_open(&control_plane);
}

#[test]
fn crd_delete_is_denied_when_stale_lists_omit_its_dependent() {
    let control_plane = ControlPlane::start_without_controllers();
    let guard = PolicyWebhook::install(&control_plane, &PolicyManifests::from_default_values());
    // The first delete starts the watches. A list that starts later would not be stale.
    TestCluster::new(&control_plane, HelmVersion::V3, "first")
        .with_operator_and_gadget()
        .run_helm("uninstall user operator")
        .assert_success();
    let clusters = HELMS.map(|helm| TestCluster::new(&control_plane, helm, "stale"));
    for cluster in &clusters {
        cluster.run_helm("install operator charts/operator --set group=NS.example").assert_accepted();
    }
    control_plane.wait_for_all_crds();
    control_plane.restart_api_server(Duration::from_secs(15));
    // Kubewarden's watches back off for up to 30 seconds. The development host's reconnect immediately, so delay them.
    guard.delay_lists(Duration::from_secs(3600));
    for cluster in &clusters {
        cluster.run_helm("install user charts/gadget --set group=NS.example").assert_accepted();
        cluster.run_helm("uninstall operator").assert_failure_with_warning("shared-delete");
        assert!(cluster.has_object(GADGET));
    }
}

#[test]
fn uninstalling_the_old_release_after_a_large_hand_over_deletes_nothing() {
    let control_plane = ControlPlane::start_without_controllers();
    let sizes = [("many", 400, 0), ("heavy", 150, 18_000)];
    let clusters = HELMS.map(|helm| {
        sizes.map(|(name, config_map_count, bytes)| {
            let cluster = TestCluster::new(&control_plane, helm, name);
            let chart = format!("charts/maps --set last={config_map_count},bytes={bytes}");
            cluster.run_helm(&format!("install one {chart}")).assert_accepted();
            let hand_over = "ownership-guard/hand-over='helm:NS/one -> helm:NS/two'";
            cluster.run_script(&format!("kubectl annotate configmaps --all {hand_over}")).assert_accepted();
            cluster.run_helm(&format!("install two {chart} --take-ownership")).assert_accepted();
            (cluster, config_map_count)
        })
    });
    let _guard = PolicyWebhook::install(&control_plane, &PolicyManifests::from_default_values());
    for (cluster, config_map_count) in clusters.iter().flatten() {
        let uninstall = cluster.run_helm("uninstall one");
        if cluster.helm.skips_foreign_objects() {
            uninstall.assert_success();
        } else {
            uninstall.assert_failure_with_warning("foreign-delete");
        }
        assert_eq!(count_config_maps(cluster, "two"), *config_map_count, "in {}", cluster.namespace);
    }
}

#[test]
fn takeover_of_the_last_500_of_700_objects_is_denied() {
    let control_plane = ControlPlane::start_without_controllers();
    let cluster = TestCluster::new(&control_plane, HelmVersion::V3, "large");
    cluster.run_helm("install one charts/maps --set first=201,last=700").assert_accepted();
    let _guard = PolicyWebhook::install(&control_plane, &PolicyManifests::from_default_values());
    for helm in HELMS {
        let install =
            format!("{helm} install two charts/maps --set last=700 --take-ownership {}", helm.get_atomic_flag());
        cluster.run_script(&install).assert_denied_by("takeover");
        assert_eq!([count_config_maps(&cluster, "one"), count_config_maps(&cluster, "two")], [500, 0]);
    }
}
