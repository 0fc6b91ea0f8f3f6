//! The preconditions and plans of `hand-over`. `crates/testkit` executes the plans on a cluster.

use crate::*;

const RENAME: &str = "helm:shop/one helm:shop/two";

fn build_deployment(selector: Value) -> Value {
    build_object("apps/v1 Deployment shop/web").with_field("spec.selector.matchLabels", selector)
}

fn build_release_objects(objects: &[Value]) -> Vec<Value> {
    objects
        .iter()
        .map(|object| object.clone().with_helm_owner("one"))
        .chain([build_release_secret_for("one", 1, "deployed", objects)])
        .collect()
}

fn run_dry_run(arguments: &str, stored: &[Value], manifests: &[Value]) -> CommandOutput {
    let flag = if manifests.is_empty() { "" } else { "-f new" };
    let files = [("dump", &serialize_list(stored)[..]), ("new", &serialize_list(manifests))];
    run_plugin(&format!("hand-over {arguments} {flag} --against dump --dry-run -o json"), &files)
}

fn list_steps(output: &CommandOutput) -> Vec<String> {
    assert_eq!(output.list_findings(), EMPTY);
    output.parse_json()["steps"].expect_items().map(|step| step["what"].expect_str().to_owned()).collect()
}

#[test]
fn immutable_field_change_blocks_the_hand_over() {
    let build_pvc_with_class =
        |class: &str| build_object("v1 PersistentVolumeClaim shop/data").with_field("spec.storageClassName", class);
    let old =
        [build_deployment(json!({"app": "web", "app.kubernetes.io/instance": "one"})), build_pvc_with_class("fast")];
    let get_findings =
        |manifests: &[Value]| run_dry_run(RENAME, &build_release_objects(&old), manifests).list_findings();
    let selector = ["deny fixed-field Deployment shop/web"];
    assert_eq!(get_findings(&old), EMPTY);
    assert_eq!(get_findings(&[build_deployment(json!({"app": "web", "app.kubernetes.io/instance": "two"}))]), selector);
    assert_eq!(get_findings(&[build_deployment(json!({"app": "web"}))]), selector);
    assert_eq!(get_findings(&[build_pvc_with_class("slow")]), ["deny fixed-field PersistentVolumeClaim shop/data"]);
    assert_eq!(get_findings(&[]), selector, "without manifests, the release's name in a selector is enough");
    assert_eq!(run_dry_run(RENAME, &build_release_objects(&old), &[]).parse_json()["steps"], json!([]));
}

#[test]
fn takeover_from_a_third_release_blocks_the_hand_over() {
    let (own, other) = (build_named_config_map("own"), build_named_config_map("other"));
    let third = [
        other.clone().with_helm_owner("three"),
        build_release_secret_for("three", 1, "deployed", std::slice::from_ref(&other)),
    ];
    let stored = [build_release_objects(std::slice::from_ref(&own)), third.to_vec()].concat();
    assert_eq!(run_dry_run(RENAME, &stored, &[own, other]).list_findings(), ["deny takeover ConfigMap shop/other"]);
}

#[test]
fn only_a_partial_hand_over_adds_the_keep_annotation() {
    let objects = [build_named_config_map("config"), build_bound_pvc("shop/data")];
    assert_eq!(
        list_steps(&run_dry_run(RENAME, &build_release_objects(&objects), &objects)),
        ["Add the hand-over annotation"]
    );
    for split in [
        run_dry_run(RENAME, &build_release_objects(&objects), &objects[..1]),
        run_dry_run(&format!("{RENAME} --only cm/config"), &build_release_objects(&objects), &[]),
    ] {
        assert_eq!(list_steps(&split), ["Add the hand-over annotation, and temporarily helm.sh/resource-policy=keep"]);
        assert_eq!(split.parse_json()["stays"][0]["names"], json!(["shop/data"]));
    }
}

#[test]
fn old_release_secrets_are_deleted_only_after_the_new_release_is_deployed() {
    let config = [build_named_config_map("config")];
    let adopted = config[0].clone().with_helm_owner("two").with_annotation(HAND_OVER, "helm:shop/one -> helm:shop/two");
    let get_steps = |flags: &str, status: &str| {
        let stored = [
            adopted.clone(),
            build_release_secret_for("one", 1, "deployed", &config),
            build_release_secret_for("two", 1, status, &config),
        ];
        list_steps(&run_dry_run(&format!("{RENAME} {flags}"), &stored, &[]))
    };
    assert_eq!(get_steps("", "failed"), EMPTY);
    assert_eq!(get_steps("", "pending-install"), EMPTY);
    assert_eq!(
        get_steps("", "deployed"),
        ["Remove Helm release shop/one: delete its release Secrets, and none of its objects"]
    );
    assert!(get_steps("--undo", "failed")[1].starts_with("Remove Helm release shop/two"));
}

#[test]
fn flux_managed_release_is_handed_over_by_its_suspended_helm_release() {
    let run_on_platform = |arguments: &str| {
        run_plugin(
            &format!("hand-over {arguments} --against - --dry-run -o json"),
            &[("-", include_bytes!("../data/platform.yaml"))],
        )
    };
    assert!(
        run_on_platform("helm:shop/web argocd:web")
            .expect_error()
            .ends_with("hand over flux-helmrelease:shop/web instead")
    );
    assert!(
        list_steps(&run_on_platform("flux-helmrelease:shop/web argocd:web"))[1].starts_with("Suspend the old owner")
    );
    let keep = "argocd.argoproj.io/sync-options=Prune=false and argocd.argoproj.io/sync-options=Delete=false";
    assert!(list_steps(&run_on_platform("argocd:analytics helm:analytics/reports"))[0].ends_with(keep));
}

#[test]
fn invalid_arguments_are_errors() {
    let stored = build_release_objects(&[build_named_config_map("config")]);
    for (arguments, expected) in [
        ("one two", "one is not an owner id"),
        ("helm:one helm:shop/two", "expected helm:NAMESPACE/NAME"),
        ("helm:shop/one flux-helmrelease:shop/two --release shop/", "--release expects NAMESPACE/NAME"),
        ("helm:shop/one helm:shop/two -f - --against -", "standard input can be read only once"),
        ("helm:shop/one helm:shop/one", "no hand-over is needed"),
        ("helm:shop/onee helm:shop/two", "no object of Helm release shop/onee was found"),
        ("helm:shop/one helm:shop/two --only cm/other", "has no such KIND/NAME"),
    ] {
        assert!(run_dry_run(arguments, &stored, &[]).expect_error().contains(expected), "{arguments}");
    }
    run_dry_run(RENAME, &stored, &[build_named_config_map("renamed")])
        .expect_error()
        .assert_contains("names must not change");
    assert!(
        run_plugin(&format!("hand-over {RENAME} --against dump --yes"), &[])
            .expect_error()
            .starts_with("a dump cannot be changed")
    );
    run_plugin(&format!("hand-over {RENAME} -f -"), &[]).expect_error().assert_contains("no confirmation prompt");
}
