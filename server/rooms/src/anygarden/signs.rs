//! What Anygarden's agents send in place of reports.

use pergola_core::room::{Action, wait::Sign, wait::requested};
use pergola_wire::{Lifecycle, Metadata, Outgoing, teams::Absence};

/// Such an agent finishes after its reply, so by then there is none to come.
pub fn lifecycle(frame: &Lifecycle) -> Option<Action> {
    let sign = match (frame.event.as_deref()?, frame.outcome.as_deref()) {
        ("handler_started", _) | ("handler_finished", Some("queued" | "retrying")) => Sign::Working,
        ("handler_finished", None | Some("ok" | "skipped")) => Sign::Absent(Absence::Silent),
        ("handler_finished", _) => Sign::Absent(Absence::Failed),
        _ => return None,
    };
    Some(Action::Sign(requested(frame.request_id.as_deref()?)?, sign))
}

/// Its engine adapters post a failure as though it were the answer.
pub fn send(outgoing: Outgoing) -> Action {
    match outgoing.metadata.text(Metadata::REQUEST_ID).and_then(requested) {
        Some(question) if outgoing.content.starts_with("⚠️") => Action::Excuse(question, outgoing),
        _ => Action::Post(outgoing),
    }
}
