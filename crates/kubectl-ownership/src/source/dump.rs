//! A [`Source`] that reads the output of `kubectl get` instead of a cluster.
//!
//! A dump may be partial. An object is absent only if the dump contains other objects of its kind, and some object in
//! its namespace. Any other missing object is unknown.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, ensure};
use ownership_guard::helm::{self, NAMESPACE_ANNOTATION, RELEASE_SECRET_PREFIX, ReleaseIndex};
use ownership_guard::kubernetes::{
    BuiltInKind, find_built_in_kind, format_qualified_kind, iter_built_in_kinds, split_api_version,
};
use ownership_guard::text::format_name_list;
use ownership_guard::{
    Cluster, Crd, GetQuery, Json, ListQuery, LookupError, LookupResult, NotFoundReason, Object, ObjectName, Settings,
};

use super::projection::Projector;
use super::store::KindIndex;
use super::{
    Kind, ObjectStore, ServingStatus, Source, build_established_crd, build_list_json, get_api_version,
    matches_label_selector,
};
use crate::input::{self, FileLocation, InputObject};

const MAX_OBJECTS: usize = 2_000_000;

const API_SERVICE_KIND: &str = "APIService.apiregistration.k8s.io";

/// The namespace of an object's HelmRelease, in which Flux also stores the release Secrets.
const FLUX_NAMESPACE_LABEL: &str = "helm.toolkit.fluxcd.io/namespace";

/// The objects of a dump, indexed for lookups.
#[derive(Default)]
pub struct Dump {
    name: String,
    store: Rc<ObjectStore>,
    releases: Rc<ReleaseIndex>,
    /// The CRDs, keyed by `Kind.group`.
    crds: BTreeMap<String, Crd>,
    /// The `apiVersion` and kind of every object.
    served_kinds: BTreeSet<(String, String)>,
    namespaces: BTreeSet<String>,
    /// The namespaces that may store the release Secrets of the releases that the objects refer to.
    release_namespaces: BTreeSet<String>,
    /// The location of each object, keyed by a hash of its name, which uses less memory than the name.
    locations: HashMap<u64, FileLocation>,
    /// Whether the dump represents an entire cluster, so that every missing object is absent.
    is_complete: bool,
    has_release_secrets: bool,
    has_other_secrets: bool,
    /// Descriptions of what was requested and is not in the dump.
    missing: RefCell<BTreeSet<String>>,
}

/// Builds a [`Dump`] one object at a time.
#[derive(Default)]
pub struct DumpBuilder {
    dump: Dump,
    store: ObjectStore,
    releases: ReleaseIndex,
}

impl DumpBuilder {
    /// Adds `object`, which was read at `origin`. `json` is the text to store: the full object, or a projection of it.
    pub fn add(&mut self, object: &Object<'_>, json: &[u8], origin: Option<FileLocation>) {
        let api_version = get_api_version(object);
        let built_in = find_built_in_kind(&object.group, &object.kind);
        let namespaced = built_in.map_or(!object.namespace.is_empty(), |kind| kind.namespaced);
        let build_kind = || Kind::infer(&api_version, &object.kind, namespaced);
        let index = self.store.get_or_insert_index(&object.group, &object.kind, build_kind);
        let namespace = if index.kind.namespaced { &*object.namespace } else { "" };
        index.insert(namespace, &object.name, json);
        if let Some(origin) = origin {
            let key = self.dump.locations.hasher().hash_one([&*object.group, &object.kind, namespace, &object.name]);
            self.dump.locations.insert(key, origin);
        }
        self.releases.add(object);
        self.dump.record_object(object, api_version);
    }

    /// Returns the dump. If `is_complete`, it reports every missing object as absent.
    pub fn finish(self, is_complete: bool) -> Dump {
        Dump { store: Rc::new(self.store), releases: Rc::new(self.releases), is_complete, ..self.dump }
    }
}

