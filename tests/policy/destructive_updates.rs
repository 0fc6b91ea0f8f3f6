//! `destructive-update` on everything but Secrets.

use serde_json::{Value, json};

use crate::support::*;

const DENIED: &str = "deny destructive-update";
const AWS: &str = "service.beta.kubernetes.io/aws-load-balancer-";
const CLASS: &str = "kubernetes.io/ingress.class";

fn with_address(object: Value) -> Value {
    object.with_patch(json!({"status": {"loadBalancer": {"ingress": [{"hostname": "lb.example"}]}}}))
}

fn build_load_balancer() -> Value {
    with_address(build_object("v1 Service").with_spec(json!({"type": "LoadBalancer"})))
}

/// Returns the verdict on changing the annotation `key` of `object`. An empty value is an absent annotation.
fn change_annotation(object: &Value, key: &str, old: &str, new: &str) -> String {
    let build =
        |value: &str| if value.is_empty() { object.clone() } else { object.clone().with_annotation(key, value) };
    build_update(build(old), build(new)).get_verdict()
}

fn build_type_change(service: Value) -> Case {
    build_update(service.clone(), service.with_spec(json!({"type": "ClusterIP"})))
}

#[test]
fn service_type_change_is_denied_only_with_a_dynamic_address() {
    build_type_change(build_load_balancer()).assert_verdict(DENIED);
    build_type_change(build_load_balancer().with_spec(json!({"loadBalancerIP": "192.0.2.1"}))).assert_verdict("accept");
    build_type_change(build_object("v1 Service").with_spec(json!({"type": "LoadBalancer"}))).assert_verdict("accept");
}

#[test]
fn service_annotation_is_denied_only_if_the_load_balancer_is_replaced() {
    let service = build_load_balancer();
    let managed = service.clone().with_finalizer("service.k8s.aws/resources");
    let [scheme, internal, controller, name] = ["scheme", "internal", "type", "name"].map(|key| format!("{AWS}{key}"));
    let gke = "networking.gke.io/load-balancer-type";
    let legacy_gke = service.clone().with_annotation("cloud.google.com/load-balancer-type", "Internal");
    let azure = "service.beta.kubernetes.io/azure-load-balancer-internal";
    for (object, key, old, new, expected) in [
        (&managed, &*scheme, "internal", "internet-facing", DENIED),
        (&managed, &scheme, "", "internet-facing", DENIED),
        (&managed, &scheme, "", "internal", "accept"),
        (&managed, &scheme, "internet-facing", "", "accept"),
        (&service, &scheme, "", "internet-facing", "accept"),
        (&managed, &internal, "true", "false", DENIED),
        (&managed, &internal, "", "true", "accept"),
        (&service, &internal, "true", "false", "accept"),
        (&service, &controller, "nlb", "external", DENIED),
        (&managed, &controller, "nlb-ip", "external", "accept"),
        (&managed, &name, "a", "b", "accept"),
        (&service, gke, "", "Internal", DENIED),
        (&service, gke, "Internal", "", DENIED),
        (&service, gke, "internal", "Internal", "accept"),
        (&service, gke, "", "External", "accept"),
        (&legacy_gke, gke, "", "Internal", "accept"),
        (&service, azure, "true", "", DENIED),
        (&service, azure, "", "false", "accept"),
    ] {
        assert_eq!(change_annotation(object, key, old, new), expected, "{key}: {old} -> {new}");
    }
}

#[test]
fn ingress_change_is_denied_only_if_it_has_its_own_load_balancer() {
    let nginx = with_address(build_object("networking.k8s.io/v1 Ingress"));
    let alb = nginx.clone().with_finalizer("ingress.k8s.aws/resources");
    let gce = nginx.clone().with_finalizer("networking.gke.io/ingress-finalizer-V2");
    let pinned_gce = gce.clone().with_annotation("kubernetes.io/ingress.global-static-ip-name", "web");
    let scheme = "alb.ingress.kubernetes.io/scheme";
    for (object, key, old, new, expected) in [
        (&alb, scheme, "", "internet-facing", DENIED),
        (&alb, scheme, "", "internal", "accept"),
        (&alb, CLASS, "alb", "nginx", DENIED),
        (&nginx, scheme, "", "internet-facing", "accept"),
        (&nginx, CLASS, "nginx", "traefik", "accept"),
        (&gce, CLASS, "gce", "gce-internal", DENIED),
        (&gce, CLASS, "", "gce", "accept"),
        (&gce, CLASS, "gce", "", "accept"),
        (&pinned_gce, CLASS, "gce", "gce-internal", "accept"),
    ] {
        assert_eq!(change_annotation(object, key, old, new), expected, "{key}: {old} -> {new}");
    }
    let move_class_to_field = |ingress: &Value, class: &str| {
        build_update(
            ingress.clone().with_annotation(CLASS, class),
            ingress.clone().with_spec(json!({"ingressClassName": class})),
        )
    };
    move_class_to_field(&alb, "alb").assert_verdict("accept");
    move_class_to_field(&gce, "gce").assert_verdict(DENIED);
}

