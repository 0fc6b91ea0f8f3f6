use crate::*;

fn run_check(flags: &str, settings: &str, manifests: &[u8], stored: &[Value]) -> CommandOutput {
    let files = [
        ("-", manifests),
        ("dump", &serialize_list(stored)),
        ("settings", if settings.is_empty() { b"{}" } else { settings.as_bytes() }),
    ];
    run_plugin(&format!("check -f - --against dump -o json --settings settings {flags}"), &files)
}

fn get_findings(flags: &str, manifests: &[Value], stored: &[Value]) -> Vec<String> {
    run_check(flags, "", &serialize_list(manifests), stored).list_findings()
}

#[test]
fn upgrade_of_the_owner_is_accepted_and_a_takeover_is_denied() {
    let run_on_cluster = |flags: &str| {
        let files = [("-", MANIFESTS.as_bytes()), ("dump", CLUSTER_DUMP.as_bytes())];
        run_plugin(&format!("check -f - --against dump -o json {flags}"), &files)
    };
    assert_eq!(run_on_cluster("--release shop/one").list_findings(), EMPTY);
    assert_eq!(run_on_cluster("-n shop").list_findings(), EMPTY);
    let takeover = run_on_cluster("--release shop/two");
    assert_eq!(takeover.list_findings(), ["deny takeover Deployment shop/web"]);
    takeover.stdout.assert_contains("invalid ownership metadata");
    assert!(takeover.parse_json()["findings"][0]["fix"].expect_str().ends_with("='helm:shop/one -> helm:shop/two'"));
    run_on_cluster("--release two").expect_error().assert_contains("NAMESPACE/NAME");
}

#[test]
fn helm_ownership_check_fails_even_if_the_policy_would_accept() {
    let release = "--release shop/two";
    assert_eq!(
        get_findings(release, &[build_web_service()], &[build_web_service()]),
        ["deny helm-markers-missing Service shop/web"]
    );
    let handed =
        [build_web_service().with_helm_owner("one").with_annotation(HAND_OVER, "helm:shop/one -> helm:shop/two")];
    assert_eq!(get_findings(release, &[build_web_service()], &handed), ["deny takeover Service shop/web"]);
    assert_eq!(get_findings("--release shop/two --take-ownership", &[build_web_service()], &handed), EMPTY);
    assert_eq!(
        get_findings(
            release,
            &[build_web_service()],
            &[build_web_service(), build_release_secret_for("two", 1, "deployed", &[build_web_service()])]
        ),
        EMPTY
    );
    assert_eq!(
        get_findings(
            release,
            &[build_web_service().with_annotation("helm.sh/hook", "pre-install")],
            &[build_web_service()]
        ),
        EMPTY
    );
    assert_eq!(
        run_check(
            release,
            "exempt: {fieldManagers: [helm]}",
            &serialize_list(&[build_web_service()]),
            &[build_web_service()]
        )
        .list_findings(),
        EMPTY
    );
}

#[test]
fn helm_skips_existing_objects_in_the_crds_directory() {
    let definition = [build_established_crd("Widget", "example.com", "Namespaced")];
    let check_directory = |directory: &str| {
        let rendered = format!("---\n# Source: web/{directory}/all.yaml\n---\n{}\n", definition[0]);
        run_check("--release shop/web", "", rendered.as_bytes(), &definition).list_findings()
    };
    assert_eq!(check_directory("crds"), EMPTY);
    assert_eq!(
        check_directory("templates"),
        ["deny helm-markers-missing CustomResourceDefinition widgets.example.com"]
    );
}

#[test]
fn upgrade_that_deletes_an_object_of_another_release_is_denied() {
    let (own, kept) = (build_named_config_map("own"), [build_named_config_map("kept")]);
    let release_secrets = [
        build_release_secret_for("one", 1, "deployed", &[build_web_service(), own.clone()]),
        build_release_secret_for("two", 1, "deployed", &[build_web_service()]),
    ];
    let stored =
        [&[build_web_service().with_helm_owner("two"), own.with_helm_owner("one")], &release_secrets[..]].concat();
    assert_eq!(get_findings("--release shop/one", &kept, &stored), ["deny foreign-delete Service shop/web"]);
}

