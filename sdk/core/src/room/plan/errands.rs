//! Both ends of a room query or a delegation. Each step here is one commit, with the letter that leads to the next.

use super::{Batch, batch::put_in_thread, chain, erase, waits};
use crate::mentions::with_names;
use crate::room::errands::{self, Ask, Letter, Request, Return};
use crate::room::{Effect, State, copies::Place, routing::stamp_origin, wake};
use pergola_wire::teams::{Absence, ErrandKind, ErrandStage, ErrandStatus};
use pergola_wire::{AccountId, Attachment, ErrorCode, Message, Metadata, NoticeKind, Outgoing, Participant, Problem};
use pergola_wire::{Role, RoomId, Seq, build};

/// What a message that is being posted asks of another room.
pub struct Errand {
    pub kind: ErrandKind,
    room: (RoomId, String),
    relay: Option<AccountId>,
    text: String,
    refusal: Option<ErrandStatus>,
    /// An earlier message whose files go along.
    files_from: Option<Message>,
}

impl Errand {
    pub fn is_going(&self) -> bool {
        self.refusal.is_none()
    }

    /// Marks `message` as the one that asks.
    pub fn mark(&self, state: &State, asker: &Participant, message: &mut Message) -> Ask {
        let mut ask = Ask::new(self.kind, self.room.clone(), &state.room, asker, message);
        ask.relay.clone_from(&self.relay);
        if let Some(status) = self.refusal {
            ask.mark_refused(status, message);
        }
        if let Some(earlier) = &self.files_from {
            ask.files.extend(earlier.metadata.attachments());
            ask.files_from = Some(earlier.seq);
        }
        ask
    }
}

pub fn find(batch: &Batch<'_>, sender: &Participant, outgoing: &Outgoing) -> Result<Option<Errand>, Problem> {
    let roster = &batch.state.roster;
    let rooms = batch.facts.rooms.get(&sender.id).filter(|_| Request::may_be_in(&outgoing.content));
    let request = rooms.and_then(|rooms| Request::find(&outgoing.content, sender, roster, rooms));
    let Some(Request { kind, room, name, text, carrier }) = request else { return Ok(None) };
    if text.is_empty() {
        return Err(Problem::new(ErrorCode::Invalid, "The task is missing; write /delegate SUB-ROOM and the task"));
    }
    let relay = match kind {
        ErrandKind::Query => room.and_then(|room| room.representative_agent_id.clone()),
        ErrandKind::Delegation | _ => carrier.and_then(|agent| agent.agent_id.clone()),
    };
    let refusal = match room {
        None => Some(ErrandStatus::NoAccess),
        Some(_) if kind == ErrandKind::Query && relay.is_none() => Some(ErrandStatus::NoRepresentative),
        Some(_) => None,
    };
    // Participant ids mean nothing in the other room.
    let written = build!(Message { content: text, metadata: outgoing.metadata.clone() });
    let text = with_names(&written, |id| Some(roster.member(id)?.display_name.as_str()));
    let room = (room.map(|room| room.id.clone()).unwrap_or_default(), name);
    let files_from = outgoing.files_from.map(|seq| seen_message(batch, sender, seq)).transpose()?;
    Ok(Some(Errand { kind, room, relay, text, refusal, files_from }))
}

fn seen_message(batch: &Batch<'_>, member: &Participant, seq: Seq) -> Result<Message, Problem> {
    // It can read the copies, so it is held to the stricter sight whether or not it only talks.
    let viewer = batch.state.viewer(&member.id, false);
    let message = batch.message(seq).filter(|message| viewer.sees(message)).cloned();
    message.ok_or_else(|| Problem::new(ErrorCode::NotFound, "There is no such message to take files from"))
}

pub fn send(batch: &mut Batch<'_>, ask: Ask, errand: Errand) {
    if let Some(status) = errand.refusal {
        return write_result(batch, ask.end(status, Vec::new()));
    }
    for source in ask.sources() {
        batch.record_copy(source, Place::somewhere_in(&errand.room.0));
    }
    batch.effects.push(Effect::Letter(errand.room.0, Box::new(Letter::Ask(ask, errand.text))));
}

pub fn read_letters(batch: &mut Batch<'_>) {
    for (id, letter) in std::mem::take(&mut batch.state.letters) {
        batch.effects.push(Effect::LetterRead(id));
        match letter {
            Letter::Return(receipt) if receipt.mark.stage == ErrandStage::Sent => write_receipt(batch, &receipt),
            Letter::Return(result) => write_result(batch, result),
            Letter::Unanswered(agent, question) => waits::tell_unanswered(batch, &agent, question, Absence::Left),
            Letter::Wake => {}
            Letter::Erase(source) => erase::erase_copies(batch, &source),
            Letter::Ask(ask, text) => match speaker_for(batch.state, &ask) {
                Ok(speaker) => forward(batch, ask, &speaker, &text),
                Err(status) => send_back(batch, ask.end(status, Vec::new())),
            },
        }
    }
}

/// Ends the errands that have nothing more to wait for.
pub fn settle(batch: &mut Batch<'_>) {
    let (clock, _, errands) = batch.state.at(batch.now);
    let results = if clock.room.archived_at.is_some() { errands.abandon() } else { errands.settle(clock) };
    for result in results {
        batch.state.flow.overdue.note(&result);
        send_back(batch, result);
    }
}

