//! Measures Helm's uninstalls, each of which sends many deletes at once. `make bench-uninstalls` runs this. The
//! environment variables `ROUNDS`, `RELEASES` and `PVCS` set the number of samples and the size of the cluster.
//! The arguments `time`, `concurrent` and `denied` select tables.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::json;
use testkit::cluster::large_cluster_fixture::{self, bind_pvc, create_labelled_namespace};
use testkit::cluster::timing::{
    compute_median_ms, compute_overhead_percent, measure_duration, read_count_variable, rotate_rows,
};
use testkit::cluster::{ControlPlane, ControlPlaneOptions, HelmVersion, PolicyManifests, PolicyWebhook, wait_until};

const HELM_VERSIONS: [HelmVersion; 2] = [HelmVersion::V3, HelmVersion::V4];
const CONCURRENT_UNINSTALL_COUNT: usize = 10;
const DENIED_OBJECT_COUNT: usize = 2000;

fn main() {
    let round_count = read_count_variable("ROUNDS", 8);
    let release_count = read_count_variable("RELEASES", 300);
    let pvc_count = read_count_variable("PVCS", 100);
    let cluster = ControlPlane::start_with_options(ControlPlaneOptions { controllers: false, audit_log: false });
    large_cluster_fixture::create_deployed_releases(&cluster, release_count, 1);
    let pvc_paths = large_cluster_fixture::create_pvcs(&cluster, "denied-pvcs", pvc_count);
    // An exempt namespace measures the cost of the webhook call alone.
    let mut manifests = PolicyManifests::from_settings(&json!({
        "exempt": {"namespaces": ["*-exempt-*"]},
        "overrides": [{"match": {"namespaces": ["denied-*"]}, "longLivedDays": 0}],
    }));
    let requirement = json!({"key": "admission", "operator": "NotIn", "values": ["none"]});
    manifests.edit_policies(|policy| policy["namespaceSelector"] = json!({"matchExpressions": [requirement]}));
    let _webhook = PolicyWebhook::install(&cluster, &manifests);
    wait_until("the policy denies a delete", || cluster.api().delete_dry_run(&pvc_paths[0]).code == 403);

    println!("Among {release_count} Helm releases and {pvc_count} PVCs, under {}:", PolicyWebhook::get_host_name());
    let table_names: Vec<String> = std::env::args().skip(1).collect();
    let is_selected = |table: &str| table_names.is_empty() || table_names.iter().any(|name| name == table);
    if is_selected("time") {
        println!(
            "\n| uninstall, {round_count} times | no admission, ms | added when exempt | added | difference | target |"
        );
        println!("|---|---|---|---|---|---|");
        for helm in HELM_VERSIONS {
            measure_uninstalls(&cluster, helm, round_count, false);
            measure_uninstalls(&cluster, helm, round_count, true);
        }
    }
    if is_selected("concurrent") {
        println!(
            "\n| {CONCURRENT_UNINSTALL_COUNT} at once | no admission, ms | ownership-guard, ms | failed open; target 0 |"
        );
        println!("|---|---|---|---|");
        for helm in HELM_VERSIONS {
            measure_concurrent_uninstalls(&cluster, helm);
        }
    }
    if is_selected("denied") {
        println!(
            "\n| denied, {DENIED_OBJECT_COUNT} ConfigMaps, every core busy | user | s | deleted so far; target 0 |"
        );
        println!("|---|---|---|---|");
        cluster.run_checked(
            "kubectl create serviceaccount deployer -n default
             kubectl create clusterrolebinding deployer --clusterrole=cluster-admin --serviceaccount=default:deployer",
        );
        for helm in HELM_VERSIONS {
            measure_denied_uninstall(&cluster, helm);
        }
    }
}

