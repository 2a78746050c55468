//! Agents' entries in the ledger: one before each call to a model, and one after it.

use super::{
    check_model,
    extract::Body,
    usage::{agent_budget, room_budget},
};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult, OnConflict};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use pergola_core::access::Permission;
use pergola_core::room::{Action, RunAction};
use pergola_store::Refusal;
use pergola_wire::spending::{Call, CallEnd, CallOutcome, NewCall, Usage};
use pergola_wire::{CallId, Message, ParticipantId, build, limits};

/// Ask to call a model. It is refused with `over_budget` once the room's, the agent's or the run's budget is used up.
#[utoipa::path(post, path = "/rooms/{room}/calls", request_body = NewCall, responses((status = 204)))]
pub async fn start(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Body(new): Body<NewCall>,
) -> ApiResult<StatusCode> {
    caller.require_agent()?;
    let (record, agent) = app.require_member(&caller, &room, Permission::Post).await?;
    let room = record.room;
    check_model(Some(&new.model))?;
    if !(1..=limits::CLIENT_ID_BYTES).contains(&new.id.as_str().len()) {
        return Err(ApiError::invalid("A call's id has 1 to 128 bytes; use a UUID"));
    }
    let cause = match new.cause_seq {
        Some(seq) => app.store.message_at(&room.id, seq).await?,
        None => None,
    };
    let caused_by = match &cause {
        Some(question) => asker(&app, question, &agent).await?,
        None => String::new(),
    };
    let budgets = room_budget(&room).into_iter().chain(agent_budget(&caller.account)).collect();
    let call = build!(Call {
        id: new.id,
        room_id: Some(room.id.clone()),
        run_id: cause
            .as_ref()
            .and_then(|cause| cause.metadata.run())
            .filter(|mark| mark.wakes.contains(&agent) || mark.delivered_to.contains(&agent))
            .map(|mark| mark.id),
        room_name: room.name,
        agent_id: Some(caller.account.id),
        agent_name: caller.account.name,
        cause_seq: cause.as_ref().map(|cause| cause.seq),
        caused_by,
        model: new.model,
        is_fallback: new.is_fallback,
        usage: build!(Usage { input_tokens: new.estimated_input_tokens }),
    });
    let entered =
        app.store.start_call(&call, budgets).await.on_conflict("An earlier call has that id; use a new UUID")?;
    let Err(Refusal { problem, spent_run }) = entered else { return Ok(StatusCode::NO_CONTENT) };
    if let Some(run) = spent_run {
        let ending = Action::Run(RunAction::Exhausted(run, problem.detail.clone()));
        app.rooms.submit(&room.id, agent, caller.account.token_version, ending).await?;
    }
    Err(problem.into())
}

/// The name of whoever has the agent work on this message now.
async fn asker(app: &App, question: &Message, agent: &ParticipantId) -> ApiResult<String> {
    let turns = app.store.turns_for(&question.room_id, question.seq).await?;
    let retried_by = turns.into_iter().find(|turn| turn.participant_id == *agent).and_then(|turn| turn.retried_by);
    Ok(retried_by.unwrap_or_else(|| question.sender_name.clone()))
}

/// Say how a call ended. It is outside the room's routes, because the agent may have been removed meanwhile.
#[utoipa::path(put, path = "/calls/{id}", request_body = CallEnd, responses((status = 204)))]
pub async fn end(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<CallId>,
    Body(end): Body<CallEnd>,
) -> ApiResult<StatusCode> {
    caller.require_agent()?;
    check_model(end.model.as_deref())?;
    if !matches!(end.outcome, CallOutcome::Done | CallOutcome::Failed | CallOutcome::Cancelled) {
        return Err(ApiError::invalid("No such outcome; use done, failed or cancelled"));
    }
    let is_known = app.store.end_call(&id, Some(&caller.account.id), &end).await?;
    is_known.then_some(StatusCode::NO_CONTENT).ok_or_else(|| ApiError::not_found("Call not found; start it first"))
}
