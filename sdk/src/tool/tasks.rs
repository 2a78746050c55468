//! `tasks`, for an agent's model and for MCP.

use super::{Context, Tool};
use crate::{Api, Result, RoomState};
use pergola_wire::build;
use pergola_wire::teams::{Task, TaskPatch, TaskState};
use schemars::JsonSchema;
use serde::Deserialize;

pub const TASKS: &str = "tasks";

#[derive(Deserialize, JsonSchema)]
pub struct TaskRequest {
    /// The task to change
    number: Option<u32>,
    title: Option<String>,
    /// A member's name
    assignee: Option<String>,
    /// open, in_progress or done
    state: Option<String>,
}

/// `tasks`, which lists, adds and changes the room's tasks.
pub fn tasks() -> Tool {
    let description = "This room's task list. With no arguments it lists; a title adds a task; a number changes one";
    Tool::typed(TASKS, description, |request: TaskRequest, Context { api, room }| async move {
        request.carry_out(&api, &room.state()).await
    })
}

impl TaskRequest {
    pub(crate) async fn carry_out(self, api: &Api, room: &RoomState) -> Result<String> {
        // Models fill in fields that they do not mean with zero and empty text.
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let state = given(self.state).map(|state| state.trim().to_lowercase().replace([' ', '-'], "_").as_str().into());
        let (id, patch) = (
            room.room.id.as_str(),
            build!(TaskPatch { title: given(self.title), assignee: given(self.assignee), state }),
        );
        let mut tasks = match self.number.filter(|number| *number > 0) {
            Some(number) => vec![api.update_task(id, number, &patch).await?],
            None if patch.title.is_some() => vec![api.create_task(id, &patch).await?],
            None => api.tasks(id).await?,
        };
        // A long list is cut at its end.
        tasks.sort_by_key(|task| task.state == TaskState::Done);
        let line = |Task { number, title, assignee, state, .. }: &Task| {
            let assignee =
                assignee.as_ref().and_then(|id| room.member(id)).map_or("nobody", |member| &member.display_name);
            format!("{number}. {title} ({state}, {assignee})")
        };
        Ok(if tasks.is_empty() {
            "No tasks.".to_owned()
        } else {
            tasks.iter().map(line).collect::<Vec<_>>().join("\n")
        })
    }
}
