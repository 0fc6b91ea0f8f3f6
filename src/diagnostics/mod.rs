//! Diagnostics, their remediations, and the renderers of denials, warnings and audit notes. Each rule provides the text
//! of its own diagnostics.

pub mod command;
pub mod denial;
pub mod diagnostic;
pub(crate) mod effect;
pub mod explanation;
mod grouping;
pub mod hand_over;
mod label;
pub mod manifest_annotation;
pub mod remediation;
pub mod rule_id;
pub mod warning;

/// A message describes at most this many diagnostics, and only counts the rest.
const MAX_LISTED_DIAGNOSTICS: usize = 10;
