//! A blocklist whose maker knows most of the good keys that its clients will check.

use anyhow::Result;
use bloomlab::catalog::AnyDesign;
use bloomlab::format::Contents;
use bloomlab::ribbon::{ExactSet, Exactly};
use bloomlab::{Error, KeyList, Written};

use super::Costs;
use crate::input::trace::{Action, Trace};
use crate::measure::Seeding;

/// One in this many of the good keys is not known to the maker.
const UNKNOWN_ONE_IN: usize = 10;

pub fn costs(trace: &Trace, design: &dyn AnyDesign, seeding: Seeding) -> Result<Costs> {
    let (keys, members) = (&trace.keys, trace.opening());
    let [mut listed, mut known] = [(); 2].map(|()| KeyList::new(keys.key_type()));
    (0..members).for_each(|key| listed.push(keys.get(key)));
    (members..keys.len())
        .filter(|key| key % UNKNOWN_ONE_IN != 0)
        .for_each(|key| known.push(keys.get(key)));
    let fpr = design.predict(members as u64).map(|it| it.fpr);
    let filter: ExactSet<Written> = Exactly { fpr, hasher: seeding.hasher() }.build_from(
        keys.key_type(),
        |all| all.add_list(&listed),
        |sieve| sieve.exclude_list(&known, |index| index.to_string()).map_err(Error::from),
    )?;
    let passes =
        |key: u32| filter.contains_hash(keys.hash(&filter.label().hasher, keys.get(key as usize)));
    let answering = |action, answer| {
        trace.steps.iter().filter(|it| it.action == action && passes(it.key) == answer).count()
    };
    let checks = trace.count_of(&[Action::AskMember, Action::AskStranger]) as f64;
    Ok(Costs {
        first: Contents::of(&*filter).saved_bytes() as f64,
        second: Some(1e6 * answering(Action::AskStranger, true) as f64 / checks),
        false_negatives: answering(Action::AskMember, false) as u64,
        ..Costs::default()
    })
}