impl Dump {
    /// Reads the dump in `paths`. Objects for which `needs_full_object` returns false are stored as projections.
    pub fn load(
        paths: &[PathBuf],
        settings: &Settings<'_>,
        needs_full_object: &dyn Fn(&Object<'_>) -> bool,
    ) -> Result<Self> {
        let projector = Projector::new(settings);
        let mut builder = DumpBuilder::default();
        let mut object_count = 0;
        input::for_each_object(paths, &mut |InputObject { object, location: origin, .. }| {
            object_count += 1;
            ensure!(object_count <= MAX_OBJECTS, "the dump has more than the limit of {MAX_OBJECTS} objects");
            if needs_full_object(object) {
                builder.add(object, object.json.as_bytes(), Some(origin));
            } else {
                let projection = projector.project(&get_api_version(object), &object.kind, object.json);
                builder.add(object, &projection, Some(origin));
            }
            Ok(())
        })?;
        let files = paths.iter().map(|path| input::format_path(path.file_name().map_or(path, std::path::Path::new)));
        Ok(Dump { name: format!("the dump in {}", format_name_list(files, 3)), ..builder.finish(false) })
    }

    /// Records which kinds, namespaces and release Secrets the dump covers, given that it contains `object`.
    fn record_object(&mut self, object: &Object<'_>, api_version: String) {
        self.served_kinds.insert((api_version, object.kind.to_string()));
        if !object.namespace.is_empty() {
            self.namespaces.insert(object.namespace.to_string());
        }
        if let Some(crd) = Crd::from_object(object) {
            self.crds.insert(format_qualified_kind(&crd.group, &crd.kind), crd);
        }
        self.has_release_secrets |= helm::is_release_secret(object);
        self.has_other_secrets |= object.has_kind("Secret") && !helm::is_release_secret(object);
        let namespaces = [object.annotations.get(NAMESPACE_ANNOTATION), object.labels.get(FLUX_NAMESPACE_LABEL)];
        self.release_namespaces.extend(namespaces.into_iter().flatten().map(String::from));
    }

    /// Returns the namespace of the dump's namespaced objects, if there is exactly one such namespace.
    pub fn get_single_namespace(&self) -> Option<&str> {
        self.namespaces.first().filter(|_| self.namespaces.len() == 1).map(String::as_str)
    }

    /// Returns whether a release that has no release Secret in the dump does not exist. If the dump has Secrets but no
    /// release Secret, they were selected individually or filtered.
    fn has_all_release_secrets(&self) -> bool {
        self.has_release_secrets && self.release_namespaces.is_subset(&self.namespaces)
    }

    /// Records that `description` is not in the dump, and returns an unknown result.
    fn report_missing<T>(&self, description: String) -> LookupResult<T> {
        self.missing.borrow_mut().insert(description);
        LookupResult::Error(LookupError::Forbidden)
    }

    /// Returns a synthetic CRD for each custom kind that has objects in the dump but no CRD.
    fn build_implied_crds(&self) -> Vec<Vec<u8>> {
        let is_undefined = |kind: &&Kind| {
            find_built_in_kind(kind.group(), &kind.kind).is_none() && !self.crds.contains_key(&kind.qualified_name())
        };
        let kinds = self.store.indexes().map(|index| &index.kind).filter(is_undefined);
        kinds.map(|kind| build_established_crd(kind, &[split_api_version(&kind.api_version).1.to_owned()])).collect()
    }

    /// Infers from the dump's APIServices and CRDs whether a kind is served at `group` and `version`, for a kind that
    /// has neither a CRD nor an object at that version in the dump.
    fn infer_serving_status(&self, group: &str, version: &str) -> ServingStatus {
        if self.is_complete {
            return ServingStatus::Unknown;
        }
        let is_built_in_group = iter_built_in_kinds().any(|kind| kind.group == group) || !group.contains('.');
        let can_check_crds = !is_built_in_group && self.store.get_index(Crd::KIND).is_some();
        let Some(api_services) = self.store.get_index(API_SERVICE_KIND) else {
            return if can_check_crds { ServingStatus::Unlikely } else { ServingStatus::Unknown };
        };
        let Some(api_service) = api_services.get("", &format!("{version}.{group}")) else { return ServingStatus::No };
        let is_aggregated = Json::parse(api_service).and_then(|json| json.get_at(&["spec", "service"])).is_some();
        if can_check_crds && !is_aggregated && self.crds.values().any(|crd| crd.group == group) {
            return ServingStatus::No;
        }
        ServingStatus::Unknown
    }
}

impl Cluster for Dump {
    fn get(&self, query: &GetQuery<'_>) -> LookupResult<Vec<u8>> {
        let kind = format_qualified_kind(split_api_version(query.api_version).0, query.kind);
        match self.get_serving_status(query.api_version, query.kind) {
            ServingStatus::No => return LookupResult::NotFound(NotFoundReason::Kind),
            ServingStatus::Yes { namespaced: true } if query.namespace.is_none() => {
                return LookupResult::Error(LookupError::NeedsNamespace);
            }
            _ => {}
        }
        let namespace = query.namespace.unwrap_or_default();
        if self.is_complete {
            return match self.store.get_index(&kind).and_then(|index| index.get(namespace, query.name)) {
                Some(json) => LookupResult::Found(json.into()),
                None => LookupResult::NotFound(NotFoundReason::Object),
            };
        }
        let Some(index) = self.store.get_index(&kind) else {
            // Rules get an APIService only as a confirmation, after the kind that they need was reported as missing.
            if kind == API_SERVICE_KIND {
                return LookupResult::Error(LookupError::NotGranted);
            }
            return self.report_missing(kind);
        };
        match index.get(namespace, query.name) {
            Some(json) => LookupResult::Found(json.into()),
            // A dump that was made with `-l owner=helm` has release Secrets and omits all other Secrets.
            None if kind == "Secret" && !self.has_other_secrets && !query.name.starts_with(RELEASE_SECRET_PREFIX) => {
                self.report_missing(kind)
            }
            None if !index.kind.namespaced || self.namespaces.contains(namespace) => {
                LookupResult::NotFound(NotFoundReason::Object)
            }
            None if namespace.is_empty() => LookupResult::Error(LookupError::NeedsNamespace),
            None => self.report_missing(format!("namespace {namespace}")),
        }
    }

