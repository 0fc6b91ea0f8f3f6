//! Measures `scan` on 10,000 and 100,000 objects, from a JSON dump, a YAML dump and a mock API server. It then measures
//! `map`, `check` and `audit`, and each feature at two sizes.
//!
//! It fails on an incorrect result, but never on a measurement. `bench-plugin N` uses N and 10 N objects instead, and
//! `bench-plugin N SECTION` runs only `scan`, `commands`, `base`, `base-ref` or `features`. With `BENCH_DIRECTORY`, the
//! inputs are written to that new directory and are retained, for a profiler.

mod features;
mod measurement;
mod platform;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use measurement::{Measurement, measure_median};
use serde_json::{Value, json};
use testkit::objects::{ObjectBuilder, build_release_secret_from_bytes};
use testkit::plugin::{
    Browser, MockKind, MockServer, Request, UpgradeFixture, find_plugin_executable, write_branch, write_repository,
};

/// Each application has one object of each of these kinds.
const KINDS: &[MockKind] = &[
    ("apps/v1", "Deployment", "deployments"),
    ("apps/v1", "ReplicaSet", "replicasets"),
    ("v1", "Pod", "pods"),
    ("v1", "ConfigMap", "configmaps"),
    ("v1", "Secret", "secrets"),
];
const APPLICATIONS_PER_RELEASE: usize = 20;
/// One in this many applications has a ConfigMap that its release lists, but that lacks Helm's annotations.
const FINDING_INTERVAL: usize = 100;

fn main() {
    let base_count = std::env::args().nth(1).map_or(10_000, |count| count.parse().expect("a number of objects"));
    let includes_section = |section: &str| std::env::args().nth(2).is_none_or(|selected| selected == section);
    let temporary_directory = tempfile::tempdir().expect("a temporary directory");
    let directory = &std::env::var_os("BENCH_DIRECTORY").map_or(temporary_directory.path().to_owned(), PathBuf::from);
    std::fs::create_dir_all(directory).expect("the directory is created");
    if includes_section("scan") {
        measure_scans(base_count, directory);
    }
    if includes_section("commands") {
        measure_other_commands(10 * base_count, directory);
    }
    if includes_section("base") {
        measure_pull_request(base_count / 20, directory).expect("the branches are written");
    }
    if includes_section("base-ref") {
        measure_repository((base_count / 500).max(1), directory).expect("the repositories are written");
    }
    if includes_section("features") {
        features::measure_features((base_count / 1000).max(1), directory).expect("the inputs are written");
    }
}

/// Measures `scan` of `base_count` objects and of ten times as many, from each source.
fn measure_scans(base_count: usize, directory: &Path) {
    println!("| source | objects | size, MB | time, s | CPU, s | peak memory, MB | time over the smaller's |");
    println!("|---|---|---|---|---|---|---|");
    for source in ["JSON dump", "YAML dump", "mock API server"] {
        let mut base_seconds = None;
        for object_count in [base_count, 10 * base_count] {
            let (size, Measurement { seconds, cpu_seconds, megabytes, .. }) =
                measure_scan(source, object_count, directory);
            let growth = seconds / *base_seconds.get_or_insert(seconds);
            println!(
                "| {source} | {object_count} | {size} | {seconds:.2} | {cpu_seconds:.2} | {megabytes:.0} | {growth:.1} |"
            );
        }
    }
}

