//! With Kubewarden's real controller and policy server, no data is deleted during an upgrade, an outage or an overload.

use std::sync::atomic::{AtomicBool, Ordering};

use testkit::cluster::{CommandResult, ControlPlane, documented_commands, get_repository_root, large_cluster_fixture};
use testkit::gitops::kubewarden::{CONTROLLER, Kubewarden, LEGACY_CONTROLLER, NAMESPACE};

use crate::*;

const LAST_RELEASE: &str = "a52d6b8";

fn install_chart(control_plane: &ControlPlane, chart: &str, policies: &str) {
    let module = format!("file://{}/annotated-policy.wasm", get_repository_root().display());
    control_plane
        .run_checked(&format!("helm upgrade --install guard '{chart}' -n {NAMESPACE} --set module='{module}'"));
    control_plane.run_checked(&format!(
        "kubectl wait clusteradmissionpolicy {policies} --for=condition=PolicyActive --timeout=200s"
    ));
}

fn deploy_pvc<'a>(site: &'a GitOpsCluster, name: &str) -> GitOpsScenario<'a> {
    let cluster = GitOpsScenario::new(site, name, ScenarioVariant::Consent, "");
    cluster.write_manifests("root", &[build_config_map("web", "1"), build_pvc("data")]).bootstrap_flux();
    cluster.track_object("pvc/data");
    cluster
}

fn try_prune(cluster: &GitOpsScenario) -> CommandResult {
    let flux = "--as=system:serviceaccount:flux-system:kustomize-controller";
    cluster.run_script(&format!("kubectl {flux} delete pvc/data -n $NAME --dry-run=server"))
}

#[test]
fn no_data_is_deleted_during_upgrade_outage_or_overload() {
    let site = GitOpsCluster::start_unguarded().with_flux();
    let _kubewarden = Kubewarden::install(&site.cluster);
    test_upgrade_from_last_release(&site);
    large_cluster_fixture::create_deployed_releases(&site.cluster, 300, 10);
    for signal in ["KILL", "STOP"] {
        test_outage(&site, signal);
    }
    test_large_uninstall_under_cpu_load(&site.cluster);
    test_policy_server_removal(&site.cluster);
}

