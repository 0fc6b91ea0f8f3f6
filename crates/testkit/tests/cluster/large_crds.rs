//! The update of a CRD of over 1 MiB is too large for the policy server, so the API server evaluates it.

use testkit::cases::write::{build_update, list_settings_errors};

use crate::chart_lifecycle::build_upgrade_command;
use crate::*;

fn build_large_crd(version: &str, description_bytes: usize) -> Value {
    let mut crd = build_crd("large.example/v1 Whale");
    crd["metadata"]["labels"] = json!({"app.kubernetes.io/version": version});
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"] =
        json!(version.to_owned() + &"a".repeat(description_bytes));
    crd
}

#[test]
fn downgrade_is_denied_without_a_hand_over() {
    let cluster = ControlPlane::start_without_controllers();
    let mut kubewarden = FakeKubewarden::install(&cluster, "kubewarden");
    let mut install = |flags: &str| {
        kubewarden.run_and_reconcile(&build_upgrade_command(HelmVersion::V4, &format!("-n kubewarden {flags}")))
    };
    install("");
    let apply = |writer: &str, flags: &str, version: &str| {
        let arguments = format!("apply --server-side --force-conflicts --field-manager={writer} {flags}");
        cluster.run_kubectl_with_object(&arguments, &build_large_crd(version, 1_100_000))
    };
    let dry_run_as = |writer: &str, version: &str| apply(writer, "--dry-run=server", version);
    apply("operator", "", "v1.10.0").assert_success();

    wait_until("the downgrade is denied", || !dry_run_as("other", "1.9").success);
    for (writer, version) in [("other", "1.10.0"), ("other", "2.0.0"), ("other", "latest")] {
        dry_run_as(writer, version).assert_success();
    }

    let denial = dry_run_as("other", "1.9").assert_failure().stderr;
    denial.assert_contains("[crd-downgrade] This update replaces version v1.10.0");
    cluster.run_checked(denial.split_once("To downgrade the CRD: ").unwrap().1);
    dry_run_as("other", "1.9").assert_success();

    dry_run_as("other", "0.11.0").assert_failure();
    install("--set settings.rules.crd-downgrade=warn");
    wait_until("the rule's action takes effect", || dry_run_as("other", "0.11.0").success);
}

/// Why the CEL policy allows an update that the rule denies.
#[derive(Clone, Copy, Debug)]
enum CelLimitation {
    /// CEL has no recursion, so it cannot compare schemas.
    NoSchemaComparison,
    /// CEL cannot look up the Application that lists a CRD, so it assumes that Argo CD's field manager has one.
    NoLookups,
    /// The identities of the user's tools are parameters, so CEL sees their labels and annotations but not their `when`.
    NoUserConditions,
    /// CEL parses no version number of more than 18 digits, which might overflow its `int`.
    IntegerSize,
}

/// One update of a CRD, and whether `crd-downgrade` denies it.
#[derive(Clone)]
struct Row {
    old: Value,
    new: Value,
    user: &'static str,
    /// The field manager that creates the CRD.
    creator: &'static str,
    field_manager: &'static str,
    settings: Value,
    is_denied: bool,
    cel_limitation: Option<CelLimitation>,
}

const VERSION_LABEL: &str = "app.kubernetes.io/version";
const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
/// The default of [`Row::creator`].
const CREATOR: &str = "creator";

impl Row {
    fn new(old_version: &str, new_version: &str) -> Self {
        Row {
            old: build_large_crd(old_version, 0),
            new: build_large_crd(new_version, 0),
            user: "ann",
            creator: CREATOR,
            field_manager: "other",
            settings: json!({}),
            is_denied: true,
            cel_limitation: None,
        }
    }

    fn expect_allowed_by_cel(self, limitation: CelLimitation) -> Self {
        Row { cel_limitation: Some(limitation), ..self }
    }

    fn expect_allowed(self) -> Self {
        Row { is_denied: false, ..self }
    }

    fn with_settings(self, settings: Value) -> Self {
        Row { settings, ..self }
    }

