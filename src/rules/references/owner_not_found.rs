//! Fires when an object's owner references all point to owners that do not exist.
//!
//! Needs lookups: yes.
//!
//! A write adds an owner reference, and none of the object's owners exists in its namespace with that uid. The garbage
//! collector would delete the object within seconds. The usual cause is a copy into another namespace that keeps its
//! `ownerReferences`.
//!
//! Example: secret-copied-by-hand-keeps-its-owner
//!
//! **Remediation.** Remove `metadata.ownerReferences` from the copy.

pub use super::list_reference_additions as list_writes;
use super::{ReferenceSummary, format_removal_command};
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::domain::requirements::KindRead;
use crate::impact::Impact;
use crate::ownership::references::{self, OwnerState};
use crate::settings::Settings;

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Vec<Violation<'a>> {
    let added = change.get_added_owners();
    if added.is_empty() || added.iter().any(|(_, facts)| facts.state != OwnerState::Absent) {
        return Vec::new();
    }
    // Any other owner prevents the deletion, even one that the garbage collector cannot resolve.
    let mut retained = change.object.owner_references.iter().filter(|reference| !change.adds_reference(reference));
    if retained.any(|reference| {
        change.resolver.resolve_reference(reference, &change.object.namespace).state != OwnerState::Absent
    }) {
        return Vec::new();
    }
    let mut violations = Vec::new();
    for (reference, facts) in added {
        violations.push(Violation::new(MissingOwner {
            owner: (*reference).into(),
            has_uid_mismatch: facts.has_uid_mismatch,
        }));
    }
    violations
}

struct MissingOwner {
    owner: ReferenceSummary,
    /// Whether an object with the owner's name exists with another uid.
    has_uid_mismatch: bool,
}

impl Facts for MissingOwner {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let object = diagnostic.object();
        let owner = &self.owner;
        let problem = match (self.has_uid_mismatch, object.namespace.is_empty()) {
            (true, _) => "has a different uid than the reference",
            (false, true) => "does not exist",
            (false, false) => "does not exist in its namespace",
        };
        Explanation::new(
            format!("{object} has no existing owner: {owner}"),
            format!("{object} is owned by {owner}, which {problem}. The garbage collector would delete it immediately."),
        )
        .with_hint("To keep the object, remove its ownerReferences, or name an owner that exists")
        .with_advice("To keep the object, omit metadata.ownerReferences from a copy, or name an existing owner with its current uid")
        .with_repair("To keep the object", format_removal_command(diagnostic, owner))
    }
}

pub fn list_reads<'s>(settings: &Settings<'s>) -> Vec<KindRead<'s>> {
    let kinds = COMMON_OWNER_KINDS
        .iter()
        .flat_map(|(version, kinds)| kinds.iter().map(|kind| KindRead::get(version, kind, &[])));
    kinds.chain(references::list_reads(settings)).collect()
}

/// The kinds that commonly own other objects.
const COMMON_OWNER_KINDS: &[(&str, &[&str])] = &[
    ("v1", &["ConfigMap", "Namespace", "Node", "Pod", "Secret", "Service"]),
    ("apps/v1", &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
    ("batch/v1", &["CronJob", "Job"]),
];