fn test_upgrade_from_last_release(site: &GitOpsCluster) {
    let control_plane = &site.cluster;
    let root = get_repository_root().display();
    control_plane.run_checked(&format!("mkdir last && git -C '{root}' archive {LAST_RELEASE} charts | tar -xC last"));
    install_chart(control_plane, "last/charts/ownership-guard", "ownership-guard");
    let cluster = deploy_pvc(site, "upgrade");
    wait_until("the prune is denied", || try_prune(&cluster).stderr.contains("denied the request: [data-loss]"));

    let is_done = AtomicBool::new(false);
    std::thread::scope(|threads| {
        threads.spawn(|| {
            install_chart(
                control_plane,
                &format!("{root}/charts/ownership-guard"),
                "ownership-guard ownership-guard-deletes",
            );
            is_done.store(true, Ordering::Relaxed);
        });
        wait_until("the second policy denies the prune", || {
            let prune = try_prune(&cluster);
            assert!(!prune.success, "the prune was allowed: {}", describe_last_delete(control_plane));
            let stderr = prune.stderr;
            is_done.load(Ordering::Relaxed) && stderr.contains(r#"-deletes.kubewarden.admission" denied the request"#)
        });
    });
}

/// Returns which webhooks the last delete reached, and when the admission objects were created.
fn describe_last_delete(control_plane: &ControlPlane) -> String {
    let delete =
        control_plane.list_audit_events().into_iter().rfind(|write| write.verb == "delete" && write.name == "data");
    let kinds = "clusteradmissionpolicies,validatingadmissionpolicybindings,mutatingwebhookconfigurations";
    format!("{delete:?}\n{}", control_plane.run_checked(&format!("kubectl get {kinds}")).stdout)
}

/// Sends `signal` to the policy server and restarts it with empty caches, while Flux prunes one PVC and a Helm upgrade
/// removes another.
fn test_outage(site: &GitOpsCluster, signal: &str) {
    let cluster = deploy_pvc(site, &signal.to_lowercase());
    cluster.run_checked("helm install store charts/store -n $NAME --set 'claims={stored}'");
    let pvcs = ["pvc/data", "pvc/stored"].map(|name| cluster.track_object(name));
    let upgrade_without_pvc = || cluster.run_script("helm upgrade store charts/store -n $NAME --set-json 'claims=[]'");

    Kubewarden::signal_server(&site.cluster, signal);
    cluster.write_manifests("root", &[build_config_map("web", "2")]).push_commit();
    cluster.wait_for_status_message("Kustomization/root", "failed calling webhook");
    assert_eq!(cluster.get_json("configmap/web")["data"]["version"], "2", "the update must fail open");
    upgrade_without_pvc().assert_failure().stderr.assert_contains("failed calling webhook");

    Kubewarden::restart_server(&site.cluster);
    wait_until("the new server denies the upgrade", || {
        upgrade_without_pvc().assert_failure().stderr.contains("[data-loss]")
    });
    let denial = cluster.wait_for_status_message("Kustomization/root", "[data-loss]");
    assert!(pvcs.iter().all(|pvc| pvc.is_intact()));

    cluster.run_hand_over(&denial);
    cluster.run_hand_over(&upgrade_without_pvc().assert_failure().stderr);
    upgrade_without_pvc().assert_success();
    for pvc in &pvcs {
        pvc.wait_until_deleted();
    }
}

fn test_large_uninstall_under_cpu_load(control_plane: &ControlPlane) {
    let chart = "charts/maps --set last=500 -n moved";
    control_plane.run_checked(&format!("helm install one {chart} --create-namespace"));
    let hand_over = "ownership-guard/hand-over='helm:moved/one -> helm:moved/two'";
    control_plane.run_checked(&format!("kubectl annotate configmaps --all -n moved {hand_over}"));
    control_plane.run_checked(&format!("helm install two {chart} --take-ownership"));

    let is_done = AtomicBool::new(false);
    let uninstall = std::thread::scope(|threads| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            threads.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        // Uses Helm 3, because Helm 4.3 does not delete the objects of another release.
        let uninstall = control_plane.run_script("helm3 uninstall one -n moved");
        is_done.store(true, Ordering::Relaxed);
        uninstall
    });
    uninstall.assert_failure();
    let remaining = control_plane.get_json("configmaps -n moved -l app.kubernetes.io/managed-by=Helm");
    assert_eq!(remaining["items"].as_array().unwrap().len(), 500);
}

fn test_policy_server_removal(control_plane: &ControlPlane) {
    let delete = "kubectl delete namespace moved --dry-run=server";
    Kubewarden::signal_server(control_plane, "KILL");
    control_plane.run_script(delete).assert_failure();
    // The pre-delete hook of Kubewarden's chart did this before 1.37.
    control_plane.run_checked("kubectl delete policyservers --all --timeout=2m");
    wait_until("the delete is allowed", || control_plane.run_script(delete).success);
    control_plane.run_checked(&format!("helm uninstall guard -n {NAMESPACE}"));
}

fn install_current_chart(control_plane: &ControlPlane) {
    let chart = get_repository_root().join("charts/ownership-guard");
    install_chart(control_plane, &chart.to_string_lossy(), "ownership-guard ownership-guard-deletes");
}

fn list_guard_webhooks(control_plane: &ControlPlane) -> Vec<String> {
    let names = control_plane
        .run_checked("kubectl get mutatingwebhookconfigurations -o jsonpath='{.items[*].metadata.name}'")
        .stdout;
    names.split(' ').filter(|name| name.contains("ownership-guard")).map(str::to_owned).collect()
}

