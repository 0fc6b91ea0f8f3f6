//! Installs, upgrades and uninstalls of the chart on a real control plane, while the policy is active.

use install::grants::LookupKind;
use install::installation::Installation;
use install::webhook_names::list_policy_ids;

use crate::*;

with_both_helms!(chart_upgrades_switches_modes_and_uninstalls);

/// Returns the command that installs or upgrades the chart as release `guard`, with `flags` appended.
pub fn build_upgrade_command(helm: HelmVersion, flags: &str) -> String {
    let chart = get_repository_root().join("charts/ownership-guard");
    format!("{helm} upgrade --install guard '{}' --set module=example.invalid/guard:v1 {flags}", chart.display())
}

fn chart_upgrades_switches_modes_and_uninstalls(helm: HelmVersion) {
    let control_plane = ControlPlane::start_without_controllers();
    let mut kubewarden = FakeKubewarden::install(&control_plane, "policies");
    let mut install =
        |flags: &str| kubewarden.run_and_reconcile(&build_upgrade_command(helm, &format!("-n policies {flags}")));
    install("");
    let cluster = TestCluster::with_web_release(&control_plane, helm, "shop");
    let denial = cluster.run_helm(TAKEOVER).assert_denied_by("takeover");
    assert!(!denial.stderr.contains("Warning"), "the denial is repeated as a warning: {}", denial.stderr);

    install(
        r#"--set-json 'settings={"frozenFields": [{"kind": "ConfigMap", "paths": ["data"]}]}' --set auditScanner.enabled=true"#,
    );
    control_plane.run_script("kubectl create configmap frozen --from-literal=a=b").assert_accepted();
    let patch_command = r#"kubectl patch configmap frozen -p '{"data": {"a": "c"}}'"#;
    control_plane.run_script(patch_command).assert_denied_by("frozen-field");

    install("--set mode=monitor");
    control_plane.run_script(patch_command).assert_accepted();
    cluster.run_helm(TAKEOVER).assert_warned_by("takeover");
    install("--set mode=protect");
    cluster.run_helm("install three charts/web --take-ownership").assert_denied_by("takeover");

    control_plane.run_helm(helm, "uninstall guard -n policies").assert_accepted();
    let kinds = "clusteradmissionpolicies,policyservers,clusterroles,clusterrolebindings,serviceaccounts,deployments,\
                 validatingadmissionpolicies,validatingadmissionpolicybindings,flowschemas";
    assert_eq!(
        control_plane.get_json(&format!("{kinds} -A -l app.kubernetes.io/name=ownership-guard"))["items"],
        json!([])
    );
}

#[test]
fn chart_adopts_a_kustomize_installation() {
    let control_plane = ControlPlane::start_without_controllers();
    let mut kubewarden = FakeKubewarden::install(&control_plane, "kubewarden");
    control_plane.run_checked(&format!("kubectl apply -k '{}/deploy'", get_repository_root().display()));
    kubewarden.reconcile();
    kubewarden
        .run_and_reconcile(&build_upgrade_command(HelmVersion::V4, "-n kubewarden --take-ownership --force-conflicts"));
    TestCluster::with_web_release(&control_plane, HelmVersion::V4, "shop")
        .run_helm(TAKEOVER)
        .assert_denied_by("takeover");
}

const DELETE_NAMESPACE: &str = "kubectl delete namespace shop --dry-run=server";

#[test]
fn starting_policy_blocks_deletes_until_it_is_active_or_disabled() {
    let control_plane = ControlPlane::start_without_controllers();
    let mut kubewarden = FakeKubewarden::install(&control_plane, "kubewarden");
    control_plane.create_namespace("shop");
    let install = |flags: &str| {
        control_plane
            .run_script(&build_upgrade_command(HelmVersion::V4, &format!("-n kubewarden {flags}")))
            .assert_accepted()
    };
    let wait_until_allowed =
        || wait_until("the delete is allowed", || control_plane.run_script(DELETE_NAMESPACE).success);
    for previous_flags in ["--set mode=monitor", "--set failClosed=false"] {
        install(previous_flags);
        kubewarden.reconcile();
        kubewarden.webhook = None;
        wait_until_allowed();

        install("--reset-values");
        wait_until("the delete is blocked", || {
            control_plane.run_script(DELETE_NAMESPACE).stderr.contains("ownership-guard is starting")
        });
        kubewarden.run_and_reconcile("kubectl create configmap plain --dry-run=server");
        wait_until_allowed();
    }

    kubewarden.webhook.take().unwrap().register_legacy_names(&control_plane);
    control_plane.run_script(DELETE_NAMESPACE).assert_failure();
    let [_, disable_command] = documented_commands::read_emergency_procedure();
    control_plane.run_checked(&disable_command);
    wait_until_allowed();
    assert_eq!(control_plane.get_json("mutatingwebhookconfigurations")["items"], json!([]));

    // Kubewarden is uninstalled before the policy has started.
    install("");
    wait_until("the delete is blocked", || !control_plane.run_script(DELETE_NAMESPACE).success);
    let scheduled_status = r#"'{"status": {"policyStatus": "scheduled"}}'"#;
    control_plane.run_checked(&format!(
        "kubectl patch clusteradmissionpolicy ownership-guard-deletes --type=merge -p {scheduled_status}"
    ));
    wait_until_allowed();
    control_plane.run_checked("kubectl delete crd clusteradmissionpolicies.policies.kubewarden.io");
    wait_until_allowed();
}

