//! Sizing.

use std::marker::PhantomData;

use bloomlab_core::design::search::least;
use bloomlab_core::design::{each_copy, every_copy};
use bloomlab_core::memory::{MAX_BITS, whole_words};
use bloomlab_core::{Design, Error, Goal, Insert, Model, Prediction, Request, Result, Spec};

use crate::CuckooFilter;
use crate::layout::{Buckets, Layout, SemiSorted, Shape, Windows};

const MAX_CELLS: u64 = MAX_BITS / (8 * 32);
/// A rate can be bought with empty slots, but past this many times the safe size it is not worth it.
const MOST_DILUTION: u64 = 4;

/// `cuckoo:buckets=B,slots=S,fingerprint=F`: `S` is 2, 4 or 8, and `F` is 4 to 32 bits.
///
/// The model of each layout is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CuckooDesign<L = Buckets> {
    pub(crate) shape: Shape,
    layout: PhantomData<L>,
}

/// `cuckoo-semisorted:buckets=B,fingerprint=F`, with four slots a bucket.
pub type SemiSortedDesign = CuckooDesign<SemiSorted>;

/// `cuckoo-windowed:slots=S,fingerprint=F`, with `F + 2` bits a slot.
pub type WindowedDesign = CuckooDesign<Windows>;

bloomlab_core::text_form!(CuckooDesign);
bloomlab_core::text_form!(SemiSortedDesign);
bloomlab_core::text_form!(WindowedDesign);

impl<L: Layout> CuckooDesign<L> {
    /// The number of slots in the table.
    pub fn total_slots(&self) -> u64 {
        self.shape.cells * u64::from(self.shape.cell_slots)
    }

    pub(crate) fn layout(&self) -> L {
        L::new(self.shape)
    }

    /// Sized tables have an even number of cells, which keeps a key's two buckets distinct.
    fn with_pairs(self, pairs: u64) -> Self {
        Self { shape: Shape { cells: 2 * pairs, ..self.shape }, ..self }
    }

    /// The table that serves the request with this size of cell and fingerprint, if one does.
    fn resized(self, request: Request) -> Option<Self> {
        let keys = request.keys();
        let safe = least(L::LEAST_CELLS.div_ceil(2), MAX_CELLS / 2, |pairs| {
            self.with_pairs(pairs).layout().safely_holds(keys)
        })?;
        let pairs = match request.goal() {
            Goal::Fpr(_) => {
                let enough = |pairs| request.accepts_fpr(self.with_pairs(pairs).predict(keys).fpr);
                least(safe, (safe * MOST_DILUTION).min(MAX_CELLS / 2), enough)?
            }
            Goal::Bits(budget) => {
                (budget / 64 * 64 / (2 * self.layout().cell_bits())).min(MAX_CELLS / 2)
            }
        };
        (pairs >= safe).then(|| self.with_pairs(pairs))
    }
}

