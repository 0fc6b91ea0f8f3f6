//! The HTML map of a real cluster, compared with what a delete then destroys without the policy.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use testkit::cluster::{ControlPlane, wait_until};
use testkit::objects::*;
use testkit::plugin::Browser;

use crate::control_plane::{run_plugin, start_cluster};

const KINDS: &str = "configmaps,services,endpoints,endpointslices,statefulsets,controllerrevisions,pods,pvc,crds";

fn open_map(cluster: &ControlPlane) -> Browser {
    cluster.run_checked("kubectl ownership map -o html >map.html || [ $? = 1 ]");
    Browser::open(&cluster.working_directory().join("map.html"))
}

/// Expands every list in the section `id`, and returns its objects as `Kind [namespace/]name`.
fn list_section_objects(page: &mut Browser, id: &str) -> BTreeSet<String> {
    page.evaluate_script(&format!(
        "for (let button; (button = document.querySelector('#{id} button')); ) button.click()"
    ));
    let names = "[...it.querySelectorAll('code')].map(name => `${it.firstChild.firstChild.data} ${name.textContent}`)";
    let script = format!("[...document.querySelectorAll('#{id} .kind')].flatMap(it => {names})");
    serde_json::from_value(page.evaluate_script(&script)).unwrap()
}

#[test]
fn uninstall_deletes_the_objects_listed_on_the_page_and_a_copied_fix_works() {
    let cluster = &start_cluster();
    let build_crd = |kind: &str| build_crd(&format!("map.example/v1 {kind}"));
    let build_database = |name: &str| build_resource(&format!("map.example/v1 Database shop/{name}"));
    for (path, object) in [
        ("provider/templates/database.yaml", build_crd("Database")),
        ("provider/templates/kept.yaml", build_crd("Backup").with_helm_keep_policy()),
        ("provider/crds/own.yaml", build_crd("Pooler")),
        ("provider/charts/sub/crds/own.yaml", build_crd("Monitor")),
        ("orders/templates/database.yaml", build_database("orders")),
    ] {
        cluster.write_file(path, object.to_string());
    }
    for chart in ["provider", "provider/charts/sub", "orders"] {
        let name = chart.rsplit('/').next().unwrap();
        cluster.write_file(&format!("{chart}/Chart.yaml"), format!("{{apiVersion: v2, version: 1.0.0, name: {name}}}"));
    }
    cluster.run_checked("helm install provider ./provider -n shop --create-namespace");
    cluster.wait_for_all_crds();
    cluster.run_checked(
        "cp -rL charts/database keeping; sed -i 's/whenDeleted: Delete/whenDeleted: Retain/' keeping/templates/*
        helm install orders ./orders -n shop; helm install cache charts/database -n shop; helm install db ./keeping -n shop",
    );
    cluster.create_object(&build_database("by-hand"));
    for owner in ["orders", "by-hand"] {
        let reference = build_controller_reference_to(&cluster.get_json(&format!("database/{owner} -n shop")));
        cluster.create_object(&build_pvc_manifest(&format!("shop/{owner}")).with_owner_references(&[reference]));
    }
    let list_live_objects = || -> BTreeSet<String> {
        let built_in_objects = cluster.get_json(&format!("{KINDS} -n shop"));
        let databases = cluster.api().list_objects("/apis/map.example/v1/databases");
        let objects = built_in_objects["items"].expect_items().chain(&databases);
        objects
            .filter(|object| object["metadata"]["deletionTimestamp"].is_null())
            .map(Value::format_object_id)
            .collect()
    };
    wait_until("the controllers have created their objects", || {
        let expected = ["Pod shop/db-0", "Pod shop/cache-0", "PersistentVolumeClaim shop/data-db-0"];
        expected.iter().all(|title| list_live_objects().contains(*title))
    });

    for (release, min_retained_count) in [("cache", 0), ("db", 1), ("orders", 0), ("provider", 3)] {
        let objects_before = list_live_objects();
        let mut page = open_map(cluster);
        page.click_element("nav a", &format!("Helm release shop/{release}"));
        let deleted = list_section_objects(&mut page, "deletion");
        let retained = list_section_objects(&mut page, "survives");
        let others = list_section_objects(&mut page, "others");
        assert_eq!(others.contains("PersistentVolumeClaim shop/by-hand"), release == "provider");
        cluster.run_checked(&format!("helm uninstall {release} -n shop"));
        wait_until(&format!("{deleted:?} is deleted"), || list_live_objects().is_disjoint(&deleted));
        assert_eq!(&objects_before - &list_live_objects(), deleted);
        assert!(retained.len() >= min_retained_count && retained.is_subset(&list_live_objects()), "{retained:?}");
    }

    cluster.run_checked("helm install web charts/web -n fix --create-namespace; kubectl annotate -n fix service/web meta.helm.sh/release-name-");
    cluster.run_checked(&open_map(cluster).copy_command("service/web"));
    run_plugin(cluster, "kubectl ownership scan -n fix").assert_no_findings();
}

