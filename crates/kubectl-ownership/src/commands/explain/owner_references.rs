//! Builds the tree of an object's owner references, as the garbage collector resolves them.

use std::collections::BTreeSet;
use std::io;

use ownership_guard::text::sanitize_text;
use ownership_guard::{Object, OwnerReference, OwnerState, ResolvedReference, list_claims};
use serde::Serialize;

use super::context::ExplainContext;
use crate::output::TextWriter;

const MAX_DEPTH: usize = 20;

/// The target of one owner reference.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OwnerNode {
    #[serde(rename = "owner")]
    pub name: String,
    #[serde(rename = "controller")]
    is_controller: bool,
    #[serde(rename = "state")]
    state_description: &'static str,
    /// The titles of the owners that claim this one.
    pub claimed_by: Vec<String>,
    /// The targets of its own references. If it is in the tree several times, only the first node has them.
    pub owners: Vec<OwnerNode>,
    #[serde(skip)]
    pub state: OwnerState,
}

/// Returns the description of an owner's state.
pub fn format_owner_state(facts: &ResolvedReference) -> &'static str {
    match facts.state {
        OwnerState::Present => "exists",
        OwnerState::Terminating => "being deleted",
        OwnerState::Absent if facts.has_uid_mismatch => "gone; an object with its name has another uid",
        OwnerState::Absent => "gone",
        OwnerState::Unserved => "of a kind that is not served",
        OwnerState::WrongScope => "namespaced, so it cannot own this",
        OwnerState::Unknown => "not confirmed",
    }
}

/// Returns a node for each owner reference of `object`.
pub(super) fn build_owner_tree(context: &ExplainContext<'_>, object: &Object<'_>) -> Vec<OwnerNode> {
    build_owner_nodes(context, object, &mut BTreeSet::from([object.uid.to_string()]), MAX_DEPTH)
}

/// Returns the owners of `dependent`, with up to `remaining_depth` further levels. `visited_uids` prevents cycles.
fn build_owner_nodes(
    context: &ExplainContext<'_>,
    dependent: &Object<'_>,
    visited_uids: &mut BTreeSet<String>,
    remaining_depth: usize,
) -> Vec<OwnerNode> {
    let mut references: Vec<&OwnerReference<'_>> = dependent.owner_references.iter().collect();
    references.sort_by_key(|reference| reference.index);
    let mut nodes = Vec::new();
    for reference in references {
        let facts = context.resolver.resolve_reference(reference, &dependent.namespace);
        let mut node = OwnerNode {
            name: sanitize_text(&reference.format_identity()),
            is_controller: reference.is_controller(),
            state_description: format_owner_state(&facts),
            claimed_by: Vec::new(),
            owners: Vec::new(),
            state: facts.state,
        };
        if let Some(json) = context.resolver.get_owner_json(reference, &dependent.namespace)
            && let Ok(owner) = Object::parse(&json)
        {
            node.claimed_by = list_claims(&owner, context.settings).iter().map(|claim| claim.format_title()).collect();
            if remaining_depth > 0 && visited_uids.insert(owner.uid.to_string()) {
                node.owners = build_owner_nodes(context, &owner, visited_uids, remaining_depth - 1);
            }
        }
        nodes.push(node);
    }
    nodes
}

/// Prints `owners` and their owners as a tree. Each line starts with `prefix`.
pub fn print_owner_tree(page: &mut TextWriter, owners: &[OwnerNode], prefix: &str) -> io::Result<()> {
    for (index, owner) in owners.iter().enumerate() {
        let (connector, indent) = if index + 1 == owners.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        let role = if owner.is_controller { "controller, " } else { "" };
        let claimants: String = owner.claimed_by.iter().map(|claimant| format!(", of {claimant}")).collect();
        page.print_line(
            1,
            &format!("{prefix}{connector}{} ({role}{}){claimants}", owner.name, owner.state_description),
        )?;
        print_owner_tree(page, &owner.owners, &[prefix, indent].concat())?;
    }
    Ok(())
}
