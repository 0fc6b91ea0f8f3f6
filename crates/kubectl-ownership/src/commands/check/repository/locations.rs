//! Finds the file and the line in the repository from which an object was rendered.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ownership_guard::ObjectName;

use super::rendering::{MAX_OWNER_DEPTH, OwnerRole, RenderedObject, RenderedOwner, Rendering};
use super::snapshot::{Snapshot, format_relative_path};
use super::source_files::SourceFiles;
use crate::input::{self, FileLocation};

/// The rendered objects with each kind and name, each with its owner.
type ObjectIndex<'a> = HashMap<[&'a str; 2], Vec<(Option<&'a RenderedOwner>, &'a RenderedObject)>>;

/// The name and the line of each manifest in a file.
type Declarations = Rc<[(ObjectName, usize)]>;

/// The manifests in the files of one owner, keyed by group and kind.
type DeclarationIndex<'a> = HashMap<[String; 2], KindDeclarations<'a>>;

/// The manifests of one kind, in the order of their files.
#[derive(Default)]
struct KindDeclarations<'a> {
    all: Vec<(ObjectName, &'a Path, usize)>,
    /// The indices in `all` for each name.
    indices_by_name: HashMap<String, Vec<usize>>,
}

/// Locates the objects of one revision. It parses only the files that a report needs.
pub struct SourceLocator<'a> {
    snapshot: &'a Snapshot,
    rendering: &'a Rendering,
    /// The cluster's directory.
    directory: &'a Path,
    objects: OnceCell<ObjectIndex<'a>>,
    declarations: RefCell<HashMap<PathBuf, Declarations>>,
    /// The index of each owner, keyed by its resource. `None` is the key of the objects without an owner.
    indexes: RefCell<HashMap<Option<&'a ObjectName>, DeclarationIndex<'a>>>,
}

/// How well the name in a file matches the name of a rendered object. A later variant is a better match.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum NameMatch {
    /// The name has a variable.
    Variable,
    /// A kustomization has added a prefix or a suffix to the name, which has this length.
    Part(usize),
    Exact,
}

impl<'a> SourceLocator<'a> {
    pub fn new(snapshot: &'a Snapshot, rendering: &'a Rendering, directory: &'a Path) -> Self {
        let (objects, declarations, indexes) = Default::default();
        SourceLocator { snapshot, rendering, directory, objects, declarations, indexes }
    }

    /// Returns where the object `name` is declared. For an object of a chart that is not in the repository, it returns
    /// where its owner is declared.
    pub fn find_location(&self, name: &ObjectName) -> Option<FileLocation> {
        self.find_location_at_depth(name, MAX_OWNER_DEPTH)
    }

    fn find_location_at_depth(&self, name: &ObjectName, remaining_depth: usize) -> Option<FileLocation> {
        let (owner, object) = self.find_object(name)?;
        let Some(owner) = owner else { return self.find_declaration(name, None) };
        let find_owner_location = || self.find_location_at_depth(&owner.resource, remaining_depth.checked_sub(1)?);
        if owner.role != OwnerRole::Applier {
            // The annotations of a generated resource are those in the generator's template.
            let location = find_owner_location()?;
            let line = self.find_line(Path::new(&*location.file), location.line, "template:");
            return Some(FileLocation { line: line.unwrap_or(location.line), ..location });
        }
        let files = &owner.source_files;
        self.find_template(object, files)
            .or_else(|| self.find_declaration(name, Some(owner)))
            .or_else(|| self.find_generator_entry(name, files))
            .or_else(find_owner_location)
    }

    fn find_object(&self, name: &ObjectName) -> Option<(Option<&'a RenderedOwner>, &'a RenderedObject)> {
        let objects = self.objects.get_or_init(|| {
            let mut objects = ObjectIndex::new();
            for (id, object) in self.rendering.iter_objects() {
                let owner = id.and_then(|id| self.rendering.owners.get(id));
                objects.entry([&object.name.kind, &object.name.name]).or_default().push((owner, object));
            }
            objects
        });
        let mut fallback = None;
        for &(owner, object) in objects.get(&[&*name.kind, &*name.name])? {
            let default_namespace = owner.map(|owner| &owner.default_namespace);
            if object.name == *name || object.name.namespace.is_empty() && default_namespace == Some(&name.namespace) {
                return Some((owner, object));
            }
            if object.name.namespace.is_empty() || name.namespace.is_empty() {
                fallback = fallback.or(Some((owner, object)));
            }
        }
        fallback
    }

