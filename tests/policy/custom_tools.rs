//! Fictional tools that are defined only in the settings.

use ownership_guard::{MarkerKey, Settings};
use serde_json::{Value, json};
use testkit::cases;

use crate::support::*;

fn add_acme_label(object: Value, stack: &str) -> Value {
    object.with_label("acme.example/stack", stack)
}

fn configure_acme(write: Case, overrides: Value) -> Case {
    let definition =
        parse_yaml(r#"{tool: acme, title: Acme stack, identity: "{metadata.namespace}/{label:acme.example/stack}"}"#);
    write.with_settings(json!({"owners": [definition.with_patch(overrides)]}))
}

#[test]
fn custom_tool_supports_takeovers_layering_and_hand_overs() {
    let takeover = build_update(add_acme_label(build_config_map(), "a"), add_acme_label(build_config_map(), "b"));
    takeover.assert_verdict("accept");
    let takeover = configure_acme(takeover, json!({}));
    takeover
        .evaluate()
        .message()
        .assert_contains("belongs to Acme stack shop/a; this update transfers it to Acme stack shop/b.");
    takeover.with_hand_over("acme:shop/a -> acme:shop/b").assert_verdict("accept");

    let joins_helm = build_update(
        build_config_map().with_helm_owner("one"),
        add_acme_label(build_config_map().with_helm_owner("one"), "a"),
    );
    configure_acme(joins_helm.clone(), json!({})).assert_verdict("deny takeover");
    configure_acme(joins_helm, json!({"layersWith": ["helm"]})).assert_verdict("accept");
}

#[test]
fn custom_tool_claim_is_stale_if_its_resource_is_absent() {
    let resource = json!({"resource": {"apiVersion": "acme.example/v1", "kind": "Stack"}});
    let takeover = configure_acme(
        build_update(add_acme_label(build_config_map(), "a"), add_acme_label(build_config_map(), "b")),
        resource,
    );
    let build_stack = |name| [build_object("acme.example/v1 Stack").with_name(name)];
    takeover.clone().with_cluster(build_stack("a")).assert_verdict("deny takeover");
    takeover.with_cluster(build_stack("b")).assert_verdict("accept");
}

#[test]
fn yielding_tool_cannot_write_an_object_that_it_no_longer_owns() {
    let settings = parse_yaml(
        r#"owners: [{tool: seeder, yields: {kinds: [ConfigMap], fieldManager: seeder, ownWhile: ["label:seeded"]}}]"#,
    );
    let run_update = |stored: Value| {
        build_update(stored.clone(), stored).with_field_manager("seeder").with_settings(settings.clone()).evaluate()
    };
    run_update(build_config_map().with_label("seeded", "yes")).assert_verdict("accept");
    run_update(build_config_map()).message().assert_contains("it lacks the label seeded");
}

#[test]
fn custom_release_kind_supports_defaults_install_state_and_reverts() {
    let settings = parse_yaml(
        r#"
        releaseKinds:
          - kind: Stack.acme.example
            harm: Acme would drop the database
            installed: status.phase == Ready
            parts:
              - {part: namespace, value: ["{spec.into}", "{metadata.namespace}"], record: "{status.into}"}
        "#,
    );
    let run_move = |phase: &str, into: &str| {
        let stored =
            build_object("acme.example/v1 Stack").with_patch(json!({"status": {"phase": phase, "into": "real"}}));
        build_update(stored.clone(), stored.with_spec(json!({"into": into}))).with_settings(settings.clone()).evaluate()
    };
    run_move("Ready", "store").message().assert_contains("from shop to store. Acme would drop the database.");
    for (phase, into) in [("Failed", "store"), ("Ready", "shop"), ("Ready", "real")] {
        run_move(phase, into).assert_verdict("accept");
    }
}

#[test]
fn entries_fall_back_to_object_fields_and_can_be_skipped_in_either_object() {
    let settings = parse_yaml(
        r#"
        releaseKinds:
          - kind: Stack.acme.example
            entries: {path: "spec.apps[id]", skip: entry.paused}
            parts: [{part: namespace, value: ["{entry.into}", "{spec.into}"]}]
        "#,
    );
    let build_stack = |into: &str, paused: bool| {
        let apps = json!([{"id": 1, "into": "own"}, {"id": 2, "paused": paused}]);
        build_object("acme.example/v1 Stack").with_spec(json!({"into": into, "apps": apps}))
    };
    let get_hand_overs = |old, new| {
        build_update(build_stack("a", old), build_stack("b", new))
            .with_settings(settings.clone())
            .evaluate()
            .list_hand_over_values()
            .concat()
    };
    assert_eq!(
        [get_hand_overs(false, false), get_hand_overs(true, false), get_hand_overs(false, true)],
        ["namespace:a -> namespace:b", "", ""]
    );
}

#[test]
fn built_in_definition_can_be_disabled_or_replaced() {
    let takeover = build_update(
        build_config_map().with_argocd_owner("a").with_label("app", "x"),
        build_config_map().with_argocd_owner("b").with_label("app", "y"),
    );
    takeover.clone().with_settings(json!({"owners": [{"tool": "argocd", "enabled": false}]})).assert_verdict("accept");
    let by_label = takeover.with_settings(json!({"owners": [{"tool": "argocd", "identity": "{label:app}"}]}));
    assert_eq!(by_label.evaluate().list_hand_over_values(), ["argocd:x -> argocd:y"]);

    let disabled = json!({"releaseKinds": [{"kind": "HelmChart.helm.cattle.io", "enabled": false}]});
    cases::load_case("k3s-target-namespace-removed").with_settings(disabled).assert_verdict("accept");
}

#[test]
fn built_in_definitions_round_trip_as_settings() {
    let defaults = Settings::default();
    let (owners, kinds): (Vec<_>, Vec<_>) = (defaults.list_tools().collect(), defaults.list_release_kinds().collect());
    let text = json!({"owners": owners, "releaseKinds": kinds}).to_string();
    let parsed = Settings::parse(text.as_bytes()).unwrap();
    assert_eq!(parsed.list_tools().collect::<Vec<_>>(), owners);
    assert_eq!(parsed.list_release_kinds().collect::<Vec<_>>(), kinds);
}

#[test]
fn definitions_expose_the_keys_that_match_conditions_need() {
    let defaults = Settings::default();
    let get_owner = |tool| defaults.list_tools().find(|definition| definition.tool == tool).unwrap();
    let helm =
        [MarkerKey::Annotation(RELEASE_NAMESPACE), MarkerKey::Annotation(RELEASE_NAME), MarkerKey::Label(MANAGED_BY)];
    assert_eq!(get_owner("helm").list_required_marker_keys(), helm);
    assert_eq!(
        (get_owner("wrangler").list_marker_keys().len(), get_owner("wrangler").list_required_marker_keys().len()),
        (4, 0)
    );
    let get_compared_roots =
        |kind| defaults.list_release_kinds().find(|definition| definition.kind == kind).unwrap().list_compared_fields();
    assert_eq!(get_compared_roots("Application.argoproj.io"), ["spec"]);
    assert_eq!(get_compared_roots("Profile.config.projectsveltos.io"), ["spec"]);
    assert_eq!(get_compared_roots("Release.helm.crossplane.io"), ["metadata", "spec"]);
}
