//! Groups the diagnostics in the policy's audit annotations by rule, and by owner or else by user.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ownership_guard::hand_over::{ANNOTATION, CHANGED, DELETED, NONE};
use ownership_guard::rules::Rule;
use ownership_guard::text::{format_count, format_name_list, sanitize_text};
use ownership_guard::{Action, AuditKey, Crd, ObjectName, OwnershipClaim, Settings};
use serde::Serialize;
use serde_json::{Value, json};

use super::policy_filter::PolicyFilter;
use super::time_range::TimeRange;
use crate::findings::Finding;
use crate::input::FileLocation;
use crate::input::audit_log::{AuditEvent, LoggedDiagnostic, parse_diagnostics};

/// These limits bound the memory for any log.
const MAX_GROUPS: usize = 2000;
const MAX_EXAMPLES: usize = 10;

/// The rules that only a consent should resolve.
const CONSENT_RULES: [Rule; 4] = [Rule::DataLoss, Rule::UnconfirmedDelete, Rule::SharedDelete, Rule::DestructiveUpdate];

/// Collects the diagnostics of a log into groups.
pub struct DiagnosticGroups<'a> {
    settings: &'a Settings<'a>,
    groups: BTreeMap<GroupKey, DiagnosticGroup>,
    /// The number of diagnostics that were omitted because of [`MAX_GROUPS`].
    omitted_count: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey {
    /// The id of the owner, or the user name if the diagnostic names no owner.
    owner_or_user: String,
    rule: Rule,
    is_denial: bool,
}

