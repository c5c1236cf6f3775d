//! A closed exact filter against `clubcard`, at 69 excluded keys a member.

use anyhow::{Result, ensure};
use bloomlab::hashing::mix;
use bloomlab::ribbon::Exactly;
use clubcard::builder::ClubcardBuilder;
use clubcard::{ApproximateSizeOf, AsQuery, Equation, Filterable, Queryable};

use crate::rows::{Row, per_key, rounds};

const RATIO: u64 = 69;
/// The words in an equation, as in the peer's own use. Fewer would make it faster, but larger.
const WORDS: usize = 4;

/// A key for the peer, which leaves hashing to its caller and here gets about the cheapest.
struct Listed {
    key: [u8; 8],
    is_member: bool,
}

impl AsQuery<WORDS> for Listed {
    fn as_query(&self, slots: usize) -> Equation<WORDS> {
        let hash = mix(u64::from_le_bytes(self.key));
        let mut terms: [u64; WORDS] =
            std::array::from_fn(|word| mix(hash.wrapping_add(word as u64)));
        terms[0] |= 1;
        let start = bloomlab::hashing::reduce(hash, slots as u64) as usize;
        Equation::inhomogeneous(start, terms, u8::from(!self.is_member))
    }

    fn block(&self) -> &[u8] {
        &[]
    }

    fn discriminant(&self) -> &[u8] {
        &self.key
    }
}

impl Filterable<WORDS> for Listed {
    fn included(&self) -> bool {
        self.is_member
    }
}

impl Queryable<WORDS> for Listed {
    type UniverseMetadata = ();
    type PartitionMetadata = ();

    fn in_universe(&self, (): &()) -> bool {
        true
    }
}

pub fn against_clubcard(members: u64) -> Result<Vec<Row>> {
    let all = members * (1 + RATIO);
    let listed = |key: u64| Listed { key: key.to_le_bytes(), is_member: key < members };
    let build_theirs = || {
        let mut builder = ClubcardBuilder::new();
        let mut first = builder.new_approx_builder(&[]);
        (0..members).for_each(|key| first.insert(listed(key)));
        first.set_universe_size(all as usize);
        builder.collect_approx_ribbons(vec![first.into()]);
        let mut second = builder.new_exact_builder(&[]);
        (0..all).for_each(|key| second.insert(listed(key)));
        let second = second.into();
        builder.collect_exact_ribbons(vec![second]);
        builder.build::<Listed>((), ())
    };
    let (mut laps, mut case) = (
        Vec::new(),
        Row {
            variant: "ribbon-exact",
            peer: "clubcard",
            keys: "u64",
            n: members as usize,
            ..Row::default()
        },
    );
    for _ in rounds() {
        let (ours, time) =
            per_key(members as usize, || Exactly::closed().build(0..members, members..all));
        let (ours, (theirs, their_time)) = (ours?, per_key(members as usize, build_theirs));
        let is_right = |key| {
            [ours.contains(key), theirs.unchecked_contains(&listed(key))] == [key < members; 2]
        };
        ensure!((0..all).step_by(97).all(is_right), "a listed key was mistaken");
        case.ours_bits_per_key = Some(ours.bits() as f64 / members as f64);
        case.peer_bits_per_key = Some(8.0 * theirs.approximate_size_of() as f64 / members as f64);
        laps.push((time, their_time));
    }
    Ok(vec![case.timed("build", "batch", &laps)])
}
