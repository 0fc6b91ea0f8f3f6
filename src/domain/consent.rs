//! Dated consent to a destructive update, such as `Secret/shop/db -> changed until 2027-01-15`, or to a delete, such as
//! `PersistentVolumeClaim/shop/data -> deleted until 2027-01-15 if created before 2027-01-08T00:00:00Z`.

use std::collections::{BTreeMap, BTreeSet};

use super::transition::{CHANGED, DELETED, Transition, format_digest, parse_transitions};
use crate::model::kubernetes::{format_qualified_kind, matches_qualified_kind};
use crate::model::name::ObjectName;
use crate::util::text::{matches_wildcard, sanitize_text};
use crate::util::time::{SECONDS_PER_DAY, format_date, format_time, parse_time};

/// How many days a suggested consent stays valid.
const VALIDITY_DAYS: i64 = 7;

/// The most objects that one suggested consent names. An object's annotations are limited to 256 KiB.
const MAX_SUGGESTED_OBJECTS: usize = 500;

/// What a consent allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConsentScope {
    Delete,
    Change,
}

impl ConsentScope {
    /// Returns the word with which the right side of the consent starts.
    pub fn as_str(self) -> &'static str {
        match self {
            ConsentScope::Delete => DELETED,
            ConsentScope::Change => CHANGED,
        }
    }
}

/// An entry of the hand-over annotation that has the form of a dated consent. It may be expired or malformed.
#[derive(Clone, Copy)]
pub struct Consent<'t> {
    /// `Kind/namespace/names` or `Kind/names`. The kind may have its group, and `|` separates the names.
    pub object_pattern: &'t str,
    pub scope: ConsentScope,
    /// The text after `deleted` or `changed`.
    validity_clause: &'t str,
    /// The parsed `validity_clause`. The error is the end of a sentence about the consent.
    validity: Result<Validity, &'static str>,
}

/// The parsed text after `deleted` or `changed`. Times are in seconds since 1970.
#[derive(Clone, Copy)]
struct Validity {
    /// The start of the last valid day, in UTC.
    last_day: i64,
    created_before: Option<i64>,
}

impl Validity {
    /// Parses `clause`. The error is the end of a sentence about the consent.
    fn parse(clause: &str) -> Result<Self, &'static str> {
        const INVALID_DATE: &str = "lacks a readable date, as in \"until 2027-01-31\"";
        const INVALID_TIME: &str = "lacks a readable time, as in \"if created before 2027-01-24T09:30:00Z\"";
        let words: Vec<&str> = clause.split_ascii_whitespace().collect();
        let (date, created_before) = match words[..] {
            ["until", date] => (date, None),
            ["until", date, "if", "created", "before", time] => (date, Some(parse_time(time).ok_or(INVALID_TIME)?)),
            ["until", _, "if", ..] => return Err(INVALID_TIME),
            _ => return Err(INVALID_DATE),
        };
        match parse_time(&[date, "T00:00:00Z"].concat()) {
            Some(last_day) if format_date(last_day) == date => Ok(Validity { last_day, created_before }),
            _ => Err(INVALID_DATE),
        }
    }
}

impl std::fmt::Display for Consent<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let object_pattern = sanitize_text(self.object_pattern);
        write!(formatter, "{object_pattern} -> {}{}", self.scope.as_str(), sanitize_text(self.validity_clause))
    }
}

impl<'t> Consent<'t> {
    /// Returns `None` for any other hand-over, including `<owner id> -> deleted`.
    pub fn from_transition(from: &'t str, to: &'t str) -> Option<Self> {
        let scope = if to.starts_with(CHANGED) { ConsentScope::Change } else { ConsentScope::Delete };
        let validity_clause =
            to.strip_prefix(scope.as_str()).filter(|rest| rest.is_empty() || rest.starts_with(' '))?;
        let has_object_pattern = from.split_once('/').is_some_and(|(kind, _)| !kind.contains(':'));
        if !has_object_pattern && validity_clause.is_empty() {
            return None;
        }
        Some(Consent { object_pattern: from, scope, validity_clause, validity: Validity::parse(validity_clause) })
    }

    /// Returns the consents with `scope` in the value of a hand-over annotation.
    pub fn parse_all(annotation: &'t str, scope: ConsentScope) -> impl Iterator<Item = Self> {
        let consents =
            parse_transitions(annotation).flatten().filter_map(|(from, to)| Consent::from_transition(from, to));
        consents.filter(move |consent| consent.scope == scope)
    }

    /// Returns why the consent is expired or malformed at `now`, as the end of a sentence, or `None` if it is valid.
    pub fn get_invalidity_reason(&self, now: i64) -> Option<String> {
        match self.validity {
            Ok(Validity { last_day, .. }) if now >= last_day + SECONDS_PER_DAY => {
                Some(["expired on ", &format_date(last_day)].concat())
            }
            Ok(_) => None,
            Err(reason) => Some(reason.to_owned()),
        }
    }

    /// Returns the time of its `if created before` clause, in seconds since 1970.
    pub(crate) fn get_creation_bound(&self) -> Option<i64> {
        self.validity.ok()?.created_before
    }

