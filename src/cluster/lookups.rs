//! The client through which rules read the cluster. It caches results, enforces the lookup budget, and avoids lists
//! that would block.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use super::listing::ObjectList;
use crate::domain::requirements::KindRead;
use crate::model::cluster::{Cluster, GetQuery, ListQuery, LookupError, LookupResult, NotFoundReason};
use crate::model::crd::Crd;
use crate::model::kubernetes::{find_built_in_kind, split_api_version};
use crate::model::name::ObjectName;
use crate::model::snapshot::ObjectSnapshot;
use crate::util::audit::{Audit, AuditKey};
use crate::util::cache::KeyedCache;
use crate::util::json::Json;
use crate::util::limits;

/// The name and the namespace of an object that does not exist. Only with a cluster-wide permission does a get of it
/// return NotFound.
pub const PROBE_NAME: &str = "ownership-guard-probe";

/// An upper estimate of the memory for a listed object in addition to its text, including its index entries.
const BYTES_PER_LISTED_OBJECT: usize = 2 << 10;
/// The same estimate for each nested JSON object, which may be an inventory entry that is parsed and indexed.
const BYTES_PER_NESTED_OBJECT: usize = 200;
/// The maximum number of gets that test a conversion. A list may be stale, so its first object may have been deleted.
const MAX_CONVERSION_SAMPLES: usize = 3;
const OUT_OF_MEMORY: &str = "the response exceeds the memory limit";

/// Reads the cluster for one request. Failed lookups are reported in `audit`.
pub struct LookupClient<'a> {
    /// `None` if the settings disable lookups.
    cluster: Option<&'a dyn Cluster>,
    /// In seconds since 1970.
    pub now: i64,
    pub audit: Audit,
    remaining_gets: Cell<usize>,
    /// The host rejects a get of a kind that is not granted without a round trip, so those gets have their own budget.
    remaining_ungranted_gets: Cell<usize>,
    remaining_retries: Cell<usize>,
    /// Whether [`LookupClient::with_cached_gets`] is running.
    uses_cached_gets: Cell<bool>,
    /// The results that apply to every object of a kind.
    kind_results: KeyedCache<LookupResult<()>>,
    /// For each kind, the number of distinct objects passed to [`LookupClient::find_object`]. For each of those objects, its index.
    find_order: KeyedCache<usize>,
    objects: KeyedCache<LookupResult<ObjectSnapshot>>,
    lists: KeyedCache<LookupResult<ObjectList>>,
    crds: OnceCell<LookupResult<Rc<[Crd]>>>,
}

