//! The manifests to apply, grouped by owner.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use ownership_guard::helm::HOOK_ANNOTATION;
use ownership_guard::{Object, ObjectName, OwnershipClaim, Settings, list_claims};

use super::inputs::{ManifestInput, OwnerSpec, has_predictable_prunes};
use crate::input::{
    self, ChartDirectory, ChartFile, FileLocation, InputObject, STANDARD_INPUT, create_progress_bar, format_path,
};

const MAX_TOTAL_BYTES: usize = 256 << 20;

/// The fields that determine which object a manifest declares.
const IDENTITY_PATHS: [&str; 4] = ["apiVersion", "metadata", "metadata.name", "metadata.namespace"];

/// The manifests of a change or of a base.
#[derive(Default)]
pub struct Manifests {
    documents: Vec<Document>,
    total_bytes: usize,
    /// The indices in `documents` for each kind, name and declared namespace.
    indices_by_name: BTreeMap<[String; 3], Vec<usize>>,
    /// The manifests of each owner id. The id is empty for the manifests without an owner.
    pub owners: BTreeMap<String, ManifestGroup>,
    /// The tools for which a directory has one file per owner. An owner of such a tool that has no file is deleted.
    pub complete_tools: Vec<String>,
    /// Whether the manifests include the resources that their generators produce.
    pub has_generated_owners: bool,
    /// Whether a directory that names no owner is among the inputs.
    pub has_directory: bool,
    /// The files in the input directories, each relative to its directory.
    directory_files: HashSet<Rc<Path>>,
    /// The files in those directories that contain no manifests.
    pub skipped_files: Vec<String>,
}

struct Document {
    json: Vec<u8>,
    owner: String,
    chart_file: ChartFile,
    origin: FileLocation,
    /// Its entry in [`Manifests::directory_files`].
    directory_file: Option<Rc<Path>>,
    /// The path of each key that has two values.
    duplicate_keys: Vec<String>,
}

/// The manifests of one owner.
#[derive(Default)]
pub struct ManifestGroup {
    pub owner_source: OwnerSource,
    pub indices: Vec<usize>,
}

/// What identifies the owner of a [`ManifestGroup`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum OwnerSource {
    #[default]
    /// The ownership labels and annotations of its manifests.
    Markers,
    FileName,
    /// An owner id on the command line.
    Id,
}

/// One parsed manifest.
pub struct Manifest<'a> {
    pub object: Object<'a>,
    pub owner: &'a str,
    pub chart_file: &'a ChartFile,
    pub origin: &'a FileLocation,
    /// The path of each key that has two values.
    pub duplicate_keys: &'a [String],
    /// Its index in [`Manifests`].
    pub index: usize,
}

