//! `mass-delete`, in addition to the case corpus.

use serde_json::{Value, json};
use testkit::cases::Query;

use crate::resource_in_use::build_ready_deployment;
use crate::support::*;
use crate::unconfirmed_delete::{mark_long_lived, set_default_date};

const DENY: &str = "deny mass-delete";
const ARGO_CD: &str = "system:serviceaccount:argocd:argocd-application-controller";

fn list_names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("app{index}")).collect()
}

/// Returns the upgrade of a release with `installed_count` Deployments to `manifest`. `edit` modifies each Deployment.
fn build_upgrade(installed_count: usize, manifest: &str, edit: impl Fn(Value) -> Value) -> Case {
    let names = list_names(installed_count);
    let mut cluster = vec![build_release_secret("web", 1, "deployed", &build_manifest("apps/v1 Deployment", &names))];
    cluster.extend(names.iter().map(|name| edit(build_ready_deployment(name).with_helm_owner("web"))));
    set_default_date(build_create(build_release_secret("web", 2, "pending-upgrade", manifest))).with_cluster(cluster)
}

/// Returns `case` with `value` as the hand-over annotation of the object `name` in its cluster.
fn annotate_object(mut case: Case, name: &str, value: &str) -> Case {
    let object = case.objects.iter_mut().flatten().find(|object| object["metadata"]["name"] == name).unwrap();
    *object = object.clone().with_annotation(HAND_OVER, value);
    case
}

#[test]
fn upgrade_is_denied_for_ten_workloads_or_for_all_of_two() {
    for (installed_count, retained_count, expected) in
        [(1, 0, "accept"), (2, 0, DENY), (2, 1, "accept"), (10, 1, "accept"), (11, 1, DENY), (300, 0, DENY)]
    {
        let manifest = build_manifest("apps/v1 Deployment", list_names(retained_count));
        let verdict = build_upgrade(installed_count, &manifest, |workload| workload).get_verdict();
        assert_eq!(verdict, expected, "{retained_count} of {installed_count}");
    }
}

#[test]
fn upgrade_may_replace_its_workloads() {
    for type_name in ["apps/v1 Deployment", "argoproj.io/v1alpha1 Rollout", "helm.toolkit.fluxcd.io/v2 HelmRelease"] {
        build_upgrade(3, &build_manifest(type_name, ["renamed"]), |workload| workload).assert_verdict("accept");
    }
}

#[test]
fn only_long_lived_ready_workloads_that_helm_deletes_count() {
    build_upgrade(12, "", |workload| workload.with_field("status.readyReplicas", 0)).assert_verdict("accept");
    build_upgrade(12, "", |workload| workload.with_helm_keep_policy()).assert_verdict("accept");
    let young = json!({"creationTimestamp": "2026-06-30T00:00:00Z"});
    let upgrade = build_upgrade(12, "", |workload| workload.with_metadata(young.clone()));
    upgrade.assert_verdict("accept");
    upgrade.with_settings(json!({"longLivedDays": 0})).assert_verdict(DENY);
}

#[test]
fn one_printed_consent_allows_the_whole_upgrade() {
    let upgrade = build_upgrade(12, "", |workload| workload);
    let outcome = upgrade.evaluate();
    outcome.message().assert_contains("[mass-delete] This upgrade deletes all of its 12 running workloads");
    let [consent] = &outcome.list_hand_over_values()[..] else { panic!("{}", outcome.message()) };
    annotate_object(upgrade, "sh.helm.release.v1.web.v1", consent).assert_verdict("accept");
}

#[test]
fn small_upgrade_and_failed_lookup_deny_nothing() {
    let outcome = build_upgrade(5, &build_manifest("apps/v1 Deployment", ["other"]), |workload| workload).evaluate();
    assert!(!outcome.lookups.iter().any(|query| matches!(query, Query::List(_)) && query.kind() == "Deployment"));
    let upgrade = build_upgrade(12, "", |workload| workload);
    assert!(!upgrade.evaluate_with_kind_interceptor("Deployment", fail_lookup).is_denied());
}

fn build_application(name: &str, objects: &[Value], requires_pruning: bool) -> Value {
    let mut entries = Vec::new();
    for object in objects {
        entries.push(json!({
            "apiVersion": object["apiVersion"], "kind": object["kind"], "requiresPruning": requires_pruning,
            "namespace": object["metadata"]["namespace"], "name": object["metadata"]["name"],
        }));
    }
    mark_long_lived(build_object(&format!("argoproj.io/v1alpha1 Application argocd/{name}")))
        .with_finalizer(ARGO_FINALIZER)
        .with_field("spec.destination.name", "in-cluster")
        .with_field("status", json!({"resources": entries, "operationState": {"phase": "Running"}}))
}

