//! While the policy server is down, irreversible deletes fail closed and all other writes fail open.

use std::sync::LazyLock;

use testkit::cases::write::build_delete;

use crate::*;

with_both_helms!(deploy_succeeds_and_pvc_delete_is_blocked, failed_atomic_install_removes_its_pending_pvc);

/// A shared cluster whose webhooks are registered and whose policy server is stopped.
static OUTAGE_CLUSTER: LazyLock<ControlPlane> = LazyLock::new(|| {
    let control_plane = ControlPlane::start();
    drop(PolicyWebhook::install(
        &control_plane,
        &PolicyManifests::from_settings(&json!({"dataKinds": [{"kind": "Vault.down.example"}]})),
    ));
    control_plane
});

/// Returns whether the fail-closed webhook blocked the command. Panics if it failed for another reason.
fn is_blocked(result: CommandResult) -> bool {
    let webhook_error = r#"failed calling webhook "kw.cap.ownership-guard-deletes."#;
    assert!(result.success || result.stderr.contains(webhook_error), "{result}");
    !result.success
}

fn set_hand_over(cluster: &TestCluster, object: &str, entries: &str) {
    cluster.run_checked(&format!("kubectl annotate {object} --overwrite ownership-guard/hand-over='{entries}'"));
}

fn deploy_succeeds_and_pvc_delete_is_blocked(helm: HelmVersion) {
    let cluster = TestCluster::new(&OUTAGE_CLUSTER, helm, "deploy").with_store_release();
    cluster.run_helm("install web charts/web").assert_success();
    cluster.run_helm("upgrade web charts/web").assert_success();
    cluster.run_helm("rollback web 1").assert_success();
    cluster.run_helm("uninstall web").assert_success();

    let upgrade = cluster.run_helm("upgrade store charts/store --set-json 'claims=[]'");
    assert_eq!(upgrade.success, helm == HelmVersion::V3, "only Helm 3 ignores the failed delete: {upgrade}");
    assert!(cluster.has_object("pvc/data") && is_blocked(cluster.run_script("kubectl delete pvc/data")));
    let documentation = read_project_file("docs/operations.md");
    let command = documentation
        .lines()
        .find(|line| line.contains("hand-over=\"uid:"))
        .expect("docs/operations.md has the consent command");
    OUTAGE_CLUSTER.run_checked(&command.replace("-n shop", &format!("-n {}", cluster.namespace)));
    cluster.run_checked("kubectl delete pvc/data");
}

fn failed_atomic_install_removes_its_pending_pvc(helm: HelmVersion) {
    let cluster = TestCluster::new(&OUTAGE_CLUSTER, helm, "atomic");
    cluster
        .run_helm(&format!("install store charts/store --set waits=true {} --timeout 2s", helm.get_atomic_flag()))
        .assert_failure();
    assert_eq!((cluster.has_object("pvc/data"), &*cluster.get_revision_statuses("store")), (false, ""));
    cluster.run_helm("install store charts/store").assert_success();
}

