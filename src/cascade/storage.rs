//! The cluster-scoped object that stores the data of a data kind, such as the PersistentVolume of a PVC.

use crate::definitions::{DataKind, StorageDefinition};
use crate::expr::{ObjectView, render_template};
use crate::model::name::ObjectName;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::resolver::OwnerResolver;

/// Returns the name of the storage object of `object`, or `None` if the template `storage.name` has no value.
pub(crate) fn get_storage_name(storage: &StorageDefinition<'_>, object: &Object<'_>) -> Option<ObjectName> {
    let name = render_template(storage.name, ObjectView::new(object).scope())?;
    Some(ObjectName::new(storage.resource.api_version, storage.resource.kind, "", &name))
}

fn find_storage(
    storage: &StorageDefinition<'_>,
    object: &Object<'_>,
    resolver: &OwnerResolver<'_>,
) -> Option<ObjectSnapshot> {
    let query = storage.build_list_query();
    resolver.lookups.find_object(query.api_version, &get_storage_name(storage, object)?, query.fields).into_option()
}

/// Returns whether a lookup shows that the data of `object` outlives its deletion.
pub(crate) fn is_retained(kind: &DataKind<'_>, object: &Object<'_>, resolver: &OwnerResolver<'_>) -> bool {
    let Some(storage) = &kind.storage else { return false };
    find_storage(storage, object, resolver)
        .is_some_and(|found| ObjectView::new(&found.to_object()).satisfies(Some(storage.retained)))
}

/// Returns the age of the data in seconds: that of `object`, or of its storage if that is older and has been used
/// since its creation. A PVC that is recreated, as for a rename, binds to the existing volume.
pub fn get_data_age(object: &Object<'_>, resolver: &OwnerResolver<'_>) -> Option<i64> {
    get_age_with_storage(object, resolver, |storage, condition| ObjectView::new(storage).satisfies(Some(condition)))
}

/// Returns the highest age that the data may have, by assuming that its storage has been used since its creation.
pub(crate) fn get_max_data_age(object: &Object<'_>, resolver: &OwnerResolver<'_>) -> Option<i64> {
    get_age_with_storage(object, resolver, |_, _| true)
}

/// Returns the age of `object` in seconds, or that of its storage object if that is greater and `is_used` returns true
/// for the storage object and the condition `usedSinceCreation`.
fn get_age_with_storage(
    object: &Object<'_>,
    resolver: &OwnerResolver<'_>,
    is_used: fn(&Object<'_>, &str) -> bool,
) -> Option<i64> {
    let object_age = object.get_age_seconds(resolver.now())?;
    if let Some(storage) = resolver.settings.find_data_kind_of(object).and_then(|kind| kind.storage)
        && let Some(condition) = storage.used_since_creation
        && let Some(found) = find_storage(&storage, object, resolver)
        && is_used(&found.to_object(), condition)
    {
        return found.to_object().get_age_seconds(resolver.now()).max(Some(object_age));
    }
    Some(object_age)
}
