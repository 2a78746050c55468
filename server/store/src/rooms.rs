//! Rooms and their settings.

use super::sql::{self, Connection, Text};
use super::{Result, Store, entries, from_json, members, new_id, now, runs, to_json, turns};
use super::{StoreError, inbox, invites, letters, room_parts, schedules, shared, to_seq};
use pergola_core::names::fold;
use pergola_core::room::{Flow, State, board::Board};
use pergola_wire::rest::{NewRoom, RoomPatch};
use pergola_wire::spending::Budget;
use pergola_wire::{AccountId, ParticipantId, ProjectId, Role, Room, RoomId, Strategy, Timestamp, build};
use sqlx_macros::FromRow;

/// A room, and one account's place in it.
#[derive(Clone, Debug)]
pub struct RoomRecord {
    pub room: Room,
    pub flow: Flow,
    pub membership: Option<(ParticipantId, Role)>,
}

/// All that a room's task keeps in memory, as of one moment.
pub struct Snapshot {
    pub state: State,
    /// Where nodes share the store: it rises with every change to the room.
    pub version: i64,
    /// There, the members that have a socket, and whether it is on this node.
    pub presence: Vec<(ParticipantId, bool)>,
}

macro_rules! select_rooms {
    ($condition:literal) => {
        concat!(
            "SELECT r.*, p.id AS participant_id, p.role
             FROM rooms r LEFT JOIN participants p ON p.room_id = r.id AND p.account_id = $1
             WHERE r.id NOT IN (SELECT room_id FROM deleted_rooms) AND ",
            $condition
        )
    };
}

#[derive(FromRow)]
struct RoomRow {
    id: String,
    project_id: Option<String>,
    parent_room_id: Option<String>,
    name: String,
    description: Option<Text>,
    is_dm: bool,
    ephemeral: bool,
    representative_agent_id: Option<String>,
    context_window_enabled: bool,
    speaker_strategy: String,
    orchestrator_agent_id: Option<String>,
    answer_seconds: i64,
    retention_days: i64,
    expired_through: Option<i64>,
    chain_limit: i64,
    agents_start_runs: bool,
    flow: String,
    budget: Option<String>,
    archived_at: Option<i64>,
    #[sqlx(default)]
    participant_id: Option<String>,
    #[sqlx(default)]
    role: Option<String>,
}

impl From<RoomRow> for RoomRecord {
    fn from(row: RoomRow) -> Self {
        let room = build!(Room {
            id: row.id.into(),
            project_id: row.project_id.map(Into::into),
            name: row.name,
            description: row.description.map(Into::into),
            parent_room_id: row.parent_room_id.map(Into::into),
            is_dm: row.is_dm,
            representative_agent_id: row.representative_agent_id.map(Into::into),
            context_window_enabled: row.context_window_enabled,
            ephemeral: row.ephemeral,
            agents_start_runs: row.agents_start_runs,
            archived_at: row.archived_at.map(Timestamp::from_unix_micros),
            speaker_strategy: row.speaker_strategy.as_str().into(),
            orchestrator_agent_id: row.orchestrator_agent_id.map(Into::into),
            answer_seconds: row.answer_seconds.try_into().unwrap_or(0),
            retention_days: row.retention_days.try_into().unwrap_or(0),
            expired_through: row.expired_through.map(to_seq),
            chain_limit: row.chain_limit.try_into().unwrap_or(0),
            budget: from_json(row.budget.as_deref()).filter(Budget::is_limited),
        });
        let membership = row.participant_id.zip(row.role).map(|(id, role)| (id.into(), role.as_str().into()));
        Self { room, flow: serde_json::from_str(&row.flow).unwrap_or_default(), membership }
    }
}

fn records(rows: Vec<RoomRow>) -> Vec<RoomRecord> {
    rows.into_iter().map(RoomRecord::from).collect()
}

