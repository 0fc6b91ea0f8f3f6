//! Finds where the Git repository of the working directory declares objects. Rendered output does not contain that location.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::process::Command;

use ownership_guard::{Object, ObjectName};
use serde_json::Value;

use crate::input::{self, FileLocation, InputObject};

/// The maximum number of names that Git searches for. It tests each against each line, so for more it searches by kind.
const MAX_SEARCHED_NAMES: usize = 20;

/// The manifests in the repository that have the kind and the name of a requested object, keyed by those.
pub struct GitDeclarations(HashMap<[String; 2], Vec<Declaration>>);

struct Declaration {
    namespace: String,
    spec: Option<Value>,
    location: FileLocation,
}

impl GitDeclarations {
    /// Searches the repository for the manifests of `names`. Outside a repository, it finds none.
    pub fn search(names: &[ObjectName]) -> Self {
        let mut declarations: HashMap<[String; 2], Vec<Declaration>> =
            names.iter().map(|name| ([name.kind.clone(), name.name.clone()], Vec::new())).collect();
        let has_few_names = declarations.len() <= MAX_SEARCHED_NAMES;
        let patterns: BTreeSet<&str> =
            names.iter().map(|name| if has_few_names { &*name.name } else { &*name.kind }).collect();
        let mut command = Command::new("git");
        command.args(["grep", "-lzF"]).args(patterns.iter().flat_map(|pattern| ["-e", pattern]));
        let stdout = command.args(["--", "*.yaml", "*.yml", "*.json"]).output().map(|output| output.stdout);
        for file in String::from_utf8_lossy(&stdout.unwrap_or_default()).split_terminator('\0') {
            // Parse errors are ignored, because templates and values files are not manifests.
            let _ = input::for_each_object_in_file(Path::new(file), &mut |InputObject { object, location, .. }| {
                if let Some(matches) = declarations.get_mut(&[object.kind.to_string(), object.name.to_string()]) {
                    matches.push(Declaration {
                        namespace: object.namespace.to_string(),
                        spec: parse_spec(object),
                        location,
                    });
                }
                Ok(())
            });
        }
        GitDeclarations(declarations)
    }

    /// Returns where the object `name` is declared. `rendered` is its rendered manifest and the location that it was read
    /// from.
    pub fn find_location(
        &self,
        name: &ObjectName,
        rendered: Option<(&Object<'_>, &FileLocation)>,
    ) -> Option<FileLocation> {
        let rendered_spec: Option<Option<Value>> = rendered.map(|(manifest, _)| parse_spec(manifest));
        let mut candidates: Vec<([bool; 3], &FileLocation)> = Vec::new();
        for Declaration { namespace, spec, location } in self.0.get(&[name.kind.clone(), name.name.clone()])? {
            if namespace.is_empty() || *namespace == name.namespace {
                let is_input = rendered.is_some_and(|(_, origin)| Path::new(&*origin.file).ends_with(&*location.file));
                candidates.push(([is_input, rendered_spec.as_ref() == Some(spec), !namespace.is_empty()], location));
            }
        }
        let best_rank = candidates.iter().map(|(rank, _)| *rank).max()?;
        candidates.retain(|(rank, _)| *rank == best_rank);
        // A tie, such as between the same file of two clusters, has no reliable result.
        let [(_, location)] = candidates[..] else { return None };
        Some(location.clone())
    }
}

fn parse_spec(object: &Object<'_>) -> Option<Value> {
    input::parse_value(object.json.get("spec")?.as_bytes()).ok()
}
