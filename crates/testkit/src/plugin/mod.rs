//! Fixtures for the plugin's tests and benchmark: the built executable, a mock API server on loopback, and a browser.

mod branch;
mod browser;
mod database_cluster;
mod upgrade;

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

pub use branch::{commit_all_files, write_branch, write_repository};
pub use browser::Browser;
pub use database_cluster::build_database_cluster;
use serde_json::{Value, json};
pub use upgrade::UpgradeFixture;

use crate::cluster::http;
pub use crate::cluster::http::Request;

/// Returns the path of the `kubectl-ownership` executable that `make cli` builds.
pub fn find_plugin_executable() -> PathBuf {
    // Cargo places test executables at some depth below the profile's directory, which contains the programs.
    let executable = std::env::current_exe().expect("the path of this executable");
    let mut candidates = executable.ancestors().skip(1).map(|directory| directory.join("kubectl-ownership"));
    candidates.find(|path| path.is_file()).expect("kubectl-ownership is built: run `make cli`")
}

/// A namespaced kind, as `(apiVersion, kind, plural)`.
pub type MockKind = (&'static str, &'static str, &'static str);

/// A mock API server. It runs until the process exits.
pub struct MockServer {
    directory: tempfile::TempDir,
}

impl MockServer {
    /// Starts a server that serves discovery for `kinds`. `handler` returns the status code and body for any other request.
    pub fn start(
        kinds: &'static [MockKind],
        handler: impl Fn(&Request) -> (u16, String) + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let kubeconfig = json!({
            "current-context": "mock",
            "contexts": [{"name": "mock", "context": {"cluster": "mock", "user": "mock"}}],
            "clusters": [{"name": "mock", "cluster": {
                "server": format!("http://{}", listener.local_addr().expect("an address")),
                "insecure-skip-tls-verify": true,
            }}],
            "users": [{"name": "mock", "user": {}}],
        });
        let directory = tempfile::tempdir().expect("a temporary directory");
        std::fs::write(directory.path().join("kubeconfig"), kubeconfig.to_string()).expect("the kubeconfig is written");
        let handler = Arc::new(move |request: &Request| match build_discovery_document(kinds, &request.path) {
            Some(document) => (200, document.to_string()),
            None => handler(request),
        });
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let handler = Arc::clone(&handler);
                std::thread::spawn(move || {
                    if stream.set_nodelay(true).is_ok() {
                        // A client that closes its connection is not an error.
                        let _ = http::serve(&stream, &*handler);
                    }
                });
            }
        });
        MockServer { directory }
    }

    /// Builds a command for `program` whose only environment variable is this server's `KUBECONFIG`.
    pub fn build_command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("KUBECONFIG", self.directory.path().join("kubeconfig"));
        command
    }
}

/// Returns the discovery document at `path`, or `None` if `path` is not a discovery path of `kinds`.
fn build_discovery_document(kinds: &[MockKind], path: &str) -> Option<Value> {
    if path == "/apis" {
        let grouped = kinds.iter().filter(|(version, ..)| version.contains('/'));
        let mut groups: Vec<Value> =
            grouped.map(|(version, ..)| json!({"versions": [{"groupVersion": version}]})).collect();
        groups.dedup();
        return Some(json!({"groups": groups}));
    }
    let api_version = path.strip_prefix("/apis/").or(path.strip_prefix("/api/"))?;
    let mut resources = Vec::new();
    for (kind_api_version, kind, plural) in kinds {
        // An empty kind declares a group whose discovery the test's handler serves.
        if *kind_api_version == api_version && !kind.is_empty() {
            resources
                .push(json!({"name": plural, "kind": kind, "namespaced": true, "verbs": ["get", "list", "delete"]}));
        }
    }
    if resources.is_empty() {
        return None;
    }
    Some(json!({"resources": resources}))
}