#[test]
fn printed_consent_allows_only_that_object_until_it_expires() {
    let mut case = build_type_change(build_load_balancer());
    case.now = Some("2027-01-08T12:00:00Z".into());
    assert_eq!(case.evaluate().list_hand_over_values(), ["Service/shop/web -> changed until 2027-01-15"]);
    for (consent, expected) in [
        ("Service/shop/web -> changed until 2027-01-15", "accept"),
        ("Service/shop/other -> changed until 2027-01-15", DENIED),
        ("Service/shop/web -> deleted until 2027-01-15", DENIED),
        ("Service/shop/web -> changed until 2027-01-07", DENIED),
    ] {
        case.clone().with_hand_over(consent).assert_verdict(expected);
        case.clone()
            .with_request(json!({"object": json!({}).with_annotation(HAND_OVER, consent)}))
            .assert_verdict(expected);
        let namespace = build_resource("v1 Namespace shop").with_annotation(HAND_OVER, consent);
        case.clone().with_cluster([namespace]).assert_verdict(expected);
    }
    let expired = case.with_hand_over("Service/shop/web -> changed until 2027-01-07").evaluate();
    assert!(expired.message().contains("expired on 2027-01-07"), "{}", expired.message());
}

#[test]
fn change_consent_does_not_allow_a_delete() {
    let service = build_load_balancer().with_annotation(HAND_OVER, "Service/shop/web -> changed until 2999-01-01");
    build_delete(service).with_settings(json!({"longLivedDays": 0})).assert_verdict("deny unconfirmed-delete");
}

#[test]
fn built_in_entry_can_be_disabled_and_a_new_one_added() {
    let disabled = json!({"frozenFields": [{"name": "service-type", "enabled": false}]});
    build_type_change(build_load_balancer()).with_settings(disabled).assert_verdict("accept");
    let misspelled = list_settings_errors(&json!({"frozenFields": [{"name": "service-typ", "enabled": false}]}));
    assert_eq!(misspelled, ["frozenFields[0].name: is not the name of a built-in entry"]);

    let entry =
        json!({"kind": "Disk.example.com", "paths": ["spec.size"], "when": "$old > {$new}", "destroys": "its data"});
    let resize = |size: u32| {
        let build_disk = |size: u32| build_object("example.com/v1 Disk").with_spec(json!({"size": size}));
        build_update(build_disk(10), build_disk(size)).with_settings(json!({"frozenFields": [entry]}))
    };
    resize(5).assert_verdict(DENIED);
    resize(20).assert_verdict("accept");
}

#[test]
fn reclaim_policy_change_is_denied_for_a_released_volume_unless_an_operator_makes_it() {
    let change_policy = |phase: &str| {
        let build = |policy: &str| build_pv(policy).with_patch(json!({"status": {"phase": phase}}));
        build_update(build("Retain"), build("Delete"))
    };
    change_policy("Released").assert_verdict(DENIED);
    change_policy("Bound").assert_verdict("accept");
    let by_account = change_policy("Released").with_user("system:serviceaccount:storage:provisioner");
    by_account.assert_verdict("accept");
    by_account.with_field_manager("kubectl-patch").assert_verdict(DENIED);
}

#[test]
fn deletion_policy_change_is_denied_only_if_the_snapshot_is_known_to_be_deleted() {
    let snapshot = build_object("snapshot.storage.k8s.io/v1 VolumeSnapshot");
    let build_content = |policy: &str| {
        let reference = json!({"namespace": "shop", "name": "web", "uid": snapshot["metadata"]["uid"]});
        build_object("snapshot.storage.k8s.io/v1 VolumeSnapshotContent content")
            .with_spec(json!({"deletionPolicy": policy, "volumeSnapshotRef": reference}))
    };
    let case = build_update(build_content("Retain"), build_content("Delete"));
    case.assert_verdict("accept");
    case.clone().with_cluster([snapshot.clone()]).assert_verdict("accept");
    case.with_cluster([snapshot.with_name("other")]).assert_verdict(DENIED);
}

