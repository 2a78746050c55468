//! SQLite's journal. On PostgreSQL there is none.

use super::*;
use futures_util::{FutureExt, future::join_all};
use std::path::{Path, PathBuf};

/// Ten rooms that write at once, and what the first has had stored.
struct Busy {
    bench: Bench,
    rooms: Vec<RoomId>,
    sent: Vec<Message>,
}

impl Busy {
    async fn new() -> Option<Self> {
        let bench = Bench::new().await;
        let rooms = join_all((0..10).map(async |n| bench.room(&format!("r{n}")).await)).await;
        (!bench.store.is_shared()).then_some(Self { bench, rooms, sent: Vec::new() })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.bench.folder.path().join(name)
    }

    /// Returns the first room's message, and how many rooms stored theirs.
    async fn say_at(&self, seq: u64, text: &str) -> (Message, usize) {
        let sent = Vec::from_iter(self.rooms.iter().map(|room| {
            let mut message = message(room, seq, text);
            message.client_id = Some(format!("[{seq}]"));
            message.reply_to_seq = Some(Seq(1));
            message.metadata.insert("own", "\0");
            message
        }));
        let stored =
            join_all(sent.iter().map(|message| self.bench.store.append(Arc::new(saying([message.clone()]))))).await;
        (sent[0].clone(), stored.iter().filter(|stored| stored.is_ok()).count())
    }

    async fn say(&mut self, times: usize, text: &str) {
        for _ in 0..times {
            let (message, stored) = self.say_at(self.sent.len() as u64 + 1, text).await;
            assert_eq!(stored, 10);
            self.sent.push(message);
        }
    }

    async fn settled(&self) -> usize {
        let count =
            sql::query_scalar::<i64>("SELECT count(*) FROM entries WHERE room_id = $1").bind(self.rooms[0].as_str());
        count.fetch_one(&self.bench.store.readers.lagging()).await.unwrap() as usize
    }

    async fn assert_all_in(&self, store: &Store) {
        assert!(read_page(store, &self.rooms[0], &Page::first(99, Seq(0))).await == self.sent);
    }

    /// The files as a crash would leave them now.
    async fn after_crash(&self) -> Store {
        self.copy(&["", "-wal", "-recent"]);
        open(&self.path("crashed")).await
    }

    fn copy(&self, endings: &[&str]) {
        for ending in endings {
            std::fs::copy(self.path(&format!("db{ending}")), self.path(&format!("crashed{ending}"))).unwrap();
        }
    }
}

async fn open(path: &Path) -> Store {
    Store::open(path).await.unwrap()
}

const ODD: &str = "a\0\u{1}\"\\u0000 \n결과 😀";

#[tokio::test]
async fn its_messages_are_read_in_order_and_conflict_as_others_do() {
    let Some(mut busy) = Busy::new().await else { return };
    busy.say(3, ODD).await;
    busy.bench.store.ping().await.unwrap();
    assert_eq!(busy.settled().await, 0);
    busy.assert_all_in(&busy.bench.store).await;
    assert_eq!(busy.settled().await, 3);

    busy.say(3, ODD).await;
    assert_eq!(busy.say_at(6, ODD).await.1, 0, "the place is taken");
    busy.bench.erase(&busy.rooms[9]).await;
    assert_eq!(busy.say_at(7, ODD).await.1, 9, "one room is gone");
}

#[tokio::test]
async fn a_start_after_a_crash_has_its_messages_and_knows_their_ids() {
    let Some(mut busy) = Busy::new().await else { return };
    busy.say(3, ODD).await;
    let restarted = busy.after_crash().await;
    busy.assert_all_in(&restarted).await;
    assert_eq!(restarted.already_sent(&busy.rooms[0], &[(&"p".into(), "[3]")]).await.unwrap(), busy.sent[2..]);
}

#[tokio::test]
async fn what_was_erased_does_not_come_back_from_it_and_is_wiped() {
    let Some(mut busy) = Busy::new().await else { return };
    busy.say(2, ODD).await;
    let store = &busy.bench.store;
    sql::query("DELETE FROM entries WHERE seq = 1").execute(&store.writer).await.unwrap();
    busy.sent.remove(0);
    busy.assert_all_in(&busy.after_crash().await).await;

    store.writer.journal().unwrap().wipe().await.unwrap();
    assert_eq!(std::fs::read(busy.path("db-recent")).unwrap(), b"");
    busy.sent.push(busy.say_at(3, ODD).await.0);
    busy.assert_all_in(&busy.after_crash().await).await;
}

