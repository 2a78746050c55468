//! Votes and proposals in plain text, for clients and models that have no other way.
//!
//! A marker counts only where it opens the sender's own words: not in code, a quotation or reasoning, and not further
//! down, where it may be an example. What comes close is a near miss, which is never counted.

use pergola_wire::runs::{ActKind, Phase};
use pulldown_cmark::{Event, Parser, Tag};

const MARKERS: [(&str, ActKind); 6] = [
    ("PROPOSE", ActKind::Propose),
    ("FINAL", ActKind::Propose),
    ("APPROVE", ActKind::Approve),
    ("REJECT", ActKind::Reject),
    ("REWORK", ActKind::SendBack),
    ("READY", ActKind::Ready),
];
pub const AGREED: &str = "##AGREED##";
const REASONING: [(&str, &str); 2] = [("<think>", "</think>"), ("<thinking>", "</thinking>")];
const EMPHASIS: [char; 2] = ['*', '_'];
/// Stands where words were quoted, so that what follows them does not open a line.
const QUOTED: char = '~';

/// A reason that opens with one of these, and goes on with punctuation if at all, says no.
const DENIALS: [&str; 15] = [
    "no",
    "nope",
    "nah",
    "never",
    "false",
    "no way",
    "no thanks",
    "not yet",
    "not really",
    "not at all",
    "not this one",
    "negative",
    "denied",
    "rejected",
    "아니요",
];
const REFUSING_SIGNS: [&str; 6] = ["REJECT:", "REWORK:", "❌", "👎", "🚫", "⛔"];
/// A reason that holds one of these says no, or not yet.
const OBJECTIONS: [&str; 20] = [
    "only if",
    "only after",
    "only once",
    "on condition that",
    "i object",
    "i disagree",
    "i reject",
    "i oppose",
    "i vote no",
    "i vote against",
    "not approve",
    "not approved",
    "cannot approve",
    "can't approve",
    "don't approve",
    "won't approve",
    "not agree",
    "don't agree",
    "can't agree",
    "반대합니다",
];

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    Plain,
    /// As in `APPROVE v2: text`.
    Marker {
        kind: ActKind,
        version: Option<u32>,
        text: String,
        is_final: bool,
    },
    /// Why it does not count.
    NearMiss(&'static str),
}

/// The marker for an act, with its colon.
pub fn written(kind: ActKind, phase: Phase) -> String {
    let fits = |(word, own): &&(&str, ActKind)| *own == kind && (*word != "PROPOSE" || phase != Phase::Submit);
    format!("{}:", MARKERS.iter().find(fits).map_or("", |(word, _)| word))
}

/// `FYI:` and `(FYI)` ask for no reply.
pub fn is_for_information(text: &str) -> bool {
    text.trim_start()
        .trim_start_matches(['(', '*', '_'])
        .get(..3)
        .is_some_and(|start| start.eq_ignore_ascii_case("FYI"))
}

pub fn read(text: &str) -> Reading {
    let text = without_reasoning(text);
    let own = own_words(text);
    let start = own.len() - own.trim_start().len();
    let (first, later) = own[start..].split_once('\n').unwrap_or((&own[start..], ""));
    let later_kinds = || {
        later
            .lines()
            .filter_map(|line| opening(line.trim_start_matches(|c: char| !c.is_alphabetic() && c != QUOTED)))
            .map(|found| found.kind)
    };
    let Some(Opening { word, kind, version, length }) = opening(first) else {
        return match () {
            () if later_kinds().next().is_some() => {
                Reading::NearMiss("a marker counts only at the very start of a message")
            }
            () if resembles_marker(&own) => {
                Reading::NearMiss("a marker is the first word of a message, with a colon after it")
            }
            () => Reading::Plain,
        };
    };
    let is_assent = matches!(kind, ActKind::Approve | ActKind::Ready);
    if is_assent
        && (says_no(&own[start + length..])
            || later_kinds().any(|later| matches!(later, ActKind::Reject | ActKind::SendBack)))
    {
        return Reading::NearMiss("it says both yes and no");
    }
    Reading::Marker { kind, version, text: text[start + length..].trim().to_owned(), is_final: word == "FINAL" }
}

/// Whether `##AGREED##` stands alone on a line of the sender's own words.
pub fn agrees(text: &str) -> bool {
    // To Markdown an indented line may be code, and to a model it is not.
    let is_said = |line: &&str| REASONING.iter().all(|(open, _)| !line.starts_with(open));
    let unindented: Vec<_> = without_reasoning(text).lines().map(str::trim_start).take_while(is_said).collect();
    own_words(&unindented.join("\n"))
        .lines()
        .any(|line| line.trim().trim_matches(EMPHASIS).eq_ignore_ascii_case(AGREED))
}

