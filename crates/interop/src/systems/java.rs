//! Guava and Spark.

use bloomlab_core::Error;
use bloomlab_core::memory::whole_words;

use super::advice::{Advice, smallest_by_two_knobs};
use super::setting::{Recipe, Setting, Want};
use super::system::System;
use crate::bits::java_sizing;
use crate::double_hashing::double_hashing_bound;

const CAPS: &str = "To build it with stat.bloomFilter, first raise spark.sql.optimizer.runtime.bloomFilter.maxNumItems and .maxNumBits: Spark silently caps a filter at 4M keys and 2^26 bits.";

pub fn advise(system: System, want: Want) -> Advice {
    let v1 = system == System::SparkV1;
    let setting = |keys: u64, fpr: f64| {
        let (bits, probes) = java_sizing(keys, fpr)?;
        let (funnel, recipe) = match system {
            System::Guava => ("funnel, ", Recipe::Guava { keys, fpr }),
            _ => ("", Recipe::Spark { v1, keys, fpr }),
        };
        let (bits, text) =
            (whole_words(bits), format!("BloomFilter.create({funnel}{keys}L, {fpr:?})"));
        // V1's 31-bit positions fall unevenly on a large table, and never past 2^31.
        let uneven = if v1 {
            (1.0 + (bits as f64 / 2f64.powi(31)).min(1.0).powi(2) / 4.0).powi(probes as i32)
        } else {
            1.0
        };
        let rate =
            double_hashing_bound(if v1 { bits.min(1 << 31) } else { bits }, want.keys, probes)
                * uneven;
        Ok((
            Setting {
                is_bound: true,
                recipe: Some(recipe),
                ..Setting::new(text, bits, rate.min(1.0))
            },
            probes,
        ))
    };
    // Later releases of Guava take k from the rate alone. The advice must mean the same in all.
    let portable = |keys, fpr: f64| {
        setting(keys, fpr)
            .ok()
            .filter(|(_, probes)| f64::from(*probes) == (-fpr.log2()).round().max(1.0))
            .map(|it| it.0)
    };
    let note = match system {
        System::Guava => {
            "The file does not record the funnel, and a reader with another one denies the keys. expectedFpp() ignores the floor that double hashing puts under a small filter. For 10 keys or fewer, Guava 33 may choose one more hash than Guava 31, and such filters do not merge; the advised call gives the same in both."
        }
        System::Spark => "Spark writes this format from 4.1 on. For older readers use spark-v1.",
        _ => "This format reaches only 2^31 bits, about 224 million keys at 1%.",
    };
    let too_large = || {
        let most =
            if v1 { "2^31 bits that this format reaches" } else { "2^37 bits that it can hold" };
        Error::Unreachable(format!("this rate would take more than the {most}"))
    };
    let advised = smallest_by_two_knobs(want, 1 << 40, portable);
    let capped = system != System::Guava
        && (want.keys > 4_000_000 || advised.as_ref().is_some_and(|it| it.bits() > 1 << 26));
    Advice {
        advised: advised.ok_or_else(too_large),
        obvious: setting(want.keys, want.fpr).map(|it| it.0),
        others: Vec::new(),
        notes: [note].into_iter().chain(capped.then_some(CAPS)).map(String::from).collect(),
    }
}
