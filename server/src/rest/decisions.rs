//! Decisions. These routes are for people: an agent is given those that match its question, as far as it may see them.

use super::extract::{Body, Query};
use super::{Created, created, files::as_download, messages::page_size, search::rooms_to_search};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use axum::extract::{Path, State};
use axum::{Json, response::Response};
use pergola_core::access::Permission;
use pergola_core::decision;
use pergola_core::room::{Action, copies::Place};
use pergola_store::DecisionPage;
use pergola_wire::decisions::{CarryOut, Decision, DecisionQuery, Handover};
use pergola_wire::{Message, Participant, RoomId, RunId, runs::Run, teams::Task};
use std::collections::HashMap;

const PAGE: u32 = 20;

/// What all the decisions of one room share.
struct RoomFacts {
    name: String,
    members: Vec<Participant>,
    tasks: Vec<Task>,
}

/// The runs that have ended in the caller's rooms, the last to end first.
#[utoipa::path(get, path = "/decisions", params(DecisionQuery), responses((status = 200, body = Vec<Decision>)))]
pub async fn list(
    State(app): State<App>,
    caller: Caller,
    Query(query): Query<DecisionQuery>,
) -> ApiResult<Json<Vec<Decision>>> {
    caller.require_person()?;
    let mut page = DecisionPage { limit: page_size(query.limit.or(Some(PAGE)))?, ..DecisionPage::default() };
    if let Some(room) = query.room.filter(|room| !room.is_empty()) {
        page.room = Some(app.require(&caller, &room, Permission::Read).await?.room.id);
    }
    if let Some(before) = query.before {
        room_of(&app, &caller, &before).await?;
        page.before = Some(before);
    }
    let found = match query.q.as_deref().map(str::trim).filter(|words| !words.is_empty()) {
        Some(words) => {
            let rooms = rooms_to_search(&app, &caller, page.room.clone()).await?;
            let _turn = app.limits.searches.acquire().await;
            app.store.find_decisions(&caller.account.id, rooms, page, words).await?
        }
        None => app.store.decisions(&caller.account.id, &page).await?,
    };
    let mut rooms = HashMap::new();
    let mut decisions = Vec::new();
    for (room, id) in found {
        if !rooms.contains_key(&room) {
            rooms.insert(room.clone(), RoomFacts::load(&app, &caller, &room).await?);
        }
        if let Some(run) = app.store.run(&room, &id).await? {
            decisions.push(rooms[&room].record(&app, &run).await?);
        }
    }
    Ok(Json(decisions))
}

/// One decision, by the id of its run.
#[utoipa::path(get, path = "/decisions/{id}", responses((status = 200, body = Decision)))]
pub async fn show(State(app): State<App>, caller: Caller, Path(id): Path<RunId>) -> ApiResult<Json<Decision>> {
    find(&app, &caller, &id).await.map(Json)
}

/// A decision as Markdown.
#[utoipa::path(get, path = "/decisions/{id}/export", responses((status = 200, description = "A download")))]
pub async fn export(State(app): State<App>, caller: Caller, Path(id): Path<RunId>) -> ApiResult<Response> {
    let found = find(&app, &caller, &id).await?;
    let name = format!("{}-decision-{}.md", found.room_name, found.task_seq);
    Ok(as_download(&name, "text/markdown; charset=utf-8", decision::document(&found).into()))
}

/// Give the agreed text to an agent, which turns it into tasks. The answer is the notice that wakes it.
#[utoipa::path(post, path = "/decisions/{id}/carry-out", request_body = CarryOut, responses((status = 201, body = Message)))]
pub async fn carry_out(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<RunId>,
    Body(CarryOut { agent, .. }): Body<CarryOut>,
) -> ApiResult<Created<Message>> {
    let room = room_of(&app, &caller, &id).await?;
    let (_, member) = app.require_member(&caller, room.as_str(), Permission::Post).await?;
    app.limits.send_rate.wait(&member).await;
    let action = Action::CarryOut { decision: id, agent };
    Ok(created(app.rooms.submit(&room, member, caller.account.token_version, action).await?.into_message()))
}

async fn find(app: &App, caller: &Caller, id: &RunId) -> ApiResult<Decision> {
    let room = room_of(app, caller, id).await?;
    let run = app.store.run(&room, id).await?.ok_or_else(missing)?;
    RoomFacts::load(app, caller, &room).await?.record(app, &run).await
}

/// A decision in someone else's room looks like none.
async fn room_of(app: &App, caller: &Caller, id: &RunId) -> ApiResult<RoomId> {
    caller.require_person()?;
    let page = DecisionPage { among: Some(vec![id.clone()]), limit: 1, ..DecisionPage::default() };
    app.store.decisions(&caller.account.id, &page).await?.pop().map(|(room, _)| room).ok_or_else(missing)
}

fn missing() -> ApiError {
    ApiError::not_found("Decision not found; its run has to have ended, in a room that you are in")
}

impl RoomFacts {
    async fn load(app: &App, caller: &Caller, room: &RoomId) -> ApiResult<Self> {
        Ok(Self {
            name: app.require(caller, room.as_str(), Permission::Read).await?.room.name,
            members: app.store.members(room).await?.into_iter().map(|member| member.participant).collect(),
            tasks: app.store.board(room).await?.tasks().to_vec(),
        })
    }

    async fn record(&self, app: &App, run: &Run) -> ApiResult<Decision> {
        let mut record = decision::record(run, &app.store.task_and_votes(run).await?);
        record.url = app.decision_url(&run.id);
        record.room_name.clone_from(&self.name);
        record.tasks = decision::tasks_of(run, &self.tasks, &self.members);
        record.handover = last_handover(app, run).await?;
        Ok(record)
    }
}

/// A handover is a copy of the agreed text, and is found as one.
async fn last_handover(app: &App, run: &Run) -> ApiResult<Option<Handover>> {
    let Some(agreed) = &run.proposal else { return Ok(None) };
    let copies = app.store.copies_of(&Place::new(&run.room_id, agreed.seq)).await?;
    for copy in copies.iter().rev().filter(|copy| copy.room == run.room_id) {
        let notice = app.store.message_at(&copy.room, copy.seq).await?;
        if let Some(handover) = notice.and_then(|notice| notice.metadata.handover()) {
            return Ok(Some(handover));
        }
    }
    Ok(None)
}
