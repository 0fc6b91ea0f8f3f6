use crate::*;

fn run_scan(flags: &str, settings: &str, objects: &[Value]) -> CommandOutput {
    let files = [
        ("dump", &*serialize_list(objects)),
        ("settings", if settings.is_empty() { b"{}" } else { settings.as_bytes() }),
    ];
    run_plugin(&format!("scan -f dump -o json --settings settings {flags}"), &files)
}

fn scan_objects(objects: &[Value]) -> Vec<String> {
    run_scan("", "", objects).list_findings()
}

#[test]
fn whole_dump_is_scanned_unless_a_namespace_is_given() {
    let scan = |flags: &str| run_plugin(&format!("scan -f - -o json {flags}"), &[("-", CLUSTER_DUMP.as_bytes())]);
    let both =
        ["warn helm-markers-missing ServiceAccount shop/sampler-alloy", "deny owner-not-found ConfigMap store/copied"];
    assert_eq!(scan("").list_findings(), both);
    assert_eq!(scan("-n shop").list_findings(), both[..1]);
    scan("-n shpo").stderr.assert_contains("no objects were found in namespace shpo");
}

#[test]
fn kind_that_a_dump_lacks_is_unknown() {
    let child = build_object("v1 Pod shop/web").with_controller("apps/v1 ReplicaSet web");
    let alone = run_scan("", "", std::slice::from_ref(&child));
    assert_eq!(alone.list_findings(), EMPTY);
    assert_eq!(alone.stderr, "note: not in the dump, so not evaluated: ReplicaSet.apps\n");
    assert_eq!(scan_objects(&[child.clone(), build_object("apps/v1 ReplicaSet shop/web")]), EMPTY);
    assert_eq!(
        scan_objects(&[child, build_object("apps/v1 ReplicaSet shop/other")]),
        ["deny owner-not-found Pod shop/web"]
    );
}

#[test]
fn dump_with_only_release_secrets_does_not_prove_other_secrets_absent() {
    let mut dump =
        vec![build_web_service().with_controller("v1 Secret key"), build_release_secret_for("one", 1, "deployed", &[])];
    assert_eq!(scan_objects(&dump), EMPTY);
    dump.push(build_object("v1 Secret shop/other"));
    assert_eq!(scan_objects(&dump), ["deny owner-not-found Service shop/web"]);
}

#[test]
fn crd_in_a_dump_provides_scope_and_versions() {
    let dump = [
        build_established_crd("Widget", "example.com", "Namespaced"),
        build_object("v1 PersistentVolume disk").with_controller("example.com/v1 Widget w"),
        build_named_config_map("old").with_controller("example.com/v1beta1 Widget w"),
        build_named_config_map("unknown").with_controller("example.com/v1 Widget w"),
        build_named_config_map("aggregated").with_controller("example.org/v1 Gadget g"),
    ];
    assert_eq!(
        scan_objects(&dump),
        ["warn owner-scope PersistentVolume disk", "warn owner-kind-unserved ConfigMap shop/old"]
    );
}

#[test]
fn release_is_absent_only_if_the_dump_would_include_its_release_secret() {
    let contested = build_web_service().with_helm_owner("one").with_argocd_owner("app");
    let expected = ["deny takeover Service shop/web"];
    assert_eq!(scan_objects(&[contested.clone(), build_object("v1 Secret shop/password")]), expected);
    assert_eq!(scan_objects(&[contested.clone(), build_release_secret_for("other", 1, "deployed", &[])]), EMPTY);
    let elsewhere = contested.with_annotation("meta.helm.sh/release-namespace", "platform");
    assert_eq!(scan_objects(&[elsewhere, build_release_secret_for("other", 1, "deployed", &[])]), expected);
}

