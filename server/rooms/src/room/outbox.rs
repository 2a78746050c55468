//! One socket's queue, bounded in bytes. The room puts frames in and never waits; the socket takes them out.

use super::Lens;
use crate::websocket::{Frames, Sink};
use futures_util::FutureExt;
use parking_lot::{Mutex, MutexGuard};
use pergola_wire::{CloseReason, Seq, ServerFrame};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

/// A reader further behind than this is closed, and resumes from the log. Frames are shared between readers, so
/// this is not memory for each.
const LIMIT_BYTES: usize = 4 * 1024 * 1024;
/// A reader further behind than this misses typing, presence and streamed text.
const SIGNAL_LIMIT_BYTES: usize = 256 * 1024;
/// Those frames alone cause a write at most this often, however many agents are streaming. A write costs far more
/// than a frame does, and stored messages would wait behind them.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(40);

pub enum Item {
    Frames(Frames),
    Backlog(Backlog),
}

/// Entries for the socket to read from the store, at its own pace.
pub struct Backlog {
    pub after: Seq,
    pub through: Seq,
    pub lens: Box<Lens>,
    /// The client asks for each part of it.
    pub is_paced: bool,
}

pub type SharedSink = tokio::sync::Mutex<Sink>;

#[derive(Default)]
pub struct Outbox {
    sink: OnceLock<Weak<SharedSink>>,
    queue: Mutex<Queue>,
    filled: Notify,
    closed: CancellationToken,
}

#[derive(Default)]
struct Queue {
    items: Vec<Item>,
    bytes: usize,
    close: Option<CloseReason>,
    pong: Option<Frames>,
    /// Whether there is more to write than signals.
    is_urgent: bool,
    /// Whether the socket has taken items that it may not have written yet.
    is_writing: bool,
    signals_wait_until: Option<Instant>,
    /// Set until a paced backlog has been sent.
    pacing: Option<Pacing>,
}

/// What passes a paced backlog while that is paused.
#[derive(Default)]
pub struct Pacing {
    /// To the client's writes. It may not ask for more until it has them.
    pub answers: Vec<Frames>,
    pub wants_more: bool,
}

impl Queue {
    fn add(&mut self, item: Item) {
        self.bytes += if let Item::Frames(frames) = &item { frames.size() } else { size_of::<Lens>() };
        self.items.push(item);
    }
}

/// Encodes a frame once, for any number of sockets.
pub fn encode(frame: &ServerFrame) -> Frames {
    Frames::text([frame])
}

