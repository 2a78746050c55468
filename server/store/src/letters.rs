//! What rooms have for each other, and the rooms that have something to do with nobody in them.

use super::sql::{self, Connection};
use super::{Result, Store, StoreError, from_json, new_id, room_parts, to_json};
use pergola_core::room::errands::{Errands, Letter};
use pergola_wire::{RoomId, Timestamp, teams::ErrandStatus};

impl Store {
    /// The rooms with a deadline, with a schedule that is due before `until`, or with letters, which is then said.
    pub async fn busy_rooms(&self, until: Timestamp) -> Result<Vec<(RoomId, bool)>> {
        let query = sql::query_as::<(String, bool)>(
            "SELECT DISTINCT * FROM (
                 SELECT id, FALSE FROM rooms WHERE is_waiting UNION ALL SELECT room_id, FALSE FROM runs WHERE is_active
                 UNION ALL SELECT room_id, FALSE FROM schedules WHERE next_at < $1
                 UNION ALL SELECT room_id, TRUE FROM letters) busy",
        );
        let mut rows = query.bind(until.unix_micros()).fetch_all(&self.readers).await?;
        // A room whose task ended in a fault has yet to say that its members have gone.
        rows.extend(self.rooms_with_presence().await?.into_iter().map(|room| (room, false)));
        Ok(rows.into_iter().map(|(id, has_letters)| (id.into(), has_letters)).collect())
    }
}

/// A room's letters with their ids, oldest first.
pub(super) async fn list(connection: &mut Connection, room: &RoomId) -> Result<Vec<(String, Letter)>> {
    let query = sql::query_as::<(String, String)>("SELECT id, body FROM letters WHERE room_id = $1 ORDER BY id");
    let rows = query.bind(room.as_str()).fetch_all(connection).await?;
    Ok(rows.into_iter().filter_map(|(id, body)| Some((id, from_json(Some(&body))?))).collect())
}

/// It is a conflict if a question's room is gone. Any other letter for such a room is dropped.
pub(super) async fn send(tx: &mut Connection, to: &RoomId, letter: &Letter) -> Result<()> {
    let query = sql::query("INSERT INTO letters SELECT $1, id, $3 FROM rooms WHERE id = $2");
    let sent = query.bind(new_id::<String>()).bind(to.as_str()).bind(to_json(Some(letter))).execute(&mut *tx).await?;
    if sent == 0 && matches!(letter, Letter::Ask(..)) { Err(StoreError::Conflict) } else { Ok(()) }
}

/// It is a conflict if the letter has been taken before.
pub(super) async fn take(tx: &mut Connection, id: &str) -> Result<()> {
    let taken = sql::query("DELETE FROM letters WHERE id = $1").bind(id).execute(&mut *tx).await?;
    if taken == 1 { Ok(()) } else { Err(StoreError::Conflict) }
}

/// Tells those who are waiting for a room that it is gone. Returns their rooms.
pub(super) async fn bounce(tx: &mut Connection, room: &RoomId) -> Result<Vec<RoomId>> {
    let mut returns = room_parts::get::<Errands>(tx, room, room_parts::ERRANDS).await?.abandon();
    for (_, letter) in list(tx, room).await? {
        if let Letter::Ask(ask, _) = letter {
            returns.push(ask.end(ErrandStatus::NoAccess, Vec::new()));
        }
    }
    for result in &returns {
        send(tx, &result.to, &Letter::Return(result.clone())).await?;
    }
    Ok(returns.into_iter().map(|result| result.to).collect())
}
