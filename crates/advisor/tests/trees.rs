//! Trees of filters, against a bound that is worked out apart from the advisor's.

use bloomlab::catalog;
use bloomlab::interop::systems::System;
use bloomlab_advisor::{Shape, Sharing, Wishes};
use rayon::prelude::*;

fn tree(keys: u64, levels: u64, ratio: f64) -> Wishes {
    Wishes { keys, shape: Shape::geometric(levels, ratio), ..Wishes::default() }
}

fn share(wishes: &Wishes, system: Option<System>) -> Sharing {
    Sharing::new(catalog::entries(), wishes, system).unwrap()
}

/// Hands out the memory in small parts, each to the level where it saves the most reads.
fn bound(level_keys: &[u64], hit_rate: f64, bits: f64) -> f64 {
    let (all, part) = (level_keys.iter().sum::<u64>() as f64, 1.0 / 512.0);
    let below = |level: usize| level_keys[level + 1..].iter().sum::<u64>() as f64;
    let mut wasted =
        Vec::from_iter((0..level_keys.len()).map(|it| 1.0 - hit_rate + hit_rate * below(it) / all));
    let mut left = bits;
    while left > 0.0 {
        let saving = |level: &usize| wasted[*level] / level_keys[*level] as f64;
        let level = (0..wasted.len()).max_by(|a, b| saving(a).total_cmp(&saving(b))).unwrap();
        wasted[level] *= 0.5f64.powf(part);
        left -= part * level_keys[level] as f64;
    }
    wasted.iter().sum()
}

#[test]
fn our_filters_come_within_15_percent_of_the_bound_in_the_memory_given() {
    let shapes = [
        (2_000_000, 4, 10.0),
        (1_000_000_000, 7, 10.0),
        (50_000_000, 8, 2.0),
        (2_000_000, 8, 1.0),
        (2_000_000, 8, 6.0),
    ];
    shapes.into_par_iter().for_each(|(keys, levels, ratio)| {
        for (bits_per_key, hit_rate) in
            [(0.3, 0.0), (2.5, 0.5), (7.5, 0.0), (10.0, 0.95), (16.0, 0.0)]
        {
            let bits = bits_per_key * keys as f64;
            let max_bytes = Some(bits as u64 / 8);
            let wishes =
                Wishes { max_bytes, hit_rate: Some(hit_rate), ..tree(keys, levels, ratio) };
            let Sharing { tree, best, uniform, .. } = share(&wishes, None);
            let (bound, uniform) = (bound(&tree.level_keys, hit_rate, bits), uniform.unwrap());
            assert!((tree.ideal_wasted_reads(bits) / bound - 1.0).abs() < 0.01, "{wishes:?}");
            assert!(
                (1.0..1.15).contains(&(best.wasted_reads / bound)),
                "{wishes:?}: {}",
                best.wasted_reads / bound
            );
            assert!(
                best.bits().max(uniform.bits()) as f64 <= bits
                    && best.wasted_reads <= uniform.wasted_reads
            );
        }
    });
}

#[test]
fn a_number_of_wasted_reads_takes_less_memory_than_a_uniform_setting() {
    for system in [None, Some(System::RocksDb), Some(System::Fjall), Some(System::Pebble)] {
        let wishes = Wishes { fpr: Some(0.02), ..tree(100_000_000, 6, 10.0) };
        let Sharing { best, uniform, .. } = share(&wishes, system);
        let uniform = uniform.unwrap();
        assert!(best.wasted_reads <= 0.02 && uniform.wasted_reads <= 0.02);
        assert!((best.bits() as f64) < 0.85 * uniform.bits() as f64, "{system:?}");
    }
}

#[test]
fn a_level_that_is_never_asked_in_vain_gets_no_filter() {
    let shape = Shape { level_keys: vec![1_000, 0, 90_000, 1_000_000], ..Shape::default() };
    let wishes =
        Wishes { shape, hit_rate: Some(1.0), max_bytes: Some(200_000), ..Wishes::default() };
    let rows = share(&wishes, Some(System::Pebble)).rows();
    assert_eq!([1, 3].map(|level| rows[level].design.as_str()), ["none"; 2]);
    let policies =
        Vec::from_iter(rows[0].code.lines().map(|line| line.split(" = ").last().unwrap()));
    assert_eq!(policies[..4], [rows[0].design.as_str(); 4]);
    assert_eq!(policies[4..], [&rows[2].design, &rows[2].design, "pebble.NoFilterPolicy"]);
}

#[test]
fn dearer_reads_buy_more_memory_but_never_past_a_limit() {
    let bits = |price_ns, max_bytes| {
        share(&Wishes { price_ns: Some(price_ns), max_bytes, ..tree(10_000_000, 5, 10.0) }, None)
            .best
            .bits()
    };
    let sizes = [1.0, 1e4, 1e7].map(|price| bits(price, None));
    assert!(
        sizes[0] == 0 && sizes[1] > 50_000_000 && sizes[2] > sizes[1] && sizes[2] < 400_000_000,
        "{sizes:?}"
    );
    assert!(bits(1e7, Some(5_000_000)) <= 40_000_000);
}

#[test]
fn a_tree_that_is_nearly_all_one_level_is_near_the_bound_at_round_budgets_too() {
    (4..=40).into_par_iter().for_each(|quarters| {
        let wishes =
            Wishes { max_bytes: Some(10_000_000 * quarters / 32), ..tree(10_000_000, 2, 100.0) };
        let Sharing { tree, best, .. } = share(&wishes, None);
        assert!(
            best.wasted_reads < 1.15 * tree.ideal_wasted_reads(2.5e6 * quarters as f64),
            "{wishes:?}"
        );
    });
}

#[test]
fn ample_memory_is_not_spent_past_the_floor_of_the_hash() {
    let wishes = Wishes { max_bytes: Some(100_000_000_000), ..tree(100_000_000, 5, 10.0) };
    let best = share(&wishes, None).best;
    assert!(best.bits() < 40 * 100_000_000 && best.wasted_reads < 1e-10);
}
