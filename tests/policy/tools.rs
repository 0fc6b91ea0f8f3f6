//! How each tool deletes objects, in addition to the case corpus.

use serde_json::{Value, json};

use crate::support::*;

const ARGO_CD: &str = "system:serviceaccount:argocd:argocd-application-controller";

/// Returns the verdict on Flux's prune of `resource` in a cluster that also has `other_objects`.
fn get_prune_verdict(resource: Value, other_objects: &[Value]) -> String {
    let root = build_object("kustomize.toolkit.fluxcd.io/v1 Kustomization flux/root");
    let resource = resource.with_kustomization_owner("root");
    let write = build_delete(resource.clone())
        .with_user(FLUX)
        .with_cluster([root, resource].into_iter().chain(other_objects.iter().cloned()));
    write.with_default_grants().get_verdict()
}

fn mark_terminating(resource: Value) -> Value {
    resource.with_metadata(json!({"deletionTimestamp": "2026-01-01T00:00:00Z"}))
}

/// Asserts that the prune of `resource` is denied unless `orphan_patch` is applied to it, and that `account` can delete
/// `pvc` only while `resource` is terminating.
fn assert_pvc_is_protected(resource: Value, orphan_patch: Value, account: &str, pvc: Value, other_objects: &[Value]) {
    let cluster = [other_objects, std::slice::from_ref(&pvc)].concat();
    assert_eq!(get_prune_verdict(resource.clone(), &cluster), "deny data-loss");
    assert_eq!(get_prune_verdict(resource.clone().with_patch(orphan_patch), &cluster), "accept");
    let get_tool_delete_verdict = |resource: Value| {
        let write = build_delete(pvc.clone()).with_user(&format!("system:serviceaccount:{account}"));
        write.with_cluster(cluster.iter().cloned().chain([resource])).get_verdict()
    };
    assert_eq!(
        [get_tool_delete_verdict(resource.clone()), get_tool_delete_verdict(mark_terminating(resource))],
        ["deny data-loss", "accept"]
    );
}

#[test]
fn k3s_uninstalls_with_its_helm_chart() {
    let chart = build_object("helm.cattle.io/v1 HelmChart").with_finalizer("wrangler.cattle.io/on-helm-chart-remove");
    let unmanaged = json!({}).with_annotation("helmcharts.helm.cattle.io/unmanaged", "");
    assert_pvc_is_protected(
        chart,
        unmanaged,
        "shop:helm-web",
        build_bound_pvc("shop/web").with_helm_owner("web"),
        &[build_release_secret("web", 1, "deployed", PVC)],
    );
}

#[test]
fn pipeline_that_is_named_like_k3s_may_uninstall() {
    let write = build_delete(build_bound_pvc("shop/web").with_helm_owner("web"))
        .with_user("system:serviceaccount:shop:helm-deployer");
    write.with_cluster([build_release_secret("web", 1, "uninstalling", PVC)]).assert_verdict("accept");
}

#[test]
fn crossplane_uninstalls_with_its_release() {
    let release = build_object("helm.crossplane.io/v1beta1 Release web")
        .with_finalizer("finalizer.managedresource.crossplane.io")
        .with_spec(json!({"forProvider": {"namespace": "shop"}, "managementPolicies": ["*"]}));
    let (orphan_patch, account) =
        (json!({"spec": {"deletionPolicy": "Orphan"}}), "crossplane-system:provider-helm-4d90a08b9ede");
    assert_pvc_is_protected(
        release,
        orphan_patch,
        account,
        build_bound_pvc("shop/web").with_helm_owner("web"),
        &[build_release_secret("web", 1, "deployed", PVC)],
    );
}

fn build_kapp_app_and_pvc() -> (Value, Value) {
    let status = json!({"deploy": {"kapp": {"associatedResources": {"label": "kapp.k14s.io/app=17"}}}});
    let app = build_object("kappctrl.k14s.io/v1alpha1 App")
        .with_finalizer("finalizers.kapp-ctrl.k14s.io/delete")
        .with_patch(json!({"spec": {"serviceAccountName": "web"}, "status": status}));
    let identity = "v1;shop//PersistentVolumeClaim/web;v1";
    (
        app,
        build_bound_pvc("shop/web")
            .with_label("kapp.k14s.io/app", "17")
            .with_annotation("kapp.k14s.io/identity", identity),
    )
}

