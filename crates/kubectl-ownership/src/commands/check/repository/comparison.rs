//! Makes the renderings of two revisions comparable, and reports what the change may affect but was not rendered.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use ownership_guard::text::format_name_list;
use ownership_guard::{Crd, ObjectName};

use super::flux::is_prune_disabled;
use super::rendering::{OwnerRole, ProblemKind, RenderProblem, RenderedOwner, Rendering};
use super::snapshot::{Revisions, format_relative_path, has_manifest_extension, iter_paths_under};
use crate::output::{Gap, GapReason};

const UNRENDERED_SOURCE: GapReason = GapReason {
    id: "unrendered-source",
    description: "The change may affect these owners, and they were not rendered.",
    advice: "Review them yourself, or render them with --render.",
};

const UNREADABLE_INPUT: GapReason = GapReason {
    id: "unreadable-input",
    description: "These owners were rendered without some variables or values, and the change may affect those.",
    advice: "Verify that no name or volume depends on them.",
};

const UNUSED_FILE: GapReason = GapReason {
    id: "unused-file",
    description: "No rendered owner reads these changed manifests, but one that was not rendered may.",
    advice: "Review them yourself, or render them with --render.",
};

/// The two revisions of one cluster's directory.
#[derive(Default)]
pub struct Comparison {
    pub base: Rendering,
    pub head: Rendering,
    pub gaps: Vec<Gap>,
    pub errors: Vec<String>,
    pub assumptions: Vec<String>,
    /// The resources of the owners that `gaps` and `errors` name.
    pub reported_resources: Vec<ObjectName>,
}

impl Comparison {
    /// Compares `base` and `head`, the renderings of `directory` in `revisions`.
    pub fn new(base: Rendering, head: Rendering, directory: &Path, revisions: &Revisions) -> Self {
        let mut comparison = Comparison { base, head, ..Comparison::default() };
        comparison.report_unused_files(directory, revisions);
        comparison.remove_pruned_roots();
        comparison.remove_unrendered_owners(revisions);
        comparison.retain_generated_owners();
        comparison.add_emptied_owners();
        // The root Kustomization that applies these objects is not in the repository, but it honors their annotation.
        let head_names: HashSet<&ObjectName> = comparison.head.iter_objects().map(|(_, object)| &object.name).collect();
        let base_objects = &mut comparison.base.unowned_objects;
        base_objects.retain(|object| head_names.contains(&object.name) || !is_prune_disabled(object));
        comparison
    }

    /// Reports the changed manifests under `directory` that no renderer reads.
    fn report_unused_files(&mut self, directory: &Path, revisions: &Revisions) {
        let renderings = [&self.base, &self.head];
        let list_owners = || renderings.into_iter().flat_map(|rendering| rendering.owners.values());
        let entry_files = renderings.into_iter().map(|rendering| &rendering.entry_files);
        let source_files = entry_files.chain(list_owners().map(|owner| &owner.source_files));
        let used_paths: HashSet<&Path> = source_files.flat_map(|files| &files.paths).map(PathBuf::as_path).collect();
        let mut files: Vec<String> = Vec::new();
        for file in iter_paths_under(&revisions.changed_files, directory).filter(|file| has_manifest_extension(file)) {
            let is_used = file.ancestors().any(|path| used_paths.contains(path));
            if !is_used && (revisions.head.resembles_manifest(file) || revisions.base.resembles_manifest(file)) {
                files.push(format_relative_path(file));
            }
        }
        if list_owners().any(|owner| !owner.is_rendered() && owner.resource.kind != "HelmRelease") {
            self.gaps.extend(files.iter().map(|file| Gap::new(&UNUSED_FILE, file, file)));
        } else if !files.is_empty() {
            let names = format_name_list(files.iter(), 5);
            self.assumptions.push(format!("Nothing deploys {names}, since no owner in the repository reads it."));
        }
    }