    fn edit_both(self, edit: impl Fn(Value) -> Value) -> Self {
        Row { old: edit(self.old), new: edit(self.new), ..self }
    }

    fn edit_new(self, edit: impl Fn(Value) -> Value) -> Self {
        Row { new: edit(self.new), ..self }
    }
}

fn list_version_rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for (higher, lower) in [
        ("v1.10.0", "1.9"),
        ("2.0", "1.99.99"),
        ("1.2.3", "1.2.2"),
        ("1.2.0", "1.2.0-rc.1"),
        ("1.2.0-rc.10", "1.2.0-rc2"),
        ("1.2.0-beta.1", "1.2.0-alpha.5"),
        ("1.2.0-pre", "1.2.0-dev.3"),
        ("1.2.4.1", "1.2.3.9"),
    ] {
        rows.extend([Row::new(higher, lower), Row::new(lower, higher).expect_allowed()]);
    }
    for (old, new) in [("1.2.0", "1.2.0-eks.1"), ("1.2.0", "v1.2"), ("1.2.0", "latest"), ("2", "1"), ("1.2", "1.1.x")] {
        rows.push(Row::new(old, new).expect_allowed());
    }
    let set_marker = |row: Row, key: &str, [old, new]: [&str; 2]| Row {
        old: row.old.with_annotation(key, old),
        new: row.new.with_annotation(key, new),
        ..row
    };
    let custom_marker = set_marker(Row::new("1.0", "2.0"), "acme.io/version", ["2.0+build", "1.0"]);
    rows.extend([
        set_marker(Row::new("2.0", "1.0"), VERSION_LABEL, ["1.0", "2.0"]),
        set_marker(Row::new("2.0", "1.0"), "operator.prometheus.io/version", ["1.0", "2.0"]).expect_allowed(),
        custom_marker.clone().expect_allowed(),
        custom_marker.with_settings(json!({"versionMarkers": [{"key": "acme.io/version"}]})),
        Row::new("2.0", "1.0")
            .with_settings(json!({"versionMarkers": [{"key": VERSION_LABEL, "enabled": false}]}))
            .expect_allowed(),
    ]);
    let build_versioned_crd =
        |versions: &[&str]| build_crd_with_versions("large.example", versions, "Whale", "whales", true);
    for (higher, lower) in [("v1", "v2beta1"), ("v10", "v9"), ("v1beta1", "v2alpha1"), ("v1beta10", "v1beta2")] {
        let old = build_versioned_crd(&[lower, higher]);
        let new = build_versioned_crd(&[lower]);
        rows.push(Row { old: old.clone(), new: new.clone(), ..Row::new("", "") });
        rows.push(Row { old: new, new: old, ..Row::new("", "") }.expect_allowed());
    }
    rows
}

