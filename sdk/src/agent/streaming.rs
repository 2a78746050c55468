//! Shows a draft to the room as it grows.

use super::prompt;
use crate::Room;
use pergola_wire::{Seq, StreamedText, build, limits};
use std::convert::Infallible;
use std::time::Duration;
use tokio::sync::watch;

/// Tokens that arrive within this time go out as one frame.
const INTERVAL: Duration = Duration::from_millis(40);

pub struct Streamer<'a> {
    pub room: &'a Room,
    pub name: &'a str,
    pub reply_to_seq: Seq,
    pub draft: watch::Receiver<String>,
    pub sent: String,
}

impl Streamer<'_> {
    pub async fn run(&mut self) -> Infallible {
        while self.draft.changed().await.is_ok() {
            self.flush();
            tokio::time::sleep(INTERVAL).await;
        }
        std::future::pending().await
    }

    /// Sends what has changed since the last frame.
    pub fn flush(&mut self) {
        let draft = self.draft.borrow_and_update();
        let shown = prompt::shown(&draft, self.name);
        let shown = &shown[..shown.floor_char_boundary(limits::CONTENT_BYTES)];
        if shown == self.sent {
            return;
        }
        if !shown.starts_with(&self.sent) {
            self.sent.clear();
        }
        let (offset, text) = (self.sent.chars().count(), shown[self.sent.len()..].to_owned());
        self.sent.push_str(&text);
        self.room.stream(build!(StreamedText { reply_to_seq: self.reply_to_seq, offset, text }));
    }
}
