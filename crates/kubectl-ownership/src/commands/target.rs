//! Resolves the object that the user names on the command line.

use anyhow::{Result, anyhow, bail};
use ownership_guard::kubernetes::find_built_in_kind;
use ownership_guard::text::format_name_list;
use ownership_guard::{LookupResult, ObjectName};

use crate::source::{Kind, Source};

/// An object as kubectl names it. The kind may be a plural or a short name.
pub struct ObjectArgument {
    kind: String,
    pub name: String,
}

impl ObjectArgument {
    /// Parses `first` as `KIND/NAME`, or as the kind if `second` is the name.
    pub fn parse(first: &str, second: Option<&str>) -> Result<Self> {
        let (kind, name) = match second {
            Some(name) => (first, name),
            None => first.split_once('/').unwrap_or((first, "")),
        };
        if [kind, name].iter().any(|part| part.is_empty() || part.contains('/')) {
            bail!("expected an object as KIND/NAME, such as deployment/web, or an owner id, such as helm:shop/web");
        }
        Ok(ObjectArgument { kind: kind.to_owned(), name: name.to_owned() })
    }

    /// Returns the JSON of the object. Fails unless its kind matches one of `kinds` unambiguously and the object exists.
    pub fn fetch(&self, source: &dyn Source, kinds: &[Kind], namespace: &str) -> Result<Vec<u8>> {
        let source_name = if source.is_live() { "the cluster" } else { "the dump" };
        let matching_kinds: Vec<&Kind> = kinds.iter().filter(|kind| kind.matches_name(&self.kind)).collect();
        // As in kubectl, a built-in kind takes precedence over a custom kind of the same name.
        let built_in = matching_kinds.iter().find(|kind| find_built_in_kind(kind.group(), &kind.kind).is_some());
        let kind = match (built_in, &matching_kinds[..]) {
            (Some(kind), _) | (None, [kind]) => kind,
            (None, []) => return Err(source.build_not_found_error(format!("{source_name} has no kind {}", self.kind))),
            (None, _) => {
                bail!(
                    "{} is ambiguous: it matches {}",
                    self.kind,
                    format_name_list(matching_kinds.iter().map(|kind| kind.qualified_name()), 10)
                )
            }
        };
        let namespace = if kind.namespaced { namespace } else { "" };
        let name = ObjectName::new(&kind.api_version, &kind.kind, namespace, &self.name);
        match source.get_full_object(&kind.api_version, &name) {
            LookupResult::Found(json) => Ok(json),
            LookupResult::Error(_) if source.is_live() => {
                Err(anyhow!("{name}: {}", source.describe_lookup_errors()?.join("; ")))
            }
            _ => Err(anyhow!("{source_name} has no {name}")),
        }
    }
}

/// Returns whether `text` is an owner id such as `helm:shop/web`. An object's name may contain a colon too, but only
/// after the slash that follows its kind.
pub fn is_owner_id(text: &str) -> bool {
    text.split('/').next().is_some_and(|first| first.contains(':'))
}