fn list_settings_rows() -> Vec<Row> {
    let warn = json!({"crd-downgrade": "warn"});
    let deny = json!({"crd-downgrade": "deny"});
    let allowing = [
        json!({"rules": warn}),
        json!({"rules": {"crd-downgrade": false}}),
        json!({"exempt": {"users": ["bob", "a*"], "namespaces": ["shop"]}}),
        json!({"exempt": {"groups": ["system:mas*s"]}}),
        json!({"exempt": {"fieldManagers": ["other"]}}),
        json!({"exempt": {"kinds": ["*.apiextensions.k8s.io"]}, "overrides": [{"match": {"users": ["*"]}, "rules": deny}]}),
        json!({"overrides": [{"match": {"users": ["ann"], "fieldManagers": ["other"]}, "rules": warn}]}),
        json!({"overrides": [{"match": {"users": ["ann"]}, "rules": warn}, {"match": {"users": ["ann"]}, "longLivedDays": 1}]}),
        json!({"handOvers": ["version:* -> version:1.*"]}),
        json!({"handOvers": ["helm:* -> argocd:*, version:2.0->version:1.0"]}),
        json!({"soften": [{"name": "acme", "match": {"users": ["ann"]}}]}),
        json!({"soften": [{"name": "acme", "match": [{"users": ["bob"]}, {"users": ["ann"]}], "rules": ["crd-downgrade"]}]}),
    ];
    let denying = [
        json!({"rules": {"takeover": "warn", "crd-downgrade": null}, "exempt": null, "overrides": null, "handOvers": null}),
        json!({"rules": null, "exempt": {"users": null}, "owners": null, "soften": null, "versionMarkers": null}),
        json!({"exempt": {"users": ["an", "a.n", "a\\E.*"], "namespaces": ["*"]}}),
        json!({"rules": warn, "overrides": [{"match": {"users": ["ann"]}, "rules": deny}]}),
        json!({"overrides": [{"match": {"users": ["ann"], "fieldManagers": ["helm"]}, "rules": warn}]}),
        json!({"overrides": [{"match": {"users": ["*"]}, "rules": warn}, {"match": {"users": ["ann"]}, "rules": deny}]}),
        json!({"handOvers": ["version:1.0 -> version:2.0", "version:2.0 -> version:1x0"]}),
        json!({"soften": [{"name": "acme", "match": {"users": ["ann"]}, "rules": ["takeover"]}]}),
        json!({"soften": [{"name": "acme", "match": {"users": ["ann"]}, "helmRun": true}]}),
    ];
    let build_row = |settings| Row::new("2.0", "1.0").with_settings(settings);
    allowing.map(|settings| build_row(settings).expect_allowed()).into_iter().chain(denying.map(build_row)).collect()
}

fn list_writer_rows() -> Vec<Row> {
    let build_downgrade = || Row::new("2.0", "1.0");
    let annotate = |text: &'static str| build_downgrade().edit_both(|crd| crd.with_annotation(HAND_OVER, text));
    let build_rollback = || Row { field_manager: CREATOR, ..build_downgrade() };
    let with_helm_owner = |row: Row| row.edit_both(|crd| crd.with_helm_owner("one"));
    let build_acme_rollback = || build_rollback().edit_both(|crd| crd.with_label("acme.io/app", "a"));
    let build_helm_controller_downgrade = || Row { field_manager: "helm-controller", ..build_downgrade() };
    vec![
        annotate("version:2.0 -> version:1.0").expect_allowed(),
        annotate("a -> b,\n version:2.0->version:1.0 , c -> d").expect_allowed(),
        build_downgrade().edit_new(|crd| crd.with_annotation(HAND_OVER, "version:2.0 -> version:1.0")).expect_allowed(),
        annotate("version:2.0 -> version:1.0.1"),
        annotate("xversion:2.0 -> version:1.0"),
        annotate("version:* -> version:*"),
        build_rollback(),
        with_helm_owner(build_downgrade()),
        with_helm_owner(build_rollback()).expect_allowed(),
        with_helm_owner(build_rollback()).edit_new(|crd| crd.with_helm_owner("two")),
        build_rollback().edit_both(|crd| crd.with_kustomization_owner("one")).expect_allowed(),
        build_rollback()
            .edit_both(|crd| crd.with_kustomization_owner("one"))
            .edit_new(|crd| crd.with_flux_owner("kustomize", "other", "one")),
        build_rollback().edit_both(|crd| crd.with_flux_owner("helm", "flux", "one")).expect_allowed(),
        build_rollback().edit_both(|crd| crd.with_controller("acme.io/v1 Provider one")).expect_allowed(),
        build_acme_rollback(),
        build_acme_rollback()
            .with_settings(json!({"owners": [{"tool": "acme", "identity": "{label:acme.io/app}"}]}))
            .expect_allowed(),
        build_helm_controller_downgrade(),
        with_helm_owner(build_helm_controller_downgrade()).expect_allowed(),
        with_helm_owner(build_helm_controller_downgrade())
            .with_settings(json!({"soften": [{"name": "flux-helm-controller", "enabled": false}]})),
        build_downgrade().edit_new(|crd| crd.with_label("velero.io/restore-name", "monday")).expect_allowed(),
        build_downgrade().edit_both(|crd| crd.with_label("velero.io/restore-name", "monday")),
        Row { user: "system:serviceaccount:kube-system:generic-garbage-collector", ..build_downgrade() }
            .expect_allowed(),
        Row { user: "system:serviceaccount:kube-system:deployer", ..build_downgrade() },
    ]
}

