//! A printed consent covers only the objects that its denial named, also in a release that Velero has restored.
//! The match condition that fails closed accepts the same consents as the policy, except where CEL cannot.

use std::sync::LazyLock;

use ownership_guard::{CHART_LABEL, Object, Settings, list_claims};
use testkit::cases::write::build_delete;

use crate::long_lived_data::LONG_LIVED_CLUSTER;
use crate::*;

with_both_helms!(consent_excludes_a_pvc_that_the_denial_did_not_name, upgrade_of_a_restored_release_is_evaluated,);

static KUSTOMIZATIONS: LazyLock<ControlPlane> = LazyLock::new(|| {
    let cluster = ControlPlane::start();
    cluster.create_crd(&build_crd("kustomize.toolkit.fluxcd.io/v1 Kustomization"));
    cluster.with_policy(&PolicyManifests::from_settings(&json!({})))
});

fn build_upgrade(pvc_names: &str) -> String {
    format!("upgrade store charts/store --set-json 'claims={pvc_names}'")
}

fn consent_excludes_a_pvc_that_the_denial_did_not_name(helm: HelmVersion) {
    let scope = TestCluster::new(&DEFAULT_CLUSTER, helm, "exact");
    let names = ["alpha", "beta", "orders"];
    for name in names {
        scope.create_pv(name);
    }
    scope.run_helm("install store charts/store --set 'claims={alpha,beta,orders}'").assert_accepted();
    for name in names {
        scope.wait_until_bound(name);
    }
    let upgrade_without_two_pvcs = build_upgrade(r#"["orders"]"#);
    scope.run_remediation(&scope.run_helm(&upgrade_without_two_pvcs).assert_denied_by("data-loss"), "-> deleted until");
    scope
        .run_helm(&build_upgrade("[]"))
        .assert_denied_by("data-loss")
        .stderr
        .assert_contains("/orders and destroys its ");
    scope.run_helm(&upgrade_without_two_pvcs).assert_accepted();
    assert_eq!(names.map(|name| scope.has_object(&format!("pvc/{name}"))), [false, false, true]);
}

fn upgrade_of_a_restored_release_is_evaluated(helm: HelmVersion) {
    let scope = TestCluster::new(&DEFAULT_CLUSTER, helm, "restored").with_store_release();
    scope.run_checked("kubectl label secret -l owner=helm velero.io/restore-name=nightly");
    scope.run_helm("upgrade store charts/store").assert_accepted();
    assert_eq!(
        scope.get_json("secret/sh.helm.release.v1.store.v2")["metadata"]["labels"]["velero.io/restore-name"],
        "nightly"
    );
    scope.run_helm(&build_upgrade("[]")).assert_denied_by("data-loss");
    assert_eq!((scope.has_object("pvc/data"), &*scope.get_revision_statuses("store")), (true, "superseded deployed"));
}

#[test]
fn consent_excludes_a_later_pvc_of_the_same_name() {
    let scope = TestCluster::new(&LONG_LIVED_CLUSTER, HelmVersion::V4, "later-object");
    let create_pvc = |volume: &str| {
        LONG_LIVED_CLUSTER
            .api()
            .post("/api/v1/persistentvolumes", &build_pv_for_pvc(&scope.namespace, "data").with_name(volume));
        scope.create_object(build_pvc_manifest("data"));
        scope.wait_until_bound("data");
    };
    create_pvc("later-object-first");
    let denial = scope.run_script("kubectl delete pvc/data").assert_denied_by("unconfirmed-delete");
    // On the Namespace, the consent outlives the PVC, as it does on a GitOps resource.
    let commands = denial.list_remediation_commands();
    let consent = commands.iter().find(|command| command.contains("-> deleted until")).unwrap();
    scope.run_checked(&consent.replace("persistentvolumeclaim/data", "namespace/NS"));
    // Creation times have a resolution of one second.
    std::thread::sleep(std::time::Duration::from_secs(2));
    scope.run_script("kubectl delete pvc/data").assert_accepted();

    create_pvc("later-object-second");
    scope.run_script("kubectl delete pvc/data").assert_denied_by("unconfirmed-delete");
}

#[test]
fn printed_command_lets_a_child_kustomization_change_its_target_namespace() {
    let scope = TestCluster::new(&KUSTOMIZATIONS, HelmVersion::V4, "child-target");
    scope.create_pv("data");
    scope.create_object(build_pvc_manifest("data").with_flux_owner("kustomize", &scope.namespace, "child"));
    scope.wait_until_bound("data");
    let child_id = format!("{}_child_kustomize.toolkit.fluxcd.io_Kustomization", scope.namespace);
    let pvc_id = format!("{}_data__PersistentVolumeClaim", scope.namespace);
    let child = build_kustomization("child", &[&pvc_id]).with_field("spec.targetNamespace", scope.namespace.as_str());
    scope.create_object(build_kustomization("parent", &[&child_id]));
    scope.create_object(child.with_flux_owner("kustomize", &scope.namespace, "parent"));

    let update = r#"kubectl --as=system:serviceaccount:flux:kustomize-controller --as-group=system:masters \
        patch kustomization/child --field-manager=kustomize-controller --type=merge -p '{"spec":{"targetNamespace":"other"}}'"#;
    scope.run_remediation(&scope.run_script(update).assert_denied_by("release-move"), "ownership-guard/hand-over");
    scope.run_script(update).assert_success();
}

/// Why the match condition cannot accept a consent that the policy accepts. Such a delete fails closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum CelLimitation {
    /// CEL has no clock, so it cannot validate a dated consent.
    NoClock,
    /// CEL has no SHA-256, so it cannot compute an owner id that is a digest.
    NoDigest,
    /// Whether the markers on a Helm operator's child are copies depends on the table of built-in kinds.
    HelmOperatorChild,
    /// The identity uses a filter that is implemented only as code.
    UntranslatableFilter,
}

