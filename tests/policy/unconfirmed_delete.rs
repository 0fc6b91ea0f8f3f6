//! Data kinds, `unconfirmed-delete`, blocked uninstalls and scale-downs, in addition to the case corpus.

use serde_json::{Value, json};
use testkit::cases::Query;

use crate::support::*;

const OPERATOR: &str = "system:serviceaccount:cnpg-system:cnpg-manager";
pub const SEALING_KEY: &str = "sealedsecrets.bitnami.com/sealed-secrets-key";
const DENY: &str = "deny unconfirmed-delete";

/// The suffix of the consent that a denial prints on 2026-07-01 for an object that was created on 2026-01-01.
pub const PRINTED_TERM: &str = "-> deleted until 2026-07-08 if created before 2026-07-01T00:00:00Z";

/// Returns `object` with a creation time of 2026-01-01.
pub fn mark_long_lived(object: Value) -> Value {
    object.with_metadata(json!({"creationTimestamp": "2026-01-01T00:00:00Z"}))
}

/// Returns the bound, long-lived PVC `shop/{name}`.
pub fn build_long_lived_pvc(name: &str) -> Value {
    mark_long_lived(build_object("v1 PersistentVolumeClaim"))
        .with_name(name)
        .with_patch(json!({"status": {"phase": "Bound"}}))
}

/// Returns `write` evaluated at noon on `date`, with the default grants.
pub fn set_request_date(date: &str, write: Case) -> Case {
    Case { now: Some(format!("{date}T12:00:00Z")), has_default_grants: true, ..write }
}

/// Returns `write` evaluated on 2026-07-01, with the default grants.
pub fn set_default_date(write: Case) -> Case {
    set_request_date("2026-07-01", write)
}

