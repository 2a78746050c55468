//! Writes out an Anygarden agent's step in a run.

use super::Briefer;
use crate::app::Services;
use futures_util::future::BoxFuture;
use pergola_core::prompt::{self, Budget, Job, Material};
use pergola_core::room::sight::Viewer;
use pergola_core::run::brief::Way;
use pergola_rooms::anygarden::assignment::{Assignments, mark};
use pergola_store::Result;
use pergola_wire::{Message, ParticipantId, Seq, Timestamp};

const HISTORY_BYTES: usize = 16 * 1024;

impl Assignments for Services {
    fn text<'a>(
        &'a self,
        notice: &'a Message,
        agent: &'a ParticipantId,
        viewer: &'a Viewer,
    ) -> BoxFuture<'a, Result<Option<String>>> {
        Box::pin(text(self, notice, agent, viewer))
    }
}

async fn text(app: &Services, notice: &Message, agent: &ParticipantId, viewer: &Viewer) -> Result<Option<String>> {
    let Some(mark) = mark(notice) else { return Ok(None) };
    let Some(mut log) = app.store.run_log(&notice.room_id, &mark.id, Seq(0)).await? else { return Ok(None) };
    while log.has_more
        && let Some(mut next) = app.store.run_log(&notice.room_id, &mark.id, log.through_seq).await?
    {
        next.messages.splice(..0, log.messages);
        log = next;
    }
    let open = log.run.assignment(agent).filter(|open| open.seq == notice.seq);
    let task = log.messages.first().filter(|task| task.seq == log.run.task_seq).cloned();
    let snapshot = app.store.snapshot(&notice.room_id).await?;
    let (Some(open), Some(task), Some(snapshot)) = (open, task, snapshot) else { return Ok(None) };
    log.messages.retain(|message| viewer.sees_in(&log.run, message));

    let state = &snapshot.state;
    let briefer = Briefer { app, room: &state.room, roster: &state.roster, agent, viewer, end: notice.seq };
    let material = Material {
        room: &state.room,
        members: &state.roster,
        me: agent,
        persona: "",
        notes: "",
        writes_notes_by_marker: false,
        attaches_files: false,
        pictures: &[],
        remembers_subject: false,
        silence_tool: None,
        file_tool: None,
        briefing: &briefer.brief(task, HISTORY_BYTES).await?,
        job: Job::Step { run: &log.run, log: &log.messages, step: open.step, way: Way::Markers },
        now: Timestamp::now(),
        known_through: Seq(0),
    };
    let built = prompt::build(&material, Budget::new(HISTORY_BYTES));
    Ok(Some(format!("{}\n\n{}", built.system, built.conversation())))
}