    /// Returns the template of `object`, if it is in one of the charts in `files`.
    fn find_template(&self, object: &RenderedObject, files: &SourceFiles) -> Option<FileLocation> {
        let (_, path) = object.chart_path.split_once('/')?;
        let mut candidates = files.chart_directories.iter().map(|directory| directory.join(path));
        let file = candidates.find(|file| self.snapshot.has_file(file))?;
        let line = self.find_line(&file, 1, &format!("kind: {}", object.name.kind));
        Some(build_location(&file, line.unwrap_or(1)))
    }

    /// Returns the manifest in the files of `owner` that matches `name` best. Among equal matches, it prefers the same
    /// namespace, and then the file that is nearest to the cluster's directory.
    fn find_declaration(&self, name: &ObjectName, owner: Option<&'a RenderedOwner>) -> Option<FileLocation> {
        let files = owner.map_or(&self.rendering.entry_files, |owner| &owner.source_files);
        let mut indexes = self.indexes.borrow_mut();
        let index = indexes.entry(owner.map(|owner| &owner.resource)).or_insert_with(|| self.index_declarations(files));
        let KindDeclarations { all, indices_by_name } = index.get(&[name.group.clone(), name.kind.clone()])?;
        let candidates: Vec<&(ObjectName, &Path, usize)> = match indices_by_name.get(&name.name) {
            Some(indices) => indices.iter().map(|index| &all[*index]).collect(),
            None => all.iter().collect(),
        };
        let mut best_rank = None;
        let mut best_location = None;
        for (declared, file, line) in candidates {
            let name_match = match &declared.name {
                text if *text == name.name => NameMatch::Exact,
                text if text.contains("${") => NameMatch::Variable,
                text if name.name.contains(text) => NameMatch::Part(text.len()),
                _ => continue,
            };
            let has_same_namespace = declared.namespace == name.namespace
                || declared.namespace.is_empty() && file.iter().any(|segment| *segment == *name.namespace);
            let shared_depth = file.iter().zip(self.directory).take_while(|(left, right)| left == right).count();
            let rank = Some((name_match, has_same_namespace, shared_depth));
            if rank > best_rank {
                (best_rank, best_location) = (rank, Some(build_location(file, *line)));
            }
        }
        best_location
    }

    fn index_declarations(&self, files: &'a SourceFiles) -> DeclarationIndex<'a> {
        let mut index = DeclarationIndex::new();
        for file in &files.manifest_files {
            for (name, line) in self.list_declarations(file).iter() {
                let declarations = index.entry([name.group.clone(), name.kind.clone()]).or_default();
                declarations.indices_by_name.entry(name.name.clone()).or_default().push(declarations.all.len());
                declarations.all.push((name.clone(), file, *line));
            }
        }
        index
    }

    /// Returns the entry of `configMapGenerator` or `secretGenerator` that generates the object `name`.
    fn find_generator_entry(&self, name: &ObjectName, files: &SourceFiles) -> Option<FileLocation> {
        let field = match &*name.kind {
            "ConfigMap" => "configMapGenerator",
            "Secret" => "secretGenerator",
            _ => return None,
        };
        for file in &files.kustomization_files {
            let kustomization = self.snapshot.read_document(file).unwrap_or_default();
            let mut entries = kustomization[field].as_array().into_iter().flatten();
            if entries.any(|entry| entry["name"].as_str().is_some_and(|text| name.name.contains(text))) {
                return Some(build_location(file, self.find_line(file, 1, field).unwrap_or(1)));
            }
        }
        None
    }

    fn list_declarations(&self, file: &Path) -> Declarations {
        let mut cache = self.declarations.borrow_mut();
        let declarations = cache.entry(file.to_owned()).or_insert_with(|| {
            let mut declarations: Vec<(ObjectName, usize)> = Vec::new();
            // A file that cannot be parsed, such as a template, declares nothing.
            let _ = input::for_each_object_in_file(&self.snapshot.root.join(file), &mut |item| {
                declarations.push((ObjectName::from_object(item.object), item.location.line));
                Ok(())
            });
            declarations.into()
        });
        Rc::clone(declarations)
    }

    /// Returns the number of the least indented line of `file`, from `first_line` to the end of that YAML document or of a
    /// later one, that starts with `prefix`.
    fn find_line(&self, file: &Path, first_line: usize, prefix: &str) -> Option<usize> {
        let mut matches: Vec<(usize, usize)> = Vec::new();
        for (index, line) in self.snapshot.read_search_text(file).lines().enumerate().skip(first_line - 1) {
            if line.starts_with("---") && !matches.is_empty() {
                break;
            }
            if line.trim_start().starts_with(prefix) {
                matches.push((line.len() - line.trim_start().len(), index + 1));
            }
        }
        matches.into_iter().min().map(|(_, line)| line)
    }
}

fn build_location(file: &Path, line: usize) -> FileLocation {
    FileLocation { file: format_relative_path(file).into(), line }
}
