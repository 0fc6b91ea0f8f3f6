//! What the renderers produce for one revision of one cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ownership_guard::{Object, ObjectName};
use serde_json::Value;

use super::program::MissingProgram;
use super::snapshot::Snapshot;
use super::source_files::SourceFiles;
use crate::input::{self, InputObject};

/// The maximum length of a chain of owners, each of which applies the resource of the next.
pub const MAX_OWNER_DEPTH: usize = 20;

#[derive(Clone, Default)]
pub struct Rendering {
    /// The objects that no owner in the repository applies, such as a root Application.
    pub unowned_objects: Vec<RenderedObject>,
    /// The files that `unowned_objects` are read from.
    pub entry_files: SourceFiles,
    /// The owners, keyed by owner id.
    pub owners: BTreeMap<String, RenderedOwner>,
}

/// A resource that applies or generates objects.
#[derive(Clone, Default)]
pub struct RenderedOwner {
    pub resource: ObjectName,
    /// The id of the owner that applies or generates `resource`.
    pub parent: Option<String>,
    /// Whether `resource` was found by a search of the files, and no renderer produced it.
    pub is_discovered: bool,
    pub objects: Vec<RenderedObject>,
    /// The namespace of the objects that specify none.
    pub default_namespace: String,
    /// The files that its objects are rendered from.
    pub source_files: SourceFiles,
    /// All else that its objects depend on: parts of its spec, and the objects that those refer to.
    pub parameters: Value,
    /// The cluster that it deploys to. It is empty for the cluster that contains `resource`.
    pub destination: String,
    pub role: OwnerRole,
    /// Why `objects` is missing or may be inaccurate.
    pub problem: Option<RenderProblem>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum OwnerRole {
    /// It applies its objects, and the policy's rules know it as their owner.
    #[default]
    Applier,
    /// It generates the resources of other owners, which refer to it by an owner reference.
    Generator { deletes_resources: bool },
}

#[derive(Clone)]
pub struct RenderedObject {
    pub name: ObjectName,
    pub json: Vec<u8>,
    /// The path in Helm's `# Source:` comment, or an empty string.
    pub chart_path: String,
}

#[derive(Clone)]
pub struct RenderProblem {
    pub kind: ProblemKind,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProblemKind {
    /// A renderer failed, or the source is invalid.
    Failed,
    /// The source may be valid, but no renderer is run for it.
    Unsupported,
    /// The objects were rendered without an input, such as an encrypted Secret.
    Incomplete,
}

/// The error for a source that may be valid, but that no renderer is run for.
#[derive(Debug)]
pub struct UnsupportedSource(pub String);

impl fmt::Display for UnsupportedSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for UnsupportedSource {}

impl RenderProblem {
    /// Converts the `error` of one source in `snapshot`. Returns it unchanged if it concerns all sources.
    pub fn from_error(error: anyhow::Error, snapshot: &Snapshot) -> Result<Self> {
        if error.is::<MissingProgram>() {
            return Err(error);
        }
        let kind = if error.is::<UnsupportedSource>() { ProblemKind::Unsupported } else { ProblemKind::Failed };
        Ok(RenderProblem { kind, message: snapshot.remove_root(&format!("{error:#}")) })
    }
}

impl Rendering {
    /// Returns each object with the id of its owner.
    pub fn iter_objects(&self) -> impl Iterator<Item = (Option<&str>, &RenderedObject)> {
        let owned =
            self.owners.iter().flat_map(|(id, owner)| owner.objects.iter().map(|object| (Some(id.as_str()), object)));
        owned.chain(self.unowned_objects.iter().map(|object| (None, object)))
    }

    /// Returns the ids of the parent of the owner `id`, of its parent, and so on. A cycle is repeated.
    pub fn iter_ancestors(&self, id: &str) -> impl Iterator<Item = &str> {
        let get_parent = |id: &str| self.owners.get(id)?.parent.as_deref();
        std::iter::successors(get_parent(id), move |id| get_parent(id)).take(MAX_OWNER_DEPTH)
    }

    /// Returns whether the owner `id` applies its own resource, directly or through other owners.
    pub fn is_self_managed(&self, id: &str) -> bool {
        self.iter_ancestors(id).any(|ancestor| ancestor == id)
    }

    /// Returns the owner `id` and the owners below it.
    pub fn list_subtree(&self, id: &str) -> Vec<String> {
        let is_in_subtree = |other: &&String| *other == id || self.iter_ancestors(other).any(|ancestor| ancestor == id);
        self.owners.keys().filter(is_in_subtree).cloned().collect()
    }
}

impl RenderedOwner {
    /// Returns whether `other`, the same owner in the other revision, is rendered from the same inputs.
    pub fn has_same_inputs(&self, other: &RenderedOwner, changed_files: &BTreeSet<PathBuf>) -> bool {
        self.parameters == other.parameters
            && self.source_files.paths == other.source_files.paths
            && !self.source_files.contains_any(changed_files)
    }

    /// Returns whether `objects` is the result of a render.
    pub fn is_rendered(&self) -> bool {
        self.problem.as_ref().is_none_or(|problem| problem.kind == ProblemKind::Incomplete)
    }
}

impl RenderedObject {
    pub fn from_value(value: &Value) -> Result<Self> {
        let json = value.to_string().into_bytes();
        let name = ObjectName::from_object(&Object::parse(&json)?);
        Ok(RenderedObject { name, json, chart_path: String::new() })
    }

    fn from_input(InputObject { object, chart_file, .. }: InputObject<'_>) -> Self {
        RenderedObject {
            name: ObjectName::from_object(object),
            json: object.json.as_bytes().to_vec(),
            chart_path: chart_file.path.to_string(),
        }
    }

    pub fn to_value(&self) -> Result<Value> {
        input::parse_value(&self.json)
    }
}

/// Returns the objects in the YAML or JSON `file`.
pub fn read_objects(file: &Path) -> Result<Vec<RenderedObject>> {
    let mut objects: Vec<RenderedObject> = Vec::new();
    input::for_each_object_in_file(file, &mut |item| {
        objects.push(RenderedObject::from_input(item));
        Ok(())
    })?;
    Ok(objects)
}

/// Returns the objects in `stdout`, the output of `program`.
pub fn parse_objects(stdout: &[u8], program: &str) -> Result<Vec<RenderedObject>> {
    let mut objects: Vec<RenderedObject> = Vec::new();
    let text = str::from_utf8(stdout).with_context(|| format!("the output of {program}"))?;
    input::for_each_object_in_text(text, &mut |item| {
        objects.push(RenderedObject::from_input(item));
        Ok(())
    })
    .with_context(|| format!("the output of {program}"))?;
    Ok(objects)
}