#[test]
fn kubectl_removes_only_what_it_applied() {
    let helm_owned = build_web_service().with_helm_owner("one");
    let label_only = [build_web_service().with_label("app.kubernetes.io/managed-by", "Helm")];
    assert_eq!(get_findings("", &label_only, &[helm_owned.clone().with_controller("example.com/v1 Widget w")]), EMPTY);
    assert_eq!(get_findings("", &label_only, std::slice::from_ref(&helm_owned)), EMPTY);
    let applied =
        helm_owned.clone().with_annotation("kubectl.kubernetes.io/last-applied-configuration", helm_owned.to_string());
    assert_eq!(get_findings("", &label_only, &[applied]), ["deny helm-markers-removed Service shop/web"]);
}

#[test]
fn second_controller_is_merged_with_the_stored_one() {
    let stored = [build_web_service().with_controller("example.com/v1 Widget first")];
    let manifest = [build_web_service().with_controller("example.com/v1 Widget second")];
    assert_eq!(get_findings("", &manifest, &stored), ["deny multiple-controllers Service shop/web"]);
}

#[test]
fn omitted_defaulted_field_is_no_frozen_field_change() {
    let settings = "frozenFields: [{kind: Service, paths: [spec.clusterIP]}]";
    let stored = [build_web_service().with_field("spec.clusterIP", "None")];
    let get_findings = |manifest: Value| run_check("", settings, &serialize_list(&[manifest]), &stored).list_findings();
    assert_eq!(get_findings(build_web_service().with_field("spec.type", "ClusterIP")), EMPTY);
    let changed = get_findings(build_web_service().with_field("spec.clusterIP", "10.0.0.1"));
    assert_eq!(changed, ["deny frozen-field Service shop/web", "deny fixed-field Service shop/web"]);
}

#[test]
fn release_moves_by_a_field_that_is_changed_or_left_out() {
    let release = |spec: Value| [build_object("helm.cattle.io/v1 HelmChart shop/web").with_field("spec", spec)];
    let stored = release(json!({"targetNamespace": "store"}));
    assert_eq!(get_findings("", &release(json!({"targetNamespace": "store", "version": "2"})), &stored), EMPTY);
    for spec in [json!({"targetNamespace": "other"}), json!({"version": "2"})] {
        assert_eq!(get_findings("", &release(spec), &stored), ["deny release-move HelmChart shop/web"]);
    }
}

#[test]
fn kind_is_unserved_only_if_the_dump_proves_it() {
    let gadget = [build_object("example.org/v1 Gadget shop/g")];
    let definitions = [build_established_crd("Widget", "example.com", "Namespaced")];
    let services = [definitions[0].clone(), build_object("apiregistration.k8s.io/v1 APIService v1.example.com")];
    assert_eq!(get_findings("", &gadget, &[build_web_service()]), EMPTY);
    assert_eq!(
        get_findings("", &[build_object("v1 service shop/web")], &[build_web_service()]),
        ["deny kind-unserved service shop/web"]
    );
    assert_eq!(get_findings("", &gadget, &definitions), ["warn kind-unserved Gadget shop/g"]);
    assert_eq!(get_findings("", &gadget, &services), ["deny kind-unserved Gadget shop/g"]);
    assert_eq!(
        get_findings("", &[build_object("example.com/v1beta1 Widget shop/w")], &definitions),
        ["deny kind-unserved Widget shop/w"]
    );
    assert_eq!(
        get_findings("", &[gadget[0].clone(), build_established_crd("Gadget", "example.org", "Namespaced")], &services),
        EMPTY
    );
    let child = [build_web_service().with_controller("example.org/v1 Gadget g")];
    assert_eq!(get_findings("", &child, &services), ["warn owner-kind-unserved Service shop/web"]);
}

