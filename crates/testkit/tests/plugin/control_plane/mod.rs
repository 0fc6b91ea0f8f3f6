//! Tests that run the plugin through kubectl, on a real control plane with real Helm.

mod access;
mod doctor;
mod hand_over;
mod install;
mod map;
mod predictions;

use std::sync::LazyLock;

use serde_json::{Value, json};
use testkit::cluster::incidents::{self, Alloy, CloudWatch, Cryostat, Monitoring, Orkestra};
use testkit::cluster::{ControlPlane, HelmVersion, wait_until, workflows};
use testkit::objects::*;

const HELMS: [HelmVersion; 2] = [HelmVersion::V3, HelmVersion::V4];

/// A cluster shared by tests that each use their own namespace.
static CLUSTER: LazyLock<ControlPlane> = LazyLock::new(|| {
    let cluster = start_cluster();
    incidents::install_crds(&cluster);
    cluster
});

/// Starts a cluster with the plugin on its `PATH`.
fn start_cluster() -> ControlPlane {
    let cluster = ControlPlane::start();
    std::os::unix::fs::symlink(
        testkit::plugin::find_plugin_executable(),
        cluster.working_directory().join("bin/kubectl-ownership"),
    )
    .unwrap();
    cluster
}

struct Report {
    json: Value,
    /// The plugin's stderr.
    notes: String,
}

/// Runs `command`, which ends in a plugin invocation, with `-o json`. Asserts that the exit code matches the findings.
#[track_caller]
fn run_plugin(cluster: &ControlPlane, command: &str) -> Report {
    let output = cluster.run_checked(&format!("{command} -o json && echo 0 || echo $?"));
    let (json, code) =
        output.stdout.trim_end().rsplit_once('\n').unwrap_or_else(|| panic!("{command}: {}", output.stderr));
    let report = Report { json: serde_json::from_str(json).unwrap(), notes: output.stderr };
    assert_eq!(code, if report.findings().is_empty() { "0" } else { "1" }, "{command}");
    report
}

impl Report {
    /// Returns each finding in the form `action rule object`.
    fn findings(&self) -> Vec<String> {
        list_findings(&self.json)
    }

    #[track_caller]
    fn assert_findings(&self, expected: &[&str]) {
        assert_eq!(self.findings(), expected);
    }

    #[track_caller]
    fn assert_no_findings(&self) {
        assert!(self.findings().is_empty() && self.notes.is_empty(), "{:#}\n{}", self.json, self.notes);
    }

    fn run_fixes(&self, cluster: &ControlPlane) {
        for finding in self.json["findings"].expect_items() {
            cluster.run_checked(finding["fix"].expect_str());
        }
    }

    fn get_claim(&self, id: &str) -> &Value {
        let claims = self.json["claims"].as_array().unwrap();
        claims.iter().find(|get_claim| get_claim["id"] == id).unwrap_or_else(|| panic!("no {id}: {:#}", self.json))
    }
}

#[test]
fn alloy_installs_after_running_the_fixes_from_scan() {
    for helm in HELMS {
        let namespace = format!("alloy-{helm}");
        let alloy = Alloy::set_up(&CLUSTER, helm, &namespace);
        alloy.restore_from_manifest().assert_success();
        alloy.install_release().assert_failure().stderr.assert_contains("invalid ownership metadata");

        let scan = format!("kubectl ownership scan -n {namespace}");
        let expected = [
            format!("ClusterRole {namespace}-sampler-alloy"),
            format!("ClusterRoleBinding {namespace}-sampler-alloy"),
            format!("ConfigMap {namespace}/sampler-alloy"),
            format!("Service {namespace}/sampler-alloy"),
            format!("ServiceAccount {namespace}/sampler-alloy"),
        ];
        assert_eq!(
            run_plugin(&CLUSTER, &scan).findings(),
            expected.each_ref().map(|title| format!("warn helm-markers-missing {title}"))
        );
        let render = format!(
            "{helm} template sampler charts/alloy -n {namespace} --set-string ownerUid=$(kubectl get alloy sampler -n {namespace} -o jsonpath={{.metadata.uid}})"
        );
        let check = format!("{render} | kubectl ownership check -f - --release {namespace}/sampler");
        assert_eq!(
            run_plugin(&CLUSTER, &check).findings(),
            expected.map(|title| format!("deny helm-markers-missing {title}"))
        );

        let stdout = CLUSTER.run_script(&scan).assert_failure().stdout;
        let commands: Vec<&str> = stdout.lines().map(str::trim).filter(|line| line.starts_with("kubectl ")).collect();
        assert_eq!(commands.len(), 5);
        CLUSTER.run_checked(&commands.join("\n"));
        run_plugin(&CLUSTER, &check).assert_no_findings();
        alloy.install_release().assert_success();
        run_plugin(&CLUSTER, &scan).assert_no_findings();
    }
}

