//! What two rooms send each other in an errand, and the text of its notices, which is for models.

use super::Request;
use crate::room::{copies::Place, excerpt, wait::request_id};
use pergola_wire::teams::{Absence, ErrandKind, ErrandMark, ErrandReply, ErrandStage, ErrandStatus};
use pergola_wire::{AccountId, Attachment, Message, Metadata, Participant, ParticipantId, Room, RoomId, Seq};
use pergola_wire::{build, limits};
use serde::{Deserialize, Serialize};

const QUESTION_BYTES: usize = 1024;

/// The store keeps it from the commit that writes it to the commit that acts on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Letter {
    Ask(Ask, String),
    Return(Return),
    /// This entry has been erased, and the room has copies of it.
    Erase(Place),
    /// From the store: the agent with this name was removed with its turn on this question still open.
    Unanswered(String, Seq),
    /// From a migration: it only starts the room, which then brings its people's inboxes up to date.
    Wake,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    /// As on the asker's message.
    mark: ErrandMark,
    source: (RoomId, String),
    asker: ParticipantId,
    pub account: Option<AccountId>,
    /// The agent in whose name it is forwarded.
    pub relay: Option<AccountId>,
    /// They are taken out when it is forwarded.
    #[serde(default)]
    pub files: Vec<Attachment>,
    /// The earlier message that some of them are from.
    #[serde(default)]
    pub files_from: Option<Seq>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Return {
    pub to: RoomId,
    pub asker: ParticipantId,
    pub mark: ErrandMark,
}

impl Ask {
    /// Marks `message` as asking the room with this id and name.
    pub fn new(
        kind: ErrandKind,
        (room_id, room_name): (RoomId, String),
        here: &Room,
        asker: &Participant,
        message: &mut Message,
    ) -> Self {
        let mark = build!(ErrandMark {
            id: message.id.clone(),
            kind,
            room_id,
            room_name,
            asker_id: asker.id.clone(),
            asker_name: asker.display_name.clone(),
            asked_seq: message.seq
        });
        message.metadata.set(Metadata::ERRAND, &mark);
        Self {
            mark,
            source: (here.id.clone(), here.name.clone()),
            asker: asker.id.clone(),
            account: asker.account_id().cloned(),
            relay: None,
            files: message.metadata.attachments(),
            files_from: None,
        }
    }

    pub fn kind(&self) -> ErrandKind {
        self.mark.kind
    }

    /// The entries of the asking room that its forward is a copy of.
    pub fn sources(&self) -> Vec<Place> {
        [self.mark.asked_seq].into_iter().chain(self.files_from).map(|seq| Place::new(&self.source.0, seq)).collect()
    }

    /// Says on the asker's message that it is not going anywhere.
    pub fn mark_refused(&self, status: ErrandStatus, message: &mut Message) {
        let mut mark = self.mark.clone();
        mark.status = Some(status);
        message.metadata.set(Metadata::ERRAND, &mark);
    }

    /// Tells the asking room that this one has taken it.
    pub fn receipt(&self) -> Return {
        let mut mark = self.mark.clone();
        mark.stage = ErrandStage::Sent;
        Return { to: self.source.0.clone(), asker: self.asker.clone(), mark }
    }

    pub fn forward_text(&self, text: &str) -> String {
        let prefix = if self.kind() == ErrandKind::Query { "[ROOM_QUERY]" } else { "[DELEGATED]" };
        format!("{prefix} {}", excerpt(text, limits::CONTENT_BYTES - 32))
    }

    pub fn mark_forward(&self, forward: &mut Message) {
        let mut mark = self.mark.clone();
        mark.stage = ErrandStage::Forwarded;
        (mark.room_id, mark.room_name) = self.source.clone();
        forward.metadata.set(Metadata::ERRAND, &mark);
        forward.metadata.insert(Metadata::REQUEST_ID, request_id(forward.seq));
    }

    pub fn end(self, status: ErrandStatus, replies: Vec<ErrandReply>) -> Return {
        let Self { mut mark, source, asker, .. } = self;
        mark.stage = ErrandStage::Result;
        mark.status = Some(status);
        mark.replies = replies;
        Return { to: source.0, asker, mark }
    }
}

