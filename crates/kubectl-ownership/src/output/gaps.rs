//! Gaps: the parts of a change that were not evaluated, each with a stable name by which a team can accept it.

use std::collections::BTreeMap;

use ownership_guard::ObjectName;
use ownership_guard::kubernetes::format_qualified_kind;
use ownership_guard::text::{format_name_list, matches_wildcard, sanitize_text};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::Section;

/// Why something was not evaluated.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GapReason {
    /// The first part of a gap's name. Users store it, so it must not change.
    pub id: &'static str,
    /// A sentence that says what is unknown.
    pub description: &'static str,
    /// A sentence that says how to have it evaluated.
    pub advice: &'static str,
}

impl GapReason {
    pub const LOOKUP_FAILED: GapReason = GapReason {
        id: "lookup-failed",
        description: "A lookup failed or reached a limit.",
        advice: "Grant access to the missing kinds, or add them to the dump.",
    };
}

/// An object or an owner that was not evaluated.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub reason: &'static GapReason,
    /// An owner id or `Kind.group/namespace/name`. It is empty if the gap applies to the whole run.
    pub subject: String,
    /// The subject as messages name it, with any detail.
    pub title: String,
    pub is_accepted: bool,
}

impl Gap {
    pub fn new(reason: &'static GapReason, subject: impl Into<String>, title: impl Into<String>) -> Self {
        Gap { reason, subject: subject.into(), title: title.into(), is_accepted: false }
    }

    /// Creates a gap whose subject is `object`.
    pub fn from_object(reason: &'static GapReason, object: &ObjectName) -> Self {
        let kind = format_qualified_kind(&object.group, &object.kind);
        let parts = [&kind, &object.namespace, &object.name].into_iter().filter(|part| !part.is_empty());
        let parts: Vec<String> = parts.map(|part| sanitize_text(part)).collect();
        Gap::new(reason, parts.join("/"), object.to_string())
    }

    /// Returns the name that `--accept-gap` takes.
    pub fn format_name(&self) -> String {
        if self.subject.is_empty() { self.reason.id.into() } else { format!("{}:{}", self.reason.id, self.subject) }
    }

    /// Returns whether `pattern` is the id of the reason, or matches the name with `*` as a wildcard.
    pub fn matches_pattern(&self, pattern: &str) -> bool {
        pattern == self.reason.id || matches_wildcard(pattern, &self.format_name())
    }

    fn format_line(&self) -> String {
        format!("{} [{}]", self.title, self.format_name())
    }
}

impl Serialize for Gap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entry = serializer.serialize_struct("Gap", 6)?;
        entry.serialize_field("name", &self.format_name())?;
        entry.serialize_field("reason", self.reason.id)?;
        entry.serialize_field("subject", &self.title)?;
        entry.serialize_field("message", self.reason.description)?;
        entry.serialize_field("advice", self.reason.advice)?;
        entry.serialize_field("accepted", &self.is_accepted)?;
        entry.end()
    }
}

fn group_by_reason<'g>(gaps: impl Iterator<Item = &'g Gap>) -> BTreeMap<&'static GapReason, Vec<&'g Gap>> {
    let mut groups: BTreeMap<&GapReason, Vec<&Gap>> = BTreeMap::new();
    for gap in gaps {
        groups.entry(gap.reason).or_default().push(gap);
    }
    groups
}

/// Returns the section for those of `gaps` that are not accepted. It lists up to `max_gaps_per_reason` for each reason.
pub(super) fn build_open_section(gaps: &[Gap], max_gaps_per_reason: usize) -> Section {
    let mut lines: Vec<(usize, String)> = Vec::new();
    for (reason, group) in group_by_reason(gaps.iter().filter(|gap| !gap.is_accepted)) {
        lines.push((0, format!("{} {}", reason.description, reason.advice)));
        lines.extend(group.iter().take(max_gaps_per_reason).map(|gap| (1, gap.format_line())));
        if group.len() > max_gaps_per_reason {
            lines.push((1, format!("and {} more; -o text shows all", group.len() - max_gaps_per_reason)));
        }
    }
    if !lines.is_empty() {
        lines.push((0, "To accept a gap, pass the name in brackets to --accept-gap.".into()));
    }
    Section { heading: "Not evaluated", lines }
}

/// Returns the section for those of `gaps` that are accepted.
pub(super) fn build_accepted_section(gaps: &[Gap]) -> Section {
    Section::from_lines("Accepted gaps", gaps.iter().filter(|gap| gap.is_accepted).map(Gap::format_line))
}

/// Returns one note for each reason among the `gaps` that have a subject and are not accepted.
pub fn format_gap_notes(gaps: &[Gap]) -> Vec<String> {
    let mut notes: Vec<String> = Vec::new();
    for (reason, group) in group_by_reason(gaps.iter().filter(|gap| !gap.is_accepted && !gap.subject.is_empty())) {
        let names = format_name_list(group.iter().map(|gap| gap.format_name()), 10);
        notes.push(format!("not evaluated: {names}. {} {}", reason.description, reason.advice));
    }
    notes
}
