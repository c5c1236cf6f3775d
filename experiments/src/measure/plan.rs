//! From what the user asked for to a design, and the row that predicts it.

use std::sync::Arc;

use bloomlab::catalog::{AnyDesign, Entry};
use bloomlab::{Accuracy, Request, Spec};

use super::Row;

/// A variant, with any parameters that the user fixed.
#[derive(Clone)]
pub struct Choice {
    pub entry: Entry,
    pub spec: Spec,
}

impl From<&Entry> for Choice {
    fn from(entry: &Entry) -> Self {
        Self { entry: entry.clone(), spec: Spec::new(entry.name()) }
    }
}

/// What to size for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// Nothing was asked: aim for 1%, but run a design that was fixed by hand whatever its rate.
    Unstated,
    Fpr(f64),
    BitsPerKey(f64),
}

impl Target {
    pub const DEFAULT_FPR: f64 = 0.01;

    pub fn request(self, keys: u64) -> bloomlab::Result<Request> {
        match self {
            Self::Unstated => Request::fpr(keys, Self::DEFAULT_FPR),
            Self::Fpr(fpr) => Request::fpr(keys, fpr),
            Self::BitsPerKey(bits) => Request::bits_per_key(keys, bits),
        }
    }

    /// A row that records the request and nothing else.
    pub fn row(self, variant: &str, keys: u64) -> Row {
        let (target_fpr, target_bits_per_key) = match self {
            Self::Unstated => (Some(Self::DEFAULT_FPR), None),
            Self::Fpr(fpr) => (Some(fpr), None),
            Self::BitsPerKey(bits) => (None, Some(bits)),
        };
        Row { variant: variant.into(), n: keys, target_fpr, target_bits_per_key, ..Row::default() }
    }
}

/// A design and what is expected of it, or a row that says why there is none.
#[derive(Clone)]
pub struct Plan {
    pub design: Option<Arc<dyn AnyDesign>>,
    pub row: Row,
    /// Whether the filter counts, and so should see repeated keys.
    pub counts: bool,
}

impl Choice {
    /// Whether the user fixed the parameter that scales with the keys.
    pub fn is_size_fixed(&self) -> bool {
        self.entry.parameters().first().is_some_and(|name| self.spec.get(name).is_some())
    }

    /// This choice, and then each other setting worth trying. What the user fixed stays fixed.
    pub fn alternatives(&self, request: Request) -> Vec<Self> {
        let fixed =
            || self.entry.parameters().iter().filter_map(|name| Some((name, self.spec.get(name)?)));
        let overridden =
            |spec: Spec| fixed().fold(spec, |spec, (name, value)| spec.with(name, value));
        let specs = [self.spec.clone()]
            .into_iter()
            .chain(self.entry.alternatives(request).into_iter().map(overridden));
        specs.map(|spec| Self { entry: self.entry.clone(), spec }).collect()
    }

    pub fn design(&self, keys: u64, target: Target) -> bloomlab::Result<Box<dyn AnyDesign>> {
        let request = target.request(keys)?;
        match target {
            Target::Unstated if !self.spec.is_bare() => self.entry.fit(&self.spec, request),
            _ => self.entry.sized(&self.spec, request),
        }
    }

    pub fn plan(&self, keys: u64, target: Target) -> Plan {
        let abilities = self.entry.abilities();
        let row = Row { abilities: abilities.to_string(), ..target.row(self.entry.name(), keys) };
        let mut plan = match self.design(keys, target) {
            Ok(design) => {
                Plan { design: Some(design.into()), row, counts: abilities.count }.with_keys(keys)
            }
            Err(reason) => Plan { design: None, row: row.skipped(reason), counts: false },
        };
        let met = |fpr| target.request(keys).is_ok_and(|request| request.accepts_fpr(fpr));
        if !plan.row.predicted_fpr.is_none_or(met) {
            plan.row.target_fpr = None;
        }
        plan
    }
}

impl Plan {
    /// The same design, holding another number of keys.
    #[must_use]
    pub fn with_keys(mut self, keys: u64) -> Self {
        let row = &mut self.row;
        row.n = keys;
        if let Some(design) = &self.design {
            let (spec, prediction) = (design.spec(), design.predict(keys));
            row.design = spec.to_string();
            row.k = spec.get("k").and_then(|probes| probes.parse().ok());
            row.predicted_fpr = prediction.map(|it| it.fpr);
            row.textbook_fpr = prediction.and_then(|it| it.textbook).map(|it| it.classic);
            row.asymptotic_fpr = prediction.and_then(|it| it.textbook).map(|it| it.asymptotic);
            row.model = match prediction.map(|it| it.accuracy) {
                None => String::new(),
                Some(Accuracy::Exact) => "exact".into(),
                Some(Accuracy::Within(share)) => {
                    format!("within {}", crate::text::round_rate(share))
                }
                Some(Accuracy::UpperBound) => "upper bound".into(),
            };
            row.set_size(design.bits(keys) as f64, design.wire_bits(keys).map(|bits| bits as f64));
        }
        self
    }

    /// About the most bytes that one build takes, beside its hashes. Static filters sort copies.
    pub fn build_bytes(&self) -> u64 {
        (self.row.bits.unwrap_or(0) / 8).saturating_add(self.row.n.saturating_mul(32))
    }
}
