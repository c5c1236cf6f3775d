//! Some fields of the JSON object on a line.

use std::ops::Range;

use jiter::{Jiter, JiterError, Peek};

use crate::records::{Ended, Records};
use crate::{Column, Fault, KeyFormat};

/// The parser's own limit on what it skips.
const DEEPEST: usize = 200;

/// Up to `N` fields: the key's, and then any weight's.
pub struct Fields<const N: usize> {
    names: [Option<String>; N],
    doubts_floats: [bool; N],
    takes_empty: [bool; N],
    found: Found<N>,
    unescaped: String,
}

/// What is left of each field's name within an object.
type Wanted<'a, const N: usize> = [Option<&'a [u8]>; N];

/// Where each value stands, so that a number keeps all its digits. A missing one is empty.
type Found<const N: usize> = [Range<usize>; N];

impl From<JiterError> for Fault {
    #[cold]
    fn from(error: JiterError) -> Self {
        let cause = error.error_type.to_string().replace("EOF", "the line ends");
        match cause.contains("recursion limit") {
            true => Self::DeepJson,
            false => Self::BadJson(format!("{cause} at byte {}", error.index + 1)),
        }
    }
}

/// What is left of a wanted name after a member's. A dot may be in either.
#[inline(always)]
fn rest<'a>(wanted: Option<&'a [u8]>, name: &[u8]) -> Option<&'a [u8]> {
    let (start, rest) = wanted?.split_at_checked(name.len())?;
    match rest {
        _ if !start.iter().eq(name) => None,
        [] => Some(rest),
        [b'.', inner @ ..] => Some(inner).filter(|inner| !inner.is_empty()),
        _ => None,
    }
}

/// Goes through an object that has been peeked at.
fn search<const N: usize>(
    json: &mut Jiter,
    wanted: Wanted<N>,
    found: &mut Found<N>,
) -> Result<(), Fault> {
    let within = |name: &str| -> Wanted<N> {
        std::array::from_fn(|field| rest(wanted[field], name.as_bytes()))
    };
    let mut member = json.known_object()?.map(within);
    while let Some(wanted) = member {
        let (kind, is_whole) =
            (json.peek()?, wanted.map(|rest| rest.is_some_and(<[u8]>::is_empty)));
        let start = json.current_index();
        if kind == Peek::Object && wanted != [None; N] && is_whole == [false; N] {
            search(json, wanted, found)?;
        } else {
            json.known_skip(kind)?;
        }
        for (found, is_whole) in found.iter_mut().zip(is_whole) {
            if is_whole && std::mem::replace(found, start..json.current_index()).end > 0 {
                return Err(Fault::FieldTwice);
            }
        }
        member = json.next_key()?.map(within);
    }
    Ok(())
}

/// The line with each escape of half a surrogate pair made harmless, and everything in its place.
///
/// Node and Python write such halves when they cut a string within an emoji. Only a key need be whole.
#[cold]
fn without_lone_surrogates(line: &[u8]) -> Vec<u8> {
    let unit = |at: usize| {
        let digits = line.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (line.to_vec(), 0);
    while at < line.len() {
        at += match (unit(at), unit(at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                mended[at + 2..at + 6].copy_from_slice(b"fffd");
                6
            }
            _ => 1 + usize::from(line[at] == b'\\'),
        };
    }
    mended
}

/// Whether a number or a literal is like `7.0`.
#[inline(always)]
fn is_whole_float(value: &[u8]) -> bool {
    let is_integer =
        value.iter().fold(true, |all, &byte| all & (byte.is_ascii_digit() | (byte == b'-')));
    !is_integer
        && str::from_utf8(value)
            .is_ok_and(|it| it.parse().is_ok_and(|real: f64| real.fract() == 0.0))
}

impl<const N: usize> Fields<N> {
    pub fn new(format: &KeyFormat) -> Result<Self, Fault> {
        let mut names = format.columns().iter().map(Column::name).chain(format.weight.clone());
        let names: [_; N] = std::array::from_fn(|_| names.next());
        if names.iter().flatten().any(|name| name.split('.').count() > DEEPEST) {
            return Err(Fault::DeepJson);
        }
        Ok(Self {
            names,
            doubts_floats: std::array::from_fn(|field| format.doubts_floats(field)),
            takes_empty: std::array::from_fn(|field| format.takes_empty(field)),
            found: [const { 0..0 }; N],
            unescaped: String::new(),
        })
    }

    #[inline(always)]
    fn find(&mut self, line: &[u8]) -> Result<(), Fault> {
        let mut json = Jiter::new(line).with_allow_inf_nan();
        if json.peek()? != Peek::Object {
            return Err(Fault::BadJson("it does not start with {".into()));
        }
        self.found = [const { 0..0 }; N];
        let wanted = self.names.each_ref().map(|name| name.as_ref().map(String::as_bytes));
        search(&mut json, wanted, &mut self.found)?;
        Ok(json.finish()?)
    }

    #[cold]
    #[inline(never)]
    fn find_leniently(&mut self, line: &[u8]) -> Result<(), Fault> {
        self.find(&without_lone_surrogates(line))
    }
}

impl<const N: usize> Records for Fields<N> {
    #[inline(always)]
    fn take(&mut self, _: u64, line: &[u8]) -> Result<Ended, Fault> {
        if line.trim_ascii_start().is_empty() {
            return Ok(Ended::Nothing);
        }
        if self.find(line).is_err() {
            self.find_leniently(line)?;
        }
        Ok(Ended::Record)
    }

    /// Python writes a missing number as `NaN`.
    #[inline(always)]
    fn cell<'a>(&'a mut self, line: &'a [u8], place: usize) -> Result<Option<&'a [u8]>, Fault> {
        Ok(match &line[self.found[place].clone()] {
            b"\"\"" if !self.takes_empty[place] => None,
            [b'"', text @ .., b'"'] if memchr::memchr(b'\\', text).is_none() => Some(text),
            escaped @ [b'"', ..] => {
                Jiter::new(escaped).next_str()?.clone_into(&mut self.unescaped);
                Some(self.unescaped.as_bytes())
            }
            [b'{' | b'[', ..] => return Err(Fault::CompoundField),
            b"" | b"null" | b"NaN" => None,
            number if self.doubts_floats[place] && is_whole_float(number) => {
                return Err(Fault::WholeFloat);
            }
            other => Some(other),
        })
    }
}
