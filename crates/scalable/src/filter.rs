//! The filter and its byte form.

use std::io;

use bloomlab_core::batch::{self, CHUNK};
use bloomlab_core::bloom::scatter::Scatter;
use bloomlab_core::cpu::Kernel;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::hashing::salt;
use bloomlab_core::{
    Bytes, Design, Designed, Encode, Error, Filter, InPlace, Insert, Keyed, Refused, Result,
    StandardFilter,
};

use crate::ScalableDesign;
use crate::design::MAX_STAGES;

/// The scalable Bloom filter.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut seen = ScalableBloom::with_fpr(1_000, 0.01)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
///
/// // It grows, and keeps its rate.
/// seen.extend((0..10_000).map(|id| format!("user{id}")))?;
/// assert!(seen.implied_fpr() < 0.01);
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type ScalableBloom<K = Bytes> = Keyed<ScalableFilter, K>;

/// [`ScalableBloom`] on hashes.
#[derive(Clone, Debug, PartialEq)]
pub struct ScalableFilter {
    design: ScalableDesign,
    /// Never empty. Only the last takes inserts.
    stages: Vec<Stage>,
    /// How many more keys the last stage takes.
    room: u64,
}

#[derive(Clone, Debug, PartialEq)]
struct Stage {
    filter: StandardFilter,
    salt: u64,
}

impl Stage {
    #[inline(always)]
    fn salted(&self, hash: u64) -> u64 {
        hash.wrapping_mul(self.salt)
    }
}

/// The keys of a chunk that no stage has passed yet.
struct Unmatched {
    hashes: Vec<u64>,
    /// Each one's place in the chunk.
    places: Vec<usize>,
    salted: Vec<u64>,
    answers: Vec<bool>,
    /// Which have passed some stage, but are not yet dropped.
    passed: [bool; CHUNK],
}

impl Unmatched {
    fn new() -> Self {
        Self {
            hashes: vec![],
            places: vec![],
            salted: vec![],
            answers: vec![],
            passed: [false; CHUNK],
        }
    }

    fn sift(&mut self, chunk: &[u64], stages: &[Stage]) {
        chunk.clone_into(&mut self.hashes);
        self.places.clear();
        self.places.extend(0..chunk.len());
        // The newest stage holds the most keys, so it goes first.
        for stage in stages.iter().rev() {
            self.salted.clear();
            self.salted.extend(self.hashes.iter().map(|&hash| stage.salted(hash)));
            self.answers.resize(self.salted.len(), false);
            stage.filter.contains_hashes(&self.salted, &mut self.answers);
            let (passed, mut count) = (&mut self.passed[..self.answers.len()], 0u32);
            for (passed, &answer) in passed.iter_mut().zip(&self.answers) {
                *passed |= answer;
                count += u32::from(*passed);
            }
            // Dropping a few keys costs more than asking for them again.
            if count as usize > passed.len() / 8 {
                self.drop_passed();
            }
        }
        self.drop_passed();
    }

    fn drop_passed(&mut self) {
        let mut kept = 0;
        for (index, passed) in self.passed[..self.hashes.len()].iter_mut().enumerate() {
            (self.hashes[kept], self.places[kept]) = (self.hashes[index], self.places[index]);
            kept += usize::from(!std::mem::take(passed));
        }
        self.hashes.truncate(kept);
        self.places.truncate(kept);
    }
}

impl ScalableFilter {
    pub(crate) fn build(design: &ScalableDesign, hashes: &[u64]) -> Result<Self> {
        let mut filter = Self { design: design.clone(), stages: Vec::new(), room: 0 };
        filter.grow()?;
        filter.insert_hashes(hashes)?;
        Ok(filter)
    }

    /// The stages, oldest first.
    pub fn stages(&self) -> impl ExactSizeIterator<Item = &StandardFilter> {
        self.stages.iter().map(|stage| &stage.filter)
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        let index = self.stages.len();
        let filter = self.design.stage(index)?.build(&[])?;
        self.stages.push(Stage { filter, salt: salt(index) });
        self.room = self.design.stage_capacity(index);
        Ok(())
    }

    /// Inserts a hash that the first `absent_from` stages are known not to pass, and returns whether
    /// it was new.
    #[inline(always)]
    fn insert_past(&mut self, absent_from: usize, hash: u64) -> Result<bool> {
        let closed = self.stages.len() - usize::from(self.room > 0);
        if any_passes(&self.stages[absent_from..closed], hash) {
            return Ok(false);
        }
        if self.room == 0 {
            self.grow()?;
        }
        let open = &mut self.stages[closed];
        let Ok(new) = open.filter.insert_new_hash(open.salted(hash));
        self.room -= u64::from(new);
        Ok(new)
    }

