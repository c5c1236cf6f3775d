//! The race's chart.

use super::{Row, mean, times};
use crate::report::chart::{Axis, Chart, Dot, Kind, Marker, Plot, Series, Style, Unit};

pub fn speed_ups(races: &[Vec<&Row>]) -> Chart {
    let panels = [
        ("100k", "u64", "integers"),
        ("100M", "u64", "integers"),
        ("100k", "url", "URLs"),
        ("10M", "url", "URLs"),
    ];
    let plots = panels.into_iter().filter_map(|(size, keys, name)| {
        let own = Vec::from_iter(
            races.iter().filter(|race| race[0].size() == size && race[0].keys == keys),
        );
        (!own.is_empty()).then(|| plot(&format!("{size} {name}"), &own))
    });
    let note = "The geometric mean over build, hit and miss on one thread, against the fastest other crate at each.";
    Chart::new(
        "speed-up",
        "Batch calls are where bloomlab pulls ahead of other crates",
        note,
        plots.collect(),
    )
    .sharing_x()
}

fn plot(title: &str, races: &[&Vec<&Row>]) -> Plot {
    let mut series = vec![
        Series::key(Kind::Markers, Marker::Circle, "batch"),
        Series::key(Kind::Rings, Marker::Circle, "one key at a time (in brackets)"),
        Series::upright(1.0, "the other crate"),
    ];
    for (line, race) in (0..).map(f64::from).zip(races) {
        let [Some(batch), Some(single)] = ["batch", "single"].map(|api| mean(*race, api)) else {
            continue;
        };
        let (style, label) =
            (Style::of(&race[0].variant), format!("{} ({})", times(batch), times(single)));
        series.push(Series::new(Kind::Rings, style.with(Marker::Circle), [(single, line)]));
        series.push(Series::new(Kind::Markers, style, [Dot::at(batch, line).labelled(label)]));
    }
    let names = races.iter().map(|race| race[0].variant.clone());
    Plot::new(title, Axis::log("speed-up", Unit::Plain), Axis::listing(names), series)
}