#[test]
fn kapp_controller_deletes_with_its_app() {
    let (app, pvc) = build_kapp_app_and_pvc();
    assert_pvc_is_protected(
        app,
        json!({"spec": {"noopDelete": true}}),
        "shop:web",
        pvc,
        &[build_object("v1 ServiceAccount")],
    );
}

#[test]
fn package_install_delete_cascades_to_its_app() {
    let (app, pvc) = build_kapp_app_and_pvc();
    let install = build_object("packaging.carvel.dev/v1alpha1 PackageInstall shop/install");
    let app = app.with_controller("packaging.carvel.dev/v1alpha1 PackageInstall install");
    assert_eq!(get_prune_verdict(install, &[app, pvc, build_object("v1 ServiceAccount")]), "deny data-loss");
}

#[test]
fn config_sync_deletes_with_its_root_sync() {
    let policy = |value: &str| json!({}).with_annotation("configsync.gke.io/deletion-propagation-policy", value);
    let sync = build_object("configsync.gke.io/v1beta1 RootSync").with_patch(policy("Foreground"));
    let pvc = build_bound_pvc("shop/web").with_annotation("config.k8s.io/owning-inventory", "shop_web");
    assert_pvc_is_protected(sync, policy("Orphan"), "config-management-system:root-reconciler", pvc, &[]);
}

fn build_application(name: &str, spec: Value) -> Value {
    let resources = json!([{"version": "v1", "kind": "PersistentVolumeClaim", "namespace": "shop", "name": "web"}]);
    build_object("argoproj.io/v1alpha1 Application")
        .with_name(name)
        .with_finalizer(ARGO_FINALIZER)
        .with_patch(json!({"spec": {"destination": {"server": "https://kubernetes.default.svc"}}, "status": {"resources": resources}}))
        .with_spec(spec)
}

fn build_tracked_pvc(options: &str) -> Value {
    build_bound_pvc("shop/web").with_argocd_owner("web").with_annotation("argocd.argoproj.io/sync-options", options)
}

#[test]
fn argo_cd_local_cluster_is_recognized_by_each_url() {
    for server in ["https://kubernetes.default.svc:443", "https://kubernetes.default.svc.cluster.local"] {
        let application = build_application("web", json!({"destination": {"server": server}}));
        // The policy could not read this sync option on a PVC in a remote cluster.
        assert_eq!(get_prune_verdict(application.clone(), &[build_tracked_pvc("Delete=false")]), "accept");
        assert_eq!(get_prune_verdict(application, &[build_tracked_pvc("")]), "deny data-loss");
    }
}

#[test]
fn object_sync_option_overrides_that_of_the_application() {
    let build_retaining_application =
        || build_application("web", json!({"syncPolicy": {"syncOptions": ["Delete=false"]}}));
    assert_eq!(
        [
            get_prune_verdict(build_retaining_application(), &[build_tracked_pvc("")]),
            get_prune_verdict(build_retaining_application(), &[build_tracked_pvc("Delete=true")])
        ],
        ["accept", "deny data-loss"]
    );
}

#[test]
fn forced_sync_is_attributed_to_the_syncing_application() {
    let syncing =
        build_application("other", json!({})).with_patch(json!({"status": {"operationState": {"phase": "Running"}}}));
    let outcome = build_delete(build_tracked_pvc("Prune=confirm"))
        .with_user(ARGO_CD)
        .with_cluster([build_application("web", json!({})), syncing])
        .evaluate();
    assert!(outcome.message().starts_with("[data-loss] Application shop/other deletes"), "{}", outcome.response);
}

#[test]
fn prune_by_a_remote_argo_cd_is_denied_even_if_a_local_one_exists() {
    let write = build_delete(build_tracked_pvc("")).with_user("system:serviceaccount:kube-system:argocd-manager");
    write
        .with_cluster([build_application("other", json!({})).with_patch(json!({"status": null}))])
        .assert_verdict("deny data-loss");
}

