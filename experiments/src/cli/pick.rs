//! `pick`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bloomlab::interop::systems::System;
use bloomlab::number::{parse_bytes, parse_nanoseconds, parse_rate, parse_share};
use bloomlab::{
    Abilities, Ability, Gathered, KeyList, KeyType, Keys, RangeKeys, RangeLength, RangeRecipe,
    Window,
};
use bloomlab_advisor::{
    Aim, Answer, Building, RangeRow, Repeats, Settings, Sharing, Timings, Wishes,
};
use bloomlab_cli::reading;
use bloomlab_cli::terminal::shell_command;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args};

use super::Session;
use super::inputs::Inputs;
use super::options::{Format, Levels, Reading, count_or_time, up_to};
use super::terminal::Meter;
use crate::flags::refusal;
use crate::input::scenario::{Field, Scenario};
use crate::input::{KeyFile, Pattern, Workload};
use crate::measure::log::{self, Demand};
use crate::measure::{Target, downstream};
use crate::pick::{self, OwnKeys, Tried, programs};
use crate::report::pick::KIND;
use crate::report::{advice, ranges, rows, tree};

const PROBES_OF_A_SETTING: u64 = 2_000_000;

#[derive(Args)]
#[command(group(ArgGroup::new("source").required(true).multiple(true).arg("level_keys")))]
pub struct Options {
    /// The number of distinct keys
    #[arg(long, group = "source", value_parser = up_to(u64::MAX), conflicts_with_all = ["keys", "trace"], allow_negative_numbers = true)]
    n: Option<u64>,
    /// Files of your keys; - is standard input
    #[arg(long, group = "source", value_name = "FILE", num_args = 1..)]
    keys: Vec<PathBuf>,
    /// Take the keys, needs and hit rate from a workload
    #[arg(long, group = "source", value_enum, value_name = "NAME")]
    workload: Option<Field>,
    /// Take them from a file of +key, -key and ?key lines
    #[arg(long, group = "source", value_name = "FILE", conflicts_with_all = ["keys", "workload"])]
    trace: Option<PathBuf>,
    /// A log of lookups: take its hit rate, and say what a filter that knows its misses would gain
    #[arg(long, value_name = "LOG", conflicts_with_all = ["workload", "trace", "system", "level_keys"])]
    queries: Option<PathBuf>,
    /// The highest rate; for a tree, wasted reads a lookup [default: 1%, unless --max-memory or --miss-cost is to choose it]
    #[arg(long, value_name = "P", value_parser = parse_rate, allow_negative_numbers = true)]
    fpr: Option<f64>,
    /// The most memory, as in 64MB or 64MiB
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    max_memory: Option<u64>,
    /// The keys to leave room for [default: a quarter more than --keys has, if inserts are needed]
    #[arg(long, value_name = "N", value_parser = up_to(u64::MAX))]
    capacity: Option<u64>,
    /// The abilities needed [default: none, for a static set]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = ability_parser())]
    needs: Vec<Ability>,
    /// The most keys that growth must reach, if it need not be endless
    #[arg(long, value_name = "N", value_parser = up_to(u64::MAX))]
    grow_to: Option<u64>,
    /// Counts are needed, but to a power of two will do
    #[arg(long)]
    rough_counts: bool,
    /// The share of lookups that are for members [default: 10%, or the workload's; for a tree, 0]
    #[arg(long, value_name = "SHARE", value_parser = parse_share, allow_negative_numbers = true)]
    hit_rate: Option<f64>,
    /// What a false positive costs, as in 100us or 5ms
    #[arg(long, value_name = "TIME", value_parser = parse_nanoseconds)]
    miss_cost: Option<f64>,
    /// What to make least [default: balanced, or cost with --miss-cost]
    #[arg(long, value_parser = aim_parser(), value_name = "GOAL")]
    optimize: Option<Aim>,
    /// Answer from the models and the committed timings, with no trial on this machine
    #[arg(long)]
    instant: bool,
    /// Also print the other designs, why they lost, and a Rust program
    #[arg(long)]
    details: bool,
    /// Give a system's own setting: guava, spark, spark-v1, parquet, redis, bip158, rocksdb, fjall, pebble, cassandra, tempo, clickhouse, postgres-brin or iceberg
    #[arg(long = "for", value_name = "SYSTEM", conflicts_with_all = ["optimize", "grow_to"])]
    system: Option<System>,
    /// For an index that skips data: --fpr is then the share that a query for so many absent values reads
    #[arg(long, value_name = "V", value_parser = up_to(u64::MAX))]
    values_per_query: Option<u64>,
    /// For postgres-brin, the pages whose distinct values --n counts [default: 128]
    #[arg(long, value_name = "P", value_parser = up_to(u64::MAX))]
    pages_per_range: Option<u64>,
    /// Pick for ranges of up to so many values or so long: a range filter, or a plain one that is asked for each
    #[arg(long, value_name = "L", value_parser = count_or_time, conflicts_with_all = ["system", "workload", "trace", "queries"])]
    ranges: Option<Window>,
    #[command(flatten)]
    levels: Levels,
    #[command(flatten)]
    reading: Reading,
}

