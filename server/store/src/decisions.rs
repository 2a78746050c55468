//! Finding the runs that have ended, and the entries that their record is made of.

use super::entry_row::messages;
use super::sql::{self, Connection};
use super::{Result, Store, to_sql};
use pergola_wire::{AccountId, Message, RoomId, RunId, runs::Run};

/// Some of the decisions in an account's rooms.
#[derive(Default)]
pub struct DecisionPage {
    pub room: Option<RoomId>,
    /// Only these.
    pub among: Option<Vec<RunId>>,
    /// Only those that ended before this one.
    pub before: Option<RunId>,
    pub limit: u32,
}

impl Store {
    /// The last to have ended comes first.
    pub async fn decisions(&self, reader: &AccountId, page: &DecisionPage) -> Result<Vec<(RoomId, RunId)>> {
        let mut query = sql::build::<(String, String)>(
            "SELECT room_id, id FROM runs WHERE ended_at IS NOT NULL AND room_id NOT IN (SELECT room_id FROM deleted_rooms)
             AND room_id IN (SELECT room_id FROM participants WHERE account_id = ",
        );
        query.push_bind(reader.as_str()).push(")");
        if let Some(room) = &page.room {
            query.push(" AND room_id = ").push_bind(room.as_str());
        }
        if let Some(ids) = &page.among {
            if ids.is_empty() {
                return Ok(Vec::new());
            }
            query.push(" AND id IN ").push_rows([sql::padded(ids).map(|id| id.as_str().into())]);
        }
        if let Some(before) = &page.before {
            query.push(" AND (ended_at, id) < (SELECT ended_at, id FROM runs WHERE id = ");
            query.push_bind(before.as_str()).push(")");
        }
        query.push(" ORDER BY ended_at DESC, id DESC LIMIT ").push_bind(page.limit);
        let rows = query.fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(room, id)| (room.into(), id.into())).collect())
    }

    /// An ended run's task, and all its entries that were counted as anything but a proposal, in order.
    pub async fn task_and_votes(&self, run: &Run) -> Result<Vec<Message>> {
        let query = sql::query_as(
            "SELECT * FROM entries WHERE room_id = $2 AND seq = $3
             UNION ALL
             SELECT * FROM entries WHERE run_id = $1 AND seq > $3 AND seq <= (SELECT end_seq FROM runs WHERE id = $1)
                                     AND room_id || '' = $2 AND counted_as <> 'propose'
             ORDER BY seq",
        );
        let query = query.bind(run.id.as_str()).bind(run.room_id.as_str()).bind(to_sql(run.task_seq));
        Ok(messages(query.fetch_all(&self.readers).await?))
    }
}

/// It is called after the commit's entries are in.
pub(super) async fn note_end(tx: &mut Connection, run: &Run) -> Result<()> {
    let query = sql::query(
        "UPDATE runs SET ended_at = $2, end_seq = (SELECT max(seq) FROM entries WHERE room_id = $3) WHERE id = $1
         AND ended_at IS DISTINCT FROM $2",
    );
    let ended_at = run.outcome.map(|_| run.ends_at.to_string());
    query.bind(run.id.as_str()).bind(ended_at).bind(run.room_id.as_str()).execute(tx).await?;
    Ok(())
}
