//! `shared-delete`, `data-loss` and `crd-downgrade`, in addition to the case corpus.

use ownership_guard::limits;
use serde_json::{Value, json};
use testkit::cases;
use testkit::cases::{Query, Verdict};

use crate::support::*;
use crate::unconfirmed_delete::set_default_date;

const CRD: &str =
    "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.com}}";

fn build_thing_crd(properties: Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"properties": {"spec": {"properties": properties}}}});
    let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": schema}]);
    build_crd("example.com/v1 Thing").with_name("things.example.com").with_field("spec.versions", versions)
}

fn build_thing_manifest(name: &str) -> String {
    build_manifest("example.com/v1 Thing", [name])
}

fn build_operator_crd() -> Value {
    build_thing_crd(json!({})).with_helm_owner("operator")
}

/// Returns a function that evaluates, under given settings, an upgrade that deletes the CRD `stored`. `Thing` is not granted.
fn prepare_crd_removal(stored: Value, others: impl IntoIterator<Item = Value>) -> impl Fn(Value) -> CaseResult {
    let cluster = others.into_iter().chain([stored, build_release_secret("operator", 1, "deployed", CRD)]);
    let write = Case {
        has_default_grants: false,
        ..set_default_date(
            build_create(build_release_secret("operator", 2, "pending-upgrade", "")).with_cluster(cluster),
        )
    };
    move |settings| write.clone().with_settings(settings).evaluate_with_kind_interceptor("Thing", deny_lookup)
}

#[test]
fn denial_counts_the_dependents_and_suggests_keeping_the_crd_first() {
    let dependents = [
        build_release_secret("web", 1, "deployed", &(build_thing_manifest("a") + &build_thing_manifest("b"))),
        build_kustomization("apps", &["shop_c_example.com_Thing"]),
    ];
    assert_eq!(
        prepare_crd_removal(build_operator_crd(), dependents)(json!({})).message(),
        "[shared-delete] This upgrade deletes CRD things.example.com, which also deletes 3 Things of \
         Flux Kustomization flux/apps and Helm release shop/web.\n\
         To keep these objects outside the release: kubectl annotate customresourcedefinition.apiextensions.k8s.io/things.example.com \
         --overwrite helm.sh/resource-policy=keep\n\
         To avoid the delete, restore the object in the chart or its values.\n\
         To permanently delete CRD things.example.com: kubectl annotate secret/sh.helm.release.v1.operator.v1 -n shop --overwrite \
         ownership-guard/hand-over='CustomResourceDefinition/things.example.com -> deleted until 2026-07-08 \
         if created before 2026-07-01T12:00:01Z'"
    );
}

#[test]
fn inventories_deny_a_crd_delete_if_listing_its_instances_fails() {
    let cluster = [
        build_operator_crd(),
        build_release_secret("operator", 1, "deployed", CRD),
        build_release_secret("web", 1, "deployed", &build_thing_manifest("a")),
    ];
    let write = build_create(build_release_secret("operator", 2, "pending-upgrade", "")).with_cluster(cluster);
    write.evaluate_with_kind_interceptor("Thing", fail_lookup).assert_verdict("deny shared-delete");
}

#[test]
fn crd_delete_is_denied_while_the_applications_that_may_own_its_objects_cannot_be_listed() {
    let entry = json!({"group": "example.com", "version": "v1", "kind": "Thing", "namespace": "shop", "name": "web"});
    let application =
        build_object("argoproj.io/v1alpha1 Application argocd/shop").with_field("status.resources", [entry]);
    let instance = build_object("example.com/v1 Thing").with_label("app.kubernetes.io/instance", "shop");
    let release = build_release_secret("operator", 1, "uninstalling", CRD);
    let write = build_delete(build_operator_crd()).with_cluster([build_operator_crd(), release, application, instance]);
    write.evaluate().assert_verdict("deny shared-delete");
    assert!(write.evaluate_with_kind_interceptor("Application", fail_lookup).is_denied());
}