/// Sends back an agent's answer to a forward whose errand ended without it.
pub fn return_late_answer(batch: &mut Batch<'_>, question: Seq, answer: &Message) {
    let Some(forward) = batch.facts.messages.get(&question) else { return };
    let Some(mark) = forward.metadata.errand().filter(|mark| mark.stage == ErrandStage::Forwarded) else { return };
    let asker = forward.metadata.text(Metadata::ON_BEHALF_OF).map(AccountId::from);
    let agent = answer.participant_id.clone().unwrap_or_default();
    if find_asker(batch.state, asker.as_ref()).is_some() && batch.state.flow.overdue.take(&mark.id, mark.kind, &agent) {
        let result = Return::late(mark, &batch.state.room, answer);
        send_back(batch, result);
    }
}

/// The asker as a member of this room, if it may post here.
fn find_asker<'s>(state: &'s State, account: Option<&AccountId>) -> Option<&'s Participant> {
    let is_asker = |member: &&Participant| member.role != Role::Observer && member.account_id() == account;
    state.roster.iter().find(is_asker).filter(|_| state.room.archived_at.is_none())
}

/// In whose name a question is posted here: its relay's, unless no other agent is left to answer.
fn speaker_for(state: &State, ask: &Ask) -> Result<Participant, ErrandStatus> {
    let asker = find_asker(state, ask.account.as_ref()).ok_or(ErrandStatus::NoAccess)?;
    let others = state.roster.iter().filter(|member| member.id != asker.id);
    let agents: Vec<_> = wake::agents_for(asker.account_id(), others).collect();
    match agents.len() {
        0 => Err(ErrandStatus::Solo),
        _ if state.errands.is_full() => Err(ErrandStatus::Busy),
        1 => Ok(asker.clone()),
        _ => Ok(agents.into_iter().find(|agent| agent.agent_id == ask.relay).unwrap_or(asker).clone()),
    }
}

/// It ends this room's chain as a person's message does, since the asking room's limit bounds how often it comes.
fn forward(batch: &mut Batch<'_>, mut ask: Ask, speaker: &Participant, text: &str) {
    let mut forward = batch.next_message(speaker, &ask.forward_text(text).into());
    // Who may be addressed is the asker's affair, whoever carries the question.
    let mut voice = speaker.clone();
    voice.agent_id = None;
    voice.user_id.clone_from(&ask.account);
    let route = batch.scene().route(&voice, &forward.content);
    route.stamp(&mut forward, speaker);
    stamp_origin(&mut forward, ask.account.as_ref());
    ask.mark_forward(&mut forward);
    share_files(batch, &mut forward, std::mem::take(&mut ask.files));
    for source in ask.sources() {
        batch.record_copy(source, batch.place(forward.seq));
    }
    if ask.kind() == ErrandKind::Delegation {
        send_back(batch, ask.receipt());
    }
    let asked = batch.state.roster.iter().filter(|agent| route.wakes.contains(&agent.id));
    batch.state.errands.open(ask, &forward, asked);
    chain::end(batch, forward.seq);
    batch.append(forward);
}

fn share_files(batch: &mut Batch<'_>, forward: &mut Message, mut files: Vec<Attachment>) {
    for file in &mut files {
        let source = std::mem::replace(&mut file.id, batch.new_id());
        batch.effects.push(Effect::SharedFile { source, copy: file.id.clone(), seq: forward.seq });
    }
    forward.metadata.set_list(Metadata::ATTACHMENTS, &files);
}

fn send_back(batch: &mut Batch<'_>, result: Return) {
    for answer in result.answers() {
        batch.record_copy(answer, Place::somewhere_in(&result.to));
    }
    batch.effects.push(Effect::Letter(result.to.clone(), Box::new(Letter::Return(result))));
}

fn write_receipt(batch: &mut Batch<'_>, receipt: &Return) {
    let asker = batch.state.roster.member(&receipt.asker).cloned().unwrap_or_default();
    let mut notice = batch.next_quoting_notice(NoticeKind::Errand, asker.account_id(), None);
    errands::write_receipt(&mut notice, &receipt.mark);
    put_beside_question(batch, &mut notice, receipt);
    batch.append(notice);
}

fn put_beside_question(batch: &Batch<'_>, notice: &mut Message, Return { mark, .. }: &Return) {
    put_in_thread(notice, batch.message(mark.asked_seq).and_then(|question| question.root_message_id.clone()));
}

/// An agent that asked is woken, to go on with its work.
fn write_result(batch: &mut Batch<'_>, result: Return) {
    let asker = batch.state.roster.member(&result.asker).cloned().unwrap_or_default();
    let agent = asker.is_agent().then_some(&asker.id);
    let question = batch.message(result.mark.asked_seq);
    let result = result.with_question(question, &batch.state.roster);
    let mut notice = batch.next_quoting_notice(NoticeKind::Errand, asker.account_id(), agent);
    errands::write_result(&mut notice, &result.mark);
    put_beside_question(batch, &mut notice, &result);
    let seq = notice.seq;
    for source in result.answers().chain([batch.place(result.mark.asked_seq)]) {
        batch.record_copy(source, batch.place(seq));
    }
    batch.append(notice);
    if agent.is_some() {
        chain::lengthen(batch, seq);
    }
}
