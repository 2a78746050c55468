//! Files in chunks, clearing away, and the two pools of readers.

use super::*;
use futures_util::TryStreamExt;
use pergola_wire::{Turn, TurnState};

impl Bench {
    /// Sends a file of this many chunks, which has as much text, with the message `seq`.
    async fn send_file(&self, room: &RoomId, seq: u64, chunks: usize) -> Attachment {
        let sender = "p".into();
        let mut upload = Upload::new(&self.store, room, &sender, build!(Attachment { id: new_id() }));
        for number in 0..chunks {
            upload.add(&vec![number as u8; CHUNK_BYTES]).await.unwrap();
        }
        upload.finish().await.unwrap();
        self.store.save_text(&upload.file.id, "a", &"x".repeat(chunks * CHUNK_BYTES), None).await.unwrap();
        let mut sent = message(room, seq, "");
        sent.metadata.set_list(Metadata::ATTACHMENTS, std::slice::from_ref(&upload.file));
        self.append(room, saying([sent])).await.unwrap();
        upload.file
    }

    async fn count(&self, table: &str) -> i64 {
        sql::build::<(i64,)>(format!("SELECT count(*) FROM {table}")).fetch_one(&self.store.readers).await.unwrap().0
    }
}

#[tokio::test]
async fn a_deleted_room_is_gone_at_once_and_its_rows_go_in_small_steps() {
    let bench = Bench::new().await;
    let store = &bench.store;
    let room = bench.room("a").await;
    let other = bench.room("b").await;
    bench.send_file(&room, 1, 12).await;
    let kept = bench.send_file(&other, 1, 2).await;
    bench.append(&room, saying((2..=1200).map(|seq| message(&room, seq, "hello")))).await.unwrap();

    store.delete_room(&room).await.unwrap();
    assert!(store.snapshot(&room).await.unwrap().is_none());
    assert!(store.find_rooms(&bench.owner.id, room.as_str()).await.unwrap().is_empty());
    assert_eq!(store.memberships(&bench.owner.id).await.unwrap().len(), 1);
    assert_eq!(store.places_of(&bench.owner.id, None).await.unwrap().len(), 1);
    bench.room("a").await;

    while store.deleted_room().await.unwrap().is_some() {
        let before = [bench.count("file_chunks").await, bench.count("passages").await, bench.count("entries").await];
        if !store.clear_files().await.unwrap() {
            store.clear_room(&room).await.unwrap();
        }
        assert!(before[0] - bench.count("file_chunks").await <= 8);
        assert!(before[1] - bench.count("passages").await <= 1024);
        assert!(before[2] - bench.count("entries").await <= 500);
    }
    assert_eq!([bench.count("rooms").await, bench.count("entries").await, bench.count("files").await], [2, 1, 1]);
    let content: Vec<_> = store.file_content(&kept).try_collect().await.unwrap();
    assert!(content == [vec![0; CHUNK_BYTES], vec![1; CHUNK_BYTES]]);
}

#[tokio::test]
async fn an_agent_that_leaves_loses_its_turns_in_small_steps_and_its_open_question_is_reported() {
    for is_deleted in [false, true] {
        let bench = Bench::new().await;
        let store = &bench.store;
        let room = bench.room("a").await;
        let new = build!(NewAgent { name: "x".into() });
        let agent = store.create_agent(&new, "hash", std::slice::from_ref(&room)).await.unwrap();
        let member = store.members(&room).await.unwrap().pop().unwrap().participant;
        let turn = |seq| {
            let state = (seq == 1).then_some(TurnState::Queued);
            Effect::Turn(build!(Turn { participant_id: member.id.clone(), seq: Seq(seq), state }))
        };
        bench.append(&room, Append { effects: (1..=2500).map(turn).collect(), ..Append::default() }).await.unwrap();

        let leave = async {
            if is_deleted {
                store.delete_agent(&agent).await
            } else {
                store.change_member(&member, None).await.map(drop)
            }
        };
        let between_steps = async {
            let mut step = store.steps.begin().await.unwrap();
            let left = sql::query_as::<(i64, i64, i64)>("SELECT count(*), min(seq), max(seq) FROM turns");
            left.fetch_one(&mut step.tx).await.unwrap()
        };
        let (outcome, left) = tokio::join!(biased; leave, between_steps);
        outcome.unwrap();
        assert_eq!(left, (1500, 1, 2500));
        assert_eq!(
            [bench.count("turns").await, bench.count("participants").await, bench.count("letters").await],
            [0, 1, 1]
        );
    }
}

#[tokio::test]
async fn an_expired_file_is_hidden_at_once_with_its_copy_and_both_are_cleared() {
    let bench = Bench::new().await;
    let store = &bench.store;
    let room = bench.room("a").await;
    let other = bench.room("b").await;
    let file = bench.send_file(&room, 1, 1).await;
    let copy: pergola_wire::FileId = new_id();
    let mut forward = saying([message(&other, 1, "")]);
    forward.effects.push(Effect::SharedFile { source: file.id.clone(), copy: copy.clone(), seq: Seq(1) });
    bench.append(&other, forward).await.unwrap();
    assert!(store.file_chunk(&copy, 0).await.unwrap().is_some());

    store.trim(&room, Timestamp::now()).await.unwrap();
    assert!(store.sent_file(&other, &copy).await.unwrap().is_none());
    assert!(store.unsent_file(&"p".into(), &file.id).await.unwrap().is_none());
    assert!(matches!(store.file_content(&file).try_collect::<Vec<_>>().await, Err(StoreError::Conflict)));
    while store.clear_files().await.unwrap() {}
    assert_eq!([bench.count("files").await, bench.count("file_chunks").await, bench.count("passages").await], [0; 3]);
}

#[tokio::test]
async fn an_upload_that_stopped_is_cleared_once_its_time_is_up() {
    let bench = Bench::new().await;
    let room = bench.room("a").await;
    let sender = "p".into();
    let mut upload = Upload::new(&bench.store, &room, &sender, build!(Attachment { id: new_id() }));
    upload.add(b"start").await.unwrap();
    assert!(!bench.store.clear_files().await.unwrap());
    sql::query("UPDATE files SET drop_at = drop_at - 3600000001").execute(&bench.store.writer).await.unwrap();
    assert!(matches!(upload.add(b"more").await, Err(StoreError::Conflict)));
    assert!(bench.store.clear_files().await.unwrap());
    assert_eq!(bench.count("file_chunks").await, 0);
}

#[tokio::test]
async fn what_a_post_needs_is_read_while_every_other_reader_is_busy() {
    let bench = Bench::new().await;
    let store = &bench.store;
    let room = bench.room("a").await;
    let mut busy = Vec::new();
    for _ in 0..connect::READERS {
        busy.push(store.readers.acquire().await.unwrap());
    }
    assert!(store.holder(&bench.owner.id, "sign-in").await.unwrap().is_some());
    assert!(store.account(&bench.owner.id).await.unwrap().is_some());
    assert_eq!(store.find_rooms(&bench.owner.id, "a").await.unwrap().len(), 1);
    assert!(store.urgent().snapshot(&room).await.unwrap().is_some());
}
