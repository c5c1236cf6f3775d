//! Parquet.

use bloomlab_core::{Error, Model, SplitBlockDesign};

use super::{Advice, Recipe, Setting, Want};
use crate::parquet::{MAX_BYTES, writer_bytes};

const JAVA_DEFAULT_CAP: u64 = 1 << 20;

pub fn advise(want: Want, header: bool) -> Advice {
    let ndv = want.keys;
    let setting = |fpp: f64| {
        let bytes = writer_bytes(ndv, fpp);
        // A block's eight bits come from 32 bits of the hash, which adds a floor.
        let fpr = SplitBlockDesign::new(8 * bytes)?.predict(ndv).fpr
            + ndv as f64 / (bytes / 32) as f64 / 2f64.powi(32);
        let text = format!("bloom_filter_options={{column: {{\"ndv\": {ndv}, \"fpp\": {fpp:?}}}}}");
        Ok((
            Setting {
                recipe: Some(Recipe::Parquet { bytes, header }),
                ..Setting::new(text, 8 * bytes, fpr.min(1.0))
            },
            fpp,
        ))
    };
    // A rate whose formula lands well inside a step, so that every writer agrees and none folds it.
    let inside = |bytes: u64| {
        let fpp = (-(-(ndv as f64) / (0.75 * bytes as f64)).exp_m1()).powi(8).min(0.9);
        format!("{fpp:.1e}").parse().unwrap_or(fpp)
    };
    let steps = (5..=MAX_BYTES.ilog2()).map(|power| inside(1 << power));
    let meeting =
        [want.fpr].into_iter().chain(steps).flat_map(setting).filter(|(it, _)| it.meets(want));
    let best = meeting.min_by_key(|(it, _)| it.bits());

    let mut notes = vec!["That is pyarrow's form. There is one filter for each column of each row group, so count the distinct values in a row group.".into()];
    if let Some((setting, fpp)) = &best {
        let cap = if setting.bits() / 8 > JAVA_DEFAULT_CAP {
            format!(", parquet.bloom.filter.max.bytes={}", setting.bits() / 8)
        } else {
            String::new()
        };
        notes.push(format!("In parquet-java or Spark: parquet.bloom.filter.enabled#column=true, parquet.bloom.filter.expected.ndv#column={ndv}, parquet.bloom.filter.fpp#column={fpp:?}{cap}."));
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
        obvious: setting(want.fpr).map(|it| it.0),
        others: Vec::new(),
        notes,
    }
}
