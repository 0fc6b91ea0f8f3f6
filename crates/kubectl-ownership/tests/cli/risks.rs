//! The risks and blocked owners that `map`, `scan` and `explain` report.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::*;

fn run_on_dump(arguments: &str, stored: &[Value]) -> CommandOutput {
    run_plugin(&format!("{arguments} -o json"), &[("dump", &serialize_list(stored))])
}

fn find_owner<'m>(map: &'m Value, id: &str) -> &'m Value {
    map["owners"].expect_items().find(|owner| owner["id"] == id).unwrap()
}

#[test]
fn ranking_sorts_losses_by_size_before_objects_of_other_owners() {
    let build_sized_pvc =
        |name: &str, size: &str| build_bound_pvc(&format!("shop/{name}")).with_field("status.capacity.storage", size);
    let widgets = build_established_crd("Widget", "example.com", "Namespaced");
    let releases = [
        ("small", build_sized_pvc("small", "900Mi")),
        ("large", build_sized_pvc("large", "1Ti")),
        ("operator", widgets),
        ("web", build_named_config_map("web")),
    ];
    let mut stored: Vec<Value> = releases
        .iter()
        .flat_map(|(name, object)| {
            [
                build_release_secret_for(name, 1, "deployed", std::slice::from_ref(object)),
                object.clone().with_helm_owner(name),
            ]
        })
        .collect();
    stored.extend([
        build_object("example.com/v1 Widget shop/own").with_field_manager("operator"),
        build_object("example.com/v1 Widget shop/by-hand").with_field_manager("kubectl-create"),
    ]);
    let map = run_on_dump("map -f dump", &stored).parse_json();
    let ranked = map["dangers"].expect_items().map(|index| &map["owners"][index.as_u64().unwrap() as usize]);
    assert_eq!(
        ranked.map(|owner| json!([owner["id"], owner["danger"]])).collect::<Value>(),
        json!([
            ["helm:shop/large", "destroys 1 irreplaceable object (1 TiB)"],
            ["helm:shop/small", "destroys 1 irreplaceable object (900 MiB)"],
            ["helm:shop/operator", "deletes 1 object that it does not own"],
        ])
    );
    assert_eq!(map["unownedDependsOn"][0]["id"], "helm:shop/operator");
}

#[test]
fn stateful_set_pvcs_and_chart_crds_belong_to_the_release_and_are_retained() {
    let set = build_object("apps/v1 StatefulSet shop/db")
        .with_field("spec.volumeClaimTemplates", json!([{"metadata": {"name": "data"}}]));
    let [chart_crd, subchart_crd, older] = ["Widget", "Gadget", "Gizmo"]
        .map(|kind| build_established_crd(kind, "example.com", "Cluster").with_field_manager("helm"));
    let file = json!({"name": "crds/a.yaml", "data": BASE64_STANDARD.encode(chart_crd.to_string())});
    let content = json!({"name": "db", "namespace": "shop", "manifest": set.to_string(), "chart": {"files": [file]}, "info": {"first_deployed": "2026-01-01T01:00:05.5+01:00"}});
    let stored = [
        build_release_secret_from_json(1, "deployed", &content),
        set.with_helm_owner("db"),
        build_bound_pvc("shop/data-db-0").with_field_manager("kube-controller-manager"),
        build_bound_pvc("shop/data-gone-0").with_field_manager("kube-controller-manager"),
        chart_crd,
        subchart_crd.with_field("metadata.creationTimestamp", "2026-01-01T00:00:00Z"),
        older.with_field("metadata.creationTimestamp", "2025-01-01T00:00:00Z"),
        build_named_config_map("kube-root-ca.crt"),
        build_object("scheduling.k8s.io/v1 PriorityClass system-node-critical").with_field_manager("kube-apiserver"),
    ];
    let map = run_on_dump("map -f dump", &stored).parse_json();
    let names = |kinds: &Value| kinds.expect_items().map(|group| group["names"].clone()).collect::<Value>();
    let retained = find_owner(&map, "helm:shop/db")["survives"].expect_items().map(|group| names(&group["kinds"]));
    assert_eq!(
        retained.collect::<Value>(),
        json!([[["shop/data-db-0"]], [["gadgets.example.com", "widgets.example.com"]]])
    );
    assert_eq!(names(&map["unowned"]), json!([["shop/data-gone-0"], ["gizmos.example.com"]]));
    assert_eq!(names(&map["kubernetes"]), json!([["shop/kube-root-ca.crt"], ["system-node-critical"]]));
}

