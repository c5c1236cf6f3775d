//! A trade-off between two costs: its frontier, and the points that recede behind it.

use super::chart::{Dot, Kind, Marker, Series, Style};

pub struct Entrant {
    pub style: Style,
    pub dot: Dot,
    /// Whether it keeps its colour even if another beats it.
    pub stands_out: bool,
    /// Whether it can beat another, or be beaten.
    pub is_ranked: bool,
}

pub fn series(entrants: Vec<Entrant>) -> Vec<Series> {
    let places =
        Vec::from_iter(entrants.iter().filter(|it| it.is_ranked).map(|it| (it.dot.x, it.dot.y)));
    let is_beaten = |&(x, y): &(f64, f64)| {
        places.iter().any(|&other| other.0 <= x && other.1 <= y && other != (x, y))
    };
    let mut front = Vec::from_iter(places.iter().copied().filter(|place| !is_beaten(place)));
    front.sort_by(|a, b| a.0.total_cmp(&b.0));
    let corners = front.windows(2).flat_map(|pair| [pair[0], (pair[1].0, pair[0].1)]);
    let last = front.last().into_iter().flat_map(|&(x, y)| [(x, y), (f64::INFINITY, y)]);
    let steps = Series::new(Kind::Line, Style::GUIDE, corners.chain(last)).named("frontier");
    let key =
        Series::new(Kind::Markers, Style::GUIDE.with(Marker::Circle).faded(), [(0.0, 0.0); 0]);

    let (behind, ahead): (Vec<_>, Vec<_>) = entrants
        .into_iter()
        .partition(|it| it.is_ranked && !it.stands_out && is_beaten(&(it.dot.x, it.dot.y)));
    let key = (!behind.is_empty()).then(|| key.named("beaten on both counts"));
    let behind = behind
        .into_iter()
        .map(|it| Series::new(Kind::Markers, it.style.faded(), [Dot { is_minor: true, ..it.dot }]));
    let ahead = ahead.into_iter().map(|it| Series::new(Kind::Markers, it.style, [it.dot]));
    [steps].into_iter().chain(key).chain(behind).chain(ahead).collect()
}

#[test]
fn only_the_points_that_none_beats_are_on_the_frontier() {
    let entrant = |place: (f64, f64)| Entrant {
        style: Style::INK,
        dot: place.into(),
        stands_out: false,
        is_ranked: true,
    };
    let drawn = series([(3.0, 1.0), (2.0, 6.0), (1.0, 5.0), (3.0, 2.0)].map(entrant).into());
    let steps = Vec::from_iter(drawn[0].dots.iter().map(|dot| (dot.x, dot.y)));
    assert_eq!(steps, [(1.0, 5.0), (3.0, 5.0), (3.0, 1.0), (f64::INFINITY, 1.0)]);
    assert_eq!(drawn.iter().flat_map(|it| &it.dots).filter(|dot| dot.is_minor).count(), 2);
}
