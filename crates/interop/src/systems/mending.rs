//! The setting that would give a filter, as it was found, the rate that it should have.

use bloomlab_core::{Abilities, Error, Result};

use super::setting::{Setting, Want};
use super::system::System;
use crate::Foreign;

impl System {
    /// The setting that gives a rate to about so many keys, with some to spare for the estimate.
    pub(crate) fn setting_for_about(self, keys: u64, most: u64, fpr: f64) -> Result<Setting> {
        let keys = keys.saturating_add(keys / 20).min(most);
        self.advise(Want { keys, fpr, abilities: Abilities::NONE })?.advised
    }

    /// If the filter clearly misses the rate, the setting under which its keys would keep it.
    pub fn mend(filter: &dyn Foreign, fpr: f64) -> Option<Result<Setting>> {
        filter.ensure_rate(fpr).err()?;
        let mended = || {
            let system: Self = filter.describe().split(':').take(1).collect::<String>().parse()?;
            let keys = filter.estimated_keys();
            if !keys.is_finite() {
                return Err(Error::Unreachable(
                    "it is too full to tell how many keys it has".into(),
                ));
            }
            system.setting_for_about(keys.ceil() as u64, u64::MAX, fpr)
        };
        Some(mended())
    }
}
