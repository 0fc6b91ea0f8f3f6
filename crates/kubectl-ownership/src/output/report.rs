//! The result of a command, and its text and JSON formats.

use std::io::{self, BufWriter, Write};

use clap::builder::styling::AnsiColor;
use ownership_guard::Action;
use ownership_guard::message::Remediation;
use ownership_guard::text::{format_count, sanitize_text};
use serde::Serialize;

use super::{Gap, GapReason, Section, TextWriter, gaps};
use crate::findings::stored::ScanResult;
use crate::findings::{Finding, ManifestConsent};

/// The command-specific part of a report, which is printed before the findings. In JSON its members are siblings of
/// `findings`.
pub trait ReportBody: Serialize {
    /// Prints the body as text.
    fn print(&self, page: &mut TextWriter) -> io::Result<()>;

    /// Returns the body for `-o markdown`.
    fn build_sections(&self) -> Vec<Section> {
        Vec::new()
    }

    /// Returns the text that the summary line starts with.
    fn format_counts(&self) -> Option<String> {
        None
    }

    /// Returns whether the findings keep the command's order. Otherwise they are sorted by object.
    fn preserves_finding_order(&self) -> bool {
        false
    }

    /// Returns whether the text format omits the summary line.
    fn omits_summary(&self) -> bool {
        false
    }
}

/// The body of a report that has only findings.
#[derive(Default, Serialize)]
pub struct EmptyBody;

impl ReportBody for EmptyBody {
    fn print(&self, _: &mut TextWriter) -> io::Result<()> {
        Ok(())
    }
}

/// The result of a command.
pub struct Report<P = EmptyBody> {
    pub findings: Vec<Finding>,
    pub body: Option<P>,
    /// The number of evaluated objects.
    pub object_count: usize,
    /// Descriptions of what could not be evaluated.
    pub notes: Vec<String>,
    /// The number of objects that could not be evaluated in full, if the command counts them.
    pub unevaluated_count: Option<usize>,
    /// What `check` did not evaluate.
    pub gaps: Vec<Gap>,
    /// The errors that affect only part of the input, such as a failed render. They cannot be accepted.
    pub errors: Vec<String>,
}

/// The outcome of a command, from which both its exit code and its headline follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Denied,
    /// Nothing is denied, and an error has prevented part of the evaluation.
    FailedOnErrors,
    /// Nothing is denied, and `--strict` rejects a gap.
    FailedOnGaps,
    /// Nothing is denied, and `--fail-on` rejects a warning.
    FailedOnWarnings,
    /// Nothing fails, but a gap is not accepted.
    Incomplete,
    Passed,
}

impl<P> Default for Report<P> {
    fn default() -> Self {
        ScanResult::default().into()
    }
}

impl<P> From<ScanResult> for Report<P> {
    fn from(ScanResult { findings, object_count, notes }: ScanResult) -> Self {
        Report {
            findings,
            body: None,
            object_count,
            notes,
            unevaluated_count: None,
            gaps: Vec::new(),
            errors: Vec::new(),
        }
    }
}

impl<P: ReportBody> Report<P> {
    /// Sorts the findings by object and removes duplicates. The sort is stable, because commands that remove owner
    /// references by index depend on their order.
    pub fn sort_findings(&mut self) {
        if self.body.as_ref().is_some_and(P::preserves_finding_order) {
            return;
        }
        self.findings.sort_by_cached_key(|finding| {
            let object = finding.object().clone();
            (object.namespace, object.kind, object.group, object.name)
        });
        self.findings.dedup();
    }

    /// Returns the same report with its body converted by `convert`.
    pub fn map_body<Q>(self, convert: impl FnOnce(P) -> Q) -> Report<Q> {
        let Report { findings, body, object_count, notes, unevaluated_count, gaps, errors } = self;
        Report { findings, body: body.map(convert), object_count, notes, unevaluated_count, gaps, errors }
    }

    /// Adds a gap for each note, so that it can be accepted too. Then marks the gaps that match one of `patterns` as accepted.
    pub fn accept_gaps(&mut self, patterns: &[String]) {
        self.gaps.extend(self.notes.iter().map(|note| Gap::new(&GapReason::LOOKUP_FAILED, "", note)));
        self.gaps.sort();
        self.gaps.dedup();
        for gap in &mut self.gaps {
            gap.is_accepted = patterns.iter().any(|pattern| gap.matches_pattern(pattern));
        }
    }

    /// Returns the outcome. A denial takes precedence over an error or a gap, and those over a warning.
    pub fn get_verdict(&self, fails_on_warnings: bool, fails_on_gaps: bool) -> Verdict {
        let has_open_gaps = self.gaps.iter().any(|gap| !gap.is_accepted);
        if self.filter_findings(Action::Deny).next().is_some() {
            Verdict::Denied
        } else if !self.errors.is_empty() {
            Verdict::FailedOnErrors
        } else if has_open_gaps && fails_on_gaps {
            Verdict::FailedOnGaps
        } else if fails_on_warnings && !self.findings.is_empty() {
            Verdict::FailedOnWarnings
        } else if has_open_gaps {
            Verdict::Incomplete
        } else {
            Verdict::Passed
        }
    }