#[test]
fn object_retained_by_a_deleted_fleet_bundle_can_be_adopted() {
    let kept =
        build_config_map().with_helm_owner("bundle").with_annotation("objectset.rio.cattle.io/id", "default-bundle");
    let adopt = build_update(
        kept.clone(),
        kept.with_helm_owner("new")
            .with_annotation("objectset.rio.cattle.io/id", Value::Null)
            .with_kustomization_owner("apps"),
    );
    adopt.clone().with_cluster([]).assert_verdict("accept");
    adopt.with_cluster([build_web_release_secret("bundle", 1, "deployed")]).assert_verdict("deny takeover");
}

#[test]
fn provider_delete_cascades_to_the_crds_of_its_revision() {
    let provider = build_object("pkg.crossplane.io/v1 Provider provider");
    let revision = build_object("pkg.crossplane.io/v1 ProviderRevision revision")
        .with_owner_references(&[build_controller_reference_to(&provider)]);
    let cluster = [
        revision.clone(),
        build_crd("example.com/v1 Thing")
            .with_name("things.example.com")
            .with_owner_references(&[build_controller_reference_to(&revision)]),
        build_release_secret("web", 1, "deployed", "{apiVersion: example.com/v1, kind: Thing, metadata: {name: web}}"),
    ];
    assert_eq!(
        [get_prune_verdict(provider.clone(), &cluster), get_prune_verdict(provider, &cluster[..2])],
        ["deny shared-delete", "warn shared-delete"]
    );
}

#[test]
fn missing_grant_warns_and_a_lookup_failure_denies_with_a_retry_hint() {
    let write = build_delete(build_application("web", json!({}))).with_cluster([build_tracked_pvc("")]);
    let [ungranted, failed] = [deny_lookup, fail_lookup]
        .map(|lookup_error| write.evaluate_with_kind_interceptor("PersistentVolumeClaim", lookup_error));
    assert_eq!([ungranted.get_verdict(), failed.get_verdict()], ["warn shared-delete", "deny shared-delete"]);
    ungranted.warnings()[0].assert_contains("PersistentVolumeClaim is not granted");
    failed.message().assert_contains("To have the delete evaluated, retry it.");
}

const FLUX_OPERATOR: &str = "system:serviceaccount:flux:flux-operator";
const PRUNE: &str = "fluxcd.controlplane.io/prune";

/// Returns `shop/web` of `kind`, with one inventory entry `id`.
fn build_operator_resource(kind: &str, id: &str) -> Value {
    build_object(&format!("fluxcd.controlplane.io/v1 {kind}"))
        .with_finalizer("fluxcd.controlplane.io/finalizer")
        .with_field("status.inventory.entries", json!([{"id": id, "v": "v1"}]))
}

fn build_resource_set() -> Value {
    build_operator_resource("ResourceSet", "shop_web__PersistentVolumeClaim")
}

/// Adds the labels that name `shop/web`. `group` is their prefix.
fn add_owner_labels(object: Value, group: &str) -> Value {
    object.with_label(&format!("{group}/namespace"), "shop").with_label(&format!("{group}/name"), "web")
}

fn build_resource_set_pvc() -> Value {
    add_owner_labels(build_bound_pvc("shop/web"), "resourceset.fluxcd.controlplane.io")
}

#[test]
fn resource_set_deletes_its_objects_unless_it_is_suspended_or_they_opt_out() {
    let suspended = json!({}).with_annotation("fluxcd.controlplane.io/reconcile", "Disabled");
    let pvc = build_resource_set_pvc();
    assert_pvc_is_protected(build_resource_set(), suspended.clone(), "flux:flux-operator", pvc.clone(), &[]);
    assert_eq!(get_prune_verdict(build_resource_set(), &[pvc.clone().with_annotation(PRUNE, "disabled")]), "accept");
    assert_eq!(get_prune_verdict(build_resource_set(), &[pvc.clone().with_label(PRUNE, "Disabled")]), "accept");
    assert_eq!(get_prune_verdict(build_resource_set(), &[pvc.with_patch(suspended)]), "deny data-loss");
}

#[test]
fn resource_set_prunes_as_the_account_that_it_impersonates() {
    let resource_set = build_resource_set().with_spec(json!({"serviceAccountName": "tenant"}));
    let delete_as = |account: &str| {
        let write = build_delete(build_resource_set_pvc()).with_user(&format!("system:serviceaccount:shop:{account}"));
        write.with_cluster([resource_set.clone()]).with_default_grants().evaluate()
    };
    delete_as("tenant").assert_verdict("deny data-loss");
    delete_as("tenant").message().assert_contains("--overwrite fluxcd.controlplane.io/prune=disabled");
    delete_as("other").assert_verdict("accept");
}

