//! The kind, scope and versions that a CustomResourceDefinition (CRD) defines.

use std::borrow::Cow;

use super::cluster::ListQuery;
use super::kubernetes::split_api_version;
use super::name::ObjectName;
use super::object::Object;
use crate::util::json::Json;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crd {
    pub group: String,
    pub kind: String,
    pub plural: String,
    pub short_names: Vec<String>,
    pub namespaced: bool,
    pub served_versions: Vec<String>,
    /// The version at which objects are written to etcd.
    pub storage_version: String,
    /// `None` if the API server converts between versions by itself.
    pub(crate) conversion_webhook: Option<ConversionWebhook>,
    /// Whether the `Established` condition is true, so that the API server serves the kind.
    pub established: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ConversionWebhook {
    /// `None` for a webhook that is called by URL.
    pub service: Option<ObjectName>,
    /// The versions at which etcd may still have objects.
    stored_versions: Vec<String>,
}

impl ConversionWebhook {
    fn from_crd(crd: Json<'_>) -> Option<Self> {
        let conversion = crd.get_at(&["spec", "conversion"])?;
        if conversion.get_text_at(&["strategy"])? != "Webhook" {
            return None;
        }
        let get_field = |key: &str| conversion.get_text_at(&["webhook", "clientConfig", "service", key]);
        let service = get_field("namespace").zip(get_field("name"));
        let stored_versions = crd.get_items_at(&["status", "storedVersions"]).filter_map(Json::as_text);
        Some(ConversionWebhook {
            service: service.map(|(namespace, name)| ObjectName::new("v1", "Service", &namespace, &name)),
            stored_versions: stored_versions.map(Cow::into_owned).collect(),
        })
    }
}

impl Crd {
    /// The kind of a CRD itself, as `Kind.group`.
    pub const KIND: &str = "CustomResourceDefinition.apiextensions.k8s.io";

    /// The query for all CRDs, with the fields that [`Crd::from_json`] needs and without their schemas.
    pub(crate) const LIST_QUERY: ListQuery<'static> = ListQuery {
        api_version: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        label_selector: None,
        field_selector: None,
        crd_selector: None,
        fields: &[
            "spec.conversion.strategy",
            "spec.conversion.webhook.clientConfig.service",
            "spec.group",
            "spec.names",
            "spec.scope",
            "spec.versions.name",
            "spec.versions.served",
            "spec.versions.storage",
            "status.conditions.type",
            "status.conditions.status",
            "status.storedVersions",
        ],
    };

    /// Returns `None` unless `object` is a CRD.
    pub fn from_object(object: &Object<'_>) -> Option<Self> {
        if object.has_kind(Self::KIND) { Self::from_json(object.json) } else { None }
    }

    pub(crate) fn from_json(crd: Json<'_>) -> Option<Self> {
        let spec = crd.get("spec")?;
        let get_text = |json: Json<'_>, path: &[&str]| json.get_text_at(path).map(Cow::into_owned);
        let has_value = |json: Json<'_>, key: &str, value: &str| json.get_text_at(&[key]).as_deref() == Some(value);
        let served = spec.get_items_at(&["versions"]).filter(|version| has_value(*version, "served", "true"));
        let storage = spec.get_items_at(&["versions"]).find(|version| has_value(*version, "storage", "true"));
        let names = spec.get("names")?;
        Some(Crd {
            group: get_text(spec, &["group"])?,
            kind: get_text(names, &["kind"])?,
            plural: get_text(names, &["plural"]).unwrap_or_default(),
            short_names: names.get_items_at(&["shortNames"]).filter_map(|name| get_text(name, &[])).collect(),
            namespaced: !has_value(spec, "scope", "Cluster"),
            served_versions: served.filter_map(|version| get_text(version, &["name"])).collect(),
            storage_version: storage.and_then(|version| get_text(version, &["name"])).unwrap_or_default(),
            conversion_webhook: ConversionWebhook::from_crd(crd),
            established: crd
                .get_items_at(&["status", "conditions"])
                .any(|condition| has_value(condition, "type", "Established") && has_value(condition, "status", "True")),
        })
    }

    /// Returns the `apiVersion` at which to read its objects: the storage version, which needs no conversion, or
    /// else the first served version.
    pub fn get_api_version(&self) -> String {
        let storage_version = self.served_versions.iter().find(|version| **version == self.storage_version);
        let version = storage_version.or(self.served_versions.first());
        [self.group.as_str(), "/", version.map_or("", String::as_str)].concat()
    }

    /// Returns the webhook that the API server may call to list the objects at `version`.
    pub(crate) fn get_conversion_webhook(&self, version: &str) -> Option<&ConversionWebhook> {
        let webhook = self.conversion_webhook.as_ref()?;
        let has_other_versions = webhook.stored_versions.iter().any(|stored| stored != version);
        (version != self.storage_version || has_other_versions).then_some(webhook)
    }

    pub fn defines_kind(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    pub fn serves_kind(&self, api_version: &str, kind: &str) -> bool {
        let (group, version) = split_api_version(api_version);
        self.defines_kind(group, kind) && self.served_versions.iter().any(|served| served == version)
    }
}
