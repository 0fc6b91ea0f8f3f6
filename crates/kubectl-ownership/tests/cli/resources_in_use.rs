//! What `check`, `explain` and `map` show of resources in use and of mass deletes.

use crate::*;

fn mark_long_lived(object: Value) -> Value {
    object.with_metadata(json!({"creationTimestamp": "2020-01-01T00:00:00Z"}))
}

/// Returns the Namespaces `shop` and `idle`, and the Kustomization `flux/apps` with `count` ready Deployments in `shop`.
fn build_dump(count: usize) -> Vec<Value> {
    let ids = (0..count).map(|index| format!("shop_app{index}_apps_Deployment"));
    let mut objects = vec![build_kustomization_from_ids("apps", ids)];
    objects.extend(["shop", "idle"].map(|name| mark_long_lived(build_object(&format!("v1 Namespace {name}")))));
    for index in 0..count {
        let deployment = mark_long_lived(build_object(&format!("apps/v1 Deployment shop/app{index}")));
        objects.push(deployment.with_kustomization_owner("apps").with_field("status.readyReplicas", 1));
    }
    objects
}

fn run_on_dump(arguments: &str, dump: &[Value]) -> CommandOutput {
    run_plugin(&format!("{arguments} --against dump"), &[("dump", &serialize_list(dump))])
}

#[test]
fn explain_names_what_uses_a_namespace_or_a_volume() {
    let mut dump = build_dump(1);
    let claim_reference = json!({"namespace": "shop", "name": "data"});
    dump.push(build_pv("Retain").with_field("spec.claimRef", claim_reference).with_field("status.phase", "Bound"));
    dump.push(build_bound_pvc("shop/data"));
    run_on_dump("explain ns/shop", &dump)
        .stdout
        .assert_contains("In use\n  it contains the ready Deployment shop/app0");
    assert_eq!(
        run_on_dump("explain pv/disk -o json", &dump).parse_json()["inUse"],
        "is bound to PersistentVolumeClaim shop/data"
    );
    assert_eq!(run_on_dump("explain ns/idle -o json", &dump).parse_json()["inUse"], Value::Null);
}

#[test]
fn map_lists_namespaces_in_use_and_ranks_an_owner_of_ten_workloads() {
    for (count, expected_dangers) in [(9, json!([])), (10, json!([0]))] {
        let map = run_on_dump("map -o json", &build_dump(count)).parse_json();
        assert_eq!(
            map["namespacesInUse"],
            json!([{"namespace": "shop", "usage": "contains the ready Deployment shop/app0"}])
        );
        assert_eq!((&map["owners"][0]["runningWorkloads"], &map["dangers"]), (&json!(count), &expected_dangers));
    }
    run_on_dump("explain flux-kustomization:flux/apps", &build_dump(2))
        .stdout
        .assert_contains("Deleting it stops 2 running workloads");
}

#[test]
fn check_denies_the_delete_of_a_namespace_in_use() {
    let findings = run_on_dump("check --delete ns/shop -o json", &build_dump(1)).list_findings();
    assert_eq!(findings, ["deny resource-in-use Namespace shop"]);
    assert_eq!(run_on_dump("check --delete ns/idle --fail-on deny", &build_dump(1)).code, 0);
}

#[test]
fn kind_that_a_dump_lacks_is_a_gap_and_no_missing_grant() {
    let dump = [mark_long_lived(build_established_crd("Thing", "example.com", "Namespaced"))];
    let output = run_on_dump("check --delete crd/things.example.com", &dump);
    assert!(!output.stdout.contains("deny ["), "{}", output.stdout);
    output.stdout.assert_contains("[lookup-failed:CustomResourceDefinition");
}

#[test]
fn check_sees_the_extent_of_a_prune_by_flux() {
    for (count, retained, expected_count) in
        [(1, "v1 ConfigMap", 0), (2, "v1 ConfigMap", 2), (9, "apps/v1 Deployment", 0), (10, "apps/v1 Deployment", 10)]
    {
        let manifest = serialize_list(&[build_resource(&format!("{retained} shop/new"))]);
        let files = [("dump", &serialize_list(&build_dump(count))[..]), ("new", &manifest)];
        let findings =
            run_plugin("check -f flux-kustomization:flux/apps=new --against dump -o json", &files).list_findings();
        assert_eq!(findings.len(), expected_count, "{findings:?}");
        assert!(findings.iter().all(|finding| finding.starts_with("deny mass-delete Deployment")), "{findings:?}");
    }
}