#[test]
fn no_delete_is_allowed_while_an_upgrade_renames_the_webhooks() {
    let site = GitOpsCluster::start_unguarded().with_flux();
    let control_plane = &site.cluster;
    let mut kubewarden = Kubewarden::install_with_controller(control_plane, LEGACY_CONTROLLER);
    install_current_chart(control_plane);
    let cluster = deploy_pvc(&site, "rename");
    let plugin = testkit::plugin::find_plugin_executable();
    let check_tools = |id_prefix: &str| {
        let expected = ["ownership-guard", "ownership-guard-deletes"].map(|name| format!("{id_prefix}{name}"));
        wait_until("only that scheme has webhooks", || list_guard_webhooks(control_plane) == expected);
        let denial =
            format!(r#"{id_prefix}ownership-guard-deletes.kubewarden.admission" denied the request: [data-loss]"#);
        wait_until("the prune is denied", || try_prune(&cluster).assert_failure().stderr.contains(&denial));
        crate::kubewarden::run_warm_up(control_plane);
        control_plane
            .run_checked(&format!("'{}' doctor --fail-on deny", plugin.display()))
            .stdout
            .assert_contains(&expected[0]);
        control_plane
            .run_script(&format!("grep -F {id_prefix} audit.log | '{}' audit -", plugin.display()))
            .assert_failure()
            .stdout
            .assert_contains("deny [data-loss]");
    };
    check_tools("clusterwide-");

    let is_done = AtomicBool::new(false);
    std::thread::scope(|threads| {
        let prune_thread = threads.spawn(|| {
            let flux = control_plane.api().with_impersonation("system:serviceaccount:flux-system:kustomize-controller");
            let path = "/api/v1/namespaces/rename/persistentvolumeclaims/data";
            // A timeout ends the loop if the main thread has panicked.
            wait_until("the upgrade is complete", || {
                flux.delete_dry_run(path).text.assert_contains("ownership-guard-deletes.kubewarden.admission");
                is_done.load(Ordering::Relaxed)
            });
        });
        kubewarden.start_controller(control_plane, CONTROLLER);
        wait_until("the legacy webhooks are deleted", || {
            prune_thread.is_finished()
                || list_guard_webhooks(control_plane).iter().all(|name| name.starts_with("kw.cap."))
        });
        is_done.store(true, Ordering::Relaxed);
    });
    check_tools("kw.cap.");
}

#[test]
fn emergency_procedure_works_while_the_controller_is_down() {
    for program_name in [CONTROLLER, LEGACY_CONTROLLER] {
        let site = GitOpsCluster::start_unguarded().with_flux();
        let control_plane = &site.cluster;
        let mut kubewarden = Kubewarden::install_with_controller(control_plane, program_name);
        install_current_chart(control_plane);
        let cluster = deploy_pvc(&site, "emergency");
        let pvc = cluster.track_object("pvc/data");
        wait_until("the prune is denied", || try_prune(&cluster).stderr.contains("denied the request: [data-loss]"));
        cluster.write_manifests("root", &[build_config_map("web", "2")]).push_commit();
        cluster.wait_for_status_message("Kustomization/root", "[data-loss]");

        kubewarden.stop_controller();
        let [list_command, disable_command] = documented_commands::read_emergency_procedure();
        control_plane.run_checked(&list_command).stdout.assert_contains("Kustomization emergency/root: ");
        assert!(pvc.is_intact());
        control_plane.run_checked(&format!("set -e\n{disable_command}"));
        assert_eq!(list_guard_webhooks(control_plane), Vec::<String>::new());
        pvc.wait_until_deleted();

        kubewarden.start_controller(control_plane, program_name);
        wait_until("the policies are deleted", || {
            control_plane.get_json("clusteradmissionpolicies")["items"] == json!([])
        });
        install_current_chart(control_plane);
        assert_eq!(list_guard_webhooks(control_plane).len(), 2);
    }
}

#[test]
fn uninstalling_kubewarden_unblocks_the_deletes_of_a_pending_policy() {
    let control_plane = &ControlPlane::start();
    let mut kubewarden = Kubewarden::install(control_plane);
    kubewarden.stop_node();
    control_plane.create_namespace("shop");
    let chart = get_repository_root().join("charts/ownership-guard");
    control_plane.run_checked(&format!(
        "helm install guard '{}' -n {NAMESPACE} --set module=example.invalid/guard:v1",
        chart.display()
    ));
    let get_status =
        || control_plane.get_json("clusteradmissionpolicy ownership-guard-deletes")["status"]["policyStatus"].take();
    let delete = || control_plane.run_script("kubectl delete namespace shop --dry-run=server");
    wait_until("the delete is denied", || get_status() == "pending" && delete().stderr.contains("is starting"));

    kubewarden.uninstall(control_plane);
    wait_until("the delete is allowed", || delete().success);
    assert_eq!(get_status(), "pending");
    control_plane.run_checked(&format!("helm uninstall guard -n {NAMESPACE}"));
}
