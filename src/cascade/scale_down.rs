//! An update of a StatefulSet with `whenScaled: Delete` that removes ordinals. Its controller deletes their PVCs.

use crate::model::cluster::ListQuery;
use crate::model::object::Object;
use crate::util::json::Json;

const WHEN_SCALED_PATH: &[&str] = &["spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"];
const WHEN_DELETED_PATH: &[&str] = &["spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"];

/// The ordinals of a StatefulSet before and after an update that deletes PVCs.
#[derive(Clone, Copy)]
pub struct ScaleDown {
    old: Ordinals,
    new: Ordinals,
}

/// The ordinals of a StatefulSet's Pods.
#[derive(Clone, Copy)]
struct Ordinals {
    start: u64,
    count: u64,
}

impl Ordinals {
    /// Kubernetes' defaults.
    const DEFAULT: Ordinals = Ordinals { start: 0, count: 1 };

    /// Reads a StatefulSet. An omitted field takes its value from `defaults`.
    fn from_stateful_set(stateful_set: Json<'_>, defaults: Ordinals) -> Self {
        let start = read_integer(stateful_set, &["spec", "ordinals", "start"]).unwrap_or(defaults.start);
        Ordinals { start, count: read_replica_count(stateful_set).unwrap_or(defaults.count) }
    }

    fn get_end(self) -> u64 {
        self.start.saturating_add(self.count)
    }

    fn contains(self, ordinal: u64) -> bool {
        (self.start..self.get_end()).contains(&ordinal)
    }
}

impl ScaleDown {
    /// The qualified kind of a StatefulSet.
    pub const STATEFUL_SET_KIND: &str = "StatefulSet.apps";
    /// The qualified kind in a request for the `scale` subresource.
    pub const SCALE_KIND: &str = "Scale.autoscaling";
    /// The list query for StatefulSets, with the fields that determine which PVCs a scale-down deletes.
    pub const STATEFUL_SETS: ListQuery<'static> = ListQuery::from_kind(
        "apps/v1",
        "StatefulSet",
        &[
            "spec.ordinals",
            "spec.persistentVolumeClaimRetentionPolicy",
            "spec.replicas",
            "spec.volumeClaimTemplates.metadata.name",
        ],
    );

    /// Returns `None` unless `stored` is a StatefulSet that loses PVCs when it is replaced by `updated`.
    pub fn from_update(stored: &Object<'_>, updated: Json<'_>) -> Option<Self> {
        Self::new(stored, updated, |_| Ordinals::from_stateful_set(updated, Ordinals::DEFAULT))
    }

    /// Like `from_update`, for a `manifest` that Helm merges into `stored`. An omitted field may keep its value.
    pub fn from_manifest(stored: &Object<'_>, manifest: Json<'_>) -> Option<Self> {
        Self::new(stored, manifest, |old| Ordinals::from_stateful_set(manifest, old))
    }

    /// Like `from_update`, for an update of the `scale` subresource, which omits `replicas: 0`.
    pub fn from_scale(stored: &Object<'_>, scale: Json<'_>) -> Option<Self> {
        Self::new(stored, stored.json, |old| Ordinals { count: read_replica_count(scale).unwrap_or(0), ..old })
    }

    /// `updated` has the retention policy that applies after the update. `get_new_ordinals` receives the old ordinals.
    fn new(
        stored: &Object<'_>,
        updated: Json<'_>,
        get_new_ordinals: impl FnOnce(Ordinals) -> Ordinals,
    ) -> Option<Self> {
        if !stored.has_kind(Self::STATEFUL_SET_KIND) || !Self::deletes_pvcs_when_scaled(updated) {
            return None;
        }
        let old = Ordinals::from_stateful_set(stored.json, Ordinals::DEFAULT);
        let new = get_new_ordinals(old);
        let removes_ordinals = old.count > 0 && (new.start > old.start || new.get_end() < old.get_end());
        removes_ordinals.then_some(ScaleDown { old, new })
    }

    /// Returns the number of replicas after the update.
    pub fn get_replica_count(&self) -> u64 {
        self.new.count
    }

    /// Returns whether the update changes `spec.ordinals.start`.
    pub fn changes_start_ordinal(&self) -> bool {
        self.old.start != self.new.start
    }

    /// Returns whether `stateful_set` has the PVC retention policy `whenScaled: Delete`.
    pub fn deletes_pvcs_when_scaled(stateful_set: Json<'_>) -> bool {
        stateful_set.get_text_at(WHEN_SCALED_PATH).is_some_and(|policy| policy == "Delete")
    }

    /// Returns whether `stateful_set` has the PVC retention policy `whenDeleted: Retain`.
    pub(crate) fn retains_pvcs_when_deleted(stateful_set: Json<'_>) -> bool {
        stateful_set.get_text_at(WHEN_DELETED_PATH).is_some_and(|policy| policy == "Retain")
    }

    /// Returns whether the scale-down deletes the PVC `pvc_name`. PVCs are named `TEMPLATE-STATEFULSET-ORDINAL`.
    pub(crate) fn deletes_pvc(&self, stateful_set: &Object<'_>, pvc_name: &str) -> bool {
        let parse_ordinal = |template: Json<'_>| {
            let prefix = [&*template.get_text_at(&["metadata", "name"])?, "-", &stateful_set.name, "-"].concat();
            pvc_name.strip_prefix(&prefix)?.parse::<u64>().ok()
        };
        let mut ordinals = stateful_set.json.get_items_at(&["spec", "volumeClaimTemplates"]).filter_map(parse_ordinal);
        ordinals.any(|ordinal| self.old.contains(ordinal) && !self.new.contains(ordinal))
    }
}

/// Returns `spec.replicas` of `object`, which is a StatefulSet or a Scale.
pub fn read_replica_count(object: Json<'_>) -> Option<u64> {
    read_integer(object, &["spec", "replicas"])
}

fn read_integer(json: Json<'_>, path: &[&str]) -> Option<u64> {
    json.get_text_at(path)?.parse().ok()
}
