//! Requests whose cost must not follow what is stored or what others are doing: each at a usual size and at ten times that.

use super::scale::{longest_ms_beside, median_ms};
use crate::report::{Outcome, quantile};
use crate::{Options, server::Server, site::text, usage};
use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use pergola_wire::Timestamp;
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection, sqlite::SqliteConnectOptions};
use std::cell::Cell;
use std::time::{Duration, Instant};

const FIGURES: [&str; 16] = [
    "A call under a budget, with a tenth of the stored calls in the ledger, ms",
    "`GET /usage`, ms",
    "A reply in a thread of a 200th as many, ms",
    "The thread's newest page, ms",
    "A briefing in it, ms",
    "Recall in its room, ms",
    "The room's newest roots, from before the thread, ms",
    "An edit and the agent's recall of it, with a 2,000th as many open questions, ms",
    "A post beside 5 writers of read marks, ms",
    "Commits for each mark",
    "A post beside 5 writers of ledger rows, ms",
    "Commits for each start or end of a call",
    "A login beside 20 callers who try made-up emails, ms",
    "The longest post while an agent that has read half as many messages is deleted, ms",
    "An agent's list of its one room, among a 1,000th as many, ms",
    "A search of their decisions for a word that only other talk has, ms",
];
const WRITERS: usize = 5;
const GUESSERS: usize = 20;
const PASSWORD: &str = "a long password";
/// Within one transaction, PostgreSQL slows with each update of the same total.
const ROWS_PER_SEEDING: usize = 500;
const MONTH_MICROS: i64 = 29 * 24 * 3600 * 1_000_000;

struct Bench<'a> {
    server: &'a mut Server,
    options: &'a Options,
    /// Keeps names apart in a database that earlier rounds have used.
    prefix: String,
    names: Cell<u64>,
    token: String,
}

/// A room with its first message.
struct Room {
    id: String,
    first: String,
}

struct Agent {
    id: String,
    token: String,
}

pub async fn run(server: &mut Server, options: &Options) -> Result<Outcome> {
    let prefix = format!("b{:x}", Timestamp::now().unix_micros() / 1000);
    let mut bench = Bench { server, options, prefix, names: Cell::new(0), token: String::new() };
    let owner = bench.owner(Method::POST, "auth/register", bench.credentials("owner")).await?;
    bench.token = text(&owner, "token")?;
    bench.sql([format!("UPDATE accounts SET is_admin = TRUE WHERE id = '{}'", text(&owner, "user_id")?)]).await?;
    let work = bench.room().await?;
    let budget = json!({"budget": {"tokens": 1_000_000_000_000_u64, "period": "total"}});
    bench.owner(Method::PATCH, &format!("rooms/{}", work.id), budget).await?;
    let spender = bench.agent(&work).await?;

    let tenth = options.stored.get().div_ceil(10);
    let mut stages = vec![];
    for (times, added) in [(1, tenth), (10, 9 * tenth)] {
        let thread = bench.room().await?;
        let answerer = bench.agent(&thread).await?;
        let asked = bench.room().await?;
        let waiter = bench.agent(&asked).await?;
        let veteran = bench.agent(&work).await?;
        bench.server.stop().await?;
        bench.seed_turns(&veteran, times * tenth.div_ceil(2), "'INGEST_ONLY', 'stale', NULL").await?;
        bench.seed_calls(&work, &spender, added).await?;
        bench.seed_messages(&thread, times * tenth.div_ceil(20), true).await?;
        bench.seed_questions(&asked, &waiter, times * tenth.div_ceil(200)).await?;
        bench.server.restart(options).await?;
        // A small log has nothing to index.
        if tenth >= 10_000 {
            usage::quiet(&bench.server.processes).await?;
        }

        let mut stage = vec![
            median_ms(async || bench.start_call(&work, &spender).await.map(drop)).await?,
            median_ms(async || bench.owner(Method::GET, "usage", json!({})).await.map(drop)).await?,
        ];
        stage.extend(bench.in_thread(&thread, &answerer).await?);
        stage.push(median_ms(async || bench.edit(&asked, &waiter).await).await?);
        stage.extend(bench.beside_read_marks(&thread, times * WRITERS).await?);
        stage.extend(bench.beside_calls(times * WRITERS).await?);
        stage.push(bench.login_beside_guesses(times * GUESSERS).await?);
        stage.push(bench.post_beside_deletion(&veteran).await?);
        bench.add_decisions(added.div_ceil(1000)).await?;
        stage.extend(bench.among_rooms(&spender).await?);
        stages.push(stage);
    }
    let pair = |(row, name)| [(name, stages[0][row]), ("The same, at 10 ×", stages[1][row])];
    let figures: Vec<_> = (0_usize..).zip(FIGURES).flat_map(pair).collect();
    Ok(Outcome { figures, ..Outcome::default() })
}

