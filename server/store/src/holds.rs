//! Which process may be running each hosted agent.

use super::sql::{self, Text};
use super::{AccountRecord, Result, Store, now};
use pergola_wire::AccountId;
use sqlx_macros::FromRow;

#[derive(Clone, PartialEq)]
pub struct Hold {
    pub holder: String,
    pub until: i64,
    pub problem: Option<String>,
    pub has_given_up: bool,
}

/// An agent that is to run on some machine, or may still be running there.
#[derive(FromRow)]
pub struct Placed {
    #[sqlx(flatten)]
    pub agent: AccountRecord,
    pub has_room: bool,
    #[sqlx(flatten)]
    hold: HoldRow,
}

#[derive(FromRow)]
struct HoldRow {
    holder: Option<String>,
    held_until: Option<i64>,
    problem: Option<Text>,
    has_given_up: Option<bool>,
}

impl HoldRow {
    /// `None` once its time is up.
    fn current(&self) -> Option<Hold> {
        Some(Hold {
            holder: self.holder.clone()?,
            until: self.held_until.filter(|until| *until > now())?,
            problem: self.problem.clone().map(Into::into),
            has_given_up: self.has_given_up?,
        })
    }
}

impl Placed {
    pub fn hold(&self) -> Option<Hold> {
        self.hold.current()
    }
}

impl Store {
    /// The agents that are set to run on `machine`, or that `holder` holds.
    pub async fn placed(&self, machine: &str, holder: &str) -> Result<Vec<Placed>> {
        let query = sql::query_as(
            "SELECT a.*, h.holder, h.held_until, h.problem, h.has_given_up, EXISTS (
                 SELECT 1 FROM participants WHERE account_id = a.id AND room_id NOT IN (SELECT room_id FROM deleted_rooms)
             ) AS has_room
             FROM accounts a LEFT JOIN holds h ON h.agent_id = a.id
             WHERE a.id IN (SELECT id FROM accounts WHERE machine_id = $1 UNION SELECT agent_id FROM holds WHERE holder = $2)
             ORDER BY a.id",
        );
        Ok(query.bind(machine).bind(holder).fetch_all(&self.readers).await?)
    }

    pub async fn hold(&self, agent: &AccountId) -> Result<Option<Hold>> {
        let query = sql::query_as::<HoldRow>("SELECT * FROM holds WHERE agent_id = $1").bind(agent.as_str());
        Ok(query.fetch_optional(&self.readers).await?.and_then(|row| row.current()))
    }

    /// Takes or renews holds for a process on `machine`. Returns the agents that have gone elsewhere meanwhile.
    pub async fn take_holds(&self, machine: &str, holds: &[(AccountId, Hold)]) -> Result<Vec<AccountId>> {
        let mut lost = Vec::new();
        if holds.is_empty() {
            return Ok(lost);
        }
        let mut tx = self.writer.begin().await?;
        for (agent, hold) in holds {
            let take = sql::query(
                "INSERT INTO holds SELECT id, $3, $4, $5, $6 FROM accounts WHERE id = $1 AND machine_id = $2
                 ON CONFLICT (agent_id) DO UPDATE SET holder = $3, held_until = $4, problem = $5, has_given_up = $6
                 WHERE holds.holder = $3 OR holds.held_until <= $7",
            );
            let take = take.bind(agent.as_str()).bind(machine).bind(&hold.holder).bind(hold.until);
            if take.bind(&hold.problem).bind(hold.has_given_up).bind(now()).execute(&mut tx).await? == 0 {
                lost.push(agent.clone());
            }
        }
        tx.commit().await?;
        Ok(lost)
    }

    pub async fn release_hold(&self, agent: &AccountId, holder: &str) -> Result<()> {
        let release = sql::query("DELETE FROM holds WHERE agent_id = $1 AND holder = $2");
        release.bind(agent.as_str()).bind(holder).execute(&self.writer).await?;
        Ok(())
    }
}
