//! The writing half of a socket. It writes shared frames from where they are, many in one system call.

use super::Frames;
use bytes::{Buf, Bytes};
use std::collections::VecDeque;
use std::io::{self, IoSlice};
use tokio::io::{AsyncWrite, AsyncWriteExt};

/// Every system that we run on takes this many in one vectored write.
const PIECES_PER_WRITE: usize = 1024;

pub struct Sink {
    stream: Box<dyn AsyncWrite + Send + Sync + Unpin>,
    /// The first may be partly written.
    unsent: VecDeque<Bytes>,
    is_closed: bool,
}

impl Sink {
    pub(super) fn new(stream: impl AsyncWrite + Send + Sync + Unpin + 'static) -> Self {
        Self { stream: Box::new(stream), unsent: VecDeque::new(), is_closed: false }
    }

    /// Adds to what the next flush writes.
    pub fn feed(&mut self, frames: Frames) {
        if !self.is_closed && frames.size() > 0 {
            self.unsent.push_back(frames.0);
        }
    }

    pub async fn send(&mut self, frames: Frames) -> io::Result<()> {
        self.feed(frames);
        self.flush().await
    }

    /// Sends a close frame, unless one was sent already. Nothing follows it.
    pub async fn close(&mut self, frame: Frames) -> io::Result<()> {
        self.feed(frame);
        self.is_closed = true;
        self.flush().await
    }

    /// Safe to cancel: the next flush goes on from the same byte.
    pub async fn flush(&mut self) -> io::Result<()> {
        while let Some(first) = self.unsent.front() {
            let mut written = if self.unsent.len() == 1 {
                self.stream.write(first).await?
            } else {
                let pieces = self.unsent.iter().take(PIECES_PER_WRITE).map(|piece| IoSlice::new(piece));
                self.stream.write_vectored(&Vec::from_iter(pieces)).await?
            };
            if written == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            while let Some(piece) = self.unsent.pop_front_if(|piece| piece.len() <= written) {
                written -= piece.len();
            }
            if let Some(piece) = self.unsent.front_mut() {
                piece.advance(written);
            }
        }
        self.unsent = VecDeque::new();
        Ok(())
    }
}
