//! A [`Source`] that reads a live cluster through its API server.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::{Result, bail};
use futures_util::{StreamExt, TryStreamExt, stream};
use ownership_guard::helm::{RELEASE_SECRET_PREFIX, ReleaseIndex};
use ownership_guard::text::format_name_list;
use ownership_guard::{
    Cluster, GetQuery, Json, ListQuery, LookupError, LookupResult, NotFoundReason, Object, ObjectName, Settings,
};

use super::connect::{Connection, HttpResponse};
use super::discovery::{self, build_api_path, percent_encode};
use super::projection::{Projector, has_readiness_fields};
use super::store::KindIndex;
use super::{Kind, ObjectStore, ServingStatus, Source, build_list_json};
use crate::input::create_progress_bar;

const ACCEPT_FULL: &str = "application/json";
const ACCEPT_METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const ACCEPT_METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

const METADATA_PAGE_SIZE: usize = 500;
/// Smaller than for metadata, because a release Secret or a CRD can be a megabyte in size.
const FULL_PAGE_SIZE: usize = 50;
const MAX_CONCURRENT_REQUESTS: usize = 4;

const FORBIDDEN: u16 = 403;
const NOT_FOUND: u16 = 404;
const GONE: u16 = 410;

/// A cluster that is accessed through its API server.
pub struct LiveCluster {
    pub(super) connection: Connection,
    projector: Projector,
    /// Whether workloads are listed with their bodies, which show whether they are ready.
    lists_readiness: Cell<bool>,
    /// The kinds of each `apiVersion`, or `None` if its discovery failed.
    discovered: RefCell<HashMap<String, Option<Rc<[Kind]>>>>,
    /// Descriptions of what could not be read, keyed by HTTP status. Status 200 means a malformed response.
    failed_reads: RefCell<BTreeMap<u16, BTreeSet<String>>>,
    /// The first connection error that a lookup had.
    connection_error: RefCell<Option<anyhow::Error>>,
}

/// The parameters of a paginated list.
struct ListRequest<'a> {
    kind: &'a Kind,
    namespace: Option<&'a str>,
    selector: Option<&'a str>,
    /// Whether to request full objects instead of their metadata.
    with_bodies: bool,
}

impl LiveCluster {
    /// Downcasts `source`. Returns `None` if it is a dump.
    pub fn from_source(source: &dyn Source) -> Option<&LiveCluster> {
        (source as &dyn std::any::Any).downcast_ref()
    }

    pub fn new(connection: Connection, settings: &Settings<'_>) -> Self {
        LiveCluster {
            connection,
            projector: Projector::new(settings),
            lists_readiness: Cell::new(true),
            discovered: RefCell::default(),
            failed_reads: RefCell::default(),
            connection_error: RefCell::default(),
        }
    }

    /// Returns the namespace of the kubeconfig context.
    pub fn namespace(&self) -> &str {
        self.connection.namespace()
    }

    /// Records that reading `description` failed with the HTTP `status`.
    fn record_failed_read(&self, status: u16, description: String) {
        self.failed_reads.borrow_mut().entry(status).or_default().insert(description);
    }

    /// Runs `future` for a caller that cannot return an error. An error is stored, to be returned with the lookup
    /// errors, and from then on this returns `None` without sending a request.
    fn run_or_record_error<T>(&self, future: impl Future<Output = Result<T>>) -> Option<T> {
        if self.connection_error.borrow().is_some() {
            return None;
        }
        match self.connection.block_on(future) {
            Ok(value) => Some(value),
            Err(error) => {
                self.connection_error.replace(Some(error));
                None
            }
        }
    }

    /// Requests and caches the kinds of `api_version`. Returns `None` if its discovery fails.
    async fn discover(&self, api_version: &str) -> Result<Option<Rc<[Kind]>>> {
        let HttpResponse { status, body, .. } = self.connection.get(&build_api_path(api_version), ACCEPT_FULL).await?;
        let kinds = match status {
            200 => discovery::parse_kinds(api_version, &body).map(Rc::from),
            NOT_FOUND => Some(Rc::default()),
            _ => None,
        };
        if kinds.is_none() {
            self.record_failed_read(status, format!("all kinds of {api_version}"));
        }
        self.discovered.borrow_mut().insert(api_version.to_owned(), kinds.clone());
        Ok(kinds)
    }

