//! Runs `check` on the upgrade of one Helm release, against a mock API server.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::objects::*;
use crate::plugin::{MockKind, MockServer, Request, find_plugin_executable};

const KINDS: &[MockKind] = &[("v1", "ConfigMap", "configmaps"), ("v1", "Secret", "secrets")];
const OBJECT_COUNT: usize = 101;
const OTHER_RELEASE_COUNT: usize = 300;

/// The new manifest of the release `shop/web`, and a mock API server that has its deployed revision.
pub struct UpgradeFixture {
    server: MockServer,
    request_count: Arc<AtomicUsize>,
    manifests: tempfile::NamedTempFile,
}

impl UpgradeFixture {
    /// Creates an upgrade that removes `removed_count` of the release's 101 ConfigMaps.
    pub fn with_removed_objects(removed_count: usize) -> Self {
        let request_count = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&request_count);
        let server = MockServer::start(KINDS, move |request| {
            counter.fetch_add(1, Ordering::Relaxed);
            build_response_body(request).map_or((404, "{}".into()), |body| (200, body.to_string()))
        });
        let manifests = tempfile::NamedTempFile::new().expect("a temporary file");
        std::fs::write(&manifests, build_config_map_manifest(OBJECT_COUNT - removed_count))
            .expect("the manifests are written");
        UpgradeFixture { server, request_count, manifests }
    }

    /// Builds the `check` command for this upgrade.
    pub fn build_command(&self) -> Command {
        let mut command = self.server.build_command(&find_plugin_executable());
        command.args(["check", "--release=shop/web", "-o=json", "-f"]).arg(self.manifests.path());
        command
    }

    /// Returns the number of requests that the server has received, not counting discovery.
    pub fn request_count(&self) -> usize {
        self.request_count.load(Ordering::Relaxed)
    }
}

fn build_config_map_manifest(object_count: usize) -> String {
    build_manifest("v1 ConfigMap", (0..object_count).map(|index| format!("map-{index}")))
}

fn build_stored_config_map(name: &str) -> Value {
    build_config_map().with_name(name).with_helm_owner("web")
}

fn build_deployed_release_secret(name: &str, object_count: usize) -> Value {
    crate::objects::build_release_secret(name, 1, "deployed", &build_config_map_manifest(object_count))
}

/// Returns the response body for `request`, or `None` for status 404.
fn build_response_body(request: &Request) -> Option<Value> {
    let selector = request.get_query_parameter("labelSelector").unwrap_or_default();
    match request.path.rsplit('/').next()? {
        "secrets" if selector.contains("uninstalling") => Some(json!({"items": []})),
        "secrets" => {
            let mut items = Vec::new();
            if !selector.contains("name") {
                for index in 0..OTHER_RELEASE_COUNT {
                    items.push(build_deployed_release_secret(&format!("other-{index}"), 0));
                }
            }
            items.push(build_deployed_release_secret("web", OBJECT_COUNT));
            Some(json!({"items": items}))
        }
        "configmaps" => {
            let build_item = |index: usize| build_stored_config_map(&format!("map-{index}"));
            Some(json!({"items": (0..OBJECT_COUNT).map(build_item).collect::<Value>()}))
        }
        "sh.helm.release.v1.web.v1" => Some(build_deployed_release_secret("web", OBJECT_COUNT)),
        name if name.starts_with("map-") => Some(build_stored_config_map(name)),
        _ => None,
    }
}
