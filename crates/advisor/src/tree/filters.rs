//! The filters that one level could have.

use std::sync::Arc;

use bloomlab::catalog::{self, AnyDesign, Choice, Target};
use bloomlab::interop::systems::Engine;
use bloomlab::text;

use crate::Timings;

/// Our rates are tried in so many steps to each halving, down to 2^-40.
const STEPS_IN_A_HALVING: u64 = 32;
const HALVINGS: u64 = 40;

/// A level's filter, or its lack of one.
#[derive(Clone, Debug)]
pub struct LevelFilter {
    /// Its design or its setting, or `none`.
    pub name: String,
    /// The design, if it is one of ours.
    pub design: Option<Arc<dyn AnyDesign>>,
    /// Its size, and the size that it is all but sure to stay within.
    pub bits: u64,
    pub(super) most_bits: u64,
    /// Its rate.
    pub fpr: f64,
    /// The value of an engine's knob.
    pub(super) knob: Option<f64>,
    /// The time for one lookup, if false positives have a price to weigh it against.
    pub(super) time_ns: f64,
    /// Its kind's place, and its step.
    pub(super) origin: Option<(usize, u64)>,
}

impl LevelFilter {
    pub(super) fn none() -> Self {
        let name = "none".into();
        Self {
            name,
            design: None,
            bits: 0,
            most_bits: 0,
            fpr: 1.0,
            knob: None,
            time_ns: 0.0,
            origin: None,
        }
    }
}

/// A variant or an engine. Each has a ladder of settings, from the highest rate down.
#[derive(Clone)]
pub enum Kind {
    Ours(Choice),
    Theirs(Engine),
}

impl Kind {
    pub fn steps(&self) -> u64 {
        match self {
            Self::Ours(_) => STEPS_IN_A_HALVING * HALVINGS,
            Self::Theirs(engine) => engine.steps(),
        }
    }

    /// The steps between those of a first, coarse search. For ours, those are the whole bits.
    pub fn stride(&self) -> u64 {
        self.steps().div_ceil(HALVINGS)
    }

    pub fn filter(&self, step: u64, keys: u64, timings: Option<&Timings>) -> Option<LevelFilter> {
        let time = |design: &dyn AnyDesign| {
            timings.map_or(0.0, |it| it.estimate(design, keys).hashed_single_ns)
        };
        match self {
            Self::Ours(choice) => {
                let fpr = (-((step + 1) as f64) / STEPS_IN_A_HALVING as f64).exp2();
                let design =
                    choice.sure_design(keys, Target::Fpr(text::rounded_up(fpr, 3))).ok()?;
                Some(LevelFilter {
                    name: design.spec().to_string(),
                    bits: design.bits(keys),
                    most_bits: design.most_bits(keys),
                    fpr: design.predict(keys)?.fpr,
                    time_ns: time(&*design),
                    design: Some(design.into()),
                    ..LevelFilter::none()
                })
            }
            Self::Theirs(engine) => {
                let setting = engine.level(engine.knob(step), keys);
                let (bits, fpr) = setting.modelled?;
                let like =
                    || catalog::find(engine.like()).ok()?.for_fpr(keys, fpr.clamp(1e-6, 0.5)).ok();
                let time_ns = timings.and_then(|_| like()).map_or(0.0, |design| time(&*design));
                let knob = Some(engine.knob(step));
                Some(LevelFilter {
                    name: setting.text,
                    bits,
                    most_bits: bits,
                    fpr,
                    knob,
                    time_ns,
                    ..LevelFilter::none()
                })
            }
        }
    }
}
