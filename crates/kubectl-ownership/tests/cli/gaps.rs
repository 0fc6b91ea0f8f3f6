//! What `check` does not evaluate, how a team accepts that, and how the exit code and the headline follow.

use crate::*;

const SHOP_OWNER_FLAG: &str = "--owner flux-kustomization:flux/shop";

fn run_with_files(flags: &str, files: &[(&str, &[Value])]) -> CommandOutput {
    let texts: Vec<String> = files.iter().map(|(_, objects)| format_yaml_documents(objects)).collect();
    let files: Vec<(&str, &[u8])> =
        files.iter().zip(&texts).map(|((name, _), text)| (*name, text.as_bytes())).collect();
    run_plugin(&format!("check -f new --base old {flags}"), &files)
}

/// Checks the change from `old` to `new` of the Kustomization `flux/shop`.
fn check_shop(flags: &str, old: &[Value], new: &[Value]) -> CommandOutput {
    run_with_files(&format!("{SHOP_OWNER_FLAG} {flags}"), &[("old", old), ("new", new)])
}

/// Returns the findings and the names of the gaps. Unlike `CommandOutput::list_findings`, it allows any exit code.
#[track_caller]
fn list_results(output: &CommandOutput) -> Vec<String> {
    [list_findings(&output.parse_json()), output.list_gaps()].concat()
}

fn build_widget(name: &str) -> Value {
    build_object(&format!("example.com/v1 Widget shop/{name}"))
}

fn get_headline(output: &CommandOutput) -> &str {
    output.stdout.lines().next().unwrap().strip_prefix("### ownership-guard: ").unwrap()
}

#[test]
fn gap_has_its_name_and_advice_in_every_format() {
    for format in ["text", "json", "markdown", "sarif"] {
        let output = check_shop(&format!("-o {format}"), &[build_widget("a")], &[]);
        assert_eq!(output.code, 0);
        output.stdout.assert_contains("unknown-custom-resource:Widget.example.com/shop/a").assert_contains("dataKinds");
    }
}

#[test]
fn strict_check_passes_once_each_gap_is_accepted() {
    let old = [build_widget("a"), build_widget("b")];
    for (patterns, expected_code) in [
        ("", 2),
        ("--accept-gap unknown-custom-resource:Widget.example.com/shop/a", 2),
        ("--accept-gap unknown-custom", 2),
        ("--accept-gap unknown-custom-resource:*/a --accept-gap unknown-custom-resource:*/b", 0),
        ("--accept-gap unknown-custom-resource:Widget.example.com/*", 0),
        ("--accept-gap unknown-custom-resource", 0),
    ] {
        let output = check_shop(&format!("--strict -o json {patterns}"), &old, &[]);
        assert_eq!((output.code, output.list_gaps().len()), (expected_code, 2), "{patterns}");
    }
    let accepted = check_shop("--strict --accept-gap unknown-custom-resource", &old, &[]);
    accepted.stdout.assert_contains("Accepted gaps\n  Widget shop/a").assert_contains("2 gaps, 2 accepted.");
    assert_eq!(check_shop("--strict --accept-gap *", &[build_unbound_pvc("data")], &[]).code, 1);
}

#[test]
fn file_of_accepted_gaps_may_have_comments_and_windows_encodings() {
    let run_with_file = |content: &[u8]| {
        let files = [("old", &*serialize_list(&[build_widget("a")])), ("new", b""), ("gaps", content)];
        run_plugin(&format!("check -f new --base old {SHOP_OWNER_FLAG} --strict --accepted-gaps gaps"), &files)
    };
    let text = "\u{feff}# Reviewed\r\n\r\n  unknown-custom-resource:Widget.example.com/* # stateless\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!([text.as_bytes(), &utf16, b""].map(|content| run_with_file(content).code), [0, 0, 2]);
    run_with_file(b"\n- unknown-custom-resource").expect_error().assert_contains("gaps: line 2: expected the name");
}

