//! Gates, phases and team sessions.

mod agents;
mod holes;
mod mirror;
mod rules;
mod session;
#[cfg(unix)]
mod wizard;

use pergola_sdk::Start;
use pergola_sdk::wire::runs::{Act, Run, RunEvent, RunMark};
use pergola_sdk::wire::{ErrorCode, Message};
use pergola_tests::{Actor, TestApp};
use serde_json::{Value, json};

/// A run of the agents `a`, `b` and `c`, whose every act the test makes.
struct Table {
    app: TestApp,
    agents: [Actor; 3],
    run: Run,
}

impl Table {
    async fn start(new: Value) -> Self {
        Self::start_in(TestApp::start().await, new).await
    }

    async fn start_in(app: TestApp, new: Value) -> Self {
        let agents = [app.agent("a").await, app.agent("b").await, app.agent("c").await];
        Self { run: start_run(&app, new).await, app, agents }
    }

    fn agent(&self, name: char) -> &Actor {
        &self.agents[name as usize - 'a' as usize]
    }

    async fn act_as(&self, actor: &Actor, act: Value) -> Result<RunMark, ErrorCode> {
        let stored = actor.api.act("r1", &self.run.id, &serde_json::from_value::<Act>(act).unwrap()).await;
        stored
            .map(|stored| stored.unwrap_or_default().metadata.run().unwrap_or_default())
            .map_err(|error| error.code().unwrap())
    }

    async fn act(&self, name: char, act: Value) -> Result<RunMark, ErrorCode> {
        self.act_as(self.agent(name), act).await
    }

    /// Writes as someone who has read everything.
    async fn say(&self, name: char, text: &str) -> Result<RunMark, ErrorCode> {
        self.act(name, json!({"text": text, "seen_seq": self.log().await.last().unwrap().seq})).await
    }

    async fn all_say(&self, names: &str, text: &str) {
        for name in names.chars() {
            self.say(name, text).await.unwrap();
        }
    }

    async fn state(&self) -> Run {
        self.app.owner.run("r1", &self.run.id).await.unwrap()
    }

    async fn votes(&self) -> Vec<Option<bool>> {
        self.state().await.members.iter().map(|member| member.approves).collect()
    }

    async fn log(&self) -> Vec<Message> {
        self.app.owner.run_log("r1", &self.run.id, Default::default()).await.unwrap().messages
    }

    async fn notices(&self, event: RunEvent) -> Vec<String> {
        self.log()
            .await
            .into_iter()
            .filter(|message| message.metadata.run().unwrap().event == Some(event))
            .map(|message| message.content)
            .collect()
    }
}

async fn start_run(app: &TestApp, mut new: Value) -> Run {
    new["task"] = "Decide.".into();
    app.owner.start_run("r1", &serde_json::from_value(new).unwrap()).await.unwrap()
}

async fn end_of(app: &TestApp, run: &Run) -> Run {
    let mut chat = app.boss().join_from("r1", Start::After(run.task_seq)).await;
    chat.message("the run's end", |message| message.metadata.run().is_some_and(|mark| mark.outcome.is_some())).await;
    app.owner.run("r1", &run.id).await.unwrap()
}
