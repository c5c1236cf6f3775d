//! Interleaved rounds of several sides on the same keys.

use anyhow::Result;

use crate::entrant::{Api, Operation, Side};
use crate::keys::Keys;
use crate::rows::{Row, rounds_of};

pub const EVERY_OPERATION: &[Operation] = {
    use Operation::{Build, Count, Hit, Load, Merge, Miss, Remove};
    &[Build, Hit, Miss, Count, Load, Remove, Merge]
};

pub type Sides<'a, Q> = Vec<Box<dyn Side<Q> + 'a>>;

/// Which side made which call, and its time in each round.
struct Laps {
    side: usize,
    api: Api,
    times: Vec<f64>,
}

/// The times of a race.
pub struct Finished<'a, Q> {
    sides: Sides<'a, Q>,
    case: Row,
    laps: Vec<(Operation, Vec<Laps>)>,
}

/// An operation on every key of the largest filters takes many seconds, which is its own average.
fn least_rounds(operation: Operation, n: usize) -> usize {
    match (operation, n) {
        (Operation::Build | Operation::Merge, 50_000_000..) => 1,
        (Operation::Build | Operation::Merge | Operation::Remove, 1_000_000..) => 3,
        _ => 5,
    }
}

/// Times each operation that the first side and some other have. They must all start by building.
pub fn race<'a, Q>(
    keys: &Keys<Q>,
    mut sides: Sides<'a, Q>,
    operations: &[Operation],
) -> Result<Finished<'a, Q>> {
    let (mut all, mut unbuilt) = (Vec::new(), Vec::new());
    for &operation in operations {
        let calls = |side: usize| {
            let apis = if unbuilt.contains(&side) { vec![] } else { sides[side].apis(operation) };
            apis.into_iter().map(move |api| Laps { side, api, times: vec![] })
        };
        let mut laps = Vec::from_iter((0..sides.len()).flat_map(calls));
        if !laps.iter().any(|it| it.side == 0) || laps.iter().all(|it| it.side == 0) {
            continue;
        }
        for _ in rounds_of(least_rounds(operation, keys.n), 0.2) {
            let mut void = Vec::new();
            for lap in &mut laps {
                let side = &mut sides[lap.side];
                match side.time(operation, lap.api, keys) {
                    Ok(time) => lap.times.push(time),
                    Err(error) if bloomlab::catalog::find(side.name()).is_ok() => {
                        return Err(error);
                    }
                    Err(error) => void.push((lap.side, error)),
                }
            }
            for (side, error) in void {
                eprintln!("a peer's time is void: {error}");
                laps.retain(|lap| lap.side != side);
                unbuilt.extend((operation == Operation::Build).then_some(side));
            }
            // A side inherits the caches and the free memory of the one before, so the order alternates.
            laps.reverse();
        }
        all.push((operation, laps));
    }
    Ok(Finished { sides, case: Row { keys: keys.kind, n: keys.n, ..Row::default() }, laps: all })
}

impl<Q> Finished<'_, Q> {
    /// Each call of one side against the fastest that the others have for it. A batch may meet a loop.
    pub fn rows(&self, ours: usize, others: std::ops::Range<usize>) -> Vec<Row> {
        let mut rows = Vec::new();
        for (operation, laps) in &self.laps {
            for api in [Api::Batch, Api::Single] {
                let Some(own) = laps.iter().find(|it| (it.side, it.api) == (ours, api)) else {
                    continue;
                };
                let rivals = laps.iter().filter(|it| {
                    others.contains(&it.side) && (api == Api::Batch || it.api == Api::Single)
                });
                let against = rivals.map(|rival| self.row(*operation, own, rival));
                rows.extend(against.min_by(|a, b| a.peer_ns.total_cmp(&b.peer_ns)));
            }
        }
        rows
    }

    fn row(&self, operation: Operation, ours: &Laps, peer: &Laps) -> Row {
        let [(variant, ours_bits_per_key, ours_fpr), (name, peer_bits_per_key, peer_fpr)] =
            [ours, peer].map(|laps| {
                let (side, n) = (&self.sides[laps.side], self.case.n as f64);
                let (bits, rate) = side.size_and_rate();
                let rounded = |value: f64| (value * 1e6).round() / 1e6;
                (side.name(), bits.map(|bits| rounded(bits as f64 / n)), rate.map(rounded))
            });
        let case = Row {
            variant,
            peer: name,
            ours_bits_per_key,
            peer_bits_per_key,
            ours_fpr,
            peer_fpr,
            ..self.case.clone()
        };
        let operation =
            ["build", "hit", "miss", "count", "remove", "merge", "load"][operation as usize];
        let rounds = Vec::from_iter(ours.times.iter().copied().zip(peer.times.iter().copied()));
        case.timed(operation, ["batch", "single"][ours.api as usize], &rounds)
    }
}
