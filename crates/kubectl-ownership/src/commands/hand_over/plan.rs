//! The writes of one run, and the steps that the user must perform next.

use std::io;

use anyhow::{Context, Result, ensure};
use ownership_guard::helm::Release;
use ownership_guard::message::{Remediation, RemediationKind};
use ownership_guard::text::sanitize_text;
use ownership_guard::{ObjectName, ObjectSnapshot};
use serde::Serialize;
use serde_json::{Value, json};

use super::transfer::Transfer;
use crate::graph::{DataKindSet, KindGroup};
use crate::input::create_progress_bar;
use crate::output::{ReportBody, TextWriter};
use crate::source::LiveCluster;

/// The plan of one run, which is also the command's output.
#[derive(Default, Serialize)]
pub struct HandOverPlan {
    from: String,
    to: String,
    steps: Vec<PlanStep>,
    /// The old owner's objects that are not transferred.
    #[serde(rename = "stays")]
    retained: Vec<KindGroup>,
    /// Whether `steps` have been executed.
    done: bool,
    /// The steps that remain for the user. It is empty once the hand-over is complete.
    #[serde(rename = "next")]
    next_steps: Vec<Remediation>,
    #[serde(skip)]
    data_kinds: DataKindSet,
    #[serde(skip)]
    heading: String,
    #[serde(skip)]
    is_printed: bool,
    #[serde(skip)]
    is_rejected: bool,
}

/// A group of writes that is printed as one numbered step.
#[derive(Serialize)]
struct PlanStep {
    #[serde(rename = "what")]
    description: String,
    objects: Vec<KindGroup>,
    #[serde(skip)]
    writes: Vec<PlannedWrite>,
}

/// One change to the cluster.
pub enum PlannedWrite {
    Patch {
        api_version: String,
        name: ObjectName,
        patch: Value,
    },
    Delete {
        api_version: String,
        name: ObjectName,
        uid: String,
    },
    /// Deletes the release Secrets of `release_name` whose revision is greater than `after_revision`.
    DeleteReleaseSecrets {
        storage_namespace: String,
        release_name: String,
        after_revision: u64,
    },
}

impl PlannedWrite {
    /// Returns a merge patch of the `labels` and `annotations` of `stored`, or `None` if both are null or empty. The
    /// patch includes the uid, so it fails on an object that was recreated with the same name.
    pub fn patch_metadata(stored: &ObjectSnapshot, labels: Value, annotations: Value) -> Option<Self> {
        let is_empty = |map: &Value| map.as_object().is_none_or(|map| map.is_empty());
        if is_empty(&labels) && is_empty(&annotations) {
            return None;
        }
        let mut metadata = json!({"uid": stored.to_object().uid});
        for (key, entries) in [("labels", labels), ("annotations", annotations)] {
            if !is_empty(&entries) {
                metadata[key] = entries;
            }
        }
        Some(PlannedWrite::Patch {
            api_version: stored.api_version().to_owned(),
            name: stored.name().clone(),
            patch: json!({"metadata": metadata}),
        })
    }

    /// Returns the write that deletes the release Secrets of `release` after `after_revision`. Zero deletes all.
    pub fn delete_release_secrets(release: &Release, after_revision: u64) -> Self {
        PlannedWrite::DeleteReleaseSecrets {
            storage_namespace: release.storage_namespace.clone(),
            release_name: release.id.name.clone(),
            after_revision,
        }
    }

