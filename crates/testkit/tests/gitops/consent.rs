//! An intended delete needs only one commit. All data counts as long-lived here, so every cascading delete of data
//! requires consent.

use std::sync::LazyLock;

use testkit::objects::JsonAccess;

use crate::argo_lifecycle::deploy_applications;
use crate::*;

static LONG_LIVED: LazyLock<GitOpsCluster> = LazyLock::new(|| {
    GitOpsCluster::start_guarded_with_settings(json!({"longLivedDays": 0})).with_flux().with_argo(&json!({}))
});

pub fn set_up_test(name: &str, description: &'static str) -> GitOpsScenario<'static> {
    GitOpsScenario::new(&LONG_LIVED, name, ScenarioVariant::Consent, description)
}

/// Returns `object` with the hand-over annotation `{entries} -> deleted until DATE`, where `DATE` is `days` from today.
pub fn add_dated_consent(cluster: &GitOpsScenario, object: Value, entries: &str, days: i32) -> Value {
    let date = cluster.run_checked(&format!("date -u -d '{days} days' +%F")).stdout;
    object.with_annotation("ownership-guard/hand-over", format!("{entries} -> deleted until {}", date.trim()))
}

/// Runs the consent command in `denial` once the status field `revision` of `root` is at the last commit. Git still has
/// the expired consent, so reconciling that commit later would revert the command.
fn run_consent_command(cluster: &GitOpsScenario, denial: &str, root: &str, revision: &str) {
    wait_until("the root is at the commit", || {
        cluster.get_json(root).get_str(revision).ends_with(&cluster.head_commit())
    });
    cluster.run_hand_over(denial);
}

fn build_child(name: &str) -> Value {
    build_flux_kustomization(name, name)
}

fn build_release_with_pvc(spec: Value) -> Value {
    build_flux_helm_release("shop")
        .with_spec(json!({"releaseName": "shop", "values": {"claims": ["data"]}}))
        .with_spec(spec)
}

fn build_application(name: &str) -> Value {
    build_argo_application(name, name)
}

#[test]
fn flux_prunes_a_kustomization_until_the_consent_expires() {
    let cluster = set_up_test(
        "fx-remove",
        "A commit removes a Kustomization, with a release two levels down, and consents on its parent.",
    );
    let build_parent = |days| [add_dated_consent(&cluster, build_child("apps"), "Kustomization/$NAME/shop", days)];
    let with_shop = [build_config_map("apps", "1"), build_child("shop")];
    let without_shop = [build_config_map("apps", "1")];
    cluster
        .write_manifests("root", &[build_child("apps")])
        .write_manifests("apps", &with_shop)
        .write_manifests("shop", &[build_child("db"), build_pvc("files")]);
    cluster.write_manifests("db", &[build_release_with_pvc(json!({}))]).bootstrap_flux();
    let pvcs = ["pvc/shop-data", "pvc/files"].map(|name| cluster.track_object(name));
    cluster
        .write_manifests("root", &build_parent(7))
        .write_manifests("apps", &without_shop)
        .push_commit()
        .wait_until_reconciled();
    for pvc in &pvcs {
        pvc.wait_until_deleted();
    }

    cluster
        .write_manifests("root", &build_parent(-1))
        .write_manifests("apps", &with_shop)
        .push_commit()
        .wait_until_reconciled();
    let pvc = cluster.track_object("pvc/shop-data");
    cluster.write_manifests("apps", &without_shop).push_commit();
    let message = cluster.wait_for_denial("Kustomization/apps", "data-loss", &pvc).unwrap();
    message.assert_contains("The consent on Kustomization fx-remove/apps expired on ");
    run_consent_command(&cluster, &message, "kustomization/root", "/status/lastAppliedRevision");
    cluster.assert_outcome(&pvc);
}

#[test]
fn flux_removes_a_chart_pvc_with_consent() {
    let cluster =
        set_up_test("fx-drop", "A commit removes a PVC from a HelmRelease's values, and consents on the HelmRelease.");
    cluster.write_manifests("root", &[build_release_with_pvc(json!({}))]).bootstrap_flux();
    let pvc = cluster.track_object("pvc/shop-data");
    let without_pvc = build_release_with_pvc(json!({"values": {"claims": []}}));
    cluster
        .write_manifests(
            "root",
            &[add_dated_consent(&cluster, without_pvc, "PersistentVolumeClaim/$NAME/shop-data", 7)],
        )
        .push_commit()
        .wait_until_reconciled();
    pvc.wait_until_deleted();
    cluster.assert_no_denials(&[]);
}

#[test]
fn consent_to_recreate_a_pvc_does_not_cover_the_new_pvc() {
    let cluster = set_up_test(
        "fx-class",
        "A commit changes a PVC's StorageClass with consent, and a later one removes the new PVC.",
    );
    let shop = build_child("shop").with_spec(json!({"force": true}));
    let with_class = |class| build_pvc("data").with_spec(json!({"storageClassName": class}));
    cluster
        .write_manifests("root", std::slice::from_ref(&shop))
        .write_manifests("shop", &[build_config_map("web", "1"), with_class("slow")])
        .bootstrap_flux();
    let old_pvc = cluster.track_object("pvc/data");
    cluster.write_manifests("shop", &[build_config_map("web", "1"), with_class("fast")]).push_commit();
    let message = cluster.wait_for_denial("Kustomization/shop", "data-loss", &old_pvc).unwrap();
    cluster.write_manifests("root", &[add_consent(shop, &message)]).push_commit().abandon_prediction();
    cluster.assert_outcome(&old_pvc);

    let new_pvc = cluster.track_object("pvc/data");
    assert_eq!(cluster.get_json("pvc/data")["spec"]["storageClassName"], "fast");
    cluster.write_manifests("shop", &[build_config_map("web", "1")]).push_commit();
    cluster.wait_for_denial("Kustomization/shop", "data-loss", &new_pvc);
}

#[test]
fn flux_moves_a_release_with_consent() {
    let cluster =
        set_up_test("fx-move", "A commit moves a HelmRelease, with the hand-over and the consent in one annotation.");
    let build_release = |target: &str| build_release_with_pvc(json!({"targetNamespace": target}));
    cluster.write_manifests("root", &[build_namespace("$NAME-new"), build_release("$NAME")]).bootstrap_flux();
    let pvc = cluster.track_object("pvc/shop-data");
    let entries = "namespace:$NAME -> namespace:$NAME-new, PersistentVolumeClaim/$NAME/shop-data";
    cluster
        .write_manifests(
            "root",
            &[build_namespace("$NAME-new"), add_dated_consent(&cluster, build_release("$NAME-new"), entries, 7)],
        )
        .push_commit()
        .wait_until_reconciled();
    pvc.wait_until_deleted();
    assert!(cluster.track_object("pvc/shop-data -n $NAME-new").is_intact());
    cluster.assert_no_denials(&[]);
}

#[test]
fn manual_kustomization_delete_requires_one_consent_command() {
    let cluster =
        set_up_test("fx-hand", "A user deletes a Kustomization that has no owner. It manages a release with a PVC.");
    cluster.write_manifests("root", &[build_release_with_pvc(json!({}))]).bootstrap_flux();
    let pvc = cluster.track_object("pvc/shop-data");
    cluster.run_hand_over(&cluster.delete_manually("kustomization/root").assert_denied_by("unconfirmed-delete").stderr);
    cluster.delete_manually("kustomization/root").assert_accepted();
    pvc.wait_until_deleted();
    cluster.wait_until_reconciled();
}

#[test]
fn argo_prunes_an_application_until_the_consent_expires() {
    let cluster = set_up_test("ar-remove", "A commit removes an Application with a PVC, and consents on its parent.");
    let build_parent =
        |days| [add_dated_consent(&cluster, build_application("apps"), "Application/argocd/$NAME-shop", days)];
    let with_shop = [build_config_map("apps", "1"), build_application("shop")];
    let without_shop = [build_config_map("apps", "1")];
    deploy_applications(
        cluster
            .write_manifests("root", &[build_application("apps")])
            .write_manifests("apps", &with_shop)
            .write_manifests("shop", &[build_pvc("data")]),
        &[build_application("root")],
    );
    let pvc = cluster.track_object("pvc/data");
    cluster
        .write_manifests("root", &build_parent(7))
        .write_manifests("apps", &without_shop)
        .push_commit()
        .wait_until_reconciled();
    pvc.wait_until_deleted();

    cluster
        .write_manifests("root", &build_parent(-1))
        .write_manifests("apps", &with_shop)
        .push_commit()
        .wait_until_reconciled();
    let pvc = cluster.track_object("pvc/data");
    cluster.write_manifests("apps", &without_shop).push_commit();
    let message = cluster.wait_for_denial("Application/apps", "data-loss", &pvc).unwrap();
    message.assert_contains("The consent on Application argocd/ar-remove-apps expired on ");
    run_consent_command(&cluster, &message, "application/$NAME-root -n argocd", "/status/sync/revision");
    cluster.assert_outcome(&pvc);
}

#[test]
fn argo_prunes_a_child_of_a_self_managed_root_with_consent() {
    let cluster =
        set_up_test("ar-self", "A commit removes an Application, and consents on a parent that deploys itself first.");
    let build_root = || build_application("root").with_annotation("argocd.argoproj.io/sync-wave", "-1");
    deploy_applications(
        cluster
            .write_manifests("root", &[build_root(), build_application("shop")])
            .write_manifests("shop", &[build_pvc("data")]),
        &[build_root()],
    );
    let pvc = cluster.track_object("pvc/data");
    cluster
        .write_manifests("root", &[add_dated_consent(&cluster, build_root(), "Application/argocd/$NAME-shop", 7)])
        .push_commit()
        .wait_until_reconciled();
    pvc.wait_until_deleted();
}

fn build_helm_application(namespace: &str, pvc_names: &[&str]) -> Value {
    let helm = json!({"releaseName": "shop", "valuesObject": {"claims": pvc_names}});
    build_argo_application("shop", "chart")
        .with_spec(json!({"source": {"helm": helm}, "destination": {"namespace": namespace}}))
}

#[test]
fn argo_removes_a_chart_pvc_with_consent() {
    let cluster =
        set_up_test("ar-drop", "A commit removes a PVC from an Application's values, and consents on the Application.");
    deploy_applications(
        cluster.write_chart("chart").write_manifests("root", &[build_helm_application("$NAME", &["data"])]),
        &[build_application("root")],
    );
    let pvc = cluster.track_object("pvc/shop-data");
    let without_pvc =
        add_dated_consent(&cluster, build_helm_application("$NAME", &[]), "PersistentVolumeClaim/$NAME/shop-data", 7);
    cluster.write_manifests("root", &[without_pvc]).push_commit().wait_until_reconciled();
    pvc.wait_until_deleted();
    cluster.assert_no_denials(&[]);
}

#[test]
fn argo_moves_a_release_with_consent() {
    let cluster =
        set_up_test("ar-move", "A commit moves an Application, with the hand-over and the consent in one annotation.");
    let build_root = |shop: Value| [build_namespace("$NAME-new"), shop];
    deploy_applications(
        cluster.write_chart("chart").write_manifests("root", &build_root(build_helm_application("$NAME", &["data"]))),
        &[build_application("root")],
    );
    let pvc = cluster.track_object("pvc/shop-data");
    let entries = "namespace:$NAME -> namespace:$NAME-new, PersistentVolumeClaim/$NAME/shop-data";
    cluster
        .write_manifests(
            "root",
            &build_root(add_dated_consent(&cluster, build_helm_application("$NAME-new", &["data"]), entries, 7)),
        )
        .push_commit()
        .wait_until_reconciled();
    pvc.wait_until_deleted();
    assert!(cluster.track_object("pvc/shop-data -n $NAME-new").is_intact());
    cluster.assert_no_denials(&[]);
}

/// The dry run of server-side diff is denied, so Argo CD syncs nothing of the parent until that one manifest changes.
#[test]
fn argo_with_server_side_apply_accepts_the_consent_in_the_denied_manifest() {
    let cluster = set_up_test(
        "ar-diff",
        "An Application with server-side apply moves its child, and commits the printed consent.",
    );
    let build_objects = |shop: Value, version| [build_namespace("$NAME-new"), build_config_map("web", version), shop];
    let root = build_application("root").with_spec(json!({"syncPolicy": {"syncOptions": ["ServerSideApply=true"]}}));
    deploy_applications(
        cluster
            .write_chart("chart")
            .write_manifests("root", &build_objects(build_helm_application("$NAME", &["data"]), "1")),
        &[root],
    );
    let pvc = cluster.track_object("pvc/shop-data");
    let moved = build_helm_application("$NAME-new", &["data"]);
    cluster.write_manifests("root", &build_objects(moved.clone(), "2")).push_commit();
    let message = cluster.wait_for_denial("Application/root", "release-move", &pvc).unwrap();
    message.assert_contains("error calculating server side diff");
    assert_eq!(get_deployed_version(&cluster), "1");
    let annotation_line = message
        .lines()
        .find(|line| line.contains("ownership-guard/hand-over: "))
        .expect("the denial has an annotation for the manifest");
    assert!(!annotation_line.contains("ar-diff-root"), "{annotation_line}");

    cluster
        .write_manifests("root", &build_objects(add_consent(moved, annotation_line), "2"))
        .push_commit()
        .abandon_prediction();
    cluster.assert_outcome(&pvc);
    assert_eq!(get_deployed_version(&cluster), "2");
}
