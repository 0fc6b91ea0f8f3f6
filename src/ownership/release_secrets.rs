//! Lookups of Helm's release Secrets: two lists of their labels, and gets of single revisions.
//!
//! The host copies a list for each request. The list of unsettled Secrets is short on any cluster, and has what the
//! deletes of a Helm run need. The list of current Secrets has an entry for each release.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use super::release_secret_list::{ReleaseSecretList, SortedLabels};
use crate::cluster::LookupClient;
use crate::domain::requirements::KindRead;
use crate::model::cluster::{GetQuery, ListQuery, LookupError, LookupResult, NotFoundReason};
use crate::model::helm::{ReleaseId, ReleaseSecret, ReleaseSecretError, ReleaseSecretMetadata, Revision};
use crate::model::name::ObjectName;
use crate::util::audit::AuditKey;
use crate::util::cache::KeyedCache;
use crate::util::json::Json;
use crate::util::limits;

/// The number of revisions by which a list may lag. A failed upgrade and its rollback create two in quick succession.
const MAX_UNLISTED_REVISIONS: u64 = 4;

const CURRENT_SECRETS: ListQuery<'static> =
    ListQuery { label_selector: Some("owner=helm,status!=superseded"), ..ListQuery::from_kind("v1", "Secret", &[]) };
/// The Secrets of the operations that are in progress, stuck or failed.
const UNSETTLED_SECRETS: ListQuery<'static> = ListQuery {
    label_selector: Some("owner=helm,status in (failed,pending-install,pending-rollback,pending-upgrade,uninstalling)"),
    ..CURRENT_SECRETS
};

/// Reads and caches release Secrets, within limits on their number and their decompressed size.
pub struct ReleaseSecrets<'a> {
    lookups: Rc<LookupClient<'a>>,
    /// The remaining budget of decompressed bytes for the revisions that are cached in `revisions`.
    cache_byte_budget: Cell<usize>,
    /// The remaining number of Secrets that searches may read. Only the host caches those gets.
    search_get_budget: Cell<usize>,
    /// The remaining budget of decompressed bytes for searches.
    search_byte_budget: Cell<usize>,
    cached_list: RefCell<Option<LookupResult<Rc<ReleaseSecretList>>>>,
    unsettled_list: OnceCell<Option<ReleaseSecretList>>,
    revisions: KeyedCache<LookupResult<Rc<Revision>>>,
    /// The results of [`ReleaseSecrets::get_cached_revision`].
    host_cached_revisions: KeyedCache<LookupResult<Rc<Revision>>>,
    type_names: KeyedCache<LookupResult<Rc<[String]>>>,
}

impl<'a> ReleaseSecrets<'a> {
    pub const READ: KindRead<'static> = KindRead::list(ListQuery { fields: ReleaseSecret::FIELDS, ..CURRENT_SECRETS });

    /// Creates an empty cache. `budget` maps each default limit to the limit that applies.
    pub fn new(lookups: Rc<LookupClient<'a>>, budget: fn(usize) -> usize) -> Self {
        ReleaseSecrets {
            lookups,
            cache_byte_budget: Cell::new(budget(limits::MAX_TOTAL_RELEASE_SECRET_BYTES)),
            search_get_budget: Cell::new(budget(limits::MAX_SEARCHED_RELEASE_SECRETS)),
            search_byte_budget: Cell::new(budget(limits::MAX_SEARCHED_BYTES)),
            cached_list: RefCell::default(),
            unsettled_list: OnceCell::new(),
            revisions: KeyedCache::default(),
            host_cached_revisions: KeyedCache::default(),
            type_names: KeyedCache::default(),
        }
    }

    /// Returns the labels of the release Secrets that are not superseded.
    pub fn list_current(&self) -> LookupResult<SortedLabels> {
        self.get_list().map(|list| Rc::clone(list.list_all()))
    }

    fn get_list(&self) -> LookupResult<Rc<ReleaseSecretList>> {
        let fetch_list = || self.lookups.list_items(&CURRENT_SECRETS, |items| Rc::new(ReleaseSecretList::new(items)));
        self.cached_list.borrow_mut().get_or_insert_with(fetch_list).clone()
    }

