//! Some fields of the JSON object on a line.

use std::ops::Range;

use jiter::{Jiter, JiterError, Peek};

use crate::records::{Ended, Records};
use crate::{Column, Fault, KeyFormat};

/// The parser's own limit on what it skips.
const DEEPEST: usize = 200;

/// The key's fields, and then any weight's.
pub struct Fields {
    wanted: Vec<Field>,
    /// Whether the piece of text that is being read has any.
    pub has_backslash: bool,
    unescaped: String,
}

struct Field {
    name: Vec<u8>,
    doubts_floats: bool,
    takes_empty: bool,
    /// Where its value stands in the line, so that a number keeps all its digits. A missing one is empty.
    found: Range<usize>,
}

/// A bit for each of some fields.
type FieldSet = u32;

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

/// Of the fields that are sought, those that a member is and those that lie within it. The first `depth`
/// bytes of their names are the way to its object. A dot may be in the member's own name too.
#[inline(always)]
fn matches(
    fields: &[Field],
    mut sought: FieldSet,
    depth: usize,
    member: &[u8],
) -> (FieldSet, FieldSet) {
    let (mut whole, mut within) = (0, 0);
    while sought != 0 {
        let place = sought.trailing_zeros();
        match fields[place as usize].name[depth..].split_at_checked(member.len()) {
            Some((start, [])) if start.iter().eq(member) => whole |= 1 << place,
            Some((start, [b'.', _, ..])) if start.iter().eq(member) => within |= 1 << place,
            _ => {}
        }
        sought &= sought - 1;
    }
    (whole, within)
}

/// Goes through an object that has been peeked at.
fn search(
    json: &mut Jiter,
    fields: &mut [Field],
    sought: FieldSet,
    depth: usize,
) -> Result<(), Fault> {
    let mut member = json.known_object()?;
    while let Some(name) = member {
        let ((mut whole, within), deeper) =
            (matches(fields, sought, depth, name.as_bytes()), depth + name.len() + 1);
        let (kind, start) = (json.peek()?, json.current_index());
        if kind == Peek::Object && within != 0 {
            search(json, fields, within, deeper)?;
        } else {
            json.known_skip(kind)?;
        }
        while whole != 0 {
            let found = &mut fields[whole.trailing_zeros() as usize].found;
            if std::mem::replace(found, start..json.current_index()).end > 0 {
                return Err(Fault::FieldTwice);
            }
            whole &= whole - 1;
        }
        member = json.next_key()?;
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

impl Fields {
    pub fn new(format: &KeyFormat) -> Result<Self, Fault> {
        let names = format.columns().iter().map(Column::name).chain(format.weight.clone());
        let field = |(place, name): (usize, String)| {
            let (doubts_floats, takes_empty) =
                (format.doubts_floats(place), format.takes_empty(place));
            let is_within_reach = name.split('.').count() <= DEEPEST;
            is_within_reach.then(|| Field {
                name: name.into(),
                doubts_floats,
                takes_empty,
                found: 0..0,
            })
        };
        let wanted = names.enumerate().map(field).collect::<Option<_>>().ok_or(Fault::DeepJson)?;
        Ok(Self { wanted, has_backslash: true, unescaped: String::new() })
    }

    /// With one caller each, the parser's steps are inlined here.
    #[inline(never)]
    fn find(&mut self, line: &[u8]) -> Result<(), Fault> {
        let mut json = Jiter::new(line).with_allow_inf_nan();
        if json.peek()? != Peek::Object {
            return Err(Fault::BadJson("it does not start with {".into()));
        }
        self.wanted.iter_mut().for_each(|field| field.found = 0..0);
        let all = (1 << self.wanted.len()) - 1;
        search(&mut json, &mut self.wanted, all, 0)?;
        Ok(json.finish()?)
    }
}

impl Records for Fields {
    const HAS_ESCAPES: bool = true;

    #[inline(always)]
    fn take(&mut self, _: u64, line: &[u8]) -> Result<Ended, Fault> {
        if line.trim_ascii_start().is_empty() {
            return Ok(Ended::Nothing);
        }
        self.find(line).or_else(|_| self.find(&without_lone_surrogates(line)))?;
        Ok(Ended::Record)
    }

    /// Python writes a missing number as `NaN`.
    #[inline(always)]
    fn cell<'a>(&'a mut self, line: &'a [u8], place: usize) -> Result<Option<&'a [u8]>, Fault> {
        let field = &self.wanted[place];
        Ok(match &line[field.found.clone()] {
            b"\"\"" if !field.takes_empty => None,
            [b'"', text @ .., b'"']
                if !self.has_backslash || memchr::memchr(b'\\', text).is_none() =>
            {
                Some(text)
            }
            escaped @ [b'"', ..] => {
                Jiter::new(escaped)
                    .next_str()
                    .map_err(|_| Fault::HalfPair)?
                    .clone_into(&mut self.unescaped);
                Some(self.unescaped.as_bytes())
            }
            [b'{' | b'[', ..] => return Err(Fault::CompoundField),
            b"" | b"null" | b"NaN" => None,
            number if field.doubts_floats && is_whole_float(number) => {
                return Err(Fault::WholeFloat);
            }
            other => Some(other),
        })
    }
}