/// What is measured.
impl Bench<'_> {
    async fn in_thread(&self, room: &Room, agent: &Agent) -> Result<[f64; 5]> {
        let messages = format!("rooms/{}/messages", room.id);
        let reply = json!({"content": "what about reply 77?", "thread_root_id": room.first});
        let question = self.owner(Method::POST, &messages, reply.clone()).await?;
        let read = async |route: &str, query: Value| {
            let path = format!("rooms/{}/{route}", room.id);
            median_ms(async || self.send(&agent.token, Method::GET, &path, query.clone()).await.map(drop)).await
        };
        Ok([
            median_ms(async || self.owner(Method::POST, &messages, reply.clone()).await.map(drop)).await?,
            read("messages", json!({"thread_root_id": room.first, "limit": 50})).await?,
            read("briefing", json!({"seq": question["seq"], "budget": 4000})).await?,
            read("recall", json!({"q": question["content"]})).await?,
            read("messages", json!({"roots_only": true, "limit": 50})).await?,
        ])
    }

    /// With the request that the SDK's agent makes when it hears of one.
    async fn edit(&self, room: &Room, agent: &Agent) -> Result<()> {
        let message = format!("rooms/{}/messages/{}", room.id, room.first);
        self.owner(Method::PATCH, &message, json!({"content": self.name()})).await?;
        let query = json!({"budget": 0, "queued": 16});
        let memory = self.send(&agent.token, Method::GET, &format!("rooms/{}/memory", room.id), query).await?;
        ensure!(memory["open"][0]["turn"]["seq"] == 2, "the oldest question is not the first");
        Ok(())
    }

    async fn beside_read_marks(&self, room: &Room, writers: usize) -> Result<[f64; 2]> {
        let path = format!("rooms/{}/read", room.id);
        let read = Cell::new(1);
        let mark = async |_| {
            read.set(read.get() + 1);
            self.owner(Method::PUT, &path, json!({"seq": read.get()})).await.map(|_| 1)
        };
        self.post_beside(writers, mark).await
    }

    async fn beside_calls(&self, writers: usize) -> Result<[f64; 2]> {
        let room = self.room().await?;
        let agents = try_join_all((0..writers).map(|_| self.agent(&room))).await?;
        let call = async |writer: usize| {
            let path = format!("calls/{}", self.start_call(&room, &agents[writer]).await?);
            let end = json!({"outcome": "done", "usage": {"input_tokens": 900, "output_tokens": 100}});
            self.send(&agents[writer].token, Method::PUT, &path, end).await.map(|_| 2)
        };
        self.post_beside(writers, call).await
    }

    /// A bystander's wait, and the commits for each of the others' writes.
    async fn post_beside(&self, writers: usize, write: impl AsyncFn(usize) -> Result<usize>) -> Result<[f64; 2]> {
        let path = format!("rooms/{}/messages", self.room().await?.id);
        let post = async || self.owner(Method::POST, &path, json!({"content": "hello"})).await.map(drop);
        let before = self.commits().await?;
        let (mut waits, writes) = self.beside(writers, write, post).await?;
        let commits = (self.commits().await? - before - waits.len() as f64).max(0.0);
        Ok([quantile(&mut waits, 0.5), commits / writes as f64])
    }

    async fn login_beside_guesses(&self, guessers: usize) -> Result<f64> {
        let guess = async |_| {
            let login = self.server.http.post(self.url("auth/login")).json(&self.credentials(&self.name()));
            ensure!(login.send().await?.status() == StatusCode::UNAUTHORIZED, "a guess was not simply wrong");
            Ok(1)
        };
        let login = async || self.owner(Method::POST, "auth/login", self.credentials("owner")).await.map(drop);
        let (mut waits, _) = self.beside(guessers, guess, login).await?;
        Ok(quantile(&mut waits, 0.5))
    }

    async fn post_beside_deletion(&self, agent: &Agent) -> Result<f64> {
        let room = self.room().await?;
        let post = self.server.http.post(self.url(&format!("rooms/{}/messages", room.id))).bearer_auth(&self.token);
        // A reply, because a plain message does not need the database's writer.
        let post = post.json(&json!({"content": "hello", "thread_root_id": room.first}));
        let path = format!("agents/{}", agent.id);
        Ok(longest_ms_beside(self.owner(Method::DELETE, &path, json!({})), post).await?.1)
    }

    async fn among_rooms(&self, agent: &Agent) -> Result<[f64; 2]> {
        Ok([
            median_ms(async || self.send(&agent.token, Method::GET, "rooms", json!({})).await.map(drop)).await?,
            median_ms(async || self.owner(Method::GET, "decisions", json!({"q": "reply"})).await.map(drop)).await?,
        ])
    }

    /// Repeats `own` while `others` callers repeat `load`. Returns the ms of each `own`, and the sum of what `load` gave.
    async fn beside(
        &self,
        others: usize,
        load: impl AsyncFn(usize) -> Result<usize>,
        own: impl AsyncFn() -> Result<()>,
    ) -> Result<(Vec<f64>, usize)> {
        let end = Instant::now() + self.options.seconds / 3;
        let keep_loading = async |caller| {
            let mut sum = load(caller).await?;
            while Instant::now() < end {
                sum += load(caller).await?;
            }
            anyhow::Ok(sum)
        };
        let keep_timing = async {
            let mut waits = vec![];
            while waits.is_empty() || Instant::now() < end {
                tokio::time::sleep(Duration::from_millis(50)).await;
                let start = Instant::now();
                own().await?;
                waits.push(start.elapsed().as_secs_f64() * 1e3);
            }
            anyhow::Ok(waits)
        };
        let (sums, waits) = tokio::try_join!(try_join_all((0..others).map(keep_loading)), keep_timing)?;
        Ok((waits, sums.iter().sum()))
    }
}

