//! The state of a hand-over in the cluster: its two owners, and the objects that it may affect.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use ownership_guard::hand_over::Transition;
use ownership_guard::{
    LookupResult, NotFoundReason, Object, ObjectName, ObjectSnapshot, OwnerResolver, OwnerStatus, OwnershipClaim,
    Settings, list_claims,
};

use super::Arguments;
use super::annotations::has_transition;
use super::owner::TransferOwner;
use crate::input::create_progress_bar;
use crate::source::Source;

/// A transfer of objects from one owner to another.
pub struct Transfer<'a> {
    pub source: &'a dyn Source,
    pub tools: &'a Settings<'a>,
    /// The default namespace for manifests that specify none.
    pub namespace: String,
    pub from: TransferOwner<'a>,
    pub to: TransferOwner<'a>,
    /// The transitions that the policy requires. The first one identifies an object as part of this hand-over.
    pub transitions: Vec<Transition>,
    /// The old owner's objects, and those that the new owner has already adopted from it.
    pub objects: Vec<ObjectSnapshot>,
    /// The objects that the old owner lists and a third owner claims.
    pub foreign_objects: Vec<ObjectName>,
    /// The new owner's objects that were not handed over.
    pub new_owner_objects: Vec<ObjectSnapshot>,
}

/// Returns a transition for each claim of `from` that a claim of `to` replaces: the claim of the same tool if there is
/// one, or else each claim of a competing tool.
fn list_transitions(from: &TransferOwner<'_>, to: &TransferOwner<'_>) -> Vec<Transition> {
    let mut transitions = Vec::new();
    for new in &to.claims {
        let same_tool_claim = from.claims.iter().find(|old| old.definition.tool == new.definition.tool);
        for old in &from.claims {
            let is_replaced = match same_tool_claim {
                Some(claim) => claim.id == old.id && old.id != new.id,
                None => old.definition.conflicts_with(new.definition),
            };
            if is_replaced {
                transitions.push(Transition::new(&old.id, &new.id));
            }
        }
    }
    transitions
}

impl<'a> Transfer<'a> {
    /// Loads the owners that `arguments` name, and their objects. Fails if the owners do not conflict, or if there is
    /// no object to transfer.
    pub fn load(
        arguments: &Arguments,
        source: &'a dyn Source,
        resolver: &OwnerResolver<'_>,
        tools: &'a Settings<'a>,
        default_namespace: &str,
    ) -> Result<Self> {
        let from = TransferOwner::load(&arguments.from, None, source, resolver, tools)?;
        let to = TransferOwner::load(&arguments.to, arguments.release.as_ref(), source, resolver, tools)?;
        let transitions = list_transitions(&from, &to);
        ensure!(
            !transitions.is_empty(),
            "{} and {} can own the same object, so no hand-over is needed",
            from.title(),
            to.title()
        );
        let release_id = to.release_id.as_ref().or(from.release_id.as_ref());
        let namespace = release_id.map_or(default_namespace, |id| &id.namespace).to_owned();
        let mut transfer = Transfer {
            source,
            tools,
            namespace,
            from,
            to,
            transitions,
            objects: Vec::new(),
            foreign_objects: Vec::new(),
            new_owner_objects: Vec::new(),
        };
        transfer.fetch_objects(resolver)?;
        if transfer.objects.is_empty() {
            return Err(source.build_not_found_error(format!("no object of {} was found", transfer.from.title())));
        }
        Ok(transfer)
    }

    /// Returns whether the hand-over annotation of `stored` lists this transfer.
    pub fn is_annotated(&self, stored: &ObjectSnapshot) -> bool {
        has_transition(&stored.to_object(), &self.transitions[0])
    }

    /// Gets each object that either owner lists, and sorts it into `objects`, `foreign_objects` and
    /// `new_owner_objects`.
    fn fetch_objects(&mut self, resolver: &OwnerResolver<'_>) -> Result<()> {
        let from = &self.from;
        let to = &self.to;
        let mut seen_entries = BTreeSet::new();
        // Two entries name the same object if it is cluster-scoped and they differ only in their namespace.
        let mut added_names = BTreeSet::new();
        let entry_count = from.listed_objects.len() + to.listed_objects.len();
        let progress_bar = create_progress_bar(Some(entry_count as u64), "{pos}/{len} objects read");
        for (api_version, entry) in progress_bar.wrap_iter(from.listed_objects.iter().chain(&to.listed_objects)) {
            if !seen_entries.insert(entry) {
                continue;
            }
            let json = match self.source.get_full_object(api_version, entry) {
                LookupResult::Found(json) => json,
                LookupResult::NotFound(NotFoundReason::Object) => continue,
                _ if !from.lists_object(entry) => continue,
                LookupResult::NotFound(_) => {
                    bail!("{entry} is listed as {api_version}, which is not served; upgrade its owner first")
                }
                LookupResult::Error(_) => {
                    bail!("{entry} cannot be read: {}", self.source.describe_lookup_errors()?.join("; "))
                }
            };
            let object = Object::parse(&json)?;
            let name = ObjectName::from_object(&object);
            let third_party_claim = self.find_third_party_claim(&object, resolver);
            if !has_transition(&object, &self.transitions[0]) {
                if to.claims_object(&object, self.tools) {
                    self.new_owner_objects.push(ObjectSnapshot::from_object(&object));
                }
                if !from.lists_object(&name) {
                    continue;
                }
                if let Some(claim) = third_party_claim {
                    // A tool that manages the old release would install it again, and adopt the objects again.
                    if self.manages_old_release(&claim, &object) {
                        bail!(
                            "{} is managed by {}; hand over {} instead",
                            from.title(),
                            claim.format_title(),
                            claim.id
                        );
                    }
                    self.foreign_objects.push(name);
                    continue;
                }
            }
            if added_names.insert(name) {
                self.objects.push(ObjectSnapshot::from_object(&object));
            }
        }
        Ok(())
    }

    /// Returns the last claim on `object` that belongs to neither owner, and whose owner may still exist.
    fn find_third_party_claim(&self, object: &Object<'_>, resolver: &OwnerResolver<'_>) -> Option<OwnershipClaim<'a>> {
        list_claims(object, self.tools).into_iter().rfind(|claim| {
            let is_known = self.from.claims.iter().chain(&self.to.claims).any(|known| known.id == claim.id);
            !is_known && resolver.get_owner_status(claim, object) != OwnerStatus::Absent
        })
    }

    /// Returns whether the third-party `claim` on `object` belongs to a tool that manages the old owner's release.
    fn manages_old_release(&self, claim: &OwnershipClaim<'_>, object: &Object<'_>) -> bool {
        let old_definition = self.from.claim().definition;
        !claim.definition.conflicts_with(old_definition)
            && claim.definition.tool != old_definition.tool
            && self.from.claims_object(object, self.tools)
            && self.from.release_id.is_some()
    }
}
