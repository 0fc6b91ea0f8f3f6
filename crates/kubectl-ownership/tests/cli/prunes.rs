//! `check` on what Flux and Argo CD would prune in a cluster.

use crate::*;

/// Returns the Kustomization `resource` with an inventory of `objects`, followed by `objects` with its ownership labels.
fn build_applied_objects(resource: Value, objects: &[Value]) -> Vec<Value> {
    let entry = |object: &Value| {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (group, version) = object["apiVersion"].expect_str().rsplit_once('/').unwrap_or(("", "v1"));
        let id = [
            text(&object["metadata"]["namespace"]),
            text(&object["metadata"]["name"]),
            group.into(),
            text(&object["kind"]),
        ];
        json!({"id": id.join("_"), "v": version})
    };
    let name = resource["metadata"]["name"].expect_str().to_owned();
    let resource = resource
        .with_finalizer(FLUX_FINALIZER)
        .with_field("status.inventory.entries", objects.iter().map(entry).collect::<Value>());
    [resource].into_iter().chain(objects.iter().map(|object| object.clone().with_kustomization_owner(&name))).collect()
}

fn run_check(flags: &str, manifests: &[Value], stored: &[Value]) -> CommandOutput {
    let files = [("new.yaml", &*format_yaml_documents(manifests).into_bytes()), ("dump", &serialize_list(stored))];
    run_plugin(&format!("check -f new.yaml --against dump -o json {flags}"), &files)
}

const SHOP_OWNER_FLAG: &str = "--owner flux-kustomization:flux/shop";

fn build_shop_objects() -> Vec<Value> {
    build_applied_objects(
        build_kustomization_manifest("shop"),
        &[build_named_config_map("web"), build_bound_pvc("shop/data")],
    )
}

/// Returns the Kustomization `root`, which manages itself and `shop`, and the objects of `shop`.
fn build_kustomization_tree() -> Vec<Value> {
    let shop = build_shop_objects();
    let root = build_applied_objects(
        build_kustomization_manifest("root"),
        &[build_kustomization_manifest("root"), shop[0].clone()],
    );
    [&[root[0].clone().with_kustomization_owner("root"), root[2].clone()], &shop[1..]].concat()
}

#[test]
fn owner_comes_from_labels_or_the_flag_and_empty_input_requires_the_flag() {
    assert_eq!(
        run_check("", &[build_named_config_map("web").with_kustomization_owner("shop")], &build_shop_objects())
            .list_findings(),
        DATA_LOSS_FINDINGS
    );
    assert_eq!(
        run_check(SHOP_OWNER_FLAG, &[build_named_config_map("web")], &build_shop_objects()).list_findings(),
        DATA_LOSS_FINDINGS
    );
    assert_eq!(
        run_check(SHOP_OWNER_FLAG, &[build_named_config_map("web"), build_unbound_pvc("data")], &build_shop_objects())
            .list_findings(),
        EMPTY
    );
    assert_eq!(
        format_owner_groups(&run_check(SHOP_OWNER_FLAG, &[], &build_shop_objects()).parse_json()["deletes"]),
        ["flux-kustomization:flux/shop 1 PersistentVolumeClaim 1 ConfigMap"]
    );
    assert_eq!(run_check("", &[], &build_shop_objects()).expect_error(), "new.yaml: no objects found");
}

#[test]
fn cascading_prune_of_a_child_is_denied_until_its_parent_consents() {
    let root = build_kustomization_manifest("root").with_kustomization_owner("root");
    let denied = run_check("", std::slice::from_ref(&root), &build_kustomization_tree());
    assert_eq!(denied.list_findings(), ["deny data-loss Kustomization flux/shop"]);
    let consent = &denied.parse_json()["findings"][0]["consent"];
    assert_eq!(
        [&consent["on"], &consent["file"], &consent["line"]],
        [&json!("Kustomization flux/root"), &json!("new.yaml"), &json!(2)]
    );
    let passed = run_check("", &[denied.add_suggested_consent(root)], &build_kustomization_tree());
    assert_eq!(
        (passed.list_findings(), passed.list_destroyed_objects()),
        (vec![], vec!["PersistentVolumeClaim shop/data".to_owned()])
    );
    assert_eq!(passed.parse_json()["irreplaceable"][0]["goesWith"], "Kustomization flux/shop");
}

