//! The account socket: a person's rooms with their unread counts, sent whole whenever they change.

use super::writer::{PING_INTERVAL, close_frame};
use super::{handshake, refusal};
use crate::app::App;
use crate::auth::Caller;
use crate::error::ApiResult;
use crate::room::{News, encode};
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade, rejection::WebSocketUpgradeRejection};
use axum::response::Response;
use pergola_wire::{AccountId, ClientFrame, CloseReason, ErrorCode, RoomList, ServerFrame, build};
use std::time::Duration;
use tokio::sync::broadcast::Receiver;
use tokio::time::{Instant, sleep_until, timeout};

/// However busy its rooms are, a list is made at most this often.
const UPDATE_INTERVAL: Duration = Duration::from_millis(150);

/// `GET /ws/account`
pub async fn upgrade(
    State(app): State<App>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> ApiResult<Response> {
    let (upgrade, token, _) = handshake(upgrade)?;
    let caller = Caller::authenticate(&app, token.as_deref()).await.map_err(refusal)?;
    caller.require_person()?;
    Ok(upgrade.on_upgrade(async move |mut socket| {
        let reason = tokio::select! {
            reason = serve(&app, &mut socket, token.as_deref(), &caller.account.id) => reason,
            () = app.shutdown.cancelled() => Some(CloseReason::ShuttingDown),
        };
        if let Some(reason) = reason {
            send(&mut socket, close_frame(reason)).await;
        }
    }))
}

/// Returns why to close, or `None` if the peer has gone.
async fn serve(app: &App, socket: &mut WebSocket, token: Option<&str>, account: &AccountId) -> Option<CloseReason> {
    let (mut news, mut sent) = (app.rooms.news(), None);
    let (mut due, mut updated_at, mut heard_at) = (Some(Instant::now()), Instant::now(), Instant::now());
    let mut pings = tokio::time::interval_at(heard_at + PING_INTERVAL, PING_INTERVAL);
    loop {
        tokio::select! {
            () = concerning(&mut news, account, sent.as_ref()), if due.is_none() => due = Some(updated_at + UPDATE_INTERVAL),
            () = sleep_until(due.unwrap_or(updated_at)), if due.is_some() => {
                // What has been announced so far is in the list that is about to be made.
                (news, due, updated_at) = (news.resubscribe(), None, Instant::now());
                let list = match list(app, token).await {
                    Ok(list) => list,
                    Err(error) if error.code() == ErrorCode::Unauthenticated => return Some(CloseReason::Revoked),
                    Err(_) => return Some(CloseReason::ServerFault),
                };
                if sent.replace(list.clone()).as_ref() != Some(&list) {
                    send(socket, Message::Text(encode(&ServerFrame::Rooms(list)))).await?;
                }
            }
            message = socket.recv() => {
                heard_at = Instant::now();
                if let Message::Text(text) = message?.ok()?
                    && matches!(serde_json::from_str(&text), Ok(ClientFrame::Ping))
                {
                    send(socket, Message::Text(encode(&ServerFrame::Pong))).await?;
                }
            }
            _ = pings.tick() => {
                (heard_at.elapsed() < 3 * PING_INTERVAL).then_some(())?;
                send(socket, Message::Ping(Default::default())).await?;
            }
        }
    }
}

async fn concerning(news: &mut Receiver<News>, account: &AccountId, list: Option<&RoomList>) {
    loop {
        match news.recv().await {
            Ok(News::Room(id)) if list.is_some_and(|list| list.rooms.iter().all(|summary| summary.room.id != id)) => {}
            Ok(News::Account(id)) if id != *account => {}
            _ => return,
        }
    }
}

/// The token is checked each time, so a list never goes to one that has been revoked.
async fn list(app: &App, token: Option<&str>) -> ApiResult<RoomList> {
    let account = Caller::authenticate(app, token).await?.account;
    Ok(build!(RoomList { rooms: app.store.summaries(&account).await?, projects: app.store.projects(&account).await? }))
}

async fn send(socket: &mut WebSocket, message: Message) -> Option<()> {
    timeout(PING_INTERVAL, socket.send(message)).await.ok()?.ok()
}