impl Return {
    /// For an answer in the room `here` to the forward with this mark, whose errand has ended.
    pub fn late(mut mark: ErrandMark, here: &Room, answer: &Message) -> Self {
        let to = std::mem::replace(&mut mark.room_id, here.id.clone());
        mark.room_name.clone_from(&here.name);
        mark.stage = ErrandStage::Result;
        mark.status = Some(ErrandStatus::Completed);
        mark.replies = vec![build!(ErrandReply {
            participant_id: answer.participant_id.clone().unwrap_or_default(),
            name: answer.sender_name.clone(),
            text: Some(excerpt(&answer.content, limits::RESULT_BYTES)),
            seq: Some(answer.seq),
        })];
        Self { to, asker: mark.asker_id.clone(), mark }
    }

    pub fn answers(&self) -> impl Iterator<Item = Place> {
        self.mark.replies.iter().filter_map(|reply| Some(Place::new(&self.mark.room_id, reply.seq?)))
    }

    /// The question is read from the log only now, so that no letter keeps it if it is erased.
    pub fn with_question(mut self, question: Option<&Message>, roster: &[Participant]) -> Self {
        let Some(question) = question else { return self };
        // A result is context whatever the room's sharing, and a task that was not shared must not come with it.
        let is_shared =
            !question.metadata.is_set(Metadata::UNSHARED) && !question.metadata.is_set(Metadata::WITHHELD_FROM);
        let text = match self.mark.kind {
            ErrandKind::Delegation => self.task_in(question, roster).filter(|_| is_shared).unwrap_or_default(),
            ErrandKind::Query | _ => question.content.clone(),
        };
        self.mark.question = excerpt(&text, QUESTION_BYTES);
        self
    }

    /// A delegation's text without its command.
    fn task_in(&self, message: &Message, roster: &[Participant]) -> Option<String> {
        let sender = build!(Participant { room_id: self.to.clone() });
        let rooms = [build!(Room {
            id: self.mark.room_id.clone(),
            name: self.mark.room_name.clone(),
            parent_room_id: Some(self.to.clone())
        })];
        Some(Request::find(&message.content, &sender, roster, &rooms)?.text)
    }
}

pub fn write_receipt(notice: &mut Message, mark: &ErrandMark) {
    notice.content = format!("The task went to the sub-room {}.", mark.room_name);
    notice.metadata.set(Metadata::ERRAND, mark);
}

/// Writes the notice that ends an errand.
pub fn write_result(notice: &mut Message, mark: &ErrandMark) {
    let room = &mark.room_name;
    let answered = mark.replies.iter().filter(|reply| reply.text.is_some()).count();
    let heading = match mark.status.unwrap_or_default() {
        ErrandStatus::NoAccess => "No answer: there is no such room, or the asker may not post there.".to_owned(),
        ErrandStatus::NoRepresentative => format!("No answer: the room {room} has no representative."),
        ErrandStatus::Solo => format!("No answer: the room {room} has no agent that the asker may address."),
        ErrandStatus::Busy => format!("No answer: the room {room} has too many open requests."),
        _ if answered == 0 => format!("No answer from the room {room}."),
        _ if mark.kind == ErrandKind::Delegation => format!("The result from the sub-room {room}:"),
        ErrandStatus::Completed | ErrandStatus::Timeout | _ => {
            format!("Answers from the room {room} ({answered} of {}):", mark.replies.len())
        }
    };
    let mut lines = vec![heading];
    if !mark.question.is_empty() {
        lines.push(labelled(if mark.kind == ErrandKind::Query { "Question" } else { "Task" }, &mark.question));
    }
    lines.extend(mark.replies.iter().map(|reply| match &reply.text {
        Some(text) => labelled(&reply.name, text),
        None => format!("{} gave no answer ({}).", reply.name, reply.absence.unwrap_or_default()),
    }));
    notice.content = lines.join("\n");
    notice.metadata.set(Metadata::ERRAND, mark);
}

/// Takes one answer out of a result. Returns false if the message is no result that is known to hold it.
pub fn remove_answer(notice: &mut Message, answer: &Place) -> bool {
    let Some(mut mark) = notice.metadata.errand().filter(|mark| mark.room_id == answer.room) else { return false };
    let Some(reply) = mark.replies.iter_mut().find(|reply| reply.seq == Some(answer.seq)) else { return false };
    reply.text = None;
    reply.absence = Some(Absence::Deleted);
    write_result(notice, &mark);
    true
}

/// Further lines are indented, so that no answer can hold one that looks like another agent's.
fn labelled(label: &str, text: &str) -> String {
    format!("{label}: {}", text.replace('\n', "\n  "))
}
