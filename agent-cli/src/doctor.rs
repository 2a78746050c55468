//! `agent-cli doctor`: a line for each thing that an agent needs. It creates nothing on the server and calls no model.

use crate::{describe, server};
use anyhow::ensure;
use futures_util::future::join_all;
use pergola_sdk::wire::{ErrorCode, Kind, build};
use pergola_sdk::{ChatClient, engine::EngineKind, local::Home, profile::Profile, text::printable};
use std::io::Write;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    agents: describe::Args,
    #[command(flatten)]
    server: server::Args,
}

type Finding = (String, anyhow::Result<String>);

/// Fails if the server, or an agent that was asked about, needs a fix. With none named, engines are only surveyed.
pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let home = Home::find()?;
    let client = args.server.builder().connect().await.map_err(server::explain);
    let mut needed: Vec<Finding> = vec![("server".to_owned(), signed_in(&client).await)];
    let mut optional = Vec::new();
    if args.agents.is_empty() {
        let kinds =
            EngineKind::all().filter(|kind| !matches!(kind, EngineKind::Acp | EngineKind::Command | EngineKind::Fake));
        optional = join_all(kinds.map(async |kind| engine(&build!(Profile { engine: Some(kind) }), &home).await)).await;
    } else {
        for profile in args.agents.profiles(&home)? {
            needed.push(engine(&profile, &home).await);
            for name in &profile.rooms {
                let Ok(client) = &client else { break };
                needed.push((format!("room {name}"), room(client, name).await));
            }
        }
    }
    let mut out = std::io::stdout().lock();
    for (findings, mark) in [(&needed, "FIX"), (&optional, "off")] {
        for (subject, finding) in findings {
            let (mark, detail) =
                finding.as_ref().map_or_else(|error| (mark, format!("{error:#}")), |detail| ("ok", detail.clone()));
            writeln!(out, "{}", printable(&format!("{mark:<4}{subject:<12} {detail}")))?;
        }
    }
    Ok(if needed.iter().all(|(_, finding)| finding.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn signed_in(client: &anyhow::Result<ChatClient>) -> anyhow::Result<String> {
    let client = client.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?;
    let me = client.me();
    ensure!(
        me.kind == Kind::Agent || me.is_admin,
        "the token is {}'s, a person's; use an agent's or an admin's",
        me.display_name
    );
    Ok(format!("{}, as {}", client.api().address().await?, me.display_name))
}

async fn engine(profile: &Profile, home: &Home) -> Finding {
    let finding = async { Ok(profile.agent(home).await?.engine().check().await?) };
    (profile.shown_name().to_owned(), finding.await)
}

async fn room(client: &ChatClient, name: &str) -> anyhow::Result<String> {
    // Anygarden's routes take no names. Locating would create the room on Pergola, which a check must not.
    let room = if client.api().is_anygarden() { client.locate(name).await? } else { name.to_owned() };
    match client.api().room(&room).await {
        Ok(detail) => Ok(format!("{} members", detail.participants.len())),
        Err(error) if error.code() == Some(ErrorCode::NotFound) && client.me().is_admin => {
            Ok("it will be created".to_owned())
        }
        Err(error) => anyhow::bail!("{error}; have a room admin add this agent"),
    }
}