    /// Sends this write to `live`. A dry run of a delete of release Secrets only lists them.
    fn send(&self, live: &LiveCluster, is_dry_run: bool) -> Result<()> {
        match self {
            PlannedWrite::Patch { api_version, name, patch } => {
                let response = live.patch(api_version, name, patch, is_dry_run)?;
                ensure!(response.is_success(), "{name}: {}", response.message);
                // The plugin remains the field manager of a suspension, because Flux would otherwise revert it.
                if !is_dry_run && patch.get("metadata").is_some() {
                    live.release_managed_fields(api_version, name)?;
                }
            }
            PlannedWrite::Delete { api_version, name, uid } => live.delete(api_version, name, Some(uid), is_dry_run)?,
            PlannedWrite::DeleteReleaseSecrets { storage_namespace, release_name, after_revision } => {
                // The newest Secret is deleted last, so that a run after an interruption still finds the release.
                for (revision, secret) in live.list_release_secrets(storage_namespace, release_name)? {
                    if revision > *after_revision && !is_dry_run {
                        live.delete("v1", &secret, None, false)?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl HandOverPlan {
    /// Creates a plan for `transfer` that has no steps.
    pub fn new(transfer: &Transfer<'_>, heading: String) -> Self {
        let from = sanitize_text(&transfer.from.claim().id);
        let to = sanitize_text(&transfer.to.claim().id);
        let objects = transfer.objects.iter().chain(&transfer.new_owner_objects).map(|object| object.name());
        let data_kinds = DataKindSet::new(objects.chain(&transfer.foreign_objects), transfer.tools);
        HandOverPlan { from, to, heading, data_kinds, ..HandOverPlan::default() }
    }

    /// Appends a step that consists of `writes`, unless there are none.
    pub fn add_step(&mut self, description: String, writes: impl IntoIterator<Item = PlannedWrite>) {
        let writes: Vec<PlannedWrite> = writes.into_iter().collect();
        if writes.is_empty() {
            return;
        }
        let names = writes.iter().filter_map(|write| match write {
            PlannedWrite::Patch { name, .. } | PlannedWrite::Delete { name, .. } => Some(name),
            PlannedWrite::DeleteReleaseSecrets { .. } => None,
        });
        let objects = KindGroup::group_names(names, usize::MAX, &self.data_kinds);
        self.steps.push(PlanStep { description, objects, writes });
    }

    /// Records that `objects` are not transferred.
    pub fn set_retained<'n>(&mut self, objects: impl IntoIterator<Item = &'n ObjectName>) {
        self.retained = KindGroup::group_names(objects, usize::MAX, &self.data_kinds);
    }

    /// Appends a step for the user, with its `command` if it has one.
    pub fn add_user_step(&mut self, advice: impl Into<String>, command: Option<String>) {
        let kind = if command.is_some() { RemediationKind::Suggestion } else { RemediationKind::Advice };
        self.next_steps.push(Remediation::from_parts(kind, advice, command));
    }

    /// Discards all steps, because a preflight check has failed.
    pub fn reject(&mut self) {
        self.steps.clear();
        self.next_steps.clear();
        self.is_rejected = true;
    }

    /// Returns whether the plan has any write.
    pub fn has_steps(&self) -> bool {
        !self.steps.is_empty()
    }

    /// Sends the writes as dry runs, so that RBAC or a webhook stops the run before its first change.
    pub fn execute_dry_run(&self, live: &LiveCluster) -> Result<()> {
        self.send_writes(live, true).context("nothing was changed")
    }

    /// Sends the writes in order, and stops at the first failure.
    pub fn execute(&mut self, live: &LiveCluster) -> Result<()> {
        self.send_writes(live, false).context("the hand-over is incomplete; run the same command again to continue")?;
        self.done = true;
        Ok(())
    }

    fn send_writes(&self, live: &LiveCluster, is_dry_run: bool) -> Result<()> {
        let writes: Vec<&PlannedWrite> = self.steps.iter().flat_map(|step| &step.writes).collect();
        let text = if is_dry_run { "{pos}/{len} dry runs" } else { "{pos}/{len} writes" };
        let progress_bar = create_progress_bar(Some(writes.len() as u64), text);
        for write in progress_bar.wrap_iter(writes.into_iter()) {
            write.send(live, is_dry_run)?;
        }
        Ok(())
    }

    /// Prints the steps for confirmation. The final report then omits them.
    pub fn print_preview(&mut self, page: &mut TextWriter) -> io::Result<()> {
        self.print_steps(page)?;
        self.is_printed = true;
        Ok(())
    }

    fn print_steps(&self, page: &mut TextWriter) -> io::Result<()> {
        page.print_heading(&self.heading)?;
        for (number, step) in (1..).zip(&self.steps) {
            page.print_line(1, &format!("{number}. {}", step.description))?;
            page.print_kinds(3, &step.objects)?;
        }
        if !self.retained.is_empty() {
            page.start_section("Not handed over", false, "")?;
            page.print_kinds(1, &self.retained)?;
        }
        page.print_line(0, "")
    }
}

impl ReportBody for HandOverPlan {
    fn print(&self, page: &mut TextWriter) -> io::Result<()> {
        if !self.is_printed {
            self.print_steps(page)?;
        }
        let outcome = match (self.has_steps(), self.done) {
            _ if self.is_rejected => "Nothing was changed: the checks failed.\n",
            (true, true) => "Done.",
            (true, false) => "Nothing was changed: this is a dry run.",
            (false, _) => "There is nothing to change.",
        };
        for line in outcome.split('\n') {
            page.print_line(0, line)?;
        }
        if !self.next_steps.is_empty() {
            page.start_section("Next steps", false, "")?;
        }
        page.print_remediations(&self.next_steps)
    }

    fn omits_summary(&self) -> bool {
        !self.is_rejected
    }
}
