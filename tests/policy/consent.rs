//! Dated consent: which objects may carry it, what it covers, and how a denial explains an invalid one.

use serde_json::{Value, json};

use crate::remediations::apply_printed_commands;
use crate::support::*;
use crate::unconfirmed_delete::{PRINTED_TERM, build_long_lived_pvc, mark_long_lived, set_default_date};

const CONSENT_SUFFIX: &str = "-> deleted until 2026-07-01";

fn mark_terminating(object: Value) -> Value {
    object.with_metadata(json!({"deletionTimestamp": "2026-07-01T11:59:00Z"}))
}

fn build_web_kustomization() -> Value {
    mark_long_lived(build_kustomization("web", &["shop_data__PersistentVolumeClaim"])).with_kustomization_owner("apps")
}

fn build_apps_kustomization(annotation: &str) -> Value {
    mark_long_lived(build_kustomization("apps", &["flux_web_kustomize.toolkit.fluxcd.io_Kustomization"]))
        .with_annotation(HAND_OVER, annotation)
}

fn build_flux_delete(deleted: Value, other_objects: impl IntoIterator<Item = Value>) -> Case {
    let crd = build_crd("kustomize.toolkit.fluxcd.io/v1 Kustomization");
    let cluster = [build_long_lived_pvc("data").with_kustomization_owner("web"), crd];
    set_default_date(build_delete(deleted)).with_user(FLUX).with_cluster(other_objects.into_iter().chain(cluster))
}

fn run_prune(annotation: &str) -> CaseResult {
    build_flux_delete(build_web_kustomization(), [build_web_kustomization(), build_apps_kustomization(annotation)])
        .evaluate()
}

fn get_teardown_verdict(other_objects: impl IntoIterator<Item = Value>) -> String {
    build_flux_delete(build_long_lived_pvc("data").with_kustomization_owner("web"), other_objects).get_verdict()
}

#[test]
fn denial_prints_the_consent_command_and_the_annotation_for_the_parent_manifest() {
    let target = "kustomization.kustomize.toolkit.fluxcd.io/web -n flux";
    let consent = format!("Kustomization.kustomize.toolkit.fluxcd.io/flux/web {PRINTED_TERM}");
    assert_eq!(
        run_prune("").message(),
        format!(
            "[data-loss] Kustomization flux/apps deletes Kustomization flux/web, which also deletes PersistentVolumeClaim shop/data and destroys its volume.\n\
             To keep the data: kubectl patch {target} --type=merge -p '{{\"spec\":{{\"suspend\":true}}}}'\n\
             To permanently delete PVC shop/data: kubectl annotate {target} --overwrite ownership-guard/hand-over='{consent}'\n\
             Or, in Git, annotate Kustomization flux/apps: ownership-guard/hand-over: \"{consent}\""
        )
    );
}

#[test]
fn consent_can_name_the_deleted_object_or_the_lost_pvc() {
    for target in ["Kustomization/flux/web", "Kustomization/*/w*", "PersistentVolumeClaim/shop/data"] {
        let consent = format!("helm:a -> helm:b, {target} {CONSENT_SUFFIX}");
        assert_eq!(run_prune(&consent).get_verdict(), "accept", "{target}");
        assert_eq!(
            get_teardown_verdict([mark_terminating(build_web_kustomization()), build_apps_kustomization(&consent)]),
            "accept",
            "{target}"
        );
    }
}

#[test]
fn consent_for_an_owner_covers_its_teardown_but_not_its_prunes() {
    assert_eq!(
        get_teardown_verdict([
            build_web_kustomization(),
            build_apps_kustomization(&format!("Kustomization/flux/web {CONSENT_SUFFIX}"))
        ]),
        "deny data-loss"
    );
    assert_eq!(
        get_teardown_verdict([mark_terminating(build_web_kustomization()), build_apps_kustomization("")]),
        "deny unconfirmed-delete"
    );
    assert_eq!(
        get_teardown_verdict([mark_terminating(build_web_kustomization())
            .with_annotation(HAND_OVER, "flux-kustomization:flux/apps -> deleted")]),
        "accept"
    );
}

