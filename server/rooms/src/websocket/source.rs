//! The reading half of a socket. It has a buffer only while there are bytes in it.

use super::decoder::{Decoder, Fault, Incoming};
use bytes::BytesMut;
use std::task::{Context, Poll, ready};
use std::{future::poll_fn, io, mem::MaybeUninit, pin::Pin};
use tokio::io::{AsyncRead, ReadBuf};

const READ_BYTES: usize = 32 * 1024;

pub struct Source {
    stream: Box<dyn AsyncRead + Send + Sync + Unpin>,
    input: BytesMut,
    decoder: Decoder,
}

impl Source {
    pub(super) fn new(stream: impl AsyncRead + Send + Sync + Unpin + 'static, early: &[u8]) -> Self {
        Self { stream: Box::new(stream), input: early.into(), decoder: Decoder::default() }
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

    /// Reads by way of the stack, so that the buffer is no larger than what has arrived.
    fn poll_fill(&mut self, context: &mut Context) -> Poll<io::Result<usize>> {
        if self.input.is_empty() {
            self.input = BytesMut::new();
        }
        let mut space = [MaybeUninit::uninit(); READ_BYTES];
        let mut read = ReadBuf::uninit(&mut space);
        ready!(Pin::new(&mut self.stream).poll_read(context, &mut read))?;
        self.input.extend_from_slice(read.filled());
        Poll::Ready(Ok(read.filled().len()))
    }
}
