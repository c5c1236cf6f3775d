//! RocksDB, whose knob is bits a key.

use bloomlab_core::bloom::theory::{asymptotic_fpr, at_least_once};
use bloomlab_core::design::search;
use bloomlab_core::{BlockedDesign, Error, Model};

use super::advice::{Advice, textbook_bits};
use super::setting::{Setting, Want};

const TRAILER_BYTES: u64 = 5;
/// RocksDB makes one more probe past each of these bits a key.
const PROBE_STEPS: [f64; 12] =
    [2.08, 3.58, 5.1, 6.64, 8.3, 10.07, 11.72, 14.001, 16.05, 18.3, 22.001, 25.501];

/// A RocksDB filter policy, with its number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RocksPolicy {
    /// `bloomfilter:BITS`.
    Bloom(f64),
    /// `ribbonfilter:BITS:-1`, whose number is the size of the Bloom filter with the same rate.
    Ribbon(f64),
}

fn probes(bits_per_key: f64) -> u32 {
    match PROBE_STEPS.partition_point(|&step| step < bits_per_key) {
        12 => ((bits_per_key - 0.001) / 2.0 - 1.0).min(24.0) as u32,
        steps => steps as u32 + 1,
    }
}

impl RocksPolicy {
    /// The bytes and the rate of one file's filter.
    pub fn model(self, keys: u64) -> (u64, f64) {
        let (Self::Bloom(bits_per_key) | Self::Ribbon(bits_per_key)) = self;
        if bits_per_key < 0.5 {
            return (0, 1.0);
        }
        let bits_per_key = bits_per_key.clamp(1.0, 100.0);
        let bytes = ((keys as f64 * bits_per_key / 8.0).ceil() as u64)
            .min(u32::MAX as u64 - 63)
            .next_multiple_of(64);
        let rate = BlockedDesign::new(8 * bytes, probes(bits_per_key))
            .map_or(1.0, |it| it.predict(keys).fpr);
        // A line's bits come from 32 bits of the hash.
        let bloom = (
            bytes + TRAILER_BYTES,
            rate + (1.0 - rate) * at_least_once(2f64.powi(-32), keys as f64 * 64.0 / bytes as f64),
        );
        match self {
            Self::Bloom(_) => bloom,
            Self::Ribbon(_) => Some(ribbon(keys, bits_per_key))
                .filter(|ribbon| keys >= 1_000 || ribbon.0 <= bloom.0)
                .unwrap_or(bloom),
        }
    }

    fn setting(self, keys: u64) -> Setting {
        let (bytes, fpr) = self.model(keys);
        let option = format!("block_based_table_factory={{filter_policy={}}}", self.name());
        Setting::new(option, 8 * bytes, fpr)
    }

    pub(super) fn name(self) -> String {
        match self {
            Self::Bloom(bits) => format!("bloomfilter:{bits}"),
            Self::Ribbon(bits) => format!("ribbonfilter:{bits}:-1"),
        }
    }
}

fn ribbon(keys: u64, bits_per_key: f64) -> (u64, f64) {
    // RocksDB aims at its own estimate of the Bloom rate: the mean of a crowded and a sparse line.
    let per_line = 512.0 / bits_per_key;
    let aim = [1.0, -1.0]
        .map(|side| {
            asymptotic_fpr(512.0 / (per_line + side * per_line.sqrt()), probes(bits_per_key)) / 2.0
        })
        .iter()
        .sum::<f64>();
    let columns = (-aim.log2()).floor();
    // The spare slots are fitted to measured sizes. They grow with the logarithm of the keys.
    let slots = keys as f64 * (1.035 + 0.0038 * ((keys as f64).log2() - 16.6)).max(1.01);
    let blocks = (slots / 128.0).ceil().max(2.0);
    let narrow_blocks = ((aim * 2f64.powf(columns + 1.0) - 1.0) * (blocks - 1.0)).floor();
    let narrow_share = 128.0 * narrow_blocks / (128.0 * blocks - 127.0);
    (
        (16.0 * (blocks * (columns + 1.0) - narrow_blocks)) as u64 + TRAILER_BYTES,
        (1.0 + narrow_share) / 2f64.powf(columns + 1.0),
    )
}

pub fn advise(want: Want) -> Advice {
    let least = |policy: fn(f64) -> RocksPolicy| {
        let at = |tenths| policy(tenths as f64 / 10.0).setting(want.keys);
        search::least(10, 1_000, |tenths| at(tenths).meets(want)).map(at)
    };
    let textbook = (10.0 * textbook_bits(want.fpr)).round() / 10.0;
    Advice {
        advised: least(RocksPolicy::Ribbon).ok_or_else(|| Error::Unreachable("its most bits a key, 100, do not reach this rate".into())),
        obvious: Ok(RocksPolicy::Bloom(textbook).setting(want.keys)),
        others: Vec::from_iter(least(RocksPolicy::Bloom).map(|setting| ("faster", setting))),
        notes: vec![
            "That is a column family's option. There is one filter for each SST file, and a lookup's false positives add up over the files that it consults.".into(),
            "A ribbon filter's number is the size of the Bloom filter of equal rate, not its own. Without the :-1, flushes still write Bloom filters.".into(),
        ],
    }
}

/// No option sets the bits of each level, but a policy can. It gives no filter for 0 bits.
pub fn code(levels: &[Option<f64>]) -> String {
    let bits = Vec::from_iter(levels.iter().map(|bits| format!("{:?}", bits.unwrap_or(0.0))));
    let (bits, count) = (bits.join(", "), levels.len());
    format!(
        r#"#include <rocksdb/filter_policy.h>
#include <rocksdb/options.h>
#include <rocksdb/table.h>

class FilterByLevel : public rocksdb::FilterPolicy {{
  std::vector<std::unique_ptr<const rocksdb::FilterPolicy>> levels_;

 public:
  FilterByLevel() {{
    for (double bits : {{{bits}}})
      levels_.emplace_back(rocksdb::NewRibbonFilterPolicy(bits, -1));
  }}
  const char* Name() const override {{ return "FilterByLevel"; }}
  const char* CompatibilityName() const override {{ return levels_[0]->CompatibilityName(); }}
  rocksdb::FilterBitsBuilder* GetBuilderWithContext(
      const rocksdb::FilterBuildingContext& file) const override {{
    size_t level = file.level_at_creation;  // An unknown level, -1, counts as the last.
    return levels_[std::min(level, levels_.size() - 1)]->GetBuilderWithContext(file);
  }}
  rocksdb::FilterBitsReader* GetFilterBitsReader(const rocksdb::Slice& bytes) const override {{
    return levels_[0]->GetFilterBitsReader(bytes);
  }}
}};

inline void SetFilters(rocksdb::Options& options, rocksdb::BlockBasedTableOptions table = {{}}) {{
  options.num_levels = {count};
  table.filter_policy = std::make_shared<FilterByLevel>();
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
}}"#
    )
}