#[test]
fn each_irreplaceable_object_reports_its_protection() {
    let get_protection = |pvc: Value, others: &[Value]| {
        let stored = [
            &[
                pvc.with_helm_owner("db"),
                build_release_secret_for("db", 1, "deployed", &[build_unbound_pvc("data")]),
                build_object("v1 Namespace shop"),
            ],
            others,
        ]
        .concat();
        let map = run_on_dump("map -f dump", &stored).parse_json();
        let namespace = run_on_dump("explain ns/shop --against dump", &stored).parse_json();
        let is_retained = others.iter().any(|other| other["kind"] == "PersistentVolume");
        assert_eq!(namespace["irreplaceable"][0]["object"] == "PersistentVolumeClaim shop/data", !is_retained);
        map["irreplaceable"][0]["protection"].expect_str().to_owned()
    };
    let build_pvc_created_at = |time: &str| build_bound_pvc("shop/data").with_field("metadata.creationTimestamp", time);
    let old = || build_pvc_created_at("2020-01-01T00:00:00Z");
    let policy = |spec: Value| {
        [build_object("policies.kubewarden.io/v1 ClusterAdmissionPolicy ownership-guard").with_field("spec", spec)]
    };
    assert_eq!(get_protection(old(), &[]), "nothing");
    assert_eq!(
        get_protection(old().with_helm_keep_policy(), &[]),
        "against upgrades of Helm release shop/db, because it has helm.sh/resource-policy=keep"
    );
    let volume = build_pv("Retain");
    assert_eq!(get_protection(old(), &[volume]), "against data loss on any delete, because its storage is retained");
    assert_eq!(
        get_protection(old(), &policy(json!({}))),
        "against deletes, prunes and upgrades, because ownership-guard denies them"
    );
    assert!(
        get_protection(build_pvc_created_at("2999-01-01T00:00:00Z"), &policy(json!({})))
            .starts_with("against prunes and upgrades, but not against kubectl delete")
    );
    assert_eq!(
        get_protection(old().with_annotation(HAND_OVER, "helm:shop/db -> deleted"), &policy(json!({}))),
        "nothing"
    );
    let elsewhere = json!({"namespaceSelector": {"matchExpressions": [{"key": "guarded", "operator": "Exists"}]}});
    for spec in [json!({"mode": "monitor"}), json!({"settings": {"exempt": {"namespaces": ["shop"]}}}), elsewhere] {
        assert_eq!(get_protection(old(), &policy(spec)), "nothing");
    }
}

#[test]
fn blocked_owner_is_reported_with_its_remediation() {
    let command = "kubectl annotate persistentvolumeclaim/data -n shop --overwrite a='b -> c'";
    let message = format!(
        "failed: admission webhook denied the request: [data-loss] It deletes a claim.\nIf intended: {command}\nTo keep it: kubectl patch a; reboot"
    );
    let build_resource_with_status = |status: &str| {
        build_helm_release_manifest("web")
            .with_field("status.conditions", json!([{"type": "Ready", "status": status, "message": message}]))
    };
    for arguments in
        ["scan -f dump", "explain helmrelease/web --against dump", "explain flux-helmrelease:shop/web --against dump"]
    {
        let output = run_on_dump(arguments, &[build_resource_with_status("False")]);
        assert_eq!(output.list_findings(), ["warn owner-blocked HelmRelease shop/web"]);
        let remediations = &output.parse_json()["findings"][0]["waysOut"];
        assert_eq!([&remediations[0]["command"], &remediations[1]["command"]], [&json!(command), &Value::Null]);
    }
    assert_eq!(run_on_dump("scan -f dump", &[build_resource_with_status("True")]).list_findings(), EMPTY);
}

