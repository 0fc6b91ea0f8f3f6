//! Prunes of running, stateless workloads. All of them count as long-lived here.

use testkit::objects::{build_resource, build_workload};

use crate::argo_lifecycle::deploy_applications;
use crate::consent::set_up_test;
use crate::*;

/// Builds the Deployments `api` and `worker` and the Service `api` in `namespace`.
fn build_application_objects(namespace: &str) -> Vec<Value> {
    let service = build_resource(&format!("v1 Service {namespace}/api")).with_spec(json!({"ports": [{"port": 80}]}));
    let mut objects = vec![service];
    for name in ["api", "worker"] {
        let deployment = build_workload(&format!("apps/v1 Deployment {namespace}/{name}"), json!({"app": name}));
        objects.push(deployment.with_field("spec.replicas", 1));
    }
    objects
}

fn build_application_with_namespace() -> Vec<Value> {
    [vec![build_namespace("$NAME-web")], build_application_objects("$NAME-web")].concat()
}

/// Removes everything but a ConfigMap from the directory `root`, and asserts that the Namespace is deleted without a denial.
fn assert_retirement_needs_no_consent(cluster: &GitOpsScenario) {
    cluster.start_pods("$NAME-web", 2);
    let namespace = cluster.track_object("namespace/$NAME-web");
    cluster.write_manifests("root", &[build_config_map("root", "1")]).push_commit().wait_until_reconciled();
    namespace.wait_until_deleted();
    cluster.assert_no_denials(&[]);
}

#[test]
fn flux_retires_a_stateless_application_with_its_namespace() {
    let cluster =
        set_up_test("fx-retire", "A commit removes a Kustomization that has a Namespace and two running Deployments.");
    cluster
        .write_manifests("root", &[build_config_map("root", "1"), build_flux_kustomization("web", "web")])
        .write_manifests("web", &build_application_with_namespace())
        .bootstrap_flux();
    assert_retirement_needs_no_consent(&cluster);
}

#[test]
fn argo_retires_a_stateless_application_with_its_namespace() {
    let cluster =
        set_up_test("ar-retire", "A commit removes an Application that has a Namespace and two running Deployments.");
    cluster
        .write_manifests("root", &[build_config_map("root", "1"), build_argo_application("web", "web")])
        .write_manifests("web", &build_application_with_namespace());
    deploy_applications(&cluster, &[build_argo_application("root", "root")]);
    assert_retirement_needs_no_consent(&cluster);
}

#[test]
fn empty_render_under_argo_deletes_no_workload() {
    let cluster =
        set_up_test("ar-empty", "The render of an Application with two running Deployments comes back empty.");
    let application =
        build_argo_application("web", "web").with_spec(json!({"syncPolicy": {"automated": {"allowEmpty": true}}}));
    cluster.write_manifests("web", &build_application_objects("$NAME"));
    deploy_applications(&cluster, &[application]);
    cluster.start_pods("$NAME", 2);
    let objects = ["deployment/api", "deployment/worker", "service/api"].map(|name| cluster.track_object(name));

    cluster.write_manifests("web", &[]).push_commit();
    let message = cluster.wait_for_denial("Application/web", "mass-delete", &objects[0]).unwrap();
    cluster.wait_for_status_message("Application/web", "Retrying attempt #2");
    assert!(objects.iter().all(|object| object.is_intact()));

    cluster.run_hand_over(&message);
    for object in &objects {
        cluster.assert_outcome(object);
    }
}

#[test]
fn flux_prunes_a_parent_of_twenty_releases_after_one_commit_with_consent() {
    let cluster = set_up_test("fx-mass", "A commit removes a Kustomization with twenty running, stateless releases.");
    let spec = json!({"install": {"disableWait": true}, "values": {"replicas": 1, "service": false}});
    let releases: Vec<Value> =
        (0..20).map(|index| build_flux_helm_release(&format!("app{index}")).with_spec(spec.clone())).collect();
    let platform = build_flux_kustomization("platform", "platform");
    cluster
        .write_manifests("root", std::slice::from_ref(&platform))
        .write_manifests("platform", &[build_config_map("platform", "1"), build_flux_kustomization("apps", "apps")])
        .write_manifests("apps", &releases)
        .bootstrap_flux();
    cluster.start_pods("$NAME", 20);
    let workloads = ["deployment/app0", "deployment/app19"].map(|name| cluster.track_object(name));

    cluster.write_manifests("platform", &[build_config_map("platform", "1")]).push_commit();
    let message = cluster.wait_for_denial("Kustomization/platform", "mass-delete", &workloads[0]).unwrap();
    message
        .assert_contains("20 running workloads")
        .assert_contains("Or, in Git, annotate Kustomization fx-mass/platform");
    cluster.write_manifests("root", &[add_consent(platform, &message)]).push_commit().abandon_prediction();
    for workload in &workloads {
        cluster.assert_outcome(workload);
    }
}

#[test]
fn argo_prunes_a_parent_of_twenty_applications_after_one_commit_with_consent() {
    let cluster =
        set_up_test("ar-mass", "A commit removes an Application with twenty running, stateless child Applications.");
    let mut children = Vec::new();
    for name in (0..20).map(|index| format!("app{index}")) {
        let deployment = build_workload(&format!("apps/v1 Deployment $NAME/{name}"), json!({"app": name}));
        cluster.write_manifests(&name, &[deployment.with_field("spec.replicas", 1)]);
        children.push(build_argo_application(&name, &name));
    }
    let platform = build_argo_application("platform", "platform");
    cluster
        .write_manifests("root", std::slice::from_ref(&platform))
        .write_manifests("platform", &[build_config_map("platform", "1"), build_argo_application("apps", "apps")])
        .write_manifests("apps", &children);
    deploy_applications(&cluster, &[build_argo_application("root", "root")]);
    cluster.start_pods("$NAME", 20);
    let workloads = ["deployment/app0", "deployment/app19"].map(|name| cluster.track_object(name));

    cluster.write_manifests("platform", &[build_config_map("platform", "1")]).push_commit();
    let message = cluster.wait_for_denial("Application/platform", "mass-delete", &workloads[0]).unwrap();
    message.assert_contains("20 running workloads");
    cluster.write_manifests("root", &[add_consent(platform, &message)]).push_commit().abandon_prediction();
    for workload in &workloads {
        cluster.assert_outcome(workload);
    }
}
