//! Writing the ledger of model calls, and the prices that it is reckoned with. Triggers keep its totals.

use super::sql::{self, Connection, Pool};
use super::{Result, Store, group::Grouped, now, runs, shared::Node, to_sql};
use pergola_core::spending::{admit, admit_price, admit_to_run, cost, period_start};
use pergola_wire::spending::{BudgetUse, Call, CallEnd, Price};
use pergola_wire::{AccountId, CallId, Problem, RoomId, RunId, Timestamp, build};

/// Why a call may not start.
pub struct Refusal {
    pub problem: Problem,
    /// The run whose own limit it is.
    pub spent_run: Option<RunId>,
}

pub(super) enum Write {
    Start(Box<Call>, Vec<BudgetUse>),
    End(CallId, Option<AccountId>, CallEnd),
}

pub(super) enum Outcome {
    Entered,
    Refused(Refusal),
    /// The call that is to end was never started.
    Unknown,
}

type PriceRow = (String, f64, f64, Option<f64>, Option<f64>);

fn price((model, input, output, cache_read, cache_write): PriceRow) -> Price {
    build!(Price { model, input, output, cache_read, cache_write })
}

impl Store {
    /// Enters a call, unless its run or one of `budgets` is used up. Checking and entering are one transaction, so that calls
    /// which start together see each other.
    pub async fn start_call(&self, call: &Call, budgets: Vec<BudgetUse>) -> Result<std::result::Result<(), Refusal>> {
        let outcome = self.ledger.write(Write::Start(Box::new(call.clone()), budgets)).await?;
        Ok(if let Outcome::Refused(refusal) = outcome { Err(refusal) } else { Ok(()) })
    }

    /// Records how a call ended; the first word stands. Returns false if `agent` started no such call.
    pub async fn end_call(&self, id: &CallId, agent: Option<&AccountId>, end: &CallEnd) -> Result<bool> {
        let outcome = self.ledger.write(Write::End(id.clone(), agent.cloned(), end.clone())).await?;
        Ok(matches!(outcome, Outcome::Entered))
    }

    /// Fills in what the room or agent with this id has spent of `budget`.
    pub async fn spent(&self, owner: &str, budget: BudgetUse) -> Result<BudgetUse> {
        spent(&mut self.readers.acquire().await?, owner, budget).await
    }

    pub async fn prices(&self) -> Result<Vec<Price>> {
        let rows = sql::query_as("SELECT * FROM prices ORDER BY model").fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(price).collect())
    }

    pub async fn set_price(&self, price: &Price) -> Result<()> {
        let query = sql::query(
            "INSERT INTO prices VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (model) DO UPDATE SET input = $2, output = $3, cache_read = $4, cache_write = $5",
        )
        .bind(&price.model);
        let query = query.bind(price.input).bind(price.output).bind(price.cache_read).bind(price.cache_write);
        query.execute(&self.writer).await?;
        Ok(())
    }

    pub async fn delete_price(&self, model: &str) -> Result<bool> {
        let query = sql::query("DELETE FROM prices WHERE model = $1").bind(model);
        Ok(query.execute(&self.writer).await? == 1)
    }
}

impl Grouped for Write {
    type Outcome = Outcome;
    /// Each takes several statements, and posts wait for the writer meanwhile.
    const PER_COMMIT: usize = 64;

    async fn commit(pool: &Pool, _: Option<&Node>, writes: &[Self]) -> Result<Vec<Outcome>> {
        let mut tx = pool.begin().await?;
        let mut outcomes = Vec::new();
        for write in writes {
            outcomes.push(match write {
                Self::Start(call, budgets) => start(&mut tx, call, budgets).await?,
                Self::End(id, agent, ending) => end(&mut tx, id, agent.as_ref(), ending).await?,
            });
        }
        tx.commit().await?;
        Ok(outcomes)
    }
}

