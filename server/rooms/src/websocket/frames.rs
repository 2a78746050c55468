//! Frames as they go on the wire. A server does not mask, so the bytes are the same for every reader.

use bytes::Bytes;
use pergola_wire::CloseReason;
use serde::Serialize;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Control, Data, OpCode};

/// Holds a usual message without growing.
const USUAL_FRAME_BYTES: usize = 640;

/// Whole frames with their headers. A clone shares the bytes.
#[derive(Clone)]
pub struct Frames(pub(super) Bytes);

impl Frames {
    /// One text frame for each, in one piece of memory.
    pub fn text(frames: impl IntoIterator<Item: Serialize>) -> Self {
        let frames = frames.into_iter();
        let mut bytes = Vec::with_capacity(frames.size_hint().0 * USUAL_FRAME_BYTES);
        let mut json = Vec::with_capacity(USUAL_FRAME_BYTES);
        for frame in frames {
            json.clear();
            serde_json::to_writer(&mut json, &frame).expect("frames have only string keys");
            append(&mut bytes, OpCode::Data(Data::Text), &json);
        }
        // Queues are bounded by length, so none may hide spare capacity.
        Self(bytes.into_boxed_slice().into())
    }

    /// One text frame out of pieces that other frames share. They have to be queued together.
    pub fn text_in_pieces(pieces: Vec<Bytes>) -> Vec<Self> {
        let header = FrameHeader { opcode: OpCode::Data(Data::Text), ..FrameHeader::default() };
        let length: usize = pieces.iter().map(Bytes::len).sum();
        let mut start = Vec::new();
        header.format(length as u64, &mut start).expect("a Vec takes any write");
        std::iter::once(start.into()).chain(pieces).map(Self).collect()
    }

    pub fn ping() -> Self {
        Self::control(Control::Ping, &[])
    }

    pub fn pong(payload: &[u8]) -> Self {
        Self::control(Control::Pong, payload)
    }

    pub fn close(reason: CloseReason) -> Self {
        Self::control(Control::Close, &[&reason.code().to_be_bytes(), reason.text().as_bytes()].concat())
    }

    pub(super) fn control(kind: Control, payload: &[u8]) -> Self {
        let mut bytes = Vec::new();
        append(&mut bytes, OpCode::Control(kind), payload);
        Self(bytes.into())
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }
}

fn append(bytes: &mut Vec<u8>, opcode: OpCode, payload: &[u8]) {
    let header = FrameHeader { opcode, ..FrameHeader::default() };
    header.format(payload.len() as u64, bytes).expect("a Vec takes any write");
    bytes.extend_from_slice(payload);
}
