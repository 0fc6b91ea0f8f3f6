//! Starts the CloudNativePG operator with its admission webhooks, and builds its resources.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::cluster::{ControlPlane, ServerProcess};
use crate::gitops::inputs::{get_manifest_path, start_controller};
use crate::gitops::periodic_task::PeriodicTask;
use crate::gitops::postgres_instances;
use crate::objects::*;

/// The user that the operator authenticates as.
pub const OPERATOR_USER: &str = "system:serviceaccount:cnpg-system:cnpg-manager";
const NAMESPACE: &str = "cnpg-system";
const STORAGE_CLASS: &str = "expandable";

/// The running operator and its fake instances. A test process can have only one, because their port is fixed.
pub struct CloudNativePg {
    _operator: ServerProcess,
    _instances: PeriodicTask,
}

impl CloudNativePg {
    /// Applies the operator's manifests and a StorageClass that allows expansion, and starts the operator.
    pub fn install(cluster: &ControlPlane) -> Self {
        let file = get_manifest_path("cloudnative-pg.yaml");
        cluster.run_checked(&format!("kubectl apply --server-side -f '{}'", file.display()));
        cluster.wait_for_all_crds();
        let storage_class = build_resource(&format!("storage.k8s.io/v1 StorageClass {STORAGE_CLASS}"))
            .with_patch(json!({"provisioner": "example.invalid", "allowVolumeExpansion": true}));
        cluster.create_object(&storage_class);

        // With `WEBHOOK_CERT_DIR`, the operator reads these two files instead of a mounted Secret.
        cluster.write_file("cnpg-certificates/apiserver.crt", &cluster.pki.certificate_pem);
        cluster.write_file("cnpg-certificates/apiserver.key", cluster.pki.key.serialize_pem());
        // The operator needs an instance manager for its own architecture, as in its image. It only hashes the file.
        for architecture in ["amd64", "arm64"] {
            cluster.write_file(&format!("operator/manager_{architecture}"), architecture);
        }
        let (operator, port) = start_controller(cluster, NAMESPACE, "cnpg-manager", |command, port| {
            command.args(["controller", "--metrics-bind-address=0", &format!("--webhook-port={port}")]);
            command.env("OPERATOR_NAMESPACE", NAMESPACE).env("WEBHOOK_CERT_DIR", "cnpg-certificates");
        });
        route_webhooks(cluster, port);
        Self { _operator: operator, _instances: postgres_instances::start(cluster.api().clone()) }
    }
}

/// Points the operator's webhook configurations at the loopback `port` instead of its Service.
fn route_webhooks(cluster: &ControlPlane, port: u16) {
    for phase in ["mutating", "validating"] {
        let mut configuration =
            cluster.get_json(&format!("{phase}webhookconfiguration cnpg-{phase}-webhook-configuration"));
        for webhook in configuration["webhooks"].as_array_mut().expect("the configuration has webhooks") {
            let url = format!("https://127.0.0.1:{port}{}", webhook.get_str("/clientConfig/service/path"));
            webhook["clientConfig"] = json!({"url": url, "caBundle": BASE64_STANDARD.encode(&cluster.pki.ca_pem)});
        }
        cluster.run_kubectl_with_object("replace", &configuration).assert_success();
    }
}

/// Builds the Cluster `db` in `namespace`. Each instance has one PVC of 1Gi for its data, and one for its WAL.
pub fn build_postgres_cluster(namespace: &str, instance_count: usize) -> Value {
    let storage = json!({"size": "1Gi", "storageClass": STORAGE_CLASS});
    build_resource(&format!("postgresql.cnpg.io/v1 Cluster {namespace}/db"))
        .with_spec(json!({"instances": instance_count, "storage": storage, "walStorage": storage}))
}
