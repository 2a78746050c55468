//! A running server, and the people and agents that use it.

use crate::{Chat, Database, Model, Output, Postgres, Process, Proxy, Socket, http_client, process};
use pergola_sdk::local::Home;
use pergola_sdk::wire::rest::{AgentPatch, NewAgent, NewInvite, NewRoom, Registration, RoomPatch, Secret};
use pergola_sdk::wire::{build, spending::Call};
use pergola_sdk::{Api, ChatClient, ClientBuilder, Start};
use serde_json::Value;
use std::path::Path;
use tempfile::TempDir;
use tokio::process::Command;

/// The `pergola` binary on a fresh folder, with a room `r1` that belongs to its owner, `boss`.
pub struct TestApp {
    pub server: Process,
    /// Keeps one address while the server restarts on other ports.
    pub front: Proxy,
    pub owner: Api,
    pub database: Database,
    flags: Vec<String>,
    home: TempDir,
}

pub struct Node {
    pub server: Process,
    pub url: String,
    _home: TempDir,
}

/// A person or an agent, by its token.
#[derive(Clone)]
pub struct Actor {
    pub id: String,
    pub token: Secret,
    pub api: Api,
    pub url: String,
}

impl TestApp {
    pub const PASSWORD: &str = "correct horse";

    pub async fn start() -> Self {
        Self::with_flags(&["--send-rate", "0"]).await
    }

    pub async fn with_flags(flags: &[&str]) -> Self {
        let home = TempDir::new().unwrap();
        let database = Database::usual(home.path()).await;
        Self::launch(home, database, flags).await
    }

    /// On this PostgreSQL server or, with `None`, on SQLite, whatever the other tests run on.
    pub async fn on(postgres: Option<&Postgres>, flags: &[&str]) -> Self {
        let home = TempDir::new().unwrap();
        let database = match postgres {
            Some(postgres) => Database::on(&postgres.url).await,
            None => Database::in_home(home.path()),
        };
        Self::launch(home, database, flags).await
    }

    async fn launch(home: TempDir, database: Database, flags: &[&str]) -> Self {
        let flags: Vec<_> = flags.iter().map(ToString::to_string).collect();
        let (server, url) = launch(home.path(), &database, &flags).await;
        let owner = Api::local(Home::at(home.path())).unwrap();
        let app = Self { server, front: Proxy::to(&url).await, owner, database, flags, home };
        app.create_room("r1").await;
        app
    }

    /// Starts the server again on the same data, after it was stopped or killed.
    pub async fn start_again(&mut self) {
        let (server, url) = launch(self.home.path(), &self.database, &self.flags).await;
        self.server = server;
        self.front.retarget(&url);
    }

    /// For the next start.
    pub fn add_flags(&mut self, flags: &[&str]) {
        self.flags.extend(flags.iter().map(ToString::to_string));
    }

    /// SIGKILL, and a new start.
    pub async fn crash_and_restart(&mut self) {
        self.server.kill().await;
        self.start_again().await;
    }

    pub fn url(&self) -> String {
        self.front.url()
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// One more server on the same PostgreSQL database.
    pub async fn add_node(&self) -> Node {
        let home = TempDir::new().unwrap();
        let (server, url) = launch(home.path(), &self.database, &self.flags).await;
        Node { server, url, _home: home }
    }

    pub async fn create_room(&self, name: &str) {
        self.owner.create_room(&build!(NewRoom { name: name.to_owned() })).await.unwrap();
    }

    /// Changes `r1`.
    pub async fn set(&self, patch: Value) {
        self.owner.update_room("r1", &serde_json::from_value::<RoomPatch>(patch).unwrap()).await.unwrap();
    }

    pub async fn opt_out(&self, agent: &str, flag: bool) {
        self.owner.update_agent(agent, &build!(AgentPatch { context_window_opt_out: Some(flag) })).await.unwrap();
    }

    /// A new person in `r1`.
    pub async fn person(&self, name: &str) -> Actor {
        self.person_in(name, &["r1"]).await
    }

    pub async fn person_in(&self, name: &str, rooms: &[&str]) -> Actor {
        let invite = build!(NewInvite { rooms: rooms.iter().map(ToString::to_string).collect() });
        let link = self.owner.create_invite(&invite).await.unwrap().url.unwrap();
        let form = build!(Registration {
            email: format!("{name}@example.com"),
            password: Self::PASSWORD.into(),
            code: Some(link.expose().split_once("#invite=").unwrap().1.into()),
        });
        let signed_in = Api::new(&self.url()).unwrap().register(&form).await.unwrap();
        self.actor(signed_in.user_id.as_str(), signed_in.token)
    }

    /// A new agent in `r1`, which nothing runs yet.
    pub async fn agent(&self, name: &str) -> Actor {
        let new = build!(NewAgent { name: name.to_owned(), rooms: vec!["r1".to_owned()] });
        let agent = self.owner.create_agent(&new).await.unwrap();
        self.actor(agent.id.as_str(), agent.token.unwrap())
    }

    /// The owner, by the credential that the server left.
    pub fn boss(&self) -> Actor {
        let note: Value = serde_json::from_slice(&std::fs::read(self.home().join("server.json")).unwrap()).unwrap();
        self.actor("", note["credential"].as_str().unwrap().into())
    }

    pub fn actor(&self, id: &str, token: Secret) -> Actor {
        Actor {
            id: id.to_owned(),
            api: Api::new(&self.url()).unwrap().with_token(token.clone()),
            token,
            url: self.url(),
        }
    }

    /// One of the project's programs, on the server's computer.
    pub fn command(&self, name: &str) -> Command {
        command(name, self.home(), &self.database)
    }

    /// Starts `agent-cli` in `r1` and waits until it listens.
    pub async fn run_agent(&self, name: &str, model: &Model, flags: &[&str]) -> Process {
        let mut command = self.command("agent-cli");
        command
            .args(["--engine", "openai", "--room", "r1", "--name", name])
            .args(flags)
            .env("OPENAI_BASE_URL", model.url());
        let mut agent = Process::spawn(&mut command);
        agent.printed("is listening in r1").await;
        agent
    }

    /// Writes a file in the Pergola folder, which is also where the programs run.
    pub fn write(&self, name: &str, content: impl ToString) {
        let path = self.home().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content.to_string()).unwrap();
    }

