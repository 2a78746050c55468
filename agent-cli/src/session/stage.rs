//! Where a session takes place: a server, a room, the agents in it, and the run.

use super::{Args, file::SessionFile};
use crate::describe::allow_fake;
use crate::server::explain;
use anyhow::{Context, ensure};
use pergola_sdk::wire::runs::Run;
use pergola_sdk::{Agent, Api, ChatClient, ClientBuilder, Start, local::Home};
use pergola_server::{Config, Server};
use std::net::Ipv4Addr;
use tempfile::TempDir;
use tokio::{sync::oneshot, task::JoinHandle};

pub struct Stage {
    /// As whoever started the run.
    pub api: Api,
    pub run: Run,
    pub team: Vec<(Agent, ChatClient)>,
    embedded: Option<Embedded>,
}

/// A server that lasts as long as the session, and that no other program is told of.
struct Embedded {
    url: String,
    token: String,
    stop: oneshot::Sender<()>,
    running: JoinHandle<()>,
    folder: TempDir,
}

impl Embedded {
    async fn start() -> anyhow::Result<Self> {
        let folder =
            TempDir::with_prefix("pergola-session-").context("cannot make a temporary folder; check TMPDIR")?;
        let mut config = Config::new(folder.path());
        (config.listen, config.send_rate, config.owner_name) =
            ((Ipv4Addr::LOCALHOST, 0).into(), 0, "the user".to_owned());
        let (server, (stop, stopped)) = (Server::start(config).await?, oneshot::channel());
        let (url, token) = (server.url().to_owned(), server.owner_token().expose().to_owned());
        Ok(Self { url, token, stop, running: tokio::spawn(server.run(async { drop(stopped.await) })), folder })
    }

    fn builder(&self) -> ClientBuilder {
        ChatClient::builder().server(&self.url).token(self.token.clone()).home(Home::at(self.folder.path()))
    }
}

impl Stage {
    pub async fn set(args: &Args, file: &SessionFile, home: &Home) -> anyhow::Result<Self> {
        let has_server_flag = args.server.server != std::env::var("PERGOLA_SERVER").ok();
        ensure!(args.room.is_some() || !has_server_flag, "--server needs a room to work in; add --room NAME");
        ensure!(
            args.room.is_some() || !file.needs_person(),
            "last_word needs a room that the person can join; add --room NAME"
        );
        let mut agents = Vec::new();
        for profile in &file.agents {
            let building = async { allow_fake(profile, args.demo).and(Ok(profile.agent(home).await?)) };
            let agent = building.await.with_context(|| profile.shown_name().to_owned())?;
            agent.engine().sign_in().await?;
            agents.push(agent);
        }

        let embedded = if args.room.is_none() { Some(Embedded::start().await?) } else { None };
        let builder = || embedded.as_ref().map_or_else(|| args.server.builder(), Embedded::builder);
        let (name, starter) = (args.room.as_deref().unwrap_or("session"), builder().connect().await.map_err(explain)?);
        ensure!(starter.me().is_admin, "a session creates its agents; give an admin's token");
        let starter = starter.setting_up();
        let (room, mut team) = (starter.locate(name).await?, Vec::new());
        for (agent, profile) in agents.into_iter().zip(&file.agents) {
            let engine = profile.engine.map_or("", |kind| kind.name());
            let client = builder().agent(profile.shown_name()).engine_label(engine).connect().await?;
            client.locate(&room).await?;
            team.push((agent, client));
        }

        // The same session, started again after it was killed, goes on.
        let (api, new) = (starter.api().clone(), file.request());
        let is_ours = |run: &Run| run.outcome.is_none() && (run.kind, run.task.as_str()) == (new.kind, new.task.trim());
        let run = match api.runs(&room).await?.into_iter().find(is_ours) {
            Some(run) => run,
            None => api.start_run(&room, &new).await?,
        };
        Ok(Self { api, run, team, embedded })
    }

    /// A client that reads the room from the run's start.
    pub async fn reader(&self) -> anyhow::Result<ChatClient> {
        let mut client = ChatClient::with_api(self.api.clone()).await?;
        client.join_from(self.run.room_id.as_str(), Start::After(self.run.task_seq.previous())).await?;
        Ok(client)
    }

    pub async fn strike(self) {
        if let Some(Embedded { stop, running, folder, .. }) = self.embedded {
            drop(stop);
            running.await.ok();
            drop(folder);
        }
    }
}
