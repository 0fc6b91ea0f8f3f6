//! `check` without a cluster.

use crate::*;

fn run_check(flags: &str, files: &[(&str, &[Value])]) -> CommandOutput {
    let texts: Vec<(&str, String)> =
        files.iter().map(|(name, objects)| (*name, format_yaml_documents(objects))).collect();
    let files: Vec<(&str, &[u8])> = texts.iter().map(|(name, text)| (*name, text.as_bytes())).collect();
    run_plugin(&format!("check {flags} -o json"), &files)
}

fn run_with_base(flags: &str, old: &[Value], new: &[Value]) -> CommandOutput {
    run_check(&format!("-f new --base old {flags}"), &[("old", old), ("new", new)])
}

const SHOP_OWNER_FLAGS: &str = "--owner flux-kustomization:flux/shop --strict";

#[test]
fn output_lists_its_assumptions() {
    assert_eq!(
        run_with_base(
            SHOP_OWNER_FLAGS,
            &[build_unbound_pvc("data"), build_named_config_map("a")],
            &[build_unbound_pvc("data")]
        )
        .list_findings(),
        EMPTY
    );
    let output = run_with_base(SHOP_OWNER_FLAGS, &[build_unbound_pvc("data")], &[]);
    assert_eq!(output.list_findings(), DATA_LOSS_FINDINGS);
    let assumed = output.parse_json()["assumes"].to_string();
    assert!(assumed.contains("Each PVC is bound") && assumed.contains("flux/shop prunes"), "{assumed}");
    assert_eq!(output.parse_json()["irreplaceable"][0]["size"], "10Gi");
}

#[test]
fn base_can_contain_more_owners_than_the_change() {
    let old = [
        build_kustomization_manifest("shop").with_kustomization_owner("root"),
        build_unbound_pvc("data").with_kustomization_owner("shop"),
        build_named_config_map("a").with_kustomization_owner("blog"),
    ];
    assert_eq!(
        run_with_base("--strict", &old, &[build_named_config_map("b").with_kustomization_owner("blog")])
            .list_destroyed_objects(),
        EMPTY
    );
    let output = run_with_base("--strict", &old, &[build_named_config_map("b").with_kustomization_owner("root")]);
    assert_eq!(output.list_findings(), ["deny data-loss Kustomization flux/shop"]);
}

#[test]
fn removed_object_without_an_owner_is_a_manual_delete() {
    let output =
        run_with_base("", &[build_unbound_pvc("data"), build_named_config_map("a")], &[build_named_config_map("a")]);
    assert_eq!(output.list_findings(), ["deny unconfirmed-delete PersistentVolumeClaim shop/data"]);
}

#[test]
fn pvcs_that_controllers_create_are_assumed_to_exist() {
    let build_stateful_set = |policy: &str, replicas: u32| {
        let retention = json!({"whenDeleted": policy, "whenScaled": policy});
        let spec = json!({"replicas": replicas, "volumeClaimTemplates": [{"metadata": {"name": "data"}}], "persistentVolumeClaimRetentionPolicy": retention});
        [build_object("apps/v1 StatefulSet shop/db").with_field("spec", spec)]
    };
    assert_eq!(
        run_with_base(SHOP_OWNER_FLAGS, &build_stateful_set("Delete", 2), &[]).list_destroyed_objects().len(),
        2
    );
    assert_eq!(
        run_with_base(SHOP_OWNER_FLAGS, &build_stateful_set("Delete", 2), &build_stateful_set("Delete", 0))
            .list_destroyed_objects()
            .len(),
        2
    );
    assert_eq!(
        run_with_base(SHOP_OWNER_FLAGS, &build_stateful_set("Retain", 1), &[]).list_retained_objects(),
        ["shop/data-db-0: Kubernetes retains the PVCs of a deleted StatefulSet"]
    );
    let database = build_object("postgresql.cnpg.io/v1 Cluster shop/db").with_field("spec.storage.size", "1Gi");
    assert_eq!(run_with_base(SHOP_OWNER_FLAGS, &[database], &[]).list_findings(), ["deny data-loss Cluster shop/db"]);
    let topic = [
        build_object("kafka.strimzi.io/v1 KafkaTopic shop/orders").with_kustomization_owner("team"),
        build_object("v1 Namespace shop"),
    ];
    assert_eq!(run_with_base(SHOP_OWNER_FLAGS, &topic, &[]).list_destroyed_objects(), ["KafkaTopic shop/orders"]);
}