#[test]
fn each_built_in_data_kind_is_protected_unless_its_fields_retain_the_data() {
    let crossplane = json!({"metadata": {"finalizers": ["finalizer.managedresource.crossplane.io"]}});
    let annotated = |key: &str, value: &str| json!({}).with_annotation(key, value);
    let finalized = |name: &str| json!({"metadata": {"finalizers": [name]}});
    let spec = |spec: Value| json!({"spec": spec});
    let empty_patch = json!({});
    let unfinalized = json!({"metadata": {"finalizers": null}});
    let address =
        json!({"spec": {"type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": [{"hostname": "a"}]}}});
    #[rustfmt::skip]
    let rows = [
        ("v1 Service", address.clone(), annotated("metallb.io/loadBalancerIPs", "10.0.0.1")),
        ("v1 Service", address.clone(), json!({"status": null})),
        ("v1 Service", address, spec(json!({"type": "NodePort"}))),
        ("snapshot.storage.k8s.io/v1 VolumeSnapshot", finalized("snapshot.storage.kubernetes.io/volumesnapshot-bound-protection"), unfinalized.clone()),
        ("postgresql.cnpg.io/v1 Database", spec(json!({"databaseReclaimPolicy": "delete"})), spec(json!({"databaseReclaimPolicy": null}))),
        ("k8s.mariadb.com/v1alpha1 Database", empty_patch.clone(), spec(json!({"cleanupPolicy": "Skip"}))),
        ("pxc.percona.com/v1 PerconaXtraDBCluster", finalized("percona.com/delete-pxc-pvc"), finalized("percona.com/delete-ssl")),
        ("psmdb.percona.com/v1 PerconaServerMongoDB", finalized("delete-psmdb-pvc"), unfinalized.clone()),
        ("psmdb.percona.com/v1 PerconaServerMongoDB", finalized("percona.com/delete-pitr-chunks"), unfinalized.clone()),
        ("psmdb.percona.com/v1 PerconaServerMongoDBBackup", finalized("percona.com/delete-backup"), unfinalized.clone()),
        ("ps.percona.com/v1 PerconaServerMySQL", finalized("percona.com/delete-mysql-pvc"), unfinalized.clone()),
        ("groupsnapshot.storage.k8s.io/v1 VolumeGroupSnapshot", finalized("groupsnapshot.storage.kubernetes.io/volumegroupsnapshot-bound-protection"), unfinalized.clone()),
        ("provisioning.cattle.io/v1 Cluster", json!({}).with_label("provider.cattle.io", "eks"), json!({}).with_label("provider.cattle.io", "k3s")),
        ("management.cattle.io/v3 Cluster", spec(json!({"gkeConfig": {"imported": false}})), spec(json!({"gkeConfig": {"imported": true}}))),
        ("objectstorage.acme.example/v1 Bucket", crossplane.clone(), spec(json!({"deletionPolicy": "Orphan"}))),
        ("garage.example/v1 GarageBucket", finalized("garage.example/finalizer"), unfinalized.clone()),
        ("acme.example/v1 MySQLDatabase", finalized("acme.example/finalizer"), spec(json!({"deletionPolicy": "Retain"}))),
        ("acme.example/v1 LVMVolume", finalized("acme.example/finalizer"), spec(json!({"reclaimPolicy": "retain"}))),
        ("pubsub.cnrm.cloud.google.com/v1beta1 PubSubTopic", finalized("cnrm.cloud.google.com/finalizer"), annotated("cnrm.cloud.google.com/deletion-policy", "abandon")),
        ("longhorn.io/v1beta2 BackupVolume", empty_patch.clone(), json!({}).with_label("longhorn.io/delete-custom-resource-only", "true")),
        ("v1 ConfigMap kube-system/aws-auth", empty_patch.clone(), json!({}).with_namespace("shop")),
        ("v1 Secret", json!({}).with_label(SEALING_KEY, "active"), json!({"metadata": {"labels": null}})),
        ("pgv2.percona.com/v2 PerconaPGCluster", finalized("percona.com/delete-backups"), unfinalized.clone()),
        ("clickhouse.altinity.com/v1 ClickHouseInstallation", empty_patch.clone(), spec(json!({"defaults": {"storageManagement": {"reclaimPolicy": "Retain"}}}))),
        ("kafka.strimzi.io/v1 KafkaTopic", empty_patch.clone(), annotated("strimzi.io/managed", "false")),
        ("ceph.rook.io/v1 CephFilesystem", empty_patch.clone(), spec(json!({"preserveFilesystemOnDelete": true}))),
        ("cluster.x-k8s.io/v1beta2 Cluster", empty_patch.clone(), annotated("clusterctl.cluster.x-k8s.io/delete-for-move", "")),
        ("provisioning.cattle.io/v1 Cluster", spec(json!({"rkeConfig": {"a": 1}})), spec(json!({"rkeConfig": null}))),
        ("infra.contrib.fluxcd.io/v1alpha2 Terraform", spec(json!({"destroyResourcesOnDeletion": true})), spec(json!({"destroyResourcesOnDeletion": false}))),
        ("rds.aws.m.upbound.io/v1beta1 Instance", crossplane.clone(), spec(json!({"managementPolicies": ["Observe", "Create"]}))),
        ("s3.aws.upbound.io/v1beta1 Bucket", crossplane.clone().with_spec(json!({"deletionPolicy": "Orphan", "managementPolicies": ["Delete"]})), spec(json!({"managementPolicies": ["*"]}))),
        ("s3.aws.crossplane.io/v1beta1 Bucket", crossplane.clone(), unfinalized),
        ("rds.services.k8s.aws/v1alpha1 DBInstance", empty_patch.clone(), annotated("services.k8s.aws/deletion-policy", "retain")),
        ("sql.cnrm.cloud.google.com/v1beta1 SQLInstance", empty_patch.clone(), annotated("cnrm.cloud.google.com/deletion-policy", "abandon")),
        ("storage.azure.com/v1api20230101 StorageAccount", empty_patch, annotated("serviceoperator.azure.com/reconcile-policy", "detach-on-delete")),
    ];
    let build_old_object = |kind: &str| mark_long_lived(build_object(kind));
    for (kind, destructive_patch, safe_patch) in rows {
        assert_eq!(
            set_default_date(build_delete(build_old_object(kind).with_patch(destructive_patch.clone()))).get_verdict(),
            DENY,
            "{kind}"
        );
        assert_eq!(
            set_default_date(build_delete(build_old_object(kind).with_patch(destructive_patch).with_patch(safe_patch)))
                .get_verdict(),
            "accept",
            "{kind}"
        );
    }
    for kind in
        ["ec2.aws.upbound.io/v1beta1 Instance", "ecs.services.k8s.aws/v1alpha1 Cluster", "iam.acme.example/v1 Role"]
    {
        assert_eq!(
            set_default_date(build_delete(build_old_object(kind).with_patch(crossplane.clone()))).get_verdict(),
            "accept",
            "{kind}"
        );
    }
}

