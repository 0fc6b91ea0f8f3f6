//! Detects write conflicts: objects that two writers overwrite alternately.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use ownership_guard::kubernetes::{is_built_in_controller, pluralize_kind, split_api_version};
use ownership_guard::text::{format_name_list, sanitize_text};
use ownership_guard::{Action, ObjectName, PluginRule, Settings, ToolDefinition, command, matches_account};
use serde::Serialize;

use crate::findings::Finding;
use crate::input::FileLocation;
use crate::input::audit_log::AuditEvent;
use crate::source::FIELD_MANAGER;

/// A conflict is reported once this many consecutive changes of writer have returned to the writer before the last.
const MIN_REVERSALS: u32 = 5;

/// The size of one generation of tracked objects. An object is evicted after between one and two times this many others,
/// so memory is bounded for any log.
const MAX_TRACKED_OBJECTS: usize = 400_000;
const MAX_CONFLICTS: usize = 2000;
const MAX_WRITERS_PER_CONFLICT: usize = 4;

/// Resources that several writers update by design.
const SHARED_RESOURCES: [&str; 2] = ["leases", "events"];
const SYSTEM_USER_PREFIXES: [&str; 3] = ["system:node:", "system:apiserver", "system:kube-scheduler"];

/// The Flux CLI, which requests a reconciliation by annotating a resource in one of Flux's API groups.
const FLUX_PROGRAM: &str = "flux";
const FLUX_GROUP_SUFFIX: &str = ".toolkit.fluxcd.io";

/// Tracks the writers of each object. Objects and writers are identified by hashes, to save memory.
#[derive(Default)]
pub struct ConflictDetector<'a> {
    /// The tools that have a resource, each with the plural name of that resource's kind.
    tools: Vec<(String, &'a ToolDefinition<'a>)>,
    hasher: RandomState,
    current_generation: HashMap<u64, WriterHistory>,
    previous_generation: HashMap<u64, WriterHistory>,
    conflicts: HashMap<u64, WriteConflict>,
    /// Whether conflicts were omitted because of [`MAX_CONFLICTS`].
    is_truncated: bool,
}

/// The hashes of the first writer and the last two distinct writers of an object.
#[derive(Clone, Copy, Default)]
struct WriterHistory {
    /// The first writer in the log that did not delete the object, or 0.
    first_writer: u32,
    last_writer: u32,
    previous_writer: u32,
    /// The number of consecutive changes of writer that returned to `previous_writer`.
    reversal_count: u32,
}

/// An object that several writers overwrite alternately.
#[derive(Serialize)]
pub struct WriteConflict {
    object: String,
    writers: Vec<String>,
    /// The length of the longest run of alternating writes.
    #[serde(rename = "turns")]
    alternation_count: u32,
    #[serde(skip)]
    name: ObjectName,
    /// The position in the log at which the conflict was detected.
    #[serde(skip)]
    origin: FileLocation,
}

/// Returns whether `event` changes an object, and is made by none of Kubernetes, this plugin and the Flux CLI.
fn is_relevant_write(event: &AuditEvent) -> bool {
    let changes_object =
        !(event.has_failed || event.is_dry_run || event.is_subresource_request || event.object.name.is_empty());
    let is_by_kubernetes =
        is_built_in_controller(&event.user) || SYSTEM_USER_PREFIXES.iter().any(|prefix| event.user.starts_with(prefix));
    changes_object
        && event.program != FIELD_MANAGER
        && !(event.program == FLUX_PROGRAM && event.object.group.ends_with(FLUX_GROUP_SUFFIX))
        && !is_by_kubernetes
        && !SHARED_RESOURCES.contains(&&*event.object.kind)
}

/// Returns the program that distinguishes the writer of `event` from others with the same user, or an empty string.
///
/// A controller has several field managers but is one writer. A person or a pipeline may run two tools that conflict.
fn get_writer_program(event: &AuditEvent) -> &str {
    let is_client_tool = ["helm", "Helm"].contains(&&*event.program) || event.program.starts_with("kubectl");
    if event.user.starts_with("system:serviceaccount:") && !is_client_tool { "" } else { &event.program }
}

/// Returns whether `event` is a write by the controller of `tool` to one of the tool's own resources, such as a finalizer
/// or a status. An apply of that resource from Git has the tool's field manager, and is no such write.
fn is_reconciler_write(event: &AuditEvent, tool: &ToolDefinition<'_>) -> bool {
    let account = event.user.strip_prefix("system:serviceaccount:").and_then(|account| account.split_once(':'));
    let (Some(resource), Some(deletes), Some((namespace, name))) = (tool.resource, tool.deletes, account) else {
        return false;
    };
    // helm-controller uses one field manager for both kinds of write.
    let is_apply = !tool.drives_helm() && tool.field_managers.contains(&&*event.program);
    event.object.group == split_api_version(resource.api_version).0
        && matches_account(deletes.accounts, namespace, name)
        && !is_apply
}

