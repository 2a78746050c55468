//! Telling a sender what became of its write.

use super::Task;
use crate::room::{Request, Responder};
use pergola_core::room::{Action, Outcome};
use pergola_wire::{CloseReason, ErrorCode, Message, Metadata, Problem, ServerFrame};

impl Task {
    pub(super) fn respond(&self, Request { write, responder }: Request, outcome: Result<Outcome, Problem>) {
        let client_id = write.action.client_id().cloned();
        let (outbox, extended) = match responder {
            Responder::Socket { outbox, extended } => (outbox, extended),
            Responder::Request(done) => return drop(done.send(outcome)),
        };
        let error = |mut problem: Problem| {
            problem.client_id.clone_from(&client_id);
            outbox.answer(&ServerFrame::Error(problem));
        };
        let is_held = |message: &Message| message.seq > self.state.last_for(&write.by);
        match outcome {
            Ok(Outcome::Posted(message) | Outcome::Repeated(message)) if is_held(&message) => {
                // Another agent would take an early echo as its position, and miss what is held.
                if extended {
                    outbox.answer(&ServerFrame::Held(message));
                }
            }
            Ok(Outcome::Posted(message)) => {
                if extended && outbox.is_paced() {
                    outbox.answer(&ServerFrame::Held(message.clone()));
                }
                if let Some(name) = message.metadata.text(Metadata::UNKNOWN_MENTION) {
                    let detail = format!("There is no {name} in this room; check the name, or add them");
                    error(Problem::new(ErrorCode::UnknownMention, detail));
                }
            }
            Ok(Outcome::Repeated(message)) if outbox.is_paced() => outbox.answer(&ServerFrame::Held(message)),
            Ok(Outcome::Repeated(message)) => outbox.send(&ServerFrame::Message(message)),
            Ok(Outcome::Reported) => outbox.answer(&ServerFrame::Reported),
            Ok(
                Outcome::Turns(_) | Outcome::Task(_) | Outcome::Amended(_) | Outcome::Answerers(_) | Outcome::Unchanged,
            ) => {}
            Err(problem) if problem.code == ErrorCode::Unavailable && matches!(write.action, Action::Report(_)) => {
                outbox.close(CloseReason::ServerFault);
            }
            Err(problem) => error(problem),
        }
    }
}
