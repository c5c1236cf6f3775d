//! `compare`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use bloomlab::KeyType;
use clap::Args;

use super::Session;
use super::inputs::Inputs;
use super::options::{Contenders, Levels, Reading, Targets, distinct, key_counts, up_to};
use super::ranges::{Values, flatten};
use super::session::ensure_any_ran;
use super::terminal::Meter;
use crate::input::scenario::{Field, Scenario};
use crate::input::{KeyFile, Pattern, Workload};
use crate::measure::compare::Hashed;
use crate::measure::{FALSE_ALARM_RATE, costs, settle};
use crate::report::compare::KIND;
use crate::text;

const DEFAULT_KEYS: u64 = 1_000_000;

#[derive(Args)]
pub struct Options {
    /// Files of keys: lines, CSV, JSON lines or Parquet; - is standard input
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["n", "pattern"])]
    keys: Vec<PathBuf>,
    /// Numbers of keys to generate, as in 10M, 1e4,1e6 or 1k..1M [default: 1M, or 100k for a workload]
    #[arg(long, value_delimiter = ',', value_parser = key_counts(), allow_negative_numbers = true)]
    n: Vec<Values<u64>>,
    /// The keys to generate
    #[arg(long, value_enum, default_value = "url")]
    pattern: Pattern,
    /// A log of lookups, with its repeats [default: 1M non-members shaped like the keys]
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// Run a field's workload, and report the cost that the field cares about
    #[arg(long, value_enum, value_name = "NAME", conflicts_with_all = ["pattern", "queries"])]
    workload: Option<Field>,
    /// Replay a file of +key, -key and ?key lines
    #[arg(long, value_name = "FILE", conflicts_with_all = ["keys", "n", "pattern", "queries", "workload"])]
    trace: Option<PathBuf>,
    /// The seeds that a cost is taken over, with --queries, --workload or --trace [default: by size]
    #[arg(long, value_name = "T", value_parser = up_to(100_000))]
    trials: Option<u64>,
    /// For the database workload, the share of lookups that find their key [default: 10%]
    #[arg(long, value_name = "SHARE", value_parser = bloomlab::number::parse_share, allow_negative_numbers = true)]
    hit_rate: Option<f64>,
    #[command(flatten)]
    pub contenders: Contenders,
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    levels: Levels,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(options: &Options, session: &Session) -> Result<()> {
    let seed = session.choices().map(|_| session.seeding.seed)?;
    let generated = options.keys.is_empty() && options.trace.is_none();
    let keys = options.reading.new_files(&options.keys, KeyType::Text)?;
    let stated = keys.first().map(|it| it.format.key_type).or(options.reading.key_type);
    let format = options.reading.format(if generated {
        options.pattern.key_type()
    } else {
        stated.unwrap_or_default()
    })?;
    let open =
        |path: &Option<PathBuf>| path.clone().map(|path| KeyFile { path, format: format.clone() });
    let (queries, trace) = (open(&options.queries), open(&options.trace));
    let shape = options.levels.shape();
    ensure!(
        options.workload == Some(Field::Database)
            || !shape.is_given() && options.hit_rate.is_none(),
        "only a store has levels and a hit rate; give --workload database"
    );
    let listed = shape.level_keys.iter().copied().reduce(u64::saturating_add);
    let default = listed.unwrap_or(options.workload.map_or(DEFAULT_KEYS, |_| Field::DEFAULT_KEYS));
    let sizes = if options.n.is_empty() { vec![default] } else { distinct(flatten(&options.n)) };
    ensure!(
        !generated || queries.is_some() || !options.reading.is_given(),
        "there is no file to read that way; give one with --keys"
    );
    ensure!(
        !(queries.iter().any(KeyFile::is_stdin)
            && (sizes.len() > 1 || keys.iter().any(KeyFile::is_stdin))),
        "standard input can be read only once; put the queries in a file"
    );
    if generated {
        options.targets.with_each(&sizes)?;
        sizes.iter().try_for_each(|&size| Workload::ensure_room(options.pattern, size))?;
    }

    let has_steps = options.workload.is_some() || trace.is_some();
    ensure!(
        !has_steps || session.contenders.is_empty(),
        "a contender is built once and then queried, so it cannot follow a workload or a trace; give it --keys and --queries"
    );
    ensure!(
        options.trials.is_none() || has_steps || queries.is_some(),
        "--trials sets the seeds of a cost; give --queries, --workload or --trace, or for rates over many seeds run fpr"
    );
    let mut inputs = Inputs::of(keys.iter().chain(&queries).chain(&trace))?;
    let mut points = Vec::new();
    for size in sizes {
        let say = |read: &str| inputs.read(read);
        let scenario = match options.workload {
            Some(field) => {
                let mut scenario =
                    Scenario::generated(field, size, &keys, options.hit_rate, seed, &say)?;
                if shape.is_given() {
                    shape.keys(size).map_err(crate::flags::refusal)?;
                    scenario.shape = shape.clone();
                }
                Some(scenario)
            }
            None => trace.as_ref().map(|file| Scenario::read(file, &say)).transpose()?,
        };
        let workload = match (&scenario, &keys[..]) {
            (Some(scenario), _) => scenario.at_peak(seed)?,
            (None, files @ [_, ..]) => Workload::read(files, queries.as_ref(), seed, &say)?,
            (None, []) => Workload::generated(options.pattern, size, queries.as_ref(), seed, &say)?,
        };
        inputs.cover_streams(&workload);
        let requests = options.targets.with_each(&[workload.members.len() as u64])?;
        session.folder().prepare(KIND)?;
        let hashed = Hashed::new(&workload, session.seeding);
        for (keys, target) in requests {
            let meter = Meter::new(&format!("compare, {}", text::counted(keys, "key")));
            let choices = session.choices_for(keys, target)?;
            points.extend(match &scenario {
                Some(scenario) => {
                    costs::compare(scenario, &hashed, &choices, target, options.trials, &meter)
                }
                None => {
                    hashed.compare((&choices, &session.contenders), target, options.trials, &meter)
                }
            });
        }
    }
    let rows = settle(points, FALSE_ALARM_RATE);
    ensure_any_ran(&rows)?;
    session.publish(KIND, &rows, inputs)
}