#[test]
fn only_a_hand_over_to_deleted_allows_a_loss() {
    let get_verdict = |value: &str| {
        prepare_crd_removal(
            build_operator_crd().with_annotation(HAND_OVER, value),
            [build_release_secret("web", 1, "deployed", &build_thing_manifest("a"))],
        )(json!({}))
        .get_verdict()
    };
    assert_eq!(get_verdict("helm:shop/operator -> deleted"), "accept");
    assert_eq!(get_verdict("helm:shop/operator -> none"), "deny shared-delete");
    assert_eq!(get_verdict("helm:shop/web -> deleted"), "deny shared-delete");
}

#[test]
fn object_that_its_release_no_longer_lists_is_not_a_dependent() {
    for history in [
        vec![build_release_secret("web", 1, "uninstalled", &build_thing_manifest("a"))],
        vec![build_release_secret("web", 1, "uninstalling", &build_thing_manifest("a"))],
        vec![
            build_release_secret("web", 1, "superseded", &build_thing_manifest("a")),
            build_release_secret("web", 2, "deployed", ""),
        ],
    ] {
        assert_only_warns_of_missing_grant(&prepare_crd_removal(build_operator_crd(), history)(json!({})));
    }
}

#[track_caller]
fn assert_only_warns_of_missing_grant(outcome: &CaseResult) {
    outcome.assert_verdict("warn shared-delete");
    outcome.warnings()[0].assert_contains("Thing is not granted");
}

#[test]
fn settings_for_the_namespace_of_a_dependent_apply() {
    let run = prepare_crd_removal(
        build_operator_crd(),
        [build_release_secret("web", 1, "deployed", &build_thing_manifest("a\n  namespace: pr-7"))],
    );
    let in_previews =
        |action| json!({"overrides": [{"match": {"namespaces": ["pr-*"]}, "rules": {"shared-delete": action}}]});
    run(json!({})).assert_verdict("deny shared-delete");
    run(in_previews("warn")).assert_verdict("warn shared-delete");
    assert_only_warns_of_missing_grant(&run(in_previews("off")));
    assert_only_warns_of_missing_grant(&run(json!({"exempt": {"namespaces": ["pr-*"]}})));
}

#[test]
fn release_secret_search_is_bounded_and_fails_closed() {
    let build_releases =
        |count| (0..count).map(|index| build_release_secret(&format!("app-{index:04}"), 1, "deployed", ""));
    let last = || build_release_secret("zoo", 1, "deployed", &build_thing_manifest("a"));
    prepare_crd_removal(build_operator_crd(), build_releases(300).chain([last()]))(json!({}))
        .assert_verdict("deny shared-delete");
    let over_limit = prepare_crd_removal(
        build_operator_crd(),
        build_releases(limits::MAX_SEARCHED_RELEASE_SECRETS).chain([last()]),
    )(json!({}));
    over_limit.assert_verdict("deny shared-delete");
    over_limit.message().assert_contains("too many lookups of Secret.\nTo stay within the limit");
}

#[test]
fn only_a_few_of_many_dependent_releases_are_read_and_named() {
    let dependents = (0..200).map(|index| {
        build_release_secret(&format!("app-{index:03}"), 1, "deployed", &build_thing_manifest(&format!("t{index}")))
    });
    let outcome = prepare_crd_removal(build_operator_crd(), dependents)(json!({}));
    outcome.message().assert_contains(
        "at least 10 Things of Helm release shop/app-000, Helm release shop/app-001 and 8 more owners.",
    );
    assert!(outcome.lookups.len() < limits::MAX_LOOKUPS);
}

#[test]
fn traversal_terminates_on_an_ownership_cycle() {
    let id = |name| format!("flux_{name}_kustomize.toolkit.fluxcd.io_Kustomization");
    let one = build_kustomization("one", &[&id("two")]).with_kustomization_owner("two");
    let two =
        build_kustomization("two", &[&id("one"), "shop_web__PersistentVolumeClaim"]).with_kustomization_owner("one");
    let cluster = [one.clone(), two, build_bound_pvc("shop/web").with_kustomization_owner("two"), build_pv("Delete")];
    build_delete(one).with_user(FLUX).with_cluster(cluster).assert_verdict("deny data-loss");
}