/// Returns one delete for each of `pruned`, by the Application `root` that prunes them all.
fn list_argo_cd_prunes(pruned: &[Value], others: &[Value]) -> Vec<Case> {
    let pruned: Vec<Value> = pruned.iter().map(|object| object.clone().with_argocd_owner("root")).collect();
    let cluster = [&[build_application("root", &pruned, true)], &pruned[..], others].concat();
    let build_prune = |object: &Value| build_delete(object.clone()).with_user(ARGO_CD).with_cluster(cluster.clone());
    pruned.iter().map(|object| set_default_date(build_prune(object))).collect()
}

#[test]
fn every_delete_of_an_empty_render_is_denied_until_one_consent_on_the_application() {
    let pruned = [build_ready_deployment("api"), build_ready_deployment("worker"), build_object("v1 Service")];
    for prune in list_argo_cd_prunes(&pruned, &[]) {
        let outcome = prune.evaluate();
        outcome.assert_verdict(DENY);
        outcome.message().assert_contains("kubectl annotate application.argoproj.io/root");
        let consent = &outcome.list_hand_over_values()[0];
        consent.assert_contains("Deployment/shop/api|worker -> deleted");
        annotate_object(prune, "root", consent).assert_verdict("accept");
    }
}

#[test]
fn workload_that_argo_cd_retains_is_not_deleted() {
    let retained = build_ready_deployment("worker").with_annotation("argocd.argoproj.io/sync-options", "Prune=false");
    list_argo_cd_prunes(&[build_ready_deployment("api"), retained], &[])[0].assert_verdict("accept");
}

#[test]
fn workloads_of_all_pruned_applications_are_added_up() {
    for (count, expected) in [(9, "accept"), (10, DENY)] {
        let mut workloads = Vec::new();
        let mut applications = Vec::new();
        for name in list_names(count) {
            let workload = build_ready_deployment(&name).with_argocd_owner(&name);
            applications.push(build_application(&name, std::slice::from_ref(&workload), false));
            workloads.push(workload);
        }
        list_argo_cd_prunes(&applications, &workloads)[0].assert_verdict(expected);
    }
}

/// Returns the delete of a Kustomization with `count` HelmReleases, each of which has one Deployment.
fn build_parent_delete(count: usize) -> Case {
    let names = list_names(count);
    let ids = names.iter().map(|name| format!("shop_{name}_helm.toolkit.fluxcd.io_HelmRelease"));
    let parent = mark_long_lived(build_kustomization_from_ids("apps", ids)).with_kustomization_owner("root");
    let mut cluster = vec![build_kustomization("root", &[]), parent.clone()];
    for name in &names {
        cluster.extend([
            build_object(&format!("helm.toolkit.fluxcd.io/v2 HelmRelease shop/{name}"))
                .with_finalizer(FLUX_FINALIZER)
                .with_kustomization_owner("apps")
                .with_field("status.storageNamespace", "shop"),
            build_release_secret(name, 1, "deployed", &build_manifest("apps/v1 Deployment", [name])),
            build_ready_deployment(name).with_helm_owner(name),
        ]);
    }
    set_default_date(build_delete(parent)).with_cluster(cluster)
}

#[test]
fn pruned_parent_is_denied_for_the_workloads_of_its_releases() {
    build_parent_delete(9).with_user(FLUX).assert_verdict("accept");
    let prune = build_parent_delete(20).with_user(FLUX);
    let outcome = prune.evaluate();
    outcome.assert_verdict(DENY);
    outcome
        .message()
        .assert_contains("deletes 20 running workloads")
        .assert_contains("Or, in Git, annotate Kustomization flux/root");
    annotate_object(prune, "root", &outcome.list_hand_over_values()[0]).assert_verdict("accept");
}

#[test]
fn explicit_delete_of_a_parent_passes() {
    build_parent_delete(20).assert_verdict("accept");
}

#[test]
fn lookups_do_not_grow_with_the_number_of_releases() {
    let count_lookups = |count: usize| build_parent_delete(count).with_user(FLUX).evaluate().lookups.len();
    assert_eq!(count_lookups(20), count_lookups(200));
}
