//! Telling a sender what became of its write.

use super::Task;
use crate::room::{Action, Outcome, Responder, Write};
use pergola_wire::{CloseReason, ErrorCode, Message, Metadata, Problem, ServerFrame};

impl Task {
    pub(super) fn respond(&self, write: Write, outcome: Result<Outcome, Problem>) {
        let client_id = write.client_id().cloned();
        let (outbox, extended) = match write.responder {
            Responder::Socket { outbox, extended } => (outbox, extended),
            Responder::Request(done) => return drop(done.send(outcome)),
        };
        let error = |mut problem: Problem| {
            problem.client_id.clone_from(&client_id);
            outbox.send(&ServerFrame::Error(problem));
        };
        let is_agent = self.state.member(&write.by).is_some_and(|member| member.is_agent());
        let is_held = |message: &Message| message.seq > self.state.visible(is_agent);
        match outcome {
            Ok(Outcome::Posted(message) | Outcome::Repeated(message)) if is_held(&message) => {
                // An Anygarden agent would take an early echo as its position, and miss what is held.
                if extended {
                    outbox.send(&ServerFrame::Held(message));
                }
            }
            Ok(Outcome::Posted(message)) => {
                if let Some(name) = message.metadata.text(Metadata::UNKNOWN_MENTION) {
                    let detail = format!("There is no {name} in this room; check the name, or add them");
                    error(Problem::new(ErrorCode::UnknownMention, detail));
                }
            }
            Ok(Outcome::Repeated(message)) => outbox.send(&ServerFrame::Message(message)),
            Ok(Outcome::Reported) => outbox.send(&ServerFrame::Reported),
            Ok(Outcome::Turns(_) | Outcome::Task(_) | Outcome::Amended(_) | Outcome::Unchanged) => {}
            Err(problem) if problem.code == ErrorCode::Unavailable && matches!(write.action, Action::Report(_)) => {
                outbox.close(CloseReason::ServerFault);
            }
            Err(problem) => error(problem),
        }
    }
}
