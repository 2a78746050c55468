//! Words for turns, and for the messages of errands, passes, tasks, schedules and webhooks, whose own text is written
//! for models.

use pergola_sdk::rules::room::board::numbers;
use pergola_sdk::wire::decisions::Handover;
use pergola_sdk::wire::teams::{Absence, ErrandKind, ErrandMark, ErrandReply, ErrandStage, ErrandStatus};
use pergola_sdk::wire::teams::{PassMark, TaskEvent, TaskMark};
use pergola_sdk::wire::{Message, Metadata, NoticeKind, Turn, TurnState};
use std::sync::LazyLock;

/// The first of these variables that is set decides, as in POSIX.
static IS_KOREAN: LazyLock<bool> = LazyLock::new(|| {
    let mut locales = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().filter_map(|name| std::env::var(name).ok());
    locales.find(|locale| !locale.is_empty()).is_some_and(|locale| locale.split(['_', '-', '.']).next() == Some("ko"))
});

macro_rules! say {
    ($english:literal, $korean:literal) => {
        if *IS_KOREAN { format!($korean) } else { format!($english) }
    };
}

/// What follows the sender's name where nobody typed the message.
pub fn origin(message: &Message) -> String {
    if message.metadata.is_set(Metadata::WEBHOOK) {
        say!(" [webhook]", " [웹훅]")
    } else if message.metadata.schedule().is_some() && message.participant_id.is_some() {
        say!(" [scheduled]", " [예약]")
    } else {
        String::new()
    }
}

/// What to show for a message whose own text reads as `text`. That stays where a mark is from a later version.
pub fn worded(message: &Message, text: &str) -> String {
    let metadata = &message.metadata;
    let worded = match metadata.notice_kind() {
        _ if metadata.is_set(Metadata::DELETED_AT) => None,
        Some(NoticeKind::Quiet) => Some(say!(
            "{text}",
            "여러 사람이 대화하고 있어, 이제 에이전트는 멘션하거나 스레드에서 답글을 달 때만 답합니다."
        )),
        Some(NoticeKind::Pass) => metadata.pass().map(|mark| pass(&mark)),
        Some(NoticeKind::Task) => metadata.task().and_then(|mark| task(&mark)),
        Some(NoticeKind::Handover) => metadata.handover().map(|mark| handover(&mark)),
        Some(NoticeKind::Schedule) => Some(say!(
            "Scheduled prompts are skipped while the room's budget is used up.",
            "방의 예산이 소진된 동안에는 예약 메시지를 건너뜁니다."
        )),
        _ => metadata.errand().and_then(|mark| errand(&mark, text)),
    };
    worded.unwrap_or_else(|| text.to_owned())
}

fn errand(mark: &ErrandMark, text: &str) -> Option<String> {
    let ErrandMark { asker_name: asker, room_name: room, .. } = mark;
    Some(match (mark.stage, mark.kind) {
        (ErrandStage::Sent, _) => {
            say!("{asker}'s task went to #{room}.", "{asker} 님의 작업을 #{room} 방에 전달했습니다.")
        }
        (ErrandStage::Forwarded, ErrandKind::Query) => {
            let question = text.strip_prefix("[ROOM_QUERY]")?.trim_start();
            say!("Question from {asker} in #{room}: {question}", "#{room} 방 {asker} 님의 질문: {question}")
        }
        (ErrandStage::Forwarded, ErrandKind::Delegation) => {
            let task = text.strip_prefix("[DELEGATED]")?.trim_start();
            say!("Task from {asker} in #{room}: {task}", "#{room} 방 {asker} 님이 맡긴 작업: {task}")
        }
        (ErrandStage::Result, _) => {
            let mut lines = vec![outcome(mark)?];
            lines.extend(mark.replies.iter().map(reply));
            lines.extend(sources(mark));
            lines.join("\n")
        }
        _ => return None,
    })
}

fn outcome(mark: &ErrandMark) -> Option<String> {
    let ErrandMark { room_name: room, asked_seq: seq, replies, .. } = mark;
    let answered = replies.iter().filter(|reply| reply.text.is_some()).count();
    let asked = replies.len();
    Some(match mark.status? {
        ErrandStatus::NoAccess => say!(
            "No answer to #{seq}: there is no such room, or the asker may not post there.",
            "#{seq}에 대한 답이 없습니다: 방이 없거나, 그 방에 글을 쓸 권한이 없습니다."
        ),
        ErrandStatus::NoRepresentative => say!(
            "No answer to #{seq}: #{room} has no representative; an admin there can choose one.",
            "#{seq}에 대한 답이 없습니다: #{room} 방에 대표 에이전트가 없습니다. 그 방의 관리자가 정할 수 있습니다."
        ),
        ErrandStatus::Solo => say!(
            "No answer to #{seq}: #{room} has no agent that the asker may address.",
            "#{seq}에 대한 답이 없습니다: #{room} 방에 응답할 에이전트가 없습니다."
        ),
        ErrandStatus::Busy => say!(
            "No answer to #{seq}: #{room} has too many open requests; ask again later.",
            "#{seq}에 대한 답이 없습니다: #{room} 방에 요청이 너무 많습니다. 나중에 다시 요청하세요."
        ),
        ErrandStatus::Completed | ErrandStatus::Timeout => match mark.kind {
            _ if answered == 0 => {
                say!("No answer to #{seq} from #{room}.", "#{room} 방에서 #{seq}에 대한 답이 없습니다.")
            }
            ErrandKind::Delegation => say!("Result of #{seq} from #{room}:", "#{seq}에 대한 #{room} 방의 결과:"),
            ErrandKind::Query | _ => say!(
                "Answers to #{seq} from #{room} ({answered} of {asked}):",
                "#{seq}에 대한 #{room} 방의 답 ({asked}명 중 {answered}명):"
            ),
        },
        _ => return None,
    })
}