    /// Returns the list of unsettled Secrets, or `None` after a lookup error.
    fn get_unsettled_list(&self) -> Option<&ReleaseSecretList> {
        let fetch_list = || {
            // Without a watch cache, the list of current Secrets is fetched once for all evaluations.
            if !self.lookups.has_stale_lists() {
                return Some(self.get_list().into_option()?.filter(ReleaseSecretMetadata::may_delete_objects));
            }
            self.lookups.list_items(&UNSETTLED_SECRETS, ReleaseSecretList::new).into_option()
        };
        self.unsettled_list.get_or_init(fetch_list).as_ref()
    }

    /// Returns `false` if no release Secret that is in progress or has failed satisfies `predicate`.
    pub fn may_have_unsettled(&self, predicate: &dyn Fn(&ReleaseSecretMetadata) -> bool) -> bool {
        self.get_unsettled_list().is_none_or(|list| list.list_all().iter().any(predicate))
    }

    /// Returns the labels of the latest unsettled Secret of the release `id`, if they show an operation in progress.
    /// The release may have a later revision, because Helm never updates the Secret of an abandoned operation.
    pub fn find_in_progress(&self, id: &ReleaseId, driver_namespace: Option<&str>) -> Option<&ReleaseSecretMetadata> {
        let same_name = self.get_unsettled_list()?.list_by_name(&id.name);
        filter_latest_revisions(same_name)
            .find(|listed| listed.get_action().is_some() && is_likely_storage(listed, id, driver_namespace))
    }

    /// Returns whether a get shows that the release has no revision after `listed`.
    pub fn is_latest(&self, listed: &ReleaseSecretMetadata) -> bool {
        matches!(
            self.get_revision(listed, listed.revision.saturating_add(1)),
            LookupResult::NotFound(NotFoundReason::Object)
        )
    }

    /// Makes `revision` the latest one of its release for the rest of the request, so that no get confirms it.
    pub fn assume_latest(&self, revision: &Rc<Revision>) {
        let labels = &revision.metadata;
        let [latest, next] = [0, 1].map(|offset| labels.get_secret_name(labels.revision.saturating_add(offset)));
        self.revisions.set(&next.as_key(), LookupResult::NotFound(NotFoundReason::Object));
        self.revisions.set(&latest.as_key(), LookupResult::Found(Rc::clone(revision)));
    }

    /// Returns whether the list is still older than `fetched`, the result of a get, after a limited number of retries.
    pub fn is_list_stale(&self, fetched: &ReleaseSecretMetadata) -> bool {
        for _ in 0..limits::MAX_STALE_LIST_RETRIES {
            if !self.is_list_older_than(fetched) {
                break;
            }
            // The module cannot sleep, so a round trip to the API server serves as the delay.
            self.lookups.get_text(&GetQuery::from_name("v1", &fetched.get_secret_name(fetched.revision), &[]));
            self.cached_list.take();
        }
        self.is_list_older_than(fetched)
    }

    /// Returns whether the list has the Secret of `fetched` neither with the same status nor in a newer version.
    fn is_list_older_than(&self, fetched: &ReleaseSecretMetadata) -> bool {
        if !self.lookups.has_stale_lists() {
            return false;
        }
        let Some(list) = self.get_list().into_option() else { return false };
        !list.list_by_name(&fetched.release_name).iter().any(|listed| {
            listed.is_same_release(fetched)
                && listed.revision == fetched.revision
                && (listed.status == fetched.status || listed.resource_version > fetched.resource_version)
        })
    }

    /// Gets the revision `number` of the release that `labels` belongs to, bypassing the host's cache.
    pub fn get_revision(&self, labels: &ReleaseSecretMetadata, number: u64) -> LookupResult<Rc<Revision>> {
        let secret = labels.get_secret_name(number);
        self.revisions.get_or_insert_with(&secret.as_key(), || {
            self.lookups.get_text(&GetQuery::from_name("v1", &secret, ReleaseSecret::FIELDS)).and_then(|text| {
                self.lookups
                    .require_parsed("Secret", Json::parse(&text).and_then(|json| self.decode(json, &labels.namespace)))
            })
        })
    }