#[test]
fn one_consent_covers_all_prunes_of_an_owner() {
    for pvc_count in [2, 40] {
        let names = (0..pvc_count).map(|index| build_bound_pvc(&format!("shop/data-{index}")));
        let stored = build_applied_objects(build_kustomization_manifest("shop"), &names.collect::<Vec<_>>());
        let files = |resource: Value| {
            let files = [("own", serialize_list(&[resource])), ("dump", serialize_list(&stored))];
            run_plugin(
                "check -f own -f flux-kustomization:flux/shop=- --against dump -o json",
                &files.each_ref().map(|(name, content)| (*name, &content[..])),
            )
        };
        let denied = files(build_kustomization_manifest("shop"));
        assert_eq!(denied.list_findings().len(), pvc_count);
        let annotation = denied.parse_json()["findings"][0]["consent"]["annotation"].expect_str().to_owned();
        assert_eq!((annotation.matches("data-").count(), annotation.matches("->").count()), (pvc_count, 1));
        let passed = files(denied.add_suggested_consent(build_kustomization_manifest("shop")));
        assert_eq!((passed.list_findings().len(), passed.list_destroyed_objects().len()), (0, pvc_count));
    }
}

#[test]
fn retained_objects_are_listed_with_the_reason() {
    let retained_pvc = build_bound_pvc("shop/data").with_annotation("kustomize.toolkit.fluxcd.io/prune", "Disabled");
    let output =
        run_check(SHOP_OWNER_FLAG, &[], &build_applied_objects(build_kustomization_manifest("shop"), &[retained_pvc]));
    assert_eq!(
        (output.list_findings(), output.list_retained_objects()),
        (vec![], vec!["shop/data: it has kustomize.toolkit.fluxcd.io/prune=disabled".to_owned()])
    );
    let non_pruning = build_applied_objects(
        build_kustomization_manifest("shop").with_field("spec.prune", false),
        &[build_bound_pvc("shop/data")],
    );
    assert_eq!(
        run_check(SHOP_OWNER_FLAG, &[], &non_pruning).list_retained_objects(),
        ["shop/data: Kustomization flux/shop does not prune"]
    );
    let volume = build_pv("Retain");
    let retained =
        run_check(SHOP_OWNER_FLAG, &[build_named_config_map("web")], &[build_shop_objects(), vec![volume]].concat());
    assert_eq!(retained.list_destroyed_objects(), EMPTY);
    retained.list_retained_objects()[0].assert_contains("is retained");
}

#[test]
fn move_between_owners_is_denied_only_for_stateful_objects() {
    let stored = [build_shop_objects(), build_applied_objects(build_kustomization_manifest("blog"), &[])].concat();
    let output = run_check(
        "",
        &[
            build_named_config_map("web").with_kustomization_owner("blog"),
            build_unbound_pvc("data").with_kustomization_owner("shop"),
        ],
        &stored,
    );
    assert_eq!(output.parse_json()["counts"], json!({"deleted": 0, "irreplaceable": 0, "kept": 1}));
    let output = run_check(
        "",
        &[
            build_named_config_map("web").with_kustomization_owner("shop"),
            build_unbound_pvc("data").with_kustomization_owner("blog"),
        ],
        &stored,
    );
    assert!(
        output.list_findings().contains(&DATA_LOSS_FINDINGS[0].to_owned())
            && output.stdout.contains("in an earlier commit")
    );
}

#[test]
fn crd_can_be_deleted_in_the_same_change_as_its_instances() {
    let (widgets, widget) =
        (build_established_crd("Widget", "example.com", "Namespaced"), build_object("example.com/v1 Widget shop/w"));
    let stored = [
        build_applied_objects(build_kustomization_manifest("infra"), &[widgets, build_named_config_map("a")]),
        build_applied_objects(build_kustomization_manifest("shop"), &[widget.clone(), build_named_config_map("b")]),
        vec![build_unbound_pvc("other")],
    ];
    let remaining = [
        build_named_config_map("a").with_kustomization_owner("infra"),
        build_named_config_map("b").with_kustomization_owner("shop"),
    ];
    assert_eq!(run_check("", &remaining, &stored.concat()).list_findings(), EMPTY);
    let used = run_check("", &[&remaining[..], &[widget.with_kustomization_owner("shop")]].concat(), &stored.concat());
    assert_eq!(used.list_findings(), ["deny shared-delete CustomResourceDefinition widgets.example.com"]);
}

