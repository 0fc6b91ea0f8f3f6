//! `destructive-update` in `check`, `scan` and `audit`.

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use testkit::cases::write::{CaseResult, build_update};

use crate::*;

const SERVICE_DENIAL: &str = "deny destructive-update Service shop/web";
const SECRET_DENIAL: &str = "deny destructive-update Secret shop/keys";
const STATEFUL_SET_DENIAL: &str = "deny destructive-update StatefulSet shop/db";
const CIPHERTEXT: &str = "ENC[AES256_GCM,data:bmV3,iv:aXY=,tag:dGFn,type:str]";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Owner {
    Kustomization,
    Application,
    HelmRelease,
    Helm,
}

/// The deployment of one owner, which is checked against a base or a dump.
#[derive(Clone, Debug)]
struct Scenario {
    owner: Owner,
    has_base: bool,
    /// The manifest of the owner's resource. Plain Helm has none.
    resource: Option<Value>,
    /// The values in the stored release Secret.
    release_values: Value,
}

fn list_scenarios() -> Vec<Scenario> {
    let owners = [Owner::Kustomization, Owner::Application, Owner::HelmRelease, Owner::Helm];
    owners.into_iter().flat_map(|owner| [false, true].map(|has_base| Scenario::new(owner, has_base))).collect()
}

impl Scenario {
    fn new(owner: Owner, has_base: bool) -> Self {
        let application_spec = json!({
            "destination": {"server": "https://kubernetes.default.svc", "namespace": "shop"},
            "syncPolicy": {"automated": {"prune": true}},
        });
        let resource = match owner {
            Owner::Kustomization => Some(build_kustomization_manifest("web")),
            Owner::Application => {
                Some(build_object("argoproj.io/v1alpha1 Application argocd/web").with_spec(application_spec))
            }
            Owner::HelmRelease => Some(build_helm_release_manifest("web")),
            Owner::Helm => None,
        };
        Scenario { owner, has_base, resource, release_values: json!({}) }
    }

    fn uses_helm(&self) -> bool {
        matches!(self.owner, Owner::HelmRelease | Owner::Helm)
    }

    /// Returns the object that the cluster stores after the owner has applied `manifest`.
    fn build_stored_object(&self, manifest: &Value) -> Value {
        let mut object = manifest.clone();
        if let Some(Value::Object(string_data)) = object.as_object_mut().unwrap().remove("stringData") {
            for (key, value) in string_data {
                object["data"][key] = BASE64_STANDARD.encode(value.expect_str()).into();
            }
        }
        if matches!(manifest.get_str("/kind"), "Service" | "Ingress") {
            object = object.with_field("status.loadBalancer.ingress", json!([{"ip": "192.0.2.1"}]));
        }
        match self.owner {
            Owner::Kustomization => object.with_kustomization_owner("web"),
            Owner::Application => object.with_argocd_owner("web"),
            Owner::HelmRelease => object.with_helm_owner("web").with_flux_owner("helm", "shop", "web"),
            Owner::Helm => object.with_helm_owner("web"),
        }
    }

    /// Returns the cluster in which the owner has deployed `manifests`. Each StatefulSet has a bound PVC.
    fn build_dump(&self, manifests: &[Value]) -> Vec<Value> {
        let mut dump = vec![build_bound_pvc("shop/unrelated")];
        let mut flux_entries = Vec::new();
        let mut argocd_entries = Vec::new();
        for manifest in manifests {
            let [api_version, kind, namespace, name] =
                ["/apiVersion", "/kind", "/metadata/namespace", "/metadata/name"].map(|path| manifest.get_str(path));
            let group = api_version.split_once('/').unwrap_or_default().0;
            flux_entries.push(json!({"id": format!("{namespace}_{name}_{group}_{kind}"), "v": "v1"}));
            argocd_entries
                .push(json!({"group": group, "version": "v1", "kind": kind, "namespace": namespace, "name": name}));
            dump.push(self.build_stored_object(manifest));
            if kind == "StatefulSet" {
                dump.push(build_bound_pvc(&format!("shop/data-{name}-0")));
            }
        }
        dump.extend(self.resource.clone().map(|resource| match self.owner {
            Owner::Kustomization => resource.with_field("status.inventory.entries", flux_entries),
            Owner::Application => resource.with_field("status.resources", argocd_entries),
            _ => resource,
        }));
        if self.uses_helm() {
            let documents = format_yaml_documents(manifests);
            let release =
                json!({"name": "web", "namespace": "shop", "manifest": documents, "config": self.release_values});
            dump.push(build_release_secret_from_json(1, "deployed", &release));
        }
        dump
    }