#[test]
fn only_a_deployed_or_failed_manifest_counts() {
    let get_findings = |history: &[(&str, bool)]| {
        let mut dump = vec![
            build_web_service().with_helm_owner("one"),
            build_release_secret_for("one", 1, "deployed", &[build_web_service()]),
        ];
        for (revision, (status, lists_service)) in (1..).zip(history) {
            dump.push(build_release_secret_for(
                "two",
                revision,
                status,
                &[build_web_service()][..usize::from(*lists_service)],
            ));
        }
        scan_objects(&dump)
    };
    let takeover = ["deny takeover Service shop/web"];
    assert_eq!(get_findings(&[("deployed", true)]), takeover);
    assert_eq!(get_findings(&[("deployed", true), ("failed", false)]), takeover);
    assert_eq!(get_findings(&[("superseded", true), ("deployed", false)]), EMPTY);
    assert_eq!(get_findings(&[("deployed", false), ("failed", true)]), ["warn takeover Service shop/web"]);
    assert_eq!(get_findings(&[("deployed", true), ("pending-upgrade", false)]), EMPTY);
    assert_eq!(get_findings(&[("uninstalling", true)]), ["warn release-stuck Secret shop/sh.helm.release.v1.two.v1"]);
    for status in ["uninstalled", "pending-install"] {
        assert_eq!(get_findings(&[(status, true)]), EMPTY, "{status}");
    }
}

#[test]
fn object_of_another_owner_in_a_failed_release_is_reported() {
    let deployment = || build_object("apps/v1 Deployment shop/web");
    let build_dump = |stored: Value, entry: Value| {
        [
            stored,
            build_release_secret_for("one", 1, "deployed", &[deployment()]),
            build_release_secret_for("two", 1, "failed", &[entry]),
        ]
    };
    let dump = build_dump(deployment().with_helm_owner("one"), deployment());
    let explained = run_plugin("explain deploy/web --against dump -o json", &[("dump", &serialize_list(&dump))]);
    for output in [run_scan("", "", &dump), explained] {
        assert_eq!(output.list_findings(), ["warn takeover Deployment shop/web"]);
        let finding = &output.parse_json()["findings"][0];
        finding["message"].expect_str().assert_contains("failed revision 1 of Helm release shop/two");
        assert!(finding["waysOut"][0]["command"].expect_str().starts_with("kubectl delete secret"));
    }
    assert_eq!(
        scan_objects(&build_dump(deployment().with_helm_owner("one"), deployment().with_helm_keep_policy())),
        EMPTY
    );
    let own_objects =
        [deployment().with_helm_owner("two"), build_release_secret_for("two", 1, "failed", &[deployment()])];
    assert_eq!(scan_objects(&own_objects), EMPTY);
}

#[test]
fn two_manifests_collide_on_a_cluster_scoped_custom_object() {
    let issuer = || build_object("example.com/v1 Issuer main");
    let mut dump = vec![issuer().with_helm_owner("one"), build_release_secret_for("one", 1, "deployed", &[issuer()])];
    assert_eq!(scan_objects(&dump), EMPTY);
    dump.push(build_release_secret_for("two", 1, "deployed", &[issuer()]));
    assert_eq!(run_scan("-n shop", "", &dump).list_findings(), ["deny takeover Issuer main"]);
}

#[test]
fn hand_over_is_a_warning_while_the_old_release_lists_the_object() {
    let moved = build_web_service().with_helm_owner("two").with_annotation(HAND_OVER, "helm:shop/one -> helm:shop/two");
    let dump = [
        moved,
        build_release_secret_for("one", 1, "deployed", &[build_web_service()]),
        build_release_secret_for("two", 1, "deployed", &[build_web_service()]),
    ];
    assert_eq!(scan_objects(&dump), ["warn takeover Service shop/web"]);
}

