//! The shapes of settings entries that can add a match condition or a grant, for the chart.
//!
//! Helm cannot run the rules. So each [`Probe`] is a sample entry with sentinel values, on which `chart_expansions` runs
//! them, and the variables by which the chart finds the user's values for those sentinels.
//!
//! A rule's new `writes` or `reads` for an existing key need no change here. A new key needs one more probe.

use ownership_guard::condition::patterns;
use serde::Serialize;
use serde_json::{Value, json};

const KIND: &str = "SentinelKind";
const GROUP: &str = "sentinel-group";
const GROUP_PREFIX: &str = "sentinel-prefix";
const VERSION: &str = "v987654321";
const TEXT: &str = "sentinel-text";

/// Each sentinel, with the name of the variable that replaces it.
pub(crate) const SENTINELS: [(&str, &str); 5] =
    [(KIND, "kind"), (GROUP, "group"), (GROUP_PREFIX, "groupPrefix"), (VERSION, "version"), (TEXT, "text")];

/// A sentinel for a value that Helm cannot determine. A predicate that contains it is widened.
pub(crate) const UNKNOWN: &str = "sentinel-unknown";

/// Matches each word that has the syntax of a label or annotation key.
const KEY_SYNTAX: &str = "([A-Za-z0-9](?:[A-Za-z0-9./_-]*[A-Za-z0-9])?)";

/// A variable of the chart's interpreter. It iterates over the values at `path`, like a nested loop.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Variable {
    /// Empty for a variable that only tests for a value.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub name: &'static str,
    /// A dotted path that starts with `settings` or an earlier variable. Lists are flattened.
    path: String,
    /// If present, the values are the first capture group of each match of this regular expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pattern: Option<String>,
    /// If true, the loop runs once if `path` has no value, and not at all otherwise.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_absent: bool,
}

#[derive(Clone)]
pub(crate) struct Probe {
    /// The key of the settings whose entries this describes.
    pub key: &'static str,
    pub variables: Vec<Variable>,
    pub entry: Value,
    /// An entry whose conditions and grants other probes cover, so that they are subtracted.
    pub baseline_entry: Option<Value>,
}

impl Probe {
    /// Binds `entry` to each enabled entry under `key`.
    fn new(key: &'static str, entry: Value) -> Self {
        Probe { key, variables: Vec::new(), entry, baseline_entry: None }.bind("entry", &format!("settings.{key}"))
    }

    /// Adds `fields` to the entry, and makes the previous entry the baseline.
    fn add_fields(mut self, fields: Value) -> Self {
        self.baseline_entry = Some(self.entry.clone());
        for (key, value) in fields.as_object().into_iter().flatten() {
            self.entry[key] = value.clone();
        }
        self
    }

    fn bind(mut self, name: &'static str, path: &str) -> Self {
        self.variables.push(Variable { name, path: path.to_owned(), pattern: None, is_absent: false });
        self
    }

    fn bind_matches(mut self, name: &'static str, path: &str, pattern: &str) -> Self {
        let pattern = Some(pattern.to_owned());
        self.variables.push(Variable { name, path: path.to_owned(), pattern, is_absent: false });
        self
    }

    fn require_present(self, path: &str) -> Self {
        self.bind("", path)
    }

    fn require_match(self, path: &str, pattern: &str) -> Self {
        self.bind_matches("", path, pattern)
    }

    fn require_absent(mut self, path: &str) -> Self {
        self.variables.push(Variable { name: "", path: path.to_owned(), pattern: None, is_absent: true });
        self
    }

    /// Binds `kind` and `group` to the parts of each `Kind.group` at `path`. A family such as `*.example.com` is skipped.
    fn bind_qualified_kind(self, path: &str) -> Self {
        self.bind("qualifiedKind", path).bind_matches("kind", "qualifiedKind", r"^([^.*]+)(?:\..*)?$").bind_matches(
            "group",
            "qualifiedKind",
            r"^[^.]*\.?(.*)$",
        )
    }

    /// Binds `group` and `version` to the parts of the `apiVersion` at `path`.
    fn bind_api_version(self, path: &str) -> Self {
        self.bind_matches("group", path, "^(?:(.+)/)?[^/]*$").bind_matches("version", path, "^(?:.+/)?([^/]*)$")
    }

