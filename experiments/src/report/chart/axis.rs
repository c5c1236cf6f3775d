//! Ranges, ticks and their labels.

use crate::text;

/// How tick labels are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Plain,
    /// `10k`, `1M`.
    Count,
    /// A share: in percent, or with an exponent if the axis goes very low.
    Rate,
}

#[derive(Clone, Debug)]
pub struct Axis {
    pub label: String,
    unit: Unit,
    log: bool,
    /// If not empty, the axis lists these from the top, and position `i` is the `i`th.
    pub categories: Vec<String>,
    /// Values that the range must cover beside the data.
    pub include: Vec<f64>,
}

impl Axis {
    pub fn linear(label: impl Into<String>, unit: Unit) -> Self {
        Self { label: label.into(), unit, log: false, categories: Vec::new(), include: Vec::new() }
    }

    pub fn log(label: impl Into<String>, unit: Unit) -> Self {
        Self { log: true, ..Self::linear(label, unit) }
    }

    pub fn listing(categories: impl IntoIterator<Item = String>) -> Self {
        Self { categories: categories.into_iter().collect(), ..Self::linear("", Unit::Plain) }
    }

    #[must_use]
    pub fn including(mut self, value: f64) -> Self {
        self.include.push(value);
        self
    }

    /// Fits the axis to the data, with about `tick_count` ticks and a share of room after the data.
    pub(super) fn fit(&self, data: &[f64], tick_count: f64, room_after: f64) -> Scale {
        if !self.categories.is_empty() {
            let ticks = (0..).map(f64::from).zip(self.categories.clone()).collect();
            return Scale {
                start: self.categories.len() as f64 - 0.5,
                end: -0.5,
                log: false,
                ticks,
            };
        }
        let scaled = data
            .iter()
            .chain(&self.include)
            .map(|&value| if self.log { value.log10() } else { value });
        let (low, high) = scaled
            .filter(|it| it.is_finite())
            .fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
        let (low, high) = if low > high { (0.0, 1.0) } else { (low, high) };
        let least_span = if self.log { 0.005 } else { (high.abs() * 0.01).max(1e-300) };
        let span = if high == 0.0 && low == 0.0 {
            1.0
        } else {
            (high - low).max(least_span * if high > low { 1.0 } else { 20.0 })
        };
        let slack = (span - (high - low)) / 2.0 + 0.05 * span;
        let from_zero = !self.log && low == 0.0 && self.include.contains(&0.0);
        let (start, end) =
            (if from_zero { 0.0 } else { low - slack }, high + slack + room_after * span);

        let whole = self.unit != Unit::Rate
            && data.iter().all(|value| !value.is_finite() || value.fract() == 0.0);
        let values = match self.log {
            true => log_ticks(start, end, tick_count),
            false => linear_ticks(start, end, tick_count, whole),
        };
        let tiny = values.iter().any(|&value| value > 0.0 && value < 0.99e-5);
        let label = |value: f64| match self.unit {
            _ if value == 0.0 => "0".into(),
            Unit::Count => text::short_count(value),
            _ if tiny && value == 1.0 => "1".into(),
            _ if tiny => text::exponent(value),
            Unit::Plain => text::plain(value),
            Unit::Rate => format!("{}%", text::plain(100.0 * value)),
        };
        let signed =
            |value: f64| format!("{}{}", if value < 0.0 { "−" } else { "" }, label(value.abs()));
        Scale {
            start,
            end,
            log: self.log,
            ticks: values.iter().map(|&value| (value, signed(value))).collect(),
        }
    }
}

fn linear_ticks(start: f64, end: f64, count: f64, whole: bool) -> Vec<f64> {
    let rough = (end - start) / count;
    let decade = 10f64.powf(rough.log10().floor());
    let ticks_at = |multiple: f64| {
        let step = if whole { (multiple * decade).max(1.0) } else { multiple * decade };
        ((start / step).ceil() as i64..=(end / step).floor() as i64)
            .map(|index| index as f64 * step)
            .collect::<Vec<_>>()
    };
    let finest_first = [0.5, 1.0, 2.0, 5.0, 10.0].map(ticks_at);
    let roomy =
        finest_first.iter().position(|ticks| ticks.len() as f64 <= count + 1.0).unwrap_or(4);
    finest_first[if finest_first[roomy].len() < 2 { roomy.saturating_sub(1) } else { roomy }]
        .clone()
}

/// Decades, with finer ticks when the axis spans few of them, or less than one.
fn log_ticks(start: f64, end: f64, count: f64) -> Vec<f64> {
    let ticks_at = |multiples: &[u8], stride: i32| -> Vec<f64> {
        let decades =
            (start.floor() as i32..=end.ceil() as i32).filter(|decade| decade % stride == 0);
        let values = decades.flat_map(|decade| {
            multiples.iter().flat_map(move |it| format!("{it}e{decade}").parse::<f64>())
        });
        values.filter(|value| (start..=end).contains(&value.log10())).collect()
    };
    let decades = ticks_at(&[1], 1);
    if (4.0..=count + 1.0).contains(&(decades.len() as f64)) {
        return decades;
    }
    let fine = ticks_at(&[1, 2, 5], 1);
    if fine.len() < 3 {
        return linear_ticks(10f64.powf(start), 10f64.powf(end), count * 0.8, false);
    }
    let coarser =
        [ticks_at(&[1, 3], 1)].into_iter().chain((1..).map(|stride| ticks_at(&[1], stride)));
    [fine]
        .into_iter()
        .chain(coarser)
        .find(|ticks| ticks.len() as f64 <= count + 1.0)
        .unwrap_or_default()
}

/// An axis fitted to its data.
#[derive(Clone, Debug)]
pub(super) struct Scale {
    start: f64,
    end: f64,
    log: bool,
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// How far along the axis a value lies, from 0 to 1. Infinities are its ends.
    pub fn share(&self, value: f64) -> Option<f64> {
        if value.is_infinite() {
            return Some(value.signum().max(0.0));
        }
        let scaled = if self.log { value.log10() } else { value };
        scaled.is_finite().then(|| (scaled - self.start) / (self.end - self.start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, data: &[f64]) -> Vec<String> {
        axis.fit(data, 4.0, 0.0).ticks.into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn log_axes_have_clean_ticks_at_any_span() {
        let rates = || Axis::log("", Unit::Rate);
        assert_eq!(labels(rates(), &[1e-4, 0.1]), ["0.01%", "0.1%", "1%", "10%"]);
        assert_eq!(labels(rates(), &[1e-12, 1.0]), ["1e-12", "1e-9", "1e-6", "1e-3", "1"]);
        assert_eq!(labels(rates(), &[0.007, 0.0101]), ["0.7%", "0.8%", "0.9%", "1%"]);
    }

    #[test]
    fn zero_has_no_place_on_a_log_axis() {
        assert_eq!(Axis::log("", Unit::Rate).fit(&[0.0, 0.1], 4.0, 0.0).share(0.0), None);
    }

    #[test]
    fn one_value_or_none_still_gives_an_axis() {
        for data in [&[][..], &[0.0], &[7.0], &[1e-12], &[f64::NAN], &[1e300, -1e300]] {
            for axis in [Axis::log("", Unit::Plain), Axis::linear("", Unit::Plain)] {
                assert!((1..12).contains(&labels(axis, data).len()), "{data:?}");
            }
        }
    }
}