#[test]
fn immutable_field_change_blocks_the_sync_unless_the_owner_forces_it() {
    let set_storage_class = |class: &str, pvc: Value| pvc.with_field("spec.storageClassName", class);
    let get_findings = |resource: Value| {
        let stored = build_applied_objects(resource, &[set_storage_class("slow", build_bound_pvc("shop/data"))]);
        run_check(SHOP_OWNER_FLAG, &[set_storage_class("fast", build_unbound_pvc("data"))], &stored).list_findings()
    };
    assert_eq!(
        get_findings(build_kustomization_manifest("shop")),
        ["deny fixed-field PersistentVolumeClaim shop/data"]
    );
    assert_eq!(get_findings(build_kustomization_manifest("shop").with_field("spec.force", true)), DATA_LOSS_FINDINGS);
    let set = |size: &str| {
        let template = json!({"metadata": {"name": "data"}, "spec": {"resources": {"requests": {"storage": size}}}});
        [build_object("apps/v1 StatefulSet shop/db").with_field("spec.volumeClaimTemplates", json!([template]))]
    };
    assert_eq!(run_check("", &set("1024Mi"), &set("1Gi")).list_findings(), EMPTY);
    assert_eq!(run_check("", &set("2Gi"), &set("1Gi")).list_findings(), ["deny fixed-field StatefulSet shop/db"]);
}

/// Returns the HelmRelease `web` with its source, its Kustomization, its release Secret, a ConfigMap and a PVC.
fn build_released_objects() -> Vec<Value> {
    let add_release_labels = |object: Value| object.with_helm_owner("web").with_flux_owner("helm", "shop", "web");
    let resource = build_helm_release_manifest("web")
        .with_finalizer(FLUX_FINALIZER)
        .with_field("status", json!({"storageNamespace": "shop", "history": [{"status": "deployed"}]}));
    let source = build_object("source.toolkit.fluxcd.io/v1 OCIRepository shop/chart").with_field("spec.ref.tag", "1");
    let release_objects = [
        add_release_labels(build_named_config_map("web")),
        add_release_labels(build_bound_pvc("shop/data")),
        build_release_secret_for("web", 1, "deployed", &[build_named_config_map("web"), build_unbound_pvc("data")]),
    ];
    [&build_applied_objects(build_kustomization_manifest("shop"), &[resource, source])[..], &release_objects].concat()
}

#[test]
fn chart_is_evaluated_as_its_helm_release_would_apply_it() {
    for flags in ["--owner flux-helmrelease:shop/web", "--release shop/web"] {
        assert_eq!(
            run_check(flags, &[build_named_config_map("web"), build_unbound_pvc("data")], &build_released_objects())
                .list_findings(),
            EMPTY
        );
        let dropped = run_check(flags, &[build_named_config_map("web")], &build_released_objects());
        assert_eq!(dropped.list_findings(), DATA_LOSS_FINDINGS);
        assert_eq!(dropped.parse_json()["findings"][0]["consent"]["on"], "HelmRelease shop/web");
    }
}

