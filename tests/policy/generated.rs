//! Checks the files that are generated from the rules' declarations. `make generated` rewrites them.

use std::collections::BTreeSet;

use ownership_guard::Settings;
use ownership_guard::rules::{Rule, list_all_reads};
use serde_json::Value;
use testkit::cases;

use crate::docs::render_examples;
use crate::support::*;

/// Returns `text` with `replacement` between `before` and the next `after`. An empty `after` means the end of `text`.
fn replace_between(text: &str, before: &str, replacement: &str, after: &str) -> String {
    let (start, rest) = text.split_once(before).unwrap_or_else(|| panic!("no {before:?}"));
    let end = if after.is_empty() { "" } else { &rest[rest.find(after).unwrap()..] };
    [start, before, replacement, end].concat()
}

/// The parts of a rule's module doc comment.
struct RuleDoc {
    fires_when: String,
    needs_lookups: String,
    section: String,
}

fn parse_rule_doc(rule: Rule) -> RuleDoc {
    let source = read_project_file(rule.source_file());
    let lines =
        source.lines().map_while(|line| line.strip_prefix("//!")).map(|line| line.strip_prefix(' ').unwrap_or(line));
    let text = lines.collect::<Vec<_>>().join("\n");
    let mut paragraphs = text.split("\n\n");
    let mut read_sentence = |start: &str| {
        let rest = paragraphs.next().and_then(|paragraph| paragraph.strip_prefix(start)?.strip_suffix('.'));
        rest.unwrap_or_else(|| panic!("{} lacks the paragraph {start:?}", rule.source_file())).replace('\n', " ")
    };
    let (fires_when, needs_lookups) = (read_sentence("Fires when "), read_sentence("Needs lookups: "));
    let expand_example = |paragraph: &str| match paragraph.strip_prefix("Example: ") {
        Some(case) => format!("```text case={case}\n```"),
        None => paragraph.to_owned(),
    };
    RuleDoc { fires_when, needs_lookups, section: paragraphs.map(expand_example).collect::<Vec<_>>().join("\n\n") }
}

#[test]
fn rules_page_is_current() {
    let (mut table, mut sections) = (String::new(), String::new());
    for rule in Rule::all() {
        let (id, RuleDoc { fires_when, needs_lookups, section }) = (rule.id(), parse_rule_doc(rule));
        let section = render_examples(&section);
        assert!(section.contains("**Remediation.**"), "{id}");
        assert!(section.contains(&format!("\n[{id}] ")) || rule == Rule::KindUnserved, "{id} shows no denial");
        table += &format!("| [`{id}`](#{id}) | {} | {fires_when} | {needs_lookups} |\n", rule.default_action().name());
        sections += &format!("\n## {id}\n\n{section}\n");
    }
    let page = replace_between(&read_project_file("docs/rules.md"), "|---|---|---|---|\n", table.trim_end(), "\n\n");
    let page = replace_between(
        &page,
        "<!-- From here on, each section is the doc comment of its file in src/rules/. -->\n",
        &sections,
        "",
    );
    assert_file_is_current("docs/rules.md", &page);
}

#[test]
fn settings_schema_is_current() {
    assert_file_is_current("settings.schema.json", &format!("{:#}\n", crate::schema::generate_settings_schema()));
}

/// Appends to `rows` a table row for each key under `schema` that has a description.
fn collect_key_rows(schema: &Value, path: &str, rows: &mut Vec<String>) {
    for (key, inner) in schema["properties"].as_object().into_iter().flatten().filter(|(key, _)| *key != "enabled") {
        let path = format!("{path}{key}");
        if let Some(description) = inner["description"].as_str() {
            let row = format!("| `{path}` | {} |", description.replace('\n', " "));
            if !rows.contains(&row) {
                rows.push(row);
            }
        }
        collect_key_rows(inner, &format!("{path}."), rows);
    }
    let forms = ["anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array()).flatten();
    for form in forms.chain(schema.get("items")) {
        collect_key_rows(form, path, rows);
    }
}

#[test]
fn keys_page_is_current() {
    let (schema, mut sections) = (crate::schema::generate_settings_schema(), String::new());
    for list in ["dataKinds", "frozenFields", "owners", "releaseKinds", "soften", "targets"] {
        let mut rows = Vec::new();
        collect_key_rows(&schema["properties"][list], "", &mut rows);
        sections += &format!("\n## {list}\n\n| key | meaning |\n|---|---|\n{}\n", rows.join("\n"));
    }
    let before = "<!-- From here on, each row is a doc comment in src/definitions/. -->\n";
    assert_file_is_current("docs/keys.md", &replace_between(&read_project_file("docs/keys.md"), before, &sections, ""));
}

#[test]
fn questions_ui_rules_are_current() {
    let format_question = |rule: Rule| {
        let (id, default) = (rule.id(), rule.default_action().name());
        let tooltip = Value::from(format!("Fires when {}.", parse_rule_doc(rule).fires_when));
        format!(
            "  - variable: rules.{id}\n    label: {id}\n    group: Rules\n    type: enum\n    default: {default}\n    \
             options: [deny, warn, \"off\"]\n    tooltip: {tooltip}\n"
        )
    };
    let before = "  # Written by `make generated`, up to the next comment.\n";
    let form = replace_between(
        &read_project_file("questions-ui.yml"),
        before,
        &Rule::all().map(format_question).collect::<String>(),
        "  # ",
    );
    assert_file_is_current("questions-ui.yml", &form);
}

#[test]
fn context_aware_resources_are_current() {
    let reads = list_all_reads(&Settings::default()).into_iter().filter(|read| !read.is_for_evaluated_object());
    let kinds: BTreeSet<_> = reads.map(|read| (read.api_version, read.kind)).collect();
    let lines: String =
        kinds.iter().map(|(version, kind)| format!("  - {{apiVersion: {version}, kind: {kind}}}\n")).collect();
    let metadata = replace_between(
        &read_project_file("policy-metadata.yml"),
        "\ncontextAwareResources:\n",
        &lines,
        "annotations:",
    );
    assert_file_is_current("policy-metadata.yml", &metadata);
}

#[test]
fn every_kind_that_a_rule_lists_is_declared() {
    let reads = list_all_reads(&Settings::default());
    for case in cases::load_all().into_iter().filter(|case| case.settings["owners"].is_null()) {
        // A deleted CRD's instances are listed, if their kind is granted.
        let is_kind_in_case = |kind: &str| {
            serde_json::json!([case.request, case.objects]).to_string().contains(&format!("\"kind\":\"{kind}\""))
                && ownership_guard::kubernetes::iter_built_in_kinds().all(|known| known.kind != kind)
        };
        for query in case.clone().evaluate().lookups {
            let cases::Query::List(list) = &query else { continue };
            let declared = reads
                .iter()
                .any(|read| read.is_listed && (read.api_version, read.kind) == (&list.api_version, &list.kind));
            assert!(declared || is_kind_in_case(&list.kind), "{}: {list:?}", case.name);
        }
    }
}
