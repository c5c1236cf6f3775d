//! Summaries of samples.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The first three moments of a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub count: u64,
    pub mean: f64,
    pub deviation: f64,
    pub skewness: f64,
}

impl Sample {
    pub fn of(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let moment = |power| values.iter().map(|value| (value - mean).powi(power)).sum::<f64>();
        let deviation = (moment(2) / (count - 1.0).max(1.0)).sqrt();
        let skewness = if deviation > 0.0 { moment(3) / count / deviation.powi(3) } else { 0.0 };
        Self { count: values.len() as u64, mean, deviation, skewness }
    }

    pub fn standard_error(&self) -> f64 {
        self.deviation / (self.count as f64).sqrt()
    }

    /// How many standard errors the mean may stray to one side with this chance, if the values
    /// have a tail of this skewness on the other: Student's t, plus the first Edgeworth term.
    pub fn critical_value(&self, chance: f64, skewness: f64) -> f64 {
        let count = self.count as f64;
        let t = StudentsT::new(0.0, 1.0, count - 1.0)
            .map_or(f64::INFINITY, |it| -it.inverse_cdf(chance));
        t + skewness.max(0.0) * (2.0 * t * t + 1.0) / (6.0 * count.sqrt())
    }
}

/// The values between which nine further ones in ten would fall. With under 19, fewer would.
pub fn middle_nine_tenths(mut values: Vec<f64>) -> (f64, f64) {
    values.sort_by(f64::total_cmp);
    let outside = ((values.len() + 1) / 20).saturating_sub(1);
    (values[outside], values[values.len() - 1 - outside])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(found: f64, expected: f64, tolerance: f64) {
        assert!((found / expected - 1.0).abs() < tolerance, "{found:e} is not {expected:e}");
    }

    #[test]
    fn the_critical_value_is_students_without_skew() {
        let sample = Sample { count: 30, mean: 0.0, deviation: 1.0, skewness: 0.0 };
        assert_close(sample.critical_value(0.0005, 0.0), 3.659_405, 1e-5);
        assert_close(Sample { count: 200_000, ..sample }.critical_value(1e-7, 0.0), 5.1995, 1e-3);
    }
}
