//! Tests of the plugin's binary on files. `crates/testkit` tests it against API servers.

mod admission_parity;
mod audit;
mod base;
mod check;
mod compatibility;
mod conventions;
mod destructive_updates;
mod explain;
mod files;
mod frozen_fields;
mod gaps;
mod hand_over;
mod manifests;
mod map;
mod predictions;
mod prunes;
mod ranking;
mod removed_operators;
mod resources_in_use;
mod risks;
mod scan;

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use testkit::objects::{self, *};

const PLUGIN_PATH: &str = env!("CARGO_BIN_EXE_kubectl-ownership");
const CLUSTER_DUMP: &str = include_str!("../data/cluster.yaml");
const MANIFESTS: &str = include_str!("../data/manifests.yaml");
const DATA_LOSS_FINDINGS: [&str; 1] = ["deny data-loss PersistentVolumeClaim shop/data"];
const EMPTY: [&str; 0] = [];

/// The exit code and the output of one run of the plugin.
#[derive(Debug, PartialEq)]
struct CommandOutput {
    code: i32,
    stdout: String,
    stderr: String,
}

/// Returns a command that runs `program` in `directory` with an empty environment, so that it finds no kubeconfig.
fn build_isolated_command(program: impl AsRef<Path>, directory: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.env_clear().env("HOME", directory).current_dir(directory);
    command
}

/// Runs the plugin with `arguments` in a temporary directory that contains `files`. The file `-` is standard input.
fn run_plugin(arguments: &str, files: &[(&str, &[u8])]) -> CommandOutput {
    let directory = tempfile::tempdir().unwrap();
    for (name, content) in [("-", &[][..])].iter().chain(files) {
        let path = directory.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    let stdin = std::fs::File::open(directory.path().join("-")).unwrap();
    let output = build_isolated_command(PLUGIN_PATH, directory.path())
        .args(arguments.split_whitespace())
        .stdin(stdin)
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    CommandOutput { code: output.status.code().expect("no signal"), stdout, stderr }
}

impl CommandOutput {
    #[track_caller]
    fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:#?}"))
    }

    /// Returns each finding as `action rule object`, and asserts that the exit code is 1 if there is any, else 0.
    #[track_caller]
    fn list_findings(&self) -> Vec<String> {
        let findings = list_findings(&self.parse_json());
        assert_eq!(self.code, i32::from(!findings.is_empty()));
        findings
    }

    /// Returns the irreplaceable objects that `check` reports as destroyed.
    #[track_caller]
    fn list_destroyed_objects(&self) -> Vec<String> {
        testkit::objects::list_destroyed_objects(&self.parse_json())
    }

    /// Returns the name of each gap that `check` reports.
    #[track_caller]
    fn list_gaps(&self) -> Vec<String> {
        testkit::objects::list_gaps(&self.parse_json())
    }

    /// Returns each group of retained objects as `names: reason`.
    #[track_caller]
    fn list_retained_objects(&self) -> Vec<String> {
        let names =
            |entry: &Value| entry["kinds"].expect_items().map(|kind| kind["names"].to_string()).collect::<String>();
        let line = |entry: &Value| {
            format!("{}: {}", names(entry).replace(['"', '[', ']'], " ").trim(), entry["why"].expect_str())
        };
        self.parse_json()["keeps"].expect_items().map(line).collect()
    }

    /// Returns `object` with the consent annotation that the first finding suggests.
    #[track_caller]
    fn add_suggested_consent(&self, object: Value) -> Value {
        let line = self.parse_json()["findings"][0]["consent"]["annotation"].expect_str().to_owned();
        let (key, value) = line.split_once(": ").unwrap();
        object.with_annotation(key, serde_json::from_str::<String>(value).unwrap())
    }

    /// Returns the error message. Asserts that the exit code is 2 and that standard output is empty.
    #[track_caller]
    fn expect_error(&self) -> &str {
        assert_eq!((self.code, &*self.stdout), (2, ""), "{}", self.stderr);
        self.stderr.trim_end().strip_prefix("error: ").unwrap()
    }
}

/// Returns `objects` as a JSON `List`.
fn serialize_list(objects: &[Value]) -> Vec<u8> {
    objects::build_list(objects).to_string().into_bytes()
}

/// Returns a release Secret whose manifest contains the objects in `manifest`.
fn build_release_secret_for(release: &str, revision: u32, status: &str, manifest: &[Value]) -> Value {
    objects::build_release_secret(release, revision, status, &format_yaml_documents(manifest))
}

fn build_web_service() -> Value {
    build_object("v1 Service")
}

/// Returns each group of objects in `shares` as its owner's id, followed by the count and name of each kind.
fn format_owner_groups(shares: &Value) -> Vec<String> {
    let kind = |entry: &Value| format!(" {} {}", entry["count"], entry["kind"].expect_str());
    let kinds = |share: &Value| share["kinds"].expect_items().map(kind).collect::<String>();
    shares.expect_items().map(|share| share["id"].expect_str().to_owned() + &kinds(share)).collect()
}

/// Returns an established CRD that serves `v1` but not `v1beta1`.
fn build_established_crd(kind: &str, group: &str, scope: &str) -> Value {
    let versions = json!([{"name": "v1", "served": true}, {"name": "v1beta1", "served": false}]);
    let crd =
        objects::build_crd(&format!("{group}/v1 {kind}")).with_spec(json!({"scope": scope, "versions": versions}));
    crd.with_field("status.conditions", json!([{"type": "Established", "status": "True"}]))
}

/// Returns the manifest of the Kustomization `flux/{name}`, with pruning enabled.
fn build_kustomization_manifest(name: &str) -> Value {
    let spec = json!({"prune": true, "path": name, "sourceRef": {"kind": "GitRepository", "name": "git"}});
    build_object(&format!("kustomize.toolkit.fluxcd.io/v1 Kustomization flux/{name}")).with_field("spec", spec)
}

fn build_helm_release_manifest(name: &str) -> Value {
    let spec = json!({"chartRef": {"kind": "OCIRepository", "name": "chart"}});
    build_object(&format!("helm.toolkit.fluxcd.io/v2 HelmRelease shop/{name}")).with_field("spec", spec)
}

fn build_named_config_map(name: &str) -> Value {
    build_object(&format!("v1 ConfigMap shop/{name}"))
}

fn build_unbound_pvc(name: &str) -> Value {
    build_object(&format!("v1 PersistentVolumeClaim shop/{name}")).with_field("spec.resources.requests.storage", "10Gi")
}
