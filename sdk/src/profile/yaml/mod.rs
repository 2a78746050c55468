//! YAML as people write it. Keys may be in any case and have `-` for `_`, `${NAME}` in a text is that variable's
//! value, and each complaint has its line and quotes no value, since one may be a secret.

mod node;
mod reader;

use crate::{Error, Result, text};
use node::Node;
use reader::Reader;
use serde::de::DeserializeOwned;
use serde_saphyr::Spanned;
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum UnknownKeys {
    Refuse,
    /// For files that other programs read too.
    Warn,
}

pub fn read<T: DeserializeOwned>(path: &Path, unknown: UnknownKeys) -> Result<T> {
    parse(&text::read_settings(path)?, path, unknown)
}

/// `path` is what complaints call the text.
pub fn parse<T: DeserializeOwned>(yaml: &str, path: &Path, unknown: UnknownKeys) -> Result<T> {
    // With strict booleans a script's `no` stays a word.
    let options = serde_saphyr::options! { strict_booleans: true };
    let root: Spanned<Node> = serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
        let said =
            error.without_snippet().to_string().replace("set DuplicateKeyPolicy in Options if acceptable", "keep one");
        Error::Setup(format!("{}: {said}", path.display()))
    })?;
    T::deserialize(Reader { node: &root, path, unknown }).map_err(|complaint| Error::Setup(complaint.in_file(path)))
}