fn ability_parser() -> impl TypedValueParser<Value = Ability> {
    PossibleValuesParser::new(Ability::ALL.map(Ability::name)).try_map(|name| name.parse())
}

fn aim_parser() -> impl TypedValueParser<Value = Aim> {
    let aims = [
        ("balanced", "Memory and time, where half the time is worth 10% more memory"),
        ("space", "Memory"),
        ("speed", "The time for a lookup"),
        ("wire", "The size when saved or sent"),
        ("cost", "The time for a lookup, with the price of false positives"),
    ];
    let values = aims.map(|(name, help)| PossibleValue::new(name).help(help));
    PossibleValuesParser::new(values).try_map(|name| serde_json::from_value(name.into()))
}

/// What is known of the keys.
#[derive(Default)]
struct Source {
    files: Vec<KeyFile>,
    own: OwnKeys,
    /// Each distinct hash with its count, if the filter will be told of the repeats.
    counts: Vec<(u64, u64)>,
    /// The keys themselves, if they are for ranges.
    ordered: RangeKeys,
    needs: Abilities,
    hit_rate: Option<f64>,
}

impl Options {
    fn source(&self, session: &Session, say: &dyn Fn(&str)) -> Result<Source> {
        let (hasher, seed) = (session.seeding.hasher(), session.seeding.seed);
        let files = match self.ranges {
            Some(length) => self.reading.range_files(&self.keys, length.into())?,
            None => self.reading.new_files(&self.keys, KeyType::Text)?,
        };
        let trace = self.reading.new_files(self.trace.as_slice(), KeyType::Text)?.pop();
        let scenario = match (self.workload, trace) {
            (Some(field), _) => Some(Scenario::generated(
                field,
                self.n.unwrap_or(Field::DEFAULT_KEYS),
                &files,
                None,
                seed,
                say,
            )?),
            (_, file) => file.map(|file| Scenario::read(&file, say)).transpose()?,
        };
        let mut source = Source { files, ..Source::default() };
        source.own.key_type = source
            .files
            .first()
            .map(|it| it.format.key_type)
            .or(self.reading.key_type)
            .unwrap_or_default();
        if let Some(scenario) = &scenario {
            let counts = scenario.trace.keys.hashes(&hasher).zip(scenario.trace.counts_at_peak());
            source.counts = counts.filter(|&(_, count)| count > 0).collect();
            (source.hit_rate, source.needs) = (scenario.hit_rate(), scenario.needs);
            source.own.key_type = scenario.trace.keys.key_type();
        } else if !source.files.is_empty() {
            let (mut gathered, mut sample) =
                (Gathered::new(hasher, true), KeyList::new(source.own.key_type));
            let mut ordered = Ok(());
            let see = |keys: &KeyList| {
                if self.ranges.is_some() && ordered.is_ok() {
                    ordered = source.ordered.add(Keys::List(keys));
                }
                keys.iter().take(OwnKeys::SAMPLED - sample.len()).for_each(|key| sample.push(key))
            };
            reading::gather(&source.files, &mut gathered, see, say)?;
            ordered?;
            source.own.sample = Some(sample);
            source.counts = gathered.into_counts();
        }
        source.own.hashes = source.counts.iter().map(|&(hash, _)| hash).collect();
        // A workload tells its repeats only to the variants that count or forget.
        let counting = self.rough_counts
            || self.needs.contains(&Ability::Count)
            || source.needs.has(Ability::Count)
            || source.needs.has(Ability::Expire);
        if !counting && source.files.is_empty() {
            source.counts.clear();
        }
        Ok(source)
    }

