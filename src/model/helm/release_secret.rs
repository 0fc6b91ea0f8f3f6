//! Decodes a release Secret, whose payload is JSON that is gzipped and then base64-encoded twice.
//!
//! The payload contains the release's values. The policy reads its names, its manifest and its hooks, and searches the
//! values only for a changed password. No error message quotes it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use miniz_oxide::inflate::decompress_slice_iter_to_slice;

use super::{Manifest, ReleaseId};
use crate::util::json::Json;
use crate::util::limits;
use crate::util::time::parse_time;

/// The release and the manifest in a release Secret.
pub struct ReleaseSecret {
    pub release: ReleaseId,
    /// YAML documents; see [`Manifest`].
    pub manifest: String,
}

/// The details of a revision that only the plugin reads.
pub struct RevisionDetails {
    /// Helm's description of the revision's outcome. It may quote the release's values.
    pub description: Option<String>,
    /// In seconds since 1970, by the clock of the Helm client.
    pub first_deployed: Option<i64>,
    pub chart_name: Option<String>,
    /// The names of the CRDs in the chart's `crds/` directory. A release Secret omits those of subcharts.
    pub crd_names: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReleaseSecretError {
    Malformed,
    TooLarge,
}

impl std::fmt::Display for ReleaseSecretError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            ReleaseSecretError::Malformed => formatter.write_str("the release Secret cannot be decoded"),
            ReleaseSecretError::TooLarge => {
                write!(
                    formatter,
                    "the decompressed release Secret exceeds {} MiB",
                    limits::MAX_RELEASE_SECRET_BYTES >> 20
                )
            }
        }
    }
}

impl std::error::Error for ReleaseSecretError {}

impl ReleaseSecret {
    /// The fields that a lookup must request for decoding.
    pub(crate) const FIELDS: &[&str] = &["data.release"];

    pub fn decode(secret: Json<'_>) -> Result<Self, ReleaseSecretError> {
        let json = decode_payload(secret, &mut { limits::MAX_RELEASE_SECRET_BYTES })?;
        ReleasePayload::parse(&json).map(|contents| contents.secret).ok_or(ReleaseSecretError::Malformed)
    }

    /// Like [`ReleaseSecret::decode`], but also returns the details that only the plugin reads.
    pub(super) fn decode_with_details(secret: Json<'_>) -> Result<(Self, RevisionDetails), ReleaseSecretError> {
        let text = decode_payload(secret, &mut { limits::MAX_RELEASE_SECRET_BYTES })?;
        let contents = ReleasePayload::parse(&text).ok_or(ReleaseSecretError::Malformed)?;
        let json = Json::parse(&text).ok_or(ReleaseSecretError::Malformed)?;
        let mut crd_names = Vec::new();
        for text in json.get_items_at(&["chart", "files"]).filter_map(decode_crd_file) {
            crd_names.extend(Manifest::parse(&text, "").entries.into_iter().map(|entry| entry.name));
        }
        let details = RevisionDetails {
            description: json.get_text_at(&["info", "description"]).map(String::from),
            first_deployed: json.get_text_at(&["info", "first_deployed"]).and_then(|time| parse_time(&time)),
            chart_name: json.get_text_at(&["chart", "metadata", "name"]).map(String::from),
            crd_names,
        };
        Ok((contents.secret, details))
    }

    /// Returns whether `predicate` is true for the text of a scalar among the user's and the chart's values in `secret`.
    /// Returns `None` if they cannot be read.
    pub(crate) fn has_value(secret: Json<'_>, predicate: &dyn Fn(&str) -> bool) -> Option<bool> {
        let text = decode_payload(secret, &mut { limits::MAX_RELEASE_SECRET_BYTES }).ok()?;
        let payload = Json::parse(&text)?;
        let mut pending: Vec<Json<'_>> =
            payload.get("config").into_iter().chain(payload.get_at(&["chart", "values"])).collect();
        while let Some(value) = pending.pop() {
            if value.as_text().is_some_and(|text| predicate(&text)) {
                return Some(true);
            }
            pending.extend(value.entries().map(|(_, member)| member));
            pending.extend(value.items());
        }
        Some(false)
    }

    /// Parses the manifest, and returns it with the release.
    pub fn into_parsed_manifest(self) -> (ReleaseId, Manifest) {
        let manifest = Manifest::parse(&self.manifest, &self.release.namespace);
        (self.release, manifest)
    }
}

/// Returns the text of the chart file `file` if it is in the `crds/` directory.
fn decode_crd_file(file: Json<'_>) -> Option<String> {
    if !file.get_text_at(&["name"])?.starts_with("crds/") {
        return None;
    }
    let bytes = STANDARD.decode(&*file.get_text_at(&["data"])?).ok()?;
    String::from_utf8(bytes).ok()
}

