//! Messages between nodes, as PostgreSQL notifications. They may be lost, and never arrive in part.

use crate::{Result, Store};
use sqlx::postgres::{PgListener, PgPoolOptions};

const CHANNEL: &str = "pergola";
/// A notification holds under 8,000 bytes.
const PIECE_BYTES: usize = 7_800;

pub struct Listener {
    listener: PgListener,
    node: String,
}

impl Store {
    /// It is sent outside any append, because a notification takes a lock on the whole server while it commits.
    pub async fn gossip(&self, mut text: &str) -> Result<()> {
        let Some((node, pool)) = self.shared() else { return Ok(()) };
        // One transaction's notifications arrive together and in order. The numbers keep equal ones from merging.
        let mut pieces = Vec::new();
        while !text.is_empty() {
            let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
            pieces.push(format!("{} {} {piece}", node.id, rest.len()));
            text = rest;
        }
        let query = sqlx::query(
            "SELECT set_config('synchronous_commit', 'off', true), pg_notify($1, piece) FROM unnest($2) piece",
        );
        query.bind(CHANNEL).bind(pieces).execute(pool).await?;
        Ok(())
    }

    pub async fn listen(&self) -> Result<Option<Listener>> {
        let Some((node, _)) = self.shared() else { return Ok(None) };
        let pool = PgPoolOptions::new().max_connections(1).idle_timeout(None).max_lifetime(None);
        let mut listener = PgListener::connect_with(&pool.connect_lazy_with((*node.options).clone())).await?;
        listener.listen(CHANNEL).await?;
        Ok(Some(Listener { listener, node: node.id.to_string() }))
    }
}

impl Listener {
    /// The next message from another node. `None` if the link broke, and so some may have been missed.
    pub async fn next(&mut self) -> Option<String> {
        let mut text = String::new();
        loop {
            let notification = self.listener.try_recv().await.ok()??;
            let mut fields = notification.payload().splitn(3, ' ');
            if let (Some(node), Some(left), Some(piece)) = (fields.next(), fields.next(), fields.next())
                && node != self.node
            {
                text += piece;
                if left == "0" {
                    return Some(text);
                }
            }
        }
    }
}
