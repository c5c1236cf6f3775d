//! The rows of `size` and `pick`. Every interface shows these figures, and works out none of its own.

use bloomlab::catalog::{AnyDesign, Choice, Target};
use bloomlab::{Prediction, Spec};
use serde::Serialize;

use crate::{Answer, Candidate};

/// A design with so many keys in it.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs, reason = "they are the manual's columns")]
pub struct SizeRow {
    pub variant: String,
    pub design: String,
    pub bytes: u64,
    pub bits_per_key: f64,
    pub wire_bits_per_key: Option<f64>,
    pub predicted_fpr: Option<f64>,
    #[serde(skip)]
    pub bits: u64,
    #[serde(skip)]
    pub wire_bits: Option<u64>,
    #[serde(skip)]
    pub prediction: Option<Prediction>,
    #[serde(skip)]
    pub spec: Spec,
}

impl SizeRow {
    /// The row of a choice's design for so many keys.
    pub fn sized(choice: &Choice, keys: u64, target: Target) -> bloomlab::Result<Self> {
        Ok(Self::new(&*choice.sure_design(keys, target)?, keys))
    }

    /// The row of a design.
    pub fn new(design: &dyn AnyDesign, keys: u64) -> Self {
        let (spec, prediction) = (design.spec(), design.predict(keys));
        Self::of(spec, prediction, keys, (design.bits(keys), design.wire_bits(keys)))
    }

    fn of(
        spec: Spec,
        prediction: Option<Prediction>,
        keys: u64,
        (bits, wire_bits): (u64, Option<u64>),
    ) -> Self {
        let per_key = |bits| bits as f64 / keys.max(1) as f64;
        Self {
            variant: spec.variant().into(),
            design: spec.to_string(),
            bytes: bits.div_ceil(8),
            bits_per_key: per_key(bits),
            wire_bits_per_key: wire_bits.map(per_key),
            predicted_fpr: prediction.map(|it| it.fpr),
            bits,
            wire_bits,
            prediction,
            spec,
        }
    }
}

/// A design's place in an answer.
#[derive(Clone, Serialize)]
pub struct PickRow<'a> {
    /// From 1, for the pick.
    pub rank: usize,
    /// Its size, with what repeats add, and its rate when it is as full as it may be.
    #[serde(flatten)]
    pub size: SizeRow,
    /// Those of `pick`, `smallest` and `fastest` that it is, with spaces between.
    pub roles: String,
    /// Its time for a key.
    pub time_ns: f64,
    /// All that is known of it.
    #[serde(skip)]
    pub candidate: &'a Candidate,
}

impl Answer {
    /// A row for each candidate, best first.
    pub fn rows(&self) -> Vec<PickRow<'_>> {
        let (roles, keys) = (self.roles(), self.needs.capacity);
        let mut rows = Vec::new();
        for (place, it) in self.candidates.iter().enumerate() {
            let (spec, prediction) = (it.design.spec(), it.design.predict(keys));
            let size = SizeRow::of(spec, prediction, keys, (it.bits, Some(it.wire_bits)));
            let own = roles.iter().filter(|role| role.1 == place).map(|role| role.0);
            rows.push(PickRow {
                rank: place + 1,
                size: SizeRow { predicted_fpr: Some(it.fpr), ..size },
                roles: Vec::from_iter(own).join(" "),
                time_ns: self.time_ns(it),
                candidate: it,
            });
        }
        rows
    }
}