    /// Decodes the release Secret `secret` in `namespace`. Returns `None` if it lacks Helm's labels.
    pub fn decode(&self, secret: Json<'_>, namespace: &str) -> Option<Rc<Revision>> {
        self.decode_with_budget(secret, namespace, &self.cache_byte_budget).map(Rc::new)
    }

    /// Decodes `secret`, and subtracts its decompressed size from `byte_budget`.
    fn decode_with_budget(&self, secret: Json<'_>, namespace: &str, byte_budget: &Cell<usize>) -> Option<Revision> {
        let mut remaining_bytes = byte_budget.get();
        let labels =
            ReleaseSecretMetadata { namespace: namespace.to_owned(), ..ReleaseSecretMetadata::from_secret(secret)? };
        let revision = Revision::from_secret(secret, labels, &mut remaining_bytes);
        byte_budget.set(remaining_bytes);
        if let Some(error) = revision.get_decode_error() {
            self.audit_decode_error(error);
        }
        Some(revision)
    }

    fn audit_decode_error(&self, error: ReleaseSecretError) {
        match error {
            ReleaseSecretError::TooLarge => self.lookups.audit.note_limit(&error.to_string()),
            ReleaseSecretError::Malformed => self.lookups.audit.add_note(AuditKey::Unchecked, &error.to_string()),
        }
    }

    /// Gets the Secret of `listed` through the host's cache, and counts the get against the search budget.
    fn get_secret_for_search(&self, listed: &ReleaseSecretMetadata) -> LookupResult<Vec<u8>> {
        let Some(remaining_gets) = self.search_get_budget.get().checked_sub(1) else {
            self.lookups.audit.note_limit("there are too many Helm releases to search");
            return LookupResult::Error(LookupError::LimitExceeded);
        };
        self.search_get_budget.set(remaining_gets);
        self.lookups.get_cached_text(&GetQuery::from_name(
            "v1",
            &listed.get_secret_name(listed.revision),
            ReleaseSecret::FIELDS,
        ))
    }

    /// Decodes the revision `listed` without retaining it, so that a search can read hundreds of manifests.
    pub fn read_revision_for_search(&self, listed: &ReleaseSecretMetadata) -> LookupResult<Revision> {
        self.get_secret_for_search(listed).and_then(|text| {
            let revision = Json::parse(&text)
                .and_then(|json| self.decode_with_budget(json, &listed.namespace, &self.search_byte_budget));
            self.lookups.require_parsed("Secret", revision)
        })
    }

    /// Returns the revision `listed` from this request's cache, or else from the host's.
    pub fn get_cached_revision(&self, listed: &ReleaseSecretMetadata) -> LookupResult<Rc<Revision>> {
        let secret = listed.get_secret_name(listed.revision);
        if let Some(found @ LookupResult::Found(_)) = self.revisions.get(&secret.as_key()) {
            return found;
        }
        self.host_cached_revisions
            .get_or_insert_with(&secret.as_key(), || self.read_revision_for_search(listed).map(Rc::new))
    }

    /// Returns whether the revision `listed` may contain objects of `kind`. This is much faster than parsing its manifest.
    pub fn may_contain_kind(&self, listed: &ReleaseSecretMetadata, kind: &str) -> LookupResult<bool> {
        self.list_type_names(listed).map(|names| names.iter().any(|name| name == kind))
    }

    /// Returns whether the revision `listed` may contain objects of an API group that ends in `domain`.
    pub fn may_contain_domain(&self, listed: &ReleaseSecretMetadata, domain: &str) -> LookupResult<bool> {
        self.list_type_names(listed).map(|names| names.iter().any(|name| name.ends_with(domain)))
    }

