use super::Switch;
use super::spending::{BudgetArgs, describe_budget};
use crate::output::{Report, on_off, table};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pergola_sdk::Api;
use pergola_sdk::wire::rest::{NewRoom, RoomPatch};
use pergola_sdk::wire::{Room, Strategy, build};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List your rooms; an admin sees all
    List,
    /// Create a room, with you as its owner
    Create {
        name: String,
        #[arg(long)]
        description: Option<String>,
    },
    /// Show a room's settings and members
    Show { room: String },
    /// Change a room's settings
    Set {
        room: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Turn context sharing on or off: whether agents take in what they are not to answer
    Context {
        room: String,
        #[arg(ignore_case = true)]
        switch: Switch,
    },
    /// Limit what a room's agents may spend together
    Budget {
        room: String,
        #[command(flatten)]
        limit: BudgetArgs,
    },
    /// Delete a room and all its messages
    Delete {
        room: String,
        /// Confirm that the messages may be lost
        #[arg(long, required = true)]
        yes: bool,
    },
}

#[derive(clap::Args)]
#[group(required = true)]
pub struct Settings {
    #[arg(long)]
    name: Option<String>,
    #[arg(long)]
    description: Option<String>,
    /// Whether agents take in what they are not to answer
    #[arg(long, ignore_case = true)]
    context: Option<Switch>,
    /// Who answers a message that addresses nobody: every agent, the one last spoken with, or none
    #[arg(long, value_parser = PossibleValuesParser::new(["mentioned_only", "first_responder", "listen_only"])
        .map(|name| Strategy::from(name.as_str())))]
    strategy: Option<Strategy>,
    /// The agent that first_responder starts with
    #[arg(long, value_name = "AGENT")]
    default_agent: Option<String>,
    /// How many times agents may wake each other with no person between; 0 for no limit
    #[arg(long, value_name = "N")]
    chain_limit: Option<u32>,
    /// Whether agents may start runs, such as debates
    #[arg(long, ignore_case = true)]
    agents_start_runs: Option<Switch>,
}

pub async fn run(command: Command, api: &Api) -> anyhow::Result<Report> {
    let room = match command {
        Command::List => {
            let rooms = api.rooms().await?;
            return Ok(Report::new(&rooms, describe(&rooms)));
        }
        Command::Show { room } => {
            let detail = api.room(&room).await?;
            let (settings, members) = (describe([&detail.room]), super::members::describe(&detail.participants));
            return Ok(Report::new(&detail, format!("{settings}\n\n{members}")));
        }
        Command::Delete { room, .. } => {
            api.delete_room(&room).await?;
            return Ok(Report::new(&(), format!("Deleted {room}.")));
        }
        Command::Budget { room, limit } => {
            let room = api.update_room(&room, &build!(RoomPatch { budget: Some(limit.budget()) })).await?;
            return Ok(Report::new(&room, describe_budget(&room.name, room.budget)));
        }
        Command::Create { name, description } => api.create_room(&build!(NewRoom { name, description })).await?,
        Command::Context { room, switch } => {
            api.update_room(&room, &build!(RoomPatch { context_window_enabled: Some(switch == Switch::On) })).await?
        }
        Command::Set { room, settings } => {
            if let Some(agent) = &settings.default_agent {
                api.set_representative(&room, Some(api.agent(agent).await?.id)).await?;
            }
            let patch = build!(RoomPatch {
                name: settings.name,
                description: settings.description,
                context_window_enabled: settings.context.map(|switch| switch == Switch::On),
                speaker_strategy: settings.strategy,
                chain_limit: settings.chain_limit,
                agents_start_runs: settings.agents_start_runs.map(|switch| switch == Switch::On),
            });
            api.update_room(&room, &patch).await?
        }
    };
    Ok(Report::new(&room, describe([&room])))
}

fn describe<'a>(rooms: impl IntoIterator<Item = &'a Room>) -> String {
    let rows = rooms.into_iter().map(|room| {
        let (context, strategy) = (on_off(room.context_window_enabled).to_owned(), room.speaker_strategy.to_string());
        [room.name.clone(), context, strategy, room.chain_limit.to_string(), room.id.to_string()]
    });
    table([["ROOM", "CONTEXT", "STRATEGY", "CHAIN LIMIT", "ID"].map(str::to_owned)].into_iter().chain(rows))
}
