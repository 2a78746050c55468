//! The chat. Lines come from a [`terminal`] or a pipe and go to the [`composer`]; the room's events go through the
//! [`transcript`] to the [`screen`].

mod activity;
pub mod advice;
mod arguments;
mod commands;
mod completion;
mod composer;
pub mod directory;
mod feed;
mod files;
mod hunks;
mod piped;
mod runs;
mod screen;
mod tasks;
mod terminal;
mod transcript;
pub mod waiting;
mod why;
pub mod wording;
mod work;

use crate::sign_ins::Identity;
use anyhow::{Context, bail};
use composer::Composer;
use directory::Directory;
use feed::Feed;
use pergola_sdk::{ChatClient, Start, program};
use screen::Screen;
use std::cell::RefCell;
use std::io::{IsTerminal, stdin, stdout};
use std::process::ExitCode;
use std::time::Duration;
use transcript::Transcript;
use waiting::Waiting;

#[derive(clap::Args)]
pub struct Args {
    /// The room to chat in, by name or id. May be repeated: lines go to the first
    #[arg(long = "room", value_name = "ROOM")]
    rooms: Vec<String>,
    /// How many earlier messages to show on joining
    #[arg(long, value_name = "N", default_value_t = 20)]
    history: u32,
    /// After piped input ends, wait for the agents to deal with it, at most this long
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "300", value_parser = program::seconds)]
    wait: Option<Duration>,
}

/// One line of input, or why it could not be read.
type Line = anyhow::Result<String>;

pub async fn run(args: Args, identity: &Identity, json: bool) -> anyhow::Result<ExitCode> {
    let mut client = identity.connect().await?;
    if args.rooms.is_empty() {
        let names: Vec<_> = client.api().rooms().await?.into_iter().map(|room| room.name).collect();
        let known = if names.is_empty() { String::new() } else { format!("; your rooms are {}", names.join(", ")) };
        bail!("say which room with --room, as in: client-cli --room r1{known}");
    }
    let mut rooms = Vec::new();
    for name in &args.rooms {
        // A room that is made now would have no agent to wait for.
        if args.wait.is_some() {
            require_room(&client, name).await?;
        }
        rooms.push(
            client.join_from(name, Start::Recent(args.history)).await.with_context(|| format!("cannot join {name}"))?,
        );
    }

    share_time_zone(&client).await;
    let directory = Directory::load(client.api()).await;
    let is_dumb = std::env::var("TERM").is_ok_and(|term| term == "dumb");
    let (screen, lines) = if stdin().is_terminal() && stdout().is_terminal() && !json && !is_dumb {
        let (terminal, lines) = terminal::open(rooms[0].clone(), directory.clone())?;
        (Screen::Terminal(terminal), lines)
    } else {
        (if json { Screen::Json } else { Screen::Plain }, piped::lines())
    };
    let api = client.api().clone();
    let waiting = RefCell::new(Waiting::new(args.wait.is_some()));
    let transcript = Transcript::new(&screen, rooms.len() > 1);
    let mut feed = Feed { client, transcript, rooms: &rooms, waiting: &waiting };
    let composer = Composer::new(&api, &directory, &screen, &rooms, &waiting);
    let stop = program::stop_signal().context("cannot listen for signals")?;
    let chat = async {
        feed.catch_up().await?;
        let all_sent = tokio::select! {
            all_sent = composer.run(lines) => all_sent,
            lost = feed.follow(|| false) => lost.map(|()| false)?,
        };
        feed.drain().await?;
        if let Some(limit) = args.wait {
            feed.ask_after_awaited().await;
            let settled = tokio::time::timeout(limit, feed.follow(|| waiting.borrow().is_over())).await;
            settled.with_context(|| {
                format!("the agents were not done after {limit:?}; wait longer with --wait SECONDS")
            })??;
        }
        anyhow::Ok(all_sent && !waiting.borrow().any_failed())
    };
    tokio::select! {
        succeeded = chat => Ok(if succeeded? { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
        () = stop => Ok(ExitCode::from(130)),
    }
}

/// A script may run far from its owner, so it sets the zone only if there is none yet.
async fn share_time_zone(client: &ChatClient) {
    let known = client.me().time_zone.as_deref();
    if let Some(zone) = jiff::tz::TimeZone::system().iana_name()
        && known != Some(zone)
        && (known.is_none() || stdin().is_terminal())
    {
        // An agent has none, and an Anygarden server keeps none.
        client.api().set_time_zone(zone).await.ok();
    }
}

/// Joining would otherwise create the room, where the caller may.
pub async fn require_room(client: &ChatClient, room: &str) -> anyhow::Result<()> {
    if client.can_set_up() {
        let found = client.api().room(room).await;
        found.with_context(|| format!("cannot join {room}, which `client-cli rooms` does not list"))?;
    }
    Ok(())
}
