//! The folder that holds the database, and the lock that keeps a second server out of it.

use crate::StartError;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

pub struct DataFolder {
    pub database: PathBuf,
    /// The system releases it when the process ends, however it ends.
    _lock: File,
}

impl DataFolder {
    pub fn claim(path: &Path) -> Result<Self, StartError> {
        let unwritable = |cause| StartError::Unwritable { path: path.to_owned(), cause };
        let (mut folder, mut file) = (fs::DirBuilder::new(), fs::OpenOptions::new());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
            folder.mode(0o700);
            file.mode(0o600);
        }
        file.create(true).append(true);
        folder.recursive(true).create(path).map_err(unwritable)?;
        let lock = file.open(path.join("pergola.lock")).map_err(unwritable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StartError::FolderInUse(path.to_owned()),
            TryLockError::Error(cause) => unwritable(cause),
        })?;
        // Made here so that it is private even in a folder that is not: it holds the key that signs tokens.
        let database = database_in(path);
        if !database.exists() {
            file.open(&database).map_err(unwritable)?;
        }
        Ok(Self { database, _lock: lock })
    }
}

pub fn database_in(folder: &Path) -> PathBuf {
    folder.join("pergola.db")
}
