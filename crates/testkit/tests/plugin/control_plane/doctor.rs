//! `doctor` detects each misconfiguration, and the fix that it prints works.

use serde_json::json;
use testkit::cluster::{ControlPlane, FakeKubewarden, PolicyWebhook, get_repository_root, wait_until};
use testkit::objects::*;

use crate::control_plane::install::{add_custom_kinds, build_cactus_child};
use crate::control_plane::{HELMS, Report, run_plugin, start_cluster};

const POLICY_NAMES: &str = "ownership-guard ownership-guard-deletes";

fn run_doctor(cluster: &ControlPlane, flags: &str) -> Report {
    run_plugin(cluster, &format!("kubectl ownership doctor {flags}"))
}

/// Runs `doctor` up to ten times until its findings equal `expected`, each in the form `action rule`. The retries are
/// needed because the API server applies RBAC and webhook changes asynchronously.
#[track_caller]
fn wait_for_findings(cluster: &ControlPlane, expected: &[&str]) -> Report {
    for _ in 0..10 {
        let report = run_doctor(cluster, "");
        let findings = report.findings();
        let actual: Vec<String> =
            findings.iter().map(|finding| finding.splitn(3, ' ').take(2).collect::<Vec<_>>().join(" ")).collect();
        if actual == expected {
            return report;
        }
    }
    panic!("expected {expected:?}: {:#}", run_doctor(cluster, "").json)
}

impl Report {
    /// Returns the string `field` of the first finding.
    fn get_first_finding_field(&self, field: &str) -> &str {
        self.json["findings"][0][field].expect_str()
    }

    /// Returns the command that follows `# {advice}` in the fix of the first finding.
    fn get_fix_command(&self, advice: &str) -> &str {
        let line = self.get_first_finding_field("fix").lines().find(|line| line.starts_with(&format!("# {advice}")));
        line.and_then(|line| line.split_once(": "))
            .unwrap_or_else(|| panic!("{}", self.get_first_finding_field("fix")))
            .1
    }
}

#[test]
fn doctor_diagnoses_and_fixes_a_chart_installation() {
    let cluster = &start_cluster();
    assert!(
        wait_for_findings(cluster, &["deny not-installed"])
            .get_first_finding_field("message")
            .starts_with("Kubewarden is not installed")
    );
    let mut kubewarden = FakeKubewarden::install(cluster, "kubewarden");
    let run_in_checkout = |command: &str| {
        cluster.run_script(&format!("cd '{}'; {command}", get_repository_root().display())).assert_accepted()
    };
    let values =
        "--set module=example.invalid/guard:v1,mode=monitor,readSecrets=false,replicas=3,grantCustomKinds=false";
    run_in_checkout(&format!("helm install guard charts/ownership-guard -n kubewarden {values}"));
    wait_for_findings(cluster, &["deny webhook-missing", "warn secrets-not-granted"]);

    kubewarden.reconcile();
    add_custom_kinds(cluster);
    let doctor_report =
        wait_for_findings(cluster, &["warn monitor-mode", "warn secrets-not-granted", "warn kind-not-granted"]);
    assert_eq!(doctor_report.json["mode"], "monitor");
    cluster.run_checked("kubectl ownership doctor --fail-on deny");
    for finding in doctor_report.json["findings"].expect_items() {
        run_in_checkout(finding["fix"].expect_str());
        kubewarden.reconcile();
    }
    wait_for_findings(cluster, &[]).assert_no_findings();
    assert_eq!(cluster.get_json("policyserver ownership-guard")["spec"]["replicas"], 3);
    cluster
        .run_kubectl_with_object("create", &build_cactus_child("orphan", "gone"))
        .assert_denied_by("owner-not-found");

    let previous_write_count = cluster.list_audit_events().len();
    let stdout = cluster.run_checked("kubectl ownership doctor -n kubewarden").stdout;
    stdout.assert_contains("ok   A dry run of a ConfigMap in default with two controllers is denied.");
    assert!(
        cluster.list_audit_events().len() > previous_write_count
            && cluster
                .run_script("kubectl get configmap ownership-doctor")
                .assert_failure()
                .stderr
                .contains("not found")
    );

    kubewarden.webhook = None;
    wait_for_findings(cluster, &["deny probe-passed"])
        .get_first_finding_field("fix")
        .assert_contains("kubectl logs -n kubewarden");
}