#[test]
fn missing_markers_are_one_finding_with_a_fix() {
    let listed = || build_release_secret_for("one", 1, "deployed", &[build_web_service()]);
    let missing = ["warn helm-markers-missing Service shop/web"];
    let partial = build_web_service().with_helm_owner("one").with_annotation("meta.helm.sh/release-namespace", "");
    let stripped = ["deny helm-markers-removed Service shop/web"];
    assert_eq!(scan_objects(std::slice::from_ref(&partial)), stripped);
    for (stored, expected) in
        [(build_web_service(), missing), (partial, stripped), (build_web_service().with_helm_owner("gone"), missing)]
    {
        let output = run_scan("", "", &[stored, listed()]);
        assert_eq!(output.list_findings(), expected);
        assert!(
            output.parse_json()["findings"][0]["fix"].expect_str().starts_with("kubectl patch service/web -n shop ")
        );
        assert!(!output.stdout.contains(CANARY));
    }
    assert_eq!(
        scan_objects(&[build_web_service().with_field("metadata.deletionTimestamp", "2026-01-01T00:00:00Z"), listed()]),
        EMPTY
    );
    assert_eq!(
        scan_objects(&[build_web_service().with_annotation(HAND_OVER, "helm:shop/one -> none"), listed()]),
        EMPTY
    );
    assert_eq!(
        scan_objects(&[
            build_web_service(),
            build_release_secret_for(
                "one",
                1,
                "deployed",
                &[build_web_service().with_annotation("helm.sh/hook", "test")]
            )
        ]),
        EMPTY
    );
}

#[test]
fn settings_apply_to_manifest_comparisons() {
    let dump = [build_web_service(), build_release_secret_for("one", 1, "deployed", &[build_web_service()])];
    let get_findings = |settings: &str| run_scan("", settings, &dump).list_findings();
    let denied = ["deny helm-markers-missing Service shop/web"];
    assert_eq!(get_findings("rules: {helm-markers-missing: deny}"), denied);
    assert_eq!(
        get_findings("kind: ClusterAdmissionPolicy\nspec: {settings: {rules: {helm-markers-missing: deny}}}"),
        denied
    );
    assert_eq!(get_findings("rules: {helm-markers-missing: off}"), EMPTY);
    assert_eq!(get_findings("exempt: {namespaces: [sh*]}"), EMPTY);
    assert_eq!(get_findings("overrides: [{match: {kinds: [Service]}, rules: {helm-markers-missing: 'off'}}]"), EMPTY);
    run_scan("", "rules: {takover: warn}", &dump).expect_error().assert_contains("takeover");
}

#[test]
fn unreadable_release_secret_is_reported() {
    let corrupt_secret = build_release_secret_for("one", 1, "deployed", &[]).with_field("data.release", CANARY);
    let output = run_scan("", "", &[corrupt_secret]);
    assert_eq!(output.stderr, "note: release Secrets that cannot be fully decoded: shop/sh.helm.release.v1.one.v1\n");
}

#[test]
fn release_resources_collide_only_on_one_cluster() {
    let flux = |name: &str, spec: Value| {
        build_object(&format!("helm.toolkit.fluxcd.io/v2 HelmRelease {name}")).with_field("spec", spec)
    };
    let pinned = json!({"releaseName": "web", "targetNamespace": "shop"});
    let remote = pinned.clone().with_field("kubeConfig.secretRef.name", "edge");
    let first = flux("shop/web", json!({}));
    let shared = ["deny release-shared HelmRelease flux/site"];
    assert_eq!(scan_objects(&[first.clone(), flux("flux/site", pinned.clone())]), shared);
    assert_eq!(
        scan_objects(&[flux("flux/site", pinned), build_object("helm.cattle.io/v1 HelmChart shop/web")]),
        shared
    );
    assert_eq!(scan_objects(&[first.clone(), flux("store/web", json!({}))]), EMPTY);
    assert_eq!(scan_objects(&[first.clone(), flux("flux/site", remote.clone())]), EMPTY);
    assert_eq!(scan_objects(&[flux("a/site", remote.clone()), flux("b/site", remote)]), EMPTY);
    let rendered = json!({"destination": {"name": "in-cluster", "namespace": "shop"}, "source": {"chart": "web"}});
    assert_eq!(
        scan_objects(&[
            first,
            build_object("argoproj.io/v1alpha1 Application argocd/web").with_field("spec", rendered)
        ]),
        EMPTY
    );
}

