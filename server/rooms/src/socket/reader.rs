//! Reads a socket: parses each frame, applies the limits, and hands it to the room.

use super::SendRate;
use crate::anygarden::signs;
use crate::room::{Command, Inbox, Joining, Outbox, Request, Responder, Signal};
use crate::websocket::{Fault, Frames, Incoming, Source};
use pergola_core::names;
use pergola_core::room::{Action, Write};
use pergola_wire::{Approval, ClientFrame, CloseReason, ErrorCode, ParticipantId, Problem, ServerFrame, limits};
use serde::Deserialize;
use std::{pin::pin, sync::Arc, time::Duration};
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

/// How long after a ping a client may stay silent.
const PONG_TIMEOUT: Duration = Duration::from_secs(60);
/// Anygarden's SDK stops reading, and so answering pings, during an engine call.
const ANYGARDEN_PONG_TIMEOUT: Duration = Duration::from_secs(600);
/// A parser's complaint can quote the input, which may be large.
const COMPLAINT_BYTES: usize = 200;

pub struct Reader {
    inbox: Inbox,
    outbox: Arc<Outbox>,
    send_rate: SendRate,
    participant: ParticipantId,
    token_version: i64,
    extended: bool,
}

impl Reader {
    pub fn new(joining: &Joining, inbox: Inbox, send_rate: SendRate) -> Self {
        Self {
            inbox,
            outbox: joining.outbox.clone(),
            send_rate,
            participant: joining.participant.clone(),
            token_version: joining.token_version,
            extended: joining.client.extended,
        }
    }

    /// The task ends when the peer has gone or fallen silent, with the answer to its close frame if it sent one.
    pub fn spawn(self, source: Source) -> AbortOnDropHandle<Option<Frames>> {
        AbortOnDropHandle::new(tokio::spawn(self.read(source)))
    }

    async fn read(self, mut source: Source) -> Option<Frames> {
        let patience = super::PING_INTERVAL + if self.extended { PONG_TIMEOUT } else { ANYGARDEN_PONG_TIMEOUT };
        // Putting one timer off costs less than a new one for each frame.
        let mut silence = pin!(sleep(patience));
        loop {
            silence.as_mut().reset(Instant::now() + patience);
            let incoming = tokio::select! {
                biased;
                incoming = source.next() => incoming,
                () = &mut silence => return None,
            };
            match incoming {
                Ok(Incoming::Close(answer)) => return Some(answer),
                Ok(_) if self.outbox.close_reason().is_some() => {}
                Ok(Incoming::Text(text)) => {
                    if let Err(problem) = self.dispatch(&text).await {
                        self.refuse(problem, &text);
                    }
                }
                Ok(Incoming::Binary) => self.refuse(bad_frame("frames are JSON text, not binary"), ""),
                Ok(Incoming::Ping(pong)) => self.outbox.push_pong(pong),
                Ok(Incoming::Pong) => {}
                Err(Fault::TooLarge) => {
                    self.outbox.close(CloseReason::FrameTooLarge);
                    // Nothing more can be read, but the writer still has to say why.
                    std::future::pending::<()>().await;
                }
                Err(Fault::Broken) => return None,
            }
        }
    }

    async fn dispatch(&self, text: &str) -> Result<(), Problem> {
        if text.trim_start().starts_with('[') {
            return Err(bad_frame("expected an object, not a list"));
        }
        let frame = serde_json::from_str(text).map_err(|error| bad_frame(&error.to_string()))?;
        let command = match frame {
            ClientFrame::Send(outgoing) => {
                outgoing.check()?;
                self.send_rate.wait(&self.participant).await;
                self.write(if self.extended { Action::Post(outgoing) } else { signs::send(outgoing) })
            }
            ClientFrame::Report(report) => {
                report.approval.as_ref().map(check_approval).transpose()?;
                self.write(Action::Report(report))
            }
            ClientFrame::Typing(typing) => Command::Signal(self.participant.clone(), Signal::Typing(typing.is_typing)),
            ClientFrame::Stream(piece) if piece.text.len() > limits::CONTENT_BYTES => {
                return Err(Problem::new(ErrorCode::TooLarge, "Streamed text is over 128 KiB; send smaller pieces"));
            }
            ClientFrame::Stream(mut piece) => {
                if let Some(line) = &mut piece.activity {
                    line.truncate(line.floor_char_boundary(limits::ACTIVITY_BYTES));
                }
                Command::Signal(self.participant.clone(), Signal::Stream(Box::new(piece)))
            }
            ClientFrame::Ping => {
                self.outbox.send(&ServerFrame::Pong);
                return Ok(());
            }
            ClientFrame::More => {
                self.outbox.ask_for_more();
                return Ok(());
            }
            ClientFrame::Lifecycle(frame) => match signs::lifecycle(&frame) {
                Some(sign) => self.write(sign),
                None => return Ok(()),
            },
            ClientFrame::Read(_) | _ => {
                return Err(Problem::new(ErrorCode::BadFrame, "Frame type not supported on this endpoint"));
            }
        };
        // A room that has ended closes this socket itself.
        self.inbox.send(command).await.ok();
        Ok(())
    }

    fn write(&self, action: Action) -> Command {
        let responder = Responder::Socket { outbox: self.outbox.clone(), extended: self.extended };
        let write = Write { by: self.participant.clone(), token_version: self.token_version, action };
        Command::Write(Box::new(Request { write, responder }))
    }

    fn refuse(&self, mut problem: Problem, frame: &str) {
        #[derive(Deserialize)]
        struct Tagged {
            client_id: String,
        }
        let client_id = serde_json::from_str::<Tagged>(frame).ok().map(|tagged| tagged.client_id);
        problem.client_id = client_id.filter(|id| id.len() <= limits::CLIENT_ID_BYTES);
        self.outbox.answer(&ServerFrame::Error(problem));
    }
}

/// The tool's name goes into a server notice, so it has to be no more than a name.
fn check_approval(approval: &Approval) -> Result<(), Problem> {
    if serde_json::json!(approval.form).to_string().len() > limits::FORM_BYTES {
        return Err(Problem::new(ErrorCode::TooLarge, "A question's form has over 32 KiB; ask for less at once"));
    }
    let fits = approval.id.len() <= limits::CLIENT_ID_BYTES && approval.arguments.len() <= limits::CONTENT_BYTES;
    if fits && names::tool(&approval.tool) == approval.tool {
        return Ok(());
    }
    let detail = "An approval has an id of at most 128 bytes, arguments of at most 128 KiB, and a tool's name of at \
                  most 64 letters, digits, _ and -";
    Err(Problem::new(ErrorCode::Invalid, detail))
}

fn bad_frame(complaint: &str) -> Problem {
    let complaint = &complaint[..complaint.floor_char_boundary(COMPLAINT_BYTES)];
    Problem::new(ErrorCode::BadFrame, format!("Bad frame: {complaint}"))
}
