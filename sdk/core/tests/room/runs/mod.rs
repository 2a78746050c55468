//! Each protocol's rules, and what all runs share.

mod aerc;
mod counting;
mod debate;
mod gate;
mod phases;
mod review;
mod several;
mod stored;

use crate::stage::Stage;
use pergola_wire::runs::{Run, RunEvent};

const HOUR: u64 = 3600;

fn votes(room: &Stage, run: &Run) -> Vec<Option<bool>> {
    room.run(run).members.iter().map(|member| member.approves).collect()
}

fn notices(room: &Stage, event: RunEvent) -> Vec<String> {
    let of_kind = room.log.values().filter(|entry| entry.metadata.run().is_some_and(|mark| mark.event == Some(event)));
    of_kind.map(|notice| notice.content.clone()).collect()
}

/// The open steps, as in `A analyze, B analyze`.
fn steps(room: &Stage, run: &Run) -> String {
    Vec::from_iter(room.run(run).assignments.iter().map(|step| format!("{} {}", step.member, step.step))).join(", ")
}

fn ending(room: &Stage, run: &Run) -> String {
    let run = room.run(run);
    format!("{}: {}", run.outcome.expect("it has ended"), run.detail.unwrap())
}
