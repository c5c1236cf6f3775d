//! The text form of a design.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::number::{parse_count, parse_rate};
use crate::{Error, Result};

/// A variant's name and any of its parameters, as in `standard:bits=1048576,k=7`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spec {
    variant: String,
    parameters: Vec<(String, String)>,
}

impl Spec {
    /// A variant with every parameter left to sizing.
    pub fn new(variant: &str) -> Self {
        Self { variant: variant.to_owned(), parameters: Vec::new() }
    }

    /// Sets a parameter, in place of any earlier value.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        match self.parameters.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = value.to_string(),
            None => self.parameters.push((name.to_owned(), value.to_string())),
        }
        self
    }

    /// Leaves a parameter to sizing again.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.parameters.retain(|(known, _)| known != name);
        self
    }

    /// The variant's name.
    pub fn variant(&self) -> &str {
        &self.variant
    }

    /// Whether every parameter is left to sizing.
    pub fn is_bare(&self) -> bool {
        self.parameters.is_empty()
    }

    /// A parameter's text, if it is given.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// A whole-number parameter, if it is given. It must lie in `range`.
    pub fn count<T>(&self, name: &str, range: RangeInclusive<T>) -> Result<Option<T>>
    where
        T: TryFrom<u64> + PartialOrd + fmt::Display,
    {
        self.read(name, |text| {
            let value = T::try_from(parse_count(text)?).ok().filter(|value| range.contains(value));
            let (low, high) = (range.start(), range.end());
            value.ok_or_else(|| {
                Error::Invalid(format!("it must be from {low} to {high}, not {text}"))
            })
        })
    }

    /// A parameter that must be one of a few whole numbers, if it is given.
    pub fn choice(&self, name: &str, choices: &[u32]) -> Result<Option<u32>> {
        self.read(name, |text| {
            let value = parse_count(text)?;
            let found = choices.iter().copied().find(|&choice| u64::from(choice) == value);
            found
                .ok_or_else(|| Error::Invalid(format!("it must be one of {choices:?}, not {text}")))
        })
    }

    /// A parameter between 0 and 1, if it is given.
    pub fn rate(&self, name: &str) -> Result<Option<f64>> {
        self.read(name, parse_rate)
    }

    fn read<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
        let explain = |cause| Error::Invalid(format!("bad {name} for {}: {cause}", self.variant));
        self.get(name).map(|text| parse(text).map_err(explain)).transpose()
    }

    /// Checks that this names the variant, and only parameters that it has.
    pub fn check(&self, variant: &str, parameters: &[&str]) -> Result<()> {
        if self.variant != variant {
            return Err(Error::Mismatch(format!("the variant is {}, not {variant}", self.variant)));
        }
        match self.parameters.iter().find(|(name, _)| !parameters.contains(&name.as_str())) {
            Some((name, _)) => Err(unknown_name(&format!("{variant} parameter"), name, parameters)),
            None => Ok(()),
        }
    }

    /// Checks that each of these parameters is given.
    pub fn require(&self, parameters: &[&str]) -> Result<()> {
        match parameters.iter().find(|name| self.get(name).is_none()) {
            Some(name) => Err(Error::Invalid(format!("{self} is incomplete: it lacks {name}"))),
            None => Ok(()),
        }
    }
}

impl FromStr for Spec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let malformed = |fault: &str| {
            Error::Invalid(format!(
                "the design {text:?} {fault}; write it like standard or standard:bits=1048576,k=7"
            ))
        };
        if !text.chars().all(|letter| letter == ' ' || letter.is_ascii_graphic()) {
            return Err(malformed("has a character that is not plain ASCII"));
        }
        let (variant, parameters) = text.split_once(':').unwrap_or((text, ""));
        let mut spec = Self::new(&variant.trim().to_ascii_lowercase());
        for parameter in parameters.split_terminator(',') {
            let (name, value) =
                parameter.split_once('=').ok_or_else(|| malformed("has a part with no `=`"))?;
            let name = name.trim().to_ascii_lowercase();
            if spec.get(&name).is_some() {
                return Err(malformed("gives a parameter twice"));
            }
            spec.parameters.push((name, value.trim().to_owned()));
        }
        Ok(spec)
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.variant)?;
        for (index, (name, value)) in self.parameters.iter().enumerate() {
            write!(out, "{}{name}={value}", if index == 0 { ':' } else { ',' })?;
        }
        Ok(())
    }
}

/// The parameters of a text form that is just as a [`Spec`] of whole numbers is shown.
#[inline(always)]
pub fn plain_numbers<const N: usize>(
    text: &[u8],
    variant: &str,
    names: &[&str],
) -> Option<[u64; N]> {
    let (mut rest, mut numbers) = (text.strip_prefix(variant.as_bytes())?, [0; N]);
    for (place, number) in numbers.iter_mut().enumerate() {
        let part = rest.strip_prefix(if place == 0 { b":" } else { b"," })?;
        let digits = part.strip_prefix(names[place].as_bytes())?.strip_prefix(b"=")?;
        let (value, length) = atoi_simd::parse_prefix_pos::<u64, false>(digits).ok()?;
        (*number, rest) = (value, &digits[length..]);
    }
    rest.is_empty().then_some(numbers)
}

/// The error for a name that is not among `known`. It suggests the nearest, and lists them all.
pub fn unknown_name(what: &str, name: &str, known: &[&str]) -> Error {
    let scored = known.iter().map(|known| (strsim::jaro_winkler(name, known), known));
    let nearest = scored.filter(|(score, _)| *score > 0.7).max_by(|a, b| a.0.total_cmp(&b.0));
    let hint = nearest.map_or(String::from("."), |(_, known)| format!("; did you mean {known}?"));
    Error::Invalid(format!("unknown {what} {name:?}{hint} The choices are: {}", known.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_form_is_read_leniently_and_written_plainly() {
        let spec: Spec = "Standard: bits = 1M, K=7".parse().unwrap();
        assert_eq!(spec.to_string(), "standard:bits=1M,k=7");
        assert_eq!(spec.count("bits", 1..=u64::MAX), Ok(Some(1_000_000)));
        assert!(spec.count("k", 1..=6u32).is_err());
    }

    #[test]
    fn mistakes_are_named() {
        for text in ["standard:bits", "standard:k=1,k=2", "standard:,", "stan\u{1b}dard"] {
            assert!(text.parse::<Spec>().is_err(), "{text}");
        }
        let typo = Spec::new("standard").with("bist", 9).check("standard", &["bits", "k"]);
        assert!(typo.unwrap_err().to_string().contains("did you mean bits?"));
    }
}
