//! A view answers as the loaded filter does, at any address, and holds no copy.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use bloomlab::prelude::*;
use bloomlab::{Error, InPlace, Keyed};

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
    static FREED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it passes each call on to the system's allocator.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
        // SAFETY: the caller's terms are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        FREED.set(FREED.get().wrapping_add(layout.size()));
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that `work` allocates, and those that it frees.
fn memory_of<T>(work: impl FnOnce() -> T) -> (T, usize, usize) {
    let (allocated, freed) = (ALLOCATED.get(), FREED.get());
    (work(), ALLOCATED.get().wrapping_sub(allocated), FREED.get().wrapping_sub(freed))
}

/// Some keys come many times, so that the variants which count have side tables.
fn saved<F: InPlace<Design: Model>>(keys: u64, fpr: f64) -> Vec<u8> {
    let all = (0..keys).chain((0..keys.min(5)).flat_map(|key| [key; 300]));
    Keyed::<F, Integer>::from_keys(all, fpr).unwrap().to_bytes()
}

fn answers_alike<F: InPlace<Design: Model>>() {
    for (keys, fpr) in [(0, 0.01), (1, 0.3), (57, 1e-5), (900, 0.01), (40_000, 0.002)] {
        let (bytes, asked) = (saved::<F>(keys, fpr), Vec::from_iter(0..keys + 3_000));
        let expected = Keyed::<F, Integer>::from_bytes(&bytes).unwrap().contains_batch(&asked);
        for shift in [0, 1, 3, 4, 7] {
            // Nothing follows the filter in its allocation, so a sanitizer sees any read past it.
            let block = [&vec![0xff; shift][..], &bytes].concat().into_boxed_slice();
            let (view, allocated, freed) =
                memory_of(|| Keyed::<F, Integer>::view(&block[shift..]).unwrap());
            assert!(
                allocated - freed < 4_000,
                "it holds {} bytes beside the {}",
                allocated - freed,
                bytes.len()
            );
            assert_eq!(view.contains_batch(&asked), expected);
            assert!(asked.iter().map(|key| view.contains(key)).eq(expected.iter().copied()));
        }
    }
}

fn damage_is_refused_or_harmless<F: InPlace<Design: Model>>() {
    let (bytes, asked) = (saved::<F>(40, 0.01), Vec::from_iter(0..100u64));
    for place in (0..bytes.len()).take(600) {
        assert!(Keyed::<F, Integer>::view_unverified(&bytes[..place]).is_err());
        for mask in [1, 0xff] {
            let mut forged = bytes.clone().into_boxed_slice();
            forged[place] ^= mask;
            assert!(Keyed::<F, Integer>::view(&forged).is_err(), "byte {place}");
            if let Ok(view) = Keyed::<F, Integer>::view_unverified(&forged) {
                view.contains_batch(&asked);
                asked.iter().for_each(|key| _ = view.contains(key));
            }
        }
    }
}

fn check<F: InPlace<Design: Model>>(_: Option<Keyed<F>>) {
    answers_alike::<F>();
    damage_is_refused_or_harmless::<F>();
}

macro_rules! check_each {
    ($($name:ident: $typed:ty),*) => {$(
        #[test]
        fn $name() {
            check(None::<$typed>);
        }
    )*};
}

check_each!(
    standard: StandardBloom, partitioned: PartitionedBloom, blocked: BlockedBloom,
    split_block: SplitBlockBloom, counting: CountingBloom, scalable: ScalableBloom,
    spectral: SpectralBloom, minimal_increase: MinimalIncreaseBloom,
    recurring_minimum: RecurringMinimumBloom, banded: BandedBloom, cuckoo: CuckooSet,
    semisorted: SemiSortedSet, windowed: WindowedSet, quotient: QuotientSet, fuse: FuseSet,
    ribbon: RibbonSet, exact: ExactSet, age_partitioned: AgePartitionedBloom
);

#[test]
fn the_two_that_engines_hold_by_the_thousand_open_with_no_allocation() {
    let standard = StandardBloom::from_keys(0..850, 0.01).unwrap().to_bytes();
    let split = SplitBlockBloom::from_keys(0..780, 0.01).unwrap().to_bytes();
    let ask = || {
        StandardBloom::view_unverified(&standard).unwrap().contains(7)
            && SplitBlockBloom::view(&split).unwrap().contains(7)
    };
    assert_eq!(memory_of(ask), (true, 0, 0));
}

#[test]
fn counters_of_any_width_are_read_to_the_end_of_their_table() {
    for width in [2, 3, 5, 7] {
        let design = format!("counting:counters=64,k=3,width={width}").parse().unwrap();
        let filter = CountingBloom::build(&design, KeyHasher::default(), 0..20).unwrap();
        let bytes = filter.to_bytes().into_boxed_slice();
        let view = CountingBloom::view(&bytes).unwrap();
        assert!((0..2_000).all(|key| view.contains(key) == filter.contains(key)));
    }
}

#[test]
fn a_view_counts_and_checks_its_variant_and_kind() {
    let bytes = SpectralBloom::from_keys(["a"; 300], 0.01).unwrap().to_bytes();
    assert_eq!(SpectralBloom::view(&bytes).unwrap().count("a"), 300);
    assert!(matches!(SpectralBloom::<Integer>::view(&bytes), Err(Error::WrongKeyType { .. })));
    assert!(matches!(StandardBloom::<Bytes>::view_unverified(&bytes), Err(Error::Mismatch(_))));
}
