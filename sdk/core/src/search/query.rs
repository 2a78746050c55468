//! A text as the terms to look for.

use rust_stemmers::{Algorithm, Stemmer};

/// Each costs a look-up in the index. A longer question keeps its longest words.
const TERMS: usize = 20;
const WORD_CHARS: usize = 48;
/// Further occurrences in one text change its score by next to nothing.
const COUNTED: usize = 32;
/// What it counts if a term is only a part of a word.
const PART_OF_A_WORD: f64 = 0.3;
const COMMON_WORDS: &str = "a about an and any are as at be been but by can could did do does for from had has have he \
    her him his how i if in is it its me my of on or our s she should so t that the their them there they this to us was \
    we were what when where which who whom why will with would you your";

#[derive(Debug)]
pub struct Query {
    pub terms: Vec<Term>,
}

#[derive(Debug)]
pub struct Term {
    typed: String,
    form: Form,
    /// A text can hold the term only if it holds these letters.
    pub key: String,
    /// False for the last syllable of a Korean word, which is often a particle.
    pub is_required: bool,
}

#[derive(Debug, PartialEq)]
enum Form {
    /// Words with this English stem match.
    Stem(String),
    /// Words that begin with the key match, whatever their ending.
    Prefix,
    /// Two characters of a script whose words are not set apart.
    Fragment,
}

impl Query {
    pub fn new(text: &str) -> Self {
        let text = fold(text);
        let words = words(&text);
        let is_telling = |word: &&str| !COMMON_WORDS.split(' ').any(|common| common == *word);
        let has_telling = words.iter().any(is_telling);
        let mut terms: Vec<_> =
            words.into_iter().filter(|word| !has_telling || is_telling(word)).flat_map(Term::of_word).collect();
        let mut seen = std::collections::HashSet::new();
        terms.retain(|term| seen.insert(term.key.clone()));
        terms.sort_by_key(|term| std::cmp::Reverse(term.typed.len()));
        terms.truncate(TERMS);
        Self { terms }
    }

    /// Whether a folded text holds every word, in some form.
    pub fn is_held_by(&self, text: &str) -> bool {
        let mut required = self.terms.iter().filter(|term| term.is_required);
        !self.terms.is_empty() && required.all(|term| text.contains(&term.typed) || term.count(text) > 0.0)
    }

    /// The letters that a text has if it holds every word.
    pub fn required_keys(&self) -> Vec<&str> {
        self.terms.iter().filter(|term| term.is_required).map(|term| term.key.as_str()).collect()
    }

    pub(super) fn names(&self, sender: &str) -> bool {
        let sender = fold(sender);
        words(&sender).into_iter().any(|word| self.terms.iter().any(|term| term.typed == word))
    }
}

impl Term {
    fn of_word(word: &str) -> Vec<Self> {
        let letters: Vec<_> = word.chars().collect();
        if !word.starts_with(is_unspaced) {
            return vec![Self::of_spaced(&letters[..letters.len().min(WORD_CHARS)])];
        }
        let mut terms: Vec<_> = letters.windows(letters.len().min(2)).map(Self::of_fragment).collect();
        if let [_, .., last] = &mut terms[..] {
            last.is_required = !word.ends_with(is_hangul);
        }
        terms
    }

    fn of_fragment(letters: &[char]) -> Self {
        let typed = String::from_iter(letters);
        Self { key: typed.clone(), typed, form: Form::Fragment, is_required: true }
    }

    fn of_spaced(letters: &[char]) -> Self {
        let typed = String::from_iter(letters);
        if !typed.is_ascii() {
            let key = letters.iter().take(letters.len().saturating_sub(2).max(4)).collect();
            return Self { typed, key, form: Form::Prefix, is_required: true };
        }
        let stem = stem(&typed);
        let mut key: String = letters.iter().zip(stem.chars()).take_while(|(a, b)| *a == b).map(|(a, _)| a).collect();
        // These letters come and go with the ending: city and cities, make and making.
        if key.len() > 3 && key.ends_with(['e', 'i', 'y']) {
            key.pop();
        }
        Self { typed, key, form: Form::Stem(stem), is_required: true }
    }

    /// How often a folded text holds it.
    pub(super) fn count(&self, text: &str) -> f64 {
        text.match_indices(&self.key).take(COUNTED).map(|(at, _)| self.weigh(&text[..at], &text[at..])).sum()
    }

    /// `rest` begins with the key.
    fn weigh(&self, before: &str, rest: &str) -> f64 {
        let starts_word = !before.ends_with(is_spaced);
        let word = || String::from_iter(rest.chars().take(WORD_CHARS).take_while(|&letter| is_spaced(letter)));
        let is_whole = match &self.form {
            Form::Fragment => true,
            Form::Prefix => starts_word,
            Form::Stem(own) => starts_word && stem(&word()) == *own,
        };
        if is_whole {
            1.0
        } else if self.typed.len() > 3 && rest.starts_with(&self.typed) {
            PART_OF_A_WORD
        } else {
            0.0
        }
    }
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// A word also ends where the kind of script changes.
fn words(text: &str) -> Vec<&str> {
    let spaced = text.split(|letter| !is_spaced(letter));
    let unspaced = text.split(|letter| !is_unspaced(letter));
    spaced.chain(unspaced).filter(|word| !word.is_empty()).collect()
}

fn is_spaced(letter: char) -> bool {
    letter.is_alphanumeric() && !is_unspaced(letter)
}

/// Thai, Lao, Burmese, Khmer, kana, Chinese characters and Hangul.
fn is_unspaced(letter: char) -> bool {
    is_hangul(letter)
        || matches!(letter, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
        || matches!(letter, '\u{3041}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

fn is_hangul(letter: char) -> bool {
    matches!(letter, '가'..='힣')
}

/// In small letters. Part of the index's stored format: a change needs a migration that empties it.
pub fn fold(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.chars().map(small).collect() }
}

/// Only letters that are each other's capital and small form are paired, so `ß` is not `SS`. Greek has a second small sigma.
fn small(letter: char) -> char {
    match letter {
        'ς' => 'σ',
        _ if !letter.is_uppercase() => letter,
        _ => letter.to_lowercase().find(|small| small.to_uppercase().eq([letter])).unwrap_or(letter),
    }
}
