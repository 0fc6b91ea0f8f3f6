//! The kinds that the cluster serves, and those that the manifests define.

use std::collections::HashMap;

use ownership_guard::helm::HOOK_ANNOTATION;
use ownership_guard::kubernetes::{find_built_in_kind, split_api_version};
use ownership_guard::{Crd, Object, ObjectName, Unserved};

use super::custom_resources::{CLUSTER_SCOPED_GROUPS, XRD_KIND, build_defined_crds};
use super::manifests::Manifests;
use crate::input::{self, ChartDirectory};
use crate::source::{ServingStatus, Source, get_api_version};

/// Resolves kinds against the cluster, and against the CRDs and APIServices among the manifests.
pub struct KindCatalog<'a> {
    source: &'a dyn Source,
    /// The CRDs among the manifests, each with the chart directory that contains it.
    pub definitions: Vec<(Crd, ChartDirectory)>,
    /// The indices in `definitions` for each kind, without its group.
    definition_indices: HashMap<String, Vec<usize>>,
    /// The names of the APIServices among the manifests, as `version.group`.
    api_services: Vec<String>,
}

impl<'a> KindCatalog<'a> {
    pub fn new(source: &'a dyn Source, manifests: &Manifests) -> Self {
        let mut definitions = Vec::new();
        for manifest in manifests.iter_by_kind("CustomResourceDefinition") {
            if let Some(crd) = Crd::from_object(&manifest.object) {
                definitions.push((crd, manifest.chart_file.directory()));
            }
        }
        for manifest in manifests.iter_by_kind(XRD_KIND) {
            let definition = input::parse_value(manifest.object.json.as_bytes()).unwrap_or_default();
            for json in build_defined_crds(&definition, &ObjectName::from_object(&manifest.object)) {
                let crd = Object::parse(json.to_string().as_bytes()).ok().and_then(|crd| Crd::from_object(&crd));
                definitions.extend(crd.map(|crd| (crd, manifest.chart_file.directory())));
            }
        }
        let mut definition_indices: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, (crd, _)) in definitions.iter().enumerate() {
            definition_indices.entry(crd.kind.clone()).or_default().push(index);
        }
        let mut api_services = Vec::new();
        for manifest in manifests.iter_by_kind("APIService") {
            if manifest.object.has_kind("APIService.apiregistration.k8s.io") {
                api_services.push(manifest.object.name.into_owned());
            }
        }
        KindCatalog { source, definitions, definition_indices, api_services }
    }

    /// Returns the CRD among the manifests that serves `kind` in `api_version`.
    pub fn find_definition(&self, api_version: &str, kind: &str) -> Option<&(Crd, ChartDirectory)> {
        let indices = self.definition_indices.get(kind)?;
        indices
            .iter()
            .map(|index| &self.definitions[*index])
            .find(|(definition, _)| definition.serves_kind(api_version, kind))
    }

    /// Returns whether the kind of `object` is namespaced. An unknown kind counts as namespaced.
    pub fn is_namespaced(&self, object: &Object<'_>) -> bool {
        let api_version = get_api_version(object);
        match (
            self.source.get_serving_status(&api_version, &object.kind),
            self.find_definition(&api_version, &object.kind),
        ) {
            (ServingStatus::Yes { namespaced }, _) => namespaced,
            (_, Some((definition, _))) => definition.namespaced,
            _ if CLUSTER_SCOPED_GROUPS.contains(&&*object.group) && !object.kind.ends_with("Usage") => false,
            _ => find_built_in_kind(&object.group, &object.kind).is_none_or(|kind| kind.namespaced),
        }
    }

    /// Returns why applying `object` would fail with "no matches for kind", or `None` if its kind is served.
    pub fn find_unserved_reason(&self, object: &Object<'_>, by_helm: bool) -> Option<Unserved> {
        let api_version = get_api_version(object);
        let is_certain = match self.source.get_serving_status(&api_version, &object.kind) {
            ServingStatus::Yes { .. } | ServingStatus::Unknown => return None,
            ServingStatus::No => true,
            ServingStatus::Unlikely => false,
        };
        let (group, version) = split_api_version(&api_version);
        match self.find_definition(&api_version, &object.kind) {
            // Helm resolves every kind in a manifest before it applies any object. It resolves a hook's kind later.
            Some((_, ChartDirectory::Templates)) if by_helm && !object.annotations.has_value(HOOK_ANNOTATION) => {
                Some(Unserved::DefinedTooLate { is_certain })
            }
            Some(_) => None,
            None if self.api_services.contains(&format!("{version}.{group}")) => None,
            None => Some(Unserved::Undefined { by_helm, is_certain }),
        }
    }
}