#[test]
fn prune_in_a_random_ownership_graph_is_denied_if_it_reaches_the_pvc() {
    let mut rng = fastrand::Rng::with_seed(5);
    let name = |index: usize| format!("k{index}");
    let mut denials = 0;
    for _ in 0..300 {
        let count = rng.usize(1..10);
        // Every node has a parent, so every graph has a cycle.
        let parents: Vec<usize> = (0..count).map(|_| rng.usize(..count)).collect();
        let pvc_owner = rng.usize(..count);
        let resource = |index| {
            // An inventory may still list an object that another owner has adopted.
            let listed = (0..count).filter(|child| parents[*child] == index || rng.u8(..4) == 0);
            let mut ids: Vec<String> =
                listed.map(|child| format!("flux_{}_kustomize.toolkit.fluxcd.io_Kustomization", name(child))).collect();
            if index == pvc_owner {
                ids.push("shop_web__PersistentVolumeClaim".into());
            }
            build_kustomization_from_ids(&name(index), ids).with_kustomization_owner(&name(parents[index]))
        };
        let resources: Vec<Value> = (0..count).map(resource).collect();
        let others = [build_bound_pvc("shop/web").with_kustomization_owner(&name(pvc_owner)), build_pv("Delete")];
        let write =
            build_delete(resources[0].clone()).with_user(FLUX).with_cluster(resources.into_iter().chain(others));
        let reaches_pvc =
            std::iter::successors(Some(pvc_owner), |child| Some(parents[*child])).take(count).any(|index| index == 0);
        assert_eq!(
            write.get_verdict(),
            if reaches_pvc { "deny data-loss" } else { "accept" },
            "{parents:?}, {pvc_owner}"
        );
        denials += usize::from(reaches_pvc);
    }
    assert!((50..250).contains(&denials), "{denials}");
}

#[test]
fn prune_of_more_pvcs_than_the_lookup_limit_is_denied() {
    let names: Vec<String> = (0..2 * limits::MAX_LOOKUPS).map(|index| format!("data-{index}")).collect();
    let ids: Vec<String> = names.iter().map(|name| format!("shop_{name}__PersistentVolumeClaim")).collect();
    let pruned = build_kustomization_from_ids("apps", ids).with_kustomization_owner("root");
    let pvcs = names.iter().map(|name| build_bound_pvc("shop/web").with_name(name).with_kustomization_owner("apps"));
    let cluster = pvcs.chain([build_kustomization("root", &[]), pruned.clone(), build_pv("Delete")]);
    let outcome = build_delete(pruned).with_user(FLUX).with_cluster(cluster).evaluate();
    outcome.assert_verdict("deny data-loss");
    outcome.message().assert_contains("destroys 240 irreplaceable objects");
}

#[test]
fn retained_or_unbound_volume_is_no_denial() {
    let get_verdict = |pvc: Value, policy| {
        let cluster = [build_release_secret("one", 1, "deployed", PVC), pvc.with_helm_owner("one"), build_pv(policy)];
        build_create(build_release_secret("one", 2, "pending-upgrade", "")).with_cluster(cluster).get_verdict()
    };
    assert_eq!(get_verdict(build_bound_pvc("shop/web"), "Delete"), "deny data-loss");
    assert_eq!(get_verdict(build_bound_pvc("shop/web"), "Retain"), "warn data-loss");
    assert_eq!(
        get_verdict(build_bound_pvc("shop/web").with_patch(json!({"status": {"phase": "Pending"}})), "Delete"),
        "accept"
    );
}

#[test]
fn pvc_is_deleted_with_its_only_owner_unless_it_is_orphaned() {
    let pruned = |owners: &[Value], options: Value| {
        let cluster = [
            build_kustomization("apps", &[]),
            build_bound_pvc("shop/web").with_name("data").with_owner_references(owners),
            build_pv("Delete"),
            build_config_map().with_name("other"),
        ];
        let stored = build_object("apps/v1 StatefulSet").with_kustomization_owner("apps");
        build_delete(stored)
            .with_user(FLUX)
            .with_request(json!({"options": options}))
            .with_cluster(cluster)
            .get_verdict()
    };
    let owners =
        [build_owner_reference("apps/v1", "StatefulSet", "web"), build_owner_reference("v1", "ConfigMap", "other")];
    assert_eq!(pruned(&owners[..1], json!({})), "deny data-loss");
    assert_eq!(pruned(&owners[..1], json!({"propagationPolicy": "Orphan"})), "accept");
    assert_eq!(pruned(&owners, json!({})), "accept");
}

