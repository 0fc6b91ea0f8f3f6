//! Serde helpers for the fields of a definition.
//!
//! The built-in definitions are constants, so lists are slices. Deserialized lists are leaked, which is bounded: the
//! Wasm instance ends with its request, and the plugin reads its settings once.

use std::fmt::Formatter;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::checks::{self, ValidationResult};

/// Returns whether `value` equals its type's default. It is the predicate for `skip_serializing_if`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Returns `true`, as the `default` of a boolean field.
pub fn default_true() -> bool {
    true
}

/// Deserializes a list into a leaked slice.
pub fn deserialize_list<'de: 'a, 'a, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<&'a [T], D::Error> {
    Ok(Vec::deserialize(deserializer)?.leak())
}

/// Deserializes a list of strings into `Some`, so that an empty list differs from an absent key.
pub fn deserialize_optional_list<'de: 'a, 'a, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<&'a [&'a str]>, D::Error> {
    deserialize_list(deserializer).map(Some)
}

/// Deserializes a list, or a single item as a list of length one.
pub fn deserialize_one_or_list<'de: 'a, 'a, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<&'a [T], D::Error> {
    ListVisitor(PhantomData).deserialize_from(deserializer)
}

/// A visitor that accepts a list or a single item, and deserializes each item with `Seed`.
pub struct ListVisitor<Seed>(pub Seed);

impl<'de, Seed: DeserializeSeed<'de> + Copy> ListVisitor<Seed> {
    /// Deserializes the items into a leaked slice.
    pub fn deserialize_from<'a, D: Deserializer<'de>>(self, deserializer: D) -> Result<&'a [Seed::Value], D::Error> {
        Ok(deserializer.deserialize_any(self)?.leak())
    }
}

impl<'de, Seed: DeserializeSeed<'de> + Copy> Visitor<'de> for ListVisitor<Seed> {
    type Value = Vec<Seed::Value>;

    fn expecting(&self, formatter: &mut Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(vec![self.0.deserialize(BorrowedStrDeserializer::new(text))?])
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        Ok(vec![self.0.deserialize(MapAccessDeserializer::new(map))?])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut values = Vec::new();
        while let Some(value) = items.next_element_seed(self.0)? {
            values.push(value);
        }
        Ok(values)
    }
}

/// A seed that deserializes a string and passes it to a validator.
#[derive(Clone, Copy)]
pub struct ValidatedString(pub fn(&str) -> ValidationResult);

impl<'de> DeserializeSeed<'de> for ValidatedString {
    type Value = &'de str;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<&'de str, D::Error> {
        let text = <&str>::deserialize(deserializer)?;
        let ValidatedString(validate) = self;
        validate(text).map_err(Error::custom)?;
        Ok(text)
    }
}

/// The type of a field that contains validated strings: a string, an optional string or a list of strings.
pub trait StringField<'de>: Sized {
    /// Deserializes the field, with `seed` for each string.
    fn deserialize_from<D: Deserializer<'de>>(deserializer: D, seed: ValidatedString) -> Result<Self, D::Error>;
}

impl<'de: 'a, 'a> StringField<'de> for &'a str {
    fn deserialize_from<D: Deserializer<'de>>(deserializer: D, seed: ValidatedString) -> Result<Self, D::Error> {
        seed.deserialize(deserializer)
    }
}

impl<'de: 'a, 'a> StringField<'de> for Option<&'a str> {
    fn deserialize_from<D: Deserializer<'de>>(deserializer: D, seed: ValidatedString) -> Result<Self, D::Error> {
        seed.deserialize(deserializer).map(Some)
    }
}

impl<'de: 'a, 'a> StringField<'de> for &'a [&'a str] {
    fn deserialize_from<D: Deserializer<'de>>(deserializer: D, seed: ValidatedString) -> Result<Self, D::Error> {
        ListVisitor(seed).deserialize_from(deserializer)
    }
}

/// Defines, for each validator in `checks`, a function for `deserialize_with`.
macro_rules! define_deserializers {
    ($($name:ident => $validator:ident,)*) => {$(
        pub fn $name<'de, D: Deserializer<'de>, F: StringField<'de>>(deserializer: D) -> Result<F, D::Error> {
            F::deserialize_from(deserializer, ValidatedString(checks::$validator))
        }
    )*};
}

define_deserializers! {
    deserialize_condition => validate_condition,
    deserialize_entry_condition => validate_entry_condition,
    deserialize_any_condition => validate_any_condition,
    deserialize_marker_condition => validate_marker_condition,
    deserialize_template => validate_template,
    deserialize_entry_template => validate_entry_template,
    deserialize_identity => validate_identity,
    deserialize_path => validate_path,
    deserialize_entry_path => validate_entry_path,
    deserialize_list_path => validate_list_path,
    deserialize_frozen_path => validate_frozen_path,
    deserialize_top_level_field => validate_top_level_field,
    deserialize_key => validate_key,
    deserialize_assignment => validate_assignment,
    deserialize_patch => validate_patch,
    deserialize_tool_name => validate_tool_name,
    deserialize_kind => validate_kind,
    deserialize_kind_or_family => validate_kind_or_family,
    deserialize_namespaced_name => validate_namespaced_name,
    deserialize_part => validate_part,
    deserialize_filter => validate_filter,
    deserialize_format => validate_format,
    deserialize_resolver => validate_resolver,
}

// The remaining items only describe fields in the JSON schema, with which the chart rejects invalid settings before
// the policy receives them. The types have no doc comments, because those would become descriptions in the schema.

/// The regular expression for a `Kind.group`.
pub const KIND_PATTERN: &str = r"^[A-Z][A-Za-z0-9-]*(\.[a-z0-9.-]+)?$";

#[derive(JsonSchema)]
#[expect(dead_code)]
pub struct Template(#[schemars(pattern(r"^[^{}]*(\{[^{}]+\}[^{}]*)*$"))] String);

#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code)]
pub enum Either<One, Other> {
    One(One),
    Other(Other),
}

pub type OneOrList<Item> = Either<Item, Vec<Item>>;
