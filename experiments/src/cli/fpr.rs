//! `fpr`.

use anyhow::{Result, bail};
use clap::Args;

use super::Session;
use super::inputs::Inputs;
use super::options::{Contenders, Targets, key_counts, up_to};
use super::ranges::{Values, flatten};
use super::session::ensure_any_ran;
use super::terminal::Meter;
use crate::input::Pattern;
use crate::measure::{FALSE_ALARM_RATE, Plan, Progress, Sweep, Target, Trials, settle, sweeps};
use crate::report::fpr::KIND;

const DEFAULT_KEYS: u64 = 10_000;

#[derive(Args)]
pub struct Options {
    /// Numbers of distinct keys, as in 1M, 10,100 or 10..1M [default: 10000]
    #[arg(long, value_delimiter = ',', value_parser = key_counts(), allow_negative_numbers = true)]
    n: Vec<Values<u64>>,
    #[command(flatten)]
    targets: Targets,
    /// Run the standard sweeps around the one n and target given
    #[arg(long)]
    sweep: bool,
    /// Independently seeded filters for each point [default: 200,000 / n, and at least 30]
    #[arg(long, value_name = "T", value_parser = up_to(Trials::MOST_TRIALS))]
    trials: Option<u64>,
    /// Non-members to try on each filter [default: 1M to 10M over all trials]
    #[arg(long, value_name = "Q", value_parser = up_to(Trials::MOST_PROBES))]
    probes: Option<u64>,
    /// The keys to generate
    #[arg(long, value_enum, default_value = "random")]
    pattern: Pattern,
    #[command(flatten)]
    pub contenders: Contenders,
}

pub fn run(options: &Options, session: &Session) -> Result<()> {
    let choices = session.choices()?;
    let sizes = if options.n.is_empty() { vec![DEFAULT_KEYS] } else { flatten(&options.n) };
    let requests = options.targets.with_each(&sizes)?;
    let no_numbers = options.n.is_empty()
        && options.targets.list() == [Target::Unstated]
        && !session.has_ranges();
    let is_sweep = options.sweep || no_numbers;
    let plans = match requests[..] {
        [(keys, target)] if is_sweep => sweeps::standard(&choices, keys, target),
        _ if options.sweep => bail!("--sweep takes one --n and one rate or size, not lists"),
        _ => {
            let mut plans = Vec::new();
            for &(keys, target) in &requests {
                plans.extend(
                    session.choices_for(keys, target)?.iter().map(|it| Plan::new(it, keys, target)),
                );
            }
            plans
        }
    };
    if session.contenders.is_empty() {
        ensure_any_ran(plans.iter().map(|plan| &plan.row))?;
    }
    session.folder().prepare(KIND)?;

    let trials = Trials {
        pattern: options.pattern,
        count: options.trials,
        probes: options.probes,
        ..Trials::new(session.seeding)
    };
    let mut points = trials.measure_all(plans, &Meter::new("fpr"));
    let requests = match requests[..] {
        [(keys, _)] if is_sweep => sweeps::halved_rates().map(|target| (keys, target)).collect(),
        _ => requests,
    };
    for contender in &session.contenders {
        let meter = Meter::new("fpr");
        meter.begin(requests.len() as u64);
        for &(keys, target) in &requests {
            let mut point = contender.sample(keys, target, &trials, &meter);
            if is_sweep {
                (point.row.sweep, point.row.capacity) = (Some(Sweep::BitsPerKey), Some(keys));
            }
            points.push(point);
            meter.advance(1);
        }
    }
    let rows = settle(points, FALSE_ALARM_RATE);
    ensure_any_ran(&rows)?;
    session.publish(KIND, &rows, Inputs::default())
}
