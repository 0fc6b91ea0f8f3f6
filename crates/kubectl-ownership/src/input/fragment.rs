//! The output of the YAML and JSON readers.

use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, SeqAccess, Visitor};

use super::error::ParseError;
use super::template::ChartFile;

/// A document, or an item of a List, as JSON.
pub struct Fragment<'a> {
    pub json: &'a [u8],
    pub line: usize,
    pub chart_file: &'a ChartFile,
    /// The `apiVersion` and `kind` of the enclosing List, if they precede its `items`.
    pub list_type: Option<&'a (String, String)>,
    /// The paths of the duplicate keys that the reader has removed from `json`.
    pub duplicate_keys: &'a [String],
}

/// A callback that receives each fragment. Returning an error stops the reader.
pub type Sink<'s> = &'s mut dyn FnMut(Fragment<'_>) -> Result<(), ParseError>;

/// Returns a placeholder error that aborts the parser, after the reader has stored the actual [`ParseError`].
pub fn create_abort_error<E: Error>() -> E {
    E::custom("refused")
}

/// Calls a function with each item of a list, and aborts the parser if it returns false. Null is an empty list.
pub struct ListVisitor<T, F>(F, PhantomData<T>);

impl<T, F: FnMut(T) -> bool> ListVisitor<T, F> {
    pub fn new(visit_item: F) -> Self {
        ListVisitor(visit_item, PhantomData)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T) -> bool> DeserializeSeed<'de> for ListVisitor<T, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T) -> bool> Visitor<'de> for ListVisitor<T, F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            if !self.0(item) {
                return Err(create_abort_error());
            }
        }
        Ok(())
    }
}
