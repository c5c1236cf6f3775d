//! The part of `downstream` on indexes that skip data.

use bloomlab::interop::systems::{ADVISED, DEFAULT, OBVIOUS, System};
use bloomlab_advisor::{Settings, Wishes};

use super::kit::*;
use crate::flags::refusal;

/// Each system, with the distinct values under one filter, and BRIN's pages. `scripts/check-advice.sh` has the same.
const CASES: [(System, u64, Option<u64>); 3] = [
    (System::ClickHouse, 1_024, None),
    (System::PostgresBrin, 2_960, Some(16)),
    (System::Iceberg, 1_000_000, None),
];
const SHARE: f64 = 0.05;
const ROLES: [&str; 3] = [OBVIOUS, ADVISED, DEFAULT];

/// A system, its version, the values in a query, the role, the predicted share, and the units read and asked.
type Live = (String, String, u64, String, f64, u64, u64);

pub fn records() -> Result<Vec<Record>> {
    let (live, mut records) = (published::<Live>(include_str!("live/skipping.csv"))?, Vec::new());
    for (system, keys, pages_per_range) in CASES {
        for values in 1..=100 {
            let wishes = Wishes {
                keys,
                values_per_query: Some(values),
                pages_per_range,
                ..Wishes::default()
            };
            for setting in Settings::at(system, &wishes, SHARE).map_err(refusal)?.rows() {
                let Some(share) = setting.share_read else { continue };
                let figure =
                    Figure::of(system.name(), "share of the data read", "values in a query");
                let mut record =
                    Record::from(figure.at(setting.role, values as f64).predicting(share));
                let case = (system.name(), values, setting.role);
                if let Some(it) = live.iter().find(|it| (&*it.0, it.2, &*it.3) == case) {
                    (record.figure, record.row.design) =
                        (record.figure.counting(it.5, it.6), it.1.clone());
                }
                record.row.n = keys;
                records.push(record);
            }
        }
    }
    Ok(records)
}

fn all(records: &[Record]) -> Vec<&Record> {
    CASES.iter().flat_map(|case| part(records, case.0.name())).collect()
}

pub fn finding(records: &[Record]) -> String {
    let default = |system: System, values| {
        percent(near(&series(&part(records, system.name()), DEFAULT), values, Record::measured))
    };
    format!(
        "By default, real PostgreSQL's BRIN index reads {} of a table of unique values for one that is absent, and real ClickHouse reads {} for 100. Every share measured in them is within {} of its prediction.",
        default(System::PostgresBrin, 1.0),
        default(System::ClickHouse, 100.0),
        percent(most(&all(records), Record::gap))
    )
}

pub fn chart(records: &[Record]) -> Chart {
    let plot = |(system, keys, _): (System, u64, _)| {
        let all = part(records, system.name());
        let mut drawn = vec![Series::level(SHARE, "asked for")];
        drawn.push(Series::key(Kind::Markers, Marker::Circle, "measured in the system"));
        for (index, role) in ROLES.into_iter().enumerate() {
            let group = series(&all, role);
            drawn.extend([
                line(&group, Style::nth(index)).named(role),
                markers(&group, Style::nth(index)),
            ]);
        }
        let version = all.iter().map(|it| it.row.design.as_str()).find(|it| !it.is_empty());
        let title = format!(
            "{} {}, {} values",
            system.name(),
            version.unwrap_or("by its model"),
            text::count(keys)
        );
        Plot::new(
            title,
            Axis::log("absent values in a query", Unit::Count),
            Axis::log("share of the data read", Unit::Rate),
            drawn,
        )
    };
    let at_100 = at_x(&all(records), 100.0);
    let title = format!(
        "For 100 absent values, these defaults read at least {} of the data, and the advised settings at most {}",
        percent(least(&series(&at_100, DEFAULT), Record::predicted)),
        percent(most(&series(&at_100, ADVISED), Record::predicted))
    );
    let note = "Asked for 5%. Each title has the distinct values in a granule, range or row group.";
    Chart::new("skipping", title, note, CASES.map(plot).into()).sharing_y()
}

#[test]
fn the_advice_keeps_the_share_and_real_systems_read_what_is_predicted() {
    let records = records().unwrap();
    let all = all(&records);
    assert_eq!(series(&all, ADVISED).len(), 300);
    assert!(most(&series(&all, ADVISED), Record::predicted) <= SHARE);
    assert!(all.iter().filter(|it| it.figure.measured.is_some()).count() >= 18);
    assert!(most(&all, Record::gap) < 0.15);
}
