//! Measures the latency that the default installation adds on a real API server. `make bench-cluster` runs this.
//!
//! One API server serves every row, and a label on the namespace selects the admission control for a write. The rows
//! can therefore be interleaved, so that load on the machine affects them equally.

use serde_json::{Value, json};
use testkit::cluster::large_cluster_fixture::create_labelled_namespace;
use testkit::cluster::timing::{
    compute_median_ms, compute_overhead_percent, measure_duration, read_count_variable, rotate_rows,
};
use testkit::cluster::{
    ControlPlane, ControlPlaneOptions, HelmVersion, PolicyManifests, PolicyWebhook, large_cluster_fixture, wait_until,
};

const WARM_UP_WRITE_COUNT: usize = 300;
const WRITE_COUNT: usize = 3000;
/// The environment variable `ROUNDS` overrides this.
const DEFAULT_HELM_ROUND_COUNT: usize = 4;
const RELEASE_COUNT: usize = 300;
const REVISION_COUNT: usize = 10;

fn main() {
    let round_count = read_count_variable("ROUNDS", DEFAULT_HELM_ROUND_COUNT);
    let cluster = ControlPlane::start_with_options(ControlPlaneOptions { controllers: false, audit_log: false });
    large_cluster_fixture::create_deployed_releases(&cluster, RELEASE_COUNT, REVISION_COUNT);
    // An exempt namespace measures the cost of the webhook call alone, and the override that of one rule.
    let mut manifests = PolicyManifests::from_settings(&json!({
        "exempt": {"namespaces": ["*-exempt-*"]},
        "overrides": [{"match": {"namespaces": ["*-rule-off-*"]}, "rules": {"destructive-update": "off"}}],
    }));
    let namespace_requirement = json!({"key": "admission", "operator": "NotIn", "values": ["none", "cel"]});
    manifests
        .edit_policies(|policy| policy["namespaceSelector"] = json!({"matchExpressions": [namespace_requirement]}));
    let _webhook = PolicyWebhook::install(&cluster, &manifests);

    println!(
        "On a real API server with {} Helm records, under {}:\n",
        RELEASE_COUNT * REVISION_COUNT,
        PolicyWebhook::get_host_name()
    );
    measure_write_latency(&cluster);
    println!(
        "\n| 200 objects, {round_count} times | no admission, ms | ownership-guard, ms | added | target | added when exempt \
        | added by `destructive-update`; target 5% |"
    );
    println!("|---|---|---|---|---|---|---|");
    measure_helm_commands(&cluster, HelmVersion::V3, round_count);
    measure_helm_commands(&cluster, HelmVersion::V4, round_count);
}

/// Prints the latency of a patch without admission control, with a CEL policy, and with the webhook.
fn measure_write_latency(cluster: &ControlPlane) {
    let api = cluster.api();
    let rows = ["none", "cel", "guard"];
    let paths = rows.map(|row| format!("/api/v1/namespaces/{row}/configmaps/release-one"));
    for row in rows {
        create_labelled_namespace(cluster, row, row);
        cluster.run_helm(HelmVersion::V3, &format!("install one charts/web -n {row}")).assert_accepted();
    }
    cluster.create_object(&build_cel_policy());
    let takeover = json!({"metadata": {"annotations": {"meta.helm.sh/release-name": "two"}}});
    wait_until("each namespace has only its own admission control", || {
        paths.each_ref().map(|path| api.send_request("PATCH", &format!("{path}?dryRun=All"), &takeover).code)
            == [200, 422, 403]
    });

    let mut samples = rows.map(|_| Vec::new());
    for round in 0..WARM_UP_WRITE_COUNT + WRITE_COUNT {
        let patch = json!({"data": {"round": round.to_string()}});
        for row in rotate_rows(round, rows.len()) {
            samples[row].push(measure_duration(|| api.send_request("PATCH", &paths[row], &patch).assert_success()));
        }
    }
    cluster.run_kubectl_with_object("delete", &build_cel_policy()).assert_success();
    // This makes the host load the other list of release Secrets, as the chart's warm-up Pod would.
    api.send_request("DELETE", &format!("{}?dryRun=All", paths[2]), &Value::Null).assert_success();

    let [none, cel, guard] = samples.map(|samples| compute_median_ms(&samples[WARM_UP_WRITE_COUNT..]));
    println!("| a patch that changes no owner, {WRITE_COUNT} times | median, ms | added | target |");
    println!("|---|---|---|---|");
    println!("| no admission | {none:.3} | | |");
    println!("| the Helm rule as a ValidatingAdmissionPolicy | {cel:.3} | {} | |", format_overhead(none, cel));
    println!("| ownership-guard | {guard:.3} | {} | at most the row above |", format_overhead(none, guard));
}

/// Builds a ValidatingAdmissionPolicy with one of the policy's rules: an update must not move an object to another Helm
/// release.
fn build_cel_policy() -> Value {
    let rule = "['meta.helm.sh/release-name', 'meta.helm.sh/release-namespace'].all(key, \
        !oldObject.metadata.?annotations[?key].hasValue() \
        || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])";
    let constraints = json!({
        "namespaceSelector": {"matchLabels": {"admission": "cel"}},
        "resourceRules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["UPDATE"]}],
    });
    let build_policy_object = |kind, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "helm"}, "spec": spec});
    json!({"apiVersion": "v1", "kind": "List", "items": [
        build_policy_object("ValidatingAdmissionPolicy", json!({"matchConstraints": constraints, "validations": [{"expression": rule}]})),
        build_policy_object("ValidatingAdmissionPolicyBinding", json!({"policyName": "helm", "validationActions": ["Deny"]})),
    ]})
}

/// Prints the median duration of Helm's install and upgrade in each row.
fn measure_helm_commands(cluster: &ControlPlane, helm: HelmVersion, round_count: usize) {
    let rows = ["none", "exempt", "rule-off", "guard"];
    let commands =
        [("install", "install large charts/large"), ("upgrade", "upgrade large charts/large --set version=2")];
    let mut samples = commands.map(|_| rows.map(|_| Vec::new()));
    for round in 0..round_count {
        let namespaces = rows.map(|row| format!("{helm}-{row}-{round}"));
        for (namespace, row) in namespaces.iter().zip(rows) {
            create_labelled_namespace(cluster, namespace, row);
        }
        for ((_, command), samples) in commands.iter().zip(&mut samples) {
            for row in rotate_rows(round, rows.len()) {
                let arguments = format!("{command} -n {}", namespaces[row]);
                samples[row].push(measure_duration(|| cluster.run_helm(helm, &arguments).assert_accepted()));
            }
        }
        // The cluster has a limited number of Service addresses.
        for namespace in &namespaces {
            cluster.run_helm(helm, &format!("uninstall large -n {namespace}")).assert_accepted();
        }
    }
    for ((command, _), samples) in commands.iter().zip(samples) {
        let [none, exempt, rule_off, guard] = samples.map(|samples| compute_median_ms(&samples));
        let exempt_overhead = format_overhead(none, exempt);
        let overhead = format_overhead(none, guard);
        let rule_overhead = format_overhead(rule_off, guard);
        println!(
            "| {helm} {command} | {none:.0} | {guard:.0} | {overhead} | at most 15% | {exempt_overhead} \
            | {rule_overhead} |"
        );
    }
}

/// Formats the increase from `baseline` to `measured` as a percentage.
fn format_overhead(baseline: f64, measured: f64) -> String {
    format!("{:+.1}%", compute_overhead_percent(baseline, measured))
}
