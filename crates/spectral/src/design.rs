//! The parameters that the variants with counters share.

use bloomlab_core::bloom::scatter::Scatter;
use bloomlab_core::design::search::each_k;
use bloomlab_core::memory::whole_words;
use bloomlab_core::{Request, Result, Spec};

pub const PARAMETERS: &[&str] = &["counters", "k", "width"];

/// On skewed streams, 4-bit counters overflow so often that the side table costs more than they save.
const DEFAULT_WIDTH: u32 = 8;

/// The shape of one table of counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub scatter: Scatter,
    pub width: u32,
}

impl Shape {
    /// Sizes a table, of which `fit` is told the width of a counter.
    pub fn fit(spec: &Spec, fit: impl FnOnce(u64) -> Result<Scatter>) -> Result<Self> {
        let width = spec.choice("width", &[4, 8])?.unwrap_or(DEFAULT_WIDTH);
        Ok(Self { scatter: fit(width.into())?, width })
    }

    pub fn alternatives(variant: &str, request: Request) -> Vec<Spec> {
        let narrow = Spec::new(variant).with("width", 4);
        [vec![narrow.clone()], each_k(&narrow, request.in_slots_of(4))].concat()
    }

    pub fn spec(self, variant: &str) -> Spec {
        self.scatter.spec(variant, "counters").with("width", self.width)
    }

    /// The size while no counter has overflowed.
    pub fn bits(self) -> u64 {
        whole_words(self.scatter.slots() * u64::from(self.width))
    }

    /// The same, with the byte form's count of overflowed counters.
    pub fn wire_bits(self) -> u64 {
        self.bits() + 64
    }
}