/// Both the policy and the match condition on the API server evaluate each value. A match condition cannot read the
/// current time, so it must accept exactly the undated values that the policy accepts.
#[test]
fn match_condition_accepts_the_undated_consents_that_the_policy_accepts() {
    let cluster = TestCluster::new(&OUTAGE_CLUSTER, HelmVersion::V4, "consent");
    OUTAGE_CLUSTER.create_crd(&build_crd("consent.example/v1 Ledger"));
    cluster.run_checked("kubectl create configmap parent");
    let build_ledger = || {
        build_resource("consent.example/v1 Ledger")
            .with_name("a")
            .with_namespace(&cluster.namespace)
            .with_field("spec.storage", 1)
    };
    let add_parent = |object: Value| {
        object.with_owner_references(&[build_controller_reference_to(&cluster.get_json("configmap/parent"))])
    };
    let objects = [
        build_ledger(),
        build_ledger().with_helm_owner("store"),
        build_ledger().with_helm_owner("store").with_label(MANAGED_BY, "other"),
        build_ledger().with_helm_owner("store").with_flux_owner("helm", "flux", "store"),
        build_ledger().with_flux_owner("helm", "flux", "store"),
        build_ledger().with_kustomization_owner("apps"),
        build_ledger().with_argocd_owner("shop"),
        build_ledger()
            .with_annotation("argocd.argoproj.io/tracking-id", "shop:/ConfigMap:shop/other")
            .with_kustomization_owner("apps"),
        add_parent(build_ledger().with_helm_owner("store")),
    ];
    let values = [
        "none -> deleted",
        "uid:UID -> deleted",
        "uid:other -> deleted",
        "helm:shop/store -> deleted",
        "a -> b\n helm:shop/store->deleted , c",
        "helm:shop/other -> deleted",
        "helm:other/store -> deleted",
        "helm:* -> deleted",
        "helm:shop/store -> deleted-app",
        "helm:shop/store -> none",
        "helm:shop/store -> a -> deleted",
        "helm:shop/store -> deleted until 2099-01-01",
        "flux-helmrelease:flux/store -> deleted",
        "flux-kustomization:flux/apps -> deleted",
        "argocd:shop -> deleted",
        "controller:ConfigMap/parent -> deleted",
        "-> (, [",
        "-> deleted",
        "Ledger/NS/a -> deleted",
        "Ledger/NS/a -> deleted until",
        "Ledger/NS/a -> deleted until 2020-01-01",
        "Ledger/NS/a -> deleted until 2099-01-01",
        "Ledger/other/a -> deleted until 2099-01-01",
        "Ledger/NS/b* -> deleted until 2099-01-01",
    ];
    let settings = json!({"longLivedDays": 0, "dataKinds": [{"kind": "Ledger.consent.example"}]});
    let collection = format!("/apis/consent.example/v1/namespaces/{}/ledgers", cluster.namespace);
    let api = OUTAGE_CLUSTER.api();
    let path = format!("{collection}/a");
    let mut accepted_count = 0;
    for object in objects {
        let uid = api.post(&collection, &object).parse_json()["metadata"]["uid"].take();
        let set_annotation = |value: &str| {
            let patch = json!({})
                .with_annotation(HAND_OVER, value.replace("UID", uid.expect_str()).replace("NS", &cluster.namespace));
            api.send_request("PATCH", &path, &patch).assert_success().parse_json()
        };
        for value in values {
            let is_valid = !build_delete(set_annotation(value)).with_settings(settings.clone()).evaluate().is_denied();
            let is_accepted = api.delete_dry_run(&path).is_success();
            assert_eq!(is_accepted, is_valid && !value.contains("until"), "{value} on {}", object["metadata"]);
            accepted_count += usize::from(is_accepted);
        }
        set_annotation("uid:UID -> deleted");
        api.send_request("DELETE", &path, &Value::Null).assert_success();
    }
    assert!(accepted_count > 20, "{accepted_count}");
}

#[test]
fn namespace_controller_is_not_blocked_by_an_oversized_annotation() {
    let cluster = TestCluster::new(&OUTAGE_CLUSTER, HelmVersion::V4, "oversized").with_store_release();
    let path = format!("/api/v1/namespaces/{}/persistentvolumeclaims/data", cluster.namespace);
    OUTAGE_CLUSTER
        .api()
        .send_request("PATCH", &path, &json!({}).with_annotation(HAND_OVER, ",".repeat(200_000)))
        .assert_success();
    assert!(is_blocked(cluster.run_script("kubectl delete pvc/data --dry-run=server")));

    set_hand_over(&cluster, "namespace/NS", "none -> deleted");
    cluster.run_checked("kubectl delete namespace NS --wait=false");
    wait_until("the PVC is deleted", || !cluster.has_object("pvc/data"));
}

