//! Measures each feature of `check`, `scan` and `explain` at a usual size and at ten times that. The platform grows either
//! by its number of owners or by the size of one owner, and the change affects all of it.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use testkit::objects::*;
use testkit::plugin::{commit_all_files, find_plugin_executable};

use crate::measurement::measure_median;
use crate::platform::{Deployer, Edit, OBJECTS_PER_APPLICATION, Platform, add_stored_fields};

const USUAL_APPLICATIONS_PER_TEAM: usize = 10;
const SETTINGS: &str = "frozenFields: [{kind: ConfigMap, paths: [data.region]}]";
/// The number of release Secrets that Helm retains by default.
const REVISION_COUNT: u32 = 10;

/// A command, and what its report must contain.
struct Invocation {
    arguments: String,
    finding_count: usize,
}

/// Writes the inputs of a feature for a platform to a directory.
type Scenario = fn(Platform, &Path) -> io::Result<Invocation>;

const SCENARIOS: [(&str, Scenario); 14] = [
    ("`destructive-update`, `--against`", |platform, directory| {
        write_change(platform, Deployer::Kustomization, release_address, "--against dump", directory)
    }),
    ("`destructive-update`, `--base`", |platform, directory| {
        write_change(platform, Deployer::Kustomization, release_address, "--base old", directory)
    }),
    ("`frozen-field` in Helm releases, `--against`", |platform, directory| {
        write_change(platform, Deployer::HelmRelease, change_region, "--against dump", directory)
    }),
    ("`frozen-field` in Helm releases, `--base`", |platform, directory| {
        write_change(platform, Deployer::HelmRelease, change_region, "--base old", directory)
    }),
    ("`mass-delete`, `--against`", |platform, directory| {
        write_change(platform, Deployer::Kustomization, remove_deployment, "--against dump", directory)
    }),
    ("`mass-delete`, `--base`", |platform, directory| {
        write_change(platform, Deployer::Kustomization, remove_deployment, "--base old", directory)
    }),
    ("`data-loss`, `--base`", |platform, directory| {
        write_change(platform, Deployer::Kustomization, remove_pvc, "--base old", directory)
    }),
    ("`data-loss` in Helm releases, `--against`", |platform, directory| {
        write_change(platform, Deployer::HelmRelease, remove_pvc, "--against dump", directory)
    }),
    ("`resource-in-use`, `--against`", write_namespace_prune),
    ("`check --base-ref`, Argo CD", |platform, directory| write_repository(platform, "", directory)),
    ("`check --base-ref --render`", |platform, directory| {
        write_repository(platform, "--render=./render --owner=argocd:all", directory)
    }),
    ("`scan` with `operator-removed`", write_removed_operators),
    ("`explain` of the root Kustomization", |platform, directory| {
        write_explain(platform, "flux-kustomization:flux/root", directory)
    }),
    ("`explain` of a Namespace", |platform, directory| write_explain(platform, "ns/team-0", directory)),
];

/// Prints a row for each feature and each direction of growth. The usual platform has `team_count` teams.
pub fn measure_features(team_count: usize, directory: &Path) -> io::Result<()> {
    let application_count = team_count * USUAL_APPLICATIONS_PER_TEAM;
    let object_count = application_count * OBJECTS_PER_APPLICATION;
    println!(
        "\n| feature | growth | {object_count} objects, CPU s | {} objects, CPU s | ratio | peak memory, MB |",
        10 * object_count
    );
    println!("|---|---|---|---|---|---|");
    let by_owners = [1, 10]
        .map(|factor| Platform { team_count: factor * team_count, applications_per_team: USUAL_APPLICATIONS_PER_TEAM });
    let by_size = [1, 10].map(|factor| Platform { team_count: 1, applications_per_team: factor * application_count });
    for (index, (title, write_inputs)) in SCENARIOS.into_iter().enumerate() {
        for (growth, platforms) in [("more owners", by_owners), ("one larger owner", by_size)] {
            let mut cpu_seconds: Vec<f64> = Vec::new();
            let mut megabytes = 0.0;
            for platform in platforms {
                let name = format!("feature-{index}-{}-{}", growth.replace(' ', "-"), platform.count_applications());
                let input_directory = &directory.join(name);
                fs::create_dir_all(input_directory)?;
                let Invocation { arguments, finding_count } = write_inputs(platform, input_directory)?;
                fs::write(input_directory.join("arguments"), &arguments)?;
                let mut command = Command::new(find_plugin_executable());
                command.args(arguments.split_whitespace()).args(["-o", "json"]);
                let measurement =
                    measure_median(command.current_dir(input_directory).stderr(Stdio::null()), finding_count);
                cpu_seconds.push(measurement.cpu_seconds - measurement.child_cpu_seconds);
                megabytes = measurement.megabytes;
            }
            let (usual, large) = (cpu_seconds[0], cpu_seconds[1]);
            println!("| {title} | {growth} | {usual:.2} | {large:.2} | {:.1} | {megabytes:.0} |", large / usual);
        }
    }
    Ok(())
}

fn release_address(manifest: Value) -> Option<Value> {
    Some(if manifest["kind"] == "Service" { manifest.with_field("spec.type", "ClusterIP") } else { manifest })
}

fn change_region(manifest: Value) -> Option<Value> {
    Some(if manifest["kind"] == "ConfigMap" { manifest.with_field("data.region", "us") } else { manifest })
}

fn remove_deployment(manifest: Value) -> Option<Value> {
    (manifest["kind"] != "Deployment").then_some(manifest)
}

fn remove_pvc(manifest: Value) -> Option<Value> {
    (manifest["kind"] != "PersistentVolumeClaim").then_some(manifest)
}