#[test]
fn settings_fix_removes_deleted_keys() {
    let cluster = &start_cluster();
    let mut kubewarden = FakeKubewarden::install(cluster, "kubewarden");
    let values = "module=example.invalid/guard:v1,mode=monitor,repair=true,settings.rules.data-loss=warn";
    cluster.write_file("settings.yaml", "rules: {takeover: off, leftover: }\nexempt: {users: [o'brien]}\noverrides:\n");
    for helm in HELMS {
        let shell_prefix = format!(r#"helm() {{ {helm} "$@"; }}; cd '{}'"#, get_repository_root().display());
        let run_in_checkout =
            |command: &str| cluster.run_script(&format!("{shell_prefix}; {command}")).assert_accepted();
        run_in_checkout(&format!("helm install guard charts/ownership-guard -n kubewarden --set {values}"));
        kubewarden.reconcile();
        let settings_report = run_doctor(cluster, "--settings settings.yaml");
        assert_eq!(settings_report.get_first_finding_field("rule"), "settings-differ");

        run_in_checkout(settings_report.get_first_finding_field("fix"));
        kubewarden.reconcile();
        assert_eq!(
            cluster.get_json("clusteradmissionpolicy ownership-guard-monitor")["spec"]["settings"],
            json!({"rules": {"takeover": "off"}, "exempt": {"users": ["o'brien"]}, "repairHelmMarkers": true})
        );
        assert_ne!(run_doctor(cluster, "--settings settings.yaml").get_first_finding_field("rule"), "settings-differ");
        run_in_checkout("helm uninstall guard -n kubewarden");
        kubewarden.reconcile();
    }
}

#[test]
fn fix_names_chart_values_for_a_subchart_or_a_rendered_chart() {
    let cluster = &start_cluster();
    let mut kubewarden = FakeKubewarden::install(cluster, "kubewarden");
    cluster.write_file("platform/Chart.yaml", "{apiVersion: v2, name: platform, version: 1.0.0}");
    cluster.write_file("platform/values.yaml", "ownership-guard: {module: example.invalid/guard:v1, mode: monitor}");
    cluster.write_file("settings.yaml", "rules: {takeover: warn}");
    let chart = get_repository_root().join("charts/ownership-guard");
    cluster.run_checked(&format!("mkdir platform/charts && cp -R '{}' platform/charts", chart.display()));
    let rendered = "helm template guard platform/charts/ownership-guard -n kubewarden \
                    --set module=example.invalid/guard:v1,mode=monitor | kubectl apply -f -";
    let as_dependency = HELMS.map(|helm| format!("{helm} install platform ./platform -n kubewarden"));
    for install in as_dependency.iter().map(String::as_str).chain([rendered]) {
        kubewarden.run_and_reconcile("helm uninstall platform -n kubewarden --ignore-not-found");
        kubewarden.run_and_reconcile(install);
        let monitor_report = wait_for_findings(cluster, &["warn monitor-mode"]);
        assert_eq!(monitor_report.get_fix_command("To protect, set this in the chart's values"), r#"mode: "protect""#);
        assert_eq!(
            run_doctor(cluster, "--settings settings.yaml").get_first_finding_field("fix"),
            "# Put the settings that you want into the chart's values, and deploy it again."
        );
    }
}

#[test]
fn doctor_detects_edits_to_rbac_and_settings() {
    let cluster = &start_cluster();
    let mut kubewarden = FakeKubewarden::install(cluster, "kubewarden");
    let install =
        "kubectl ownership manifests --module example.invalid/guard:v1 --settings settings.yaml | kubectl apply -f -";
    cluster.write_file("settings.yaml", "{}");
    kubewarden.run_and_reconcile(install);

    cluster.run_checked("kubectl delete clusterrolebinding ownership-guard");
    let unbound_report = wait_for_findings(cluster, &["deny probe-passed", "deny lookup-refused"]);
    cluster.run_checked(unbound_report.json["findings"][1]["fix"].expect_str());
    let only_get = r#"[{"op": "replace", "path": "/rules/0/verbs", "value": ["get"]}]"#;
    cluster.run_checked(&format!("kubectl patch clusterrole ownership-guard --type=json -p '{only_get}'"));
    let forbidden_report = wait_for_findings(cluster, &["deny lookup-refused"]);
    forbidden_report.get_first_finding_field("message").assert_contains("list configmaps, watch configmaps");
    forbidden_report.run_fixes(cluster);

    add_custom_kinds(cluster);
    let ungranted_report = wait_for_findings(cluster, &["warn kind-not-granted"]);
    ungranted_report
        .get_first_finding_field("message")
        .assert_contains("Cactus (owner of a ConfigMap), Monitor (deployed by Helm release default/monitored)");
    ungranted_report.run_fixes(cluster);
    kubewarden.reconcile();
    wait_for_findings(cluster, &[]).assert_no_findings();

    let settings = r#"{"frozenFields": [{"kind": "ConfigMap", "paths": ["data"]}], "targets": [{"kind": "Unused.acme.io", "versions": ["v1"], "secret": "{spec.a}"}]}"#;
    cluster.write_file("settings.yaml", settings);
    run_doctor(cluster, "--settings settings.yaml")
        .assert_findings(&["warn settings-differ ClusterAdmissionPolicy ownership-guard"]);
    let patch_policy = |settings: &str| {
        let patch = format!(r#"{{"spec": {{"settings": {settings}}}}}"#);
        cluster.run_checked(&format!("kubectl patch clusteradmissionpolicy {POLICY_NAMES} --type=merge -p '{patch}'"));
    };
    patch_policy(settings);
    let outdated_report = wait_for_findings(cluster, &["deny writes-not-sent", "deny lookup-not-granted"]);
    outdated_report.get_first_finding_field("message").assert_contains("UPDATE of ConfigMap for [frozen-field]");
    kubewarden.run_and_reconcile(&install.replace(" |", " --from-cluster |"));
    wait_for_findings(cluster, &[]).assert_no_findings();

    patch_policy(r#"{"rules": {"multiple-controllers": "off"}}"#);
    wait_for_findings(cluster, &[]).notes.assert_contains("[multiple-controllers] was not tested");
    patch_policy(r#"{"rules": {"takeovr": "warn"}}"#);
    wait_for_findings(cluster, &["deny settings-invalid"])
        .get_first_finding_field("message")
        .assert_contains("takeovr");
    let output = cluster.run_checked("kubectl ownership doctor --kubeconfig absent || echo $?");
    assert_eq!(output.stdout, "2\n");
}

#[test]
fn doctor_diagnoses_the_fail_closed_policy() {
    let cluster = &start_cluster();
    let mut kubewarden = FakeKubewarden::install(cluster, "kubewarden");
    let install = |flags: &str| {
        cluster.run_checked(&format!(
            "kubectl ownership manifests --module example.invalid/guard:v1 {flags} | kubectl apply -f -"
        ));
    };
    let patch_policy = |spec: &str| {
        let patch = format!(r#"'{{"spec": {spec}}}'"#);
        cluster.run_checked(&format!(
            "kubectl patch clusteradmissionpolicy ownership-guard-deletes --type=merge -p {patch}"
        ));
    };
    install("");
    patch_policy(r#"{"failurePolicy": "Ignore"}"#);
    kubewarden.reconcile();
    wait_for_findings(cluster, &["warn deletes-fail-open"]).run_fixes(cluster);
    kubewarden.reconcile();
    wait_for_findings(cluster, &[]).assert_no_findings();

    patch_policy(r#"{"settings": {"longLivedDays": 1}}"#);
    assert!(
        wait_for_findings(cluster, &["deny policies-differ"])
            .get_first_finding_field("message")
            .ends_with("in settings.")
    );
    cluster.run_checked("kubectl delete clusteradmissionpolicy ownership-guard-deletes");
    wait_for_findings(cluster, &["deny deletes-not-sent", "deny webhook-stranded"]);

    install("");
    install("--fail-open");
    kubewarden.reconcile();
    wait_for_findings(cluster, &["warn deletes-left-over"]).run_fixes(cluster);
    kubewarden.reconcile();
    wait_for_findings(cluster, &[]).notes.assert_contains("all deletes are allowed");

    install("");
    kubewarden.reconcile();
    cluster.run_checked("kubectl delete crd clusteradmissionpolicies.policies.kubewarden.io");
    kubewarden.webhook = None;
    wait_for_findings(cluster, &["deny not-installed", "warn webhook-stranded", "deny webhook-stranded"])
        .run_fixes(cluster);
    wait_for_findings(cluster, &["deny not-installed"]);
}

#[test]
fn doctor_supports_both_webhook_naming_schemes() {
    let cluster = &start_cluster();
    let mut kubewarden = FakeKubewarden::install(cluster, "kubewarden");
    kubewarden.run_and_reconcile("kubectl ownership manifests --module example.invalid/guard:v1 | kubectl apply -f -");
    let guard = kubewarden.webhook.as_ref().unwrap();
    guard.register_legacy_names(cluster);
    wait_for_findings(cluster, &[]).json["passed"][0]
        .expect_str()
        .assert_contains("kw.cap.ownership-guard.kubewarden.admission");

    cluster.run_checked(
        "kubectl delete mutatingwebhookconfiguration kw.cap.ownership-guard kw.cap.ownership-guard-deletes",
    );
    wait_for_findings(cluster, &[]).json["passed"][0]
        .expect_str()
        .assert_contains("clusterwide-ownership-guard.kubewarden.admission");

    guard.register(cluster);
    cluster.run_checked("kubectl delete clusteradmissionpolicy ownership-guard-deletes");
    wait_for_findings(cluster, &["deny deletes-not-sent", "deny webhook-stranded", "deny webhook-stranded"]);
}

#[test]
fn doctor_reports_releases_stuck_after_a_denial() {
    let cluster = &start_cluster();
    let mut kubewarden = FakeKubewarden::install(cluster, "kubewarden");
    kubewarden.run_and_reconcile("kubectl ownership manifests --module example.invalid/guard:v1 | kubectl apply -f -");
    // RuntimeClass is not granted, so the takeover is denied at the object and not at the release Secret.
    cluster.write_file("classes/Chart.yaml", "{apiVersion: v2, name: classes, version: 1.0.0}");
    cluster.write_file(
        "classes/templates/a.yaml",
        "apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: a}\nhandler: a",
    );
    cluster.run_script("helm install one ./classes").assert_accepted();
    cluster.run_script("helm install two ./classes --take-ownership").assert_denied_by("takeover");

    let get_stuck_report = || {
        let mut report = run_doctor(cluster, "");
        report.json["findings"].as_array_mut().unwrap().retain(|finding| finding["rule"] == "release-stuck");
        report
    };
    let failed_report = get_stuck_report();
    assert_eq!(
        failed_report.get_first_finding_field("message"),
        "Helm release default/two failed at revision 1, denied by [takeover]."
    );
    cluster.run_checked(failed_report.get_fix_command("To see the denial")).stdout.assert_contains("[takeover]");

    cluster.run_script("helm3 uninstall two").assert_failure_with_warning("foreign-delete");
    get_stuck_report().notes.assert_contains("default/two is being uninstalled");
    cluster.run_checked("kubectl label secret sh.helm.release.v1.two.v1 modifiedAt=1 --overwrite");
    cluster.run_checked(get_stuck_report().get_fix_command("To remove the release and keep its remaining"));
    wait_until("no release is stuck", || get_stuck_report().findings().is_empty());
    cluster.get_json("runtimeclass a");
    PolicyWebhook::unregister(cluster);
    assert!(run_doctor(cluster, "").findings()[0].starts_with("deny webhook-missing"));
}
