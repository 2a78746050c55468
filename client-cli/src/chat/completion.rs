//! Tab completion of `@names` and commands.

use super::commands::HELP;
use pergola_sdk::{RoomState, rules::names::fold};

pub enum Completion {
    None,
    /// Replace the text from this byte on.
    One(usize, String),
    Several(Vec<String>),
}

/// Completes the text before the cursor.
pub fn complete(typed: &str, room: &RoomState) -> Completion {
    let (start, words): (usize, Vec<String>) = if typed.starts_with('/') && !typed.contains(' ') {
        (0, HELP.iter().filter_map(|(usage, _)| usage.split(' ').next()).map(str::to_owned).collect())
    } else if let Some(at) = typed.rfind('@') {
        let others = room.participants.iter().filter(|member| member.id != room.participant_id);
        (
            at,
            others
                .map(|member| member.display_name.as_str())
                .chain(["everyone"])
                .map(|name| format!("@{name}"))
                .collect(),
        )
    } else {
        return Completion::None;
    };
    let prefix = fold(&typed[start..]);
    let matches: Vec<_> = words.into_iter().filter(|word| fold(word).starts_with(&prefix)).collect();
    let [first, others @ ..] = &matches[..] else { return Completion::None };
    if others.is_empty() {
        return Completion::One(start, format!("{first} "));
    }
    let mut stems = first.char_indices().map(|(at, c)| &first[..at + c.len_utf8()]);
    match stems.rfind(|stem| others.iter().all(|other| fold(other).starts_with(&fold(stem)))) {
        Some(shared) if fold(shared).len() > prefix.len() => Completion::One(start, shared.to_owned()),
        _ => Completion::Several(matches),
    }
}
