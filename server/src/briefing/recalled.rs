//! What in the room's past matches a question.

use super::{Briefer, best_passages};
use pergola_core::mentions::with_names;
use pergola_store::Result;
use pergola_wire::briefing::Briefing;
use pergola_wire::{Message, RunId, runs::Run};
use std::collections::HashSet;

/// Of those that are in the latest talk, which a small window may leave out, and as many of the others.
const MATCHES: usize = 6;
const PASSAGES: usize = 4;
const DECISIONS: usize = 3;
/// A match that scores under this share of the best is more likely to mislead than to help.
const LEAST_SHARE: f64 = 0.3;

pub async fn gather(briefer: &Briefer<'_>, question: &Message, briefing: &mut Briefing) -> Result<()> {
    let store = &briefer.app.store;
    let name_of = |id: &_| Some(briefer.roster.member(id)?.display_name.as_str());
    let own_name = format!("@{}", name_of(briefer.agent).unwrap_or_default());
    let words = with_names(question, name_of).replace(&own_name, "");
    let mut recalled = store.recall(&briefer.room.id, briefer.viewer, &words, question.seq).await?;

    let recent: HashSet<_> = briefing.recent.iter().chain(&briefing.thread).map(|message| message.seq).collect();
    let mut taken: HashSet<_> = briefing.unanswered.iter().copied().collect();
    let mut counts = [0, 0];
    let mut runs = Vec::new();
    let least = recalled.matches.first().map_or(0.0, |best| best.score * LEAST_SHARE);
    recalled.matches.retain(|found| found.is_direct && found.score >= least);
    for found in recalled.matches.iter().filter(|found| recalled.items[found.index].passage.is_none()) {
        let message = &recalled.items[found.index].message;
        // A line of a run may be a proposal that was turned down, so the run's outcome stands for it.
        if let Some(mark) = message.metadata.run() {
            runs.extend(Some(mark.id).filter(|id| !runs.contains(id) && runs.len() < DECISIONS));
            continue;
        }
        let count = &mut counts[usize::from(recent.contains(&message.seq))];
        *count += 1;
        if *count <= MATCHES {
            let around = recalled.items[found.around.clone()].iter().map(|item| &item.message);
            let talk = [message].into_iter().chain(around.filter(|other| other.metadata.run().is_none()));
            briefing.recalled.extend(talk.filter(|message| taken.insert(message.seq)).cloned());
        }
    }
    for id in runs {
        briefing.decisions.extend(decision(briefer, &id).await?);
    }
    briefing.passages = best_passages(store, &recalled, PASSAGES).await?;
    Ok(())
}

/// The run, if it has ended and the agent may see the messages that hold its task and its result.
async fn decision(briefer: &Briefer<'_>, id: &RunId) -> Result<Option<Run>> {
    let store = &briefer.app.store;
    let Some(mut run) = store.run(&briefer.room.id, id).await?.filter(|run| run.outcome.is_some()) else {
        return Ok(None);
    };
    for seq in [Some(run.task_seq), run.proposal.as_ref().map(|proposal| proposal.seq)].into_iter().flatten() {
        if !store.message_at(&briefer.room.id, seq).await?.is_some_and(|message| briefer.viewer.sees(&message)) {
            return Ok(None);
        }
    }
    run.threads.clear();
    run.aerc = None;
    Ok(Some(run))
}