/// Measures `check --base`. Each owner has 40 objects. Half of the owners are Kustomizations, and half are
/// HelmReleases.
fn measure_pull_request(owner_count: usize, directory: &Path) -> std::io::Result<()> {
    for (branch, changed_count) in [("old", 0), ("few", 1), ("all", owner_count)] {
        write_branch(&directory.join(branch), owner_count, changed_count)?;
    }
    let measure = |arguments: String, expected_findings: usize| {
        let mut command = Command::new(find_plugin_executable());
        command.args(arguments.split(' ')).args(["-o", "json"]).current_dir(directory).stderr(Stdio::null());
        measure_median(&mut command, expected_findings)
    };
    // `explain` on an object that nothing refers to does little more than parse the files.
    let parsing = measure("explain ns/empty --against old --against few".into(), 0);
    println!(
        "\n| `check --base` of {owner_count} owners and {} objects | time, s | over reading both branches | peak memory, MB |",
        40 * owner_count
    );
    println!("|---|---|---|---|");
    for (title, branch, expected_findings) in
        [("one owner changes", "few", 1), ("every object changes, and each owner drops a claim", "all", owner_count)]
    {
        let format_inputs =
            |flag: &str, branch: &str| format!("{flag} {branch}/flux.yaml {flag} flux-helmrelease={branch}/charts");
        let Measurement { seconds, megabytes, .. } = measure(
            format!("check {} {}", format_inputs("-f", branch), format_inputs("--base", "old")),
            expected_findings,
        );
        println!("| {title} | {seconds:.2} | {:.1} | {megabytes:.0} |", seconds / parsing.seconds);
    }
    Ok(())
}

/// Measures `check --base-ref` on `base_count` Applications and on ten times as many. The change affects all of them.
fn measure_repository(base_count: usize, directory: &Path) -> std::io::Result<()> {
    println!(
        "\n| `check --base-ref`, objects | time, s | rendering, CPU s | `check`, CPU s | `check` over rendering, at most 0.25 \
         | `check` over the smaller's, at most 12 |\n|---|---|---|---|---|---|"
    );
    let mut base_seconds = None;
    for application_count in [base_count, 10 * base_count] {
        let root = directory.join(format!("repository-{application_count}"));
        let object_count = write_repository(&root, application_count)?;
        let mut command = Command::new(find_plugin_executable());
        command.args(["check", "--base-ref", "main", "--strict", "-o", "json"]).current_dir(&root);
        let Measurement { seconds, cpu_seconds, child_cpu_seconds, .. } = measure_median(&mut command, 1);
        let own_seconds = cpu_seconds - child_cpu_seconds;
        println!(
            "| {object_count} | {seconds:.2} | {child_cpu_seconds:.2} | {own_seconds:.2} | {:.2} | {:.1} |",
            own_seconds / child_cpu_seconds,
            own_seconds / *base_seconds.get_or_insert(own_seconds)
        );
    }
    Ok(())
}

/// Measures `check`, `audit`, `map` and the map's HTML page.
fn measure_other_commands(object_count: usize, directory: &Path) {
    println!("\n| command | time, s | peak memory, MB |\n|---|---|---|");
    let print_row = |title: String, command: &mut Command, expected_findings: usize| {
        let Measurement { seconds, megabytes, .. } = measure_median(command, expected_findings);
        println!("| {title} | {seconds:.2} | {megabytes:.0} |");
    };
    for removed_count in [0, 100] {
        let upgrade = UpgradeFixture::with_removed_objects(removed_count);
        print_row(
            format!("`check` of an upgrade that drops {removed_count} of 101 objects"),
            &mut upgrade.build_command(),
            0,
        );
    }
    let log = directory.join("audit.log");
    write_audit_log(&log, 12 * object_count).expect("the log is written");
    let title =
        format!("`audit` of {} MB, each write to another object", log.metadata().expect("a size").len() / 1_000_000);
    print_row(title, Command::new(find_plugin_executable()).args(["audit", "-o", "json"]).arg(&log), 1);

    let application_count = object_count / KINDS.len();
    let server = MockServer::start(KINDS, move |request| handle_request(request, application_count));
    let mut map = server.build_command(&find_plugin_executable());
    print_row(
        format!("`map` of {object_count} objects, live"),
        map.args(["map", "-o", "json"]),
        application_count.div_ceil(FINDING_INTERVAL),
    );
    let page = directory.join("map.html");
    let output = server
        .build_command(&find_plugin_executable())
        .args(["map", "-o", "html"])
        .output()
        .expect("the plugin starts")
        .stdout;
    std::fs::write(&page, &output).expect("the page is written");
    if object_count >= 100_000 {
        let mut browser = Browser::open(&page);
        let load_seconds = browser.evaluate_script("performance.now() / 1000").as_f64().expect("a time");
        println!("| its page of {} MB: opening | {load_seconds:.2} | |", output.len() / 1_000_000);
        let start = Instant::now();
        browser.enter_text("#search", "pod application-1");
        println!("| its page: a search | {:.2} | |", start.elapsed().as_secs_f64());
    }
}

