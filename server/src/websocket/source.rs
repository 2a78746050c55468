//! The reading half of a socket. It has a buffer only while there are bytes in it.

use super::decoder::{Decoder, Fault, Incoming};
use bytes::BytesMut;
use std::task::{Context, Poll, ready};
use std::{future::poll_fn, io, pin::Pin};
use tokio::net::tcp::OwnedReadHalf;

const READ_BYTES: usize = 8 * 1024;

pub struct Source {
    stream: OwnedReadHalf,
    input: BytesMut,
    decoder: Decoder,
}

impl Source {
    /// `early` is what arrived with the handshake.
    pub(super) fn new(stream: OwnedReadHalf, early: &[u8]) -> Self {
        Self { stream, input: early.into(), decoder: Decoder::default() }
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Result<Incoming, Fault> {
        loop {
            if let Some(incoming) = self.decoder.next(&mut self.input)? {
                return Ok(incoming);
            }
            if !matches!(poll_fn(|context| self.poll_fill(context)).await, Ok(1..)) {
                return Err(Fault::Broken);
            }
        }
    }

    fn poll_fill(&mut self, context: &mut Context) -> Poll<io::Result<usize>> {
        let read = self.poll_read(context);
        if read.is_pending() && self.input.is_empty() {
            self.input = BytesMut::new();
        }
        read
    }

    fn poll_read(&mut self, context: &mut Context) -> Poll<io::Result<usize>> {
        ready!(self.stream.as_ref().poll_read_ready(context))?;
        self.input.reserve(READ_BYTES);
        tokio_util::io::poll_read_buf(Pin::new(&mut self.stream), context, &mut self.input)
    }
}
