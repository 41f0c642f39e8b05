//! Costs on two drivers, printed side by side.

use crate::cost::{Cost, Verdict};
use crate::verdict;

/// Cruller's cost and the peer's for each row so far.
#[derive(Default)]
pub struct Table {
    rows: Vec<(String, [Cost; 2])>,
    has_failure: bool,
}

fn cycles([ours, theirs]: &[Cost; 2]) -> f64 {
    ours.cycles as f64 / theirs.cycles as f64
}

fn instructions([ours, theirs]: &[Cost; 2]) -> f64 {
    ours.instructions as f64 / theirs.instructions as f64
}

fn at_most(name: &str, ratio: f64, limit: Option<f64>) -> bool {
    let is_met = limit.is_none_or(|limit| ratio <= limit);
    let target = limit.map(|limit| format!("    at most {limit:.2}: {}", verdict(is_met)));
    println!("    {name:<40}{ratio:>7.3}{}", target.unwrap_or_default());
    is_met
}

impl Table {
    pub fn new(title: &str, peer: &str) -> Self {
        println!("\n{title}: Cruller, {peer}, and their ratio\n");
        let [cycles, instructions] = ["modelled cycles", "instructions"];
        println!("{:<18}{:>6}{cycles:>27}{instructions:>27}{:>18}", "", "SIMD", "sends");
        Self::default()
    }

    pub fn add(&mut self, name: &str, verdicts: [Verdict; 2]) {
        match verdicts {
            [Ok(Some(ours)), Ok(Some(theirs))] => {
                let pair = [ours, theirs];
                print!("{name:<18}{:>3}{:>3}", ours.simd, theirs.simd);
                print!("{:>10}{:>10}{:>7.2}", ours.cycles, theirs.cycles, cycles(&pair));
                print!("{:>10}{:>10}", ours.instructions, theirs.instructions);
                println!("{:>7.2}{:>9}{:>9}", instructions(&pair), ours.sends, theirs.sends);
                self.rows.push((name.to_owned(), pair));
            }
            [Err(error), _] => self.fail(name, "Cruller", &error),
            [_, Err(error)] => self.fail(name, "the peer", &error),
            [Ok(None), Ok(Some(_))] => self.fail(name, "Cruller", "it lacks a feature"),
            [_, Ok(None)] => println!("{name:<18}skipped: the peer lacks a feature"),
        }
    }

    /// Each row's ratio of modelled cycles.
    pub fn ratios(&self) -> impl Iterator<Item = (&str, f64)> {
        self.rows.iter().map(|(name, pair)| (name.as_str(), cycles(pair)))
    }

    fn fail(&mut self, name: &str, driver: &str, error: &str) {
        println!("{name:<18}FAILED on {driver}: {error}");
        self.has_failure = true;
    }

    /// The limits are for the mean of cycles, the worst row and the mean of instructions.
    pub fn finish(self, limits: [Option<f64>; 3]) -> bool {
        let by_cycles = |a: &&(_, _), b: &&(_, _)| cycles(&a.1).total_cmp(&cycles(&b.1));
        let Some((worst, worst_pair)) = self.rows.iter().max_by(by_cycles) else {
            return !self.has_failure;
        };
        let count = self.rows.len();
        let mean = |ratio: fn(&[Cost; 2]) -> f64| {
            (self.rows.iter().map(|row| ratio(&row.1).ln()).sum::<f64>() / count as f64).exp()
        };
        println!();
        at_most(&format!("modelled cycles, geometric mean of {count}"), mean(cycles), limits[0])
            & at_most(&format!("the worst, {worst}"), cycles(worst_pair), limits[1])
            & at_most("instructions, geometric mean", mean(instructions), limits[2])
            & !self.has_failure
    }
}
