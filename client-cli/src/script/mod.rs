//! The commands for scripts and CI jobs. Each takes all of standard input as one thing, and its exit status says how
//! that fared.

pub mod review;
pub mod send;

use crate::chat::require_room;
use anyhow::{Context, ensure};
use pergola_sdk::wire::limits::FILE_BYTES;
use pergola_sdk::{ChatClient, Room};
use std::io::Read;

const INTERRUPTED: u8 = 130;

/// Unlike the chat, these never create a room, since a script's name for one may be misspelt.
async fn join(client: &mut ChatClient, room: &str) -> anyhow::Result<Room> {
    require_room(client, room).await?;
    client.join(room).await.with_context(|| format!("cannot join {room}"))
}

fn read_whole(source: impl Read, name: &str) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
    ensure!(bytes.len() <= FILE_BYTES, "{name} is over 10 MiB; send it in parts");
    Ok(bytes)
}