/// Writes `objects` to `path` as a stream of JSON documents.
fn write_objects(path: &Path, objects: impl IntoIterator<Item = Value>) -> io::Result<()> {
    fs::create_dir_all(path.parent().expect("a directory"))?;
    let mut writer = BufWriter::new(fs::File::create(path)?);
    for object in objects {
        writeln!(writer, "{object}")?;
    }
    writer.flush()
}

/// Writes a dump, the base `old`, and the change `new`, in which `edit` causes one finding for each application.
fn write_change(
    platform: Platform,
    deployer: Deployer,
    edit: Edit,
    source_flag: &str,
    directory: &Path,
) -> io::Result<Invocation> {
    for (file, edit) in [("old", Some as Edit), ("new", edit)] {
        let mut manifests: Vec<Value> = platform.build_root_manifests(deployer);
        for team in platform.iter_teams() {
            let edited = platform.build_team_manifests(&team).into_iter().filter_map(edit);
            manifests.extend(edited.map(|manifest| deployer.add_ownership_metadata(manifest, &team)));
        }
        write_objects(&directory.join(file), manifests)?;
    }
    write_objects(&directory.join("dump"), platform.build_stored_objects(deployer))?;
    fs::write(directory.join("settings"), SETTINGS)?;
    let arguments = format!("check -f new {source_flag} --settings settings");
    Ok(Invocation { arguments, finding_count: platform.count_applications() })
}

/// Writes a change that removes every Namespace. Each has ready workloads without an owner, and no data.
fn write_namespace_prune(platform: Platform, directory: &Path) -> io::Result<Invocation> {
    write_objects(&directory.join("new"), [build_resource("v1 Namespace new").with_kustomization_owner("root")])?;
    let root = build_kustomization_from_ids("root", platform.iter_teams().map(|team| format!("_{team}__Namespace")));
    // Without any PVC in the dump, it would be unknown whether a Namespace has one.
    let mut objects: Vec<Value> = vec![root, build_bound_pvc("unrelated/data")];
    for team in platform.iter_teams() {
        let namespace = build_resource(&format!("v1 Namespace {team}")).with_kustomization_owner("root");
        let manifests = platform.build_team_manifests(&team).into_iter().filter_map(remove_pvc);
        objects.extend(manifests.filter_map(release_address).chain([namespace]).map(add_stored_fields));
    }
    write_objects(&directory.join("dump"), objects)?;
    Ok(Invocation { arguments: "check -f new --against dump".into(), finding_count: platform.team_count })
}

/// Writes a Git repository with an app of apps and one file for each application. The working tree changes every Service.
fn write_repository(platform: Platform, flags: &str, directory: &Path) -> io::Result<Invocation> {
    let write_application = |name: &str, path: &str| {
        let spec = json!({
            "source": {"repoURL": "https://example.invalid/apps.git", "path": path},
            "destination": {"name": "in-cluster", "namespace": name},
        });
        let application = build_resource(&format!("argoproj.io/v1alpha1 Application argocd/{name}")).with_spec(spec);
        write_objects(&directory.join(format!("applications/{name}.json")), [application])
    };
    let write_manifests = |edit: Edit| -> io::Result<()> {
        for team in platform.iter_teams() {
            for (index, manifests) in platform.build_team_manifests(&team).chunks(OBJECTS_PER_APPLICATION).enumerate() {
                let path = directory.join(format!("teams/{team}/app-{index}.json"));
                write_objects(&path, manifests.iter().cloned().filter_map(edit))?;
            }
        }
        Ok(())
    };
    write_application("root", "applications")?;
    for team in platform.iter_teams() {
        write_application(&team, &format!("teams/{team}"))?;
    }
    write_manifests(Some)?;
    fs::write(directory.join("render"), "#!/bin/sh\ncat teams/*/*.json\n")?;
    fs::set_permissions(directory.join("render"), std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    commit_all_files(directory)?;
    write_manifests(release_address)?;
    Ok(Invocation { arguments: format!("check --base-ref main {flags}"), finding_count: platform.count_applications() })
}

/// Writes a dump in which each team has uninstalled an operator, and still has a custom resource for each application.
fn write_removed_operators(platform: Platform, directory: &Path) -> io::Result<Invocation> {
    let mut objects: Vec<Value> = platform.build_stored_objects(Deployer::HelmRelease);
    for team in platform.iter_teams() {
        let api_version = format!("{team}.example.com/v1");
        let crd = build_crd(&format!("{api_version} Widget")).with_helm_keep_policy();
        let operator = build_resource(&format!("apps/v1 Deployment {team}/{team}-operator"));
        let manifest = format_yaml_documents(&[crd.clone(), operator]);
        let release = json!({"name": "operator", "namespace": team, "manifest": manifest});
        for revision in 1..=REVISION_COUNT {
            let status = if revision == REVISION_COUNT { "uninstalled" } else { "superseded" };
            objects.push(build_release_secret_from_json(revision, status, &release));
        }
        let crd = crd.with_helm_owner("operator").with_annotation(RELEASE_NAMESPACE, &*team);
        objects.push(crd.with_field("status.conditions", json!([{"type": "Established", "status": "True"}])));
        for index in 0..platform.applications_per_team {
            objects.push(add_stored_fields(build_resource(&format!("{api_version} Widget {team}/app-{index}"))));
        }
    }
    write_objects(&directory.join("dump"), objects)?;
    Ok(Invocation { arguments: "scan -f dump".into(), finding_count: platform.team_count })
}

fn write_explain(platform: Platform, target: &str, directory: &Path) -> io::Result<Invocation> {
    write_objects(&directory.join("dump"), platform.build_stored_objects(Deployer::Kustomization))?;
    Ok(Invocation { arguments: format!("explain {target} --against dump"), finding_count: 0 })
}
