//! Makes workloads ready in a cluster that has no kubelet.

use serde_json::json;

use crate::cluster::{ControlPlane, wait_until};
use crate::objects::*;

impl ControlPlane {
    /// Reports the Pods in `namespace` as ready, until `deployment_count` Deployments there have a ready replica.
    #[track_caller]
    pub fn start_pods(&self, namespace: &str, deployment_count: usize) {
        let pods = format!("/api/v1/namespaces/{namespace}/pods");
        let status = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
        wait_until(&format!("{deployment_count} Deployments in {namespace} are ready"), || {
            for pod in self.api().list_objects(&pods).iter().filter(|pod| pod["status"]["phase"] != "Running") {
                self.api().send_request("PATCH", &format!("{pods}/{}/status", pod.get_str("/metadata/name")), &status);
            }
            let deployments = self.api().list_objects(&format!("/apis/apps/v1/namespaces/{namespace}/deployments"));
            let ready = deployments.iter().filter(|deployment| deployment["status"]["readyReplicas"].is_number());
            ready.count() == deployment_count
        });
    }
}