#[test]
fn invalid_consent_is_ignored_and_the_denial_gives_the_reason() {
    for (annotation, reason) in [
        ("Kustomization/flux/web -> deleted until 2026-06-30", "expired on 2026-06-30."),
        ("Kustomization/flux/web -> deleted until next week", "lacks a readable date"),
        ("Kustomization/flux/web -> deleted until 2026-09-31", "lacks a readable date"),
        ("Kustomization/flux/web -> deleted", "lacks a readable date"),
        (
            "Kustomization/flux/wbe -> deleted until 2026-07-01",
            "is for Kustomization/flux/wbe, which does not match this request.",
        ),
        (
            "Kustomization/flux/web -> deleted until 2026-07-01 if created before 2026-01-01T00:00:00Z",
            "covers only objects created before 2026-01-01T00:00:00Z.",
        ),
        ("Kustomization/flux/web -> deleted until 2026-07-01 if created before today", "lacks a readable time"),
        ("Kustomization.example.com/flux/web -> deleted until 2026-07-01", "is for Kustomization.example.com/flux/web"),
        ("Kustomization/web -> deleted until 2026-07-01", "is for Kustomization/web, which"),
    ] {
        let outcome = run_prune(annotation);
        outcome.message().assert_contains(&format!("The consent on Kustomization flux/apps {reason}"));
    }
}

#[test]
fn consent_on_an_unrelated_owner_is_ignored() {
    let unrelated_owner = build_kustomization("other", &[])
        .with_annotation(HAND_OVER, format!("Kustomization/flux/web {CONSENT_SUFFIX}"));
    assert_eq!(
        get_teardown_verdict([
            mark_terminating(build_web_kustomization()),
            build_apps_kustomization(""),
            unrelated_owner
        ]),
        "deny unconfirmed-delete"
    );
}

#[test]
fn consent_applies_after_intermediate_owners_are_deleted() {
    let build_top_kustomization = |name: &str, update_time: &str| {
        mark_long_lived(build_kustomization("top", &[]))
            .with_annotation(HAND_OVER, format!("Kustomization/flux/{name} {CONSENT_SUFFIX}"))
            .with_metadata(json!({"managedFields": [{"manager": "kustomize-controller", "time": update_time}]}))
    };
    let (old_time, recent_time) = ("2026-06-01T00:00:00Z", "2026-07-01T11:58:00Z");
    assert_eq!(
        get_teardown_verdict([mark_terminating(build_web_kustomization()), build_top_kustomization("apps", old_time)]),
        "accept"
    );
    assert_eq!(
        get_teardown_verdict([
            mark_terminating(build_web_kustomization()),
            build_top_kustomization("further-up", recent_time)
        ]),
        "accept"
    );
    assert_eq!(
        get_teardown_verdict([
            mark_terminating(build_web_kustomization()),
            build_top_kustomization("further-up", old_time)
        ]),
        "deny unconfirmed-delete"
    );
    assert_eq!(
        get_teardown_verdict([
            mark_terminating(build_web_kustomization()),
            build_top_kustomization("top", recent_time)
        ]),
        "deny unconfirmed-delete"
    );
}

#[test]
fn printed_command_preserves_other_unexpired_entries_of_the_annotation() {
    let annotation =
        format!("none -> helm:a/b, Service/shop/edge {CONSENT_SUFFIX}, Service/shop/old -> deleted until 2026-01-01");
    let printed = set_default_date(build_delete(build_long_lived_pvc("data").with_annotation(HAND_OVER, annotation)))
        .evaluate()
        .list_hand_over_values();
    assert_eq!(
        printed,
        [format!(
            "none -> helm:a/b, Service/shop/edge {CONSENT_SUFFIX}, PersistentVolumeClaim/shop/data {PRINTED_TERM}"
        )]
    );
}

