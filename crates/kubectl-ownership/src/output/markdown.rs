//! Prints a report as a Markdown comment for a pull request.
//!
//! Text from manifests appears only in code blocks. Escaping is not enough, because a code host turns URLs, issue
//! numbers and mentions into links after it has rendered the Markdown.

use std::collections::HashSet;
use std::io::{self, Write};

use ownership_guard::Action;
use ownership_guard::message::RemediationKind;
use ownership_guard::text::format_count;

use super::page::strip_control_characters;
use super::{Report, ReportBody, Section, Verdict, gaps};

/// The size limit of one code block. With its fourteen blocks, a comment stays below GitHub's 65,536 characters.
const MAX_BLOCK_BYTES: usize = 4000;
const MAX_LINE_CHARACTERS: usize = 300;
const MAX_GAPS_PER_REASON: usize = 5;
const MAX_KEEP_COMMANDS: usize = 5;

/// Whether a block is visible at once, or inside a closed `<details>` element.
#[derive(Clone, Copy)]
enum BlockStyle {
    Expanded,
    Collapsed,
}

impl<P: ReportBody> Report<P> {
    pub fn print_markdown(&self, verdict: Verdict) -> io::Result<()> {
        use BlockStyle::{Collapsed, Expanded};

        let headline = match verdict {
            Verdict::Denied => "this change would be denied",
            Verdict::FailedOnErrors | Verdict::FailedOnGaps => {
                "this change fails, because part of it was not evaluated"
            }
            Verdict::FailedOnWarnings => "this change fails, because it has warnings",
            Verdict::Incomplete => "nothing is denied, but part of this change was not evaluated",
            Verdict::Passed => "this change passes",
        };
        let warning_style = if verdict == Verdict::FailedOnWarnings { Expanded } else { Collapsed };
        let denials = self.build_finding_section("Denied", Action::Deny);
        let warnings = self.build_finding_section("Warnings", Action::Warn);
        let errors = Section::from_lines("Errors", self.errors.iter().cloned());
        let open_gaps = gaps::build_open_section(&self.gaps, MAX_GAPS_PER_REASON);
        let mut body_sections = self.body.as_ref().map(P::build_sections).unwrap_or_default().into_iter();

        let mut text = format!("### ownership-guard: {headline}\n\n");
        if let Some(first_section) = body_sections.next() {
            text += &format_block(&first_section, "text", MAX_LINE_CHARACTERS, Expanded);
        }
        text += &format_block(&denials, "text", 2 * MAX_LINE_CHARACTERS, Expanded);
        text += &format_block(&self.build_remediation_section(), "yaml", MAX_BLOCK_BYTES, Expanded);
        text += &format_block(&errors, "text", 3 * MAX_LINE_CHARACTERS, Expanded);
        text += &format_block(&open_gaps, "text", 3 * MAX_LINE_CHARACTERS, Expanded);
        text += &format_block(&warnings, "text", 2 * MAX_LINE_CHARACTERS, warning_style);
        for section in body_sections.chain([gaps::build_accepted_section(&self.gaps)]) {
            text += &format_block(&section, "text", MAX_LINE_CHARACTERS, Collapsed);
        }
        writeln!(io::stdout(), "{text}{}", self.format_summary())
    }

    /// Returns a section with one line for each finding whose action is `action`.
    fn build_finding_section(&self, heading: &'static str, action: Action) -> Section {
        let lines = self.filter_findings(action).map(|finding| format!("[{}] {}", finding.rule, finding.message()));
        Section::from_lines(heading, lines)
    }

    /// Returns a section that lists each consent once, after the commands that keep the data. For a denial without a
    /// consent, it lists all remediations as comments.
    fn build_remediation_section(&self) -> Section {
        let mut keep_lines: Vec<String> = Vec::new();
        let mut other_lines: Vec<String> = Vec::new();
        let mut seen: HashSet<Vec<String>> = HashSet::new();
        for finding in self.filter_findings(Action::Deny) {
            let mut finding_lines: Vec<String> = finding.format_remediation_comments();
            if let Some(consent) = &finding.consent {
                for (remediation, comment) in finding.remediations().iter().zip(finding_lines) {
                    if remediation.kind == RemediationKind::KeepData && seen.insert(vec![comment.clone()]) {
                        keep_lines.push(comment);
                    }
                }
                finding_lines = vec![format!("# {}:", consent.advice), consent.annotation.clone()];
            }
            if seen.insert(finding_lines.clone()) {
                other_lines.extend(finding_lines);
            }
        }
        // Many commands must not push the consent out of the block.
        if keep_lines.len() > MAX_KEEP_COMMANDS {
            let omitted_count = keep_lines.drain(MAX_KEEP_COMMANDS..).count();
            keep_lines.push(format!("# and {omitted_count} more to keep; -o text shows all"));
        }
        Section::from_lines("Remediations", keep_lines.into_iter().chain(other_lines))
    }
}

/// Returns `section` as a fenced code block in `language`, or an empty string if it has no lines.
fn format_block(section: &Section, language: &str, max_line_characters: usize, style: BlockStyle) -> String {
    let mut body = String::new();
    for (index, (depth, line)) in section.lines.iter().enumerate() {
        let line =
            format!("{}{}\n", "  ".repeat(*depth), truncate_line(strip_control_characters(line), max_line_characters));
        if index > 0 && body.len() + line.len() > MAX_BLOCK_BYTES {
            body += &format!("# and {} more; -o text shows all\n", format_count(section.lines.len() - index, "line"));
            break;
        }
        body += &line;
    }
    if body.is_empty() {
        return body;
    }
    // Backticks could close the fence. No Kubernetes name contains one, so nothing that the user copies is changed.
    let body = body.replace("``", "''");
    let heading = section.heading;
    match style {
        BlockStyle::Expanded => format!("**{heading}**\n\n```{language}\n{body}```\n\n"),
        BlockStyle::Collapsed => {
            format!("<details><summary>{heading}</summary>\n\n```{language}\n{body}```\n\n</details>\n\n")
        }
    }
}

/// Returns the first `max_characters` of `line`, followed by an ellipsis if it is longer.
fn truncate_line(mut line: String, max_characters: usize) -> String {
    if let Some((byte_index, _)) = line.char_indices().nth(max_characters) {
        line.truncate(byte_index);
        line.push('…');
    }
    line
}