#[test]
fn headline_agrees_with_the_exit_code_and_a_denial_takes_precedence() {
    let (widget, pvc) = (build_widget("a"), build_unbound_pvc("data"));
    for (flags, old, code, headline) in [
        ("--strict", vec![widget.clone(), pvc], 1, "this change would be denied"),
        ("--strict", vec![widget.clone()], 2, "this change fails, because part of it was not evaluated"),
        ("", vec![widget.clone()], 0, "nothing is denied, but part of this change was not evaluated"),
        ("--strict --accept-gap *", vec![widget], 0, "this change passes"),
    ] {
        let output = check_shop(&format!("-o markdown {flags}"), &old, &[]);
        assert_eq!((output.code, get_headline(&output)), (code, headline));
    }
    let [old, new] = build_move();
    for (flags, code, headline) in
        [("", 1, "this change fails, because it has warnings"), ("--fail-on deny", 0, "this change passes")]
    {
        let output = run_with_files(&format!("-o markdown {flags}"), &[("old", &old), ("new", &new)]);
        assert_eq!((output.code, get_headline(&output)), (code, headline));
    }
}

/// Returns the manifests before and after the ConfigMap `moved` moves from the Kustomization `shop` to `blog`.
fn build_move() -> [Vec<Value>; 2] {
    ["shop", "blog"].map(|owner| {
        let owners = [("a", "shop"), ("b", "blog"), ("moved", owner)];
        owners.map(|(name, owner)| build_named_config_map(name).with_kustomization_owner(owner)).into()
    })
}

#[test]
fn move_is_in_the_plan_and_warns_of_overwrites_only_if_both_owners_list_the_object() {
    let [old, mut new] = build_move();
    let report = run_with_files("-o json", &[("old", &old), ("new", &new)]).parse_json();
    let detail = "from Flux Kustomization flux/shop to Flux Kustomization flux/blog";
    assert_eq!(report["moves"], json!([{"object": "ConfigMap shop/moved", "detail": detail}]));
    report["findings"][0]["message"].expect_str().assert_contains(&format!("ConfigMap shop/moved moves {detail}."));
    new.push(old[2].clone());
    let report = run_with_files("-o json", &[("old", &old), ("new", &new)]).parse_json();
    report["findings"][0]["message"].expect_str().assert_contains("overwrite");
}

#[test]
fn takeover_from_a_helm_release_and_its_resource_is_one_finding() {
    let release = build_helm_release_manifest("web").with_kustomization_owner("shop");
    let config_map = build_named_config_map("a");
    let check_taken = |taken: Value| {
        let files = [
            ("old", &[release.clone()][..]),
            ("new", &[release.clone(), taken.with_kustomization_owner("shop")]),
            ("a/shop/web.yaml", std::slice::from_ref(&config_map)),
            ("b/shop/web.yaml", &[]),
        ];
        run_with_files("-f flux-helmrelease=b --base flux-helmrelease=a -o json", &files)
    };
    let denied = check_taken(config_map.clone());
    assert_eq!(denied.list_findings(), ["deny takeover ConfigMap shop/a"]);
    assert_eq!(check_taken(denied.add_suggested_consent(config_map.clone())).list_findings(), EMPTY);
}

#[test]
fn owner_without_new_manifests_is_emptied_or_a_gap() {
    let resource = [build_kustomization_manifest("shop")];
    let pvc = [build_unbound_pvc("data").with_kustomization_owner("shop")];
    let base = [("old/owner.yaml", &resource[..]), ("old/shop.yaml", &pvc)];
    let check_files = |new: &[(&str, &[Value])]| list_results(&run_with_files("-o json", &[&base, new].concat()));
    assert_eq!(check_files(&[("new/owner.yaml", &resource), ("new/shop.yaml", &[])]), DATA_LOSS_FINDINGS);
    let gap = ["empty-render:Kustomization.kustomize.toolkit.fluxcd.io/flux/shop"];
    assert_eq!(check_files(&[("new/owner.yaml", &resource)]), gap);
    let old = [resource.clone(), pvc.clone()].concat();
    assert_eq!(list_results(&run_with_files("-o json", &[("old", &old), ("new", &resource)])), gap);

    assert_eq!(
        check_files(&[("new/owner.yaml", &[]), ("new/shop.yaml", &pvc)])[0],
        "deny unconfirmed-delete Kustomization flux/shop"
    );

    // The delete of a resource that orphans its objects is no prune.
    let orphaning = resource[0].clone().with_field("spec.deletionPolicy", "Orphan");
    let other = [build_named_config_map("a")];
    let old = [orphaning, pvc[0].clone(), other[0].clone()];
    assert_eq!(list_results(&run_with_files("-o json", &[("old/all.yaml", &old), ("new/all.yaml", &other)])), EMPTY);
}

