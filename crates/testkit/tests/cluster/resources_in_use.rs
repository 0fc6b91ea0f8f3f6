//! `resource-in-use`, `mass-delete` and backups under the chart's conditions and grants.

use crate::long_lived_data::LONG_LIVED_CLUSTER;
use crate::*;

with_both_helms!(upgrade_that_drops_every_workload_requires_one_consent);

const RULE: &str = "resource-in-use";
const CONSENT: &str = "-> deleted until";
const SERVICE_ACCOUNT: &str = "--as=system:serviceaccount:NS:robot --as-group=system:masters";

/// Asserts that `script` is denied with a single command, and is accepted after that command.
#[track_caller]
fn assert_requires_one_command(cluster: &TestCluster, script: &str, expected: &str) {
    let denial = cluster.run_script(script).assert_denied_by(RULE);
    denial.stderr.assert_contains(expected);
    assert_eq!(denial.list_remediation_commands().len(), 1, "{}", denial.stderr);
    cluster.run_remediation(&denial, CONSENT);
    cluster.run_script(script).assert_accepted();
}

#[test]
fn unmanaged_namespace_with_a_ready_deployment_requires_one_command() {
    for (name, user_flags) in [("by-person", ""), ("by-pipeline", SERVICE_ACCOUNT)] {
        let cluster = TestCluster::new(&LONG_LIVED_CLUSTER, HelmVersion::V4, name);
        cluster.run_checked("kubectl create deployment web --image=example.invalid/web");
        LONG_LIVED_CLUSTER.start_pods(&cluster.namespace, 1);
        let delete = format!("kubectl {user_flags} delete namespace NS --wait=false");
        wait_until("the policy lists the ready Deployment", || {
            !cluster.run_script(&format!("{delete} --dry-run=server")).success
        });
        assert_requires_one_command(&cluster, &delete, "contains the ready Deployment");
        wait_until("the Deployment is deleted", || !cluster.has_object("deployment/web"));
    }
}

#[test]
fn bound_volume_requires_one_command() {
    let cluster = TestCluster::new(&LONG_LIVED_CLUSTER, HelmVersion::V4, "volume").with_store_release();
    assert_requires_one_command(
        &cluster,
        "kubectl delete pv/NS-data --wait=false",
        "is bound to PersistentVolumeClaim",
    );
    assert!(!cluster.has_object("pv/NS-data"));
}

#[test]
fn test_environments_are_created_and_deleted_without_a_diagnostic() {
    for index in 0..3 {
        let cluster = TestCluster::new(&DEFAULT_CLUSTER, HelmVersion::V4, &format!("ci{index}")).with_store_release();
        cluster.run_helm("install web charts/workloads").assert_accepted();
        DEFAULT_CLUSTER.start_pods(&cluster.namespace, 2);
        if index == 0 {
            cluster.run_helm("upgrade web charts/workloads --set count=0").assert_accepted();
        }
        cluster.run_script("kubectl delete pv/NS-data --dry-run=server").assert_accepted();
        let user_flags = if index == 1 { "" } else { SERVICE_ACCOUNT };
        cluster.run_script(&format!("kubectl {user_flags} delete namespace NS --wait=false")).assert_accepted();
    }
}

#[test]
fn crd_of_a_kind_that_is_not_granted_requires_one_command() {
    let cluster = TestCluster::new(&LONG_LIVED_CLUSTER, HelmVersion::V4, "ungranted");
    LONG_LIVED_CLUSTER.create_crd(&build_crd("ungranted.example/v1 Gadget"));
    let grant = "{apiVersion: ungranted.example/v1, kind: Gadget}";
    assert_requires_one_command(&cluster, "kubectl delete crd/gadgets.ungranted.example", grant);
}

#[test]
fn operator_may_not_delete_the_cloud_database_of_a_live_owner() {
    let cluster = TestCluster::new(&LONG_LIVED_CLUSTER, HelmVersion::V4, "composed");
    LONG_LIVED_CLUSTER.create_crd(&build_crd("rds.services.k8s.aws/v1alpha1 DBInstance"));
    cluster.run_checked("kubectl create configmap stack");
    cluster.create_dependent("configmap/stack", build_resource("rds.services.k8s.aws/v1alpha1 DBInstance orders"));
    let delete = format!("kubectl {SERVICE_ACCOUNT} delete dbinstance/orders");
    assert_requires_one_command(&cluster, &delete, "/stack is not being deleted");
}

fn upgrade_that_drops_every_workload_requires_one_consent(helm: HelmVersion) {
    let cluster = TestCluster::new(&LONG_LIVED_CLUSTER, helm, "emptied");
    cluster.run_helm("install web charts/workloads --set count=3").assert_accepted();
    LONG_LIVED_CLUSTER.start_pods(&cluster.namespace, 3);
    cluster.run_helm("upgrade web charts/workloads --set count=2").assert_accepted();

    let upgrade = "upgrade web charts/workloads --set count=0";
    let denial = cluster.run_helm(upgrade).assert_denied_by("mass-delete");
    assert_eq!(cluster.get_revision_statuses("web"), "superseded deployed");
    assert!(cluster.has_object("deployment/app0") && cluster.has_object("deployment/app1"));
    assert_eq!(denial.list_remediation_commands().len(), 1, "{}", denial.stderr);
    cluster.run_remediation(&denial, CONSENT);
    cluster.run_helm(upgrade).assert_accepted();
    assert!(!cluster.has_object("deployment/app0") && !cluster.has_object("deployment/app1"));
}

#[test]
fn recent_snapshot_lowers_the_denial_unless_the_delete_destroys_it() {
    let control_plane = ControlPlane::start();
    let mut crd = build_crd("snapshot.storage.k8s.io/v1 VolumeSnapshot");
    crd = crd.with_annotation("api-approved.kubernetes.io", "unapproved, a test fixture");
    control_plane.create_crd(&crd);
    let settings = json!({"longLivedDays": 0, "backupMaxAgeHours": 24});
    let control_plane = control_plane.with_policy(&PolicyManifests::from_settings(&settings));
    let cluster = TestCluster::new(&control_plane, HelmVersion::V4, "backup").with_store_release();
    let delete_pvc = "kubectl delete pvc/data --dry-run=server";
    cluster.run_script(delete_pvc).assert_denied_by("unconfirmed-delete");

    cluster.create_object(
        build_resource("snapshot.storage.k8s.io/v1 VolumeSnapshot nightly")
            .with_field("spec.source.persistentVolumeClaimName", "data")
            .with_field("status.readyToUse", true),
    );
    wait_until("the policy lists the snapshot", || cluster.run_script(delete_pvc).success);
    cluster.run_script(delete_pvc).assert_warned_by("unconfirmed-delete").stderr.assert_contains("/nightly");
    cluster.run_script("kubectl delete namespace NS --dry-run=server").assert_denied_by("unconfirmed-delete");
}
