//! A turn's own changes in a folder that people and other turns change too: the difference between two snapshots.
//!
//! Snapshots have an index and objects of their own, in the Pergola folder, so the repository is only read. They outlast
//! the process, so a turn that is taken up again hands back all that it did.
//!
//! ```text
//! changes/FOLDER/stretch.json   whose changes are being watched, and since which snapshot
//! changes/FOLDER/TURN.json      what a turn had changed when the folder passed to someone else
//! changes/FOLDER/git            the index and the objects
//! ```
//!
//! All of this is used only under the folder's lock.

use super::git::{Git, Purpose};
use super::{Workspace, is_stale, patch::Patch, read_json, repository::Repository, write_json};
use crate::local::{Home, digest};
use crate::sandbox::Right;
use parking_lot::Mutex;
use pergola_wire::limits;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const STRETCH: &str = "stretch.json";

pub struct Edits {
    git: Git,
    repository: Repository,
    home: Home,
    kept: PathBuf,
    turn: String,
}

/// A time in which only one turn changed the folder.
#[derive(Serialize, Deserialize)]
struct Stretch {
    turn: String,
    began: SystemTime,
    /// The tree at its start.
    base: String,
    /// The tree at which the turn began to wait for a person.
    paused_at: Option<String>,
    /// What was ignored at its start, which does not become the turn's work if the turn changes the rules.
    ignored: BTreeSet<String>,
    too_large: BTreeSet<String>,
}

impl Edits {
    /// `None` if the folder is in no repository, or there is no Git.
    pub async fn open(workspace: &Workspace, turn: &str) -> Result<Option<Self>, String> {
        let Workspace { folder, home, .. } = workspace;
        let Some(repository) = workspace.repository().ok().filter(|_| which::which("git").is_ok()) else {
            return Ok(None);
        };
        let kept = workspace.kept("changes", &digest(&folder.to_string_lossy()))?;
        let mut git = Git::open(&repository, folder, home, Purpose::Reading).await?;
        git.allow(&kept.join("git"), Right::Write);
        git.set("GIT_INDEX_FILE", kept.join("git/index"));
        git.set("GIT_OBJECT_DIRECTORY", kept.join("git/objects"));
        Ok(Some(Self { git, repository, home: home.clone(), kept, turn: digest(turn) }))
    }

    /// From now on, what changes is this turn's doing.
    pub async fn watch(&self) -> Result<(), String> {
        if let Some(mut last) = self.stretch() {
            let is_own = last.turn == self.turn;
            if is_own && last.paused_at.is_none() {
                return Ok(());
            }
            match self.snapshot(&mut last).await {
                Ok(now) if is_own && last.paused_at.as_ref() == Some(&now) => {
                    last.paused_at = None;
                    return self.save(&last);
                }
                Ok(now) => self.put_aside(&last, &now).await?,
                Err(cause) => tracing::warn!("an unfinished turn's changes will be missing from its diff: {cause}"),
            }
        }
        self.start_afresh().map_err(|cause| self.home.unwritable(&cause))?;
        let began = SystemTime::now();
        let ignored = self.git.text(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
        let mut stretch = Stretch {
            turn: self.turn.clone(),
            began,
            base: String::new(),
            paused_at: None,
            ignored: ignored.await?.split_terminator('\0').map(str::to_owned).collect(),
            too_large: BTreeSet::new(),
        };
        stretch.base = self.snapshot(&mut stretch).await?;
        self.save(&stretch)
    }

    /// Until it watches again, what changes is not this turn's doing.
    pub async fn pause(&self) -> Result<(), String> {
        let Some(mut stretch) = self.own_stretch() else { return Ok(()) };
        stretch.paused_at = Some(self.snapshot(&mut stretch).await?);
        self.save(&stretch)
    }

    /// All that the turn has changed.
    pub async fn collect(&self) -> Result<Patch, String> {
        let mut stretch = self.own_stretch().ok_or("the record of how the folder was before is gone")?;
        let now = self.snapshot(&mut stretch).await?;
        self.with_earlier(&stretch, &now).await
    }

    /// The turn's changes have been handed back.
    pub fn forget(&self) {
        if self.own_stretch().is_some() {
            fs::remove_file(self.kept.join(STRETCH)).ok();
            fs::remove_dir_all(self.kept.join("git")).ok();
        }
        for entry in self.kept.read_dir().into_iter().flatten().flatten() {
            if entry.path() == self.aside(&self.turn) || is_stale(&entry.path()) {
                fs::remove_file(entry.path()).ok();
            }
        }
    }

    async fn put_aside(&self, stretch: &Stretch, now: &str) -> Result<(), String> {
        let patch = self.with_earlier(stretch, stretch.paused_at.as_deref().unwrap_or(now)).await?;
        write_json(&self.home, &self.aside(&stretch.turn), &patch)
    }

    async fn with_earlier(&self, stretch: &Stretch, end: &str) -> Result<Patch, String> {
        let mut patch: Patch = read_json(&self.aside(&stretch.turn)).unwrap_or_default();
        patch.append(Patch::between(&self.git, &stretch.base, end).await?);
        patch.files += stretch.too_large.len() as u32;
        patch.left_out.extend(stretch.too_large.iter().cloned());
        Ok(patch)
    }

    /// A file that no attachment could hold is not read.
    async fn snapshot(&self, stretch: &mut Stretch) -> Result<String, String> {
        fs::remove_file(self.kept.join("git/index.lock")).ok();
        let too_large = Mutex::new(BTreeSet::new());
        let takes = |name: &str, about: &Metadata| {
            let is_new = about.modified().is_ok_and(|time| time >= stretch.began);
            // Git also lists a folder as ignored when all its files are, so what is new in one counts.
            let mut folders = name.match_indices('/').map(|(end, _)| &name[..=end]);
            if stretch.ignored.contains(name) || (!is_new && folders.any(|folder| stretch.ignored.contains(folder))) {
                return false;
            }
            let fits = about.len() <= limits::FILE_BYTES as u64;
            if !fits && is_new {
                too_large.lock().insert(name.to_owned());
            }
            fits
        };
        let (tree, _) = self.git.snapshot(takes).await?;
        if stretch.paused_at.is_none() {
            stretch.too_large.extend(too_large.into_inner());
        }
        Ok(tree)
    }

    /// Starts from the repository's own index, which spares reading the files that have not changed.
    fn start_afresh(&self) -> io::Result<()> {
        let git = self.kept.join("git");
        fs::remove_file(self.kept.join(STRETCH)).ok();
        fs::remove_dir_all(&git).ok();
        fs::create_dir_all(git.join("objects/info"))?;
        let objects = self.repository.common.join("objects");
        fs::write(git.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        copy_with_time(&self.repository.git_dir.join("index"), &git.join("index"))
    }

    fn stretch(&self) -> Option<Stretch> {
        read_json(&self.kept.join(STRETCH))
    }

    fn own_stretch(&self) -> Option<Stretch> {
        self.stretch().filter(|stretch| stretch.turn == self.turn)
    }

    fn save(&self, stretch: &Stretch) -> Result<(), String> {
        write_json(&self.home, &self.kept.join(STRETCH), stretch)
    }

    fn aside(&self, turn: &str) -> PathBuf {
        self.kept.join(format!("{turn}.json"))
    }
}

/// By an index's own time, Git knows which of its entries it cannot trust.
fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    let Some(about) = from.symlink_metadata().ok().filter(Metadata::is_file) else { return Ok(()) };
    let mut copy = File::create(to)?;
    io::copy(&mut File::open(from)?, &mut copy)?;
    copy.set_modified(about.modified()?)
}
