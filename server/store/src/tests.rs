//! One suite for both databases: SQLite, or the PostgreSQL server that `PERGOLA_TEST_POSTGRES` names.

mod journal;
mod ledger;
mod plans;
mod storage;

use super::*;
use pergola_core::room::{Effect, LogEntry};
use pergola_wire::rest::{NewAgent, NewRoom, RoomPatch};
use pergola_wire::spending::{Budget, BudgetUse, Call, Usage};
use pergola_wire::{Attachment, Change, Message, MessageUpdate, Metadata, Release, Role, RoomId, build};
use serde_json::json;
use std::sync::Arc;

struct Bench {
    store: Store,
    owner: AccountRecord,
    folder: tempfile::TempDir,
}

impl Bench {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = match std::env::var("PERGOLA_TEST_POSTGRES") {
            Ok(url) => {
                let name = format!("store_{}", uuid::Uuid::new_v4().simple());
                let server = sqlx::PgPool::connect(&url).await.unwrap();
                sqlx::raw_sql(sqlx::AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&server).await.unwrap();
                Store::connect(&format!("{}/{name}", url.rsplit_once('/').unwrap().0).into()).await
            }
            Err(_) => Store::open(&folder.path().join("db")).await,
        };
        let store = store.unwrap();
        let owner = store.installation("boss", "secret").await.unwrap().owner_id;
        Self { owner: store.account(&owner).await.unwrap().unwrap(), store, folder }
    }

    async fn erase(&self, room: &RoomId) {
        self.store.delete_room(room).await.unwrap();
        while self.store.deleted_room().await.unwrap().is_some() {
            self.store.clear_room(room).await.unwrap();
        }
    }

    async fn room(&self, name: &str) -> RoomId {
        self.store.create_room(&build!(NewRoom { name: name.into() }), &self.owner.id, &[]).await.unwrap()
    }

    async fn search(&self, room: &RoomId, text: &str, count: usize) -> Vec<Message> {
        let filter = Filter { rooms: vec![room.clone()], ..Filter::default() };
        self.store.load(&self.store.search(&filter, text, count).await.unwrap()).await.unwrap()
    }

    async fn phrase(&self, room: &RoomId, text: &str, count: usize) -> Vec<Message> {
        let filter = Filter { rooms: vec![room.clone()], ..Filter::default() };
        self.store.load(&self.store.find_phrase(&filter, text, count).await.unwrap()).await.unwrap()
    }

    async fn already_sent(&self, room: &RoomId, client_ids: &[&str]) -> Vec<Message> {
        let sender = "p".into();
        self.store.already_sent(room, &Vec::from_iter(client_ids.iter().map(|id| (&sender, *id)))).await.unwrap()
    }

    async fn append(&self, room: &RoomId, append: Append) -> Result<()> {
        let version = self.store.snapshot(room).await?.unwrap().version;
        self.store.append(Arc::new(Append { room_id: room.clone(), version, ..append })).await
    }
}

fn message(room: &RoomId, seq: u64, content: &str) -> Message {
    build!(Message {
        id: new_id(),
        room_id: room.clone(),
        seq: Seq(seq),
        content: content.into(),
        participant_id: Some("p".into())
    })
}

fn saying(messages: impl IntoIterator<Item = Message>) -> Append {
    Append { effects: messages.into_iter().map(LogEntry::Message).map(Effect::Entry).collect(), ..Append::default() }
}

async fn read_page(store: &Store, room: &RoomId, page: &Page) -> Vec<Message> {
    store.load(&store.list_page(room, page).await.unwrap()).await.unwrap()
}

#[tokio::test]
async fn of_two_appends_at_one_place_one_is_stored_and_other_rooms_are_unaffected() {
    let bench = Bench::new().await;
    let a = bench.room("a").await;
    let b = bench.room("b").await;
    let (first, second, other) = tokio::join!(
        bench.append(&a, saying([message(&a, 1, "first")])),
        bench.append(&a, saying([message(&a, 1, "second"), message(&a, 2, "third")])),
        bench.append(&b, saying([message(&b, 1, "other")])),
    );
    assert!(matches!((&first, &second), (Ok(()), Err(StoreError::Conflict)) | (Err(StoreError::Conflict), Ok(()))));
    assert_eq!(bench.store.last_seq(&a).await.unwrap(), Seq(if first.is_ok() { 1 } else { 2 }));
    assert!(other.is_ok() && bench.store.last_seq(&b).await.unwrap() == Seq(1));
}

