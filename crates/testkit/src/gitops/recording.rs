//! With `RECORD=1`, saves the controllers' requests in each passing scenario as cases that `make test` replays.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::cluster::{AdmissionExchange, ControlPlane, get_repository_root};
use crate::objects::*;

/// The suffix of each service account's name, and the case file for its requests.
const SENDERS: [(&str, &str); 7] = [
    ("kustomize-controller", "kustomize-controller"),
    ("helm-controller", "helm-controller"),
    ("argocd-application-controller", "argo-cd"),
    ("argocd-applicationset-controller", "argo-cd"),
    ("flux-tenant", "kustomize-controller"),
    ("argo-tenant", "argo-cd"),
    ("cnpg-manager", "cloudnative-pg"),
];
/// Whether a delete of one of these kinds is harmless depends on the scenario, so each scenario saves its own case.
const SCENARIO_SPECIFIC_KINDS: [&str; 6] =
    ["PersistentVolumeClaim", "Namespace", "CustomResourceDefinition", "HelmRelease", "Kustomization", "Application"];
/// The kinds whose CRDs are added to every case, because a case's cluster serves a custom kind only if it has its CRD.
const CUSTOM_KINDS: [&str; 5] = [
    "kustomize.toolkit.fluxcd.io/v1 Kustomization",
    "helm.toolkit.fluxcd.io/v2 HelmRelease",
    "argoproj.io/v1alpha1 Application",
    "argoproj.io/v1alpha1 ApplicationSet",
    "postgresql.cnpg.io/v1 Cluster",
];
/// The size limit of a case. A denial is saved at any size.
const MAX_CASE_BYTES: usize = 40_000;

/// Returns whether the environment variable `RECORD` is set and not empty.
pub(crate) fn is_enabled() -> bool {
    std::env::var_os("RECORD").is_some_and(|value| !value.is_empty())
}

/// Saves `exchanges` as cases. A routine accepted request is saved only for the first scenario that sends it.
/// `is_scenario_object` distinguishes the scenario's objects from those of concurrent scenarios.
pub(crate) fn save_cases(
    scenario_name: &str,
    description: &str,
    settings: &Value,
    exchanges: &[AdmissionExchange],
    is_scenario_object: impl Fn(&Value) -> bool,
) {
    static SAVED_SIGNATURES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut saved_signatures = SAVED_SIGNATURES.lock().expect("the mutex is not poisoned");
    let mut files: BTreeMap<&str, BTreeMap<String, String>> = BTreeMap::new();
    for exchange in exchanges {
        let Some((sender, file)) = identify_sender(&exchange.request) else { continue };
        let request = &exchange.request;
        let expect = build_expectation(&exchange.response);
        let operation = request.get_str("/operation");
        let kind = request.get_str("/kind/kind");
        // CloudNativePG's Secrets contain private keys, which do not belong in the repository.
        if file == "cloudnative-pg" && kind == "Secret" {
            continue;
        }
        let dry_run = if request["dryRun"] == true { "-dry-run" } else { "" };
        let signature = format!("{sender}-{operation}s-{kind}{dry_run}-{}", expect.get_str("/verdict")).to_lowercase();
        let name = format!("{scenario_name}-{signature}");
        let established = json!([{"type": "Established", "status": "True"}]);
        let crds = CUSTOM_KINDS.map(|kind| build_crd(kind).with_field("status.conditions", established.clone()));
        let relevant_objects = exchange.objects.iter().filter(|object| is_relevant(object, &is_scenario_object));
        // The host's lists have no `managedFields` either.
        let cluster: Value = relevant_objects
            .map(|object| object.clone().with_metadata(json!({"managedFields": null})))
            .chain(crds)
            .collect();
        let case = json!({
            "name": name, "why": description, "source": "recorded", "request": request, "cluster": cluster, "shipped": true,
            "settings": settings, "expect": expect,
        })
        .to_string();
        let is_scenario_specific =
            expect["verdict"] != "accept" || (operation == "DELETE" && SCENARIO_SPECIFIC_KINDS.contains(&kind));
        let is_small = case.len() <= MAX_CASE_BYTES || expect["verdict"] == "deny";
        if is_small && is_reproducible(&case) && (is_scenario_specific || saved_signatures.insert(signature)) {
            files.entry(file).or_default().entry(name).or_insert(case);
        }
    }
    for (file, cases) in files {
        merge_into_file(file, cases);
    }
}

/// Returns whether `object` belongs to the scenario, is the PersistentVolume of one of its PVCs, or is a cluster Secret
/// of Argo CD.
fn is_relevant(object: &Value, is_scenario_object: &impl Fn(&Value) -> bool) -> bool {
    let is_cluster_secret = object["metadata"]["labels"]["argocd.argoproj.io/secret-type"] == "cluster";
    let is_policy_role = object["metadata"]["name"] == "ownership-guard";
    is_cluster_secret
        || is_scenario_object(&json!({"metadata": object["spec"]["claimRef"]}))
        || is_scenario_object(object) && !is_policy_role
}

/// Returns whether replaying `case` gives its expected verdict. A case has one version of each object, but the original
/// request may have read several.
fn is_reproducible(case: &str) -> bool {
    let case: crate::cases::Case = serde_json::from_str(case).expect("a case");
    match case.find_mismatch() {
        Some(mismatch) => {
            println!("not saved: {mismatch}");
            false
        }
        None => true,
    }
}

/// Returns the name of the controller that sent `request`, and its case file.
fn identify_sender(request: &Value) -> Option<(&'static str, &'static str)> {
    // A database's teardown starts with a user's request, and the operator takes no part in it.
    if request["kind"]["group"] == "postgresql.cnpg.io" && request["userInfo"]["username"] == ControlPlane::USER {
        return Some(("kubectl", "cloudnative-pg"));
    }
    let (sender, file) =
        SENDERS.into_iter().find(|(suffix, _)| request.get_str("/userInfo/username").ends_with(suffix))?;
    // Both of Flux's controllers impersonate a tenant's service account.
    let is_helm_object =
        ["/object", "/oldObject"].iter().filter_map(|pointer| request.pointer(pointer)).any(|object| {
            object["type"] == "helm.sh/release.v1"
                || object["metadata"]["labels"]["app.kubernetes.io/managed-by"] == "Helm"
        });
    Some(if sender == "flux-tenant" && is_helm_object { ("helm-tenant", "helm-controller") } else { (sender, file) })
}

/// Returns the `expect` field of a case whose AdmissionResponse is `response`.
fn build_expectation(response: &Value) -> Value {
    let parse_rule = |message: &str| Some(message.strip_prefix('[')?.split_once(']')?.0.to_owned());
    if let Some(rule) = parse_rule(response.get_str("/status/message")) {
        json!({"verdict": "deny", "rule": rule})
    } else if let Some(rule) = parse_rule(response.get_str("/warnings/0")) {
        json!({"verdict": "warn", "rule": rule})
    } else {
        json!({"verdict": "accept"})
    }
}

/// Adds `cases`, which are JSON lines by name, to the case file `file`. They replace existing cases of the same name.
fn merge_into_file(file: &str, mut cases: BTreeMap<String, String>) {
    let path = get_repository_root().join(format!("test_data/cases/{file}.jsonl"));
    for line in fs::read_to_string(&path).unwrap_or_default().lines() {
        let case: Value = serde_json::from_str(line).expect("a case");
        cases.entry(case.get_str("/name").to_owned()).or_insert_with(|| line.to_owned());
    }
    fs::write(path, cases.into_values().map(|case| case + "\n").collect::<String>()).expect("the checkout is writable");
}