#[test]
fn consent_to_a_teardown_covers_its_deletes() {
    let get_verdict = |infra: Value| {
        let infra = infra.with_metadata(json!({"deletionTimestamp": "2026-01-01T00:00:00Z"}));
        let stored = build_thing_crd(json!({})).with_kustomization_owner("infra");
        let instance = build_object("example.com/v1 Thing").with_helm_owner("web");
        let cluster =
            [infra, stored.clone(), instance, build_release_secret("web", 1, "deployed", &build_thing_manifest("web"))];
        build_delete(stored).with_user(FLUX).with_cluster(cluster).get_verdict()
    };
    assert_eq!(get_verdict(build_kustomization("infra", &[])), "deny shared-delete");
    assert_eq!(get_verdict(build_kustomization("infra", &[]).with_annotation(HAND_OVER, "none -> deleted")), "accept");
}

#[test]
fn unmanaged_crd_delete_warns_only_for_instances_created_by_kubectl() {
    let get_verdict = |manager: &str| {
        let instance = build_object("example.com/v1 Thing").with_field_manager(manager);
        build_delete(build_thing_crd(json!({}))).with_cluster([build_thing_crd(json!({})), instance]).get_verdict()
    };
    assert_eq!(get_verdict("kubectl-create"), "warn shared-delete");
    assert_eq!(get_verdict("kubectl-patch"), "accept");
    assert_eq!(get_verdict("thing-operator"), "accept");
}

#[test]
fn managed_namespace_delete_is_denied_for_a_manually_created_pvc() {
    let get_verdict = |manager: &str| {
        let pvc = build_bound_pvc("shop/web").with_field_manager(manager);
        let stored = build_object("v1 Namespace shop").with_helm_owner("one");
        let release_manifest = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";
        build_delete(stored)
            .with_cluster([pvc, build_release_secret("one", 1, "uninstalling", release_manifest)])
            .get_verdict()
    };
    assert_eq!(get_verdict("kubectl-create"), "deny shared-delete");
    assert_eq!(get_verdict("kubectl-edit"), "accept");
}

#[test]
fn lookups_are_bounded_for_a_crd_with_many_instances() {
    let instances = (0..500).map(|index| build_object("example.com/v1 Thing").with_name(&format!("t{index}")));
    let outcome =
        build_delete(build_thing_crd(json!({}))).with_cluster(instances.chain([build_thing_crd(json!({}))])).evaluate();
    outcome.assert_verdict("warn shared-delete");
    assert!(outcome.warnings()[0].contains("not fully evaluated") && outcome.lookups.len() < limits::MAX_LOOKUPS);
}

#[test]
fn owned_crd_that_only_loses_fields_is_a_downgrade() {
    let written = json!({"managedFields": [{"manager": "helm", "fieldsV1": {"f:spec": {"f:versions": {}}}}]});
    let replace = |add_owner: fn(Value) -> Value, after: Value| {
        build_update(
            add_owner(build_thing_crd(json!({"a": {}, "b": {}}))).with_metadata(written.clone()),
            add_owner(build_thing_crd(after)),
        )
        .with_field_manager("pipeline")
    };
    let owned = |object: Value| object.with_helm_owner("operator");
    let field_removal = replace(owned, json!({"a": {}}));
    field_removal.evaluate().message().assert_contains("loses 1 field and gains none, such as spec.b.");
    field_removal.clone().with_field_manager("helm").assert_verdict("warn crd-downgrade");
    field_removal.with_hand_over("version:v1 -> version:v1").assert_verdict("accept");
    replace(owned, json!({"a": {}, "c": {}})).assert_verdict("accept");
    replace(|object| object, json!({"a": {}})).assert_verdict("accept");
}

