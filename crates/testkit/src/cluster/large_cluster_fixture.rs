//! Fills a cluster with many Helm releases by creating their release Secrets directly.

use serde_json::{Value, json};

use crate::cluster::ControlPlane;
use crate::objects::*;

/// 2020-01-01 in Unix seconds, which is long before any test runs.
const OLD_TIMESTAMP: &str = "1577836800";

/// The statuses in which a release can remain indefinitely.
const STUCK_STATUSES: [&str; 3] = ["uninstalling", "pending-upgrade", "failed"];

/// Creates `release_count` releases whose second revision has one of [`STUCK_STATUSES`].
pub fn create_stuck_releases(cluster: &ControlPlane, namespace: &str, release_count: usize) {
    cluster.create_namespace(namespace);
    for (index, status) in (0..release_count).zip(STUCK_STATUSES.iter().cycle()) {
        let name = format!("a-stuck-{index}");
        create_revisions(
            cluster,
            namespace,
            &name,
            [(1, "deployed"), (2, *status)].into_iter(),
            "",
            &build_config_map_manifest(&name),
        );
    }
}

/// Creates `release_count` deployed releases, ten in each namespace. Each release Secret has about 80 kB, as that of a
/// large public chart does.
pub fn create_deployed_releases(cluster: &ControlPlane, release_count: usize, revision_count: usize) {
    const THREAD_COUNT: usize = 4;
    let chart = &generate_chart_text();
    let batch_size = release_count.div_ceil(THREAD_COUNT).max(1);
    std::thread::scope(|scope| {
        for first_index in (0..release_count).step_by(batch_size) {
            scope.spawn(move || {
                for index in (first_index..release_count).take(batch_size) {
                    create_deployed_release(cluster, index, revision_count, chart);
                }
            });
        }
    });
}

fn create_deployed_release(cluster: &ControlPlane, index: usize, revision_count: usize, chart: &str) {
    let namespace = format!("team-{}", index / 10);
    cluster.create_namespace(&namespace);
    let history = (1..=revision_count)
        .map(|revision| (revision, if revision == revision_count { "deployed" } else { "superseded" }));
    let name = format!("app-{index}");
    create_revisions(cluster, &namespace, &name, history, chart, &build_config_map_manifest(&name));
}

/// Creates the release Secret of revision 1 of the release `name`, but none of the objects in `manifest`.
pub fn create_release_secret(cluster: &ControlPlane, namespace: &str, name: &str, status: &str, manifest: &str) {
    create_revisions(cluster, namespace, name, [(1, status)].into_iter(), "", manifest);
}

/// Creates the namespace `name` with the label `admission`, by which a benchmark selects its admission control.
pub fn create_labelled_namespace(cluster: &ControlPlane, name: &str, admission: &str) {
    let namespace = json!({"metadata": {"name": name, "labels": {"admission": admission}}});
    cluster.api().post("/api/v1/namespaces", &namespace);
}

/// Creates and binds `pvc`, and returns its path.
pub fn create_bound_pvc(cluster: &ControlPlane, namespace: &str, pvc: &Value) -> String {
    let path = format!("/api/v1/namespaces/{namespace}/persistentvolumeclaims");
    let name = pvc.get_str("/metadata/name");
    cluster.api().post(&path, pvc);
    bind_pvc(cluster, namespace, name);
    format!("{path}/{name}")
}

/// Creates `namespace` with `count` bound PVCs, and returns their paths.
pub fn create_pvcs(cluster: &ControlPlane, namespace: &str, count: usize) -> Vec<String> {
    cluster.create_namespace(namespace);
    (0..count)
        .map(|index| create_bound_pvc(cluster, namespace, &build_pvc_manifest(&format!("data-{index}"))))
        .collect()
}

/// Binds the PVC `pvc_name` to a new PersistentVolume, for a cluster that runs no controllers.
pub fn bind_pvc(cluster: &ControlPlane, namespace: &str, pvc_name: &str) {
    let api = cluster.api();
    let volume = format!("{namespace}-{pvc_name}");
    api.post("/api/v1/persistentvolumes", &build_pv_for_pvc(namespace, pvc_name));
    let path = format!("/api/v1/namespaces/{namespace}/persistentvolumeclaims/{pvc_name}");
    api.send_request("PATCH", &path, &json!({"spec": {"volumeName": volume}})).assert_success();
    api.send_request("PATCH", &format!("{path}/status"), &json!({"status": {"phase": "Bound"}})).assert_success();
}

fn build_config_map_manifest(release: &str) -> String {
    build_manifest("v1 ConfigMap", (0..20).map(|index| format!("{release}-{index}")))
}

/// Creates a release Secret for each `(revision, status)` in `history`.
fn create_revisions<'a>(
    cluster: &ControlPlane,
    namespace: &str,
    name: &str,
    history: impl Iterator<Item = (usize, &'a str)>,
    chart: &str,
    manifest: &str,
) {
    let content = json!({"name": name, "namespace": namespace, "chart": {"templates": chart}, "manifest": manifest});
    let payload = compress_gzip(content.to_string().as_bytes());
    for (revision, status) in history {
        let secret = build_release_secret_from_bytes(name, revision as u32, status, &payload).with_namespace(namespace);
        cluster
            .api()
            .post(&format!("/api/v1/namespaces/{namespace}/secrets"), &secret.with_label("modifiedAt", OLD_TIMESTAMP));
    }
}

/// Generates 300 kB of text that compresses to a fifth of that.
fn generate_chart_text() -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let words: Vec<String> = (0..400).map(|_| format!("{:08x}: ", rng.u32(..))).collect();
    (0..30_000).map(|_| &*words[rng.usize(..words.len())]).collect()
}