#[test]
fn settings_add_replace_or_disable_a_data_kind() {
    let verdict = |object: Value, entry: Value| {
        set_default_date(build_delete(object)).with_settings(json!({"dataKinds": [entry]})).get_verdict()
    };
    let book = mark_long_lived(build_object("ledger.acme.example/v1 book"));
    assert_eq!(verdict(book.clone(), json!({"kind": "book.ledger.acme.example"})), DENY);
    assert_eq!(verdict(book.clone(), json!({"kind": "*.acme.example"})), DENY);
    assert_eq!(verdict(book, json!({"kind": "*.acme.example", "only": ["Shelf"]})), "accept");
    assert_eq!(
        verdict(build_long_lived_pvc("a"), json!({"kind": "PersistentVolumeClaim", "enabled": false})),
        "accept"
    );
    let entry = json!({"kind": "PersistentVolumeClaim", "unless": "label:cache"});
    assert_eq!(
        [build_long_lived_pvc("a"), build_long_lived_pvc("a").with_label("cache", "yes")]
            .map(|object| verdict(object, entry.clone())),
        [DENY, "accept"]
    );
}

#[test]
fn long_lived_means_older_than_the_setting() {
    let verdict = |date: &str| set_request_date(date, build_delete(build_long_lived_pvc("a"))).get_verdict();
    assert_eq!([verdict("2026-01-30"), verdict("2026-01-31")], ["accept", DENY]);
    set_default_date(build_delete(build_long_lived_pvc("a")))
        .with_settings(json!({"longLivedDays": 365}))
        .assert_verdict("accept");
    set_default_date(build_delete(build_long_lived_pvc("a")))
        .with_settings(json!({"rules": {"unconfirmed-delete": "warn"}}))
        .assert_verdict("warn unconfirmed-delete");
}

#[test]
fn unconfirmed_delete_is_off_with_data_loss_unless_configured() {
    let verdict = |rules: Value| {
        set_default_date(build_delete(build_long_lived_pvc("a")))
            .with_settings(json!({"overrides": [{"match": {}, "rules": rules}]}))
            .get_verdict()
    };
    assert_eq!(verdict(json!({"data-loss": "off"})), "accept");
    assert_eq!(verdict(json!({"data-loss": "off", "unconfirmed-delete": "deny"})), DENY);
}

#[test]
fn operator_exemption_requires_a_controller_as_both_creator_and_deleter() {
    let verdict = |manager: &str, user: &str| {
        set_default_date(build_delete(build_long_lived_pvc("a").with_field_manager(manager)))
            .with_user(user)
            .with_cluster([])
            .get_verdict()
    };
    for manager in ["kubectl-create", "Terraform", "HashiCorp", "pulumi-kubernetes-1a2b", "helm", "argocd-controller"] {
        assert_eq!(verdict(manager, OPERATOR), DENY, "{manager}");
    }
    for user in ["system:admin", "alice", "system:serviceaccount:argocd:argocd-server"] {
        assert_eq!(verdict("manager", user), DENY, "{user}");
    }
    for (manager, user) in [("manager", OPERATOR), ("kubectl-edit", OPERATOR), ("manager", "eks:cloud-controller")] {
        assert_eq!(verdict(manager, user), "accept", "{manager} {user}");
    }
}

