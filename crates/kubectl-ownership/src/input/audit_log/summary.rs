//! Statistics on reading one log file.

use std::path::Path;

use ownership_guard::text::format_count;

use crate::input::format_path;

#[derive(Default)]
pub struct ReadSummary {
    pub event_count: usize,
    /// The number of log lines of other programs, and of events that the exporter has truncated.
    pub skipped_count: usize,
    /// Whether the file ends inside a record, as a log does that is still being written.
    pub is_truncated: bool,
}

impl ReadSummary {
    /// Returns messages about the records of the file `path` that were skipped or truncated.
    pub fn describe_skipped_records(&self, path: &Path) -> impl Iterator<Item = String> {
        let mut messages = Vec::new();
        if self.skipped_count > 0 {
            messages.push(format!("skipped {} without an audit event", format_count(self.skipped_count, "line")));
        }
        if self.is_truncated {
            messages.push("the last event is truncated, and was skipped".to_owned());
        }
        messages.into_iter().map(|message| format!("{}: {message}", format_path(path)))
    }
}
