//! The Rust side of `scripts/python-race.sh`: nanoseconds a key for one `split-block` batch call.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use bloomlab::{Key, SplitBlockBloom};
use clap::Parser;

#[derive(Parser)]
struct Options {
    #[arg(value_parser = ["int", "str"])]
    kind: String,
    members: usize,
    queries: usize,
    #[arg(value_parser = ["update", "contains"])]
    call: String,
}

/// The median of three turns.
fn time<Q: Key>(options: &Options, keys: &[Q]) -> Result<f64> {
    let (members, queries) = (&keys[..options.members], &keys[..options.queries]);
    let mut times = [0.0; 3];
    for time in &mut times {
        let empty = |_| SplitBlockBloom::with_fpr(members.len() as u64, 0.01);
        let mut filters: Vec<_> =
            (0..queries.len() / members.len()).map(empty).collect::<Result<_, _>>()?;
        let mut start = Instant::now();
        filters.iter_mut().try_for_each(|filter| filter.insert_batch(members))?;
        if options.call == "contains" {
            start = Instant::now();
            black_box(filters[0].contains_batch(queries));
        }
        *time = start.elapsed().as_nanos() as f64 / queries.len() as f64;
    }
    times.sort_by(f64::total_cmp);
    Ok(times[1])
}

fn main() -> Result<()> {
    let options = Options::parse();
    let ids = (0..options.queries as u64)
        .map(|row| (row.wrapping_mul(0x9e37_79b9_7f4a_7c15) % (1 << 40)) as i64);
    let time = if options.kind == "int" {
        time(&options, &Vec::from_iter(ids))?
    } else {
        let text = String::from_iter(ids.map(|id| format!("user{id}@example.org\n")));
        time(&options, &Vec::from_iter(text.lines()))?
    };
    println!("{time}");
    Ok(())
}