/// What was asked, and where the answers are.
fn sources(mark: &ErrandMark) -> Vec<String> {
    let room = &mark.room_name;
    let question = mark.question.replace(&format!("<#room:{}>", mark.room_id), "");
    let question = Vec::from_iter(question.split_whitespace()).join(" ");
    let answers = Vec::from_iter(mark.replies.iter().filter_map(|reply| Some(format!("#{}", reply.seq?)))).join(", ");
    let asked = (!question.is_empty()).then(|| say!("(Asked: {question})", "(요청: {question})"));
    let place = (!answers.is_empty()).then(|| say!("(In #{room}: {answers})", "(#{room} 방의 {answers})"));
    asked.into_iter().chain(place).collect()
}

/// Further lines are indented, so that no answer can hold one that looks like another agent's.
fn reply(ErrandReply { name, text, absence, .. }: &ErrandReply) -> String {
    match text {
        Some(text) => format!("{name}: {}", text.trim_end().replace('\n', "\n    ")),
        None => format!("{name} ({})", reason(absence.unwrap_or(Absence::Unknown))),
    }
}

fn reason(absence: Absence) -> String {
    match absence {
        Absence::Silent => say!("had nothing to say", "할 말 없음"),
        Absence::Failed => say!("failed", "실패"),
        Absence::Offline => say!("offline", "오프라인"),
        Absence::Timeout => say!("timed out", "시간 초과"),
        Absence::Left => say!("left the room", "방을 나감"),
        Absence::Deleted => say!("deleted", "삭제됨"),
        _ => say!("no answer", "응답 없음"),
    }
}

fn pass(PassMark { name, absence, next_name, .. }: &PassMark) -> String {
    let why = reason(*absence);
    let next = match next_name {
        Some(next) => say!("It is {next}'s turn.", "{next} 님의 차례입니다."),
        None => say!("Nobody else is left to answer.", "답할 에이전트가 더 없습니다."),
    };
    say!("{name} was passed over ({why}). {next}", "{name} 님을 건너뜁니다 ({why}). {next}")
}

fn task(mark: &TaskMark) -> Option<String> {
    let TaskMark { number, title, by_name: by, .. } = mark;
    let to = mark.assignee_name.as_deref().unwrap_or_default();
    let mut text = match mark.event() {
        TaskEvent::Added => {
            say!("{by} added task {number}: {title}", "{by} 님이 {number}번 작업을 추가했습니다: {title}")
        }
        TaskEvent::Assigned => say!(
            "{by} assigned task {number} to {to}: {title}",
            "{by} 님이 {number}번 작업을 {to} 님에게 맡겼습니다: {title}"
        ),
        TaskEvent::Unblocked => say!(
            "Task {number}, for {to}, can start now: {title}",
            "{to} 님이 {number}번 작업을 시작할 수 있습니다: {title}"
        ),
        TaskEvent::Reopened => {
            say!("{by} reopened task {number}: {title}", "{by} 님이 {number}번 작업을 다시 열었습니다: {title}")
        }
        TaskEvent::Finished => {
            return Some(say!(
                "{by} finished task {number}: {title}",
                "{by} 님이 {number}번 작업을 끝냈습니다: {title}"
            ));
        }
        _ => return None,
    };
    if !mark.waits_for.is_empty() {
        let earlier = numbers(&mark.waits_for);
        text += &say!("\nIt waits for task {earlier}.", "\n{earlier}번 작업이 끝나기를 기다립니다.");
    }
    if mark.is_barred {
        text += &say!(
            "\n{to} was not woken, because {by} may not address it. Mention it here to start it.",
            "\n{by} 님은 {to} 님을 부를 수 없어 깨우지 않았습니다. 시작하려면 여기에서 멘션하세요."
        );
    }
    Some(text)
}

fn handover(Handover { by_name: by, agent_name: agent, decision, .. }: &Handover) -> String {
    say!(
        "{by} asked {agent} to carry out decision {decision}.",
        "{by} 님이 {agent} 님에게 결정 {decision}의 실행을 맡겼습니다."
    )
}

/// How far a turn has come, on one line.
pub fn describe_turn(turn: &Turn) -> Option<String> {
    let state = match turn.state? {
        TurnState::Done => return Some(turn.reply_seq.map_or("done".to_owned(), |seq| format!("answered in #{seq}"))),
        TurnState::TakenIn => return turn.taken_into.map(|job| format!("taken into its work on #{job}")),
        TurnState::Silent => "chose to say nothing",
        TurnState::TimedOut => "timed out",
        other => other.as_str(),
    };
    Some(turn.detail.as_ref().map_or(state.to_owned(), |detail| format!("{state}: {}", detail.replace('\n', " "))))
}
