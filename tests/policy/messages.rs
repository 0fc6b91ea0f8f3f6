use serde_json::json;
use testkit::cases;

use crate::support::*;
use crate::unconfirmed_delete::{build_long_lived_pvc, set_default_date};

#[test]
fn denial_names_the_object_both_owners_and_the_remediation() {
    let deployment = |release| build_object("apps/v1 Deployment").with_helm_owner(release);
    let write = build_update(deployment("one"), deployment("two"));
    let release_manifest = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}";
    let outcome = write.clone().with_cluster([build_release_secret("one", 1, "deployed", release_manifest)]).evaluate();
    assert_eq!(
        outcome.response["message"],
        "[takeover] Deployment shop/web belongs to Helm release shop/one; this update transfers it to Helm release shop/two.\n\
         To transfer Deployment shop/web to helm:shop/two: kubectl annotate deployment.apps/web -n shop --overwrite \
         ownership-guard/hand-over='helm:shop/one -> helm:shop/two'\n"
    );
    assert_eq!(
        outcome.warnings()[0],
        "[takeover] Not allowed: Deployment shop/web is transferred from helm:shop/one to helm:shop/two"
    );
    outcome.get_audit_annotation("denied").assert_contains("kubectl annotate deployment.apps/web");
    assert!(
        write.evaluate().message().contains("Do not uninstall Helm release shop/two"),
        "without lookups, no other rule blocks that uninstall"
    );
}

#[test]
fn warning_includes_the_remediation() {
    let write = build_takeover_case().with_settings(json!({"rules": {"takeover": "warn"}}));
    assert_eq!(
        write.evaluate().warnings()[1],
        "[takeover] To transfer it to helm:shop/two, annotate it: ownership-guard/hand-over='helm:shop/one -> helm:shop/two'"
    );
}

#[test]
fn denial_of_a_gitops_object_includes_the_manifest_annotation() {
    let line = r#"Or, in Git, annotate ConfigMap shop/web: ownership-guard/hand-over: "helm:shop/one -> argocd:app""#;
    assert!(
        build_update(
            build_config_map().with_helm_owner("one"),
            build_config_map().with_helm_owner("one").with_argocd_owner("app")
        )
        .evaluate()
        .message()
        .ends_with(line)
    );
}

#[test]
fn warnings_are_complete_and_within_the_api_server_limit() {
    for case in cases::load_all() {
        let outcome = case.evaluate();
        let reports_denial = outcome.warnings().first().is_none_or(|first| first.contains("] Not allowed: "));
        assert!(outcome.warnings().is_empty() || outcome.is_denied() == reports_denial, "{:?}", outcome.warnings());
        // Once the warnings of a request exceed 4096 characters, the API server truncates each to 256.
        let is_truncated = outcome.warnings().concat().chars().count() > 4096;
        for warning in outcome.warnings() {
            assert!((!is_truncated || warning.chars().count() <= 256) && !warning.ends_with(['…', ' ']), "{warning}");
        }
    }
}

#[test]
fn denial_is_not_repeated_as_warnings_in_protect_mode() {
    let warnings = |spec: serde_json::Value| {
        let policy = build_object("policies.kubewarden.io/v1 ClusterAdmissionPolicy ownership-guard");
        let cluster = [policy.with_spec(spec), build_web_release_secret("one", 1, "deployed")];
        build_takeover_case().with_cluster(cluster).evaluate().warnings().len()
    };
    assert_eq!(warnings(json!({"mode": "protect"})), 0);
    assert_eq!(warnings(json!({"mode": "monitor"})), 2);
    // The settings differ, so the request is evaluated by another instance, which may be in monitor mode.
    assert_eq!(warnings(json!({"mode": "protect", "settings": {"longLivedDays": 7}})), 2);
}

