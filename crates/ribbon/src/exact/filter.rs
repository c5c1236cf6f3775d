//! The two stages, their design, and their byte form.

use std::io;

use bloomlab_core::cpu::Kernel;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::hashing::salt;
use bloomlab_core::{
    Design, Designed, Encode, Filter, Goal, InPlace, Model, Prediction, Request, Result, Spec,
};

use crate::layer::expected_bits;
use crate::values::{MOST_BITS, Values};

/// It makes the second stage independent of the first.
const SECOND_STAGE: u64 = salt(1);

/// `ribbon-exact:fingerprint=C`, the bits in the first stage. A key in neither list passes at
/// `2^-(C+1)`. Its model is exact, and its sizes are those with nothing excluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExactDesign {
    pub(super) fingerprint_bits: u32,
}

bloomlab_core::text_form!(ExactDesign);

impl ExactDesign {
    /// The bits expected in a filter of these many members that excludes these many other keys.
    pub fn bits_excluding(&self, members: f64, excluded: f64) -> f64 {
        let first =
            (self.fingerprint_bits > 0).then(|| expected_bits(members, self.fingerprint_bits));
        first.unwrap_or(0.0)
            + expected_bits(members + excluded * 0.5f64.powi(self.fingerprint_bits as i32), 1)
    }
}

impl Design for ExactDesign {
    type Filter = ExactFilter;
    const NAME: &'static str = "ribbon-exact";
    const PARAMETERS: &'static [&'static str] = &["fingerprint"];
    const IGNORES_ORDER: bool = true;
    const SCRATCH_BYTES: u64 = 24;

    fn fit(spec: &Spec, request: Request) -> Result<Self> {
        let (keys, of) = (request.keys(), |fingerprint_bits| Self { fingerprint_bits });
        let chosen = match (spec.count("fingerprint", 0..=MOST_BITS)?, request.goal()) {
            (Some(bits), _) => bits,
            (None, Goal::Fpr(_)) => (0..MOST_BITS)
                .find(|&bits| request.accepts_fpr(of(bits).predict(keys).fpr))
                .unwrap_or(MOST_BITS),
            (None, Goal::Bits(budget)) => {
                (0..=MOST_BITS).rfind(|&bits| of(bits).most_bits(keys) <= budget).unwrap_or(0)
            }
        };
        Ok(of(chosen))
    }

    fn spec(&self) -> Spec {
        Spec::new(Self::NAME).with("fingerprint", self.fingerprint_bits)
    }

    fn bits(&self, keys: u64) -> u64 {
        self.bits_excluding(keys as f64, 0.0) as u64
    }

    fn most_bits(&self, keys: u64) -> u64 {
        self.bits_excluding(crate::layer::with_margin(keys), 0.0).ceil() as u64
    }

    fn wire_bits(&self, keys: u64) -> u64 {
        self.bits(keys).saturating_add(64 * 8)
    }

    fn build(&self, hashes: &[u64]) -> Result<ExactFilter> {
        let (first, members) = Values::zeros(hashes.to_vec(), self.fingerprint_bits)?;
        ExactFilter::new((first, members), hashes.iter().copied(), &[])
    }
}

impl Model for ExactDesign {
    fn predict(&self, keys: u64) -> Prediction {
        let fpr = 0.5f64.powi(self.fingerprint_bits as i32 + 1);
        Prediction::exact(if keys == 0 { 0.0 } else { fpr }, keys)
    }
}

/// [`ExactSet`](super::ExactSet) on hashes. Both stages give a member zero.
#[derive(Clone, Debug, PartialEq)]
pub struct ExactFilter {
    design: ExactDesign,
    members: u64,
    first: Values,
    second: Values,
}

impl ExactFilter {
    /// From the first stage and its number of members, and the excluded hashes that pass it.
    pub(super) fn new(
        (first, count): (Values, u64),
        members: impl Iterator<Item = u64>,
        passing: &[u64],
    ) -> Result<Self> {
        let verdicts = members.map(|hash| (hash, 0)).chain(passing.iter().map(|&hash| (hash, 1)));
        let items = verdicts.map(|(hash, verdict)| [hash.wrapping_mul(SECOND_STAGE), verdict]);
        let second = Values::of_pairs(items.collect(), 1)?;
        Ok(Self {
            design: ExactDesign { fingerprint_bits: first.width },
            members: count,
            first,
            second,
        })
    }

    #[inline(always)]
    fn is_confirmed(&self, kernel: Kernel, hash: u64) -> bool {
        self.second.get(kernel, hash.wrapping_mul(SECOND_STAGE)) == 0 && self.members > 0
    }
}

impl Filter for ExactFilter {
    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        Kernel::active().run_knowing(
            #[inline(always)]
            move |kernel| self.first.get(kernel, hash) == 0 && self.is_confirmed(kernel, hash),
        )
    }

    fn contains_hashes(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        self.first.each(hashes, |index, value| answers[index] = value == 0);
        Kernel::active().run_knowing(
            #[inline(always)]
            |kernel| {
                for (answer, &hash) in answers.iter_mut().zip(hashes) {
                    *answer = *answer && self.is_confirmed(kernel, hash);
                }
            },
        );
    }

    fn bits(&self) -> u64 {
        self.first.layers.bits() + self.second.layers.bits()
    }

    fn implied_fpr(&self) -> f64 {
        self.design.predict(self.members).fpr
    }

    fn estimated_keys(&self) -> f64 {
        self.members as f64
    }

    fn fill(&self) -> f64 {
        (self.members as f64 / self.second.layers.slots() as f64).min(1.0)
    }
}

impl Designed for ExactFilter {
    type Design = ExactDesign;

    fn design(&self) -> &ExactDesign {
        &self.design
    }
}

// SAFETY: reading only puts the tables in its fields, and it changes them only through `&mut`.
#[allow(unsafe_code)]
unsafe impl InPlace for ExactFilter {}

impl Encode for ExactFilter {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        out.u64(self.members)?;
        [&self.first, &self.second].into_iter().try_for_each(|stage| stage.layers.write(out))
    }

    fn read_payload(design: ExactDesign, payload: &mut Payload) -> Result<Self> {
        let (members, first) = (payload.u64()?, Values::read(design.fingerprint_bits, payload)?);
        Ok(Self { design, members, first, second: Values::read(1, payload)? })
    }
}
