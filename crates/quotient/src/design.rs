//! Sizing and theory.

use bloomlab_core::bloom::theory::at_least_once;
use bloomlab_core::design::every_copy;
use bloomlab_core::design::search::least;
use bloomlab_core::hashing::sorted_hashes;
use bloomlab_core::{Design, Error, Goal, Model, Prediction, Request, Result, Spec};

use crate::QuotientFilter;
use crate::blocks::Blocks;
use crate::ring::MOST_COPIES;

const MAX_REMAINDER: u32 = 56;
const MAX_BLOCKS: u64 = 1 << 47;

/// `quotient:slots=S,remainder=R,doublings=D`, with `S` rounded up to a multiple of 64.
///
/// A key is stored as one of `S * 2^R` values. Each doubling moves a bit from the remainder to the
/// slot, so `D` must be below `R`. Its model is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QuotientDesign {
    pub(crate) blocks: u64,
    pub(crate) remainder_bits: u32,
    pub(crate) doublings: u32,
}

bloomlab_core::text_form!(QuotientDesign);

impl QuotientDesign {
    /// The keys that the table takes after so many doublings. Clusters, and so inserts, grow fast
    /// past a load of 95%; a table that cannot double goes on to 98%.
    pub(crate) fn limit_after(&self, doubled: u32) -> u64 {
        self.keys_at(doubled, if doubled < self.doublings { 95 } else { 98 })
    }

    fn keys_at(&self, doubled: u32, percent: u128) -> u64 {
        ((u128::from(64 * self.blocks) << doubled) * percent / 100) as u64
    }

    /// The doublings that this many keys need, if there are enough.
    pub(crate) fn doublings_for(&self, keys: u64) -> Option<u32> {
        (0..=self.doublings).find(|&doubled| keys <= self.limit_after(doubled))
    }

    /// How many values a key can have.
    pub(crate) fn values(&self) -> f64 {
        (64 * self.blocks) as f64 * 2f64.powi(self.remainder_bits as i32)
    }

    fn is_possible(&self) -> bool {
        self.doublings < self.remainder_bits
            && u128::from(64 * self.blocks) << self.remainder_bits <= 1 << 64
            && u128::from(self.blocks) << self.doublings <= MAX_BLOCKS.into()
    }

    fn keeps_rate(&self, request: Request) -> bool {
        request.accepts_fpr(self.predict(request.keys().saturating_mul(1 << self.doublings)).fpr)
    }

    /// The table that serves the request with this remainder, if one does.
    fn resized(self, request: Request) -> Option<Self> {
        let with = |blocks| Self { blocks, ..self };
        let roomy = least(1, MAX_BLOCKS, |blocks| with(blocks).keys_at(0, 95) >= request.keys())?;
        let blocks = match request.goal() {
            Goal::Fpr(_) => least(roomy, 4 * roomy, |blocks| with(blocks).keeps_rate(request))?,
            Goal::Bits(budget) => budget / 64 * 64 / Blocks::bits_in_block(self.remainder_bits),
        };
        (blocks >= roomy).then_some(with(blocks))
    }
}

impl Design for QuotientDesign {
    type Filter = QuotientFilter;
    const NAME: &'static str = "quotient";
    const PARAMETERS: &'static [&'static str] = &["slots", "remainder", "doublings"];
    const IGNORES_ORDER: bool = true;
    const SCRATCH_BYTES: u64 = 8;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let (keys, doublings) = (request.keys(), spec.count("doublings", 0..=40)?.unwrap_or(0));
        let blocks = spec.count("slots", 1..=64 * MAX_BLOCKS)?.map(|slots: u64| slots.div_ceil(64));
        let widths = spec
            .count("remainder", 1..=MAX_REMAINDER)?
            .map_or(1..=MAX_REMAINDER, |bits| bits..=bits);
        let designs = widths.map(|remainder_bits| Self {
            blocks: blocks.unwrap_or(1),
            remainder_bits,
            doublings,
        });
        let designs = designs.filter_map(|design| {
            if blocks.is_some() { Some(design) } else { design.resized(request) }
        });
        // Those that meet the goal come first, and among them the smallest or the most accurate.
        let merit = |design: &Self| match request.goal() {
            Goal::Fpr(_) if design.keeps_rate(request) => {
                (0, design.bits(keys) as f64, -design.values())
            }
            Goal::Bits(budget) if design.bits(keys) <= budget => (0, -design.values(), 0.0),
            Goal::Fpr(_) => (1, -design.values(), 0.0),
            Goal::Bits(_) => (1, design.values(), 0.0),
        };
        let best = designs
            .filter(Self::is_possible)
            .min_by(|a, b| merit(a).partial_cmp(&merit(b)).unwrap_or(std::cmp::Ordering::Equal));
        best.ok_or_else(|| {
            Error::Unreachable(match request.goal() {
                Goal::Bits(_) if blocks.is_none() => format!("this memory is too little for a quotient table to hold {keys} keys"),
                _ => format!("{spec} cannot serve: the remainder must be longer than the doublings, and fit 64 bits with the slot"),
            })
        })
    }

    fn spec(&self) -> Spec {
        Spec::new(Self::NAME)
            .with("slots", 64 * self.blocks)
            .with("remainder", self.remainder_bits)
            .with("doublings", self.doublings)
    }

    fn bits(&self, keys: u64) -> u64 {
        let doubled = self.doublings_for(keys).unwrap_or(self.doublings);
        bloomlab_core::memory::whole_words(
            (self.blocks << doubled) * Blocks::bits_in_block(self.remainder_bits - doubled),
        )
    }

    fn wire_bits(&self, keys: u64) -> u64 {
        self.bits(keys) + 192
    }

    fn most_keys(&self) -> u64 {
        self.limit_after(self.doublings)
    }

    fn build(&self, hashes: &[u64]) -> Result<QuotientFilter> {
        QuotientFilter::build(*self, sorted_hashes(hashes)?, &[])
    }

    fn build_counted(&self, counts: &[(u64, u64)]) -> Result<QuotientFilter> {
        let further =
            counts.iter().map(|&(hash, copies)| (hash, copies.saturating_sub(MOST_COPIES)));
        let further = Vec::from_iter(further.filter(|&(_, copies)| copies > 0));
        let mut hashes = every_copy(counts, MOST_COPIES)?;
        // Counts nearly always come in order, and then this is one pass.
        hashes.sort_unstable();
        QuotientFilter::build(*self, hashes, &further)
    }

    fn room_for(copies: u64) -> u64 {
        copies.min(MOST_COPIES)
    }
}

impl Model for QuotientDesign {
    fn predict(&self, keys: u64) -> Prediction {
        Prediction::exact(at_least_once(1.0 / self.values(), keys as f64), keys)
    }
}