#[test]
fn policy_orphaned_by_a_kubewarden_uninstall_does_not_block_deletes() {
    let control_plane = ControlPlane::start_without_controllers();
    let mut kubewarden = FakeKubewarden::install(&control_plane, "policies");
    control_plane.create_namespace("shop");
    let installation = Installation {
        module: "registry://example.invalid/guard:v1".into(),
        namespace: Some("policies".into()),
        ..Installation::default()
    };
    let wait_until_blocked = || {
        wait_until("the delete is denied", || {
            control_plane.run_script(DELETE_NAMESPACE).stderr.contains("ownership-guard is starting")
        })
    };
    let wait_until_allowed =
        || wait_until("the delete is allowed", || control_plane.run_script(DELETE_NAMESPACE).success);
    let bind_account = |account: &str| {
        control_plane.run_checked(&format!(
            "kubectl create clusterrolebinding audit-scanner-cluster-role --clusterrole=audit-scanner-cluster-role --serviceaccount=policies:{account}"
        ));
    };
    let uninstall_kubewarden =
        || control_plane.run_checked("kubectl delete clusterrolebinding audit-scanner-cluster-role");

    control_plane
        .run_kubectl_with_object("apply", &build_list(&installation.build_objects().unwrap()))
        .assert_success();
    wait_until_blocked();
    uninstall_kubewarden();
    wait_until_allowed();

    // The chart finds the controller's service account, whose name depends on Kubewarden's release name.
    let labels = json!({"app.kubernetes.io/part-of": "kubewarden", "app.kubernetes.io/component": "controller"});
    let controller =
        build_workload("apps/v1 Deployment policies/controller", labels.clone()).with_field("metadata.labels", labels);
    control_plane.create_object(&controller.with_field("spec.template.spec.serviceAccountName", "own-controller"));
    bind_account("own-controller");
    control_plane
        .run_checked(&build_upgrade_command(HelmVersion::V4, "-n policies --take-ownership --force-conflicts"));
    wait_until_blocked();

    kubewarden.reconcile();
    PolicyWebhook::unregister(&control_plane);
    uninstall_kubewarden();
    wait_until_allowed();
}

