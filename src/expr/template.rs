//! Templates: text with operands in braces, such as `{spec.targetNamespace}-{metadata.name}`.

use super::operand::{Operand, read_unique_text, validate_operand};
use super::path::Path;
use super::scope::Scope;

/// A part of a parsed template.
pub enum Segment<'t> {
    Literal(&'t str),
    /// If this operand is absent, the template has no value.
    Required(Operand<'t>),
    /// If this operand is absent, it renders as an empty string.
    Optional(Operand<'t>),
}

/// Parses the template `text` for translation to CEL. Returns `None` if an operand cannot be parsed as an [`Operand`].
pub fn parse_template(text: &str) -> Option<Vec<Segment<'_>>> {
    let mut pieces = text.split('{');
    let mut segments = vec![Segment::Literal(pieces.next()?)];
    for piece in pieces {
        let (operand, literal) = piece.split_once('}')?;
        segments.push(match operand.strip_suffix('?') {
            Some(optional) => Segment::Optional(Operand::parse(optional)?),
            None => Segment::Required(Operand::parse(operand)?),
        });
        segments.push(Segment::Literal(literal));
    }
    segments.retain(|segment| !matches!(segment, Segment::Literal("")));
    Some(segments)
}

/// Returns the paths that the template `text` reads, or its syntax error.
pub fn list_template_paths(text: &str) -> Result<Vec<Path<'_>>, String> {
    let mut paths = Vec::new();
    let mut pieces = text.split('{');
    let mut has_unmatched_brace = pieces.next().is_some_and(|literal| literal.contains('}'));
    for piece in pieces {
        let (operand, literal) = piece.split_once('}').ok_or("a { is not closed")?;
        paths.push(validate_operand(operand.strip_suffix('?').unwrap_or(operand))?);
        has_unmatched_brace |= literal.contains('}');
    }
    if has_unmatched_brace { Err("a } has no matching {".into()) } else { Ok(paths) }
}

/// Returns the paths of the required operands of the template `text`.
pub fn list_required_template_paths(text: &str) -> impl Iterator<Item = Path<'_>> {
    // The `?` of an optional operand makes its validation fail, which excludes it.
    text.split('{').skip(1).filter_map(|piece| validate_operand(piece.split_once('}')?.0).ok())
}

/// Renders the template `text` in `scope`. Returns `None` if an operand that does not end in `?` is absent.
pub fn render_template(text: &str, scope: Scope<'_, '_>) -> Option<String> {
    let mut pieces = text.split('{');
    let mut rendered = pieces.next()?.to_owned();
    for piece in pieces {
        let (operand, literal) = piece.split_once('}')?;
        match operand.strip_suffix('?') {
            Some(optional) => rendered.push_str(&read_unique_text(optional, scope).unwrap_or_default()),
            None => rendered.push_str(&read_unique_text(operand, scope)?),
        }
        rendered.push_str(literal);
    }
    Some(rendered)
}
