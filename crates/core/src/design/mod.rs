//! Designs: validated parameters, and the theory that sizes them and predicts their rate.

pub mod number;
mod request;
pub mod search;
mod spec;

pub use request::{Goal, Request, hash_floor, with_hash_floor};
pub(crate) use spec::plain_numbers;
pub use spec::{Spec, unknown_name};

use crate::hashing::sorted_hashes;
use crate::memory::zeroed_vec;
use crate::{Error, Filter, Promise, Result};

/// Each hash as many times as its count, but at most `most` times.
pub fn every_copy(counts: &[(u64, u64)], most: u64) -> Result<Vec<u64>> {
    let total =
        counts.iter().fold(0u64, |total, &(_, count)| total.saturating_add(count.min(most)));
    let mut hashes = zeroed_vec(total)?;
    hashes.clear();
    for &(hash, count) in counts {
        hashes.extend(std::iter::repeat_n(hash, count.min(most) as usize));
    }
    Ok(hashes)
}

/// Passes on each hash as many times as `copies` makes of its count, a few thousand at a time.
pub fn each_copy<E>(
    counts: &[(u64, u64)],
    copies: impl Fn(u64) -> u64,
    mut take: impl FnMut(&[u64]) -> Result<(), E>,
) -> Result<(), E> {
    let mut hashes = Vec::new();
    counts.chunks(8 * crate::batch::CHUNK).try_for_each(|counts| {
        hashes.clear();
        for &(hash, count) in counts {
            hashes.extend(std::iter::repeat_n(hash, copies(count) as usize));
        }
        take(&hashes)
    })
}

/// The parameters of one variant, apart from any filter.
pub trait Design: Clone + Send + Sync + Sized + 'static {
    /// What the design builds.
    type Filter: Filter;

    /// The variant's name, which opens the text form.
    const NAME: &'static str;

    /// The names of the parameters in the text form. The first is the one that scales with the keys.
    const PARAMETERS: &'static [&'static str];

    /// Whether its counts are only rough, and not exact but for the rate.
    const ROUGH_COUNTS: bool = false;

    /// Whether it holds only the latest inserts, so that their order matters.
    const FORGETS: bool = false;

    /// Whether it builds the same bytes from hashes in any order.
    const IGNORES_ORDER: bool = false;

    /// The bytes of working memory for each key that building takes, beside the hashes and the filter.
    const SCRATCH_BYTES: u64 = 0;

    /// The further bytes for each key that a thread is working on, and the most keys that one has at a time.
    const SHARD: (u64, u64) = (0, 0);

    /// Keeps the parameters that `spec` gives, and chooses the others to serve the request.
    ///
    /// The given ones may put the request out of reach. [`Model::sized`] checks for that.
    fn fit(spec: &Spec, request: Request) -> Result<Self>;

    /// Other settings that a search should try: ones that save memory or time, and that last.
    fn alternatives(_request: Request) -> Vec<Spec> {
        Vec::new()
    }

    /// The full text form.
    fn spec(&self) -> Spec;

    /// The bits that a filter of `keys` distinct keys, each added once, is expected to hold.
    fn bits(&self, keys: u64) -> u64;

    /// The bits that such a filter is all but sure to stay within, where its size varies with its keys.
    fn most_bits(&self, keys: u64) -> u64 {
        self.bits(keys)
    }

    /// The bits expected in such a filter's saved contents, without the header.
    fn wire_bits(&self, keys: u64) -> u64 {
        self.bits(keys)
    }

    /// The most keys that could fit, for a table that can run out of slots or for a window.
    fn most_keys(&self) -> u64 {
        u64::MAX
    }

    /// Whether so many keys are all but sure to fit, in no more than [`most_bits`](Self::most_bits).
    fn surely_holds(&self, keys: u64) -> bool {
        keys <= self.most_keys()
    }

    /// Builds a filter that holds these hashes.
    fn build(&self, hashes: &[u64]) -> Result<Self::Filter>;

    /// [`build`](Self::build), free to overwrite the hashes and to use so many threads.
    fn build_spending(&self, hashes: &mut [u64], _threads: usize) -> Result<Self::Filter> {
        self.build(hashes)
    }

    /// [`build_spending`](Self::build_spending), to bytes that do not show the order of the hashes.
    fn build_unordered(&self, hashes: &mut [u64], threads: usize) -> Result<Self::Filter> {
        if Self::IGNORES_ORDER {
            return self.build_spending(hashes, threads);
        }
        self.build_spending(&mut sorted_hashes(hashes)?, threads)
    }

    /// Builds from each distinct hash and how many copies of it there are.
    fn build_counted(&self, counts: &[(u64, u64)]) -> Result<Self::Filter> {
        self.build(&every_copy(counts, u64::MAX)?)
    }

    /// How many keys' worth of capacity to allow for this many copies of one.
    fn room_for(_copies: u64) -> u64 {
        1
    }

    /// [`fit`](Self::fit), after checking the names in `spec`, and only if the keys have room.
    fn fit_checked(spec: &Spec, request: Request) -> Result<Self> {
        spec.check(Self::NAME, Self::PARAMETERS)?;
        let design = Self::fit(spec, request)?;
        let (most, keys) = (design.most_keys(), request.keys());
        if keys <= most {
            return Ok(design);
        }
        Err(Error::Unreachable(format!("{} has only {most} slots for {keys} keys", design.spec())))
    }

    /// Reads a full text form, in which no parameter is left to sizing.
    fn from_spec(spec: &Spec) -> Result<Self> {
        spec.check(Self::NAME, Self::PARAMETERS)?;
        spec.require(Self::PARAMETERS)?;
        Self::fit(spec, Request::UNUSED)
    }

    /// A shortcut for [`from_spec`](Self::from_spec) that allocates nothing, and may give up on any text.
    fn from_own_text(_text: &[u8]) -> Option<Self> {
        None
    }
}