    /// Inserts a batch, and tells `on_new` the place of each hash that was new.
    #[inline(always)]
    fn insert_all(&mut self, hashes: &[u64], mut on_new: impl FnMut(usize)) -> Result<(), Refused> {
        let mut unmatched = Unmatched::new();
        for (chunk, start) in hashes.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
            let closed = self.stages.len() - 1;
            unmatched.sift(chunk, &self.stages[..closed]);
            let Stage { filter, salt } = &self.stages[closed];
            let (scatter, table, salt) =
                (filter.design().scatter(), filter.array().buffer().prefetcher(), *salt);
            let fetch = |hash: u64| scatter.fetch(hash.wrapping_mul(salt), table, 1);
            let insert = |index: usize, hash| {
                if self.insert_past(closed, hash)? {
                    on_new(start + unmatched.places[index]);
                }
                Ok(())
            };
            let inserted = Kernel::active().run(
                #[inline(always)]
                || batch::try_each(&unmatched.hashes, scatter.lookahead(table), fetch, insert),
            );
            inserted
                .map_err(|it| Refused { accepted: start + unmatched.places[it.accepted], ..it })?;
        }
        Ok(())
    }
}

#[inline(always)]
fn any_passes(stages: &[Stage], hash: u64) -> bool {
    stages.iter().rev().any(|stage| stage.filter.contains_hash(stage.salted(hash)))
}

impl Filter for ScalableFilter {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        any_passes(&self.stages, hash)
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        let mut unmatched = Unmatched::new();
        for (chunk, answers) in hashes.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            unmatched.sift(chunk, &self.stages);
            answers.fill(true);
            for &place in &unmatched.places {
                answers[place] = false;
            }
        }
    }

    fn bits(&self) -> u64 {
        self.stages().map(Filter::bits).sum()
    }

    fn implied_fpr(&self) -> f64 {
        self.stages().fold(0.0, |total, stage| total + (1.0 - total) * stage.implied_fpr())
    }

    fn estimated_keys(&self) -> f64 {
        self.stages().map(Filter::estimated_keys).sum()
    }

    fn fill(&self) -> f64 {
        self.stages().map(|stage| stage.array().count_ones()).sum::<u64>() as f64
            / self.bits() as f64
    }
}

impl Insert for ScalableFilter {
    type Error = Error;

    #[inline]
    fn insert_hash(&mut self, hash: u64) -> Result<()> {
        self.insert_past(0, hash).map(drop)
    }

    #[inline]
    fn insert_new_hash(&mut self, hash: u64) -> Result<bool> {
        self.insert_past(0, hash)
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<(), Refused> {
        self.insert_all(hashes, drop)
    }

    fn insert_new_hashes(&mut self, hashes: &[u64], new: &mut [bool]) -> Result<(), Refused> {
        new.fill(false);
        self.insert_all(hashes, |place| new[place] = true)
    }

    fn clear(&mut self) {
        self.stages.truncate(1);
        self.stages[0].filter.clear();
        self.room = self.design.stage_capacity(0);
    }
}

impl Designed for ScalableFilter {
    type Design = ScalableDesign;

    fn design(&self) -> &ScalableDesign {
        &self.design
    }
}

/// Each stage carries its own size, so loading never depends on how a later release would size it.
// SAFETY: reading only puts the tables in its fields, and it changes them only through `&mut`.
#[allow(unsafe_code)]
unsafe impl InPlace for ScalableFilter {}

impl Encode for ScalableFilter {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        out.u64(self.stages.len() as u64)?;
        out.u64(self.room)?;
        self.stages().try_for_each(|stage| {
            let scatter = stage.design().scatter();
            out.u64(scatter.slots())?;
            out.u64(u64::from(scatter.probes()))?;
            stage.write_payload(out)
        })
    }

    fn read_payload(design: ScalableDesign, payload: &mut Payload) -> Result<Self> {
        let (count, room) = (payload.u64()?, payload.u64()?);
        if !(1..=MAX_STAGES as u64).contains(&count)
            || room > design.stage_capacity(count as usize - 1)
        {
            return Err(Error::damaged("its stages do not fit its design"));
        }
        let read_stage = |index| {
            let scatter = Scatter::new(payload.u64()?, payload.u64()?).map_err(Error::damaged)?;
            Ok(Stage {
                filter: StandardFilter::read_payload(scatter.into(), payload)?,
                salt: salt(index),
            })
        };
        let stages = (0..count as usize).map(read_stage).collect::<Result<_>>()?;
        Ok(Self { design, stages, room })
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_core::hashing::random_words;

    use super::*;

    #[test]
    fn a_stage_under_the_hash_floor_is_refused_and_loses_nothing() {
        let design: ScalableDesign =
            "scalable:initial=10,fpr=1e-14,growth=2,tightening=0.5".parse().unwrap();
        let hashes: Vec<u64> = random_words(1).take(5_000).collect();
        let mut filter = design.build(&[]).unwrap();
        let refused = filter.insert_hashes(&hashes).unwrap_err();
        assert!(refused.cause.to_string().contains("floor"), "{refused}");
        assert_eq!(refused.accepted, 10 * ((1 << filter.stages().len()) - 1));
        assert!(hashes[..refused.accepted].iter().all(|&hash| filter.contains_hash(hash)));
        assert!(!filter.contains_hash(hashes[refused.accepted]));
    }
}
