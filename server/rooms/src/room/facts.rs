//! Fetches what a batch needs to know from the store.

use crate::cron;
use pergola_core::access::{self, Permission};
use pergola_core::room::errands::{Letter, Request};
use pergola_core::room::{
    Action, Facts, RunAction, State, Write, amend::Amendment, copies::Place, turns::takes_as_question, wait,
};
use pergola_core::spending;
use pergola_store::{Page, Result, Store};
use pergola_wire::{MessageId, Outgoing, ParticipantId, RunId, Seq, Timestamp, build, limits, spending::BudgetUse};
use pergola_wire::{TurnState, runs::ActKind};

/// How far back a question may lie that an agent in a run is answering.
const RECENT_MESSAGES: u32 = 50;

struct Fetch<'a> {
    store: &'a Store,
    state: &'a State,
    facts: Facts,
}

pub async fn fetch(store: &Store, state: &State, writes: &[&Write], now: Timestamp) -> Result<Facts> {
    let mut fetch = Fetch { store, state, facts: Facts::default() };
    fetch.message(state.flow.floor.about()).await?;
    fetch.for_letters().await?;
    fetch.for_schedules(now).await?;
    fetch.earlier_sends(writes).await?;
    for write in writes {
        fetch.for_write(write).await?;
    }
    Ok(fetch.facts)
}

