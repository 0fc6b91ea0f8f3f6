use crate::*;

const BASE_ARGUMENTS: &str = "manifests --module example.invalid/guard:v1";

#[test]
fn yaml_and_json_output_are_equal_and_need_no_cluster() {
    let files: [(&str, &[u8]); 2] = [
        ("s.yaml", b"\xef\xbb\xbffrozenFields:\r\n- {kind: ConfigMap, paths: [data]}\r\n"),
        (
            "l.yaml",
            b"- {apiVersion: acme.io/v1, kind: Cactus, resource: cacti}\n- {apiVersion: acme.io/v1, kind: Proxy}",
        ),
    ];
    let flags = "--settings s.yaml --lookups l.yaml --mode monitor -n policies --image server:v2 --no-secrets";
    let [yaml, json] =
        ["text", "json"].map(|format| run_plugin(&format!("{BASE_ARGUMENTS} {flags} -o {format}"), &files));
    assert_eq!((yaml.code, &*yaml.stderr), (0, ""));
    let objects: Vec<Value> = serde_saphyr::from_multiple(&yaml.stdout).unwrap();
    assert_eq!(json!(objects), serde_json::from_str::<Value>(&json.stdout).unwrap()["items"]);

    let [role, account, _, flow_schema, server, policy] = &objects[..] else { panic!("{objects:?}") };
    role.to_string().assert_contains(r#"["cacti","proxies"]"#);
    let mut core_rules = role["rules"].expect_items().filter(|rule| rule["apiGroups"][0] == "");
    assert!(core_rules.all(|rule| !rule.to_string().contains("secrets")));
    assert_eq!(account["metadata"]["namespace"], "policies");
    assert_eq!(flow_schema["spec"]["rules"][0]["subjects"][0]["serviceAccount"]["namespace"], "policies");
    assert_eq!(server["spec"]["image"], "server:v2");
    assert_eq!(policy["spec"]["module"], "registry://example.invalid/guard:v1");
    assert_eq!(policy["spec"]["mode"], "monitor");
    policy["spec"]["matchConditions"][0]["expression"].expect_str().assert_contains(r#"object[?"data"]"#);
}

#[test]
fn chart_values_contain_only_the_selected_options() {
    let values: Value =
        serde_saphyr::from_str(&run_plugin(&format!("{BASE_ARGUMENTS} --chart-values"), &[]).stdout).unwrap();
    assert_eq!(Vec::from_iter(values.as_object().unwrap().keys()), ["exactConditions", "module"]);
}

#[test]
fn invalid_arguments_print_no_manifest() {
    for (arguments, file, expected) in [
        ("manifests", "", "--module"),
        ("manifests --module guard", "", "expected an address"),
        (&format!("{BASE_ARGUMENTS} --settings f"), "rules: {takeovr: warn}", "takeover"),
        (&format!("{BASE_ARGUMENTS} --lookups f"), "[{apiVersion: v1, knd: Pod}]", "f: expected a list"),
        (&format!("{BASE_ARGUMENTS} --lookups f"), "[{apiVersion: '*/v1', kind: Pod}]", "exact names"),
        (&format!("{BASE_ARGUMENTS} --from-cluster"), "", "no cluster is configured"),
    ] {
        let output = run_plugin(arguments, &[("f", file.as_bytes())]);
        assert!(
            output.code == 2 && output.stdout.is_empty() && output.stderr.contains(expected),
            "{arguments}: {output:?}"
        );
    }
}