impl Outbox {
    /// Queues frames that must arrive, or else closes the socket.
    pub fn push<'a>(&self, frames: impl IntoIterator<Item = &'a Frames>) {
        let mut queue = self.queue.lock();
        if queue.close.is_some() {
            return;
        }
        if queue.bytes > LIMIT_BYTES {
            *queue = Queue { close: Some(CloseReason::SlowReader), ..Queue::default() };
            drop(queue);
            return self.close(CloseReason::SlowReader);
        }
        for frames in frames {
            queue.add(Item::Frames(frames.clone()));
        }
        self.hurry(queue);
    }

    /// Lets [`Self::write_or_push`] write.
    pub fn attach(&self, sink: &Arc<SharedSink>) {
        self.sink.get_or_init(|| Arc::downgrade(sink));
    }

    /// [`Self::push`], but if nothing is ahead of the frames it writes them itself, which costs less than waking the socket.
    /// Tokio lets a task make about 128 writes in a row, so in a larger room the other sockets are woken after all.
    pub fn write_or_push(&self, frames: &Frames) {
        let shared = self.sink.get().and_then(Weak::upgrade);
        let queue = self.queue.lock();
        let is_idle = queue.items.is_empty() && !queue.is_urgent && !queue.is_writing;
        let sink = shared.as_ref().filter(|_| is_idle).and_then(|sink| sink.try_lock().ok());
        drop(queue);
        let Some(mut sink) = sink else { return self.push([frames]) };
        sink.feed(frames.clone());
        // What the kernel does not take at once stays in the sink, for the socket to flush.
        if !matches!(sink.flush().now_or_never(), Some(Ok(()))) {
            self.hurry(self.queue.lock());
        }
    }

    pub fn send(&self, frame: &ServerFrame) {
        self.push([&encode(frame)]);
    }

    /// Queues a signal: a frame that may wait a moment for others, or be dropped.
    pub fn offer(&self, frame: &Frames) {
        let mut queue = self.queue.lock();
        if queue.close.is_none() && queue.bytes <= SIGNAL_LIMIT_BYTES {
            queue.add(Item::Frames(frame.clone()));
            if queue.items.len() == 1 {
                self.filled.notify_one();
            }
        }
    }

    pub fn push_backlog(&self, backlog: Backlog) {
        let mut queue = self.queue.lock();
        if queue.close.is_none() {
            if backlog.is_paced {
                queue.pacing = Some(Pacing::default());
            }
            queue.add(Item::Backlog(backlog));
            self.hurry(queue);
        }
    }

    pub fn is_paced(&self) -> bool {
        self.queue.lock().pacing.is_some()
    }

    /// Queues the answer to a write, which does not wait for the end of a paced backlog.
    pub fn answer(&self, frame: &ServerFrame) {
        let frame = encode(frame);
        let mut queue = self.queue.lock();
        let has_room = queue.bytes <= LIMIT_BYTES;
        let size = frame.size();
        if has_room && let Some(pacing) = &mut queue.pacing {
            pacing.answers.push(frame);
            queue.bytes += size;
            self.filled.notify_one();
        } else {
            drop(queue);
            self.push([&frame]);
        }
    }

    pub fn ask_for_more(&self) {
        if let Some(pacing) = &mut self.queue.lock().pacing {
            pacing.wants_more = true;
            self.filled.notify_one();
        }
    }

    /// Takes what has come for a paused backlog.
    pub fn take_pacing(&self) -> Pacing {
        let mut queue = self.queue.lock();
        let taken = queue.pacing.as_mut().map(std::mem::take).unwrap_or_default();
        queue.bytes = queue.bytes.saturating_sub(taken.answers.iter().map(Frames::size).sum());
        taken
    }

    /// The paced backlog has been sent. The answers that are left go behind the echoes of their messages.
    pub fn end_pacing(&self) {
        let mut queue = self.queue.lock();
        let answers = queue.pacing.take().unwrap_or_default().answers;
        queue.items.extend(answers.into_iter().map(Item::Frames));
        self.hurry(queue);
    }

    /// Waits until something may have been queued. Safe to cancel.
    pub async fn changed(&self) {
        self.filled.notified().await;
    }

    /// Queues a pong, which does not wait for a backlog. Only the latest ping needs one.
    pub fn push_pong(&self, pong: Frames) {
        let mut queue = self.queue.lock();
        queue.pong = Some(pong);
        self.hurry(queue);
    }

    pub fn take_pong(&self) -> Option<Frames> {
        self.queue.lock().pong.take()
    }

    /// Closes the socket after what is queued. The first reason stands.
    pub fn close(&self, reason: CloseReason) {
        let mut queue = self.queue.lock();
        queue.close.get_or_insert(reason);
        self.hurry(queue);
        self.closed.cancel();
    }

    pub fn close_reason(&self) -> Option<CloseReason> {
        self.queue.lock().close
    }

    pub async fn closed(&self) {
        self.closed.cancelled().await;
    }

    /// Waits for items or a close, and takes all there is. Safe to cancel.
    pub async fn take(&self) -> (Vec<Item>, Option<CloseReason>) {
        loop {
            match self.try_take() {
                Ok(taken) => return taken,
                Err(Some(due)) => drop(timeout_at(due, self.filled.notified()).await),
                Err(None) => self.filled.notified().await,
            }
        }
    }

    /// The error says when the signals that are queued are due, if there are any.
    fn try_take(&self) -> Result<(Vec<Item>, Option<CloseReason>), Option<Instant>> {
        let mut queue = self.queue.lock();
        queue.is_writing = false;
        if !queue.is_urgent {
            if queue.items.is_empty() {
                return Err(None);
            }
            let now = Instant::now();
            if queue.signals_wait_until.is_some_and(|due| now < due) {
                return Err(queue.signals_wait_until);
            }
            queue.signals_wait_until = Some(now + SIGNAL_INTERVAL);
        }
        if let Some(pong) = queue.pong.take() {
            queue.items.insert(0, Item::Frames(pong));
        }
        queue.bytes = 0;
        queue.is_urgent = queue.close.is_some();
        queue.is_writing = true;
        Ok((std::mem::take(&mut queue.items), queue.close))
    }

    fn hurry(&self, mut queue: MutexGuard<Queue>) {
        queue.is_urgent = true;
        drop(queue);
        self.filled.notify_one();
    }
}