#[test]
fn removing_a_node_role_from_aws_auth_is_denied_in_any_yaml_style() {
    const NODES: &str = "- rolearn: arn:aws:iam::1:role/Nodes\n  groups:\n  - system:bootstrappers\n  - system:nodes\n";
    const ADMIN: &str = "- rolearn: arn:aws:iam::1:role/admin\n  groups: [system:masters]\n";
    let build_map = |roles: &str| {
        build_object("v1 ConfigMap kube-system/aws-auth").with_patch(json!({"data": {"mapRoles": roles}}))
    };
    let change_to = |roles: &str| build_update(build_map(&[NODES, ADMIN].concat()), build_map(roles));
    for roles in [ADMIN, "", "- {", &NODES.replace("system:nodes", "other")] {
        change_to(roles).assert_verdict(DENIED);
    }
    change_to(NODES).assert_verdict("accept");
    change_to(r#"[{"groups": ["system:nodes"], "roleARN": "arn:aws:iam::1:role/nodes"}]"#).assert_verdict("accept");
    change_to(ADMIN).with_user("eks:node-manager").assert_verdict("accept");
}

#[test]
fn service_account_may_regroup_or_widen_but_not_narrow_a_default_role() {
    let build_role = |rules: Value| {
        build_object("rbac.authorization.k8s.io/v1 ClusterRole system:node")
            .with_label("kubernetes.io/bootstrapping", "rbac-defaults")
            .with_patch(json!({"rules": rules}))
    };
    let build_rule =
        |verbs: &[&str], resources: &[&str]| json!({"apiGroups": [""], "verbs": verbs, "resources": resources});
    let change_to = |rules: Value| {
        let stored = build_role(json!([build_rule(&["get", "list"], &["pods", "nodes"])]));
        build_update(stored, build_role(rules)).with_user("system:serviceaccount:olm:olm")
    };
    change_to(json!([build_rule(&["list", "get"], &["nodes"]), build_rule(&["*"], &["pods"])]))
        .assert_verdict("accept");
    let narrowed = change_to(json!([build_rule(&["get", "list"], &["pods"]), build_rule(&["get"], &["nodes"])]));
    narrowed.assert_verdict(DENIED);
    narrowed.with_user("admin").assert_verdict("accept");
    let named = build_rule(&["*"], &["*"]).with_patch(json!({"resourceNames": ["one"]}));
    change_to(json!([named])).assert_verdict(DENIED);
}

#[test]
fn replica_count_below_the_autoscaler_minimum_only_warns() {
    let target = json!({"kind": "Deployment", "name": "web"});
    let autoscaler = build_object("autoscaling/v2 HorizontalPodAutoscaler other")
        .with_spec(json!({"minReplicas": 3, "scaleTargetRef": target}));
    let autoscaler = autoscaler.with_namespace("shop");
    let scale_to = |replicas: u32| {
        let build = |replicas: u32| build_object("apps/v1 Deployment").with_spec(json!({"replicas": replicas}));
        build_update(build(9), build(replicas)).with_cluster([autoscaler.clone()]).with_default_grants()
    };
    scale_to(2).with_field_manager("helm").assert_verdict("warn destructive-update");
    scale_to(2).with_field_manager("kubectl-edit").assert_verdict("accept");
    scale_to(3).with_field_manager("helm").assert_verdict("accept");
    scale_to(0).with_field_manager("helm").assert_verdict("accept");
}

#[test]
fn renaming_a_stateful_set_is_denied_unless_the_new_one_has_data() {
    let build_set = |name: &str| {
        build_resource(&format!("apps/v1 StatefulSet shop/{name}"))
            .with_spec(json!({"volumeClaimTemplates": [{"metadata": {"name": "data"}}]}))
    };
    let rename = |stored_set: Value, pvcs: &[&str]| {
        let previous = build_release_secret("one", 1, "deployed", &format_yaml_documents(&[build_set("old")]));
        let pvcs = pvcs.iter().map(|name| build_bound_pvc(&format!("shop/{name}")));
        build_create(build_release_secret("one", 2, "pending-upgrade", &format_yaml_documents(&[build_set("new")])))
            .with_cluster([previous, stored_set.with_helm_owner("one")].into_iter().chain(pvcs))
            .with_default_grants()
    };
    let result = rename(build_set("old"), &["data-old-0"]).evaluate();
    result.assert_verdict(DENIED);
    let consent = result.list_hand_over_values().concat();
    rename(build_set("old").with_annotation(HAND_OVER, consent), &["data-old-0"]).assert_verdict("accept");
    rename(build_set("old"), &["data-old-0", "data-new-0"]).assert_verdict("accept");
    rename(build_set("old"), &[]).assert_verdict("accept");
}

#[test]
fn helm_controller_is_denied_at_the_release_secret() {
    let build_manifest = |service_type: &str| {
        format_yaml_documents(&[build_resource("v1 Service shop/web").with_spec(json!({"type": service_type}))])
    };
    let previous = build_release_secret("one", 1, "deployed", &build_manifest("LoadBalancer"));
    build_create(build_release_secret("one", 2, "pending-upgrade", &build_manifest("NodePort")))
        .with_cluster([previous, build_load_balancer().with_helm_owner("one")])
        .with_user("system:serviceaccount:flux-system:helm-controller")
        .with_default_grants()
        .assert_verdict(DENIED);
}
