//! Writes a socket: all that is queued in one flush, and backlogs page by page from the store.

use crate::anygarden::assignment::Assignments;
use crate::room::{Backlog, Item, Outbox, SharedSink, encode};
use crate::websocket::{Frames, Sink};
use futures_util::FutureExt;
use pergola_core::room::LogEntry;
use pergola_store::{self as store, Store};
use pergola_wire::{CloseReason, RoomId, Seq, ServerFrame};
use std::{io, sync::Arc, time::Duration};
use tokio::time::{Instant, Interval, MissedTickBehavior};
use tokio_util::task::AbortOnDropHandle;

pub const PING_INTERVAL: Duration = Duration::from_secs(30);
/// A replay holds two pages in memory. The store gives fewer entries where they are long.
const PAGE_ENTRIES: u32 = 128;
/// A paced replay pauses after the page that takes it past this.
const PART_BYTES: usize = 1024 * 1024;

/// Where a socket reads its backlogs.
pub struct Log {
    pub store: Store,
    pub assignments: Arc<dyn Assignments>,
    pub room: RoomId,
}

struct Writer<'a> {
    sink: &'a mut Sink,
    outbox: &'a Outbox,
    log: &'a Log,
    pings: &'a mut Interval,
}

/// The task ends when the close frame is written or the peer has gone.
pub fn spawn(sink: Arc<SharedSink>, outbox: Arc<Outbox>, log: Log) -> AbortOnDropHandle<io::Result<()>> {
    AbortOnDropHandle::new(tokio::spawn(write(sink, outbox, log)))
}

async fn write(sink: Arc<SharedSink>, outbox: Arc<Outbox>, log: Log) -> io::Result<()> {
    let mut pings = tokio::time::interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let (items, close) = tokio::select! {
            taken = outbox.take() => taken,
            _ = pings.tick() => (vec![Item::Frames(Frames::ping())], None),
        };
        let sink = &mut *sink.lock().await;
        let cut_short = Writer { sink, outbox: &outbox, log: &log, pings: &mut pings }.feed(items).await?;
        match cut_short.or(close) {
            Some(reason) => return sink.close(Frames::close(reason)).await,
            None => sink.flush().await?,
        }
    }
}

impl Writer<'_> {
    /// Returns the reason if the socket was closed during a backlog.
    async fn feed(&mut self, items: Vec<Item>) -> io::Result<Option<CloseReason>> {
        for item in items {
            match item {
                Item::Frames(frames) => self.sink.feed(frames),
                Item::Backlog(backlog) => {
                    // Boxed, so that an idle socket does not hold room for a query.
                    let replay = Box::pin(self.replay(backlog));
                    // What is queued behind an unfinished backlog must not be sent: it would leave a gap.
                    if let Some(reason) = replay.await? {
                        return Ok(Some(reason));
                    }
                }
            }
        }
        Ok(None)
    }

    /// Sends a backlog, unless the socket is closed first.
    async fn replay(&mut self, backlog: Backlog) -> io::Result<Option<CloseReason>> {
        let mut after = backlog.after;
        let mut entries = Vec::new();
        let mut part_bytes = 0;
        while after < backlog.through || !entries.is_empty() {
            if backlog.is_paced && part_bytes >= PART_BYTES {
                self.pause().await?;
                part_bytes = 0;
            }
            if let Some(reason) = self.outbox.close_reason() {
                return Ok(Some(reason));
            }
            if self.pings.tick().now_or_never().is_some() {
                self.sink.send(Frames::ping()).await?;
            }
            if let Some(pong) = self.outbox.take_pong() {
                self.sink.feed(pong);
            }
            let reading = page(self.log, &backlog, after);
            let sending = async {
                let frames = Frames::text(entries);
                part_bytes += frames.size();
                self.sink.send(frames).await
            };
            let (read, sent) = tokio::join!(biased; reading, sending);
            sent?;
            entries = read.unwrap_or_else(|error| {
                tracing::error!(room = %self.log.room, %error, "cannot read the log");
                Vec::new()
            });
            if entries.is_empty() && after < backlog.through {
                self.outbox.close(CloseReason::ServerFault);
            }
            after = entries.last().map_or(after, LogEntry::seq);
        }
        if backlog.is_paced {
            self.outbox.end_pacing();
        }
        Ok(None)
    }

    /// Answers the client's writes and pings until it asks for more, or the socket is closed.
    async fn pause(&mut self) -> io::Result<()> {
        self.sink.feed(encode(&ServerFrame::Paused));
        loop {
            let pacing = self.outbox.take_pacing();
            for frames in pacing.answers.into_iter().chain(self.outbox.take_pong()) {
                self.sink.feed(frames);
            }
            self.sink.flush().await?;
            if pacing.wants_more || self.outbox.close_reason().is_some() {
                return Ok(());
            }
            tokio::select! {
                () = self.outbox.changed() => {}
                _ = self.pings.tick() => self.sink.feed(Frames::ping()),
            }
        }
    }
}

async fn page(log: &Log, backlog: &Backlog, after: Seq) -> store::Result<Vec<LogEntry>> {
    if after >= backlog.through {
        return Ok(Vec::new());
    }
    let mut entries = log.store.log(&log.room, after, backlog.through, PAGE_ENTRIES).await?;
    for entry in &mut entries {
        if let Some(agent) = backlog.lens.assignee_of(entry)
            && let Some(text) = log.assignments.text(entry.message(), agent, &backlog.lens.viewer).await?
        {
            entry.message_mut().content = text;
        }
        backlog.lens.apply(entry);
    }
    Ok(entries)
}
