//! Builds one delete of a Helm uninstall, in a cluster of any size.

use serde_json::{Value, json};

use crate::cases::Case;
use crate::cases::write::build_delete;
use crate::objects::*;

const NOW_RFC3339: &str = "2027-01-15T08:00:00Z";
/// Five seconds before `NOW_RFC3339`, as a Unix timestamp.
const UNINSTALL_START: &str = "1799999995";
const LONG_AGO_RFC3339: &str = "2020-01-01T00:00:00Z";

/// The Helm release `shop/web`, whose third revision has just started to be uninstalled.
#[derive(Clone, Default)]
pub struct Uninstall {
    /// The stored objects that the manifest lists.
    pub objects: Vec<Value>,
    /// The other objects of the cluster.
    pub others: Vec<Value>,
}

impl Uninstall {
    /// Builds a release with a Service, a ServiceAccount, a ServiceMonitor, and a StatefulSet that retains its PVCs.
    pub fn from_typical_chart() -> Self {
        let stateful_set = build_object("apps/v1 StatefulSet shop/web")
            .with_field("spec.persistentVolumeClaimRetentionPolicy.whenDeleted", "Retain");
        let others =
            ["v1 Service shop/web", "v1 ServiceAccount shop/web", "monitoring.coreos.com/v1 ServiceMonitor shop/web"];
        Uninstall { objects: others.map(build_object).into_iter().chain([stateful_set]).collect(), others: Vec::new() }
    }

    /// Adds `object` to the release.
    pub fn with_object(mut self, object: Value) -> Self {
        self.objects.push(object);
        self
    }

    /// Adds the long-lived PVC `data` to the release, so that its uninstall is denied.
    pub fn with_long_lived_pvc(mut self) -> Self {
        self.others.push(build_pv("Delete"));
        self.with_object(build_bound_pvc("shop/data").with_field("metadata.creationTimestamp", LONG_AGO_RFC3339))
    }

    /// Adds the ConfigMaps `map-0` and so on to the release.
    pub fn with_config_maps(mut self, count: usize) -> Self {
        self.objects.extend((0..count).map(|index| build_object(&format!("v1 ConfigMap shop/map-{index}"))));
        self
    }

    /// Adds `count` deployed releases to the cluster, each with a bound PVC.
    pub fn with_other_releases(mut self, count: usize) -> Self {
        for name in (0..count).map(|index| format!("app-{index}")) {
            let manifest = build_manifest("v1 PersistentVolumeClaim", [&name]);
            self.others.push(build_release_secret(&name, 1, "deployed", &manifest));
            self.others.push(build_bound_pvc(&format!("shop/{name}")).with_helm_owner(&name));
        }
        self
    }

    /// Builds the delete of the release's first object of `kind`.
    pub fn build_delete(&self, kind: &str) -> Case {
        let mut manifest = String::new();
        let mut cluster: Vec<Value> = Vec::new();
        for object in &self.objects {
            let type_meta = format!("{} {}", object.get_str("/apiVersion"), object.get_str("/kind"));
            manifest += &build_manifest(&type_meta, [object.get_str("/metadata/name")]);
            cluster.push(object.clone().with_helm_owner("web"));
        }
        let requested = cluster.iter().find(|object| object["kind"] == kind).expect("the release has the kind").clone();
        cluster.push(build_release_secret("web", 2, "superseded", &manifest));
        cluster
            .push(build_release_secret("web", 3, "uninstalling", &manifest).with_label("modifiedAt", UNINSTALL_START));
        cluster.push(parse_yaml(&read_project_file("deploy/base/generated/cluster-role.yaml")));
        cluster.extend(self.others.iter().cloned());
        let case = build_delete(requested).with_request(json!({"options": {"propagationPolicy": "Background"}}));
        Case { now: Some(NOW_RFC3339.into()), ..case.with_cluster(cluster) }
    }
}
