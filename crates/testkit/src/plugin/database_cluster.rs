//! The dump of a cluster with a database operator, three databases, a registry, an ingress controller and two Helm
//! releases that collide.

use serde_json::{Value, json};

use crate::objects::*;

const DATABASE_TYPE: &str = "postgresql.cnpg.io/v1 Cluster";

/// Returns the release Secret of the release `namespace/name`, and the objects of `manifest` with its ownership metadata.
fn build_release(namespace: &str, name: &str, manifest: &[Value]) -> Vec<Value> {
    let content = json!({"name": name, "namespace": namespace, "manifest": format_yaml_documents(manifest)});
    let mut objects: Vec<Value> = vec![build_release_secret_from_json(1, "deployed", &content)];
    for object in manifest {
        objects.push(object.clone().with_helm_owner(name).with_annotation(RELEASE_NAMESPACE, namespace));
    }
    objects
}

/// Returns the bound PVC `namespace/name` of `size`, and its PersistentVolume `pv-{name}`.
fn build_volume(namespace: &str, name: &str, size: &str) -> [Value; 2] {
    let pvc = build_bound_pvc(&format!("{namespace}/{name}"))
        .with_field("spec.volumeName", format!("pv-{name}"))
        .with_field("status.capacity.storage", size);
    let volume = build_object(&format!("v1 PersistentVolume pv-{name}"))
        .with_spec(
            json!({"persistentVolumeReclaimPolicy": "Delete", "claimRef": {"namespace": namespace, "name": name}}),
        )
        .with_field("status.phase", "Bound");
    [pvc, volume]
}

fn build_ready_deployment(namespaced_name: &str) -> Value {
    build_object(&format!("apps/v1 Deployment {namespaced_name}")).with_field("status.readyReplicas", 1)
}

/// Returns the objects of the dump.
pub fn build_database_cluster() -> Vec<Value> {
    let mut objects: Vec<Value> = Vec::new();
    for name in ["default", "cnpg-system", "harbor", "shop", "analytics", "traefik", "web"] {
        objects.push(build_object(&format!("v1 Namespace {name}")));
    }
    let crd = build_crd(DATABASE_TYPE).with_field("spec.names.shortNames", json!(["pg"])).with_helm_keep_policy();
    objects.extend(build_release("cnpg-system", "cnpg", &[crd, build_ready_deployment("cnpg-system/cnpg")]));
    for (namespace, name, size) in
        [("shop", "orders", "100Gi"), ("shop", "users", "20Gi"), ("analytics", "reports", "40Gi")]
    {
        let descriptor = format!("{DATABASE_TYPE} {namespace}/{name}");
        objects.extend(build_release(namespace, name, &[build_object(&descriptor)]));
        let [pvc, volume] = build_volume(namespace, &format!("{name}-1"), size);
        objects.extend([pvc.with_controller(&descriptor), volume]);
    }

    let templates = json!([{"metadata": {"name": "data"}}]);
    let registry =
        build_object("apps/v1 StatefulSet harbor/registry").with_field("spec.volumeClaimTemplates", templates);
    objects.extend(build_release("harbor", "harbor", &[registry]));
    objects.extend(build_volume("harbor", "data-registry-0", "5Gi"));

    let route_crd = build_crd("traefik.io/v1 IngressRoute").with_helm_keep_policy();
    objects.extend(build_release("traefik", "traefik", &[route_crd, build_ready_deployment("traefik/traefik")]));
    objects.push(build_object("traefik.io/v1 IngressRoute web/site"));
    objects.push(build_object("v1 ConfigMap shop/notes"));

    // Both releases list the Deployment, whose ownership metadata names the first.
    let shared_manifest = [build_ready_deployment("web/web")];
    objects.extend(build_release("web", "blog", &shared_manifest));
    objects.extend(build_release("web", "wiki", &shared_manifest).into_iter().take(1));
    objects
}
