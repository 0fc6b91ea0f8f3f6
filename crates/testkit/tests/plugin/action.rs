//! Tests of the GitHub Action's scripts against a mock GitHub API on loopback.

use std::path::Path;
use std::process::{Command, Output};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use testkit::cluster::get_repository_root;
use testkit::objects::*;
use testkit::plugin::find_plugin_executable;
use tiny_http::{Method, Request, Response, Server};

const PVC: &str = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}";
const ARGUMENTS: &str = "--owner argocd:shop -f 'new $(touch expanded)' --base old";

struct MockGitHub {
    url: String,
    comments: Arc<Mutex<Vec<Value>>>,
    directory: tempfile::TempDir,
}

impl MockGitHub {
    /// Starts a server on which pull request 7 has `comments`.
    fn start(comments: Vec<Value>) -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let directory = tempfile::tempdir().unwrap();
        let url = format!("http://{}", server.server_addr());
        let comments = Arc::new(Mutex::new(comments));
        let server_comments = Arc::clone(&comments);
        let asset_directory = directory.path().join("files");
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body = handle_request(&mut request, &mut server_comments.lock().unwrap(), &asset_directory);
                let response = match body {
                    Some(body) => Response::from_data(body),
                    None => Response::from_data([]).with_status_code(403),
                };
                request.respond(response).unwrap();
            }
        });
        std::fs::write(directory.path().join("event"), r#"{"pull_request": {"number": 7}}"#).unwrap();
        std::fs::write(directory.path().join("old"), PVC).unwrap();
        MockGitHub { url, comments, directory }
    }

    /// Runs `action/{script}` with only `variables` and GitHub's own in the environment. `path` is prepended to `PATH`.
    fn run_script(&self, script: &str, path: Option<&Path>, variables: &[(&str, &str)]) -> Output {
        let path_prefix = path.map(|directory| format!("{}:", directory.display())).unwrap_or_default();
        let path = path_prefix + &std::env::var("PATH").unwrap();
        let mut command = Command::new(get_repository_root().join("action").join(script));
        command
            .env_clear()
            .env("PATH", path)
            .env("RUNNER_TEMP", self.directory.path())
            .current_dir(self.directory.path());
        command.envs([
            ("GITHUB_API_URL", &*self.url),
            ("GITHUB_SERVER_URL", &self.url),
            ("GITHUB_REPOSITORY", "team/shop"),
        ]);
        command
            .envs([("GITHUB_EVENT_PATH", "event"), ("GITHUB_STEP_SUMMARY", "summary")])
            .envs(variables.iter().copied());
        command.output().unwrap()
    }

    fn run_check(&self, manifests: &str, id: &str, token: &str) -> Output {
        std::fs::write(self.directory.path().join("new $(touch expanded)"), manifests).unwrap();
        self.run_script(
            "check.sh",
            find_plugin_executable().parent(),
            &[("ARGUMENTS", ARGUMENTS), ("ID", id), ("TOKEN", token)],
        )
    }

    fn get_comment_headings(&self) -> Vec<String> {
        let get_heading =
            |comment: &Value| Some(comment["body"].as_str()?.lines().nth(1)?.rsplit(": ").next()?.to_owned());
        self.comments.lock().unwrap().iter().filter_map(get_heading).collect()
    }
}

/// Returns the response body for `request`, or `None` for status 403. Only the token `writer` can modify `comments`.
/// Release assets are served from `asset_directory`.
fn handle_request(request: &mut Request, comments: &mut Vec<Value>, asset_directory: &Path) -> Option<Vec<u8>> {
    let can_write = request.headers().iter().any(|header| header.value == "Bearer writer");
    let payload: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let url = request.url();
    match (request.method(), url.strip_prefix("/repos/team/shop/issues/")) {
        (Method::Get, Some(suffix)) => {
            let page: usize = suffix.strip_prefix("7/comments?per_page=100&page=").unwrap().parse().unwrap();
            Some(json!(comments.chunks(100).nth(page - 1).unwrap_or_default()).to_string().into_bytes())
        }
        (Method::Post, Some("7/comments")) if can_write => {
            let id = comments.len();
            comments.push(json!({"id": id, "body": payload["body"], "user": {"type": "Bot"}}));
            Some(Vec::new())
        }
        (Method::Patch, Some(suffix)) if can_write => {
            let id: usize = suffix.strip_prefix("comments/").unwrap().parse().unwrap();
            comments[id]["body"] = payload["body"].clone();
            Some(Vec::new())
        }
        _ => {
            let asset_name = url.strip_prefix("/acme/guard/releases/download/v1.2.3/")?;
            std::fs::read(asset_directory.join(asset_name)).ok()
        }
    }
}

#[test]
fn action_updates_one_comment_per_id_and_returns_the_exit_code_of_check() {
    let build_user_comment =
        |id: usize| json!({"id": id, "body": "<!-- ownership-guard prod -->", "user": {"type": "User"}});
    let github = MockGitHub::start((0..150).map(build_user_comment).collect());
    for (manifests, code, heading) in
        [("", 1, "would be denied"), (PVC, 0, "passes"), ("kind: [", 2, "could not be checked")]
    {
        let output = github.run_check(manifests, "prod", "writer");
        assert_eq!(
            (output.status.code(), github.get_comment_headings()),
            (Some(code), vec![format!("this change {heading}")]),
            "{output:?}"
        );
    }
    github.run_check(PVC, "staging", "writer");
    assert_eq!(github.get_comment_headings(), ["this change could not be checked", "this change passes"]);
    assert!(!github.directory.path().join("expanded").exists());
}