/// Mirrors `EnsureInstancePVCGroupIsDeleted` in CloudNativePG's `pkg/reconciler/persistentvolumeclaim`.
#[test]
fn cloudnative_pg_can_scale_down_if_its_pvcs_inherit_ownership_labels() {
    let cluster = mark_long_lived(build_object("postgresql.cnpg.io/v1 Cluster"))
        .with_field_manager("helm")
        .with_name("db")
        .with_helm_owner("db");
    let installed = build_release_secret(
        "db",
        1,
        "deployed",
        "{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: db}}",
    );
    for (name, role) in [("db-3", "PG_DATA"), ("db-3-wal", "PG_WAL"), ("db-3-tbs-a", "PG_TABLESPACE")] {
        let plain = build_long_lived_pvc(name)
            .with_field_manager("manager")
            .with_controller("postgresql.cnpg.io/v1 Cluster db")
            .with_label("cnpg.io/cluster", "db")
            .with_label("cnpg.io/pvcRole", role)
            .with_annotation("cnpg.io/nodeSerial", "3");
        let inheriting = plain
            .clone()
            .with_helm_owner("db")
            .with_kustomization_owner("apps")
            .with_annotation("kubectl.kubernetes.io/last-applied-configuration", "{}");
        for pvc in [plain, inheriting] {
            let write =
                set_default_date(build_delete(pvc.clone())).with_cluster([pvc, cluster.clone(), installed.clone()]);
            assert_eq!(
                [write.clone().with_user(OPERATOR).get_verdict(), write.get_verdict()],
                ["accept", DENY],
                "{name}"
            );
        }
    }
}

