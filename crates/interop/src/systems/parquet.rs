//! Parquet.

use bloomlab_core::Error;

use super::advice::{Advice, from_the_top};
use super::setting::{Recipe, Setting, Want};
use crate::parquet::{MAX_BYTES, formula_bits_per_key, java_writer_bytes, rate, writer_bytes};

const JAVA_DEFAULT_CAP: u64 = 1 << 20;

pub fn advise(want: Want, header: bool) -> Advice {
    let ndv = want.keys;
    let setting = |fpp: f64, folds: bool| {
        let bytes = writer_bytes(ndv, fpp);
        let text = format!("bloom_filter_options={{column: {{\"ndv\": {ndv}, \"fpp\": {fpp:?}}}}}");
        Ok(Setting {
            recipe: Some(Recipe::Parquet { bytes, header, fold_to: folds.then_some(fpp) }),
            ..Setting::new(text, 8 * bytes, rate(bytes, ndv)?)
        })
    };
    // A row group with fewer values is folded until it is as full as the formula allows. So the
    // formula's own bits a key must reach the rate, and not only the size that they round up to.
    let holds_when_full = |&fpp: &f64| {
        let keys = (8.0 * MAX_BYTES as f64 / formula_bits_per_key(fpp)).ceil() as u64;
        rate(MAX_BYTES, keys).is_ok_and(|rate| rate <= want.fpr)
    };
    let best = from_the_top(want.fpr)
        .find(holds_when_full)
        .and_then(|fpp| Some((setting(fpp, false).ok().filter(|it| it.meets(want))?, fpp)));

    let mut notes = vec!["That is pyarrow's form. There is one filter for each column of each row group, so count the distinct values in a row group.".into()];
    if let Some((_, fpp)) = best {
        let cap = match java_writer_bytes(ndv, fpp) {
            bytes if bytes > JAVA_DEFAULT_CAP => {
                format!(", parquet.bloom.filter.max.bytes={bytes}")
            }
            _ => String::new(),
        };
        notes.push("The lower fpp keeps the rate even where a writer folds the filter of a row group with fewer values.".into());
        notes.push(format!("In parquet-java or Spark: parquet.bloom.filter.enabled#column=true, parquet.bloom.filter.expected.ndv#column={ndv}, parquet.bloom.filter.fpp#column={fpp:?}, parquet.enable.dictionary#column=false{cap}. With the dictionary on, they write no filter for a column that fits in it."));
        notes.push(format!("In DuckDB: bloom_filter_false_positive_ratio {fpp:?}. It writes no filter unless dictionary_size_limit is above the distinct values."));
    }
    let refusal = || {
        Error::Unreachable(
            "no bitset of up to 128 MiB reaches this rate; use smaller row groups or a higher rate"
                .into(),
        )
    };
    Advice {
        advised: best.map(|it| it.0).ok_or_else(refusal),
        obvious: setting(want.fpr, true),
        others: Vec::new(),
        notes,
    }
}
