//! Finding decisions by what their members wrote.
//!
//! The index answers for rare words. It gives only the newest matches of common ones, so for those the decisions are read
//! in order until the page is full.

use super::{Filter, needle::Needle};
use crate::listed::entry_bytes;
use crate::{DecisionPage, Listed, Result, Store, in_batches, sql};
use futures_util::future::BoxFuture;
use pergola_core::search::{Query, fold};
use pergola_wire::{AccountId, RoomId, RunId};
use std::collections::{BTreeSet, HashMap};

/// The most messages that the index is asked for.
const MATCHES: usize = 1000;
const DECISIONS_PER_READ: u32 = 200;

type DecisionKey = (RoomId, RunId);

/// What is looked for, prepared once for all the decisions that are read.
struct Wanted {
    phrase: String,
    query: Query,
    /// A text that lacks one of these is no match.
    needles: Vec<Needle>,
}

impl Wanted {
    fn new(words: &str) -> Self {
        let query = Query::new(words);
        let mut needles = Vec::from_iter(query.required_keys().into_iter().map(Needle::new));
        if needles.is_empty() {
            needles.push(Needle::new(words));
        }
        Self { phrase: fold(words), query, needles }
    }

    fn is_in(&self, text: &str) -> bool {
        let text = fold(text);
        text.contains(&self.phrase) || self.query.is_held_by(&text)
    }
}

impl Store {
    /// Those of [`Self::decisions`] in which one message of a member holds all the words.
    pub fn find_decisions<'a>(
        &'a self,
        reader: &'a AccountId,
        rooms: Vec<RoomId>,
        mut page: DecisionPage,
        words: &'a str,
    ) -> BoxFuture<'a, Result<Vec<DecisionKey>>> {
        Box::pin(async move {
            let filter = Filter { rooms, is_in_run: true, ..Filter::default() };
            let found = self.find(&filter, words, MATCHES).await?;
            let indexed = self.runs_of(found.matches).await?;
            if found.is_all {
                page.among = Some(indexed.into_iter().collect());
                return self.decisions(reader, &page).await;
            }
            let wanted = Wanted::new(words);
            let limit = page.limit as usize;
            page.limit = DECISIONS_PER_READ;
            let mut matches = Vec::new();
            loop {
                let next = self.decisions(reader, &page).await?;
                let Some((_, last)) = next.last() else { return Ok(matches) };
                page.before = Some(last.clone());
                let mut likely = self.likely_messages(&next, &wanted).await?;
                for decision in next {
                    let messages = likely.remove(&decision).unwrap_or_default();
                    if indexed.contains(&decision.1) || self.any_holds(messages, &filter, &wanted).await? {
                        matches.push(decision);
                    }
                    if matches.len() == limit {
                        return Ok(matches);
                    }
                }
            }
        })
    }

    async fn runs_of(&self, messages: Vec<Listed>) -> Result<BTreeSet<RunId>> {
        let mut runs = BTreeSet::new();
        for batch in in_batches(messages) {
            let messages = self.load(&batch).await?;
            runs.extend(messages.iter().filter_map(|message| Some(message.metadata.run()?.id)));
        }
        Ok(runs)
    }

    /// For each of these decisions, the messages that have the letters of all the words.
    async fn likely_messages(
        &self,
        decisions: &[DecisionKey],
        wanted: &Wanted,
    ) -> Result<HashMap<DecisionKey, Vec<Listed>>> {
        let mut query = sql::build::<(String, String, String, i64)>(concat!(
            "SELECT room_id, run_id, id, ",
            entry_bytes!(),
            " FROM entries WHERE participant_id IS NOT NULL AND run_id IN "
        ));
        query.push_rows([sql::padded(decisions).map(|(_, run)| run.as_str().into())]);
        for needle in &wanted.needles {
            query.push(" AND ");
            needle.push_in("content", &mut query);
        }
        let mut likely = HashMap::<_, Vec<_>>::new();
        for (room, run, id, bytes) in query.fetch_all(&self.readers).await? {
            likely.entry((room.into(), run.into())).or_default().push(Listed::from_row((id, bytes)));
        }
        Ok(likely)
    }

    async fn any_holds(&self, messages: Vec<Listed>, filter: &Filter, wanted: &Wanted) -> Result<bool> {
        for batch in in_batches(messages) {
            let messages = self.load(&batch).await?;
            if messages.iter().any(|message| filter.admits(message) && wanted.is_in(&message.content)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
