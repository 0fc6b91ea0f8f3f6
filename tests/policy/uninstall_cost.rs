//! The lookups for one delete of a Helm uninstall, and the verdicts that the shortcuts must not change.

use serde_json::{Value, json};
use testkit::cases::Query;
use testkit::cases::uninstall::Uninstall;

use crate::support::*;

const LONG_AGO: &str = "2020-01-01T00:00:00Z";

fn build_large_denied_uninstall() -> Uninstall {
    Uninstall::default().with_config_maps(250).with_long_lived_pvc()
}

fn build_dependent_pvc(owner: &Value) -> Value {
    build_bound_pvc("shop/owned")
        .with_field("metadata.creationTimestamp", LONG_AGO)
        .with_owner_references(&[build_controller_reference_to(owner)])
}

fn list_round_trips(result: &CaseResult) -> Vec<String> {
    let mut names = Vec::new();
    for query in &result.lookups {
        if let Query::Get(get) = query
            && get.disable_cache
        {
            names.push(get.name.clone());
        }
    }
    names
}

#[test]
fn lookups_do_not_grow_with_the_releases_and_pvcs_of_the_cluster() {
    let typical = Uninstall::from_typical_chart;
    let young_pvc = build_bound_pvc("shop/data").with_field("metadata.creationTimestamp", "2027-01-14T00:00:00Z");
    for (uninstall, kind, verdict) in [
        (typical(), "Service", "accept"),
        (typical(), "ServiceAccount", "accept"),
        (typical(), "ServiceMonitor", "accept"),
        (typical().with_object(young_pvc), "Service", "accept"),
        (typical().with_long_lived_pvc(), "Service", "deny unconfirmed-delete"),
        (typical().with_long_lived_pvc(), "PersistentVolumeClaim", "deny unconfirmed-delete"),
        (build_large_denied_uninstall(), "ConfigMap", "deny unconfirmed-delete"),
    ] {
        for user in ["deployer", "system:serviceaccount:ci:deployer", "system:serviceaccount:flux:helm-controller"] {
            let [small, large] = [3, 30].map(|count| {
                uninstall.clone().with_other_releases(count).build_delete(kind).with_user(user).evaluate()
            });
            small.assert_verdict(verdict);
            large.assert_verdict(verdict);
            assert_eq!(large.lookup_byte_count, small.lookup_byte_count, "{kind}, {user}: {:#?}", large.lookups);
        }
    }
}

#[test]
fn stateless_uninstall_takes_no_round_trip() {
    let result = Uninstall::from_typical_chart().build_delete("Service").evaluate();
    assert_eq!(list_round_trips(&result), Vec::<String>::new());
}

#[test]
fn large_uninstall_is_denied_without_a_round_trip() {
    let result = build_large_denied_uninstall().build_delete("ConfigMap").evaluate();
    result.assert_verdict("deny unconfirmed-delete");
    assert_eq!(list_round_trips(&result), Vec::<String>::new());
}

#[test]
fn blocking_object_of_a_large_uninstall_reports_the_denial_from_current_objects() {
    let result = build_large_denied_uninstall().build_delete("PersistentVolumeClaim").evaluate();
    result.warnings().concat().assert_contains("helm rollback web 3");
    assert!(list_round_trips(&result).contains(&"disk".to_owned()));
}

#[test]
fn abandoned_uninstall_does_not_deny_a_later_delete() {
    let rolled_back = build_release_secret("web", 4, "deployed", &build_config_map_manifest(["map-0"]));
    let small = Uninstall::default().with_config_maps(1).with_long_lived_pvc();
    for (mut uninstall, now) in
        [(small, "2027-01-15T08:00:00Z"), (build_large_denied_uninstall(), "2027-01-15T08:03:00Z")]
    {
        uninstall.others.push(rolled_back.clone());
        Case { now: Some(now.into()), ..uninstall.build_delete("ConfigMap") }.assert_verdict("accept");
    }
}

#[test]
fn abandoned_uninstall_does_not_hide_a_foreign_delete() {
    let manifest = build_config_map_manifest(["map-0"]);
    let mut uninstall = Uninstall::default().with_config_maps(1);
    uninstall.others.push(build_release_secret("web", 4, "deployed", &manifest));
    uninstall.others.push(build_release_secret("other", 1, "uninstalling", &manifest));
    uninstall.build_delete("ConfigMap").assert_verdict("deny foreign-delete");
}

#[test]
fn stateful_set_that_deletes_its_pvcs_denies_the_whole_uninstall() {
    let stateful_set = build_object("apps/v1 StatefulSet shop/db")
        .with_spec(json!({"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}));
    let mut uninstall = Uninstall::from_typical_chart().with_object(stateful_set.clone());
    uninstall.others.push(build_dependent_pvc(&stateful_set));
    uninstall.build_delete("Service").assert_verdict("deny unconfirmed-delete");
}

#[test]
fn owner_of_a_pvc_is_denied_in_an_uninstall_of_any_size() {
    for (uninstall, kind) in [
        (Uninstall::from_typical_chart(), "StatefulSet"),
        (Uninstall::default().with_config_maps(1), "ConfigMap"),
        (Uninstall::default().with_config_maps(250), "ConfigMap"),
    ] {
        let owner = uninstall.objects.iter().find(|object| object["kind"] == kind).unwrap();
        let others = vec![build_dependent_pvc(owner)];
        Uninstall { others, ..uninstall }.build_delete(kind).assert_verdict("deny unconfirmed-delete");
    }
}

#[test]
fn service_that_owns_a_pvc_is_denied_outside_an_uninstall() {
    let service = build_object("v1 Service shop/web");
    let case = build_delete(service.clone()).with_cluster([build_dependent_pvc(&service), service]);
    Case { now: Some("2027-01-15T08:00:00Z".into()), ..case }.assert_verdict("deny unconfirmed-delete");
}
