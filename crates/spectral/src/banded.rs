//! Bands: band `j` is a standard filter of the keys seen at least `2^j` times.
//!
//! A query climbs until a band says no. No band denies a member, so the climb can only go too high.
//! On skewed data the upper bands are nearly empty, and counts cost little more than membership.

use std::io;
use std::ops::RangeInclusive;

use bloomlab_core::bloom::scatter::Scatter;
use bloomlab_core::design::search::each_k;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::hashing::salt;
use bloomlab_core::memory::whole_words;
use bloomlab_core::{
    Bytes, Count, Design, Designed, Encode, Error, Filter, InPlace, Keyed, Model, Prediction,
    Request, Result, Spec, StandardDesign, StandardFilter,
};

/// The spectral filter that knows a count to within a factor of two.
///
/// It never changes, so it is built from all its keys.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let known = BandedBloom::from_keys(["alice", "bob"], 0.01)?;
/// assert!(known.contains("alice"));
///
/// let hits = BandedBloom::from_keys(["popular"; 100], 0.001)?;
/// assert_eq!(hits.range_of_hash(hits.hash("popular")), 64..=127);
/// assert_eq!(hits.count("popular"), 127);
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type BandedBloom<K = Bytes> = Keyed<BandedFilter, K>;

/// `spectral-banded:bits=M,k=K`: the lowest band, which answers membership. Its model is exact.
///
/// Each higher band gets as many bits for each of its keys as the lowest has, up to `4K`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BandedDesign(Scatter);

bloomlab_core::text_form!(BandedDesign);

#[inline(always)]
fn for_band(hash: u64, band: usize) -> u64 {
    hash.wrapping_mul(salt(band))
}

impl Design for BandedDesign {
    type Filter = BandedFilter;
    const NAME: &'static str = "spectral-banded";
    const PARAMETERS: &'static [&'static str] = &["bits", "k"];
    const IGNORES_ORDER: bool = true;
    const ROUGH_COUNTS: bool = true;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        Scatter::fit(spec, "bits", 1, request).map(Self)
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
        self.bits(keys) + 64
    }

    fn build_counted(&self, counts: &[(u64, u64)]) -> Result<BandedFilter> {
        let members = |band: usize| counts.iter().filter(move |&&(_, count)| count >> band > 0);
        let lowest: Vec<u64> = members(0).map(|&(hash, _)| hash).collect();
        let mut bands = vec![StandardDesign::from(self.0).build(&lowest)?];
        for band in 1..u64::BITS as usize {
            let hashes: Vec<u64> = members(band).map(|&(hash, _)| for_band(hash, band)).collect();
            if hashes.is_empty() {
                break;
            }
            let share = u128::from(self.0.slots()) * hashes.len() as u128 / lowest.len() as u128;
            // Without a ceiling, one heavy key in an empty filter would copy its size to every band.
            let bits =
                (share as u64).clamp(1, 4 * u64::from(self.0.probes()) * hashes.len() as u64);
            let design = StandardDesign::new(whole_words(bits), self.0.probes())?;
            bands.push(design.build(&hashes)?);
        }
        Ok(BandedFilter { design: *self, bands })
    }

    fn build(&self, hashes: &[u64]) -> Result<BandedFilter> {
        let sorted = bloomlab_core::hashing::sorted_hashes(hashes)?;
        let counts = sorted.chunk_by(u64::eq).map(|run| (run[0], run.len() as u64));
        self.build_counted(&counts.collect::<Vec<_>>())
    }
}

impl Model for BandedDesign {
    fn predict(&self, keys: u64) -> Prediction {
        self.0.predict(keys)
    }
}

/// [`BandedBloom`] on hashes.
#[derive(Clone, Debug, PartialEq)]
pub struct BandedFilter {
    design: BandedDesign,
    /// From 1 to 64 of them. All but the lowest take salted hashes.
    bands: Vec<StandardFilter>,
}

impl BandedFilter {
    /// The range that the count lies in, or a higher one. [`Count`] reports its upper end.
    pub fn range_of_hash(&self, hash: u64) -> RangeInclusive<u64> {
        if !self.contains_hash(hash) {
            return 0..=0;
        }
        let higher = self.bands.iter().enumerate().skip(1);
        let top =
            higher.take_while(|(band, filter)| filter.contains_hash(for_band(hash, *band))).count();
        1 << top..=u64::MAX >> (63 - top)
    }
}

impl Filter for BandedFilter {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        self.bands[0].contains_hash(hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        self.bands[0].contains_hashes(hashes, answers);
    }

    fn bits(&self) -> u64 {
        self.bands.iter().map(Filter::bits).sum()
    }

    fn implied_fpr(&self) -> f64 {
        self.bands[0].implied_fpr()
    }

    fn estimated_keys(&self) -> f64 {
        self.bands[0].estimated_keys()
    }

    fn fill(&self) -> f64 {
        self.bands[0].fill()
    }
}

impl Count for BandedFilter {
    fn count_hash(&self, hash: u64) -> u64 {
        *self.range_of_hash(hash).end()
    }
}

impl Designed for BandedFilter {
    type Design = BandedDesign;

    fn design(&self) -> &BandedDesign {
        &self.design
    }
}

// SAFETY: reading only puts the tables in its fields, and it changes them only through `&mut`.
#[allow(unsafe_code)]
unsafe impl InPlace for BandedFilter {}

impl Encode for BandedFilter {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        self.bands[0].write_payload(out)?;
        out.u64(self.bands.len() as u64 - 1)?;
        self.bands[1..].iter().try_for_each(|band| {
            out.u64(band.design().scatter().slots())?;
            band.write_payload(out)
        })
    }

    fn read_payload(design: BandedDesign, payload: &mut Payload) -> Result<Self> {
        let mut bands = vec![StandardFilter::read_payload(design.0.into(), payload)?];
        let higher = payload.u64()?;
        if higher >= u64::BITS.into() {
            return Err(Error::damaged("it has more bands than a count has bits"));
        }
        for _ in 0..higher {
            let band =
                StandardDesign::new(payload.u64()?, design.0.probes()).map_err(Error::damaged)?;
            bands.push(StandardFilter::read_payload(band, payload)?);
        }
        Ok(Self { design, bands })
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::hashing::random_words;

    use super::*;

    #[test]
    fn each_count_falls_in_its_band_up_to_the_largest() {
        let sizes = [1, 2, 3, 4, 1000, u32::MAX.into(), u64::MAX];
        let counts: Vec<(u64, u64)> = random_words(2).zip(sizes).collect();
        let filter = BandedDesign::for_fpr(7, 1e-9).unwrap().build_counted(&counts).unwrap();
        for (hash, count) in counts {
            assert!(filter.range_of_hash(hash).contains(&count), "{count}");
        }
    }
}
