//! Reads a type from a [`Node`].

use super::{Node, UnknownKeys};
use crate::text;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserializer, Expected, IntoDeserializer, Unexpected, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;
use std::path::Path;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub node: &'a Spanned<Node>,
    pub path: &'a Path,
    pub unknown: UnknownKeys,
}

#[derive(Debug, thiserror::Error)]
#[error("{detail}")]
pub struct Complaint {
    line: Option<u64>,
    detail: String,
}

impl Complaint {
    pub fn in_file(&self, path: &Path) -> String {
        format!("{} line {}: {}", path.display(), self.line.unwrap_or(1).max(1), self.detail)
    }

    /// The innermost part that has a line keeps it.
    fn at<T>(self, part: &Spanned<T>) -> Self {
        Self { line: self.line.or(Some(part.referenced.line())), ..self }
    }
}

impl de::Error for Complaint {
    fn custom<T: std::fmt::Display>(detail: T) -> Self {
        Self { line: None, detail: detail.to_string() }
    }

    fn invalid_type(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let expected = expected.to_string();
        Self::custom(match expected.as_str() {
            "a sequence" => "expected a list, such as [a, b]".to_owned(),
            "u32" | "u64" | "usize" => "expected a whole number from 0 up".to_owned(),
            "f64" => "expected a number".to_owned(),
            _ if expected.starts_with("struct ") || expected == "a map" => {
                "expected lines of the form key: value".to_owned()
            }
            _ => format!("expected {expected}"),
        })
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format!("the key {key} is missing; add it"))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        let hint = nearest(key, known)
            .map_or_else(|| format!("the keys are {}", known.join(", ")), |near| format!("the nearest is {near}"));
        Self::custom(format!("there is no key {}; {hint}", text::cut(key, 40)))
    }
}

/// The key that was probably meant, if one is close.
fn nearest(key: &str, known: &[&'static str]) -> Option<&'static str> {
    let key = key[..key.floor_char_boundary(64)].to_lowercase();
    let scored =
        known.iter().map(|known| (strsim::normalized_damerau_levenshtein(&key, &known.to_lowercase()), *known));
    scored.filter(|(likeness, _)| *likeness >= 0.5).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, known)| known)
}

impl<'a> Reader<'a> {
    fn of(self, node: &'a Spanned<Node>) -> Self {
        Self { node, ..self }
    }

    fn scalar(self) -> Option<&'a Value> {
        if let Node::Scalar(value) = &self.node.value { Some(value) } else { None }
    }

    fn placed<T>(self, outcome: Result<T, Complaint>) -> Result<T, Complaint> {
        outcome.map_err(|complaint| complaint.at(self.node))
    }

    /// A number or a truth value that is in quotes, or came from a variable.
    fn parsed<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Complaint> {
        let value = self.scalar().and_then(Value::as_str).and_then(|text| match text.trim().to_lowercase().as_str() {
            "yes" | "on" => Some(true.into()),
            "no" | "off" => Some(false.into()),
            text => serde_json::from_str(text).ok(),
        });
        match value {
            Some(value) => self.placed(visit(&value, visitor)),
            None => self.deserialize_any(visitor),
        }
    }
}

fn visit<'de, V: Visitor<'de>>(scalar: &Value, visitor: V) -> Result<V::Value, Complaint> {
    match (scalar, scalar.as_u64(), scalar.as_i64()) {
        (Value::String(text), ..) => visitor.visit_str(text),
        (Value::Bool(truth), ..) => visitor.visit_bool(*truth),
        (_, Some(number), _) => visitor.visit_u64(number),
        (_, _, Some(number)) => visitor.visit_i64(number),
        (Value::Number(number), ..) => visitor.visit_f64(number.as_f64().unwrap_or_default()),
        _ => visitor.visit_unit(),
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Complaint> { self.$target(visitor) })*
    };
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Complaint;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Complaint> {
        self.placed(match &self.node.value {
            Node::Scalar(value) => visit(value, visitor),
            Node::List(items) => visitor.visit_seq(SeqDeserializer::new(items.iter().map(|item| self.of(item)))),
            Node::Map(entries) => visitor
                .visit_map(MapDeserializer::new(entries.iter().map(|(key, node)| (key.value.as_str(), self.of(node))))),
        })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Complaint> {
        let entries = match &self.node.value {
            Node::Map(entries) => &entries[..],
            Node::Scalar(Value::Null) => &[],
            _ => return self.placed(Err(de::Error::invalid_type(Unexpected::Unit, &visitor))),
        };
        let mut known = Vec::new();
        for (written, node) in entries {
            let plain = written.value.trim().replace('-', "_");
            match keys.iter().find(|key| key.eq_ignore_ascii_case(&plain)) {
                // A key with nothing after it is as good as absent, unless it asks for a vote.
                Some(key) if self.of(node).scalar() == Some(&Value::Null) && !matches!(*key, "gate" | "protocol") => {}
                Some(key) => known.push((*key, self.of(node))),
                None => {
                    let complaint = <Complaint as de::Error>::unknown_field(&written.value, keys).at(written);
                    // To go on without one of these would be to go on unguarded.
                    if self.unknown == UnknownKeys::Refuse || matches!(nearest(&plain, keys), Some("risky" | "wrapper"))
                    {
                        return Err(complaint);
                    }
                    tracing::warn!("{}", text::printable(&complaint.in_file(self.path)));
                }
            }
        }
        self.placed(visitor.visit_map(MapDeserializer::new(known.into_iter())))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Complaint> {
        self.placed(if self.scalar() == Some(&Value::Null) { visitor.visit_none() } else { visitor.visit_some(self) })
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Complaint> {
        visitor.visit_newtype_struct(self)
    }

    /// `model: 4` and `[sleep, 5]` mean texts.
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Complaint> {
        match self.scalar() {
            Some(value @ (Value::Number(_) | Value::Bool(_))) => self.placed(visitor.visit_string(value.to_string())),
            _ => self.deserialize_any(visitor),
        }
    }

    forward!(deserialize_string: deserialize_str);
    forward!(parsed: deserialize_bool deserialize_u32 deserialize_u64 deserialize_f64);
    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 f32 char bytes byte_buf unit unit_struct seq tuple tuple_struct map enum identifier
        ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Complaint> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