    /// Returns the discovery data of `kind` at `api_version`. The error is the result for any lookup of that kind.
    pub fn resolve_kind(&self, api_version: &str, kind: &str) -> Result<Kind, LookupResult<Vec<u8>>> {
        let cached = self.discovered.borrow().get(api_version).cloned();
        let kinds = match cached {
            Some(kinds) => kinds,
            None => self.run_or_record_error(self.discover(api_version)).flatten(),
        };
        let kinds = kinds.ok_or(LookupResult::Error(LookupError::Failed))?;
        kinds.iter().find(|known| known.kind == kind).cloned().ok_or(LookupResult::NotFound(NotFoundReason::Kind))
    }

    /// Calls `visit` with each item of the list, page by page. The inner error is the HTTP status of a failed page.
    async fn list_pages(&self, request: ListRequest<'_>, visit: &mut dyn FnMut(Json<'_>)) -> Result<Result<(), u16>> {
        let (accept, limit) = if request.with_bodies {
            (ACCEPT_FULL, FULL_PAGE_SIZE)
        } else {
            (ACCEPT_METADATA_LIST, METADATA_PAGE_SIZE)
        };
        let selector = request.selector.map(|selector| format!("&labelSelector={}", percent_encode(selector)));
        let first_page_path = format!(
            "{}?limit={limit}{}",
            build_collection_path(request.kind, request.namespace),
            selector.unwrap_or_default()
        );
        let mut path = first_page_path.clone();
        loop {
            let HttpResponse { status, body, .. } = self.connection.get(&path, accept).await?;
            let Some(page) = Json::parse(&body) else { return Ok(Err(status)) };
            let token = page.get_text_at(&["metadata", "continue"]);
            match status {
                200 => page.get_items_at(&["items"]).for_each(&mut *visit),
                // The snapshot has expired, and the token continues the list from a newer one.
                GONE if token.is_some() => {}
                _ => return Ok(Err(status)),
            }
            let Some(token) = token else { return Ok(Ok(())) };
            let next_page_path = format!("{first_page_path}&continue={}", percent_encode(&token));
            // A repeated token would make the loop infinite.
            if next_page_path == path {
                return Ok(Err(status));
            }
            path = next_page_path;
        }
    }

    /// Gets the object of `query` in the media type `accept`.
    fn fetch(&self, query: &GetQuery<'_>, accept: &str) -> LookupResult<Vec<u8>> {
        let kind = match self.resolve_kind(query.api_version, query.kind) {
            Ok(kind) if kind.namespaced && query.namespace.is_none() => {
                return LookupResult::Error(LookupError::NeedsNamespace);
            }
            Ok(kind) => kind,
            Err(result) => return result,
        };
        // In a URL, these names would address the collection or its parent.
        if matches!(query.name, "" | "." | "..") {
            return LookupResult::NotFound(NotFoundReason::Object);
        }
        let path = format!("{}/{}", build_collection_path(&kind, query.namespace), percent_encode(query.name));
        match self.run_or_record_error(self.connection.get(&path, accept)) {
            Some(HttpResponse { status: 200, body, .. }) => LookupResult::Found(body),
            Some(HttpResponse { status: NOT_FOUND, .. }) => LookupResult::NotFound(NotFoundReason::Object),
            Some(HttpResponse { status, .. }) => self.report_failed_lookup(status, kind.qualified_name()),
            None => LookupResult::Error(LookupError::Failed),
        }
    }

    /// Returns the revision and name of each release Secret of `release_name` in `storage_namespace`, oldest first.
    pub fn list_release_secrets(&self, storage_namespace: &str, release_name: &str) -> Result<Vec<(u64, ObjectName)>> {
        let kind = Kind::infer("v1", "Secret", true);
        let selector = format!("owner=helm,name={release_name}");
        let mut secrets = Vec::new();
        let mut add_item = |item: Json<'_>| {
            let Ok(object) = Object::parse(item.as_bytes()) else { return };
            let name = ObjectName { group: String::new(), kind: "Secret".into(), ..ObjectName::from_object(&object) };
            if let Some(revision) = object.labels.get("version").and_then(|version| version.parse().ok())
                && name.name.starts_with(RELEASE_SECRET_PREFIX)
            {
                secrets.push((revision, name));
            }
        };
        let request = ListRequest {
            kind: &kind,
            namespace: Some(storage_namespace),
            selector: Some(&selector),
            with_bodies: false,
        };
        if let Err(status) = self.connection.block_on(self.list_pages(request, &mut add_item))? {
            bail!("the release Secrets in {storage_namespace} cannot be listed (HTTP {status})");
        }
        secrets.sort();
        Ok(secrets)
    }

    /// Records that reading `description` failed with the HTTP `status`, and returns the matching unknown result.
    fn report_failed_lookup(&self, status: u16, description: String) -> LookupResult<Vec<u8>> {
        self.record_failed_read(status, description);
        LookupResult::Error(if status == FORBIDDEN { LookupError::Forbidden } else { LookupError::Failed })
    }
}