/// Prints the median duration of the uninstall of 200 stateless objects, and with `has_pvc` also of a new PVC.
fn measure_uninstalls(cluster: &ControlPlane, helm: HelmVersion, round_count: usize, has_pvc: bool) {
    let rows = ["none", "exempt", "guard"];
    let pvc_name = if has_pvc { "data" } else { "" };
    let mut samples: [Vec<Duration>; 3] = Default::default();
    for round in 0..round_count {
        for row in rotate_rows(round, rows.len()) {
            let namespace = format!("{helm}-{}-{pvc_name}{round}", rows[row]);
            create_labelled_namespace(cluster, &namespace, rows[row]);
            cluster
                .run_helm(helm, &format!("install large charts/large --set claim={pvc_name} -n {namespace}"))
                .assert_accepted();
            if has_pvc {
                bind_pvc(cluster, &namespace, pvc_name);
            }
            let uninstall = format!("uninstall large -n {namespace}");
            samples[row].push(measure_duration(|| cluster.run_helm(helm, &uninstall).assert_accepted()));
        }
    }
    let [none, exempt, guard] = samples.map(|samples| compute_median_ms(&samples));
    let [exempt_overhead, overhead] = [exempt, guard].map(|duration| compute_overhead_percent(none, duration));
    let (title, target) = if has_pvc { ("and a new PVC", "") } else { ("200 stateless objects", "15 points") };
    let difference = overhead - exempt_overhead;
    println!(
        "| {helm}, {title} | {none:.0} | {exempt_overhead:.0}% | {overhead:.0}% | {difference:.0} points | {target} |"
    );
}

/// Prints the duration of concurrent uninstalls, and the number of requests that failed open.
fn measure_concurrent_uninstalls(cluster: &ControlPlane, helm: HelmVersion) {
    let count_failed_open = || cluster.sum_metric(&["apiserver_admission_webhook_fail_open_count"]).unwrap_or(0.0);
    let previous_count = count_failed_open();
    let [none, guard] = ["none", "guard"].map(|row| {
        let namespaces: Vec<String> =
            (0..CONCURRENT_UNINSTALL_COUNT).map(|index| format!("{helm}-{row}-at-once-{index}")).collect();
        let run_in_each_namespace = |command: &str| {
            thread::scope(|scope| {
                for namespace in &namespaces {
                    scope.spawn(move || cluster.run_helm(helm, &format!("{command} -n {namespace}")).assert_accepted());
                }
            });
        };
        for namespace in &namespaces {
            create_labelled_namespace(cluster, namespace, row);
        }
        run_in_each_namespace("install large charts/large");
        measure_duration(|| run_in_each_namespace("uninstall large")).as_millis()
    });
    println!("| {helm} | {none} | {guard} | {} |", count_failed_open() - previous_count);
}

/// Prints the number of ConfigMaps that an uninstall deletes although its PVC is long-lived.
fn measure_denied_uninstall(cluster: &ControlPlane, helm: HelmVersion) {
    let namespace = format!("denied-{helm}");
    cluster.create_namespace(&namespace);
    let values = format!("last={DENIED_OBJECT_COUNT},pvc=data");
    cluster.run_helm(helm, &format!("install maps charts/maps --set {values} -n {namespace}")).assert_accepted();
    bind_pvc(cluster, &namespace, "data");
    let count_config_maps = || cluster.api().list_objects(&format!("/api/v1/namespaces/{namespace}/configmaps")).len();
    let initial_count = count_config_maps();
    let account = ("a service account", format!("--kube-token {}", cluster.create_token("default", "deployer")));
    // A controller retries at once. API Priority and Fairness does not limit the concurrency of `system:masters`.
    for (user, flags) in [account.clone(), account, ("system:masters", String::new())] {
        let uninstall = || cluster.run_helm(helm, &format!("uninstall maps -n {namespace} {flags}")).assert_failure();
        let duration = run_with_busy_cores(|| measure_duration(uninstall));
        println!("| {helm} | {user} | {:.0} | {} |", duration.as_secs_f64(), initial_count - count_config_maps());
    }
}

/// Runs `operation` while one thread for each core spins.
fn run_with_busy_cores<T: Send>(operation: impl FnOnce() -> T + Send) -> T {
    let is_running = AtomicBool::new(true);
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while is_running.load(Ordering::Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        // On a thread of its own, so that a panic also stops the other threads.
        let result = scope.spawn(operation).join();
        is_running.store(false, Ordering::Relaxed);
        result.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
    })
}
