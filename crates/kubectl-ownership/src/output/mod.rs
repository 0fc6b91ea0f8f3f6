//! Prints reports as text, JSON, SARIF, Markdown or HTML.

mod gaps;
mod html;
mod lists;
mod markdown;
mod page;
mod report;
mod sarif;

pub use gaps::{Gap, GapReason, format_gap_notes};
pub use lists::{Section, format_kind_summary};
pub use page::{TextWriter, print_to_stderr};
pub use report::{Report, ReportBody, Verdict};
