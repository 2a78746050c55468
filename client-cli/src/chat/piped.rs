//! Standard input as lines, when it is not a terminal.

use super::Line;
use anyhow::anyhow;
use pergola_sdk::wire::limits::CONTENT_BYTES;
use std::io::{self, BufRead, Read};
use tokio::sync::mpsc;

/// The longest message with a byte-order mark and a line ending.
const LINE_BYTES: usize = CONTENT_BYTES + 5;

pub fn lines() -> mpsc::Receiver<Line> {
    let (sender, lines) = mpsc::channel(16);
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        for number in 1_u64.. {
            let line = match read_line(&mut input, number) {
                Ok(Some(line)) => line,
                Ok(None) => return,
                Err(error) => return drop(sender.blocking_send(Err(anyhow!("cannot read the input: {error}")))),
            };
            if sender.blocking_send(line).is_err() {
                return;
            }
        }
    });
    lines
}

fn read_line(input: &mut impl BufRead, number: u64) -> io::Result<Option<Line>> {
    let mut bytes = Vec::new();
    if input.take(LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
        return Ok(None);
    }
    if number == 1 && matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        return Err(io::Error::other("it is UTF-16; save it as UTF-8"));
    }
    if bytes.len() > LINE_BYTES {
        if !bytes.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        return Ok(Some(Err(anyhow!("line {number} was not sent: it is over {CONTENT_BYTES} bytes; split it"))));
    }
    Ok(Some(match String::from_utf8(bytes) {
        Ok(line) => Ok(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned()),
        Err(_) => Err(anyhow!("line {number} was not sent: it is not UTF-8; convert the input")),
    }))
}
