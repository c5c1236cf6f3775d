//! Sizing and theory.

use std::fmt;

use bloomlab_core::bloom::theory::at_least_once;
use bloomlab_core::design::search::least;
use bloomlab_core::memory::SortedTable;
use bloomlab_core::{Error, Goal, Request, Result, Spec, text};

use crate::placing::{Extent, MOST_BLOCKS, Placing, block_bits};

/// What a range filter is made for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RangeDesign {
    pub(crate) keys: u64,
    pub(crate) length: u64,
    pub(crate) fpr: f64,
}

impl RangeDesign {
    /// The variant's name.
    pub const NAME: &str = "range";

    /// The design that keeps a rate for ranges of up to `length` values, or the lowest in some memory.
    pub fn new(length: u64, request: Request) -> Result<Self> {
        Self::for_extent(length, request, Extent::WIDEST)
    }

    /// The same, for keys that lie so.
    pub(crate) fn for_extent(length: u64, request: Request, extent: Extent) -> Result<Self> {
        if length == 0 {
            return Err(Error::Invalid("a range has at least one value".into()));
        }
        let at = |fpr| Self { keys: request.keys(), length, fpr };
        let budget = match request.goal() {
            Goal::Fpr(fpr) => return Ok(at(fpr)),
            Goal::Bits(budget) => budget,
        };
        let most_bits = |fpr| {
            let placing = Placing::new(at(fpr), extent);
            placing.map_or(u64::MAX, |it| SortedTable::most_bits_for(request.keys(), it.last_value))
        };
        // Positive floats are in the order of their bits.
        let fits = |fpr| most_bits(f64::from_bits(fpr)) <= budget;
        let lowest = least(1e-18f64.to_bits(), 0.99f64.to_bits(), fits).ok_or_else(|| {
            let least = most_bits(0.99) as f64 / request.keys() as f64;
            Error::Unreachable(format!(
                "a filter of {} for such ranges takes at least {least:.1} bits a key",
                text::counted(request.keys(), "key")
            ))
        })?;
        Ok(at(f64::from_bits(lowest)))
    }

    /// The distinct keys.
    pub fn keys(self) -> u64 {
        self.keys
    }

    /// The most values in a range for which the rate is kept.
    pub fn length(self) -> u64 {
        self.length
    }

    /// That rate. It holds for any keys and any empty range, as the mean over seeds.
    pub fn fpr(self) -> f64 {
        self.fpr
    }

    /// Its size for scattered keys. Keys that are close together or a common step apart take less.
    pub fn bits(self) -> u64 {
        SortedTable::bits_for(self.keys, Placing::last_value(self, 1).unwrap_or(u64::MAX))
    }

    /// The chance that an empty range of so many values passes, if it lies among scattered keys. Among
    /// clustered ones it is less.
    pub fn predict(self, values: u64) -> f64 {
        match Placing::last_value(self, 1) {
            None => 0.0,
            _ if values.unbounded_shr(block_bits(self.length)) > MOST_BLOCKS => 1.0,
            _ => at_least_once((values as f64 / self.places(1)).min(1.0), self.keys as f64),
        }
    }

    /// The places to which a block may be moved. Each key then meets a range with a chance of `f/n` at most.
    pub(crate) fn places(self, step: u64) -> f64 {
        (self.keys as f64 * self.length.div_ceil(step) as f64 / self.fpr).ceil()
    }

    /// Its text form. A saved filter has the keys and the rate in its header.
    pub fn spec(self) -> Spec {
        Spec::new(Self::NAME).with("length", self.length)
    }
}

impl fmt::Display for RangeDesign {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.spec().fmt(out)
    }
}