#[test]
fn release_with_an_old_unfinished_operation_is_stuck() {
    let get_findings = |status: &str, modified_at: &str| {
        scan_objects(&[build_release_secret_for("one", 1, status, &[]).with_label("modifiedAt", modified_at)])
    };
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs().to_string();
    for status in ["uninstalling", "pending-install", "pending-upgrade", "pending-rollback"] {
        assert_eq!(get_findings(status, "1"), ["warn release-stuck Secret shop/sh.helm.release.v1.one.v1"], "{status}");
        assert_eq!(get_findings(status, &now), EMPTY, "{status}");
    }
    assert_eq!(get_findings("deployed", "1"), EMPTY);
}

#[test]
fn object_that_a_deployed_release_lacks_is_missing() {
    let (missing_service, job) = (build_object("v1 Service shop/gone"), build_object("batch/v1 Job shop/done"));
    let others = [build_web_service().with_helm_owner("one"), build_object("batch/v1 Job shop/other")];
    let dump = [
        &others[..],
        &[build_release_secret_for(
            "one",
            1,
            "deployed",
            &[build_web_service(), missing_service, job, build_named_config_map("undumped")],
        )],
    ]
    .concat();
    assert_eq!(scan_objects(&dump), ["warn object-missing Service shop/gone"]);
    assert_eq!(run_scan("", "", &dump).parse_json()["findings"][0]["owners"], json!(["helm:shop/one"]));
    assert_eq!(
        run_scan("", "rules: {object-missing: deny}", &dump).list_findings(),
        ["deny object-missing Service shop/gone"]
    );
    assert_eq!(run_scan("", "rules: {object-missing: off}", &dump).list_findings(), EMPTY);
    assert_eq!(run_scan("", "exempt: {namespaces: [shop]}", &dump).list_findings(), EMPTY);
    assert!(
        run_scan("", "rules: {leftover: maybe}", &dump)
            .expect_error()
            .ends_with("rules.leftover: expected deny, warn or off")
    );
}

#[test]
fn object_of_an_absent_release_is_a_leftover_unless_retained_on_purpose() {
    let get_findings =
        |leftover: Value| scan_objects(&[leftover, build_release_secret_for("other", 1, "deployed", &[])]);
    assert_eq!(get_findings(build_web_service().with_helm_owner("one")), ["warn leftover Service shop/web"]);
    assert_eq!(get_findings(build_web_service().with_helm_owner("one").with_helm_keep_policy()), EMPTY);
    assert_eq!(
        get_findings(build_web_service().with_helm_owner("one").with_annotation(HAND_OVER, "helm:shop/one -> none")),
        EMPTY
    );
    assert_eq!(
        scan_objects(&[build_web_service().with_helm_owner("one")]),
        EMPTY,
        "a dump without release Secrets does not prove the release absent"
    );
}

#[test]
fn move_to_argo_cd_is_unfinished_while_the_release_lists_the_object() {
    let moved = build_web_service()
        .with_helm_owner("one")
        .with_argocd_owner("app")
        .with_annotation(HAND_OVER, "helm:shop/one -> argocd:app");
    assert_eq!(
        scan_objects(&[moved.clone(), build_release_secret_for("one", 1, "deployed", &[build_web_service()])]),
        ["warn takeover Service shop/web"]
    );
    assert_eq!(scan_objects(&[moved, build_release_secret_for("other", 1, "deployed", &[])]), EMPTY);
}

#[test]
fn expired_invalid_or_long_running_consent_is_reported() {
    let build_consented_volume = |name: &str, expiry: &str| {
        let consent = format!("Namespace/shop -> deleted until {expiry}");
        build_object(&format!("v1 PersistentVolume {name}"))
            .with_field("metadata.annotations.ownership-guard/hand-over", consent)
    };
    let dump = serialize_list(&[
        build_consented_volume("a", "2020-01-31"),
        build_consented_volume("b", "soon"),
        build_consented_volume("c", "2999-01-31"),
    ]);
    let printed = run_plugin("scan -f dump", &[("dump", &dump)]).stdout;
    printed.assert_contains("on PersistentVolume a to delete Namespace/shop expired on 2020-01-31.");
    printed.assert_contains("on PersistentVolume b to delete Namespace/shop lacks a readable date");
    assert!(printed.ends_with("3 findings in 3 objects: 0 deny, 3 warn.\n"), "{printed}");
}
