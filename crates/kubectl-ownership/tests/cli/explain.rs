use crate::*;

fn run_explain(arguments: &str, dump: &[u8]) -> CommandOutput {
    run_plugin(&format!("explain {arguments} --against dump"), &[("dump", dump)])
}

#[test]
fn owners_are_printed_as_a_tree() {
    let expected = "\
Pod shop/web-7d4b9-x2k8p

Owned by
  controller ReplicaSet.apps/web-7d4b9 (exists)
    an owner reference with controller: true

Owner references
  └─ ReplicaSet.apps/web-7d4b9 (controller, exists)
     └─ Deployment.apps/web (controller, exists), of Helm release shop/one

Deleted by
  the garbage collector, once ReplicaSet.apps/web-7d4b9 is deleted, which is deleted with Deployment.apps/web, which is deleted with Helm release shop/one
  deleting Namespace shop

No findings.
";
    assert_eq!(run_explain("pod/web-7d4b9-x2k8p -n shop", CLUSTER_DUMP.as_bytes()).stdout, expected);
}

#[test]
fn kinds_are_resolved_by_kubectl_names() {
    for name in ["deploy/web", "Deployment/web", "deployments.apps/web", "deployment.v1.apps/web", "deployment web"] {
        let explained = run_explain(&format!("{name} -n shop -o json"), CLUSTER_DUMP.as_bytes()).parse_json();
        assert_eq!(explained["claims"][0]["id"], "helm:shop/one", "{name}");
    }
    let error = |name: &str| run_explain(name, CLUSTER_DUMP.as_bytes()).expect_error().to_owned();
    assert_eq!(error("deploy/api -n shop"), "the dump has no Deployment shop/api");
    assert_eq!(error("widget/web"), "the dump has no kind widget");
    error("web").assert_contains("KIND/NAME");
    let same_kind_name =
        serialize_list(&[build_object("a.example/v1 Widget w"), build_object("b.example/v1 Widget w")]);
    assert_eq!(
        run_explain("widget/w", &same_kind_name).expect_error(),
        "widget is ambiguous: it matches Widget.a.example and Widget.b.example"
    );
}

#[test]
fn copied_labels_are_no_ownership_claim() {
    let explained = run_explain("rs/web-7d4b9 -n shop -o json", CLUSTER_DUMP.as_bytes()).parse_json();
    assert_eq!(explained["claims"].as_array().unwrap().len(), 1);
    assert!(explained["remarks"][0].expect_str().starts_with("Not evidence of an owner, because a controller copies"));
}

#[test]
fn owner_cycle_terminates() {
    let dump = [("a", "b"), ("b", "a")].map(|(name, other)| {
        build_object(&format!("v1 ConfigMap shop/{name}")).with_controller(&format!("v1 ConfigMap {other}"))
    });
    let owners = &run_explain("cm/a -o json", &serialize_list(&dump)).parse_json()["owners"];
    assert_eq!(owners[0]["owners"][0]["owner"], "ConfigMap/a");
    assert_eq!(owners[0]["owners"][0]["owners"], json!([]));
}

#[test]
fn namespace_and_crd_list_their_dependents_by_owner() {
    let list_owner_groups = |name: &str, dump: &[u8]| -> Vec<String> {
        let explained = run_explain(&format!("{name} -o json"), dump).parse_json();
        let group = |group: &Value| format!("{} {}", group["count"], group["id"].expect_str());
        explained["goesWithIt"].expect_items().map(group).collect()
    };
    assert_eq!(
        list_owner_groups("ns/shop", CLUSTER_DUMP.as_bytes()),
        ["3 helm:shop/one", "1 controller:Alloy.collectors.grafana.com/sampler"]
    );
    let dump = [
        build_established_crd("Widget", "example.com", "Namespaced"),
        build_object("example.com/v1 Widget shop/a").with_helm_owner("one"),
        build_object("example.com/v1 Widget store/b"),
    ];
    assert_eq!(list_owner_groups("crd/widgets.example.com", &serialize_list(&dump)), ["1 helm:shop/one", "1 none"]);
    run_explain("crd/widgets.example.com", &serialize_list(&dump[..1])).stderr.assert_contains("Widget.example.com");
}

#[test]
fn object_with_keep_policy_is_not_deleted_by_an_uninstall() {
    let kept = build_object("v1 Secret shop/key").with_helm_keep_policy().with_field("data.key", CANARY);
    let output = run_explain(
        "secret/key -o json",
        &serialize_list(&[
            kept.clone().with_helm_owner("one"),
            build_release_secret_for("one", 1, "deployed", &[kept]),
        ]),
    );
    let expected = [
        "not by helm uninstall one -n shop, because its manifest has helm.sh/resource-policy=keep",
        "deleting Namespace shop",
    ];
    assert_eq!(output.parse_json()["deletedBy"], json!(expected));
    assert!(!output.stdout.contains(CANARY));
}