/// The diagnostics that share a [`GroupKey`].
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DiagnosticGroup {
    /// `None` if the diagnostics name no owner and are on several objects.
    owner: Option<String>,
    rule: Rule,
    #[serde(flatten)]
    write_counts: WriteCounts,
    #[serde(flatten)]
    time_range: TimeRange,
    /// This set and the following ones have at most [`MAX_EXAMPLES`] entries each.
    users: BTreeSet<String>,
    objects: BTreeSet<String>,
    hand_overs: BTreeSet<String>,
    /// The summary of the first diagnostic.
    example: String,
    #[serde(skip)]
    namespaces: BTreeSet<String>,
    /// The object of the first write.
    #[serde(skip)]
    first_object: ObjectName,
    /// The position of the first write in the log.
    #[serde(skip)]
    first_origin: FileLocation,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct WriteCounts {
    denied: usize,
    /// Writes that were allowed only because the policy is in monitor mode.
    would_be_denied: usize,
    warned: usize,
}

/// Adds `text` to `examples`, unless that set is full.
fn add_example(examples: &mut BTreeSet<String>, text: &str) {
    if examples.len() < MAX_EXAMPLES {
        examples.insert(sanitize_text(text));
    }
}

impl<'a> DiagnosticGroups<'a> {
    pub fn new(settings: &'a Settings<'a>) -> Self {
        DiagnosticGroups { settings, groups: BTreeMap::new(), omitted_count: 0 }
    }

    /// Adds the diagnostics in the annotations of `event`. `origin` is its position in the log.
    pub fn add_event(&mut self, event: &AuditEvent, origin: &FileLocation, policy: &PolicyFilter<'_>) {
        for (key, annotation) in policy.list_annotations(event) {
            let is_denial = key == AuditKey::Denied.name();
            if is_denial || key == AuditKey::Warned.name() {
                self.add_annotation(annotation, is_denial, event, origin);
            }
        }
    }

    fn add_annotation(&mut self, annotation: &str, is_denial: bool, event: &AuditEvent, origin: &FileLocation) {
        // One release Secret can have a diagnostic on each of its objects, but is one write per group.
        let mut counted_keys = BTreeSet::new();
        for entry in parse_diagnostics(annotation) {
            let mut owner = self.find_owner_id(&entry);
            let owner_or_user = owner.clone().unwrap_or_else(|| event.user.clone());
            let key = GroupKey { owner_or_user, rule: entry.rule, is_denial };
            if self.groups.len() >= MAX_GROUPS && !self.groups.contains_key(&key) {
                self.omitted_count += 1;
                continue;
            }
            // If a hand-over is about a field, such as a release's name, the object itself is the owner.
            if owner.is_none() && entry.transition.is_some() {
                owner = Some(event.object.to_string());
            }
            let group = self
                .groups
                .entry(key.clone())
                .or_insert_with(|| DiagnosticGroup::new(owner.clone(), &entry, event, origin));
            if group.owner != owner {
                group.owner = None;
            }
            if counted_keys.insert(key) {
                group.count_write(event, is_denial);
            }
            group.add_examples(&entry, event);
        }
    }

    /// Returns the owner that `entry` names, or else the source of its transition, if that is a valid owner id.
    fn find_owner_id(&self, entry: &LoggedDiagnostic<'_>) -> Option<String> {
        let id = entry.owner.or(entry.transition.map(|(from, _)| from))?;
        let is_owner_id =
            id == NONE || id.starts_with("controller:") || OwnershipClaim::from_owner_id(id, self.settings).is_some();
        is_owner_id.then(|| sanitize_text(id))
    }

    /// Returns the report's note if diagnostics were omitted.
    pub fn format_truncation_note(&self) -> Option<String> {
        if self.omitted_count == 0 {
            return None;
        }
        Some(format!(
            "{} omitted, because there are over {MAX_GROUPS} groups; select a namespace with -n",
            format_count(self.omitted_count, "finding")
        ))
    }

    /// Returns the groups by descending number of denials, and then of warnings.
    pub fn into_groups(self) -> Vec<DiagnosticGroup> {
        let mut groups: Vec<DiagnosticGroup> = self.groups.into_values().collect();
        groups.sort_by_key(|group| {
            let counts = &group.write_counts;
            Reverse((counts.denied + counts.would_be_denied, counts.warned))
        });
        groups
    }
}

impl DiagnosticGroup {
    fn new(owner: Option<String>, entry: &LoggedDiagnostic<'_>, event: &AuditEvent, origin: &FileLocation) -> Self {
        DiagnosticGroup {
            owner,
            rule: entry.rule,
            write_counts: WriteCounts::default(),
            time_range: TimeRange::default(),
            users: BTreeSet::new(),
            objects: BTreeSet::new(),
            hand_overs: BTreeSet::new(),
            example: sanitize_text(entry.summary),
            namespaces: BTreeSet::new(),
            first_object: event.object.clone(),
            first_origin: origin.clone(),
        }
    }

    fn count_write(&mut self, event: &AuditEvent, is_denial: bool) {
        if !is_denial {
            self.write_counts.warned += 1;
        } else if event.has_failed {
            self.write_counts.denied += 1;
        } else {
            self.write_counts.would_be_denied += 1;
        }
    }

    /// Records the time, the user and the object of `event`, and the transition of `entry`.
    fn add_examples(&mut self, entry: &LoggedDiagnostic<'_>, event: &AuditEvent) {
        self.time_range.include_time(&event.time);
        add_example(&mut self.users, &event.user);
        add_example(&mut self.namespaces, &event.object.namespace);
        add_example(&mut self.objects, &event.object.to_string());
        if let Some((from, to)) = entry.transition {
            add_example(&mut self.hand_overs, &format!("{from} -> {to}"));
        }
    }

    pub fn to_finding(&self) -> Finding {
        let WriteCounts { denied, would_be_denied, warned } = self.write_counts;
        let mut outcomes = Vec::new();
        for (write_count, outcome) in
            [(denied, "denied"), (would_be_denied, "that would be denied"), (warned, "with a warning")]
        {
            if write_count > 0 {
                outcomes.push(format!("{} {outcome}", format_count(write_count, "write")));
            }
        }
        let owner_prefix = self.owner.as_ref().map(|owner| format!("{owner}: ")).unwrap_or_default();
        let time_clause = self.time_range.format_clause();
        let users = format_name_list(self.users.iter(), 3);
        let message = format!(
            "{owner_prefix}{}{time_clause}, by {users}. For example: {}.",
            outcomes.join(" and "),
            self.example
        );
        let action = if warned > 0 { Action::Warn } else { Action::Deny };
        let mut finding = Finding::from_name(self.rule, action, self.first_object.clone(), message);
        finding.owners = Vec::from_iter(self.owner.clone());
        finding.origin = Some(self.first_origin.clone());
        self.add_remediations(finding)
    }

    /// Appends the remediations, the narrowest first. No override is suggested for a rule on deletes or
    /// destructive updates, because the same tool's next such write may be an accident.
    fn add_remediations(&self, mut finding: Finding) -> Finding {
        let scope = if self.rule == Rule::DestructiveUpdate { CHANGED } else { DELETED };
        let consent_suffix = format!("-> {scope}");
        let (consents, mut transitions): (Vec<&String>, Vec<&String>) =
            self.hand_overs.iter().partition(|entry| entry.contains(&consent_suffix));
        if CONSENT_RULES.contains(&self.rule) {
            let mut subjects = consents.iter().filter_map(|consent| consent.split(" -> ").next());
            // An owner id has a colon before its first slash. An object's name may have one after it.
            let is_object = |subject: &&str| !subject.split('/').next().unwrap_or_default().contains(':');
            let object = subjects.find(is_object).unwrap_or("KIND/NAMESPACE/NAME");
            let annotation = format!("{ANNOTATION}: \"{object} -> {scope} until YYYY-MM-DD\"");
            return finding.with_suggestion(
                "To allow it, add this annotation to the object, or to an owner that is retained",
                annotation,
            );
        }
        if let [transition] = transitions[..] {
            let annotation = format!("{ANNOTATION}: {}", json!(transition));
            finding = finding.with_suggestion("To allow this change of owner, annotate the objects", annotation);
        }
        // In the settings, a `*` would be a wildcard.
        transitions.retain(|transition| !transition.contains('*'));
        if !transitions.is_empty() {
            let setting = format!("handOvers: {}", json!(transitions));
            finding = finding.with_suggestion("To always allow it, add to the settings", setting);
        }
        if self.rule == Rule::ForeignDelete {
            return finding;
        }
        let setting = format!("overrides: [{}]", self.build_override(finding.action));
        finding.with_suggestion("To relax the rule for these users, add to the settings", setting)
    }

    /// Returns the entry of `overrides` that lowers `action` by one level for the group's users.
    fn build_override(&self, action: Action) -> Value {
        let lowered_action = if action == Action::Deny { Action::Warn } else { Action::Off };
        let mut entry = json!({"match": {"users": self.users}, "rules": {self.rule.id(): lowered_action.name()}});
        if self.first_object.kind == "customresourcedefinitions" {
            entry["match"]["kinds"] = json!([Crd::KIND]);
        } else if !self.namespaces.contains("") {
            entry["match"]["namespaces"] = json!(self.namespaces);
        }
        entry
    }
}
