//! Windows against exact records of what was inserted, and when.

use std::collections::BTreeMap;
use std::time::Duration;

use bloomlab_core::hashing::random_words;
use bloomlab_core::{Design, Error, Filter, Insert, Integer, Model};
use bloomlab_window::{AgePartitionedDesign, WindowBloom, WindowDesign, by_clock};

const HOUR_MS: u64 = 3_600_000;

fn hour_window(capacity: u64) -> WindowBloom<Integer> {
    by_clock(Duration::from_millis(HOUR_MS), capacity, 1e-9).unwrap()
}

#[test]
fn one_percent_takes_under_eighteen_and_a_half_bits() {
    for keys in [1_000, 1_000_000, 1_000_000_000] {
        assert!(WindowDesign::for_fpr(keys, 0.01).unwrap().bits(keys) as f64 <= 18.5 * keys as f64);
    }
}

#[test]
fn the_slack_is_at_most_a_sixth_at_any_size() {
    for last in (1..=40).chain([1_000]) {
        let mut filter = WindowBloom::with_fpr(last, 1e-12).unwrap();
        for key in 0..5 * last + 50 {
            filter.insert(key).unwrap();
            assert!(filter.contains((key + 1).saturating_sub(last)));
            assert!(key.checked_sub(last + last / 6).is_none_or(|old| !filter.contains(old)));
        }
    }
}

#[test]
fn the_rate_follows_its_model_through_every_turn() {
    fn check<D: Model<Filter: Insert>>(fpr_after: impl Fn(&D, u64) -> f64) {
        let design = D::for_fpr(60_000, 0.01).unwrap();
        let (mut filter, hashes) =
            (design.build(&[]).unwrap(), Vec::from_iter(random_words(1).take(200_000)));
        for (step, batch) in (1..).zip(hashes.chunks_exact(3_331)) {
            assert!(filter.insert_hashes(batch).is_ok());
            let expected = fpr_after(&design, step * 3_331);
            assert!((filter.implied_fpr() - expected).abs() < 0.0005 && expected <= 0.01);
        }
    }
    check(WindowDesign::fpr_after);
    check(AgePartitionedDesign::fpr_after);
}

#[test]
fn by_clock_any_bunching_within_capacity_is_held_for_the_span_and_then_forgotten() {
    for (seed, capacity) in [1, 2, 7, 40, 333].into_iter().cycle().take(20).enumerate() {
        let (mut filter, mut times, mut latest) =
            (hour_window(capacity), Vec::new(), BTreeMap::new());
        let mut now = 1 << 40;
        for word in random_words(seed as u64).take(2_500) {
            now += match word % (4 * capacity + 8) {
                0 => word % (3 * HOUR_MS),
                1 | 2 => HOUR_MS / 2 + word % 3,
                3 | 4 => word % (HOUR_MS / 4),
                _ => 0,
            };
            // One in eight calls has a clock that is behind.
            let told = if word >> 61 == 0 { now - word % HOUR_MS } else { now };
            filter.advance(Duration::from_millis(now));
            if times.iter().rev().take_while(|&&time| now - time <= HOUR_MS).count()
                < capacity as usize
            {
                let key = (word >> 32) % (3 * capacity);
                filter.insert_at(key, Duration::from_millis(told)).unwrap();
                times.push(now);
                latest.insert(key, now);
            }
            if word % 50 == 0 {
                filter = WindowBloom::from_bytes(&filter.to_bytes()).unwrap();
            }
            for (&key, &time) in &latest {
                let (age, found) = (now - time, filter.contains(key));
                assert!(if found { age <= HOUR_MS * 3 / 2 } else { age > HOUR_MS }, "{age} ms");
            }
        }
    }
}

#[test]
fn a_burst_past_capacity_is_an_error_that_forgets_nothing_and_passes() {
    let mut filter = by_clock(Duration::from_secs(3_600), 1_000, 0.01).unwrap();
    filter.advance(Duration::from_secs(10));
    let first = (0..).find(|&key| filter.insert(key).is_err()).unwrap();
    assert!(first >= 1_000 && filter.implied_fpr() < 0.013);
    let refused = filter.insert_batch(&Vec::from_iter(first..9_000)).unwrap_err();
    assert!(
        matches!(refused.cause, Error::Overfull(_)) && refused.accepted as u64 == 9_000 - first
    );
    assert!(filter.insert_at(9_000, Duration::from_secs(3_610)).is_err());
    assert!((0..9_000u64).all(|key| filter.contains(key)));
    assert_eq!(filter.insert_at(1, Duration::from_secs(7_300)), Ok(true));
    assert!(filter.implied_fpr() < 1e-9);
}

