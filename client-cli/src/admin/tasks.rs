use crate::output::{Report, table};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pergola_sdk::Api;
use pergola_sdk::wire::teams::{Task, TaskPatch, TaskState};
use pergola_sdk::wire::{Participant, build};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a room's tasks
    List { room: String },
    /// Add a task
    Add {
        room: String,
        title: String,
        /// A member of the room; an agent is woken
        #[arg(long, value_name = "NAME")]
        assignee: Option<String>,
    },
    /// Change a task
    Set {
        room: String,
        number: u32,
        #[command(flatten)]
        changes: Changes,
    },
    /// Delete a task
    Delete { room: String, number: u32 },
}

#[derive(clap::Args)]
#[group(required = true)]
pub struct Changes {
    #[arg(long)]
    title: Option<String>,
    /// A member of the room, or "" for nobody
    #[arg(long, value_name = "NAME")]
    assignee: Option<String>,
    #[arg(long, value_parser = PossibleValuesParser::new(["open", "in_progress", "done"])
        .map(|name| TaskState::from(name.as_str())))]
    state: Option<TaskState>,
}

pub async fn run(command: Command, api: &Api) -> anyhow::Result<Report> {
    let (task, room) = match command {
        Command::List { room } => {
            let tasks = api.tasks(&room).await?;
            return Ok(Report::new(&tasks, describe(&tasks, &api.room(&room).await?.participants)));
        }
        Command::Delete { room, number } => {
            api.delete_task(&room, number).await?;
            return Ok(Report::new(&(), format!("Deleted task {number}.")));
        }
        Command::Add { room, title, assignee } => {
            (api.create_task(&room, &build!(TaskPatch { title: Some(title), assignee })).await?, room)
        }
        Command::Set { room, number, changes: Changes { title, assignee, state } } => {
            (api.update_task(&room, number, &build!(TaskPatch { title, assignee, state })).await?, room)
        }
    };
    Ok(Report::new(&task, describe([&task], &api.room(&room).await?.participants)))
}

pub fn describe<'a>(tasks: impl IntoIterator<Item = &'a Task>, members: &[Participant]) -> String {
    let rows = tasks.into_iter().map(|task| {
        let assignee = members.iter().find(|member| Some(&member.id) == task.assignee.as_ref());
        let assignee = assignee.map_or("-", |member| &member.display_name);
        [&task.number.to_string(), task.state.as_str(), assignee, &task.title].map(str::to_owned)
    });
    table([["TASK", "STATE", "ASSIGNEE", "TITLE"].map(str::to_owned)].into_iter().chain(rows))
}
