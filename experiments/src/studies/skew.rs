//! Lookups that repeat: how far one filter's cost strays, and what knowing a log gains.

use bloomlab::ribbon::ExactDesign;
use bloomlab::{Design, Filter, KeyList, KeyType, Model, StandardDesign};
use rand::RngExt;
use rand_distr::Zipf;
use rayon::prelude::*;

use super::kit::*;
use crate::input::{Log, Pattern, Workload, generator};
use crate::measure::log::{Demand, train};
use crate::measure::stats::{Sample, middle_nine_tenths};

pub const TITLE: &str = "Skewed lookups";
pub const QUESTION: &str = "When lookups repeat, how much does a filter's cost depend on its seed, and what does knowing a log gain?";
pub const SOURCE: &str = "Deeds, Hentschel and Idreos, \"Stacked Filters\", 2020; Good, \"The population frequencies of species\", 1953.";

/// A power of two, which both filters meet exactly, so that the gain is the log's alone.
const FPR: f64 = 1.0 / 128.0;
const EXPONENTS: [f64; 5] = [0.5, 0.8, 1.0, 1.25, 1.5];
const TRAINED: &str = "ribbon-exact, told the log";
const CACHED: &str = "standard, with a cache of its errors";
const LOW: &str = "1 seed in 20 is under";
const HIGH: &str = "1 seed in 20 is over";
/// An entry of the cache is a whole hash. It has room for one in this many members: 0.32 bits a key.
const MEMBERS_AN_ENTRY: u64 = 200;

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let keys = lab.size(5_000, 1_000_000, 10_000_000);
    let mut records = Vec::new();
    lab.progress.begin(EXPONENTS.len() as u64);
    for exponent in EXPONENTS {
        let figures = Case::new(lab, keys, exponent)?.figures(lab)?;
        let row = Row { n: keys, ..Row::default() };
        records.extend(figures.into_iter().map(|figure| Record { figure, row: row.clone() }));
        lab.progress.advance(1);
    }
    Ok(records)
}

/// A log of ten lookups a member, and as many again to score, among 100 strangers a member.
struct Case {
    exponent: f64,
    workload: Workload,
    log: Log,
    lookups: Vec<u32>,
}

impl Case {
    fn new(lab: &Lab, keys: u64, exponent: f64) -> Result<Self> {
        let (zipf, mut rng) =
            (Zipf::new(100.0 * keys as f64, exponent)?, generator(lab.seeding.seed, "skew"));
        let (mut places, mut strangers) =
            (vec![u32::MAX; 100 * keys as usize + 1], KeyList::new(KeyType::Int));
        let lookup = |_| {
            let rank = rng.sample(zipf) as usize;
            if places[rank] == u32::MAX {
                places[rank] = strangers.len() as u32;
                strangers.push_integer(-(rank as i128));
            }
            places[rank]
        };
        let lookups = Vec::from_iter((0..20 * keys).map(lookup));
        let (log, members) =
            (Log::in_order(strangers.len(), &lookups), Pattern::Sequential.keys(0, 0..keys));
        let workload = Workload { source: "zipf", members, stream: None, strangers, log: None };
        Ok(Self { exponent, workload, log, lookups })
    }

    /// The share of a long log's lookups that one of this length is expected to hold.
    fn share_told(&self) -> f64 {
        let (keys, mut bands, mut rank) = (self.workload.members.len() as f64, Vec::new(), 1.0f64);
        while rank <= 100.0 * keys {
            let width = (rank / 200.0).ceil();
            bands.push((width, (rank + (width - 1.0) / 2.0).powf(-self.exponent)));
            rank += width;
        }
        let total: f64 = bands.iter().map(|(width, weight)| width * weight).sum();
        let told = |&(width, weight): &(f64, f64)| {
            width * weight / total * -(-10.0 * keys * weight / total).exp_m1()
        };
        bands.iter().map(told).sum()
    }

    /// A real plain filter's cost under a seed, alone and behind a cache of its commonest errors in the log.
    fn plain_costs(
        &self,
        design: &StandardDesign,
        hasher: bloomlab::KeyHasher,
        earlier: &[u32],
    ) -> Result<[f64; 2]> {
        let filter = design.build(&Vec::from_iter(self.workload.members.hashes(&hasher)))?;
        let mut passes = vec![false; earlier.len()];
        filter.contains_fed(&self.workload.strangers.feed(hasher), &mut passes);
        let mut errors = Vec::from_iter((0..passes.len()).filter(|&place| passes[place]));
        errors.sort_by_key(|&place| std::cmp::Reverse(earlier[place]));
        let room = self.workload.members.len() / MEMBERS_AN_ENTRY as usize;
        let cached = errors.iter().take(room).take_while(|&&place| earlier[place] > 0).count();
        let cost = |errors: &[usize]| {
            errors.iter().map(|&it| self.log.later[it]).sum::<u64>() as f64 / self.log.scored as f64
        };
        Ok([cost(&errors), cost(&errors[cached..])])
    }