    fn list(&self, query: &ListQuery<'_>) -> LookupResult<Vec<u8>> {
        let kind = format_qualified_kind(split_api_version(query.api_version).0, query.kind);
        match self.store.get_index(&kind) {
            index if self.is_complete && kind == Crd::KIND => {
                let stored_crds = index.into_iter().flat_map(KindIndex::iter_json);
                let implied_crds = self.build_implied_crds();
                LookupResult::Found(build_list_json(stored_crds.chain(implied_crds.iter().map(Vec::as_slice))))
            }
            None if self.is_complete => LookupResult::Found(build_list_json(std::iter::empty())),
            _ if kind == "Secret" && !self.is_complete && !self.has_all_release_secrets() => {
                self.report_missing("the release Secrets of some Helm releases".into())
            }
            Some(index) => LookupResult::Found(build_list_json(
                index.iter_json().filter(|json| matches_label_selector(query.label_selector, json)),
            )),
            None if kind == Crd::KIND => LookupResult::Error(LookupError::NotGranted),
            None => self.report_missing(kind),
        }
    }
}

impl Source for Dump {
    fn list_kinds(&self) -> Result<Vec<Kind>> {
        let apply_crd = |kind: &Kind| match self.crds.get(&kind.qualified_name()) {
            Some(crd) => Kind { api_version: kind.api_version.clone(), ..crd.into() },
            None => kind.clone(),
        };
        Ok(self.store.indexes().map(|index| apply_crd(&index.kind)).collect())
    }

    fn get_serving_status(&self, api_version: &str, kind: &str) -> ServingStatus {
        let (group, version) = split_api_version(api_version);
        let qualified = format_qualified_kind(group, kind);
        if let Some(built_in) = find_built_in_kind(group, kind)
            && built_in.kind == kind
            && built_in.versions.contains(&version)
        {
            return ServingStatus::Yes { namespaced: built_in.namespaced };
        }
        let index = self.store.get_index(&qualified);
        if let Some(index) = index
            && self.served_kinds.contains(&(api_version.to_owned(), kind.to_owned()))
        {
            return ServingStatus::Yes { namespaced: index.kind.namespaced };
        }
        if let Some(crd) = self.crds.get(&qualified) {
            return if crd.serves_kind(api_version, kind) {
                ServingStatus::Yes { namespaced: crd.namespaced }
            } else {
                ServingStatus::No
            };
        }
        let differs_only_in_case = |built_in: BuiltInKind| {
            built_in.group == group && built_in.kind != kind && built_in.kind.eq_ignore_ascii_case(kind)
        };
        if iter_built_in_kinds().any(differs_only_in_case) {
            return ServingStatus::No;
        }
        match self.infer_serving_status(group, version) {
            // The dump has objects of the kind at another version, so the kind exists.
            ServingStatus::Unlikely if index.is_some() => ServingStatus::Unknown,
            status => status,
        }
    }

    fn list_objects(&self, kinds: &[Kind], _: Option<&str>) -> Result<Rc<ObjectStore>> {
        let missing = kinds.iter().map(Kind::qualified_name).filter(|kind| self.store.get_index(kind).is_none());
        self.missing.borrow_mut().extend(missing);
        Ok(Rc::clone(&self.store))
    }

    fn list_releases(&self, _: Option<&str>, _: Option<&str>) -> Result<Rc<ReleaseIndex>> {
        if !self.has_release_secrets && !self.release_namespaces.is_empty() {
            self.missing.borrow_mut().insert("the release Secrets of some Helm releases".into());
        }
        Ok(Rc::clone(&self.releases))
    }

    fn get_full_object(&self, api_version: &str, name: &ObjectName) -> LookupResult<Vec<u8>> {
        self.get(&GetQuery::from_name(api_version, name, &[]))
    }

    fn display_name(&self) -> String {
        self.name.clone()
    }

    fn find_location(&self, name: &ObjectName) -> Option<FileLocation> {
        let key = [&*name.group, &name.kind, &name.namespace, &name.name];
        self.locations.get(&self.locations.hasher().hash_one(key)).cloned()
    }

    fn describe_lookup_errors(&self) -> Result<Vec<String>> {
        let missing = self.missing.borrow();
        if missing.is_empty() || self.is_complete {
            return Ok(Vec::new());
        }
        Ok(vec![format!("not in the dump, so not evaluated: {}", format_name_list(missing.iter(), 30))])
    }
}
