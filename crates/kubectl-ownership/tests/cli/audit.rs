//! `audit` on each log format. `crates/testkit` tests it on the log of a real API server.

use crate::*;

const WEBHOOK: &str = "kw.cap.ownership-guard.kubewarden.admission";
const TIME: &str = "2026-03-01T10:00:00.000000Z";

/// Returns the annotation that the API server records for each call of the mutating webhook `webhook`.
fn build_call_annotation(webhook: &str) -> Value {
    let call = json!({"configuration": "any", "webhook": webhook, "mutated": false});
    json!({"mutation.webhook.admission.k8s.io/round_0_index_0": call.to_string()})
}

fn build_write_event(user: &str, name: &str) -> Value {
    json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "stage": "ResponseComplete", "verb": "patch",
        "requestURI": format!("/apis/apps/v1/namespaces/shop/deployments/{name}"), "userAgent": "tool/v1.2 (linux)",
        "user": {"username": user}, "responseStatus": {"code": 200}, "requestReceivedTimestamp": TIME,
        "objectRef": {"apiGroup": "apps", "resource": "deployments", "namespace": "shop", "name": name},
        "requestObject": {"message": CANARY}, "annotations": build_call_annotation(WEBHOOK),
    })
}

fn build_policy_event(key: &str, code: u16, text: &str) -> Value {
    build_write_event("ci", "web")
        .with_patch(json!({"annotations": {format!("{WEBHOOK}/{key}"): text}}))
        .with_field("responseStatus.code", code)
}

fn format_takeover(name: &str) -> String {
    format!(
        "[takeover] Deployment shop/{name} passes on. If that is intended: kubectl annotate deployment.apps/{name} \
         --overwrite ownership-guard/hand-over='helm:shop/one -> helm:shop/two'"
    )
}

fn build_events() -> Vec<Value> {
    let loss =
        "[data-loss] It deletes a claim (hand-over: helm:shop/db -> deleted). To keep the data: kubectl annotate x";
    let failed_open = |webhook: &str| {
        build_write_event("ci", "api").with_patch(
            json!({"annotations": {"failed-open.mutation.webhook.admission.k8s.io/round_0_index_0": webhook}}),
        )
    };
    let mut events = vec![
        build_policy_event("denied", 403, &[format_takeover("web"), format_takeover("api")].join("; ")),
        build_policy_event("denied", 200, &format_takeover("web")),
        build_policy_event("denied", 403, loss),
        build_policy_event("warned", 200, "[owner-scope] Its owner is namespaced"),
        failed_open(WEBHOOK),
        failed_open("other.example.com"),
    ];
    events.extend((0..8).map(|index| build_write_event(["flux", "argo"][index % 2], "contested")));
    events
}

fn serialize_lines(events: impl IntoIterator<Item = impl std::fmt::Display>) -> Vec<u8> {
    events.into_iter().flat_map(|event| format!("{event}\n").into_bytes()).collect()
}

fn run_audit(log: &[u8]) -> CommandOutput {
    run_plugin("audit log -o json", &[("log", log)])
}

