//! What becomes of a range filter's rate as the queries come nearer to the keys.

use bloomlab::bloom::theory::at_least_once;
use bloomlab::hashing::reduce;
use bloomlab::range::{RangeDesign, RangeSet};
use bloomlab::{Integer, KeyType, Model, Request, StandardBloom, StandardDesign};
use rayon::prelude::*;

use super::kit::*;

pub const TITLE: &str = "Range filters";
pub const QUESTION: &str =
    "Does a filter of ranges keep its rate when the ranges fall right beside the keys?";
pub const SOURCE: &str = "Costa, Ferragina and Vinciguerra, \"Grafite: Taming Adversarial Queries with Optimal Range Filters\", 2024; \
    Goswami, Grønlund, Larsen and Pagh, \"Approximate Range Emptiness in Constant Time and Optimal Space\", 2015.";

const BITS_PER_KEY: f64 = 16.0;
const LENGTHS: [u64; 2] = [32, 1_024];
const OURS: &str = "range";
const BUCKETS: &str = "bucketing";
const PREFIXES: &str = "prefix Bloom filter";
const POINTS: &str = "Bloom filter, for each value";

/// The chance that a range which starts up to `reach` past a key starts in that key's own bucket.
fn in_same_bucket(reach: f64, width: f64) -> f64 {
    let near = reach.min(width);
    (near - near * (near + 1.0) / (2.0 * width)) / reach
}

/// A filter that stores each key's bucket, and is asked for each bucket that a range touches.
struct Foil {
    name: &'static str,
    width: u64,
    /// The chance that a bucket with no key of the range's own passes.
    fpr: f64,
    holds: Box<dyn Fn(u64) -> bool + Sync>,
}

impl Foil {
    fn bloom(name: &'static str, width: u64, keys: &[u64], lab: &Lab) -> Result<Self> {
        let design = StandardDesign::for_bits_per_key(keys.len() as u64, BITS_PER_KEY)?;
        let buckets = keys.iter().map(|key| key / width);
        let filter = StandardBloom::<Integer>::build(&design, lab.seeding.hasher(), buckets)?;
        Ok(Self {
            name,
            width,
            fpr: filter.implied_fpr(),
            holds: Box::new(move |it| filter.contains(it)),
        })
    }

    /// The buckets themselves in a sorted table, as many as the memory allows.
    fn sorted(keys: &[u64]) -> Result<Self> {
        let fpr =
            RangeDesign::new(1, Request::bits_per_key(keys.len() as u64, BITS_PER_KEY)?)?.fpr();
        let width = (2f64.powi(64) * fpr / keys.len() as f64).ceil() as u64;
        let table = RangeSet::from_keys(keys.iter().map(|key| key / width), u64::MAX, fpr)?;
        assert!(table.is_exact());
        Ok(Self { name: BUCKETS, width, fpr, holds: Box::new(move |it| table.contains(it)) })
    }

    fn predict(&self, length: u64, reach: u64) -> f64 {
        let (width, borders) = (self.width as f64, (length - 1) as f64 / self.width as f64);
        let [fewer, more] =
            [1.0, 2.0].map(|extra| at_least_once(self.fpr, borders.floor() + extra));
        let by_chance = fewer + borders.fract() * (more - fewer);
        1.0 - (1.0 - in_same_bucket(reach as f64, width)) * (1.0 - by_chance)
    }
}

fn range_filter(keys: &[u64], length: u64, target: Target, lab: &Lab) -> Result<RangeSet> {
    Ok(RangeSet::build(
        keys,
        length,
        |keys| target.request(keys),
        lab.seeding.hasher(),
        KeyType::Int,
    )?)
}

fn rates(lab: &Lab, keys: &[u64], length: u64) -> Result<Vec<Record>> {
    let ours = range_filter(keys, length, Target::BitsPerKey(BITS_PER_KEY), lab)?;
    let foils = [
        Foil::sorted(keys)?,
        Foil::bloom(PREFIXES, length, keys, lab)?,
        Foil::bloom(POINTS, 1, keys, lab)?,
    ];
    let figure = Figure::of(&format!("ranges of {length}"), "rate", "farthest from a key");
    let measure = |reach: u64| {
        // Each range is beside another key, so that the answers are independent.
        let words = lab.hashes((length + reach).to_string());
        let starts = keys.windows(2).zip(words).filter_map(|(two, word)| {
            let start = two[0].checked_add(1 + reduce(word, reach))?;
            (start < two[1].saturating_sub(length)).then_some(start)
        });
        let starts = Vec::from_iter(starts);
        let record = |name: &str, predicted: f64, passes: &dyn Fn(u64, u64) -> bool| {
            // A high rate needs few tries.
            let tried = &starts[..starts.len().min((3_000.0 / predicted) as usize)];
            let hits =
                tried.iter().filter(|&&start| passes(start, start + length - 1)).count() as u64;
            let (probes, false_positives) = (Some(tried.len() as u64), Some(hits));
            let figure = figure
                .at(name, reach as f64)
                .predicting(predicted)
                .counting(hits, tried.len() as u64);
            Record {
                figure,
                row: Row { n: keys.len() as u64, probes, false_positives, ..Row::default() },
            }
        };
        let of_foil = |foil: &Foil| {
            let passes = |low, high| (low / foil.width..=high / foil.width).any(&foil.holds);
            record(foil.name, foil.predict(length, reach), &passes)
        };
        let own =
            record(OURS, ours.design().predict(length), &|low, high| ours.overlaps(low..=high));
        Vec::from_iter([own].into_iter().chain(foils.iter().map(of_foil)))
    };
    Ok((0..=12).into_par_iter().flat_map(|power| measure(10u64.pow(power))).collect())
}