impl<L: Layout> Design for CuckooDesign<L> {
    type Filter = CuckooFilter<L>;
    const NAME: &'static str = L::NAME;
    const PARAMETERS: &'static [&'static str] = L::PARAMETERS;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let keys = request.keys();
        let cell_slots = match L::CELL_SLOTS {
            &[only] => only,
            choices => spec.choice("slots", choices)?.unwrap_or(choices[0]),
        };
        let widths = spec.count("fingerprint", 4..=32)?.map_or(4..=32, |bits| bits..=bits);
        let (shortest, longest) = (*widths.start(), *widths.end());
        let design = |cells, fingerprint_bits| Self {
            shape: Shape { cells, cell_slots, fingerprint_bits },
            layout: PhantomData,
        };

        if let Some(cells) = spec.count(L::PARAMETERS[0], L::LEAST_CELLS..=MAX_CELLS)? {
            let mut choices = widths.map(|bits| design(cells, bits));
            return Ok(match request.goal() {
                Goal::Fpr(_) => choices
                    .find(|it| request.accepts_fpr(it.predict(keys).fpr))
                    .unwrap_or(design(cells, longest)),
                Goal::Bits(budget) => {
                    choices.rfind(|it| it.bits(keys) <= budget).unwrap_or(design(cells, shortest))
                }
            });
        }
        let choices = widths.filter_map(|bits| design(L::LEAST_CELLS, bits).resized(request));
        let fpr = |design: &Self| design.predict(keys).fpr;
        let chosen = match request.goal() {
            Goal::Fpr(_) => choices
                .min_by(|a, b| a.bits(keys).cmp(&b.bits(keys)).then(fpr(a).total_cmp(&fpr(b)))),
            Goal::Bits(_) => choices.min_by(|a, b| fpr(a).total_cmp(&fpr(b))),
        };
        chosen.ok_or_else(|| {
            Error::Unreachable(match request.goal() {
                Goal::Fpr(fpr) => format!("{longest}-bit fingerprints are too short for a rate of {fpr:e} with this many keys"),
                Goal::Bits(_) => "this memory is too little for a cuckoo table to hold the keys safely".into(),
            })
        })
    }

    fn alternatives(_request: Request) -> Vec<Spec> {
        let bare = Spec::new(Self::NAME);
        let others = L::CELL_SLOTS[1..].iter().map(|slots| bare.clone().with("slots", slots));
        // Fingerprints of whole bytes are the quickest to compare.
        let widths = |spec: Spec| {
            [spec.clone().with("fingerprint", 8), spec.clone().with("fingerprint", 16), spec]
        };
        others.chain([bare.clone()]).flat_map(widths).collect()
    }

    fn spec(&self) -> Spec {
        let spec = Spec::new(Self::NAME).with(L::PARAMETERS[0], self.shape.cells);
        let spec =
            if L::CELL_SLOTS.len() > 1 { spec.with("slots", self.shape.cell_slots) } else { spec };
        spec.with("fingerprint", self.shape.fingerprint_bits)
    }

    fn bits(&self, _keys: u64) -> u64 {
        whole_words(self.shape.cells * self.layout().cell_bits())
    }

    fn most_keys(&self) -> u64 {
        self.total_slots()
    }

    fn surely_holds(&self, keys: u64) -> bool {
        self.layout().safely_holds(keys)
    }

    fn build(&self, hashes: &[u64]) -> Result<CuckooFilter<L>> {
        CuckooFilter::build(*self, hashes)
    }

    fn build_counted(&self, counts: &[(u64, u64)]) -> Result<CuckooFilter<L>> {
        let mut filter = self.build(&every_copy(counts, 1)?)?;
        for &(hash, copies) in counts.iter().filter(|&&(_, copies)| copies > Self::room_for(copies))
        {
            filter.add_copies(hash, copies - 1)?;
        }
        each_copy(
            counts,
            |copies| Self::room_for(copies).saturating_sub(1),
            |hashes| filter.insert_hashes(hashes),
        )?;
        Ok(filter)
    }

    /// A few copies take less memory in slots than as a count.
    fn room_for(copies: u64) -> u64 {
        if copies <= 4 { copies } else { 1 }
    }
}

impl<L: Layout> Model for CuckooDesign<L> {
    fn predict(&self, keys: u64) -> Prediction {
        Prediction::exact(self.layout().fpr(keys), keys)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_follows_the_keys_with_no_jump_at_a_power_of_two() {
        for keys in [10_000, 980_000, 1_000_000, 1_048_577, 1_153_434] {
            let design = <CuckooDesign>::for_fpr(keys, 0.01).unwrap();
            assert!(
                (design.bits(keys) as f64 / keys as f64 - 10.0 / 0.95).abs() < 0.02,
                "{design}"
            );
        }
    }

    #[test]
    fn the_smaller_layouts_are_smaller() {
        assert!(SemiSortedDesign::for_fpr(1_000_000, 0.002).unwrap().bits(0) <= 11_700_000);
        assert!(WindowedDesign::for_fpr(1_000_000, 0.004).unwrap().bits(0) <= 10_800_000);
    }

    #[test]
    fn short_fingerprints_get_a_lower_load() {
        let spec = Spec::new("cuckoo").with("fingerprint", 4);
        let design = <CuckooDesign>::sized(&spec, Request::fpr(1_000_000, 0.5).unwrap()).unwrap();
        assert!(design.total_slots() > 2_000_000, "{design}");
    }
}
