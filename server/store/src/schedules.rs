//! Schedules.

use super::sql::{self, Connection};
use super::{Result, Store, StoreError};
use pergola_wire::teams::Schedule;
use pergola_wire::{ParticipantId, RoomId, ScheduleId, Timestamp, build, limits};
use sqlx_macros::FromRow;

impl Store {
    pub async fn schedules(&self, room: &RoomId) -> Result<Vec<Schedule>> {
        list(&mut self.readers.acquire().await?, room).await
    }

    /// Returns false, and stores nothing, if the room has as many as it may.
    pub async fn create_schedule(&self, room: &RoomId, new: &Schedule) -> Result<bool> {
        let mut tx = self.writer.begin().await?;
        if list(&mut tx, room).await?.len() >= limits::SCHEDULES {
            return Ok(false);
        }
        sql::query("INSERT INTO schedules (id, room_id, author, cron, time_zone, prompt, next_at) VALUES ($1, $2, $3, $4, $5, $6, $7)")
            .bind(new.id.as_str())
            .bind(room.as_str())
            .bind(new.author.as_str())
            .bind(&new.cron)
            .bind(&new.time_zone)
            .bind(&new.prompt)
            .bind(new.next_at.map(Timestamp::unix_micros))
            .execute(&mut tx)
            .await?;
        tx.commit().await?;
        Ok(true)
    }

    pub async fn update_schedule(&self, new: &Schedule, was_due: Option<Timestamp>) -> Result<()> {
        let mut tx = self.writer.begin().await?;
        update(&mut tx, new, was_due).await?;
        Ok(tx.commit().await?)
    }

    pub async fn delete_schedule(&self, id: &ScheduleId) -> Result<()> {
        sql::query("DELETE FROM schedules WHERE id = $1").bind(id.as_str()).execute(&self.writer).await?;
        Ok(())
    }
}

#[derive(FromRow)]
struct Row {
    id: String,
    author: String,
    cron: String,
    time_zone: String,
    prompt: sql::Text,
    next_at: Option<i64>,
    is_over_budget: bool,
    problem: Option<String>,
    paused_by: Option<String>,
}

impl From<Row> for Schedule {
    fn from(row: Row) -> Self {
        build!(Schedule {
            id: row.id.into(),
            author: row.author.into(),
            cron: row.cron,
            time_zone: row.time_zone,
            prompt: row.prompt.0,
            next_at: row.next_at.map(Timestamp::from_unix_micros),
            is_over_budget: row.is_over_budget,
            problem: row.problem,
            paused_by: row.paused_by.map(Into::into),
        })
    }
}

pub(super) async fn list(connection: &mut Connection, room: &RoomId) -> Result<Vec<Schedule>> {
    let query = sql::query_as::<Row>("SELECT * FROM schedules WHERE room_id = $1 ORDER BY id");
    Ok(query.bind(room.as_str()).fetch_all(connection).await?.into_iter().map(Into::into).collect())
}

/// It is a conflict unless the schedule is still due when the writer believes, so no due time is posted twice.
async fn update(tx: &mut Connection, new: &Schedule, was_due: Option<Timestamp>) -> Result<()> {
    let query = sql::query(
        "UPDATE schedules SET cron = $2, time_zone = $3, prompt = $4, next_at = $5, problem = $7, paused_by = $8
         WHERE id = $1 AND next_at IS NOT DISTINCT FROM $6",
    );
    let query = query.bind(new.id.as_str()).bind(&new.cron).bind(&new.time_zone).bind(&new.prompt);
    let query = query.bind(new.next_at.map(Timestamp::unix_micros)).bind(was_due.map(Timestamp::unix_micros));
    let query = query.bind(&new.problem).bind(new.paused_by.as_ref().map(ParticipantId::as_str));
    if query.execute(&mut *tx).await? == 1 { Ok(()) } else { Err(StoreError::Conflict) }
}

/// Moves a schedule on from a due time, on the same condition.
pub(super) async fn advance(tx: &mut Connection, new: &Schedule, was_due: Timestamp) -> Result<()> {
    let query = sql::query(
        "UPDATE schedules SET next_at = $2, is_over_budget = $3, problem = $5 WHERE id = $1 AND next_at = $4",
    );
    let query = query.bind(new.id.as_str()).bind(new.next_at.map(Timestamp::unix_micros)).bind(new.is_over_budget);
    let moved = query.bind(was_due.unix_micros()).bind(&new.problem).execute(&mut *tx).await?;
    if moved == 1 { Ok(()) } else { Err(StoreError::Conflict) }
}
