//! A client's bytes: as WebSocket frames, however they are split up, and as the JSON of one frame.
#![no_main]

#[path = "../../server/rooms/src/websocket/decoder.rs"]
#[allow(dead_code)]
mod decoder;
#[path = "../../server/rooms/src/websocket/frames.rs"]
#[allow(dead_code)]
mod frames;

use decoder::{Decoder, Fault, Incoming};
use frames::Frames;
use pergola_wire::{ClientFrame, Message, ServerFrame, build};

fn texts(bytes: &[u8], piece: usize) -> (Vec<String>, Option<Fault>) {
    let mut decoder = Decoder::default();
    let mut input = bytes::BytesMut::new();
    let mut texts = Vec::new();
    for piece in bytes.chunks(piece) {
        input.extend_from_slice(piece);
        loop {
            match decoder.next(&mut input) {
                Ok(Some(Incoming::Text(text))) => texts.push(text),
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(fault) => return (texts, Some(fault)),
            }
        }
    }
    (texts, None)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_eq!(texts(bytes, usize::MAX), texts(bytes, 3));
    if let Ok(ClientFrame::Send(outgoing)) = serde_json::from_slice(bytes)
        && outgoing.check().is_ok()
    {
        // What is accepted has to be readable when it is sent on.
        let message = build!(Message { content: outgoing.content, metadata: outgoing.metadata });
        serde_json::from_str::<ServerFrame>(&serde_json::to_string(&ServerFrame::Message(message)).unwrap()).unwrap();
    }
    serde_json::from_slice::<ServerFrame>(bytes).ok();
});
