//! Sockets that read all the time, and send when they are told to.

use crate::ledger::{Faults, Ledger};
use crate::{link::Link, report::quantile, site::Site};
use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use std::time::{Duration, Instant};
use std::{cell::RefCell, ops::Range, rc::Rc};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::{task::JoinSet, time::sleep};

/// What has not arrived after this long with no delivery is lost.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub enum Pace {
    /// Each sender keeps this many of its messages in flight.
    Window(usize),
    /// Each sender sends this many a second, whatever comes back.
    Rate(u32),
}

#[derive(Clone, Copy)]
pub enum Until {
    Elapsed(Duration),
    /// Each room has this many messages.
    Sent(usize),
}

#[derive(Clone, Copy)]
struct Order {
    pace: Pace,
    until: Until,
    given_at: Instant,
}

struct Room {
    ledger: Rc<RefCell<Ledger>>,
    seats: Vec<UnboundedSender<Order>>,
}

/// Dropping it closes its sockets.
pub struct Crowd {
    rooms: Vec<Room>,
    tasks: JoinSet<()>,
}

impl Crowd {
    /// Opens `seats` sockets in each of these rooms.
    pub async fn gather(site: &Site<'_>, rooms: Range<usize>, seats: usize, body_bytes: usize) -> Result<Self> {
        let mut crowd = Self { rooms: vec![], tasks: JoinSet::new() };
        let query = if site.protocol == pergola_wire::PERGOLA_V1 { "lean=1" } else { "" };
        for room in rooms {
            crowd.rooms.push(Room { ledger: Rc::new(Ledger::new(body_bytes).into()), seats: vec![] });
            let mut links = stream::iter(0..seats).map(|seat| site.connect(room, seat, query)).buffered(4);
            while let Some(link) = links.try_next().await? {
                crowd.seat(link);
            }
        }
        Ok(crowd)
    }

    /// Adds a socket to the last room.
    pub fn seat(&mut self, link: Link) {
        let room = self.rooms.last_mut().expect("a crowd has a room");
        let (orders, ordered) = unbounded_channel();
        let ledger = room.ledger.clone();
        let seat = room.ledger.borrow_mut().add_seat();
        room.seats.push(orders);
        self.tasks.spawn_local(async move {
            if let Err(error) = attend(link, &ledger, seat, ordered).await {
                ledger.borrow_mut().fault(&error.to_string());
            }
        });
    }

    /// Has the first `senders` seats of each room send. Returns the time until the last delivery.
    pub async fn send(&self, senders: usize, pace: Pace, until: Until) -> Duration {
        let order = Order { pace, until, given_at: Instant::now() };
        for seat in self.rooms.iter().flat_map(|room| &room.seats[..senders]) {
            seat.send(order).ok();
        }
        sleep(if let Until::Elapsed(time) = until { time } else { Duration::ZERO }).await;
        self.settle().await.duration_since(order.given_at)
    }

    /// Waits until nothing is owed or nothing more comes. Returns when the last delivery was.
    pub async fn settle(&self) -> Instant {
        let start = Instant::now();
        loop {
            sleep(Duration::from_millis(20)).await;
            let last = self.rooms.iter().filter_map(|room| room.ledger.borrow().last_delivery).max().unwrap_or(start);
            if self.sum(Ledger::missing) == 0 || last.max(start).elapsed() > PATIENCE {
                return last;
            }
        }
    }

    pub fn sum(&self, count: impl Fn(&Ledger) -> usize) -> usize {
        self.rooms.iter().map(|room| count(&room.ledger.borrow())).sum()
    }

    pub fn forget_latencies(&self) {
        for room in &self.rooms {
            room.ledger.borrow_mut().latencies_ms.clear();
        }
    }

    /// The median and the 99th percentile.
    pub fn latency_ms(&self) -> [f64; 2] {
        let mut all = Vec::from_iter(self.rooms.iter().flat_map(|room| room.ledger.borrow().latencies_ms.clone()));
        [0.5, 0.99].map(|share| quantile(&mut all, share))
    }

    /// Adds this crowd's faults to `faults`.
    pub async fn disperse(self, mut faults: Faults) -> Faults {
        // Time for a late repeat to show.
        sleep(Duration::from_millis(100)).await;
        for (kind, count) in self.rooms.iter().flat_map(|room| room.ledger.borrow().faults()) {
            *faults.entry(kind).or_default() += count;
        }
        faults
    }
}

impl Order {
    /// How many more messages the room may be sent.
    fn allowance(&self, ledger: &Ledger) -> usize {
        match self.until {
            Until::Elapsed(time) if self.given_at.elapsed() < time => usize::MAX,
            Until::Elapsed(_) => 0,
            Until::Sent(total) => total.saturating_sub(ledger.sent()),
        }
    }
}

async fn attend(
    mut link: Link,
    ledger: &RefCell<Ledger>,
    seat: usize,
    mut orders: UnboundedReceiver<Order>,
) -> Result<()> {
    let mut order = None::<Order>;
    let mut paced = 0;
    loop {
        let now = Instant::now();
        let mut next_due = None;
        {
            let ledger = &mut *ledger.borrow_mut();
            link.drain(|event| ledger.record(seat, event, now))?;
            if let Some(order) = order.filter(|order| order.allowance(ledger) > 0) {
                let due = match order.pace {
                    Pace::Window(window) => window - ledger.in_flight(seat),
                    Pace::Rate(rate) => {
                        let due_at = |count| order.given_at + Duration::from_secs(count) / rate;
                        let is_due = now >= due_at(paced);
                        paced += u64::from(is_due);
                        next_due = Some(due_at(paced));
                        is_due.into()
                    }
                };
                for _ in 0..due.min(order.allowance(ledger)) {
                    link.say(&ledger.compose(seat));
                }
            }
        }
        link.flush().await?;
        tokio::select! {
            biased;
            filled = link.fill() => filled?,
            Some(new) = orders.recv() => (order, paced) = (Some(new), 0),
            () = async { tokio::time::sleep_until(next_due.unwrap_or(now).into()).await }, if next_due.is_some() => {}
        }
    }
}
