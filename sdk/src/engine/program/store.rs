//! Where sessions are kept, and when they are deleted.
//!
//! ```text
//! sessions/MEMBERSHIP.json            the session, with the version of the room's past that it began under
//! sessions/MEMBERSHIP/VERSION/home    the program's private home
//! sessions/MEMBERSHIP/VERSION/opened  the ids of sessions that the program keeps elsewhere
//! ```
//!
//! A job in a worktree has a session of its own, named `MEMBERSHIP--TOPIC`, under its membership's version.
//!
//! A folder of another version than the current one is deleted as soon as no turn is using it. So is that of a turn
//! outside any membership, such as a debate's step.

use super::private_home::PrivateHome;
use super::{ProgramSettings, erase, session::Session};
use crate::child::Launch;
use crate::local::{Home, Lease, Scratch, digest};
use crate::sandbox::Reach;
use parking_lot::{Mutex, MutexGuard};
use pergola_core::names;
use pergola_wire::{ParticipantId, Seq};
use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

const HOME: &str = "home";
const OPENED: &str = "opened";

pub struct Store {
    home: Home,
    settings: ProgramSettings,
    /// Held while a session's file is written or removed, so that an outdated one is never saved.
    versions: Mutex<HashMap<ParticipantId, String>>,
    erasing: TaskTracker,
}

/// One turn's use of a session's folder. It lasts until the program has ended.
pub struct Visit {
    store: Arc<Store>,
    membership: ParticipantId,
    version: String,
    folder: PathBuf,
    held: Option<(Option<PrivateHome>, Lease)>,
    ended: CancellationToken,
}

impl Store {
    pub fn new(settings: &ProgramSettings, home: &Home) -> Arc<Self> {
        let erasing = TaskTracker::new();
        erasing.close();
        Arc::new(Self { home: home.clone(), settings: settings.clone(), versions: Mutex::default(), erasing })
    }

    pub fn set_version(&self, membership: &ParticipantId, version: &str) {
        let mut versions = self.versions();
        versions.insert(membership.clone(), version.to_owned());
        let sessions = self.sessions_of(membership);
        for session in &sessions {
            self.remove_outdated_file(session, version);
        }
        drop(versions);
        for session in &sessions {
            self.sweep(session);
        }
        // A process that was killed may have left a step's folder.
        self.sweep(&ParticipantId::default());
    }

    /// Deletes a job's session, whatever its version.
    pub fn remove(&self, session: &ParticipantId) {
        fs::remove_file(self.home.path().join(file(session))).ok();
        self.sweep_all_but(session, "");
        fs::remove_dir(self.folder(session)).ok();
    }

    /// Prepares the session's folder, and points `launch` to it.
    pub fn visit(
        self: &Arc<Self>,
        membership: &ParticipantId,
        settings: &ProgramSettings,
        launch: &mut Launch,
    ) -> Result<Arc<Visit>, String> {
        let unwritable = |cause| self.home.unwritable(&cause);
        let version = self.version(membership);
        let name = if is_none(membership) { uuid::Uuid::new_v4().to_string() } else { digest(&version) };
        let lease = Lease::take(&self.folder(membership).join(name)).map_err(unwritable)?;
        let folder = lease.folder().to_owned();
        let home = self.furnish(&folder, PrivateHome::suits(settings), settings, launch).map_err(unwritable)?;
        let held = Some((home, lease));
        let visit = Arc::new(Visit {
            store: self.clone(),
            membership: membership.clone(),
            version,
            folder,
            held,
            ended: CancellationToken::new(),
        });
        launch.kept.push(visit.clone());
        Ok(visit)
    }

    /// The last message that the saved session has been told of, or 0 if a new one would be begun.
    pub fn told_through(&self, membership: &ParticipantId) -> Seq {
        let new = Session::new(&self.settings, &self.version(membership));
        let saved = self.read(membership).filter(|saved| saved.id.is_some() && saved.can_stand_for(&new));
        saved.map(|saved| saved.through_seq).unwrap_or_default()
    }

    /// Gives up a visit, and waits until its program has ended and all that is outdated has been deleted.
    pub async fn finish(&self, visit: Arc<Visit>) {
        let ended = visit.ended.clone();
        drop(visit);
        ended.cancelled().await;
        self.erasing.wait().await;
    }

    fn furnish(
        &self,
        folder: &Path,
        is_private: bool,
        settings: &ProgramSettings,
        launch: &mut Launch,
    ) -> io::Result<Option<PrivateHome>> {
        if launch.confinement.wrapper().is_empty() {
            let scratch = Scratch::new(&self.home)?;
            if !is_private {
                // OpenClaw puts copies of its databases there.
                launch.set("XDG_CACHE_HOME", &scratch.path());
            }
            launch.use_scratch(scratch);
        }
        is_private.then(|| PrivateHome::furnish(&folder.join(HOME), settings, launch)).transpose()
    }

    fn remove_outdated_file(&self, membership: &ParticipantId, version: &str) {
        let Some(saved) = self.read(membership).filter(|saved| saved.version.as_deref() != Some(version)) else {
            return;
        };
        // With no version, it ran in the user's own home.
        let shared_id = saved.id.filter(|_| saved.version.is_none());
        let noted = shared_id.map_or(Ok(()), |id| {
            let lease = Lease::take(&self.folder(membership).join("unversioned"))?;
            note_opened(lease.folder(), &id)
        });
        if let Err(cause) = noted.and_then(|()| fs::remove_file(self.home.path().join(file(membership)))) {
            tracing::warn!("an outdated session stays on disk: {}", self.home.unwritable(&cause));
        }
    }

