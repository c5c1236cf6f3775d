//! Mitzenmacher's compressed filter.
//!
//! A half-full filter cannot be compressed. One with more bits and fewer probes is mostly zeros, and
//! at the same rate it codes to fewer bits than the half-full one has.

use std::convert::Infallible;
use std::io::{self, Read};

use bloomlab_core::bloom::scatter::Scatter;
use bloomlab_core::bloom::theory::at_least_once;
use bloomlab_core::design::search::each_k;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::memory::whole_words;
use bloomlab_core::{
    Bytes, Design, Designed, Encode, Error, Filter, Goal, Insert, Intersect, Keyed, Merge, Model,
    Prediction, Refused, Request, Result, Spec, StandardDesign, StandardFilter, same_design,
};

use crate::gaps::{self, Gaps};
use crate::theory;

/// The wire size falls for as long as memory grows, so sizing stops at this multiple of the memory
/// of a standard filter.
const MEMORY_FACTOR: u64 = 4;

/// A very sparse filter is padded so that loading never expands it more than this many times.
/// Otherwise a few forged bytes could ask for any amount of memory.
const MAX_EXPANSION: u64 = 1024;

/// The compressed Bloom filter.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = CompressedBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// assert!((seen.to_bytes().len() as u64) * 8 < seen.bits() / 2);
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type CompressedBloom<K = Bytes> = Keyed<CompressedFilter, K>;

/// `compressed:bits=M,k=K`, where `M` is the size in memory. Its model is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CompressedDesign(Scatter);

bloomlab_core::text_form!(CompressedDesign);

impl CompressedDesign {
    fn least_code_bytes(self) -> u64 {
        self.0.slots() / 8 / MAX_EXPANSION
    }
}

/// The fewest probes, and so the sparsest array, that reach a rate within the limit on memory.
fn sparsest(keys: u64, fpr: f64) -> Result<Scatter> {
    let (request, free) = (Request::fpr(keys, fpr)?, Spec::new(CompressedDesign::NAME));
    let standard = Scatter::fit(&free, "bits", 1, request)?;
    let with_probes =
        |probes| Scatter::fit(&free.clone().with("k", probes), "bits", 1, request).ok();
    let affordable = |sparse: &Scatter| sparse.slots() <= MEMORY_FACTOR * standard.slots();
    Ok((1..standard.probes()).filter_map(with_probes).find(affordable).unwrap_or(standard))
}

/// The most probes that [`sparsest`] would choose for the rate that they give in this memory.
fn best_within(spec: &Spec, request: Request) -> Result<Scatter> {
    let with_probes = |probes| Scatter::fit(&spec.clone().with("k", probes), "bits", 1, request);
    let mut best = with_probes(1)?;
    let densest = Scatter::fit(spec, "bits", 1, request)?.probes();
    for probes in 2..=densest {
        let candidate = with_probes(probes)?;
        let chosen = sparsest(request.keys(), candidate.predict(request.keys()).fpr);
        if !chosen.is_ok_and(|chosen| chosen.probes() >= probes) {
            break;
        }
        best = candidate;
    }
    Ok(best)
}

impl Design for CompressedDesign {
    type Filter = CompressedFilter;
    const NAME: &'static str = "compressed";
    const PARAMETERS: &'static [&'static str] = &["bits", "k"];
    const IGNORES_ORDER: bool = true;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let fixed = || Scatter::fit(spec, "bits", 1, request);
        let scatter = match (spec.get("bits"), spec.get("k"), request.goal()) {
            (_, Some(_), _) => fixed(),
            (_, None, Goal::Bits(_)) => best_within(spec, request),
            (None, None, Goal::Fpr(fpr)) => sparsest(request.keys(), fpr),
            (Some(_), None, Goal::Fpr(_)) => {
                let densest = fixed()?;
                let sparser = (1..densest.probes())
                    .flat_map(|probes| Scatter::new(densest.slots(), probes.into()));
                let mut meeting =
                    sparser.filter(|it| request.accepts_fpr(it.predict(request.keys()).fpr));
                Ok(meeting.next().unwrap_or(densest))
            }
        };
        scatter.map(Self)
    }

    fn alternatives(request: Request) -> Vec<Spec> {
        each_k(&Spec::new(Self::NAME), request)
    }

    fn spec(&self) -> Spec {
        self.0.spec(Self::NAME, "bits")
    }

    fn bits(&self, _keys: u64) -> u64 {
        whole_words(self.0.slots())
    }

    fn wire_bits(&self, keys: u64) -> u64 {
        let bits = self.0.slots() as f64;
        let fill = at_least_once(1.0 / bits, f64::from(self.0.probes()) * keys.max(1) as f64);
        let code_bits = bits * fill * theory::bits_per_gap(fill, theory::best_divisor(fill));
        64 + 8 * gaps::wire_bytes(code_bits as u64).max(self.least_code_bytes())
    }

    fn build(&self, hashes: &[u64]) -> Result<CompressedFilter> {
        Ok(CompressedFilter { design: *self, plain: StandardDesign::from(self.0).build(hashes)? })
    }
}

