//! `hand-over`: transfers one owner's objects to another. It stores no state: each run reads the progress from the
//! cluster, and plans the remaining steps.

mod annotations;
mod arguments;
mod forward;
mod owner;
mod plan;
mod preflight;
mod transfer;
mod undo;

use std::io::{self, Write};

use anyhow::{Result, ensure};
pub use arguments::Arguments;
use ownership_guard::{Object, OwnerResolver, helm};
use plan::HandOverPlan;
use transfer::Transfer;

use super::check::Manifests;
use super::{CommonArguments, OutputFormat, run_with_source};
use crate::findings::PolicyContext;
use crate::output::{Report, TextWriter};
use crate::source::{CachingCluster, LiveCluster};

/// Plans the hand-over, and executes the plan unless this is a dry run or a preflight check fails.
pub fn run(
    arguments: &Arguments,
    common: &CommonArguments,
    policy: &PolicyContext<'_>,
) -> Result<Report<HandOverPlan>> {
    let dumps = &arguments.against.dumps;
    let needs_confirmation = !arguments.yes && !arguments.dry_run;
    let reads_stdin = arguments.against.reads_stdin_with(&arguments.files)?;
    ensure!(dumps.is_empty() || arguments.dry_run, "a dump cannot be changed; add --dry-run to see the plan");
    if needs_confirmation {
        ensure!(
            !reads_stdin,
            "with -f - there can be no confirmation prompt; add --dry-run to see the plan, and then --yes"
        );
        ensure!(common.output == OutputFormat::Text, "the confirmation prompt needs -o text; add --yes or --dry-run");
    }
    let manifests =
        if arguments.files.is_empty() || arguments.undo { None } else { Some(Manifests::read(&arguments.files)?) };
    let needs_full_object = |object: &Object<'_>| match &manifests {
        Some(manifests) => manifests.contains_kind_and_name(object) || helm::is_release_secret(object),
        None => object.json.get_at(&["spec", "selector"]).is_some(),
    };
    run_with_source(dumps, common, policy.settings, &needs_full_object, |source, namespace| {
        let cluster = CachingCluster::new(source);
        let resolver = OwnerResolver::unbounded(&cluster, policy.tool_settings);
        let transfer = Transfer::load(arguments, source, &resolver, policy.tool_settings, namespace)?;
        let mut report = Report::default();
        let mut plan = if arguments.undo {
            undo::plan_undo(&transfer)?
        } else {
            forward::plan_hand_over(&transfer, manifests.as_ref(), &arguments.only, policy, &mut report)?
        };
        if !report.findings.is_empty() {
            plan.reject();
        } else if !arguments.dry_run
            && let Some(live) = LiveCluster::from_source(source)
        {
            // Fails after a connection error, so that an object that could not be read is not treated as absent.
            source.describe_lookup_errors()?;
            plan.execute_dry_run(live)?;
            if needs_confirmation && plan.has_steps() {
                confirm_plan(&mut plan, &std::mem::take(&mut report.notes))?;
            }
            plan.execute(live)?;
        }
        Ok(Report { body: Some(plan), ..report })
    })
}

/// Prints `plan` and `notes`, and prompts for confirmation. Fails unless the user enters `y` or `yes`.
fn confirm_plan(plan: &mut HandOverPlan, notes: &[String]) -> Result<()> {
    let mut page = TextWriter::from_stdout();
    plan.print_preview(&mut page)?;
    for note in notes {
        page.print_line(0, &format!("note: {note}"))?;
    }
    page.flush()?;
    write!(io::stderr(), "Continue? [y/N] ")?;
    let mut reply = String::new();
    io::stdin().read_line(&mut reply)?;
    ensure!(
        ["y", "yes"].contains(&&*reply.trim().to_lowercase()),
        "nothing was changed; --yes skips the confirmation prompt"
    );
    Ok(())
}