#[test]
fn findings_are_grouped_by_owner_and_rule_with_a_remediation() {
    let output = run_audit(&serialize_lines(build_events()));
    let rules =
        ["deny takeover", "deny data-loss", "warn owner-scope"].map(|rule| format!("{rule} deployments shop/web"));
    let [failed_open, overwritten] =
        ["warn failed-open deployments shop/api", "warn overwritten deployments shop/contested"];
    assert_eq!(output.list_findings(), [&[failed_open.into()], &rules[..], &[overwritten.into()]].concat());
    let report = output.parse_json();
    let counts = |group: &Value| json!([group["owner"], group["denied"], group["wouldBeDenied"], group["warned"]]);
    assert_eq!(
        report["groups"].expect_items().map(counts).collect::<Value>(),
        json!([["helm:shop/one", 1, 1, 0], ["helm:shop/db", 1, 0, 0], [null, 0, 0, 1]])
    );
    assert_eq!([&report["events"], &report["writes"], &report["failedOpen"]], [14, 14, 1]);
    assert_eq!(
        report["overwritten"],
        json!([{"object": "deployments shop/contested", "writers": ["argo (tool)", "flux (tool)"], "turns": 7}])
    );
    assert_eq!((&report["findings"][2]["file"], &report["findings"][2]["line"]), (&json!("log"), &json!(3)));

    let fixes = report["findings"].expect_items().flat_map(|finding| finding["fix"].expect_str().lines());
    let settings: Vec<&str> = fixes.filter_map(|line| Some(line.split_once("add to the settings: ")?.1)).collect();
    assert_eq!(settings.len(), 3, "no settings are suggested that weaken a deletion rule");
    settings[1].assert_contains(r#""namespaces":["shop"]"#);
    assert_eq!(settings[0], r#"handOvers: ["helm:shop/one -> helm:shop/two"]"#);
    for proposed in settings {
        let files = [("settings", proposed.as_bytes()), ("-", &serialize_list(&[build_web_service()]))];
        assert_eq!(run_plugin("scan -f - --settings settings", &files).code, 0, "{proposed}");
    }
    assert!(!output.stdout.contains(CANARY));
}

#[test]
fn ungranted_kinds_are_reported_for_both_policies() {
    let notes = "acme.io/v1/Cactus list: not granted; v1/Secret: failed";
    let deletes_policy_key = "clusterwide-ownership-guard-deletes.kubewarden.admission/lookup-failed";
    let second = build_write_event("ci", "db")
        .with_patch(json!({"annotations": {deletes_policy_key: "acme.io/v1/Vault: not granted"}}));
    let output = run_audit(&serialize_lines([
        build_policy_event("lookup-failed", 200, notes),
        second,
        build_policy_event("lookup-failed", 200, "a: failed"),
    ]));
    assert_eq!(
        output.list_findings(),
        ["warn lookup-failed deployments shop/web", "warn kind-not-granted deployments shop/web"]
    );
    output.parse_json()["findings"][0]["message"].to_string().assert_contains("v1/Secret: failed");
    let message = output.parse_json()["findings"][1]["message"].to_string();
    assert!(["2 writes", "Cactus", "Vault"].iter().all(|part| message.contains(part)) && !message.contains("Secret"));
}

#[test]
fn both_naming_schemes_give_the_same_report() {
    let log = String::from_utf8(serialize_lines(build_events())).unwrap();
    let expected = run_audit(log.as_bytes()).parse_json();
    assert_eq!(run_audit(log.replace("kw.cap.", "clusterwide-").as_bytes()).parse_json(), expected);
    assert_eq!(run_audit(log.replacen("kw.cap.", "clusterwide-", 3).as_bytes()).parse_json(), expected);
}

#[test]
fn log_without_a_call_of_the_webhook_is_a_finding() {
    let audit_call = |webhook: &str, flags: &str| {
        let log =
            serialize_lines([build_write_event("ci", "web").with_field("annotations", build_call_annotation(webhook))]);
        run_plugin(&format!("audit log {flags}"), &[("log", &log)])
    };
    let other_policy = "kw.cap.other.kubewarden.admission";
    for webhook in [other_policy, "ownership-guard.example.com"] {
        let output = audit_call(webhook, "--fail-on deny");
        output.stdout.assert_contains("[policy-not-seen]");
        assert!(output.code == 1 && !output.stdout.contains("No findings"), "{}", output.stdout);
    }
    for (webhook, flags) in [(WEBHOOK, ""), (WEBHOOK, "-n other"), (other_policy, "--policy other")] {
        audit_call(webhook, flags).stdout.assert_contains("No findings");
    }
}

#[test]
fn one_rollback_is_one_finding() {
    let warned = |number: usize| {
        let note = format!("[crd-downgrade] It goes back (hand-over: version:{number}.1 -> version:{number}.0)");
        let crd = json!({"resource": "customresourcedefinitions", "name": format!("crd-{number}")});
        build_policy_event("warned", 200, &note).with_field("objectRef", crd)
    };
    let output = run_audit(&serialize_lines((0..45).map(warned)));
    assert_eq!((output.list_findings().len(), &output.parse_json()["groups"][0]["warned"]), (1, &json!(45)));
}

#[test]
fn field_managers_of_one_controller_or_a_hand_over_are_no_write_conflict() {
    let count_conflicts = |user: &str, managers: [&str; 2]| {
        let turn = |turn: usize| {
            build_write_event(user, "web").with_field("requestURI", format!("/a?fieldManager={}", managers[turn % 2]))
        };
        run_audit(&serialize_lines((0..30).map(turn))).list_findings().len()
    };
    assert_eq!(
        count_conflicts("system:serviceaccount:flux-system:kustomize-controller", ["kustomize-controller", "manager"]),
        0
    );
    assert_eq!(count_conflicts("ann", ["helm", "ownership-guard"]), 0);
    assert_eq!(count_conflicts("system:serviceaccount:ci:deployer", ["helm", "kubectl-client-side-apply"]), 1);
}

/// Returns the number of findings on 30 repetitions of `writes`, each a verb, a user and a field manager, on `resource`.
fn count_findings_on_cycle(resource: &str, writes: &[(&str, &str, &str)]) -> usize {
    let (resource, group) = resource.split_once('.').unwrap();
    let events = writes.iter().cycle().take(30 * writes.len()).map(|(verb, user, manager)| {
        build_write_event(&format!("system:serviceaccount:tools:{user}"), "web").with_patch(json!({
            "verb": verb, "requestURI": format!("/a?fieldManager={manager}"), "objectRef": {"apiGroup": group, "resource": resource},
        }))
    });
    run_audit(&serialize_lines(events)).list_findings().len()
}

#[test]
fn controller_that_reconciles_a_resource_does_not_conflict_with_its_deployer() {
    let apply = ("patch", "kustomize-controller", "kustomize-controller");
    let reconcile = ("patch", "helm-controller", "helm-controller");
    let manual_apply = ("patch", "ci", "kubectl");
    let helm_releases = "helmreleases.helm.toolkit.fluxcd.io";
    assert_eq!(count_findings_on_cycle(helm_releases, &[apply, reconcile]), 0);
    assert_eq!(count_findings_on_cycle(helm_releases, &[apply, ("patch", "ci", "flux")]), 0);
    let status_update = ("patch", "argocd-application-controller", "argocd-application-controller");
    assert_eq!(count_findings_on_cycle("applications.argoproj.io", &[manual_apply, status_update]), 0);

    assert_eq!(count_findings_on_cycle("deployments.apps", &[apply, reconcile]), 1);
    assert_eq!(count_findings_on_cycle(helm_releases, &[apply, reconcile, manual_apply]), 1);
    assert_eq!(count_findings_on_cycle("kustomizations.kustomize.toolkit.fluxcd.io", &[apply, manual_apply]), 1);
}

#[test]
fn finalizer_of_a_recreated_object_is_no_write_conflict() {
    let [create, delete] = ["create", "delete"].map(|verb| (verb, "ci", "kubectl"));
    let finalize = ("patch", "operator", "operator");
    assert_eq!(count_findings_on_cycle("widgets.example.com", &[create, finalize, delete, finalize]), 0);
    assert_eq!(count_findings_on_cycle("widgets.example.com", &[create, ("delete", "pruner", "pruner")]), 1);
}

fn convert_to_gke_entry(event: &Value) -> Value {
    let name = event["objectRef"]["name"].expect_str();
    let payload = json!({
        "@type": "type.googleapis.com/google.cloud.audit.AuditLog", "serviceName": "k8s.io",
        "methodName": "io.k8s.apps.v1.deployments.patch", "resourceName": format!("apps/v1/namespaces/shop/deployments/{name}"),
        "authenticationInfo": {"principalEmail": event["user"]["username"]},
        "requestMetadata": {"callerSuppliedUserAgent": event["userAgent"]},
        "status": if event["responseStatus"]["code"] == 200 { json!({}) } else { json!({"code": 7}) },
    });
    json!({"insertId": "1", "labels": event["annotations"], "protoPayload": payload, "timestamp": TIME})
}

fn convert_to_aks_row(event: &Value) -> Value {
    let text = |key: &str| event[key].to_string();
    json!({
        "TimeGenerated": TIME, "Stage": event["stage"], "Verb": event["verb"], "RequestUri": event["requestURI"],
        "UserAgent": event["userAgent"], "User": text("user"), "ObjectRef": text("objectRef"),
        "ResponseStatus": text("responseStatus"), "Annotations": text("annotations"), "ImpersonatedUser": "",
    })
}

#[test]
fn every_log_format_gives_the_same_report() {
    let map_events = |wrap: fn(&Value) -> Value| build_events().iter().map(wrap).collect::<Vec<_>>();
    let pretty = |document: Value| format!("{document:#}").into_bytes();
    let (plain, messages) =
        (serialize_lines(build_events()), map_events(|event| json!({"timestamp": 1, "message": event.to_string()})));
    let azure = map_events(|event| json!({"category": "kube-audit", "properties": {"log": event.to_string()}}));
    let batches: String = messages
        .chunks(5)
        .map(|batch| json!({"messageType": "DATA_MESSAGE", "logEvents": batch}).to_string())
        .collect();
    let utf16 = "\u{feff}"
        .encode_utf16()
        .chain(String::from_utf8_lossy(&plain).replace('\n', "\r\n").encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    let prefix_events = |prefix: &str| serialize_lines(build_events().iter().map(|event| format!("{prefix} {event}")));
    let columns = map_events(
        |event| json!([{"field": "@timestamp", "value": "1"}, {"field": "@message", "value": event.to_string()}]),
    );
    let get_report = |log: &[u8]| {
        let mut report = run_audit(log).parse_json();
        for finding in report["findings"].as_array_mut().unwrap() {
            finding["line"] = Value::Null;
        }
        report
    };
    for (form, log) in [
        ("gzip, in two members", [compress_gzip(&plain[..900]), compress_gzip(&plain[900..])].concat()),
        ("UTF-16 with CRLF", utf16),
        ("an EventList", pretty(json!({"kind": "EventList", "items": build_events()}))),
        ("EKS, exported to S3", compress_gzip(&prefix_events("2026-03-01T10:00:00.000Z"))),
        ("EKS, from filter-log-events", pretty(json!({"events": messages}))),
        ("EKS, from Firehose", compress_gzip(&compress_gzip(batches.as_bytes()))),
        ("EKS, from Logs Insights", pretty(map_events(|event| json!({"@message": event})).into())),
        ("EKS, from get-query-results", pretty(json!({"results": columns, "status": "Complete"}))),
        ("EKS, from aws logs tail", prefix_events("2026-03-01T10:00:00.000000+00:00 kube-apiserver-audit-0a")),
        ("OpenShift, from oc adm node-logs", prefix_events("master-0.example.com")),
        ("GKE, from a sink", serialize_lines(map_events(convert_to_gke_entry))),
        ("GKE, from gcloud", pretty(map_events(convert_to_gke_entry).into())),
        ("AKS, from a storage account", serialize_lines(&azure)),
        ("AKS, from an event hub", pretty(json!({"records": azure}))),
        ("AKS, from the AKSAudit table", pretty(map_events(convert_to_aks_row).into())),
    ] {
        assert_eq!(get_report(&log), get_report(&plain), "{form}");
    }
}

#[test]
fn write_conflict_requires_two_alternating_writers_of_the_main_resource() {
    let count_conflicts = |writers: &[&str], write_count: usize, edit: &dyn Fn(Value) -> Value| {
        let log =
            serialize_lines((0..write_count).map(|turn| edit(build_write_event(writers[turn % writers.len()], "web"))));
        run_audit(&log).list_findings().len()
    };
    assert_eq!([6, 7].map(|write_count| count_conflicts(&["a", "b"], write_count, &|event| event)), [0, 1]);
    for writers in [&["a"][..], &["a", "b", "c"], &["a", "system:serviceaccount:kube-system:deployment-controller"]] {
        assert_eq!(count_conflicts(writers, 30, &|event| event), 0, "{writers:?}");
    }
    for (path, value) in [
        ("objectRef.subresource", json!("status")),
        ("objectRef.resource", json!("leases")),
        ("requestURI", json!("/a?dryRun=All")),
        ("responseStatus.code", json!(409)),
        ("stage", json!("RequestReceived")),
    ] {
        assert_eq!(count_conflicts(&["a", "b"], 30, &|event| event.with_field(path, value.clone())), 0, "{path:?}");
    }
}

#[test]
fn invalid_log_is_an_error_with_its_line_and_truncation_is_a_note() {
    let event = build_write_event("ci", "web").to_string();
    let error = |log: String| run_audit(log.as_bytes()).expect_error().to_owned();
    assert_eq!(error(format!("{event}\n{CANARY}\n")), "log: line 2: expected an audit event in JSON");
    assert_eq!(error(format!("{event}\n{{\"verb\" 1}}")), "log: line 2: expected `:`");
    assert_eq!(
        error(format!("[\"{}\"]", "x".repeat(17 << 20))),
        "log: line 1: an object is larger than the limit of 16 MiB"
    );
    assert_eq!(error("[".repeat(1000)), "log: line 1: recursion limit exceeded");
    assert_eq!(error(build_web_service().to_string()), "no audit events were found in log");
    let compressed = compress_gzip(&serialize_lines(build_events()));
    assert!(run_audit(&compressed[..compressed.len() / 2]).expect_error().starts_with("log: "));

    let truncated =
        run_audit(format!("{event}\n2026-03-01T10:00:00Z I0301 another program\n{}", &event[..40]).as_bytes());
    assert_eq!(truncated.parse_json()["events"], 1);
    assert_eq!(
        truncated.stderr,
        "note: log: skipped 1 line without an audit event\nnote: log: the last event is truncated, and was skipped\n"
    );
}