    /// Binds `kind`, `group` and `version` to the `{apiVersion, kind}` at `path`.
    fn bind_resource(self, path: &str) -> Self {
        self.bind("kind", &format!("{path}.kind")).bind_api_version(&format!("{path}.apiVersion"))
    }
}

pub(crate) fn list_probes() -> Vec<Probe> {
    [list_kind_probes(), list_data_kind_probes(), list_marker_probes(), list_owner_probes()].concat()
}

fn build_qualified_kind() -> String {
    format!("{KIND}.{GROUP}")
}

fn build_resource() -> Value {
    json!({"apiVersion": format!("{GROUP}/{VERSION}"), "kind": KIND})
}

fn list_kind_probes() -> Vec<Probe> {
    let kind = build_qualified_kind();
    let template = format!("{{{UNKNOWN}}}");
    let parts = json!([{"part": "name", "value": [template]}, {"part": "namespace", "value": [template]}]);
    let release_kind = Probe::new("releaseKinds", json!({"kind": kind, "parts": parts}));
    let target = Probe::new("targets", json!({"kind": kind, "secret": template, "versions": [VERSION]}));
    vec![
        release_kind.clone().bind_qualified_kind("entry.kind"),
        release_kind
            .add_fields(json!({"sharing": {"apiVersion": format!("{GROUP}/{VERSION}")}}))
            .bind_matches("kind", "entry.kind", r"^([^.]+)(?:\..*)?$")
            .bind_api_version("entry.sharing.apiVersion"),
        target.clone().bind_qualified_kind("entry.kind"),
        target.bind_qualified_kind("entry.kind").bind("version", "entry.versions"),
        Probe::new("frozenFields", json!({"kind": kind, "paths": [UNKNOWN]})).bind_qualified_kind("entry.kind"),
        Probe::new("versionMarkers", json!({"key": UNKNOWN})),
        Probe::new("soften", json!({"name": UNKNOWN, "match": {"users": [UNKNOWN]}}))
            .add_fields(json!({"accountOf": {"resource": build_resource()}}))
            .bind_resource("entry.accountOf.resource"),
    ]
}

fn list_data_kind_probes() -> Vec<Probe> {
    let single_kind = Probe::new("dataKinds", json!({"kind": build_qualified_kind()}));
    let build_family = |entry: Value| Probe::new("dataKinds", entry).bind_matches("group", "entry.kind", r"^\*\.(.*)$");
    let build_any_group = |entry: Value| Probe::new("dataKinds", entry).require_match("entry.kind", r"^\*$");
    let add_versions =
        |probe: Probe| probe.add_fields(json!({"versions": [VERSION]})).bind("version", "entry.versions");
    let family = format!("*.{GROUP}");
    let any_group = build_any_group(json!({"kind": "*", "only": [build_qualified_kind()]}));
    let storage = json!({"resource": build_resource(), "name": format!("{{{UNKNOWN}}}"), "retained": UNKNOWN});
    let kind_family = Probe::new("dataKinds", json!({"kind": format!("*{KIND}")})).bind_matches(
        "kind",
        "entry.kind",
        r"^\*([A-Z].*)$",
    );
    let add_usage = |probe: Probe| probe.add_fields(json!({"inUse": {}})).require_present("entry.inUse");
    vec![
        kind_family.clone(),
        add_usage(kind_family),
        add_usage(single_kind.clone()).bind_qualified_kind("entry.kind"),
        single_kind.clone().bind_qualified_kind("entry.kind"),
        add_versions(single_kind.clone()).bind_qualified_kind("entry.kind"),
        single_kind
            .add_fields(json!({"destroyedWhen": UNKNOWN}))
            .require_present("entry.destroyedWhen")
            .bind_qualified_kind("entry.kind"),
        Probe::new("dataKinds", json!({"kind": "Unknown.example"}))
            .add_fields(json!({"storage": storage}))
            .bind_resource("entry.storage.resource"),
        build_family(json!({"kind": family})),
        add_versions(build_family(json!({"kind": family, "only": [KIND]}))).bind_matches(
            "kind",
            "entry.only",
            "^([^.]+)$",
        ),
        add_versions(build_family(json!({"kind": family, "only": [format!("{KIND}.{GROUP_PREFIX}")]})))
            .bind("member", "entry.only")
            .bind_matches("kind", "member", r"^([^.]+)\..+$")
            .bind_matches("groupPrefix", "member", r"^[^.]+\.(.+)$"),
        // The baseline omits the built-in entry, whose `only` and `unless` the user's entry may lack.
        build_any_group(json!({"kind": "*", "enabled": false}))
            .add_fields(json!({"enabled": true}))
            .require_absent("entry.only"),
        any_group.clone().bind_qualified_kind("entry.only"),
        add_versions(any_group).bind_qualified_kind("entry.only"),
    ]
}