#[test]
fn legitimate_flows_produce_no_findings() {
    let cluster = start_cluster();
    for helm in HELMS {
        let namespace = format!("shop-{helm}");
        workflows::run_release_lifecycle(&cluster, helm, &namespace, |step| {
            println!("{helm}: {step}");
            run_plugin(&cluster, "kubectl ownership scan -A").assert_no_findings();
            if step != "namespace deletion" {
                let render = format!("{helm} template shop charts/shop -n {namespace} --set version=9");
                run_plugin(&cluster, &format!("{render} | kubectl ownership check -f - --release {namespace}/shop"))
                    .assert_no_findings();
            }
            if step == "scale" {
                for format in ["yaml", "json"] {
                    let kinds = "$(kubectl api-resources --verbs=list,delete -o name | paste -sd,)";
                    let dump = format!("kubectl get {kinds} -A -o {format} 2>/dev/null");
                    run_plugin(&cluster, &format!("{dump} | kubectl ownership scan -f -")).assert_no_findings();
                }
            }
        });
    }
}

#[test]
fn monitoring_incident_reports_kinds_without_a_crd() {
    let monitoring = Monitoring::set_up(&CLUSTER, "monitoring");
    monitoring.create_child().assert_success();
    monitoring.create_child_of_unserved_kind().assert_success();
    let scan = run_plugin(&CLUSTER, "kubectl ownership scan -n monitoring");
    scan.assert_findings(&["warn owner-kind-unserved ServiceAccount monitoring/prometheus"]);

    let prometheus = json!({"apiVersion": "monitoring.example/v1", "kind": "Prometheus", "metadata": {"name": "main"}});
    let definition = build_crd("monitoring.example/v1 Prometheus").to_string();
    CLUSTER.write_file("monitoring/templates/prometheus.yaml", prometheus.to_string());
    let check = "kubectl ownership check -f monitoring/templates -n monitoring";
    let unserved = ["deny kind-unserved Prometheus monitoring/main"];
    assert_eq!(run_plugin(&CLUSTER, check).findings(), unserved);
    CLUSTER
        .run_script("kubectl apply -f monitoring/templates")
        .assert_failure()
        .stderr
        .assert_contains("no matches for kind");
    CLUSTER.write_file("monitoring/templates/definition.yaml", &definition);
    run_plugin(&CLUSTER, check).assert_no_findings();

    // Helm resolves all kinds before it applies any template, so a CRD in `templates/` is created too late.
    CLUSTER.write_file("monitoring/Chart.yaml", "{apiVersion: v2, name: monitoring, version: 1.0.0}");
    let check = |helm: HelmVersion| {
        let render = format!("{helm} template main ./monitoring --include-crds");
        run_plugin(&CLUSTER, &format!("{render} | kubectl ownership check -f - --release monitoring/main"))
    };
    for helm in HELMS {
        assert_eq!(check(helm).findings(), unserved);
        CLUSTER
            .run_helm(helm, "install main ./monitoring -n monitoring")
            .assert_failure()
            .stderr
            .assert_contains("no matches for kind");
    }
    CLUSTER.run_checked("mkdir monitoring/crds && mv monitoring/templates/definition.yaml monitoring/crds");
    check(HelmVersion::V4).assert_no_findings();
    CLUSTER.run_helm(HelmVersion::V4, "install main ./monitoring -n monitoring").assert_success();
    for helm in HELMS {
        check(helm).assert_no_findings();
    }

    let explanation = run_plugin(&CLUSTER, "kubectl ownership explain crd/prometheuses.monitoring.example");
    let owner_group = json!({"id": "helm:monitoring/main", "title": "Helm release monitoring/main", "count": 1, "objects": ["Prometheus monitoring/main"],
        "kinds": [{"kind": "Prometheus", "group": "monitoring.example", "data": false, "count": 1, "names": ["monitoring/main"]}]});
    assert_eq!(explanation.json["goesWithIt"], json!([owner_group]));
}

