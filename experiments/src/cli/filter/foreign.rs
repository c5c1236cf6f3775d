//! `filter build --for`, and the commands that take `--from`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bloomlab_interop::Foreign;
use bloomlab_interop::redis::DEFAULT_NAME;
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

#[derive(Args)]
struct Secret {
    /// BIP 158's key: the first 16 bytes of the block's hash in internal order, in hexadecimal
    #[arg(long, value_name = "HEX", value_parser = siphash_key, requires = "system")]
    siphash_key: Option<[u8; 16]>,
}

/// Whose format to read.
#[derive(Args)]
pub struct Origin {
    /// Read another system's format: guava, spark, parquet, parquet-bitset, redis or bip158
    #[arg(id = "system", long = "from", value_name = "SYSTEM")]
    pub from: Option<System>,
    #[command(flatten)]
    secret: Secret,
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
    #[command(flatten)]
    secret: Secret,
    /// The Redis key to load it into [default: filter]
    #[arg(long, value_name = "NAME", requires = "system")]
    redis_key: Option<String>,
}

impl Secret {
    /// Also refuses the flags that no file of this system can honour.
    fn extras(&self, system: System, session: &Session) -> Result<Extras> {
        system.ensure_has_files()?;
        session.ensure_no_design(system)?;
        match (system == System::Bip158, self.siphash_key) {
            (true, None) => {
                bail!("a BIP 158 filter does not record its SipHash key; give --siphash-key")
            }
            (false, Some(_)) => bail!("only bip158 takes a SipHash key; leave out --siphash-key"),
            (_, siphash_key) => Ok(Extras { siphash_key, ..Extras::default() }),
        }
    }
}

impl Origin {
    pub fn load(&self, system: System, path: &Path, session: &Session) -> Result<Box<dyn Foreign>> {
        ensure!(session.common.seed.is_none(), "a filter's seed is in its file; leave out --seed");
        foreign::load(path, system, &self.secret.extras(system, session)?)
    }
}

impl Destination {
    fn extras(&self, system: System, session: &Session) -> Result<Extras> {
        ensure!(
            system == System::Spark || session.common.seed.is_none(),
            "only spark's format takes a seed; leave out --seed"
        );
        ensure!(
            system.is_redis() || self.redis_key.is_none(),
            "only Redis's filters have a name; leave out --redis-key"
        );
        Ok(Extras {
            spark_seed: session
                .seeding
                .seed
                .try_into()
                .context("Spark's seed must be below 2^31")?,
            redis_key: self.redis_key.clone().map(String::into_bytes),
            ..self.secret.extras(system, session)?
        })
    }

    /// Redis would write the chunks into a filter that is already there, and so corrupt it.
    fn redis_load(&self, path: &Path) -> Result<String> {
        let name = self.redis_key.as_deref().unwrap_or(DEFAULT_NAME);
        let delete = text::shell_command(&["redis-cli", "DEL", name].map(String::from))?;
        let file = text::shell_command(&[path.to_string_lossy().into_owned()])?;
        Ok(format!(
            "The key must not exist yet, so load it with: {delete} && redis-cli --pipe <{file}"
        ))
    }
}

/// Holds a path that is new, empty or a filter of this system.
fn hold(path: &Path, system: System) -> Result<Held<'_>> {
    let is_filter = |_: &[u8]| foreign::read(path).is_ok_and(|all| system.could_have_built(&all));
    Held::holding(path, system.name(), &is_filter, &terminal::say)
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
    let (extras, is_static) = (destination.extras(system, session)?, system == System::Bip158);
    ensure!(
        !is_static || options.capacity.is_none(),
        "a BIP 158 filter takes no more keys once built; leave out --capacity"
    );
    let fpr = match options.targets.one()? {
        Target::Fpr(fpr) => fpr,
        Target::Unstated => Target::DEFAULT_FPR,
        _ => bail!("other systems are sized by rate; give --fpr"),
    };
    let is_the_keys = same_file::is_same_file(&options.keys, &options.output).unwrap_or(false);
    ensure!(!is_the_keys, "the output is the key file; name another");
    let output = hold(&options.output, system)?;
    let file = reading.file(&options.keys, reading.key_type.unwrap_or_default())?;
    let keys = foreign::distinct_keys(
        &file,
        Spelling::new(system, reading.key_type),
        options.capacity.is_some(),
        &say_read,
    )?;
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
    let rate = match setting.modelled.filter(|_| !destination.system_sizing) {
        Some((_, fpr)) => {
            let bound = if setting.is_bound { "at most" } else { "about" };
            format!(
                "With {} its rate is {bound} {}.",
                text::counted(capacity, "key"),
                text::rate(fpr)
            )
        }
        None => implied(&*filter),
    };
    terminal::say(&format!("It matches {}. {rate}", setting.text));
    if options.capacity.is_none() && !is_static && !destination.system_sizing {
        terminal::say("It is sized to these keys alone; to add keys later, build with --capacity.");
    }
    if system.is_redis() {
        terminal::say(&destination.redis_load(&options.output)?);
    }
    Ok(())
}

fn implied(filter: &dyn Foreign) -> String {
    format!(
        "Its contents imply a rate of {}, if its hashing were ideal.",
        text::rate(filter.implied_fpr())
    )
}

pub fn merge(
    system: System,
    origin: &Origin,
    paths: &[PathBuf],
    to: &Path,
    session: &Session,
) -> Result<()> {
    system.ensure_has_files()?;
    let output = hold(to, system)?;
    let mut merged = origin.load(system, &paths[0], session)?;
    for path in &paths[1..] {
        systems::merge(&mut *merged, &*origin.load(system, path, session)?).with_context(|| {
            format!("cannot combine {} and {}", text::path(&paths[0]), text::path(path))
        })?;
    }
    write(output, to, &*merged)?;
    terminal::say(&implied(&*merged));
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
