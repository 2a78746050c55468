//! What a call costs, and when a budget allows no more of them.

use pergola_wire::runs::{Run, RunSpend};
use pergola_wire::spending::{Budget, BudgetUse, Period, Price, Usage};
use pergola_wire::{ErrorCode, Problem, Timestamp};

const DAY_MICROS: i64 = 24 * 3600 * 1_000_000;
/// Far above any real amount, and exact in JSON and in the database.
const LARGEST_AMOUNT: f64 = 1e15;

/// The start of the UTC day that lies `back` days before `now`.
pub fn day_start(now: Timestamp, back: u32) -> Timestamp {
    Timestamp::from_unix_micros((now.unix_micros().div_euclid(DAY_MICROS) - i64::from(back)) * DAY_MICROS)
}

/// From when calls count against a budget.
pub fn period_start(period: Period, now: Timestamp) -> Timestamp {
    match period {
        Period::Day => day_start(now, 0),
        Period::Month => day_start(now, u32::from(now.day_of_month()) - 1),
        Period::Total | _ => Timestamp::default(),
    }
}

pub fn cost(usage: &Usage, price: &Price) -> f64 {
    let fresh = usage.input_tokens.saturating_sub(usage.cache_read_tokens).saturating_sub(usage.cache_write_tokens);
    let parts = [
        (fresh, price.input),
        (usage.cache_read_tokens, price.cache_read.unwrap_or(price.input)),
        (usage.cache_write_tokens, price.cache_write.unwrap_or(price.input)),
        (usage.output_tokens, price.output),
    ];
    parts.iter().map(|(tokens, rate)| f64::from(*tokens) * rate).sum::<f64>() / 1e6
}

/// Refuses a further call once a budget is reached. A call's size is not known beforehand, so the last may pass it.
pub fn admit(spent: &BudgetUse) -> Result<(), Problem> {
    let BudgetUse { name, budget, tokens, cost, .. } = spent;
    let Some(spent_of_limit) = reached(budget, *tokens, *cost) else { return Ok(()) };
    let (whose, admin) = if spent.is_room { ("This room".to_owned(), "room") } else { (name.clone(), "server") };
    let (period, wait) = match budget.period {
        Period::Day => (" a day", ", or wait for midnight UTC"),
        Period::Month => (" a month", ", or wait for next month"),
        Period::Total | _ => ("", ""),
    };
    let detail = format!("{whose} has spent {spent_of_limit}{period}; ask a {admin} admin to raise it{wait}");
    Err(Problem::new(ErrorCode::OverBudget, detail))
}

/// Refuses a call that a budget in dollars could not count.
pub fn admit_price(budget: &Budget, model: &str, price: Option<&Price>) -> Result<(), Problem> {
    let detail = match (budget.cost, price) {
        (None, _) | (_, Some(_)) => return Ok(()),
        _ if model.is_empty() => {
            "the budget is in dollars, and the agent names no model that could have a price; give the budget in tokens"
                .to_owned()
        }
        _ => format!(
            "the budget is in dollars, and the model {model} has no price; ask a server admin to set one under \
             Usage or with client-cli prices set, or give the budget in tokens"
        ),
    };
    Err(Problem::new(ErrorCode::OverBudget, detail))
}

/// Refuses a further call in a run that has used up its steps or its budget.
pub fn admit_to_run(run: &Run, spent: RunSpend) -> Result<(), Problem> {
    let steps = run
        .max_steps
        .filter(|steps| spent.calls + u64::from(run.unmetered_steps) >= u64::from(*steps))
        .map(|steps| format!("it took all its {steps} steps"));
    let budget =
        run.budget.and_then(|budget| reached(&budget, spent.tokens, spent.cost)).map(|sum| format!("it spent {sum}"));
    steps.or(budget).map_or(Ok(()), |why| Err(Problem::new(ErrorCode::OverBudget, why)))
}

fn reached(budget: &Budget, tokens: u64, cost: f64) -> Option<String> {
    let (used, limit) = match (budget.tokens, budget.cost) {
        (Some(limit), _) if tokens >= limit => (grouped(tokens), format!("{} tokens", grouped(limit))),
        (_, Some(limit)) if cost >= limit => (dollars(cost), dollars(limit)),
        _ => return None,
    };
    Some(format!("{used} of its budget of {limit}"))
}

pub fn check_budget(budget: &Budget) -> Result<(), Problem> {
    if budget.period == Period::Unknown {
        return Err(Problem::new(ErrorCode::Invalid, "No such period; use day, month or total"));
    }
    if budget.tokens == Some(0) || budget.cost == Some(0.0) {
        let detail = "A budget of 0 would allow no call at all; give more, or leave it out for no limit";
        return Err(Problem::new(ErrorCode::Invalid, detail));
    }
    check_amounts([budget.cost, budget.tokens.map(|tokens| tokens as f64)])
}

pub fn check_price(price: &Price) -> Result<(), Problem> {
    check_amounts([Some(price.input), Some(price.output), price.cache_read, price.cache_write])
}

fn check_amounts(amounts: impl IntoIterator<Item = Option<f64>>) -> Result<(), Problem> {
    if amounts.into_iter().flatten().all(|amount| (0.0..=LARGEST_AMOUNT).contains(&amount)) {
        return Ok(());
    }
    Err(Problem::new(ErrorCode::Invalid, "An amount is negative or too large; give a number from 0 to 10^15"))
}

/// `1,200`
pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// To the cent, or for less than a dollar to a hundredth of one.
pub fn dollars(amount: f64) -> String {
    format!("${amount:.*}", if amount < 1.0 { 4 } else { 2 })
}