#[test]
fn upgrade_reads_consent_from_the_deployed_release_secret() {
    let deployed = build_release_secret(
        "db",
        1,
        "deployed",
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}",
    );
    let (data, pending) =
        (build_long_lived_pvc("data").with_helm_owner("db"), build_release_secret("db", 2, "pending-upgrade", ""));
    let denial =
        set_default_date(build_create(pending.clone())).with_cluster([data.clone(), deployed.clone()]).evaluate();
    denial.message().assert_contains("kubectl annotate secret/sh.helm.release.v1.db.v1 -n shop");
    let consented_secret = deployed.with_annotation(HAND_OVER, &*denial.list_hand_over_values()[0]);
    set_default_date(build_create(pending.clone()))
        .with_cluster([data.clone(), consented_secret.clone()])
        .assert_verdict("accept");
    set_default_date(build_delete(data.clone()))
        .with_cluster([data, consented_secret, pending])
        .assert_verdict("accept");
}

#[test]
fn printed_consent_excludes_pvcs_that_the_denial_did_not_name() {
    let names = ["alpha", "beta", "orders"];
    let build_revision = |revision, status, names: &[&str]| {
        build_release_secret("db", revision, status, &build_manifest("v1 PersistentVolumeClaim", names))
    };
    let cluster = names
        .map(|name| build_long_lived_pvc(name).with_helm_owner("db"))
        .into_iter()
        .chain([build_revision(1, "deployed", &names)]);
    let consented = apply_printed_commands(
        set_default_date(build_create(build_revision(2, "pending-upgrade", &["orders"]))).with_cluster(cluster),
    );
    consented.assert_verdict("accept");

    let drops_all = set_default_date(build_create(build_revision(2, "pending-upgrade", &[])))
        .with_cluster(consented.objects.unwrap())
        .evaluate();
    drops_all.assert_verdict("deny data-loss");
    drops_all
        .message()
        .assert_contains("This upgrade deletes PersistentVolumeClaim shop/orders and destroys its volume.");
}

fn set_creation_time(object: Value, time: &str) -> Value {
    object.with_field("metadata.creationTimestamp", time)
}

#[test]
fn printed_consent_excludes_a_later_object_of_the_same_name() {
    let prune_pvc = |creation_time: &str, annotation: &str| {
        let pvc = set_creation_time(build_long_lived_pvc("data").with_kustomization_owner("apps"), creation_time);
        set_default_date(build_delete(pvc))
            .with_user(FLUX)
            .with_cluster([build_apps_kustomization(annotation)])
            .evaluate()
    };
    for original in ["2026-01-01T00:00:00Z", "2026-07-01T11:00:00Z"] {
        let consent = &prune_pvc(original, "").list_hand_over_values()[0];
        prune_pvc(original, consent).assert_verdict("accept");
        prune_pvc("2026-07-01T11:00:01Z", consent).assert_verdict("deny data-loss");
    }
}

#[test]
fn printed_consent_for_an_owner_excludes_data_that_is_added_later() {
    let consent = &run_prune("").list_hand_over_values()[0];
    run_prune(consent).assert_verdict("accept");
    let added =
        set_creation_time(build_long_lived_pvc("orders").with_kustomization_owner("web"), "2026-07-01T11:00:00Z");
    let inventory = ["shop_data__PersistentVolumeClaim", "shop_orders__PersistentVolumeClaim"];
    let extended_owner = mark_long_lived(build_kustomization("web", &inventory)).with_kustomization_owner("apps");
    let denial = build_flux_delete(extended_owner.clone(), [extended_owner, added, build_apps_kustomization(consent)])
        .evaluate();
    denial.message().assert_contains("which also deletes PersistentVolumeClaim shop/orders and destroys its volume.");
}

#[test]
fn uid_consent_covers_one_object_and_cannot_be_stated_in_the_settings() {
    let delete_pvc = |annotation: &str| {
        set_default_date(build_delete(build_long_lived_pvc("data").with_annotation(HAND_OVER, annotation)))
    };
    delete_pvc("uid:data -> deleted").assert_verdict("accept");
    delete_pvc("uid:other -> deleted").assert_verdict("deny unconfirmed-delete");
    delete_pvc("").with_settings(json!({"handOvers": ["*:* -> deleted"]})).assert_verdict("deny unconfirmed-delete");
}
