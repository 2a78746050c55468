//! What nodes need to share a PostgreSQL database. On SQLite all of it does nothing.
//!
//! A room's `versions` make its appends take turns, and tell a node what it has missed. `nodes` hold leases, and with
//! them their members' presence and their hosted agents. `gossip` only says that it is worth looking.

mod gossip;
mod nodes;
mod versions;

pub use gossip::Listener;
pub use versions::{Change, RoomLock};
pub(super) use versions::{claim, clear_changed_turns, lock_rooms, record, standing};

use super::{Store, new_id, sql::Pool};
use sqlx::{PgPool, postgres::PgConnectOptions};
use std::sync::Arc;

/// The connection on which a node renews its lease, once it has one.
pub type Lease = Option<sqlx::PgConnection>;

#[derive(Clone)]
pub struct Node {
    /// New at each start.
    id: Arc<str>,
    options: Arc<PgConnectOptions>,
}

impl Node {
    pub fn new(options: PgConnectOptions) -> Self {
        Self { id: new_id(), options: options.into() }
    }
}

impl Store {
    pub fn is_shared(&self) -> bool {
        self.node.is_some()
    }

    /// With the urgent readers' pool, which nothing holds while it waits for a lock.
    fn shared(&self) -> Option<(&Node, &PgPool)> {
        if let Pool::Postgres(pool) = &self.urgent_readers { self.node.as_ref().map(|node| (node, pool)) } else { None }
    }
}
