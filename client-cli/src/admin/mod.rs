//! Subcommands that each make one change, or answer one question, and exit.

mod agents;
mod invites;
pub mod members;
mod rooms;
mod spending;

use crate::output::{Report, table};
use clap::ValueEnum;
use pergola_sdk::Api;
use std::collections::HashMap;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List, create, change and delete rooms
    #[command(alias = "room")]
    Rooms {
        #[command(subcommand)]
        command: Option<rooms::Command>,
    },
    /// List, add and remove a room's members
    #[command(subcommand, alias = "member")]
    Members(members::Command),
    /// List, create and change agents and their tokens
    #[command(alias = "agent")]
    Agents {
        #[command(subcommand)]
        command: Option<agents::Command>,
    },
    /// List, create and revoke invitation links
    #[command(alias = "invite")]
    Invites {
        #[command(subcommand)]
        command: Option<invites::Command>,
    },
    /// Show what agents have spent, and their budgets
    Usage(spending::UsageArgs),
    /// List, set and delete models' prices
    #[command(alias = "price")]
    Prices {
        #[command(subcommand)]
        command: Option<spending::PriceCommand>,
    },
    /// Find the latest messages in your rooms that hold a text
    Search { text: String },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

pub async fn run(command: Command, api: &Api) -> anyhow::Result<Report> {
    match command {
        Command::Rooms { command } => rooms::run(command.unwrap_or(rooms::Command::List), api).await,
        Command::Members(command) => members::run(command, api).await,
        Command::Agents { command } => agents::run(command.unwrap_or(agents::Command::List), api).await,
        Command::Invites { command } => invites::run(command.unwrap_or(invites::Command::List), api).await,
        Command::Usage(args) => spending::usage(args, api).await,
        Command::Prices { command } => spending::prices(command.unwrap_or(spending::PriceCommand::List), api).await,
        Command::Search { text } => {
            let found = api.search(&text).await?;
            let rooms: HashMap<_, _> = api.rooms().await?.into_iter().map(|room| (room.id, room.name)).collect();
            let rows = found.iter().map(|message| {
                let room = rooms.get(&message.room_id).cloned().unwrap_or_default();
                [room, format!("#{}", message.seq), format!("{}: {}", message.sender_name, message.content)]
            });
            Ok(Report::new(&found, table(rows)))
        }
    }
}