#[test]
fn missing_comment_permission_does_not_change_the_exit_code() {
    let github = MockGitHub::start(Vec::new());
    let output = github.run_check("", "prod", "reader");
    assert!(output.status.code() == Some(1) && output.stdout.starts_with(b"::warning::"), "{output:?}");
    std::fs::read_to_string(github.directory.path().join("summary"))
        .unwrap()
        .assert_contains("PersistentVolumeClaim default/data");
}

#[test]
fn release_is_installed_only_if_its_checksum_matches() {
    let github = MockGitHub::start(Vec::new());
    let run_shell = |script: String| {
        assert!(
            Command::new("sh").args(["-ec", &script]).current_dir(github.directory.path()).status().unwrap().success()
        )
    };
    let platform = format!("linux-{}", if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" });
    let package = get_repository_root().join("scripts/package-plugin.sh");
    run_shell(format!(
        "'{}' '{}' {platform} files; cd files; sha256sum *.gz >checksums.txt",
        package.display(),
        find_plugin_executable().display()
    ));
    let path = github.directory.path().join("path");
    let variables = [("REPOSITORY", "acme/guard"), ("REF", "v1.2.3"), ("GITHUB_PATH", path.to_str().unwrap())];
    assert!(github.run_script("install.sh", None, &variables).status.success());
    run_shell("\"$(cat path)/kubectl-ownership\" --version; rm path; echo >>files/kubectl-ownership-$(ls files | sed -n 's/^kubectl-ownership-//p')".into());
    assert!(!github.run_script("install.sh", None, &variables).status.success() && !path.exists());
}

/// Runs `script` with `sh` in the directory of `github`, and returns its trimmed output.
fn run_setup(github: &MockGitHub, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(github.directory.path()).env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@git.example");
    }
    let output = command.env("PROJECT", get_repository_root()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
fn action_without_arguments_compares_a_shallow_checkout_with_the_base_branch() {
    let github = MockGitHub::start(Vec::new());
    let head = run_setup(
        &github,
        r#"cp -R "$PROJECT/examples/pull-request" origin
        git -C origin init -qb trunk; git -C origin add .; git -C origin commit -qm base
        git -C origin checkout -qb change; git -C origin rm -q shop/orders.yaml; git -C origin commit -qm change
        git init -q; git remote add origin "file://$PWD/origin"; git fetch -q --depth=1 origin change
        git checkout -q FETCH_HEAD; git rev-parse HEAD"#,
    );
    let event = json!({"pull_request": {"number": 7, "base": {"ref": "trunk"}, "head": {"sha": head}}});
    std::fs::write(github.directory.path().join("event"), event.to_string()).unwrap();
    let variables = [("ARGUMENTS", ""), ("ID", "check"), ("TOKEN", "writer"), ("INSTALL_RENDERERS", "false")];
    let output = github.run_script("check.sh", find_plugin_executable().parent(), &variables);
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    github.comments.lock().unwrap()[0]["body"].expect_str().assert_contains("in argocd/shop.yaml:1:");

    run_setup(&github, "git checkout -q origin/trunk");
    let output = github.run_script("check.sh", find_plugin_executable().parent(), &variables);
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    github.comments.lock().unwrap()[0]["body"].expect_str().assert_contains("the head of the pull request");
}

#[test]
fn renderer_is_installed_only_if_its_checksum_matches() {
    let github = MockGitHub::start(Vec::new());
    let platform = format!("linux-{}", if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" });
    let url = format!("{}/acme/guard/releases/download/v1.2.3/helm.tar.gz", github.url);
    let installed_version = run_setup(
        &github,
        &format!(
            r#"mkdir files {platform}; echo 'echo 4' >{platform}/helm; chmod +x {platform}/helm
            tar -czf files/helm.tar.gz {platform}; cp "$PROJECT/action/install-renderers.sh" .
            echo "helm {platform} $(sha256sum <files/helm.tar.gz | cut -c1-64) {url}" >renderers.txt
            ./install-renderers.sh first; first/helm"#
        ),
    );
    assert_eq!(installed_version, "4");
    run_setup(&github, "echo >>files/helm.tar.gz; ./install-renderers.sh second 2>&1 || test ! -e second/helm")
        .assert_contains("does not have the pinned checksum");
}

#[test]
fn every_renderer_has_a_checksum_for_every_platform() {
    let table = read_project_file("action/renderers.txt");
    for program in ["flate", "helm", "kustomize"] {
        for platform in ["linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64"] {
            let entry = table.lines().find_map(|line| line.strip_prefix(&format!("{program} {platform} "))).unwrap();
            let (checksum, url) = entry.split_once(' ').unwrap();
            assert!(checksum.len() == 64 && url.replace('_', "-").ends_with(&format!("{platform}.tar.gz")), "{entry}");
        }
    }
}
