//! File tools that are confined to one folder. The system resolves each path beneath it, so neither `..`, an
//! absolute path nor a symbolic link leads out, even one that is swapped in meanwhile.

use super::{RESULT_BYTES, Tool};
use crate::{Error, text};
use cap_std::{ambient_authority, fs::Dir};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::Arc;

const FILE_BYTES: u64 = 4 * 1024 * 1024;
/// Leaves room in a result for the line that says how to go on.
const PAGE_BYTES: usize = RESULT_BYTES - 128;

#[derive(Deserialize, JsonSchema)]
struct Reading {
    /// Relative to your folder
    path: String,
    /// The byte to start at
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Listing {
    /// Relative to your folder, which is the default
    path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Writing {
    /// Relative to your folder
    path: String,
    content: String,
}

/// `read_file` and `list_directory`.
pub fn read_files(folder: impl AsRef<Path>) -> Result<[Tool; 2], Error> {
    let folder = open(folder.as_ref())?;
    Ok([
        confined("read_file", "Reads a text file", folder.clone(), read),
        confined("list_directory", "Lists a folder", folder, list),
    ]
    .map(Tool::read_only))
}

/// `write_file`.
pub fn write_files(folder: impl AsRef<Path>) -> Result<Tool, Error> {
    Ok(confined("write_file", "Creates or replaces a text file", open(folder.as_ref())?, write))
}

fn open(folder: &Path) -> Result<Arc<Dir>, Error> {
    let failed = |cause| Error::Setup(format!("cannot open the folder {}: {cause}; create it", folder.display()));
    Dir::open_ambient_dir(folder, ambient_authority()).map(Arc::new).map_err(failed)
}

fn confined<Input: DeserializeOwned + JsonSchema + Send + 'static>(
    name: &str,
    description: &str,
    folder: Arc<Dir>,
    run: fn(&Dir, Input) -> io::Result<String>,
) -> Tool {
    Tool::typed(name, description, move |input, _| {
        let folder = folder.clone();
        async move {
            tokio::task::spawn_blocking(move || run(&folder, input)).await?.map_err(|error| match error.kind() {
                ErrorKind::PermissionDenied => {
                    io::Error::other("that is outside your folder or closed to you; give a path inside it")
                }
                _ => error,
            })
        }
    })
}

fn read(folder: &Dir, Reading { path, offset }: Reading) -> io::Result<String> {
    // Opening a pipe would never return.
    if !folder.metadata(&path)?.is_file() {
        return Err(io::Error::other("that is not a file; use list_directory for a folder"));
    }
    let mut bytes = Vec::new();
    if folder.open(&path)?.take(FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > FILE_BYTES {
        return Err(io::Error::other("the file is over 4 MiB"));
    }
    let text = text::decode(bytes).ok_or_else(|| io::Error::other("the file is not text"))?;
    let start = text.floor_char_boundary(offset.unwrap_or(0));
    let end = text.floor_char_boundary(start + PAGE_BYTES);
    let rest = if end < text.len() {
        format!("\n[cut: go on with offset {end}, of {} bytes]", text.len())
    } else {
        String::new()
    };
    Ok(format!("{}{rest}", &text[start..end]))
}

fn list(folder: &Dir, Listing { path }: Listing) -> io::Result<String> {
    let mut names = Vec::new();
    for entry in folder.read_dir(path.as_deref().filter(|path| !path.is_empty()).unwrap_or("."))? {
        let entry = entry?;
        names.push(format!("{}{}", entry.file_name().display(), if entry.file_type()?.is_dir() { "/" } else { "" }));
    }
    names.sort();
    Ok(if names.is_empty() { "The folder is empty.".to_owned() } else { names.join("\n") })
}

/// The file is written beside its place and then renamed, so that a failure loses nothing.
fn write(folder: &Dir, Writing { path, content }: Writing) -> io::Result<String> {
    let (parent, name) =
        Path::new(&path).parent().zip(Path::new(&path).file_name()).ok_or(ErrorKind::PermissionDenied)?;
    let parent = Path::new(".").join(parent);
    folder.create_dir_all(&parent)?;
    let (parent, draft) = (folder.open_dir(parent)?, format!(".{}.tmp", uuid::Uuid::new_v4()));
    let existing = parent.symlink_metadata(name).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file() || existing.permissions().readonly()) {
        return Err(io::Error::other("that is a folder, a link or a read-only file; choose another path"));
    }
    let replace = || {
        let mut file = parent.create(&draft)?;
        existing.map(|existing| file.set_permissions(existing.permissions())).transpose()?;
        file.write_all(content.as_bytes())?;
        parent.rename(&draft, &parent, name)
    };
    replace().inspect_err(|_| drop(parent.remove_file(&draft)))?;
    Ok(format!("Wrote {} bytes.", content.len()))
}