#[test]
fn unevaluated_owners_are_reported_and_fail_a_strict_check() {
    let list_unevaluated = |flags: &str, manifests: &[Value], stored: &[Value]| {
        let printed = run_check(flags, manifests, stored).parse_json();
        let gaps = printed["unjudged"]["gaps"].expect_items().filter(|gap| gap["reason"] != "lookup-failed");
        gaps.map(|gap| gap["subject"].expect_str().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(
        list_unevaluated("", &[build_named_config_map("web")], &build_shop_objects()),
        ["Flux Kustomization flux/shop"]
    );
    assert_eq!(run_check("--strict", &[build_named_config_map("web")], &build_shop_objects()).code, 2);
    let source = |tag: &str| {
        build_object("source.toolkit.fluxcd.io/v1 OCIRepository shop/chart").with_field("spec.ref.tag", tag)
    };
    assert_eq!(
        list_unevaluated(
            SHOP_OWNER_FLAG,
            &[build_helm_release_manifest("web"), source("1")],
            &build_released_objects()
        ),
        EMPTY
    );
    assert_eq!(
        list_unevaluated(
            SHOP_OWNER_FLAG,
            &[build_helm_release_manifest("web"), source("2")],
            &build_released_objects()
        ),
        ["HelmRelease shop/web"]
    );
    let other_values = build_helm_release_manifest("web").with_field("spec.values", json!({"persistence": false}));
    assert_eq!(
        list_unevaluated(SHOP_OWNER_FLAG, &[other_values, source("1")], &build_released_objects()),
        ["HelmRelease shop/web"]
    );
    let root = |child: Value| {
        [build_kustomization_manifest("root").with_kustomization_owner("root"), child.with_kustomization_owner("root")]
    };
    assert_eq!(list_unevaluated("", &root(build_kustomization_manifest("shop")), &build_kustomization_tree()), EMPTY);
    assert_eq!(
        list_unevaluated(
            "",
            &root(build_kustomization_manifest("shop").with_field("spec.path", "other")),
            &build_kustomization_tree()
        ),
        ["Kustomization flux/shop"]
    );
    let recursive = [
        build_kustomization_manifest("blog").with_kustomization_owner("root"),
        build_named_config_map("blog").with_kustomization_owner("blog"),
    ];
    assert_eq!(
        list_unevaluated(
            "",
            &[root(build_kustomization_manifest("shop")), recursive].concat(),
            &build_kustomization_tree()
        ),
        ["Kustomization flux/shop"]
    );
}

#[test]
fn unknown_owner_or_an_unreadable_inventory_is_an_error_with_its_name() {
    for (flags, manifest) in [
        ("--owner flux-kustomization:flux/shpo", build_named_config_map("web")),
        ("", build_named_config_map("web").with_kustomization_owner("shpo")),
    ] {
        let stored = [build_shop_objects(), vec![build_object("v1 ConfigMap flux/other")]].concat();
        assert!(
            run_check(flags, &[manifest], &stored)
                .expect_error()
                .starts_with("the owner flux-kustomization:flux/shpo was not found")
        );
    }
    assert!(
        run_check("--owner helm:shop/wbe", &[], &build_released_objects())
            .expect_error()
            .starts_with("the owner helm:shop/wbe was not found")
    );
    assert!(
        run_check("--owner kapp:1", &[], &build_shop_objects())
            .expect_error()
            .starts_with("kapp:1 is not an owner whose prunes")
    );
    let corrupt_inventory = |mut stored: Vec<Value>, index: usize| {
        stored[index]["status"]["inventory"]["entries"][0]["id"] = "nonsense".into();
        stored
    };
    let unreadable = "the inventory of Kustomization flux/shop cannot be read";
    assert_eq!(run_check(SHOP_OWNER_FLAG, &[], &corrupt_inventory(build_shop_objects(), 0)).expect_error(), unreadable);
    assert_eq!(
        run_check(
            "",
            &[build_kustomization_manifest("root").with_kustomization_owner("root")],
            &corrupt_inventory(build_kustomization_tree(), 1)
        )
        .expect_error(),
        unreadable
    );
    let mut corrupted = build_released_objects();
    corrupted.last_mut().unwrap()["data"]["release"] = "AAAA".into();
    run_check("--owner flux-helmrelease:shop/web", &[], &corrupted)
        .expect_error()
        .assert_contains("shop/sh.helm.release.v1.web.v1");
}

#[test]
fn delete_flag_evaluates_a_planned_delete() {
    let delete = |target: &str, created: &str| {
        let data = build_bound_pvc("shop/data").with_helm_owner("db").with_field("metadata.creationTimestamp", created);
        let kept = build_named_config_map("kept").with_helm_keep_policy();
        let stored = [
            build_release_secret_for(
                "db",
                1,
                "deployed",
                &[build_unbound_pvc("data"), build_named_config_map("db"), kept.clone()],
            ),
            data,
            build_named_config_map("db").with_helm_owner("db"),
            kept.with_helm_owner("db"),
        ];
        run_plugin(&format!("check --delete {target} --against - -o json"), &[("-", &serialize_list(&stored))])
    };
    let (old, recent) = ("2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z");
    for target in ["helm:shop/db", "pvc/data"] {
        assert_eq!(delete(target, old).list_findings(), ["deny unconfirmed-delete PersistentVolumeClaim shop/data"]);
        assert_eq!(
            (delete(target, recent).list_findings().len(), delete(target, recent).list_destroyed_objects().len()),
            (0, 1)
        );
    }
    assert!(!delete("helm:shop/db", old).stdout.contains("helm rollback"));
    assert_eq!(delete("helm:shop/db", old).list_retained_objects(), ["shop/kept: it has helm.sh/resource-policy=keep"]);
    assert!(delete("helm:shop/none", old).expect_error().starts_with("the owner helm:shop/none was not found"));
    let child = run_plugin(
        "check --delete flux-kustomization:flux/shop --against - -o json",
        &[("-", &serialize_list(&build_kustomization_tree()))],
    );
    assert_eq!(child.list_destroyed_objects(), ["PersistentVolumeClaim shop/data"]);
}

#[test]
fn markdown_output_is_bounded_and_keeps_manifest_text_in_code_blocks() {
    let untrusted_name = "@all</details>\n```\n[a](http://example.com)#1";
    let pvcs = (0..1500)
        .map(|index| build_bound_pvc("shop/x").with_field("metadata.name", format!("{untrusted_name}{index}")));
    let stored = build_applied_objects(build_kustomization_manifest("shop"), &pvcs.collect::<Vec<_>>());
    let output = run_plugin(
        &format!("check -f - {SHOP_OWNER_FLAG} --against dump -o markdown"),
        &[("dump", &serialize_list(&stored))],
    );
    assert!(output.code == 1 && output.stdout.len() < 30_000, "{}", output.stdout.len());
    let outside: String = output.stdout.split("```").step_by(2).collect();
    assert!(
        outside.starts_with("### ownership-guard: this change would be denied") && !outside.contains(['@', '[']),
        "{outside}"
    );
    assert!(
        outside.trim_end().lines().last().unwrap().starts_with("1500 objects to delete, 1500 irreplaceable, 0 kept.")
    );
}

/// Returns HelmRelease `shop/web`, which has installed chart `app`, with its release Secret and its objects. The
/// ConfigMap `shared` now belongs to another release.
fn build_installed_release() -> Vec<Value> {
    let manifest = format_yaml_documents(&[build_unbound_pvc("data"), build_named_config_map("shared")]);
    let content =
        json!({"name": "web", "namespace": "shop", "manifest": manifest, "chart": {"metadata": {"name": "app"}}});
    let history = json!([{"version": 1, "status": "deployed", "namespace": "shop", "name": "web", "chartName": "app"}]);
    let status = json!({"storageNamespace": "shop", "history": history});
    vec![
        build_helm_release_manifest("web").with_finalizer(FLUX_FINALIZER).with_field("status", status),
        build_release_secret_from_json(1, "deployed", &content),
        build_bound_pvc("shop/data").with_helm_owner("web").with_flux_owner("helm", "shop", "web"),
        build_named_config_map("shared").with_helm_owner("other"),
        build_release_secret_for("other", 1, "deployed", &[build_named_config_map("shared")]),
    ]
}

#[test]
fn rendered_chart_of_another_name_is_an_uninstall_by_flux() {
    let check_chart = |chart: &str, resource: Value| {
        let rendered = format!("---\n# Source: {chart}/templates/pvc.yaml\n{}\n", build_unbound_pvc("data"));
        let files = [
            ("chart", rendered.as_bytes()),
            ("own", &serialize_list(&[resource])),
            ("dump", &serialize_list(&build_installed_release())),
        ];
        run_plugin("check -f own -f flux-helmrelease:shop/web=chart --against dump -o json", &files)
    };
    let replaced = check_chart("app2", build_helm_release_manifest("web"));
    assert_eq!(replaced.list_destroyed_objects(), ["PersistentVolumeClaim shop/data"]);
    assert!(replaced.list_findings().contains(&DATA_LOSS_FINDINGS[0].to_owned()), "{}", replaced.stdout);
    assert_eq!(check_chart("app", build_helm_release_manifest("web")).list_destroyed_objects(), EMPTY);
    let in_place =
        build_helm_release_manifest("web").with_spec(json!({"upgrade": {"chartNameChangeStrategy": "InPlaceUpdate"}}));
    assert_eq!(check_chart("app2", in_place).list_destroyed_objects(), EMPTY);
}

#[test]
fn uninstall_skips_the_objects_of_another_release_depending_on_who_runs_it() {
    let stored = build_installed_release();
    let by_flux =
        run_check("", &[build_helm_release_manifest("web").with_spec(json!({"releaseName": "new"}))], &stored);
    by_flux
        .list_retained_objects()
        .concat()
        .assert_contains("shop/shared: its Helm metadata does not name this release");
    assert!(!by_flux.list_findings().concat().contains("foreign-delete"), "{}", by_flux.stdout);

    let by_client =
        run_plugin("check --delete helm:shop/web --against dump -o json", &[("dump", &serialize_list(&stored[1..]))]);
    by_client.list_findings().concat().assert_contains("deny foreign-delete ConfigMap shop/shared");
    by_client.parse_json()["assumes"]
        .to_string()
        .assert_contains("Helm before 4.3. Later versions skip ConfigMap shop/shared");
}

#[test]
fn pruned_object_loses_the_pvc_that_it_owns_through_another_kind() {
    let database = build_object("db.example/v1 Database shop/db");
    let member = build_object("db.example/v1 Member shop/member")
        .with_owner_references(&[build_controller_reference_to(&database)]);
    let pvc = build_bound_pvc("shop/data").with_owner_references(&[build_controller_reference_to(&member)]);
    let stored = [build_applied_objects(build_kustomization_manifest("shop"), &[database]), vec![member, pvc]].concat();
    assert_eq!(run_check(SHOP_OWNER_FLAG, &[], &stored).list_destroyed_objects(), ["PersistentVolumeClaim shop/data"]);
}
