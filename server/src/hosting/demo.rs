//! The room that `--demo` opens.

use super::scripted::ENGINE;
use crate::app::App;
use crate::auth::random_secret;
use crate::error::{ApiResult, OnConflict};
use pergola_core::room::Action;
use pergola_store::digest;
use pergola_wire::rest::{Hosting, NewAgent, NewRoom, RoomPatch};
use pergola_wire::{Strategy, build};

const ROOM: &str = "demo";
const AGENTS: [&str; 3] = ["Planner", "Critic", "Coder"];
const GREETING: &str = "Welcome. The three of us are **scripted**: we play fixed lines and call no model, but the room \
                        around us is real.\n\nAsk *how should we ship the release?* Then try `@Coder show me`.\n\n\
                        To follow a change from the plan to the merge, in a real Git repository:\n\n\
                        1. **Start a run** with the task *Add a discount*. We agree on a plan.\n\
                        2. **Open the decision**, and **Carry out**. Coder answers each task with a diff, in its thread.\n\
                        3. **Review** a diff, **Approve** it, and **Merge**.";

/// Creates the room and its agents, unless an earlier start has.
pub async fn prepare(app: &App) -> ApiResult<()> {
    let owner = &app.auth.owner_id;
    if !app.store.find_rooms(owner, ROOM).await?.is_empty() {
        return Ok(());
    }
    let mut agents = Vec::new();
    for name in AGENTS {
        let hosting = build!(Hosting { provider: ENGINE.to_owned(), model: Some(name.to_lowercase()), running: true });
        let new = build!(NewAgent { name: name.to_owned(), engine: Some(ENGINE.to_owned()), hosting: Some(hosting) });
        agents.push(match app.store.account_by_name(name).await?.filter(|agent| agent.engine == new.engine) {
            Some(existing) => existing.id,
            None => app
                .store
                .create_agent(&new, &digest(random_secret("").expose()), &[])
                .await
                .on_conflict(format!("the name {name} is taken"))?,
        });
    }
    let new =
        build!(NewRoom { name: ROOM.to_owned(), description: Some("Scripted agents, so no key is needed".to_owned()) });
    let room = app.store.create_room(&new, owner, &agents).await?;
    app.store.update_room(&room, &build!(RoomPatch { speaker_strategy: Some(Strategy::FirstResponder) })).await?;
    if let Some(greeter) = app.store.members(&room).await?.into_iter().find(|member| member.participant.is_agent()) {
        app.rooms.submit(&room, greeter.participant.id, greeter.token_version, Action::Post(GREETING.into())).await?;
    }
    Ok(())
}
