use std::collections::BTreeSet;

use ownership_guard::limits;
use serde_json::{Value, json};
use testkit::cases;
use testkit::cases::Query;

use crate::support::*;

#[test]
fn update_that_changes_no_ownership_claim_and_adds_no_reference_makes_no_lookup() {
    let stored = build_config_map()
        .with_helm_owner("one")
        .with_argocd_owner("app")
        .with_owner_references(&[build_owner_reference("v1", "Service", "a")]);
    let outcome = build_update(stored.clone(), stored.with_label("team", "b").with_patch(json!({"data": {"a": "b"}})))
        .with_cluster([])
        .evaluate();
    assert_eq!(outcome.response, json!({"accepted": true}));
    assert_eq!(outcome.lookups, []);
}

#[test]
fn no_lookup_is_made_if_lookups_are_disabled() {
    for case in cases::load_all() {
        assert_eq!(case.with_settings(json!({"lookups": false})).evaluate().lookups, []);
    }
}

#[test]
fn every_list_follows_a_get_of_its_kind_so_that_it_cannot_hang() {
    // The next test covers clusters in which the policy can read its own ClusterRole.
    let is_role = |object: &Value| object["kind"] == "ClusterRole" && object["metadata"]["name"] == "ownership-guard";
    for case in cases::load_all().into_iter().filter(|case| !case.objects.iter().flatten().any(is_role)) {
        let lookups = case.evaluate().lookups;
        for (index, query) in lookups.iter().enumerate() {
            let Query::List(list) = query else { continue };
            assert!(lookups[..index].iter().any(|query| matches!(query, Query::Get(get) if get.kind == list.kind)));
        }
    }
}

#[test]
fn cluster_role_replaces_the_probe_and_prevents_a_forbidden_list() {
    let run = |role: Value| {
        build_takeover_case().with_cluster([role, build_web_release_secret("one", 1, "deployed")]).evaluate()
    };
    let allowed = run(read_default_cluster_role());
    assert!(allowed.lookups.iter().all(|query| !matches!(query, Query::Get(get) if get.name.contains("probe"))));
    assert_eq!((&*allowed.get_verdict(), allowed.get_audit_annotation("lookup-failed")), ("deny takeover", ""));

    let only_get = json!({"rules": [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]});
    let forbidden = run(read_default_cluster_role().with_patch(only_get));
    assert!(forbidden.lookups.iter().all(|query| matches!(query, Query::Get(_))));
    assert_eq!(forbidden.get_audit_annotation("lookup-failed"), "v1/Secret list: forbidden by RBAC");
}

#[test]
fn only_cluster_role_release_secret_and_age_gets_are_cached() {
    for case in cases::load_all() {
        for query in case.evaluate().lookups {
            let Query::Get(get) = query else { continue };
            assert!(get.field_masks.is_some());
            let is_age_lookup = ["PersistentVolumeClaim", "PersistentVolume", "Service"].contains(&&*get.kind)
                && case.request["operation"] == "DELETE"
                && case.request["name"] != *get.name;
            assert!(
                get.disable_cache
                    || is_age_lookup
                    || get.name == "ownership-guard"
                    || get.name.starts_with("sh.helm.release"),
                "{get:?}"
            );
        }
    }
}

#[test]
fn each_kind_has_at_most_four_distinct_list_queries() {
    let lookups = cases::load_all().into_iter().flat_map(|case| case.evaluate().lookups);
    let lists: BTreeSet<_> = lookups
        .filter(|query| matches!(query, Query::List(_)))
        .map(|list| format!("{list:?}"))
        // The text before the selector has the API version and the kind.
        .map(|list| (list.split("label_selector").next().unwrap().to_owned(), list))
        .collect();
    for (kind, _) in &lists {
        let same_kind_lists: Vec<_> = lists.iter().filter(|(other, _)| other == kind).collect();
        assert!(same_kind_lists.len() <= 4, "{same_kind_lists:#?}");
    }
}

#[test]
fn no_list_follows_a_get_that_failed() {
    let forbidden = "Callback evaluation failure: ApiError: forbidden: Forbidden (Status { code: 403 })";
    for case in cases::load_all() {
        for error in [forbidden, "timed out"] {
            let outcome = case.clone().evaluate_with_interceptor(|_| Some(Err(error.into())));
            assert!(outcome.lookups.iter().all(|query| matches!(query, Query::Get(_))), "{}", case.name);
        }
    }
}

#[test]
fn helm_release_is_found_in_any_storage_namespace() {
    let owner_absent =
        build_takeover_case().with_cluster([build_release_secret("other", 1, "deployed", "")]).evaluate();
    assert_eq!(
        (&*owner_absent.get_verdict(), owner_absent.get_audit_annotation("owner-gone")),
        ("accept", "helm:shop/one")
    );
    let elsewhere = build_web_release_secret("one", 1, "deployed").with_namespace("flux");
    build_takeover_case()
        .with_cluster([
            build_release_secret("a", 1, "deployed", ""),
            elsewhere,
            build_release_secret("z", 1, "deployed", ""),
        ])
        .assert_verdict("deny takeover");
    let stripped =
        build_update(build_config_map().with_helm_owner("one"), build_config_map().with_label(MANAGED_BY, "Helm"));
    stripped.with_cluster([]).assert_verdict("accept");
}