impl Model for CompressedDesign {
    fn predict(&self, keys: u64) -> Prediction {
        self.0.predict(keys)
    }

    fn key_spread(&self, keys: u64) -> f64 {
        self.0.key_spread(keys)
    }
}

/// [`CompressedBloom`] on hashes.
#[derive(Clone, Debug, PartialEq)]
pub struct CompressedFilter {
    design: CompressedDesign,
    plain: StandardFilter,
}

impl Filter for CompressedFilter {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        self.plain.contains_hash(hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        self.plain.contains_hashes(hashes, answers);
    }

    fn bits(&self) -> u64 {
        self.plain.bits()
    }

    fn implied_fpr(&self) -> f64 {
        self.plain.implied_fpr()
    }

    fn estimated_keys(&self) -> f64 {
        self.plain.estimated_keys()
    }

    fn fill(&self) -> f64 {
        self.plain.fill()
    }
}

impl Insert for CompressedFilter {
    type Error = Infallible;

    #[inline]
    fn insert_hash(&mut self, hash: u64) -> Result<(), Infallible> {
        self.plain.insert_hash(hash)
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused<Infallible>> {
        self.plain.insert_hashes(hashes)
    }

    #[inline]
    fn insert_new_hash(&mut self, hash: u64) -> Result<bool, Infallible> {
        self.plain.insert_new_hash(hash)
    }

    fn insert_new_hashes(
        &mut self,
        hashes: &[u64],
        new: &mut [bool],
    ) -> Result<(), Refused<Infallible>> {
        self.plain.insert_new_hashes(hashes, new)
    }

    fn ignores_repeats(&self) -> bool {
        true
    }

    fn clear(&mut self) {
        self.plain.clear();
    }
}

impl Merge for CompressedFilter {
    fn merge(&mut self, other: &Self) -> Result<()> {
        same_design(&self.design, &other.design)?;
        self.plain.merge(&other.plain)
    }

    fn keys_in_union(&self, other: &Self) -> Result<f64> {
        same_design(&self.design, &other.design)?;
        self.plain.keys_in_union(&other.plain)
    }
}

impl Intersect for CompressedFilter {
    fn intersect(&mut self, other: &Self) -> Result<()> {
        same_design(&self.design, &other.design)?;
        self.plain.intersect(&other.plain)
    }
}

impl Designed for CompressedFilter {
    type Design = CompressedDesign;

    fn design(&self) -> &CompressedDesign {
        &self.design
    }
}

impl Encode for CompressedFilter {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        let (array, divisor) = (self.plain.array(), theory::best_divisor(self.fill()));
        out.u64(divisor)?;
        let written = gaps::write(out, divisor, array.count_ones(), array.ones())?;
        let padding = self.design.least_code_bytes().saturating_sub(written);
        io::copy(&mut io::repeat(0).take(padding), out).map(drop)
    }

    fn read_payload(design: CompressedDesign, payload: &mut Payload) -> Result<Self> {
        let divisor = payload.u64()?;
        if divisor == 0 {
            return Err(Error::damaged("its Golomb divisor is zero"));
        }
        let code = payload.rest()?;
        let ones = Gaps::read(&code, divisor, design.0.slots(), design.least_code_bytes())?;
        Ok(Self { design, plain: StandardFilter::from_ones(&design.0.into(), ones.positions())? })
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::format::Contents;
    use bloomlab_core::hashing::random_words;

    use super::*;

    #[test]
    fn the_default_is_within_two_percent_of_the_entropy_and_beats_a_standard_filter() {
        let hashes: Vec<u64> = random_words(1).take(20_000).collect();
        for fpr in [0.1, 0.01, 1e-3, 1e-6] {
            let filter = CompressedDesign::for_fpr(20_000, fpr).unwrap().build(&hashes).unwrap();
            let standard = StandardDesign::for_fpr(20_000, fpr).unwrap().bits(0);
            let (wire, entropy) = (
                Contents::of(&filter).wire_bytes() * 8,
                theory::entropy(filter.fill()) * filter.bits() as f64,
            );
            assert!((wire as f64) < 1.02 * entropy, "{fpr}: {wire} against {entropy}");
            assert!(wire < standard && filter.bits() <= 4 * standard, "{fpr}");
        }
    }

    #[test]
    fn an_empty_filter_is_padded_to_the_limit_on_expansion_and_loads() {
        let empty: CompressedBloom = CompressedBloom::with_fpr(1_000_000, 0.01).unwrap();
        let bytes = empty.to_bytes();
        assert!(bytes.len() as u64 * 8 * MAX_EXPANSION >= empty.bits());
        assert_eq!(CompressedBloom::from_bytes(&bytes), Ok(empty));
    }
}