    /// Runs `check` with `flags` on the change from the manifests `old` to `new`.
    fn run_check_with_flags(&self, flags: &str, old: &[Value], new: &[Value]) -> CommandOutput {
        let prefix = match self.owner {
            Owner::Kustomization => "flux-kustomization:flux/web=",
            Owner::Application => "argocd:web=",
            Owner::HelmRelease => "flux-helmrelease:shop/web=",
            Owner::Helm => "",
        };
        let owner_flag = if self.resource.is_some() { "-f resource" } else { "--release shop/web" };
        let source_flags = match (self.has_base, self.resource.is_some()) {
            (true, true) => format!("--base resource --base {prefix}old"),
            (true, false) => "--base old".into(),
            (false, _) => "--against dump".into(),
        };
        let files = [
            ("old", &*format_yaml_documents(old).into_bytes()),
            ("new", &format_yaml_documents(new).into_bytes()),
            ("resource", &serialize_list(self.resource.as_slice())),
            ("dump", &serialize_list(&self.build_dump(old))),
        ];
        run_plugin(&format!("check -f {prefix}new {owner_flag} {source_flags} {flags}"), &files)
    }

    fn run_check(&self, old: &[Value], new: &[Value]) -> CommandOutput {
        self.run_check_with_flags("-o json", old, new)
    }

    #[track_caller]
    fn assert_findings(&self, old: &[Value], new: &[Value], expected: &[&str]) -> CommandOutput {
        let output = self.run_check(old, new);
        assert_eq!(output.list_findings(), expected, "{self:?}\n{}", output.stdout);
        output
    }

    /// Asserts that the change from `old` to `new` has only the finding `denial`, and that its consent allows the change.
    /// That consent belongs on the owner's resource if `is_on_resource`, and else on `new`.
    #[track_caller]
    fn assert_denied_until_consent(&self, old: &Value, new: &Value, denial: &str, is_on_resource: bool) {
        let old = std::slice::from_ref(old);
        let denied = self.assert_findings(old, std::slice::from_ref(new), &[denial]);
        let mut consenting = self.clone();
        let mut new = new.clone();
        let (target, file) =
            if is_on_resource { (consenting.resource.as_mut().unwrap(), "resource") } else { (&mut new, "new") };
        let finding = &denied.parse_json()["findings"][0];
        let consent = &finding["consent"];
        assert_eq!([&consent["on"], &consent["file"]], [&target.format_object_id(), file], "{self:?}\n{finding:#}");
        consent["annotation"].expect_str().assert_contains("-> changed until 2");
        finding["fix"].expect_str().assert_contains("-> changed until 2");
        *target = denied.add_suggested_consent(target.clone());
        consenting.assert_findings(old, &[new], &[]);
    }

    #[track_caller]
    fn assert_update_is_denied(&self, old: &Value, new: &Value, denial: &str) {
        self.assert_denied_until_consent(old, new, denial, self.owner == Owner::HelmRelease);
    }
}

fn build_service(service_type: &str) -> Value {
    build_resource("v1 Service shop/web").with_field("spec.type", service_type)
}

fn build_secret(key: &str, value: &str) -> Value {
    build_resource("v1 Secret shop/keys").with_field("data", json!({key: BASE64_STANDARD.encode(value)}))
}