#[tokio::test]
async fn a_power_cut_that_undoes_the_settling_loses_nothing() {
    let Some(mut busy) = Busy::new().await else { return };
    busy.copy(&["", "-wal"]);
    for _ in 0..3 {
        busy.say(1, ODD).await;
        busy.assert_all_in(&busy.bench.store).await;
    }
    busy.copy(&["-recent"]);
    busy.assert_all_in(&open(&busy.path("crashed")).await).await;
}

#[tokio::test]
async fn only_settling_and_indexing_commit_without_a_sync() {
    let Some(mut busy) = Busy::new().await else { return };
    let writer = busy.bench.store.writer.clone();
    let is_synced = async |pool: &sql::Pool| {
        sql::query_scalar::<bool>("SELECT synchronous = 2 FROM pragma_synchronous").fetch_one(pool).await.unwrap()
    };
    assert!(!is_synced(&writer.lagging()).await);
    assert!(is_synced(&writer).await);
    busy.say(1, ODD).await;
    assert!(is_synced(&writer).await, "after settling");

    for polls in 1..20 {
        busy.say(1, ODD).await;
        let mut reading = Box::pin(busy.bench.store.last_seq(&busy.rooms[0]));
        for _ in 0..polls {
            if (&mut reading).now_or_never().is_some() {
                break;
            }
            tokio::task::yield_now().await;
        }
        drop(reading);
        assert!(is_synced(&writer).await, "after settling was cancelled");
    }
    busy.assert_all_in(&busy.bench.store).await;
}

#[tokio::test]
async fn a_refused_message_is_not_there_after_a_crash() {
    let Some(mut busy) = Busy::new().await else { return };
    busy.say(2, ODD).await;
    assert_eq!(busy.say_at(2, "refused").await.1, 0);
    busy.assert_all_in(&busy.after_crash().await).await;
}

#[tokio::test]
async fn a_backup_has_its_messages_and_another_process_leaves_them_whole() {
    let Some(mut busy) = Busy::new().await else { return };
    busy.say(3, ODD).await;
    std::fs::write(busy.path("backup"), "").unwrap();
    back_up(&busy.path("db"), &busy.path("backup")).await.unwrap();
    assert_eq!(busy.settled().await, 0);
    busy.assert_all_in(&open(&busy.path("backup")).await).await;

    open(&busy.path("db")).await.close().await;
    busy.say(2, ODD).await;
    busy.assert_all_in(&busy.after_crash().await).await;
    busy.assert_all_in(&busy.bench.store).await;
}

#[tokio::test]
async fn commits_go_on_while_the_writer_is_held_until_it_is_full() {
    let Some(mut busy) = Busy::new().await else { return };
    let long = "x".repeat(45_000);
    let held = busy.bench.store.writer.acquire().await.unwrap();
    busy.say(4, &long).await;
    assert_eq!(busy.settled().await, 0);
    busy.assert_all_in(&busy.after_crash().await).await;

    drop(held);
    busy.say(12, &long).await;
    assert!(busy.settled().await >= 12);
    busy.assert_all_in(&busy.bench.store).await;
}

#[tokio::test]
async fn messages_are_stored_once_when_its_file_cannot_be_written() {
    let Some(mut busy) = Busy::new().await else { return };
    std::fs::create_dir(busy.path("db-recent")).unwrap();
    busy.say(2, ODD).await;
    assert_eq!(busy.settled().await, 2);

    std::fs::remove_dir(busy.path("db-recent")).unwrap();
    busy.say(2, ODD).await;
    busy.assert_all_in(&busy.after_crash().await).await;
}

#[tokio::test]
async fn no_view_lets_a_statement_read_entries_without_naming_them() {
    let Some(busy) = Busy::new().await else { return };
    let views = sql::query_scalar::<String>("SELECT sql FROM sqlite_schema WHERE type = 'view'");
    let views = views.fetch_all(&busy.bench.store.readers).await.unwrap();
    assert!(!views.is_empty() && views.iter().all(|view| !view.contains("entries")), "{views:?}");
}
