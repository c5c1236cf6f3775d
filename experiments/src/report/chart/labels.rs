//! Placing a label beside its point, clear of everything else.

use super::Dot;
use super::canvas::{Font, Spot};

#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    pub fn around((x, y): Spot, half_width: f64, half_height: f64) -> Self {
        Self {
            left: x - half_width,
            top: y - half_height,
            right: x + half_width,
            bottom: y + half_height,
        }
    }

    pub fn centre(self) -> Spot {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }

    /// The spot in this area that is nearest to another.
    pub fn nearest_to(self, (x, y): Spot) -> Spot {
        (x.clamp(self.left, self.right), y.clamp(self.top, self.bottom))
    }

    pub fn distance_to(self, spot: Spot) -> f64 {
        let nearest = self.nearest_to(spot);
        (nearest.0 - spot.0).hypot(nearest.1 - spot.1)
    }

    fn overlap(self, other: Self) -> f64 {
        let width = self.right.min(other.right) - self.left.max(other.left);
        width.max(0.0) * (self.bottom.min(other.bottom) - self.top.max(other.top)).max(0.0)
    }
}

/// Small areas that cover a line, to keep labels off it.
pub fn along(from: Spot, to: Spot) -> impl Iterator<Item = Area> {
    let steps = ((to.0 - from.0).hypot(to.1 - from.1) / 4.0).ceil().max(1.0);
    (0..=steps as u32).map(move |step| {
        let share = f64::from(step) / steps;
        Area::around((from.0 + (to.0 - from.0) * share, from.1 + (to.1 - from.1) * share), 1.0, 1.0)
    })
}

/// Gives two points that hide each other one label, with both names.
pub fn joined(labelled: Vec<(Dot, Spot)>) -> Vec<(Dot, Spot)> {
    let mut kept: Vec<(Dot, Spot)> = Vec::new();
    for (dot, spot) in labelled {
        let hides = |(other, at): &&mut (Dot, Spot)| {
            (at.0 - spot.0).hypot(at.1 - spot.1) < 2.0 && other.label.len() + dot.label.len() < 30
        };
        match kept.iter_mut().find(hides) {
            Some((other, _)) => other.label += &format!(", {}", dot.label),
            None => kept.push((dot, spot)),
        }
    }
    kept
}

/// The nearest free place for a label, and whether it is far enough off to need a leader line.
pub fn place(
    label: &str,
    spot: Spot,
    frame: Area,
    taken: &[Area],
    points: &[Spot],
) -> (Area, bool) {
    let (half_width, half_height) = (Font::SMALL.width(label) / 2.0, Font::SMALL.size / 2.0 + 0.5);
    let sides = [
        (1.0, 0.0),
        (-1.0, 0.0),
        (0.0, -1.0),
        (0.0, 1.0),
        (0.8, -0.6),
        (0.8, 0.6),
        (-0.8, -0.6),
        (-0.8, 0.6),
        (0.4, -0.9),
        (0.4, 0.9),
        (-0.4, -0.9),
        (-0.4, 0.9),
    ];
    let distances = [7.0, 18.0, 28.0, 40.0, 55.0, 75.0, 100.0, 130.0];
    let candidates = distances.into_iter().flat_map(|distance| {
        sides.map(|(across, down): Spot| {
            let reach = |way: f64, half: f64| {
                if way == 0.0 { 0.0 } else { way * distance + way.signum() * half }
            };
            let rise = down * distance
                + if across == 0.0 { down * half_height } else { down * half_height / 2.0 };
            (
                Area::around(
                    (spot.0 + reach(across, half_width), spot.1 + rise),
                    half_width,
                    half_height,
                ),
                distance,
            )
        })
    });
    let cost = |&(area, distance): &(Area, f64)| {
        let outside = 4.0 * half_width * half_height - area.overlap(frame);
        let covered = |area: Area| taken.iter().map(|other| other.overlap(area)).sum::<f64>();
        let crossed: f64 = along(spot, area.nearest_to(spot)).skip(2).map(covered).sum();
        // A label that touches another point reads as that one's, whatever line it has.
        let touches =
            |other: &&Spot| **other != spot && area.distance_to(**other) < distance.min(14.0);
        let mistaken = points.iter().filter(touches).count() as f64;
        20.0 * (4.0 * outside + covered(area)) + 2.0 * crossed + 100.0 * mistaken + distance
    };
    let mut best: Option<(f64, (Area, f64))> = None;
    for candidate in candidates {
        // A place costs at least its distance, and the nearest come first.
        if best.is_none_or(|(least, _)| least > candidate.1) {
            let scored = (cost(&candidate), candidate);
            best = best.filter(|(least, _)| *least <= scored.0).or(Some(scored));
        }
    }
    best.map(|(_, candidate)| candidate)
        .map_or((frame, false), |(area, distance)| (area, distance > distances[0]))
}
