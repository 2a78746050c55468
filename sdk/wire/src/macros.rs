/// Builds a `#[non_exhaustive]` struct from the named fields, leaving the rest at their defaults.
///
/// ```
/// use pergola_wire::{build, rest::RoomPatch};
///
/// let patch = build!(RoomPatch { chain_limit: Some(10) });
/// assert_eq!(patch.name, None);
/// ```
#[macro_export]
macro_rules! build {
    ($type:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        let mut built = $type::default();
        $(built.$field = $crate::build!(@value $field $($value)?);)*
        built
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}

/// An enum that travels as a string. A value from a later version reads as `Unknown`.
macro_rules! string_enum {
    // Matched as a `literal`, the text would be hidden from utoipa, which would then list the variants' Rust names.
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $text:tt,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant,)*
            /// A value that this version does not know.
            #[serde(other, rename = "unknown")]
            Unknown,
        }

        impl $name {
            /// The name on the wire.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                    Self::Unknown => "unknown",
                }
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                match text {
                    $($text => Self::$variant,)*
                    _ => Self::Unknown,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

/// Plain data that may gain fields, with the derives that all of it shares.
macro_rules! records {
    ($($item:item)*) => {
        $(
            #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
            #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
            #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
            #[non_exhaustive]
            $item
        )*
    };
}

pub(crate) use {records, string_enum};
