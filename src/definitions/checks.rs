//! Validators for the string values in the settings. Each returns the error message for an invalid value.

use crate::domain::transition::ANNOTATION;
use crate::expr::{FILTERS, Path, Step, list_condition_paths, list_template_paths};
use crate::model::kubernetes::{find_built_in_kind, format_qualified_kind, iter_built_in_kinds};
use crate::util::json::Json;
use crate::util::spelling::format_unknown_name;

/// `Ok` for a valid value, or else the error message.
pub type ValidationResult = Result<(), String>;

/// The valid values of the key `part`.
pub const RELEASE_PARTS: [&str; 5] = ["namespace", "name", "storage", "chart", "cluster"];
/// The error message for an expression that reads `entry` outside of a list.
pub const NO_ENTRIES_MESSAGE: &str = "entry can be read only where there are entries";

/// The prefixes that have another meaning in a hand-over annotation, so that no tool may use them.
const RESERVED_TOOL_NAMES: [&str; 8] =
    ["none", "controller", "cert-manager", "namespace", "name", "storage", "chart", "cluster"];

/// Returns `message` as an error unless `is_valid` is true.
fn require(is_valid: bool, message: &str) -> ValidationResult {
    if is_valid { Ok(()) } else { Err(message.into()) }
}

/// Returns whether any of `paths` starts with one of the member names in `roots`.
fn has_any_root(paths: &[Path<'_>], roots: &[&str]) -> bool {
    paths.iter().any(|path| {
        let Path::Fields(steps) = path else { return false };
        matches!(steps.first(), Some(Step::Member(root)) if roots.contains(root))
    })
}

/// Returns whether any of `paths`, the result of parsing an expression, starts with `entry`.
pub fn reads_entry(paths: Result<Vec<Path<'_>>, String>) -> bool {
    has_any_root(&paths.unwrap_or_default(), &["entry"])
}

/// Validates `paths` that are evaluated on a list entry. They may not read `$old` or `$new`.
fn validate_entry_scope(paths: &[Path<'_>]) -> ValidationResult {
    require(!has_any_root(paths, &["$old", "$new"]), "$old and $new can be read only in onlyIf")
}

/// Validates `paths` that are evaluated on an object. They may not read `entry`, `$old` or `$new`.
fn validate_object_scope(paths: &[Path<'_>]) -> ValidationResult {
    require(!has_any_root(paths, &["entry"]), NO_ENTRIES_MESSAGE)?;
    validate_entry_scope(paths)
}

/// Validates the `paths` of an ownership claim. They may read only metadata, because lookups return nothing else and
/// the match conditions compare nothing else.
fn validate_marker_scope(paths: &[Path<'_>]) -> ValidationResult {
    let is_metadata = |path: &Path<'_>| path.is_name_or_namespace() || !matches!(path, Path::Fields(_));
    require(
        paths.iter().all(is_metadata),
        "can read only label:KEY, annotation:KEY, metadata.name and metadata.namespace",
    )
}

/// Validates a condition on an object.
pub fn validate_condition(text: &str) -> ValidationResult {
    validate_object_scope(&list_condition_paths(text)?)
}

/// Validates a condition that may read `entry`.
pub fn validate_entry_condition(text: &str) -> ValidationResult {
    validate_entry_scope(&list_condition_paths(text)?)
}

/// Validates only the syntax of a condition, so that it may read `entry`, `$old` and `$new`.
pub fn validate_any_condition(text: &str) -> ValidationResult {
    list_condition_paths(text)?;
    Ok(())
}

/// Validates a condition that may read only labels, annotations, the name and the namespace.
pub fn validate_marker_condition(text: &str) -> ValidationResult {
    validate_marker_scope(&list_condition_paths(text)?)
}

/// Validates a template that may read `entry`.
pub fn validate_entry_template(text: &str) -> ValidationResult {
    // A path without braces would be a literal, whose value never changes.
    let is_path_without_braces =
        ["spec.", "status.", "metadata.", "entry.", "label:", "annotation:"].iter().any(|root| text.starts_with(root));
    require(!is_path_without_braces, "put the path in braces, as in \"{spec.targetNamespace}\"")?;
    validate_entry_scope(&list_template_paths(text)?)
}

/// Validates a template that is evaluated on an object.
pub fn validate_template(text: &str) -> ValidationResult {
    validate_entry_template(text)?;
    require(!reads_entry(list_template_paths(text)), NO_ENTRIES_MESSAGE)
}

/// Validates a template for an owner id. It must read a label or an annotation, and may read only metadata.
pub fn validate_identity(text: &str) -> ValidationResult {
    let paths = list_template_paths(text)?;
    let reads_marker = paths.iter().any(|path| !matches!(path, Path::Fields(_)));
    require(reads_marker, "must read a label or an annotation, as in \"{label:example.com/owner}\"")?;
    validate_marker_scope(&paths)
}

/// Validates a path in an object.
pub fn validate_path(text: &str) -> ValidationResult {
    validate_object_scope(&[Path::parse(text)?])
}

/// Validates a path that may start with `entry`.
pub fn validate_entry_path(text: &str) -> ValidationResult {
    validate_entry_scope(&[Path::parse(text)?])
}

/// Validates a path that selects all entries of a list.
pub fn validate_list_path(text: &str) -> ValidationResult {
    require(Path::parse(text)?.into_steps().last() == Some(&Step::Every), "must end in [*], as in status.resources[*]")
}

/// Validates a path in `frozenFields`.
pub fn validate_frozen_path(text: &str) -> ValidationResult {
    let steps = Path::parse(text)?.into_steps();
    let is_paired = !steps.iter().any(|step| matches!(step, Step::Every | Step::Highest(_)));
    require(is_paired, "entries must be paired by a key, as in spec.volumes[name].size")?;
    // Freezing the hand-over annotation would deny the write that sets it. The API server changes the other fields on
    // every write.
    let is_unfreezable = matches!(
        *steps,
        [Step::Member("metadata")]
            | [
                Step::Member("metadata"),
                Step::Member("annotations" | "managedFields" | "resourceVersion" | "generation")
            ]
            | [Step::Member("metadata"), Step::Member("annotations"), Step::Member(ANNOTATION)]
    );
    require(!is_unfreezable, "cannot be frozen; name a single label or annotation")
}

/// Validates the name of a top-level field, such as `spec`.
pub fn validate_top_level_field(text: &str) -> ValidationResult {
    require(text.bytes().all(|byte| byte.is_ascii_alphanumeric()), "expected a top-level field, such as spec")
}

/// Validates the key of a label or an annotation.
pub fn validate_key(text: &str) -> ValidationResult {
    Path::parse(&["label:", text].concat())?;
    Ok(())
}

/// Validates an annotation of the form `key=value`.
pub fn validate_assignment(text: &str) -> ValidationResult {
    require(text.contains('='), "expected key=value")
}

/// Validates a JSON merge patch.
pub fn validate_patch(text: &str) -> ValidationResult {
    require(Json::parse_untrusted(text).is_some_and(Json::is_object), "expected a JSON merge patch, in quotes")
}

/// Validates the name of a tool, which is the prefix of its owner ids.
pub fn validate_tool_name(text: &str) -> ValidationResult {
    require(!RESERVED_TOOL_NAMES.contains(&text), "has another meaning in a hand-over; choose another name")?;
    let is_valid = text.len() <= 63 && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
    require(is_valid, "expected up to 63 lower-case letters, digits, dots and dashes")
}

/// Validates a `Kind.group`. A value that can never match is rejected, because its definition would silently have no
/// effect.
pub fn validate_kind(text: &str) -> ValidationResult {
    let (kind, group) = text.split_once('.').unwrap_or((text, ""));
    let is_valid_kind = kind.starts_with(|first: char| first.is_ascii_uppercase())
        && kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let is_valid_group = group.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'));
    require(
        is_valid_kind && is_valid_group && !text.ends_with('.'),
        "expected Kind.group without a version, such as Deployment.apps or Secret",
    )?;
    if !group.is_empty() || find_built_in_kind(group, kind).is_some() {
        return Ok(());
    }
    Err(match iter_built_in_kinds().find(|built_in| built_in.kind == kind) {
        Some(built_in) => {
            format!("the group is missing; did you mean \"{}\"?", format_qualified_kind(built_in.group, kind))
        }
        None => "is not a core kind; add its group, as in Database.example.com".into(),
    })
}

/// Validates `namespace/name`.
pub fn validate_namespaced_name(text: &str) -> ValidationResult {
    let is_name = |name: &str| !name.is_empty() && !name.contains(['/', '*']);
    let is_valid = text.split_once('/').is_some_and(|(namespace, name)| is_name(namespace) && is_name(name));
    require(is_valid, "expected namespace/name, such as kube-system/aws-auth")
}

/// Validates a `Kind.group`, or a family such as `*.example.com` or `*`. A kind with a group may start with a
/// lower-case letter, because some operators name their kinds that way.
pub fn validate_kind_or_family(text: &str) -> ValidationResult {
    if text == "*" {
        return Ok(());
    }
    if let Some(suffix) = text.strip_prefix('*')
        && !suffix.starts_with('.')
    {
        let is_kind_suffix = suffix.starts_with(|first: char| first.is_ascii_uppercase())
            && suffix.bytes().all(|byte| byte.is_ascii_alphanumeric());
        return require(is_kind_suffix, "expected a family such as *.example.com or *Bucket");
    }
    let mut characters = text.chars();
    match characters.next() {
        Some(first) if text.contains('.') => {
            // Replace the first character with one that `validate_kind` accepts, so that it validates the rest.
            let first = if first == '*' { 'X' } else { first.to_ascii_uppercase() };
            validate_kind(&format!("{first}{}", characters.as_str()))
        }
        _ => validate_kind(text),
    }
}

/// Validates that `name` is in `valid_names`. `category` is the noun for it in the error message.
pub fn validate_one_of(category: &str, name: &str, valid_names: &[&str]) -> ValidationResult {
    if valid_names.contains(&name) { Ok(()) } else { Err(format_unknown_name(category, name, valid_names)) }
}

/// Validates the name of a release part.
pub fn validate_part(text: &str) -> ValidationResult {
    validate_one_of("part", text, &RELEASE_PARTS)
}

/// Validates the name of a filter.
pub fn validate_filter(text: &str) -> ValidationResult {
    validate_one_of("filter", text, &FILTERS.map(|(name, _)| name))
}

/// Validates the name of an inventory format.
pub fn validate_format(text: &str) -> ValidationResult {
    validate_one_of("format", text, &["flux"])
}

/// Validates the name of a resolver for a release part.
pub fn validate_resolver(text: &str) -> ValidationResult {
    validate_one_of("resolver", text, &["argocd-cluster"])
}