    /// Deletes the membership's folders that are outdated and not in use.
    fn sweep(&self, membership: &ParticipantId) {
        self.sweep_all_but(membership, &digest(&self.version(membership)));
    }

    fn sweep_all_but(&self, membership: &ParticipantId, current: &str) {
        let entries = self.folder(membership).read_dir().into_iter().flatten().flatten();
        let outdated = entries.filter(|entry| entry.file_name() != *current);
        for lease in outdated.filter_map(|entry| Lease::take_unused(&entry.path())) {
            match fs::read_to_string(lease.folder().join(OPENED)) {
                Ok(ids) => self.erase_then_delete(ids, lease),
                Err(_) => lease.delete(),
            }
        }
    }

    /// If the process ends first, the folder stays, and the next one does this.
    fn erase_then_delete(&self, ids: String, lease: Lease) {
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        let mut settings = self.settings.clone();
        let is_private = lease.folder().join(HOME).exists();
        let home = self.furnish(lease.folder(), is_private, &self.settings, &mut settings.launch);
        if let Some(sandbox) = settings.launch.confinement.sandbox_mut().filter(|_| !is_private) {
            sandbox.reach = Reach::Everything;
        }
        let erasing = async move {
            for id in ids.lines() {
                if let Err(cause) = erase::session(&settings, id).await {
                    let kind = settings.kind;
                    tracing::warn!(
                        "{kind} may still hold erased text in its session {id}; delete that yourself: {cause}"
                    );
                }
            }
            drop(home);
            lease.delete();
        };
        self.erasing.spawn_on(erasing, &runtime);
    }

    fn read(&self, membership: &ParticipantId) -> Option<Session> {
        serde_json::from_slice(&fs::read(self.home.path().join(file(membership))).ok()?).ok()
    }

    /// Turns outside any membership share a folder with those of agents that start the same program.
    fn folder(&self, membership: &ParticipantId) -> PathBuf {
        let ProgramSettings { kind, launch, .. } = &self.settings;
        let name = if is_none(membership) {
            let program = format!("{kind} {:?} {:?} {:?}", launch.confinement.wrapper(), launch.command, launch.folder);
            format!("once-{}", digest(&program))
        } else {
            names::tool(membership.as_str())
        };
        self.home.path().join("sessions").join(name)
    }

    /// The membership's own, and those of its jobs.
    fn sessions_of(&self, membership: &ParticipantId) -> BTreeSet<ParticipantId> {
        let entries = self.home.path().join("sessions").read_dir().into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| Some(ParticipantId::from(entry.path().file_stem()?.to_str()?)));
        names.filter(|name| membership_of(name) == *membership).chain([membership.clone()]).collect()
    }

    fn version(&self, session: &ParticipantId) -> String {
        self.versions().get(&membership_of(session)).cloned().unwrap_or_default()
    }

    fn versions(&self) -> MutexGuard<'_, HashMap<ParticipantId, String>> {
        self.versions.lock()
    }
}

impl Visit {
    /// The saved session if it can go on, and otherwise a new one.
    pub fn session(&self) -> Session {
        let new = self.new_session();
        self.store.read(&self.membership).filter(|saved| saved.can_stand_for(&new)).unwrap_or(new)
    }

    pub fn new_session(&self) -> Session {
        Session::new(&self.store.settings, &self.version)
    }

    /// Does nothing if the room's past has changed during the turn.
    pub fn save(&self, session: &Session) {
        let versions = self.store.versions();
        let current = versions.get(&membership_of(&self.membership)).map_or("", String::as_str);
        if is_none(&self.membership) || current != self.version {
            return;
        }
        let json = serde_json::to_vec(session).map_err(io::Error::from);
        if let Err(cause) = json.and_then(|json| self.store.home.write_private(file(&self.membership), &json)) {
            tracing::warn!("each turn will start a new session: {}", self.store.home.unwritable(&cause));
        }
    }

    /// Records a session that deleting the folder would not delete. Call it before the program is told anything, or as
    /// soon as it gives the id.
    pub fn note_opened(&self, id: &str) -> Result<(), String> {
        note_opened(&self.folder, id).map_err(|cause| self.store.home.unwritable(&cause))
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.held = None;
        self.store.sweep(&self.membership);
        self.ended.cancel();
    }
}

impl fmt::Debug for Visit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Visit").field(&self.folder).finish()
    }
}

pub fn membership_of(session: &ParticipantId) -> ParticipantId {
    session.as_str().split_once("--").map_or(session.as_str(), |(membership, _)| membership).into()
}

fn is_none(membership: &ParticipantId) -> bool {
    membership.as_str().is_empty()
}

fn file(membership: &ParticipantId) -> String {
    format!("sessions/{}.json", names::tool(membership.as_str()))
}

fn note_opened(folder: &Path, id: &str) -> io::Result<()> {
    let path = folder.join(OPENED);
    if id.is_empty() || fs::read_to_string(&path).is_ok_and(|ids| ids.lines().any(|known| known == id)) {
        return Ok(());
    }
    writeln!(fs::File::options().create(true).append(true).open(path)?, "{id}")
}