/// Through the API.
impl Bench<'_> {
    fn name(&self) -> String {
        self.names.set(self.names.get() + 1);
        format!("{}n{}", self.prefix, self.names.get())
    }

    fn credentials(&self, name: &str) -> Value {
        json!({"email": format!("{}{name}@example.com", self.prefix), "password": PASSWORD})
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/api/v1/{path}", self.server.ports[0])
    }

    /// For `GET`, `fields` are the query.
    async fn send(&self, token: &str, method: Method, path: &str, fields: Value) -> Result<Value> {
        let request = self.server.http.request(method.clone(), self.url(path)).bearer_auth(token);
        let request = if method == Method::GET { request.query(&fields) } else { request.json(&fields) };
        let response = request.send().await?;
        ensure!(response.status().is_success(), "{method} {path}: {}", response.text().await?);
        Ok(if response.status() == StatusCode::NO_CONTENT { Value::Null } else { response.json().await? })
    }

    async fn owner(&self, method: Method, path: &str, fields: Value) -> Result<Value> {
        self.send(&self.token, method, path, fields).await
    }

    async fn room(&self) -> Result<Room> {
        let id = text(&self.owner(Method::POST, "rooms", json!({"name": self.name()})).await?, "id")?;
        let first = self.owner(Method::POST, &format!("rooms/{id}/messages"), json!({"content": "first"})).await?;
        Ok(Room { id, first: text(&first, "id")? })
    }

    async fn agent(&self, room: &Room) -> Result<Agent> {
        let created = self.owner(Method::POST, "agents", json!({"name": self.name(), "rooms": [room.id]})).await?;
        Ok(Agent { id: text(&created, "id")?, token: text(&created, "token")? })
    }

    /// Each in a room of its own.
    async fn add_decisions(&self, count: usize) -> Result<()> {
        let owner = text(&self.owner(Method::GET, "auth/me", json!({})).await?, "display_name")?;
        let gate = json!({"kind": "gate", "task": "How do we migrate?", "voters": [owner], "lead": owner});
        let proposal = json!({"kind": "propose", "text": "Back up the ledger first. ".repeat(80)});
        for _ in 0..count {
            let runs = format!("rooms/{}/runs", self.room().await?.id);
            let run = text(&self.owner(Method::POST, &runs, gate.clone()).await?, "id")?;
            let acts = format!("{runs}/{run}/acts");
            self.owner(Method::POST, &acts, proposal.clone()).await?;
            self.owner(Method::POST, &acts, json!({"kind": "stop"})).await?;
        }
        Ok(())
    }

    async fn start_call(&self, room: &Room, agent: &Agent) -> Result<String> {
        let id = self.name();
        let call = json!({"id": id, "model": "m", "estimated_input_tokens": 1000});
        self.send(&agent.token, Method::POST, &format!("rooms/{}/calls", room.id), call).await?;
        Ok(id)
    }
}

