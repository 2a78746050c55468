//! The kept totals, and the ledger's pages, against reading every call.

use super::*;
use pergola_wire::spending::{CallEnd, CallOutcome, Period, Price};
use pergola_wire::{AccountId, CallId, limits};

fn everything() -> Scope {
    Scope { viewer: None, room: None, agent: None, since: Timestamp::default() }
}

fn tokens(call: &Call) -> u64 {
    u64::from(call.usage.input_tokens + call.usage.output_tokens)
}

#[tokio::test]
async fn the_totals_are_what_the_calls_add_up_to() {
    let bench = Bench::new().await;
    let store = &bench.store;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut started: Vec<(CallId, AccountId)> = Vec::new();
    for step in 0..200 {
        let usage = build!(Usage { input_tokens: rng.u32(..99), output_tokens: rng.u32(..99), estimated: rng.bool() });
        let model = rng.choice(["m", "n"]).unwrap().to_owned();
        if step % 50 == 49 {
            // A token costs whole dollars, so that sums are exact in any order.
            let rate = f64::from(step) * 1e6;
            store.set_price(&build!(Price { model: "m".into(), input: rate, output: rate })).await.unwrap();
        } else if started.is_empty() || rng.bool() {
            let room = rng.choice(["r", "s"]).unwrap();
            let agent = AccountId::from(rng.choice(["a", "b"]).unwrap());
            let mut call = build!(Call { id: new_id(), room_name: room.into(), model, usage });
            call.room_id = Some(room.into());
            call.agent_id = Some(agent.clone());
            assert!(store.start_call(&call, Vec::new()).await.unwrap().is_ok());
            started.push((call.id, agent));
        } else {
            // It may be running, interrupted or over.
            let (id, agent) = rng.choice(started.iter().rev().take(6)).unwrap();
            let outcome = rng.choice([CallOutcome::Done, CallOutcome::Failed]).unwrap();
            let end = build!(CallEnd { outcome, usage, model: Some(model) });
            assert!(store.end_call(id, Some(agent), &end).await.unwrap());
        }
    }

    let calls = store.calls(&everything(), None).await.unwrap();
    let rows = store.usage(&everything()).await.unwrap();
    assert_eq!(rows.iter().map(|row| row.calls).sum::<u64>(), started.len() as u64);
    for row in rows {
        let is_in_row = |call: &&Call| {
            call.room_id == row.room_id
                && call.agent_id == row.agent_id
                && call.model == row.model
                && call.started_at.to_string().starts_with(&row.day)
        };
        let own = || calls.iter().filter(is_in_row);
        let unfinished = own().filter(|call| !matches!(call.outcome, CallOutcome::Running | CallOutcome::Done));
        assert_eq!(row.unfinished, unfinished.count() as u64);
        assert_eq!(row.input_tokens + row.output_tokens, own().map(tokens).sum::<u64>());
        assert_eq!(row.estimated_tokens, own().filter(|call| call.usage.estimated).map(tokens).sum::<u64>());
        assert_eq!(row.cost, own().filter_map(|call| call.cost).reduce(|sum, cost| sum + cost));
    }
    for owner in ["r", "s", "a", "b"] {
        let own = || calls.iter().filter(|call| call.room_name == owner || call.agent_id == Some(owner.into()));
        let budget = build!(BudgetUse { budget: build!(Budget { period: Period::Total }) });
        let spent = store.spent(owner, budget).await.unwrap();
        assert_eq!(spent.tokens, own().map(tokens).sum::<u64>());
        assert_eq!(spent.cost, own().filter_map(|call| call.cost).sum::<f64>());
    }
}

#[tokio::test]
async fn a_members_pages_hold_each_call_of_their_rooms_once() {
    let bench = Bench::new().await;
    let rooms = [bench.room("a").await, bench.room("b").await, "foreign".into()];
    let start = async |room: &RoomId| {
        let call = build!(Call { id: new_id(), room_id: Some(room.clone()), agent_id: Some("a".into()) });
        assert!(bench.store.start_call(&call, Vec::new()).await.unwrap().is_ok());
    };
    let count = 2 * limits::PAGE_MESSAGES as usize;
    futures_util::future::join_all([0, 0, 0, 1, 2].iter().cycle().take(count).map(|room| start(&rooms[*room]))).await;

    let scope = Scope { viewer: Some(bench.owner.id.clone()), ..everything() };
    let first = bench.store.calls(&scope, None).await.unwrap();
    let second = bench.store.calls(&scope, first.last().map(|call| &call.id)).await.unwrap();
    assert_eq!(first.len(), limits::PAGE_MESSAGES as usize);
    assert_eq!(first.len() + second.len(), count * 4 / 5);
}