#[test]
fn by_clock_a_hot_key_takes_no_room_and_early_keys_are_dated_by_the_first_time() {
    let mut filter = hour_window(100);
    filter.extend((0..100_000u64).map(|insert| insert % 10)).unwrap();
    assert!(filter.contains_at(3, Duration::from_secs(1 << 31)));
}

fn minutes(count: u64) -> Duration {
    Duration::from_secs(60 * count)
}

#[test]
fn past_its_capacity_a_key_still_stays_no_longer_than_a_span_and_a_half() {
    let mut filter = hour_window(10_000);
    filter.advance(minutes(0));
    assert!(filter.extend(0..15_000u64).is_err());
    for minute in 1..=150 {
        let outcome = filter.insert_at(1_000_000 + minute, minutes(minute));
        let held = (0..15_000u64).filter(|&key| filter.contains(key)).count();
        assert!(minute > 60 || held == 15_000);
        assert!(minute <= 90 || held == 0 && outcome == Ok(true), "minute {minute}");
    }

    for seed in 0..20 {
        let (mut filter, mut latest, mut now) = (hour_window(60), BTreeMap::new(), 0);
        for (key, word) in random_words(seed).take(1_500).enumerate() {
            now += if word % (3 + seed) == 0 { word % (HOUR_MS / 7) } else { 0 };
            _ = filter.insert_at(key, Duration::from_millis(now));
            latest.insert(key, now);
            filter = WindowBloom::from_bytes(&filter.to_bytes()).unwrap();
            latest.retain(|_, time| now - *time <= 2 * HOUR_MS);
            assert!(latest.iter().all(|(key, time)| now - time > HOUR_MS || filter.contains(key)));
            // An overfull lane passes a few strangers.
            let stale =
                latest.iter().filter(|it| now - it.1 > HOUR_MS * 3 / 2 && filter.contains(it.0));
            assert!(stale.count() as f64 <= 2.0 + 3.0 * filter.implied_fpr() * latest.len() as f64);
        }
    }
}

#[test]
fn an_overfull_window_says_whether_the_key_was_new() {
    let mut filter = hour_window(100);
    assert!(filter.extend(0..150u64).is_err());
    for was_new in [true, false] {
        let Err(Error::Overfull(excess)) = filter.insert(999) else { panic!("it has room") };
        assert_eq!(excess.was_new, Some(was_new));
    }
}

#[test]
fn it_recovers_from_one_time_that_is_far_ahead() {
    let mut filter = hour_window(100);
    filter.insert_at(0, minutes(1_000)).unwrap();
    filter.insert_at(1, minutes(525_600)).unwrap();
    for minute in 1_001..1_500 {
        filter = WindowBloom::from_bytes(&filter.to_bytes()).unwrap();
        assert_eq!(filter.insert_at(minute, minutes(minute)), Ok(true));
        assert!(filter.contains((minute - 60).max(1_001)) && !filter.contains(minute - 91));
        assert!(minute > 1_060 || filter.contains(1));
    }
}

#[test]
fn it_recovers_from_a_clock_that_was_ahead_for_hours() {
    let mut filter = hour_window(100);
    for minute in (525_600..525_900).chain(1_000..1_500) {
        assert_eq!(filter.insert_at(minute, minutes(minute)), Ok(true), "{minute}");
    }
    assert!(filter.contains(1_440) && !filter.contains(1_400) && !filter.contains(525_899));
}

#[test]
fn times_that_are_far_behind_lose_no_key() {
    let mut filter = hour_window(200);
    for minute in 9_000..9_300 {
        filter.insert_at(minute, minutes(minute)).unwrap();
        filter.advance(minutes(minute % 7));
        // Once the stream is steady, stragglers may even seem to show time passing.
        if minute > 9_015 {
            filter.advance(minutes(5_000));
        }
        assert!(((minute - 60).max(9_000)..=minute).all(|key| filter.contains(key)), "{minute}");
    }
}

#[test]
fn stragglers_lose_no_key_from_the_very_start() {
    for seed in 0..20 {
        let mut filter = hour_window(10_000);
        for (second, word) in (0..2_000u64).zip(random_words(seed)) {
            let lateness = if second > 0 && word % 4 == 0 { (word >> 8) % 30_000 } else { 0 };
            filter.insert_at(second, Duration::from_secs(100_000 + second - lateness)).unwrap();
        }
        assert!((0..2_000u64).all(|key| filter.contains(key)));
    }
}