/// Returns rollbacks by the CRD's creator, whose verdict depends on who owns the CRD.
fn list_owner_rows() -> Vec<Row> {
    let build_rollback =
        |edit: &dyn Fn(Value) -> Value| Row { field_manager: CREATOR, ..Row::new("2.0", "1.0") }.edit_both(edit);
    let with_controller = |crd: Value| crd.with_controller("acme.io/v1 Provider one");
    vec![
        build_rollback(&|crd| crd.with_helm_owner("one").with_label("app.kubernetes.io/managed-by", "other")),
        build_rollback(&|crd| crd.with_label("app.kubernetes.io/managed-by", "Helm")),
        build_rollback(&|crd| crd.with_label("kustomize.toolkit.fluxcd.io/name", "one")),
        build_rollback(&|crd| crd.with_annotation("argocd.argoproj.io/tracking-id", "shop:/ConfigMap:shop/other")),
        build_rollback(&|crd| crd.with_label("kapp.k14s.io/app", "17")),
        build_rollback(&|crd| crd.with_annotation("objectset.rio.cattle.io/id", "set")).expect_allowed(),
        build_rollback(&|crd| crd.with_kustomization_owner("one"))
            .with_settings(json!({"owners": [{"tool": "flux-kustomization", "enabled": false}]})),
        build_rollback(&|crd| with_controller(crd).with_helm_owner("one"))
            .edit_new(|crd| crd.with_helm_owner("two"))
            .expect_allowed(),
        build_rollback(&|crd| with_controller(crd).with_flux_owner("helm", "flux", "one"))
            .edit_new(|crd| crd.with_flux_owner("helm", "flux", "two")),
    ]
}

/// Returns one row for each [`CelLimitation`].
fn list_limitation_rows() -> Vec<Row> {
    let set_properties = |crd: Value, properties: Value| {
        let mut crd = crd.with_helm_owner("one");
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = json!({"type": "object", "properties": properties});
        crd
    };
    let string = json!({"type": "string"});
    let schema_downgrade = Row {
        old: set_properties(build_large_crd("latest", 0), json!({"a": string, "b": string})),
        new: set_properties(build_large_crd("latest", 0), json!({"a": string})),
        ..Row::new("", "")
    };
    let conditional_owner = json!({"tool": "acme", "identity": "{label:acme.io/app}", "when": "label:acme.io/managed"});
    vec![
        schema_downgrade.expect_allowed_by_cel(CelLimitation::NoSchemaComparison),
        Row { creator: "argocd-controller", field_manager: "argocd-controller", ..Row::new("2.0", "1.0") }
            .expect_allowed_by_cel(CelLimitation::NoLookups),
        Row { field_manager: CREATOR, ..Row::new("2.0", "1.0") }
            .edit_both(|crd| crd.with_label("acme.io/app", "a"))
            .with_settings(json!({"owners": [conditional_owner]}))
            .expect_allowed_by_cel(CelLimitation::NoUserConditions),
        Row::new("1.9999999999999999999", "1.1").expect_allowed_by_cel(CelLimitation::IntegerSize),
    ]
}

/// Returns whether the Rust rule denies the update of `stored` to `incoming`.
fn evaluate_rule(row: &Row, stored: &Value, incoming: &Value) -> bool {
    let request = json!({"userInfo": {"username": row.user, "groups": ["system:masters"]}});
    let mut case =
        build_update(stored.clone(), incoming.clone()).with_request(request).with_field_manager(row.field_manager);
    case.settings = row.settings.clone();
    assert_eq!(list_settings_errors(&case.settings), Vec::<String>::new());
    let outcome = case.evaluate();
    outcome.is_denied() && outcome.message().contains("[crd-downgrade]")
}

