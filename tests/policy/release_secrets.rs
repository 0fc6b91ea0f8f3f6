use serde_json::{Value, json};

use crate::support::*;

/// Returns the creation of the release Secret that installs release `two` in a cluster that has `stored`.
fn build_install(manifest: &str, stored: Value) -> Case {
    build_create(build_release_secret("two", 1, "pending-install", manifest))
        .with_cluster([stored, build_web_release_secret("one", 1, "deployed")])
}

fn build_conflicting_install() -> Case {
    build_install(&build_config_map_manifest(["web"]), build_config_map().with_helm_owner("one"))
}

#[test]
fn release_secret_is_denied_for_an_object_of_another_tool() {
    let outcome =
        build_install(&build_config_map_manifest(["web"]), build_config_map().with_argocd_owner("app")).evaluate();
    assert_eq!(outcome.list_hand_over_values(), ["argocd:app -> helm:shop/two"]);
}

#[test]
fn helm_controller_is_denied_at_the_release_secret() {
    let flux = build_conflicting_install()
        .with_user("system:serviceaccount:flux-system:helm-controller")
        .with_field_manager("helm-controller");
    flux.assert_verdict("deny takeover");
}

#[test]
fn metadata_in_the_manifest_is_evaluated() {
    let get_verdict = |metadata: &str| {
        let manifest = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: web, {metadata}}}");
        build_install(&manifest, build_config_map().with_helm_owner("one")).get_verdict()
    };
    assert_eq!(get_verdict("annotations: {ownership-guard/hand-over: helm:shop/one -> helm:shop/two}"), "accept");
    assert_eq!(get_verdict("annotations: {helm.sh/hook: pre-install}"), "accept");
    assert_eq!(get_verdict("namespace: elsewhere"), "accept");
    assert_eq!(get_verdict("namespace: shop"), "deny takeover");
}

#[test]
fn settings_apply_to_each_listed_object() {
    for settings in [
        json!({"exempt": {"kinds": ["ConfigMap"]}}),
        json!({"exempt": {"fieldManagers": ["helm"]}}),
        json!({"handOvers": ["helm:shop/one -> helm:*"]}),
        json!({"overrides": [{"match": {"kinds": ["ConfigMap"]}, "rules": {"takeover": "off"}}]}),
    ] {
        build_conflicting_install().with_settings(settings).assert_verdict("accept");
    }
    let rules = json!({"takeover": "off", "crd-downgrade": "off", "destructive-update": "off"});
    let disabled = build_conflicting_install().with_settings(json!({"rules": rules}));
    assert_eq!(disabled.evaluate().lookups, []);
    let reenabled = json!({"overrides": [{"match": {"kinds": ["ConfigMap"]}, "rules": {"takeover": "warn"}}]});
    disabled.with_settings(reenabled).assert_verdict("warn takeover");
}

#[test]
fn secret_that_starts_no_helm_operation_causes_no_lookup() {
    let pending = build_conflicting_install().request["object"].clone();
    let restored = json!({}).with_label("velero.io/restore-name", "nightly").with_label("createdAt", "1700000000");
    for write in [
        build_conflicting_install().with_request(json!({"object": {"type": "Opaque"}})),
        build_conflicting_install().with_request(json!({"object": restored})),
        build_conflicting_install().with_request(json!({"operation": "UPDATE", "oldObject": pending})),
    ] {
        assert_eq!(Case { now: Some("2026-07-01T12:00:00Z".into()), ..write }.evaluate().lookups, []);
    }
}

#[test]
fn inherited_restore_label_changes_no_verdict_on_a_release_secret() {
    let mut denied_count = 0;
    for case in testkit::cases::load_all() {
        if case.request["operation"] != "CREATE" || case.request["object"]["type"] != "helm.sh/release.v1" {
            continue;
        }
        let labels = json!({})
            .with_label("velero.io/restore-name", "nightly")
            .with_label("createdAt", case.get_unix_time().to_string());
        assert_eq!(
            case.clone().with_request(json!({"object": labels})).get_verdict(),
            case.get_verdict(),
            "{}",
            case.name
        );
        denied_count += usize::from(case.evaluate().is_denied());
    }
    assert!(denied_count > 10, "{denied_count}");
}

