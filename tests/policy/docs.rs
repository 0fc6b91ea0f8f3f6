//! Runs the examples in the docs. A code fence's info string selects the check:
//!
//! - `yaml settings`: valid settings. With `case=NAME gives=VERDICT`, that case gets that verdict under them.
//! - `text case=NAME`: that case's message with its rule set to deny, under the settings example before it.
//! - `yaml built-in=KEY`: the built-in definitions under that settings key.
//!
//! `make generated` rewrites the last two kinds.

use ownership_guard::Settings;
use serde_json::json;
use testkit::cases;

use crate::support::*;

fn list_pages() -> Vec<String> {
    let files = std::fs::read_dir(get_repository_root().join("docs")).unwrap();
    let paths = files.map(|file| format!("docs/{}", file.unwrap().file_name().display()));
    paths.filter(|path| path.ends_with(".md")).chain(["README.md".into(), "CHANGELOG.md".into()]).collect()
}

fn get_fence_option<'a>(fence: &'a str, key: &str) -> Option<&'a str> {
    fence.split(' ').find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
}

fn format_yaml_list(key: &str, definitions: impl Iterator<Item = impl serde::Serialize>) -> String {
    serde_saphyr::to_string(&std::collections::BTreeMap::from([(key, Vec::from_iter(definitions))])).unwrap()
}

/// Returns the expected body of the code block with info string `fence`. A settings block updates `last_settings`.
fn render_block(fence: &str, body: &str, last_settings: &mut String) -> String {
    if fence.starts_with("yaml settings") {
        assert_eq!(list_settings_errors(&parse_yaml(body)), [""; 0], "{body}");
        if let Some(name) = get_fence_option(fence, "case") {
            let verdict = cases::load_case(name).with_settings(parse_yaml(body)).get_verdict();
            assert_eq!(verdict.split(' ').next(), get_fence_option(fence, "gives"), "{body}");
        }
        *last_settings = body.to_owned();
    } else if let Some(name) = get_fence_option(fence, "case") {
        let case = cases::load_case(name);
        let settings = match &case.expect.rule {
            Some(rule) => json!({"rules": {rule: "deny"}}),
            None => parse_yaml(last_settings),
        };
        return format!("{}\n", case.with_settings(settings).evaluate().message());
    } else if let Some(key) = get_fence_option(fence, "built-in") {
        let defaults = Settings::default();
        let text = match key {
            "owners" => format_yaml_list(key, defaults.list_tools()),
            "releaseKinds" => format_yaml_list(key, defaults.list_release_kinds()),
            "soften" => format_yaml_list(key, defaults.list_severity_overrides()),
            "copies" => format_yaml_list(key, defaults.list_copy_markers()),
            "versionMarkers" => format_yaml_list(key, defaults.list_version_markers()),
            "dataKinds" => format_yaml_list(key, defaults.list_data_kind_entries()),
            "targets" => format_yaml_list(key, defaults.list_target_kinds()),
            "frozenFields" => format_yaml_list(key, defaults.list_frozen_fields()),
            _ => panic!("unknown built-in settings key {key}"),
        };
        assert_eq!(list_settings_errors(&parse_yaml(&text)), [""; 0]);
        return text;
    }
    body.to_owned()
}

/// Returns `text` with the body of each code block replaced by its expected body.
pub fn render_examples(text: &str) -> String {
    let mut last_settings = String::new();
    let pieces = text.split("```").enumerate().map(|(index, piece)| match piece.split_once('\n') {
        Some((fence, body)) if index % 2 == 1 => format!("{fence}\n{}", render_block(fence, body, &mut last_settings)),
        _ => piece.to_owned(),
    });
    pieces.collect::<Vec<_>>().join("```")
}

#[test]
fn examples_match_the_policy_output() {
    // The `generated` module checks docs/rules.md.
    for page in list_pages().into_iter().filter(|page| page != "docs/rules.md") {
        assert_file_is_current(&page, &render_examples(&read_project_file(&page)));
    }
}

#[test]
fn links_between_pages_resolve() {
    for page in list_pages().into_iter().chain(["CONTRIBUTING.md".into()]) {
        let text = read_project_file(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() {
                get_repository_root().join(&page)
            } else {
                get_repository_root().join(&page).with_file_name(file)
            };
            assert!(path.exists(), "{page} links to {link}");
            if !anchor.is_empty() {
                let target_text = std::fs::read_to_string(&path).unwrap();
                let mut anchors = target_text.lines().filter_map(get_heading_anchor);
                assert!(anchors.any(|candidate| candidate == anchor), "{page} links to {link}");
            }
        }
    }
}

/// Returns the anchor that GitHub generates for `line`, or `None` if `line` is not a heading.
fn get_heading_anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    Some(title.replace(|character: char| !character.is_alphanumeric() && character != '-', ""))
}