#[tokio::test]
async fn any_text_comes_back_as_it_was_and_can_be_found() {
    let bench = Bench::new().await;
    let odd = "Ab\0?'$1\\u0000\u{1}0\u{1}1 결과";
    let room = bench.room("a").await;
    let mut sent = message(&room, 1, odd);
    sent.client_id = Some(odd.into());
    sent.metadata.insert("own", odd);
    bench.append(&room, saying([sent.clone()])).await.unwrap();
    let expected = [sent];
    assert_eq!(bench.already_sent(&room, &["x", odd, "y"]).await, expected);
    assert_eq!(bench.search(&room, "aB", 9).await, expected);
    bench.store.update_room(&room, &build!(RoomPatch { description: Some(odd.into()) })).await.unwrap();
    let stored = bench.store.rooms(&bench.owner.id, false).await.unwrap().remove(0).room;
    assert_eq!(stored.description.as_deref(), Some(odd));
}

#[tokio::test]
async fn client_ids_are_known_before_and_after_they_are_indexed_and_go_with_their_room() {
    let mut bench = Bench::new().await;
    if bench.store.is_shared() {
        return;
    }
    let room = bench.room("a").await;
    let sent = Vec::from_iter((1..=17_001).map(|seq| {
        let mut message = message(&room, seq, "");
        message.client_id = Some(format!("\0{seq}"));
        message
    }));
    let indexed = async |store: &Store| {
        store.index_sent_ids().await.unwrap();
        sql::query_scalar::<i64>("SELECT count(*) FROM sent_ids").fetch_one(&store.readers).await.unwrap()
    };
    bench.append(&room, saying(sent[..17_000].to_vec())).await.unwrap();
    assert_eq!(indexed(&bench.store).await, 17_000);
    bench.append(&room, saying([sent[17_000].clone()])).await.unwrap();

    let ids = ["\u{0}1", "new", "\u{0}17001"];
    let expected = [sent[0].clone(), sent[17_000].clone()];
    assert_eq!(bench.already_sent(&room, &ids).await, expected);
    bench.store = Store::open(&bench.folder.path().join("db")).await.unwrap();
    assert_eq!(bench.already_sent(&room, &ids).await, expected, "before the filter is filled");
    assert_eq!(indexed(&bench.store).await, 17_000);
    assert_eq!(bench.already_sent(&room, &ids).await, expected);

    bench.erase(&room).await;
    assert_eq!(indexed(&bench.store).await, 0);
}

#[tokio::test]
async fn letters_of_any_alphabet_are_found_in_either_case() {
    let bench = Bench::new().await;
    let room = bench.room("a").await;
    let alphabets = String::from_iter(('А'..='Я').chain('Α'..='Ρ').chain('Ա'..='Ֆ'));
    let texts = ["\0Über die Straße", "Привет, МИР", "ΟΔΟΣ", "οδος", "uber İzmir", &alphabets];
    bench.append(&room, saying((1..).zip(texts).map(|(seq, text)| message(&room, seq, text)))).await.unwrap();
    for (term, expected) in [
        ("üBER", &[1][..]),
        ("STRAßE", &[1]),
        ("пРИВЕТ, мир", &[2]),
        ("οδος", &[3, 4]),
        ("ΟΔΟΣ", &[3, 4]),
        ("UBER", &[5]),
        ("İZMIR", &[5]),
        (&alphabets, &[6]),
        ("мира", &[]),
    ] {
        let found = bench.phrase(&room, term, 9).await;
        assert_eq!(Vec::from_iter(found.iter().rev().map(|message| message.seq.0)), expected, "{term}");
    }
}