async fn start(tx: &mut Connection, call: &Call, budgets: &[BudgetUse]) -> Result<Outcome> {
    let room = call.room_id.as_ref().map(RoomId::as_str);
    let agent = call.agent_id.as_ref().map(AccountId::as_str);
    let known = sql::query("SELECT 1 FROM calls WHERE id = $1 AND agent_id = $2 AND outcome = 'running'");
    if known.bind(call.id.as_str()).bind(agent).fetch_optional(&mut *tx).await?.is_some() {
        return Ok(Outcome::Entered);
    }
    let price = price_of(tx, &call.model).await?;
    for budget in budgets {
        let owner = if budget.is_room { room } else { agent };
        let spent = spent(tx, owner.unwrap_or_default(), budget.clone()).await?;
        if let Err(problem) = admit(&spent).and(admit_price(&spent.budget, &call.model, price.as_ref())) {
            return Ok(Outcome::Refused(Refusal { problem, spent_run: None }));
        }
    }
    if let Some((room, id)) = call.room_id.as_ref().zip(call.run_id.as_ref())
        && let Some(run) = runs::by_id(tx, room, id).await?
    {
        let is_priced = admit_price(&run.budget.unwrap_or_default(), &call.model, price.as_ref());
        if let Err(problem) = admit_to_run(&run, run.spent.unwrap_or_default()).and(is_priced) {
            return Ok(Outcome::Refused(Refusal { problem, spent_run: Some(run.id) }));
        }
    }
    // An agent makes one call at a time in a room.
    let abandon = sql::query(
        "UPDATE calls SET outcome = 'interrupted' WHERE outcome = 'running' AND agent_id = $1 AND room_id = $2",
    );
    abandon.bind(agent).bind(room).execute(&mut *tx).await?;
    sql::query(
        "INSERT INTO calls VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 'running', $9, 0, 0, 0, TRUE, $10, $11, NULL, $12, $13)",
    )
    .bind(call.id.as_str())
    .bind(room)
    .bind(&call.room_name)
    .bind(agent)
    .bind(&call.agent_name)
    .bind(call.cause_seq.map(to_sql))
    .bind(&call.caused_by)
    .bind(&call.model)
    .bind(call.usage.input_tokens)
    .bind(price.map(|price| cost(&call.usage, &price)))
    .bind(now())
    .bind(call.run_id.as_ref().map(RunId::as_str))
    .bind(call.is_fallback)
    .execute(&mut *tx)
    .await?;
    Ok(Outcome::Entered)
}

async fn end(tx: &mut Connection, id: &CallId, agent: Option<&AccountId>, end: &CallEnd) -> Result<Outcome> {
    let started =
        sql::query_scalar::<String>("SELECT model FROM calls WHERE id = $1 AND agent_id IS NOT DISTINCT FROM $2");
    let started = started.bind(id.as_str()).bind(agent.map(AccountId::as_str)).fetch_optional(&mut *tx).await?;
    let Some(started) = started else { return Ok(Outcome::Unknown) };
    let model = end.model.as_ref().unwrap_or(&started);
    // A provider may answer under another name, and the call must still count at the price that admitted it.
    let mut price = price_of(tx, model).await?;
    if price.is_none() && *model != started {
        price = price_of(tx, &started).await?;
    }
    sql::query(
        "UPDATE calls SET outcome = $2, model = $3, input_tokens = $4, cache_read_tokens = $5,
             cache_write_tokens = $6, output_tokens = $7, estimated = $8, cost = $9, ended_at = $10
         WHERE id = $1 AND ended_at IS NULL",
    )
    .bind(id.as_str())
    .bind(end.outcome.as_str())
    .bind(model)
    .bind(end.usage.input_tokens)
    .bind(end.usage.cache_read_tokens)
    .bind(end.usage.cache_write_tokens)
    .bind(end.usage.output_tokens)
    .bind(end.usage.estimated)
    .bind(price.map(|price| cost(&end.usage, &price)))
    .bind(now())
    .execute(&mut *tx)
    .await?;
    Ok(Outcome::Entered)
}

async fn spent(connection: &mut Connection, owner: &str, mut budget: BudgetUse) -> Result<BudgetUse> {
    let query = sql::query_as::<(i64, f64)>(
        "SELECT CAST(coalesce(sum(tokens), 0) AS BIGINT), coalesce(sum(cost), 0.0) FROM (
             SELECT tokens, cost FROM budget_totals WHERE owner_id = $1 AND day >= $2
             UNION ALL
             SELECT input_tokens + output_tokens, cost FROM call_amounts
             WHERE outcome = 'running' AND $1 IN (room_id, agent_id) AND day >= $2) amounts",
    );
    let since = period_start(budget.budget.period, Timestamp::now());
    let (tokens, cost) = query.bind(owner).bind(since.unix_micros()).fetch_one(connection).await?;
    budget.tokens = tokens.unsigned_abs();
    budget.cost = cost;
    Ok(budget)
}

async fn price_of(connection: &mut Connection, model: &str) -> Result<Option<Price>> {
    let row = sql::query_as("SELECT * FROM prices WHERE model = $1").bind(model).fetch_optional(connection).await?;
    Ok(row.map(price))
}