#[test]
fn application_is_found_with_or_without_its_namespace() {
    let application = |name| build_object("argoproj.io/v1alpha1 Application").with_name(name);
    let get_takeover_verdict = |app, cluster| {
        build_update(build_config_map().with_argocd_owner(app), build_config_map().with_helm_owner("two"))
            .with_cluster([cluster])
            .get_verdict()
    };
    assert_eq!(get_takeover_verdict("app", application("app")), "deny takeover");
    assert_eq!(get_takeover_verdict("shop_app", application("app")), "deny takeover");
    assert_eq!(get_takeover_verdict("team_app", application("app")), "accept");
    assert_eq!(get_takeover_verdict("app", application("other")), "accept");
    assert_eq!(
        get_takeover_verdict("app", build_config_map()),
        "deny takeover",
        "an unserved kind does not prove that the owner is absent"
    );
}

#[test]
fn malformed_lookup_response_is_treated_as_unknown() {
    let child = build_create(build_config_map().with_owner_references(&[build_owner_reference("v1", "Service", "a")]));
    for response in [json!(null), json!("text"), json!({}), json!({"items": 1, "metadata": []})] {
        child.evaluate_with_interceptor(|_| Some(Ok(response.clone()))).assert_verdict("accept");
        build_takeover_case().evaluate_with_interceptor(|_| Some(Ok(response.clone()))).assert_verdict("deny takeover");
    }
}

#[test]
fn failed_lookup_is_reported_in_the_audit_annotations() {
    let child = build_create(build_config_map().with_owner_references(&[build_owner_reference("v1", "Service", "a")]));
    assert_eq!(child.evaluate().get_audit_annotation("lookup-failed"), "v1/Service: not granted");
    assert_eq!(
        child.evaluate_with_interceptor(fail_lookup).get_audit_annotation("lookup-failed"),
        "v1/Service: failed"
    );
    assert_eq!(
        child.with_settings(json!({"lookups": false})).evaluate().get_audit_annotation("lookup-failed"),
        "v1/Service: lookups are off"
    );
}

#[test]
fn name_that_would_change_the_url_is_not_looked_up() {
    for name in ["../secrets/x", "a?watch=1", "a b", ".."] {
        let outcome =
            build_create(build_config_map().with_owner_references(&[build_owner_reference("v1", "Service", name)]))
                .with_cluster([])
                .evaluate();
        assert_eq!((&*outcome.get_verdict(), outcome.lookups.len()), ("accept", 0));
    }
}

#[test]
fn lookups_stop_at_the_limit_and_then_deny_nothing() {
    let owners: Vec<Value> =
        (0..500).map(|index| build_owner_reference("v1", "Service", &format!("s{index}"))).collect();
    let outcome = build_create(build_config_map().with_owner_references(&owners)).with_cluster([]).evaluate();
    assert_eq!((&*outcome.get_verdict(), outcome.lookups.len()), ("accept", limits::MAX_LOOKUPS));
    outcome.get_audit_annotation("lookup-failed").assert_contains("too many");
}

#[test]
fn lookups_of_ungranted_kinds_count_towards_the_limit() {
    let owners: Vec<Value> =
        (0..500).map(|index| build_owner_reference("example.com/v1", &format!("Kind{index}"), "a")).collect();
    let lookups = build_create(build_config_map().with_owner_references(&owners)).evaluate().lookups;
    assert_eq!(lookups.iter().filter(|query| query.kind().starts_with("Kind")).count(), limits::MAX_LOOKUPS);
}

#[test]
fn forbidden_list_does_not_prevent_gets_of_its_kind() {
    let stored = ["a", "b"].map(|name| build_object("v1 Secret").with_name(name).with_helm_owner("one"));
    let write =
        build_create(build_release_secret("two", 1, "pending-install", &build_manifest("v1 Secret", ["a", "b"])))
            .with_cluster(stored);
    let outcome =
        write.evaluate_with_interceptor(|query| deny_lookup(query).filter(|_| matches!(query, Query::List(_))));
    outcome.message().assert_contains("kubectl annotate secret/a secret/b -n shop");
}

fn build_thing_crd(established: &str) -> Value {
    build_crd("example.com/v1 Thing")
        .with_field("status.conditions", json!([{"type": "Established", "status": established}]))
}

#[test]
fn lowercase_custom_kind_resolves_through_its_crd() {
    let child = build_create(build_config_map().with_owner_references(&[build_owner_reference(
        "example.com/v1",
        "thing",
        "a",
    )]));
    let with_owner = child.clone().with_cluster([build_thing_crd("True"), build_object("example.com/v1 Thing shop/a")]);
    with_owner.assert_verdict("accept");
    child.with_cluster([build_thing_crd("True")]).assert_verdict("deny owner-not-found");
    with_owner.evaluate_with_kind_interceptor("CustomResourceDefinition", deny_lookup).assert_verdict("accept");
}

#[test]
fn crd_determines_the_verdict_if_the_owner_kind_is_not_granted() {
    let verdict = |child: Value, version: &str, established: &str| {
        let child =
            child.with_owner_references(&[build_owner_reference(&format!("example.com/{version}"), "Thing", "a")]);
        let write = build_create(child).with_cluster([build_thing_crd(established)]);
        write.evaluate_with_kind_interceptor("Thing", deny_lookup).get_verdict()
    };
    assert_eq!(verdict(build_config_map(), "v1", "True"), "accept");
    assert_eq!(verdict(build_config_map(), "v2", "True"), "warn owner-kind-unserved");
    assert_eq!(verdict(build_config_map(), "v2", "False"), "accept");
    assert_eq!(verdict(build_object("v1 Node web"), "v1", "True"), "warn owner-scope");
}