fn build_string_secret(key: &str, value: &str) -> Value {
    build_resource("v1 Secret shop/keys").with_field("stringData", json!({key: value}))
}

fn format_pem(body: &str) -> String {
    format!("-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n")
}

fn build_aws_auth(account: &str, group: &str) -> Value {
    let roles = format!("- rolearn: arn:aws:iam::{account}:role/nodes\n  groups:\n  - {group}\n");
    build_resource("v1 ConfigMap kube-system/aws-auth").with_field("data.mapRoles", roles)
}

fn build_stateful_set(name: &str) -> Value {
    build_resource(&format!("apps/v1 StatefulSet shop/{name}"))
        .with_spec(json!({"replicas": 1, "volumeClaimTemplates": [{"metadata": {"name": "data"}}]}))
}

#[test]
fn changed_type_of_a_load_balancer_service_is_denied() {
    let old = build_service("LoadBalancer");
    for scenario in list_scenarios() {
        scenario.assert_update_is_denied(&old, &build_service("ClusterIP"), SERVICE_DENIAL);
        scenario.assert_findings(&[build_service("ClusterIP")], std::slice::from_ref(&old), &[]);
    }
    let output = Scenario::new(Owner::Kustomization, true).run_check(&[old], &[build_service("ClusterIP")]);
    output.parse_json()["assumes"].to_string().assert_contains("Each LoadBalancer Service has its address.");
}

#[test]
fn changed_scheme_is_denied_only_for_an_alb_ingress() {
    let build_ingress = |class: &str, scheme: &str| {
        build_resource("networking.k8s.io/v1 Ingress shop/web")
            .with_field("spec.ingressClassName", class)
            .with_annotation("alb.ingress.kubernetes.io/scheme", scheme)
    };
    for scenario in list_scenarios() {
        let [old, new] = ["internet-facing", "internal"].map(|scheme| build_ingress("alb", scheme));
        scenario.assert_update_is_denied(&old, &new, "deny destructive-update Ingress shop/web");
        let [old, new] = ["internet-facing", "internal"].map(|scheme| build_ingress("nginx", scheme));
        scenario.assert_findings(&[old], &[new], &[]);
    }
}

#[test]
fn base_assumes_the_load_balancer_controller_that_a_manifest_selects() {
    let scenario = Scenario::new(Owner::Kustomization, true);
    let [old, new] = ["true", "false"].map(|value| {
        build_service("LoadBalancer")
            .with_field("spec.loadBalancerClass", "service.k8s.aws/nlb")
            .with_annotation("service.beta.kubernetes.io/aws-load-balancer-internal", value)
    });
    scenario.assert_update_is_denied(&old, &new, SERVICE_DENIAL);
    let [old, new] = ["gce", "nginx"].map(|class| {
        build_resource("networking.k8s.io/v1 Ingress shop/web").with_annotation("kubernetes.io/ingress.class", class)
    });
    scenario.assert_update_is_denied(&old, &new, "deny destructive-update Ingress shop/web");
}

#[test]
fn overwritten_key_is_denied_unless_a_chart_may_keep_it_with_lookup() {
    for scenario in list_scenarios() {
        for build in [build_secret, build_string_secret] {
            for (key, old_value) in [("tls.key", format_pem("b2xk")), ("ENCRYPTION_KEY", "old".into())] {
                let [old, new] = [build(key, &old_value), build(key, "changeme")];
                if scenario.uses_helm() {
                    scenario.assert_findings(&[old], &[new], &["warn destructive-update Secret shop/keys"]);
                } else {
                    scenario.assert_update_is_denied(&old, &new, SECRET_DENIAL);
                }
            }
        }
        scenario.assert_findings(&[build_secret("master-key", "a")], &[build_string_secret("master-key", "a")], &[]);
        scenario.assert_findings(&[build_secret("password", "old")], &[build_secret("password", "new")], &[]);
    }
}

