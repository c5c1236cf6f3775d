//! Real fjall: `FOLDER KEYS...` fills its last levels under the printed policy, and prints its counters.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use fjall::{Database, KeyspaceCreateOptions};
use lsm_tree::AbstractTree;
use lsm_tree::compaction::{MoveDown, PullDown};

include!("printed.rs");

/// The one in Cargo.toml.
const VERSION: &str = "3.1.13";
const LOOKUPS: usize = 1_000_000;

fn key(index: u64) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    index.hash(&mut hasher);
    hasher.finish().to_be_bytes()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let database = Database::builder(&arguments[0]).cache_size(1 << 28).open()?;
    let options = || {
        KeyspaceCreateOptions::default().filter_policy(filter_policy()).max_memtable_size(1 << 30)
    };
    let store = database.keyspace("keys", options)?;
    let mut keys = (0..).map(key);
    for (count, level) in arguments[1..].iter().rev().zip((1..7).rev()) {
        keys.by_ref().take(count.parse()?).try_for_each(|key| store.insert(key, []))?;
        store.tree.flush_active_memtable(0)?;
        // A compaction is from one level into the next.
        store.tree.compact(Arc::new(MoveDown(0, level - 1)), 0)?;
        store.tree.compact(Arc::new(PullDown(level - 1, level)), 0)?;
    }
    keys.take(LOOKUPS).try_for_each(|key| store.get(key).map(drop))?;

    let wasted = store.metrics().filter_queries() - store.metrics().io_skipped_by_filter();
    let (wasted, bits) = (wasted as f64 / LOOKUPS as f64, 8 * store.tree.filter_size());
    println!(r#"{{"version": "{VERSION}", "wasted_reads": {wasted}, "filter_bits": {bits}}}"#);
    Ok(())
}
