//! Who is in which room.

use super::sql::{self, Connection, Text};
use super::{Result, Store, clearing, from_json, letters, new_id, now, to_seq};
use pergola_core::room::{Member, errands::Letter};
use pergola_wire::{AccountId, Kind, Participant, ParticipantId, Role, RoomId, Timestamp, build};
use sqlx_macros::FromRow;

macro_rules! select_members {
    ($condition:literal) => {
        concat!(
            "SELECT p.id, p.room_id, p.account_id, p.role, p.last_seen_at, a.kind, a.name, a.description, a.engine,
                    a.context_window_opt_out, a.callers, a.token_version, p.joined_seq,
                    coalesce(instr(a.hosting, '\"running\":false') > 0, FALSE) OR NOT a.active AND a.kind = 'agent' AS is_stopped
             FROM participants p JOIN accounts a ON a.id = p.account_id WHERE p.room_id = $1 ",
            $condition
        )
    };
}

#[derive(FromRow)]
struct MemberRow {
    id: String,
    room_id: String,
    account_id: String,
    role: String,
    last_seen_at: Option<i64>,
    kind: String,
    name: String,
    description: Option<Text>,
    engine: Option<String>,
    context_window_opt_out: bool,
    callers: Option<String>,
    token_version: i64,
    joined_seq: i64,
    is_stopped: bool,
}

impl From<MemberRow> for Member {
    fn from(row: MemberRow) -> Self {
        let kind = Kind::from(row.kind.as_str());
        let account = AccountId::from(row.account_id);
        let participant = build!(Participant {
            id: row.id.into(),
            room_id: row.room_id.into(),
            user_id: (kind != Kind::Agent).then(|| account.clone()),
            agent_id: (kind == Kind::Agent).then_some(account),
            role: row.role.as_str().into(),
            display_name: row.name,
            kind,
            description: row.description.map(Into::into),
            last_seen_at: row.last_seen_at.map(Timestamp::from_unix_micros),
            engine: row.engine,
            is_stopped: row.is_stopped,
            context_window_opt_out: row.context_window_opt_out,
            callers: from_json(row.callers.as_deref()),
        });
        Self { participant, token_version: row.token_version, joined_seq: to_seq(row.joined_seq) }
    }
}

impl Store {
    /// A room's members, in order of joining. The store does not know who is `online`.
    pub async fn members(&self, room: &RoomId) -> Result<Vec<Member>> {
        list(&mut self.urgent_readers.acquire().await?, room).await
    }

    pub async fn member(&self, room: &RoomId, id: &ParticipantId) -> Result<Option<Member>> {
        let query = sql::query_as::<MemberRow>(select_members!("AND p.id = $2"));
        Ok(query.bind(room.as_str()).bind(id.as_str()).fetch_optional(&self.readers).await?.map(Into::into))
    }

    pub async fn memberships(&self, account: &AccountId) -> Result<Vec<(RoomId, ParticipantId)>> {
        let query = sql::query_as::<(String, String)>(
            "SELECT room_id, id FROM participants WHERE account_id = $1
             AND room_id NOT IN (SELECT room_id FROM deleted_rooms) ORDER BY joined_at",
        );
        let rows = query.bind(account.as_str()).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(room, id)| (room.into(), id.into())).collect())
    }

    pub async fn add_member(&self, room: &RoomId, account: &AccountId, role: Role) -> Result<ParticipantId> {
        let mut tx = self.writer.begin().await?;
        let id = insert(&mut tx, room, account, role).await?;
        tx.commit().await?;
        Ok(id)
    }

    pub async fn notes(&self, agent: &ParticipantId) -> Result<String> {
        notes(&mut self.readers.acquire().await?, agent).await
    }

    pub async fn set_notes(&self, agent: &ParticipantId, text: &str) -> Result<()> {
        let query = sql::query("UPDATE participants SET notes = $2 WHERE id = $1");
        self.write_small(query.bind(agent.as_str()).bind(text)).await?;
        Ok(())
    }

    /// Gives a member a role or, with `None`, removes it. Returns the agents that left with their owner, or `None`,
    /// having done nothing, for a room's last owner.
    pub async fn change_member(&self, member: &Participant, role: Option<Role>) -> Result<Option<Vec<AccountId>>> {
        loop {
            let mut step = self.steps.begin().await?;
            let tx = &mut step.tx;
            super::shared::lock_rooms(tx, &[member.room_id.as_str()]).await?;
            let owners =
                sql::query_scalar::<String>("SELECT id FROM participants WHERE room_id = $1 AND role = 'owner'");
            let owners = owners.bind(member.room_id.as_str()).fetch_all(&mut *tx).await?;
            if role != Some(Role::Owner) && owners == [member.id.as_str()] {
                return Ok(None);
            }
            let done = match role {
                Some(role) => {
                    let query = sql::query("UPDATE participants SET role = $2 WHERE id = $1");
                    query.bind(member.id.as_str()).bind(role.as_str()).execute(tx).await?;
                    Some(Vec::new())
                }
                None => remove_with_agents(tx, member).await?,
            };
            step.commit().await?;
            if done.is_some() {
                return Ok(done);
            }
        }
    }
}

