//! `explain`: prints who owns an object and what would delete it. `owner.rs` does the same for an owner id.

mod cascade;
mod claims;
mod context;
mod deletion_causes;
mod owner;
mod owner_references;

use std::io;

use anyhow::Result;
use claims::Claimant;
use clap::Args;
use context::ExplainContext;
use owner::OwnerExplanation;
use owner_references::{OwnerNode, build_owner_tree, print_owner_tree};
use ownership_guard::helm::{ReleaseId, ReleaseIndex};
use ownership_guard::{Object, ObjectName, OwnerResolver, describe_usage};
use serde::Serialize;

use super::target::{ObjectArgument, is_owner_id};
use super::{CommonArguments, DumpArguments, run_with_source};
use crate::findings::manifests::{ManifestComparison, list_failed_entries, merge_findings};
use crate::findings::stored::{self, ClusterSnapshot};
use crate::findings::{PolicyContext, UncheckedNotes};
use crate::graph::{LossReport, OwnerGroup};
use crate::output::{Report, ReportBody, TextWriter};
use crate::source::{CachingCluster, Source};

#[derive(Args)]
pub struct Arguments {
    /// An object as kubectl names it, such as deployment/web, or an owner id, such as helm:shop/web
    #[arg(value_name = "KIND/NAME|OWNER")]
    pub object: String,
    #[arg(hide = true)]
    pub name: Option<String>,
    #[command(flatten)]
    pub against: DumpArguments,
}

/// The output of `explain` for an object. All its texts are safe to print.
#[derive(Serialize)]
pub struct ObjectExplanation {
    object: String,
    #[serde(rename = "claims")]
    claimants: Vec<Claimant>,
    /// Remarks on ownership labels and annotations that form no claim.
    remarks: Vec<String>,
    owners: Vec<OwnerNode>,
    #[serde(rename = "deletedBy")]
    deletion_causes: Vec<String>,
    /// For a Namespace or a PersistentVolume, what uses it.
    #[serde(rename = "inUse", skip_serializing_if = "Option::is_none")]
    usage: Option<String>,
    /// For a Namespace or a CRD, the objects that are deleted with it.
    #[serde(rename = "goesWithIt", skip_serializing_if = "Option::is_none")]
    cascaded_objects: Option<Vec<OwnerGroup>>,
    /// The subset of `cascaded_objects` that cannot be recreated.
    #[serde(rename = "irreplaceable", skip_serializing_if = "Option::is_none")]
    losses: Option<Vec<LossReport>>,
}

/// The output of `explain`, apart from its findings.
#[derive(Serialize)]
#[serde(untagged)]
pub enum ExplainOutput {
    Object(ObjectExplanation),
    Owner(OwnerExplanation),
}

/// Explains the object or the owner that `arguments` name.
pub fn run(
    arguments: &Arguments,
    common: &CommonArguments,
    policy: &PolicyContext<'_>,
) -> Result<Report<ExplainOutput>> {
    let dumps = &arguments.against.dumps;
    if is_owner_id(&arguments.object) && arguments.name.is_none() {
        return run_with_source(dumps, common, policy.settings, &|_| false, |source, _| {
            let snapshot = ClusterSnapshot::new(source, common.namespace.as_deref())?;
            Ok(owner::explain_owner(&snapshot, policy, &arguments.object)?.map_body(ExplainOutput::Owner))
        });
    }
    let target = ObjectArgument::parse(&arguments.object, arguments.name.as_deref())?;
    run_with_source(dumps, common, policy.settings, &|object| object.name == target.name, |source, namespace| {
        Ok(explain_object(source, policy, &target, namespace)?.map_body(ExplainOutput::Object))
    })
}

