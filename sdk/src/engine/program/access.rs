use crate::Error;
use serde::Deserialize;
use std::{fmt, str::FromStr};

/// What a coding agent may do with its own tools. The program enforces it; only a wrapper confines the program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
#[non_exhaustive]
pub enum Access {
    /// As little as the program allows.
    #[default]
    None,
    /// Read its folder.
    Read,
    /// Read and change its folder.
    Edit,
    /// Read its folder, and do whatever else a person in the room allows. Only for programs that speak ACP.
    Ask,
    /// Anything, unasked.
    Full,
}

const NAMES: [(Access, &str); 5] = [
    (Access::None, "none"),
    (Access::Read, "read"),
    (Access::Edit, "edit"),
    (Access::Ask, "ask"),
    (Access::Full, "full"),
];

impl FromStr for Access {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = NAMES.iter().find(|(_, own)| own.eq_ignore_ascii_case(name.trim()));
        found
            .map(|(access, _)| *access)
            .ok_or_else(|| Error::Setup("access is one of none, read, edit, ask and full".into()))
    }
}

impl TryFrom<String> for Access {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES.iter().find(|(access, _)| access == self).map_or("", |(_, name)| name))
    }
}