impl Manifests {
    /// Reads the manifests in `paths`, without assigning owners.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let inputs: Vec<ManifestInput<'_>> =
            paths.iter().map(|path| ManifestInput { path: path.clone(), owner: OwnerSpec::Unspecified }).collect();
        Self::from_inputs(&inputs, None, false)
    }

    /// Reads the manifests in `inputs`. With `settings`, ownership labels and annotations also name an owner. They
    /// override the command line if `is_base`, or if that owner's resource is among the manifests, as in a recursive build.
    pub fn from_inputs(inputs: &[ManifestInput<'_>], settings: Option<&Settings<'_>>, is_base: bool) -> Result<Self> {
        let mut manifests = Manifests::default();
        for input in inputs {
            manifests.add_input(input)?;
        }
        // The base is lenient, so that the change that removes a duplicate can be checked.
        if !is_base {
            manifests.reject_ambiguous_identities()?;
        }
        manifests.group_by_owner(settings, is_base);
        Ok(manifests)
    }

    /// Fails if a duplicate key makes it ambiguous which object a manifest declares.
    fn reject_ambiguous_identities(&self) -> Result<()> {
        for Document { duplicate_keys, origin, .. } in &self.documents {
            if let Some(path) = duplicate_keys.iter().find(|path| IDENTITY_PATHS.contains(&path.as_str())) {
                bail!("{}: line {}: the object has the duplicate key {path}; remove one", origin.file, origin.line);
            }
        }
        Ok(())
    }

    /// Assigns each manifest to its owner in `self.owners`. The parameters are those of [`Manifests::from_inputs`].
    pub(super) fn group_by_owner(&mut self, settings: Option<&Settings<'_>>, is_base: bool) {
        for index in 0..self.len() {
            if let Some(owner_id) = self.find_claimed_owner(index, settings, is_base) {
                self.documents[index].owner = owner_id;
            }
            self.owners.entry(self.documents[index].owner.clone()).or_default().indices.push(index);
        }
    }

    /// Returns the id of the owner that claims the manifest at `index`, if that claim takes precedence.
    fn find_claimed_owner(&self, index: usize, settings: Option<&Settings<'_>>, is_base: bool) -> Option<String> {
        let settings = settings?;
        let manifest = self.get(index)?;
        let mut claims = list_claims(&manifest.object, settings).into_iter();
        let claim = claims.rfind(|claim| claim.definition.from_git && has_predictable_prunes(claim.definition))?;
        let takes_precedence =
            manifest.owner.is_empty() || is_base || self.iter_resource_candidates(&claim).next().is_some();
        takes_precedence.then_some(claim.id)
    }

    /// Adds the manifests in `input`. Fails if it is empty and names no owner, because a pipe is empty after the preceding
    /// command has failed.
    fn add_input(&mut self, input: &ManifestInput<'_>) -> Result<()> {
        let owner_source =
            if matches!(input.owner, OwnerSpec::ByFile(_)) { OwnerSource::FileName } else { OwnerSource::Id };
        let is_directory = input.path.is_dir();
        self.has_directory |= is_directory && matches!(input.owner, OwnerSpec::Unspecified);
        match &input.owner {
            OwnerSpec::Owner(claim) => self.owners.entry(claim.id.clone()).or_default().owner_source = owner_source,
            OwnerSpec::ByFile(tool) if is_directory => self.complete_tools.push(tool.tool.into()),
            _ => {}
        }
        let progress_bar = create_progress_bar(None, "{human_pos} objects read");
        let mut document_count = 0;
        for file in input::list_manifest_files(&input.path)? {
            let owner = input.get_owner_id(&file)?;
            if !owner.is_empty() {
                self.owners.entry(owner.clone()).or_default().owner_source = owner_source;
            }
            let first_index = self.len();
            let result = input::for_each_object_in_file(&file, &mut |item| {
                self.add_object(item, &owner)?;
                progress_bar.inc(1);
                Ok(())
            });
            match result {
                Ok(file_document_count) => document_count += file_document_count,
                Err(error) if !is_directory || !input::has_no_manifests(&file) => return Err(error),
                // Skipping the file would count as the delete of its owner.
                Err(error) if owner_source == OwnerSource::FileName => {
                    bail!("{error}; to exclude the file, move it out of {}", format_path(&input.path));
                }
                Err(_) => {
                    self.skipped_files.push(format_path(&file));
                    continue;
                }
            }
            if is_directory {
                let relative_path: Rc<Path> = file.strip_prefix(&input.path)?.into();
                for document in &mut self.documents[first_index..] {
                    document.directory_file = Some(Rc::clone(&relative_path));
                }
                self.directory_files.insert(relative_path);
            }
        }
        ensure!(
            document_count > 0 || !matches!(input.owner, OwnerSpec::Unspecified),
            "{}: no objects found",
            format_path(&input.path)
        );
        Ok(())
    }

    pub(super) fn add_object(&mut self, item: InputObject<'_>, owner: &str) -> Result<()> {
        let duplicate_keys: Vec<String> = item.list_duplicate_keys()?;
        let InputObject { object, chart_file, location: mut origin, .. } = item;
        self.total_bytes += object.json.as_bytes().len();
        ensure!(
            self.total_bytes <= MAX_TOTAL_BYTES,
            "the manifests are larger than the limit of {} MiB",
            MAX_TOTAL_BYTES >> 20
        );
        // A line of standard input is no useful location, but Helm names the template.
        if &*origin.file == STANDARD_INPUT && !chart_file.path.is_empty() {
            origin = FileLocation { file: chart_file.path.clone(), line: 1 };
        }
        self.indices_by_name
            .entry([&object.kind, &object.name, &object.namespace].map(|part| part.to_string()))
            .or_default()
            .push(self.documents.len());
        let json = object.json.as_bytes().to_vec();
        self.documents.push(Document {
            json,
            owner: owner.into(),
            chart_file,
            origin,
            directory_file: None,
            duplicate_keys,
        });
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = Manifest<'_>> {
        (0..self.len()).filter_map(|index| self.get(index))
    }

    /// Returns the manifests of the owner `id`, in input order.
    pub fn iter_by_owner(&self, id: &str) -> impl Iterator<Item = Manifest<'_>> + use<'_> {
        self.owners.get(id).into_iter().flat_map(|group| &group.indices).filter_map(|index| self.get(*index))
    }

    /// Returns the manifests of `kind`, in input order.
    pub fn iter_by_kind(&self, kind: &str) -> impl Iterator<Item = Manifest<'_>> + use<'_> {
        self.list_indices(&[kind]).into_iter().filter_map(|index| self.get(index))
    }

    /// Returns the indices of the manifests whose kind, name and declared namespace start with `prefix`, in key order.
    fn iter_indices<'m>(&'m self, prefix: &'m [&'m str]) -> impl Iterator<Item = usize> {
        let start: [String; 3] = std::array::from_fn(|index| prefix.get(index).copied().unwrap_or_default().into());
        let entries = self.indices_by_name.range(start..).take_while(move |(key, _)| key[..prefix.len()] == *prefix);
        entries.flat_map(|(_, indices)| indices).copied()
    }

    /// Returns the result of [`Manifests::iter_indices`] in input order.
    fn list_indices(&self, prefix: &[&str]) -> Vec<usize> {
        let mut indices: Vec<usize> = self.iter_indices(prefix).collect();
        indices.sort_unstable();
        indices
    }

    /// Returns the manifests with `kind` and `name`, in any namespace.
    pub fn iter_by_name(&self, kind: &str, name: &str) -> impl Iterator<Item = Manifest<'_>> + use<'_> {
        self.list_indices(&[kind, name]).into_iter().filter_map(|index| self.get(index))
    }

    /// Returns the manifests that are the resource of the owner `claim`, or that may be because they have no namespace.
    pub fn iter_resource_candidates<'m>(&'m self, claim: &'m OwnershipClaim<'_>) -> impl Iterator<Item = Manifest<'m>> {
        let kind = claim.definition.resource.unwrap_or_default().kind;
        let mut indices: Vec<usize> = match claim.split_identity() {
            Some((namespace, name)) => {
                ["", namespace].map(|namespace| self.list_indices(&[kind, name, namespace])).concat()
            }
            None => self.list_indices(&[kind, &claim.identity]),
        };
        indices.sort_unstable();
        indices.into_iter().filter_map(|index| self.get(index))
    }

    /// Returns the index of each manifest here that has the owner, kind, name and declared namespace of `manifest`.
    pub fn list_counterparts(&self, manifest: &Manifest<'_>) -> Vec<usize> {
        let object = &manifest.object;
        let namespace = object.json.get_text_at(&["metadata", "namespace"]).unwrap_or_default();
        let key = [&*object.kind, &object.name, &namespace];
        self.iter_indices(&key).filter(|index| self.documents[*index].owner == manifest.owner).collect()
    }

    /// Returns whether the owner `id` has a manifest of the object `name`, or one that differs only by having no namespace.
    pub fn may_declare(&self, id: &str, name: &ObjectName) -> bool {
        ["", &name.namespace].into_iter().any(|namespace| {
            self.iter_indices(&[&name.kind, &name.name, namespace]).any(|index| self.documents[index].owner == id)
        })
    }

    /// Returns whether the owner of `manifest` has a byte-identical manifest here.
    pub fn contains_identical(&self, manifest: &Manifest<'_>) -> bool {
        self.list_counterparts(manifest).into_iter().any(|index| self.is_identical(index, manifest))
    }

    /// Returns whether the manifest at `index` has the owner and the bytes of `manifest`.
    pub fn is_identical(&self, index: usize, manifest: &Manifest<'_>) -> bool {
        let document = &self.documents[index];
        document.owner == manifest.owner && document.json == manifest.object.json.as_bytes()
    }

    /// Returns whether the directories of `other` have each file that contains a manifest of the owner `id`.
    pub fn has_same_files(&self, id: &str, other: &Manifests) -> bool {
        let mut indices = self.owners.get(id).into_iter().flat_map(|group| &group.indices);
        indices.all(|index| {
            self.documents[*index].directory_file.as_ref().is_some_and(|file| other.directory_files.contains(file))
        })
    }

    /// Returns whether the owner `id` has no file, although its tool has a directory with one file per owner.
    pub fn lacks_owner_file(&self, id: &str) -> bool {
        !self.owners.contains_key(id) && self.complete_tools.iter().any(|tool| id.split(':').next() == Some(tool))
    }

    /// Parses the manifest at `index`.
    pub fn get(&self, index: usize) -> Option<Manifest<'_>> {
        let Document { json, owner, chart_file, origin, duplicate_keys, .. } = self.documents.get(index)?;
        Some(Manifest { object: Object::parse(json).ok()?, owner, chart_file, origin, duplicate_keys, index })
    }

    pub fn len(&self) -> usize {
        self.documents.len()
    }

    /// Returns whether any manifest has the kind and the name of `object`.
    pub fn contains_kind_and_name(&self, object: &Object<'_>) -> bool {
        self.iter_indices(&[&object.kind, &object.name]).next().is_some()
    }
}

impl Manifest<'_> {
    /// Returns whether it is a Helm hook.
    pub fn is_hook(&self) -> bool {
        self.object.annotations.has_value(HOOK_ANNOTATION)
    }

    /// Returns whether it is in a chart's `crds/` directory. Helm neither adopts those nor adds ownership metadata to them.
    pub fn is_in_crds_directory(&self) -> bool {
        self.chart_file.directory() == ChartDirectory::Crds
    }

    /// Returns whether the manifest of the release Secret lists it. An upgrade deletes an object that is no longer listed.
    pub fn is_part_of_release(&self) -> bool {
        !self.is_hook() && !self.is_in_crds_directory()
    }
}