fn build_owner(identity: &[String]) -> Probe {
    Probe::new("owners", json!({"tool": UNKNOWN, "identity": identity}))
}

/// Returns the probes for the labels and annotations that an owner's expressions read.
///
/// Helm does not parse an expression: every word in it counts as a possible key of both maps. Testing for any label or
/// annotation instead would make an operator's deletes of its own data fail closed.
fn list_marker_probes() -> Vec<Probe> {
    let read_both_maps = |key: &str| [format!("{{label:{key}}}"), format!("{{annotation:{key}}}")];
    let mut probes = Vec::new();
    for path in ["entry.identity", "entry.when"] {
        probes.push(build_owner(&read_both_maps(TEXT)).bind_matches("text", path, KEY_SYNTAX));
        // In `metadata.labels.app`, the key is not a word of its own.
        probes.push(build_owner(&read_both_maps(UNKNOWN)).require_match(path, patterns::MARKER_FIELD_PATH));
    }
    // With an optional operand, an object may have an owner without having any of its markers.
    probes.push(
        build_owner(&[format!("{{label:{UNKNOWN}}}")])
            .add_fields(json!({"identity": format!("x{{label:{UNKNOWN}?}}")}))
            .require_match("entry.identity", patterns::OPTIONAL_OPERAND),
    );
    probes
}

fn list_owner_probes() -> Vec<Probe> {
    let owner = || build_owner(&[format!("{{label:{UNKNOWN}}}")]);
    let resource = build_resource();
    let listing_owner = Probe::new(
        "owners",
        json!({
            "tool": UNKNOWN,
            "identity": format!("{{label:{UNKNOWN}}}"),
            "resource": {"apiVersion": "example/v1", "kind": "Unknown"},
            "inventory": {"entries": "status.entries[*]"},
            "deletes": {},
        }),
    );
    let add_deletes = |deletes: Value| listing_owner.clone().add_fields(json!({"deletes": deletes}));
    let yields = json!({"kinds": [build_qualified_kind()], "fieldManager": UNKNOWN, "ownWhile": [UNKNOWN]});
    let text_after_last_wildcard = r"^(?s:.*\*)?([^*]*)$";
    vec![
        owner().add_fields(json!({"edits": {"undone": UNKNOWN}})).require_present("entry.edits"),
        Probe::new("owners", json!({"tool": UNKNOWN, "yields": yields})).bind_qualified_kind("entry.yields.kinds"),
        owner().add_fields(json!({"resource": resource})).bind_resource("entry.resource"),
        owner()
            .add_fields(json!({"resource": resource, "deletes": {}}))
            .require_present("entry.deletes")
            .bind_resource("entry.resource"),
        add_deletes(json!({"accounts": [TEXT]})).bind_matches(
            "text",
            "entry.deletes.accounts",
            text_after_last_wildcard,
        ),
        add_deletes(json!({"people": [TEXT]})).bind_matches("text", "entry.deletes.people", text_after_last_wildcard),
        add_deletes(json!({"generator": {"resource": resource, "account": UNKNOWN}}))
            .bind_resource("entry.deletes.generator.resource"),
        add_deletes(json!({"previews": {"resource": resource, "entries": "spec.entries[*]", "when": UNKNOWN}}))
            .bind_resource("entry.deletes.previews.resource"),
    ]
}
