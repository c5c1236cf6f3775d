//! Where keys come from: files, tables and generators.

mod log;
mod pattern;
pub mod scenario;
mod strangers;
pub mod trace;
mod workload;

use anyhow::Result;
pub use bloomlab::KeyList;
pub use bloomlab::KeySet;
use bloomlab_cli::machine::Growth;
use bloomlab_cli::reading;
pub use bloomlab_keys::KeyFile;
pub use log::Log;
pub use pattern::Pattern;
pub use workload::Workload;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

/// The generator for one purpose under a seed. It is named so that a seed keeps its meaning.
pub fn generator(seed: u64, purpose: &str) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(bloomlab::KeyHasher::xxh3(seed).hash(purpose))
}

/// The files' distinct keys, and the place among them of each key as it came.
fn read_distinct(files: &[KeyFile], say: &dyn Fn(&str)) -> Result<(KeySet, Vec<u32>)> {
    let (mut set, mut stream, mut growth) =
        (KeySet::new(files[0].format.key_type), Vec::new(), Growth::default());
    for file in files {
        let tally = reading::each_batch(file, |batch| {
            let weights = batch.keys().weights().iter().copied().chain(std::iter::repeat(1));
            for (key, weight) in batch.keys().iter().zip(weights).filter(|it| it.1 > 0) {
                // Each copy is replayed, as a hash and as a place.
                growth.reached(set.keys.stored_bytes().saturating_add(
                    weight.saturating_add(stream.len() as u64).saturating_mul(24),
                ))?;
                stream.extend(std::iter::repeat_n(set.insert(key)?, weight as usize));
            }
            Ok(())
        })?;
        say(&file.describe(&tally, (files.len() == 1).then_some(set.keys.len() as u64)));
    }
    reading::ensure_keys(&files[0], set.keys.len() as u64)?;
    Ok((set, stream))
}