/// A design with a formula for its rate. The one formula sizes, draws the curve and sets the tests.
pub trait Model: Design {
    /// The mean rate over seeds with `keys` distinct keys, the hash's floor included.
    fn predict(&self, keys: u64) -> Prediction;

    /// How far one filter's rate strays from that mean, as a standard deviation in keys.
    ///
    /// In a table of fingerprints it is that of the number of keys that share one.
    fn key_spread(&self, keys: u64) -> f64 {
        (keys as f64 * self.predict(keys).fpr / 2.0).sqrt()
    }

    /// See [`Promise::key_limit`], which a design that grows need not work out.
    fn key_limit(&self, promise: Promise) -> f64 {
        promise.key_limit(self)
    }

    /// The design that keeps the parameters in `spec` and meets the request, or why there is none.
    fn sized(spec: &Spec, request: Request) -> Result<Self> {
        let design = Self::fit_checked(spec, request)?;
        let keys = request.keys();
        request.check(&design.spec(), Some(design.predict(keys).fpr), design.bits(keys))?;
        Ok(design)
    }

    /// The smallest design that holds `keys` keys at a rate of `fpr` or better.
    fn for_fpr(keys: u64, fpr: f64) -> Result<Self> {
        Self::sized(&Spec::new(Self::NAME), Request::fpr(keys, fpr)?)
    }

    /// The design with the lowest rate in `bits_per_key` bits of memory for each of `keys` keys.
    fn for_bits_per_key(keys: u64, bits_per_key: f64) -> Result<Self> {
        Self::sized(&Spec::new(Self::NAME), Request::bits_per_key(keys, bits_per_key)?)
    }
}

/// A predicted false-positive rate, and how far it can be trusted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    /// The rate.
    pub fpr: f64,
    /// What kind of statement that is.
    pub accuracy: Accuracy,
    /// What the textbooks' formulas give, for the one variant that they describe.
    pub textbook: Option<Textbook>,
}

impl Prediction {
    /// An exact rate for ideal hashes, raised by the floor for `keys` keys.
    pub fn exact(ideal_fpr: f64, keys: u64) -> Self {
        let fpr = with_hash_floor(ideal_fpr, keys as f64);
        Self { fpr, accuracy: Accuracy::Exact, textbook: None }
    }
}

/// How a predicted rate relates to the true mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Accuracy {
    /// Equal to it.
    Exact,
    /// Within this share of it.
    Within(f64),
    /// At or above it.
    UpperBound,
}

impl Accuracy {
    /// The relative gap that a measurement may show without contradicting the model.
    pub fn tolerance(self) -> f64 {
        match self {
            Self::Within(share) => share,
            Self::Exact | Self::UpperBound => 1e-3,
        }
    }
}

/// The usual formulas for a standard filter. Both are too low, by much if the filter is small.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Textbook {
    /// `(1 - (1 - 1/m)^(kn))^k`.
    pub classic: f64,
    /// `(1 - e^(-kn/m))^k`.
    pub asymptotic: f64,
}

/// Gives a design `Display` and `FromStr` through its full text form.
#[macro_export]
macro_rules! text_form {
    ($design:ty) => {
        impl ::std::fmt::Display for $design {
            fn fmt(&self, out: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(&$crate::Design::spec(self), out)
            }
        }

        impl ::std::str::FromStr for $design {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                $crate::Design::from_spec(&text.parse()?)
            }
        }
    };
}
