//! Updates that `destructive-update` and `frozen-field` deny, under Flux and Argo CD.

use base64::prelude::{BASE64_STANDARD, Engine};
use testkit::objects::{HAND_OVER, JsonAccess, build_resource, list_findings};

use crate::argo_lifecycle::deploy_applications;
use crate::*;

const RELEASE: &str = "HelmRelease/shop";
const APPLICATION: &str = "Application/shop";
const ENCRYPTION_KEY: &str = "ENCRYPTION_KEY";

/// Returns the decoded value of `key` in the live Secret `shop-db`.
fn get_secret_value(cluster: &GitOpsScenario, key: &str) -> String {
    let encoded = cluster.get_json("secret/shop-db")["data"][key].take();
    String::from_utf8(BASE64_STANDARD.decode(encoded.expect_str()).expect("base64")).expect("UTF-8")
}

/// Asserts that `text` contains `value` neither in plain text nor in base64.
#[track_caller]
fn assert_value_is_absent(text: &str, value: &str) {
    assert!(!text.contains(value) && !text.contains(&BASE64_STANDARD.encode(value)), "{value:?} is in:\n{text}");
}

/// Returns the `version` and `status` labels of each release Secret, such as `1 deployed`.
fn list_revisions(cluster: &GitOpsScenario) -> Vec<String> {
    let mut revisions = Vec::new();
    for secret in cluster.get_json("secrets -l owner=helm")["items"].expect_items() {
        let labels = &secret["metadata"]["labels"];
        revisions.push(format!("{} {}", labels.get_str("/version"), labels.get_str("/status")));
    }
    revisions
}

/// Returns the line of `message` that has the hand-over annotation for a manifest.
#[track_caller]
fn find_annotation_line(message: &str) -> &str {
    let line = message.lines().find(|line| line.contains(&format!("{HAND_OVER}: ")));
    line.unwrap_or_else(|| panic!("no annotation in {message}"))
}

/// Builds the HelmRelease `shop` at chart `version`. The chart generates a database password in every render.
/// `strategy` is the remediation of a failed upgrade, which a denial must not trigger.
fn build_database_release(version: &str, strategy: &str) -> Value {
    build_flux_helm_release("shop").with_spec(json!({
        "chart": {"spec": {"version": version}},
        "values": {"claims": ["data"], "secret": {"key": "password"}},
        "upgrade": {"remediation": {"strategy": strategy, "retries": 1, "remediateLastFailure": true}},
    }))
}

/// Installs the chart 1.0.0, commits 2.0.0, and asserts that the upgrade is denied before it changes anything. Returns
/// the status message and the password.
fn assert_password_regeneration_is_denied(cluster: &GitOpsScenario, strategy: &str) -> (String, String) {
    cluster.write_manifests("root", &[build_database_release("1.0.0", strategy)]).bootstrap_flux();
    let pvc = cluster.track_object("pvc/shop-data");
    let secret = cluster.get_json("secret/shop-db");
    let password = get_secret_value(cluster, "password");

    cluster.write_manifests("root", &[build_database_release("2.0.0", strategy)]).push_commit();
    // `check` cannot distinguish this chart from one that keeps its password with `lookup`.
    assert_eq!(list_findings(&cluster.get_check_report()), [""; 0]);
    cluster.abandon_prediction();
    let message = cluster.wait_for_denial(RELEASE, "destructive-update", &pvc).unwrap();
    message.assert_contains("data.password").assert_contains(&format!("Secret {}/shop-db", cluster.name));

    // A remediation would run before the controller's next attempt.
    wait_until("helm-controller has retried the upgrade", || count_denied_upgrades(cluster) >= 2);
    assert_eq!(list_revisions(cluster), ["1 deployed"]);
    assert_eq!(cluster.get_json("secret/shop-db"), secret);
    assert_eq!(cluster.get_json("configmap/shop")["data"]["version"], "1.0.0");
    assert!(pvc.is_intact());
    assert_value_is_absent(&cluster.get_json("helmrelease/shop").to_string(), &password);
    assert_value_is_absent(&cluster.get_json("events").to_string(), &password);
    (message, password)
}

