//! Generates large pull requests: a rendered Flux repository, and a Git repository for Argo CD.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

/// Writes `flux.yaml` and `charts/` to `output_directory`. The first `changed_count` owners have a new version of every
/// object, and omit their PVC.
pub fn write_branch(output_directory: &Path, owner_count: usize, changed_count: usize) -> io::Result<()> {
    fs::create_dir_all(output_directory.join("charts"))?;
    let mut flux = BufWriter::new(File::create(output_directory.join("flux.yaml"))?);
    write_document(
        &mut flux,
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "empty"}}),
        Some(["flux", "root"]),
    )?;
    for owner_index in 0..owner_count {
        let namespace = format!("team-{owner_index}");
        let is_changed = owner_index < changed_count;
        let (api_version, kind) = match owner_index % 2 {
            0 => ("kustomize.toolkit.fluxcd.io/v1", "Kustomization"),
            _ => ("helm.toolkit.fluxcd.io/v2", "HelmRelease"),
        };
        let metadata = json!({"name": "apps", "namespace": namespace});
        let resource = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": {"prune": true}});
        write_document(&mut flux, resource, Some(["flux", "root"]))?;
        let first_index = usize::from(is_changed);
        let objects = (first_index..39).map(|object_index| build_owned_object(object_index, &namespace, is_changed));
        if kind == "Kustomization" {
            for object in objects {
                write_document(&mut flux, object, Some([&namespace, "apps"]))?;
            }
        } else {
            let chart_directory = output_directory.join("charts").join(&namespace);
            fs::create_dir_all(&chart_directory)?;
            let mut chart = BufWriter::new(File::create(chart_directory.join("apps.yaml"))?);
            for object in objects {
                write_document(&mut chart, object, None)?;
            }
        }
    }
    flux.flush()
}

/// Creates a Git repository in `root` whose ApplicationSet generates `application_count` Applications with Kustomize. The
/// working tree changes the image of all of them, and omits one PVC. Returns the number of objects in the branch `main`.
pub fn write_repository(root: &Path, application_count: usize) -> io::Result<usize> {
    const OBJECTS_PER_APPLICATION: usize = 40;
    let write_file = |path: &str, content: Value| -> io::Result<()> {
        fs::create_dir_all(root.join(path).parent().expect("a directory"))?;
        write_document(&mut File::create(root.join(path))?, content, None)
    };
    let write_component = |tag: &str| {
        let images = json!([{"name": "example.invalid/app", "newTag": tag}]);
        write_file("images/kustomization.yaml", json!({"kind": "Component", "images": images}))
    };
    let write_kustomization = |application: usize, first_index: usize| {
        let files: Value = (first_index..OBJECTS_PER_APPLICATION).map(|index| format!("{index}.yaml")).collect();
        let kustomization = json!({"resources": files, "components": ["../../images"]});
        write_file(&format!("apps/team-{application}/kustomization.yaml"), kustomization)
    };
    let url = "https://example.invalid/apps.git";
    let template_spec = json!({"source": {"repoURL": url, "path": "{{path}}"}, "destination": {"name": "in-cluster"}});
    let application_set = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "apps"},
        "spec": {
            "generators": [{"git": {"repoURL": url, "directories": [{"path": "apps/*"}]}}],
            "template": {"metadata": {"name": "{{path.basename}}"}, "spec": template_spec},
        },
    });
    write_file("apps.yaml", application_set)?;
    write_component("1")?;
    for application in 0..application_count {
        let namespace = format!("team-{application}");
        for index in 0..OBJECTS_PER_APPLICATION {
            write_file(&format!("apps/{namespace}/{index}.yaml"), build_owned_object(index, &namespace, false))?;
        }
        write_kustomization(application, 0)?;
    }
    commit_all_files(root)?;
    write_component("2")?;
    write_kustomization(0, 1)?;
    Ok(application_count * OBJECTS_PER_APPLICATION)
}

/// Creates a Git repository in `root`, and commits its files to the branch `main`.
pub fn commit_all_files(root: &Path) -> io::Result<()> {
    for arguments in ["init --quiet --initial-branch=main", "add --all", "commit --quiet --no-gpg-sign --message=base"]
    {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0"]);
        assert!(git.args(arguments.split(' ')).current_dir(root).status()?.success());
    }
    Ok(())
}

/// Writes `object` as a YAML document, with the ownership labels of `kustomization`, which is `[namespace, name]`.
fn write_document(writer: &mut impl Write, mut object: Value, kustomization: Option<[&str; 2]>) -> io::Result<()> {
    if let Some([namespace, name]) = kustomization {
        object["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/namespace"] = namespace.into();
        object["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/name"] = name.into();
    }
    write!(writer, "---\n{}", serde_saphyr::to_string(&object).expect("JSON is YAML"))
}

/// Builds one of an owner's objects. The object with `object_index` 0 is a PVC.
fn build_owned_object(object_index: usize, namespace: &str, is_changed: bool) -> Value {
    let name = format!("part-{object_index}");
    let version = if is_changed { "2" } else { "1" };
    let labels = json!({"app.kubernetes.io/name": name, "app.kubernetes.io/version": version});
    let variables: Value =
        (0..8).map(|index| json!({"name": format!("SETTING_{index}"), "value": "a value of some length"})).collect();
    let container = json!({"name": "app", "image": format!("example.invalid/app:{version}"), "env": variables});
    let selector = json!({"app": name});
    let template = json!({"metadata": {"labels": selector}, "spec": {"containers": [container]}});
    let (api_version, kind, key, body) = match object_index % 3 {
        _ if object_index == 0 => {
            ("v1", "PersistentVolumeClaim", "spec", json!({"resources": {"requests": {"storage": "1Gi"}}}))
        }
        0 => ("v1", "Service", "spec", json!({"selector": selector, "ports": [{"port": 80}]})),
        1 => ("v1", "ConfigMap", "data", json!({"config.ini": "key = value\n".repeat(40)})),
        _ => ("apps/v1", "Deployment", "spec", json!({"selector": {"matchLabels": selector}, "template": template})),
    };
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace, "labels": labels}, key: body})
}