#[test]
fn terminating_object_can_be_adopted() {
    let terminating =
        build_config_map().with_helm_owner("one").with_metadata(json!({"deletionTimestamp": "2026-01-01T00:00:00Z"}));
    build_install(&build_config_map_manifest(["web"]), terminating).assert_verdict("accept");
}

#[test]
fn failed_lookup_of_the_owner_warns_and_a_missing_grant_still_denies() {
    build_conflicting_install().evaluate_with_kind_interceptor("Secret", fail_lookup).assert_verdict("warn takeover");
    // Without the grant, the object's update would certainly be denied, and Helm's cleanup would then delete the object.
    build_conflicting_install().evaluate_with_kind_interceptor("Secret", deny_lookup).assert_verdict("deny takeover");
}

#[test]
fn kinds_that_are_not_granted_use_up_no_lookups() {
    let things = build_manifest("example.com/v1 Thing", (0..300).map(|index| format!("t{index}")));
    let write =
        build_install(&(things + &build_config_map_manifest(["web"])), build_config_map().with_helm_owner("one"));
    let outcome = write.evaluate_with_kind_interceptor("Thing", deny_lookup);
    outcome.assert_verdict("deny takeover");
    outcome.message().assert_contains("could not be evaluated: 300. Do not retry with --atomic");
    assert!(outcome.message().ends_with(
        "helm get manifest -n shop -- one | kubectl annotate -n shop -f - --overwrite \
         ownership-guard/hand-over='helm:shop/one -> helm:shop/two'"
    ));
    assert_eq!(outcome.get_audit_annotation("unchecked"), "300 of the manifest's 301 objects");
    assert_eq!(outcome.lookups.iter().filter(|query| query.kind() == "Thing").count(), 1);
}

#[test]
fn large_upgrade_is_checked_completely_with_one_list_per_kind() {
    let old_manifest = build_config_map_manifest((0..499).map(|index| format!("old-{index}")));
    let new_manifest = old_manifest.clone() + &build_config_map_manifest(["web"]);
    let history = [
        build_release_secret("two", 1, "deployed", &old_manifest),
        build_release_secret("two", 2, "failed", &new_manifest),
        build_web_release_secret("one", 1, "deployed"),
    ];
    let upgrade = build_create(build_release_secret("two", 3, "pending-upgrade", &new_manifest));
    let outcome =
        upgrade.with_cluster(history.into_iter().chain([build_config_map().with_helm_owner("one")])).evaluate();
    outcome.assert_verdict("deny takeover");
    assert!(outcome.lookups.len() <= 20, "{:?}", outcome.lookups);
    assert_eq!(outcome.get_audit_annotation("unchecked"), "");
}

#[test]
fn install_of_700_objects_is_denied_if_only_later_ones_have_another_owner() {
    let names = |from| (from..=700).map(|index| format!("map-{index}"));
    let foreign_objects = names(201).map(|name| build_config_map().with_name(&name).with_helm_owner("one"));
    let cluster =
        foreign_objects.chain([build_release_secret("one", 1, "deployed", &build_config_map_manifest(names(201)))]);
    let outcome = build_create(build_release_secret("two", 1, "pending-install", &build_config_map_manifest(names(1))))
        .with_cluster(cluster)
        .evaluate();
    assert_eq!((&*outcome.get_verdict(), outcome.get_audit_annotation("unchecked")), ("deny takeover", ""));
    assert!(outcome.message().len() < 1000 && outcome.message().contains("helm get manifest"), "{}", outcome.message());
    assert!(outcome.lookups.len() <= 20, "{:?}", outcome.lookups);
}