/// Behind the server's back.
impl Bench<'_> {
    async fn sql(&self, statements: impl IntoIterator<Item = String>) -> Result<()> {
        if let Some(url) = &self.options.database_url {
            let mut database = PgConnection::connect(url).await?;
            for statement in statements.into_iter().chain(["ANALYZE".to_owned()]) {
                sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut database).await?;
            }
            return Ok(database.close().await?);
        }
        let options = SqliteConnectOptions::new().filename(self.server.sqlite_file()).pragma("cache_size", "-200000");
        let mut database = options.connect().await?;
        let script = format!("BEGIN IMMEDIATE; {}; COMMIT", Vec::from_iter(statements).join(";"));
        sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut database).await?;
        Ok(database.close().await?)
    }

    /// Runs `insert` over a table `numbers`, whose `n` goes from 1 to `count`.
    async fn seed(&self, count: usize, insert: &str) -> Result<()> {
        let batch = |first: usize| {
            let last = count.min(first + ROWS_PER_SEEDING - 1);
            format!(
                "WITH RECURSIVE numbers (n) AS (SELECT CAST({first} AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < {last})
                 {insert}"
            )
        };
        self.sql((1..=count).step_by(ROWS_PER_SEEDING).map(batch)).await
    }

    /// Of three models, over the last month.
    async fn seed_calls(&self, room: &Room, agent: &Agent, count: usize) -> Result<()> {
        let start = Timestamp::now().unix_micros() - MONTH_MICROS;
        let time = format!("{start} + n * {}", MONTH_MICROS / count as i64);
        let insert = format!(
            "INSERT INTO calls SELECT '{}-' || n, '{}', 'work', '{}', 'spender', NULL, '', 'm' || (n % 3), 'done',
                                      900, 0, 0, 100, FALSE, 0.01, {time}, {time}, NULL, FALSE FROM numbers",
            self.name(),
            room.id,
            agent.id
        );
        self.seed(count, &insert).await
    }

    /// They follow the room's first message, and are by its sender.
    async fn seed_messages(&self, Room { first, .. }: &Room, count: usize, are_replies: bool) -> Result<()> {
        let root = if are_replies { "id" } else { "NULL" };
        let insert = format!(
            "INSERT INTO entries (room_id, seq, id, participant_id, sender_name, root_message_id, created_at, content)
             SELECT room_id, seq + n, id || n, participant_id, sender_name, {root}, created_at + n,
                    'This is reply ' || n || ', which is about as long as a line of chat' FROM numbers, entries
             WHERE id = '{first}'"
        );
        self.seed(count, &insert).await?;
        if are_replies {
            self.sql([format!("INSERT INTO threads VALUES ('{first}', {count}, {count} + 1)")]).await?;
        }
        Ok(())
    }

    async fn seed_questions(&self, room: &Room, agent: &Agent, count: usize) -> Result<()> {
        self.seed_messages(room, count, false).await?;
        self.seed_turns(agent, count, "'RESPOND', 'mentioned', 'queued'").await
    }

    /// `decision` is their policy, rule and state.
    async fn seed_turns(&self, agent: &Agent, count: usize, decision: &str) -> Result<()> {
        let insert = format!(
            "INSERT INTO turns (participant_id, seq, policy, rule, state, updated_at)
             SELECT id, n + 1, {decision}, joined_at FROM numbers, participants
             WHERE account_id = '{}'",
            agent.id
        );
        self.seed(count, &insert).await
    }

    /// A count that rises by one with each commit that wrote something.
    async fn commits(&self) -> Result<f64> {
        if let Some(url) = &self.options.database_url {
            let query = sqlx::query_scalar::<_, i64>("SELECT txid_snapshot_xmax(txid_current_snapshot())");
            return Ok(query.fetch_one(&mut PgConnection::connect(url).await?).await? as f64);
        }
        // `iChange`, in the header of the write-ahead log's index.
        let index = std::fs::read(self.server.sqlite_file().with_extension("db-shm"))?;
        let counter = index.get(8..12).context("the log's index is empty")?;
        Ok(u32::from_ne_bytes(counter.try_into()?).into())
    }
}
