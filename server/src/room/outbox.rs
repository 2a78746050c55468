//! One socket's queue, bounded in bytes. The room puts frames in and never waits; the socket takes them out.

use super::lock;
use axum::extract::ws::Utf8Bytes;
use pergola_wire::{CloseReason, Seq, ServerFrame};
use std::sync::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

/// A reader further behind than this is closed, and resumes from the log. Frames are shared between readers, so
/// this is not memory for each.
const LIMIT_BYTES: usize = 4 * 1024 * 1024;
/// A reader further behind than this misses typing, presence and streamed text.
const SIGNAL_LIMIT_BYTES: usize = 256 * 1024;

pub enum Item {
    Frame(Utf8Bytes),
    Backlog(Backlog),
}

/// Entries for the socket to read from the store, at its own pace.
#[derive(Clone, Copy, Debug)]
pub struct Backlog {
    pub after: Seq,
    pub through: Seq,
    /// For an `anygarden.v1` agent: the room's `context_window_enabled`, which says how to disarm held messages.
    pub defuse: Option<bool>,
}

#[derive(Default)]
pub struct Outbox {
    queue: Mutex<Queue>,
    filled: Notify,
    closed: CancellationToken,
}

#[derive(Default)]
struct Queue {
    items: Vec<Item>,
    bytes: usize,
    close: Option<CloseReason>,
}

/// Encodes a frame once, for any number of sockets.
pub fn encode(frame: &ServerFrame) -> Utf8Bytes {
    serde_json::to_string(frame).expect("frames have only string keys").into()
}

impl Outbox {
    /// Queues frames that must arrive, or else closes the socket.
    pub fn push<'a>(&self, frames: impl IntoIterator<Item = &'a Utf8Bytes>) {
        let mut queue = lock(&self.queue);
        if queue.close.is_some() {
            return;
        }
        if queue.bytes > LIMIT_BYTES {
            *queue = Queue { close: Some(CloseReason::SlowReader), ..Queue::default() };
            drop(queue);
            return self.close(CloseReason::SlowReader);
        }
        for frame in frames {
            queue.bytes += frame.len();
            queue.items.push(Item::Frame(frame.clone()));
        }
        self.filled.notify_one();
    }

    pub fn send(&self, frame: &ServerFrame) {
        self.push([&encode(frame)]);
    }

    /// Queues a frame that may be dropped.
    pub fn offer(&self, frame: &Utf8Bytes) {
        if lock(&self.queue).bytes <= SIGNAL_LIMIT_BYTES {
            self.push([frame]);
        }
    }

    pub fn push_backlog(&self, backlog: Backlog) {
        let mut queue = lock(&self.queue);
        if queue.close.is_none() {
            queue.bytes += size_of::<Item>();
            queue.items.push(Item::Backlog(backlog));
            self.filled.notify_one();
        }
    }

    /// Closes the socket after what is queued. The first reason stands.
    pub fn close(&self, reason: CloseReason) {
        lock(&self.queue).close.get_or_insert(reason);
        self.filled.notify_one();
        self.closed.cancel();
    }

    pub fn close_reason(&self) -> Option<CloseReason> {
        lock(&self.queue).close
    }

    pub async fn closed(&self) {
        self.closed.cancelled().await;
    }

    /// Waits for items or a close, and takes all there is. Safe to cancel.
    pub async fn take(&self) -> (Vec<Item>, Option<CloseReason>) {
        loop {
            {
                let mut queue = lock(&self.queue);
                if !queue.items.is_empty() || queue.close.is_some() {
                    queue.bytes = 0;
                    return (std::mem::take(&mut queue.items), queue.close);
                }
            }
            self.filled.notified().await;
        }
    }
}
