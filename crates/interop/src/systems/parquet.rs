//! Parquet.

use bloomlab_core::{Error, Result};

use super::advice::{Advice, DEFAULT, from_the_top};
use super::setting::{Recipe, Setting, Want};
use crate::parquet::{MAX_BYTES, formula_bits_per_key, java_writer_bytes, rate, writer_bytes};

const JAVA_DEFAULT_CAP: u64 = 1 << 20;

fn too_large() -> Error {
    Error::Unreachable(
        "no bitset of up to 128 MiB reaches this rate, with so many values in a row group".into(),
    )
}

fn of_size(text: String, bytes: u64, ndv: u64) -> Result<Setting> {
    let recipe = Some(Recipe::Parquet { bytes, header: true, fold_to: None });
    Ok(Setting { recipe, ..Setting::new(text, 8 * bytes, rate(bytes, ndv)?) })
}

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
    let default = of_size("parquet.bloom.filter.enabled#column=true".into(), JAVA_DEFAULT_CAP, ndv);
    Advice {
        advised: best.map(|it| it.0).ok_or_else(too_large),
        obvious: setting(want.fpr, true),
        others: Vec::from_iter(default.map(|it| (DEFAULT, it))),
        notes,
    }
}

/// Iceberg writes through parquet-java. Releases that take no count give every filter the most bytes allowed.
pub fn advise_iceberg(want: Want) -> Advice {
    let ndv = want.keys;
    let setting = |properties: &[(&str, String)], bytes| {
        let all = [("enabled.column.col", "true".into())].into_iter().chain(properties.to_vec());
        let lines =
            all.map(|(name, value)| format!("  'write.parquet.bloom-filter-{name}' = '{value}'"));
        let text =
            format!("ALTER TABLE t SET TBLPROPERTIES (\n{});", Vec::from_iter(lines).join(",\n"));
        of_size(text, bytes, ndv)
    };
    let sized =
        |fpp: f64| [("ndv.column.col", ndv.to_string()), ("fpp.column.col", format!("{fpp:?}"))];
    let advised = || {
        let mut sizes = (5..=MAX_BYTES.ilog2()).map(|power| 1 << power);
        let bytes = sizes.find(|&bytes| rate(bytes, ndv).is_ok_and(|it| it <= want.fpr))?;
        let fpp = from_the_top(want.fpr).find(|&fpp| java_writer_bytes(ndv, fpp) >= bytes)?;
        setting(&[&sized(fpp)[..], &[("max-bytes", bytes.to_string())]].concat(), bytes).ok()
    };
    Advice {
        advised: advised().ok_or_else(too_large),
        obvious: setting(&sized(want.fpr), java_writer_bytes(ndv, want.fpr).min(JAVA_DEFAULT_CAP)),
        others: Vec::from_iter(setting(&[], JAVA_DEFAULT_CAP).map(|it| (DEFAULT, it))),
        notes: vec!["Put your table and column in place of t and col. max-bytes is for the whole table, so with several columns give the largest. Only files written later get filters. The properties are from Iceberg's documentation, and were not run.".into()],
    }
}
