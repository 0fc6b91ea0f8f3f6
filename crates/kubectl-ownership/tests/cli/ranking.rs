//! The ranking of `map`, and what it and `explain` say about CRDs, Namespaces, operators and volumes.

use testkit::plugin::build_database_cluster;

use crate::*;

fn run_on_dump(arguments: &str, dump: &[Value]) -> CommandOutput {
    run_plugin(&format!("{arguments} --against dump"), &[("dump", &serialize_list(dump))])
}

fn build_map(dump: &[Value]) -> Value {
    run_on_dump("map -o json", dump).parse_json()
}

fn find_entry<'m>(list: &'m Value, key: &str, value: &str) -> &'m Value {
    list.expect_items().find(|entry| entry[key] == value).unwrap_or_else(|| panic!("no {value} in {list:#}"))
}

#[test]
fn permanent_loss_ranks_above_the_operator_and_that_above_colliding_releases() {
    let expected = "\
Deletes that permanently destroy data
  CustomResourceDefinition clusters.postgresql.cnpg.io: destroys 3 irreplaceable objects (160 GiB); deletes 7 objects in total
  Namespace shop: destroys 2 irreplaceable objects (120 GiB); deletes 8 objects in total
  Helm release shop/orders: destroys 1 irreplaceable object (100 GiB)
  Namespace analytics: destroys 1 irreplaceable object (40 GiB); deletes 4 objects in total
  Helm release analytics/reports: destroys 1 irreplaceable object (40 GiB)
  Helm release shop/users: destroys 1 irreplaceable object (20 GiB)
  Namespace harbor: destroys 1 irreplaceable object (5 GiB); deletes 4 objects in total

Other disruptive deletes
  Helm release cnpg-system/cnpg: removes the operator of 3 custom resources with 160 GiB of data; stops 1 running workload
  Helm release web/wiki: deletes 1 object that it does not own; stops 1 running workload
  Helm release traefik/traefik: removes the operator of 1 custom resource; stops 1 running workload
";
    let printed = run_on_dump("map", &build_database_cluster()).stdout;
    assert!(printed.starts_with(expected), "{printed}");
}

#[test]
fn dangers_lists_the_owners_of_the_ranking_in_its_order() {
    let map = build_map(&build_database_cluster());
    let owner_indexes: Value = map["ranking"].expect_items().filter_map(|entry| entry.get("owner").cloned()).collect();
    assert_eq!((&map["dangers"], owner_indexes.as_array().unwrap().len()), (&owner_indexes, 6));
}

#[test]
fn crd_destroys_the_volumes_of_its_custom_resources_in_map_explain_and_check() {
    let dump = build_database_cluster();
    let map = build_map(&dump);
    let crd = find_entry(&map["containers"], "name", "clusters.postgresql.cnpg.io");
    assert_eq!(crd["owners"], json!(["helm:cnpg-system/cnpg"]));
    let explained = run_on_dump("explain crd/clusters.postgresql.cnpg.io -o json", &dump).parse_json();
    let checked = run_on_dump("check --delete crd/clusters.postgresql.cnpg.io -o json", &dump).parse_json();
    for report in [crd, &explained, &checked] {
        let losses =
            report["irreplaceable"].expect_items().map(|loss| json!([loss["object"], loss["size"], loss["owner"]]));
        let expected = json!([
            ["PersistentVolumeClaim shop/orders-1", "100Gi", "helm:shop/orders"],
            ["PersistentVolumeClaim analytics/reports-1", "40Gi", "helm:analytics/reports"],
            ["PersistentVolumeClaim shop/users-1", "20Gi", "helm:shop/users"],
        ]);
        assert_eq!(losses.collect::<Value>(), expected);
    }
}

#[test]
fn crd_whose_kind_was_not_read_and_undeletable_namespace_are_marked() {
    let map = build_map(&[
        build_crd("example.com/v1 Widget"),
        build_object("v1 Namespace default"),
        build_bound_pvc("default/data"),
    ]);
    assert_eq!(find_entry(&map["containers"], "name", "widgets.example.com")["listed"], false);
    assert_eq!(find_entry(&map["containers"], "name", "default")["deletable"], false);
    assert_eq!(map["ranking"], json!([]));
}

