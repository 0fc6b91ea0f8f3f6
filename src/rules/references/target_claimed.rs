//! Fires when a second resource is set to write a Secret that another one writes already.
//!
//! Needs lookups: yes.
//!
//! Two Certificates, ExternalSecrets or SealedSecrets with the same target Secret overwrite each other, or the second never
//! becomes ready. An ExternalSecret with `creationPolicy` `Merge` or `None` does not count. You can
//! [add kinds](settings.md#targets).
//!
//! Example: second-externalsecret-names-taken-secret
//!
//! **Remediation.** Give it a separate Secret, or delete the other resource.

use crate::changeset::object_change::ObjectChange;
use crate::definitions::TargetKind;
use crate::diagnostics::diagnostic::{Diagnostic, Facts, Violation};
use crate::diagnostics::explanation::Explanation;
use crate::domain::requirements::{KindRead, MatchPredicate, Operation, WriteSelector};
use crate::domain::{EvaluationMode, MarkerKey};
use crate::expr::{FieldMasks, ObjectView, list_condition_paths};
use crate::impact::Impact;
use crate::model::cluster::ListQuery;
use crate::model::kubernetes::join_api_version;
use crate::model::object::Object;
use crate::model::snapshot::ObjectSnapshot;
use crate::ownership::placement::evaluate_choices;
use crate::settings::Settings;
use crate::util::cache::intern_names;
use crate::util::text::{format_name_list, sanitize_text};

pub fn check<'a>(change: &ObjectChange<'a>, _: &Impact<'_, 'a>) -> Option<Violation<'a>> {
    let new = change.new?;
    if change.mode != EvaluationMode::Write {
        return None;
    }
    let definition = change.settings.list_target_kinds().find(|definition| new.has_kind(definition.kind))?;
    let secret = get_target_secret(definition, new)?;
    if change.old.is_some_and(|old| get_target_secret(definition, old).as_ref() == Some(&secret)) {
        return None;
    }
    let mut other_resources = Vec::new();
    for definition in change.settings.list_target_kinds() {
        other_resources.extend(find_resources_with_target(change, definition, &secret));
    }
    if other_resources.is_empty() {
        return None;
    }
    Some(Violation::new(SharedTarget { secret, other_resources }))
}

/// Returns the names of the other resources of the kind `definition` that write `secret` in the object's namespace.
fn find_resources_with_target(change: &ObjectChange<'_>, definition: &TargetKind<'_>, secret: &str) -> Vec<String> {
    let mut queries = build_list_queries(definition).into_iter();
    let first_result =
        queries.find_map(|query| Some((query.fields, change.lookups.list_objects(&query).into_option()?)));
    let Some((fields, resources)) = first_result else { return Vec::new() };
    let writes_secret = |resource: &ObjectSnapshot| {
        let object = resource.to_object();
        !object.is_terminating && get_target_secret(definition, &object).as_deref() == Some(secret)
    };
    let own_name = change.get_name();
    let mut names = Vec::new();
    for resource in resources.iter() {
        if resource.name().namespace != own_name.namespace || *resource.name() == own_name || !writes_secret(resource) {
            continue;
        }
        // The list may be stale, so a get confirms the match.
        if let Some(current) = change.lookups.get_object(resource.api_version(), resource.name(), fields).into_option()
            && writes_secret(&current)
        {
            names.push(current.name().to_string());
        }
    }
    names
}

/// Returns the name of the Secret that `resource` writes, or `None` if the condition `definition.unless` is true.
fn get_target_secret(definition: &TargetKind<'_>, resource: &Object<'_>) -> Option<String> {
    let view = ObjectView::new(resource);
    let secret = evaluate_choices(definition.secret, view.scope())?;
    if view.satisfies(definition.unless) { None } else { Some(secret.value) }
}

/// Returns one list query for each version of the kind `definition`.
fn build_list_queries<'s>(definition: &TargetKind<'s>) -> Vec<ListQuery<'s>> {
    let mut masks = FieldMasks::default();
    masks.add_condition(definition.unless, None);
    for choice in definition.secret {
        masks.add_template(Some(choice.template), None);
        masks.add_condition(choice.when, None);
    }
    let fields = masks.finish();
    let (kind, group) = definition.kind.split_once('.').unwrap_or((definition.kind, ""));
    let api_versions =
        intern_names(definition.versions.iter().map(|version| join_api_version(group, version)).collect());
    api_versions.iter().map(|api_version| ListQuery::from_kind(api_version, kind, fields)).collect()
}

struct SharedTarget {
    secret: String,
    other_resources: Vec<String>,
}

impl Facts for SharedTarget {
    fn explain(&self, diagnostic: &Diagnostic) -> Explanation {
        const ADVICE: &str = "To resolve the conflict, give it a separate Secret, or delete the other resource";
        let summary = format!(
            "{} names Secret {}, which {} already writes",
            diagnostic.object(),
            sanitize_text(&self.secret),
            format_name_list(self.other_resources.iter(), 2)
        );
        let detail = format!("{summary}. They would overwrite each other, or one would never become ready.");
        Explanation::new(summary, detail).with_hint(ADVICE).with_advice(ADVICE)
    }
}

pub fn list_writes<'s>(settings: &Settings<'s>) -> Vec<WriteSelector<'s>> {
    let mut writes = Vec::new();
    for definition in settings.list_target_kinds() {
        let paths = definition.unless.and_then(|unless| list_condition_paths(unless).ok()).unwrap_or_default();
        for key in paths.iter().filter_map(MarkerKey::from_path) {
            writes.push(
                WriteSelector::new(Operation::Update, [MatchPredicate::MarkerChanges(key)]).with_kind(definition.kind),
            );
        }
        writes.push(
            WriteSelector::new(Operation::Update, [MatchPredicate::FieldChanges("spec")]).with_kind(definition.kind),
        );
        writes.push(WriteSelector::new(Operation::Create, []).with_kind(definition.kind));
    }
    writes
}

pub fn list_reads<'s>(settings: &Settings<'s>) -> Vec<KindRead<'s>> {
    settings.list_target_kinds().flat_map(build_list_queries).map(KindRead::list).collect()
}
