//! Nodes' leases. When one is lost, its members go offline and its hosted agents are free. All times are the database's.

use crate::{Result, Store, now, sql};
use pergola_wire::{AccountId, ParticipantId};
use sqlx::ConnectOptions;
use std::collections::HashSet;

impl Store {
    /// Takes or renews this node's lease, and ends those that have run out. `connection` is the one that holds the
    /// lease, and is opened again if it was lost. Returns whether this node had lost its lease, and the nodes' ids.
    pub async fn renew(&self, connection: &mut super::Lease) -> Result<(bool, Vec<String>)> {
        let Some((node, _)) = self.shared() else { return Ok((false, Vec::new())) };
        let mut held = match connection.take() {
            Some(held) => held,
            None => node.options.connect().await?,
        };
        let renewal = sqlx::query_scalar(
            "INSERT INTO nodes VALUES ($1, pg_backend_pid(), now())
             ON CONFLICT (id) DO UPDATE SET pid = excluded.pid, seen_at = now() RETURNING xmax = 0",
        );
        let was_lost = renewal.bind(&*node.id).fetch_one(&mut held).await?;
        // A node that was killed has no session, and need not be waited for as long. After a restart none has.
        let expired = sqlx::query_scalar::<_, String>(
            "SELECT id FROM nodes WHERE pg_postmaster_start_time() < now() - interval '3 s'
             AND seen_at < now() - CASE WHEN pid IN (SELECT pid FROM pg_stat_activity) THEN interval '15 s' ELSE interval '3 s' END",
        );
        for id in expired.fetch_all(&mut held).await? {
            self.end_lease(&id).await?;
        }
        let nodes = sqlx::query_scalar(
            "WITH pruned AS (DELETE FROM changes WHERE (room_id, version) IN (
                 SELECT room_id, version FROM changes WHERE made_at < now() - interval '10 min' FOR UPDATE SKIP LOCKED))
             SELECT id FROM nodes ORDER BY id",
        );
        let nodes = nodes.fetch_all(&mut held).await?;
        *connection = Some(held);
        Ok((was_lost, nodes))
    }

    /// Says who has the app open on this node, and returns who has on the others.
    pub async fn exchange_people(&self, here: &[AccountId]) -> Result<HashSet<AccountId>> {
        let Some((node, pool)) = self.shared() else { return Ok(HashSet::new()) };
        let query = sqlx::query_scalar::<_, String>(
            "WITH own AS (UPDATE nodes SET people = $2 WHERE id = $1 AND people <> $2)
             SELECT unnest(people) FROM nodes WHERE id <> $1",
        );
        let query = query.bind(&*node.id).bind(Vec::from_iter(here.iter().map(AccountId::as_str)));
        Ok(query.fetch_all(pool).await?.into_iter().map(Into::into).collect())
    }

    pub async fn has_other_nodes(&self) -> Result<bool> {
        let Some((node, pool)) = self.shared() else { return Ok(false) };
        let query = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM nodes WHERE id <> $1)");
        Ok(query.bind(&*node.id).fetch_one(pool).await?)
    }

    pub async fn resign(&self) -> Result<()> {
        let Some((node, _)) = self.shared() else { return Ok(()) };
        self.end_lease(&node.id).await
    }

    async fn end_lease(&self, node: &str) -> Result<()> {
        let mut tx = self.writer.begin().await?;
        let rooms = "UPDATE rooms SET version = version + 1, reshaped_at = version + 1
                     WHERE id IN (SELECT room_id FROM presence WHERE node_id = $1)";
        sql::query(rooms).bind(node).execute(&mut tx).await?;
        let members = "UPDATE participants SET last_seen_at = $2 WHERE id IN (SELECT participant_id FROM presence WHERE node_id = $1)";
        sql::query(members).bind(node).bind(now()).execute(&mut tx).await?;
        sql::query("DELETE FROM nodes WHERE id = $1").bind(node).execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// Those of these hosted agents that are this node's to run: the ones that it has, and any that are free.
    pub async fn claim_agents(&self, agents: Vec<AccountId>) -> Result<Vec<AccountId>> {
        let Some((node, pool)) = self.shared() else { return Ok(agents) };
        let ids = Vec::from_iter(agents.iter().map(AccountId::as_str));
        let claim = sqlx::query(
            "INSERT INTO hosts SELECT a.id, n.id FROM accounts a, nodes n WHERE a.id = ANY($1) AND n.id = $2 ORDER BY a.id
             ON CONFLICT DO NOTHING",
        );
        claim.bind(&ids).bind(&*node.id).execute(pool).await?;
        let own = sqlx::query_scalar::<_, String>("SELECT agent_id FROM hosts WHERE node_id = $1").bind(&*node.id);
        Ok(own.fetch_all(pool).await?.into_iter().map(Into::into).collect())
    }

    /// Those of these members that have a socket on another node.
    pub async fn present_elsewhere(&self, members: &[&ParticipantId]) -> Result<Vec<ParticipantId>> {
        let Some((node, pool)) = self.shared() else { return Ok(Vec::new()) };
        let query = sqlx::query_scalar::<_, String>(
            "SELECT participant_id FROM presence WHERE participant_id = ANY($1) AND node_id <> $2",
        );
        let query = query.bind(Vec::from_iter(members.iter().map(|id| id.as_str()))).bind(&*node.id);
        Ok(query.fetch_all(pool).await?.into_iter().map(Into::into).collect())
    }

    pub(crate) async fn rooms_with_presence(&self) -> Result<Vec<String>> {
        let Some((node, pool)) = self.shared() else { return Ok(Vec::new()) };
        Ok(sqlx::query_scalar("SELECT DISTINCT room_id FROM presence WHERE node_id = $1")
            .bind(&*node.id)
            .fetch_all(pool)
            .await?)
    }
}
