//! How many messages get through, and how soon.

use super::BODY_BYTES;
use crate::crowd::{Crowd, Pace, Until};
use crate::ledger::{Faults, Ledger};
use crate::usage::{self, Usage};
use crate::{report::Outcome, server::Server, site::Site};
use anyhow::Result;
use std::time::{Duration, Instant};

/// Not measured: a server's first messages meet cold code, and the news of who has joined.
const WARM_UP: Duration = Duration::from_secs(1);
const LATENCIES: [&str; 2] = ["p50 ms", "p99 ms"];

/// Rooms whose members are all there, and speak as Pergola's own clients do.
async fn full_rooms(server: &Server, rooms: usize, members: usize) -> Result<Crowd> {
    let mut site = Site::new(server, rooms, members).await?;
    site.protocol = pergola_wire::PERGOLA_V1;
    Crowd::gather(&site, 0..rooms, members, BODY_BYTES).await
}

pub async fn fanout(server: &Server, members: usize, time: Duration) -> Result<Outcome> {
    let crowd = full_rooms(server, 1, members).await?;
    let (seconds, cpu_seconds) = saturate(server, &crowd, 4, 8, time).await?;
    let deliveries = crowd.sum(|ledger| ledger.latencies_ms.len()) as f64;
    let mut figures =
        vec![("Deliveries/s", deliveries / seconds), ("CPU µs per delivery", cpu_seconds * 1e6 / deliveries)];
    figures.extend(LATENCIES.into_iter().zip(crowd.latency_ms()));
    Ok(Outcome { figures, faults: crowd.disperse(Faults::new()).await })
}

pub async fn rooms(server: &Server, time: Duration) -> Result<Outcome> {
    let crowd = full_rooms(server, 100, 5).await?;
    let (seconds, cpu_seconds) = saturate(server, &crowd, 1, 2, time).await?;
    let messages = crowd.sum(Ledger::sent) as f64;
    let mut figures = vec![("Messages/s", messages / seconds), ("CPU µs per message", cpu_seconds * 1e6 / messages)];
    figures.extend(LATENCIES.into_iter().zip(crowd.latency_ms()));
    Ok(Outcome { figures, faults: crowd.disperse(Faults::new()).await })
}

/// Returns the seconds that it took, and those of the server's CPU.
async fn saturate(server: &Server, crowd: &Crowd, senders: usize, window: usize, time: Duration) -> Result<(f64, f64)> {
    let before = Usage::of(&server.processes)?;
    let elapsed = crowd.send(senders, Pace::Window(window), Until::Elapsed(time)).await;
    Ok((elapsed.max(time).as_secs_f64(), Usage::of(&server.processes)?.cpu_seconds - before.cpu_seconds))
}

pub async fn latency(server: &Server, time: Duration) -> Result<Outcome> {
    let crowd = full_rooms(server, 1, 100).await?;
    let figures = LATENCIES.into_iter().zip(converse(&crowd, 20, time).await).collect();
    Ok(Outcome { figures, faults: crowd.disperse(Faults::new()).await })
}

/// One sender at a steady rate. Returns the median and the 99th percentile of the latency.
pub async fn converse(crowd: &Crowd, rate: u32, time: Duration) -> [f64; 2] {
    crowd.send(1, Pace::Rate(rate), Until::Elapsed(WARM_UP)).await;
    crowd.forget_latencies();
    crowd.send(1, Pace::Rate(rate), Until::Elapsed(time)).await;
    crowd.latency_ms()
}

pub async fn slow(server: &Server, time: Duration) -> Result<Outcome> {
    let site = Site::new(server, 3, 6).await?;
    let mut faults = Faults::new();
    let mut measured = vec![];
    // The first room only warms the server up, so that the other two meet it in the same state.
    for (room, has_stalled_member) in [false, false, true].into_iter().enumerate() {
        let crowd = Crowd::gather(&site, room..room + 1, 5, 32_000).await?;
        let _stalled = if has_stalled_member { Some(site.connect(room, 5, "").await?) } else { None };
        let time = if room == 0 { WARM_UP } else { time };
        measured.push(usage::growth(&server.processes, async { Ok(converse(&crowd, 100, time).await) }).await?);
        faults = crowd.disperse(faults).await;
    }
    let ([p50_without, without], _) = measured[1];
    let ([p50_with, with], growth) = measured[2];
    let figures = vec![
        ("p50 ms without", p50_without),
        ("p50 ms with", p50_with),
        ("p99 ms without", without),
        ("p99 ms with", with),
        ("Most MiB added with", growth),
    ];
    Ok(Outcome { figures, faults })
}

pub async fn replay(server: &Server, missed: usize) -> Result<Outcome> {
    let site = Site::new(server, 1, 2).await?;
    let mut crowd = Crowd::gather(&site, 0..1, 1, BODY_BYTES).await?;
    crowd.send(1, Pace::Window(256), Until::Sent(missed)).await;
    let catch_up = async {
        let start = Instant::now();
        crowd.seat(site.connect(0, 1, "since_seq=0").await?);
        Ok(crowd.settle().await - start)
    };
    let (elapsed, growth) = usage::growth(&server.processes, catch_up).await?;
    let figures = vec![("Messages/s", missed as f64 / elapsed.as_secs_f64()), ("Most MiB added", growth)];
    Ok(Outcome { figures, faults: crowd.disperse(Faults::new()).await })
}
