//! Tests of `check --base-ref` in temporary Git repositories. They need `kustomize` and `helm` on `PATH`, and replay
//! flate's output from `tests/data/flate/`.

mod argo_cd;
mod flux;
mod git;
mod untrusted_input;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use testkit::objects::*;

const REPOSITORY_URL: &str = "https://git.example/team/shop.git";
const ORDERS_PVC: &str = "PersistentVolumeClaim shop/orders";
const EMPTY: [&str; 0] = [];

/// A Git repository whose branch `main` has one commit.
struct TestRepository {
    /// It contains the working tree, and `bin/`, which is first on the plugin's `PATH`.
    directory: tempfile::TempDir,
    root: PathBuf,
}

#[derive(Debug)]
struct CheckOutput {
    code: i32,
    stdout: String,
    stderr: String,
}

impl TestRepository {
    fn new(files: &[(&str, &str)]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let repository = TestRepository { root: directory.path().join("repository"), directory };
        for (path, content) in files {
            repository.write_file(path, content);
        }
        repository.run_git("init --quiet --initial-branch=main");
        repository.run_git("remote add origin git@git.example:team/shop");
        repository.commit_all();
        repository
    }

    fn write_file(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes the shell script `body` to `path`, and makes it executable.
    fn write_script(&self, path: &str, body: &str) {
        // A process that another test starts could inherit an open descriptor of the file, and then it cannot be run.
        self.write_file(&format!("{path}.source"), format!("#!/bin/sh\n{body}\n"));
        let [source, script] = [format!("{path}.source"), path.into()].map(|path| self.root.join(path));
        assert!(Command::new("cp").args([&source, &script]).status().unwrap().success());
        fs::remove_file(source).unwrap();
        fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
    }

    #[track_caller]
    fn replace_text(&self, path: &str, old: &str, new: &str) {
        let content = fs::read_to_string(self.root.join(path)).unwrap();
        content.assert_contains(old);
        self.write_file(path, content.replacen(old, new, 1));
    }

    fn remove_path(&self, path: &str) {
        let path = self.root.join(path);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    fn build_command(&self, program: &str) -> Command {
        let path = format!("{}/bin:{}", self.directory.path().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command.env_clear().env("PATH", path).env("HOME", self.directory.path()).current_dir(&self.root);
        command
    }

    #[track_caller]
    fn run_git(&self, arguments: &str) -> String {
        let mut command = self.build_command("git");
        command.args(["-c", "user.name=test", "-c", "user.email=test@git.example"]).args(arguments.split(' '));
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn commit_all(&self) {
        self.run_git("add --all");
        self.run_git("commit --quiet --message=change");
    }

    fn build_check_command(&self, arguments: &str) -> Command {
        let mut command = self.build_command(env!("CARGO_BIN_EXE_kubectl-ownership"));
        command.arg("check").args(shlex::split(arguments).unwrap());
        command
    }

    /// Runs `check --base-ref main --strict` with `arguments`. The output is JSON unless they select a format.
    fn run_check(&self, arguments: &str) -> CheckOutput {
        let format = if arguments.contains("-o ") { "" } else { "-o json" };
        CheckOutput::from_command(
            &mut self.build_check_command(&format!("--base-ref main --strict {format} {arguments}")),
        )
    }
}

impl CheckOutput {
    fn from_command(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        CheckOutput { code: output.status.code().expect("no signal"), stdout, stderr }
    }

    #[track_caller]
    fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:#?}"))
    }

    #[track_caller]
    fn list_destroyed_objects(&self) -> Vec<String> {
        testkit::objects::list_destroyed_objects(&self.parse_json())
    }

    #[track_caller]
    fn list_gaps(&self) -> Vec<String> {
        testkit::objects::list_gaps(&self.parse_json())
    }

    /// Asserts that the check passes and that the change destroys nothing.
    #[track_caller]
    fn assert_passed(&self) {
        assert_eq!(self.code, 0, "{self:#?}");
        assert_eq!(self.list_destroyed_objects(), EMPTY);
    }

    /// Asserts that the change is denied because it destroys `object` alone. Returns the consent's `file:line`.
    #[track_caller]
    fn expect_loss(&self, object: &str) -> String {
        assert_eq!((self.code, self.list_destroyed_objects()), (1, vec![object.to_owned()]), "{self:#?}");
        assert_eq!(self.list_gaps(), EMPTY);
        let consent = &self.parse_json()["findings"][0]["consent"];
        format!("{}:{}", consent["file"].as_str().unwrap_or_else(|| panic!("{self:#?}")), consent["line"])
    }

    /// Asserts that the exit code is 2, and that standard error contains `text`.
    #[track_caller]
    fn assert_error(&self, text: &str) {
        assert_eq!(self.code, 2, "{self:#?}");
        self.stderr.assert_contains(text);
        assert!(!self.stderr.contains("ownership-check-"), "a temporary path is printed: {self:#?}");
    }
}

fn format_pvc(name: &str) -> String {
    format!(
        "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: {name}\n\
         spec: {{resources: {{requests: {{storage: 10Gi}}}}}}\n"
    )
}

fn format_config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

/// Returns an Application that deploys to the namespace `shop`. `source` has the fields of its source after `repoURL`.
fn format_application(name: &str, source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: {name}\n  namespace: argocd\n  \
         finalizers: [resources-finalizer.argocd.argoproj.io]\nspec:\n  source: {{repoURL: '{REPOSITORY_URL}', {source}}}\n  \
         destination: {{name: in-cluster, namespace: shop}}\n  syncPolicy: {{automated: {{prune: true}}}}\n"
    )
}

/// Returns a repository whose Application `shop` deploys the directory `shop`, with a PVC in `orders.yaml`.
fn create_shop_repository() -> TestRepository {
    TestRepository::new(&[
        ("argocd/shop.yaml", &format_application("shop", "path: shop")),
        ("shop/orders.yaml", &format_pvc("orders")),
        ("shop/web.yaml", &format_config_map("web")),
    ])
}

/// Adds the chart `name` in `directory`. It has a random password, and a PVC unless the value `persistent` is false.
fn write_chart(repository: &TestRepository, directory: &str, name: &str) {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: '{{ randAlpha 9 }}'}}";
    for (path, content) in [
        ("Chart.yaml", format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n")),
        ("values.yaml", "persistent: true\n".into()),
        ("templates/pvc.yaml", format!("{{{{- if .Values.persistent }}}}\n{}{{{{- end }}}}\n", format_pvc("orders"))),
        ("templates/secret.yaml", secret.into()),
    ] {
        repository.write_file(&format!("{directory}/{path}"), content);
    }
}