#[test]
fn deletes_that_may_be_of_a_resource_in_use_fail_closed() {
    let cluster = TestCluster::new(&OUTAGE_CLUSTER, HelmVersion::V4, "in-use").with_store_release();
    for kind in [
        "rds.services.k8s.aws/v1 DBInstance",
        "longhorn.io/v1beta2 Volume",
        "source.toolkit.fluxcd.io/v1 Bucket",
        "in-use.example/v1 GarageBucket",
    ] {
        OUTAGE_CLUSTER.create_crd(&build_crd(kind));
    }
    let create_by_operator = |object: Value| {
        let object = object.with_namespace(&cluster.namespace);
        OUTAGE_CLUSTER.run_kubectl_with_object("create --field-manager=operator", &object).assert_success();
    };
    cluster.run_checked("kubectl create configmap stack");
    cluster.create_dependent("configmap/stack", build_resource("rds.services.k8s.aws/v1 DBInstance owned"));
    cluster.create_dependent("configmap/stack", build_pvc_manifest("replica"));
    cluster.create_pv("replica");
    cluster.wait_until_bound("replica");
    cluster.create_pv("unused");
    create_by_operator(build_resource("rds.services.k8s.aws/v1 DBInstance unowned"));
    for status in ["Bound", "Released"] {
        let volume = build_resource("longhorn.io/v1beta2 Volume").with_name(&status.to_lowercase());
        create_by_operator(volume.with_field("status.kubernetesStatus.pvStatus", status));
    }
    create_by_operator(
        build_resource("v1 Secret key").with_label("sealedsecrets.bitnami.com/sealed-secrets-key", "active"),
    );
    create_by_operator(build_resource("v1 ConfigMap aws-auth"));
    for kind in ["source.toolkit.fluxcd.io/v1 Bucket", "in-use.example/v1 GarageBucket"] {
        cluster.create_object(build_resource(kind).with_name("a").with_finalizer("in-use.example/finalizer"));
    }
    OUTAGE_CLUSTER.api().post("/api/v1/namespaces?fieldManager=operator", &build_resource("v1 Namespace tenant"));
    OUTAGE_CLUSTER
        .api()
        .post("/api/v1/namespaces/kube-system/configmaps?fieldManager=eks", &build_resource("v1 ConfigMap aws-auth"));

    let operator = "--as=system:serviceaccount:ci:operator --as-group=system:masters";
    for (user_flags, object, expected) in [
        (operator, "namespace/tenant", true),
        (operator, "dbinstance/owned", true),
        (operator, "dbinstance/unowned", false),
        (operator, "pvc/replica", false),
        (operator, "volumes.longhorn.io/bound", true),
        (operator, "volumes.longhorn.io/released", false),
        (operator, "secret/key", true),
        ("", "configmap/aws-auth", false),
        ("", "pv/NS-data", true),
        ("", "pv/NS-unused", false),
        ("", "garagebucket/a", true),
        ("", "buckets.source.toolkit.fluxcd.io/a", false),
    ] {
        let delete = cluster.run_script(&format!("kubectl {user_flags} delete {object} --dry-run=server"));
        assert_eq!(is_blocked(delete), expected, "{user_flags} {object}");
    }
    assert!(is_blocked(
        OUTAGE_CLUSTER
            .run_script(&format!("kubectl {operator} delete -n kube-system configmap/aws-auth --dry-run=server"))
    ));
}