/// Returns objects with each kind of claim, and the limitation that applies to a consent with their owner's id.
fn list_consent_objects() -> Vec<(Value, Option<CelLimitation>)> {
    let base = || {
        build_resource("consent.example/v1 Ledger")
            .with_name("a")
            .with_namespace("default")
            .with_field("spec.storage", 1)
    };
    let with_kapp_id =
        |id: &str| base().with_label("kapp.k14s.io/app", "17").with_annotation("kapp.k14s.io/identity", id);
    let with_argocd_id = |id: &str| base().with_annotation("argocd.argoproj.io/tracking-id", id);
    let with_object_set = |fields: &[(&str, &str)]| {
        let mut object = base();
        for (key, value) in fields {
            object = object.with_annotation(&format!("objectset.rio.cattle.io/{key}"), *value);
        }
        object
    };
    let owner_gvk = ("owner-gvk", "k3s.cattle.io/v1, Kind=Addon");
    let translated = [
        base(),
        base().with_helm_owner("store"),
        base()
            .with_annotation("meta.helm.sh/release-name", "store")
            .with_annotation("meta.helm.sh/release-namespace", "shop"),
        base().with_helm_owner("store").with_flux_owner("helm", "flux", "store"),
        base().with_flux_owner("helm", "flux", "store"),
        base().with_helm_owner("store").with_controller("acme.io/v1 Provider one"),
        with_kapp_id("v1;default/consent.example/Ledger/a;consent.example/v1"),
        with_kapp_id("v1;default/consent.example/Ledger/other;consent.example/v1"),
        with_kapp_id("v1;"),
        with_argocd_id("shop:consent.example/Ledger:default/a"),
        with_argocd_id("shop:consent.example/Ledger:default/a").with_controller("acme.io/v1 Provider one"),
        with_argocd_id("shop:consent.example/Ledger:default/b/a"),
        with_argocd_id("shop:/ConfigMap:default/a"),
        with_object_set(&[("id", "set")]),
        with_object_set(&[("id", "set"), owner_gvk, ("owner-namespace", "system"), ("owner-name", "dns")]),
        with_object_set(&[owner_gvk, ("owner-name", "dns")]),
        with_object_set(&[("owner-gvk", "Addon"), ("owner-name", "dns")]),
        base().with_label("acme.io/app", "one"),
    ];
    let operator_child =
        base().with_helm_owner("store").with_label(CHART_LABEL, "store").with_controller("acme.io/v1 Provider one");
    let mut objects = Vec::from(translated.map(|object| (object, None)));
    objects.extend([
        (with_argocd_id("a,b:consent.example/Ledger:default/a"), Some(CelLimitation::NoDigest)),
        (operator_child, Some(CelLimitation::HelmOperatorChild)),
        (base().with_label("acme.io/team", "One"), Some(CelLimitation::UntranslatableFilter)),
    ]);
    objects
}