    /// Removes from the head each owner that its parent no longer renders, although its file still exists.
    fn remove_pruned_roots(&mut self) {
        let mut pruned_ids: Vec<String> = Vec::new();
        for (id, owner) in self.head.owners.iter().filter(|(_, owner)| owner.is_discovered) {
            let was_rendered = self.base.owners.get(id).is_some_and(|previous| !previous.is_discovered);
            if was_rendered && !self.base.is_self_managed(id) && !self.has_unrendered_ancestor(id) {
                self.head.unowned_objects.retain(|object| object.name != owner.resource);
                pruned_ids.extend(self.head.list_subtree(id));
            }
        }
        for id in pruned_ids {
            self.head.owners.remove(&id);
        }
    }

    /// Returns whether an owner above the owner `id` in the base was not rendered in the head.
    fn has_unrendered_ancestor(&self, id: &str) -> bool {
        let mut ancestors = self.base.iter_ancestors(id);
        ancestors.any(|ancestor| self.head.owners.get(ancestor).is_some_and(|owner| !owner.is_rendered()))
    }

    /// Removes each owner that one revision did not render from both, so that its objects do not appear deleted.
    fn remove_unrendered_owners(&mut self, revisions: &Revisions) {
        let container = self.find_removed_container();
        let ids: BTreeSet<String> = self.base.owners.keys().chain(self.head.owners.keys()).cloned().collect();
        let mut removed_ids: Vec<String> = Vec::new();
        let mut unaffected_ids: Vec<&String> = Vec::new();
        for id in &ids {
            let (base, head) = (self.base.owners.get(id), self.head.owners.get(id));
            let Some(resource) = head.or(base).map(|owner| owner.resource.clone()) else { continue };
            let head_problem = head.filter(|owner| !owner.is_rendered()).and_then(|owner| owner.problem.as_ref());
            let base_problem = base.filter(|owner| !owner.is_rendered()).and_then(|owner| owner.problem.as_ref());
            let is_unaffected = base.zip(head).is_some_and(|(base, head)| {
                base.is_rendered() == head.is_rendered() && base.has_same_inputs(head, &revisions.changed_files)
            });
            let detail = match (head_problem, base_problem, base.zip(head)) {
                (Some(RenderProblem { message, .. }), ..) if is_unaffected => match &container {
                    Some(container) => {
                        Some(format!("it may have objects that are deleted with {container}; {message}"))
                    }
                    None => {
                        unaffected_ids.push(id);
                        None
                    }
                },
                (Some(RenderProblem { kind: ProblemKind::Failed, message }), ..) => {
                    self.errors.push(format!("{resource} cannot be rendered: {message}"));
                    self.reported_resources.push(resource.clone());
                    None
                }
                (Some(problem), ..) => Some(problem.message.clone()),
                (None, Some(problem), _) => Some(format!("in the base, {}", problem.message)),
                (None, None, Some((base, head))) if base.destination != head.destination => {
                    Some("it deploys to another cluster than before".to_owned())
                }
                (None, None, Some((base, head))) => {
                    if let Some(message) = describe_unreadable_change(base, head, revisions) {
                        self.gaps.push(Gap::new(&UNREADABLE_INPUT, id, format!("{resource}: {message}")));
                    }
                    continue;
                }
                (None, None, None) => continue,
            };
            if let Some(detail) = detail {
                self.gaps.push(Gap::new(&UNRENDERED_SOURCE, id, format!("{resource}: {detail}")));
                self.reported_resources.push(resource);
            }
            removed_ids.push(id.clone());
        }
        if !unaffected_ids.is_empty() {
            let names = format_name_list(unaffected_ids.iter(), 3);
            self.assumptions.push(format!("The change does not affect {names}, which could not be rendered."));
        }
        self.remove_subtrees(&removed_ids);
    }

