//! `build --for`.

use anyhow::{Context, Result, bail, ensure};
use bloomlab::catalog::Target;
use bloomlab::interop::redis::DEFAULT_NAME;
use bloomlab::interop::systems::{Setting, System};
use bloomlab::{Ability, Digested, Gathered, KeyHasher, Refused, SystemHasher, SystemRecipe, text};
use bloomlab_keys::{Batch, KeyFile};

use super::Options;
use crate::flags::Reading;
use crate::machine::{self, Growth};
use crate::output::Output;
use crate::reading::Pass;
use crate::{reading, terminal};

pub fn build(options: &Options, system: System) -> Result<()> {
    let Options { destination, reading, .. } = options;
    let extras = destination.extras(system, &options.variant, &options.hashing)?;
    ensure!(reading.weight_column.is_none(), "no other system counts; leave out --weight-column");
    ensure!(options.bits_per_key.is_none(), "other systems are sized by rate; give --fpr");
    let (fpr, is_static) =
        (options.fpr.unwrap_or(Target::DEFAULT_FPR), !system.abilities().has(Ability::Insert));
    let (files, output) =
        (reading.foreign_files(&options.keys)?, Output::new(&options.output, Some(system))?);
    let recipe = SystemRecipe { system, fpr, extras, has_own_sizing: destination.system_sizing };
    let setting_for = |keys| -> Result<Setting> {
        let setting =
            recipe.setting(keys).with_context(|| format!("for {}", text::counted(keys, "key")))?;
        let bytes = setting.modelled.map_or(keys.saturating_mul(8), |(bits, _)| bits / 8);
        machine::ensure_memory(bytes, "the filter").map(|()| setting)
    };
    let remedy = || match system.keeps_copies() {
        true => {
            "it must store each copy of a key, and cannot hold these; drop repeats first, or raise --capacity"
        }
        false => "--capacity is too low for these keys; raise it, or leave it out",
    };
    let explain = |error: anyhow::Error| match error.downcast_ref() {
        Some(bloomlab::Error::Full(_) | bloomlab::Error::Unreachable(_)) => {
            anyhow::anyhow!("{error:#}; {}", remedy())
        }
        _ => error,
    };

    // Counting the keys first, and then reading them again, saves holding them.
    let counts_first =
        !is_static && !system.keeps_copies() && files.iter().all(KeyFile::can_be_read_again);
    let capacity = match options.capacity {
        Some(_) if is_static => {
            bail!("a BIP 158 filter takes no more keys once built; leave out --capacity")
        }
        None if counts_first => Some(distinct_keys(&files, reading, system)?),
        given => given,
    };
    let (capacity, setting, filter) = if let Some(capacity) = capacity {
        let (setting, mut filter) = (setting_for(capacity)?, recipe.empty(capacity)?);
        let pass = Pass { is_repeat: options.capacity.is_none(), ..Pass::default() };
        digest_all(pass, &files, (reading, system), filter.digester(), |file, batch, digested| {
            let placed = |Refused { accepted, cause }| {
                anyhow::Error::from(cause).context(reading::place(file, batch, accepted))
            };
            filter.insert_digested(&digested).map_err(placed)
        })
        .map_err(explain)?;
        (capacity, setting, filter.finished())
    } else {
        let (mut keys, mut growth) = (recipe.gather()?, Growth::default());
        digest_all(Pass::default(), &files, (reading, system), keys.hasher, |_, _, digested| {
            keys.add(digested)?;
            growth.reached(keys.bytes())
        })?;
        reading::ensure_keys(&files[0], keys.count())?;
        (keys.count(), setting_for(keys.count())?, recipe.build(keys))
    };
    output.write(&filter.map_err(|error| explain(error.into()))?)?;

    let rate = setting.modelled.filter(|_| !destination.system_sizing).map(|(_, fpr)| {
        let bound = if setting.is_bound { "at most" } else { "about" };
        format!(" With {} its rate is {bound} {}.", text::counted(capacity, "key"), text::rate(fpr))
    });
    terminal::say(&format!("It matches {}.{}", setting.text, rate.unwrap_or_default()));
    if options.capacity.is_none() && !is_static && !destination.system_sizing {
        terminal::say("It is sized to these keys alone; to add keys later, build with --capacity.");
    }
    if system.is_redis() {
        terminal::say(&redis_load(options)?);
    }
    Ok(())
}

fn distinct_keys(files: &[KeyFile], reading: &Reading, system: System) -> Result<u64> {
    let (mut keys, mut growth, mut earlier) =
        (Gathered::new(KeyHasher::default(), false), Growth::default(), 0);
    let pass = Pass { hasher: Some(keys.hasher()), ..Pass::default() };
    let count = |file: &KeyFile, batch: &Batch, ()| {
        reading.ensure_typed(system, file, batch, earlier)?;
        earlier += batch.keys().len() as u64;
        keys.add(batch.keys())?;
        growth.reached(keys.reserved_bytes())
    };
    reading::ensure_keys(&files[0], pass.over_all(files, |_| (), count)?)?;
    Ok(keys.distinct())
}

fn digest_all(
    pass: Pass,
    files: &[KeyFile],
    (reading, system): (&Reading, System),
    hasher: SystemHasher,
    mut take: impl FnMut(&KeyFile, &Batch, Digested) -> Result<()> + Send,
) -> Result<()> {
    let mut earlier = 0;
    let visit = |file: &KeyFile, batch: &Batch, digested: bloomlab::Result<Digested>| {
        reading.ensure_typed(system, file, batch, earlier)?;
        earlier += batch.keys().len() as u64;
        take(file, batch, digested?)
    };
    pass.over_all(files, |batch| hasher.digest(batch.keys()), visit).map(drop)
}

/// Redis would write the chunks into a filter that is already there, and so corrupt it.
fn redis_load(options: &Options) -> Result<String> {
    let name = options.destination.redis_key.as_deref().unwrap_or(DEFAULT_NAME);
    let delete = terminal::shell_command(&["redis-cli", "DEL", name].map(String::from))?;
    let file = terminal::shell_command(&[options.output.to_string_lossy().into_owned()])?;
    Ok(format!("The key must not exist yet, so load it with: {delete} && redis-cli --pipe <{file}"))
}