/// All fields of a release Secret's payload that the policy reads.
pub(super) struct ReleasePayload {
    pub secret: ReleaseSecret,
    pub chart: Option<String>,
    pub hooks: Vec<Hook>,
}

pub(super) struct Hook {
    pub events: Vec<String>,
    /// Whether Helm deletes an existing object of the same name before it creates the hook.
    pub deletes_existing: bool,
    pub manifest: String,
}

impl ReleasePayload {
    pub fn parse(json: &[u8]) -> Option<Self> {
        let mut name = None;
        let mut namespace = None;
        let mut manifest = None;
        let mut chart = None;
        let mut hooks = Vec::new();
        for (key, value) in Json::parse(json)?.entries() {
            match &*key {
                "name" => name = value.as_text(),
                "namespace" => namespace = value.as_text(),
                "manifest" => manifest = Some(value.as_str()?),
                "chart" => chart = value.get_text_at(&["metadata", "name"]).map(String::from),
                "hooks" => hooks = value.items().take(limits::MAX_ENTRIES).filter_map(Hook::from_json).collect(),
                _ => {}
            }
        }
        let release = ReleaseId { namespace: namespace?.into_owned(), name: name?.into_owned() };
        let secret = ReleaseSecret { release, manifest: manifest.unwrap_or_default().into_owned() };
        Some(ReleasePayload { secret, chart, hooks })
    }
}

impl Hook {
    fn from_json(hook: Json<'_>) -> Option<Self> {
        let read_strings = |key: &str| -> Vec<String> {
            hook.get_items_at(&[key]).take(16).filter_map(Json::as_text).map(String::from).collect()
        };
        let policies = read_strings("delete_policies");
        Some(Hook {
            events: read_strings("events"),
            deletes_existing: policies.is_empty() || policies.iter().any(|policy| policy == "before-hook-creation"),
            manifest: hook.get_text_at(&["manifest"])?.into_owned(),
        })
    }
}

/// Returns the JSON payload of `secret`, and subtracts its size from `byte_budget`.
pub(super) fn decode_payload(secret: Json<'_>, byte_budget: &mut usize) -> Result<Vec<u8>, ReleaseSecretError> {
    let compressed = decode_base64_layers(secret).ok_or(ReleaseSecretError::Malformed)?;
    decompress(compressed, byte_budget)
}

/// Decodes `data.release`, which both Kubernetes and Helm have base64-encoded.
fn decode_base64_layers(secret: Json<'_>) -> Option<Vec<u8>> {
    let helm_encoded = STANDARD.decode(secret.get_at(&["data", "release"])?.as_str()?.as_bytes()).ok()?;
    STANDARD.decode(helm_encoded).ok()
}

/// Decompresses `data`, and subtracts the output size from `byte_budget`. The size is read from the gzip trailer, so a
/// decompression bomb is rejected before it is decompressed, and the output is allocated once.
fn decompress(data: Vec<u8>, byte_budget: &mut usize) -> Result<Vec<u8>, ReleaseSecretError> {
    // Helm also accepts an uncompressed payload.
    if !data.starts_with(&[0x1f, 0x8b, 0x08]) {
        *byte_budget = byte_budget.checked_sub(data.len()).ok_or(ReleaseSecretError::TooLarge)?;
        return Ok(data);
    }
    let size = u32::from_le_bytes(*data.last_chunk().ok_or(ReleaseSecretError::Malformed)?) as usize;
    if size > limits::MAX_RELEASE_SECRET_BYTES {
        return Err(ReleaseSecretError::TooLarge);
    }
    *byte_budget = byte_budget.checked_sub(size).ok_or(ReleaseSecretError::TooLarge)?;
    let deflated = skip_gzip_header(&data).ok_or(ReleaseSecretError::Malformed)?;
    let mut json = vec![0; size];
    match decompress_slice_iter_to_slice(&mut json, std::iter::once(deflated), false, true) {
        Ok(output_size) if output_size == size => Ok(json),
        _ => Err(ReleaseSecretError::Malformed),
    }
}

/// Returns the bytes of `gzip` after its header, which RFC 1952 defines in section 2.3.
fn skip_gzip_header(gzip: &[u8]) -> Option<&[u8]> {
    let (&[_, _, _, flags, ..], mut rest) = gzip.split_first_chunk::<10>()?;
    let [has_checksum, has_extra, has_name, has_comment] = [2, 4, 8, 16].map(|flag: u8| flags & flag != 0);
    if has_extra {
        let (length, after_length) = rest.split_first_chunk()?;
        rest = after_length.get(usize::from(u16::from_le_bytes(*length))..)?;
    }
    // The name and the comment are zero-terminated.
    for is_present in [has_name, has_comment] {
        if is_present {
            rest = rest.get(memchr::memchr(0, rest)? + 1..)?;
        }
    }
    rest.get(if has_checksum { 2 } else { 0 }..)
}
