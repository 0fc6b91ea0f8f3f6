use crate::*;

fn run_scan(content: &[u8]) -> CommandOutput {
    run_plugin("scan -f dump -o json", &[("dump", content)])
}

fn build_misowned_volume(name: &str) -> Value {
    build_object(&format!("v1 PersistentVolume {name}")).with_controller("v1 Pod web")
}

fn encode_utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_dump_layout_and_encoding_gives_the_same_result() {
    let (a, b) = (build_misowned_volume("a"), build_misowned_volume("b"));
    // Compare the text output, because the JSON output includes line numbers.
    let run_scan = |content: &[u8]| run_plugin("scan -f dump", &[("dump", content)]);
    let expected = run_scan(&serialize_list(&[a.clone(), b.clone()]));
    assert!(expected.stdout.ends_with("2 findings in 2 objects: 0 deny, 2 warn.\n"));
    let untyped = |object: &Value| json!({"metadata": object["metadata"]});
    let owners = "[{apiVersion: v1, kind: Pod, name: web, uid: web, controller: true}]";
    let layouts = [
        format!("{a}\n{b:#}"),
        format!("[{a}, {b}]"),
        format!("{a}\n---\n{b}\n"),
        format!("# ü\n---\n---\n# nothing\n{a} # first\n...\n--- \nnull\n---\n{{}}\n---\n\u{feff}{b}\n---\n"),
        format!("items:\n- {a}\n- {{apiVersion: v1, kind: List, items: [{b}]}}\nkind: List\n"),
        format!(
            r#"{{"kind": "PersistentVolumeList", "apiVersion": "v1", "items": [{}, {}]}}"#,
            untyped(&a),
            untyped(&b)
        ),
        format!(
            "- &a {{apiVersion: v1, kind: PersistentVolume, metadata: &m {{name: a, ownerReferences: {owners}}}}}\n- <<: *a\n  metadata: {{name: b, <<: *m}}\n"
        ),
        format!("{{items: [{a}, {b},],}}"),
        [&a, &b].map(|item| format!("apiVersion: v1\nitems:\n- {item}\nkind: List\n")).concat(),
    ];
    for layout in layouts {
        let windows = layout.replace('\n', "\r\n");
        let with_bom = format!("\u{feff}{windows}");
        let utf16_encodings = [encode_utf16(&with_bom, u16::to_le_bytes), encode_utf16(&with_bom, u16::to_be_bytes)];
        let without_bom = run_scan(&encode_utf16(&windows, u16::to_le_bytes));
        without_bom.stderr.assert_contains("save it as UTF-8");
        for encoded in [layout.clone(), windows, with_bom].map(String::into_bytes).iter().chain(&utf16_encodings) {
            assert_eq!(run_scan(encoded), expected, "{layout}");
        }
    }
}

#[test]
fn directory_is_read_recursively() {
    let (a, b) = (build_misowned_volume("a").to_string(), build_misowned_volume("b").to_string());
    let files: [(&str, &[u8]); 6] = [
        ("all/a.json", a.as_bytes()),
        ("all/more/b.YML", b.as_bytes()),
        ("all/empty.yaml", b""),
        ("all/kustomization.yaml", b"resources: [a.json]"),
        ("all/README.md", b"# no: ["),
        ("all/.git/config.yaml", b"no: ["),
    ];
    assert_eq!(run_plugin("scan -f all -o json", &files).list_findings().len(), 2);
}

#[test]
fn parse_error_has_the_file_and_line_but_not_the_content() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\n";
    let invalid_files: [(Vec<u8>, &str); 13] = [
        (CLUSTER_DUMP.split_inclusive('\n').take(16).collect::<String>().into(), "line 2: the List has no kind"),
        (format!("{secret}data:\n  key: hunter2: x\n").into(), "line 5: "),
        (format!("{secret}data:\n  key: @hunter2\n").into(), "line 5: "),
        (format!("{secret}data:\n  key: *hunter2\n").into(), "line 5: "),
        (format!("{secret}---\nhunter2\n").into(), "line 5: expected a Kubernetes object"),
        (format!("{secret}---\napiVersion: v1\ndata: hunter2\n").into(), "line 5: the object has no kind"),
        (format!("{secret}{secret}").into(), "line 5: the document has a second kind"),
        (format!("{secret}data: {{{{ .Values.hunter2 }}}}\n").into(), "line 4: a key is a map"),
        (format!("{secret}\0{secret}").into(), "line 4: it contains a NUL byte"),
        ([secret.as_bytes(), b"# hunter2\xff\n"].concat(), "line 4: the text is neither"),
        ("\nkind: Pod\napiVersion: v1\nmetadata: {labels: [hunter2]}".into(), "line 2: the metadata cannot be read"),
        ("{\"items\": [\n{\"kind\": \"hunter2".into(), "line 2: EOF"),
        ("{\n\"items\": \"hunter2\"}".into(), "line 2: expected a Kubernetes object"),
    ];
    for (content, expected) in invalid_files {
        let output = run_scan(&content);
        assert!(output.expect_error().starts_with(&format!("dump: {expected}")), "{expected}: {}", output.stderr);
        assert!(!output.stderr.contains(CANARY), "{}", output.stderr);
    }
    assert!(run_plugin("scan -f missing.yaml", &[]).expect_error().starts_with("missing.yaml: "));
}

#[test]
fn empty_input_is_an_error_and_an_empty_list_is_not() {
    assert_eq!(
        run_plugin("check -f - --against dump", &[("dump", &serialize_list(&[]))]).expect_error(),
        "standard input: no objects found"
    );
    for empty in
        ["apiVersion: v1\nitems: []\nkind: List\n", "apiVersion: v1\nitems:\nkind: List\n", r#"{"items": null}"#]
    {
        assert_eq!(run_scan(empty.as_bytes()).list_findings(), EMPTY);
    }
}

#[test]
fn limit_errors_name_the_limit() {
    let exponential_aliases: String =
        (1..30).map(|level| format!("l{level}: &l{level} [{}]\n", format!("*l{},", level - 1).repeat(9))).collect();
    let nested_aliases: String = (1..200).map(|level| format!("l{level}: &l{level} [*l{}]\n", level - 1)).collect();
    let large = "x".repeat(17 << 20);
    for (content, expected) in [
        (format!("l0: &l0 ha\n{exponential_aliases}"), "aliases expand past their limit"),
        (format!("a: &a {}\nb: [{}]", &large[..1 << 20], "*a,".repeat(100)), "aliases expand past their limit"),
        (format!("l0: &l0 ha\n{nested_aliases}"), "the limit of 100 levels"),
        (format!("a:\n{}", "- ".repeat(100_000)), "the limit of 100 levels"),
        (format!("{{\"a\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000)), "the limit of 100 levels"),
        (format!("a: {large}"), "the limit of 16 MiB"),
        (format!("{{\"items\": [{{\"a\": \"{large}\"}}]}}"), "the limit of 16 MiB"),
    ] {
        let output = run_scan(content.as_bytes());
        assert!(output.expect_error().ends_with(expected), "{expected}: {}", output.stderr);
    }
}

#[test]
fn list_can_exceed_the_object_size_limit() {
    let items: Vec<Value> = (0..20)
        .map(|index| build_misowned_volume(&format!("v{index}")).with_field("spec", "x".repeat(1 << 20)))
        .collect();
    let yaml: String = items.iter().map(|item| format!("- {item}\n")).collect();
    for content in [serialize_list(&items), format!("items:\n{yaml}").into()] {
        assert_eq!(run_scan(&content).list_findings().len(), 20);
    }
}
