//! Checks of designs, mostly before anything is built.

use super::probing::{Outcome, ensure, hashes, holds_all};
use crate::catalog::Entry;
use crate::{Request, Spec};

/// Past this, a design is sized but not built.
pub const SMALL_ENOUGH: u64 = 1 << 24;

pub fn sizing_meets_the_rate(entry: &Entry) -> Outcome {
    let rates = [1e-9, 1e-7, 1e-5, 1e-3, 1.0 / 256.0, 0.01, 0.03, 0.1, 0.3, 0.5, 0.9, 0.99];
    for keys in [1, 2, 10, 1_000, 1_000_000] {
        let mut last_size = (u64::MAX, None);
        for fpr in rates {
            let design = match entry.for_fpr(keys, fpr) {
                Err(_) if fpr < 1e-5 => continue,
                sized => sized?,
            };
            let predicted = design.predict(keys).map_or(fpr, |it| it.fpr);
            ensure!(predicted <= fpr * 1.000_001, "{design:?} gives {predicted} for {fpr}");

            // A variant made for the wire may spend memory to save there.
            let size = (design.bits(keys), design.wire_bits(keys));
            let no_larger = size.0 <= last_size.0 || size.1.is_some() && size.1 <= last_size.1;
            ensure!(no_larger, "{design:?} grew as the rate rose to {fpr}");
            last_size = size;

            let reread = entry.fit(&design.spec().to_string().parse()?, Request::fpr(1, 0.5)?)?;
            ensure!(reread.spec() == design.spec(), "{design:?} reads back as {reread:?}");
        }
    }
    Ok(())
}

pub fn sizing_keeps_to_a_budget(entry: &Entry) -> Outcome {
    for (keys, fpr) in [(3_000, 0.05), (20_000, 0.001)] {
        let budget = entry.for_fpr(keys, fpr)?.bits(keys) * 11 / 10;
        let design = entry.sized(&Spec::new(entry.name()), Request::bits(keys, budget)?)?;
        let predicted = design.predict(keys).map_or(fpr, |it| it.fpr);
        ensure!(
            predicted <= fpr,
            "{design:?} has more memory than {fpr} needs, yet gives {predicted}"
        );
        for seed in 0..5 {
            let (held, expected) = (design.build(&hashes(seed, keys))?.bits(), design.bits(keys));
            ensure!(held <= budget, "{design:?} holds {held} bits, over its budget of {budget}");
            ensure!(
                held.abs_diff(expected) <= expected / 50,
                "{design:?} holds {held} bits, not {expected}"
            );
        }
    }
    Ok(())
}

pub fn degenerate_requests_work_or_fail(entry: &Entry) -> Outcome {
    for keys in [0, 1, 3, u64::MAX] {
        for fpr in [0.0, 1e-300, 1.0, -1.0, f64::NAN] {
            ensure!(entry.for_fpr(keys, fpr).is_err(), "{keys} keys at {fpr} is accepted");
        }
        match entry.for_fpr(keys, 0.99) {
            Ok(design) if keys <= 3 => {
                holds_all(&*design.build(&hashes(1, keys))?, &hashes(1, keys), "at 0.99")?
            }
            sized => {
                ensure!(keys > 3 && sized.is_err(), "{keys} keys at 0.99 gives {sized:?}");
            }
        }
    }
    let members = hashes(2, 3);
    for name in entry.parameters() {
        for value in ["0", "1", "-1", "4294967295", "18446744073709551615", "1e-300", "NaN", ""] {
            let spec = Spec::new(entry.name()).with(name, value);
            for request in
                [Request::fpr(3, 0.01)?, Request::bits(3, 0)?, Request::bits(3, 1 << 60)?]
            {
                let Ok(design) = entry.fit(&spec, request) else { continue };
                let predicted = design.predict(3).map_or(0.0, |it| it.fpr);
                ensure!((0.0..=1.0).contains(&predicted), "{design:?} predicts {predicted}");
                if design.bits(3) <= SMALL_ENOUGH
                    && let Ok(filter) = design.build(&members)
                {
                    holds_all(&*filter, &members, &format!("by {design:?}"))?;
                }
            }
        }
    }
    Ok(())
}

pub fn huge_requests_are_sized_or_refused(entry: &Entry) -> Outcome {
    let floor = entry.for_fpr(500_000_000, 1e-12).err().map(|error| error.to_string());
    ensure!(floor.as_ref().is_some_and(|it| it.contains("floor")), "under the floor: {floor:?}");
    for keys in [1 << 33, 1 << 50] {
        let Ok(design) = entry.for_fpr(keys, 0.01) else {
            ensure!(keys > 1 << 33, "{keys} keys are refused");
            continue;
        };
        let bits_per_key = design.bits(keys) as f64 / keys as f64;
        ensure!((6.64..200.0).contains(&bits_per_key), "{design:?} has {bits_per_key} bits a key");
    }
    Ok(())
}