fn build_application_set(name: &str, generator: Value, preserves_resources: bool) -> Value {
    let template = json!({"metadata": {"name": "{{ .name }}"}, "spec": {"syncPolicy": {"automated": {"prune": true}}}});
    let policy = json!({"preserveResourcesOnDeletion": preserves_resources});
    build_object(&format!("argoproj.io/v1alpha1 ApplicationSet argocd/{name}"))
        .with_spec(json!({"generators": [generator], "template": template, "syncPolicy": policy}))
}

#[test]
fn application_that_fits_several_application_sets_is_a_gap() {
    let remove_shop = |sets: &[Value]| {
        let files = [("old/root.yaml", sets), ("new/root.yaml", sets), ("old/shop.yaml", &[build_unbound_pvc("data")])];
        list_results(&run_with_files("--owner argocd -o json", &files))
    };
    let git = json!({"git": {"directories": [{"path": "apps/*"}]}});
    let [cascading, preserving] =
        [("apps", false), ("infra", true)].map(|(name, preserves)| build_application_set(name, git.clone(), preserves));
    let expected = ["deny data-loss Application argocd/shop", "ambiguous-owner:Application.argoproj.io/argocd/shop"];
    assert_eq!(remove_shop(&[cascading.clone(), preserving.clone()]), expected);
    assert_eq!(remove_shop(&[preserving.clone(), cascading.clone()]), expected);

    let list = build_application_set("apps", json!({"list": {"elements": [{"name": "blog"}]}}), false);
    assert_eq!(remove_shop(&[list, preserving.clone()]), EMPTY);

    let prune_config_map = |sets: &[Value]| {
        let old = [build_named_config_map("a")];
        let files = [("old/root.yaml", sets), ("new/root.yaml", sets), ("old/shop.yaml", &old), ("new/shop.yaml", &[])];
        list_results(&run_with_files("--owner argocd -o json", &files))
    };
    assert_eq!(prune_config_map(&[cascading.clone(), preserving.clone()]), EMPTY);
    let non_pruning = preserving.with_field("spec.template.spec.syncPolicy.automated.prune", false);
    assert_eq!(prune_config_map(&[cascading, non_pruning]), expected[1..]);
}

#[test]
fn object_that_several_owners_render_is_lost_if_any_of_them_removes_it() {
    let pvc = [build_unbound_pvc("data")];
    for (remover, other) in [("a", "b"), ("b", "a")] {
        let [emptied, unchanged] = [remover, other].map(|name| format!("new/{name}.yaml"));
        let files = [("old/a.yaml", &pvc[..]), ("old/b.yaml", &pvc), (&emptied, &[]), (&unchanged, &pvc)];
        assert_eq!(
            list_results(&run_with_files("--owner argocd -o json", &files)),
            [DATA_LOSS_FINDINGS[0], "several-owners:PersistentVolumeClaim/shop/data"]
        );
    }
}

