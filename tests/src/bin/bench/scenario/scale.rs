//! Whether anything slows down as the data grows, or grows as time passes.

use super::{BODY_BYTES, agents::ask};
use crate::crowd::{Crowd, Pace, Until};
use crate::report::{Outcome, quantile};
use crate::{Options, ledger::Faults, server::Server, site::Site, swarm::Swarm, usage, usage::Usage};
use anyhow::{Context, Result};
use reqwest::{Method, Request, RequestBuilder};
use serde_json::json;
use std::time::{Duration, Instant};
use tokio::sync::oneshot;

const MESSAGES_PER_ROOM: usize = 500;
const FIGURES: [[&str; 2]; 5] = [
    ["Join with the last 50 messages, ms", "The same, at 10 ×"],
    ["The newest page, ms", "The same, at 10 ×"],
    ["The oldest page, ms", "The same, at 10 ×"],
    ["Restart to healthy, ms", "The same, at 10 ×"],
    ["MiB after the restart", "The same, at 10 ×"],
];
/// Every socket is replaced this often.
const SHIFT: Duration = Duration::from_secs(10);

/// Half of the messages are in one room, which is the one measured. The rest are spread evenly.
pub async fn growth(server: &mut Server, options: &Options) -> Result<Outcome> {
    let rooms = options.stored.get().div_ceil(20 * MESSAGES_PER_ROOM);
    let mut stages = vec![];
    for rooms in [rooms, 9 * rooms] {
        let site = Site::new(server, rooms, 1).await?;
        for (rooms, messages) in [(0..1, rooms * MESSAGES_PER_ROOM), (1..rooms, MESSAGES_PER_ROOM)] {
            Crowd::gather(&site, rooms, 1, BODY_BYTES).await?.send(1, Pace::Window(64), Until::Sent(messages)).await;
        }
        usage::quiet(&server.processes).await?;
        let history = format!("rooms/{}/messages", site.rooms[0]);
        let page = async |query| site.request(Method::GET, &history, query).await.map(drop);
        let join = async || site.connect(0, 0, "recent=50&ready=1").await?.wait_for("room_ready").await.map(drop);
        stages.push([
            median_ms(join).await?,
            median_ms(async || page(json!({"limit": 50})).await).await?,
            median_ms(async || page(json!({"limit": 50, "before_seq": 51})).await).await?,
            server.restart(options).await?.as_secs_f64() * 1e3,
            Usage::of(&server.processes)?.resident_mib,
        ]);
    }
    let figures = FIGURES.iter().enumerate().flat_map(|(row, names)| [0, 1].map(|at| (names[at], stages[at][row])));
    Ok(Outcome { figures: figures.collect(), ..Outcome::default() })
}

pub async fn median_ms(work: impl AsyncFn() -> Result<()>) -> Result<f64> {
    let mut times = vec![];
    for _ in 0..51 {
        let start = Instant::now();
        work().await?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(quantile(&mut times, 0.5))
}

pub async fn soak(server: &Server, time: Duration) -> Result<Outcome> {
    // The team comes first, because only the server's first account may create agents.
    let team = Site::new(server, 4, 1).await?;
    let chat = Site::new(server, 20, 5).await?;
    let swarm = Swarm::start(&team, 5).await?;
    let start = Instant::now();
    let mut faults = Faults::new();
    let mut messages = 0;
    let mut samples = vec![];
    while start.elapsed() < time {
        let crowd = Crowd::gather(&chat, 0..20, 5, BODY_BYTES).await?;
        crowd.send(1, Pace::Rate(10), Until::Elapsed(SHIFT.min(time))).await;
        messages += crowd.sum(|ledger| ledger.sent()) + 2 * ask(&team, &swarm).await?.len();
        chat.request(Method::GET, "search", json!({"q": format!("{messages:010}")})).await?;
        faults = crowd.disperse(faults).await;
        samples.push([Usage::of(&server.processes)?.resident_mib, Usage::of(&[swarm.process])?.resident_mib]);
    }
    let median = |process: usize, quarter: usize| {
        let part = &samples[quarter * samples.len() / 4..((quarter + 1) * samples.len()).div_ceil(4)];
        quantile(&mut Vec::from_iter(part.iter().map(|sample| sample[process])), 0.5)
    };
    let figures = vec![
        ("Messages", messages as f64),
        ("Server's MiB, first quarter", median(0, 0)),
        ("Second", median(0, 1)),
        ("Third", median(0, 2)),
        ("Last", median(0, 3)),
        ("Agents' MiB, first quarter", median(1, 0)),
        ("Second", median(1, 1)),
        ("Third", median(1, 2)),
        ("Last", median(1, 3)),
    ];
    Ok(Outcome { figures, faults })
}

/// Runs `work`, and also returns the most milliseconds that `post` took meanwhile.
pub async fn longest_ms_beside<T>(work: impl Future<Output = Result<T>>, post: RequestBuilder) -> Result<(T, f64)> {
    let post = post.build()?;
    let (working, ended) = oneshot::channel::<()>();
    // On a thread of its own, or it would also wait for the generator's part of the work.
    let posting = tokio::task::spawn_blocking(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(longest_ms(post, ended))
    });
    let outcome = work.await?;
    drop(working);
    Ok((outcome, posting.await??))
}

async fn longest_ms(post: Request, mut ended: oneshot::Receiver<()>) -> Result<f64> {
    let client = pergola_tests::http_client();
    let mut longest = Duration::ZERO;
    loop {
        let start = Instant::now();
        let response = client.execute(post.try_clone().context("the post is a stream")?).await?;
        response.error_for_status()?.bytes().await?;
        longest = longest.max(start.elapsed());
        if tokio::time::timeout(Duration::from_millis(20), &mut ended).await.is_ok() {
            return Ok(longest.as_secs_f64() * 1e3);
        }
    }
}