/// Returns the URL path of the objects of `kind` in `namespace`, which is ignored for a cluster-scoped kind.
pub(super) fn build_collection_path(kind: &Kind, namespace: Option<&str>) -> String {
    let scope = match namespace {
        Some(namespace) if kind.namespaced => format!("/namespaces/{}", percent_encode(namespace)),
        _ => String::new(),
    };
    format!("{}{scope}/{}", build_api_path(&kind.api_version), percent_encode(&kind.plural))
}

impl Cluster for LiveCluster {
    fn get(&self, query: &GetQuery<'_>) -> LookupResult<Vec<u8>> {
        if !query.fields.is_empty() {
            return self.fetch(query, ACCEPT_FULL);
        }
        match self.fetch(query, ACCEPT_METADATA) {
            LookupResult::Found(body) => match Json::parse(&body) {
                Some(json) => LookupResult::Found(self.projector.project(query.api_version, query.kind, json)),
                None => LookupResult::Error(LookupError::Failed),
            },
            other => other,
        }
    }

    fn list(&self, query: &ListQuery<'_>) -> LookupResult<Vec<u8>> {
        let kind = match self.resolve_kind(query.api_version, query.kind) {
            Ok(kind) => kind,
            Err(result) => return result,
        };
        let selector = query.label_selector;
        let with_bodies = !query.fields.is_empty();
        let mut items = Vec::new();
        let mut add_item = |item: Json<'_>| items.push(self.projector.project(query.api_version, query.kind, item));
        match self.run_or_record_error(
            self.list_pages(ListRequest { kind: &kind, namespace: None, selector, with_bodies }, &mut add_item),
        ) {
            Some(Ok(())) => LookupResult::Found(build_list_json(items.iter().map(Vec::as_slice))),
            Some(Err(status)) if kind.namespaced => {
                self.report_failed_lookup(status, format!("{} in all namespaces", kind.qualified_name()))
            }
            Some(Err(status)) => self.report_failed_lookup(status, kind.qualified_name()),
            None => LookupResult::Error(LookupError::Failed),
        }
    }
}

impl Source for LiveCluster {
    fn list_kinds(&self) -> Result<Vec<Kind>> {
        let HttpResponse { status, body, .. } = self.connection.block_on(self.connection.get("/apis", ACCEPT_FULL))?;
        let (200, Some(versions)) = (status, discovery::parse_api_versions(&body)) else {
            bail!("the server does not list its API groups (HTTP {status})");
        };
        let discovered =
            stream::iter(&versions).map(|version| self.discover(version)).buffered(4 * MAX_CONCURRENT_REQUESTS);
        let discovered: Vec<_> = self.connection.block_on(discovered.try_collect())?;
        let mut seen = BTreeSet::new();
        let kinds = discovered.iter().flatten().flat_map(|kinds| kinds.iter());
        Ok(kinds.filter(|kind| kind.is_stored && seen.insert(kind.qualified_name())).cloned().collect())
    }

    fn get_serving_status(&self, api_version: &str, kind: &str) -> ServingStatus {
        match self.resolve_kind(api_version, kind) {
            Ok(kind) => ServingStatus::Yes { namespaced: kind.namespaced },
            Err(LookupResult::NotFound(_)) => ServingStatus::No,
            Err(_) => ServingStatus::Unknown,
        }
    }

