//! Deserializes a value, and detects a mapping that has one key with different values. The last value wins, as in kubectl.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Value};

/// A value, with the dotted path of each duplicate key in it.
#[derive(Default)]
pub struct KeyCheckedValue {
    pub value: Value,
    pub duplicate_keys: Vec<String>,
}

impl KeyCheckedValue {
    /// Inserts `self` into `map` at `key`, and appends the paths of the duplicates, relative to `map`, to `duplicate_keys`.
    pub fn insert_into(self, map: &mut Map<String, Value>, key: String, duplicate_keys: &mut Vec<String>) {
        duplicate_keys.extend(self.duplicate_keys.iter().map(|path| format!("{key}.{path}")));
        match map.entry(key) {
            Entry::Vacant(entry) => drop(entry.insert(self.value)),
            Entry::Occupied(mut entry) => {
                if *entry.get() != self.value {
                    duplicate_keys.push(entry.key().clone());
                }
                entry.insert(self.value);
            }
        }
    }

    /// Wraps `value`, which has no duplicate keys.
    pub fn from_value(value: impl Into<Value>) -> Self {
        KeyCheckedValue { value: value.into(), duplicate_keys: Vec::new() }
    }
}

impl<'de> Deserialize<'de> for KeyCheckedValue {
    fn deserialize<D: Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        parser.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = KeyCheckedValue;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(KeyCheckedValue::default())
    }

    fn visit_none<E: Error>(self) -> Result<Self::Value, E> {
        Ok(KeyCheckedValue::default())
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Self::Value, E> {
        Ok(KeyCheckedValue::from_value(value))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Self::Value, E> {
        Ok(KeyCheckedValue::from_value(value))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Self::Value, E> {
        Ok(KeyCheckedValue::from_value(value))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Self::Value, E> {
        Ok(KeyCheckedValue::from_value(value))
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<Self::Value, E> {
        Ok(KeyCheckedValue::from_value(value))
    }

    fn visit_string<E: Error>(self, value: String) -> Result<Self::Value, E> {
        Ok(KeyCheckedValue::from_value(value))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut values: Vec<Value> = Vec::new();
        let mut duplicate_keys: Vec<String> = Vec::new();
        while let Some(item) = items.next_element::<KeyCheckedValue>()? {
            duplicate_keys.extend(item.duplicate_keys.iter().map(|path| format!("{}.{path}", values.len())));
            values.push(item.value);
        }
        Ok(KeyCheckedValue { value: values.into(), duplicate_keys })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut map: Map<String, Value> = Map::new();
        let mut duplicate_keys: Vec<String> = Vec::new();
        while let Some(key) = members.next_key_seed(KeyVisitor)? {
            members.next_value::<KeyCheckedValue>()?.insert_into(&mut map, key, &mut duplicate_keys);
        }
        Ok(KeyCheckedValue { value: map.into(), duplicate_keys })
    }
}

/// Reads a key with `deserialize_str`, as [`Value`] does, so that the parser converts the same scalars to keys.
struct KeyVisitor;

impl<'de> DeserializeSeed<'de> for KeyVisitor {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<String, D::Error> {
        parser.deserialize_str(self)
    }
}

impl Visitor<'_> for KeyVisitor {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<String, E> {
        Ok(key.to_owned())
    }
}