#[test]
fn no_command_is_offered_for_an_object_that_will_not_exist() {
    let orphan = build_config_map().with_owner_references(&[build_owner_reference("v1", "Service", "a")]);
    assert!(!build_create(orphan.clone()).with_cluster([]).evaluate().response.to_string().contains("kubectl"));
    let unnamed = orphan.with_metadata(json!({"name": null, "generateName": "job-"}));
    let warned =
        build_create(unnamed).with_cluster([]).with_settings(json!({"rules": {"owner-not-found": "warn"}})).evaluate();
    assert_eq!(
        warned.get_audit_annotation("warned"),
        "[owner-not-found] ConfigMap shop/job-* has no existing owner: Service/a"
    );
}

#[test]
fn untrusted_text_is_truncated_sanitized_and_never_matches_flux_immutable_errors() {
    let untrusted_texts = [
        "\u{1b}[2J\nx",
        "it is immutable",
        "immutable field",
        "is\u{7} immutable",
        "'; rm -rf / #",
        &"x".repeat(100_000),
    ];
    for text in untrusted_texts {
        let named = |release| build_config_map().with_name(text).with_helm_owner(release);
        let write = build_update(named("one"), named(text));
        let outcome = write.evaluate();
        let output = [outcome.message(), &outcome.warnings().concat(), outcome.get_audit_annotation("denied")].concat();
        assert!(
            output.len() < 4000 && !output.contains("is immutable") && !output.contains("immutable field"),
            "{output}"
        );
        assert!(!output.chars().any(|character| character.is_control() && character != '\n'));
        assert_eq!(outcome.message().lines().count(), 3);
        write.with_hand_over(&outcome.list_hand_over_values()[0]).assert_verdict("accept");
    }
}

#[test]
fn printed_command_is_quoted_for_the_shell() {
    let (name, release) = ("a b'$(echo x); is immutable", "it's `one`");
    let role = |release| build_object("rbac.authorization.k8s.io/v1 Role").with_name(name).with_helm_owner(release);
    let outcome = build_update(role(release), role("two")).evaluate();
    let command = outcome.message().split_once(" to helm:shop/two: kubectl").unwrap().1;
    let words =
        std::process::Command::new("sh").arg("-c").arg(format!("printf '%s\\n' {command}")).output().unwrap().stdout;
    let expected = format!(
        "annotate\nrole.rbac.authorization.k8s.io/{name}\n-n\nshop\n--overwrite\n{HAND_OVER}=helm:shop/{release} -> helm:shop/two\n"
    );
    assert_eq!(String::from_utf8(words).unwrap(), expected);
}

/// Words and phrases that no message uses, because Kubernetes, Helm or Flux has a term for each.
#[rustfmt::skip]
const WITHDRAWN_PHRASES: &[&str] = &[
    "if intended", "claim", "claims", "takes", "would take", "take along", "goes", "going", "go with", "spared", "stays",
    "survives", "holds", "held", "refuses", "refused", "judges", "judged", "unjudged", "record", "records", "markers", "doubt",
    "way out", "ways out", "folder", "mend", "afresh", "anew", "for good", "other owner", "other owners", "both list",
    "on its manifest",
];