    fn list_objects(&self, kinds: &[Kind], namespace: Option<&str>) -> Result<Rc<ObjectStore>> {
        let progress_bar =
            create_progress_bar(Some(kinds.len() as u64), "{pos}/{len} kinds, {msg} objects").with_message("0");
        let count = Cell::new(0_usize);
        let list_kind = async |kind: &Kind| {
            let qualified_kind = &kind.qualified_name();
            let with_bodies = self.projector.needs_body(qualified_kind)
                || self.lists_readiness.get() && has_readiness_fields(qualified_kind);
            let mut index = KindIndex::new(kind.clone());
            index.has_bodies = with_bodies;
            let mut add_item = |item: Json<'_>| {
                let json = self.projector.project(&kind.api_version, &kind.kind, item);
                match Object::parse(&json) {
                    Ok(object) => index.insert(&object.namespace, &object.name, &json),
                    Err(_) => self.record_failed_read(200, format!("some of {}", kind.qualified_name())),
                }
                count.update(|count| count + 1);
                if count.get().is_multiple_of(100) {
                    progress_bar.set_message(count.get().to_string());
                }
            };
            let listed =
                self.list_pages(ListRequest { kind, namespace, selector: None, with_bodies }, &mut add_item).await?;
            progress_bar.inc(1);
            if let Err(status) = listed {
                // A partial list would make the remaining objects appear absent.
                self.record_failed_read(status, kind.qualified_name());
                return Ok(None);
            }
            anyhow::Ok(Some(index))
        };
        let indexes = stream::iter(kinds).map(list_kind).buffer_unordered(MAX_CONCURRENT_REQUESTS);
        let indexes: Vec<Option<KindIndex>> = self.connection.block_on(indexes.try_collect())?;
        Ok(Rc::new(indexes.into_iter().flatten().collect()))
    }

    fn omit_workload_readiness(&self) {
        self.lists_readiness.set(false);
    }

    fn list_releases(&self, name: Option<&str>, namespace: Option<&str>) -> Result<Rc<ReleaseIndex>> {
        let selector = name.map(|name| format!(",name={name}")).unwrap_or_default();
        let selector = format!("owner=helm,status!=superseded{selector}");
        let kind = Kind::infer("v1", "Secret", true);
        for namespace in std::iter::once(None).chain(namespace.map(Some)) {
            let mut releases = ReleaseIndex::default();
            let mut add_item = |item: Json<'_>| {
                if let Ok(mut object) = Object::parse(item.as_bytes()) {
                    object.kind = "Secret".into();
                    releases.add(&object);
                }
            };
            let request = ListRequest { kind: &kind, namespace, selector: Some(&selector), with_bodies: true };
            match self.connection.block_on(self.list_pages(request, &mut add_item))? {
                Ok(()) => return Ok(Rc::new(releases)),
                Err(status) => {
                    self.record_failed_read(
                        status,
                        format!("Helm release Secrets in {}", namespace.unwrap_or("all namespaces")),
                    );
                }
            }
        }
        Ok(Rc::default())
    }

    fn get_full_object(&self, api_version: &str, name: &ObjectName) -> LookupResult<Vec<u8>> {
        self.fetch(&GetQuery::from_name(api_version, name, &[]), ACCEPT_FULL)
    }

    fn display_name(&self) -> String {
        self.connection.name.clone()
    }

    fn is_live(&self) -> bool {
        true
    }

    fn describe_lookup_errors(&self) -> Result<Vec<String>> {
        if let Some(connection_error) = &*self.connection_error.borrow() {
            bail!("{connection_error}");
        }
        let describe = |(status, failed_reads): (&u16, &BTreeSet<String>)| {
            let reason = match *status {
                FORBIDDEN => "forbidden".into(),
                200 => "malformed".into(),
                status => format!("HTTP {status}"),
            };
            format!("could not read ({reason}): {}", format_name_list(failed_reads.iter(), usize::MAX))
        };
        Ok(self.failed_reads.borrow().iter().map(describe).collect())
    }
}