impl Fetch<'_> {
    async fn for_write(&mut self, write: &Write) -> Result<()> {
        match &write.action {
            Action::Post(outgoing) | Action::Excuse(_, outgoing) | Action::Preview(outgoing) => {
                self.for_post(&write.by, outgoing).await?
            }
            Action::Amend { message, amendment, .. } => self.for_amendment(message, amendment).await?,
            Action::Report(report) if takes_as_question(report) && !self.state.turns.is_open(&write.by, report.seq) => {
                self.message(Some(report.seq)).await?;
            }
            Action::Report(report)
                if report.state.is_some_and(TurnState::is_failure) || report.taken_into.is_some() =>
            {
                self.message(Some(report.seq)).await?;
            }
            Action::Run(RunAction::Start(new)) => self.message(new.about).await?,
            Action::Run(RunAction::Act(id, act)) if act.kind == ActKind::MoreRounds => {
                if let Some(ended) = self.store.past_run(&self.state.room.id, id).await? {
                    self.message(ended.run().about).await?;
                    self.facts.past_runs.insert(id.clone(), ended);
                }
            }
            Action::Task(None, _) => self.message(self.state.turns.current(&write.by)).await?,
            Action::Task(Some(number), _) | Action::DeleteTask(number) => self.for_task(*number).await?,
            Action::CarryOut { decision, .. } => self.for_carrying_out(decision).await?,
            Action::Continue => {
                if let Some(held_from) = self.state.flow.chain.held_from() {
                    self.page(Page::first(limits::PAGE_MESSAGES, held_from.previous())).await?;
                }
            }
            Action::Retry(filter) => {
                let turns = self.store.retryable_turns(&self.state.room.id, filter).await?;
                self.facts.retryable.push((filter.clone(), turns));
            }
            Action::Report(_)
            | Action::Stop(_)
            | Action::Approve(_)
            | Action::Run(_)
            | Action::Sign(..)
            | Action::Hook(..) => {}
        }
        Ok(())
    }

    async fn for_post(&mut self, sender: &ParticipantId, outgoing: &Outgoing) -> Result<()> {
        self.rooms(sender, &outgoing.content).await?;
        self.message(outgoing.files_from).await?;
        if self.state.roster.member(sender).is_some_and(|sender| sender.is_agent()) {
            self.message(wait::answered_by(outgoing)).await?;
            self.known_turns(sender, outgoing.reply_to_seq).await?;
            // An answer to a task's notice goes into its thread.
            let question = outgoing.reply_to_seq.and_then(|seq| self.facts.messages.get(&seq));
            let notice = question.filter(|question| question.metadata.task().is_some()).map(|notice| notice.id.clone());
            self.thread(notice.as_ref()).await?;
            if outgoing.metadata.landed().is_some() {
                self.for_landing().await?;
            }
            let is_in_run = self.state.current_runs().any(|run| run.member(sender).is_some());
            if is_in_run && outgoing.reply_to_seq.or(wait::echoed_step(outgoing)).is_none() {
                self.page(Page { newest: true, ..Page::first(RECENT_MESSAGES, Seq(0)) }).await?;
            }
        }
        for id in &outgoing.attachments {
            if let Some(file) = self.store.unsent_file(sender, id).await? {
                self.facts.files.insert((sender.clone(), id.clone()), file);
            }
        }
        if outgoing.thread_root_id.is_some() {
            // It may be in the thread of one of these. The thread brings its root.
            for question in Vec::from_iter(self.state.turns.steerable(Seq(0)).map(|turn| turn.seq)) {
                self.message(Some(question)).await?;
            }
        }
        self.thread(outgoing.thread_root_id.as_ref()).await
    }

    /// The threads of the task, and of those that it may unblock.
    async fn for_task(&mut self, number: u32) -> Result<()> {
        let board = &self.state.board;
        let tasks: Vec<_> = board.task(number).into_iter().chain(board.after(number)).collect();
        for task in tasks {
            self.thread(task.thread_root_id.as_ref()).await?;
        }
        Ok(())
    }

    /// A commit that lands finishes its task.
    async fn for_landing(&mut self) -> Result<()> {
        let reviews = self.state.current_runs().filter_map(|run| run.review.as_ref());
        for number in Vec::from_iter(reviews.filter_map(|review| review.commit.task)) {
            self.for_task(number).await?;
        }
        Ok(())
    }

    async fn for_carrying_out(&mut self, id: &RunId) -> Result<()> {
        let Some(run) = self.store.run(&self.state.room.id, id).await? else { return Ok(()) };
        self.message(Some(run.task_seq)).await?;
        self.message(run.proposal.as_ref().map(|agreed| agreed.seq)).await?;
        self.facts.decisions.insert(id.clone(), run);
        Ok(())
    }

    async fn for_amendment(&mut self, id: &MessageId, amendment: &Amendment) -> Result<()> {
        let room = &self.state.room.id;
        let Some(target) = self.store.message(room, id).await? else { return Ok(()) };
        let place = Place::new(room, target.seq);
        self.facts.messages.insert(target.seq, target);
        if *amendment == Amendment::Delete {
            self.for_erasing(place).await?;
        }
        Ok(())
    }

    /// Follows an entry to its copies, and those in this room to theirs.
    async fn for_erasing(&mut self, first: Place) -> Result<()> {
        let here = &self.state.room.id;
        let mut places = vec![first];
        while let Some(place) = places.pop() {
            if place.room == *here {
                self.message(Some(place.seq)).await?;
                self.past_run(place.seq).await?;
            }
            let copies = self.store.copies_of(&place).await?;
            places.extend(copies.iter().filter(|copy| copy.room == *here && copy.seq > Seq(0)).cloned());
            self.facts.copies.insert(place, copies);
        }
        Ok(())
    }

    /// A run's record may hold words of a step's answer, or of its ending.
    async fn past_run(&mut self, seq: Seq) -> Result<()> {
        let mark = self.facts.messages.get(&seq).and_then(|entry| entry.metadata.run());
        if let Some(mark) = mark.filter(|mark| mark.step.is_some() || mark.outcome.is_some())
            && !self.facts.past_runs.contains_key(&mark.id)
            && let Some(machine) = self.store.past_run(&self.state.room.id, &mark.id).await?
        {
            self.facts.past_runs.insert(mark.id, machine);
        }
        Ok(())
    }

    async fn for_letters(&mut self) -> Result<()> {
        for (_, letter) in &self.state.letters {
            match letter {
                Letter::Return(result) => self.message(Some(result.mark.asked_seq)).await?,
                Letter::Erase(source) => self.for_erasing(source.clone()).await?,
                Letter::Ask(..) | Letter::Unanswered(..) | Letter::Wake => {}
            }
        }
        Ok(())
    }

    async fn for_schedules(&mut self, now: Timestamp) -> Result<()> {
        let State { room, schedules, .. } = self.state;
        for due in schedules.iter().filter(|schedule| schedule.next_at.is_some_and(|at| at <= now)) {
            self.rooms(&due.author, &due.prompt).await?;
            if let Ok(next) = cron::next_after(due, now) {
                self.facts.next_due.insert(due.id.clone(), next);
            }
            if let Some(budget) = room.budget {
                let spent = self.store.spent(room.id.as_str(), build!(BudgetUse { is_room: true, budget })).await?;
                self.facts.is_over_budget = spending::admit(&spent).is_err();
            }
        }
        Ok(())
    }

    async fn earlier_sends(&mut self, writes: &[&Write]) -> Result<()> {
        let sends = writes.iter().filter_map(|write| Some((&write.by, write.action.client_id()?.as_str())));
        self.facts.sent = self.store.already_sent(&self.state.room.id, &Vec::from_iter(sends)).await?;
        Ok(())
    }

    async fn message(&mut self, seq: Option<Seq>) -> Result<()> {
        if let Some(seq) = seq.filter(|seq| !self.facts.messages.contains_key(seq))
            && let Some(message) = self.store.message_at(&self.state.room.id, seq).await?
        {
            self.facts.messages.insert(seq, message);
        }
        Ok(())
    }

    async fn known_turns(&mut self, agent: &ParticipantId, question: Option<Seq>) -> Result<()> {
        if let Some(seq) = question.filter(|seq| !self.state.turns.is_open(agent, *seq)) {
            let turns = self.store.turns_for(&self.state.room.id, seq).await?;
            self.facts.known_turns.extend(turns.into_iter().map(|turn| (turn.participant_id, seq)));
        }
        Ok(())
    }

    async fn thread(&mut self, id: Option<&MessageId>) -> Result<()> {
        if let Some(id) = id.filter(|id| !self.facts.threads.contains_key(id))
            && let Some((thread, root)) = self.store.thread(&self.state.room.id, id, &self.state.roster).await?
        {
            // A reply to one of a run's messages says which run it is for.
            self.facts.messages.entry(root.seq).or_insert(root);
            self.facts.threads.insert(id.clone(), thread);
        }
        Ok(())
    }

    async fn page(&mut self, page: Page) -> Result<()> {
        let listed = self.store.list_page(&self.state.room.id, &page).await?;
        let messages = self.store.load(&listed).await?;
        self.facts.messages.extend(messages.into_iter().map(|message| (message.seq, message)));
        Ok(())
    }

    /// The rooms that the sender may post in, if the text may be an errand.
    async fn rooms(&mut self, sender: &ParticipantId, text: &str) -> Result<()> {
        if !Request::may_be_in(text) || self.facts.rooms.contains_key(sender) {
            return Ok(());
        }
        let Some(account) = self.state.roster.member(sender).and_then(|sender| sender.account_id()) else {
            return Ok(());
        };
        let open = self.store.rooms(account, false).await?.into_iter().filter(|record| {
            let role = record.membership.as_ref().map(|(_, role)| *role);
            record.room.archived_at.is_none() && access::check(role, false, Permission::Post).is_ok()
        });
        self.facts.rooms.insert(sender.clone(), open.map(|record| record.room).collect());
        Ok(())
    }
}
