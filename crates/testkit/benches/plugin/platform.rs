//! Generates a platform whose teams deploy the same applications, as manifests and as stored objects.

use serde_json::{Value, json};
use testkit::objects::*;

/// The number of manifests of one application.
pub const OBJECTS_PER_APPLICATION: usize = 5;
const CREATION_TIME: &str = "2020-01-01T00:00:00Z";

/// Each team has one namespace and one owner, and the Kustomization `flux/root` applies both.
#[derive(Clone, Copy)]
pub struct Platform {
    pub team_count: usize,
    pub applications_per_team: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deployer {
    Kustomization,
    HelmRelease,
}

/// Returns the new version of a manifest, or `None` to remove it.
pub type Edit = fn(Value) -> Option<Value>;

impl Platform {
    pub fn count_applications(self) -> usize {
        self.team_count * self.applications_per_team
    }

    /// Returns the name of each team, which is also that of its namespace.
    pub fn iter_teams(self) -> impl Iterator<Item = String> {
        (0..self.team_count).map(|index| format!("team-{index}"))
    }

    /// Returns the manifests that the owner of `team` renders.
    pub fn build_team_manifests(self, team: &str) -> Vec<Value> {
        (0..self.applications_per_team).flat_map(|index| build_application(team, &format!("app-{index}"))).collect()
    }

    /// Returns the manifests of `flux/root`, with its ownership labels.
    pub fn build_root_manifests(self, deployer: Deployer) -> Vec<Value> {
        let mut manifests: Vec<Value> = Vec::new();
        for team in self.iter_teams() {
            manifests.push(build_resource(&format!("v1 Namespace {team}")));
            manifests.push(deployer.build_resource(&team));
        }
        manifests.into_iter().map(|manifest| manifest.with_kustomization_owner("root")).collect()
    }

    /// Returns the objects of a cluster in which everything has been deployed.
    pub fn build_stored_objects(self, deployer: Deployer) -> Vec<Value> {
        let root_manifests: Vec<Value> = self.build_root_manifests(deployer);
        let mut objects: Vec<Value> =
            vec![build_kustomization_from_ids("root", root_manifests.iter().map(format_inventory_id))];
        for (team, [namespace, resource]) in self.iter_teams().zip(root_manifests.as_chunks().0) {
            let manifests: Vec<Value> = self.build_team_manifests(&team);
            let mut resource = resource.clone().with_finalizer(FLUX_FINALIZER);
            if deployer == Deployer::Kustomization {
                let entries: Value =
                    manifests.iter().map(|manifest| json!({"id": format_inventory_id(manifest), "v": "v1"})).collect();
                resource = resource.with_field("status.inventory.entries", entries);
            } else {
                let release = json!({"name": "apps", "namespace": team, "manifest": format_yaml_documents(&manifests)});
                objects.push(build_release_secret_from_json(1, "deployed", &release));
            }
            objects.extend([namespace.clone(), resource]);
            objects.extend(manifests.into_iter().map(|manifest| deployer.add_ownership_metadata(manifest, &team)));
        }
        objects.into_iter().map(add_stored_fields).collect()
    }
}

impl Deployer {
    fn build_resource(self, team: &str) -> Value {
        match self {
            Deployer::Kustomization => {
                build_resource(&format!("kustomize.toolkit.fluxcd.io/v1 Kustomization flux/{team}"))
                    .with_field("spec.prune", true)
            }
            Deployer::HelmRelease => build_resource(&format!("helm.toolkit.fluxcd.io/v2 HelmRelease {team}/apps"))
                .with_field("spec.chartRef", json!({"kind": "OCIRepository", "name": "chart"})),
        }
    }

    /// Returns `manifest` with the labels and annotations that the owner of `team` adds.
    pub fn add_ownership_metadata(self, manifest: Value, team: &str) -> Value {
        match self {
            Deployer::Kustomization => manifest.with_kustomization_owner(team),
            Deployer::HelmRelease => manifest
                .with_helm_owner("apps")
                .with_annotation(RELEASE_NAMESPACE, team)
                .with_flux_owner("helm", team, "apps"),
        }
    }
}

fn build_application(namespace: &str, name: &str) -> [Value; OBJECTS_PER_APPLICATION] {
    let build_manifest = |type_meta: &str| build_resource(&format!("{type_meta} {namespace}/{name}"));
    let labels = json!({"app": name});
    let containers = json!([{"name": "app", "image": "example.invalid/app:1"}]);
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": containers}});
    [
        build_manifest("apps/v1 Deployment")
            .with_spec(json!({"selector": {"matchLabels": labels}, "template": template})),
        build_manifest("v1 Service")
            .with_spec(json!({"type": "LoadBalancer", "selector": labels, "ports": [{"port": 80}]})),
        build_manifest("v1 ConfigMap").with_field("data", json!({"region": "eu", "greeting": "hello"})),
        build_manifest("v1 ServiceAccount"),
        build_pvc_manifest(&format!("{namespace}/{name}")),
    ]
}

/// Returns `object` with the metadata and the status that it has after years in a cluster.
pub fn add_stored_fields(object: Value) -> Value {
    let uid = format_inventory_id(&object);
    let object = object.with_metadata(json!({"uid": uid, "creationTimestamp": CREATION_TIME}));
    match object.get_str("/kind") {
        "Deployment" => object.with_field("status.readyReplicas", 1),
        "Service" => object.with_field("status.loadBalancer.ingress", json!([{"ip": "192.0.2.1"}])),
        "PersistentVolumeClaim" => object.with_field("status.phase", "Bound"),
        _ => object,
    }
}

/// Returns the id of `object` in a Kustomization's inventory.
fn format_inventory_id(object: &Value) -> String {
    let group = object.get_str("/apiVersion").split_once('/').unwrap_or_default().0;
    let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default();
    [namespace, object.get_str("/metadata/name"), group, object.get_str("/kind")].join("_")
}
