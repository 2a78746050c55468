//! The latest talk, and the question's thread.

use super::Briefer;
use pergola_core::room::sight::is_talk;
use pergola_store::Result;
use pergola_wire::briefing::Briefing;
use pergola_wire::{Message, MessageId, Seq, TurnState};
use std::collections::BTreeSet;

const PAGE: u32 = 64;
/// No more of the log is read for one part, however little of it the agent may see.
const PAGES: usize = 16;
/// Counted for each message beside its text.
const OVERHEAD_BYTES: usize = 32;

/// Messages, newest first, until they fill a budget.
struct Collection {
    messages: Vec<Message>,
    hidden: Vec<Seq>,
    budget: usize,
    spent: usize,
    /// Where reading stopped, unless it reached the start.
    stopped_at: Option<Seq>,
}

pub async fn gather(
    briefer: &Briefer<'_>,
    question: &Message,
    root: Option<&Message>,
    budget: usize,
    briefing: &mut Briefing,
) -> Result<()> {
    let subject = root.map(|root| &root.id);
    let is_elsewhere = |message: &Message| subject != Some(message.root_message_id.as_ref().unwrap_or(&message.id));
    let is_recent = |message: &Message| message.seq != question.seq && is_elsewhere(message);
    let mut recent = Collection::read(briefer, None, budget, &is_recent).await?;
    // Where little is shared with it, its own exchanges may lie further back.
    if let Some(before) = recent.stopped_at.filter(|_| !recent.is_full()) {
        let own = briefer.app.store.exchanges(&briefer.room.id, briefer.agent, before, PAGE).await?;
        recent.add(briefer, own, &is_recent);
    }
    briefing.has_earlier = recent.stopped_at.is_some();
    briefing.recent = recent.messages.into_iter().rev().collect();
    briefing.hidden = recent.hidden;

    if let Some(root) = root {
        let is_other = |message: &Message| message.seq != question.seq;
        let replies = Collection::read(briefer, subject, budget.saturating_mul(2), &is_other).await?;
        let root_if_seen = briefer.shows(root).then(|| root.clone());
        briefing.thread_gap_after = replies.stopped_at.and(root_if_seen.as_ref()).map(|root| root.seq);
        briefing.thread = root_if_seen.into_iter().chain(replies.messages.into_iter().rev()).collect();
        briefing.hidden.extend(replies.hidden);
        briefing.hidden.extend((!briefer.viewer.sees(root)).then_some(root.seq));
    }
    sort_out_questions(briefer, question, briefing).await
}

/// A question that is still to be answered gets a turn of its own. One that failed might make this turn fail too.
async fn sort_out_questions(briefer: &Briefer<'_>, question: &Message, briefing: &mut Briefing) -> Result<()> {
    let is_chat_question = |message: &&Message| briefer.viewer.is_asked(message) && message.metadata.run().is_none();
    let asked = briefing.recent.iter().chain(&briefing.thread).filter(is_chat_question);
    let asked: Vec<_> = asked.map(|message| message.seq).collect();
    let states = briefer.app.store.turn_states(briefer.agent, &asked).await?;
    for seq in asked {
        match states.get(&seq) {
            Some(TurnState::Done | TurnState::Silent | TurnState::TakenIn) => briefing.answered.push(seq),
            Some(TurnState::Missed) => {}
            None if seq < question.seq => {}
            _ => briefing.unanswered.push(seq),
        }
    }
    // A thread makes no sense without what was asked in it.
    let is_earlier_in_thread = |seq: &Seq| *seq < question.seq && briefing.thread.iter().any(|own| own.seq == *seq);
    briefing.unanswered.retain(|seq| !is_earlier_in_thread(seq));
    briefing.recent.retain(|message| !briefing.unanswered.contains(&message.seq));
    briefing.thread.retain(|message| !briefing.unanswered.contains(&message.seq));
    Ok(())
}

pub async fn add_roots(briefer: &Briefer<'_>, briefing: &mut Briefing) -> Result<()> {
    let replies = briefing.recent.iter().chain(&briefing.recalled);
    let ids: BTreeSet<_> = replies.filter_map(|reply| reply.root_message_id.clone()).collect();
    briefing.roots = briefer.app.store.openings(&Vec::from_iter(ids)).await?;
    briefing.roots.retain(|root| briefer.shows(root));
    Ok(())
}

impl Collection {
    async fn read(
        briefer: &Briefer<'_>,
        thread: Option<&MessageId>,
        budget: usize,
        is_wanted: &(impl Fn(&Message) -> bool + Sync),
    ) -> Result<Self> {
        let mut collection = Self { messages: Vec::new(), hidden: Vec::new(), budget, spent: 0, stopped_at: None };
        let mut before = briefer.end;
        for _ in 0..PAGES {
            let page = briefer.app.store.latest(&briefer.room.id, thread, before, PAGE).await?;
            let oldest = page.get(PAGE as usize - 1).map(|oldest| oldest.seq);
            collection.stopped_at = oldest;
            collection.add(briefer, page, is_wanted);
            match oldest.filter(|_| !collection.is_full()) {
                Some(oldest) => before = oldest,
                None => break,
            }
        }
        Ok(collection)
    }

    fn add(&mut self, briefer: &Briefer<'_>, page: Vec<Message>, is_wanted: &impl Fn(&Message) -> bool) {
        for message in page.into_iter().filter(|message| is_wanted(message) && is_talk(message)) {
            if self.is_full() {
                self.stopped_at = Some(message.seq);
                return;
            }
            if briefer.shows(&message) {
                // A prompt keeps no more than this of one message.
                self.spent += message.content.len().min(self.budget / 4) + OVERHEAD_BYTES;
                self.messages.push(message);
            } else {
                self.hidden.push(message.seq);
            }
        }
    }

    fn is_full(&self) -> bool {
        self.spent > self.budget
    }
}
