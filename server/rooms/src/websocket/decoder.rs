//! Turns a client's bytes into messages, by the rules of RFC 6455. It does no I/O.

use super::Frames;
use bytes::{Buf, BytesMut};
use pergola_wire::limits;
use std::io::Cursor;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{CloseCode, Control, Data, OpCode};

const CONTROL_BYTES: u64 = 125;

pub enum Incoming {
    Text(String),
    Binary,
    /// With the pong that answers it.
    Ping(Frames),
    Pong,
    /// With the close frame that answers it.
    Close(Frames),
}

/// Why nothing more can be read.
#[derive(Debug, PartialEq)]
pub enum Fault {
    TooLarge,
    /// The peer has gone, or has broken the protocol.
    Broken,
}

#[derive(Default)]
pub struct Decoder {
    /// A message whose last fragment is still to come.
    unfinished: Option<(Data, Vec<u8>)>,
}

impl Decoder {
    /// Takes the next message from `input`. `None` asks for more bytes.
    pub fn next(&mut self, input: &mut BytesMut) -> Result<Option<Incoming>, Fault> {
        while let Some((header, payload)) = self.frame(input)? {
            let (kind, payload) = match (header.opcode, self.unfinished.take()) {
                (OpCode::Control(kind), unfinished) => {
                    self.unfinished = unfinished;
                    return control(kind, &payload).map(Some);
                }
                (OpCode::Data(kind @ (Data::Text | Data::Binary)), None) => (kind, payload),
                (OpCode::Data(Data::Continue), Some((kind, mut start))) => {
                    start.extend(payload);
                    (kind, start)
                }
                (OpCode::Data(_), _) => return Err(Fault::Broken),
            };
            match (header.is_final, kind) {
                (false, _) => self.unfinished = Some((kind, payload)),
                (true, Data::Text) => {
                    return String::from_utf8(payload).map(Incoming::Text).map(Some).or(Err(Fault::Broken));
                }
                (true, _) => return Ok(Some(Incoming::Binary)),
            }
        }
        Ok(None)
    }

    /// A frame is judged by its header, so that no more is buffered than the limit allows.
    fn frame(&self, input: &mut BytesMut) -> Result<Option<(FrameHeader, Vec<u8>)>, Fault> {
        let mut cursor = Cursor::new(&input[..]);
        let Some((header, length)) = FrameHeader::parse(&mut cursor).or(Err(Fault::Broken))? else { return Ok(None) };
        let mask = header.mask.filter(|_| !(header.rsv1 || header.rsv2 || header.rsv3)).ok_or(Fault::Broken)?;
        let room = limits::FRAME_BYTES - self.unfinished.as_ref().map_or(0, |(_, start)| start.len());
        match header.opcode {
            OpCode::Control(_) if length > CONTROL_BYTES || !header.is_final => return Err(Fault::Broken),
            OpCode::Data(_) if length > room as u64 => return Err(Fault::TooLarge),
            _ => {}
        }
        let start = cursor.position() as usize;
        let end = (cursor.position() + length) as usize;
        let Some(mut payload) = input.get(start..end).map(<[u8]>::to_vec) else { return Ok(None) };
        input.advance(end);
        unmask(&mut payload, mask);
        Ok(Some((header, payload)))
    }
}

fn unmask(payload: &mut [u8], mask: [u8; 4]) {
    let (words, rest) = payload.as_chunks_mut();
    for word in words {
        *word = (u32::from_ne_bytes(*word) ^ u32::from_ne_bytes(mask)).to_ne_bytes();
    }
    for (byte, mask) in rest.iter_mut().zip(mask) {
        *byte ^= mask;
    }
}