impl<'a> ConflictDetector<'a> {
    pub fn new(settings: &'a Settings<'a>) -> Self {
        let tools = settings.list_tools().filter_map(|tool| Some((pluralize_kind(tool.resource?.kind), tool)));
        ConflictDetector { tools: tools.collect(), ..ConflictDetector::default() }
    }

    /// Records the write `event`. `origin` is its position in the log.
    pub fn add_event(&mut self, event: &AuditEvent, origin: &FileLocation) {
        let is_by_reconciler =
            self.tools.iter().any(|(plural, tool)| *plural == event.object.kind && is_reconciler_write(event, tool));
        if is_by_reconciler || !is_relevant_write(event) {
            return;
        }
        let AuditEvent { object, user, .. } = event;
        let program = get_writer_program(event);
        let object_hash = self.hasher.hash_one(object);
        let writer_hash = self.hasher.hash_one((user, program)) as u32;
        let Some(reversal_count) = self.record_writer(object_hash, writer_hash, event.verb == "delete") else { return };
        // The conflict is recorded one write early, to get the names of both writers.
        if reversal_count + 1 < MIN_REVERSALS {
            return;
        }
        if self.conflicts.len() >= MAX_CONFLICTS && !self.conflicts.contains_key(&object_hash) {
            self.is_truncated = true;
            return;
        }
        let conflict = self.conflicts.entry(object_hash).or_insert_with(|| WriteConflict {
            object: object.to_string(),
            writers: Vec::new(),
            alternation_count: 0,
            name: object.clone(),
            origin: origin.clone(),
        });
        conflict.alternation_count = conflict.alternation_count.max(reversal_count + 1);
        let writer =
            if program.is_empty() { sanitize_text(user) } else { sanitize_text(&format!("{user} ({program})")) };
        if conflict.writers.len() < MAX_WRITERS_PER_CONFLICT && !conflict.writers.contains(&writer) {
            conflict.writers.push(writer);
        }
    }

    /// Updates the history of an object, and returns its reversal count. Returns `None` if the writer is unchanged.
    fn record_writer(&mut self, object_hash: u64, writer_hash: u32, is_delete: bool) -> Option<u32> {
        if self.current_generation.len() >= MAX_TRACKED_OBJECTS {
            self.previous_generation.clear();
            std::mem::swap(&mut self.current_generation, &mut self.previous_generation);
        }
        let history = self
            .current_generation
            .entry(object_hash)
            .or_insert_with(|| self.previous_generation.get(&object_hash).copied().unwrap_or_default());
        if history.first_writer == 0 && !is_delete {
            history.first_writer = writer_hash;
        }
        // An operator adds a finalizer after each create and removes it after each delete, which is no conflict.
        if is_delete && history.first_writer == writer_hash {
            *history = WriterHistory { first_writer: writer_hash, ..WriterHistory::default() };
        }
        if history.last_writer == writer_hash {
            return None;
        }
        let reversal_count = if history.previous_writer == writer_hash { history.reversal_count + 1 } else { 0 };
        *history = WriterHistory {
            last_writer: writer_hash,
            previous_writer: history.last_writer,
            reversal_count,
            ..*history
        };
        Some(reversal_count)
    }

    /// Returns the report's note if conflicts were omitted.
    pub fn format_truncation_note(&self) -> Option<String> {
        if !self.is_truncated {
            return None;
        }
        Some(format!("only the first {MAX_CONFLICTS} overwritten objects are listed; select a namespace with -n"))
    }

    /// Returns the conflicts, the longest first.
    pub fn into_conflicts(self) -> Vec<WriteConflict> {
        let mut conflicts: Vec<WriteConflict> =
            self.conflicts.into_values().filter(|conflict| conflict.alternation_count > MIN_REVERSALS).collect();
        for conflict in &mut conflicts {
            conflict.writers.sort();
        }
        conflicts.sort_by_cached_key(|conflict| (Reverse(conflict.alternation_count), conflict.name.clone()));
        conflicts
    }
}

impl WriteConflict {
    pub fn to_finding(&self) -> Finding {
        let WriteConflict { object, writers, alternation_count, name, origin } = self;
        let writers = format_name_list(writers.iter(), MAX_WRITERS_PER_CONFLICT);
        let message =
            format!("{writers} overwrote each other's changes to {object} {alternation_count} times in a row.");
        let finding = Finding::from_name(PluginRule::Overwritten, Action::Warn, name.clone(), message)
            .with_advice(
                "Remove the object from the manifests of one writer, or make one ignore the fields that the other sets",
            )
            .with_suggestion("To see who owns it", command::build_kubectl("ownership explain", &[name]));
        Finding { origin: Some(origin.clone()), ..finding }
    }
}
