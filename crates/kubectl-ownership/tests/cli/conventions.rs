//! Command-line conventions: exit codes, output formats, kubeconfig errors and shell completion.

use crate::*;

#[test]
fn fail_on_deny_ignores_warnings() {
    let code = |flags: &str| run_plugin(&format!("scan -f - {flags}"), &[("-", CLUSTER_DUMP.as_bytes())]).code;
    assert_eq!(
        [code("-n shop"), code("-n shop --fail-on deny"), code("--fail-on deny"), code("--fail-on")],
        [1, 0, 1, 2]
    );
}

#[test]
fn json_finding_includes_its_object_owners_and_file() {
    let printed = run_plugin("scan -f - -n shop -o json", &[("-", CLUSTER_DUMP.as_bytes())]).parse_json();
    let finding = json!({
        "rule": "helm-markers-missing",
        "action": "warn",
        "object": "ServiceAccount shop/sampler-alloy",
        "message": printed["findings"][0]["message"].expect_str(),
        "fix": "kubectl annotate serviceaccount/sampler-alloy -n shop --overwrite meta.helm.sh/release-name=sampler meta.helm.sh/release-namespace=shop",
        "waysOut": [{"advice": printed["findings"][0]["waysOut"][0]["advice"].expect_str(), "command": printed["findings"][0]["fix"]}],
        "group": "", "kind": "ServiceAccount", "namespace": "shop", "name": "sampler-alloy",
        "owners": ["controller:Alloy.collectors.grafana.com/sampler"],
        "file": "standard input",
        "line": printed["findings"][0]["line"].as_u64().unwrap(),
    });
    let document = CLUSTER_DUMP.lines().skip(finding["line"].as_u64().unwrap() as usize - 1).take(2);
    document.collect::<String>().assert_contains("kind: ServiceAccount");
    assert_eq!(printed, json!({"findings": [finding]}));
}

#[test]
fn fix_that_requires_a_choice_is_printed_as_a_comment() {
    let contested = build_web_service().with_helm_owner("one").with_label("applyset.kubernetes.io/part-of", "set");
    let printed = run_plugin("scan -f - -o json", &[("-", &serialize_list(&[contested]))]).parse_json();
    let lines: Vec<&str> = printed["findings"][0]["fix"].expect_str().lines().collect();
    assert_eq!(lines.len(), 2);
    assert!(lines.iter().all(|line| line.starts_with("# To make ") && line.contains(": kubectl patch ")));
}

#[cfg(unix)]
#[test]
fn special_characters_in_names_are_quoted_and_control_characters_removed() {
    let name = "it's $(echo x);\u{1b}[2J\u{9b}\u{202e}\n";
    let volume = build_object("v1 PersistentVolume x").with_field("metadata.name", name).with_controller("v1 Pod web");
    let dump = serialize_list(&[
        volume,
        build_web_service().with_helm_owner(name).with_controller(&format!("v1 {} x", "A\u{7}")),
    ]);
    for arguments in [
        "scan -f -",
        "map -f -",
        "map -f - -o html",
        "scan -f - -o sarif",
        "scan -f - -o json",
        "explain svc/web --against -",
        "scan -f \u{1b}[2J",
        "scan --\u{9b}2J",
    ] {
        let output = run_plugin(arguments, &[("-", &dump)]);
        let printed = output.stdout + &output.stderr;
        assert!(
            printed.len() > 20
                && printed
                    .chars()
                    .all(|character| character == '\n' || !(character.is_control() || character == '\u{202e}')),
            "{printed:?}"
        );
    }
    let printed = run_plugin("scan -f - -o json", &[("-", &dump)]).parse_json();
    let script = format!("kubectl() {{ printf %s \"$2\"; }}; {}", printed["findings"][0]["fix"].expect_str());
    let echoed = Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
    assert_eq!(String::from_utf8(echoed).unwrap(), "persistentvolume/it's $(echo x);[2J");
}

#[test]
fn invalid_kubeconfig_error_does_not_include_the_token() {
    assert!(run_plugin("scan", &[]).expect_error().starts_with("no cluster is configured"));
    assert_eq!(run_plugin("scan --context shop", &[]).expect_error(), "the kubeconfig has no context shop");
    let output =
        run_plugin("scan --kubeconfig config", &[("config", b"users:\n- name: me\n  user: {token: hunter2\n")]);
    assert!(output.expect_error().starts_with("config: ") && !output.stderr.contains(CANARY), "{}", output.stderr);
}

#[test]
fn completion_script_is_generated_for_each_shell() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(run_plugin(&format!("completion {shell}"), &[]).stdout.contains("all-namespaces"), "{shell}");
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_the_options_of_a_subcommand() {
    let completion_call =
        "COMP_WORDS=(kubectl-ownership scan --all); COMP_CWORD=2; _kubectl__ownership kubectl-ownership --all scan";
    let script = format!("{}\n{completion_call}; echo ${{COMPREPLY[@]}}", run_plugin("completion bash", &[]).stdout);
    assert_eq!(Command::new("bash").args(["-c", &script]).output().unwrap().stdout, b"--all-namespaces\n");
}

#[cfg(unix)]
#[test]
fn kubectl_completion_works_through_a_symlink() {
    let directory = tempfile::tempdir().unwrap();
    let link = directory.path().join("kubectl_complete-ownership");
    std::os::unix::fs::symlink(PLUGIN_PATH, &link).unwrap();
    let complete = |words: &[&str]| {
        String::from_utf8(build_isolated_command(&link, directory.path()).args(words).output().unwrap().stdout).unwrap()
    };
    assert_eq!(complete(&["ch"]), "check\n:4\n");
    assert_eq!(complete(&["check", "--re"]), "--render\n--release\n--request-timeout\n:4\n");
    assert_eq!(complete(&["scan", "-o", ""]), "text\njson\nsarif\nhtml\nmarkdown\n:4\n");
    assert_eq!(complete(&["scan", "-f", ""]), ":0\n");
}
