//! Decides what a batch of writes stores: authorises, drops repeats, routes, and gives each entry its `seq`.
//!
//! Each file here holds the steps for one kind of write, as functions on a [`Batch`]. Planning moves the state ahead
//! of the store, so if the commit fails the server throws that state away and reloads.

mod amend;
mod automation;
mod batch;
mod chain;
mod decisions;
mod erase;
mod errands;
mod floor;
mod post;
mod reviews;
mod run_posts;
mod runs;
mod tasks;
mod turns;
mod waits;

use super::{Action, Effect, Facts, Outcome, State, Write};
use crate::access::{self, Permission};
use batch::Batch;
use pergola_wire::{ErrorCode, Participant, Problem, Timestamp};
use post::Source;

pub struct Plan {
    pub effects: Vec<Effect>,
    /// One for each write, in order.
    pub outcomes: Vec<Result<Outcome, Problem>>,
}

/// With no writes, it does what has become due by `now`. `new_id` names each new entry and run.
pub fn plan<'w>(
    state: &mut State,
    writes: impl IntoIterator<Item = &'w Write>,
    facts: Facts,
    now: Timestamp,
    new_id: &mut dyn FnMut() -> String,
) -> Plan {
    let mut batch = Batch::begin(state, facts, now, new_id);
    // Time and departures come first, so that no vote counts after either.
    runs::catch_up(&mut batch);
    errands::read_letters(&mut batch);
    automation::post_schedules(&mut batch);
    let outcomes = writes.into_iter().map(|write| apply(&mut batch, write)).collect();
    runs::enforce_cap(&mut batch);
    errands::settle(&mut batch);
    floor::pass_over(&mut batch);
    waits::settle(&mut batch);
    Plan { effects: batch.end(), outcomes }
}

fn apply(batch: &mut Batch<'_>, write: &Write) -> Result<Outcome, Problem> {
    let member = authorise(batch.state, write)?;
    if let Some(first) = write.action.client_id().and_then(|client_id| batch.sent(&member.id, client_id)) {
        return Ok(Outcome::Repeated(first.clone()));
    }
    let outcome = carry_out(batch, &member, &write.action)?;
    if let Outcome::Posted(message) = &outcome {
        reviews::follow(batch, message);
    }
    Ok(outcome)
}

/// The member that made the write, if its token and its role allow it.
fn authorise(state: &State, write: &Write) -> Result<Participant, Problem> {
    if state.roster.token_version(&write.by).is_some_and(|current| current > write.token_version) {
        return Err(Problem::new(ErrorCode::Unauthenticated, "Invalid or expired token"));
    }
    let member = match &write.action {
        Action::Hook(name, _) => Some(automation::webhook(&write.by, name)),
        Action::Post(_)
        | Action::Excuse(..)
        | Action::Preview(_)
        | Action::Report(_)
        | Action::Amend { .. }
        | Action::Continue
        | Action::Stop(_)
        | Action::Retry(_)
        | Action::Approve(_)
        | Action::Run(_)
        | Action::Sign(..)
        | Action::Task(..)
        | Action::DeleteTask(_)
        | Action::CarryOut { .. } => state.roster.member(&write.by).cloned(),
    };
    let only_reports = matches!(write.action, Action::Report(_) | Action::Sign(..));
    let needs = if only_reports { Permission::Read } else { Permission::Post };
    access::check(member.as_ref().map(|member| member.role), false, needs)?;
    Ok(member.unwrap_or_default())
}

fn carry_out(batch: &mut Batch<'_>, by: &Participant, action: &Action) -> Result<Outcome, Problem> {
    let forbidden = |detail| Err(Problem::new(ErrorCode::Forbidden, detail));
    match action {
        Action::Post(outgoing) => post::post(batch, by, outgoing, Source::Member),
        Action::Excuse(seq, outgoing) => post::post(batch, by, outgoing, Source::Excuse(*seq)),
        Action::Preview(outgoing) => post::preview(batch, by, outgoing),
        Action::Hook(_, outgoing) => automation::post_from_webhook(batch, by, outgoing),
        Action::Amend { message, amendment, is_server_admin } => {
            amend::amend(batch, by, message, amendment, *is_server_admin)
        }
        Action::Run(action) => reviews::act(batch, by, action),
        Action::Task(number, patch) => tasks::change(batch, by, *number, patch),
        Action::DeleteTask(number) => tasks::delete(batch, by, *number),
        Action::Sign(seq, sign) => {
            batch.hear(&by.id, *seq, *sign);
            Ok(Outcome::Unchanged)
        }
        Action::Report(report) if by.is_agent() => Ok(turns::report(batch, by, report)),
        Action::Report(_) => forbidden("Only agents report turns"),
        _ if by.is_agent() => forbidden("Only a person can stop, retry, continue, approve or carry out"),
        Action::CarryOut { decision, agent } => decisions::hand_over(batch, by, decision, agent),
        Action::Continue => chain::resume(batch, by),
        Action::Stop(filter) => turns::stop(batch, by, filter),
        Action::Retry(filter) => turns::retry(batch, by, filter),
        Action::Approve(answer) => turns::approve(batch, by, answer),
    }
}
