//! Prometheus metrics. No label holds an id or a name, so their number is fixed.

use pergola_store::StoreError;
use pergola_wire::CloseReason;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use prometheus_client::{encoding::text::encode, registry::Registry};
use std::time::Duration;

type Labelled<Value> = Family<[(&'static str, Value); 1], Counter>;

pub struct Metrics {
    entries: Counter,
    append_seconds: Histogram,
    append_failures: Labelled<&'static str>,
    closes: Labelled<u16>,
    responses: Labelled<u16>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            entries: Counter::default(),
            append_seconds: Histogram::new(exponential_buckets(0.000_25, 2.0, 15)),
            append_failures: Family::default(),
            closes: Family::default(),
            responses: Family::default(),
        }
    }
}

impl Metrics {
    pub fn appended(&self, entries: usize, took: Duration, outcome: &Result<(), StoreError>) {
        self.append_seconds.observe(took.as_secs_f64());
        match outcome {
            Ok(()) => self.entries.inc_by(entries as u64),
            Err(StoreError::Conflict) => self.append_failures.get_or_create(&[("cause", "conflict")]).inc(),
            Err(_) => self.append_failures.get_or_create(&[("cause", "database")]).inc(),
        };
    }

    /// With no reason, the client closed it or fell silent.
    pub fn socket_closed(&self, reason: Option<CloseReason>) {
        self.closes.get_or_create(&[("code", reason.map_or(1000, CloseReason::code))]).inc();
    }

    pub fn responded(&self, status: u16) {
        self.responses.get_or_create(&[("status", status)]).inc();
    }

    /// All of them in the OpenMetrics format.
    pub fn to_text(&self, sockets: usize, active_rooms: usize) -> String {
        let mut registry = Registry::with_prefix("pergola");
        let mut text = String::new();
        let gauge = |value: usize| {
            let gauge = <Gauge>::default();
            gauge.set(value as i64);
            gauge
        };
        registry.register("sockets", "Open sockets", gauge(sockets));
        registry.register("active_rooms", "Rooms with a task", gauge(active_rooms));
        registry.register("entries", "Messages and changes stored", self.entries.clone());
        registry.register("append_seconds", "How long a room waits for a commit", self.append_seconds.clone());
        registry.register("append_failures", "Commits that failed", self.append_failures.clone());
        registry.register("socket_closes", "Room sockets closed", self.closes.clone());
        registry.register("http_responses", "HTTP responses", self.responses.clone());
        encode(&mut text, &registry).expect("writing to a string does not fail");
        text
    }
}
