//! An answer as rows.

use bloomlab_advisor::{Aim, Answer, Building, Candidate, PickRow, Repeats, SizeRow, Timings};
use serde::{Deserialize, Serialize};

use super::Tried;
use crate::measure::{Plan, Row};

/// The designs that every answer names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Pick,
    Smallest,
    Fastest,
}

impl Role {
    pub fn name(self) -> &'static str {
        ["pick", "smallest", "fastest"][self as usize]
    }
}

/// A design's place in the answer, with the request that it answers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    /// Empty for a variant that cannot meet the needs.
    pub rank: Option<u32>,
    pub goal: Aim,
    /// Bits, bits on the wire, the rate or nanoseconds, as the goal has it.
    pub score: Option<f64>,
    pub tied: bool,
    /// The keys in the table that was timed, if one was.
    pub timed_keys: Option<u64>,
    pub keys_today: u64,
    pub needs: String,
    pub max_bits: Option<u64>,
    pub hit_rate: f64,
    pub miss_cost_ns: f64,
    pub summary: String,
    /// For the pick, the command that builds it and the Rust that does.
    pub command: String,
    pub rust: String,
    pub roles: String,
    /// The rate when it is as full as it may be, and the keys at which it can grow no more.
    pub highest_fpr: Option<f64>,
    pub most_keys: Option<u64>,
    /// Its size once it has grown as far as it must.
    pub full_bits: Option<u64>,
    /// What to know before relying on it, a line each, and the calls that its time is of.
    pub cautions: String,
    pub timed_calls: String,
    pub time_ns: Option<f64>,
    pub insert_ns: Option<f64>,
    pub count_ns: Option<f64>,
    pub hashed_batch_ns: Option<f64>,
    pub hashed_single_ns: Option<f64>,
    pub building_bytes: Option<u64>,
    pub building_ns: Option<f64>,
    /// The machine of the committed timings.
    pub reference: String,
    /// With a log: the cost and the size of a filter that is told its first half, and how to build one.
    pub trained_cost: Option<f64>,
    pub trained_bits: Option<u64>,
    pub trained_command: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Ranked {
    #[serde(flatten)]
    pub row: Row,
    #[serde(flatten)]
    pub standing: Standing,
}

impl Ranked {
    pub fn is(&self, role: Role) -> bool {
        self.standing.roles.split(' ').any(|name| name == role.name())
    }
}

fn row(candidate: &Candidate, size: &SizeRow, answer: &Answer, tried: &Tried) -> Row {
    let (keys, times) = (answer.needs.capacity, candidate.times);
    let modelled = Plan::of_design(&candidate.setting.entry, candidate.design.clone(), keys).row;
    let Row { variant, design, n, k, predicted_fpr, textbook_fpr, asymptotic_fpr, .. } =
        modelled.clone();
    // A table with room for repeats was tried with distinct keys in their place, at a higher rate.
    let sampled =
        tried.rates.get(&design).filter(|row| row.trials.is_some() && candidate.load == keys);
    let sampled = sampled.cloned().unwrap_or(modelled);
    let mut row = Row {
        variant,
        design,
        n,
        k,
        predicted_fpr,
        textbook_fpr,
        asymptotic_fpr,
        capacity: Some(keys),
        target_fpr: answer.needs.fpr,
        build_ns: times.build_ns.or(times.insert_ns),
        hit_ns: Some(times.hit_ns),
        miss_ns: Some(times.miss_ns),
        remove_ns: times.remove_ns,
        hash_ns: Some(times.hash_ns()),
        ..sampled
    };
    row.set_size(size.bits as f64, size.wire_bits.map(|bits| bits as f64));
    row
}

/// Every candidate, best first, and then the variants that have none.
pub fn rows(answer: &Answer, repeats: &Repeats, tried: &Tried) -> Vec<Ranked> {
    let needs = &answer.needs;
    let request = Standing {
        goal: needs.aim,
        keys_today: needs.keys,
        needs: needs.abilities.to_string(),
        max_bits: needs.max_bits,
        hit_rate: needs.hit_rate,
        miss_cost_ns: needs.price_ns,
        ..Standing::default()
    };
    let ranked =
        answer.rows().into_iter().map(|PickRow { rank, size, roles, time_ns, candidate }| {
            let (row, building) =
                (row(candidate, &size, answer, tried), Building::new(candidate, needs, repeats));
            let cautions = candidate.cautions(needs, repeats);
            let standing = Standing {
                rank: Some(rank as u32),
                score: Some(candidate.score(needs)),
                tied: rank > 1 && answer.is_tied(candidate),
                timed_keys: tried.timed_keys.get(&row.design).copied(),
                summary: candidate.setting.entry.summary().into(),
                roles,
                highest_fpr: size.predicted_fpr,
                most_keys: candidate.cap(needs),
                full_bits: Some(candidate.full_bits()),
                cautions: Vec::from_iter(cautions.iter().map(crate::flags::worded)).join("\n"),
                timed_calls: needs.timed_calls(),
                time_ns: Some(time_ns),
                insert_ns: candidate.times.insert_ns,
                count_ns: candidate.times.count_ns,
                hashed_batch_ns: Some(candidate.times.hashed_batch_ns),
                hashed_single_ns: Some(candidate.times.hashed_single_ns),
                building_bytes: Some(building.bytes(rayon::current_num_threads())),
                building_ns: Some(building.time_ns),
                reference: Timings::committed().machine.clone(),
                ..request.clone()
            };
            Ranked { row, standing }
        });
    let dropped = answer.dropped.iter().map(|(choice, reason)| {
        let row = Row {
            variant: choice.entry.name().into(),
            n: needs.capacity,
            target_fpr: needs.fpr,
            abilities: choice.entry.abilities().to_string(),
            ..Row::default()
        };
        Ranked {
            row: row.skipped(crate::flags::worded(reason)),
            standing: Standing { summary: choice.entry.summary().into(), ..request.clone() },
        }
    });
    ranked.chain(dropped).collect()
}
