//! The files that the plugin reads: manifests, dumps, settings and audit logs.
#![no_main]

#[path = "../../crates/kubectl-ownership/src/input/mod.rs"]
#[allow(dead_code, unused_imports, reason = "only the plugin uses the other items")]
mod input;

use std::path::Path;

use input::audit_log::{for_each_event, parse_diagnostics};
use input::yaml::{BufferSizes, read_buffered_documents};

/// The file `path`, of `byte_count` bytes, is either parsed as manifests and as settings, or rejected with an error that
/// names it.
fn check_manifests(path: &Path, byte_count: usize) {
    let objects = input::for_each_object(&[path.to_owned()], &mut |item| {
        assert!((1..=byte_count).contains(&item.location.line));
        assert!(item.chart_file.directory() == input::ChartDirectory::Unknown || !item.chart_file.path.is_empty());
        item.list_duplicate_keys().map(drop)
    });
    for error in [objects.err(), input::SettingsFile::read(Some(path)).err()].into_iter().flatten() {
        assert!(error.to_string().starts_with(&input::format_path(path)), "{error}");
    }
}

/// A YAML document has the same items at the same lines, whether it is deserialized as a stream or parsed in memory.
fn check_yaml_batches(bytes: &[u8]) {
    let list_fragments = |document_bytes: usize, batch_bytes: usize| {
        let mut fragments: Vec<(usize, Vec<u8>)> = Vec::new();
        let result = read_buffered_documents(bytes, BufferSizes { document_bytes, batch_bytes }, &mut |fragment| {
            fragments.push((fragment.line, fragment.json.to_vec()));
            Ok(())
        });
        result.ok().map(|_| fragments)
    };
    let streamed = list_fragments(1, 1);
    // Only a document in memory may use aliases.
    if streamed.is_some() || !bytes.contains(&b'*') {
        assert_eq!(list_fragments(48, 1), streamed);
        assert_eq!(list_fragments(usize::MAX, 1), streamed);
    }
}

/// The file `path` is either parsed as an audit log or rejected with an error that names it.
fn check_audit_log(path: &Path) {
    let mut event_count = 0;
    let result = for_each_event(path, &indicatif::ProgressBar::hidden(), &mut |event, _| {
        event_count += 1;
        for (_, text) in &event.annotations {
            assert!(parse_diagnostics(text).iter().all(|entry| text.contains(entry.summary)));
        }
    });
    match result {
        Ok(summary) => assert_eq!(summary.event_count, event_count),
        Err(error) => assert!(error.to_string().starts_with(&input::format_path(path)), "{error}"),
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    input::parse_quantity(&String::from_utf8_lossy(bytes));
    let path = ownership_guard_fuzz::write_temporary_file(bytes);
    check_manifests(&path, bytes.len());
    check_audit_log(&path);
    check_yaml_batches(bytes);
});
