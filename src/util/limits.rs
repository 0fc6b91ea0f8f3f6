//! Limits on the work that one request can cause. A create or an update that exceeds a limit is accepted with an audit
//! annotation. For a delete, exceeding a limit is a lookup error.

/// The maximum number of labels, annotations or owner references of one object, and of entries in one compared list.
pub const MAX_ENTRIES: usize = 20_000;

/// The maximum nesting depth of a frozen value. Kubewarden forwards no request that is nested deeper.
pub const MAX_NESTING_DEPTH: usize = 128;

/// The maximum number of gets that reach the API server, because the evaluation timeout may be as short as one second.
/// Lists do not count: the host serves them, and there is at most one for each granted kind.
pub const MAX_LOOKUPS: usize = 120;

/// The size of linear memory up to which lookup responses are accepted. Kubewarden limits it to 256 MiB, and the rest
/// is for release Secrets and the delete plan.
pub const MAX_LOOKUP_MEMORY_BYTES: usize = 192 << 20;

/// The maximum number of failed lookups that are retried, once each.
pub const MAX_RETRIES: usize = 2;

/// The number of objects of one kind that are fetched individually. For more, the kind is listed.
pub const MAX_GETS_BEFORE_LIST: usize = 2;

/// The number of objects of one kind that are found by a text search of all inventories. For more, the inventories are
/// indexed.
pub const MAX_SEARCHES_BEFORE_INDEX: usize = 8;

/// The maximum number of times that a list is repeated while it lacks an object that a get has returned. Each attempt
/// costs a round trip to the API server.
pub const MAX_STALE_LIST_RETRIES: usize = 10;

/// The maximum number of objects of a release Secret that are fetched individually. The rest of [`MAX_LOOKUPS`] is reserved
/// for their owners.
pub const MAX_RELEASE_OBJECT_GETS: usize = 100;

/// The maximum number of stateful objects of a release whose age is looked up to exempt its deletes from the check of
/// the entire uninstall.
pub const MAX_AGE_CHECKED_OBJECTS: usize = 8;

/// The number of objects above which an uninstall is evaluated from the host's cache. Helm sends all deletes of one kind
/// at once, and with a few gets for each, the last of so many would time out.
pub const MAX_UNCACHED_UNINSTALL_OBJECTS: usize = 200;

/// The number of seconds after its start for which such an uninstall is assumed to be running.
pub const UNINSTALL_BURST_SECONDS: i64 = 120;

/// The number of hooks of a release Secret that are fetched individually. For more, their kinds are listed.
pub const MAX_RELEASE_HOOK_GETS: usize = 10;

/// The maximum number of releases with an operation known to be in progress whose Secrets are read for one delete.
pub const MAX_ACTIVE_RELEASES: usize = 30;

/// The maximum number of release Secret lookups for one delete, for releases that may have been stuck for days.
pub const MAX_STUCK_RELEASE_LOOKUPS: usize = 6;

/// A release whose Secret has not changed for this many seconds counts as stuck, not as in progress.
pub const HELM_OPERATION_TIMEOUT_SECONDS: i64 = 3600;

/// The maximum number of releases with the same name in other namespaces whose Secrets are read to resolve a claim.
pub const MAX_SAME_NAME_CANDIDATES: usize = 10;

/// The maximum number of steps from an object up through the tools that deploy it. Owner references are followed to
/// any depth.
pub const MAX_OWNER_CHAIN_DEPTH: usize = 8;

/// The maximum number of owners that are counted for one `shared-delete` diagnostic.
pub const MAX_COUNTED_OWNERS: usize = 10;

/// The number of objects counted for one denial at which the search ends.
pub const MAX_COUNTED_OBJECTS: usize = 1000;

/// The maximum number of lookups for the creators of the unclaimed objects of one CRD or Namespace.
pub const MAX_UNCLAIMED_OBJECT_LOOKUPS: usize = 40;

/// The maximum number of release Secrets that are searched for the objects to which a delete cascades. They are not
/// cached, and do not count toward [`MAX_LOOKUPS`].
pub const MAX_SEARCHED_RELEASE_SECRETS: usize = 600;

/// The maximum number of release Secrets that are still searched once a denial is certain, to report more owners.
pub const MAX_SEARCHED_SECRETS_AFTER_DENIAL: usize = 10;

/// The maximum number of release Secrets that are selected heuristically, before all are searched, to find the owner
/// of a stateful object whose labels and annotations cannot be read.
pub const MAX_HEURISTIC_RELEASES: usize = 4;

/// The maximum number of a PVC's newest VolumeSnapshots that are examined for one that outlives its delete.
pub const MAX_BACKUP_CANDIDATES: usize = 10;

/// The maximum number of CRDs and Namespaces whose objects are still listed once a denial is certain.
pub const MAX_SCANNED_CONTAINERS_AFTER_DENIAL: usize = 10;

/// The maximum total decompressed size of all searched release Secrets.
pub const MAX_SEARCHED_BYTES: usize = 256 << 20;

/// The maximum decompressed size of one release Secret.
pub const MAX_RELEASE_SECRET_BYTES: usize = 16 << 20;

/// The maximum total decompressed size of the release Secrets that one request reads outside a search.
pub const MAX_TOTAL_RELEASE_SECRET_BYTES: usize = 2 * MAX_RELEASE_SECRET_BYTES;

/// The maximum size of the YAML that is parsed for one manifest. The bodies of block-style documents are skipped and do
/// not count.
pub const MAX_MANIFEST_YAML_BYTES: usize = 2 << 20;

/// The maximum size of the YAML that is parsed for one document. The parser can allocate a hundred times that size.
pub const MAX_DOCUMENT_YAML_BYTES: usize = 256 << 10;

/// The number of objects that are found by a text search of one manifest. For more, the entire manifest is parsed.
pub const MAX_PARTIAL_MANIFEST_PARSES: usize = MAX_AGE_CHECKED_OBJECTS + 1;

/// The maximum total number of labels and annotations of the objects of one manifest.
pub const MAX_MANIFEST_METADATA_ENTRIES: usize = 100_000;

/// The maximum number of string comparisons between the old and the new rules of one ClusterRole.
pub const MAX_RBAC_COMPARISONS: usize = 1_000_000;