impl Store {
    /// The room with this id, or else every room with this name.
    pub async fn find_rooms(&self, viewer: &AccountId, id_or_name: &str) -> Result<Vec<RoomRecord>> {
        let query = sql::query_as(select_rooms!(
            "(r.id = $2
             OR (r.name_key = $3 AND (p.id NOTNULL OR NOT r.is_dm) AND NOT EXISTS (SELECT 1 FROM rooms WHERE id = $2)))"
        ));
        let query = query.bind(viewer.as_str()).bind(id_or_name).bind(fold(id_or_name.trim()));
        Ok(records(query.fetch_all(&self.urgent_readers).await?))
    }

    /// The rooms that an account is a member of or, with `all`, every room.
    pub async fn rooms(&self, viewer: &AccountId, all: bool) -> Result<Vec<RoomRecord>> {
        let sql = if all {
            select_rooms!("TRUE ORDER BY r.name_key")
        } else {
            select_rooms!("r.id IN (SELECT room_id FROM participants WHERE account_id = $1) ORDER BY r.name_key")
        };
        Ok(records(sql::query_as(sql).bind(viewer.as_str()).fetch_all(&self.readers).await?))
    }

    /// The direct room that these two have to themselves.
    pub async fn direct_room(&self, person: &AccountId, agent: &AccountId) -> Result<Option<Room>> {
        let query = sql::query_as::<RoomRow>(select_rooms!(
            "r.is_dm AND p.id NOTNULL AND (SELECT count(*) FROM participants WHERE room_id = r.id) = 2
             AND r.id IN (SELECT room_id FROM participants WHERE account_id = $2) ORDER BY r.id"
        ));
        let row = query.bind(person.as_str()).bind(agent.as_str()).fetch_optional(&self.readers).await?;
        Ok(row.map(|row| RoomRecord::from(row).room))
    }

    pub async fn snapshot(&self, id: &RoomId) -> Result<Option<Snapshot>> {
        self.snapshot_with(id, None).await
    }

    /// With `only`, its roster has no other account.
    pub async fn snapshot_with(&self, id: &RoomId, only: Option<&AccountId>) -> Result<Option<Snapshot>> {
        let mut tx = self.readers.begin_read().await?;
        let query = sql::query_as::<RoomRow>(
            "SELECT * FROM rooms WHERE id = $1 AND id NOT IN (SELECT room_id FROM deleted_rooms)",
        );
        let query = query.bind(id.as_str());
        let Some(RoomRecord { room, flow, .. }) = query.fetch_optional(&mut tx).await?.map(Into::into) else {
            return Ok(None);
        };
        let members = match only {
            Some(account) => members::of_account(&mut tx, id, account).await?,
            None => members::list(&mut tx, id).await?,
        };
        let state = State {
            room,
            flow,
            roster: members.into_iter().collect(),
            last_seq: entries::last_seq(&mut tx, id).await?,
            runs: runs::active(&mut tx, id).await?,
            turns: turns::load(&mut tx, id).await?,
            errands: room_parts::get(&mut tx, id, room_parts::ERRANDS).await?,
            board: room_parts::get(&mut tx, id, room_parts::TASKS).await?,
            schedules: schedules::list(&mut tx, id).await?,
            inbox: inbox::needing_action(&mut tx, id).await?,
            letters: letters::list(&mut tx, id).await?,
            ..State::default()
        };
        let (version, presence) = shared::standing(&mut tx, self.node.as_ref(), id).await?;
        Ok(Some(Snapshot { state, version, presence }))
    }

    pub async fn board(&self, id: &RoomId) -> Result<Board> {
        room_parts::get(&mut self.readers.acquire().await?, id, room_parts::TASKS).await
    }

    /// Creates a room with its owner and first members.
    pub async fn create_room(&self, new: &NewRoom, owner: &AccountId, others: &[AccountId]) -> Result<RoomId> {
        let id: RoomId = new_id();
        let mut tx = self.writer.begin().await?;
        let deleted = sql::query("SELECT 1 FROM deleted_rooms WHERE room_id = $1");
        if deleted.bind(new.parent_room_id.as_ref().map(RoomId::as_str)).fetch_optional(&mut tx).await?.is_some() {
            return Err(StoreError::Conflict);
        }
        sql::query(
            "INSERT INTO rooms (id, project_id, parent_room_id, name, name_key, description, is_dm, created_at,
                                speaker_strategy)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        )
        .bind(id.as_str())
        .bind(new.project_id.as_ref().map(ProjectId::as_str))
        .bind(new.parent_room_id.as_ref().map(RoomId::as_str))
        .bind(&new.name)
        .bind(fold(&new.name))
        .bind(&new.description)
        .bind(new.is_dm)
        .bind(now())
        .bind(Strategy::Auto.as_str())
        .execute(&mut tx)
        .await?;
        members::insert(&mut tx, &id, owner, Role::Owner).await?;
        for account in others {
            members::insert(&mut tx, &id, account, Role::Member).await?;
        }
        tx.commit().await?;
        Ok(id)
    }

    pub async fn update_room(&self, id: &RoomId, patch: &RoomPatch) -> Result<()> {
        sql::query(
            "UPDATE rooms SET name = coalesce($2, name), name_key = coalesce($3, name_key),
                 description = nullif(coalesce($4, description), ''),
                 context_window_enabled = coalesce($5, context_window_enabled), ephemeral = coalesce($6, ephemeral),
                 speaker_strategy = coalesce($7, speaker_strategy), chain_limit = coalesce($8, chain_limit),
                 archived_at = CASE $9 WHEN TRUE THEN coalesce(archived_at, $10) WHEN FALSE THEN NULL ELSE archived_at END,
                 budget = coalesce($11, budget), agents_start_runs = coalesce($12, agents_start_runs),
                 orchestrator_agent_id = nullif(coalesce($13, orchestrator_agent_id), ''),
                 answer_seconds = coalesce($14, answer_seconds), retention_days = coalesce($15, retention_days)
             WHERE id = $1",
        )
        .bind(id.as_str())
        .bind(&patch.name)
        .bind(patch.name.as_deref().map(fold))
        .bind(&patch.description)
        .bind(patch.context_window_enabled)
        .bind(patch.ephemeral)
        .bind(patch.speaker_strategy.map(Strategy::as_str))
        .bind(patch.chain_limit)
        .bind(patch.archived)
        .bind(now())
        .bind(to_json(patch.budget.as_ref()))
        .bind(patch.agents_start_runs)
        .bind(patch.orchestrator_agent_id.as_ref().map(AccountId::as_str))
        .bind(patch.answer_seconds)
        .bind(patch.retention_days)
        .execute(&self.writer)
        .await?;
        Ok(())
    }

    pub async fn set_representative(&self, id: &RoomId, agent: Option<&AccountId>) -> Result<()> {
        let query = sql::query("UPDATE rooms SET representative_agent_id = $2 WHERE id = $1");
        query.bind(id.as_str()).bind(agent.map(AccountId::as_str)).execute(&self.writer).await?;
        Ok(())
    }

    /// Hides a room from everyone, frees its name, and leaves its rows to [`super::clearing`]. It is a conflict while
    /// the room has sub-rooms.
    pub async fn delete_room(&self, id: &RoomId) -> Result<()> {
        let mut tx = self.writer.begin().await?;
        shared::lock_rooms(&mut tx, &[id.as_str()]).await?;
        let sub_room = sql::query("SELECT 1 FROM rooms WHERE parent_room_id = $1 LIMIT 1").bind(id.as_str());
        if sub_room.fetch_optional(&mut tx).await?.is_some() {
            return Err(StoreError::Conflict);
        }
        invites::revoke_for_room(&mut tx, id).await?;
        for statement in [
            "INSERT INTO deleted_rooms SELECT id FROM rooms WHERE id = $1 ON CONFLICT DO NOTHING",
            // No name starts with a space.
            "UPDATE rooms SET name = '', name_key = ' ' || id, project_id = NULL, parent_room_id = NULL, retention_days = 0
             WHERE id = $1",
            "DELETE FROM invite_rooms WHERE room_id = $1",
            "DELETE FROM webhooks WHERE room_id = $1",
            "DELETE FROM schedules WHERE room_id = $1",
        ] {
            sql::query(statement).bind(id.as_str()).execute(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }
}

pub(super) async fn set_flow(tx: &mut Connection, id: &RoomId, flow: &Flow) -> Result<()> {
    let query = sql::query("UPDATE rooms SET flow = $2, is_waiting = $3 WHERE id = $1");
    query.bind(id.as_str()).bind(to_json(Some(flow))).bind(flow.is_waiting).execute(&mut *tx).await?;
    Ok(())
}
