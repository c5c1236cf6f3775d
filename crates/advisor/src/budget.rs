//! A system's setting within a limit of memory.

use bloomlab::interop::systems::{System, Want};
use bloomlab::text;
use bloomlab_core::design::hash_floor;
use bloomlab_core::design::search::least;

use crate::message::say;
use crate::{Field, Message, Needs, Remedy};

/// The rates of two significant digits, from 0.99 down.
fn rate_at(step: u64) -> f64 {
    format!("{}e-{}", 99 - step % 90, 2 + step / 90).parse().expect("digits make a number")
}

impl Needs {
    /// What these needs want of another system. A limit of memory chooses the rate, if none was asked.
    pub fn want_of(&self, system: System) -> Result<Want, Message> {
        let want = Want { keys: self.capacity, fpr: self.highest_fpr(), abilities: self.abilities };
        let Some(most_bits) = self.max_bits else { return Ok(want) };
        ensure_within(system, want, most_bits)?;
        if self.fpr.is_some() {
            return Ok(want);
        }
        let at = |step| Want { fpr: rate_at(step).min(want.fpr), ..want };
        let lowest = (4.0 * hash_floor(want.keys as f64)).max(1e-15);
        let too_strict =
            |step| at(step).fpr < lowest || ensure_within(system, at(step), most_bits).is_err();
        Ok(least(1, 90 * 16, too_strict).map_or(want, |step| at(step - 1)))
    }
}

/// Fails, saying what memory would do, unless the advised setting takes at most `most_bits`.
fn ensure_within(system: System, want: Want, most_bits: u64) -> Result<(), Message> {
    let unreachable = |cause| format!("{} cannot meet the need: {cause}", system.name());
    let bits = system.advise(want)?.advised.map_err(unreachable)?.bits();
    if bits <= most_bits {
        return Ok(());
    }
    let bytes = text::rounded_up(bits.div_ceil(8) as f64, 3);
    let (memory, rate) = (text::bytes(bytes), text::round_rate(want.fpr));
    Err(say!(
        format!("{} takes {memory} for a rate of {rate}; give ", system.name()),
        Remedy::MaxMemory(bytes as u64),
        ", or a higher ",
        Field::Fpr
    ))
}
