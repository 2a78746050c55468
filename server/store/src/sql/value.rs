//! What goes into a statement, and text on its way out.

use serde::Deserialize;
use sqlx::{Decode, Postgres, Sqlite, Type, error::BoxDynError};
use sqlx::{postgres::PgValueRef, sqlite::SqliteValueRef};
use std::borrow::Cow;

/// PostgreSQL's text cannot hold NUL, so there it is this and a `0`, and this is itself and a `1`. JSON and names hold
/// neither, and every other column that users fill is read as [`Text`].
const ESCAPE: char = '\u{1}';

/// A parameter. PostgreSQL needs to know the type even of a null.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Text(Option<Cow<'a, str>>),
    Integer(Option<i64>),
    Real(Option<f64>),
    Boolean(Option<bool>),
    Bytes(Option<Cow<'a, [u8]>>),
}

impl Value<'_> {
    pub(super) fn to_static(&self) -> Value<'static> {
        match self {
            Self::Text(text) => text.as_deref().map(str::to_owned).into(),
            Self::Integer(integer) => Value::Integer(*integer),
            Self::Real(real) => Value::Real(*real),
            Self::Boolean(boolean) => Value::Boolean(*boolean),
            Self::Bytes(bytes) => bytes.as_deref().map(<[u8]>::to_vec).into(),
        }
    }
}

macro_rules! values {
    ($($type:ty => $variant:ident),*) => {$(
        impl<'a> From<Option<$type>> for Value<'a> {
            fn from(value: Option<$type>) -> Self {
                Self::$variant(value.map(Into::into))
            }
        }

        impl<'a> From<$type> for Value<'a> {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }
    )*};
}

values!(&'a str => Text, &'a String => Text, String => Text, i64 => Integer, u32 => Integer, f64 => Real, bool => Boolean);
values!(&'a [u8] => Bytes, Vec<u8> => Bytes);

impl<'a> From<&'a Option<String>> for Value<'a> {
    fn from(text: &'a Option<String>) -> Self {
        text.as_deref().into()
    }
}

/// A text column that may hold any character.
#[derive(Clone, Default, Deserialize)]
pub struct Text(pub String);

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.0
    }
}

impl<DB: sqlx::Database> Type<DB> for Text
where
    String: Type<DB>,
{
    fn type_info() -> DB::TypeInfo {
        String::type_info()
    }

    fn compatible(other: &DB::TypeInfo) -> bool {
        String::compatible(other)
    }
}

impl<'r> Decode<'r, Sqlite> for Text {
    fn decode(value: SqliteValueRef<'r>) -> Result<Self, BoxDynError> {
        <String as Decode<Sqlite>>::decode(value).map(Self)
    }
}

impl<'r> Decode<'r, Postgres> for Text {
    fn decode(value: PgValueRef<'r>) -> Result<Self, BoxDynError> {
        let text = <String as Decode<Postgres>>::decode(value)?;
        let unescaped =
            || text.replace(&format!("{ESCAPE}0"), "\0").replace(&format!("{ESCAPE}1"), &ESCAPE.to_string());
        Ok(Self(if text.contains(ESCAPE) { unescaped() } else { text }))
    }
}

pub(super) fn escaped(text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.contains('\0') && !text.contains(ESCAPE) {
        return text;
    }
    text.replace(ESCAPE, &format!("{ESCAPE}1")).replace('\0', &format!("{ESCAPE}0")).into()
}