#[test]
fn object_removed_from_a_deployed_release_is_a_leftover_until_handed_over() {
    let scan = |leftover: Value| {
        run_on_dump(
            "scan -f dump",
            &[
                build_release_secret_for("web", 2, "deployed", &[build_named_config_map("web")]),
                build_named_config_map("web").with_helm_owner("web"),
                leftover.with_helm_owner("web"),
            ],
        )
        .list_findings()
    };
    let kept = |object: Value| object.with_helm_keep_policy();
    assert_eq!(scan(kept(build_object("db.example/v1 Database shop/old"))), ["warn leftover Database shop/old"]);
    assert_eq!(scan(build_named_config_map("old")), ["warn leftover ConfigMap shop/old"]);
    assert_eq!(scan(kept(build_named_config_map("old"))), EMPTY);
    assert_eq!(scan(build_named_config_map("copy").with_field_manager("operator")), EMPTY);
    assert_eq!(scan(build_bound_pvc("shop/old").with_annotation(HAND_OVER, "helm:shop/web -> none")), EMPTY);
}

#[test]
fn remaining_consent_is_reported_and_its_fix_preserves_other_entries() {
    for consent in [
        "none -> deleted",
        "ConfigMap/shop/a -> deleted until 2999-01-01",
        "ConfigMap/shop/a -> deleted until 2020-01-01",
    ] {
        let output = run_on_dump(
            "scan -f dump",
            &[build_named_config_map("a").with_annotation(HAND_OVER, format!("helm:a/b -> helm:a/c, {consent}"))],
        );
        assert_eq!(output.list_findings(), ["warn unconfirmed-delete ConfigMap shop/a"]);
        assert!(output.parse_json()["findings"][0]["fix"].expect_str().ends_with("hand-over='helm:a/b -> helm:a/c'"));
    }
}

#[test]
fn yielding_operator_is_reported_only_if_the_object_has_its_label() {
    let crd = build_established_crd("ServiceMonitor", "monitoring.coreos.com", "Namespaced")
        .with_annotation("operator.prometheus.io/version", "0.80.0");
    let explain =
        |crd: Value| run_on_dump("explain crd/servicemonitors.monitoring.coreos.com --against dump", &[crd]).stdout;
    assert!(!explain(crd.clone()).contains("CloudWatch"));
    let touched = explain(crd.with_label("cloudwatch.aws.amazon.com/crd-managed-by", "operator"));
    assert!(
        touched.contains("its metadata.generation differs from its annotation") && !touched.contains("=="),
        "{touched}"
    );
}

#[test]
fn failed_uninstall_by_flux_points_to_its_events_and_never_to_helm_uninstall() {
    let message = "Helm uninstall failed for release shop/web.v1 with chart app@1.0.0: failed to delete release: web";
    let conditions = json!([{"type": "Ready", "status": "False", "message": message}]);
    let resource = build_helm_release_manifest("web").with_field("status.conditions", conditions);
    let output = run_on_dump(
        "scan -f dump",
        &[resource.clone(), build_release_secret_for("web", 1, "uninstalling", &[]).with_label("modifiedAt", "1")],
    );
    let expected =
        ["warn owner-blocked HelmRelease shop/web", "warn release-stuck Secret shop/sh.helm.release.v1.web.v1"];
    assert_eq!(output.list_findings(), expected);
    for finding in output.parse_json()["findings"].expect_items() {
        assert_eq!(finding["waysOut"][0]["command"], "kubectl events -n shop --for helmrelease/web");
    }
    assert!(!output.stdout.contains("helm uninstall"), "{}", output.stdout);

    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs().to_string();
    let recent_secret = build_release_secret_for("web", 1, "uninstalling", &[]).with_label("modifiedAt", now);
    let findings = run_on_dump("scan -f dump", &[resource, recent_secret]).list_findings();
    assert_eq!(findings, expected[..1], "the failure is reported before Helm's timeout");
}