/// Writes an audit log of `event_count` writes. One in a thousand is denied, always with the same message.
fn write_audit_log(path: &Path, event_count: usize) -> std::io::Result<()> {
    let mut writer = BufWriter::new(File::create(path)?);
    for index in 0..event_count {
        let name = format!("application-{index}");
        let mut annotations =
            json!({"authorization.k8s.io/decision": "allow", "authorization.k8s.io/reason": "r".repeat(150)});
        if index.is_multiple_of(1000) {
            annotations["kw.cap.ownership-guard.kubewarden.admission/denied"] = json!("[takeover] It passes on");
        }
        let event = json!({
            "kind": "Event", "apiVersion": "audit.k8s.io/v1", "level": "Metadata", "auditID": format_uid(0, index),
            "stage": "ResponseComplete", "requestURI": format!("/apis/apps/v1/namespaces/shop/deployments/{name}"),
            "verb": "patch", "user": {"username": "system:serviceaccount:ci:deployer", "groups": ["system:authenticated"]},
            "sourceIPs": ["10.0.0.1"], "userAgent": "helm/4.2.0", "responseStatus": {"code": 200}, "annotations": annotations,
            "objectRef": {"apiGroup": "apps", "resource": "deployments", "namespace": "shop", "name": name},
            "requestReceivedTimestamp": "2026-01-01T00:00:00.000000Z", "stageTimestamp": "2026-01-01T00:00:00.000000Z",
        });
        writeln!(writer, "{event}")?;
    }
    writer.flush()
}

/// Measures `scan` on `source`. Also returns the size of the dump in MB, which is empty for the mock API server.
fn measure_scan(source: &str, object_count: usize, directory: &Path) -> (String, Measurement) {
    let application_count = object_count / KINDS.len();
    let server = MockServer::start(KINDS, move |request| handle_request(request, application_count));
    let mut command = server.build_command(&find_plugin_executable());
    let mut size = String::new();
    command.args(["scan", "-A", "-o", "json"]);
    if source.ends_with("dump") {
        let dump =
            directory.join(format!("dump-{object_count}.{}", if source.starts_with("JSON") { "json" } else { "yaml" }));
        write_dump(&dump, application_count, source.starts_with("JSON")).expect("the dump is written");
        command.arg("-f").arg(&dump);
        size = (dump.metadata().expect("a size").len() / 1_000_000).to_string();
    }
    (size, measure_median(&mut command, application_count.div_ceil(FINDING_INTERVAL)))
}

fn format_uid(kind_index: usize, application: usize) -> String {
    format!("{kind_index:08x}-0000-4000-8000-{application:012x}")
}

/// Builds the object of the kind `KINDS[kind_index]` for the application with the index `application`.
fn build_application_object(kind_index: usize, application: usize) -> Value {
    let (api_version, kind_name, _) = KINDS[kind_index];
    let name = format!("application-{application}");
    let namespace = format!("team-{}", application / APPLICATIONS_PER_RELEASE);
    let fields: Value = (0..12).map(|index| (format!("f:field-{index}"), json!({".": {}}))).collect();
    let mut metadata = json!({
        "name": name, "namespace": namespace, "uid": format_uid(kind_index, application),
        "resourceVersion": "123456789", "creationTimestamp": "2026-01-01T00:00:00Z",
        "labels": {
            "app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/name": name, "app.kubernetes.io/instance": "release",
            "app.kubernetes.io/version": "1.2.3", "helm.sh/chart": "application-1.2.3",
        },
        "annotations": {
            "meta.helm.sh/release-name": "release", "meta.helm.sh/release-namespace": namespace,
            "checksum/config": "c".repeat(64), "kubectl.kubernetes.io/last-applied-configuration": "x".repeat(600),
        },
        "managedFields": [{"manager": "helm", "operation": "Update", "fieldsV1": {"f:spec": fields}}],
    });
    match kind_name {
        "ReplicaSet" | "Pod" => {
            let (api_version, owner, _) = KINDS[kind_index - 1];
            let uid = format_uid(kind_index - 1, application);
            metadata["ownerReferences"] =
                json!([{"apiVersion": api_version, "kind": owner, "name": name, "uid": uid, "controller": true}]);
        }
        "ConfigMap" if application.is_multiple_of(FINDING_INTERVAL) => metadata["annotations"] = json!({}),
        "Secret" if application.is_multiple_of(APPLICATIONS_PER_RELEASE) => {
            return build_team_release_secret(application, &namespace);
        }
        _ => {}
    }
    json!({"apiVersion": api_version, "kind": kind_name, "metadata": metadata, "spec": {"content": "y".repeat(600)}})
}

