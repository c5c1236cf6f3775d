//! From what someone asked for to a design.

use std::fmt;

use super::any::AnyDesign;
use super::entry::{Entry, find_among};
use bloomlab_core::design::search::least;
use bloomlab_core::{Error, Request, Result, Spec, text};

/// What to size for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// Nothing was asked: aim for 1%, but take a design that was fixed by hand whatever its rate.
    Unstated,
    /// This rate or better, in the least memory.
    Fpr(f64),
    /// At most this much memory for each key, at the lowest rate.
    BitsPerKey(f64),
}

impl Target {
    /// The rate when none is stated.
    pub const DEFAULT_FPR: f64 = 0.01;

    /// The request for this many keys.
    pub fn request(self, keys: u64) -> Result<Request> {
        match self {
            Self::Unstated => Request::fpr(keys, Self::DEFAULT_FPR),
            Self::Fpr(fpr) => Request::fpr(keys, fpr),
            Self::BitsPerKey(bits) => Request::bits_per_key(keys, bits),
        }
    }
}

/// A variant, with any parameters that the user fixed.
#[derive(Clone)]
pub struct Choice {
    /// The variant.
    pub entry: Entry,
    /// Its name and the fixed parameters.
    pub spec: Spec,
}

impl From<&Entry> for Choice {
    fn from(entry: &Entry) -> Self {
        Self { entry: entry.clone(), spec: Spec::new(entry.name()) }
    }
}

impl fmt::Debug for Choice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.spec)
    }
}

impl Choice {
    /// The choice that `spec` names among these variants. A mistyped name or value is an error.
    pub fn among(entries: &[Entry], spec: Spec) -> Result<Self> {
        let choice = Self { entry: find_among(entries, spec.variant())?.clone(), spec };
        match choice.design(1, Target::Unstated) {
            Err(error @ Error::Invalid(_)) => Err(error),
            _ => Ok(choice),
        }
    }

    /// Whether the parameter that scales with the keys is fixed.
    pub fn is_size_fixed(&self) -> bool {
        self.entry.parameters().first().is_some_and(|name| self.spec.get(name).is_some())
    }

    /// This choice, and then each other setting worth trying. What is fixed stays fixed.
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

    /// The design for this many keys, or why there is none.
    pub fn design(&self, keys: u64, target: Target) -> Result<Box<dyn AnyDesign>> {
        let request = target.request(keys)?;
        match target {
            Target::Unstated if !self.spec.is_bare() => self.entry.fit(&self.spec, request),
            _ => self.entry.sized(&self.spec, request),
        }
    }

    /// [`design`](Self::design), unless a table that was fixed by hand may well not take the keys.
    pub fn sure_design(&self, keys: u64, target: Target) -> Result<Box<dyn AnyDesign>> {
        let design = self.design(keys, target)?;
        if design.surely_holds(keys) {
            return Ok(design);
        }
        let most = least(1, keys, |keys| !design.surely_holds(keys)).map_or(0, |keys| keys - 1);
        Err(Error::Unreachable(format!(
            "{} is sure to hold only {}; make it larger, or leave its size out",
            design.spec(),
            text::counted(most, "key")
        )))
    }
}
