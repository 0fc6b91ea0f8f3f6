//! What uses a stored object, as `resource-in-use` determines it. The plugin shows this before anybody deletes the object.

use crate::cascade::cascading_kinds::NAMESPACES;
use crate::cascade::index::StatefulObjectIndex;
use crate::cascade::volumes::PERSISTENT_VOLUMES;
use crate::changeset::actor::Actor;
use crate::changeset::object_change::ObjectChange;
use crate::impact::Impact;
use crate::model::object::Object;
use crate::model::request::Requester;
use crate::ownership::resolver::OwnerResolver;
use crate::rules::classify_loss;

/// Returns what uses `object` if it is a Namespace or a PersistentVolume, as in "contains Helm release shop/web".
pub fn describe_usage(object: &Object<'_>, resolver: &OwnerResolver<'_>) -> Option<String> {
    if !object.has_kind(NAMESPACES.kind) && !object.has_kind(PERSISTENT_VOLUMES.kind) {
        return None;
    }
    let requester = Requester::default();
    let change = ObjectChange::from_delete(&requester, object, resolver);
    let actor = Actor::new(&change);
    let index = StatefulObjectIndex::new(resolver);
    Some(Impact::new(&actor, &index, classify_loss).find_direct_usage()?.describe())
}
