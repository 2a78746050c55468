//! An errand's messages in Anygarden's words, which are Korean, and with the keys that its clients read.

use pergola_core::room::sight::QUERY_RESULT_PREFIX;
use pergola_wire::teams::{Absence, ErrandKind, ErrandMark, ErrandReply, ErrandStage, ErrandStatus};
use pergola_wire::{Message, Metadata};
use serde_json::json;

const FORWARD: &str = "room_query_forward";
const RESULT: &str = "room_query_result";

/// Whether [`reword`] may change the message.
pub fn applies_to(message: &Message) -> bool {
    message.metadata.is_set(Metadata::ERRAND)
}

pub fn reword(message: &mut Message) {
    let is_worded = message.metadata.is_set(FORWARD) || message.metadata.is_set(RESULT);
    let Some(mark) = message.metadata.errand().filter(|_| !is_worded) else { return };
    let answers: Vec<_> = mark.replies.iter().filter_map(|reply| Some((reply, reply.text.as_deref()?))).collect();
    match (mark.stage, mark.kind) {
        (ErrandStage::Sent, _) => message.content = format!("서브룸 '{}' 에 작업을 전달했습니다", mark.room_name),
        (ErrandStage::Forwarded, ErrandKind::Query) => {
            let source = json!({
                "query_id": mark.id,
                "source_room_id": mark.room_id,
                "source_participant_id": mark.asker_id,
                "source_participant_name": mark.asker_name,
            });
            message.metadata.insert(FORWARD, source);
        }
        (ErrandStage::Result, ErrandKind::Delegation) => {
            message.content = delegation_text(&mark, answers.first().map(|(_, text)| *text)) + &absences(&mark);
        }
        (ErrandStage::Result, _) => {
            let responses = answers.iter().map(
                |(reply, text)| json!({"participant_id": reply.participant_id, "name": reply.name, "content": text}),
            );
            let result = json!({
                "query_id": mark.id,
                "target_room_id": mark.room_id,
                "responded": answers.len(),
                "expected": mark.replies.len(),
                "status": mark.status,
                "responses": Vec::from_iter(responses),
            });
            message.metadata.insert(RESULT, result);
            message.content = query_text(&mark, &answers) + &absences(&mark);
        }
        _ => {}
    }
}

fn query_text(mark: &ErrandMark, answers: &[(&ErrandReply, &str)]) -> String {
    let responded = answers.len();
    let expected = mark.replies.len();
    let tally = match mark.status.unwrap_or_default() {
        ErrandStatus::Solo => "(대상 방에 응답할 에이전트가 없음)".to_owned(),
        ErrandStatus::NoAccess => "(대상 방이 없거나 접근 권한이 없음)".to_owned(),
        ErrandStatus::NoRepresentative => "(대상 방에 대표 에이전트가 없음)".to_owned(),
        ErrandStatus::Busy => "(대상 방에 진행 중인 질의가 너무 많음)".to_owned(),
        _ if responded < expected => format!("({responded}/{expected}명 응답) — {}명 미응답", expected - responded),
        ErrandStatus::Completed | ErrandStatus::Timeout | _ => format!("({responded}/{expected}명 응답)"),
    };
    let mut text = format!("{QUERY_RESULT_PREFIX} {tally}\n\n질문: {}", mark.question);
    if !answers.is_empty() {
        let lines: Vec<_> = answers.iter().zip(1..).map(|((_, text), n)| format!("응답 {n}: {text}")).collect();
        let names: Vec<_> = answers.iter().zip(1..).map(|((reply, _), n)| format!("{n}. {}", reply.name)).collect();
        text += &format!("\n\n{}\n\n응답자: {}", lines.join("\n"), names.join(", "));
    }
    text
}

fn delegation_text(mark: &ErrandMark, answer: Option<&str>) -> String {
    let ending = match (answer, mark.status.unwrap_or_default()) {
        (Some(answer), _) => &format!("결과:\n{answer}"),
        (None, ErrandStatus::NoAccess) => "를 찾을 수 없습니다",
        (None, ErrandStatus::Solo) => "에 응답할 에이전트가 없습니다",
        (None, ErrandStatus::Busy) => "에 진행 중인 작업이 너무 많습니다",
        (None, _) => "에서 응답이 없습니다",
    };
    format!("서브룸 '{}' {ending}", mark.room_name)
}

fn absences(mark: &ErrandMark) -> String {
    let line = |reply: &ErrandReply| {
        let why = if reply.absence? == Absence::Offline { "offline" } else { "응답 없음" };
        Some(format!("\n- {} ({why})", reply.name))
    };
    let lines: String = mark.replies.iter().filter_map(line).collect();
    if lines.is_empty() { lines } else { format!("\n\n미응답:{lines}") }
}