/// A person's agents go too, since the person could still read the room through them. Returns those, or `None` if
/// it takes another step.
async fn remove_with_agents(tx: &mut Connection, member: &Participant) -> Result<Option<Vec<AccountId>>> {
    let owned = sql::query_as::<MemberRow>(select_members!(
        "AND a.owner_id = $2 AND NOT (SELECT is_admin FROM accounts WHERE id = $2)"
    ));
    let owned = owned.bind(member.room_id.as_str()).bind(member.user_id.as_ref().map(AccountId::as_str));
    let agents = Vec::from_iter(owned.fetch_all(&mut *tx).await?.into_iter().map(|row| Member::from(row).participant));
    let leaving = || std::iter::once(member).chain(&agents);
    if !clearing::clear_old_turns(tx, &Vec::from_iter(leaving().map(|member| member.id.clone()))).await? {
        return Ok(None);
    }
    for member in leaving() {
        remove(tx, member).await?;
    }
    Ok(Some(agents.into_iter().filter_map(|agent| agent.agent_id).collect()))
}

async fn remove(tx: &mut Connection, member: &Participant) -> Result<()> {
    abandon_work(tx, &member.id).await?;
    if let Some(person) = &member.user_id {
        let remember = sql::query(
            "INSERT INTO former_members VALUES ($1, $2, $3)
             ON CONFLICT (room_id, account_id) DO UPDATE SET participant_id = $3",
        );
        let remember = remember.bind(member.room_id.as_str()).bind(person.as_str());
        remember.bind(member.id.as_str()).execute(&mut *tx).await?;
    }
    sql::query("DELETE FROM participants WHERE id = $1").bind(member.id.as_str()).execute(&mut *tx).await?;
    sql::query(
        "UPDATE rooms SET representative_agent_id = nullif(representative_agent_id, $2),
             orchestrator_agent_id = nullif(orchestrator_agent_id, $2)
         WHERE id = $1",
    )
    .bind(member.room_id.as_str())
    .bind(member.agent_id.as_ref().map(AccountId::as_str))
    .execute(tx)
    .await?;
    Ok(())
}

/// Before an agent is removed: ends its call, and has its room say which questions it leaves unanswered.
pub(super) async fn abandon_work(tx: &mut Connection, member: &ParticipantId) -> Result<()> {
    let interrupt = sql::query(
        "UPDATE calls SET outcome = 'interrupted' WHERE outcome = 'running'
         AND (agent_id, room_id) IN (SELECT account_id, room_id FROM participants WHERE id = $1)",
    );
    interrupt.bind(member.as_str()).execute(&mut *tx).await?;
    // A run says by itself who has left.
    let open = sql::query_as::<(String, String, i64)>(
        "SELECT p.room_id, a.name, t.seq FROM participants p JOIN accounts a ON a.id = p.account_id
         JOIN turns t ON t.participant_id = p.id
         WHERE p.id = $1 AND t.state IN ('queued', 'running') AND t.rule <> 'run' ORDER BY t.seq",
    );
    for (room, name, question) in open.bind(member.as_str()).fetch_all(&mut *tx).await? {
        letters::send(tx, &room.into(), &Letter::Unanswered(name, to_seq(question))).await?;
    }
    Ok(())
}

pub(super) async fn list(connection: &mut Connection, room: &RoomId) -> Result<Vec<Member>> {
    let query = sql::query_as::<MemberRow>(select_members!("ORDER BY p.joined_at, p.id"));
    Ok(query.bind(room.as_str()).fetch_all(connection).await?.into_iter().map(Into::into).collect())
}

pub(super) async fn of_account(connection: &mut Connection, room: &RoomId, account: &AccountId) -> Result<Vec<Member>> {
    let query = sql::query_as::<MemberRow>(select_members!("AND p.account_id = $2"));
    Ok(query
        .bind(room.as_str())
        .bind(account.as_str())
        .fetch_all(connection)
        .await?
        .into_iter()
        .map(Into::into)
        .collect())
}

pub(super) async fn notes(connection: &mut Connection, agent: &ParticipantId) -> Result<String> {
    let query = sql::query_scalar::<Text>("SELECT notes FROM participants WHERE id = $1").bind(agent.as_str());
    Ok(query.fetch_optional(connection).await?.unwrap_or_default().0)
}

/// Adds a member. A person who returns has their old id, so that their messages are still theirs.
/// An agent becomes the representative of a room that has none.
pub(super) async fn insert(
    tx: &mut Connection,
    room: &RoomId,
    account: &AccountId,
    role: Role,
) -> Result<ParticipantId> {
    let former =
        sql::query_scalar::<String>("SELECT participant_id FROM former_members WHERE room_id = $1 AND account_id = $2");
    let former = former.bind(room.as_str()).bind(account.as_str()).fetch_optional(&mut *tx).await?;
    let id = former.map_or_else(new_id, ParticipantId::from);
    sql::query(
        "INSERT INTO participants (id, room_id, account_id, role, joined_at, joined_seq)
         VALUES ($1, $2, $3, $4, $5, (SELECT coalesce(max(seq), 0) FROM entries WHERE room_id = $2))",
    )
    .bind(id.as_str())
    .bind(room.as_str())
    .bind(account.as_str())
    .bind(role.as_str())
    .bind(now())
    .execute(&mut *tx)
    .await?;
    sql::query(
        "UPDATE rooms SET representative_agent_id = (SELECT id FROM accounts WHERE id = $2 AND kind = 'agent')
         WHERE id = $1 AND representative_agent_id IS NULL",
    )
    .bind(room.as_str())
    .bind(account.as_str())
    .execute(&mut *tx)
    .await?;
    Ok(id)
}

pub(super) async fn set_last_seen(tx: &mut Connection, id: &ParticipantId, time: Timestamp) -> Result<()> {
    let query = sql::query("UPDATE participants SET last_seen_at = $2 WHERE id = $1");
    query.bind(id.as_str()).bind(time.unix_micros()).execute(&mut *tx).await?;
    Ok(())
}