    fn figures(&self, lab: &Lab) -> Result<Vec<Figure>> {
        let (Self { exponent, workload, log, .. }, keys) =
            (self, self.workload.members.len() as u64);
        let mut earlier = vec![0; log.told.len()];
        self.lookups[..self.lookups.len() / 2]
            .iter()
            .for_each(|&place| earlier[place as usize] += 1);
        let design = StandardDesign::for_fpr(keys, FPR)?;
        let under = |trial| self.plain_costs(&design, lab.seeding.nth(trial).hasher(), &earlier);
        let costs =
            (0..lab.size(99, 39, 99)).into_par_iter().map(under).collect::<Result<Vec<_>>>()?;
        let measured = middle_nine_tenths(costs.iter().map(|it| it[0]).collect());
        let predicted = Demand::of(log, false).range(&[FPR], lab.seeding.seed);
        let spread = |name, predicted: f64, measured: f64| {
            Figure::of("spread", "cost / expected cost", "skew")
                .at(name, *exponent)
                .predicting(predicted / FPR)
                .measuring(measured / FPR, 0.0)
        };

        let trained = train(workload, log, FPR, lab.seeding)?;
        let lookups = workload.strangers.hashes(&trained.label().hasher).zip(&log.later);
        let passed =
            Vec::from_iter(lookups.filter(|it| trained.contains_hash(it.0)).map(|it| *it.1 as f64));
        let cost = passed.iter().sum::<f64>() / log.scored as f64;
        let error = passed.iter().map(|it| it * it).sum::<f64>().sqrt() / log.scored as f64;
        let gain = |name, cost: f64, error: f64| {
            Figure::of("gain", "expected cost of a plain filter / cost", "skew")
                .at(name, *exponent)
                .measuring(FPR / cost, FPR * error / cost.powi(2))
        };
        let cached = Sample::of(&Vec::from_iter(costs.iter().map(|it| it[1])));
        let untrained = ExactDesign::for_fpr(keys, FPR)?
            .build(&Vec::from_iter(lab.hashes("plain").take(keys as usize)))?;
        let price = |name, bits: f64| {
            Figure::of("price", "further bits a key", "skew")
                .at(name, *exponent)
                .measuring(bits, 0.0)
        };
        Ok(vec![
            spread(HIGH, predicted.1, measured.1),
            spread(LOW, predicted.0, measured.0),
            gain(TRAINED, cost, error)
                .predicting(FPR / trained.implied_fpr() / (1.0 - self.share_told())),
            gain(CACHED, cached.mean, cached.standard_error()),
            price(TRAINED, (trained.bits() as f64 - untrained.bits() as f64) / keys as f64),
            price(CACHED, 64.0 / MEMBERS_AN_ENTRY as f64),
        ])
    }
}

pub fn present(records: &[Record]) -> Part {
    let [spread, gain, price] = ["spread", "gain", "price"].map(|name| part(records, name));
    let at = |all: &[&Record], name, value: fn(&Record) -> f64| {
        text::significant(near(&series(all, name), 1.25, value), 2)
    };
    let keys = records[0].row.n;
    let note = format!(
        "{} members at a rate of 1 in 128, and {} possible strangers. The log has {} lookups, and the cost is of as many more.",
        text::short_count(keys as f64),
        text::short_count(100.0 * keys as f64),
        text::short_count(10.0 * keys as f64),
    );
    let plot = |y, series| {
        vec![Plot::new(
            "",
            Axis::linear("Zipf exponent", Unit::Plain),
            Axis::log(y, Unit::Plain),
            series,
        )]
    };
    let mut spreads = curves(&spread);
    spreads.push(Series::level(1.0, "the expected cost"));
    let cell = |name| {
        let price = &price;
        move |it: &Record| {
            (it.figure.series == name)
                .then(|| two_places(near(&series(price, name), it.x(), Record::measured)))
        }
    };
    let bits = |it: &Record| cell(TRAINED)(it).or_else(|| cell(CACHED)(it));
    Part {
        findings: vec![
            format!(
                "At exponent 1.25, a filter that is told the log makes {} times fewer false positives, where theory gives {}. It takes {} more bits a key.",
                at(&gain, TRAINED, Record::measured),
                at(&gain, TRAINED, Record::predicted),
                at(&price, TRAINED, Record::measured)
            ),
            format!(
                "A plain filter with a cache of its commonest errors in the log gains {} times there, for {} bits a key.",
                at(&gain, CACHED, Record::measured),
                at(&price, CACHED, Record::measured)
            ),
            "Repeats leave the expected cost alone. Most seeds then cost less than it, and the few that pass a common key cost far more.".into(),
        ],
        tables: vec![side_by_side("The gain", &gain, &[("filter", &series_cell), ("exponent", &x_cell), ("further bits a key", &bits)], two_places)],
        charts: vec![
            Chart::new(
                "spread",
                format!(
                    "At exponent 1.25, nine seeds in ten cost from {} to {} times the expected cost",
                    at(&spread, LOW, Record::predicted),
                    at(&spread, HIGH, Record::predicted)
                ),
                format!("{note} Markers are from real standard filters, under so few seeds that the upper ones are rough."),
                plot("cost / expected cost", spreads),
            ),
            Chart::new(
                "gain",
                format!("At exponent 1.25, knowing the log gives {} times fewer false positives", at(&gain, TRAINED, Record::measured)),
                note,
                plot("times fewer false positives", curves(&gain)),
            ),
        ],
        ..Part::default()
    }
}

#[test]
fn the_spread_and_the_gain_grow_with_skew_as_theory_says() {
    for records in under_each_seed("skew") {
        let (spread, gain) = (part(&records, "spread"), part(&records, "gain"));
        let (low, trained) = (series(&spread, LOW), series(&gain, TRAINED));
        assert!(most(&low[..4], Record::gap) < 0.3 && near(&low, 0.5, Record::measured) > 0.8);
        assert!(near(&low, 1.25, Record::measured) < 0.3);
        assert!(
            most(&trained[..3], Record::gap) < 0.3 && trained.is_sorted_by_key(|it| it.predicted())
        );
        assert!(near(&trained, 1.25, Record::measured) > 5.0);
        assert!(most(&series(&part(&records, "price"), TRAINED), Record::measured) < 0.3);
    }
}
