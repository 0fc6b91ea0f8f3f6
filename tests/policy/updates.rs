//! Updates after which Kubernetes or an operator deletes data.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::remediations::apply_printed_commands;
use crate::support::*;
use crate::unconfirmed_delete::{build_long_lived_pvc, build_scalable_stateful_set, mark_long_lived, set_default_date};

fn set_start_ordinal(stateful_set: Value, start: u32) -> Value {
    stateful_set.with_field("spec.ordinals.start", start)
}

/// The model is the StatefulSet controller's: it deletes the PVC of each Pod whose ordinal leaves the range.
#[test]
fn stateful_set_update_reports_the_pvcs_whose_ordinals_leave_the_range() {
    let mut rng = Rng::with_seed(7);
    for _ in 0..200 {
        let [old_start, old_count, new_start, new_count] = [(); 4].map(|()| rng.u32(..4));
        let (old_range, new_range) = (old_start..old_start + old_count, new_start..new_start + new_count);
        let deleted: Vec<String> = old_range
            .filter(|ordinal| !new_range.contains(ordinal))
            .map(|ordinal| format!("data-web-{ordinal}"))
            .collect();
        let (stored, updated) = (
            set_start_ordinal(build_scalable_stateful_set(old_count), old_start),
            set_start_ordinal(build_scalable_stateful_set(new_count), new_start),
        );
        let pvcs = (0..8).map(|ordinal| build_long_lived_pvc(&format!("data-web-{ordinal}")));
        let outcome = set_default_date(build_update(stored, updated)).with_cluster(pvcs).evaluate();
        if deleted.is_empty() {
            outcome.assert_verdict("accept");
        } else if new_count > 0 && new_start == old_start {
            outcome.assert_verdict("warn data-loss");
        } else {
            outcome.assert_verdict("deny data-loss");
            outcome.list_hand_over_values()[0]
                .assert_contains(&format!("PersistentVolumeClaim/shop/{} -> ", deleted.join("|")));
        }
    }
}

#[test]
fn helm_upgrade_that_shifts_ordinals_is_denied_at_the_release_secret() {
    let stored = build_scalable_stateful_set(1).with_helm_owner("db");
    let upgrade = |manifest: Value| {
        let cluster = [
            build_release_secret("db", 1, "deployed", &format_yaml_documents(&[build_scalable_stateful_set(1)])),
            stored.clone(),
            build_long_lived_pvc("data-web-0"),
        ];
        set_default_date(build_create(build_release_secret(
            "db",
            2,
            "pending-upgrade",
            &format_yaml_documents(&[manifest]),
        )))
        .with_cluster(cluster)
    };
    let without_replicas = build_scalable_stateful_set(1).with_spec(json!({"replicas": null}));
    upgrade(without_replicas.clone()).assert_verdict("accept");
    upgrade(set_start_ordinal(without_replicas, 1)).assert_verdict("deny data-loss");
}

#[test]
fn update_that_leaves_only_terminating_owners_is_a_delete() {
    let terminating =
        build_object("apps/v1 Deployment shop/old").with_field("metadata.deletionTimestamp", "2026-07-01T11:00:00Z");
    let set_owners = |before: &[&str], after: &[&str]| {
        let [before, after] = [before, after].map(|names| {
            build_long_lived_pvc("data").with_owner_references(&Vec::from_iter(
                names.iter().map(|name| build_owner_reference("apps/v1", "Deployment", name)),
            ))
        });
        set_default_date(build_update(before, after))
            .with_cluster([terminating.clone(), build_object("apps/v1 Deployment shop/live")])
    };
    for (before, after, expected) in [
        (&[][..], &["old"][..], "deny data-loss"),
        (&["live"], &["old"], "deny data-loss"),
        (&["live", "old"], &["old"], "deny data-loss"),
        (&["live", "absent"], &["absent"], "deny data-loss"),
        (&[], &["absent"], "deny owner-not-found"),
        (&["live"], &["live", "old"], "accept"),
        (&["old"], &["old"], "accept"),
        (&["old"], &[], "accept"),
    ] {
        assert_eq!(set_owners(before, after).get_verdict(), expected, "{before:?} to {after:?}");
    }
    let adoption = set_owners(&[], &["old"]);
    adoption.clone().with_user("system:serviceaccount:db:operator").assert_verdict("accept");
    assert!(!adoption.evaluate_with_interceptor(fail_lookup).is_denied());
    apply_printed_commands(adoption).assert_verdict("accept");
}

#[test]
fn ensure_absent_destroys_a_database_whatever_its_reclaim_policy() {
    let database = mark_long_lived(build_object("postgresql.cnpg.io/v1 Database"))
        .with_argocd_owner("shop")
        .with_field("spec.databaseReclaimPolicy", "retain");
    let set_ensure = |before: &str, after: &str| {
        set_default_date(build_update(
            database.clone().with_field("spec.ensure", before),
            database.clone().with_field("spec.ensure", after),
        ))
    };
    let denial = set_ensure("present", "absent").evaluate();
    denial.assert_verdict("deny data-loss");
    // Argo CD cannot sync another manifest of the Application while this update is denied.
    denial.message().assert_contains("Or, in Git, annotate Database shop/web: ");
    apply_printed_commands(set_ensure("present", "absent")).assert_verdict("accept");
    set_ensure("absent", "absent").assert_verdict("accept");
    set_ensure("absent", "present").assert_verdict("accept");
}
