//! The filters of one column of a Parquet file, one for each row group.

use bloomlab_core::Result;

use crate::Foreign;
use crate::parquet::Parquet;
use crate::systems::System;

/// One column of one row group.
pub struct RowGroup {
    /// Its values, repeats included.
    pub values: u64,
    /// Its filter, if one was written.
    pub filter: Option<Parquet>,
}

impl RowGroup {
    /// Whether it may hold a plain-encoded value. With no filter it may hold any.
    pub fn may_hold(&self, value: &[u8]) -> bool {
        self.values > 0 && self.filter.as_ref().is_none_or(|filter| filter.contains(value))
    }

    /// The share of other values that it may seem to hold.
    pub fn fpr(&self) -> f64 {
        self.filter.as_ref().map_or(if self.values > 0 { 1.0 } else { 0.0 }, Foreign::implied_fpr)
    }

    /// About how many distinct values it has, if its filter can tell.
    pub fn distinct(&self) -> Option<u64> {
        let estimate = self.filter.as_ref()?.estimated_keys();
        estimate.is_finite().then(|| (estimate.round() as u64).min(self.values))
    }

    /// The setting under which it would be written with a rate of `fpr`, if it now has a worse one. It
    /// names the column by `quoted_name`.
    pub fn mend(&self, fpr: f64, quoted_name: &str) -> Option<Result<String>> {
        // A crowded filter hides some of its values.
        let keys = self.distinct().filter(|_| self.fpr() < 0.5).unwrap_or(self.values);
        (self.fpr() > fpr).then(|| {
            let setting = System::Parquet.setting_for_about(keys, self.values, fpr)?;
            Ok(setting.text.replacen("column", quoted_name, 1))
        })
    }
}
