//! Measures how the latency of a delete grows with the number of objects that it cascades to. Each request is a dry
//! run. The environment variable `SCALE` multiplies the sizes. If the webhook `pv-safe` is on `PATH`,
//! it is measured too.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testkit::cluster::large_cluster_fixture::{create_bound_pvc, create_pvcs};
use testkit::cluster::timing::{compute_median_ms, measure_duration, read_count_variable, rotate_rows};
use testkit::cluster::{
    ApiClient, ControlPlane, ControlPlaneOptions, HelmVersion, PolicyManifests, PolicyWebhook, ServerProcess,
    TestCluster, allocate_port, find_on_path, is_listening, large_cluster_fixture, wait_until,
};
use testkit::objects::*;

const FLUX_USER: &str = "system:serviceaccount:flux-system:kustomize-controller";
const KUSTOMIZATIONS_PATH: &str = "/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux/kustomizations";
/// Longer than the five seconds for which the host caches the result of a get. A real delete is sent only once, so it
/// finds nothing in that cache.
const CACHE_LIFETIME: Duration = Duration::from_secs(6);
const COLD_ROUND_COUNT: usize = 5;
const PVC: &str = "v1 PersistentVolumeClaim";
const PVC_COUNT: usize = 200;

fn main() {
    let scale = read_count_variable("SCALE", 1);
    let cluster = ControlPlane::start_with_options(ControlPlaneOptions { controllers: false, audit_log: false });
    large_cluster_fixture::create_deployed_releases(&cluster, 300 * scale, 1);
    create_tool_crds(&cluster);
    let prunes = [5, 500 * scale].map(|release_count| create_kustomization(&cluster, release_count));
    let releases = [("small", 0), ("large", 2_800)]
        .map(|(name, kilobytes)| create_uninstalling_release(&cluster, name, kilobytes));
    let crds = ["granted", "not-granted"].map(|name| {
        TestCluster::new(&cluster, HelmVersion::V3, name).with_operator_and_gadget();
        format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.{name}-helm3.example")
    });
    let pvc_paths = ["guard", "peer", "exempt"].map(|namespace| create_pvcs(&cluster, namespace, PVC_COUNT));

    let settings = json!({
        "exempt": {"namespaces": ["exempt"]},
        "overrides": [{"match": {"namespaces": ["guard", "small", "large"]}, "longLivedDays": 0}],
    });
    let mut manifests = PolicyManifests::from_settings(&settings).with_granted_kinds(&[(
        "granted-helm3.example/v1",
        "Gadget",
        "gadgets",
    )]);
    manifests.edit_policies(|policy| policy["namespaceSelector"] = build_peer_selector("NotIn"));
    // The module reads its own policy, as it would under Kubewarden.
    cluster.create_object(manifests.get_object("ClusterAdmissionPolicy", "ownership-guard"));
    let webhook = PolicyWebhook::install(&cluster, &manifests);
    let pv_safe = start_pv_safe(&cluster, &pvc_paths[1][0]);

    println!("Among {} Helm releases, under {}:\n", 800 * scale, PolicyWebhook::get_host_name());
    println!("| denied delete | ms | beside | ms | times as long |\n|---|---|---|---|---|");
    let print_row = |titles: [&str; 2], [base, measured]: [f64; 2]| {
        println!("| {} | {measured:.1} | {} | {base:.1} | {:.2} |", titles[1], titles[0], measured / base);
    };
    let flux_client = cluster.api().with_impersonation(FLUX_USER);
    let user_client = cluster.api();
    print_row(
        ["one of 5", &format!("a prune of {} HelmReleases", 500 * scale)],
        measure_uncached_deletes(&flux_client, &prunes, "[data-loss]"),
    );
    print_row(
        ["a granted kind", "a CRD in use, of a kind that is not granted"],
        measure_uncached_deletes(user_client, &crds, "[shared-delete]"),
    );
    print_row(
        ["a small manifest", "a PVC of a 2.8 MB manifest"],
        measure_uncached_deletes(user_client, &releases, "[unconfirmed-delete]"),
    );
    if pv_safe.is_some() {
        // The exempt PVC is deleted without any lookup, which shows the cost of the match conditions and the host.
        let expected_texts = ["[unconfirmed-delete]", "pv-safe", "PersistentVolumeClaim"];
        let mut samples: [Vec<Duration>; 3] = Default::default();
        for (round, row) in (0..PVC_COUNT).flat_map(|round| rotate_rows(round, 3).map(move |row| (round, row))) {
            samples[row].push(measure_delete(user_client, &pvc_paths[row][round], expected_texts[row]));
        }
        let [guard, peer, exempt] = samples.map(|samples| compute_median_ms(&samples));
        print_row(["under pv-safe", "a PVC; target 0.8"], [peer, guard]);
        print_row(["under pv-safe", "an exempt PVC, which is accepted"], [peer, exempt]);
    }
    if let Some(bytes) = webhook.read_peak_memory() {
        println!("\nPeak memory of the server: {} MiB", bytes >> 20);
    }
}

/// Returns the duration of a dry-run delete of `path`, and asserts that the response contains `expected_text`.
fn measure_delete(api: &ApiClient, path: &str, expected_text: &str) -> Duration {
    measure_duration(|| {
        let reply = api.delete_dry_run(path);
        assert!(reply.text.contains(expected_text), "{path}: {}", reply.text);
    })
}

