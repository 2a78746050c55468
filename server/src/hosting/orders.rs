//! What a machine's process is to run.
//!
//! An agent never runs twice, because a process *holds* each agent that it is given. Another gets it only when the
//! holder has reported it stopped, or has been silent for longer than its lease, after which it stops its agents by itself.

use crate::app::App;
use pergola_rooms::tabs::News;
use pergola_store::digest;
use pergola_store::{AccountRecord, Hold, MachineRecord, Placed, Result};
use pergola_wire::machines::{AgentOrder, AgentReport, Orders, SERVER};
use pergola_wire::{AccountId, Timestamp, build};
use std::time::Duration;

/// A process that asks for orders.
pub struct Holder {
    machine: String,
    id: String,
    /// Only this person's agents run there. `None` for the server, which runs anyone's.
    owner: Option<AccountId>,
    /// `None` for the server, whose nodes have leases of their own.
    lease: Option<Duration>,
}

impl Holder {
    pub fn server() -> Self {
        Self { machine: SERVER.to_owned(), id: SERVER.to_owned(), owner: None, lease: None }
    }

    pub fn on(machine: &MachineRecord, process: &str, lease: Duration) -> Self {
        let id = format!("{}/{process}", machine.id);
        Self { machine: machine.id.to_string(), id, owner: Some(machine.owner_id.clone()), lease: Some(lease) }
    }

    pub async fn placed(&self, app: &App) -> Result<Vec<Placed>> {
        app.store.placed(&self.machine, &self.id).await
    }

    /// Records the process's `reports` on the agents that are `placed` with it, and returns its orders.
    pub async fn orders(&self, app: &App, placed: &[Placed], reports: &[AgentReport]) -> Result<Orders> {
        let report_on = |agent: &AccountRecord| reports.iter().find(|report| report.agent_id == agent.id);
        let mut due = Vec::new();
        let mut holds = Vec::new();
        for placed in placed {
            let report = report_on(&placed.agent);
            if self.is_due(placed) {
                let hold = self.new_hold(report);
                if placed.hold().as_ref() != Some(&hold) {
                    holds.push((placed.agent.id.clone(), hold));
                }
                due.push(&placed.agent);
            } else if report.is_none() {
                self.release(app, placed).await?;
            }
        }
        let lost = app.store.take_holds(&self.machine, &holds).await?;
        due.retain(|agent| !lost.contains(&agent.id));
        let order = |agent: &&AccountRecord| {
            build!(AgentOrder {
                agent_id: agent.id.clone(),
                name: agent.name.clone(),
                revision: revision(agent),
                hosting: agent.hosting().unwrap_or_default(),
                // It is never stored, and is void once the agent is moved or restarted.
                token: app.auth.sessions.issue(agent).0,
            })
        };
        Ok(build!(Orders {
            version: version(due.iter().copied()),
            lease_seconds: self.lease.map(|lease| lease.as_secs() as u32),
            agents: due.iter().map(order).collect(),
        }))
    }

    /// That of the orders which the process would get now.
    pub async fn version(&self, app: &App) -> Result<String> {
        let placed = self.placed(app).await?;
        Ok(version(placed.iter().filter(|placed| self.is_due(placed)).map(|placed| &placed.agent)))
    }

    /// Lets other processes have the agent, if this one holds it.
    pub async fn release(&self, app: &App, placed: &Placed) -> Result<()> {
        if placed.hold().is_some_and(|hold| hold.holder == self.id) {
            app.store.release_hold(&placed.agent.id, &self.id).await?;
            app.rooms.announce(News::Account(placed.agent.id.clone()));
        }
        Ok(())
    }

    fn is_due(&self, placed: &Placed) -> bool {
        let agent = &placed.agent;
        agent.active
            && placed.has_room
            && agent.hosting().is_some_and(|hosting| hosting.running && hosting.machine_id() == self.machine)
            && (self.owner.is_none() || self.owner == agent.owner())
            && placed.hold().is_none_or(|hold| hold.holder == self.id)
    }

    fn new_hold(&self, report: Option<&AgentReport>) -> Hold {
        // A quarter longer than the lease, for the agent to stop in and for clocks that differ.
        let until = |lease: Duration| Timestamp::now().unix_micros() + (lease + lease / 4).as_micros() as i64;
        Hold {
            holder: self.id.clone(),
            until: self.lease.map_or(i64::MAX, until),
            problem: report.and_then(|report| report.problem.clone()),
            has_given_up: report.is_some_and(|report| report.has_given_up),
        }
    }
}

/// Why an agent that should be running is not, or what it runs without, and whether its machine has given up on it.
pub async fn trouble(app: &App, agent: &AccountRecord) -> Result<(Option<String>, bool)> {
    let Some(hosting) = agent.hosting().filter(|hosting| hosting.running && agent.active) else {
        return Ok((None, false));
    };
    let hold = app.store.hold(&agent.id).await?;
    let mut holder = SERVER.to_owned();
    if let Some(id) = &hosting.machine {
        let machines = app.store.machines(Some(&agent.owner().unwrap_or_default())).await?;
        let Some(machine) = machines.iter().find(|machine| machine.id == *id) else {
            return Ok((Some("Its machine was removed, or is not its owner's; choose another".to_owned()), false));
        };
        if !machine.is_online() {
            return Ok((Some(format!("{} is not connected; run `agent-cli host` there", machine.name)), false));
        }
        holder = Holder::on(machine, machine.process.as_deref().unwrap_or_default(), app.machine_lease).id;
    }
    Ok(match hold {
        Some(hold) if hold.holder == holder => (hold.problem, hold.has_given_up),
        Some(_) => (Some("It starts once it has surely stopped where it ran before".to_owned()), false),
        None => (None, false),
    })
}

fn revision(agent: &AccountRecord) -> String {
    digest(&serde_json::json!([agent.id, agent.token_version, agent.hosting()]).to_string())
}

fn version<'a>(agents: impl Iterator<Item = &'a AccountRecord>) -> String {
    digest(&String::from_iter(agents.map(revision)))
}
