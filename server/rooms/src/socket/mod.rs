//! An open room socket. Its `reader` hands frames to the room, and its `writer` empties its outbox.
//!
//! Each is a task of its own, so that a send wakes only the reader. A room wakes the writer only for what it cannot write at once.

mod reader;
mod writer;

pub use writer::PING_INTERVAL;

use crate::anygarden::assignment::Assignments;
use crate::room::{Command, Joining, Rooms, SharedSink};
use crate::websocket::{Sink, Source};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use pergola_store::Store;
use pergola_wire::{CloseReason, ParticipantId, RoomId};
use reader::Reader;
use std::{num::NonZeroU32, sync::Arc, time::Duration};
use writer::Log;

/// How long a closed socket has to take its last frames and the close reason.
pub const CLOSE_GRACE: Duration = Duration::from_secs(10);

/// How fast each member may send. It holds a few bytes for each that has sent since the start.
#[derive(Clone)]
pub struct SendRate(Option<Arc<DefaultKeyedRateLimiter<ParticipantId>>>);

impl SendRate {
    /// 0 is no limit.
    pub fn per_second(rate: u32) -> Self {
        Self(NonZeroU32::new(rate).map(Quota::per_second).map(RateLimiter::keyed).map(Arc::new))
    }

    /// Slows a member who sends too fast. Nothing is dropped.
    pub async fn wait(&self, sender: &ParticipantId) {
        if let Some(limiter) = &self.0 {
            limiter.until_key_ready(sender).await;
        }
    }
}

/// What all of a server's room sockets share.
pub struct Sockets {
    pub rooms: Rooms,
    /// For replays, which must not take the readers that rooms wait for.
    pub store: Store,
    pub send_rate: SendRate,
    pub assignments: Arc<dyn Assignments>,
}

impl Sockets {
    /// Returns when the socket has closed. It is closed once `revoked` resolves.
    pub async fn serve(
        &self,
        source: Source,
        sink: Sink,
        room: RoomId,
        joining: Box<Joining>,
        revoked: impl Future<Output = ()>,
    ) {
        let inbox = self.rooms.inbox(&room);
        let outbox = joining.outbox.clone();
        let reader = Reader::new(&joining, inbox.clone(), self.send_rate.clone());
        if inbox.send(Command::Join(joining)).await.is_err() {
            outbox.close(CloseReason::ShuttingDown);
        }
        // It outlives the writer: dropping a socket with input unread would reset it, and the peer could lose the last frames.
        let sink = Arc::new(SharedSink::new(sink));
        outbox.attach(&sink);
        let log = Log { store: self.store.clone(), assignments: self.assignments.clone(), room };
        let writing = writer::spawn(sink.clone(), outbox.clone(), log);
        let reading = reader.spawn(source);
        let closing = async {
            tokio::select! {
                () = outbox.closed() => {}
                () = revoked => outbox.close(CloseReason::Revoked),
            }
            inbox.send(Command::Leave(outbox.clone())).await.ok();
            tokio::time::sleep(CLOSE_GRACE).await;
        };
        let answer = tokio::select! {
            answer = reading => answer.ok().flatten(),
            () = closing => None,
        };
        drop(writing);
        self.rooms.metrics().socket_closed(outbox.close_reason());
        inbox.send(Command::Leave(outbox)).await.ok();
        if let Some(answer) = answer {
            tokio::time::timeout(CLOSE_GRACE, sink.lock().await.close(answer)).await.ok();
        }
    }
}
