//! Writes a seed corpus for each target into `corpus/`, from the request cases and the built-in definitions.

use std::cell::RefCell;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ownership_guard::helm::ReleaseSecret;
use ownership_guard::{Json, Settings};
use serde_json::{Value, json};
use testkit::cases;

/// Go templates, Argo CD's resources, and the output of flate and Git.
const REPOSITORY_SEEDS: [&str; 10] = [
    r#"{{ index .path.segments 1 }}-{{.path.basename | normalize}} {{ .a | default "web" | quote }} {{/* b */}}"#,
    r#"{{- if eq .name "x" }}a{{ else if and .prune (lt 1.5 0x2) }}{{ printf "%-4s%[1]q%03d" .name 'a' }}{{ end -}}"#,
    r#"{{define "a"}}{{slice . 1 | html}}{{end}}{{range $i, $v := .path.segments}}{{template "a" $v}}{{break}}{{end}}"#,
    r#"{{with $a := .name}}{{$a = replace "e" `é` $a | upper}}{{js $a | trimSuffix "B" | println}}{{else}}{{end}}"#,
    "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: a, namespace: b}\nspec:\n  goTemplate: true\n  \
     generators:\n  - list: {elements: [{name: web}], elementsYaml: '[{name: db}]', template: {spec: {project: c}}}\n  \
     - git: {repoURL: git.example/shop, directories: [{path: 'apps/*'}, {path: '[a-c]*', exclude: true}], values: {name: d}}\n  \
     templatePatch: 'spec: {project: \"{{ .name }}\"}'\n  template:\n    metadata: {name: '{{.name}}'}\n    \
     spec: {source: {repoURL: git.example/shop, path: '{{.path.path}}'}}\n",
    "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}\nspec:\n  sources:\n  \
     - {repoURL: git.example/shop, ref: values}\n  \
     - {repoURL: git.example/shop, path: apps/web, kustomize: {images: ['a=b:c@d'], replicas: [{name: a, count: '1'}]}}\n  \
     - {repoURL: git.example/shop, path: apps, directory: {recurse: true, include: '{a,b}/*.yaml'}}\n  \
     - repoURL: git.example/shop\n    path: charts/db\n    \
     helm: {valueFiles: [$values/apps/*.yaml, /values.yaml], parameters: [{name: a, value: $ARGOCD_APP_NAME}]}\n",
    "resources: [../web, a.yaml]\nhelmGlobals: {chartHome: ../../charts}\nhelmCharts: [{name: db, valuesFile: a.yaml}]\n",
    "[{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {\"name\": \"a\"}}]\0\
     \x20 ✗  Kustomization  a/b  failed\n  ✓  HelmRelease.helm  c/d\n  ‒  entry  e\nError: f",
    ":160000 160000 a b M\0vendor/a\0S apps/web\0",
    "https://user:token@git.example:443/team/shop.git",
];