#[tokio::test]
async fn the_log_reads_the_same_whether_its_entries_are_short_or_long() {
    let bench = Bench::new().await;
    let room = bench.room("a").await;
    let texts = ["\0\u{1}\"\\ 결과 😀", "[1]", "12", &"long\0".repeat(9000), ""];
    let mut sent = Vec::from_iter((1..).zip(texts).map(|(seq, text)| message(&room, seq, text)));
    (sent[0].client_id, sent[1].reply_to_seq, sent[1].sender_name) = (Some("\0".into()), Some(Seq(1)), "ana".into());
    (sent[2].root_message_id, sent[2].parent_message_id) = (Some(sent[0].id.clone()), Some(sent[0].id.clone()));
    sent[2].metadata.insert("own", "\0");
    bench.append(&room, saying(sent.clone())).await.unwrap();
    for limit in 1..=5 {
        let log = bench.store.log(&room, Seq(0), Seq::MAX, limit).await.unwrap();
        assert!(log.iter().map(LogEntry::message).eq(&sent[..limit as usize]), "{limit}");
    }
}

#[tokio::test]
async fn a_release_marks_entries_with_and_without_metadata() {
    let bench = Bench::new().await;
    let room = bench.room("a").await;
    let mut marked = message(&room, 2, "");
    marked.metadata.insert("own", 1);
    let release = build!(Release { as_context: true });
    let mut append = saying([message(&room, 1, ""), marked, message(&room, 3, "")]);
    append.effects.push(Effect::Release(Seq(1)..Seq(3), release.clone()));
    bench.append(&room, append).await.unwrap();
    let log = bench.store.log(&room, Seq(0), Seq::MAX, 9).await.unwrap();
    let metadata: Vec<&Metadata> = log.iter().map(|entry| &entry.message().metadata).collect();
    assert_eq!(json!(metadata), json!([{"released": release}, {"released": release, "own": 1}, null]));
}

#[tokio::test]
async fn a_threads_pages_begin_with_its_root_and_stay_in_its_room() {
    let bench = Bench::new().await;
    let room = bench.room("a").await;
    let mut log = Vec::from_iter((1..=6).map(|seq| message(&room, seq, "")));
    let root = Some(log[1].id.clone());
    for place in [2, 4, 5] {
        log[place].root_message_id = root.clone();
    }
    bench.append(&room, saying(log)).await.unwrap();
    let thread = Page { thread: root, ..Page::first(3, Seq(0)) };
    for (page, expected) in [
        (thread.clone(), &[2, 3, 5][..]),
        (Page { after: Seq(2), ..thread.clone() }, &[3, 5, 6]),
        (Page { newest: true, ..thread.clone() }, &[3, 5, 6]),
        (Page { newest: true, before: Seq(5), ..thread.clone() }, &[2, 3]),
        (Page { roots_only: true, ..thread.clone() }, &[2]),
    ] {
        let found = read_page(&bench.store, &room, &page).await;
        assert_eq!(Vec::from_iter(found.iter().map(|message| message.seq.0)), expected, "{page:?}");
    }
    assert_eq!(read_page(&bench.store, &bench.room("b").await, &thread).await, []);
}

#[tokio::test]
async fn two_owners_who_leave_at_once_leave_one() {
    let bench = Bench::new().await;
    let room = bench.room("a").await;
    let other = bench.store.create_agent(&build!(NewAgent { name: "x".into() }), "hash", &[]).await.unwrap();
    bench.store.add_member(&room, &other, Role::Owner).await.unwrap();
    let members = bench.store.members(&room).await.unwrap();
    let leave = |place: usize| bench.store.change_member(&members[place].participant, None);
    let (one, two) = tokio::join!(leave(0), leave(1));
    assert!(one.unwrap() != two.unwrap() && bench.store.members(&room).await.unwrap().len() == 1);
}