    /// Returns the kinds and the API groups that occur in the revision `listed`.
    fn list_type_names(&self, listed: &ReleaseSecretMetadata) -> LookupResult<Rc<[String]>> {
        self.type_names.get_or_insert_with(&listed.get_secret_name(listed.revision).as_key(), || {
            self.get_secret_for_search(listed).and_then(|text| self.scan_secret(&text))
        })
    }

    fn scan_secret(&self, secret_json: &[u8]) -> LookupResult<Rc<[String]>> {
        let mut remaining_bytes = self.search_byte_budget.get();
        let result = match Json::parse(secret_json) {
            Some(secret) => Revision::scan_type_names(secret, &mut remaining_bytes),
            None => Err(ReleaseSecretError::Malformed),
        };
        self.search_byte_budget.set(remaining_bytes);
        if let Err(error) = &result {
            self.audit_decode_error(*error);
        }
        match result {
            Ok(names) => LookupResult::Found(names.into()),
            Err(ReleaseSecretError::TooLarge) => LookupResult::Error(LookupError::LimitExceeded),
            // Helm cannot read such a Secret either.
            Err(ReleaseSecretError::Malformed) => LookupResult::Found(Rc::default()),
        }
    }

    /// Gets the latest revision of the release that `listed` belongs to, which the list may not contain yet.
    pub fn get_latest_revision(&self, listed: &ReleaseSecretMetadata) -> LookupResult<Rc<Revision>> {
        let mut latest_number = listed.revision;
        for number in (1..=MAX_UNLISTED_REVISIONS).filter_map(|offset| listed.revision.checked_add(offset)) {
            match self.get_revision(listed, number) {
                LookupResult::Found(_) => latest_number = number,
                LookupResult::NotFound(NotFoundReason::Object) => break,
                failure => return failure,
            }
        }
        self.get_revision(listed, latest_number)
    }

    /// Gets the revision that an upgrade to `target` starts from: the last deployed one, or else the previous one.
    pub fn get_base_revision(&self, target: &ReleaseSecretMetadata) -> LookupResult<Rc<Revision>> {
        if target.revision <= 1 {
            return LookupResult::NotFound(NotFoundReason::Object);
        }
        let previous = self.get_revision(target, target.revision - 1);
        if matches!(&previous, LookupResult::Found(previous) if previous.metadata.is_deployed()) {
            return previous;
        }
        let list = match self.get_list() {
            LookupResult::Found(list) => list,
            LookupResult::Error(error) if !error.is_permission_denied() => return LookupResult::Error(error),
            _ => return previous,
        };
        let last_deployed = list.list_by_name(&target.release_name).iter().rfind(|listed| {
            listed.is_same_release(target) && listed.is_deployed() && listed.revision < target.revision
        });
        match last_deployed {
            Some(base) => self.get_revision(target, base.revision),
            None => previous,
        }
    }

    /// Returns the number of the revision to which a rollback must go to cancel the uninstall of `uninstalling`. That is
    /// an earlier one if `uninstalling` had failed.
    pub fn find_rollback_revision(&self, uninstalling: &ReleaseSecretMetadata) -> u64 {
        if uninstalling.revision <= 1 {
            return uninstalling.revision;
        }
        // Only a successful run or a rollback supersedes its predecessor, and both have a manifest that has worked.
        let previous = self.lookups.get_object("v1", &uninstalling.get_secret_name(uninstalling.revision - 1), &[]);
        let previous =
            previous.into_option().and_then(|found| ReleaseSecretMetadata::from_secret(found.to_object().json));
        if previous.is_some_and(|previous| previous.status == "superseded") {
            return uninstalling.revision;
        }
        match self.get_base_revision(uninstalling) {
            LookupResult::Found(base) if base.metadata.is_deployed() => base.metadata.revision,
            _ => uninstalling.revision,
        }
    }

    /// Returns the labels of the latest listed revision of each release whose name is `name`.
    pub fn list_latest_by_name(&self, name: &str) -> LookupResult<Vec<ReleaseSecretMetadata>> {
        self.get_list().map(|list| filter_latest_revisions(list.list_by_name(name)).cloned().collect())
    }