impl<'a> LookupClient<'a> {
    /// The lists that [`LookupClient::list_objects`] reads to determine whether a kind is served.
    pub const DISCOVERY_QUERIES: [ListQuery<'static>; 2] = [Crd::LIST_QUERY, Self::API_SERVICES];
    pub const API_SERVICES: ListQuery<'static> =
        ListQuery::from_kind("apiregistration.k8s.io/v1", "APIService", &["spec.service", "status.conditions"]);
    /// The gets that [`LookupClient::list_objects`] sends to determine whether a conversion webhook is available.
    pub const WEBHOOK_READS: [KindRead<'static>; 2] = [Self::ENDPOINTS, KindRead::get("v1", "Service", &[])];
    const ENDPOINTS: KindRead<'static> = KindRead::get("v1", "Endpoints", &["subsets.addresses.ip"]);

    pub fn new(cluster: Option<&'a dyn Cluster>, now: i64, max_gets: usize) -> Self {
        LookupClient {
            cluster,
            now,
            audit: Audit::default(),
            remaining_gets: Cell::new(max_gets),
            remaining_ungranted_gets: Cell::new(max_gets),
            remaining_retries: Cell::new(limits::MAX_RETRIES),
            uses_cached_gets: Cell::new(false),
            kind_results: KeyedCache::default(),
            find_order: KeyedCache::default(),
            objects: KeyedCache::default(),
            lists: KeyedCache::default(),
            crds: OnceCell::new(),
        }
    }

    pub fn is_enabled(&self) -> bool {
        self.cluster.is_some()
    }

    /// Returns whether lists are served from watches, and so may be stale.
    pub fn has_stale_lists(&self) -> bool {
        self.cluster.is_some_and(Cluster::uses_watch_cache)
    }

    /// Returns whether `error` shows that the installed policy lacks a grant.
    pub fn is_missing_grant(&self, error: LookupError) -> bool {
        error.is_permission_denied() && self.cluster.is_some_and(Cluster::has_policy_permissions)
    }

    /// Returns the number of gets that remain in the budget.
    pub fn get_remaining_budget(&self) -> usize {
        self.remaining_gets.get()
    }

    /// Runs `evaluate` with every get served from the host's cache, so that the results may be a few seconds old.
    pub fn with_cached_gets<T>(&self, evaluate: impl FnOnce() -> T) -> T {
        let previous = self.uses_cached_gets.replace(true);
        let result = evaluate();
        self.uses_cached_gets.set(previous);
        result
    }

    /// Returns the current state of the object `name`, with its metadata and `fields`. The result is cached.
    pub fn get_object(
        &self,
        api_version: &str,
        name: &ObjectName,
        fields: &'static [&'static str],
    ) -> LookupResult<ObjectSnapshot> {
        self.objects.get_or_insert_with(
            &[api_version, &name.kind, &name.namespace, &name.name, &fields.join(",")],
            || {
                let text = self.get_text(&GetQuery::from_name(api_version, name, fields));
                text.and_then(|text| {
                    self.require_parsed(&name.kind, ObjectSnapshot::new(api_version, &name.kind, text))
                })
            },
        )
    }

    /// Like [`LookupClient::get_object`], for a caller that may need many objects of one kind. After the first
    /// [`limits::MAX_GETS_BEFORE_LIST`] objects, it uses one list of the kind. Each method is the fallback for the other.
    pub fn find_object(
        &self,
        api_version: &str,
        name: &ObjectName,
        fields: &'static [&'static str],
    ) -> LookupResult<ObjectSnapshot> {
        let kind_key = [api_version, &name.kind];
        let index = self.find_order.get_or_insert_with(&[api_version, &name.kind, &name.namespace, &name.name], || {
            let object_count = self.find_order.get(&kind_key).unwrap_or(0);
            self.find_order.set(&kind_key, object_count + 1);
            object_count
        });
        if index < limits::MAX_GETS_BEFORE_LIST {
            match self.get_object(api_version, name, fields) {
                LookupResult::Error(LookupError::Failed | LookupError::LimitExceeded) => {
                    self.find_in_list(api_version, name, fields)
                }
                result => result,
            }
        } else {
            match self.find_in_list(api_version, name, fields) {
                LookupResult::Error(_) => self.get_object(api_version, name, fields),
                result => result,
            }
        }
    }

