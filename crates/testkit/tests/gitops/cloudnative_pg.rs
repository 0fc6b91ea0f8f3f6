//! The CloudNativePG operator, with `longLivedDays: 0` so that all of its data counts as long-lived.

use std::collections::BTreeSet;

use testkit::gitops::cloudnative_pg::{CloudNativePg, OPERATOR_USER, build_postgres_cluster};
use testkit::objects::*;

use crate::*;

const CLUSTER: &str = "clusters.postgresql.cnpg.io/db";
const PVCS: &str = "persistentvolumeclaims";

static ENVIRONMENT: LazyLock<(GitOpsCluster, CloudNativePg)> = LazyLock::new(|| {
    let environment = GitOpsCluster::start_guarded_with_settings(json!({"longLivedDays": 0}));
    let operator = CloudNativePg::install(&environment.cluster);
    (environment, operator)
});

/// Creates a scenario with a healthy Cluster of `instance_count` instances.
fn set_up_database(name: &str, instance_count: usize, description: &'static str) -> GitOpsScenario<'static> {
    let scenario = GitOpsScenario::new(&ENVIRONMENT.0, name, ScenarioVariant::Retain, description);
    let manifest = build_postgres_cluster(name, instance_count);
    scenario.environment.cluster.run_kubectl_with_object("apply", &manifest).assert_accepted();
    wait_until_healthy(&scenario, instance_count);
    scenario
}

#[track_caller]
fn wait_until_healthy(scenario: &GitOpsScenario, instance_count: usize) {
    let path = format!("/apis/postgresql.cnpg.io/v1/namespaces/{}/clusters/db", scenario.name);
    wait_until(&format!("the Cluster is healthy with {instance_count} instances"), || {
        let status = &scenario.environment.cluster.api().get(&path).parse_json()["status"];
        status["phase"] == "Cluster in healthy state"
            && status["readyInstances"] == instance_count
            && list_objects(scenario, "pods").len() == instance_count
            && list_objects(scenario, PVCS).len() == 2 * instance_count
    });
}

fn list_objects(scenario: &GitOpsScenario, resource: &str) -> Vec<Value> {
    scenario.environment.cluster.api().list_objects(&format!("/api/v1/namespaces/{}/{resource}", scenario.name))
}

/// Returns the string at the JSON pointer `pointer` in each PVC, ordered by name.
fn list_pvc_fields(scenario: &GitOpsScenario, pointer: &str) -> Vec<String> {
    list_objects(scenario, PVCS).iter().map(|pvc| pvc.get_str(pointer).to_owned()).collect()
}

#[track_caller]
fn patch_spec(scenario: &GitOpsScenario, spec: Value) {
    let patch = json!({"spec": spec});
    scenario.run_script(&format!("kubectl patch -n $NAME {CLUSTER} --type=merge -p '{patch}'")).assert_accepted();
}

/// Returns the names of the objects of `resource` that the operator has deleted.
fn list_operator_deletes(scenario: &GitOpsScenario, resource: &str) -> Vec<String> {
    let mut names = BTreeSet::new();
    for event in scenario.environment.cluster.list_audit_events() {
        let is_delete = event.user == OPERATOR_USER && event.verb == "delete" && event.code < 300;
        if is_delete && event.namespace == scenario.name && event.resource == resource {
            names.insert(event.name);
        }
    }
    names.into_iter().collect()
}

#[test]
fn scale_down_deletes_the_pvcs_of_replicas_without_a_denial() {
    let scenario = set_up_database("cnpg-scale-down", 3, "CloudNativePG scales a Cluster from three instances to one.");
    patch_spec(&scenario, json!({"instances": 1}));
    wait_until_healthy(&scenario, 1);
    assert_eq!(list_operator_deletes(&scenario, PVCS), ["db-2", "db-2-wal", "db-3", "db-3-wal"]);
    assert_eq!(list_pvc_fields(&scenario, "/metadata/name"), ["db-1", "db-1-wal"]);
    scenario.assert_no_denials(&[]);
}

#[test]
fn hibernation_deletes_the_pods_and_retains_the_pvcs_without_a_denial() {
    let scenario = set_up_database("cnpg-hibernation", 2, "CloudNativePG hibernates a Cluster, and resumes it.");
    let pvc_uids = list_pvc_fields(&scenario, "/metadata/uid");
    let annotate = format!("kubectl annotate -n $NAME {CLUSTER} --overwrite cnpg.io/hibernation");
    scenario.run_script(&format!("{annotate}=on")).assert_accepted();
    scenario
        .run_checked(&format!("kubectl wait -n $NAME {CLUSTER} --for=condition=cnpg.io/hibernation --timeout=240s"));
    assert_eq!(list_operator_deletes(&scenario, "pods"), ["db-1", "db-2"]);
    assert!(list_objects(&scenario, "pods").is_empty());

    scenario.run_script(&format!("{annotate}=off")).assert_accepted();
    wait_until_healthy(&scenario, 2);
    assert_eq!(list_pvc_fields(&scenario, "/metadata/uid"), pvc_uids);
    scenario.assert_no_denials(&[]);
}

#[test]
fn resize_expands_or_replaces_the_pvcs_without_a_denial() {
    let description = "CloudNativePG expands the PVCs of a Cluster, and then replaces those of a replica.";
    let scenario = set_up_database("cnpg-resize", 2, description);
    let list_sizes = || list_pvc_fields(&scenario, "/spec/resources/requests/storage");
    patch_spec(&scenario, json!({"storage": {"size": "2Gi"}}));
    wait_until("the data PVCs are expanded", || list_sizes() == ["2Gi", "1Gi", "2Gi", "1Gi"]);
    assert!(list_operator_deletes(&scenario, PVCS).is_empty());

    // Without expansion, only a new instance gets the new size. The annotation makes the operator replace one.
    let no_expansion = json!({"resizeInUseVolumes": false});
    patch_spec(
        &scenario,
        json!({"storage": no_expansion.clone().with_field("size", "3Gi"), "walStorage": no_expansion}),
    );
    scenario.run_script("kubectl annotate -n $NAME pod/db-2 alpha.cnpg.io/unrecoverable=true").assert_accepted();
    wait_until("the replica has a new PVC", || list_sizes() == ["2Gi", "1Gi", "3Gi", "1Gi"]);
    wait_until_healthy(&scenario, 2);
    assert_eq!(list_operator_deletes(&scenario, PVCS), ["db-2", "db-2-wal"]);
    scenario.assert_no_denials(&[]);
}

#[test]
fn teardown_needs_exactly_one_consent() {
    let scenario = set_up_database("cnpg-teardown", 2, "A user deletes a CloudNativePG Cluster, with one consent.");
    let delete = format!("kubectl delete -n $NAME {CLUSTER}");
    let denial = scenario.run_script(&delete).assert_denied_by("unconfirmed-delete");
    println!("{}", denial.stderr);
    assert_eq!(list_pvc_fields(&scenario, "/metadata/deletionTimestamp"), [""; 4]);

    let mut commands = denial.list_remediation_commands();
    commands.retain(|command| command.contains("-> deleted"));
    assert_eq!(commands.len(), 1, "{commands:?}");
    scenario.run_script(&commands[0]).assert_accepted();
    scenario.run_script(&delete).assert_success();
    wait_until("the Cluster's objects are deleted", || {
        [PVCS, "pods", "services", "secrets"].iter().all(|resource| list_objects(&scenario, resource).is_empty())
    });
    let mut denied = scenario.environment.cluster.list_audit_events();
    denied.retain(|event| event.namespace == scenario.name && event.annotations.contains_key("denied"));
    assert_eq!(Vec::from_iter(denied.iter().map(|event| &event.resource)), ["clusters"]);
}
