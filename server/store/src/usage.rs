//! Reading the ledger. Sums come from the view `usage`, so they cost as much as the report is long.

use super::sql::{self, Query};
use super::{Result, Store, StoreError, to_seq};
use pergola_wire::spending::{Call, Unmetered, Usage, UsageRow};
use pergola_wire::{AccountId, CallId, RoomId, Timestamp, build, limits};
use sqlx_macros::FromRow;

/// Which part of the ledger to read.
pub struct Scope {
    /// Only the rooms that this account is a member of.
    pub viewer: Option<AccountId>,
    pub room: Option<RoomId>,
    pub agent: Option<AccountId>,
    /// The start of a UTC day.
    pub since: Timestamp,
}

impl Scope {
    /// Adds conditions on `room_id` and `agent_id`. Only those that apply are written, so that an index can serve them.
    fn narrow<'a, T: Send>(&'a self, query: &mut Query<'a, T>) {
        if let Some(viewer) = &self.viewer {
            query.push(" AND room_id IN (SELECT room_id FROM participants WHERE account_id = ");
            query.push_bind(viewer.as_str()).push(")");
        }
        if let Some(room) = &self.room {
            query.push(" AND room_id = ").push_bind(room.as_str());
        }
        if let Some(agent) = &self.agent {
            query.push(" AND agent_id = ").push_bind(agent.as_str());
        }
    }
}

#[derive(FromRow)]
struct CallRow {
    id: String,
    run_id: Option<String>,
    room_id: Option<String>,
    room_name: String,
    agent_id: Option<String>,
    agent_name: String,
    cause_seq: Option<i64>,
    caused_by: String,
    model: String,
    is_fallback: bool,
    outcome: String,
    input_tokens: i64,
    cache_read_tokens: i64,
    cache_write_tokens: i64,
    output_tokens: i64,
    estimated: bool,
    cost: Option<f64>,
    started_at: i64,
    ended_at: Option<i64>,
}

impl TryFrom<CallRow> for Call {
    type Error = StoreError;

    fn try_from(row: CallRow) -> Result<Self> {
        let out_of_range = |_| StoreError::Database("a call's count of tokens is out of range".into());
        let tokens = |count: i64| u32::try_from(count).map_err(out_of_range);
        Ok(build!(Call {
            id: row.id.into(),
            run_id: row.run_id.map(Into::into),
            room_id: row.room_id.map(Into::into),
            room_name: row.room_name,
            agent_id: row.agent_id.map(Into::into),
            agent_name: row.agent_name,
            cause_seq: row.cause_seq.map(to_seq),
            caused_by: row.caused_by,
            model: row.model,
            is_fallback: row.is_fallback,
            outcome: row.outcome.as_str().into(),
            usage: build!(Usage {
                input_tokens: tokens(row.input_tokens)?,
                cache_read_tokens: tokens(row.cache_read_tokens)?,
                cache_write_tokens: tokens(row.cache_write_tokens)?,
                output_tokens: tokens(row.output_tokens)?,
                estimated: row.estimated,
            }),
            cost: row.cost,
            started_at: Timestamp::from_unix_micros(row.started_at),
            ended_at: row.ended_at.map(Timestamp::from_unix_micros),
        }))
    }
}

#[derive(FromRow)]
struct TotalRow {
    day: i64,
    room_id: String,
    agent_id: String,
    room_name: String,
    agent_name: String,
    model: String,
    calls: i64,
    unfinished: i64,
    input_tokens: i64,
    output_tokens: i64,
    estimated_tokens: i64,
    cost: Option<f64>,
}

impl From<TotalRow> for UsageRow {
    fn from(row: TotalRow) -> Self {
        build!(UsageRow {
            day: Timestamp::from_unix_micros(row.day).to_string()[.."2026-01-31".len()].to_owned(),
            room_id: (!row.room_id.is_empty()).then(|| row.room_id.into()),
            agent_id: (!row.agent_id.is_empty()).then(|| row.agent_id.into()),
            room_name: row.room_name,
            agent_name: row.agent_name,
            model: row.model,
            calls: row.calls.unsigned_abs(),
            unfinished: row.unfinished.unsigned_abs(),
            input_tokens: row.input_tokens.unsigned_abs(),
            output_tokens: row.output_tokens.unsigned_abs(),
            estimated_tokens: row.estimated_tokens.unsigned_abs(),
            cost: row.cost,
        })
    }
}

impl Store {
    /// A page of calls, newest first.
    pub async fn calls(&self, scope: &Scope, before: Option<&CallId>) -> Result<Vec<Call>> {
        let since = self.page_reaches_back_to(scope, before).await?;
        let mut query = sql::build::<CallRow>("SELECT * FROM calls WHERE started_at >= ");
        query.push_bind(since);
        scope.narrow(&mut query);
        push_before(&mut query, before);
        query.push(" ORDER BY started_at DESC, id DESC LIMIT ").push_bind(limits::PAGE_MESSAGES);
        query.fetch_all(&self.readers).await?.into_iter().map(Call::try_from).collect()
    }

