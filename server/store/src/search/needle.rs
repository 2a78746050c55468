//! Matching letters in either case. Both databases lower only ASCII alike, so the other capitals are replaced one by one.

use crate::sql::Query;
use pergola_core::search::fold;

/// Each costs a pass over the text. Letters past this many match only as they were typed.
const REPLACEMENTS: usize = 64;

/// What a search looks for.
pub struct Needle {
    /// Lowered as the statement lowers a column.
    text: String,
    /// A capital, and its small letter.
    replacements: Vec<[String; 2]>,
}

impl Needle {
    pub fn new(text: &str) -> Self {
        let mut replacements = Vec::new();
        for small in text.chars().filter(|letter| !letter.is_ascii()).map(small) {
            let forms = small.to_uppercase().chain(['ς']).filter(|&form| form != small && self::small(form) == small);
            for pair in forms.map(|form| [form, small].map(String::from)) {
                if replacements.len() < REPLACEMENTS && !replacements.contains(&pair) {
                    replacements.push(pair);
                }
            }
        }
        let text = replacements.iter().fold(text.to_ascii_lowercase(), |text, [from, to]| text.replace(from, to));
        Self { text, replacements }
    }

    /// As the index has it.
    pub fn folded(&self) -> String {
        fold(&self.text)
    }

    /// Adds the condition that `column` holds it.
    pub fn push_in<'a, T: Send>(&'a self, column: &str, query: &mut Query<'a, T>) {
        query.push(&format!("instr({}lower({column})", "replace(".repeat(self.replacements.len())));
        for [from, to] in &self.replacements {
            query.push(", ").push_bind(from).push(", ").push_bind(to).push(")");
        }
        query.push(", ").push_bind(&self.text).push(") > 0");
    }
}

fn small(letter: char) -> char {
    fold(letter.encode_utf8(&mut [0; 4])).chars().next().unwrap_or(letter)
}