/// The mark in `SCORE: 4`, or in an answer that starts with one.
pub fn score(text: &str) -> Option<u8> {
    let own = own_words(without_reasoning(text)).to_lowercase();
    let after =
        own.split_once("score").map_or(own.as_str(), |(_, after)| after).trim_start_matches([' ', ':', '*', '_', '\n']);
    let number = after.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_end_matches('.');
    number.parse().ok().filter(|score| (1..=5).contains(score) && !after[1..].starts_with("/10"))
}

struct Opening {
    word: &'static str,
    kind: ActKind,
    version: Option<u32>,
    /// Up to where the text begins.
    length: usize,
}

fn opening(line: &str) -> Option<Opening> {
    let colon = line.find([':', '：'])?;
    let (head, after) = (line[..colon].trim_start_matches(['#', ' ']), line[colon..].trim_start_matches([':', '：']));
    let mut words = head.split_whitespace().map(|word| word.trim_matches(EMPHASIS));
    let given = words.next()?;
    let (word, kind) = *MARKERS.iter().find(|(word, _)| word.eq_ignore_ascii_case(given))?;
    let version = match (words.next(), words.next()) {
        (None, _) => None,
        (Some(version), None) => Some(version.strip_prefix(['v', 'V'])?.parse().ok()?),
        _ => return None,
    };
    // Emphasis that was opened before the marker may close after its colon.
    let is_open = head.starts_with(EMPHASIS) && !head.trim_end().ends_with(EMPHASIS);
    let rest = if is_open { after.trim_start_matches(EMPHASIS) } else { after };
    Some(Opening { word, kind, version, length: line.len() - rest.len() })
}

/// A marker in capitals anywhere, or a message that is little more than one.
fn resembles_marker(own: &str) -> bool {
    let words: Vec<_> = own.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_form =
        |word: &str| ["APPROVE", "APPROVED", "REJECT", "REJECTED", "PROPOSE", "PROPOSAL", "REWORK"].contains(&word);
    let opens = |place: usize| words.get(place).is_some_and(|word| is_form(&word.to_uppercase()));
    words.iter().any(|word| is_form(word)) || (own.contains(':') || words.len() <= 3) && (opens(0) || opens(1))
}

fn says_no(reason: &str) -> bool {
    let has_sign = REFUSING_SIGNS.iter().any(|sign| reason.lines().next().is_some_and(|line| line.contains(sign)));
    let reason = reason.to_lowercase().replace('’', "'");
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric() && c != '\'')
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let first_clause = reason.trim_start().split([',', '.', ';', '!', '\n', '—', '–', '(']).next().unwrap_or_default();
    let (first_clause, all) =
        (words(first_clause.split(" - ").next().unwrap_or_default()), format!(" {} ", words(&reason)));
    // As in "absolutely not" and "the last one was fine, this one is not".
    let ends_in_not = [format!(" {first_clause} "), all.clone()].iter().any(|words| words.ends_with(" not "));
    has_sign
        || ends_in_not
        || DENIALS.contains(&first_clause.as_str())
        || OBJECTIONS.iter().any(|phrase| all.contains(&format!(" {phrase} ")))
}

/// What follows the reasoning that a text opens with; nothing if that does not end. Some models leave out the first
/// tag. Tags in code, in a quotation or after other words are part of what is said.
pub(super) fn without_reasoning(text: &str) -> &str {
    REASONING.into_iter().fold(text, |text, (open, close)| {
        let (mut start, mut end) = (0, None);
        for (place, piece) in text.split('`').enumerate() {
            end = piece.rfind(close).filter(|_| place % 2 == 0).map(|found| start + found).or(end);
            start += piece.len() + 1;
        }
        let is_quoted =
            |before: &str| before.rsplit(['\n', '\r']).next().is_some_and(|line| line.trim_start().starts_with('>'));
        let is_reasoning =
            |before: &str| before.trim_start().starts_with(open) || !(before.contains(open) || is_quoted(before));
        let after = end.filter(|end| is_reasoning(&text[..*end])).map_or(text, |end| &text[end + close.len()..]);
        if after.trim_start().starts_with(open) { "" } else { after }
    })
}

/// The text with its code and quotations blotted out, byte for byte.
fn own_words(text: &str) -> String {
    let mut own = text.as_bytes().to_vec();
    let mut done = 0;
    for (event, span) in Parser::new(text).into_offset_iter() {
        let blot = match event {
            _ if span.end <= done => continue,
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_) | Tag::HtmlBlock) => b' ',
            Event::Code(_) => QUOTED as u8,
            _ => continue,
        };
        done = span.end;
        own[span].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = blot);
    }
    String::from_utf8(own).unwrap_or_default()
}