#[test]
fn encrypted_value_or_placeholder_is_not_denied() {
    let old = [build_secret("master-key", "old")];
    let manifests = [
        build_resource("v1 Secret shop/keys").with_field("data.master-key", CIPHERTEXT),
        build_string_secret("master-key", CIPHERTEXT),
        build_secret("master-key", "**SOPS**"),
        build_secret("master-key", "..PLACEHOLDER_master-key.."),
        build_resource("v1 Secret shop/keys").with_field("data.master-key", "++++++++"),
        build_string_secret("master-key", "ref+vault://secret/shop#/key"),
        build_string_secret("master-key", "${MASTER_KEY}"),
        build_string_secret("master-key", "<path:secret/data/shop#key>"),
        build_string_secret("master-key", "<key>").with_annotation("avp.kubernetes.io/path", "secret/data/shop"),
    ];
    for scenario in list_scenarios() {
        for manifest in &manifests {
            let report = scenario.assert_findings(&old, std::slice::from_ref(manifest), &[]).parse_json();
            let field = if scenario.has_base { "unjudged" } else { "assumes" };
            report[field].to_string().assert_contains("placeholder");
        }
    }
    let encrypted = [build_string_secret("master-key", CIPHERTEXT)];
    let scenario = Scenario::new(Owner::Kustomization, true);
    scenario.assert_findings(&encrypted, &old, &[]);
    scenario.assert_findings(&encrypted, &[build_string_secret("other", CIPHERTEXT)], &[SECRET_DENIAL]);
}

#[test]
fn placeholder_does_not_hide_the_change_of_another_key() {
    let old = build_string_secret("master-key", "old").with_field("stringData.fernet-key", "old");
    let new = build_string_secret("master-key", "${KEY}").with_field("stringData.fernet-key", "new");
    let output = Scenario::new(Owner::Kustomization, false).assert_findings(&[old], &[new], &[SECRET_DENIAL]);
    let message = output.parse_json()["findings"][0]["message"].to_string();
    assert!(message.contains("fernet-key") && !message.contains("master-key"), "{message}");
}

#[test]
fn field_that_the_controller_does_not_update_is_not_denied() {
    let old = [build_secret("tls.key", &format_pem("b2xk"))];
    let new = build_secret("tls.key", "");
    for (name, value) in [("ssa", "IfNotPresent"), ("ssa", "Ignore"), ("reconcile", "disabled")] {
        let key = format!("kustomize.toolkit.fluxcd.io/{name}");
        for skipped in [new.clone().with_annotation(&key, value), new.clone().with_label(&key, value)] {
            Scenario::new(Owner::Kustomization, false).assert_findings(&old, &[skipped], &[]);
        }
    }

    let respect = "RespectIgnoreDifferences=true";
    for (option, selector, item, expected) in [
        (respect, "jsonPointers", "/data", &[][..]),
        (respect, "jqPathExpressions", ".data", &[]),
        (respect, "managedFieldsManagers", "operator", &[]),
        (respect, "jsonPointers", "/metadata/labels", &[SECRET_DENIAL]),
        ("Prune=true", "jsonPointers", "/data", &[SECRET_DENIAL]),
    ] {
        let mut scenario = Scenario::new(Owner::Application, false);
        let spec = json!({
            "ignoreDifferences": [{"kind": "Secret", "name": "keys", selector: [item]}],
            "syncPolicy": {"syncOptions": [option]},
        });
        scenario.resource = scenario.resource.map(|application| application.with_spec(spec));
        scenario.assert_findings(&old, std::slice::from_ref(&new), expected);
    }
}

#[test]
fn removed_node_mapping_in_aws_auth_is_denied() {
    let denial = "deny destructive-update ConfigMap kube-system/aws-auth";
    let old = build_aws_auth("1", "system:nodes");
    for scenario in list_scenarios() {
        scenario.assert_update_is_denied(&old, &build_aws_auth("1", "viewers"), denial);
        scenario.assert_findings(std::slice::from_ref(&old), &[build_aws_auth("${ACCOUNT}", "system:nodes")], &[]);
    }
    let [old, new] = ["system:nodes", "viewers"].map(|group| build_aws_auth("${ACCOUNT}", group));
    Scenario::new(Owner::Kustomization, true).assert_update_is_denied(&old, &new, denial);
}

