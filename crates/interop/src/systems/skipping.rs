//! The indexes by which ClickHouse and PostgreSQL skip data.

use std::f64::consts::LN_2;

use bloomlab_core::bloom::theory::exact_fpr;
use bloomlab_core::design::search::least;
use bloomlab_core::memory::MAX_BITS;
use bloomlab_core::{Error, text};

use super::advice::{Advice, DEFAULT, from_the_top, textbook_bits};
use super::setting::{Setting, Want};
use super::stores::tabled_shape;
use crate::double_hashing::double_hashing_excess;

const CLICKHOUSE_DEFAULT: f64 = 0.025;
/// From here up, its releases choose differently.
const CLICKHOUSE_HIGHEST: f64 = 0.28;
/// The bits a key and the probes that it falls back on, however low the rate.
const CLICKHOUSE_LARGEST: (u32, u32) = (19, 13);

/// The pages in a range of a BRIN index, by default.
pub const BRIN_PAGES: u64 = 128;
/// The most rows that PostgreSQL has in a page.
const BRIN_MOST_ROWS_IN_A_PAGE: u64 = 291;
const BRIN_RATES: (f64, f64) = (1e-4, 0.25);
const BRIN_LEAST_KEYS: u64 = 16;
/// It accepts 8,144, but a filter of that size that does not compress is then too large for a page.
const BRIN_MOST_BYTES: u64 = 8_120;

pub fn advise_clickhouse(want: Want) -> Advice {
    let setting = |fpr: Option<f64>| {
        let rate = fpr.unwrap_or(CLICKHOUSE_DEFAULT);
        let (bits, probes) = tabled_shape(rate, CLICKHOUSE_LARGEST.0).unwrap_or(CLICKHOUSE_LARGEST);
        let bits = want.keys.saturating_mul(bits.into()).min(MAX_BITS).next_multiple_of(8);
        let argument = fpr.map_or(String::new(), |fpr| format!("({})", text::plain(fpr)));
        let text = format!(
            "ALTER TABLE t ADD INDEX col_bloom col TYPE bloom_filter{argument} GRANULARITY 1;\n\
             ALTER TABLE t MATERIALIZE INDEX col_bloom;"
        );
        Setting::new(text, bits, exact_fpr(bits, want.keys, probes))
    };
    let rates = from_the_top(want.fpr.min(CLICKHOUSE_HIGHEST)).take_while(|&fpr| fpr > 5e-5);
    let refusal = || Error::Unreachable("its filters have at most 19 bits a value".into());
    Advice {
        advised: rates.map(Some).map(setting).find(|it| it.meets(want)).ok_or_else(refusal),
        obvious: Ok(setting(Some(want.fpr.min(CLICKHOUSE_HIGHEST)))),
        others: vec![(DEFAULT, setting(None))],
        notes: vec!["Put your table and column in place of t and col. Each granule's filter is sized for its own distinct values, so the rate hardly depends on their number.".into()],
    }
}

/// A range's filter, when `keys` values are in one that was sized for `sized_for`.
struct Brin {
    bits: u64,
    /// Its rate with ideal probes, and what its double hashing adds.
    fpr: f64,
    excess: f64,
}

impl Brin {
    fn new(sized_for: u64, fpr: f64, keys: u64) -> Self {
        let bits = ((sized_for as f64 * textbook_bits(fpr)).ceil() as u64).next_multiple_of(8);
        let probes = (LN_2 * bits as f64 / sized_for as f64).round() as u32;
        let shared_hash = keys as f64 / 2f64.powi(32);
        let fpr = exact_fpr(bits, keys, probes) + shared_hash;
        Self { bits, fpr, excess: double_hashing_excess(bits, keys, probes) }
    }

    fn setting(&self, options: &str, pages: u64) -> Setting {
        let text = format!(
            "CREATE INDEX ON t USING brin (col int8_bloom_ops{options})\n  WITH (pages_per_range = {pages});"
        );
        Setting::new(text, self.bits, (self.fpr + self.excess).min(1.0))
    }
}

pub fn advise_brin(want: Want, pages: u64) -> Advice {
    let (keys, most_rows) = (want.keys, pages.saturating_mul(BRIN_MOST_ROWS_IN_A_PAGE));
    let most_keys =
        |fpr| ((8.0 * BRIN_MOST_BYTES as f64 / textbook_bits(fpr)) as u64).min(most_rows);
    let setting = |sized_for: u64, fpr: f64| {
        let rate = text::plain(fpr);
        let options = format!("(n_distinct_per_range = {sized_for}, false_positive_rate = {rate})");
        Brin::new(sized_for, fpr, keys).setting(&options, pages)
    };
    // The rate chooses the probes, and a count above the true one buys a lower rate than it allows.
    let smallest = |fpr: f64| {
        let is_enough = |sized_for| {
            let filter = Brin::new(sized_for, fpr, keys);
            filter.fpr + 2.0 * filter.excess <= want.fpr
        };
        Some(setting(least(keys.max(BRIN_LEAST_KEYS), most_keys(fpr), is_enough)?, fpr))
    };
    let asked = want.fpr.clamp(BRIN_RATES.0, BRIN_RATES.1);
    let laxer = [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.25].into_iter().filter(|&it| it > asked);
    let too_large = || {
        let (rate, most) = (text::round_rate(asked), text::count(most_keys(asked)));
        Error::Unreachable(match keys > most_rows {
            true => {
                format!("a range of {} has at most {most_rows} rows", text::counted(pages, "page"))
            }
            false => format!(
                "a range's filter must fit a page, which holds under {most} values at {rate}. Fewer pages have fewer values, in proportion if the column is unique"
            ),
        })
    };
    let obvious = (keys <= most_keys(asked)).then(|| setting(keys.max(BRIN_LEAST_KEYS), asked));
    let default = Brin::new((most_rows / 10).max(BRIN_LEAST_KEYS), 0.01, keys);
    let default =
        (default.bits <= 8 * BRIN_MOST_BYTES).then(|| (DEFAULT, default.setting("", pages)));
    Advice {
        advised: [asked].into_iter().chain(laxer).find_map(smallest).ok_or_else(too_large),
        obvious: obvious.ok_or_else(too_large),
        others: Vec::from_iter(default),
        notes: vec![format!(
            "Put your table and column in place of t and col, and its type's operator class, such as text_bloom_ops, in place of int8_bloom_ops. The count must be of the distinct values in {}. A query uses the index only if its value has the column's very type, as in col = 7::int8. New rows are indexed at the next VACUUM.",
            text::counted(pages, "page")
        )],
    }
}