#[tokio::test]
async fn calls_that_start_together_see_each_other_in_the_budget() {
    let bench = Bench::new().await;
    let start = async |agent: &str| {
        let usage = build!(Usage { input_tokens: 60 });
        let call = build!(Call { id: new_id(), room_id: Some("r".into()), agent_id: Some(agent.into()), usage });
        let budget = build!(BudgetUse { is_room: true, budget: build!(Budget { tokens: Some(100) }) });
        bench.store.start_call(&call, vec![budget]).await.unwrap().is_ok()
    };
    let admitted = futures_util::future::join_all(["a", "b", "c", "d", "e", "f"].map(start)).await;
    assert_eq!(admitted.into_iter().filter(|admitted| *admitted).count(), 2);
}

#[tokio::test]
async fn the_index_finds_what_reading_every_message_would() {
    let bench = Bench::new().await;
    let mut rng = fastrand::Rng::with_seed(1);
    let room = bench.room("a").await;
    let foreign = bench.room("b").await;
    bench.append(&foreign, saying([message(&foreign, 1, "zeppelin")])).await.unwrap();
    let letters = Vec::from_iter("abcdefghijklmnoPQRSTU   결과회의록ÉéЖд".chars());
    let mut log = Vec::from_iter((1..=11_000).map(|seq| {
        let text = String::from_iter((0..rng.usize(..600)).map(|_| rng.choice(&letters).unwrap()));
        let mut message = message(&room, seq, if seq == 7 { "a ZEPPELIN\0 \u{1} Дирижабль" } else { &text });
        message.sender_name = if seq == 500 { "Zoë" } else { "ana" }.into();
        message.created_at = Timestamp::from_unix_micros(seq as i64);
        if [21, 6000].contains(&seq) {
            message.metadata.insert(Metadata::RUN, json!({"id": "run"}));
        }
        message
    }));
    bench.append(&room, saying(log[..3000].to_vec())).await.unwrap();
    // One edit ends up in the index, and one in the tail past it. Each takes the place of a message.
    for (from, to, target) in [(3000, 10_999, 20), (10_999, 11_000, 10)] {
        log[target].content = "now a Zeppelin".into();
        log[from].content.clear();
        let change = build!(Change { id: new_id(), seq: log[from].seq, created_at: log[from].created_at });
        let edit = LogEntry::Update(build!(MessageUpdate { message: log[target].clone(), change }));
        let mut append = saying(log[from + 1..to].to_vec());
        append.effects.insert(0, Effect::Entry(edit));
        bench.append(&room, append).await.unwrap();
        bench.store.index(&mut Default::default()).await.unwrap();
    }
    let segments = async || sql::query("SELECT 1 FROM search_segments").fetch_all(&bench.store.readers).await.unwrap();
    assert_eq!(segments().await.len(), 2);

    let mut terms = Vec::from(["zeppelin", "\0 \u{1}", "absent", "a", "결과", "дИРИЖАБЛЬ", "жД"].map(String::from));
    for _ in 0..30 {
        let text = log[rng.usize(..log.len())].content.chars();
        terms.push(text.skip(rng.usize(..50)).take(rng.usize(1..30)).collect());
    }
    let lowered = Vec::from_iter(log.iter().rev().map(|message| (message.seq, message.content.to_lowercase())));
    for term in terms.iter().filter(|term| !term.is_empty()) {
        let limit = rng.u32(2..20);
        let lower = term.to_lowercase();
        let expected = lowered.iter().filter(|(_, text)| text.contains(&lower)).take(limit as usize);
        let found = bench.phrase(&room, term, limit as usize).await;
        assert!(found.iter().map(|message| message.seq).eq(expected.map(|(seq, _)| *seq)), "{term}");
    }
    assert_eq!(bench.search(&room, "zeppelin", 9).await.len(), 3);
    assert_eq!(bench.search(&room, "дирижабли, zeppelins", 9).await, [log[6].clone()]);
    let recalled = bench.store.recall(&room, &Default::default(), "Where are the zeppelins?", Seq::MAX).await.unwrap();
    let direct = recalled.matches.iter().filter(|found| found.is_direct);
    assert_eq!(Vec::from_iter(direct.map(|found| recalled.items[found.index].message.seq.0)), [21, 11, 7]);
    let at = |micros| Some(Timestamp::from_unix_micros(micros));
    for (filter, expected) in [
        (Filter { sender: Some("ZOË".into()), ..Filter::default() }, 500..501),
        (Filter { since: at(4000), until: at(4003), ..Filter::default() }, 4000..4003),
    ] {
        let found = bench.store.find_phrase(&Filter { rooms: vec![room.clone()], ..filter }, "", 9).await.unwrap();
        let found = bench.store.load(&found).await.unwrap();
        assert_eq!(Vec::from_iter(found.iter().rev().map(|message| message.seq.0)), Vec::from_iter(expected));
    }
    let in_runs = Filter { rooms: vec![room.clone()], is_in_run: true, ..Filter::default() };
    for (term, expected) in [("", &[6000, 21][..]), ("zeppelin", &[21])] {
        let found = bench.store.load(&bench.store.find_phrase(&in_runs, term, 9).await.unwrap()).await.unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(|message| message.seq.0)), expected);
    }

    bench.store.trim_index().await.unwrap();
    assert_eq!(segments().await.len(), 2);
    while bench.store.trim(&room, Timestamp::now()).await.unwrap().is_some() {}
    bench.erase(&foreign).await;
    bench.store.trim_index().await.unwrap();
    assert_eq!(segments().await.len(), 1);
}

