//! Finding decisions by what their members wrote.
//!
//! The index answers for rare words. It gives only the newest matches of common ones, so for those the decisions are read
//! in order until the page is full, which is soon.

use super::Filter;
use crate::listed::entry_bytes;
use crate::{DecisionPage, Listed, Result, Store, in_batches, sql};
use futures_util::future::BoxFuture;
use pergola_core::search::{Query, fold};
use pergola_wire::{AccountId, RoomId, RunId};
use std::collections::BTreeSet;

/// The most messages that the index is asked for.
const MATCHES: usize = 1000;
const DECISIONS_PER_READ: u32 = 200;

impl Store {
    /// Those of [`Self::decisions`] in which one message of a member holds all the words.
    pub fn find_decisions<'a>(
        &'a self,
        reader: &'a AccountId,
        rooms: Vec<RoomId>,
        mut page: DecisionPage,
        words: &'a str,
    ) -> BoxFuture<'a, Result<Vec<(RoomId, RunId)>>> {
        Box::pin(async move {
            let filter = Filter { rooms, is_in_run: true, ..Filter::default() };
            let found = self.find(&filter, words, MATCHES).await?;
            let indexed = self.runs_of(found.matches).await?;
            if found.is_all {
                page.among = Some(indexed.into_iter().collect());
                return self.decisions(reader, &page).await;
            }
            let wanted = std::mem::replace(&mut page.limit, DECISIONS_PER_READ) as usize;
            let mut matches = Vec::new();
            loop {
                let next = self.decisions(reader, &page).await?;
                let Some((_, last)) = next.last() else { return Ok(matches) };
                page.before = Some(last.clone());
                for (room, run) in next {
                    if indexed.contains(&run) || self.run_holds(&room, &run, &filter, words).await? {
                        matches.push((room, run));
                    }
                    if matches.len() == wanted {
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

    async fn run_holds(&self, room: &RoomId, run: &RunId, filter: &Filter, words: &str) -> Result<bool> {
        let written = sql::query_as(concat!(
            "SELECT id, ",
            entry_bytes!(),
            " FROM entries WHERE run_id = $1 AND room_id || '' = $2 AND participant_id IS NOT NULL ORDER BY seq"
        ));
        let written = written.bind(run.as_str()).bind(room.as_str()).fetch_all(&self.readers).await?;
        let (phrase, query) = (fold(words), Query::new(words));
        for batch in in_batches(written.into_iter().map(Listed::from_row).collect()) {
            let messages = self.load(&batch).await?;
            let mut texts =
                messages.iter().filter(|message| filter.admits(message)).map(|message| fold(&message.content));
            if texts.any(|text| text.contains(&phrase) || query.is_held_by(&text)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