/// Returns how often the policy denied the creation of the release Secret of revision 2.
fn count_denied_upgrades(cluster: &GitOpsScenario) -> usize {
    let mut events = cluster.environment.cluster.list_audit_events();
    events.retain(|event| event.namespace == cluster.name && event.name == "sh.helm.release.v1.shop.v2");
    events.iter().filter(|event| event.verb == "create" && event.annotations.contains_key("denied")).count()
}

#[test]
fn flux_upgrade_passes_once_the_password_is_a_value() {
    let cluster = set_up_retaining(
        "fx-password-value",
        "A chart regenerates its database password in an upgrade, and a commit passes the old one with valuesFrom.",
    );
    let (_, password) = assert_password_regeneration_is_denied(&cluster, "uninstall");
    let reference = json!({"kind": "Secret", "name": "shop-db", "valuesKey": "password", "targetPath": "secret.value"});
    let release = build_database_release("2.0.0", "uninstall").with_spec(json!({"valuesFrom": [reference]}));
    cluster.write_manifests("root", &[release]).push_commit().wait_until_reconciled();
    assert_eq!(list_revisions(&cluster), ["1 superseded", "2 deployed"]);
    assert_eq!(get_secret_value(&cluster, "password"), password);
    assert_eq!(cluster.get_json("configmap/shop")["data"]["version"], "2.0.0");
}

#[test]
fn flux_regenerates_a_password_with_consent() {
    let cluster = set_up_consenting(
        "fx-password-consent",
        "A chart regenerates its database password in an upgrade, and a commit consents on the HelmRelease.",
    );
    let (message, password) = assert_password_regeneration_is_denied(&cluster, "rollback");
    let annotation_line = find_annotation_line(&message);
    annotation_line
        .assert_contains("HelmRelease fx-password-consent/shop")
        .assert_contains("Secret/fx-password-consent/shop-db -> changed until ");
    let release = add_consent(build_database_release("2.0.0", "rollback"), annotation_line);
    cluster.write_manifests("root", &[release]).push_commit().wait_until_reconciled();
    assert_eq!(list_revisions(&cluster), ["1 superseded", "2 deployed"]);
    assert_ne!(get_secret_value(&cluster, "password"), password);
}

#[test]
fn frozen_field_stops_helm_controller_at_the_release_secret() {
    let settings = json!({"frozenFields": [{"kind": "ConfigMap", "paths": ["data.version"]}]});
    let environment = GitOpsCluster::start_guarded_with_settings(settings).with_flux();
    let cluster = GitOpsScenario::new(
        &environment,
        "fx-frozen",
        ScenarioVariant::Consent,
        "A HelmRelease's new chart version changes a frozen field of a ConfigMap.",
    );
    let build_release =
        |version: &str| build_flux_helm_release("shop").with_spec(json!({"chart": {"spec": {"version": version}}}));
    cluster.write_manifests("root", &[build_release("1.0.0")]).bootstrap_flux();
    let config_map = cluster.track_object("configmap/shop");
    let pod_template = cluster.get_json("deployment/shop")["spec"]["template"].take();

    cluster.write_manifests("root", &[build_release("2.0.0")]).push_commit();
    let message = cluster.wait_for_denial(RELEASE, "frozen-field", &config_map).unwrap();
    message.assert_contains("ConfigMap fx-frozen/shop has data.version frozen");
    assert_eq!(list_revisions(&cluster), ["1 deployed"]);
    assert_eq!(cluster.get_json("deployment/shop")["spec"]["template"], pod_template);

    cluster.run_hand_over(&message);
    cluster.wait_until_reconciled();
    assert_eq!(list_revisions(&cluster), ["1 superseded", "2 deployed"]);
    assert_eq!(cluster.get_json("configmap/shop")["data"]["version"], "2.0.0");
}