#[test]
fn cel_policy_and_rule_agree_except_for_named_limitations() {
    let cluster = ControlPlane::start_without_controllers();
    let _kubewarden = FakeKubewarden::install(&cluster, "kubewarden");
    let api = cluster.api();
    let mut deployment = PolicyManifests::from_default_values();
    let cel_policy = deployment.get_object_mut("ValidatingAdmissionPolicy", "ownership-guard-large-crds");
    // Small CRDs keep the table fast. An error in an expression must fail the row, and not be ignored.
    let variables = cel_policy["spec"]["variables"].as_array_mut().unwrap();
    variables.iter_mut().find(|variable| variable["name"] == "isLarge").unwrap()["expression"] = json!("true");
    cel_policy["spec"]["failurePolicy"] = json!("Fail");
    // The API server reads its parameters from a cache. This validation shows which row's settings it has.
    let row_index_check = json!({
        "expression": "params.metadata.labels.row == object.metadata.labels.row", "message": "stale settings",
    });
    cel_policy["spec"]["validations"].as_array_mut().unwrap().insert(0, row_index_check);
    cluster.create_object(cel_policy);
    cluster.create_object(deployment.get_object("ValidatingAdmissionPolicyBinding", "ownership-guard-large-crds"));
    let policy_path = "/apis/policies.kubewarden.io/v1/clusteradmissionpolicies/ownership-guard-deletes";
    cluster.create_object(
        &build_resource("policies.kubewarden.io/v1 ClusterAdmissionPolicy ownership-guard-deletes")
            .with_label("row", "none"),
    );

    let rows =
        [list_version_rows(), list_settings_rows(), list_writer_rows(), list_owner_rows(), list_limitation_rows()]
            .concat();
    let mut mismatches = Vec::new();
    for (index, row) in rows.into_iter().enumerate() {
        let group = format!("row{index}.example");
        let crd_path = format!("{CRDS}/whales.{group}");
        let row = row.edit_both(|crd| {
            crd.with_field("metadata.name", format!("whales.{group}"))
                .with_field("spec.group", &*group)
                .with_label("row", index.to_string())
        });
        api.post(&format!("{CRDS}?fieldManager={}", row.creator), &row.old);
        let policy = api
            .get(policy_path)
            .parse_json()
            .with_field("spec.settings", row.settings.clone())
            .with_label("row", index.to_string());
        api.send_request("PUT", policy_path, &policy).assert_success();

        let writer = api.with_impersonation(row.user);
        let mut result = None;
        let update_path = format!("{crd_path}?dryRun=All&fieldManager={}", row.field_manager);
        wait_until("the API server has the row's settings", || {
            let stored = api.get(&crd_path).parse_json();
            let incoming =
                row.new.clone().with_field("metadata.resourceVersion", stored.get_str("/metadata/resourceVersion"));
            let is_enforced = writer
                .send_request("PUT", &update_path, &incoming.clone().with_label("row", "other"))
                .text
                .contains("stale settings");
            let reply = writer.send_request("PUT", &update_path, &incoming);
            let is_current = is_enforced && reply.code != 409 && !reply.text.contains("stale settings");
            result = Some((stored, incoming, reply));
            is_current
        });
        let (stored, incoming, reply) = result.unwrap();
        let is_cel_correct = if row.is_denied && row.cel_limitation.is_none() {
            reply.text.contains("[crd-downgrade] This")
        } else {
            reply.is_success()
        };
        let is_denied_by_rule = evaluate_rule(&row, &stored, &incoming);
        if !is_cel_correct || is_denied_by_rule != row.is_denied {
            mismatches.push(format!(
                "row {index}: expected is_denied={}, the rule gives {is_denied_by_rule}, CEL gives {} {}\n  {} {}",
                row.is_denied,
                reply.code,
                reply.parse_json()["message"],
                row.settings,
                incoming["metadata"]
            ));
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}
