//! Figures, and the Markdown table of their medians.

use crate::{ledger::Faults, server::Peer};
use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// What one round measured.
#[derive(Default)]
pub struct Outcome {
    pub figures: Vec<(&'static str, f64)>,
    pub faults: Faults,
}

#[derive(Default)]
pub struct Table(BTreeMap<Peer, Vec<Outcome>>);

impl Table {
    pub fn add(&mut self, peer: Peer, outcome: Outcome) {
        self.0.entry(peer).or_default().push(outcome);
    }

    /// A figure in each of a peer's rounds.
    fn samples(&self, peer: Peer, row: usize) -> Option<Vec<f64>> {
        Some(self.0.get(&peer)?.iter().map(|outcome| outcome.figures[row].1).collect())
    }

    fn cell(&self, peer: Peer, row: usize) -> Option<String> {
        let mut samples = self.samples(peer, row)?;
        let [least, median, most] = [0.0, 0.5, 1.0].map(|share| quantile(&mut samples, share));
        Some(match self.samples(Peer::Pergola, row) {
            Some(mut own) if peer != Peer::Pergola => {
                format!("{} (Pergola: {} ×)", rounded(median), rounded(quantile(&mut own, 0.5) / median))
            }
            _ if samples.len() > 1 => format!("{} ({} to {})", rounded(median), rounded(least), rounded(most)),
            _ => rounded(median),
        })
    }
}

impl Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some(first) = self.0.values().flatten().next() else { return Ok(()) };
        let names = Vec::from_iter(self.0.keys().map(|peer| format!("{peer:?}")));
        writeln!(out, "| | {} |\n|---|{}", names.join(" | "), "---|".repeat(names.len()))?;
        for (row, (figure, _)) in first.figures.iter().enumerate() {
            let cells = Vec::from_iter(self.0.keys().filter_map(|&peer| self.cell(peer, row)));
            writeln!(out, "| {figure} | {} |", cells.join(" | "))?;
        }
        for (peer, outcomes) in &self.0 {
            for outcome in outcomes.iter().filter(|outcome| !outcome.faults.is_empty()) {
                writeln!(out, "\nFaults in a round of {peer:?}: {:?}", outcome.faults)?;
            }
        }
        Ok(())
    }
}

/// The sample that this share of the others lie under.
pub fn quantile(samples: &mut [f64], share: f64) -> f64 {
    let Some(last) = samples.len().checked_sub(1) else { return f64::NAN };
    *samples.select_nth_unstable_by((last as f64 * share).round() as usize, f64::total_cmp).1
}

/// At least three digits.
fn rounded(value: f64) -> String {
    let decimals = if value == 0.0 { 0.0 } else { (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0) };
    format!("{value:.*}", decimals as usize)
}