/// Returns the explanation of the object `target`, and the findings on it.
fn explain_object(
    source: &dyn Source,
    policy: &PolicyContext<'_>,
    target: &ObjectArgument,
    namespace: &str,
) -> Result<Report<ObjectExplanation>> {
    let kinds = source.list_kinds()?;
    let json = target.fetch(source, &kinds, namespace)?;
    let object = Object::parse(&json)?;
    let name = ObjectName::from_object(&object);
    let releases = source.list_releases(None, Some(namespace))?;
    let cluster = CachingCluster::new(source);
    let context = ExplainContext {
        source,
        resolver: &OwnerResolver::unbounded(&cluster, policy.tool_settings),
        settings: policy.tool_settings,
    };

    let owners = build_owner_tree(&context, &object);
    let claimants = claims::list_claimants(&context, &object, &releases);
    let mut notes: Vec<String> = Vec::from_iter(releases.format_unreadable_warning());
    let (cascaded_objects, losses) =
        cascade::list_cascaded_objects(&context, &object, &kinds, &releases, &mut notes)?.unzip();
    let explanation = ObjectExplanation {
        object: name.to_string(),
        claimants,
        remarks: claims::list_remarks(&context, &object),
        deletion_causes: deletion_causes::list_deletion_causes(&context, &object, &owners, &releases),
        usage: describe_usage(&object, context.resolver),
        owners,
        cascaded_objects,
        losses,
    };

    let resolver = OwnerResolver::unbounded(&cluster, policy.settings);
    let mut unchecked = UncheckedNotes::default();
    let mut findings = stored::check_object(&object, policy, &resolver, &Default::default(), &mut unchecked);
    let comparison = ManifestComparison { source, policy, resolver: &resolver };
    let manifest_finding = comparison.check_object(&object, &find_listing_releases(&releases, &name));
    merge_findings(&mut findings, Vec::from_iter(manifest_finding));
    for release in releases.iter() {
        if release.latest.find_entry(&name).is_some_and(|entry| {
            list_failed_entries(release).into_iter().any(|failed_entry| std::ptr::eq(failed_entry, entry))
        }) {
            findings.extend(comparison.check_failed_entry(&object, release));
        }
    }
    for finding in &mut findings {
        finding.owners = policy.list_owner_ids(&object);
    }
    notes.extend(unchecked.format_note());
    Ok(Report { findings, body: Some(explanation), notes, ..Report::default() })
}

/// Returns the sorted ids of the `releases` whose settled revision lists the object `name`.
fn find_listing_releases<'a>(releases: &'a ReleaseIndex, name: &ObjectName) -> Vec<&'a ReleaseId> {
    let mut ids = Vec::new();
    for release in releases.iter() {
        if release.get_stable_revision().is_some_and(|revision| revision.find_entry(name).is_some()) {
            ids.push(&release.id);
        }
    }
    ids.sort_unstable();
    ids.dedup();
    ids
}

impl ReportBody for ExplainOutput {
    fn print(&self, page: &mut TextWriter) -> io::Result<()> {
        match self {
            ExplainOutput::Object(object) => object.print(page),
            ExplainOutput::Owner(owner) => owner.print(page),
        }
    }
}

impl ReportBody for ObjectExplanation {
    fn print(&self, page: &mut TextWriter) -> io::Result<()> {
        page.print_heading(&self.object)?;
        page.start_section("Owned by", self.claimants.is_empty(), "no owner")?;
        for claimant in &self.claimants {
            page.print_line(1, &format!("{} ({})", claimant.title, claimant.state))?;
            for evidence in &claimant.evidence {
                page.print_line(2, evidence)?;
            }
        }
        for remark in &self.remarks {
            page.print_line(1, remark)?;
        }
        page.start_section("Owner references", self.owners.is_empty(), "none")?;
        print_owner_tree(page, &self.owners, "")?;
        page.start_section("Deleted by", self.deletion_causes.is_empty(), "only a delete of the object itself")?;
        for cause in &self.deletion_causes {
            page.print_line(1, cause)?;
        }
        if let Some(usage) = &self.usage {
            page.start_section("In use", false, "")?;
            page.print_line(1, &format!("it {usage}"))?;
        }
        if let Some(losses) = &self.losses
            && !losses.is_empty()
        {
            page.start_section("Deleting it permanently destroys", false, "")?;
            for loss in losses {
                page.print_line(1, &loss.to_string())?;
            }
        }
        if let Some(groups) = &self.cascaded_objects {
            page.start_section("Deleting it also deletes", groups.is_empty(), "no object that could be listed")?;
            page.print_owner_groups(groups)?;
        }
        page.print_line(0, "")
    }
}