    /// Starts `agent-cli` as `bot` in `r1` with this profile, and waits until it listens.
    pub async fn run_profile(&self, profile: Value) -> Process {
        self.write("bot.yaml", profile);
        let mut agent =
            Process::spawn(self.command("agent-cli").args("--profile bot.yaml --name bot --room r1 --demo".split(' ')));
        agent.printed("is listening in r1").await;
        agent
    }

    /// The ledger, oldest first.
    pub async fn calls(&self) -> Vec<Call> {
        self.owner.calls(&Default::default()).await.unwrap().into_iter().rev().collect()
    }

    /// Runs `client-cli` with these space-separated arguments on this input.
    pub async fn client_cli(&self, arguments: &str, input: impl AsRef<[u8]>) -> Output {
        Process::run(self.command("client-cli").args(arguments.split(' ')), input).await
    }

    /// All of `r1`'s log, as `name: text`.
    pub async fn transcript(&self) -> Vec<String> {
        let mut chat = self.boss().join_from("r1", Start::After(Default::default())).await;
        chat.catch_up().await.iter().map(|message| format!("{}: {}", message.sender_name, message.content)).collect()
    }
}

fn command(name: &str, home: &Path, database: &Database) -> Command {
    let mut command = process::command(name, home);
    command.envs(database.url().map(|url| ("PERGOLA_DATABASE_URL", url)));
    command
}

async fn launch(home: &Path, database: &Database, flags: &[String]) -> (Process, String) {
    let mut server = Process::spawn(command("pergola", home, database).args(["--listen", "127.0.0.1:0"]).args(flags));
    let url = server.printed("Pergola is running at ").await.split(' ').next().unwrap().to_owned();
    (server, url)
}

impl Actor {
    /// The same actor, by way of a proxy.
    pub fn through(&self, proxy: &Proxy) -> Self {
        Self { url: proxy.url(), ..self.clone() }
    }

    /// The same actor, on another node.
    pub fn at(&self, url: &str) -> Self {
        Self { url: url.to_owned(), api: Api::new(url).unwrap().with_token(self.token.clone()), ..self.clone() }
    }

    pub fn builder(&self) -> ClientBuilder {
        ChatClient::builder().server(&self.url).token(self.token.clone())
    }

    /// Joins `r1` with the SDK.
    pub async fn join(&self) -> Chat {
        self.join_from("r1", Start::Live).await
    }

    pub async fn join_from(&self, room: &str, start: Start) -> Chat {
        Chat::join(self.builder(), room, start).await
    }

    /// A bare `anygarden.v1` socket in `r1`, past its welcome.
    pub async fn socket(&self, query: &str) -> Socket {
        Socket::open(&self.url, &format!("r1?{query}"), &format!("anygarden.v1, bearer.{}", self.token.expose()))
            .await
            .unwrap()
    }

    /// A bare request such as `POST /rooms`, under `/api/v1`. `Value::Null` sends no body.
    pub async fn http(&self, route: &str, body: Value) -> (u16, Value) {
        let (method, path) = route.split_once(' ').unwrap();
        let response = self.request(method, path, body).await;
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    /// For a response that is not JSON.
    pub async fn get(&self, path: &str) -> reqwest::Response {
        self.request("GET", path, Value::Null).await
    }

    pub async fn request(&self, method: &str, path: &str, body: Value) -> reqwest::Response {
        let mut request = http_client().request(method.parse().unwrap(), format!("{}/api/v1{path}", self.url));
        if !self.token.expose().is_empty() {
            request = request.bearer_auth(self.token.expose());
        }
        if body.is_null() { request } else { request.json(&body) }.send().await.unwrap()
    }
}
