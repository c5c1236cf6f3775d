//! Sizing, and where a key's slots are.

use bloomlab_core::batch::STEP;
use bloomlab_core::design::search::least;
use bloomlab_core::hashing::{NarrowRange, Range, multipliers};
use bloomlab_core::memory::{copy_of, whole_words};
use bloomlab_core::{Design, Error, Goal, Model, Prediction, Request, Result, Spec};

use crate::FuseFilter;

pub(crate) const MAX_SEGMENTS: u64 = 1 << 36;
/// Three offsets of this many bits fit in the good part of one product.
const MAX_SEGMENT_BITS: u32 = 18;

/// `fuse:segments=S,length=L,arity=A,fingerprint=F`: `S` segments of `L` slots, a power of two.
///
/// A key has one slot in each of `A` consecutive segments, 3 or 4. `F` is 1 to 32. Its model is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FuseDesign {
    pub(crate) segments: u64,
    pub(crate) length: u64,
    pub(crate) arity: u32,
    pub(crate) fingerprint_bits: u32,
}

bloomlab_core::text_form!(FuseDesign);

/// The length of a segment, and the slots needed, by the paper's fitted formulas.
fn shape_for(keys: u64, arity: u32) -> (u64, f64) {
    let ln_keys = (keys.max(2) as f64).ln();
    let (length_bits, slots_per_key) = match arity {
        3 => (ln_keys / 3.33f64.ln() + 2.25, (0.875 + 0.25 * 1e6f64.ln() / ln_keys).max(1.125)),
        _ => (ln_keys / 2.91f64.ln() - 0.5, (0.77 + 0.305 * 6e5f64.ln() / ln_keys).max(1.075)),
    };
    // Shorter segments keep a build in cache. Two keys with the very same slots fail a try, which with
    // three slots happens `0.44 * keys / length^2` of the time, so this length keeps that under 5%.
    let enough_bits = ((9.0 * keys as f64).log2() / f64::from(arity - 1)).ceil().max(13.0);
    (
        1 << (length_bits.min(enough_bits) as u32).clamp(1, MAX_SEGMENT_BITS),
        keys as f64 * slots_per_key,
    )
}

/// The fitted formulas overlook that the last segments start no keys. Just after a step in the
/// length, that crowds the others past the density at which peeling stalls under nearly every salt.
fn is_sparse_enough(keys: u64, segments: u64, length: u64, arity: u32) -> bool {
    let (density, help_from_the_ends) = if arity == 3 { (0.905, 1.6) } else { (0.96, 2.2) };
    let starting = (segments + 1 - u64::from(arity)) as f64;
    keys as f64 <= density * length as f64 * (starting + help_from_the_ends / starting)
}

impl FuseDesign {
    pub(crate) fn slots(&self) -> u64 {
        self.segments * self.length
    }

    /// The number of slots that can be a key's first.
    #[inline(always)]
    pub(crate) fn starts(&self) -> u64 {
        (self.segments + 1 - u64::from(self.arity)) * self.length
    }

    /// The slots of a salted hash, where `ARITY` and `starts` are the design's.
    #[inline(always)]
    pub(crate) fn slots_of<const ARITY: usize>(
        &self,
        starts: impl Range,
        hash: u64,
    ) -> [u64; ARITY] {
        let first = starts.reduce(hash);
        let offsets = hash.wrapping_mul(const { multipliers(1)[0] });
        std::array::from_fn(|index| match index as u32 {
            0 => first,
            later => {
                (first + u64::from(later) * self.length)
                    ^ (offsets >> (64 - later * MAX_SEGMENT_BITS) & (self.length - 1))
            }
        })
    }

    #[inline(always)]
    pub(crate) fn fingerprint_of(&self, hash: u64) -> u64 {
        hash.wrapping_mul(const { multipliers(2)[1] }) >> (64 - self.fingerprint_bits)
    }
}

/// The slots of a few salted hashes, worked out in vectors.
#[derive(Clone)]
#[repr(align(64))]
pub(crate) struct Slots<const ARITY: usize>(pub [[u64; STEP]; ARITY]);

impl<const ARITY: usize> Slots<ARITY> {
    pub const ZERO: Self = Self([[0; STEP]; ARITY]);

    /// It takes at most [`STEP`] hashes.
    #[inline(always)]
    pub fn place(&mut self, design: FuseDesign, hashes: &[u64]) {
        match NarrowRange::new(design.starts()) {
            Some(starts) => self.place_among(design, starts, hashes),
            None => self.place_among(design, design.starts(), hashes),
        }
    }

