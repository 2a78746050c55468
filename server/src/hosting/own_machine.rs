//! The server as the first machine. Its nodes share its agents out among themselves.

use super::orders::Holder;
use crate::app::App;
use pergola_sdk::machine::{self, Machine};
use pergola_sdk::{ChatClient, Engine, Error, async_trait};
use pergola_store::digest;
use pergola_store::{self as store, ProviderRecord};
use pergola_wire::machines::{AgentOrder, AgentReport, Orders};
use pergola_wire::rest::{Hosting, ModelChoice};
use std::{convert::Infallible, sync::Arc};
use tokio::sync::{Mutex, watch};

struct OwnMachine {
    app: App,
    directory: Mutex<watch::Receiver<()>>,
}

/// Runs this node's agents until it is dropped.
pub async fn supervise(app: &App) -> Infallible {
    let own = OwnMachine { app: app.clone(), directory: Mutex::new(app.rooms.directory()) };
    let refusal = machine::supervise(Arc::new(own)).await;
    unreachable!("the server refuses its own machine nothing: {refusal}")
}

#[async_trait]
impl Machine for OwnMachine {
    async fn report(&self, agents: Vec<AgentReport>) -> Result<Orders, Error> {
        self.orders(&agents)
            .await
            .map_err(|error| Error::Unreachable(format!("cannot read which agents to run: {error}")))
    }

    async fn outdated(&self, _: &Orders) {
        self.directory.lock().await.changed().await.ok();
    }

    async fn run(&self, order: &AgentOrder, started: &(dyn Fn(Option<String>) + Sync)) -> Result<(), Error> {
        let providers = &self.app.providers;
        let provider = providers.find(&order.hosting.provider).await.map_err(|error| Error::Refused(error.into()))?;
        let mut agent = provider.agent(&order.agent_id, &order.hosting, &providers.home).await?;
        let mut lack = None;
        if let Some(choice) = &order.hosting.fallback {
            match self.fallback(choice).await {
                Ok(fallback) => agent = agent.fallback(fallback),
                Err(problem) => lack = Some(format!("It runs without its fallback: {problem}")),
            }
        }
        let client = ChatClient::with_api(self.app.pipes.api()?.with_token(order.token.clone())).await?;
        started(lack);
        agent.run(client, [""; 0]).await
    }
}

impl OwnMachine {
    async fn orders(&self, reports: &[AgentReport]) -> store::Result<Orders> {
        let app = &self.app;
        let holder = Holder::server();
        let mut placed = holder.placed(app).await?;
        let own = app.store.claim_agents(placed.iter().map(|placed| placed.agent.id.clone()).collect()).await?;
        placed.retain(|placed| own.contains(&placed.agent.id));
        let mut orders = holder.orders(app, &placed, reports).await?;
        let providers = app.providers.records().await?;
        for order in &mut orders.agents {
            order.revision += &digest(&format!("{:?}", used_by(&order.hosting, &providers)));
        }
        Ok(orders)
    }

    async fn fallback(&self, choice: &ModelChoice) -> anyhow::Result<Box<dyn Engine>> {
        let providers = &self.app.providers;
        let provider = providers.find(&choice.provider).await.map_err(|error| anyhow::anyhow!("{error}"))?;
        anyhow::ensure!(provider.is_api(), "{} is not a model's API; choose another", choice.provider);
        Ok(provider.engine(Some(&choice.model), &providers.home)?)
    }
}

/// A change to one of these starts the agent again.
fn used_by<'a>(hosting: &Hosting, providers: &'a [ProviderRecord]) -> Vec<&'a ProviderRecord> {
    let fallback = hosting.fallback.as_ref().map(|fallback| &fallback.provider);
    providers.iter().filter(|record| record.id == hosting.provider || Some(&record.id) == fallback).collect()
}
