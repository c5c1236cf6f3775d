//! A system's setting within a limit of memory.

use bloomlab_core::design::hash_floor;
use bloomlab_core::design::search::least;
use bloomlab_core::{Error, Result, text};

use super::{System, Want};

/// The rates of two significant digits, from 0.99 down.
fn rate_at(step: u64) -> f64 {
    format!("{}e-{}", 99 - step % 90, 2 + step / 90).parse().expect("digits make a number")
}

impl System {
    /// The want under a limit of memory, if there is one, which chooses its rate if that `is_free`.
    pub fn within_memory(self, want: Want, most_bits: Option<u64>, is_free: bool) -> Result<Want> {
        match most_bits {
            Some(bits) if is_free => self.strictest_within(want, bits),
            Some(bits) => self.ensure_within(want, bits).map(|()| want),
            None => Ok(want),
        }
    }

    fn advised_bits(self, want: Want) -> Result<u64> {
        let unreachable =
            |cause| Error::Unreachable(format!("{} cannot meet the need: {cause}", self.name()));
        self.advise(want)?.advised.map(|setting| setting.bits()).map_err(unreachable)
    }

    /// Fails, saying what memory would do, unless the advised setting takes at most `most_bits`.
    pub fn ensure_within(self, want: Want, most_bits: u64) -> Result<()> {
        let bits = self.advised_bits(want)?;
        if bits <= most_bits {
            return Ok(());
        }
        let memory = text::bytes(text::rounded_up(bits.div_ceil(8) as f64, 3));
        Err(Error::Unreachable(format!(
            "{} takes {memory} for a rate of {}; give --max-memory {}, or a higher --fpr",
            self.name(),
            text::round_rate(want.fpr),
            memory.replace(' ', "")
        )))
    }

    /// The want with the lowest rate, and none over its own, whose setting takes at most `most_bits`.
    pub fn strictest_within(self, want: Want, most_bits: u64) -> Result<Want> {
        self.ensure_within(want, most_bits)?;
        let at = |step| Want { fpr: rate_at(step).min(want.fpr), ..want };
        let lowest = (4.0 * hash_floor(want.keys as f64)).max(1e-15);
        let too_strict =
            |step| at(step).fpr < lowest || self.ensure_within(at(step), most_bits).is_err();
        Ok(least(1, 90 * 16, too_strict).map_or(want, |step| at(step - 1)))
    }
}