fn control(kind: Control, payload: &[u8]) -> Result<Incoming, Fault> {
    let close = |code: &[u8]| Ok(Incoming::Close(Frames::control(Control::Close, code)));
    match (kind, payload) {
        (Control::Ping, _) => Ok(Incoming::Ping(Frames::pong(payload))),
        (Control::Pong, _) => Ok(Incoming::Pong),
        (Control::Close, []) => close(&[]),
        (Control::Close, [high, low, reason @ ..]) if str::from_utf8(reason).is_ok() => {
            let code = Some(CloseCode::from(u16::from_be_bytes([*high, *low]))).filter(|code| code.is_allowed());
            close(&u16::from(code.unwrap_or(CloseCode::Protocol)).to_be_bytes())
        }
        _ => Err(Fault::Broken),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio_tungstenite::tungstenite::protocol::frame::Frame;

    /// `first` is the header's first byte: FIN, three reserved bits and the opcode.
    fn frame(first: u8, payload: &[u8]) -> Vec<u8> {
        let header = FrameHeader { mask: Some([1, 2, 3, 4]), ..FrameHeader::default() };
        let mut bytes = Vec::new();
        Frame::from_payload(header, payload.to_vec().into()).format(&mut bytes).unwrap();
        bytes[0] = first;
        bytes
    }

    /// Text as it is, and for a control frame the bytes of its answer.
    fn decode(bytes: &[u8], piece: usize) -> Result<Vec<Vec<u8>>, Fault> {
        let mut decoder = Decoder::default();
        let mut input = BytesMut::new();
        let mut found = Vec::new();
        for piece in bytes.chunks(piece) {
            input.extend_from_slice(piece);
            while let Some(incoming) = decoder.next(&mut input)? {
                found.push(match incoming {
                    Incoming::Text(text) => text.into(),
                    Incoming::Ping(answer) | Incoming::Close(answer) => answer.0.into(),
                    Incoming::Binary | Incoming::Pong => vec![],
                });
            }
        }
        Ok(found)
    }

    #[test]
    fn messages_are_the_same_however_the_bytes_are_cut() {
        let korean = "결과".as_bytes();
        let long = vec![b'x'; 70_001];
        let frames = [
            frame(0x01, &korean[..2]),
            frame(0x89, b"hi"),
            frame(0x00, b""),
            frame(0x80, &korean[2..]),
            frame(0x81, &long[..126]),
            frame(0x81, &long),
            frame(0x88, b"\x03\xe8bye"),
            frame(0x88, b"\x03\xed"),
        ];
        let expected = [b"\x8a\x02hi", korean, &long[..126], &long, b"\x88\x02\x03\xe8", b"\x88\x02\x03\xea"];
        for piece in [1, 2, 3, 7, 4096, usize::MAX] {
            assert_eq!(decode(&frames.concat(), piece).unwrap(), expected, "in pieces of {piece}");
        }
    }

    #[test]
    fn what_the_protocol_forbids_ends_the_socket() {
        let cases = [
            ("no mask", b"\x81\x01x".to_vec()),
            ("a reserved bit", frame(0xc1, b"x")),
            ("a reserved opcode", frame(0x83, b"x")),
            ("text that is not UTF-8", frame(0x81, b"\xff")),
            ("a continuation of nothing", frame(0x80, b"x")),
            ("a message inside another", [frame(0x01, b"x"), frame(0x81, b"y")].concat()),
            ("a fragmented ping", frame(0x09, b"x")),
            ("a long ping", frame(0x89, &[0; 126])),
            ("half a close code", frame(0x88, b"\x03")),
            ("a close reason that is not UTF-8", frame(0x88, b"\x03\xe8\xff")),
        ];
        for (what, bytes) in cases {
            assert_eq!(decode(&bytes, 64), Err(Fault::Broken), "{what}");
        }
    }

    #[test]
    fn the_limit_covers_all_fragments_and_is_applied_before_they_arrive() {
        let start = frame(0x01, &vec![b'x'; limits::FRAME_BYTES - 1]);
        assert_eq!(decode(&[&start[..], &frame(0x80, b"x")].concat(), 4096).unwrap()[0].len(), limits::FRAME_BYTES);
        assert_eq!(decode(&[&start[..], &frame(0x80, b"xx")[..6]].concat(), 4096), Err(Fault::TooLarge));
        assert_eq!(decode(&[&[0x81][..], &[0xff; 13]].concat(), 64), Err(Fault::TooLarge));
    }
}
