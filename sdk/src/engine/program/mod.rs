//! Engines that start a program for each turn. A [`preset`] says how; what is then said is in [`acp`] for most, and
//! in [`claude`], [`codex`] and [`openclaw`] for the three that have a format of their own.
//!
//! Room text reaches a program only on its standard input.

mod access;
mod acp;
mod claude;
mod codex;
mod lines;
mod openclaw;
mod preset;
mod session;

pub use access::Access;

use super::{Draft, Engine, EngineError, EngineKind, Prompt, Reply};
use crate::child::Launch;
use crate::{Error, local::Home, text};
use async_trait::async_trait;
use session::Session;
use std::path::PathBuf;
use std::time::Duration;
use tokio::sync::Mutex;

const VERSION_TIMEOUT: Duration = Duration::from_secs(60);
const SHOWN_BYTES: usize = 400;

#[derive(Clone)]
pub struct ProgramSettings {
    pub kind: EngineKind,
    /// With an empty command, the kind's usual program.
    pub launch: Launch,
    pub access: Access,
    pub model: Option<String>,
    pub openclaw_agent: Option<String>,
}

pub struct Program {
    settings: ProgramSettings,
    home: Home,
}

/// One turn, as the code for a format sees it.
struct Exchange<'a> {
    settings: &'a ProgramSettings,
    /// Its command line is complete, but for what names the session.
    launch: Launch,
    session: &'a mut Session,
    prompt: &'a Prompt,
    draft: &'a Draft,
}

enum Trouble {
    /// The program no longer has the session.
    SessionLost,
    Failed(String),
}

impl From<String> for Trouble {
    fn from(detail: String) -> Self {
        Self::Failed(detail)
    }
}

impl Program {
    pub fn new(mut settings: ProgramSettings, home: &Home) -> Result<Self, Error> {
        preset::apply(&mut settings).and_then(|()| settings.launch.locate()).map_err(Error::Setup)?;
        Ok(Self { settings, home: home.clone() })
    }

    async fn converse(&self, session: &mut Session, prompt: &Prompt, draft: &Draft) -> Result<String, Trouble> {
        let mut settings = self.settings.clone();
        if prompt.is_read_only && settings.access != Access::None {
            settings.access = Access::Read;
        }
        let (launch, _restrictions) = preset::for_turn(&settings)?;
        let exchange = Exchange { settings: &settings, launch, session, prompt, draft };
        match self.settings.kind {
            EngineKind::ClaudeCode => claude::converse(exchange).await,
            EngineKind::Codex => codex::converse(exchange).await,
            EngineKind::OpenClaw => {
                // With `--local` it locks its state, which all of a user's agents share.
                static LOCAL_STATE: Mutex<()> = Mutex::const_new(());
                let _turn = LOCAL_STATE.lock().await;
                openclaw::converse(exchange).await
            }
            _ => acp::converse(exchange).await,
        }
    }

    async fn filter(&self, prompt: &Prompt, draft: &Draft) -> Result<String, String> {
        let (output, exit) = self.settings.launch.run(session::whole(prompt), |text| draft.push(text)).await?;
        if exit.is_success() { Ok(output) } else { Err(exit.explain()) }
    }

    fn session_file(prompt: &Prompt) -> PathBuf {
        PathBuf::from(format!("sessions/{}.json", pergola_core::names::tool(prompt.participant_id.as_str())))
    }
}

#[async_trait]
impl Engine for Program {
    async fn respond(&self, prompt: &Prompt, draft: &Draft) -> Result<Reply, EngineError> {
        if self.settings.kind == EngineKind::Command {
            return self.filter(prompt, draft).await.map(Reply::text).map_err(EngineError::Failed);
        }
        let file = Self::session_file(prompt);
        let mut session = Session::load(&self.home, &file, &self.settings);
        let mut outcome = self.converse(&mut session, prompt, draft).await;
        if let Err(Trouble::SessionLost) = outcome {
            session = Session::new(&self.settings);
            draft.clear();
            outcome = self.converse(&mut session, prompt, draft).await;
        }
        match outcome {
            Ok(reply) => {
                // A prompt from outside any room has no next turn.
                if !prompt.participant_id.as_str().is_empty() {
                    session.save(&self.home, &file, prompt);
                }
                Ok(Reply::text(reply))
            }
            Err(Trouble::Failed(detail)) => Err(EngineError::Failed(detail)),
            Err(Trouble::SessionLost) => {
                Err(EngineError::Failed(format!("{} cannot start a session", self.settings.kind)))
            }
        }
    }

    fn model(&self) -> Option<&str> {
        Some(self.settings.model.as_deref().unwrap_or(self.settings.kind.name()))
    }

    async fn check(&self) -> Result<String, EngineError> {
        let ProgramSettings { kind, launch, access, .. } = &self.settings;
        let (mut name, folder) = (launch.name().to_owned(), launch.folder.display());
        if preset::usual(*kind).is_some() {
            let asking = launch.clone().with(["--version"]);
            let answer = tokio::time::timeout(VERSION_TIMEOUT, asking.run(String::new(), |_| {})).await;
            let late = |_| EngineError::Failed(format!("{name} --version did not answer; run it yourself to see why"));
            let (version, exit) = answer.map_err(late)?.map_err(EngineError::Failed)?;
            if !exit.is_success() {
                let fix =
                    if launch.wrapper.is_empty() { "install it again" } else { "check that its wrapper can reach it" };
                return Err(EngineError::Failed(format!("{}; {fix}", exit.explain())));
            }
            name = format!("{name} ({})", text::cut(version.trim().lines().next().unwrap_or_default(), 80));
        }
        Ok(if kind.is_coding_agent() {
            format!("{name} in {folder}, with access {access}")
        } else {
            format!("{name} in {folder}")
        })
    }

    fn is_text_only(&self) -> bool {
        true
    }
}

impl Exchange<'_> {
    /// A failure in the program's own words.
    fn reported(&self, said: &str) -> Trouble {
        // Some pass on their provider's whole answer.
        let body: serde_json::Value = serde_json::from_str(said).unwrap_or_default();
        let said = body["error"]["message"].as_str().unwrap_or(said);
        let (name, said) = (self.launch.name(), text::cut(text::mask(said).trim(), SHOWN_BYTES));
        Trouble::Failed(format!("{name} failed: {said}; run {name} yourself to check its sign-in and its model"))
    }
}