fn sizes(lab: &Lab, keys: &[u64]) -> Result<Vec<Record>> {
    let figure = Figure::of("size", "bits a key", "longest range");
    let cases = [0.01, 1e-4]
        .into_iter()
        .flat_map(|fpr| (0..=10).map(move |step| (fpr, 1u64 << (2 * step))));
    let measure = |(fpr, length)| {
        let filter = range_filter(keys, length, Target::Fpr(fpr), lab)?;
        let [predicted, measured] =
            [filter.design().bits(), filter.bits()].map(|it| it as f64 / keys.len() as f64);
        let figure = figure.at(format!("at {}", text::round_rate(fpr)), length as f64);
        let row = Row { n: keys.len() as u64, target_fpr: Some(fpr), ..Row::default() };
        Ok(Record { figure: figure.predicting(predicted).measuring(measured, 0.0), row })
    };
    cases.map(measure).collect()
}

pub fn run(lab: &Lab) -> Result<Vec<Record>> {
    let mut keys = Vec::from_iter(lab.hashes("keys").take(lab.size(20_000, 1_000_000, 4_000_000)));
    keys.sort_unstable();
    let [short, long] = LENGTHS.map(|length| rates(lab, &keys, length));
    Ok([short?, long?, sizes(lab, &keys)?].concat())
}

fn bound(record: &Record) -> f64 {
    (record.x() / record.row.target_fpr.unwrap_or(f64::NAN)).log2()
}

pub fn present(records: &[Record]) -> Part {
    let parts = LENGTHS.map(|length| part(records, &format!("ranges of {length}")));
    let plot = |(all, length): (&Vec<&Record>, u64)| {
        let x = Axis::log("most values between a key and the range", Unit::Count);
        Plot::new(format!("Ranges of {} values", text::count(length)), x, rate_axis(), curves(all))
    };
    let keys = text::count(records.first().map_or(0, |it| it.row.n));
    let near_keys = Chart::new(
        "near-keys",
        "A range filter keeps its rate beside the keys, where bucketing and prefixes fail",
        format!(
            "{keys} random 64-bit keys, in {BITS_PER_KEY} bits each. A prefix is as wide as the range."
        ),
        parts.iter().zip(LENGTHS).map(plot).collect(),
    );
    let sizes = part(records, "size");
    let mut lines = curves(&sizes);
    for (_, group) in by_series(&sizes) {
        let bounds = group.iter().map(|it| (it.x(), bound(it)));
        lines.push(Series::new(Kind::Dashed, Style::GUIDE, bounds).named("log2(L/f)"));
    }
    // Between these points it may come nearer to what the table guarantees.
    let over = text::rounded_up(most(&sizes, |it| it.measured() - bound(it)), 2).max(2.2);
    let axes = (
        Axis::log("L, the most values in a range", Unit::Count),
        Axis::linear("bits a key", Unit::Plain),
    );
    let space = Chart::new(
        "size",
        format!("A range filter takes at most {over} bits a key more than log2(L/f)"),
        format!(
            "{keys} random keys. No filter that keeps its rate on any ranges can take much under that bound."
        ),
        vec![Plot::new("", axes.0, axes.1.including(0.0), lines)],
    );
    let rate = |name, reach| text::rate(near(&series(&parts[0], name), reach, Record::measured));
    let both = |name| {
        format!("{} right beside a key, and {} far from any", rate(name, 1.0), rate(name, 1e12))
    };
    let ends =
        Vec::from_iter(parts.concat().into_iter().filter(|it| it.x() == 1.0 || it.x() == 1e12));
    Part {
        findings: vec![
            format!("For ranges of {} values, the range filter passes {}.", LENGTHS[0], both(OURS)),
            format!(
                "Bucketing passes {}. A prefix Bloom filter passes {}.",
                both(BUCKETS),
                both(PREFIXES)
            ),
            format!(
                "A Bloom filter that is asked for each value passes {}, and makes {} lookups to do so.",
                both(POINTS),
                LENGTHS[0]
            ),
        ],
        tables: vec![side_by_side(
            "Rates, nearest and farthest",
            &ends,
            &[
                ("filter", &series_cell),
                ("for", &|it| Some(it.figure.part.clone())),
                ("within", &|it| Some(text::short_count(it.x()))),
            ],
            text::rate,
        )],
        charts: vec![near_keys.sharing_y(), space],
        ..Part::default()
    }
}

#[test]
fn every_rate_is_as_predicted_and_only_the_foils_fail_near_keys() {
    for records in under_each_seed("ranges") {
        let sizes = part(&records, "size");
        assert!(
            most(&sizes, Record::gap) < 0.001 && most(&sizes, |it| it.measured() - bound(it)) < 2.2
        );
        for all in LENGTHS.map(|length| part(&records, &format!("ranges of {length}"))) {
            let deviations = |it: &Record| {
                let (rate, tries) = (it.predicted(), it.row.probes.unwrap_or(0) as f64);
                (it.measured() - rate).abs() * tries / (1.0 + tries * rate * (1.0 - rate)).sqrt()
            };
            assert!(most(&all, deviations) < 5.0, "{}", most(&all, deviations));
            let beside = |name| near(&series(&all, name), 1.0, Record::measured);
            assert!(beside(OURS) < 0.1 && beside(BUCKETS) > 0.9 && beside(PREFIXES) > 0.9);
        }
    }
}
