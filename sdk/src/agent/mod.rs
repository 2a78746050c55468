//! The agent loop.
//!
//! Each room has a [`worker`], which reads, decides and reports without ever waiting for the engine. It runs one
//! [`turn`] at a time, beside those that wait for a person, on a [`prompt`] made from the server's briefing. The [`meter`] enters each of its steps in
//! the ledger. A turn in a run is [`teamwork`] instead, or an [`assigned`] step.

mod account;
mod answer;
mod approvals;
mod asking;
mod assigned;
mod attaching;
mod clock;
mod fallback;
mod knowledge;
mod landing;
mod meter;
mod prompt;
mod reader;
mod remarks;
mod skills;
mod status;
mod steering;
mod step;
mod steps;
mod streaming;
mod teammate;
mod teamwork;
mod turn;
mod votes;
mod work;
mod worker;

pub(crate) use approvals::Approvals;
pub(crate) use reader::Reader;
pub(crate) use steering::{Steer, Steering};
pub use teammate::Teammate;
pub use teamwork::Step;

use crate::{Api, ChatClient, Engine, Error, Result, Room, Skill, Tool, Workspace, http, local::Home, tool::OwnFiles};
use parking_lot::{Mutex, MutexGuard};
use pergola_wire::{CloseReason, Resume, RoomId, build};
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;
use tokio::{sync::mpsc, task::JoinSet};
use worker::RoomWorker;

const REJOIN_PAUSE: Duration = Duration::from_millis(250);

/// Answers what is meant for it, once, in every room that it is a member of.
#[must_use]
pub struct Agent {
    engine: Box<dyn Engine>,
    fallback: Option<Box<dyn Engine>>,
    system_prompt: String,
    tools: Vec<Tool>,
    skills: Arc<Vec<Skill>>,
    pub(crate) own_files: Option<OwnFiles>,
    turn_timeout: Duration,
    history_budget: usize,
    max_age: Option<Duration>,
    step_hooks: Vec<StepHook>,
    workspace: Option<Arc<Workspace>>,
}

type StepHook = Box<dyn Fn(&Step) + Send + Sync>;

/// What an agent's workers share.
struct Shared {
    agent: Agent,
    api: Api,
    /// Rooms that the agent turns out to be a member of.
    discovered: mpsc::UnboundedSender<RoomId>,
    /// The rooms that it is serving.
    rooms: Mutex<Vec<Room>>,
}

impl Shared {
    fn rooms(&self) -> MutexGuard<'_, Vec<Room>> {
        self.rooms.lock()
    }

    /// The names of the rooms under `parent` that the agent can delegate to, which an Anygarden server has no way for.
    fn sub_rooms(&self, parent: &RoomId) -> Vec<String> {
        if self.api.is_anygarden() {
            return Vec::new();
        }
        let states: Vec<_> = self.rooms().iter().map(Room::state).collect();
        let under = states.iter().filter(|state| state.room.parent_room_id.as_ref() == Some(parent));
        under.map(|state| state.room.name.clone()).collect()
    }
}

impl Agent {
    pub const DEFAULT_TURN_TIMEOUT: Duration = Duration::from_secs(300);
    pub const DEFAULT_HISTORY_BUDGET: usize = 24 * 1024;

    pub fn new(engine: impl Engine) -> Self {
        Self::boxed(Box::new(engine))
    }

    /// [`Self::new`], for an engine that is chosen at run time.
    pub fn boxed(engine: Box<dyn Engine>) -> Self {
        Self {
            engine,
            fallback: None,
            system_prompt: String::new(),
            tools: Vec::new(),
            skills: Arc::default(),
            own_files: None,
            step_hooks: Vec::new(),
            workspace: None,
            turn_timeout: Self::DEFAULT_TURN_TIMEOUT,
            history_budget: Self::DEFAULT_HISTORY_BUDGET,
            max_age: pergola_core::policy::View::default().max_age,
        }
    }

    /// The persona. A short description of the room comes after it.
    pub fn system_prompt(self, prompt: impl Into<String>) -> Self {
        Self { system_prompt: prompt.into(), ..self }
    }

    pub fn engine(&self) -> &dyn Engine {
        &*self.engine
    }

    /// An engine that finishes a turn when the first is down or out of credit. It is given whole prompts, and keeps no
    /// conversation of its own.
    pub fn fallback(self, engine: Box<dyn Engine>) -> Self {
        Self { fallback: Some(engine), ..self }
    }

    pub fn tool(self, tool: Tool) -> Self {
        self.tools([tool])
    }

    pub fn tools(mut self, tools: impl IntoIterator<Item = Tool>) -> Self {
        self.tools.extend(tools);
        self
    }

    /// It has these besides those that a server admin attaches to it.
    pub fn skills(mut self, skills: impl IntoIterator<Item = Skill>) -> Self {
        Arc::make_mut(&mut self.skills).extend(skills);
        self
    }

    /// The folder that its engine or its tools change.
    pub fn workspace(self, workspace: Workspace) -> Self {
        Self { workspace: Some(Arc::new(workspace)), ..self }
    }

    /// Lets it attach the files in `folder` to its replies, other than Pergola's own.
    pub fn attach_from(self, folder: impl Into<std::path::PathBuf>) -> Result<Self> {
        Ok(Self { own_files: Some(OwnFiles { path: folder.into(), home: Home::find()?, is_readable: true }), ..self })
    }