#[test]
fn deleted_custom_resource_is_a_gap_unless_its_effect_is_known() {
    let delete = |object: Value| list_results(&check_shop("-o json", &[object], &[]));
    let gap = ["unknown-custom-resource:Widget.example.com/shop/a"];
    assert_eq!(delete(build_widget("a")), gap);
    assert_eq!(delete(build_object("monitoring.coreos.com/v1 ServiceMonitor shop/a")), EMPTY);

    let with_storage = build_widget("a").with_field("spec.volume.storage", "1Gi");
    assert_eq!(delete(with_storage.clone()), ["deny data-loss Widget shop/a"]);
    let retaining = with_storage.with_field("spec.persistentVolumeClaimRetentionPolicy.whenDeleted", "Retain");
    assert_eq!(delete(retaining.clone()), gap);
    assert_eq!(delete(retaining.with_field("spec.logs.deleteClaim", true)), ["deny data-loss Widget shop/a"]);
}

#[test]
fn base_has_no_finalizers_so_a_presumed_data_kind_is_a_gap() {
    for kind in ["Bucket", "SqlDatabase", "LogicalVolume", "Topic"] {
        let object = build_object(&format!("example.com/v1 {kind} shop/a"));
        let delete = |object: Value| list_results(&check_shop("-o json", &[object], &[]));
        assert_eq!(delete(object.clone()), [format!("unknown-custom-resource:{kind}.example.com/shop/a")]);
        assert_eq!(delete(object.with_finalizer("example.com/delete")), [format!("deny data-loss {kind} shop/a")]);
    }
    let source = build_object("source.toolkit.fluxcd.io/v1 Bucket shop/a");
    assert_eq!(list_results(&check_shop("-o json", &[source], &[])), EMPTY);
}

#[test]
fn base_workloads_with_replicas_count_as_ready_in_a_mass_delete() {
    let new = [build_named_config_map("a")];
    for owner_flags in [SHOP_OWNER_FLAG, "--release shop/web"] {
        let remove_workloads = |kind: &str, spec: Value| {
            let workloads =
                ["a", "b"].map(|name| build_object(&format!("apps/v1 {kind} shop/{name}")).with_spec(spec.clone()));
            let old = [&workloads[..], &new].concat();
            run_with_files(&format!("{owner_flags} -o json"), &[("old", &old), ("new", &new)])
        };
        for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
            let output = remove_workloads(kind, json!({}));
            output.list_findings().concat().assert_contains(&format!("deny mass-delete {kind} shop/a"));
            output.stdout.assert_contains("Each workload that has replicas is ready.");
        }
        assert_eq!(remove_workloads("Deployment", json!({"replicas": 0})).list_findings(), EMPTY);
    }
}

#[test]
fn upgrades_of_several_releases_have_separate_findings() {
    let build_chart = |name: &str| [build_named_config_map(name), build_unbound_pvc(name)];
    let [a, b, c] = ["a", "b", "c"].map(build_chart);
    let files = [
        ("old/shop/a.yaml", &a[..]),
        ("old/shop/b.yaml", &b),
        ("old/shop/c.yaml", &c),
        ("new/shop/a.yaml", &a[..1]),
        ("new/shop/b.yaml", &b[1..]),
        ("new/shop/c.yaml", &c[..1]),
    ];
    assert_eq!(
        list_results(&run_with_files("--owner helm -o json", &files)),
        ["deny data-loss PersistentVolumeClaim shop/a", "deny data-loss PersistentVolumeClaim shop/c"]
    );
}

#[test]
fn stored_custom_resource_is_a_gap_only_with_a_finalizer() {
    let delete = |object: Value| {
        let dump = serialize_list(&[object, build_bound_pvc("shop/other")]);
        let mut gaps = run_plugin("check --delete widget/a -n shop --against - -o json", &[("-", &dump)]).list_gaps();
        // The dump is partial.
        gaps.retain(|name| !name.starts_with("lookup-failed"));
        gaps
    };
    assert_eq!(delete(build_widget("a")), EMPTY);
    let gap = ["unknown-custom-resource:Widget.example.com/shop/a"];
    assert_eq!(delete(build_widget("a").with_finalizer("example.com/clean-up")), gap);
}