fn main() -> std::io::Result<()> {
    let mut seeds: Vec<(&str, Vec<u8>)> = Vec::new();
    for case in cases::load_all() {
        seeds.extend([("request", case.build_payload()), ("settings", case.settings.to_string().into())]);
        if case.objects.is_some() {
            seeds.push(("request", record_lookup_responses(&case)));
        }
        let [old, new] = ["oldObject", "object"].map(|side| &case.request[side]);
        if new["kind"] == "CustomResourceDefinition" {
            seeds.push(("helm", format!("{old}\0{new}").into()));
        }
        let secret = &case.request["object"];
        if let Some(manifest) = decode_manifest(secret) {
            let content = json!({"name": "web", "namespace": "shop", "manifest": manifest});
            let stored =
                secret["data"]["release"].as_str().and_then(|text| STANDARD.decode(STANDARD.decode(text).ok()?).ok());
            seeds.extend(stored.into_iter().chain([content.to_string().into()]).map(|seed| ("helm", seed)));
            let stored_crds =
                case.objects.iter().flatten().filter(|object| object["kind"] == "CustomResourceDefinition");
            seeds.extend(stored_crds.map(|stored| ("helm", format!("{stored}\0{manifest}").into())));
            seeds.extend(["helm", "files"].map(|target| (target, manifest.clone().into())));
            for stored in case.objects.iter().flatten().filter_map(decode_manifest) {
                seeds.push(("helm", format!("{stored}\0{manifest}").into()));
            }
        }
    }
    let defaults = Settings::default();
    seeds.extend(
        defaults.list_tools().map(|definition| ("settings", json!({"owners": [definition]}).to_string().into())),
    );
    seeds.extend(
        defaults
            .list_release_kinds()
            .map(|definition| ("settings", json!({"releaseKinds": [definition]}).to_string().into())),
    );
    seeds.extend(build_audit_logs().map(|log| ("files", log.into())));
    for (target, text) in [
        ("files", include_str!("../../crates/kubectl-ownership/tests/data/platform.yaml")),
        ("files", r#"{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "a"}}]}"#),
        (
            "files",
            "rules: {leftover: off, takeover: warn}\noverrides: [{match: {users: [a]}, rules: {data-loss: off}}]",
        ),
        ("request", "{}\0owner=helm,status in (a,b),!c,d!=e"),
        ("request", "{}\0helm:shop/web"),
        ("settings", r#"{"frozenFields": [{"kind": "Thing.example.com", "paths": ["spec.x"], "onceSet": true}]}"#),
        (
            "helm",
            "a: &m {name: 'web'}\napiVersion: v1\nkind: List\nitems:\n- kind: !!str Pod\n  metadata:\n    <<: *m\n? b\n: >-\n  c\n",
        ),
        ("request", "2026-11-17T16:00:00.25+01:30"),
        ("request", "Secret/shop/db|web -> changed until 2099-01-15"),
        ("request", "PersistentVolumeClaim/*/d* -> deleted until 2099-01-15 if created before 2027-01-08T00:00:00Z"),
        ("files", "1.5Gi"),
        (
            "files",
            "apiVersion: v1\nitems:\n- a: |\n    b\n# c\n- d: [0x1F, ~,\n  1.5, True]\n- e: \"f\n- g\"\n- &h i\nkind: List\n",
        ),
        (
            "files",
            "kind: PodList\r\nitems:\r\n  - metadata: {name: a}\r\n  - b: 'c'\r\n  - d: 07\r\napiVersion: v1\r\n",
        ),
        ("request", "helm:shop/one -> helm:shop/two, a -> none"),
        (
            "request",
            "Persistent*/shop/d* -> deleted until 2001-01-01, helm:shop/db -> none\0---\napiVersion: v1\nkind: PersistentVolumeClaim\n\
             metadata: {name: data}\n---\napiVersion: apps/v1\nkind: StatefulSet\nmetadata:\n  name: db\n",
        ),
        ("settings", r#"spec.list[name].x"#),
        ("settings", r#"metadata.labels["a.b/c"]"#),
        ("settings", "{spec.list[max(v)].x|last-segment}-{label:a.b/c?}"),
        ("settings", "!status.ok || spec.list[*].v > 1 && spec.list[name=a].x != {$new}"),
    ] {
        seeds.push((target, text.into()));
    }
    seeds.extend(REPOSITORY_SEEDS.map(|text| ("repository", text.into())));
    for (index, (target, seed)) in seeds.iter().enumerate() {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
        std::fs::create_dir_all(&directory)?;
        std::fs::write(directory.join(format!("seed-{index}")), seed)?;
    }
    Ok(())
}

/// Returns the manifest in `object`, or `None` if it is not a release Secret.
fn decode_manifest(object: &Value) -> Option<String> {
    Some(ReleaseSecret::decode(Json::parse(object.to_string().as_bytes())?).ok()?.manifest)
}

/// Returns the payload of `case` followed by each lookup response, separated by zero bytes.
fn record_lookup_responses(case: &cases::Case) -> Vec<u8> {
    let cluster = case.build_cluster();
    let pieces = RefCell::new(vec![case.build_payload()]);
    ownership_guard::wapc::validate(
        &case.build_payload(),
        &|operation, query| {
            let response = cluster.handle_host_call(operation, query);
            pieces.borrow_mut().push(response.clone().unwrap_or_else(|error| format!("!{error}").into()));
            response
        },
        case.get_unix_time(),
    );
    pieces.into_inner().join(&0)
}

/// Returns one event in the log format of the API server and of each cloud provider.
fn build_audit_logs() -> [String; 6] {
    let denied = "[data-loss] It goes (hand-over: helm:a/b -> deleted). To keep it: kubectl x; \
                  [takeover] It moves. If so: kubectl annotate ownership-guard/hand-over='a -> b'";
    let annotations = json!({"guard.admission/denied": denied});
    let event = json!({
        "stage": "ResponseComplete", "verb": "patch", "requestURI": "/a?dryRun=All&fieldManager=b", "userAgent": "c/1",
        "user": {"username": "d"}, "objectRef": {"resource": "namespaces", "name": "e"},
        "responseStatus": {"code": 403}, "annotations": annotations,
    });
    let google = json!({"methodName": "io.k8s.core.v1.pods.patch", "resourceName": "core/v1/namespaces/a/pods/b"});
    [
        format!("{event}\n{event}\n"),
        format!("2026-03-01T10:00:00.000Z {event}\n2026-03-01T10:00:01.000Z other\n"),
        json!({"logEvents": [{"message": event.to_string()}]}).to_string(),
        json!({"records": [{"properties": {"log": event.to_string()}}]}).to_string(),
        json!([{"Verb": "patch", "Annotations": annotations.to_string()}]).to_string(),
        json!([{"protoPayload": google, "labels": annotations}]).to_string(),
    ]
}
