use base64::prelude::{BASE64_STANDARD, Engine};

use crate::*;

const EXPECTED_FINDINGS: [&str; 1] = ["warn operator-removed Widget store/first"];

fn build_widget_crd() -> Value {
    build_established_crd("Widget", "example.com", "Namespaced")
}

fn build_widget(name: &str) -> Value {
    build_object(&format!("example.com/v1 Widget store/{name}")).with_finalizer("example.com/cleanup")
}

fn build_operator() -> Value {
    build_object("apps/v1 Deployment shop/operator").with_label("app.kubernetes.io/name", "widget-operator")
}

/// Returns a Secret of `release` whose chart has the Widget CRD in `crds/`.
fn build_revision(release: &str, revision: u32, status: &str, manifest: &[Value]) -> Value {
    let file = json!({"name": "crds/widget.yaml", "data": BASE64_STANDARD.encode(build_widget_crd().to_string())});
    let manifest = format_yaml_documents(manifest);
    let content = json!({"name": release, "namespace": "shop", "manifest": manifest, "chart": {"files": [file]}});
    build_release_secret_from_json(revision, status, &content)
}

fn build_uninstalled_release() -> Value {
    build_revision("widgets", 1, "uninstalled", &[build_operator()])
}

/// Scans a dump of the CRD, one Widget and an unrelated Deployment. `objects` are added, or replace one of those.
fn run_scan(flags: &str, settings: &str, objects: &[Value]) -> CommandOutput {
    let mut dump = vec![build_widget_crd(), build_widget("first"), build_object("apps/v1 Deployment shop/unrelated")];
    dump.extend_from_slice(objects);
    let files = [
        ("dump", &*serialize_list(&dump)),
        ("settings", if settings.is_empty() { b"{}" } else { settings.as_bytes() }),
    ];
    run_plugin(&format!("scan -f dump -o json --settings settings {flags}"), &files)
}

fn scan_objects(objects: &[Value]) -> Vec<String> {
    run_scan("", "", objects).list_findings()
}

#[track_caller]
fn get_message(objects: &[Value]) -> String {
    let report = run_scan("", "rules: {object-missing: 'off'}", objects);
    assert_eq!(report.list_findings(), EXPECTED_FINDINGS);
    report.parse_json()["findings"][0]["message"].expect_str().to_owned()
}

#[test]
fn uninstalled_operator_is_reported_once_for_all_instances() {
    assert_eq!(
        get_message(&[build_uninstalled_release(), build_widget("second")]),
        "No operator reconciles Widget store/first and Widget store/second: Helm release shop/widgets installed the CRD, \
         and was uninstalled with Deployment shop/operator. A delete would not complete, because nothing removes \
         example.com/cleanup."
    );
}

#[test]
fn operator_that_was_deleted_from_a_deployed_release_is_reported() {
    let release = build_release_secret_for("widgets", 1, "deployed", &[build_widget_crd(), build_operator()]);
    let mut dump = vec![release, build_widget_crd().with_helm_owner("widgets")];
    get_message(&dump).assert_contains("is missing Deployment shop/operator");
    dump.push(build_operator().with_helm_owner("widgets"));
    assert_eq!(scan_objects(&dump), EMPTY);
}

#[test]
fn operator_that_an_upgrade_dropped_is_reported() {
    let history = [
        build_revision("widgets", 1, "superseded", &[build_operator()]),
        build_revision("widgets", 2, "superseded", &[]),
        build_revision("widgets", 3, "deployed", &[]),
    ];
    get_message(&history).assert_contains("no longer lists Deployment shop/operator");
}

#[test]
fn retained_crd_identifies_the_release_that_dropped_it_with_the_operator() {
    let crd = build_widget_crd().with_helm_owner("widgets").with_helm_keep_policy();
    let dump = [
        build_release_secret_for("widgets", 1, "superseded", &[crd.clone(), build_operator()]),
        build_release_secret_for("widgets", 2, "deployed", &[]),
        crd,
    ];
    assert_eq!(scan_objects(&dump), EXPECTED_FINDINGS);
}

#[test]
fn chart_with_only_crds_is_not_reported() {
    for status in ["deployed", "uninstalled"] {
        let history = [build_revision("crds", 1, "superseded", &[]), build_revision("crds", 2, status, &[])];
        assert_eq!(scan_objects(&history), EMPTY, "{status}");
    }
    let job = build_object("batch/v1 Job shop/migrate");
    assert_eq!(scan_objects(&[build_revision("crds", 1, "uninstalled", &[job])]), EMPTY);
}

#[test]
fn operator_that_has_moved_is_not_reported() {
    let renamed = build_object("apps/v1 StatefulSet system/manager");
    let same_name = build_object("apps/v1 Deployment system/operator");
    let same_label = renamed.clone().with_label("app.kubernetes.io/name", "widget-operator");
    assert_eq!(scan_objects(&[build_uninstalled_release(), renamed.clone()]), EXPECTED_FINDINGS);
    assert_eq!(scan_objects(&[build_uninstalled_release(), same_name]), EMPTY);
    assert_eq!(scan_objects(&[build_uninstalled_release(), same_label]), EMPTY);
    let successor = build_revision("successor", 1, "deployed", std::slice::from_ref(&renamed));
    assert_eq!(scan_objects(&[build_uninstalled_release(), successor, renamed.with_helm_owner("successor")]), EMPTY);
}

#[test]
fn release_with_an_operation_in_progress_is_not_reported() {
    assert_eq!(scan_objects(&[build_revision("widgets", 1, "pending-install", &[build_operator()])]), EMPTY);
}

#[test]
fn workload_kind_that_the_dump_lacks_is_unknown() {
    let operator = build_object("apps/v1 DaemonSet shop/operator");
    let output = run_scan("", "", &[build_revision("widgets", 1, "uninstalled", &[operator])]);
    assert_eq!(output.list_findings(), EMPTY);
    output.stderr.assert_contains("DaemonSet.apps");
}

#[test]
fn message_names_only_finalizers_that_need_the_operator() {
    let terminating = build_widget("first").with_field("metadata.deletionTimestamp", "2026-01-01T00:00:00Z");
    get_message(&[build_uninstalled_release(), terminating]).assert_contains("nothing removes example.com/cleanup");
    let unblocked = build_widget("first").with_finalizer("foregroundDeletion");
    assert!(get_message(&[build_uninstalled_release(), unblocked]).ends_with("Deployment shop/operator."));
}

#[test]
fn namespace_and_settings_select_the_finding() {
    let list_findings = |flags, settings| run_scan(flags, settings, &[build_uninstalled_release()]).list_findings();
    assert_eq!(list_findings("-n store", ""), EXPECTED_FINDINGS);
    assert_eq!(list_findings("-n shop", ""), EMPTY);
    assert_eq!(list_findings("", "rules: {operator-removed: 'off'}"), EMPTY);
    assert_eq!(list_findings("", "rules: {operator-removed: deny}"), ["deny operator-removed Widget store/first"]);
}
