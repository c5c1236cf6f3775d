//! A window against what people write by hand: two filters in rotation. Both run on without a break.

use anyhow::{Result, ensure};
use bloomlab::hashing::random_words;
use bloomlab::window::WindowBloom;
use fastbloom::BloomFilter;
use foldhash::fast::FixedState;

use crate::rows::{Row, per_key, rounds};

const FPR: f64 = 0.01;

struct Rotation {
    filters: [BloomFilter<FixedState>; 2],
    room: usize,
    window: usize,
}

impl Rotation {
    fn new(window: usize) -> Self {
        let filter = |_| {
            BloomFilter::with_false_pos(FPR / 2.0)
                .hasher(FixedState::with_seed(1))
                .expected_items(window)
        };
        Self { filters: [0, 1].map(filter), room: window, window }
    }

    fn insert(&mut self, key: &u64) {
        if self.room == 0 {
            self.filters.swap(0, 1);
            self.filters[0].clear();
            self.room = self.window;
        }
        self.room -= 1;
        self.filters[0].insert(key);
    }

    fn contains(&self, key: &u64) -> bool {
        let hash = self.filters[0].source_hash(key);
        self.filters.iter().any(|filter| filter.contains_hash(hash))
    }
}

pub fn against_rotation(window: usize) -> Result<Vec<Row>> {
    let (mut ours, mut peer) = (WindowBloom::with_fpr(window as u64, FPR)?, Rotation::new(window));
    let (mut words, mut laps) = (random_words(3), [const { Vec::new() }; 3]);
    // Each round is a little short of a window, so that the rounds meet both at every age.
    let mut fresh = |count| Vec::from_iter(words.by_ref().take(count));
    let (first, strangers) = (fresh(2 * window), fresh(window.min(1_000_000)));
    ours.insert_batch(&first)?;
    first.iter().for_each(|key| peer.insert(key));
    for _ in rounds() {
        let keys = fresh(window * 4 / 5 + 1);
        let (inserted, time) = per_key(keys.len(), || ours.insert_batch(&keys));
        inserted?;
        laps[0]
            .push((time, per_key(keys.len(), || keys.iter().for_each(|key| peer.insert(key))).1));
        let hits = Vec::from_iter(keys.iter().copied().step_by(keys.len().div_ceil(1_000_000)));
        for (laps, (queries, are_members)) in
            laps[1..].iter_mut().zip([(&hits, true), (&strangers, false)])
        {
            let (found, time) = per_key(queries.len(), || ours.contains_batch(queries));
            let (theirs, their_time) = per_key(queries.len(), || {
                Vec::from_iter(queries.iter().map(|key| peer.contains(key)))
            });
            ensure!(
                !are_members || found.iter().chain(&theirs).all(|&it| it),
                "a member was denied"
            );
            laps.push((time, their_time));
        }
    }
    let case = Row {
        variant: "window",
        peer: "two fastblooms in rotation",
        keys: "u64",
        n: window,
        ours_bits_per_key: Some(ours.bits() as f64 / window as f64),
        peer_bits_per_key: Some(2.0 * peer.filters[0].num_bits() as f64 / window as f64),
        ..Row::default()
    };
    Ok(["insert", "hit", "miss"]
        .into_iter()
        .zip(&laps)
        .map(|(operation, laps)| case.timed(operation, "batch", laps))
        .collect())
}