    /// The members and the log, if there is one. With only `--n`, every lookup is a miss.
    fn logged(&self, source: &Source, seed: u64, say: &dyn Fn(&str)) -> Result<Option<Workload>> {
        let Some(path) = &self.queries else { return Ok(None) };
        let Some(first) = source.files.first() else {
            let log = KeyFile { path: path.clone(), format: self.reading.format(KeyType::Text)? };
            let pattern =
                if log.format.key_type == KeyType::Int { Pattern::Random } else { Pattern::Url };
            let keys = self.n.unwrap_or(1);
            Workload::ensure_room(pattern, keys)?;
            return Workload::generated(pattern, keys, Some(&log), seed, say).map(Some);
        };
        ensure!(
            source.files.iter().all(KeyFile::can_be_read_again),
            "with --queries the keys are read twice; put them in a file"
        );
        let log = KeyFile { path: path.clone(), format: first.format.clone() };
        Workload::read(&source.files, Some(&log), seed, say).map(Some)
    }

    fn wishes(&self, source: &Source, session: &Session) -> Result<Wishes> {
        let known = source.own.hashes.len() as u64;
        Ok(Wishes {
            keys: if known > 0 { known } else { self.n.unwrap_or(0) },
            keys_are_counted: !self.keys.is_empty(),
            capacity: self.capacity,
            grow_to: self.grow_to,
            fpr: self.fpr,
            max_bytes: self.max_memory,
            abilities: self.needs.iter().copied().chain(source.needs.iter()).collect(),
            rough_counts: self.rough_counts,
            aim: self.optimize,
            hit_rate: self.hit_rate.or(source.hit_rate),
            price_ns: self.miss_cost,
            variants: session.named_choices()?,
            shape: self.levels.shape(),
            values_per_query: self.values_per_query,
            pages_per_range: self.pages_per_range,
        })
    }
}

pub fn run(options: &Options, session: &Session) -> Result<()> {
    options.wishes(&Source::default(), session)?.aim().map_err(refusal)?;
    let paths = [&options.keys, options.trace.as_slice(), options.queries.as_slice()].concat();
    let inputs = Inputs::of(&Reading::files(&paths, &options.reading.format(KeyType::Text)?)?)?;
    let say = |read: &str| inputs.read(read);
    let mut source = options.source(session, &say)?;
    let logged = options.logged(&source, session.seeding.seed, &say)?;
    if let Some(log) = logged.as_ref().and_then(|it| it.log.as_ref()) {
        source.hit_rate = Some(log.hit_rate());
    }
    let wishes = options.wishes(&source, session)?;
    if let Some(system) = options.system {
        session.common.hashing.ensure_no_design(system, &session.common.variant)?;
    }
    if let Some(length) = options.ranges {
        return for_ranges(length.into(), &wishes, &source, (options, session), inputs);
    }
    if wishes.shape.is_given() {
        session.folder().prepare(tree::KIND)?;
        let sharing = Sharing::new(&session.entries, &wishes, options.system).map_err(refusal)?;
        return session.publish(tree::KIND, &sharing.rows(), inputs);
    }
    if let Some(system) = options.system {
        return advise(system, &wishes, options, session, inputs);
    }
    let needs = wishes.needs(&session.entries).map_err(refusal)?;
    session.folder().prepare(KIND)?;
    let repeats = Repeats::of(&source.counts, needs.capacity);
    let mut answer =
        Answer::new(&session.entries, &wishes, &repeats, Timings::committed()).map_err(refusal)?;
    let tried = match options.instant {
        true => Tried::default(),
        false => pick::try_out(&mut answer, &source.own, session.seeding, &Meter::new("pick"))?,
    };
    let (mut rows, hasher) = (pick::rows(&answer, &repeats, &tried), session.seeding.hasher());
    let (winner, building) = (&mut rows[0], Building::new(answer.pick(), &needs, &repeats));
    if !source.own.hashes.is_empty() {
        winner.row.keys = "file".into();
    }
    winner.standing.command = command(building.flags(), options, session)?;
    if let Some(workload @ Workload { log: Some(log), .. }) = &logged {
        let fpr = winner.row.target_fpr.or(winner.row.predicted_fpr).unwrap_or(Target::DEFAULT_FPR);
        let trained = log::trained(workload, log, Target::Fpr(fpr), session.seeding).row;
        let share = Demand::of(log, false).share();
        winner.row.cost = winner.row.predicted_fpr.map(|fpr| fpr * share);
        let standing = &mut winner.standing;
        (standing.trained_cost, standing.trained_bits) = (trained.cost, trained.bits);
        let log = options.queries.iter().map(as_argument);
        let flags = ["--queries".into()].into_iter().chain(log).chain([format!("--fpr={fpr}")]);
        standing.trained_command = command(flags.collect(), options, session)?;
    }
    winner.standing.rust = match &source.files[..] {
        _ if answer.pick().setting.entry.keyed_type().is_none() => String::new(),
        files @ [_, ..] => programs::reading(files, &building, hasher),
        [] => building.rust(source.own.key_type, hasher).unwrap_or_default(),
    };
    let mut section = session.save(KIND, rows::to_csv(&rows)?, inputs)?;
    if session.common.format == Format::Table && !options.details {
        section.parts.retain(|part| !part.is_detail);
    }
    session.print(&rows, &section)
}

