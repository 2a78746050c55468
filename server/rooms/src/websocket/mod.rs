//! The WebSocket protocol, on the stream that an HTTP upgrade leaves.
//!
//! tungstenite checks the handshake and reads and writes frame headers. Its streams are not used, because each keeps
//! two buffers at their largest size and copies every frame into one of them. Here [`Frames`] are encoded once for
//! all their readers, a [`Sink`] hands them to the kernel as they are, and an idle socket holds no buffer.

mod decoder;
mod frames;
mod sink;
mod source;

pub use decoder::{Fault, Incoming};
pub use frames::Frames;
pub use sink::Sink;
pub use source::Source;

use tokio::{io::DuplexStream, net::TcpStream};

/// `early` is what arrived with the handshake.
pub fn over_tcp(stream: TcpStream, early: &[u8]) -> (Source, Sink) {
    let (reading, writing) = stream.into_split();
    (Source::new(reading, early), Sink::new(writing))
}

pub fn over_pipe(stream: DuplexStream, early: &[u8]) -> (Source, Sink) {
    let (reading, writing) = tokio::io::split(stream);
    (Source::new(reading, early), Sink::new(writing))
}
