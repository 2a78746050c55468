//! Runs. A run's state is stored without its texts, which are read from the log, and its large values as [`run_parts`].

use super::entries;
use super::listed::{self, BATCH_BYTES, Listed};
use super::sql::{self, Connection, Text};
use super::{Result, Store, StoreError, run_parts, to_json, to_sql};
use pergola_core::run::Machine;
use pergola_wire::runs::{Run, RunLog, RunSpend};
use pergola_wire::{RoomId, RunId, Seq, build, limits};

const LISTED: u32 = 20;

macro_rules! select_runs {
    ($condition:literal) => {
        concat!(
            "SELECT state, (SELECT string_agg(part, ',') FROM run_parts WHERE run_id = runs.id),
                    (SELECT content FROM entries WHERE room_id = $1 AND seq = task_seq),
                    (SELECT content FROM entries WHERE room_id = $1 AND seq = proposal_seq)
             FROM runs WHERE room_id = $1 AND ",
            $condition
        )
    };
}

type RunRow = (String, Option<String>, Option<Text>, Option<Text>);

fn machine((state, parts, task, proposal): RunRow) -> Result<Machine> {
    let stored = run_parts::join(&state, &parts.unwrap_or_default()).and_then(serde_json::from_value::<Machine>);
    let stored = stored.map_err(|error| StoreError::Database(format!("a run cannot be read: {error}")))?;
    Ok(stored.with_texts(&task.unwrap_or_default().0, &proposal.unwrap_or_default().0))
}

impl Store {
    /// The latest, and all that are in progress, newest first.
    pub async fn runs(&self, room: &RoomId) -> Result<Vec<Run>> {
        let query = sql::query_as(select_runs!(
            "task_seq IN (SELECT task_seq FROM runs WHERE room_id = $1 AND is_active UNION
                          SELECT * FROM (SELECT task_seq FROM runs WHERE room_id = $1 ORDER BY task_seq DESC LIMIT $2) latest)
             ORDER BY task_seq DESC"
        ));
        let query = query.bind(room.as_str()).bind(LISTED);
        let mut tx = self.readers.begin_read().await?;
        let mut runs = Vec::new();
        for row in query.fetch_all(&mut tx).await? {
            runs.push(with_spend(&mut tx, machine(row)?).await?);
        }
        Ok(runs)
    }

    pub async fn run(&self, room: &RoomId, id: &RunId) -> Result<Option<Run>> {
        by_id(&mut self.readers.begin_read().await?, room, id).await
    }

    /// `None` too if it is still in progress.
    pub async fn past_run(&self, room: &RoomId, id: &RunId) -> Result<Option<Machine>> {
        let query = sql::query_as(select_runs!("id = $2 AND NOT is_active")).bind(room.as_str()).bind(id.as_str());
        query.fetch_optional(&self.readers).await?.map(machine).transpose()
    }

    pub async fn run_log(&self, room: &RoomId, id: &RunId, after: Seq) -> Result<Option<RunLog>> {
        let mut tx = self.readers.begin_read().await?;
        let Some(run) = by_id(&mut tx, room, id).await? else { return Ok(None) };
        let query = sql::query_as::<(String, i64)>(concat!(
            "SELECT id, ",
            listed::entry_bytes!(),
            " FROM entries WHERE run_id = $3 AND seq > $2 AND room_id || '' = $1 ORDER BY seq LIMIT $4",
        ));
        let query = query.bind(room.as_str()).bind(to_sql(after.max(run.task_seq.previous()))).bind(id.as_str());
        let rows = query.bind(limits::PAGE_MESSAGES).fetch_all(&mut tx).await?;
        let count = listed::count_within(BATCH_BYTES, rows.iter().map(|(_, bytes)| *bytes));
        let is_cut = count < rows.len() || count == limits::PAGE_MESSAGES as usize;
        let batch: Vec<_> = rows.into_iter().take(count).map(Listed::from_row).collect();
        let messages = listed::load(&mut tx, &batch).await?;
        let cut = messages.last().filter(|_| is_cut).map(|last| last.seq);
        let through_seq = cut.unwrap_or(entries::last_seq(&mut tx, room).await?);
        Ok(Some(build!(RunLog { run, messages, through_seq, has_more: cut.is_some() })))
    }
}

pub(super) async fn active(connection: &mut Connection, room: &RoomId) -> Result<Vec<Machine>> {
    let query = sql::query_as(select_runs!("is_active ORDER BY task_seq")).bind(room.as_str());
    query.fetch_all(connection).await?.into_iter().map(machine).collect()
}

pub(super) async fn by_id(connection: &mut Connection, room: &RoomId, id: &RunId) -> Result<Option<Run>> {
    let query = sql::query_as(select_runs!("id = $2")).bind(room.as_str()).bind(id.as_str());
    let Some(row) = query.fetch_optional(&mut *connection).await? else { return Ok(None) };
    with_spend(connection, machine(row)?).await.map(Some)
}

async fn with_spend(connection: &mut Connection, machine: Machine) -> Result<Run> {
    let mut run = machine.run().clone();
    let query = sql::query_as::<(i64, i64, f64)>(
        "SELECT count(*), CAST(coalesce(sum(input_tokens + output_tokens), 0) AS BIGINT), coalesce(sum(cost), 0.0)
         FROM calls WHERE run_id = $1",
    );
    let (calls, tokens, cost) = query.bind(run.id.as_str()).fetch_one(connection).await?;
    run.spent = Some(build!(RunSpend { calls: calls.unsigned_abs(), tokens: tokens.unsigned_abs(), cost }));
    Ok(run)
}

pub(super) async fn upsert(tx: &mut Connection, machine: &Machine) -> Result<()> {
    let run = machine.run();
    let mut state = serde_json::json!(machine.clone().with_texts("", ""));
    let parts = run_parts::split(&mut state);
    sql::query(
        "INSERT INTO runs (id, room_id, task_seq, proposal_seq, is_active, state) VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT (id) DO UPDATE SET proposal_seq = $4, is_active = $5, state = $6",
    )
    .bind(run.id.as_str())
    .bind(run.room_id.as_str())
    .bind(to_sql(run.task_seq))
    .bind(run.proposal.as_ref().filter(|standing| standing.by.is_some()).map(|standing| to_sql(standing.seq)))
    .bind(run.outcome.is_none())
    .bind(to_json(Some(&state)))
    .execute(&mut *tx)
    .await?;
    run_parts::replace(tx, &run.id, parts).await?;
    super::decisions::note_end(tx, run).await
}
