//! The account socket: a person's rooms with their unread counts, sent whole whenever they change.

use super::writer::PING_INTERVAL;
use super::{CLOSE_GRACE, handshake, refusal};
use crate::app::App;
use crate::auth::Caller;
use crate::error::ApiResult;
use crate::room::{News, encode};
use crate::websocket::{Frames, Incoming, Sink, Source};
use axum::extract::{Request, State};
use axum::response::Response;
use pergola_wire::{AccountId, ClientFrame, CloseReason, ErrorCode, RoomList, ServerFrame, build};
use std::time::Duration;
use tokio::sync::broadcast::Receiver;
use tokio::time::{Instant, sleep_until, timeout};

/// However busy its rooms are, a list is made at most this often.
const UPDATE_INTERVAL: Duration = Duration::from_millis(150);

/// `GET /ws/account`
pub async fn upgrade(State(app): State<App>, request: Request) -> ApiResult<Response> {
    let (upgrade, token, _) = handshake(request)?;
    let caller = Caller::authenticate(&app, token.as_deref()).await.map_err(refusal)?;
    caller.require_person()?;
    let seat = app.limits.seat(caller.account.id.as_str())?;
    Ok(upgrade.accept(async move |mut source, mut sink| {
        let _seat = seat;
        let close = tokio::select! {
            close = serve(&app, &mut source, &mut sink, token.as_deref(), &caller.account.id) => close,
            () = app.shutdown.cancelled() => Some(Frames::close(CloseReason::ShuttingDown)),
        };
        if let Some(close) = close {
            timeout(CLOSE_GRACE, sink.close(close)).await.ok();
        }
    }))
}

/// Returns the close frame to send, or `None` if the peer has gone.
async fn serve(
    app: &App,
    source: &mut Source,
    sink: &mut Sink,
    token: Option<&str>,
    account: &AccountId,
) -> Option<Frames> {
    let (mut news, mut sent) = (app.rooms.news(), None);
    let (mut due, mut updated_at, mut heard_at) = (Some(Instant::now()), Instant::now(), Instant::now());
    let mut pings = tokio::time::interval_at(heard_at + PING_INTERVAL, PING_INTERVAL);
    loop {
        tokio::select! {
            () = concerning(&mut news, account, sent.as_ref()), if due.is_none() => due = Some(updated_at + UPDATE_INTERVAL),
            () = sleep_until(due.unwrap_or(updated_at)), if due.is_some() => {
                // What has been announced so far is in the list that is about to be made.
                (news, due, updated_at) = (news.resubscribe(), None, Instant::now());
                let list = match Box::pin(list(app, token)).await {
                    Ok(list) => list,
                    Err(error) if error.code() == ErrorCode::Unauthenticated => return Some(Frames::close(CloseReason::Revoked)),
                    Err(_) => return Some(Frames::close(CloseReason::ServerFault)),
                };
                if sent.replace(list.clone()).as_ref() != Some(&list) {
                    send(sink, encode(&ServerFrame::Rooms(list))).await?;
                }
            }
            incoming = source.next() => {
                heard_at = Instant::now();
                match incoming.ok()? {
                    Incoming::Text(text) if matches!(serde_json::from_str(&text), Ok(ClientFrame::Ping)) => {
                        send(sink, encode(&ServerFrame::Pong)).await?;
                    }
                    Incoming::Ping(pong) => send(sink, pong).await?,
                    Incoming::Close(answer) => return Some(answer),
                    Incoming::Text(_) | Incoming::Binary | Incoming::Pong => {}
                }
            }
            _ = pings.tick() => {
                (heard_at.elapsed() < 3 * PING_INTERVAL).then_some(())?;
                send(sink, Frames::ping()).await?;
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

async fn send(sink: &mut Sink, frames: Frames) -> Option<()> {
    timeout(PING_INTERVAL, sink.send(frames)).await.ok()?.ok()
}