/// Waits until the Application reports the denial of a new encryption key, and asserts that the Secret still has
/// `old_key`. Returns the line with the consent for the Secret's own manifest.
fn wait_for_encryption_key_denial(cluster: &GitOpsScenario, old_key: &str) -> String {
    let secret = cluster.track_object("secret/shop-db");
    let message = cluster.wait_for_denial(APPLICATION, "destructive-update", &secret).unwrap();
    message.assert_contains(ENCRYPTION_KEY);
    assert_eq!(get_secret_value(cluster, ENCRYPTION_KEY), old_key);
    assert_value_is_absent(&cluster.get_json("application/$NAME-shop -n argocd").to_string(), old_key);
    let annotation_line = find_annotation_line(&message);
    annotation_line
        .assert_contains(&format!("Secret {}/shop-db", cluster.name))
        .assert_contains(&format!("Secret/{}/shop-db -> changed until ", cluster.name));
    annotation_line.to_owned()
}

/// Replaces the encryption key in a Secret's manifest, and then commits the printed consent to that manifest.
fn replace_encryption_key(cluster: &GitOpsScenario, sync_options: &[&str]) {
    const OLD_KEY: &str = "made-up-old-key";
    const NEW_KEY: &str = "made-up-new-key";
    let build_secret = |key: &str| {
        build_resource("v1 Secret $NAME/shop-db")
            .with_patch(json!({"data": {ENCRYPTION_KEY: BASE64_STANDARD.encode(key)}}))
    };
    let application =
        build_argo_application("shop", "shop").with_spec(json!({"syncPolicy": {"syncOptions": sync_options}}));
    deploy_applications(cluster.write_manifests("shop", &[build_secret(OLD_KEY)]), &[application]);

    cluster.write_manifests("shop", &[build_secret(NEW_KEY)]).push_commit();
    let annotation_line = wait_for_encryption_key_denial(cluster, OLD_KEY);
    assert_value_is_absent(&cluster.get_json("application/$NAME-shop -n argocd").to_string(), NEW_KEY);

    let secret = add_consent(build_secret(NEW_KEY), &annotation_line);
    cluster.write_manifests("shop", &[secret]).push_commit().wait_until_reconciled();
    assert_eq!(get_secret_value(cluster, ENCRYPTION_KEY), NEW_KEY);
}

#[test]
fn argo_with_client_side_apply_replaces_an_encryption_key_with_consent() {
    let cluster = set_up_consenting(
        "ar-key-client",
        "A commit replaces an encryption key under client-side apply, and the next one consents on the Secret.",
    );
    replace_encryption_key(&cluster, &[]);
}

#[test]
fn argo_with_server_side_apply_replaces_an_encryption_key_with_consent() {
    let cluster = set_up_consenting(
        "ar-key-server",
        "A commit replaces an encryption key under server-side apply, and the next one consents on the Secret.",
    );
    replace_encryption_key(&cluster, &["ServerSideApply=true"]);
}

/// Argo CD renders the chart again for each commit, so a commit that only changes the chart's version replaces the key.
#[test]
fn argo_regenerates_a_chart_encryption_key_with_consent() {
    let cluster = set_up_consenting(
        "ar-key-chart",
        "A chart regenerates its encryption key under server-side apply, and a commit consents in the chart's values.",
    );
    let helm = json!({"releaseName": "shop", "valuesObject": {"claims": ["data"], "secret": {"key": ENCRYPTION_KEY}}});
    let application = build_argo_application("shop", "chart")
        .with_spec(json!({"source": {"helm": helm}, "syncPolicy": {"syncOptions": ["ServerSideApply=true"]}}));
    deploy_applications(cluster.write_chart("chart"), &[application]);
    let old_key = get_secret_value(&cluster, ENCRYPTION_KEY);

    cluster.run_checked("sed -i 's/^version: .*/version: 2.0.0/' forge/git/$NAME/chart/Chart.yaml");
    cluster.push_commit();
    let annotation_line = wait_for_encryption_key_denial(&cluster, &old_key);

    let annotations = &add_consent(json!({}), &annotation_line)["metadata"]["annotations"];
    cluster.run_checked(&format!(
        "sed -i 's|annotations: {{}}|annotations: {annotations}|' forge/git/$NAME/chart/values.yaml"
    ));
    cluster.push_commit().wait_until_reconciled();
    assert_ne!(get_secret_value(&cluster, ENCRYPTION_KEY), old_key);
    assert_eq!(cluster.get_json("configmap/shop")["data"]["version"], "2.0.0");
}
