//! Any two of keys, rate and memory give the third.

use bloomlab::catalog::{AnyDesign, Choice, Target};
use bloomlab::text;
use bloomlab::{Error, Prediction, Result};
use bloomlab_core::design::search::least;

use crate::SizeRow;

/// The two that are known.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each is named by its fields")]
pub enum Given {
    KeysAndRate { keys: u64, fpr: f64 },
    KeysAndMemory { keys: u64, bytes: u64 },
    RateAndMemory { fpr: f64, bytes: u64 },
}

/// A design, and what it was sized for.
pub struct Sizing {
    /// Its variant, with the parameters that were fixed.
    pub choice: Choice,
    /// The rate or the memory that it was held to.
    pub target: Target,
    /// The keys that it holds.
    pub keys: u64,
    /// The design.
    pub design: Box<dyn AnyDesign>,
}

impl Sizing {
    /// A choice's design for so many keys.
    pub fn new(choice: &Choice, keys: u64, target: Target) -> Result<Self> {
        Ok(Self { choice: choice.clone(), target, keys, design: choice.sure_design(keys, target)? })
    }

    /// Its figures.
    pub fn row(&self) -> SizeRow {
        SizeRow::new(&*self.design, self.keys)
    }

    /// Its memory.
    pub fn bits(&self) -> u64 {
        self.design.bits(self.keys)
    }

    /// Its memory for each key.
    pub fn bits_per_key(&self) -> f64 {
        self.bits() as f64 / self.keys as f64
    }

    /// Its rate, if its variant has a model.
    pub fn prediction(&self) -> Option<Prediction> {
        self.design.predict(self.keys)
    }
}

impl Given {
    fn keys_and_target(self) -> (u64, Target) {
        match self {
            Self::KeysAndRate { keys, fpr } => (keys, Target::Fpr(fpr)),
            Self::KeysAndMemory { keys, bytes } => {
                (keys, Target::BitsPerKey(8.0 * bytes as f64 / keys as f64))
            }
            Self::RateAndMemory { fpr, .. } => (1, Target::Fpr(fpr)),
        }
    }

    /// The same rate, or else the same memory, for so many keys.
    #[must_use]
    pub fn for_keys(self, keys: u64) -> Self {
        match self {
            Self::KeysAndMemory { bytes, .. } => Self::KeysAndMemory { keys, bytes },
            Self::KeysAndRate { fpr, .. } | Self::RateAndMemory { fpr, .. } => {
                Self::KeysAndRate { keys, fpr }
            }
        }
    }

    /// Fails if no filter could meet it.
    pub fn check(self) -> Result<()> {
        let (keys, target) = self.keys_and_target();
        target.request(keys).map(drop)
    }

    /// The least memory, the lowest rate or the most keys that a choice allows.
    pub fn size(self, choice: &Choice) -> Result<Sizing> {
        let (keys, target) = self.keys_and_target();
        let sizing = Sizing::new(choice, keys, target)?;
        let Self::RateAndMemory { fpr, bytes } = self else { return Ok(sizing) };
        let budget = bytes.saturating_mul(8);
        if sizing.bits() > budget {
            let least = text::bytes(sizing.bits() as f64 / 8.0);
            return Err(Error::Unreachable(format!("it takes {least} for even one key")));
        }
        Sizing::new(choice, most_keys(choice, fpr, budget), target)
    }
}

/// A number of keys that fits the budget, while one more does not. One key must fit.
fn most_keys(choice: &Choice, fpr: f64, budget: u64) -> u64 {
    let bits_for = |keys| Sizing::new(choice, keys, Target::Fpr(fpr)).ok().map(|it| it.bits());
    let fits = |keys| keys <= 1 || bits_for(keys).is_some_and(|bits| bits <= budget);
    // Memory is nearly in proportion to the keys, so a few corrections leave little to search.
    let correct = |keys: u64, _| {
        bits_for(keys)
            .map_or(keys, |bits| (keys as f64 * budget as f64 / bits as f64) as u64)
            .max(1)
    };
    let guess = (0..3).fold((budget as f64 / (1.0 - fpr.log2())) as u64 + 1, correct);
    match fits(guess) {
        true => least(guess, u64::MAX, |keys| !fits(keys)).map_or(u64::MAX, |keys| keys - 1),
        false => least(1, guess, |fewer| fits(guess - fewer)).map_or(1, |fewer| guess - fewer),
    }
}

#[cfg(test)]
mod tests {
    use bloomlab::catalog;

    use super::*;

    #[test]
    fn the_keys_found_fit_the_memory_and_one_more_does_not() {
        for choice in catalog::entries().iter().map(Choice::from) {
            for (fpr, bytes) in [(0.01, 1_000_000), (1e-6, 5_000), (0.3, 1 << 40)] {
                let found = Given::RateAndMemory { fpr, bytes }.size(&choice).unwrap();
                assert!(found.bits() <= 8 * bytes, "{:?}", found.design);
                assert!(found.prediction().unwrap().fpr <= 1.000_001 * fpr, "{:?}", found.design);
                let more = Given::KeysAndRate { keys: found.keys + 1, fpr }.size(&choice);
                assert!(!more.is_ok_and(|it| it.bits() <= 8 * bytes), "{:?}", found.design);
            }
        }
    }

    #[test]
    fn a_fixed_size_is_filled_to_the_rate() {
        let spec = "standard:bits=9600,k=7".parse().unwrap();
        let choice = Choice::among(catalog::entries(), spec).unwrap();
        let within = |bytes| Given::RateAndMemory { fpr: 0.01, bytes }.size(&choice);
        assert_eq!(within(1 << 20).unwrap().keys, 1_000);
        assert!(within(1_199).err().unwrap().to_string().contains("1.20 kB"));
    }
}
