//! The deletes that must reach the policy for several of these rules.

use crate::cascade::cascading_kinds::list_cascading_kinds;
use crate::definitions::{DataKind, ToolDefinition};
use crate::domain::requirements::{MatchPredicate, Operation, WriteSelector};
use crate::settings::Settings;
use crate::util::cache::intern_names;

/// Returns the deletes of objects that may have an ownership claim: one entry for each identity of each tool.
pub fn list_claimed_deletes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let mut writes: Vec<WriteSelector<'s>> = Vec::new();
    for tool in settings.list_tools() {
        for identity in tool.identity.chunks(1) {
            let keys = ToolDefinition { identity, ..*tool }.list_required_marker_keys();
            let predicates: Vec<MatchPredicate<'s>> = keys.into_iter().map(MatchPredicate::HasMarker).collect();
            writes.push(WriteSelector::new(Operation::Delete, predicates));
        }
    }
    writes
}

/// Returns the deletes of the kinds that cascade without owner references.
pub fn list_cascading_deletes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let kinds = list_cascading_kinds(settings).map(|kind| kind.get_qualified_kind()).collect();
    intern_names(kinds).iter().map(|kind| WriteSelector::new(Operation::Delete, []).with_kind(kind)).collect()
}

/// Returns the deletes of the data kinds.
pub fn list_data_deletes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    settings.list_data_kinds().map(DataKind::build_delete_selector).collect()
}

/// Returns the deletes by the controllers of the tools with an inventory. Only such a tool can be known to delete an object
/// that has no ownership labels or annotations.
pub fn list_inventory_deletes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let mut writes: Vec<WriteSelector<'s>> = Vec::new();
    for deletes in settings.list_tools().filter(|tool| tool.has_object_inventory()).filter_map(|tool| tool.deletes) {
        for account in deletes.accounts {
            let suffix = account.rsplit('*').next().unwrap_or_default();
            writes.push(WriteSelector::new(Operation::Delete, [MatchPredicate::UserEndsWith(suffix)]));
        }
    }
    writes
}