/// Builds the release Secret of the applications that start at the index `first_application`.
fn build_team_release_secret(first_application: usize, namespace: &str) -> Value {
    let documents = (first_application..first_application + APPLICATIONS_PER_RELEASE).flat_map(|application| {
        // The release Secret replaces the first application's Secret.
        let kinds =
            [KINDS[0], KINDS[3], KINDS[4]].into_iter().take(if application == first_application { 2 } else { 3 });
        kinds.map(move |(version, kind, _)| {
            format!("---\napiVersion: {version}\nkind: {kind}\nmetadata:\n  name: application-{application}\n")
        })
    });
    let release = json!({"name": "release", "namespace": namespace, "manifest": documents.collect::<String>()});
    build_release_secret_from_bytes("release", 1, "deployed", release.to_string().as_bytes()).with_namespace(namespace)
}

/// Writes all objects as one List, with `items` before `kind`, as kubectl prints it.
fn write_dump(path: &Path, application_count: usize, as_json: bool) -> std::io::Result<()> {
    let mut writer = BufWriter::new(File::create(path)?);
    let objects = (0..KINDS.len()).flat_map(|kind_index| {
        (0..application_count).map(move |application| build_application_object(kind_index, application))
    });
    write!(writer, "{}", if as_json { r#"{"apiVersion": "v1", "items": ["# } else { "apiVersion: v1\nitems:\n" })?;
    for (index, object) in objects.enumerate() {
        if as_json {
            write!(writer, "{}\n{object:#}", if index == 0 { "" } else { "," })?;
        } else {
            let yaml = serde_saphyr::to_string(&object).expect("JSON is YAML");
            writeln!(writer, "- {}", yaml.trim_end().replace('\n', "\n  "))?;
        }
    }
    writeln!(writer, "{}", if as_json { r#"], "kind": "List"}"# } else { "kind: List" })?;
    writer.flush()
}

/// Serves a get or one page of a list for the mock API server.
fn handle_request(request: &Request, application_count: usize) -> (u16, String) {
    let Some(kind_index) = KINDS.iter().position(|(.., plural)| request.path.split('/').any(|part| part == *plural))
    else {
        return (404, "{}".into());
    };
    let build_item = |application: usize| match build_application_object(kind_index, application) {
        object if request.accept.contains("as=PartialObjectMetadata") => json!({"metadata": object["metadata"]}),
        object => object,
    };
    if let Some((_, application)) = request.path.rsplit_once("/application-") {
        return (200, build_item(application.parse().expect("a number")).to_string());
    }
    let get_number =
        |name: &str| request.get_query_parameter(name).map(|text| text.parse::<usize>().expect("a number"));
    let step = if request.get_query_parameter("labelSelector").is_some() { APPLICATIONS_PER_RELEASE } else { 1 };
    let start = get_number("continue").unwrap_or(0);
    let end = application_count.min(start + step * get_number("limit").expect("lists come in pages"));
    // The items are kept as text to keep this process small: on Linux, a child's peak memory starts at its parent's.
    let items: Vec<String> =
        (start..end).step_by(step).map(|application| build_item(application).to_string()).collect();
    let metadata = json!({"continue": (end < application_count).then(|| end.to_string())});
    (200, format!(r#"{{"metadata":{metadata},"items":[{}]}}"#, items.join(",")))
}
