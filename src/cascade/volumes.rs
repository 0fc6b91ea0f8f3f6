//! PersistentVolumes, and the PVCs to which they are bound.

use crate::model::cluster::{ListQuery, LookupResult, NotFoundReason};
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::resolver::OwnerResolver;
use crate::tools::PVC_KIND;

/// The list query for PersistentVolumes, with the fields that [`find_bound_pvc`] reads.
pub const PERSISTENT_VOLUMES: ListQuery<'static> =
    ListQuery::from_kind("v1", "PersistentVolume", &["spec.claimRef", "status.phase"]);

/// Returns the name of the PVC to which `volume` is bound, or `None` unless it is a PersistentVolume in the phase `Bound`.
pub fn get_bound_pvc_name(volume: &Object<'_>) -> Option<ObjectName> {
    if !volume.has_kind(PERSISTENT_VOLUMES.kind) || volume.json.get_text_at(&["status", "phase"])? != "Bound" {
        return None;
    }
    let get_field = |key: &str| volume.json.get_text_at(&["spec", "claimRef", key]);
    Some(ObjectName::new("v1", PVC_KIND, &get_field("namespace")?, &get_field("name")?))
}

/// Gets the PVC to which `volume` is bound. One that is terminating, or has replaced that PVC, counts as absent.
pub fn find_bound_pvc(volume: &Object<'_>, resolver: &OwnerResolver<'_>) -> LookupResult<ObjectSnapshot> {
    let Some(name) = get_bound_pvc_name(volume) else { return LookupResult::NotFound(NotFoundReason::Object) };
    let bound_uid = volume.json.get_text_at(&["spec", "claimRef", "uid"]).unwrap_or_default();
    resolver.lookups.get_object("v1", &name, &[]).and_then(|found| {
        let pvc = found.to_object();
        if pvc.is_terminating || !bound_uid.is_empty() && !pvc.uid.is_empty() && pvc.uid != bound_uid {
            return LookupResult::NotFound(NotFoundReason::Object);
        }
        LookupResult::Found(found.clone())
    })
}