#[test]
fn match_condition_and_policy_accept_the_same_consents() {
    let settings_json = json!({
        "longLivedDays": 0,
        "dataKinds": [{"kind": "Ledger.consent.example"}],
        "owners": [
            {"tool": "acme", "identity": "{metadata.namespace}/{label:acme.io/app}"},
            {"tool": "team", "identity": "{label:acme.io/team|lower-case}"},
        ],
    });
    let settings_text = settings_json.to_string();
    let settings = Settings::parse(settings_text.as_bytes()).unwrap();
    let cluster = ControlPlane::start_without_controllers();
    cluster.create_crd(&build_crd("consent.example/v1 Ledger"));
    // With the policy server down, a delete succeeds only if the match condition accepts its consent.
    let installation =
        install::installation::Installation { settings: Some(settings_json.clone()), ..Default::default() };
    drop(PolicyWebhook::install(
        &cluster,
        &PolicyManifests::from_values(installation.build_chart_values().unwrap().with_field("module", "a")),
    ));

    let api = cluster.api();
    let collection = "/apis/consent.example/v1/namespaces/default/ledgers";
    let path = format!("{collection}/a");
    let set_consent = |consent: &str| {
        api.send_request("PATCH", &path, &json!({}).with_annotation(HAND_OVER, consent)).assert_success().parse_json()
    };
    let mut mismatches = Vec::new();
    let mut observed_limitations = std::collections::BTreeSet::new();
    for (object, owner_limitation) in list_consent_objects() {
        let stored = api.post(collection, &object).parse_json();
        let uid_consent = format!("uid:{} -> deleted", stored.get_str("/metadata/uid"));
        let mut consents = vec![
            (uid_consent.clone(), None),
            ("Ledger/default/a -> deleted until 2099-01-01".to_owned(), Some(CelLimitation::NoClock)),
        ];
        let stored_text = stored.to_string();
        let claims = list_claims(&Object::parse(stored_text.as_bytes()).unwrap(), &settings);
        let owner_ids: Vec<&str> = claims.iter().map(|claim| claim.id.as_str()).collect();
        for id in &owner_ids {
            consents.push((format!("{id} -> deleted"), owner_limitation));
        }
        for id in
            ["none", "", "kapp:17", "argocd:shop", "wrangler:set", "helm:shop/store", "flux-helmrelease:flux/store"]
        {
            if !owner_ids.contains(&id) {
                consents.push((format!("{id} -> deleted"), None));
            }
        }
        for (consent, limitation) in consents {
            let is_accepted_by_policy =
                !build_delete(set_consent(&consent)).with_settings(settings_json.clone()).evaluate().is_denied();
            let is_accepted_by_cel = api.delete_dry_run(&path).is_success();
            match limitation {
                Some(limitation) if is_accepted_by_policy && !is_accepted_by_cel => {
                    observed_limitations.insert(limitation);
                }
                _ if is_accepted_by_policy == is_accepted_by_cel => {}
                _ => mismatches.push(format!(
                    "{consent}: the policy gives {is_accepted_by_policy}, CEL gives {is_accepted_by_cel}, on {}",
                    object["metadata"]
                )),
            }
        }
        set_consent(&uid_consent);
        api.send_request("DELETE", &path, &Value::Null).assert_success();
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
    use CelLimitation::*;
    assert_eq!(Vec::from_iter(observed_limitations), [NoClock, NoDigest, HelmOperatorChild, UntranslatableFilter]);
    crate::conditions::assert_conditions_never_failed(&cluster);
}