#[test]
fn release_with_only_a_retained_crd_is_no_operator() {
    let crd = build_crd("example.com/v1 Widget").with_helm_keep_policy();
    let map = build_map(&[
        build_release_secret_for("crds", 1, "deployed", std::slice::from_ref(&crd)),
        crd.with_helm_owner("crds"),
        build_object("example.com/v1 Widget shop/a"),
    ]);
    assert_eq!((&map["dangers"], &map["ranking"]), (&json!([]), &json!([{"container": 0}])));
}

#[test]
fn persistent_volume_belongs_to_the_owner_of_its_pvc() {
    let map = build_map(&build_database_cluster());
    for (id, volume) in [("helm:shop/orders", "pv-orders-1"), ("helm:harbor/harbor", "pv-data-registry-0")] {
        let objects = &find_entry(&map["owners"], "id", id)["objects"];
        assert_eq!(find_entry(objects, "kind", "PersistentVolume")["names"], json!([volume]));
    }
    assert!(map["unowned"].expect_items().all(|group| group["kind"] != "PersistentVolume"));
}

#[test]
fn retained_stateful_set_pvc_is_protected_only_against_the_deletion_of_its_owner() {
    let map = build_map(&build_database_cluster());
    let get_protection = |report: &Value| {
        find_entry(&report["irreplaceable"], "object", "PersistentVolumeClaim harbor/data-registry-0")["protection"]
            .clone()
    };
    assert_eq!(
        get_protection(&map),
        "against the deletion of Helm release harbor/harbor, because Kubernetes retains the PVCs of a deleted StatefulSet"
    );
    assert_eq!(get_protection(find_entry(&map["containers"], "name", "harbor")), "nothing");
}

#[test]
fn pvc_of_a_retained_database_is_protected_against_the_deletion_of_its_release() {
    let database = build_object("db.example/v1 Database shop/orders").with_helm_keep_policy();
    let map = build_map(&[
        build_release_secret_for("db", 1, "deployed", std::slice::from_ref(&database)),
        database.with_helm_owner("db"),
        build_bound_pvc("shop/data").with_controller("db.example/v1 Database orders"),
    ]);
    assert_eq!(
        map["irreplaceable"][0]["protection"],
        "against the deletion of Helm release shop/db, because that retains Database shop/orders"
    );
}

#[test]
fn terminating_pvc_is_not_protected_and_a_terminating_volume_is_named() {
    let get_loss = |name: &str| {
        let mut dump = build_database_cluster();
        let object = dump.iter_mut().find(|object| object["metadata"]["name"] == name).unwrap();
        object["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
        dump.push(build_object("policies.kubewarden.io/v1 ClusterAdmissionPolicy ownership-guard"));
        for object in &mut dump {
            object["metadata"]["creationTimestamp"] = json!("2020-01-01T00:00:00Z");
        }
        find_entry(&build_map(&dump)["irreplaceable"], "object", "PersistentVolumeClaim shop/orders-1").clone()
    };
    let loss = get_loss("orders-1");
    assert_eq!([&loss["protection"], &loss["terminating"]], ["nothing", "PersistentVolumeClaim shop/orders-1"]);
    assert_eq!(get_loss("pv-orders-1")["terminating"], "PersistentVolume pv-orders-1");
}

#[test]
fn dependencies_of_unowned_objects_are_limited_to_the_namespace() {
    let get_dependencies = |namespace: &str| {
        run_on_dump(&format!("map -n {namespace} -o json"), &build_database_cluster()).parse_json()["unownedDependsOn"]
            .clone()
    };
    assert_eq!(get_dependencies("shop"), json!([]));
    assert_eq!(get_dependencies("web")[0]["id"], "helm:traefik/traefik");
}

#[test]
fn age_below_one_day_is_omitted() {
    let pvc = build_bound_pvc("shop/data").with_field("metadata.creationTimestamp", "2999-01-01T00:00:00Z");
    run_on_dump("map", &[pvc]).stdout.assert_contains("PersistentVolumeClaim shop/data (its volume); not protected\n");
}
