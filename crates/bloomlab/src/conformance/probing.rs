//! What the checks share.

use crate::catalog::AnyFilter;
use crate::hashing::random_words;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Fails the check with a message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+).into());
        }
    };
}

pub(super) use ensure;

pub fn hashes(seed: u64, count: u64) -> Vec<u64> {
    random_words(seed).take(count as usize).collect()
}

pub fn answers(filter: &dyn AnyFilter, hashes: &[u64]) -> Vec<bool> {
    let mut answers = vec![false; hashes.len()];
    filter.contains_hashes(hashes, &mut answers);
    answers
}

pub fn hits(filter: &dyn AnyFilter, hashes: &[u64]) -> usize {
    answers(filter, hashes).into_iter().filter(|&passed| passed).count()
}

pub fn holds_all(filter: &dyn AnyFilter, members: &[u64], when: &str) -> Outcome {
    let lost = members.len() - hits(filter, members);
    ensure!(lost == 0, "{lost} of {} keys are denied {when}", members.len());
    Ok(())
}