#[test]
fn renamed_stateful_set_is_denied_unless_its_new_pvc_exists() {
    let [old, new] = ["db", "postgres"].map(build_stateful_set);
    for scenario in list_scenarios() {
        scenario.assert_denied_until_consent(&old, &new, STATEFUL_SET_DENIAL, scenario.resource.is_some());
        let old = std::slice::from_ref(&old);
        scenario.assert_findings(old, &[new.clone(), build_pvc_manifest("shop/data-postgres-0")], &[]);
        scenario.assert_findings(old, &[old[0].clone(), new.clone()], &[]);
        scenario.assert_findings(old, &[new.clone(), build_stateful_set("cache")], &[STATEFUL_SET_DENIAL]);
    }
}

#[test]
fn one_consent_line_covers_several_renamed_stateful_sets() {
    let scenario = Scenario::new(Owner::Helm, true);
    let old = ["db", "queue"].map(build_stateful_set);
    let new = ["new-db", "new-queue"].map(build_stateful_set);
    let denied =
        scenario.assert_findings(&old, &new, &[STATEFUL_SET_DENIAL, "deny destructive-update StatefulSet shop/queue"]);
    denied.stdout.assert_contains(", and of StatefulSet shop/new-queue");
    scenario.assert_findings(&old, &new.map(|manifest| denied.add_suggested_consent(manifest)), &[]);
}

#[test]
fn renamed_stateful_set_is_denied_without_an_owner_but_not_across_owners() {
    let run_check = |old: &[Value], new: &[Value]| {
        run_plugin("check -f new --base old -o json", &[("old", &serialize_list(old)), ("new", &serialize_list(new))])
    };
    let old = [build_stateful_set("db")];
    let denied = run_check(&old, &[build_stateful_set("postgres")]);
    assert_eq!(denied.list_findings(), [STATEFUL_SET_DENIAL]);
    assert_eq!(run_check(&old, &[denied.add_suggested_consent(build_stateful_set("postgres"))]).list_findings(), EMPTY);

    let old = [build_stateful_set("db").with_kustomization_owner("one")];
    let new = [
        build_named_config_map("a").with_kustomization_owner("one"),
        build_stateful_set("postgres").with_kustomization_owner("two"),
    ];
    assert_eq!(run_check(&old, &new).list_findings(), EMPTY);
}

#[test]
fn scan_reports_stale_consents_to_a_change() {
    for (consent, expected) in [
        ("Secret/shop/keys -> changed until 2020-01-31", "to change Secret/shop/keys expired on 2020-01-31."),
        ("Secret/shop/keys -> changed until soon", "to change Secret/shop/keys lacks a readable date"),
        ("Secret/shop/keys -> changed", "to change Secret/shop/keys lacks a readable date"),
        ("Secret/shop/keys -> changed until 2999-01-31", "to change Secret/shop/keys is valid for over 90 days"),
        ("helm:shop/web -> changed", "names no object and no date"),
    ] {
        let secret = build_secret("a", "b").with_annotation(HAND_OVER, format!("helm:a/b -> helm:a/c, {consent}"));
        let files = [("dump", &*serialize_list(&[secret])), ("settings", b"rules: {destructive-update: 'off'}")];
        let output = run_plugin("scan -f dump -o json", &files);
        assert_eq!(output.list_findings(), ["warn destructive-update Secret shop/keys"]);
        let finding = &output.parse_json()["findings"][0];
        finding["message"].expect_str().assert_contains(expected);
        finding["fix"].expect_str().assert_contains("hand-over='helm:a/b -> helm:a/c'");
        assert_eq!(run_plugin("scan -f dump --settings settings -o json", &files).list_findings(), EMPTY);
    }
}