    /// Returns the object `name` from the list of its kind.
    pub fn find_in_list(
        &self,
        api_version: &str,
        name: &ObjectName,
        fields: &'static [&'static str],
    ) -> LookupResult<ObjectSnapshot> {
        self.list_objects(&ListQuery::from_kind(api_version, &name.kind, fields)).and_then(|objects| {
            match objects.find_by_name(name) {
                Some(object) => LookupResult::Found(object.clone()),
                None => LookupResult::NotFound(NotFoundReason::Object),
            }
        })
    }

    /// Returns the current JSON text of an object. The get counts toward the budget, and its result is not cached.
    pub fn get_text(&self, query: &GetQuery<'_>) -> LookupResult<Vec<u8>> {
        let resource = [query.api_version, "/", query.kind].concat();
        let is_budget_exhausted = self.remaining_gets.get() == 0 || self.remaining_ungranted_gets.get() == 0;
        if is_budget_exhausted && self.kind_results.get(&[&resource]).is_none() {
            self.audit.note_limit("it needs too many lookups");
            return self.report_error(&resource, "too many lookups", LookupError::LimitExceeded);
        }
        self.send_get(query, &|cluster| {
            let result = if self.uses_cached_gets.get() { cluster.get_cached(query) } else { cluster.get(query) };
            let budget = match result {
                LookupResult::Error(LookupError::NotGranted) => &self.remaining_ungranted_gets,
                _ => &self.remaining_gets,
            };
            budget.set(budget.get().saturating_sub(1));
            result
        })
    }

    /// Like [`LookupClient::get_text`], but the result may be a few seconds old. The get does not count toward the budget,
    /// so the caller must limit the number of calls.
    pub fn get_cached_text(&self, query: &GetQuery<'_>) -> LookupResult<Vec<u8>> {
        self.send_get(query, &|cluster| cluster.get_cached(query))
    }

    /// Validates the path segments of `query`, and then sends it with `call`.
    fn send_get(
        &self,
        query: &GetQuery<'_>,
        call: &dyn Fn(&dyn Cluster) -> LookupResult<Vec<u8>>,
    ) -> LookupResult<Vec<u8>> {
        let mut segments = query.api_version.splitn(2, '/').chain([query.name]).chain(query.namespace);
        if !segments.all(is_path_segment) {
            return self.report_error(query.kind, "the name cannot be looked up", LookupError::Failed);
        }
        self.send_request(&[query.api_version, "/", query.kind].concat(), call)
    }

    /// Returns the objects that match `query`. The result is cached. It may be stale, and lacks `managedFields`.
    pub fn list_objects(&self, query: &ListQuery<'_>) -> LookupResult<ObjectList> {
        let ListQuery { api_version, kind, label_selector, field_selector, fields, .. } = *query;
        let [labels, name] = [label_selector, field_selector].map(Option::unwrap_or_default);
        self.lists.get_or_insert_with(&[api_version, kind, labels, name, &fields.join(",")], || {
            self.list_items(query, |items| self.build_object_list(api_version, kind, items)).and_then(|result| result)
        })
    }

    /// Copies the array `items` into a sorted list. Fails if the objects would exceed the memory limit.
    fn build_object_list(&self, api_version: &str, kind: &str, items: Json<'_>) -> LookupResult<ObjectList> {
        let mut objects = Vec::new();
        let mut byte_count = 0_usize;
        for item in items.items() {
            byte_count = byte_count.saturating_add(estimate_index_bytes(item));
            if self.cluster.is_some_and(|cluster| !cluster.has_memory_for(byte_count)) {
                return self.report_error(&get_list_name(api_version, kind), OUT_OF_MEMORY, LookupError::Failed);
            }
            if let Some(object) = ObjectSnapshot::new(api_version, kind, item.as_bytes().to_vec()) {
                objects.push(object);
            }
        }
        LookupResult::Found(ObjectList::new(objects))
    }

    /// Sends `query` without caching, and passes the array of items to `read_items`. A malformed response is a lookup
    /// error, not an empty list.
    pub fn list_items<T>(&self, query: &ListQuery<'_>, read_items: impl FnOnce(Json<'_>) -> T) -> LookupResult<T> {
        self.fetch_list_text(query).and_then(|text| {
            let items = Json::parse(&text).and_then(|list| list.get("items")).filter(|items| items.is_array());
            self.require_parsed(query.kind, items.map(read_items))
        })
    }

    /// Returns the JSON text of a list. The host retries a failing list indefinitely and blocks a worker meanwhile, so
    /// each known cause of failure is checked first.
    fn fetch_list_text(&self, query: &ListQuery<'_>) -> LookupResult<Vec<u8>> {
        let ListQuery { api_version, kind, .. } = *query;
        // Lists are granted separately from gets, so their results are cached under a separate name.
        let resource = get_list_name(api_version, kind);
        self.check_kind_served(query).and_then(|crd| {
            self.check_list_permission(api_version, kind)
                .and_then(|()| crd.map_or(LookupResult::Found(()), |crd| self.check_conversion(api_version, &crd)))
                .and_then(|()| self.send_request(&resource, &|cluster| cluster.list(query)))
        })
    }

    /// Returns `false` if a list of `kind` would not be sent, because the kind is not served or not permitted.
    pub fn may_list(&self, api_version: &str, kind: &str) -> bool {
        let served = self.check_kind_served(&ListQuery::from_kind(api_version, kind, &[]));
        served.and_then(|_| self.check_list_permission(api_version, kind)) == LookupResult::Found(())
    }

    /// Returns `Found` if the policy has the permission to list `kind`.
    fn check_list_permission(&self, api_version: &str, kind: &str) -> LookupResult<()> {
        match self.cluster.and_then(|cluster| cluster.can_list(api_version, kind)) {
            Some(true) => LookupResult::Found(()),
            Some(false) => {
                self.report_error(&get_list_name(api_version, kind), "forbidden by RBAC", LookupError::Forbidden)
            }
            None => match self.probe_access(api_version, kind) {
                LookupResult::NotFound(NotFoundReason::Object) => LookupResult::Found(()),
                result => result,
            },
        }
    }

    /// Sends one get of the nonexistent object [`PROBE_NAME`] for `kind`, and caches the result.
    fn probe_access(&self, api_version: &str, kind: &str) -> LookupResult<()> {
        let query = GetQuery { api_version, kind, namespace: Some(PROBE_NAME), name: PROBE_NAME, fields: &[] };
        self.kind_results.get_or_insert_with(&[api_version, kind, PROBE_NAME], || {
            self.send_get(&query, &|cluster| cluster.get(&query)).map(drop)
        })
    }

    /// Returns `Found` if the cluster serves the kind of `query`, or if the policy lacks the permission to check. The
    /// value is the CRD of that kind, if one was read. The host's discovery cache never evicts a kind, so this reads the
    /// CRDs and the APIServices.
    fn check_kind_served(&self, query: &ListQuery<'_>) -> LookupResult<Option<Crd>> {
        let ListQuery { api_version, kind, crd_selector, .. } = *query;
        let group = split_api_version(api_version).0;
        if find_built_in_kind(group, kind).is_some() || !self.has_stale_lists() {
            return LookupResult::Found(None);
        }
        let crds = if crd_selector.is_some() { self.fetch_crds(crd_selector) } else { self.list_crds() };
        let result = crds.and_then(|crds| match crds.iter().find(|crd| crd.defines_kind(group, kind)) {
            Some(crd) if crd.serves_kind(api_version, kind) => LookupResult::Found(Some(crd.clone())),
            Some(_) => LookupResult::NotFound(NotFoundReason::Kind),
            None => self.check_aggregated_api(api_version, kind).map(|()| None),
        });
        if result.get_error().is_some_and(LookupError::is_permission_denied) {
            return LookupResult::Found(None);
        }
        result
    }

    /// Returns `Found` if an available aggregated API server may serve `kind` at `api_version`.
    fn check_aggregated_api(&self, api_version: &str, kind: &str) -> LookupResult<()> {
        let (group, version) = split_api_version(api_version);
        self.list_objects(&Self::API_SERVICES).and_then(|api_services| {
            // A list that lacks even Kubernetes' own groups is inconclusive.
            if api_services.iter().next().is_none() {
                return LookupResult::Found(());
            }
            let name = ObjectName { name: [version, ".", group].concat(), ..ObjectName::default() };
            let Some(api_service) = api_services.find_by_name(&name) else {
                return LookupResult::NotFound(NotFoundReason::Kind);
            };
            if api_service.to_object().json.get_at(&["spec", "service"]).is_none() {
                return LookupResult::NotFound(NotFoundReason::Kind);
            }
            if is_api_service_unavailable(api_service) {
                let resource = get_list_name(api_version, kind);
                return self.report_error(&resource, "its APIService is unavailable", LookupError::Failed);
            }
            LookupResult::Found(())
        })
    }

    /// Returns a lookup error if a list of the objects of `crd` at `api_version` needs a conversion webhook that is not
    /// working.
    fn check_conversion(&self, api_version: &str, crd: &Crd) -> LookupResult<()> {
        let (group, version) = split_api_version(api_version);
        let kind = &*crd.kind;
        let Some(webhook) = crd.get_conversion_webhook(version) else { return LookupResult::Found(()) };
        let report_unavailable = || {
            self.report_error(
                &get_list_name(api_version, kind),
                "its conversion webhook is unavailable",
                LookupError::Failed,
            )
        };
        let is_ready = || webhook.service.as_ref().and_then(|service| self.has_ready_endpoint(service));
        if version == crd.storage_version {
            // Some objects may be stored at an earlier version, and no get can find out which.
            return if is_ready() == Some(false) { report_unavailable() } else { LookupResult::Found(()) };
        }

        // A get returns the conversion error that a list would retry. The storage version provides a name to get.
        let storage_api_version = [group, "/", &crd.storage_version].concat();
        let stored_objects = match self.list_objects(&ListQuery::from_kind(&storage_api_version, kind, &[])) {
            LookupResult::Found(objects) => objects,
            failure => {
                return match (is_ready(), failure.get_error()) {
                    (Some(true), _) => LookupResult::Found(()),
                    (None, Some(error)) => LookupResult::Error(error),
                    _ => report_unavailable(),
                };
            }
        };
        if stored_objects.iter().next().is_none() {
            return LookupResult::Found(());
        }
        if is_ready() == Some(false) {
            return report_unavailable();
        }
        for sample in stored_objects.iter().take(MAX_CONVERSION_SAMPLES) {
            match self.get_cached_text(&GetQuery::from_name(api_version, sample.name(), &[])) {
                LookupResult::Found(_) => return LookupResult::Found(()),
                LookupResult::NotFound(NotFoundReason::Object) => {}
                LookupResult::Error(error) if error.is_permission_denied() => return LookupResult::Error(error),
                _ => break,
            }
        }
        report_unavailable()
    }

    /// Returns `None` if the lookups do not show whether `service` has a ready endpoint.
    fn has_ready_endpoint(&self, service: &ObjectName) -> Option<bool> {
        let KindRead { api_version, kind, fields, .. } = Self::ENDPOINTS;
        let service_query = GetQuery::from_name(api_version, service, &[]);
        if let Some(text) = self.get_cached_text(&GetQuery { kind, fields, ..service_query }).into_option() {
            let mut subsets = Json::parse(&text)?.get_items_at(&["subsets"]);
            return Some(subsets.any(|subset| subset.get_items_at(&["addresses"]).next().is_some()));
        }
        // A Service of type ExternalName has no Endpoints object.
        if self.get_cached_text(&service_query) == LookupResult::NotFound(NotFoundReason::Object) {
            Some(false)
        } else {
            None
        }
    }

    /// Returns all CRDs. The result is cached.
    pub fn list_crds(&self) -> LookupResult<Rc<[Crd]>> {
        self.crds.get_or_init(|| self.fetch_crds(None)).clone()
    }

    /// Returns the CRDs that match `field_selector`.
    fn fetch_crds(&self, field_selector: Option<&'static str>) -> LookupResult<Rc<[Crd]>> {
        let objects = self.list_objects(&ListQuery { field_selector, ..Crd::LIST_QUERY });
        objects.map(|objects| objects.iter().filter_map(|crd| Crd::from_object(&crd.to_object())).collect())
    }

    /// Runs `call`, unless a cached result applies to all of `resource`. Retries a failure once while the retry budget
    /// lasts, and reports errors in the audit annotations.
    fn send_request(
        &self,
        resource: &str,
        call: &dyn Fn(&dyn Cluster) -> LookupResult<Vec<u8>>,
    ) -> LookupResult<Vec<u8>> {
        let Some(cluster) = self.cluster else {
            return self.report_error(resource, "lookups are off", LookupError::NotGranted);
        };
        let mut result = match self.kind_results.get(&[resource]) {
            Some(cached) => cached.map(|()| Vec::new()),
            None => call(cluster),
        };
        if result == LookupResult::Error(LookupError::Failed)
            && let Some(remaining_retries) = self.remaining_retries.get().checked_sub(1)
        {
            self.remaining_retries.set(remaining_retries);
            result = call(cluster);
        }
        if matches!(result, LookupResult::Error(LookupError::NotGranted) | LookupResult::NotFound(NotFoundReason::Kind))
        {
            self.kind_results.set(&[resource], result.clone().map(drop));
        }
        match result {
            LookupResult::Error(LookupError::NotGranted) => {
                self.audit.note_not_granted(resource);
                LookupResult::Error(LookupError::NotGranted)
            }
            LookupResult::Error(LookupError::Forbidden) => {
                self.report_error(resource, "forbidden by RBAC", LookupError::Forbidden)
            }
            LookupResult::Error(LookupError::Failed) => self.report_error(resource, "failed", LookupError::Failed),
            LookupResult::Error(LookupError::LimitExceeded) => {
                self.report_error(resource, OUT_OF_MEMORY, LookupError::Failed)
            }
            result => result,
        }
    }

    /// Converts `parsed`, the result of parsing a response for `kind`, to a lookup result. `None` is reported as an
    /// error.
    pub fn require_parsed<T>(&self, kind: &str, parsed: Option<T>) -> LookupResult<T> {
        match parsed {
            Some(value) => LookupResult::Found(value),
            None => self.report_error(kind, "the response cannot be parsed", LookupError::Failed),
        }
    }

    /// Adds `resource: reason` to the audit annotations, and returns `error` as a lookup result.
    fn report_error<T>(&self, resource: &str, reason: &str, error: LookupError) -> LookupResult<T> {
        self.audit.add_note(AuditKey::LookupFailed, &[resource, ": ", reason].concat());
        LookupResult::Error(error)
    }
}