#[test]
fn crossplane_definition_deletes_the_objects_of_its_kinds() {
    let definition = build_object("apiextensions.crossplane.io/v1 CompositeResourceDefinition xwidgets.example.com");
    let definition = definition.with_kustomization_owner("shop").with_spec(json!({
        "group": "example.com",
        "names": {"kind": "XWidget", "plural": "xwidgets"},
        "claimNames": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": true, "referenceable": true}],
    }));
    let remove_definition = |other: Value| {
        let new =
            [build_named_config_map("a").with_kustomization_owner("shop"), other.with_kustomization_owner("blog")];
        let old = [&new[..], std::slice::from_ref(&definition)].concat();
        run_with_files("-o json", &[("old", &old), ("new", &new)]).list_findings()
    };
    let denial = ["deny shared-delete CompositeResourceDefinition xwidgets.example.com"];
    assert_eq!(remove_definition(build_widget("a")), denial);
    assert_eq!(remove_definition(build_object("example.com/v1 XWidget a")), denial);
    assert_eq!(remove_definition(build_named_config_map("b")), EMPTY);
}

#[test]
fn unresolved_variable_is_a_gap_and_no_denial() {
    let pvc = build_unbound_pvc("data").with_field("spec.storageClassName", "fast");
    let gap = ["unresolved-variable:PersistentVolumeClaim/shop/data"];
    for path in ["spec.storageClassName", "spec.resources.requests.storage"] {
        let [old, new] = [[pvc.clone()], [pvc.clone().with_field(path, "${VALUE}")]];
        assert_eq!(list_results(&check_shop("-o json", &old, &new)), gap);
    }
    let literal_change = pvc.clone().with_spec(json!({"storageClassName": "slow", "volumeName": "${VALUE}"}));
    assert_eq!(
        list_results(&check_shop("-o json", std::slice::from_ref(&pvc), &[literal_change])),
        ["deny fixed-field PersistentVolumeClaim shop/data"]
    );

    let rename =
        |name: &str| list_results(&check_shop("-o json", std::slice::from_ref(&pvc), &[pvc.clone().with_name(name)]));
    assert_eq!(rename("${NAME}"), ["unresolved-variable:PersistentVolumeClaim/shop/${NAME}"]);
    assert_eq!(rename("${NAME}-logs")[0], DATA_LOSS_FINDINGS[0]);

    let [old, new] = ["shop", "${NAMESPACE}"].map(|namespace| {
        [build_helm_release_manifest("web").with_spec(json!({"releaseName": "web", "targetNamespace": namespace}))]
    });
    assert_eq!(
        list_results(&check_shop("-o json", &old, &new)),
        ["unresolved-variable:HelmRelease.helm.toolkit.fluxcd.io/shop/web"]
    );
}

#[test]
fn changed_value_of_a_variable_is_a_gap_for_the_manifests_that_use_it() {
    let build_manifests = |data: Value| {
        let sources = json!([{"kind": "ConfigMap", "name": "variables"}]);
        let manifests = [
            build_kustomization_manifest("shop").with_field("spec.postBuild.substituteFrom", sources),
            build_object("v1 ConfigMap flux/variables").with_field("data", data),
            build_unbound_pvc("data").with_field("spec.storageClassName", "${CLASS:=fast}"),
        ];
        manifests.map(|manifest| manifest.with_kustomization_owner("shop"))
    };
    let old = build_manifests(json!({"CLASS": "fast"}));
    let change_to = |data: Value| list_results(&check_shop("-o json", &old, &build_manifests(data)));
    assert_eq!(change_to(json!({"CLASS": "slow"})), ["unresolved-variable:PersistentVolumeClaim/shop/data"]);
    assert_eq!(change_to(json!({"CLASS": "fast", "CLASS_B": "slow"})), EMPTY);
}

#[test]
fn denial_names_an_expired_consent_and_markdown_shows_how_to_keep_the_data() {
    let resource = build_kustomization_manifest("shop");
    let consent = "PersistentVolumeClaim/shop/data -> deleted until 2020-02-03";
    let new = [resource.clone().with_annotation(HAND_OVER, consent)];
    let output = check_shop("-o markdown", &[resource, build_unbound_pvc("data")], &new);
    let (keep, rest) = output.stdout.split_once("kustomize.toolkit.fluxcd.io/prune=disabled").unwrap();
    keep.assert_contains("expired on 2020-02-03");
    rest.assert_contains("\nownership-guard/hand-over: ");
}

