//! A step of a debate or an analysis, as one message.
//!
//! An Anygarden agent has the room and the run only as context, which it cuts short. So its assignment is the whole
//! prompt that one of our own agents would make, less the persona.

use futures_util::future::BoxFuture;
use pergola_core::room::sight::Viewer;
use pergola_store::Result;
use pergola_wire::runs::{RunEvent, RunMark};
use pergola_wire::{Message, ParticipantId};

/// Writes assignments out, which takes a briefing.
pub trait Assignments: Send + Sync {
    /// `None` unless the notice gives this agent a step that is still open.
    fn text<'a>(
        &'a self,
        notice: &'a Message,
        agent: &'a ParticipantId,
        viewer: &'a Viewer,
    ) -> BoxFuture<'a, Result<Option<String>>>;
}

/// The mark of a notice that assigns a step.
pub fn mark(message: &Message) -> Option<RunMark> {
    message.metadata.run().filter(|mark| mark.event == Some(RunEvent::Assigned))
}
