//! Tests of `hand-over` with real Helm and the policy installed.

use std::sync::LazyLock;

use serde_json::{Value, json};
use testkit::cluster::{CommandOutput, CommandResult, ControlPlane, HelmVersion, PolicyManifests, TestCluster};
use testkit::objects::*;

use crate::control_plane::{HELMS, run_plugin, start_cluster};

static GUARDED: LazyLock<ControlPlane> = LazyLock::new(|| {
    let cluster = start_cluster();
    cluster.run_checked(
        "cp -rL charts/web app
             sed -n '/^{{- range/,/^{{- end/p' charts/store/templates/*.yaml > app/templates/claims.yaml
             echo 'claims: [data]' >> app/values.yaml
             sed -i 's/^  name: release-.*/  name: {{ .Values.config | default \"config\" }}/' app/templates/*.yaml",
    );
    cluster.write_file("app/templates/fails.yaml", FAILING_HOOK);
    cluster.with_policy(&PolicyManifests::from_default_values())
});

const OBJECTS: &str = "configmap/config serviceaccount/web service/web deployment/web pvc/data";

/// Release `one` in its own namespace. Scripts get the namespace as `$NS` and the Helm executable as `$HELM`.
struct HandOverFixture(TestCluster<'static>);

impl HandOverFixture {
    fn new(helm: HelmVersion, name: &str) -> Self {
        let fixture = HandOverFixture(TestCluster::new(&GUARDED, helm, name).with_release("./app", OBJECTS));
        fixture.run("$HELM template two ./app -n $NS > $NS.yaml");
        fixture
    }

    fn sh(&self, script: &str) -> CommandResult {
        GUARDED.run_script(&format!("NS={} HELM={}\n{script}", self.0.namespace, self.0.helm))
    }

    #[track_caller]
    fn run(&self, script: &str) -> CommandOutput {
        self.sh(script).assert_success()
    }

    #[track_caller]
    fn run_hand_over(&self, flags: &str) -> String {
        self.run(&format!("kubectl ownership hand-over helm:$NS/one helm:$NS/two {flags}")).stdout
    }

    /// Runs the Helm command in `stdout`, the output of `hand-over`, with the additional flags `values`.
    fn run_printed_helm_command(&self, stdout: &str, values: &str) -> CommandResult {
        let command = stdout.lines().find_map(|line| line.trim().strip_prefix("helm ")).unwrap();
        self.sh(&format!("$HELM {}", command.replace("CHART", "./app").replacen(' ', &format!(" {values} "), 1)))
    }

    fn get_annotation_values(&self, key: &str) -> Vec<Value> {
        self.0.get_tracked_fields(&format!("/metadata/annotations/{}", key.replace('/', "~1")))
    }

    /// Asserts that no object was deleted, that the releases in `owners` own `OBJECTS`, that no temporary annotation
    /// remains, and that exactly the space-separated `releases` exist.
    #[track_caller]
    fn assert_final_state(&self, releases: &str, owners: [&str; 5]) {
        assert_eq!(self.0.count_lost_objects(), 0);
        assert_eq!(
            self.get_annotation_values(RELEASE_NAME).iter().map(|value| value.get_str("")).collect::<Vec<_>>(),
            owners
        );
        for key in ["helm.sh/resource-policy", "ownership-guard/kept"] {
            assert!(self.get_annotation_values(key).iter().all(Value::is_null), "{key}");
        }
        let names = "kubectl get secrets -n $NS -l owner=helm -o jsonpath='{.items[*].metadata.labels.name}' | tr ' ' '\\n' | uniq | xargs";
        assert_eq!(self.sh(names).stdout.trim(), releases);
        run_plugin(&GUARDED, &format!("kubectl ownership scan -n {}", self.0.namespace)).assert_no_findings();
    }
}

#[test]
fn release_rename_succeeds_and_each_step_is_idempotent() {
    for fixture in HELMS.map(|helm| HandOverFixture::new(helm, "rename")) {
        fixture.sh("$HELM upgrade one ./app -n $NS").assert_accepted();
        fixture.sh("$HELM install two ./app -n $NS --take-ownership").assert_denied_by("takeover");
        let original_annotations = fixture.0.get_tracked_fields("/metadata/annotations");
        fixture.run_hand_over("-f $NS.yaml --dry-run").assert_contains("PersistentVolumeClaim (data): ");
        let interactive_command = "kubectl ownership hand-over helm:$NS/one helm:$NS/two -f $NS.yaml";
        for input_command in ["echo n", "true"] {
            fixture
                .sh(&format!("{input_command} | {interactive_command}"))
                .assert_failure()
                .stderr
                .assert_contains("nothing was changed");
        }
        assert_eq!(fixture.0.get_tracked_fields("/metadata/annotations"), original_annotations);

        // Simulates a run that was interrupted after one object.
        fixture.sh("kubectl annotate -n $NS service/web ownership-guard/hand-over=\"a -> b, helm:$NS/one -> helm:$NS/two\"").assert_accepted();
        let stdout = fixture.run(&format!("echo y | {interactive_command}")).stdout;
        assert!(stdout.contains("Deployment: ") && !stdout.contains("Service: "), "{stdout}");
        fixture.run_hand_over("-f $NS.yaml --yes").assert_contains("nothing to change");
        fixture.run_printed_helm_command(&stdout, "").assert_accepted();
        fixture.run_hand_over("-f $NS.yaml --yes").assert_contains("Remove Helm release");
        assert!(!fixture.run_hand_over("-f $NS.yaml --yes").contains("Next steps"));
        fixture.assert_final_state("two", ["two"; 5]);
        let stderr =
            fixture.sh("kubectl ownership hand-over helm:$NS/one helm:$NS/two --undo --yes").assert_failure().stderr;
        stderr.assert_contains("cannot be returned to it");
    }
}

#[test]
fn undo_restores_the_old_release_after_a_failed_install() {
    for fixture in HELMS.map(|helm| HandOverFixture::new(helm, "undo")) {
        let stdout = fixture.run_hand_over("--yes");
        fixture.run_printed_helm_command(&stdout, "--set fails=true").assert_failure();
        assert_eq!(fixture.get_annotation_values("meta.helm.sh/release-name"), ["two"; 5]);
        assert!(!fixture.run_hand_over("--yes").contains("delete its release Secrets"));

        let stdout = fixture.run_hand_over("--undo --yes");
        fixture.run_hand_over("--undo --yes").assert_contains("nothing to change");
        assert!(fixture.get_annotation_values("ownership-guard/hand-over").iter().all(Value::is_null));
        fixture.run_printed_helm_command(&stdout, "").assert_accepted();
        fixture.sh("$HELM upgrade one ./app -n $NS").assert_accepted();
        fixture.assert_final_state("one", ["one"; 5]);

        fixture.run_printed_helm_command(&fixture.run_hand_over("--yes"), "--set fails=true").assert_failure();
        fixture.run_hand_over("--undo --yes");
        fixture.run_printed_helm_command(&fixture.run_hand_over("--yes"), "").assert_accepted();
        fixture.run_hand_over("--yes");
        fixture.assert_final_state("two", ["two"; 5]);
    }
}

#[test]
fn undo_deletes_a_workload_that_the_new_release_recreated() {
    for fixture in HELMS.map(|helm| HandOverFixture::new(helm, "anew")) {
        let deployment = build_workload(
            "apps/v1 Deployment selecting",
            json!({"app.kubernetes.io/instance": "{{ .Release.Name }}"}),
        );
        fixture.run("cp -r app $NS");
        GUARDED.write_file(&format!("{}/templates/selecting.yaml", fixture.0.namespace), deployment.to_string());
        fixture.run("$HELM upgrade one ./$NS -n $NS; kubectl delete -n $NS deployment/selecting");
        fixture.run_hand_over("--yes");
        fixture.run("$HELM install two ./$NS -n $NS --take-ownership --set-json 'claims=[\"data\",\"new\"]'");

        let stdout = fixture.run_hand_over("--undo --yes");
        stdout.assert_contains("/new is retained, because it may contain data");
        fixture.run_printed_helm_command(&stdout, "").assert_accepted();
        fixture
            .sh("kubectl get -n $NS deployment/selecting -o jsonpath='{.spec.selector}'")
            .stdout
            .assert_contains("one");
        fixture.sh("kubectl delete -n $NS pvc/new").assert_accepted();
        fixture.assert_final_state("one", ["one"; 5]);
    }
}

#[test]
fn second_hand_over_does_not_overwrite_the_first() {
    let fixture = HandOverFixture::new(HelmVersion::V4, "second");
    fixture.run_hand_over("--yes");
    let other = "kubectl ownership hand-over helm:$NS/one helm:$NS/three --yes";
    fixture.sh(other).assert_failure().stderr.assert_contains("/two; finish that first");
    fixture.run_hand_over("--undo --yes");
    fixture.run(other);
}

/// A hook that fails an install after every object has been written.
const FAILING_HOOK: &str = "{{- if .Values.fails }}
apiVersion: v1
kind: Service
metadata: {name: invalid, annotations: {helm.sh/hook: post-install}}
spec: {ports: [{port: 0}]}
{{- end }}";

#[test]
fn only_flag_moves_one_pvc_to_a_new_release() {
    for fixture in HELMS.map(|helm| HandOverFixture::new(helm, "split")) {
        let only = "--only pvc/data --yes";
        fixture
            .run_printed_helm_command(&fixture.run_hand_over(only), "--set web=false,config=other")
            .assert_accepted();
        fixture.run_hand_over(only).assert_contains("Remove them from the chart");
        fixture.sh("$HELM upgrade one ./app -n $NS --set-json 'claims=[]'").assert_accepted();
        fixture.run_hand_over(only).assert_contains("Remove the temporary keep annotation");
        fixture.assert_final_state("one two", ["one", "one", "one", "one", "two"]);
    }
}

#[test]
fn multi_namespace_release_moves_to_argo_cd() {
    let fixture = HandOverFixture::new(HelmVersion::V4, "migrate");
    let other_manifests = "{apiVersion: v1, kind: ConfigMap, metadata: {name: far, namespace: kube-public}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: far}}";
    fixture
        .sh(&format!(
            "cp -r app wide; echo '{other_manifests}' > wide/templates/far.yaml; $HELM upgrade one ./wide -n $NS"
        ))
        .assert_accepted();
    let migrate = "kubectl ownership hand-over helm:$NS/one argocd:shop --yes";
    let simulate_argo_sync = |flags: &str| {
        let objects =
            fixture.run("$HELM get manifest one -n $NS | kubectl create --dry-run=client -o json -f - | tr -d '\\n'");
        let build_annotate_command = |object: Result<Value, _>| {
            let object = object.unwrap();
            let [api_version, kind, name] =
                ["/apiVersion", "/kind", "/metadata/name"].map(|pointer| object.get_str(pointer));
            let group = api_version.rsplit_once('/').unwrap_or_default().0;
            let namespace = if name == "far" && kind == "ConfigMap" { "kube-public" } else { "$NS" };
            format!(
                "kubectl annotate {flags} -n {namespace} {kind}/{name} argocd.argoproj.io/tracking-id=shop:{group}/{kind}:{namespace}/{name}\n"
            )
        };
        fixture.sh(&serde_json::Deserializer::from_str(&objects.stdout)
            .into_iter()
            .map(build_annotate_command)
            .collect::<String>())
    };
    simulate_argo_sync("--dry-run=server").assert_denied_by("takeover");
    fixture.run(migrate).stdout.assert_contains("Commit the manifests");
    simulate_argo_sync("").assert_accepted();
    fixture.run(migrate).stdout.assert_contains("Remove Helm release");
    fixture.assert_final_state("", [""; 5]);
    fixture.run("kubectl get configmap/far clusterrole/far -n kube-public");
}

#[test]
fn nothing_is_written_if_the_api_server_would_reject_the_manifests_or_the_user() {
    let fixture = HandOverFixture::new(HelmVersion::V4, "refused");
    fixture
        .sh(r#"kubectl patch -n $NS configmap/config -p '{"immutable": true, "data": {"a": "1"}}'"#)
        .assert_accepted();
    let changed = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "config"}, "data": {"a": "2"}});
    GUARDED.write_file("changed.json", changed.to_string());
    let stdout = fixture
        .sh("kubectl ownership hand-over helm:$NS/one helm:$NS/two -f changed.json --yes")
        .assert_failure()
        .stdout;
    assert!(stdout.contains("deny [fixed-field] ConfigMap") && stdout.contains("immutable"), "{stdout}");

    fixture
        .run("kubectl create clusterrole half --verb=get,list --resource=secrets,configmaps,services,serviceaccounts,deployments,pvc
             kubectl create clusterrolebinding half --clusterrole=half --user=half
             kubectl create role half -n $NS --verb=patch --resource=configmaps,serviceaccounts
             kubectl create rolebinding half -n $NS --role=half --user=half");
    let restricted_command = "kubectl ownership hand-over helm:$NS/one helm:$NS/two --yes --as half";
    testkit::cluster::wait_until("the roles apply", || {
        fixture.sh(restricted_command).assert_failure().stderr.contains("nothing was changed: PersistentVolumeClaim")
    });
    assert!(fixture.get_annotation_values("ownership-guard/hand-over").iter().all(Value::is_null));
}