#[test]
fn cryostat_incident_reports_both_ownership_claims_on_the_secret() {
    Cryostat::set_up(&CLUSTER, "cryostat").adopt_unreferenced_secret().assert_success();
    let contested = ["warn controller-contested Secret cryostat/cryostat-tls"];
    assert_eq!(run_plugin(&CLUSTER, "kubectl ownership scan -n cryostat").findings(), contested);
    let explanation = run_plugin(&CLUSTER, "kubectl ownership explain secret/cryostat-tls -n cryostat");
    assert_eq!(explanation.findings(), contested);
    let controller = explanation.get_claim("controller:Cryostat.operator.cryostat.io/backend");
    assert_eq!(controller["state"], "exists");
    assert_eq!(controller["evidence"], json!(["an owner reference with controller: true, set by manager"]));
    let certificate = explanation.get_claim("cert-manager:cryostat/backend-tls");
    assert_eq!(certificate["evidence"], json!(["annotation cert-manager.io/certificate-name=backend-tls"]));
}

#[test]
fn cloudwatch_incident_reports_whether_the_operator_still_owns_the_crd() {
    let cloudwatch = CloudWatch::set_up(&CLUSTER);
    let get_operator_claim = || {
        let explanation = run_plugin(&CLUSTER, &format!("kubectl ownership explain crd/{}", CloudWatch::CRD_NAME));
        explanation.get_claim("cloudwatch-agent-operator").clone()
    };
    assert_eq!(get_operator_claim()["state"], "still manages it");
    cloudwatch.apply_as_another_tool().assert_success();
    let claim = get_operator_claim();
    assert_eq!(claim["state"], "no longer manages it");
    assert!(claim["evidence"].to_string().ends_with(r#"platform-team also wrote it."]"#), "{claim:#}");
}

#[test]
fn orkestra_incident_is_reported_before_the_move() {
    let group = Orkestra::set_up(&CLUSTER, "bookinfo");
    let check = |namespace: &str| {
        CLUSTER.write_file("group.json", group.build_manifest(namespace, "2.0.0").to_string());
        run_plugin(&CLUSTER, "kubectl ownership check -f group.json")
    };
    check("bookinfo").assert_no_findings();
    let move_report = check("elsewhere");
    move_report.assert_findings(&["deny release-move ApplicationGroup bookinfo"]);
    move_report.run_fixes(&CLUSTER);
    check("elsewhere").assert_no_findings();
}

#[test]
fn release_conflict_is_reported_before_and_after_the_takeover() {
    for helm in HELMS {
        let namespace = format!("two-{helm}");
        let run = |command: &str| CLUSTER.run_helm(helm, &format!("{command} -n {namespace}"));
        let check = |release: &str, values: &str, flags: &str| {
            let render = format!("{helm} template {release} charts/web {values}");
            run_plugin(
                &CLUSTER,
                &format!("{render} | kubectl ownership check -f - --release {namespace}/{release} {flags}"),
            )
        };
        let scan = || run_plugin(&CLUSTER, &format!("kubectl ownership scan -n {namespace}"));
        let build_expected_findings = |prefix: &str| {
            ["Deployment", "Service", "ServiceAccount"].map(|kind| format!("{prefix} {kind} {namespace}/web"))
        };

        run("install one charts/web --create-namespace").assert_success();
        assert_eq!(check("two", "", "").findings(), build_expected_findings("deny takeover"));
        run("install two charts/web").assert_failure().stderr.assert_contains("invalid ownership metadata");
        run("install two charts/web --take-ownership").assert_success();
        let takeover_report = scan();
        assert_eq!(takeover_report.findings(), build_expected_findings("deny takeover"));
        let explanation = run_plugin(&CLUSTER, &format!("kubectl ownership explain deploy/web -n {namespace}"));
        for release in ["one", "two"] {
            let uninstall = json!(format!("helm uninstall {release} -n {namespace}"));
            assert!(explanation.json["deletedBy"].as_array().unwrap().contains(&uninstall), "{:#}", explanation.json);
        }

        // Both commands suggest this remediation: retain the objects, and remove them from the first release.
        let removal_report = check("one", "--set web=false", "");
        assert_eq!(removal_report.findings(), build_expected_findings("deny foreign-delete"));
        removal_report.run_fixes(&CLUSTER);
        check("one", "--set web=false", "").assert_no_findings();
        run("upgrade one charts/web --set web=false").assert_success();
        CLUSTER.run_checked(&format!("kubectl get deployment/web service/web serviceaccount/web -n {namespace}"));
        scan().assert_no_findings();

        CLUSTER.run_checked(&format!("kubectl annotate service/web -n {namespace} meta.helm.sh/release-name-"));
        let missing_annotation_report = scan();
        assert_eq!(
            missing_annotation_report.findings(),
            [format!("deny helm-markers-removed Service {namespace}/web")]
        );
        missing_annotation_report.run_fixes(&CLUSTER);
        scan().assert_no_findings();
    }
}

#[test]
fn field_that_server_side_apply_would_remove_counts_as_changed() {
    let cluster = &*CLUSTER;
    cluster.create_crd(&build_crd("helm.toolkit.fluxcd.io/v2 HelmRelease"));
    cluster.create_namespace("flux");
    let release = |name: &str, spec: Value| {
        build_resource(&format!("helm.toolkit.fluxcd.io/v2 HelmRelease flux/{name}")).with_spec(spec)
    };
    let spec = json!({"releaseName": "web", "targetNamespace": "store"});
    cluster
        .run_kubectl_with_object(
            "apply --server-side --field-manager=kustomize-controller",
            &release("web", spec.clone()),
        )
        .assert_success();
    cluster.write_file("release.json", release("web", json!({"releaseName": "web"})).to_string());
    run_plugin(cluster, "kubectl ownership check -f release.json")
        .assert_findings(&["deny release-move HelmRelease flux/web"]);

    cluster.create_object(&release("again", spec));
    run_plugin(cluster, "kubectl ownership scan -n flux")
        .assert_findings(&["deny release-shared HelmRelease flux/again"]);
    run_plugin(cluster, "kubectl ownership explain helmrelease/web -n flux")
        .assert_findings(&["deny release-shared HelmRelease flux/web"]);
}

#[test]
fn scan_with_namespaced_rbac_notes_the_unreadable_kinds() {
    let cluster = &*CLUSTER;
    cluster.run_helm(HelmVersion::V4, "install web charts/web -n narrow --create-namespace").assert_success();
    wait_until("the ReplicaSet exists", || {
        !cluster.run_checked("kubectl get replicasets -n narrow -o name").stdout.is_empty()
    });
    cluster.run_checked(
        "kubectl create role reader -n narrow --verb=get,list --resource=replicasets,services
             kubectl create rolebinding reader -n narrow --role=reader --serviceaccount=narrow:web
             kubectl config view --raw > narrow.kubeconfig
             token=$(kubectl create token web -n narrow)
             home=$(kubectl config view -o jsonpath={.clusters[0].name})
             export KUBECONFIG=narrow.kubeconfig
             kubectl config set-credentials reader --token=$token
             kubectl config set-context narrow --cluster=$home --user=reader --namespace=narrow",
    );
    let flags = "--kubeconfig narrow.kubeconfig --context narrow";
    wait_until("the role applies", || cluster.run_script(&format!("kubectl get replicasets {flags}")).success);

    let scan = run_plugin(cluster, &format!("kubectl ownership scan {flags}"));
    assert_eq!(scan.findings(), [""; 0]);
    for expected_note in ["could not read (forbidden): ", " Deployment.apps,", " Helm release Secrets in narrow,"] {
        assert!(scan.notes.contains(expected_note), "{}", scan.notes);
    }
    assert!(!scan.notes.contains("ReplicaSet"), "{}", scan.notes);
    let stderr = cluster.run_script(&format!("kubectl ownership explain deploy/web {flags}")).assert_failure().stderr;
    stderr.assert_contains("forbidden");
    assert!(cluster.list_audit_events().iter().all(|write| write.user != "system:serviceaccount:narrow:web"));

    let explanation = run_plugin(cluster, "kubectl ownership explain ns/narrow");
    let owner_group = &explanation.json["goesWithIt"][0];
    assert_eq!(owner_group["id"], "helm:narrow/web");
    assert!(owner_group["objects"].to_string().contains("ReplicaSet narrow/web-"), "{owner_group:#}");
}

#[test]
fn documented_scan_output_matches_actual_output() {
    CLUSTER.run_helm(HelmVersion::V4, "install blog charts/store -n shop --create-namespace").assert_success();
    CLUSTER.run_helm(HelmVersion::V4, "install wiki charts/store -n shop --take-ownership").assert_success();
    let scan = "kubectl ownership scan -n shop";
    let console_block = format!("```console\n$ {scan}\n{}```", CLUSTER.run_script(scan).assert_failure().stdout);
    let documentation = read_project_file("docs/getting-started.md");
    assert!(documentation.contains(&console_block), "{console_block}");
}