/// Returns an upper estimate of the memory that the rules allocate for a listed `item`, in addition to its text.
fn estimate_index_bytes(item: Json<'_>) -> usize {
    let nested_count = memchr::memchr_iter(b'{', item.as_bytes()).count();
    nested_count.saturating_mul(BYTES_PER_NESTED_OBJECT).max(BYTES_PER_LISTED_OBJECT)
}

/// Returns the name of a list in audit annotations.
fn get_list_name(api_version: &str, kind: &str) -> String {
    [api_version, "/", kind, " list"].concat()
}

/// Returns whether `api_service` has the condition `Available=False`. The API server then responds with 503, and the
/// host retries for minutes.
fn is_api_service_unavailable(api_service: &ObjectSnapshot) -> bool {
    api_service.to_object().json.get_items_at(&["status", "conditions"]).any(|condition| {
        condition.get_text_at(&["type"]).is_some_and(|text| text == "Available")
            && condition.get_text_at(&["status"]).is_some_and(|text| text == "False")
    })
}

/// Returns whether `name` is safe as one URL path segment. Names come from the request, and any other value could
/// address a different object.
fn is_path_segment(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && name.len() <= 253
        && name.bytes().all(|byte| byte.is_ascii_graphic() && !b"/%?#\\".contains(&byte))
}