#[test]
fn settings_add_or_disable_a_version_marker() {
    let build_downgrade = |key: &str| {
        build_update(
            build_thing_crd(json!({})).with_annotation(key, "2.0"),
            build_thing_crd(json!({})).with_annotation(key, "1.9"),
        )
    };
    build_downgrade("example.com/release").assert_verdict("accept");
    let added = json!({"versionMarkers": [{"key": "example.com/release"}]});
    build_downgrade("example.com/release").with_settings(added).assert_verdict("deny crd-downgrade");
    let disabled = json!({"versionMarkers": [{"key": "app.kubernetes.io/version", "enabled": false}]});
    build_downgrade("app.kubernetes.io/version").assert_verdict("deny crd-downgrade");
    build_downgrade("app.kubernetes.io/version").with_settings(disabled).assert_verdict("accept");
}

#[test]
fn cases_have_their_expected_verdicts_with_the_default_grants() {
    let policy = parse_yaml(&read_project_file("deploy/base/generated/policy.yaml"));
    let patch = policy.expect_items().find(|patch| patch["path"] == "/spec/contextAwareResources");
    let grants = patch.unwrap()["value"].as_array().unwrap();
    let is_granted = |query: &Query| grants.contains(&json!({"apiVersion": query.api_version(), "kind": query.kind()}));
    let files = ["neighbours", "losses", "reports"]
        .map(|file| read_project_file(&format!("test_data/cases/{file}.jsonl")))
        .concat();
    let mut mismatches = Vec::new();
    for case in cases::load_all().into_iter().filter(|case| files.contains(&format!("\"{}\"", case.name))) {
        let mut write = case.clone();
        if let Some(objects) = &mut write.objects {
            objects.push(read_default_cluster_role());
        }
        let verdict = write
            .evaluate_with_interceptor(|query| if is_granted(query) { None } else { deny_lookup(query) })
            .get_verdict();
        let is_expected = match case.expect.verdict {
            Verdict::Allow => !verdict.starts_with("deny"),
            _ => verdict == write.get_verdict(),
        };
        if !is_expected {
            mismatches.push(case.name);
        }
    }
    // These cases depend on a custom resource, which the policy can read only if its kind is granted.
    mismatches.sort();
    assert_eq!(
        mismatches,
        [
            "inventory-instance-has-copied-labels-ok",
            "operator-gives-certificate-owner-in-other-namespace",
            "shared-endangered-instance-consents-ok"
        ]
    );
}

#[test]
fn teardown_retains_an_object_without_ownership_labels() {
    let get_verdict = |pvc: Value| {
        let child = build_kustomization("child", &["shop_web__PersistentVolumeClaim"]).with_kustomization_owner("root");
        let cluster = [build_kustomization("root", &[]), child.clone(), pvc, build_pv("Delete")];
        build_delete(child).with_user(FLUX).with_cluster(cluster).get_verdict()
    };
    assert_eq!(get_verdict(build_bound_pvc("shop/web").with_kustomization_owner("child")), "deny data-loss");
    assert_eq!(get_verdict(build_bound_pvc("shop/web")), "accept");
}

#[test]
fn keep_remediation_depends_on_the_existing_annotations() {
    let forced = build_bound_pvc("shop/web")
        .with_kustomization_owner("apps")
        .with_annotation("kustomize.toolkit.fluxcd.io/prune", "disabled");
    let outcome = build_delete(forced).with_user(FLUX).with_cluster([build_kustomization("apps", &[])]).evaluate();
    outcome.message().assert_contains("To avoid the delete, restore its manifest.");
    let forcing = build_kustomization("apps", &[]).with_spec(json!({"force": true}));
    let outcome = build_delete(build_bound_pvc("shop/web").with_kustomization_owner("apps"))
        .with_user(FLUX)
        .with_cluster([forcing])
        .evaluate();
    assert!(outcome.message().contains("restore its manifest") && !outcome.message().contains("prune=disabled"));

    let synced = build_bound_pvc("shop/web")
        .with_argocd_owner("web")
        .with_annotation("argocd.argoproj.io/sync-options", "ServerSideApply=true");
    let application = build_object("argoproj.io/v1alpha1 Application");
    let outcome = build_delete(synced)
        .with_user("system:serviceaccount:shop:argocd-application-controller")
        .with_cluster([application])
        .evaluate();
    outcome.message().assert_contains(" argocd.argoproj.io/sync-options=ServerSideApply=true,Prune=false");
}