/// Returns the delete of `deleted` during the uninstall of release `db`, which also lists `other_objects`.
fn build_uninstall_delete(deleted: Value, other_objects: Vec<Value>) -> Case {
    let objects: Vec<Value> = other_objects.into_iter().chain([deleted.clone()]).collect();
    let documents: Vec<String> = objects.iter().map(|object| format!("---\n{}\n", json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": {"name": object["metadata"]["name"]}}))).collect();
    set_default_date(build_delete(deleted)).with_cluster(objects.into_iter().chain([build_release_secret(
        "db",
        3,
        "uninstalling",
        &documents.concat(),
    )]))
}

#[test]
fn uninstall_is_blocked_entirely_and_warns_only_on_the_pvc_delete() {
    let pvcs: Vec<Value> = ["data-a", "data-b"].map(|name| build_long_lived_pvc(name).with_helm_owner("db")).into();
    let config_map_delete = build_uninstall_delete(build_config_map().with_helm_owner("db"), pvcs.clone()).evaluate();
    assert!(config_map_delete.message().starts_with(
        "[unconfirmed-delete] The uninstall of Helm release shop/db deletes PersistentVolumeClaim shop/data-a"
    ));
    assert_eq!(config_map_delete.warnings(), [""; 0]);
    assert_eq!(
        build_uninstall_delete(pvcs[0].clone(), vec![pvcs[1].clone()]).evaluate().warnings(),
        [
            "[unconfirmed-delete] Not allowed: The uninstall of Helm release shop/db deletes PersistentVolumeClaim shop/data-a, 181 days old; the same applies to 1 other object",
            "[unconfirmed-delete] To keep the data, cancel the uninstall: helm rollback db 3 -n shop",
            "[unconfirmed-delete] To permanently delete PVC shop/data-a and PVC shop/data-b: kubectl annotate persistentvolumeclaim/data-a persistentvolumeclaim/data-b -n shop --overwrite \
             ownership-guard/hand-over='PersistentVolumeClaim/shop/data-a|data-b -> deleted until 2026-07-08 if created before 2026-07-01T00:00:00Z'",
        ]
    );
}

#[test]
fn uninstall_is_blocked_for_any_yaml_style_of_the_pvc() {
    for document in [
        "apiVersion: v1\r\nkind: PersistentVolumeClaim\r\nmetadata: {name: data}",
        "apiVersion: 'v1'\nkind: PersistentVolumeClaim # Pod\nmetadata: {name: data}",
        "apiVersion: v1\nkind:\n  PersistentVolumeClaim\nmetadata: {name: data}",
        "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}",
    ] {
        let secret = build_release_secret(
            "db",
            1,
            "uninstalling",
            &format!("{}\n---\n{document}\n", build_config_map_manifest(["web"])),
        );
        let write = set_default_date(build_delete(build_config_map().with_helm_owner("db")))
            .with_cluster([build_long_lived_pvc("data").with_helm_owner("db"), secret]);
        assert_eq!(write.get_verdict(), DENY, "{document}");
    }
}

#[test]
fn recent_pvc_adds_no_uncached_get_to_other_deletes() {
    let write = build_uninstall_delete(
        build_config_map().with_helm_owner("db"),
        vec![build_long_lived_pvc("data").with_helm_owner("db"), read_default_cluster_role()],
    );
    let outcome = set_request_date("2026-01-31", write.clone()).evaluate();
    assert!(outcome.is_denied());
    let outcome = set_request_date("2026-01-30", write).evaluate();
    outcome.assert_verdict("accept");
    let is_fresh_get = |query: &Query| matches!(query, Query::Get(get) if get.disable_cache);
    assert!(!outcome.lookups.iter().any(is_fresh_get), "{:#?}", outcome.lookups);
}

#[test]
fn uninstall_is_blocked_while_the_secret_list_is_stale() {
    let write = build_uninstall_delete(
        build_config_map().with_helm_owner("db"),
        vec![build_long_lived_pvc("data").with_helm_owner("db")],
    );
    let stale = json!({"items": [build_release_secret("db", 3, "deployed", "")]});
    let outcome = write.evaluate_with_interceptor(|query| {
        (matches!(query, Query::List(_)) && query.kind() == "Secret").then(|| Ok(stale.clone()))
    });
    assert!(outcome.is_denied());
}

#[test]
fn retained_foreign_or_consented_pvc_does_not_block_the_uninstall() {
    let data = || build_long_lived_pvc("data").with_helm_owner("db");
    let consented_pvc =
        data().with_annotation(HAND_OVER, "PersistentVolumeClaim/shop/data -> deleted until 2026-07-01");
    for other in [data().with_helm_keep_policy(), data().with_helm_owner("next"), consented_pvc] {
        build_uninstall_delete(build_config_map().with_helm_owner("db"), vec![other]).assert_verdict("accept");
    }
}

#[test]
fn ordinary_service_adds_no_lookup_to_other_deletes() {
    let lookups = |other_objects: Vec<Value>| {
        build_uninstall_delete(build_config_map().with_helm_owner("db"), other_objects).evaluate().lookups.len()
    };
    assert_eq!(lookups(vec![build_object("v1 Service").with_helm_owner("db")]), lookups(Vec::new()));
}

#[test]
fn cancelled_uninstall_is_not_treated_as_running() {
    let release_manifest = build_config_map_manifest(["web"]);
    let cluster = [
        build_release_secret("db", 1, "uninstalling", &release_manifest),
        build_release_secret("db", 2, "deployed", &release_manifest),
        build_release_secret("other", 1, "uninstalling", &release_manifest),
    ];
    build_delete(build_config_map().with_helm_owner("db")).with_cluster(cluster).assert_verdict("deny foreign-delete");
}

#[test]
fn denial_of_many_pvcs_has_one_command_that_names_each() {
    let names: Vec<String> = (0..300).map(|index| format!("data-{index:03}")).collect();
    let pvcs: Vec<Value> = names.iter().map(|name| build_long_lived_pvc(name).with_helm_owner("db")).collect();
    let outcome = build_uninstall_delete(pvcs[0].clone(), pvcs[1..].to_vec()).evaluate();
    let command = format!(
        "helm get manifest -n shop -- db | kubectl annotate -n shop -f - --overwrite \
         ownership-guard/hand-over='PersistentVolumeClaim/shop/{} {PRINTED_TERM}'",
        names.join("|")
    );
    assert_eq!(outcome.list_hand_over_values().len(), 1);
    outcome.message().assert_contains(&command);
    assert!(outcome.warnings().last().unwrap().ends_with(&command));
}

/// Returns a StatefulSet with `replicas` whose PVCs are deleted on scale-down.
pub fn build_scalable_stateful_set(replicas: u32) -> Value {
    build_object("apps/v1 StatefulSet").with_field_manager("helm").with_spec(json!({
        "replicas": replicas,
        "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}}],
    }))
}

#[test]
fn scale_down_is_evaluated_by_the_pvcs_that_it_deletes() {
    let cluster =
        || [build_scalable_stateful_set(2), build_long_lived_pvc("data-web-0"), build_long_lived_pvc("data-web-1")];
    let scale = |replicas: Value| {
        let build_scale =
            |replicas: Value| build_object("autoscaling/v1 Scale").with_spec(json!({"replicas": replicas}));
        let subresource = json!({"subResource": "scale", "resource": {"resource": "statefulsets"}});
        build_update(build_scale(json!(2)), build_scale(replicas)).with_request(subresource).with_cluster(cluster())
    };
    assert_eq!(
        [Value::Null, json!(1), json!(3)].map(|object| scale(object).get_verdict()),
        ["deny data-loss", "warn data-loss", "accept"]
    );
    scale(Value::Null).with_user("system:serviceaccount:keda:keda-operator").assert_verdict("accept");
    scale(Value::Null).with_user("system:serviceaccount:ci:deployer").assert_verdict("deny data-loss");

    let build_set_update = |old: Value, new: Value| build_update(old, new).with_cluster(cluster());
    build_set_update(build_scalable_stateful_set(2), build_scalable_stateful_set(0))
        .with_cluster([build_long_lived_pvc("data-web-2"), build_long_lived_pvc("data-webs-0")])
        .assert_verdict("accept");
    assert!(
        !build_set_update(build_scalable_stateful_set(2), build_scalable_stateful_set(0))
            .evaluate_with_interceptor(fail_lookup)
            .is_denied()
    );
    build_set_update(build_scalable_stateful_set(2).with_field_manager("manager"), build_scalable_stateful_set(0))
        .with_user(OPERATOR)
        .assert_verdict("accept");
    let consent = &build_set_update(build_scalable_stateful_set(2), build_scalable_stateful_set(0))
        .evaluate()
        .list_hand_over_values()[0];
    build_set_update(
        build_scalable_stateful_set(2),
        build_scalable_stateful_set(0).with_annotation(HAND_OVER, &**consent),
    )
    .assert_verdict("accept");
}

#[test]
fn disabled_family_is_not_matched_by_the_family_of_all_groups() {
    let bucket = mark_long_lived(build_object("s3.aws.upbound.io/v1beta1 Bucket"))
        .with_finalizer("finalizer.managedresource.crossplane.io");
    let disable = |family: &str| json!({"dataKinds": [{"kind": family, "enabled": false}]});
    set_default_date(build_delete(bucket.clone())).with_settings(disable("*.upbound.io")).assert_verdict("accept");
    set_default_date(build_delete(bucket)).with_settings(disable("*")).assert_verdict(DENY);
}

#[test]
fn namespace_deletion_sees_upbound_resources_at_each_served_version() {
    for type_name in ["sql.gcp.upbound.io/v1beta2 DatabaseInstance", "s3.aws.m.upbound.io/v1beta1 Bucket"] {
        let resource =
            mark_long_lived(build_object(type_name)).with_finalizer("finalizer.managedresource.crossplane.io");
        set_default_date(build_delete(mark_long_lived(build_object("v1 Namespace shop"))))
            .with_cluster([build_crd(type_name), resource])
            .assert_verdict(DENY);
    }
}

#[test]
fn age_of_a_rebound_pvc_is_that_of_its_volume() {
    let yesterday = json!({"creationTimestamp": "2026-06-30T00:00:00Z"});
    let pvc = build_long_lived_pvc("data")
        .with_helm_owner("db")
        .with_field("spec.volumeName", "disk")
        .with_metadata(yesterday.clone());
    let provisioned = build_pv("Delete").with_annotation("pv.kubernetes.io/provisioned-by", "disk.csi.example");
    for (volume, expected, expected_by_name) in [
        (mark_long_lived(provisioned.clone()), DENY, DENY),
        (mark_long_lived(build_pv("Delete")), "accept", DENY),
        (provisioned.with_metadata(yesterday), "accept", "accept"),
    ] {
        let mut other_delete = build_uninstall_delete(build_config_map().with_helm_owner("db"), vec![pvc.clone()]);
        other_delete.objects.as_mut().unwrap().push(volume.clone());
        other_delete.assert_verdict(expected);
        set_default_date(build_delete(pvc.clone())).with_cluster([volume.clone()]).assert_verdict(expected_by_name);
        set_default_date(build_delete(build_object("v1 Namespace shop")))
            .with_cluster([pvc.clone(), volume])
            .assert_verdict(expected);
    }
}
