//! The VolumeSnapshot in a denial, and the setting `backupMaxAgeHours`.

use serde_json::{Value, json};

use crate::support::*;
use crate::unconfirmed_delete::{build_long_lived_pvc, mark_long_lived, set_default_date};

/// Returns a ready snapshot of the PVC `shop/data`. The requests are evaluated at 2026-07-01T12:00:00Z.
fn build_snapshot(name: &str, time: &str) -> Value {
    build_object("snapshot.storage.k8s.io/v1 VolumeSnapshot")
        .with_name(name)
        .with_metadata(json!({"creationTimestamp": time}))
        .with_field("spec.source.persistentVolumeClaimName", "data")
        .with_field("status", json!({"readyToUse": true, "creationTime": time}))
}

fn build_recent_snapshot() -> Value {
    build_snapshot("nightly", "2026-07-01T09:00:00Z")
}

fn build_case(deleted: Value, cluster: impl IntoIterator<Item = Value>, max_age_hours: u32) -> Case {
    let delete = set_default_date(build_delete(deleted)).with_cluster(cluster);
    delete.with_settings(json!({"backupMaxAgeHours": max_age_hours}))
}

#[test]
fn denial_names_the_newest_ready_snapshot_and_its_age() {
    let snapshots = [
        build_snapshot("weekly", "2026-06-20T09:00:00Z"),
        build_recent_snapshot(),
        build_snapshot("pending", "2026-07-01T11:00:00Z").with_field("status.readyToUse", false),
    ];
    let outcome = build_case(build_long_lived_pvc("data"), snapshots, 0).evaluate();
    outcome.assert_verdict("deny unconfirmed-delete");
    outcome.message().assert_contains("VolumeSnapshot shop/nightly is 3 hours old");
}

#[test]
fn snapshot_within_the_maximum_age_lowers_the_denial_to_a_warning() {
    let evaluate = |hours: u32| build_case(build_long_lived_pvc("data"), [build_recent_snapshot()], hours).evaluate();
    evaluate(2).assert_verdict("deny unconfirmed-delete");
    let outcome = evaluate(3);
    outcome.assert_verdict("warn unconfirmed-delete");
    outcome.warnings().join("\n").assert_contains("VolumeSnapshot shop/nightly");
}

#[test]
fn snapshot_that_cannot_restore_the_pvc_does_not_count() {
    for snapshot in [
        build_recent_snapshot().with_field("spec.source.persistentVolumeClaimName", "other"),
        build_recent_snapshot().with_namespace("other"),
        build_recent_snapshot().with_metadata(json!({"deletionTimestamp": "2026-07-01T11:00:00Z"})),
        build_snapshot("of-earlier-pvc", "2025-12-31T00:00:00Z"),
    ] {
        let outcome = build_case(build_long_lived_pvc("data"), [snapshot], 100_000).evaluate();
        outcome.assert_verdict("deny unconfirmed-delete");
        assert!(!outcome.message().contains("VolumeSnapshot"), "{}", outcome.message());
    }
}

#[test]
fn snapshot_that_the_same_delete_destroys_does_not_count() {
    let pvc = build_long_lived_pvc("data");
    let database = mark_long_lived(build_object("acme.example/v1 Cluster"));
    let owned_by = |object: Value, owner: &Value| object.with_owner_references(&[build_controller_reference_to(owner)]);
    let backup = owned_by(build_object("acme.example/v1 Backup shop/backup"), &database);
    let manifest = build_manifest("v1 PersistentVolumeClaim", ["data"])
        + &build_manifest("snapshot.storage.k8s.io/v1 VolumeSnapshot", ["nightly"]);
    let deletes = [
        (mark_long_lived(build_object("v1 Namespace shop")), vec![pvc.clone(), build_recent_snapshot()]),
        (pvc.clone(), vec![pvc.clone(), owned_by(build_recent_snapshot(), &pvc)]),
        (
            database.clone(),
            vec![owned_by(pvc.clone(), &database), owned_by(build_recent_snapshot(), &backup), backup, database],
        ),
        (
            pvc.with_helm_owner("web"),
            vec![
                build_release_secret("web", 1, "uninstalling", &manifest),
                build_recent_snapshot().with_helm_owner("web"),
            ],
        ),
    ];
    for (deleted, cluster) in deletes {
        let outcome = Case { has_default_grants: false, ..build_case(deleted, cluster, 24) }.evaluate();
        outcome.assert_verdict("deny unconfirmed-delete");
        assert!(!outcome.message().contains("hours old"), "{}", outcome.message());
    }
}

#[test]
fn each_pvc_needs_a_snapshot_of_its_own() {
    let database = mark_long_lived(build_object("apps/v1 StatefulSet"));
    let build_pvc =
        |name: &str| build_long_lived_pvc(name).with_owner_references(&[build_controller_reference_to(&database)]);
    let mut cluster = vec![database.clone(), build_pvc("data"), build_recent_snapshot()];
    build_case(database.clone(), cluster.clone(), 24).assert_verdict("warn unconfirmed-delete");
    cluster.push(build_pvc("logs"));
    build_case(database.clone(), cluster, 24).assert_verdict("deny unconfirmed-delete");
}

#[test]
fn failed_lookup_of_snapshots_lowers_nothing() {
    let delete = build_case(build_long_lived_pvc("data"), [build_recent_snapshot()], 24);
    delete.evaluate_with_kind_interceptor("VolumeSnapshot", fail_lookup).assert_verdict("deny unconfirmed-delete");
}
