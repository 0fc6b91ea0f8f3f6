//! The scenarios of `make bench-crowded`, with fewer releases.

use crate::*;

with_both_helms!(no_accident_deletes_objects_in_a_cluster_with_stuck_releases);

#[test]
fn every_accident_deletes_objects_without_the_guard() {
    let cluster = ControlPlane::start_without_controllers();
    for (index, (title, run_accident)) in data_loss_scenarios::ALL.iter().enumerate() {
        assert!(run_accident(TestCluster::new(&cluster, HelmVersion::V3, &format!("accident-{index}"))) > 0, "{title}");
    }
}

fn no_accident_deletes_objects_in_a_cluster_with_stuck_releases(helm: HelmVersion) {
    let cluster = ControlPlane::start();
    large_cluster_fixture::create_stuck_releases(&cluster, "stuck", 30);
    large_cluster_fixture::create_deployed_releases(&cluster, 10, 3);
    let _guard = PolicyWebhook::install(&cluster, &PolicyManifests::from_default_values());
    for (index, (title, run_accident)) in data_loss_scenarios::ALL.iter().enumerate() {
        assert_eq!(run_accident(TestCluster::new(&cluster, helm, &format!("accident-{index}"))), 0, "{title}");
    }
}

#[test]
fn lookups_do_not_share_a_priority_level_with_other_service_accounts() {
    let cluster = TestCluster::with_web_release(&DEFAULT_CLUSTER, HelmVersion::V3, "priority");
    let series = [
        "apiserver_flowcontrol_dispatched_requests_total",
        r#"flow_schema="ownership-guard""#,
        r#"priority_level="workload-high""#,
    ];
    let previous_count = DEFAULT_CLUSTER.sum_metric(&series);
    cluster.run_helm(TAKEOVER).assert_denied_by("takeover");
    assert!(DEFAULT_CLUSTER.sum_metric(&series) > previous_count);
}