#[test]
fn upgrade_that_removes_a_bound_pvc_is_denied() {
    let (mut pvc, volume) =
        (build_object("v1 PersistentVolumeClaim shop/data"), build_object("v1 PersistentVolume disk"));
    let installed = build_release_secret_for("one", 1, "deployed", &[build_web_service(), pvc.clone()]);
    (pvc["spec"], pvc["status"]) = (json!({"volumeName": "disk"}), json!({"phase": "Bound"}));
    let stored = [build_web_service().with_helm_owner("one"), pvc.with_helm_owner("one"), volume, installed];
    assert_eq!(
        get_findings("--release shop/one", &[build_web_service()], &stored),
        ["deny data-loss PersistentVolumeClaim shop/data"]
    );
}

/// Returns the output of `helm template` for `files`, given as template path and object.
fn render_templates(files: &[(&str, Value)]) -> Vec<u8> {
    files.iter().flat_map(|(path, object)| format!("---\n# Source: {path}\n{object}\n").into_bytes()).collect()
}

fn build_widget_crd() -> Value {
    build_established_crd("Widget", "example.com", "Namespaced")
}

/// Returns a cluster in which release `one` owns a CRD and a Namespace that release `two` depends on.
fn build_platform_objects() -> Vec<Value> {
    let (namespace, widget) = (build_object("v1 Namespace team"), build_object("example.com/v1 Widget shop/main"));
    let own = [build_web_service(), build_widget_crd(), namespace];
    let dependents = [widget, build_bound_pvc("team/data"), build_object("v1 ConfigMap team/config")];
    let release_secrets = [
        build_release_secret_for("one", 1, "deployed", &own),
        build_release_secret_for("two", 1, "deployed", &dependents),
    ];
    let child = build_object("v1 Secret shop/key").with_controller("example.com/v1 Widget main");
    [own.map(|object| object.with_helm_owner("one")), dependents.map(|object| object.with_helm_owner("two"))]
        .concat()
        .into_iter()
        .chain(release_secrets)
        .chain([child, build_object("v1 PersistentVolume disk")])
        .collect()
}

#[test]
fn upgrade_deletions_are_listed_through_crds_and_namespaces() {
    let output =
        run_check("--release shop/one", "", &serialize_list(&[build_web_service()]), &build_platform_objects());
    assert_eq!(
        format_owner_groups(&output.parse_json()["deletes"]),
        [
            "helm:shop/two 1 PersistentVolumeClaim 1 Widget 1 ConfigMap 1 Secret",
            "helm:shop/one 1 CustomResourceDefinition 1 Namespace"
        ]
    );
    let expected = [
        "deny shared-delete CustomResourceDefinition widgets.example.com",
        "deny shared-delete Namespace team",
        "deny data-loss Namespace team",
    ];
    assert_eq!(output.list_findings(), expected);
    assert_eq!(output.parse_json()["findings"][0]["owners"], json!(["helm:shop/one"]));

    let files =
        [("-", &serialize_list(&[build_web_service()])[..]), ("dump", &serialize_list(&build_platform_objects()))];
    let text = run_plugin("check -f - --against dump --release shop/one", &files).stdout;
    let start = "Permanently destroys\n  PersistentVolumeClaim team/data (its volume), deleted with Namespace team\n\n\
        Deletes\n  4 objects of Helm release shop/two\n    PersistentVolumeClaim (data): team/data\n";
    assert!(text.starts_with(start), "{text}");
}

