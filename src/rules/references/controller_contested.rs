//! Fires when a Secret that cert-manager or a deploy tool manages gets a controller.
//!
//! Needs lookups: no.
//!
//! cert-manager marks its Secrets with an annotation, and sets an owner reference only if it is configured to. So
//! another operator can make itself the controller, and then both write the Secret. Only updates count, because a copy
//! of the Secret is created with the same annotation. For a Secret of Helm, Flux or Argo CD, the rule fires if the same
//! update also removes keys.
//!
//! Example: cryostat-claims-unreferenced-secret
//!
//! **Remediation.** Make the other operator set `controller: false` in its owner reference, or set no reference.

use super::controller_takeover::find_new_controller;
pub use super::list_reference_changes as list_writes;
use super::{ReferenceSummary, format_removal_command};
use crate::changeset::object_change::ObjectChange;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, OwnerName, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::domain::EvaluationMode;
use crate::domain::requirements::KindRead;
use crate::impact::Impact;
use crate::model::cluster::{GetQuery, LookupResult};
use crate::model::object::OwnerReference;
use crate::ownership::claims::list_claims;
use crate::settings::Settings;
use crate::util::json::Json;
use crate::util::limits;
use crate::util::text::{format_count, sanitize_text};

const CERTIFICATE_ANNOTATION: &str = "cert-manager.io/certificate-name";
const CERTIFICATE: KindRead<'static> = KindRead::get("cert-manager.io/v1", "Certificate", &["spec.secretName"]);

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    let new = change.new.filter(|new| new.has_kind("Secret"))?;
    // A create is accepted, because copies of a Secret inherit the annotation.
    let (stored, controller) = match change.mode {
        EvaluationMode::Stored => (new, new.iter_controller_references().next()?),
        EvaluationMode::Write | EvaluationMode::ReleaseSecret => (change.old?, find_new_controller(change.old?, new)?),
    };
    let Some(certificate_name) = stored.annotations.get(CERTIFICATE_ANNOTATION) else {
        return check_removed_keys(change, controller);
    };
    if controller.has_kind("Certificate.cert-manager.io")
        || (change.mode == EvaluationMode::Stored && is_copied_secret(change, &certificate_name))
    {
        return None;
    }
    let certificate = [&new.namespace, "/", &certificate_name].concat();
    Some(Violation::new(CertificateConflict { certificate, controller: controller.into() }))
}

/// Returns a violation if the update gives a tool's Secret its first controller, `controller`, and removes data keys.
fn check_removed_keys<'a>(change: &ObjectChange<'a>, controller: &OwnerReference<'_>) -> Option<Violation<'a>> {
    let (old, new) = change.as_update()?;
    if old.iter_controller_references().next().is_some() {
        return None;
    }
    // The claims of `change` may count as copies because of the controller's own labels and annotations.
    let claim = list_claims(old, change.settings).into_iter().next()?;
    let new_data = new.json.get("data").unwrap_or_default();
    let old_entries = old.json.get("data")?.entries().take(limits::MAX_ENTRIES);
    let removed_count = old_entries.filter(|(key, _)| new_data.get(key).is_none()).count();
    if removed_count == 0 {
        return None;
    }
    let facts = KeysRemoved { owner: (&claim).into(), controller: controller.into(), removed_count };
    Some(Violation::new(facts).with_required_claim(&claim))
}

struct KeysRemoved {
    owner: OwnerName,
    controller: ReferenceSummary,
    removed_count: usize,
}

impl Facts for KeysRemoved {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        const ADVICE: &str =
            "To keep the keys, make the controller merge into the Secret, or give it a separate Secret";
        let KeysRemoved { owner, controller, removed_count } = self;
        let summary = format!(
            "{} of {owner} gets the controller {controller} and loses {}",
            diagnostic.object(),
            format_count(*removed_count, "key")
        );
        let detail = format!("{summary}. The two would overwrite each other.");
        Explanation::new(summary, detail).with_hint(ADVICE).with_advice(ADVICE)
    }
}

/// Returns whether a lookup shows that the Certificate `name` does not exist or writes another Secret.
fn is_copied_secret(change: &ObjectChange<'_>, name: &str) -> bool {
    let namespace = Some(&*change.object.namespace);
    let KindRead { api_version, kind, fields, .. } = CERTIFICATE;
    match change.lookups.get_text(&GetQuery { api_version, kind, namespace, name, fields }) {
        LookupResult::Found(text) => {
            let secret = Json::parse(&text).and_then(|certificate| certificate.get_text_at(&["spec", "secretName"]));
            secret.is_some_and(|secret| secret != change.object.name)
        }
        LookupResult::NotFound(_) => true,
        LookupResult::Error(_) => false,
    }
}

struct CertificateConflict {
    certificate: String,
    controller: ReferenceSummary,
}

impl Facts for CertificateConflict {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        let object = diagnostic.object();
        let certificate = sanitize_text(&self.certificate);
        let controller = &self.controller;
        Explanation::new(
            format!("{object} is managed by cert-manager and controlled by {controller}"),
            format!("{object} is managed by cert-manager:{certificate}, and has {controller} as its controller. Both would write it, and the Certificate could not become its owner."),
        )
        .with_hint("To resolve the conflict, set controller: false in the owner reference, or remove it")
        .with_advice("To resolve the conflict, make the controller set controller: false, or no owner reference")
        .with_suggestion("To remove the reference", format_removal_command(diagnostic, controller))
    }
}

pub fn list_reads<'s>(_: &Settings<'s>) -> Vec<KindRead<'s>> {
    vec![CERTIFICATE]
}
