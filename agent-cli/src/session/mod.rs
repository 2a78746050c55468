//! `agent-cli session`: a [`file`](mod@file) or the [`wizard`] describes a team, the [`stage`] puts it in a room, and the
//! [`journal`] tells what it does there. The server referees, as it does any run.

mod file;
mod journal;
mod stage;
mod wizard;

use crate::mirror::{self, Webhook};
use crate::server;
use anyhow::Context;
use file::SessionFile;
use futures_util::future::try_join_all;
use futures_util::{FutureExt, StreamExt};
use journal::Journal;
use pergola_sdk::engine::EngineKind;
use pergola_sdk::wire::build;
use pergola_sdk::wire::runs::{Act, ActKind, Run, RunKind, RunOutcome};
use pergola_sdk::{Agent, ChatClient, EventKind, local::Home, program};
use stage::Stage;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

const DEMO: &str = include_str!("../../../examples/sessions/gate.yaml");
const MIRROR_WAIT: Duration = Duration::from_secs(60);
const NOT_AGREED: u8 = 3;
const INTERRUPTED: u8 = 130;

#[derive(Clone, clap::Args)]
#[command(
    after_help = "Exit status: 0 agreed, or there was nothing to agree on; 3 not agreed; 1 failed; 130 interrupted"
)]
pub struct Args {
    /// The team's YAML file; without it, a wizard asks
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Allow scripted agents; with no --config, run a built-in example
    #[arg(long)]
    demo: bool,
    /// In place of the file's task
    #[arg(long, value_name = "TEXT")]
    task: Option<String>,
    /// Print one JSON object at the end, with summary, events and heard
    #[arg(long)]
    json: bool,
    /// Print only the last line
    #[arg(long)]
    quiet: bool,
    /// Where the wizard writes its file [default: agent-augury-session.yaml]
    #[arg(long, value_name = "FILE", conflicts_with = "config")]
    output: Option<PathBuf>,
    /// Have the wizard ask everything again
    #[arg(long, conflicts_with = "config")]
    reconfigure: bool,
    /// Work in this room of a running server, where people can watch [default: a server of its own, for this session]
    #[arg(long)]
    room: Option<String>,
    #[command(flatten)]
    server: server::Args,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (home, mut stop) =
        (Home::find()?, program::stop_signal().context("cannot listen for signals")?.boxed_local().shared());
    let mut file = match &args.config {
        Some(path) => SessionFile::load(path)?,
        None if args.demo && !args.reconfigure && args.output.is_none() => {
            SessionFile::parse(DEMO, "the demo".as_ref())?
        }
        None => tokio::select! {
            written = wizard::run(&args, &home) => match written? {
                Some(file) => file,
                None => return Ok(ExitCode::from(INTERRUPTED)),
            },
            () = &mut stop => return Ok(ExitCode::from(INTERRUPTED)),
        },
    };
    file.task = args.task.clone().or(file.task);
    let webhook = file.webhook()?;
    let mut stage = tokio::select! {
        stage = Stage::set(&args, &file, &home) => stage?,
        () = &mut stop => return Ok(ExitCode::from(INTERRUPTED)),
    };
    let mirroring = match webhook {
        Some(webhook) => Some(tokio::spawn(copy_run(stage.reader().await?, webhook, stage.run.clone()))),
        None => None,
    };

    let (journal, team) = (Journal::new(&stage, !args.quiet && !args.json), std::mem::take(&mut stage.team));
    let playing = async {
        if file.agents.iter().all(|agent| agent.engine == Some(EngineKind::Fake)) {
            rotate(team, &file, &stage, &journal).await
        } else {
            let_run(team, &stage, &journal).await
        }
    };
    let played = tokio::select! {
        played = playing => Some(played),
        () = &mut stop => None,
    };
    let is_through = matches!(played, Some(Ok(())));
    let kind = if is_through { ActKind::Finish } else { ActKind::Stop };
    // It is refused if the run has ended by itself.
    stage.api.act(stage.run.room_id.as_str(), &stage.run.id, &build!(Act { kind })).await.ok();
    let run = journal.catch_up().await?;
    if let Some(mirroring) = mirroring.filter(|_| played.is_some()) {
        tokio::select! {
            copied = tokio::time::timeout(MIRROR_WAIT, mirroring) => drop(copied.inspect_err(|_| tracing::warn!("Discord has not had the last messages"))),
            () = stop => {}
        }
    }
    journal.conclude(&run, file.gate.is_some(), args.json);
    stage.strike().await;
    Ok(ExitCode::from(match (played.transpose()?, run.outcome) {
        (None, _) => INTERRUPTED,
        (_, Some(RunOutcome::Failed)) => anyhow::bail!("{}", run.detail.unwrap_or_default()),
        (_, Some(RunOutcome::Agreed)) => 0,
        (_, Some(RunOutcome::Stopped)) if run.kind == RunKind::Session => 0,
        _ => NOT_AGREED,
    }))
}

/// Scripted agents take one step each, in the file's order, so that a demo is the same every time.
async fn rotate(
    team: Vec<(Agent, ChatClient)>,
    file: &SessionFile,
    stage: &Stage,
    journal: &Journal,
) -> anyhow::Result<()> {
    let mut playing = std::collections::VecDeque::new();
    for ((agent, client), profile) in team.into_iter().zip(&file.agents) {
        playing.push_back((journal.watch(agent).into_teammate(client, &stage.run).await?, profile.script.len()));
    }
    while let Some((mut teammate, steps_left)) = playing.pop_front() {
        if steps_left == 0 {
            continue;
        }
        let stepped = teammate.step().await;
        if journal.catch_up().await?.outcome.is_some() {
            break;
        }
        let has_acted = stepped?.is_some_and(|step| !step.reply.text.is_empty() || !step.reply.tool_calls.is_empty());
        playing.extend(has_acted.then_some((teammate, steps_left - 1)));
    }
    Ok(())
}

/// Agents work side by side, each when it is woken, until the server ends the run.
async fn let_run(team: Vec<(Agent, ChatClient)>, stage: &Stage, journal: &Journal) -> anyhow::Result<()> {
    let mut reader = stage.reader().await?;
    let working = try_join_all(team.into_iter().map(|(agent, client)| journal.watch(agent).run(client, [""; 0])));
    let following = async {
        while let Some(event) = reader.next().await {
            match event.kind {
                EventKind::Closed(error) => return Err(error.into()),
                // If the server has just gone, its return is an event too.
                EventKind::Run(_) | EventKind::Turn(_) | EventKind::CaughtUp
                    if journal.catch_up().await.is_ok_and(|run| run.outcome.is_some()) =>
                {
                    break;
                }
                _ => {}
            }
        }
        Ok(())
    };
    tokio::select! {
        followed = following => followed,
        ended = working => Ok(ended.map(drop)?),
    }
}

async fn copy_run(reader: ChatClient, webhook: Webhook, run: Run) {
    if let Err(error) = mirror::copy(reader, webhook, Some(run.id)).await {
        tracing::warn!("the mirror has stopped: {error:#}");
    }
}
