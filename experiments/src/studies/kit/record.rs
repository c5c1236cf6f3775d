//! One line of a study's CSV.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::measure::Row;
use crate::measure::stats::Sample;
use crate::report::rows;

/// One quantity at one place on one curve: as published, as predicted and as measured.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Figure {
    pub part: String,
    #[serde(default)]
    pub series: String,
    pub x_name: String,
    pub x: f64,
    pub quantity: String,
    pub published: Option<f64>,
    /// The published figure worked out again in high precision.
    pub recomputed: Option<f64>,
    pub predicted: Option<f64>,
    pub measured: Option<f64>,
    /// The ends of a 95% interval.
    pub measured_low: Option<f64>,
    pub measured_high: Option<f64>,
    /// What is wrong with the filter, if it was broken on purpose.
    #[serde(default)]
    pub flaw: String,
}

impl Figure {
    /// The template of a part, which plots `quantity` against `x_name`.
    pub fn of(part: &str, quantity: &str, x_name: &str) -> Self {
        Self {
            part: part.into(),
            quantity: quantity.into(),
            x_name: x_name.into(),
            ..Self::default()
        }
    }

    #[must_use]
    pub fn at(&self, series: impl ToString, x: f64) -> Self {
        Self { series: series.to_string(), x, ..self.clone() }
    }

    #[must_use]
    pub fn predicting(self, predicted: f64) -> Self {
        Self { predicted: Some(predicted), ..self }
    }

    #[must_use]
    pub fn publishing(
        self,
        published: impl Into<Option<f64>>,
        recomputed: impl Into<Option<f64>>,
    ) -> Self {
        Self { published: published.into(), recomputed: recomputed.into(), ..self }
    }

    /// Measured as this value, with this standard error.
    #[must_use]
    pub fn measuring(self, value: f64, error: f64) -> Self {
        let ends = (error > 0.0).then_some((value - 1.96 * error, value + 1.96 * error)).unzip();
        Self { measured: Some(value), measured_low: ends.0, measured_high: ends.1, ..self }
    }

    /// Measured as the mean of some trials.
    #[must_use]
    pub fn averaging(self, values: impl IntoIterator<Item = f64>) -> Self {
        let sample = Sample::of(&Vec::from_iter(values));
        self.measuring(sample.mean, sample.standard_error())
    }

    /// Measured by counting hits.
    #[must_use]
    pub fn counting(self, hits: u64, tries: u64) -> Self {
        let (measured_low, measured_high) =
            Some(bloomlab_exhibits::binomial::rate_interval(hits, tries)).unzip();
        Self { measured: Some(hits as f64 / tries as f64), measured_low, measured_high, ..self }
    }
}

/// A figure, with the usual columns of the filter behind it.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    #[serde(flatten)]
    pub figure: Figure,
    #[serde(flatten)]
    pub row: Row,
}

impl From<Figure> for Record {
    fn from(figure: Figure) -> Self {
        Self { figure, row: Row::default() }
    }
}

/// A missing value is NaN, which no chart draws and no comparison passes.
impl Record {
    pub fn x(&self) -> f64 {
        self.figure.x
    }

    pub fn published(&self) -> f64 {
        self.figure.published.unwrap_or(f64::NAN)
    }

    pub fn predicted(&self) -> f64 {
        self.figure.predicted.unwrap_or(f64::NAN)
    }

    pub fn measured(&self) -> f64 {
        self.figure.measured.unwrap_or(f64::NAN)
    }

    /// How far the measurement is from the prediction, as a share of it.
    pub fn gap(&self) -> f64 {
        (self.measured() / self.predicted() - 1.0).abs()
    }

    /// Another figure about the same filter. The verdict stays with this one.
    pub fn also(&self, figure: Figure) -> Self {
        let Row { variant, design, n, .. } = self.row.clone();
        Self { figure, row: Row { variant, design, n, ..Row::default() } }
    }
}

/// Writes flat records, less the columns that are empty throughout.
pub fn to_csv<T: Serialize>(records: &[T]) -> Result<Vec<u8>> {
    let mut records = records.iter().map(serde_json::to_value).collect::<Result<Vec<_>, _>>()?;
    // A figure that is pure theory has no number of keys.
    records.iter_mut().filter(|it| it["n"] == 0).for_each(|it| _ = it["n"].take());
    rows::to_csv_keeping(&records, |cells| cells.iter().any(|cell| !cell.is_empty()))
}

pub fn from_csv(csv: &[u8]) -> Result<Vec<Record>> {
    let (figures, rows): (Vec<Figure>, Vec<Row>) = (rows::from_csv(csv)?, rows::from_csv(csv)?);
    Ok(figures.into_iter().zip(rows).map(|(figure, row)| Record { figure, row }).collect())
}