    /// Returns whether the left side matches `object`.
    pub(crate) fn matches(&self, object: &ObjectName) -> bool {
        let Some((kind, location)) = self.object_pattern.split_once('/') else { return false };
        let (namespace, names) = location.split_once('/').unwrap_or(("", location));
        if kind != object.kind && !matches_qualified_kind(kind, &object.group, &object.kind) {
            return false;
        }
        let encoded_name = encode_name(&object.name);
        namespace.is_empty() == object.namespace.is_empty()
            && matches_wildcard(namespace, &object.namespace)
            && names.split('|').any(|name| name == encoded_name || matches_wildcard(name, &object.name))
    }
}

/// Returns the consents that cover exactly `objects`: one entry for each kind and namespace, without wildcards. Only
/// a consent to a delete has the bound `created_before`, because that is what cascades to other objects.
pub(crate) fn suggest_consents(
    objects: &[&ObjectName],
    scope: ConsentScope,
    now: i64,
    created_before: i64,
) -> Vec<Transition> {
    let mut names_by_prefix: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let mut object_count = 0;
    for object in objects {
        if object_count == MAX_SUGGESTED_OBJECTS {
            break;
        }
        // Custom kinds of different groups often share a name, such as Cluster.
        let group = if object.is_custom() { object.group.as_str() } else { "" };
        let mut prefix = encode_name(&format_qualified_kind(group, &object.kind)) + "/";
        if !object.namespace.is_empty() {
            prefix += &(encode_name(&object.namespace) + "/");
        }
        object_count += usize::from(names_by_prefix.entry(prefix).or_default().insert(encode_name(&object.name)));
    }
    let last_day = format_date(now.saturating_add(VALIDITY_DAYS * SECONDS_PER_DAY));
    let mut target = format!("{} until {last_day}", scope.as_str());
    if scope == ConsentScope::Delete {
        target += &format!(" if created before {}", format_time(created_before));
    }
    let mut consents = Vec::new();
    for (prefix, names) in names_by_prefix {
        consents.push(Transition::new(&(prefix + &Vec::from_iter(names).join("|")), &target));
    }
    consents
}

/// Returns `name`, or its digest if it has a character that is special in a consent.
fn encode_name(name: &str) -> String {
    // `check` names the PVCs that it assumes for a database `NAME-*`, because their real names are unknown.
    let literal = name.strip_suffix("-*").unwrap_or(name);
    let is_plain = literal.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:".contains(&byte));
    if is_plain && name.len() <= 320 { name.to_owned() } else { format_digest(name) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_pvc_name(namespace: &str, name: &str) -> ObjectName {
        ObjectName::new("v1", "PersistentVolumeClaim", namespace, name)
    }

    #[test]
    fn validity_includes_the_last_day_and_requires_a_real_date() {
        let midnight = parse_time("2027-01-08T00:00:00Z").unwrap();
        let get_reason =
            |to: &str, now| Consent::from_transition("Namespace/shop", to).unwrap().get_invalidity_reason(now);
        assert_eq!(get_reason("deleted until 2027-01-07", midnight - 1), None);
        assert_eq!(get_reason("deleted until 2027-01-07", midnight).unwrap(), "expired on 2027-01-07");
        for clause in [
            "",
            " until",
            " until 2027-02-30",
            " until 2027-13-01",
            " until 7.1.2028",
            " until 2028-1-7",
            " 2028-01-07",
            " until 2028-01-07 please",
            " until 2028-01-07 if created before",
            " until 2028-01-07 if created before 2028-01-01",
        ] {
            assert!(get_reason(&format!("deleted{clause}"), 0).unwrap().starts_with("lacks"), "{clause}");
        }
    }

    #[test]
    fn wildcard_matches_within_one_segment() {
        let matches = |pattern: &str| {
            Consent::from_transition(pattern, "deleted").unwrap().matches(&create_pvc_name("shop", "data"))
        };
        assert!(matches("PersistentVolumeClaim/*/da*"));
        for other in
            ["PersistentVolumeClaim/*", "PersistentVolumeClaim/data", "*/shop/data", "PersistentVolume/shop/data"]
        {
            assert!(!matches(other), "{other}");
        }
    }

    #[test]
    fn suggested_consents_match_only_the_given_objects() {
        let create_role_name = |name| ObjectName::new("rbac.authorization.k8s.io/v1", "ClusterRole", "", name);
        let create_cluster_name = |api_version| ObjectName::new(api_version, "Cluster", "", "main");
        let included = [
            create_pvc_name("shop", "data-0"),
            create_pvc_name("shop", "data-1"),
            create_pvc_name("wiki", "pages"),
            create_role_name("a, b -> c|d*"),
            create_cluster_name("rds.example/v1"),
        ];
        let excluded = [
            create_pvc_name("shop", "data-2"),
            create_pvc_name("shop", "pages"),
            create_role_name("a"),
            create_role_name("d"),
            create_cluster_name("eks.example/v1"),
        ];
        let entries: Vec<String> = suggest_consents(&Vec::from_iter(&included), ConsentScope::Delete, 0, 61)
            .iter()
            .map(Transition::to_string)
            .collect();
        let expected = "PersistentVolumeClaim/shop/data-0|data-1 -> deleted until 1970-01-08 if created before 1970-01-01T00:01:01Z";
        assert!(entries.iter().any(|entry| entry == expected), "{entries:?}");
        let annotation = entries.join(", ");
        let is_matched = |object: &ObjectName| {
            Consent::parse_all(&annotation, ConsentScope::Delete).any(|consent| consent.matches(object))
        };
        assert!(included.iter().all(is_matched), "{annotation}");
        assert!(!excluded.iter().any(is_matched), "{annotation}");
    }
}