#[test]
fn plan_lists_replacements_and_destructive_updates_with_and_without_consent() {
    let resource = build_kustomization_manifest("shop").with_field("spec.force", true);
    let [old, new] = [("a", "LoadBalancer"), ("b", "ClusterIP")].map(|(label, service_type)| {
        [
            build_web_service().with_field("spec.type", service_type),
            build_object("apps/v1 Deployment shop/web").with_field("spec.selector.matchLabels.app", label),
            resource.clone(),
        ]
    });
    let denied = check_shop("-o json", &old, &new);
    let report = denied.parse_json();
    assert_eq!(report["replaces"][0]["object"], "Deployment shop/web");
    assert_eq!(report["destructiveUpdates"][0]["object"], "Service shop/web");

    let mut consented = new.clone();
    consented[0] = denied.add_suggested_consent(new[0].clone());
    let passed = check_shop("", &old, &consented);
    assert_eq!(passed.code, 0, "{}", passed.stdout);
    passed
        .stdout
        .assert_contains("Destructive updates\n  Service shop/web: allowed by Service/shop/web -> changed until");
}

#[test]
fn duplicate_key_is_an_error_in_the_identity_and_otherwise_a_gap() {
    const VALID: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";
    let check_text = |old: &str, new: &str| {
        let files = [("old", old.as_bytes()), ("new", new.as_bytes())];
        run_plugin(&format!("check -f new --base old {SHOP_OWNER_FLAG} -o json"), &files)
    };
    let json = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "name": "b"}}"#;
    for two_names in [&format!("{VALID}  name: b\n"), json] {
        check_text(VALID, two_names)
            .expect_error()
            .assert_contains("new: line 1: the object has the duplicate key metadata.name");
        assert_eq!(check_text(two_names, VALID).code, 0);
    }
    let output = check_text(VALID, &format!("{VALID}data: {{mode: a, mode: b}}\n"));
    assert_eq!(output.list_gaps(), ["duplicate-key:ConfigMap/default/a"]);
    output.stdout.assert_contains("data.mode");
    for data in ["{mode: a, mode: a}", "{<<: {mode: a}, mode: b}", "{mode: b, <<: {mode: a}}"] {
        assert_eq!(check_text(VALID, &format!("{VALID}data: {data}\n")).list_gaps(), EMPTY, "{data}");
    }
}

#[test]
fn file_without_manifests_is_skipped_in_a_directory() {
    let manifests = serialize_list(&[build_named_config_map("a")]);
    let check_with_file = |flags: &str, content: &str| {
        let files = [("old/a.yaml", &*manifests), ("new/a.yaml", &manifests), ("new/b.yaml", content.as_bytes())];
        run_plugin(&format!("check -f new --base old --strict -o json {flags}"), &files)
    };
    for content in ["replicas: 2", "kind: Deployment", "apiVersion: v2\nname: chart", "- {op: remove, path: /spec}"] {
        let output = check_with_file("", content);
        assert_eq!((output.code, &output.parse_json()["skippedFiles"]), (0, &json!(["new/b.yaml"])));
    }
    check_with_file("", "apiVersion: v1\nmetadata: {name: b}").expect_error().assert_contains("has no kind");
    check_with_file("--owner argocd", "Error: no chart").expect_error().assert_contains("to exclude the file");
}

#[test]
fn empty_settings_file_is_an_error() {
    let scan = |settings: &str| {
        run_plugin("scan -f - --settings settings", &[("-", &serialize_list(&[])), ("settings", settings.as_bytes())])
    };
    for settings in ["", "# nothing\n", "---\n"] {
        assert_eq!(scan(settings).expect_error(), "settings: the settings file is empty; for the defaults, write {}");
    }
    assert_eq!(scan("{}").code, 0);
}
