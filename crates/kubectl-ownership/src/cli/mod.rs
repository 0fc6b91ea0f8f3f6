//! Parses the arguments, runs the command, prints its report and selects the exit code.

mod arguments;
mod completion;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use arguments::{Arguments, Command};
use clap::Parser;
use ownership_guard::{Requester, Settings};

use crate::commands::{
    CommonArguments, FailOn, OutputFormat, audit, check, doctor, explain, hand_over, manifests, map, scan,
};
use crate::findings::PolicyContext;
use crate::input::SettingsFile;
use crate::output::{Report, ReportBody, Verdict, format_gap_notes, print_to_stderr};

const EXIT_FINDINGS: u8 = 1;
const EXIT_ERROR: u8 = 2;

/// Runs the plugin, prints any error, and returns the exit code.
pub fn main() -> ExitCode {
    run_command().unwrap_or_else(|error| {
        print_to_stderr(&format!("error: {error:#}"));
        ExitCode::from(EXIT_ERROR)
    })
}

fn run_command() -> Result<ExitCode> {
    if let Some(completions) = completion::complete_for_kubectl() {
        return get_exit_code(writeln!(io::stdout(), "{completions}"), false);
    }
    let Arguments { command, common } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        // The error quotes the argument, which may contain control characters.
        Err(error) if error.use_stderr() => {
            print_to_stderr(&error.to_string());
            return Ok(ExitCode::from(EXIT_ERROR));
        }
        Err(help) => return get_exit_code(help.print(), false),
    };
    let settings_file = SettingsFile::read(common.settings.as_deref())?;
    // Manifests from a base branch do not say how old their data is, so all of it counts as long-lived.
    let has_base = matches!(&command, Command::Check(arguments) if arguments.has_base());
    let settings =
        &if has_base { settings_file.parse_without_age_threshold()? } else { settings_file.parse_settings()? };
    let common = &common;
    let policy = &PolicyContext {
        settings,
        tool_settings: &settings_file.parse_tool_definitions()?,
        plugin_actions: settings_file.plugin_rule_actions,
        writer: Requester::default(),
    };
    ensure!(common.output != OutputFormat::Html || matches!(command, Command::Map(_)), "only `map` supports -o html");
    ensure!(
        common.output != OutputFormat::Markdown || matches!(command, Command::Check(_)),
        "only `check` supports -o markdown"
    );
    ensure!(
        common.output != OutputFormat::Sarif || !matches!(command, Command::Manifests(_)),
        "`manifests` does not support -o sarif"
    );
    match command {
        Command::Map(arguments) => print_report(&mut map::run(&arguments, common, policy)?, common, settings),
        Command::Scan(arguments) => print_report(&mut scan::run(&arguments, common, policy)?, common, settings),
        Command::Check(arguments) => {
            let accepted_patterns: Vec<String> = arguments.gate.read_accepted_patterns()?;
            let report = &mut check::run(&arguments, common, policy)?;
            add_settings_note(report, settings);
            report.accept_gaps(&accepted_patterns);
            let verdict = report.get_verdict(common.fail_on == FailOn::Warn, arguments.gate.strict);
            let exit_code = print_with_verdict(report, common, verdict)?;
            for error in &report.errors {
                print_to_stderr(&format!("error: {error}"));
            }
            ensure!(verdict != Verdict::FailedOnGaps, "--strict: part of the change was not evaluated");
            Ok(if verdict == Verdict::FailedOnErrors { ExitCode::from(EXIT_ERROR) } else { exit_code })
        }
        Command::Explain(arguments) => print_report(&mut explain::run(&arguments, common, policy)?, common, settings),
        Command::HandOver(arguments) => {
            print_report(&mut hand_over::run(&arguments, common, policy)?, common, settings)
        }
        Command::Audit(arguments) => {
            print_report(&mut audit::run(&arguments, common, settings)?, common, &Settings::default())
        }
        Command::Manifests(arguments) => {
            let manifests = manifests::run(&arguments, common, settings, settings_file.file_settings.clone())?;
            print_notes(&manifests.notes);
            get_exit_code(io::stdout().write_all(manifests.text.as_bytes()), false)
        }
        Command::Doctor(arguments) => print_report(
            &mut doctor::run(&arguments, common, settings_file.file_settings.as_ref())?,
            common,
            &Settings::default(),
        ),
        Command::Completion { shell } => get_exit_code(completion::print_script(shell), false),
    }
}

/// Prints `report` in the selected format and its notes to standard error, and returns the exit code.
fn print_report(
    report: &mut Report<impl ReportBody>,
    common: &CommonArguments,
    settings: &Settings<'_>,
) -> Result<ExitCode> {
    add_settings_note(report, settings);
    let verdict = report.get_verdict(common.fail_on == FailOn::Warn, false);
    print_with_verdict(report, common, verdict)
}

fn add_settings_note<P>(report: &mut Report<P>, settings: &Settings<'_>) {
    if !settings.lookups {
        report.notes.push("the settings have `lookups: false`, so no owner was looked up".into());
    }
}

/// Prints `report` and its notes, and returns the exit code for the findings that `verdict` rests on.
fn print_with_verdict(
    report: &mut Report<impl ReportBody>,
    common: &CommonArguments,
    verdict: Verdict,
) -> Result<ExitCode> {
    // The other formats are usually redirected, so a log shows their gaps only as notes.
    if common.output != OutputFormat::Text {
        report.notes.extend(format_gap_notes(&report.gaps));
    }
    report.sort_findings();
    let result = match common.output {
        OutputFormat::Text => report.print_text(),
        OutputFormat::Json => report.print_json(),
        OutputFormat::Sarif => report.print_sarif(),
        OutputFormat::Html => report.print_html(),
        OutputFormat::Markdown => report.print_markdown(verdict),
    };
    print_notes(&report.notes);
    get_exit_code(result, matches!(verdict, Verdict::Denied | Verdict::FailedOnWarnings))
}

fn print_notes(notes: &[String]) {
    for note in notes {
        print_to_stderr(&format!("note: {note}"));
    }
}

/// Returns the exit code, or the error in `write_result`. A broken pipe, such as from `head`, is no error.
fn get_exit_code(write_result: io::Result<()>, has_findings: bool) -> Result<ExitCode> {
    match write_result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(if has_findings { ExitCode::from(EXIT_FINDINGS) } else { ExitCode::SUCCESS }),
    }
}