/// The PVCs as namespace, name, size and reclaim policy. A Database of the same name owns each except `files`.
const VOLUMES: [(&str, &str, &str, &str); 4] = [
    ("shop", "orders", "100Gi", "Delete"),
    ("shop", "archive", "50Gi", "Retain"),
    ("shop", "files", "5Gi", "Delete"),
    ("analytics", "reports", "40Gi", "Delete"),
];

#[test]
fn deleting_a_crd_or_a_namespace_destroys_what_its_page_lists() {
    let cluster = &start_cluster();
    let build_database = |name: &str| build_resource(&format!("map.example/v1 Database {name}"));
    for (chart, object) in [
        ("operator", build_crd("map.example/v1 Database").with_helm_keep_policy()),
        ("orders", build_database("shop/orders").with_helm_keep_policy()),
    ] {
        cluster
            .write_file(&format!("{chart}/Chart.yaml"), format!("{{apiVersion: v2, version: 1.0.0, name: {chart}}}"));
        cluster.write_file(&format!("{chart}/templates/object.yaml"), object.to_string());
    }
    cluster.run_checked("helm install operator ./operator -n operator --create-namespace");
    cluster.wait_for_all_crds();
    cluster.run_checked(
        "helm install orders ./orders -n shop --create-namespace; helm install web charts/web -n shop
        kubectl create namespace analytics",
    );
    for name in ["shop/archive", "analytics/reports"] {
        cluster.create_object(&build_database(name));
    }

    // The garbage collector discovers a new kind only every 30 seconds, and never if its CRD is deleted before that.
    cluster.create_object(&build_database("operator/probe"));
    let probe_reference = build_controller_reference_to(&cluster.get_json("database/probe -n operator"));
    cluster.create_object(&build_resource("v1 ConfigMap operator/probe").with_owner_references(&[probe_reference]));
    cluster.run_checked("kubectl delete database/probe -n operator --cascade=foreground --timeout=120s");

    // kube-controller-manager itself deletes the directory of a hostPath volume, if that is below /tmp.
    let storage = tempfile::tempdir_in("/tmp").unwrap();
    for (namespace, name, size, reclaim_policy) in VOLUMES {
        let directory = storage.path().join(name);
        std::fs::create_dir(&directory).unwrap();
        cluster.create_object(&build_pv_for_pvc(namespace, name).with_spec(json!({
            "csi": null, "hostPath": {"path": directory}, "capacity": {"storage": size},
            "persistentVolumeReclaimPolicy": reclaim_policy,
        })));
        let mut pvc = build_pvc_manifest(&format!("{namespace}/{name}"));
        if name != "files" {
            let database = cluster.get_json(&format!("database/{name} -n {namespace}"));
            pvc = pvc.with_owner_references(&[build_controller_reference_to(&database)]);
        }
        cluster.create_object(&pvc);
    }
    cluster.run_checked("kubectl wait pvc -A --all --for=jsonpath={.status.phase}=Bound --timeout=120s");

    let list_stored_data = || -> BTreeSet<String> {
        let remaining = VOLUMES.iter().filter(|(_, name, ..)| storage.path().join(name).exists());
        remaining.map(|(namespace, name, ..)| format!("PersistentVolumeClaim {namespace}/{name}")).collect()
    };
    let list_live_objects = || -> BTreeSet<String> {
        let kinds = format!("{KINDS},namespaces,secrets,serviceaccounts,deployments,replicasets");
        let built_in_objects = cluster.get_json(&format!("{kinds} -A"));
        let response = cluster.api().get("/apis/map.example/v1/databases");
        let databases = if response.is_success() { response.parse_json() } else { build_list(&[]) };
        let objects = built_in_objects["items"].expect_items().chain(databases["items"].expect_items());
        objects.map(Value::format_object_id).collect()
    };

    for (target, expected_summary, expected_owner) in [
        ("namespace/analytics", "destroys 1 irreplaceable object (40 GiB)", "Owner: Database.map.example/reports"),
        ("crd/databases.map.example", "destroys 1 irreplaceable object (100 GiB)", "Owner: Helm release shop/orders"),
        ("namespace/shop", "destroys 1 irreplaceable object (5 GiB)", "No owner"),
    ] {
        let (objects_before, data_before) = (list_live_objects(), list_stored_data());
        let mut page = open_map(cluster);
        page.enter_text("#search", target);
        page.click_element("#matching-containers a", target.split_once('/').unwrap().1);
        page.get_texts("#summary")[0].assert_contains(expected_summary);
        page.get_texts(".loss")[0].assert_contains(expected_owner);
        let destroyed = BTreeSet::from_iter(page.get_texts(".loss code"));
        let deleted = list_section_objects(&mut page, "deletion");

        cluster.run_checked(&format!("kubectl delete {target} --timeout=120s"));
        wait_until(&format!("{deleted:?} is deleted"), || list_live_objects().is_disjoint(&deleted));
        wait_until(&format!("{destroyed:?} is destroyed"), || list_stored_data().is_disjoint(&destroyed));
        assert_eq!(&objects_before - &list_live_objects(), deleted, "{target}");
        assert_eq!(&data_before - &list_stored_data(), destroyed, "{target}");
    }
    assert_eq!(Vec::from_iter(list_stored_data()), ["PersistentVolumeClaim shop/archive"]);
}
