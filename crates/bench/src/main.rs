//! Races our filters against other libraries, and prints the rows as CSV. `scripts/versus.sh` runs it.

mod cases;
mod entrant;
mod exact;
mod keys;
mod ours;
mod peers;
mod race;
mod ranges;
mod rows;
mod siblings;
mod sketches;
mod threads;
mod windows;

use std::path::PathBuf;

use anyhow::Result;
use bloomlab::hashing::random_words;
use clap::Parser;

use crate::keys::Keys;
use crate::peers::boost::Boost;
use crate::rows::Row;

/// Races our filters against other libraries, and prints the rows as CSV.
#[derive(Parser)]
struct Options {
    /// Variants, or siblings, shared, threads, window, range, ribbon-exact or sketch [default: all]
    races: Vec<String>,
    /// Numbers of keys
    #[arg(long, value_delimiter = ',', default_value = "1k,100k,10M,100M", value_parser = count)]
    sizes: Vec<usize>,
    /// Numbers of keys for the races against siblings
    #[arg(long, value_delimiter = ',', default_value = "1M,100M", value_parser = count)]
    sibling_sizes: Vec<usize>,
    /// Kinds of key
    #[arg(long, value_delimiter = ',', default_value = "u64,url,word", value_parser = ["u64", "url", "word"])]
    keys: Vec<String>,
    /// The library compiled from boost.cpp, to race Boost.Bloom as well
    #[arg(long)]
    boost: Option<PathBuf>,
    /// Give neither side huge pages
    #[cfg(target_os = "linux")]
    #[arg(long)]
    small_pages: bool,
}

fn count(text: &str) -> Result<usize> {
    Ok(bloomlab::number::parse_count(text)? as usize)
}

type Report<'a> = &'a mut dyn FnMut(Vec<Row>) -> Result<()>;

impl Options {
    fn wants(&self, race: &str) -> bool {
        self.races.is_empty() || self.races.iter().any(|it| it == race)
    }

    fn against_peers(&self, size: usize, report: Report) -> Result<()> {
        let variants = cases::VARIANTS.into_iter().filter(|variant| self.wants(variant));
        let races = Vec::from_iter(variants.map(|it| (it, cases::keys_for(it, size))));
        let Some(needed) = races.iter().map(|it| keys::needed(it.1)).max() else { return Ok(()) };
        let boost = self.boost.as_deref().map(Boost::open).transpose()?;
        for kind in
            ["u64", "url", "word"].into_iter().filter(|kind| self.keys.iter().any(|it| it == kind))
        {
            if kind == "u64" {
                let all = Vec::from_iter(random_words(1).take(needed));
                for &(variant, n) in &races {
                    let hits = Vec::from_iter(keys::hit_places(n).map(|place| all[place]));
                    report(cases::against_peers(variant, &Keys::of(kind, n, &all, &hits), boost)?)?;
                }
                continue;
            }
            let text = keys::text(kind, needed);
            let all = Vec::from_iter(text.lines());
            for &(variant, n) in &races {
                let asked = Vec::from_iter(keys::hit_places(n).map(|place| all[place])).join("\n");
                let hits = Vec::from_iter(asked.lines());
                report(cases::against_peers(variant, &Keys::of(kind, n, &all, &hits), None)?)?;
            }
        }
        Ok(())
    }

    fn against_siblings(&self, n: usize, report: Report) -> Result<()> {
        let all = Vec::from_iter(random_words(1).take(keys::needed(n)));
        let hits = Vec::from_iter(keys::hit_places(n).map(|place| all[place]));
        for family in siblings::FAMILIES {
            report(siblings::within(family, &Keys::of("u64", n, &all, &hits))?)?;
        }
        report(vec![siblings::quotient_removal(&all[..n])?])
    }

    fn run(&self, report: Report) -> Result<()> {
        let numbers = |n| Vec::from_iter(random_words(1).take(n));
        for &size in &self.sizes {
            self.against_peers(size, report)?;
            if self.wants("range") {
                report(ranges::against_grafite(size)?)?;
            }
            if self.wants("shared") && size >= 100_000 {
                report(threads::shared(&numbers(size))?)?;
            }
            if self.wants("threads") && size >= 10_000_000 {
                report(threads::building(&numbers(size))?)?;
            }
            if self.wants("window") && (100_000..=10_000_000).contains(&size) {
                report(windows::against_rotation(size)?)?;
            }
        }
        for &n in self.sibling_sizes.iter().filter(|_| self.wants("siblings")) {
            self.against_siblings(n, report)?;
        }
        for members in [10_000, 300_000].into_iter().filter(|_| self.wants("ribbon-exact")) {
            report(exact::against_clubcard(members)?)?;
        }
        let sketched = [(10_000, 10), (1_000_000, 1_000), (100_000, 10_000)];
        for (keys, differences) in sketched.into_iter().filter(|_| self.wants("sketch")) {
            report(sketches::against_both(keys, differences)?)?;
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let (options, mut out) = (Options::parse(), csv::Writer::from_writer(std::io::stdout()));
    #[cfg(target_os = "linux")]
    if options.small_pages {
        rustix::thread::disable_transparent_huge_pages(true)?;
    }
    options.run(&mut |rows| {
        if let Some(first) = rows.first() {
            eprintln!("{}, {} {} keys", first.variant, first.n, first.keys);
        }
        rows.iter().try_for_each(|row| out.serialize(row))?;
        Ok(out.flush()?)
    })
}
