//! What each rate costs a variant by its model, and at which rates one variant is smaller than another.

use bloomlab::catalog;
use bloomlab_exhibits::curves::{self, Curve};

use super::chart::{Dot, Kind, Series, Style};
use crate::measure::{Choice, Plan, Row, Target};
use crate::text;

/// Every claim is about the rates between these.
const LAXEST: f64 = 0.5;
const STRICTEST: f64 = 1e-8;
/// The rates tried in each halving, beside the edges of steps.
const RATES_A_HALVING: f64 = 16.0;
/// Variants that stay within this many bits a key of each other are not said to cross.
const SAME_SIZE: f64 = 0.1;

/// A variant of the catalog, with some number of keys.
pub struct Sizes {
    name: String,
    choice: Choice,
    keys: u64,
}

impl Sizes {
    pub fn new(design: &str, keys: u64) -> Option<Self> {
        let choice = Choice::among(catalog::entries(), design.parse().ok()?).ok()?;
        Some(Self { name: design.into(), choice, keys })
    }

    pub fn of(row: &Row) -> Option<Self> {
        Self::new(row.curve(), row.n)
    }

    /// The bits a key and the true rate of the design for a rate.
    pub fn at(&self, fpr: f64) -> Option<(f64, f64)> {
        let row = Plan::new(&self.choice, self.keys, Target::Fpr(fpr)).row;
        row.bits_per_key.zip(row.predicted_fpr)
    }

    /// Bits a key against the rate asked, over the range of some rates.
    pub fn staircase(&self, rates: impl Iterator<Item = f64> + Clone) -> Curve {
        let ends = [rates.clone().fold(0.0, f64::max), rates.fold(1.0, f64::min)];
        curves::staircase(|fpr| self.at(fpr), ends, 42.0)
    }
}

/// Where one variant becomes smaller than another as the rate falls.
pub struct Crossover {
    pub smaller: String,
    pub larger: String,
    /// It is smaller at every rate from this one down.
    pub always: f64,
    /// It is smaller at no rate above this.
    pub sometimes: f64,
    bits_per_key: f64,
}

fn rounded_down(value: f64) -> f64 {
    let unit = 10f64.powi(value.log10().floor() as i32 - 1);
    (value / unit).floor() * unit
}

impl Crossover {
    pub fn between(first: &Sizes, other: &Sizes) -> Option<Self> {
        let (mut gaps, mut asked) = (Vec::new(), LAXEST);
        while asked >= STRICTEST {
            let designs = [first.at(asked), other.at(asked)];
            let mut next = asked * (-1.0 / RATES_A_HALVING).exp2();
            if let [Some(ours), Some(theirs)] = designs {
                gaps.push((asked, theirs.0 - ours.0));
            }
            // Both sides of a step's edge are tried.
            for (_, fpr) in designs.into_iter().flatten().filter(|it| it.1 < 0.999 * asked) {
                next = next.max(fpr);
            }
            let is_edge = |it: &(f64, f64)| it.1 == asked;
            asked = if designs.iter().flatten().any(is_edge) {
                curves::just_under(asked)
            } else {
                next
            };
        }
        let &(_, last) = gaps.last().filter(|(fpr, _)| *fpr < 2.0 * STRICTEST)?;
        let lead = |&(_, gap): &(f64, f64)| gap * last.signum();
        if last.abs() < SAME_SIZE || gaps.iter().all(|it| lead(it) > -SAME_SIZE) {
            return None;
        }
        let always = rounded_down(gaps[gaps.iter().rposition(|it| lead(it) <= 0.0)? + 1].0);
        let before_first_win = gaps.iter().position(|it| lead(it) > 0.0)?.saturating_sub(1);
        let [smaller, larger] = if last < 0.0 { [other, first] } else { [first, other] };
        Some(Self {
            smaller: smaller.name.clone(),
            larger: larger.name.clone(),
            always,
            sometimes: text::rounded_up(gaps[before_first_win].0, 2),
            bits_per_key: larger.at(always)?.0,
        })
    }

    /// The rates at which it is smaller, in words.
    pub fn rates(&self) -> String {
        let [always, sometimes, strictest] =
            [self.always, self.sometimes, STRICTEST].map(text::round_rate);
        let every = format!("at every rate from {always} down to {strictest}");
        if self.sometimes < 1.2 * self.always {
            every
        } else {
            format!("{every}, and at some up to {sometimes}")
        }
    }

    pub fn sentence(&self, keys: u64) -> String {
        format!(
            "With {}, {} is smaller than {} {}",
            text::counted(keys, "key"),
            self.smaller,
            self.larger,
            self.rates()
        )
    }

    pub fn mark(&self) -> Series {
        let label = format!("{} below {}", self.smaller, text::round_rate(self.always));
        Series::new(
            Kind::Rings,
            Style::INK,
            [Dot::at(self.bits_per_key, self.always).labelled(label)],
        )
    }
}

#[test]
fn a_crossover_holds_at_rates_that_it_did_not_try() {
    for keys in [300, 10_000, 1_000_000, 1_000_000_000] {
        let standard = Sizes::new("standard", keys).unwrap();
        assert!(Crossover::between(&standard, &Sizes::new("counting", keys).unwrap()).is_none());
        for variant in ["cuckoo", "cuckoo-semisorted", "cuckoo-windowed", "quotient", "fuse"] {
            let other = Sizes::new(variant, keys).unwrap();
            let Some(found) = Crossover::between(&standard, &other) else {
                assert!(keys == 300, "{variant} with {keys}");
                continue;
            };
            let rates = (0..).map(|step| LAXEST * 0.9873f64.powi(step));
            for fpr in rates.take_while(|&fpr| fpr >= STRICTEST) {
                let Some((ours, theirs)) = standard.at(fpr).zip(other.at(fpr)) else { continue };
                let wins = (theirs.0 < ours.0) == (found.smaller == variant);
                assert!(
                    if wins { fpr <= found.sometimes } else { fpr > found.always },
                    "{} at {fpr}",
                    found.sentence(keys)
                );
            }
        }
    }
}
