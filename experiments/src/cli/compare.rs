//! `compare`.

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::options::{Reading, Targets, distinct, up_to};
use super::session::ensure_any_ran;
use super::terminal::Meter;
use super::{Session, terminal};
use crate::input::{Pattern, Workload};
use crate::measure::compare::Hashed;
use crate::measure::{FALSE_ALARM_RATE, Row, settle};
use crate::report::compare::KIND;
use crate::text;

#[derive(Args)]
pub struct Options {
    /// A file with one key on each line; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["n", "pattern"])]
    keys: Option<PathBuf>,
    /// Numbers of keys to generate, as in 10M or 1e4,1e6
    #[arg(long, value_delimiter = ',', value_parser = up_to(u64::MAX), allow_negative_numbers = true, default_value = "1M")]
    n: Vec<u64>,
    /// The keys to generate
    #[arg(long, value_enum, default_value = "url")]
    pattern: Pattern,
    /// A file of keys to query [default: 1M non-members shaped like the keys]
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(options: &Options, session: &Session) -> Result<()> {
    let (choices, seed) = (session.choices()?, session.seeding.seed);
    let key_type = match options.keys {
        Some(_) => options.reading.key_type.unwrap_or_default(),
        None => options.pattern.key_type(),
    };
    let open = |path: &Option<PathBuf>| {
        path.as_ref().map(|path| options.reading.file(path, key_type)).transpose()
    };
    let (keys, queries) = (open(&options.keys)?, open(&options.queries)?);
    let sizes = if keys.is_some() { vec![1] } else { distinct(options.n.clone()) };
    ensure!(
        keys.is_some() || queries.is_some() || !options.reading.is_given(),
        "there is no file to read that way; give one with --keys"
    );
    ensure!(
        !queries.as_ref().is_some_and(|it| it.is_stdin()
            && (sizes.len() > 1 || keys.as_ref().is_some_and(|it| it.is_stdin()))),
        "standard input can be read only once; put the queries in a file"
    );
    if keys.is_none() {
        options.targets.with_each(&sizes)?;
        sizes.iter().try_for_each(|&size| Workload::ensure_room(options.pattern, size))?;
    }

    let input = RefCell::new(Vec::new());
    let say = |message: &str| {
        terminal::say(&format!("Read {message}"));
        input.borrow_mut().push(format!("Read {message}."));
    };
    let mut points = Vec::new();
    for size in sizes {
        let workload = match &keys {
            Some(file) => Workload::read(file, queries.as_ref(), seed, &say)?,
            None => Workload::generated(options.pattern, size, queries.as_ref(), seed, &say)?,
        };
        let requests = options.targets.with_each(&[workload.members.len() as u64])?;
        session.folder().prepare(KIND)?;
        let hashed = Hashed::new(&workload, session.seeding);
        for (keys, target) in requests {
            let plans = choices.iter().map(|choice| choice.plan(keys, target)).collect();
            let meter = Meter::new(&format!("compare, {}", text::counted(keys, "key")));
            points.extend(hashed.race(plans, Some(target.row(Row::EXACT, keys)), &meter));
        }
    }
    let rows = settle(points, FALSE_ALARM_RATE);
    ensure_any_ran(&rows)?;
    session.publish(KIND, &rows, input.take().join(" "))
}
