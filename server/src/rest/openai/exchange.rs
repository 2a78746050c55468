//! One question in a direct room, from its posting to the end of its turn. It acts with the caller's token.

use super::{failure::Failure, request::Question};
use crate::app::App;
use crate::error::{ApiError, ApiResult};
use futures_util::StreamExt;
use pergola_sdk::{Api, ChatClient, Event, EventKind};
use pergola_store::{AccountRecord, Scope};
use pergola_wire::rest::{ReadMark, TurnFilter};
use pergola_wire::{ErrorCode, Message, Metadata, NoticeKind, ParticipantId, Room, Seq, StreamedText};
use pergola_wire::{Turn, TurnState, build};

pub struct Exchange {
    app: App,
    client: ChatClient,
    agent: ParticipantId,
    pub question: Message,
    draft: String,
    /// The agent's turn is over, so there is nothing to withdraw.
    has_ended: bool,
}

pub enum Progress {
    /// All that the agent has written so far. It may start again.
    Draft(String),
    Answer(String),
}

impl Exchange {
    pub async fn begin(
        app: App,
        api: Api,
        room: &Room,
        agent: &AccountRecord,
        asked: Question,
    ) -> Result<Self, Failure> {
        let room_id = room.id.as_str();
        let mut client = ChatClient::with_api(api.clone()).await?;
        let joined = client.join(room_id).await?;
        let state = joined.state();
        let member = state.participants.iter().find(|member| member.agent_id.as_ref() == Some(&agent.id));
        let agent = member.ok_or_else(|| ApiError::not_found("Agent not found"))?.id.clone();

        // With the mention first, the agent is asked whatever names the text holds.
        let text = format!("<@user:{agent}> {}", asked.text);
        let mut outgoing = api.message_with(room_id, None, text.into_bytes()).await?;
        for (name, bytes) in asked.pictures {
            outgoing.attachments.push(api.upload(room_id, &name, bytes).await?.id);
        }
        outgoing.metadata.insert(Metadata::STANDALONE, true);
        outgoing.wait = true;
        let question = joined.send(outgoing).await?;
        Ok(Self { app, client, agent, question, draft: String::new(), has_ended: false })
    }

    pub async fn next(&mut self) -> Result<Progress, Failure> {
        loop {
            let event = self.app.shutdown.run_until_cancelled(self.client.next()).await.flatten();
            let stopping = || ApiError::new(ErrorCode::Unavailable, "The room is closing; try again");
            if let Some(progress) = self.handle(event.ok_or_else(stopping)?).await? {
                return Ok(progress);
            }
        }
    }

    /// The input and output tokens of the turn's calls.
    pub async fn tokens(&mut self) -> ApiResult<(u64, u64)> {
        let Message { room_id, seq, created_at, .. } = &self.question;
        let scope = Scope { viewer: None, room: Some(room_id.clone()), agent: None, since: *created_at };
        let mut calls = self.app.store.calls(&scope, None).await?;
        calls.retain(|call| call.cause_seq == Some(*seq));
        let input = calls.iter().map(|call| u64::from(call.usage.input_tokens)).sum();
        let output = calls.iter().map(|call| u64::from(call.usage.output_tokens)).sum();
        Ok((input, output))
    }

    async fn handle(&mut self, Event { state, kind, .. }: Event) -> Result<Option<Progress>, Failure> {
        let asked = self.question.seq;
        match kind {
            EventKind::Stream(piece) if piece.reply_to_seq == asked => Ok(self.extend_draft(&piece)),
            EventKind::Message(reply) if self.is_answer(&reply) => {
                self.end(reply.seq).await;
                Ok(Some(Progress::Answer(state.readable(&reply))))
            }
            EventKind::Message(notice) if notice.metadata.notice_kind() == Some(NoticeKind::Unanswered) => {
                // The room tells of an absent agent once, for the latest of the questions that wait for it.
                let is_ours = notice.reply_to_seq >= Some(asked);
                let name = state.member(&self.agent).map_or("The agent", |agent| &agent.display_name);
                if is_ours {
                    Err(Failure::offline(format!("{name} is offline; start it, and try again")))
                } else {
                    Ok(None)
                }
            }
            EventKind::Turn(turn) if turn.seq == asked && !turn.is_open() && turn.reply_seq.is_none() => {
                self.end(asked).await;
                without_reply(turn).map(Some)
            }
            EventKind::Closed(error) => Err(error.into()),
            _ => Ok(None),
        }
    }

    /// An agent that does not say what it answers is taken to answer this.
    fn is_answer(&self, message: &Message) -> bool {
        let is_later = message.seq > self.question.seq && message.root_message_id.is_none();
        let is_to_ours = message.reply_to_seq.is_none_or(|seq| seq == self.question.seq);
        message.participant_id.as_ref() == Some(&self.agent) && is_later && is_to_ours
    }

    /// `None` if a piece was missed. The answer then makes up for it.
    fn extend_draft(&mut self, piece: &StreamedText) -> Option<Progress> {
        let mut boundaries = self.draft.char_indices().map(|(at, _)| at).chain([self.draft.len()]);
        let end = boundaries.nth(piece.offset)?;
        self.draft.truncate(end);
        self.draft.push_str(&piece.text);
        Some(Progress::Draft(self.draft.clone()))
    }

    /// The caller has now had the outcome, so it is not left unread in their inbox.
    async fn end(&mut self, seen: Seq) {
        self.has_ended = true;
        let mark = build!(ReadMark { seq: seen, seen: Some(vec![seen]) });
        let reader = self.question.participant_id.clone().unwrap_or_default();
        self.app.mark_read(&self.client.me().id, self.question.room_id.clone(), reader, mark).await.ok();
    }
}

fn without_reply(turn: Turn) -> Result<Progress, Failure> {
    let why = match turn.state {
        Some(TurnState::Silent) => return Ok(Progress::Answer(String::new())),
        Some(state) => turn.detail.unwrap_or_else(|| format!("its turn ended as {state}")),
        None => turn.rule.explanation().to_owned(),
    };
    Err(Failure::of_turn(format!("The agent did not answer: {why}")))
}

/// Nobody is waiting any more, so the agent is to spend nothing more on it.
impl Drop for Exchange {
    fn drop(&mut self) {
        if !self.has_ended && !self.app.shutdown.is_cancelled() {
            self.app.tasks.spawn(withdraw(self.client.api().clone(), self.question.clone()));
        }
    }
}

async fn withdraw(api: Api, question: Message) -> pergola_sdk::Result<()> {
    let room = question.room_id.as_str();
    api.stop(room, &build!(TurnFilter { seq: Some(question.seq) })).await?;
    // An agent that has not seen it yet has no turn to stop.
    if api.turns(room, Some(question.seq)).await?.is_empty() {
        api.delete_message(room, &question.id).await?;
    }
    Ok(())
}