    /// Gets the latest revision of the release `id`, unless it is uninstalled. Flux may store the release Secrets in
    /// any namespace; `driver_namespace` is that of the release's HelmRelease, if it has one.
    pub fn find_installed_release(&self, id: &ReleaseId, driver_namespace: Option<&str>) -> LookupResult<Rc<Revision>> {
        if let Some(listed) = self.find_in_progress(id, driver_namespace)
            && self.is_latest(listed)
            && let LookupResult::Found(latest) = self.get_revision(listed, listed.revision)
            && latest.metadata.get_action().is_some()
            && latest.get_release_id() == Some(id)
        {
            return LookupResult::Found(latest);
        }
        self.list_latest_by_name(&id.name).and_then(|same_name| {
            let (mut preferred, others): (Vec<ReleaseSecretMetadata>, Vec<_>) =
                same_name.into_iter().partition(|listed| is_likely_storage(listed, id, driver_namespace));
            // The list may not contain a first install yet.
            if preferred.is_empty() {
                preferred.push(ReleaseSecretMetadata {
                    release_name: id.name.clone(),
                    namespace: id.namespace.clone(),
                    revision: 1,
                    ..ReleaseSecretMetadata::default()
                });
            }
            let is_truncated = driver_namespace.is_some() && others.len() > limits::MAX_SAME_NAME_CANDIDATES;
            let mut fallback = if is_truncated {
                LookupResult::Error(LookupError::LimitExceeded)
            } else {
                LookupResult::NotFound(NotFoundReason::Object)
            };
            for listed in preferred.iter().chain(others.iter().take(limits::MAX_SAME_NAME_CANDIDATES)) {
                match self.get_latest_revision(listed) {
                    LookupResult::Found(latest) if latest.metadata.status == "uninstalled" => {}
                    LookupResult::Found(latest)
                        if latest.get_release_id().is_none_or(|decoded_id| decoded_id == id) =>
                    {
                        return LookupResult::Found(latest);
                    }
                    LookupResult::Error(error) => fallback = LookupResult::Error(error),
                    LookupResult::Found(_) | LookupResult::NotFound(_) => {}
                }
            }
            fallback
        })
    }

    /// Returns whether the release whose latest revision is `latest` lists `object`, in its last deployed revision or
    /// a newer one. Returns `None` if that cannot be determined.
    pub fn release_lists_object(&self, latest: &Revision, object: &ObjectName) -> Option<bool> {
        let mut is_listed = latest.contains_object(object);
        if is_listed == Some(true) || latest.metadata.is_deployed() {
            return is_listed;
        }
        let base_number = match self.get_base_revision(&latest.metadata) {
            LookupResult::Found(base) => base.metadata.revision,
            LookupResult::NotFound(_) => return is_listed,
            LookupResult::Error(_) => return None,
        };
        // A rollback deletes objects of the failed revision that precedes it.
        for number in [base_number, latest.metadata.revision.saturating_sub(1)] {
            match self.get_revision(&latest.metadata, number) {
                LookupResult::Found(earlier) if earlier.contains_object(object) == Some(true) => return Some(true),
                LookupResult::Found(earlier) => is_listed = is_listed.and(earlier.contains_object(object)),
                LookupResult::NotFound(_) => {}
                LookupResult::Error(_) => is_listed = None,
            }
        }
        is_listed
    }
}

/// Returns whether the Secret `listed` is in the namespace of the release `id`, or in that of its HelmRelease.
fn is_likely_storage(listed: &ReleaseSecretMetadata, id: &ReleaseId, driver_namespace: Option<&str>) -> bool {
    listed.namespace == id.namespace || Some(&*listed.namespace) == driver_namespace
}

/// Returns the latest revision of each release in `sorted_labels`.
pub fn filter_latest_revisions(
    sorted_labels: &[ReleaseSecretMetadata],
) -> impl Iterator<Item = &ReleaseSecretMetadata> {
    sorted_labels.chunk_by(ReleaseSecretMetadata::is_same_release).filter_map(<[ReleaseSecretMetadata]>::last)
}