    /// No index orders the calls of several rooms. But a page ends no earlier than where one room alone would fill it.
    async fn page_reaches_back_to(&self, scope: &Scope, before: Option<&CallId>) -> Result<i64> {
        let since = scope.since.unix_micros();
        let (Some(viewer), None, None) = (&scope.viewer, &scope.room, &scope.agent) else { return Ok(since) };
        let mut query =
            sql::build::<(Option<i64>,)>("SELECT max((SELECT started_at FROM calls WHERE room_id = p.room_id");
        push_before(&mut query, before);
        query.push(" ORDER BY started_at DESC LIMIT 1 OFFSET ").push_bind(limits::PAGE_MESSAGES);
        query.push(")) FROM participants p WHERE account_id = ").push_bind(viewer.as_str());
        let (filled_at,) = query.fetch_one(&self.readers).await?;
        Ok(since.max(filled_at.unwrap_or(since)))
    }

    pub async fn usage(&self, scope: &Scope) -> Result<Vec<UsageRow>> {
        let mut query = sql::build::<TotalRow>(
            "SELECT day, room_id, agent_id, model,
                    coalesce((SELECT name FROM rooms WHERE id = usage.room_id), max(room_name)) AS room_name,
                    coalesce((SELECT name FROM accounts WHERE id = usage.agent_id), max(agent_name)) AS agent_name,
                    CAST(sum(calls) AS BIGINT) AS calls,
                    CAST(sum(unfinished) AS BIGINT) AS unfinished, CAST(sum(input_tokens) AS BIGINT) AS input_tokens,
                    CAST(sum(output_tokens) AS BIGINT) AS output_tokens,
                    CAST(sum(estimated_tokens) AS BIGINT) AS estimated_tokens, sum(cost) FILTER (WHERE priced > 0) AS cost
             FROM usage WHERE day >= ",
        );
        query.push_bind(scope.since.unix_micros());
        scope.narrow(&mut query);
        query.push(" GROUP BY 1, 2, 3, 4 ORDER BY 1, 5, 6, 4, 2, 3");
        Ok(query.fetch_all(&self.readers).await?.into_iter().map(UsageRow::from).collect())
    }

    pub async fn unmetered(&self, scope: &Scope) -> Result<Vec<Unmetered>> {
        let since = scope.since.unix_micros();
        let mut query = sql::build::<(String, String, i64)>(
            "WITH agents AS (SELECT p.id, p.room_id, a.id AS agent_id, a.name
                             FROM participants p JOIN accounts a ON a.id = p.account_id WHERE a.kind = 'agent')
             SELECT (SELECT name FROM rooms WHERE id = m.room_id), name,
                    (SELECT count(*) FROM entries WHERE is_by_agent AND participant_id = m.id AND created_at >= ",
        );
        query.push_bind(since).push(
            ") FROM agents m
             WHERE NOT EXISTS (SELECT 1 FROM calls WHERE outcome = 'running' AND agent_id = m.agent_id
                               AND room_id = m.room_id AND started_at + 0 >= ",
        );
        query.push_bind(since).push(
            ") AND NOT EXISTS (SELECT 1 FROM call_totals WHERE room_id = m.room_id AND agent_id || '' = m.agent_id
                               AND calls > 0 AND day >= ",
        );
        query.push_bind(since).push(")");
        scope.narrow(&mut query);
        query.push(" ORDER BY 1, 2");
        let rows = query.fetch_all(&self.readers).await?.into_iter().filter(|(.., messages)| *messages > 0);
        Ok(rows
            .map(|(room_name, agent_name, messages)| {
                build!(Unmetered { room_name, agent_name, messages: messages.unsigned_abs() })
            })
            .collect())
    }

    /// The models without a price that agents are set to use, or used last.
    pub async fn unpriced(&self, scope: &Scope) -> Result<Vec<String>> {
        let mut query = sql::build::<(String,)>(
            "WITH agents AS (
                 SELECT a.id AS agent_id, p.room_id, coalesce(a.hosting ->> 'model', (
                     SELECT model FROM calls WHERE agent_id = a.id AND started_at >= ",
        );
        query.push_bind(scope.since.unix_micros()).push(
            " ORDER BY started_at DESC LIMIT 1)) AS model
                 FROM accounts a LEFT JOIN participants p ON p.account_id = a.id WHERE a.kind = 'agent'
                 UNION ALL
                 SELECT a.id, p.room_id, a.hosting ->> 'fallback' ->> 'model'
                 FROM accounts a LEFT JOIN participants p ON p.account_id = a.id WHERE a.kind = 'agent')
             SELECT DISTINCT model FROM agents WHERE model <> '' AND model NOT IN (SELECT model FROM prices)",
        );
        scope.narrow(&mut query);
        query.push(" ORDER BY 1");
        Ok(query.fetch_all(&self.readers).await?.into_iter().map(|(model,)| model).collect())
    }
}

fn push_before<'a, T: Send>(query: &mut Query<'a, T>, before: Option<&'a CallId>) {
    if let Some(before) = before {
        query.push(" AND (started_at, id) < (SELECT started_at, id FROM calls WHERE id = ");
        query.push_bind(before.as_str()).push(")");
    }
}
