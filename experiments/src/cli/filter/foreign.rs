//! `filter build --for`, and the commands that take `--from`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bloomlab_interop::Foreign;
use bloomlab_interop::systems::{self, Extras, System, Want};
use clap::Args;
use serde::Serialize;

use super::{build, say_read};
use crate::cli::{Session, terminal};
use crate::files::Held;
use crate::files::foreign::{self, Spelling};
use crate::measure::Target;
use crate::{machine, text};

fn siphash_key(digits: &str) -> Result<[u8; 16], &'static str> {
    hex::FromHex::from_hex(digits).map_err(|_| "give 32 hexadecimal digits")
}

/// Whose format to read.
#[derive(Args)]
pub struct Origin {
    /// Read another system's format: guava, spark, parquet, redis or bip158
    #[arg(long, value_name = "SYSTEM")]
    pub from: Option<System>,
    /// BIP 158's key: the first 16 bytes of the block's hash in internal order, in hexadecimal
    #[arg(long, value_name = "HEX", value_parser = siphash_key, requires = "from")]
    siphash_key: Option<[u8; 16]>,
}

/// Whose format to write.
#[derive(Args)]
pub struct Destination {
    /// Write another system's format: guava, spark, spark-v1, parquet, parquet-bitset, redis-bloom, redis-cuckoo or bip158
    #[arg(long = "for", value_name = "SYSTEM")]
    pub system: Option<System>,
    /// Size it as that system would, even if it then misses the rate
    #[arg(long, requires = "system")]
    system_sizing: bool,
    /// BIP 158's key: the first 16 bytes of the block's hash in internal order, in hexadecimal
    #[arg(long, value_name = "HEX", value_parser = siphash_key, requires = "system")]
    siphash_key: Option<[u8; 16]>,
    /// The Redis key to load it into [default: filter]
    #[arg(long, value_name = "NAME", requires = "system")]
    redis_key: Option<String>,
}

impl Origin {
    fn extras(&self) -> Extras {
        Extras { siphash_key: self.siphash_key, ..Extras::default() }
    }

    pub fn load(&self, system: System, path: &Path, session: &Session) -> Result<Box<dyn Foreign>> {
        session.ensure_no_design(system)?;
        foreign::load(path, system, &self.extras())
    }
}

/// Holds a path that is new, empty or a filter of this system.
fn hold<'a>(path: &'a Path, system: System, extras: &Extras) -> Result<Held<'a>> {
    let held = |_: &[u8]| foreign::load(path, system, extras).is_ok();
    Held::holding(path, system.name(), &held, &terminal::say)
}

fn write(output: Held, path: &Path, filter: &dyn Foreign) -> Result<()> {
    let bytes = filter.to_bytes();
    output.replace_bytes(&bytes)?;
    terminal::say(&format!(
        "Wrote {}: {}, {}.",
        text::path(path),
        filter.describe(),
        text::bytes(bytes.len() as f64)
    ));
    Ok(())
}

pub fn build(system: System, options: &build::Options, session: &Session) -> Result<()> {
    let build::Options { destination, reading, .. } = options;
    session.ensure_no_design(system)?;
    ensure!(
        system == System::Spark || session.common.seed.is_none(),
        "only spark's format takes a seed; leave out --seed"
    );
    let extras = Extras {
        siphash_key: destination.siphash_key,
        spark_seed: session.seeding.seed.try_into().context("Spark's seed must be below 2^31")?,
        redis_key: destination.redis_key.clone().map(String::into_bytes),
    };
    let fpr = match options.targets.one()? {
        Target::Fpr(fpr) => fpr,
        Target::Unstated => Target::DEFAULT_FPR,
        _ => bail!("other systems are sized by rate; give --fpr"),
    };
    let is_the_keys = same_file::is_same_file(&options.keys, &options.output).unwrap_or(false);
    ensure!(!is_the_keys, "the output is the key file; name another");
    let output = hold(&options.output, system, &extras)?;
    let file = reading.file(&options.keys, reading.key_type.unwrap_or_default())?;
    let keys = foreign::distinct_keys(&file, Spelling::new(system, reading.key_type), &say_read)?;
    let capacity = options.capacity.unwrap_or(keys.len() as u64);
    ensure!(
        destination.system_sizing || capacity >= keys.len() as u64,
        "--capacity is below the {}; raise it",
        text::counted(keys.len() as u64, "distinct key")
    );

    let advice = system.advise(Want { keys: capacity, fpr, abilities: &[] })?;
    let setting = if destination.system_sizing { advice.obvious } else { advice.advised }?;
    machine::ensure_memory(
        setting.modelled.map_or(capacity.saturating_mul(8), |(bits, _)| bits / 2),
        "the filter",
    )?;
    let filter = setting.build(&mut keys.iter(), &extras)?;
    write(output, &options.output, &*filter)?;
    let rate = setting.modelled.map(|(_, fpr)| {
        let bound = if setting.is_bound { "at most" } else { "about" };
        format!(" With {} its rate is {bound} {}.", text::counted(capacity, "key"), text::rate(fpr))
    });
    terminal::say(&format!("It matches {}.{}", setting.text, rate.unwrap_or_default()));
    Ok(())
}

pub fn merge(
    system: System,
    origin: &Origin,
    paths: &[PathBuf],
    to: &Path,
    session: &Session,
) -> Result<()> {
    let output = hold(to, system, &origin.extras())?;
    let mut merged = origin.load(system, &paths[0], session)?;
    for path in &paths[1..] {
        systems::merge(&mut *merged, &*origin.load(system, path, session)?).with_context(|| {
            format!("cannot combine {} and {}", text::path(&paths[0]), text::path(path))
        })?;
    }
    write(output, to, &*merged)?;
    terminal::say(&format!("Its contents imply a rate of {}.", text::rate(merged.implied_fpr())));
    Ok(())
}

#[derive(Serialize)]
struct Facts {
    design: String,
    bits: u64,
    /// Empty if the filter is too full to tell.
    estimated_keys: Option<u64>,
    implied_fpr: f64,
}

pub fn inspect(filter: &dyn Foreign, session: &Session) -> Result<()> {
    let keys = Some(filter.estimated_keys())
        .filter(|keys| keys.is_finite())
        .map(|keys| keys.round() as u64);
    let facts = Facts {
        design: filter.describe(),
        bits: filter.bits(),
        estimated_keys: keys,
        implied_fpr: filter.implied_fpr(),
    };
    let lines = [
        ("design", facts.design.clone()),
        ("size", text::bytes(facts.bits as f64 / 8.0)),
        ("estimated keys", keys.map_or("too many to tell".into(), text::count)),
        ("implied rate", format!("{}, if its hashing were ideal", text::rate(facts.implied_fpr))),
    ];
    session.print(&[facts], || super::inspect::listing(&lines))
}
