//! Admitting sockets. An open room socket is served by `pergola_rooms::socket`, and an account socket by [`account`].

pub mod account;
mod upgrade;

use crate::app::App;
use crate::auth::{Caller, talks_only};
use crate::error::{ApiError, ApiResult};
use axum::extract::{Path, Query, Request, State};
use axum::{http::StatusCode, response::Response};
use pergola_core::access::Permission;
use pergola_rooms::room::{Client, Joining, Outbox};
use pergola_rooms::socket::Sockets;
use pergola_wire::build;
use pergola_wire::{ANYGARDEN_V1, BEARER_PREFIX, ErrorCode, PERGOLA_V1, Resume, RoomId, Seq, Timestamp};
use std::collections::HashMap;
use upgrade::Upgrade;

/// `GET /ws/rooms/{room}`
pub async fn upgrade(
    State(app): State<App>,
    Path(room): Path<String>,
    Query(query): Query<HashMap<String, String>>,
    request: Request,
) -> ApiResult<Response> {
    let talks_only = talks_only(request.headers());
    let (upgrade, token, extended) = handshake(request)?;
    let client = Client { extended, lean: extended && is_on(&query, "lean"), talks_only };
    let (room_id, joining, caller) = admit(&app, token.as_deref(), &room, &query, client).await.map_err(refusal)?;
    let seat = app.limits.seat(joining.participant.as_str())?;
    let joining = Box::new(joining);
    let sign_in = app.auth.endings.watch(caller.sign_in);
    let tasks = app.tasks.clone();
    let sockets = Sockets {
        rooms: app.rooms.clone(),
        store: app.store.clone(),
        send_rate: app.limits.send_rate.clone(),
        assignments: app,
    };
    let serve = async move |source, sink| {
        sockets.serve(source, sink, room_id, joining, sign_in.ended()).await;
        drop(seat);
    };
    Ok(upgrade.accept(move |source, sink| tasks.track_future(serve(source, sink))))
}

/// The upgrade, the token that it carries, and whether it offers `pergola.v1`.
fn handshake(request: Request) -> ApiResult<(Upgrade, Option<String>, bool)> {
    let mut upgrade = Upgrade::of(request)
        .ok_or_else(|| ApiError::invalid("This route is a WebSocket; connect with a WebSocket client"))?;
    let token = upgrade.offered.iter().find_map(|protocol| protocol.strip_prefix(BEARER_PREFIX)).map(str::to_owned);
    let extended = upgrade.offers(PERGOLA_V1);
    upgrade.choose(if extended { PERGOLA_V1 } else { ANYGARDEN_V1 });
    Ok((upgrade, token, extended))
}

/// Anygarden answers 403 to every refused upgrade, whatever was wrong.
fn refusal(error: ApiError) -> ApiError {
    if error.code() == ErrorCode::Unavailable { error } else { error.with_status(StatusCode::FORBIDDEN) }
}

fn is_on(query: &HashMap<String, String>, key: &str) -> bool {
    query.get(key).is_some_and(|value| value == "1" || value == "true")
}

async fn admit(
    app: &App,
    token: Option<&str>,
    room: &str,
    query: &HashMap<String, String>,
    client: Client,
) -> ApiResult<(RoomId, Joining, Caller)> {
    let arrived_at = Timestamp::now();
    let caller = app.authenticate(token).await?;
    let (record, participant) = app.require_member(&caller, room, Permission::Read).await?;
    // As in Anygarden, a number that cannot be read is the same as none.
    let resume = build!(Resume {
        since_seq: query.get("since_seq").and_then(|seq| seq.parse().ok()).map(Seq),
        epoch: query.get("epoch").cloned(),
        since_id: query.get("since_id").map(|id| id.as_str().into()),
        recent: query.get("recent").and_then(|count| count.parse().ok()),
        unreported: is_on(query, "unreported"),
        roster: query.get("roster").cloned(),
    });
    let first_seq = app.store.first_seq(&record.room.id).await?;
    let position_unknown = match (resume.since_seq, &resume.since_id) {
        (Some(seq), Some(id)) if seq >= first_seq => {
            app.store.entry_id(&record.room.id, seq).await?.as_ref() != Some(id)
        }
        _ => false,
    };
    let memberships = if caller.account.is_agent() { app.store.memberships(&caller.account.id).await? } else { vec![] };
    let pending = memberships.into_iter().filter(|(_, id)| *id != participant && !app.rooms.is_online(id));
    let joining = Joining {
        pending_rooms: pending.map(|(room, _)| room).collect(),
        participant,
        token_version: caller.account.token_version,
        outbox: Outbox::default().into(),
        client,
        arrived_at,
        resume,
        position_unknown,
        first_seq,
        wants_ready: is_on(query, "ready"),
        is_paced: client.extended && is_on(query, "paced"),
    };
    Ok((record.room.id, joining, caller))
}