    #[inline(always)]
    fn place_among(&mut self, design: FuseDesign, starts: impl Range, hashes: &[u64]) {
        for (index, &hash) in hashes[..hashes.len().min(STEP)].iter().enumerate() {
            let slots = design.slots_of::<ARITY>(starts, hash);
            (0..ARITY).for_each(|which| self.0[which][index] = slots[which]);
        }
    }

    #[inline(always)]
    pub fn of(&self, index: usize) -> [u64; ARITY] {
        std::array::from_fn(|which| self.0[which][index])
    }
}

impl Design for FuseDesign {
    type Filter = FuseFilter;
    const NAME: &'static str = "fuse";
    const PARAMETERS: &'static [&'static str] = &["segments", "length", "arity", "fingerprint"];
    const IGNORES_ORDER: bool = true;
    const SCRATCH_BYTES: u64 = 3;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let (keys, arity) = (request.keys(), spec.choice("arity", &[3, 4])?.unwrap_or(3));
        let (usual_length, slots) = shape_for(keys, arity);
        let length = spec.count("length", 1..=1 << MAX_SEGMENT_BITS)?.unwrap_or(usual_length);
        if !length.is_power_of_two() {
            return Err(Error::Invalid(format!(
                "bad length for fuse: it must be a power of two, not {length}"
            )));
        }
        if length < usual_length && spec.get("segments").is_none() {
            return Err(Error::Unreachable(format!(
                "this many keys need segments of {usual_length} slots or more"
            )));
        }
        let fitted = ((slots / length as f64).ceil() as u64).max(arity.into());
        let needed =
            least(fitted, u64::MAX, |segments| is_sparse_enough(keys, segments, length, arity))
                .unwrap_or(fitted);
        let segments = spec.count("segments", arity.into()..=MAX_SEGMENTS)?.unwrap_or(needed);
        if segments > MAX_SEGMENTS {
            return Err(request.too_large());
        }
        let with = |fingerprint_bits| Self { segments, length, arity, fingerprint_bits };
        let chosen = || match request.goal() {
            Goal::Fpr(_) => (1..=32)
                .find(|&bits| request.accepts_fpr(with(bits).predict(keys).fpr))
                .unwrap_or(32),
            Goal::Bits(budget) => {
                (1..=32).rfind(|&bits| with(bits).bits(keys) <= budget).unwrap_or(1)
            }
        };
        Ok(with(spec.count("fingerprint", 1..=32)?.unwrap_or_else(chosen)))
    }

    fn alternatives(_request: Request) -> Vec<Spec> {
        let whole_bytes = [8, 16, 32].map(|bits| Spec::new(Self::NAME).with("fingerprint", bits));
        [Spec::new(Self::NAME).with("arity", 4)].into_iter().chain(whole_bytes).collect()
    }

    fn spec(&self) -> Spec {
        Spec::new(Self::NAME)
            .with("segments", self.segments)
            .with("length", self.length)
            .with("arity", self.arity)
            .with("fingerprint", self.fingerprint_bits)
    }

    fn bits(&self, _keys: u64) -> u64 {
        whole_words(self.slots() * u64::from(self.fingerprint_bits))
    }

    fn wire_bits(&self, keys: u64) -> u64 {
        self.bits(keys) + 128
    }

    /// No table peels past these loads.
    fn most_keys(&self) -> u64 {
        (self.slots() as f64 * if self.arity == 3 { 0.9 } else { 0.95 }) as u64
    }

    fn surely_holds(&self, keys: u64) -> bool {
        let (length, slots) = shape_for(keys, self.arity);
        self.length >= length
            && self.slots() as f64 >= slots
            && is_sparse_enough(keys, self.segments, self.length, self.arity)
    }

    fn build(&self, hashes: &[u64]) -> Result<FuseFilter> {
        self.build_spending(&mut copy_of(hashes)?, 1)
    }

    fn build_spending(&self, hashes: &mut [u64], threads: usize) -> Result<FuseFilter> {
        FuseFilter::build(*self, hashes, threads)
    }
}

impl Model for FuseDesign {
    fn predict(&self, keys: u64) -> Prediction {
        Prediction::exact(
            if keys == 0 { 0.0 } else { 0.5f64.powi(self.fingerprint_bits as i32) },
            keys,
        )
    }
}
