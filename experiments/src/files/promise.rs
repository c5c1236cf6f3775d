//! Whether a filter that has taken more keys still has the rate that it was built for.

use anyhow::{Result, bail};
use bloomlab::catalog::Entry;
use bloomlab::hashing::random_words;
use bloomlab::{Labelled, Promise, Request, Spec};

use crate::measure::stats::Sample;
use crate::text;

/// How far past its promise a filter may go, in standard deviations of one filter at capacity.
const DEVIATIONS: f64 = 5.0;
const SAMPLES: u64 = 200;
const MOST_SAMPLED_KEYS: f64 = 5_000.0;
const MOST_SAMPLED_BITS: f64 = 4e6;

/// Fails if the rate has risen from `earlier_fpr` to clearly more than was promised.
pub fn ensure_kept(labelled: &Labelled, entry: &Entry, earlier_fpr: f64) -> Result<()> {
    let filter = &labelled.filter;
    let (Some(promise), Some(contents), false) =
        (labelled.label.promise, filter.as_contents(), entry.abilities().grow)
    else {
        return Ok(());
    };
    let (implied, keys) = (filter.implied_fpr(), filter.estimated_keys());
    if implied <= promise.fpr.max(earlier_fpr)
        || keys <= promise.capacity as f64
        || implied <= promise.fpr + DEVIATIONS * deviation(entry, &contents.spec(), promise)?
    {
        return Ok(());
    }
    let (held, advice) = match keys.is_finite() {
        true => (
            format!("about {}", text::count(keys as u64)),
            format!("--capacity {:.0} or more", (keys * 1.25).ceil()),
        ),
        false => ("far more".into(), "a much larger --capacity".into()),
    };
    bail!(
        "the rate would rise to {}, where {} was promised: the filter is for {} and would hold {held}. Nothing was saved; \
         to rebuild, give filter build all the keys and {advice}, or use --variant scalable",
        text::rate(implied),
        text::rate(promise.fpr),
        text::counted(promise.capacity, "key")
    )
}

/// The spread of the rate between filters at capacity, found by building many. A large design is
/// scaled down for that, since its spread falls with the square root of its size.
fn deviation(entry: &Entry, spec: &Spec, promise: Promise) -> Result<f64> {
    let mut design = entry.fit(spec, Request::fpr(1, 0.5)?)?;
    let (capacity, bits) = (promise.capacity as f64, design.bits(promise.capacity) as f64);
    let keys =
        (capacity * (MOST_SAMPLED_KEYS / capacity).min(MOST_SAMPLED_BITS / bits).min(1.0)).ceil();
    if keys < capacity {
        let shape = spec.clone().without(entry.parameters()[0]);
        // A table too full to be safe when small has slots, not bits, and its rate hardly varies.
        let Ok(smaller) = entry.fit(&shape, Request::bits_per_key(keys as u64, bits / capacity)?)
        else {
            return Ok(0.0);
        };
        design = smaller;
    }
    let rate = |seed| {
        design
            .build(&Vec::from_iter(random_words(seed).take(keys as usize)))
            .map(|filter| filter.implied_fpr())
    };
    let rates: Vec<f64> = (0..SAMPLES).flat_map(rate).collect();
    Ok(Sample::of(&rates).deviation * (keys / capacity).sqrt())
}