    /// How long one answer may take, tools and retries included. Waiting for an approval does not count.
    pub fn turn_timeout(self, turn_timeout: Duration) -> Self {
        Self { turn_timeout, ..self }
    }

    /// How many bytes of a room's latest messages the engine is given at most. A thread may take twice as many.
    pub fn history_budget(self, history_budget: usize) -> Self {
        Self { history_budget, ..self }
    }

    /// A question that has waited longer is reported as missed, not answered. `None` answers at any age; the
    /// default is an hour.
    pub fn max_age(self, max_age: Option<Duration>) -> Self {
        Self { max_age, ..self }
    }

    /// Calls `hook` after each step that it takes in a run.
    pub fn on_step(mut self, hook: impl Fn(&Step) + Send + Sync + 'static) -> Self {
        self.step_hooks.push(Box::new(hook));
        self
    }

    /// How many turns run at once, if each has a worktree.
    fn jobs(&self) -> Option<usize> {
        self.workspace.as_ref()?.jobs()
    }

    /// Whether neither its engine nor its tools can change anything outside the room without approval.
    fn talks_only(&self) -> bool {
        let is_harmless = |tool: &Tool| tool.is_read_only || tool.is_risky || crate::tool::is_about_room(tool);
        let mut engines = self.fallback.iter().chain([&self.engine]);
        !engines.any(|engine| engine.acts_unasked()) && self.tools.iter().all(is_harmless)
    }

    /// Joins `rooms` and the agent's other rooms, and serves them until its access is gone. Drop the future to stop;
    /// a turn that was cut short is taken up again at the next start.
    pub async fn run(mut self, client: ChatClient, rooms: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let client = client.talks_only(self.talks_only());
        let name = &client.me().display_name;
        if client.me().kind != pergola_wire::Kind::Agent {
            return Err(Error::Setup(format!("{name} is a person; use an agent's token, or an agent's name")));
        }
        if client.api().is_anygarden() && self.jobs().is_some() {
            return Err(Error::Setup("an Anygarden server has no reviews; leave --worktrees out".into()));
        }
        for room in rooms.into_iter().map(|room| room.as_ref().to_owned()).collect::<Vec<_>>() {
            client.locate(&room).await?;
        }
        let (discovered, mut to_join) = mpsc::unbounded_channel();
        let memberships = client.api().rooms().await?;
        if memberships.is_empty() {
            return Err(Error::Setup(format!("{name} is in no room; name one to join, or have an admin add it")));
        }
        for room in memberships {
            drop(discovered.send(room.id));
        }

        // Anygarden has no routes for our notes and tasks, or for history as a model may see it.
        self.tools.retain(|tool| !(client.api().is_anygarden() && crate::tool::is_about_room(tool)));
        let shared = Arc::new(Shared { agent: self, api: client.api().clone(), discovered, rooms: Mutex::default() });
        let client = Arc::new(client);
        let mut joined = HashSet::new();
        let mut workers = JoinSet::new();
        loop {
            tokio::select! {
                biased;
                Some(room) = to_join.recv() => if joined.insert(room.clone()) {
                    let serving = serve(shared.clone(), client.clone(), room.clone());
                    workers.spawn(async move { (room, serving.await) });
                },
                Some(ended) = workers.join_next() => {
                    let (room, error) = ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic()));
                    joined.remove(&room);
                    // Bounds how fast a room that keeps failing is tried again.
                    tokio::time::sleep(REJOIN_PAUSE).await;
                    if matches!(error, Error::Closed(CloseReason::Revoked | CloseReason::Superseded)) {
                        return Err(error);
                    }
                    // It may have been added again before it heard that it was removed.
                    let memberships = patiently(|| shared.api.rooms()).await.map_err(|_| error.clone())?;
                    if memberships.is_empty() {
                        return Err(error);
                    }
                    for room in memberships { drop(shared.discovered.send(room.id)); }
                    tracing::warn!("left a room: {error}");
                }
            }
        }
    }
}

/// Serves one room, and returns why it cannot go on.
async fn serve(shared: Arc<Shared>, client: Arc<ChatClient>, room: RoomId) -> Error {
    match patiently(|| client.open(room.as_str(), build!(Resume { unreported: true }))).await {
        Ok(events) => {
            shared.rooms().push(events.room().clone());
            work::tidy(&shared, &events.room().state().participant_id.clone()).await;
            let error = RoomWorker::new(shared.clone(), events.room().clone()).run(events).await;
            shared.rooms().retain(|served| *served.id() != room);
            error
        }
        Err(error) => error,
    }
}

/// Repeats a call to the server for as long as its failures are ones that pass.
pub(crate) async fn patiently<T, Call: Future<Output = Result<T>>>(mut call: impl FnMut() -> Call) -> Result<T> {
    const LONGEST_WAIT: Duration = Duration::from_secs(5);
    let mut waits = http::backoff(Duration::from_millis(100), LONGEST_WAIT);
    loop {
        match call().await {
            Err(error) if error.is_transient() => tokio::time::sleep(waits.next().unwrap_or(LONGEST_WAIT)).await,
            outcome => return outcome,
        }
    }
}
