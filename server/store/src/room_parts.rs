//! The larger parts of a room's state, each one JSON value in a row of its own.

use super::sql::{self, Connection};
use super::{Result, from_json, to_json};
use pergola_wire::RoomId;
use serde::{Serialize, de::DeserializeOwned};

pub(super) const ERRANDS: &str = "errands";
pub(super) const TASKS: &str = "tasks";

pub(super) async fn get<T: DeserializeOwned + Default>(
    connection: &mut Connection,
    room: &RoomId,
    name: &str,
) -> Result<T> {
    let query = sql::query_scalar::<String>("SELECT state FROM room_parts WHERE room_id = $1 AND name = $2");
    let state = query.bind(room.as_str()).bind(name).fetch_optional(connection).await?;
    Ok(from_json(state.as_deref()).unwrap_or_default())
}

pub(super) async fn set(tx: &mut Connection, room: &RoomId, name: &str, state: &(impl Serialize + Sync)) -> Result<()> {
    let query = sql::query(
        "INSERT INTO room_parts VALUES ($1, $2, $3) ON CONFLICT (room_id, name) DO UPDATE SET state = excluded.state",
    );
    query.bind(room.as_str()).bind(name).bind(to_json(Some(state))).execute(&mut *tx).await?;
    Ok(())
}
