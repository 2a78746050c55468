//! Gathers what an agent is told of its room for one question. `pergola_core::prompt` makes a prompt of it.

mod assignment;
mod files;
mod recalled;
mod talk;

pub use files::{best_passages, seen_files};

use crate::app::Services;
use pergola_core::room::{Roster, sight::Viewer, sight::is_talk};
use pergola_store::Result;
use pergola_wire::briefing::Briefing;
use pergola_wire::{AccountId, Message, Metadata, ParticipantId, Room, Seq, build, runs::Run};

/// An agent in its room, as it may see that now.
pub struct Briefer<'a> {
    pub app: &'a Services,
    pub room: &'a Room,
    pub roster: &'a Roster,
    pub agent: &'a ParticipantId,
    pub viewer: &'a Viewer,
    /// It reads nothing from here on.
    pub end: Seq,
}

impl Briefer<'_> {
    /// `budget` is in bytes, for the latest talk.
    pub async fn brief(mut self, mut question: Message, budget: usize) -> Result<Briefing> {
        let _turn = self.app.limits.briefings.acquire().await;
        let store = &self.app.store;
        let run = match question.metadata.run() {
            Some(mark) => store.run(&self.room.id, &mark.id).await?,
            None => None,
        };
        if run.as_ref().is_some_and(|run| run.task_seq == question.seq) {
            self.end = self.end.min(question.seq.next());
        }
        let mut briefing = build!(Briefing {
            time_zone: self.time_zone(&question).await?,
            description: self.room.description.clone().filter(|_| self.viewer.sees_description(self.roster)),
            pins: store.load(&store.pins(&self.room.id).await?).await?,
        });
        briefing.pins.retain(|pin| self.viewer.sees_pinned(pin));

        // What is recalled for a hidden question would tell its words.
        self.viewer.show(&mut question);
        let root = self.root_of_subject(&question, run.as_ref()).await?;
        let needs_talk = !question.metadata.is_set(Metadata::STANDALONE);
        if needs_talk {
            talk::gather(&self, &question, root.as_ref(), budget, &mut briefing).await?;
        }
        self.add_steering(&question, &mut briefing).await?;
        files::gather(&self, &question, &mut briefing).await?;
        if let Some(run) = &run {
            files::add_reviewed(&self, run, &mut briefing).await?;
        }
        if needs_talk {
            recalled::gather(&self, &question, &mut briefing).await?;
            talk::add_roots(&self, &mut briefing).await?;
        }
        Ok(briefing)
    }

    /// It matters to a turn that begins again, after a crash or a retry.
    async fn add_steering(&self, question: &Message, briefing: &mut Briefing) -> Result<()> {
        let mut steering = self.app.store.steering(&self.room.id, self.agent, question.seq).await?;
        steering.retain(|reply| self.shows(reply));
        let is_other = |message: &Message| steering.iter().all(|reply| reply.seq != message.seq);
        briefing.recent.retain(is_other);
        briefing.thread.retain(is_other);
        briefing.steering = steering;
        Ok(())
    }

    fn shows(&self, message: &Message) -> bool {
        message.seq < self.end && is_talk(message) && self.viewer.sees(message)
    }

    /// The root of the question's thread, or of the one that its run was started from.
    async fn root_of_subject(&self, question: &Message, run: Option<&Run>) -> Result<Option<Message>> {
        let store = &self.app.store;
        let root = match run.and_then(|run| run.about) {
            Some(about) => {
                store.message_at(&self.room.id, about).await?.map(|about| about.root_message_id.unwrap_or(about.id))
            }
            None => question.root_message_id.clone(),
        };
        match root {
            Some(root) => store.message(&self.room.id, &root).await,
            None => Ok(None),
        }
    }

    async fn time_zone(&self, question: &Message) -> Result<Option<String>> {
        let store = &self.app.store;
        if let Some(mark) = question.metadata.schedule()
            && let Some(schedule) = store.schedules(&self.room.id).await?.into_iter().find(|own| own.id == mark.id)
        {
            return Ok(Some(schedule.time_zone));
        }
        let sender = || self.roster.member(question.participant_id.as_ref()?)?.account_id().cloned();
        let asker = question.metadata.text(Metadata::ON_BEHALF_OF).map(AccountId::from).or_else(sender);
        // A webhook or an agent has no zone, and the room's first person stands in.
        let first_person = self.roster.iter().find_map(|member| member.user_id.clone());
        for account in asker.into_iter().chain(first_person) {
            if let Some(zone) = store.account(&account).await?.and_then(|account| account.time_zone) {
                return Ok(Some(zone));
            }
        }
        Ok(None)
    }
}