#[test]
fn object_that_becomes_a_hook_or_moves_to_crds_is_deleted() {
    let list_deletes = |crd_path: &str, namespace: Value| {
        let chart = [
            (crd_path, build_widget_crd()),
            ("web/templates/a.yaml", build_web_service()),
            ("web/templates/b.yaml", namespace),
        ];
        format_owner_groups(
            &run_check("--release shop/one", "", &render_templates(&chart), &build_platform_objects()).parse_json()["deletes"],
        )
    };
    let namespace = build_object("v1 Namespace team");
    assert_eq!(list_deletes("web/templates/crd.yaml", namespace.clone()), EMPTY);
    assert_eq!(
        list_deletes("web/crds/crd.yaml", namespace.clone()),
        ["helm:shop/two 1 Widget 1 Secret", "helm:shop/one 1 CustomResourceDefinition"]
    );
    assert_eq!(
        list_deletes("web/templates/crd.yaml", namespace.with_annotation("helm.sh/hook", "post-install"))[1],
        "helm:shop/one 1 Namespace"
    );
}

#[test]
fn retained_object_is_not_deleted_and_an_owned_pvc_is_deleted_with_its_owner() {
    let (database, kept) = (build_object("example.com/v1 Database shop/db"), build_named_config_map("kept"));
    let stored = [
        build_release_secret_for("one", 1, "deployed", &[build_web_service(), database.clone(), kept.clone()]),
        build_web_service().with_helm_owner("one"),
        database.with_helm_owner("one"),
        kept.with_helm_owner("one").with_helm_keep_policy(),
        build_bound_pvc("shop/data").with_controller("example.com/v1 Database db"),
        build_bound_pvc("shop/other"),
        build_object("v1 PersistentVolume disk"),
    ];
    let output = run_check("--release shop/one", "", &serialize_list(&[build_web_service()]), &stored);
    assert_eq!(
        format_owner_groups(&output.parse_json()["deletes"]),
        ["helm:shop/one 1 PersistentVolumeClaim 1 Database"]
    );
    assert_eq!(output.list_findings(), ["deny data-loss Database shop/db"]);
}

#[test]
fn release_secret_is_evaluated_for_hooks_and_chart_changes() {
    let key = build_object("v1 Secret shop/key");
    let stored = [
        key.clone().with_helm_owner("two"),
        build_release_secret_for("two", 1, "deployed", std::slice::from_ref(&key)),
    ];
    let hook = [key.with_annotation("helm.sh/hook", "pre-install")];
    assert_eq!(get_findings("--release shop/one", &hook, &stored), ["deny foreign-delete Secret shop/key"]);

    let content = json!({"name": "one", "namespace": "shop", "manifest": build_web_service().to_string(), "chart": {"metadata": {"name": "web"}}});
    let installed = build_release_secret_from_json(1, "deployed", &content);
    let get_findings = |chart: &str| {
        let manifests =
            render_templates(&[(&format!("{chart}/templates/a.yaml"), build_object("v1 Service shop/other"))]);
        run_check(
            "--release shop/one",
            "",
            &manifests,
            &[build_web_service().with_helm_owner("one"), installed.clone()],
        )
        .list_findings()
    };
    assert_eq!(get_findings("web"), EMPTY);
    assert_eq!(get_findings("redis"), ["deny release-move Secret shop/sh.helm.release.v1.one.v2"]);
}

#[test]
fn file_in_crds_may_have_source_comments_of_its_own() {
    let manifests = format!(
        "---\n# Source: web/crds/all.yaml\n---\n# Source: upstream/templates/crd.yaml\n{}\n",
        build_widget_crd()
    );
    assert_eq!(
        run_check("--release shop/web", "", manifests.as_bytes(), &build_platform_objects()).list_findings(),
        EMPTY
    );
}

#[test]
fn explicit_null_removes_a_field_of_another_manager() {
    let manifest = [build_web_service().with_field("metadata.annotations", json!({"meta.helm.sh/release-name": null}))];
    assert_eq!(
        get_findings("", &manifest, &[build_web_service().with_helm_owner("one")]),
        ["deny helm-markers-removed Service shop/web"]
    );
    let settings = "frozenFields: [{kind: Service, paths: [spec.clusterIP]}]";
    let [stored, unset] =
        [json!("10.0.0.1"), Value::Null].map(|address| [build_web_service().with_field("spec.clusterIP", address)]);
    assert_eq!(run_check("", settings, &serialize_list(&unset), &stored).list_findings(), EMPTY);
}