#[test]
fn no_message_contains_a_withdrawn_phrase() {
    let mut failures = std::collections::BTreeSet::new();
    for case in cases::load_all() {
        let outcome = case.evaluate();
        let mut texts = vec![outcome.message().to_owned(), outcome.warnings().join("\n")];
        texts.extend(outcome.response.get("audit_annotations").map(ToString::to_string));
        // The name of an object has a slash or a hyphen, so it equals no phrase.
        let text = texts.join("\n").to_lowercase();
        let words = text.split_whitespace().map(|word| word.trim_matches(['.', ',', ':', ';', '(', ')', '"']));
        let padded_text = format!(" {} ", Vec::from_iter(words).join(" "));
        for phrase in WITHDRAWN_PHRASES.iter().filter(|phrase| padded_text.contains(&format!(" {phrase} "))) {
            failures.insert(format!("{} has {phrase:?}: {text}", case.name));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn every_hand_over_command_is_labelled_with_its_effect() {
    let mut consent_count = 0;
    for case in cases::load_all() {
        let outcome = case.evaluate();
        for line in outcome.message().lines().filter(|line| line.contains(&format!(" {HAND_OVER}="))) {
            let (label, command) = line.split_once(": ").unwrap();
            // A command retains the existing entries, so only the last one is known to be new.
            let is_delete = command.rsplit(" -> ").next().unwrap().starts_with("deleted until ");
            assert!(label.starts_with("To ") && !label.starts_with("To keep"), "{}: {line}", case.name);
            assert!(!is_delete || label.starts_with("To permanently delete "), "{}: {line}", case.name);
            consent_count += usize::from(is_delete);
        }
    }
    assert!(consent_count > 100, "{consent_count}");
}

#[test]
fn consent_is_never_suggested_for_the_manifest_of_the_deleted_object() {
    let mut checked_count = 0;
    for case in cases::load_all().into_iter().filter(|case| case.request["operation"] == "DELETE") {
        let deleted = &case.request["oldObject"];
        let [kind, namespace, name] =
            ["/kind", "/metadata/namespace", "/metadata/name"].map(|path| deleted.get_str(path));
        let deleted_title = format!("{kind} {}: ", format!("{namespace}/{name}").trim_start_matches('/'));
        let outcome = case.evaluate();
        for line in outcome.message().lines().filter(|line| line.contains("-> deleted until ")) {
            let Some(target) = line.strip_prefix("Or, in Git, annotate ") else { continue };
            assert!(!target.starts_with(&deleted_title), "{}: {line}", case.name);
            checked_count += 1;
        }
    }
    assert!(checked_count > 20, "{checked_count}");
}

#[test]
fn denial_of_a_cascade_names_the_lost_pvc_and_its_size() {
    let web = build_kustomization("web", &["shop_data__PersistentVolumeClaim"]).with_kustomization_owner("apps");
    let requested = build_long_lived_pvc("data")
        .with_kustomization_owner("web")
        .with_field("spec.resources.requests.storage", "8Gi");
    let provisioned = requested.clone().with_field("status.capacity.storage", "10Gi");
    for (pvc, size) in [(requested, "8Gi"), (provisioned, "10Gi")] {
        let cluster = [build_kustomization("apps", &[]), web.clone(), pvc];
        let outcome = set_default_date(build_delete(web.clone())).with_user(FLUX).with_cluster(cluster).evaluate();
        let description = format!(
            "[data-loss] Kustomization flux/apps deletes Kustomization flux/web, which also deletes \
             PersistentVolumeClaim shop/data and destroys its {size} volume.\n"
        );
        outcome
            .message()
            .assert_contains(&description)
            .assert_contains("\nTo permanently delete PVC shop/data: kubectl annotate ");
    }
}

#[test]
fn unlisted_findings_are_counted_and_the_first_is_described() {
    let keys = Vec::from_iter((10..40).map(|index| format!("key{index}")));
    let config_map = |value: &str| {
        keys.iter().fold(build_config_map(), |object, key| object.with_field(&format!("data.{key}"), value))
    };
    let paths = Vec::from_iter(keys.iter().map(|key| format!("data.{key}")));
    let outcome = build_update(config_map("a"), config_map("b"))
        .with_settings(json!({"frozenFields": [{"kind": "ConfigMap", "paths": paths}]}))
        .evaluate();
    let listed_count = outcome.message().lines().filter(|line| line.starts_with("[frozen-field]")).count();
    let expected = format!(
        "And {} more findings, such as: ConfigMap shop/web changes the frozen {}",
        paths.len() - listed_count,
        paths[listed_count]
    );
    outcome.message().assert_contains(&format!("\n{expected}. Rules: [frozen-field]."));
    assert_eq!(outcome.warnings().last().unwrap(), &format!("[frozen-field] {expected}"));
}

#[test]
fn gitops_move_does_not_assert_that_both_owners_list_the_object() {
    let owned = |owner| build_config_map().with_kustomization_owner(owner);
    let outcome =
        build_update(owned("a"), owned("b")).with_settings(json!({"rules": {"gitops-move": "deny"}})).evaluate();
    outcome.message().assert_contains(
        "transfers it to Flux Kustomization flux/b. If the old owner's manifests still contain it, the two overwrite each other.",
    );
}