    pub fn print_text(&self) -> io::Result<()> {
        let mut page = TextWriter::from_stdout();
        if let Some(body) = &self.body {
            body.print(&mut page)?;
        }
        page.print_section(&gaps::build_accepted_section(&self.gaps))?;
        page.print_section(&gaps::build_open_section(&self.gaps, usize::MAX))?;
        for finding in &self.findings {
            let color = if finding.action == Action::Deny { AnsiColor::Red } else { AnsiColor::Yellow };
            page.write_styled(color.on_default().bold(), &format!("{} [{}] ", finding.action.name(), finding.rule))?;
            page.print_line(0, finding.message())?;
            page.print_remediations(finding.remediations())?;
            page.print_line(0, "")?;
        }
        if !self.body.as_ref().is_some_and(P::omits_summary) {
            page.print_line(0, &self.format_summary())?;
        }
        page.flush()
    }

    /// Returns the findings whose action is `action`.
    pub(super) fn filter_findings(&self, action: Action) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.action == action)
    }

    /// Returns the last line of the report, which counts findings and objects.
    pub(super) fn format_summary(&self) -> String {
        let mut sentences = Vec::from_iter(self.body.as_ref().and_then(P::format_counts));

        let has_scope = self.body.is_none() || self.object_count > 0;
        let scope =
            if has_scope { format!(" in {}", format_count(self.object_count, "object")) } else { String::new() };
        if self.findings.is_empty() {
            sentences.push(format!("No findings{scope}."));
        } else {
            let denial_count = self.filter_findings(Action::Deny).count();
            let warning_count = self.findings.len() - denial_count;
            let findings = format_count(self.findings.len(), "finding");
            sentences.push(format!("{findings}{scope}: {denial_count} deny, {warning_count} warn."));
        }

        if !self.gaps.is_empty() {
            let accepted_count = self.gaps.iter().filter(|gap| gap.is_accepted).count();
            let gaps = format_count(self.gaps.len(), "gap");
            sentences.push(format!("Not evaluated: {gaps}, {accepted_count} accepted."));
        }
        if !self.errors.is_empty() {
            sentences.push(format!("{}.", format_count(self.errors.len(), "error")));
        }
        sentences.join(" ")
    }

    pub fn print_json(&self) -> io::Result<()> {
        print_json_document(&self.build_document())
    }

    /// Returns the report in the form in which it is serialized.
    pub(super) fn build_document(&self) -> JsonReport<'_, P> {
        JsonReport {
            findings: self.findings.iter().map(JsonFinding::from).collect(),
            body: self.body.as_ref(),
            unevaluated: self.unevaluated_count.map(|object_count| JsonUnevaluated {
                object_count,
                notes: &self.notes,
                gaps: &self.gaps,
                errors: &self.errors,
            }),
        }
    }
}

#[derive(Serialize)]
pub(super) struct JsonReport<'a, P> {
    findings: Vec<JsonFinding<'a>>,
    #[serde(flatten)]
    body: Option<&'a P>,
    #[serde(rename = "unjudged", skip_serializing_if = "Option::is_none")]
    unevaluated: Option<JsonUnevaluated<'a>>,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    rule: &'a str,
    action: &'a str,
    object: String,
    message: &'a str,
    fix: String,
    #[serde(rename = "waysOut")]
    remediations: &'a [Remediation],
    group: String,
    kind: String,
    namespace: String,
    name: String,
    owners: &'a [String],
    file: Option<&'a str>,
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    consent: Option<&'a ManifestConsent>,
}

impl<'a> From<&'a Finding> for JsonFinding<'a> {
    fn from(finding: &'a Finding) -> Self {
        let object = finding.object();
        JsonFinding {
            rule: finding.rule.id(),
            action: finding.action.name(),
            object: object.to_string(),
            message: finding.message(),
            fix: finding.format_fix(),
            remediations: finding.remediations(),
            group: sanitize_text(&object.group),
            kind: sanitize_text(&object.kind),
            namespace: sanitize_text(&object.namespace),
            name: sanitize_text(&object.name),
            owners: &finding.owners,
            file: finding.origin.as_ref().map(|origin| &*origin.file),
            line: finding.origin.as_ref().map(|origin| origin.line),
            consent: finding.consent.as_ref(),
        }
    }
}

#[derive(Serialize)]
struct JsonUnevaluated<'a> {
    #[serde(rename = "objects")]
    object_count: usize,
    notes: &'a [String],
    gaps: &'a [Gap],
    errors: &'a [String],
}

/// Prints `document` to standard output as indented JSON.
pub(super) fn print_json_document(document: &impl Serialize) -> io::Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut stdout, document)?;
    writeln!(stdout)?;
    stdout.flush()
}
