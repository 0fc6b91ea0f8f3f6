//! Measures the policy on a large cluster with stuck releases: lost objects, requests that failed open, time and
//! memory. The environment variables `RELEASES` and `REVISIONS` set the size of the cluster.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testkit::cluster::timing::read_count_variable;
use testkit::cluster::{
    ApiResponse, AuditEvent, ControlPlane, HelmVersion, PolicyManifests, PolicyWebhook, TestCluster,
    data_loss_scenarios, large_cluster_fixture, wait_until,
};

const SERVICE_PATH: &str = "/api/v1/namespaces/bench-helm3/services/web?dryRun=All";
const STUCK_RELEASE_COUNT: usize = 30;
const CONCURRENT_DELETE_COUNT: usize = 8;
const RESTART_COUNT: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(5);
/// Longer than the five seconds for which the host caches the result of a get.
const CACHE_LIFETIME: Duration = Duration::from_secs(6);

fn main() {
    let release_count = read_count_variable("RELEASES", 300);
    let revision_count = read_count_variable("REVISIONS", 10);
    let cluster = ControlPlane::start();
    large_cluster_fixture::create_deployed_releases(&cluster, release_count, revision_count);
    large_cluster_fixture::create_stuck_releases(&cluster, "stuck", STUCK_RELEASE_COUNT);
    TestCluster::with_web_release(&cluster, HelmVersion::V3, "bench").with_operator_and_gadget();
    println!(
        "{release_count} releases of {revision_count} revisions and {STUCK_RELEASE_COUNT} stuck ones, under {}\n",
        PolicyWebhook::get_host_name()
    );

    measure_first_writes(&cluster);
    let webhook = PolicyWebhook::install(&cluster, &PolicyManifests::from_default_values());
    warm_up_lists(&cluster);
    println!("\n| accident | Helm | objects lost | writes failed open |\n|---|---|---|---|");
    let count_failed_open = || cluster.list_audit_events().iter().filter(|event| event.failed_open).count();
    for (index, (title, run_scenario)) in data_loss_scenarios::ALL.iter().enumerate() {
        for helm in [HelmVersion::V3, HelmVersion::V4] {
            let previous_count = count_failed_open();
            let lost_count = run_scenario(TestCluster::new(&cluster, helm, &format!("accident-{index}")));
            println!("| {title} | {helm} | {lost_count} | {} |", count_failed_open() - previous_count);
        }
    }
    if let Some(bytes) = webhook.read_peak_memory() {
        println!("\nPeak memory over all accidents: {} MiB", bytes >> 20);
    }
}

/// Makes the host load its lists of release Secrets, as the chart's warm-up Pod would.
fn warm_up_lists(cluster: &ControlPlane) {
    let takeover = json!({"metadata": {"annotations": {"meta.helm.sh/release-name": "two"}}});
    for (method, body) in [("DELETE", &Value::Null), ("PATCH", &takeover)] {
        cluster.api().send_request(method, SERVICE_PATH, body);
        wait_until("the host has loaded its lists", || is_idle(cluster));
    }
}

/// Measures writes that are each the first request that a newly started host receives.
fn measure_first_writes(cluster: &ControlPlane) {
    let api = cluster.api();
    let crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.bench-helm3.example?dryRun=All";
    let take_over = || {
        vec![api.send_request(
            "PATCH",
            SERVICE_PATH,
            &json!({"metadata": {"annotations": {"meta.helm.sh/release-name": "two"}}}),
        )]
    };
    let delete_crd = || vec![api.send_request("DELETE", crd, &Value::Null)];
    let delete_concurrently = || {
        std::thread::scope(|scope| {
            let deletes: Vec<_> = (0..CONCURRENT_DELETE_COUNT)
                .map(|_| scope.spawn(|| api.send_request("DELETE", SERVICE_PATH, &Value::Null)))
                .collect();
            deletes.into_iter().map(|delete| delete.join().expect("a reply")).collect()
        })
    };
    let writes: [(&str, &dyn Fn() -> Vec<ApiResponse>); 3] = [
        ("a takeover", &take_over),
        ("eight deletes at once", &delete_concurrently),
        ("the delete of a CRD in use", &delete_crd),
    ];

    println!("| first write after a restart | denied | failed open | in time again after | then takes | peak memory |");
    println!("|---|---|---|---|---|---|");
    for (title, write) in writes {
        let mut replies = Vec::new();
        let mut recovery_duration = Duration::ZERO;
        let mut warm_duration = Duration::ZERO;
        let mut memory = None;
        let measure_write = || {
            let start = Instant::now();
            (write(), start.elapsed())
        };
        for _ in 0..RESTART_COUNT {
            let webhook = PolicyWebhook::install(cluster, &PolicyManifests::from_values(json!({"failClosed": false})));
            let start = Instant::now();
            let (first_replies, mut duration) = measure_write();
            replies.extend(first_replies);
            while duration >= TIMEOUT {
                // A retry would start the same lists again.
                wait_until("the host has loaded its lists", || is_idle(cluster));
                duration = measure_write().1;
            }
            recovery_duration = recovery_duration.max(start.elapsed());
            std::thread::sleep(CACHE_LIFETIME);
            warm_duration = warm_duration.max(measure_write().1);
            memory = memory.max(webhook.read_peak_memory());
            PolicyWebhook::unregister(cluster);
        }
        let is_first_write = |event: &&AuditEvent| replies.iter().any(|reply| reply.audit_id == event.id);
        let failed_open =
            cluster.list_audit_events().iter().filter(is_first_write).filter(|event| event.failed_open).count();
        let denied = replies.iter().filter(|reply| reply.code == 403).count();
        let memory = memory.map_or("not measured".into(), |bytes| format!("{} MiB", bytes >> 20));
        let recovery_seconds = recovery_duration.as_secs_f32();
        let warm_seconds = warm_duration.as_secs_f32();
        println!(
            "| {title} | {denied} of {} | {failed_open} | {recovery_seconds:.1} s | {warm_seconds:.2} s | {memory} |",
            replies.len()
        );
    }
}

/// Returns whether the API server has no request of the host in progress.
fn is_idle(cluster: &ControlPlane) -> bool {
    let series = ["apiserver_flowcontrol_current_executing_requests", r#"flow_schema="ownership-guard""#];
    cluster.sum_metric(&series).unwrap_or_default() == 0.0
}