#[test]
fn resource_set_prunes_previews_only_if_all_its_inputs_are_pull_requests() {
    let provider = |name: &str, kind: &str| {
        let provider = build_object("fluxcd.controlplane.io/v1 ResourceSetInputProvider").with_name(name);
        provider.with_label("app", name).with_spec(json!({"type": kind}))
    };
    let select = |name: &str| json!({"inputsFrom": [{"selector": {"matchLabels": {"app": name}}}]});
    let rows = [
        (json!({"inputsFrom": [{"name": "pulls"}]}), "accept"),
        (select("pulls"), "accept"),
        (select("tags"), "deny data-loss"),
        (json!({"inputsFrom": [{"name": "missing"}]}), "deny data-loss"),
        (json!({"inputsFrom": [{"name": "pulls"}, {"name": "tags"}]}), "deny data-loss"),
        (json!({"inputsFrom": [{"name": "pulls"}], "inputs": [{"id": "production"}]}), "deny data-loss"),
    ];
    for (spec, expected) in rows {
        let resource_set = build_resource_set().with_spec(spec.clone());
        let cluster = [resource_set, provider("pulls", "GitHubPullRequest"), provider("tags", "GitHubTag")];
        let write =
            build_delete(build_resource_set_pvc()).with_user(FLUX_OPERATOR).with_cluster(cluster).with_default_grants();
        assert_eq!(write.get_verdict(), expected, "{spec}");
    }
}

#[test]
fn flux_operator_adopts_an_object_of_a_kustomization_with_a_warning() {
    let stored = build_config_map().with_kustomization_owner("apps");
    let adopted = add_owner_labels(stored.clone(), "resourceset.fluxcd.controlplane.io");
    let write = build_update(stored, adopted).with_user(FLUX_OPERATOR).with_field_manager("flux-operator");
    write.with_cluster([build_kustomization("apps", &["shop_web__ConfigMap"])]).assert_verdict("warn takeover");
}

#[test]
fn flux_instance_does_not_prune_a_root_kustomization_with_data() {
    let instance = build_operator_resource("FluxInstance", "flux_root_kustomize.toolkit.fluxcd.io_Kustomization");
    let root =
        add_owner_labels(build_kustomization("root", &["shop_web__PersistentVolumeClaim"]), "fluxcd.controlplane.io");
    let cluster = [instance.clone(), root.clone(), build_bound_pvc("shop/web").with_kustomization_owner("root")];
    build_delete(root)
        .with_user(FLUX_OPERATOR)
        .with_cluster(cluster.clone())
        .with_default_grants()
        .assert_verdict("deny data-loss");
    assert_eq!(get_prune_verdict(instance, &cluster[1..]), "accept", "its uninstall retains the workloads");
}

#[test]
fn edit_of_a_field_that_argo_cd_ignores_by_annotation_causes_no_warning() {
    const KEY: &str = "argocd.argoproj.io/ignore-differences";
    let managed_by = |fields: Value| json!([{"manager": "argocd-controller", "fieldsV1": {"f:spec": fields}}]);
    let edit = |stored_value: Option<&str>, incoming_value: &str| {
        let old = build_tracked_pvc("")
            .with_annotation(KEY, stored_value)
            .with_field("metadata.managedFields", managed_by(json!({"f:size": {}})));
        let new = old.clone().with_annotation(KEY, incoming_value).with_field("metadata.managedFields", json!([]));
        build_update(old, new)
            .with_field_manager("kubectl-edit")
            .with_cluster([build_application("web", json!({}))])
            .get_verdict()
    };
    let rows = [
        ("jsonPointers:\n- /spec/size", "accept"),
        ("{jsonPointers: [/status, /spec]}", "accept"),
        ("jsonPointers:\n- /spec/replicas", "warn foreign-edit"),
        ("jsonPointers: [", "warn foreign-edit"),
        ("jsonPointers: [size]", "warn foreign-edit"),
    ];
    for (value, expected) in rows {
        assert_eq!(edit(Some(value), value), expected, "{value}");
    }
    assert_eq!(edit(None, "jsonPointers: [/spec]"), "warn foreign-edit", "the manifest lacks the annotation");
}
