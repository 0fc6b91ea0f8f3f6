//! What `check --base-ref` parses: Go templates, Argo CD's resources, kustomizations, and the output of renderers and Git.
//! No program is run.
#![no_main]

#[path = "../../crates/kubectl-ownership/src/input/mod.rs"]
#[allow(dead_code, unused_imports, reason = "only the plugin uses the other items")]
mod input;

/// The plugin's modules that have parsers, at the paths by which they import each other.
#[path = "../../crates/kubectl-ownership/src/commands"]
#[allow(dead_code, reason = "only the plugin uses the other items")]
mod commands {
    pub mod check {
        /// A stand-in for the plugin's module, which imports most of the plugin.
        pub mod assumptions {
            pub fn build_uid(_kind: &str, _namespace: &str, name: &str) -> String {
                name.to_owned()
            }
        }

        pub mod repository {
            pub mod argo_cd {
                pub mod application_set;
                pub mod go_template;
                pub mod helm;
                pub mod kustomize;
                pub mod origin;
                pub mod source;
                pub mod template;
                pub mod workspace;
            }
            pub mod flux {
                pub mod flate;
            }
            pub mod git;
            pub mod json_fields;
            pub mod program;
            pub mod rendering;
            pub mod snapshot;
            pub mod source_files;
        }
    }
}

use std::os::unix::process::ExitStatusExt;
use std::path::{Component, Path};
use std::process::{Command, ExitStatus, Output};
use std::sync::LazyLock;

use commands::check::repository::argo_cd::application_set::generate_applications;
use commands::check::repository::argo_cd::origin::Origin;
use commands::check::repository::argo_cd::source::prepare_steps;
use commands::check::repository::argo_cd::template::Parameters;
use commands::check::repository::flux::flate::Flate;
use commands::check::repository::git::{self, Repository};
use commands::check::repository::rendering::UnsupportedSource;
use commands::check::repository::snapshot::Snapshot;
use commands::check::repository::source_files::SourceFiles;
use serde_json::{Value, json};

/// A repository with a kustomization and a chart.
static SNAPSHOT: LazyLock<Snapshot> = LazyLock::new(|| {
    let root = std::env::temp_dir().join("ownership-guard-fuzz-repository");
    for (file, text) in [
        ("apps/web/kustomization.yaml", "resources: [a.yaml]"),
        ("apps/web/a.yaml", "{}"),
        ("charts/db/Chart.yaml", "name: db"),
        ("values.yaml", "{}"),
    ] {
        let path = root.join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    Snapshot::from_directory(&root).unwrap()
});

/// A template is either evaluated, or reported as an unsupported source.
fn check_template(text: &str) {
    let values = json!({"name": "web", "prune": true, "path": {"basename": "My_Shop", "segments": ["apps", "prod"]}});
    for uses_go_template in [false, true] {
        let parameters = Parameters { values: values.as_object().unwrap().clone(), uses_go_template };
        if let Err(error) = parameters.render_text(text) {
            assert!(uses_go_template && error.is::<UnsupportedSource>(), "{error}");
            assert!(!error.to_string().contains(" panicked: ") || text.contains("panicked"), "{error}");
        }
    }
}

/// No Application, ApplicationSet or kustomization makes a renderer read a path outside the repository.
fn check_resource(repository: &Repository, resource: &Value) {
    let origin = Origin::new(repository, "main", &[resource], [&SNAPSHOT; 2]);
    origin.list_possible_paths(resource);
    let mut files = SourceFiles::default();
    let generated: Vec<Value> = generate_applications(resource, &SNAPSHOT, &origin).unwrap_or_default();
    for application in generated.iter().chain([resource]) {
        let _ = prepare_steps(application, &SNAPSHOT, &origin, &mut files);
    }
    let _ = files.add_kustomization_entries(&SNAPSHOT, Path::new("apps/web"), resource);
    for path in &files.paths {
        assert!(path.components().all(|component| matches!(component, Component::Normal(_))), "{path:?}");
    }
}

/// Parses `bytes` as the output of each program. For flate, a zero byte separates standard output from standard error.
fn check_program_output(repository: &Repository, bytes: &[u8]) {
    let _ = repository.parse_working_files(bytes);
    let _ = git::parse_changed_submodules(bytes);
    let mut streams = bytes.splitn(2, |byte| *byte == 0).map(<[u8]>::to_vec);
    let (stdout, stderr) = (streams.next().unwrap_or_default(), streams.next().unwrap_or_default());
    let output = Output { status: ExitStatus::from_raw(if stderr.is_empty() { 0 } else { 1 << 8 }), stdout, stderr };
    let flate = Flate { snapshot: &SNAPSHOT, directory: Path::new(""), cache_directory: Path::new("") };
    let _ = flate.parse_build_output(&Command::new("flate"), &output);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let repository = Repository { root: SNAPSHOT.root.clone(), remote_urls: vec!["git.example/shop".into()] };
    check_program_output(&repository, bytes);
    let Ok(text) = str::from_utf8(bytes) else { return };
    git::normalize_url(&git::remove_credentials(text));
    check_template(text);
    if let Ok(resource) = serde_saphyr::from_str::<Value>(text) {
        check_resource(&repository, &resource);
    }
});