#[test]
fn fail_closed_selection_depends_on_kind_and_user() {
    let cluster = TestCluster::new(&OUTAGE_CLUSTER, HelmVersion::V4, "kinds").with_store_release();
    let (policy, kustomization) = ("iam.services.k8s.aws/v1 Policy", "kustomize.toolkit.fluxcd.io/v1 Kustomization");
    for kind in ["down.example/v1 Vault", "s3.services.k8s.aws/v1 Bucket", policy, kustomization] {
        OUTAGE_CLUSTER.create_crd(&build_crd(kind));
        cluster.create_object(build_resource(kind).with_name("a").with_label("team", "shop"));
    }
    cluster.create_object(build_resource(policy).with_name("database").with_field("spec.storage.size", "1Gi"));
    cluster.create_object(build_resource(policy).with_name("odd").with_field("spec", ["storage"]));
    for policy in ["Delete", "Retain"] {
        let stateful_set =
            build_workload(&format!("apps/v1 StatefulSet {}", policy.to_lowercase()), json!({"app": "a"}));
        cluster.create_object(stateful_set.with_field("spec.persistentVolumeClaimRetentionPolicy.whenDeleted", policy));
    }
    cluster.run_checked("kubectl create service loadbalancer edge --tcp=443");
    cluster.run_checked("kubectl create service loadbalancer pending --tcp=443");
    let status_patch = r#"'{"status": {"loadBalancer": {"ingress": [{"ip": "203.0.113.7"}]}}}'"#;
    cluster.run_checked(&format!("kubectl patch service/edge --subresource=status -p {status_patch}"));
    let operator_bucket =
        build_resource("s3.services.k8s.aws/v1 Bucket").with_name("b").with_namespace(&cluster.namespace);
    OUTAGE_CLUSTER.run_kubectl_with_object("create --field-manager=operator", &operator_bucket).assert_success();
    cluster.create_object(
        build_resource("s3.services.k8s.aws/v1 Bucket retained")
            .with_annotation("services.k8s.aws/deletion-policy", "retain"),
    );
    OUTAGE_CLUSTER.create_crd(&build_crd("storage.provider.example/v1 Volume"));
    cluster.create_object(build_resource("storage.provider.example/v1 Volume plain"));
    cluster.create_object(
        build_resource("storage.provider.example/v1 Volume managed")
            .with_finalizer("finalizer.managedresource.crossplane.io"),
    );
    cluster.run_checked("kubectl create service clusterip plain --tcp=80");
    cluster.run_checked("kubectl create configmap moved");
    cluster.run_checked("kubectl create configmap freed");
    set_hand_over(&cluster, "configmap/moved", "helm:NS/one -> helm:NS/two");
    set_hand_over(&cluster, "configmap/freed", "helm:NS/one -> none");

    let impersonate_account = |name: &str| format!("--as=system:serviceaccount:NS:{name} --as-group=system:masters");
    let user = String::new();
    let operator = impersonate_account("operator");
    let flux = impersonate_account("kustomize-controller");
    for (user_flags, object, expected) in [
        (&user, "crd/vaults.down.example", true),
        (&user, "kustomization/a", true),
        (&user, "vault/a", true),
        (&user, "buckets.s3.services.k8s.aws/a", true),
        (&user, "policies.iam.services.k8s.aws/a", false),
        (&flux, "policies.iam.services.k8s.aws/database", true),
        (&flux, "policies.iam.services.k8s.aws/odd", false),
        (&flux, "statefulset/delete", true),
        (&flux, "statefulset/retain", false),
        (&user, "service/edge", true),
        (&user, "service/pending", false),
        (&user, "buckets.s3.services.k8s.aws/retained", false),
        (&user, "volumes.storage.provider.example/managed", true),
        (&user, "volumes.storage.provider.example/plain", false),
        (&operator, "crd/vaults.down.example", true),
        (&user, "service/plain", false),
        (&user, "configmap/moved", true),
        (&user, "configmap/freed", false),
        (&user, "secret/sh.helm.release.v1.store.v1", false),
        (&operator, "buckets.s3.services.k8s.aws/a", true),
        (&operator, "buckets.s3.services.k8s.aws/b", false),
        (&operator, "pvc/data", true),
        (&flux, "buckets.s3.services.k8s.aws/b", true),
    ] {
        let delete = cluster.run_script(&format!("kubectl {user_flags} delete {object} --dry-run=server"));
        assert_eq!(is_blocked(delete), expected, "{user_flags} {object}");
    }
}
