//! Fakes the kubelet and the instance manager of CloudNativePG's Pods. No PostgreSQL runs.

use std::collections::BTreeMap;
use std::error::Error;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::cluster::{ApiClient, http, pki};
use crate::gitops::node::decode_data_entries;
use crate::gitops::periodic_task::PeriodicTask;
use crate::objects::*;

/// The port at which the operator requests an instance's status.
const STATUS_PORT: u16 = 8000;
/// The first Pod address. The suite's network namespace has a route that makes it and its successors local.
const FIRST_POD_IP: Ipv4Addr = Ipv4Addr::new(10, 0, 128, 1);
const PENDING_PODS_PATH: &str =
    "/api/v1/pods?labelSelector=cnpg.io/podRole%3Dinstance&fieldSelector=status.phase%3DPending";

/// Starts each new instance until the returned task is dropped.
pub(crate) fn start(api: ApiClient) -> PeriodicTask {
    let mut next_ip = FIRST_POD_IP.to_bits();
    PeriodicTask::spawn(move || {
        for pod in api.list_objects(PENDING_PODS_PATH) {
            if are_pvcs_bound(&api, &pod) {
                start_instance(&api, &pod, Ipv4Addr::from_bits(next_ip));
                next_ip += 1;
            }
        }
    })
}

fn are_pvcs_bound(api: &ApiClient, pod: &Value) -> bool {
    let pvcs = format!("/api/v1/namespaces/{}/persistentvolumeclaims", pod.get_str("/metadata/namespace"));
    let volumes = pod["spec"]["volumes"].expect_items();
    let mut names = volumes.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str());
    names.all(|name| api.get(&format!("{pvcs}/{name}")).parse_json()["status"]["phase"] == "Bound")
}

/// Serves the status of `pod` at `ip`, reports it as the primary if the operator has selected it, and marks it as ready.
fn start_instance(api: &ApiClient, pod: &Value, ip: Ipv4Addr) {
    let namespace = pod.get_str("/metadata/namespace");
    let name = pod.get_str("/metadata/name");
    let cluster_name = pod["metadata"]["labels"]["cnpg.io/cluster"].expect_str();
    let cluster_path = format!("/apis/postgresql.cnpg.io/v1/namespaces/{namespace}/clusters/{cluster_name}");
    let cluster = api.get(&cluster_path).parse_json();
    let secret_name = cluster.get_str("/status/certificates/serverTLSSecret");
    let secret = api.get(&format!("/api/v1/namespaces/{namespace}/secrets/{secret_name}")).parse_json();
    // The Secret is missing if the Cluster has just been deleted.
    let Ok(tls_config) = build_tls_config(&secret) else { return };

    let is_primary = cluster["status"]["targetPrimary"] == name;
    serve_status(ip, tls_config, build_instance_status(is_primary));
    if is_primary {
        api.send_request("PATCH", &format!("{cluster_path}/status"), &json!({"status": {"currentPrimary": name}}));
    }
    let path = format!("/api/v1/namespaces/{namespace}/pods/{name}/status");
    api.send_request("PATCH", &path, &json!({"status": build_pod_status(pod, ip)}));
}

/// Builds the status of `pod` once its init containers, which bootstrap the database, have succeeded.
fn build_pod_status(pod: &Value, ip: Ipv4Addr) -> Value {
    let mut init_statuses: Vec<Value> = Vec::new();
    for container in pod["spec"]["initContainers"].as_array().into_iter().flatten() {
        init_statuses.push(json!({"name": container["name"], "state": {"terminated": {"exitCode": 0}}}));
    }
    let conditions = ["ContainersReady", "Ready"].map(|condition| json!({"type": condition, "status": "True"}));
    json!({"phase": "Running", "podIP": ip, "conditions": conditions, "initContainerStatuses": init_statuses})
}

/// Builds the response to `/pg/status` of a healthy instance that has no replication lag.
fn build_instance_status(is_primary: bool) -> Value {
    let lsn = "0/3000000";
    json!({
        "isPrimary": is_primary, "isWalReceiverActive": !is_primary, "systemID": "1", "timeLineID": 1,
        "currentLsn": lsn, "receivedLsn": lsn, "replayLsn": lsn,
        // The operator recreates a Pod that reports no hash.
        "executableHash": "fake", "loadedConfigurationHash": "fake",
    })
}

/// Builds a server configuration from the TLS `secret` that the operator has issued.
fn build_tls_config(secret: &Value) -> Result<ServerConfig, Box<dyn Error>> {
    let files: BTreeMap<String, Vec<u8>> = decode_data_entries(secret).into_iter().collect();
    let certificate = CertificateDer::from_pem_slice(files.get("tls.crt").ok_or("the Secret has no tls.crt")?)?;
    let key = PrivateKeyDer::from_pem_slice(files.get("tls.key").ok_or("the Secret has no tls.key")?)?;
    let builder = ServerConfig::builder_with_provider(pki::create_crypto_provider());
    Ok(builder.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(vec![certificate], key)?)
}

/// Responds with `status` to every request at `ip`, until the test process ends.
fn serve_status(ip: Ipv4Addr, tls_config: ServerConfig, status: Value) {
    let listener = TcpListener::bind((ip, STATUS_PORT)).expect("the suite has its own network");
    let tls_config = Arc::new(tls_config);
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let tls_config = Arc::clone(&tls_config);
            let body = status.to_string();
            // A client that closes its connection is not an error.
            thread::spawn(move || drop(serve_connection(socket, tls_config, body)));
        }
    });
}

fn serve_connection(socket: TcpStream, tls_config: Arc<ServerConfig>, body: String) -> Result<(), Box<dyn Error>> {
    http::serve(StreamOwned::new(ServerConnection::new(tls_config)?, socket), &move |_| (200, body.clone()))
}