/// Returns the median latency of deleting each of `paths` in milliseconds, with the host's lists loaded and its get
/// cache expired.
fn measure_uncached_deletes(api: &ApiClient, paths: &[String; 2], expected_denial: &str) -> [f64; 2] {
    for path in paths {
        wait_until("the host has loaded its lists", || api.delete_dry_run(path).text.contains(expected_denial));
    }
    let mut samples = [Vec::new(), Vec::new()];
    for index in (0..COLD_ROUND_COUNT).flat_map(|round| rotate_rows(round, 2)) {
        std::thread::sleep(CACHE_LIFETIME);
        samples[index].push(measure_delete(api, &paths[index], expected_denial));
    }
    samples.map(|samples| compute_median_ms(&samples))
}

/// Creates the CRDs of Flux and Kubewarden, and the root Kustomization.
fn create_tool_crds(cluster: &ControlPlane) {
    cluster.create_crd(&build_crd("kustomize.toolkit.fluxcd.io/v1 Kustomization"));
    cluster.create_crd(&build_crd("helm.toolkit.fluxcd.io/v2 HelmRelease"));
    cluster
        .create_crd(&build_crd("policies.kubewarden.io/v1 ClusterAdmissionPolicy").with_field("spec.scope", "Cluster"));
    cluster.create_namespace("flux");
    cluster.api().post(KUSTOMIZATIONS_PATH, &build_kustomization("root", &[]).with_kustomization_owner("root"));
}

/// Creates a Kustomization of `release_count` HelmReleases, each with a bound PVC, and returns its path.
fn create_kustomization(cluster: &ControlPlane, release_count: usize) -> String {
    let namespace = &format!("apps-{release_count}");
    cluster.create_namespace(namespace);
    let create_helm_release = |index: usize| {
        let name = &format!("app-{index}");
        let history = [json!({"name": name, "namespace": namespace, "version": 1, "status": "deployed"})];
        let release =
            build_resource(&format!("helm.toolkit.fluxcd.io/v2 HelmRelease {name}")).with_finalizer(FLUX_FINALIZER);
        let release =
            release.with_patch(json!({"spec": {}, "status": {"storageNamespace": namespace, "history": history}}));
        let path = format!("/apis/helm.toolkit.fluxcd.io/v2/namespaces/{namespace}/helmreleases");
        cluster.api().post(&path, &release.with_kustomization_owner(namespace));
        large_cluster_fixture::create_release_secret(
            cluster,
            namespace,
            name,
            "deployed",
            &build_manifest(PVC, [name]),
        );
        create_bound_pvc(
            cluster,
            namespace,
            &build_release_pvc(namespace, name).with_flux_owner("helm", namespace, name),
        );
        format!("{namespace}_{name}_helm.toolkit.fluxcd.io_HelmRelease")
    };
    cluster.api().post(
        KUSTOMIZATIONS_PATH,
        &build_kustomization_from_ids(namespace, (0..release_count).map(create_helm_release))
            .with_kustomization_owner("root"),
    );
    format!("{KUSTOMIZATIONS_PATH}/{namespace}")
}

/// Creates a release in status `uninstalling` whose manifest has a PVC and `kilobytes` of dashboards of 10 kB each.
/// Returns the path of the PVC.
fn create_uninstalling_release(cluster: &ControlPlane, name: &str, kilobytes: usize) -> String {
    cluster.create_namespace(name);
    let build_dashboard = |index: usize| {
        let panels: String = (0..200).map(|panel| format!("    panel {:>39}\n", index * panel)).collect();
        format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: board-{index}\ndata:\n  panels: |\n{panels}")
    };
    let manifest: String = (0..kilobytes / 10).map(build_dashboard).chain([build_manifest(PVC, [name])]).collect();
    large_cluster_fixture::create_release_secret(cluster, name, name, "uninstalling", &manifest);
    create_bound_pvc(cluster, name, &build_release_pvc(name, name))
}

/// Builds the PVC of `release`, which has the same name as the release.
fn build_release_pvc(namespace: &str, release: &str) -> Value {
    build_pvc_manifest(release).with_helm_owner(release).with_annotation(RELEASE_NAMESPACE, namespace)
}

/// Builds a selector on the namespace `peer`. `operator` is `In` or `NotIn`.
fn build_peer_selector(operator: &str) -> Value {
    json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": operator, "values": ["peer"]}]})
}

/// Starts pv-safe, which protects only volumes, as the webhook for the namespace `peer`, and waits until it denies the
/// deletion of the PVC at `pvc_path`. Returns `None` if it is not on `PATH`.
fn start_pv_safe(cluster: &ControlPlane, pvc_path: &str) -> Option<ServerProcess> {
    let program = find_on_path("pv-safe")?;
    let command = || {
        let port = allocate_port();
        let mut server = cluster.build_command(&program);
        server.args([&format!("--port={port}"), "--cert-file=server.crt", "--key-file=server.key"]);
        (server, port)
    };
    let (server, port) = ServerProcess::start(cluster.working_directory().join("pv-safe.log"), command, is_listening);
    let ca_bundle =
        BASE64_STANDARD.encode(std::fs::read(cluster.working_directory().join("ca.crt")).expect("the cluster's CA"));
    let webhook = json!({
        "name": "pv-safe.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"url": format!("https://127.0.0.1:{port}/validate"), "caBundle": ca_bundle},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["DELETE"], "resources": ["persistentvolumeclaims"]}],
        "namespaceSelector": build_peer_selector("In"),
    });
    let path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
    cluster.api().post(path, &json!({"metadata": {"name": "pv-safe"}, "webhooks": [webhook]}));
    wait_until("pv-safe responds", || !cluster.api().delete_dry_run(pvc_path).is_success());
    Some(server)
}
