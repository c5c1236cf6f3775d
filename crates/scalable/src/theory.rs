//! The rate of a series of stages.
//!
//! A key that some stage already passes is skipped, so later stages see fewer keys than were
//! inserted. The model follows the mean of that thinning, and uses each stage's exact rate.

use bloomlab_core::bloom::scatter::Scatter;
use bloomlab_core::bloom::theory::classic_fpr;

use crate::ScalableDesign;

pub fn fpr(design: &ScalableDesign, keys: u64) -> f64 {
    let (mut keys_left, mut total) = (keys as f64, 0.0);
    for index in 0.. {
        let Ok(stage) = design.stage(index) else { break };
        let (stage, reaching) = (stage.scatter(), 1.0 - total);
        let (arriving, to_fill) =
            (keys_left * reaching, keys_to_fill(stage, design.stage_capacity(index)));
        total += reaching * stage_fpr(stage, arriving.min(to_fill));
        if arriving <= to_fill {
            break;
        }
        keys_left -= to_fill / reaching;
    }
    total
}

/// How many keys a stage meets before `capacity` of them have tested absent.
fn keys_to_fill(stage: Scatter, capacity: u64) -> f64 {
    let steps = capacity.min(32);
    let stride = capacity as f64 / steps as f64;
    (0..steps).fold(0.0, |met, _| {
        met + stride
            / (1.0 - classic_fpr(stage.slots(), met + (stride - 1.0) / 2.0, stage.probes()))
    })
}

fn stage_fpr(stage: Scatter, keys: f64) -> f64 {
    let [below, above] = [keys.floor(), keys.ceil()].map(|keys| stage.predict(keys as u64).fpr);
    below + (above - below) * keys.fract()
}