#[test]
fn application_set_prune_suggests_removing_the_application_finalizer() {
    let set = build_object("argoproj.io/v1alpha1 ApplicationSet shop/sites");
    let listed = json!({"version": "v1", "kind": "PersistentVolumeClaim", "namespace": "shop", "name": "web"});
    let application = build_object("argoproj.io/v1alpha1 Application")
        .with_finalizer(ARGO_FINALIZER)
        .with_field("status.resources", [listed]);
    let application = application.with_owner_references(&[build_controller_reference_to(&set)]);
    let pvc = build_bound_pvc("shop/web").with_argocd_owner("web");
    let outcome = build_delete(application.clone())
        .with_user("system:serviceaccount:shop:argocd-applicationset-controller")
        .with_cluster([set, application, pvc])
        .evaluate();
    outcome.message().assert_contains(r#"{"metadata":{"finalizers":null}}"#);
    outcome.message().assert_contains("Or, in Git, annotate ApplicationSet shop/sites: ");
}

#[test]
fn suspend_is_suggested_for_a_pruned_kustomization_but_not_for_a_pvc() {
    let old = build_kustomization("apps", &["shop_web__PersistentVolumeClaim"]).with_kustomization_owner("root");
    let cluster =
        [build_kustomization("root", &[]), old.clone(), build_bound_pvc("shop/web").with_kustomization_owner("apps")];
    let outcome = build_delete(old).with_user(FLUX).with_cluster(cluster).evaluate();
    let patch = r#"{"spec":{"suspend":true}}"#;
    assert!(outcome.message().contains(patch), "{}", outcome.message());

    let pvc = build_bound_pvc("shop/web").with_kustomization_owner("apps");
    let outcome = build_delete(pvc).with_user(FLUX).with_cluster([build_kustomization("apps", &[])]).evaluate();
    assert!(outcome.is_denied() && !outcome.message().contains(patch));
}

#[test]
fn applications_with_the_same_name_in_different_namespaces_are_distinct() {
    let application = |namespace: &str, resource: Value| {
        build_object("argoproj.io/v1alpha1 Application")
            .with_metadata(json!({"namespace": namespace, "finalizers": ["resources-finalizer.argocd.argoproj.io"]}))
            .with_patch(json!({"status": {"resources": [resource]}}))
    };
    let namespace =
        build_object("v1 Namespace shop").with_annotation("argocd.argoproj.io/tracking-id", "web:/Namespace:shop/shop");
    let platform = application("argocd", json!({"version": "v1", "kind": "Namespace", "name": "shop"}));
    let deployment_entry =
        json!({"group": "apps", "version": "v1", "kind": "Deployment", "namespace": "shop", "name": "web"});
    let get_verdict = |owner: &str| {
        let instance = build_object("apps/v1 Deployment").with_argocd_owner(owner);
        let cluster = [platform.clone(), application("team", deployment_entry.clone()), namespace.clone(), instance];
        build_delete(platform.clone()).with_cluster(cluster).get_verdict()
    };
    assert_eq!(get_verdict("team_web"), "deny shared-delete");
    assert_eq!(get_verdict("argocd_web"), "accept");
}

#[test]
fn operator_uninstall_can_delete_its_own_database_but_not_that_of_another_owner() {
    let get_verdict = |manifest: &str| {
        let pvc = build_bound_pvc("shop/web").with_controller("example.com/v1 Thing db");
        let cluster = [build_operator_crd(), build_release_secret("operator", 1, "uninstalling", manifest), pvc];
        build_delete(build_operator_crd()).with_cluster(cluster).with_default_grants().get_verdict()
    };
    assert_eq!(get_verdict(&format!("{CRD}\n{}", build_thing_manifest("db"))), "warn shared-delete");
    assert_eq!(get_verdict(CRD), "deny shared-delete");
}
