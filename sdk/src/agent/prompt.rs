//! What a model is told about its situation, and how its reply is read.

use super::history::CONTEXT_MARK;
use crate::RoomState;
use crate::engine::Entry;

/// A reply of just this is silence, for models that cannot return nothing.
const SILENCE: &str = "[SILENT]";
const ROSTER_BYTES: usize = 600;

/// Short on purpose: a small local model reads some tens of tokens a second.
pub fn system(persona: &str, room: &RoomState, entries: &[Entry]) -> String {
    let name = room.me().map_or("", |me| &me.display_name);
    let mut others = room.participants.iter().filter(|member| member.id != room.participant_id);
    let mut roster = String::new();
    while let Some(member) = others.next() {
        roster += &format!("{}{}", member.display_name, if member.is_agent() { " (agent), " } else { ", " });
        if roster.len() > ROSTER_BYTES && others.clone().next().is_some() {
            roster += &format!("and {} more", others.by_ref().count());
        }
    }
    let mut system = format!(
        "{persona}\n\nYou are {name}, an AI agent in a group chat with: {}. Each message starts with its sender's \
         name. Answer the last one, without writing your own name first.",
        roster.trim_end_matches(", ")
    );
    if entries.iter().any(|entry| matches!(entry, Entry::User(text) if text.contains(CONTEXT_MARK))) {
        system += &format!(" Lines marked {CONTEXT_MARK} were not addressed to you: use them as background.");
    }
    if room.participants.iter().filter(|member| member.is_agent()).count() > 1 {
        system += " Write @ before an agent's name only when you need it to answer.";
    }
    format!("{} If no answer is needed, write only {SILENCE}.", system.trim_start())
}

/// The text to post, or `None` for silence. Models tend to copy the `name:` that they see on others' messages.
pub fn answer<'a>(reply: &'a str, name: &str) -> Option<&'a str> {
    let labelled = reply.trim_start().strip_prefix(name).and_then(|rest| rest.strip_prefix(':'));
    let text = labelled.filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace)).unwrap_or(reply).trim();
    let is_silence = text.trim_matches(['*', '`', '.']).eq_ignore_ascii_case(SILENCE);
    (!text.is_empty() && !is_silence).then_some(text)
}

/// The part of an unfinished reply that can be shown: none while it may yet turn out to be a label or silence.
pub fn shown<'a>(draft: &'a str, name: &str) -> &'a str {
    answer(draft, name).filter(|text| !SILENCE.starts_with(text) && !name.starts_with(text)).unwrap_or_default()
}