#[test]
fn diagnostics_with_one_cause_are_merged_and_share_a_command() {
    let names: Vec<String> = (0..8).map(|index| format!("c{index}")).collect();
    let stored = names.iter().map(|name| build_config_map().with_name(name).with_helm_owner("one"));
    let write = build_create(build_release_secret("two", 1, "pending-install", &build_config_map_manifest(&names)));
    let outcome = write
        .with_cluster(stored.chain([build_release_secret("one", 1, "deployed", &build_config_map_manifest(&names))]))
        .evaluate();
    assert_eq!(
        outcome.message(),
        "[takeover] ConfigMap shop/c0 belongs to Helm release shop/one; this release would transfer it to Helm release shop/two.\n\
         The same applies to ConfigMap shop/c1, ConfigMap shop/c2, ConfigMap shop/c3, ConfigMap shop/c4, ConfigMap shop/c5 and 2 more.\n\
         To transfer ConfigMap shop/c0, ConfigMap shop/c1 and 6 more to helm:shop/two: kubectl annotate configmap/c0 configmap/c1 configmap/c2 configmap/c3 configmap/c4 configmap/c5 \
         configmap/c6 configmap/c7 -n shop --overwrite ownership-guard/hand-over='helm:shop/one -> helm:shop/two'"
    );
    assert_eq!(
        outcome.warnings(),
        [
            "[takeover] Not allowed: ConfigMap shop/c0 is transferred from helm:shop/one to helm:shop/two; the same applies to 7 other objects",
            "[takeover] To transfer it to helm:shop/two, annotate it: ownership-guard/hand-over='helm:shop/one -> helm:shop/two'",
        ]
    );
}

#[test]
fn diagnostics_above_the_output_limit_are_counted() {
    let names: Vec<String> = (0..12).map(|index| format!("c{index}")).collect();
    let stored = names.iter().flat_map(|name| {
        [
            build_config_map().with_name(name).with_helm_owner(name),
            build_release_secret(name, 1, "deployed", &build_config_map_manifest([name])),
        ]
    });
    let outcome = build_create(build_release_secret("two", 1, "pending-install", &build_config_map_manifest(&names)))
        .with_cluster(stored)
        .evaluate();
    assert!(outcome.list_hand_over_values().len() == 10, "{}", outcome.message());
    let last_line = outcome.message().lines().last().unwrap();
    let unlisted = last_line.strip_suffix(". Rules: [takeover].").unwrap();
    assert!(unlisted.starts_with("And 2 more findings, such as: ConfigMap shop/c"), "{unlisted}");
    assert_eq!(outcome.warnings().last(), Some(&&*format!("[takeover] {unlisted}")));
}

#[test]
fn every_release_encoding_that_helm_supports_is_decoded() {
    let content = json!({"name": "two", "namespace": "shop", "manifest": build_config_map_manifest(["web"])})
        .to_string()
        .into_bytes();
    let plain = compress_gzip(&content);
    let with_header_fields =
        [&[0x1f, 0x8b, 8, 30, 0, 0, 0, 0, 0, 3][..], b"\x02\x00xyname\0comment\0cc", &plain[10..]].concat();
    for stored in [content, with_header_fields] {
        let write = build_conflicting_install()
            .with_request(json!({"object": build_release_secret_from_bytes("two", 1, "pending-install", &stored)}));
        write.assert_verdict("deny takeover");
    }
}

#[test]
fn corrupt_release_secret_is_accepted_as_unchecked() {
    let compressed = compress_gzip(
        json!({"name": "two", "namespace": "shop", "manifest": CANARY.repeat(50)}).to_string().as_bytes(),
    );
    let wrong_size = [&compressed[..compressed.len() - 4], &[9, 0, 0, 0]].concat();
    for stored in [&b""[..], b"\x1f\x8b\x08", &wrong_size, &compress_gzip(b"[1]"), &compress_gzip(CANARY.as_bytes())] {
        let outcome = build_create(build_release_secret_from_bytes("two", 1, "pending-install", stored))
            .with_cluster([])
            .evaluate();
        assert_eq!(
            (&*outcome.get_verdict(), outcome.get_audit_annotation("unchecked")),
            ("accept", "the release Secret cannot be decoded")
        );
    }
}
