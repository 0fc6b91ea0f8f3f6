//! The arguments that decide whether a gap fails the check.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueHint};

use crate::input;

#[derive(Args)]
pub struct GateArguments {
    /// Exit with 2 if a gap is not accepted and nothing is denied. A gap is anything that was not evaluated
    #[arg(long)]
    pub strict: bool,
    /// Accept the gap with this printed name. * is a wildcard, and the part before the colon accepts all of that reason
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    accept_gap: Vec<String>,
    /// A file with one name for --accept-gap on each line. # starts a comment
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    accepted_gaps: Option<PathBuf>,
}

impl GateArguments {
    /// Returns the patterns of `--accept-gap` and those in the file of `--accepted-gaps`.
    pub fn read_accepted_patterns(&self) -> Result<Vec<String>> {
        let mut patterns: Vec<String> = self.accept_gap.clone();
        let Some(path) = &self.accepted_gaps else { return Ok(patterns) };
        for (index, line) in input::read_text(path)?.lines().enumerate() {
            let pattern = line.split('#').next().unwrap_or_default().trim();
            ensure!(
                pattern.is_empty() || pattern.starts_with(|first: char| first.is_ascii_lowercase() || first == '*'),
                "{}: line {}: expected the name of a gap, without quotes, brackets or a list marker",
                input::format_path(path),
                index + 1
            );
            if !pattern.is_empty() {
                patterns.push(pattern.to_owned());
            }
        }
        Ok(patterns)
    }
}
