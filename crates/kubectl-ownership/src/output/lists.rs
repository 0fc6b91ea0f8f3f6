//! Formats sections and groups of objects as text.

use std::io;

use ownership_guard::hand_over::NONE;
use ownership_guard::message::Remediation;
use ownership_guard::text::format_count;

use super::TextWriter;
use crate::graph::{KindGroup, LossReport, OwnerGroup, RetainedGroup};

/// How many names [`format_kind_summary`] lists.
const MAX_NAMES_PER_SUMMARY: usize = 4;

/// A heading and its lines. Unlike a summary, a section lists every object.
pub struct Section {
    pub heading: &'static str,
    /// Each line with its indentation level.
    pub lines: Vec<(usize, String)>,
}

impl Section {
    pub fn from_lines(heading: &'static str, lines: impl Iterator<Item = String>) -> Self {
        Section { heading, lines: lines.map(|line| (0, line)).collect() }
    }

    pub fn from_losses(heading: &'static str, losses: &[LossReport]) -> Self {
        Self::from_lines(heading, losses.iter().map(LossReport::to_string))
    }

    /// Creates a section that lists objects by their owner.
    pub fn from_owner_groups(heading: &'static str, groups: &[OwnerGroup]) -> Self {
        let mut section = Section { heading, lines: Vec::new() };
        for group in groups {
            section.push_group(format_owner_title(group), &group.kinds);
        }
        section
    }

    /// Creates a section that lists retained objects by the reason for which they are retained.
    pub fn from_retained_groups(heading: &'static str, groups: &[RetainedGroup]) -> Self {
        let mut section = Section { heading, lines: Vec::new() };
        for group in groups {
            section.push_group(format!("because {}", group.reason), &group.kinds);
        }
        section
    }

    /// Appends `title`, and below it one line for each of `kinds`.
    fn push_group(&mut self, title: String, kinds: &[KindGroup]) {
        self.lines.push((0, title));
        self.lines.extend(kinds.iter().map(|kind| (1, format_kind_group(kind, usize::MAX))));
    }
}

fn format_owner_title(group: &OwnerGroup) -> String {
    let preposition = if group.id == NONE { "with" } else { "of" };
    format!("{} {preposition} {}", format_count(group.count, "object"), group.title)
}

/// Returns the kind of `group` and its first few names, as one line.
pub fn format_kind_summary(group: &KindGroup) -> String {
    format_kind_group(group, MAX_NAMES_PER_SUMMARY)
}

/// Returns the kind of `group`, up to `max_names` names and the number of the others, as one line.
fn format_kind_group(group: &KindGroup, max_names: usize) -> String {
    let names = &group.names[..group.names.len().min(max_names)];
    let mut line = format!("{}{}: {}", group.kind, if group.is_data_kind { " (data)" } else { "" }, names.join(", "));
    if group.count > names.len() {
        line += &format!(" and {} more", group.count - names.len());
    }
    line
}

impl TextWriter {
    /// Prints an empty line and `heading`, followed by `placeholder` if the section `is_empty`.
    pub fn start_section(&mut self, heading: &str, is_empty: bool, placeholder: &str) -> io::Result<()> {
        self.print_line(0, "")?;
        self.print_heading(heading)?;
        if is_empty { self.print_line(1, placeholder) } else { Ok(()) }
    }

    /// Prints `section` and an empty line. A section without lines is omitted.
    pub fn print_section(&mut self, section: &Section) -> io::Result<()> {
        if section.lines.is_empty() {
            return Ok(());
        }
        self.print_heading(section.heading)?;
        for (depth, line) in &section.lines {
            self.print_line(depth + 1, line)?;
        }
        self.print_line(0, "")
    }

    /// Prints the advice of each of `remediations`, with its command on a separate line.
    pub fn print_remediations(&mut self, remediations: &[Remediation]) -> io::Result<()> {
        for remediation in remediations {
            if let Some(command) = &remediation.command {
                self.print_line(1, &format!("{}:", remediation.advice))?;
                self.print_line(2, command)?;
            } else {
                self.print_line(1, &remediation.to_string())?;
            }
        }
        Ok(())
    }

    /// Prints a summary of each of `kinds`, indented by `depth` levels.
    pub fn print_kinds(&mut self, depth: usize, kinds: &[KindGroup]) -> io::Result<()> {
        for group in kinds {
            self.print_line(depth, &format_kind_summary(group))?;
        }
        Ok(())
    }

    /// Prints each owner of `groups`, with a summary of its objects.
    pub fn print_owner_groups(&mut self, groups: &[OwnerGroup]) -> io::Result<()> {
        for group in groups {
            self.print_line(1, &format_owner_title(group))?;
            self.print_kinds(2, &group.kinds)?;
        }
        Ok(())
    }
}