#[test]
fn helm_release_requires_its_rendered_chart_in_base_and_change() {
    let (web, rest) = (
        build_helm_release_manifest("web").with_kustomization_owner("shop"),
        build_named_config_map("a").with_kustomization_owner("shop"),
    );
    let unrendered = run_with_base("--strict", &[web.clone(), rest.clone()], std::slice::from_ref(&rest));
    assert!(
        unrendered.code == 2 && unrendered.stderr.contains("not-in-base:HelmRelease.helm.toolkit.fluxcd.io/shop/web"),
        "{unrendered:?}"
    );
    let run_with_chart = |new: &[Value], chart: &[Value]| {
        let files = [
            ("old", &[web.clone()][..]),
            ("new", new),
            ("a/shop/web.yaml", &[build_unbound_pvc("data")]),
            ("b/shop/web.yaml", chart),
        ];
        run_check("-f new -f flux-helmrelease=b --base old --base flux-helmrelease=a --strict", &files)
    };
    let dropped = run_with_chart(std::slice::from_ref(&web), &[]);
    assert_eq!(dropped.list_findings(), DATA_LOSS_FINDINGS);
    let passed = run_with_chart(&[dropped.add_suggested_consent(web.clone())], &[]);
    assert_eq!((passed.list_findings().len(), passed.list_destroyed_objects().len()), (0, 1));
}

#[test]
fn helm_cli_release_requires_consent_in_an_earlier_revision() {
    let denied = run_with_base(
        "--release shop/web",
        &[build_unbound_pvc("data"), build_named_config_map("a")],
        &[build_named_config_map("a")],
    );
    assert_eq!(denied.list_findings(), DATA_LOSS_FINDINGS);
    assert!(!denied.stdout.contains("sh.helm.release"));
    let passed = run_with_base(
        "--release shop/web",
        &[denied.add_suggested_consent(build_unbound_pvc("data")), build_named_config_map("a")],
        &[build_named_config_map("a")],
    );
    assert_eq!((passed.list_findings().len(), passed.list_destroyed_objects().len()), (0, 1));
}

/// argocd-diff-preview writes a file for each application, even an empty one.
#[test]
fn each_file_may_be_an_application() {
    let old =
        [("base/shop.yaml", &[build_unbound_pvc("data")][..]), ("base/blog.yaml", &[build_named_config_map("a")])];
    let run_with_target =
        |new: &[(&str, &[Value])]| run_check("-f target --base base --owner argocd --strict", &[&old, new].concat());
    assert_eq!(
        run_with_target(&[("target/shop.yaml", &[build_unbound_pvc("data")]), ("target/blog.yaml", &[])])
            .list_findings(),
        EMPTY
    );
    assert_eq!(
        run_with_target(&[("target/shop.yaml", &[]), ("target/blog.yaml", &[build_named_config_map("a")])])
            .list_findings(),
        DATA_LOSS_FINDINGS
    );
    assert_eq!(
        run_with_target(&[("target/blog.yaml", &[build_named_config_map("a")])]).list_findings(),
        ["deny unconfirmed-delete Application argocd/shop"]
    );
}

#[test]
fn invalid_file_error_includes_its_name() {
    let output = run_plugin("check -f - --base old --owner argocd", &[("old/shop.yaml", b"kind: [")]);
    assert!(output.expect_error().starts_with("standard input: expected a file NAME.yaml"));
    let output = run_plugin("check -f - --base old --owner argocd:shop", &[("old/shop.yaml", b"kind: [")]);
    assert!(output.expect_error().starts_with("old/shop.yaml: line "));
}

#[cfg(unix)]
#[test]
fn consent_is_located_in_the_file_tracked_by_git() {
    let directory = tempfile::tempdir().unwrap();
    let root = |name: &str| build_kustomization_manifest(name).with_kustomization_owner("root");
    let (old, new) = (
        serialize_list(&[root("shop"), build_unbound_pvc("data").with_kustomization_owner("shop")]),
        serialize_list(&[root("shop"), build_named_config_map("a").with_kustomization_owner("shop")]),
    );
    let source = format!("# The shop.\n---\n{}\n", build_kustomization_manifest("shop"));
    for (name, content) in [("old", &old[..]), ("new", &new), ("shop.yaml", source.as_bytes())] {
        std::fs::write(directory.path().join(name), content).unwrap();
    }
    let script = format!("git init -q && git add shop.yaml && '{PLUGIN_PATH}' check -f - --base old <new");
    let printed = Command::new("sh").args(["-c", &script]).current_dir(directory.path()).output().unwrap().stdout;
    String::from_utf8(printed).unwrap().assert_contains("annotations of Kustomization flux/shop in shop.yaml:3:\n");
}