    /// Removes the owners `root_ids` and the owners below them in either revision from both revisions.
    fn remove_subtrees(&mut self, root_ids: &[String]) {
        let root_ids: HashSet<&str> = root_ids.iter().map(String::as_str).collect();
        let mut removed_ids: HashSet<String> = HashSet::new();
        let mut removed_resources: HashSet<ObjectName> = HashSet::new();
        for rendering in [&self.base, &self.head] {
            for (id, owner) in &rendering.owners {
                let is_descendant = rendering.iter_ancestors(id).any(|ancestor| root_ids.contains(ancestor));
                if is_descendant {
                    removed_resources.insert(owner.resource.clone());
                }
                if is_descendant || root_ids.contains(id.as_str()) {
                    removed_ids.insert(id.clone());
                }
            }
        }
        for rendering in [&mut self.base, &mut self.head] {
            rendering.owners.retain(|id, _| !removed_ids.contains(id));
            rendering.unowned_objects.retain(|object| !removed_resources.contains(&object.name));
        }
    }

    /// Returns a Namespace or a CRD that the change removes. Its delete cascades to objects of any owner.
    fn find_removed_container(&self) -> Option<ObjectName> {
        let is_container = |name: &&ObjectName| name.has_kind("Namespace") || name.has_kind(Crd::KIND);
        let head_names: HashSet<&ObjectName> =
            self.head.iter_objects().map(|(_, object)| &object.name).filter(is_container).collect();
        let is_compared = |id: &str| self.head.owners.get(id).is_none_or(RenderedOwner::is_rendered);
        let base_objects = self.base.iter_objects().filter(|(id, _)| id.is_none_or(is_compared));
        let mut containers = base_objects.map(|(_, object)| object).filter(|object| is_container(&&object.name));
        let removed = containers.find(|object| !head_names.contains(&object.name) && !is_prune_disabled(object))?;
        Some(removed.name.clone())
    }

    /// Copies to the head each generated owner that its generator does not delete itself. If the generator is deleted,
    /// the owner reference decides whether the delete cascades.
    fn retain_generated_owners(&mut self) {
        for (id, owner) in &self.base.owners {
            let Some(generator_id) = owner.parent.as_ref().filter(|_| !self.head.owners.contains_key(id)) else {
                continue;
            };
            let Some(generator) = self.base.owners.get(generator_id) else { continue };
            let head_role = self.head.owners.get(generator_id).map(|generator| generator.role);
            if generator.role != OwnerRole::Applier
                && head_role != Some(OwnerRole::Generator { deletes_resources: true })
            {
                let resources = generator.objects.iter().filter(|object| object.name == owner.resource);
                self.head.unowned_objects.extend(resources.cloned());
            }
        }
    }

    /// Adds to the head, without objects, each removed owner that applied its own resource. It prunes all that it had.
    fn add_emptied_owners(&mut self) {
        for (id, owner) in &self.base.owners {
            let is_removed = |id: &str| !self.head.owners.contains_key(id);
            if is_removed(id) && self.base.is_self_managed(id) && self.base.iter_ancestors(id).all(is_removed) {
                self.head.owners.insert(id.clone(), RenderedOwner { objects: Vec::new(), ..owner.clone() });
            }
        }
    }
}

/// Returns the problem of an owner that was rendered without an input, if the change affects that input or its uses.
fn describe_unreadable_change(base: &RenderedOwner, head: &RenderedOwner, revisions: &Revisions) -> Option<String> {
    let problem = head.problem.as_ref().or(base.problem.as_ref())?;
    let changes_variables = |file: &PathBuf| {
        let [base_text, head_text] = [&revisions.base, &revisions.head].map(|snapshot| snapshot.read_search_text(file));
        let has_variable = |line: &&str| line.contains("${");
        !base_text.is_empty() && !base_text.lines().filter(has_variable).eq(head_text.lines().filter(has_variable))
    };
    let mut changed_files = revisions.changed_files.intersection(&head.source_files.manifest_files);
    (base.parameters != head.parameters || changed_files.any(changes_variables)).then(|| problem.message.clone())
}
