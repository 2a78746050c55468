//! The account socket: a person's rooms, what moves in their counts, and their read marks.

mod update;

use super::{handshake, refusal};
use crate::app::App;
use crate::error::{ApiError, ApiResult};
use axum::extract::{Request, State};
use axum::response::Response;
use pergola_rooms::room::encode;
use pergola_rooms::socket::{CLOSE_GRACE, PING_INTERVAL};
use pergola_rooms::tabs::{Pending, Tab};
use pergola_rooms::websocket::{Frames, Incoming, Sink, Source};
use pergola_wire::{ClientFrame, CloseReason, RoomReadMark, ServerFrame};
use std::{sync::Arc, time::Duration};
use tokio::time::{Instant, sleep_until, timeout};
use update::Updates;

/// The least time between two updates, and between two that bring only unread counts.
const UPDATE_INTERVAL: Duration = Duration::from_millis(100);
const COUNTS_INTERVAL: Duration = Duration::from_secs(1);

/// `GET /ws/account`
pub async fn upgrade(State(app): State<App>, request: Request) -> ApiResult<Response> {
    let (upgrade, token, _) = handshake(request)?;
    let caller = app.authenticate(token.as_deref()).await.map_err(refusal)?;
    caller.require_person()?;
    let seat = app.limits.seat(caller.account.id.as_str())?;
    let sign_in = app.auth.endings.watch(caller.sign_in);
    let person = caller.account.id;
    Ok(upgrade.accept(async move |mut source, mut sink| {
        let _seat = seat;
        let (tab, is_first) = app.rooms.tabs().open(&person);
        if is_first {
            app.show_presence(&person).await;
        }
        let close = tokio::select! {
            close = serve(&app, &mut source, &mut sink, &tab) => close,
            () = sign_in.ended() => Some(Frames::close(CloseReason::Revoked)),
            () = app.shutdown.cancelled() => Some(Frames::close(CloseReason::ShuttingDown)),
        };
        if app.rooms.tabs().close(&tab) {
            app.show_presence(&person).await;
        }
        if let Some(close) = close {
            timeout(CLOSE_GRACE, sink.close(close)).await.ok();
        }
    }))
}

/// Returns the close frame to send, or `None` if the peer has gone.
async fn serve(app: &App, source: &mut Source, sink: &mut Sink, tab: &Arc<Tab>) -> Option<Frames> {
    let mut updates = Updates::new(app, tab);
    let mut pending = tab.pending.subscribe();
    let mut updated_at = None;
    let mut heard_at = Instant::now();
    let mut pings = tokio::time::interval_at(heard_at + PING_INTERVAL, PING_INTERVAL);
    loop {
        let interval = match *pending.borrow_and_update() {
            Pending::Nothing => None,
            Pending::Counts => Some(COUNTS_INTERVAL),
            Pending::More => Some(UPDATE_INTERVAL),
        };
        let due = updated_at.zip(interval).map_or(heard_at, |(last, interval)| last + interval);
        tokio::select! {
            biased;
            () = sleep_until(due), if interval.is_some() => {
                updated_at = Some(Instant::now());
                let Ok(frames) = Box::pin(updates.next()).await else { return Some(Frames::close(CloseReason::ServerFault)) };
                if !frames.is_empty() {
                    send(sink, Frames::text(frames)).await?;
                }
            }
            _ = pending.changed() => {}
            incoming = source.next() => {
                heard_at = Instant::now();
                match incoming.ok()? {
                    Incoming::Text(text) => match serde_json::from_str(&text) {
                        Ok(ClientFrame::Ping) => send(sink, encode(&ServerFrame::Pong)).await?,
                        Ok(ClientFrame::Read(read)) => {
                            if let Err(error) = Box::pin(mark_read(app, tab, read)).await {
                                send(sink, encode(&ServerFrame::Error(error.into()))).await?;
                            }
                        }
                        _ => {}
                    },
                    Incoming::Ping(pong) => send(sink, pong).await?,
                    Incoming::Close(answer) => return Some(answer),
                    Incoming::Binary | Incoming::Pong => {}
                }
            }
            _ = pings.tick() => {
                (heard_at.elapsed() < 3 * PING_INTERVAL).then_some(())?;
                send(sink, Frames::ping()).await?;
            }
        }
    }
}

async fn mark_read(app: &App, tab: &Tab, RoomReadMark { room_id, mark, .. }: RoomReadMark) -> ApiResult<()> {
    let reader = tab.kept().rooms.get(&room_id).map(|tally| tally.member.clone());
    let reader = reader.ok_or_else(|| ApiError::forbidden("Not a member of this room"))?;
    app.mark_read(&tab.person, room_id, reader, mark).await
}

async fn send(sink: &mut Sink, frames: Frames) -> Option<()> {
    timeout(PING_INTERVAL, sink.send(frames)).await.ok()?.ok()
}