fn for_ranges(
    length: RangeLength,
    wishes: &Wishes,
    source: &Source,
    (options, session): (&Options, &Session),
    inputs: Inputs,
) -> Result<()> {
    let key_type = source
        .files
        .first()
        .map(|it| it.format.key_type)
        .or(options.reading.key_type)
        .unwrap_or(length.usual_type());
    RangeRecipe { length, target: Target::Unstated, hasher: session.seeding.hasher() }
        .check(key_type)?;
    session.folder().prepare(ranges::KIND)?;
    let typed = options.reading.key_type.is_none().then(|| format!("--key-type={key_type}"));
    let picked = |row: RangeRow| {
        let flags = row.flags.split(' ').map(String::from).chain(typed.clone());
        Ok(ranges::Picked { command: command(flags.collect(), options, session)?, row })
    };
    let keys = (!source.files.is_empty()).then_some((&source.ordered, key_type));
    let rows = RangeRow::ranked(&session.entries, wishes, length, keys).map_err(refusal)?;
    session.publish(
        ranges::KIND,
        &rows.into_iter().map(picked).collect::<Result<Vec<_>>>()?,
        inputs,
    )
}

fn advise(
    system: System,
    wishes: &Wishes,
    options: &Options,
    session: &Session,
    inputs: Inputs,
) -> Result<()> {
    ensure!(
        options.hit_rate.is_none() && options.miss_cost.is_none(),
        "with --for, --hit-rate and --miss-cost are only for a tree; give --levels, or leave them out"
    );
    session.folder().prepare(advice::KIND)?;
    let settings = Settings::new(system, wishes).map_err(refusal)?;
    let probes = if options.instant { 0 } else { PROBES_OF_A_SETTING };
    let rows = downstream::deliveries(&settings, session.seeding.seed, probes);
    let reason = &rows[0].skipped_reason;
    ensure!(reason.is_empty(), "{} cannot meet the need: {reason}", system.name());
    session.publish(advice::KIND, &rows, inputs)
}

fn as_argument(path: impl AsRef<Path>) -> String {
    match path.as_ref().to_string_lossy() {
        flag_like if flag_like.len() > 1 && flag_like.starts_with('-') => format!("./{flag_like}"),
        path => path.into_owned(),
    }
}

fn command(flags: Vec<String>, options: &Options, session: &Session) -> Result<String> {
    let mut words = Vec::from(["bloomlab", "build"].map(String::from));
    words.extend(
        options
            .keys
            .iter()
            .map(as_argument)
            .chain(options.keys.is_empty().then(|| "keys.txt".into())),
    );
    words.extend(["-o".into(), "keys.bloom".into()]);
    words.extend(flags);
    if !options.keys.is_empty() {
        words.extend(options.reading.flags());
    }
    words.extend(options.reading.key_type.map(|it| format!("--key-type={it}")));
    let hashing = &session.common.hashing;
    words.extend(hashing.hash.map(|hash| format!("--hash={}", hash.name())));
    words.extend(
        hashing.secret_file.as_ref().map(|path| format!("--secret-file={}", path.display())),
    );
    words.extend(
        hashing
            .seed
            .filter(|_| session.seeding.secret.is_none())
            .map(|seed| format!("--seed={seed}")),
    );
    shell_command(&words)
}