/// Returns the policy's response to Flux's update of `old` to `new`, while the rule has `action`.
fn evaluate_update(old: Value, new: Value, action: &str) -> CaseResult {
    let [old, new] = [old, new].map(|object| object.with_kustomization_owner("web"));
    let case = build_update(old, new).with_user("system:serviceaccount:flux:kustomize-controller");
    case.with_settings(json!({"rules": {"destructive-update": action}})).evaluate()
}

/// Returns the Kustomization `flux/web`, whose status quotes `denial`.
fn build_blocked_kustomization(denial: &str) -> Value {
    let message = format!("dry-run failed: admission webhook \"guard\" denied the request: {denial}");
    build_kustomization_manifest("web")
        .with_field("status.conditions", json!([{"type": "Ready", "status": "False", "message": message}]))
}

#[test]
fn scan_shows_a_stored_denial_with_its_commands() {
    let list_commands = |denial: &str| -> Vec<String> {
        let dump = serialize_list(&[build_blocked_kustomization(denial)]);
        let output = run_plugin("scan -f dump -o json", &[("dump", &dump)]);
        assert_eq!(output.list_findings(), ["warn owner-blocked Kustomization flux/web"]);
        let finding = &output.parse_json()["findings"][0];
        finding["message"].expect_str().assert_contains("is blocked by [destructive-update]: This update changes");
        finding["fix"].expect_str().assert_contains("Or, in Git, annotate Secret shop/keys");
        finding["waysOut"].expect_items().filter_map(|entry| entry["command"].as_str()).map(String::from).collect()
    };
    let result = evaluate_update(build_secret("master.key", "old"), build_secret("master.key", "new"), "deny");
    let commands = list_commands(result.message());
    assert_eq!(commands.len(), 2, "{commands:?}");
    assert_eq!(
        commands[0],
        r"OLD_VALUE=$(kubectl get secret/keys -n shop -o 'jsonpath={.data.master\.key}' | base64 -d)"
    );
    commands[1].assert_contains("--field-manager=consent").assert_contains("Secret/shop/keys -> changed until 2");

    let with_second_command = result.message().replace(" | base64", "; echo other | base64");
    assert_eq!(list_commands(&with_second_command), commands[1..]);
}

#[test]
fn audit_groups_denials_and_warnings_and_suggests_a_consent_to_the_change() {
    let updates = [
        (build_secret("master-key", "old"), build_secret("master-key", "new"), "Secret/shop/keys"),
        (
            build_service("LoadBalancer").with_field("status.loadBalancer.ingress", json!([{"ip": "192.0.2.1"}])),
            build_service("ClusterIP"),
            "Service/shop/web",
        ),
    ];
    for (old, new, subject) in updates {
        let mut log = String::new();
        for (action, key, code) in [("deny", "denied", 403), ("deny", "denied", 403), ("warn", "warned", 200)] {
            let result = evaluate_update(old.clone(), new.clone(), action);
            let annotation_key = format!("kw.cap.ownership-guard.kubewarden.admission/{key}");
            let event = json!({
                "kind": "Event", "apiVersion": "audit.k8s.io/v1", "stage": "ResponseComplete", "verb": "patch",
                "user": {"username": "flux"}, "responseStatus": {"code": code},
                "requestReceivedTimestamp": "2026-03-01T10:00:00.000000Z",
                "objectRef": {"resource": "objects", "namespace": "shop", "name": "any"},
                "annotations": {annotation_key: result.get_audit_annotation(key)},
            });
            log += &format!("{event}\n");
        }
        let output = run_plugin("audit log -o json", &[("log", log.as_bytes())]);
        let expected = ["deny", "warn"].map(|action| format!("{action} destructive-update objects shop/any"));
        assert_eq!(output.list_findings(), expected);
        let report = output.parse_json();
        assert_eq!([&report["groups"][0]["denied"], &report["groups"][1]["warned"]], [2, 1]);
        for (group, finding) in report["groups"].expect_items().zip(report["findings"].expect_items()) {
            assert_eq!(group["owner"], "flux-kustomization:flux/web", "{log}");
            assert!(!group["example"].expect_str().contains(['(', '$']), "{group}");
            let fix = finding["fix"].expect_str();
            fix.assert_contains(&format!("\"{subject} -> changed until YYYY-MM-DD\""));
            assert!(!fix.contains("deleted") && !fix.contains("settings"), "{fix}");
        }
    }
}

