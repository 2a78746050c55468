//! When a schedule is next due.

use croner::parser::{CronParser, FixedTimeRule, Year};
use pergola_wire::{ErrorCode, Problem, Timestamp, teams::Schedule};

const FIELD_BYTES: usize = 128;

pub fn next_after(Schedule { cron, time_zone, .. }: &Schedule, time: Timestamp) -> Result<Timestamp, Problem> {
    let invalid = |detail: &str| Problem::new(ErrorCode::Invalid, detail);
    let unreadable = |cause: &dyn std::fmt::Display| {
        invalid(&format!(
            "The cron pattern cannot be read ({cause}); write minute, hour, day, month and weekday, such as 0 9 * * MON-FRI"
        ))
    };
    if cron.len() > FIELD_BYTES {
        return Err(unreadable(&"it is too long"));
    }
    let zone = self::time_zone(time_zone)?;
    let parser = CronParser::builder().year(Year::Disallowed).fixed_time_rule(FixedTimeRule::NoWildcard).build();
    let pattern = parser.parse(cron).map_err(|cause| unreadable(&cause))?;
    let now = jiff::Timestamp::from_second(time.unix_seconds()).unwrap_or_default().to_zoned_datetime(zone);
    let next = pattern
        .find_next_occurrence(&now, false)
        .map_err(|_| invalid("That cron pattern is never due; check its day and month"))?;
    Ok(Timestamp::from_unix_micros(next.timestamp().as_microsecond()))
}

pub fn time_zone(name: &str) -> Result<jiff::tz::TimeZone, Problem> {
    let unknown =
        || Problem::new(ErrorCode::Invalid, "There is no such time zone; use an IANA name, such as Asia/Seoul or UTC");
    jiff::tz::TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(unknown)
}

#[test]
fn a_fixed_time_is_due_once_when_the_clocks_change() {
    let next = |cron: &str, after: &str| {
        let schedule = pergola_wire::build!(Schedule { cron: cron.into(), time_zone: "America/New_York".into() });
        next_after(&schedule, serde_json::from_value(after.into()).unwrap())
            .map(|time| time.to_string()[..16].to_owned())
    };
    assert_eq!(next("0 9 * * MON-FRI", "2026-03-06T14:00:00Z").unwrap(), "2026-03-09T13:00");
    assert_eq!(next("30 2 * * *", "2026-03-07T07:30:00Z").unwrap(), "2026-03-08T07:00");
    assert_eq!(next("30 1 * * *", "2026-11-01T05:30:00.2Z").unwrap(), "2026-11-02T06:30");
    assert!(next("0 0 30 2 *", "2026-01-01T00:00:00Z").unwrap_err().detail.contains("never due"));
}