#[test]
fn grants_fit_into_the_kubewarden_config_map() {
    let control_plane = ControlPlane::start_without_controllers();
    let _kubewarden = FakeKubewarden::install(&control_plane, "kubewarden");
    // Each of these 320 grants is about 350 bytes. With `lookups` they exceed one policy's third of the ConfigMap.
    let domain = ["a".repeat(60), "b".repeat(60), "c".repeat(60), "d".repeat(50)].join(".");
    let versions: Vec<String> = (1..=40).map(|number| format!("v{number}")).collect();
    let versions: Vec<&str> = versions.iter().map(String::as_str).collect();
    let kind = "K".repeat(55);
    for index in 0..8 {
        control_plane.create_object(&build_crd_with_versions(
            &format!("g{index}.{domain}"),
            &versions,
            &kind,
            "ks",
            true,
        ));
    }
    let install = |lookup_count: usize| {
        let build_lookup = |index| json!({"apiVersion": format!("l{index}.{domain}/v1"), "kind": kind});
        let values =
            json!({"lookups": Vec::from_iter((0..lookup_count).map(build_lookup)), "auditScanner": {"enabled": true}});
        control_plane.write_file("values.json", values.to_string());
        control_plane.run_script(&build_upgrade_command(HelmVersion::V4, "-n kubewarden -f values.json"))
    };
    install(300).assert_success().stdout.assert_contains("versions of custom kinds are not granted");

    // Builds the ConfigMap in the same way as Kubewarden's controller.
    let deployment = PolicyManifests {
        objects: control_plane.api().list_objects("/apis/policies.kubewarden.io/v1/clusteradmissionpolicies"),
    };
    let mut entries = json!({});
    for policy in &deployment.objects {
        let name = policy.get_str("/metadata/name");
        for policy_id in list_policy_ids(name) {
            entries[policy_id] = deployment.build_policy_server_entry(name);
        }
        let grants = policy["spec"]["contextAwareResources"].to_string();
        grants.assert_contains(&format!(r#""l299.{domain}/v1""#));
        grants.assert_contains(&format!(r#""g7.{domain}/v1""#));
    }
    let text = entries.to_string();
    assert!(deployment.objects.len() == 3 && text.len() > 1_000_000, "{} bytes", text.len());
    let config_map =
        build_resource("v1 ConfigMap kubewarden/policies").with_field("data", json!({"policies.yml": text}));
    control_plane.api().post("/api/v1/namespaces/kubewarden/configmaps", &config_map);

    install(600).assert_failure().stderr.assert_contains("Kubewarden's ConfigMap has room for");
    let lookups = (0..600).map(|index| LookupKind::new(&format!("l{index}.{domain}/v1"), &kind, "ks")).collect();
    let installation = Installation { lookups, audit_scanner: true, ..Installation::default() };
    installation.build_objects().unwrap_err().to_string().assert_contains("Kubewarden's ConfigMap has room for");
}

#[test]
fn chart_derives_grants_and_image_from_the_cluster() {
    let control_plane = ControlPlane::start_without_controllers();
    let _kubewarden = FakeKubewarden::install(&control_plane, "kubewarden");
    let mut crd = build_crd_with_versions("acme.io", &["v1", "v2", "v3"], "Cactus", "cacti", true);
    crd["spec"]["versions"][2]["served"] = json!(false);
    control_plane.create_object(&crd);
    let labels = "app.kubernetes.io/part-of=kubewarden app.kubernetes.io/component=controller";
    control_plane.run_checked("kubectl create deployment controller -n kubewarden --image=unversioned");
    control_plane.run_checked(&format!("kubectl label deployment controller -n kubewarden {labels}"));
    let install = |helm: HelmVersion, controller: &str, flags: &str| {
        control_plane.run_checked(&format!("kubectl set image deployment/controller -n kubewarden '*={controller}'"));
        control_plane.run_script(&build_upgrade_command(helm, &format!("-n kubewarden {flags}")))
    };
    let get_granted_versions = |policy: &str| {
        let path = r#"{.spec.contextAwareResources[?(@.kind=="Cactus")].apiVersion}"#;
        control_plane.run_checked(&format!("kubectl get clusteradmissionpolicy {policy} -o jsonpath='{path}'")).stdout
    };
    let get_image = || control_plane.get_json("policyserver ownership-guard")["spec"]["image"].clone();

    let failure =
        install(HelmVersion::V3, "example.invalid/kubewarden/kubewarden-controller:v1.34.2", "").assert_failure();
    failure.stderr.assert_contains("v1.34.2 is installed, and ownership-guard needs 1.35");

    install(HelmVersion::V3, "example.invalid:5000/adm-controller/controller:v1.36.0-beta.1", "").assert_accepted();
    assert_eq!(get_image(), "example.invalid:5000/adm-controller/policy-server:v1.36.0-beta.1");
    assert_eq!(["ownership-guard", "ownership-guard-deletes"].map(get_granted_versions), ["acme.io/v1 acme.io/v2"; 2]);
    let can_list_command =
        "kubectl auth can-i list cacti.acme.io -A --as=system:serviceaccount:kubewarden:ownership-guard";
    wait_until("the service account can list the kind", || control_plane.run_script(can_list_command).success);

    install(HelmVersion::V4, "example.invalid/controller:v1.35.0", "--set grantCustomKinds=false,image=own:v1")
        .assert_accepted();
    assert_eq!((get_image(), &*get_granted_versions("ownership-guard")), (json!("own:v1"), ""));
}

#[test]
fn warm_up_starts_the_release_secret_watch() {
    let control_plane = ControlPlane::start_without_controllers();
    let mut kubewarden = FakeKubewarden::install(&control_plane, "kubewarden");
    kubewarden.run_and_reconcile(&build_upgrade_command(HelmVersion::V4, "-n kubewarden --set mode=monitor"));

    // Writes the files that the Pod would mount.
    let config_map = control_plane.get_json("configmap ownership-guard-warm-up -n kubewarden");
    for (name, content) in config_map["data"].as_object().unwrap() {
        control_plane.write_file(&format!("warm-up/{name}"), content.expect_str());
    }
    let pod = control_plane.get_json("deployment ownership-guard-warm-up -n kubewarden");
    let policy_ids = [2, 3].map(|index| pod["spec"]["template"]["spec"]["containers"][0]["args"][index].expect_str());
    assert_eq!(policy_ids, ["kw.cap.ownership-guard-monitor", "clusterwide-ownership-guard-monitor"]);
    let port = kubewarden.webhook.as_ref().map(PolicyWebhook::port).unwrap();
    let warm_up = format!("sh warm-up/warm-up.sh 127.0.0.1 {port} unknown-id {}", policy_ids.join(" "));

    let get_watch_count =
        || control_plane.sum_metric(&["apiserver_longrunning_requests{", r#"resource="secrets""#]).unwrap_or_default();
    // The watches are for the current release Secrets, the unsettled ones, and the keys of Sealed Secrets.
    let expected_watch_count = get_watch_count() + 3.0;
    control_plane.run_checked(&warm_up);
    wait_until("the watches on Secrets have started", || get_watch_count() == expected_watch_count);
    let cluster = TestCluster::with_web_release(&control_plane, HelmVersion::V4, "shop");
    cluster.run_helm(TAKEOVER).assert_warned_by("takeover");
    cluster.run_helm("uninstall two").assert_success();
    assert_eq!(get_watch_count(), expected_watch_count, "requests after the warm-up must not start another watch");

    kubewarden.webhook = None;
    control_plane.run_script(&warm_up).assert_failure();
}