/// Returns `text` without its dates, times of day and Unix times, which differ between two runs.
fn remove_timestamps(text: &str) -> String {
    let is_timestamp_character = |character: char| character.is_ascii_digit() || "-:TZ".contains(character);
    let is_timestamp = |token: &str| {
        let digit_count = token.bytes().filter(u8::is_ascii_digit).count();
        digit_count >= 8 || digit_count >= 4 && token.contains(':')
    };
    let mut output = String::new();
    for segment in text.split_inclusive(|character| !is_timestamp_character(character)) {
        if !is_timestamp(segment) {
            output += segment;
        }
    }
    output
}

/// Returns every output of `check`, `scan` and `map` for a denied change of a Secret from `old_value` to `new_value`.
fn collect_outputs(scenario: &Scenario, variant: usize, old_value: &str, new_value: &str) -> Vec<String> {
    let build = [build_secret, build_string_secret][variant % 2];
    let (key, old_value) = match variant / 2 {
        0 => ("tls.key", format_pem(old_value)),
        _ => ("encryption-key", old_value.to_owned()),
    };
    // A Secret of a Helm release only warns, so the Service provides the denial.
    let old = [build(key, &old_value), build_service("LoadBalancer")];
    let new = [build(key, new_value), build_service("ClusterIP")];
    let mut outputs = Vec::new();
    for format in ["text", "json", "markdown", "sarif"] {
        let output = scenario.run_check_with_flags(&format!("-o {format}"), &old, &new);
        assert_eq!(output.code, 1, "{output:#?}");
        output.stdout.assert_contains("destructive-update").assert_contains("Secret shop/keys");
        outputs.push(output);
    }
    let denial = evaluate_update(build_secret(key, &old_value), build_secret(key, new_value), "deny");
    let mut dump = scenario.build_dump(&old);
    dump.push(build_blocked_kustomization(denial.message()).with_name("blocked"));
    let dump = serialize_list(&dump);
    for (command, formats) in [("scan", ["text", "json", "sarif"]), ("map", ["text", "json", "html"])] {
        for format in formats {
            let output = run_plugin(&format!("{command} -f dump -o {format}"), &[("dump", &dump)]);
            assert!(output.code < 2 && !output.stdout.is_empty(), "{output:#?}");
            assert!(command == "map" || output.stdout.contains("destructive-update"), "{output:#?}");
            outputs.push(output);
        }
    }
    outputs.into_iter().map(|output| output.stdout + &output.stderr).collect()
}

/// Two runs that differ only in their secret values have the same outputs, so no output has a digest of those values.
#[test]
fn outputs_do_not_depend_on_secret_values_or_release_values() {
    let mut rng = Rng::with_seed(33);
    for mut scenario in list_scenarios() {
        for variant in 0..4 {
            let [first, second] = [(); 2].map(|()| {
                let secrets = [(); 3].map(|()| String::from_iter((0..rng.usize(12..60)).map(|_| rng.alphanumeric())));
                let [old_value, new_value, release_value] = &secrets;
                scenario.release_values = json!({"token": release_value});
                let outputs = collect_outputs(&scenario, variant, old_value, new_value);
                for form in secrets.iter().flat_map(|secret| [secret.clone(), BASE64_STANDARD.encode(secret)]) {
                    assert_eq!(outputs.iter().find(|output| output.contains(&form)), None);
                }
                outputs
            });
            for (first, second) in first.iter().zip(&second) {
                assert_eq!(remove_timestamps(first), remove_timestamps(second), "{scenario:?}");
            }
        }
    }
}