#[test]
fn unevaluated_objects_are_counted_and_fail_a_strict_check() {
    let run_with_flags = |flags: &str, stored: &[Value]| {
        let manifests = serialize_list(&[build_web_service(), build_named_config_map("config")]);
        run_plugin(
            &format!("check -f - --against dump {flags}"),
            &[("-", &manifests), ("dump", &serialize_list(stored))],
        )
    };
    let lenient = run_with_flags("", &[build_web_service()]);
    assert_eq!(lenient.code, 0);
    lenient.stdout.assert_contains("[lookup-failed:ConfigMap/shop/config]");
    lenient.stdout.assert_contains("No findings in 2 objects. Not evaluated: 2 gaps, 0 accepted.\n");
    assert_eq!(run_with_flags("--strict --accept-gap lookup-failed", &[build_web_service()]).code, 0);
    assert_eq!(run_with_flags("-o json", &[build_web_service()]).parse_json()["unjudged"]["objects"], 1);
    let strict = run_with_flags("--strict", &[build_web_service()]);
    assert_eq!((strict.code, strict.stdout), (2, lenient.stdout));
    let complete = run_with_flags("--strict", &[build_web_service(), build_named_config_map("other")]);
    assert_eq!(
        (complete.code, &*complete.stdout, &*complete.stderr),
        (0, "0 objects to delete, 0 irreplaceable, 0 kept. No findings in 2 objects.\n", "")
    );
}

#[test]
fn sarif_points_at_the_file_and_the_line() {
    let adopting_service = build_web_service().with_helm_owner("[a](b){0}");
    let manifests = render_templates(&[
        ("web/templates/a.yaml", build_object("v1 Service shop/new")),
        ("web/templates/b.yaml", adopting_service),
    ]);
    let result = |path: &str| {
        let files = [(path, &manifests[..]), ("dump", &serialize_list(&[build_web_service().with_helm_owner("one")]))];
        let sarif = run_plugin(&format!("check -f {path} --against dump -o sarif"), &files).parse_json();
        assert_eq!(
            (&sarif["version"], &sarif["runs"][0]["tool"]["driver"]["rules"]),
            (&json!("2.1.0"), &json!([{"id": "takeover"}]))
        );
        sarif["runs"][0]["results"][0].clone()
    };
    let build_location =
        |uri: &str, line: u32| json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line}});
    let in_file = result("./out/a#1.yaml");
    assert_eq!(in_file["locations"][0]["physicalLocation"], build_location("out/a%231.yaml", 6));
    assert_eq!((&in_file["ruleId"], &in_file["level"]), (&json!("takeover"), &json!("error")));
    assert!(in_file["message"]["text"].expect_str().contains(r"shop/\[a\](b){{0}}"), "{in_file}");
    assert_eq!(result("-")["locations"][0]["physicalLocation"], build_location("web/templates/b.yaml", 1));
}

#[test]
fn object_with_too_many_values_is_rejected_before_exhausting_memory() {
    let start = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "spec": ["#;
    let block = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\nspec:";
    for (manifest, line) in [
        (format!("\n{start}{}0]}}", r#"{"a":1},"#.repeat(200_000)), 2),
        (format!("{block} [{}0]", "0,".repeat(3_000_000)), 4),
        (format!("{block}\n{}", "- 0\n".repeat(400_000)), 1),
    ] {
        let output = run_check("", "", manifest.as_bytes(), &[build_web_service()]);
        assert_eq!(
            output.expect_error(),
            format!("standard input: line {line}: an object has more than the limit of 300000 values")
        );
    }
}