#[tokio::test]
async fn a_search_goes_back_through_many_segments_by_time_and_not_by_position() {
    let bench = Bench::new().await;
    let room = bench.room("a").await;
    // As after an import: the rows that were stored first are the newest.
    let log = Vec::from_iter((1..=2700).map(|seq| {
        let mut message = message(&room, seq, &format!("common {} n{seq}.", "x".repeat(4000)));
        message.created_at = Timestamp::from_unix_micros(10_000 - seq as i64);
        message
    }));
    bench.append(&room, saying(log.clone())).await.unwrap();
    bench.store.index(&mut Default::default()).await.unwrap();
    assert_eq!(sql::query("SELECT 1 FROM search_segments").fetch_all(&bench.store.readers).await.unwrap().len(), 5);

    assert_eq!(bench.phrase(&room, "common", 2).await, log[..2]);
    for message in log.iter().step_by(299) {
        let seq = message.seq;
        assert_eq!(bench.phrase(&room, &format!("n{seq}."), 2).await, std::slice::from_ref(message));
    }
    assert_eq!(bench.search(&room, "n2500 common", 1).await, [log[2499].clone()]);
}

#[tokio::test]
async fn a_large_file_is_indexed_and_its_passages_make_up_its_text() {
    let bench = Bench::new().await;
    let room = bench.room("a").await;
    let line = |number| {
        if number == 20_000 { "the quokka escaped\n".to_owned() } else { format!("line {number} 정상 {:40}\n", "ok") }
    };
    let text: String = (0..90_000).map(line).collect();
    let file = build!(Attachment { id: new_id(), name: "zoo.log".into() });
    Upload::new(&bench.store, &room, &"p".into(), file.clone()).add(b"").await.unwrap();
    bench.store.save_text(&file.id, &file.name, &text, None).await.unwrap();
    bench.store.index(&mut Default::default()).await.unwrap();
    assert_eq!(sql::query("SELECT 1 FROM search_segments").fetch_all(&bench.store.readers).await.unwrap().len(), 2);
    assert_eq!(bench.search(&room, "quokka", 9).await, [], "it has not been sent");

    let mut sent = message(&room, 1, "");
    sent.metadata.set_list(Metadata::ATTACHMENTS, std::slice::from_ref(&file));
    bench.append(&room, saying([sent])).await.unwrap();
    for words in ["escaping quokka", "zoo", "89999"] {
        assert_eq!(bench.search(&room, words, 9).await[0].metadata.found_in().unwrap().name, "zoo.log", "{words}");
    }
    let recalled =
        bench.store.recall(&room, &Default::default(), "Which line has the quokka?", Seq::MAX).await.unwrap();
    assert!(recalled.items[recalled.matches[0].index].message.content.contains("quokka"));
    assert!(bench.store.passages(&file.id, 1..=u32::MAX).await.unwrap() == text);
}
