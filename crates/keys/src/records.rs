//! From lines of text to records and their keys, whichever way the lines make records.

use std::ops::Range;

use bloomlab::{KeyList, KeyType, text};

use crate::batch::{Batch, Row};
use crate::chunks::{LONGEST_LINE, each_line};
use crate::{Fault, KeyFormat, LineKeys};

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The longest row with a line break in it. A longer one is more likely a stray quote's doing.
pub const LONGEST_BROKEN_ROW: usize = 1 << 20;

/// A fault, with the number of its line and the start of that.
pub struct Stop {
    pub fault: Fault,
    pub line: u64,
    pub excerpt: Option<String>,
}

/// What a line brings to an end.
#[derive(Clone, Copy, PartialEq)]
pub enum Ended {
    Nothing,
    Header,
    Record,
}

/// One way in which lines make records.
pub trait Records {
    /// Whether a record has cells, which may make a tuple or give a weight.
    const HAS_CELLS: bool = true;
    /// Whether it can spell a NUL. Anywhere else, one shows that the file is not text.
    const HAS_ESCAPES: bool = false;

    /// Takes the next line. `row` runs from the start of its record to the end of that line's text.
    fn take(&mut self, number: u64, row: &[u8]) -> Result<Ended, Fault>;

    /// A cell of the record that has just ended, or `None` if it is null. The places are those of the
    /// key's fields, and then that of any weight.
    fn cell<'a>(&'a mut self, row: &'a [u8], place: usize) -> Result<Option<&'a [u8]>, Fault>;

    /// Moves on to that record's next key, if it has another.
    #[inline(always)]
    fn next_key(&mut self) -> bool {
        false
    }

    fn is_between_rows(&self) -> bool {
        true
    }
}

pub fn weight_of(written: &[u8]) -> Result<u64, Fault> {
    let mut key = Vec::with_capacity(9);
    let value =
        KeyType::Int.parse_into(written.trim_ascii(), &mut key).map(|()| KeyList::integer_of(&key));
    value.ok().and_then(|value| value.try_into().ok()).ok_or(Fault::BadWeight)
}

#[inline(always)]
pub fn is_spaced(key: &[u8]) -> bool {
    key.first()
        .zip(key.last())
        .is_some_and(|(first, last)| first.is_ascii_whitespace() | last.is_ascii_whitespace())
}

/// Where a part lies in a whole, if it is there.
#[inline(always)]
pub fn span_in(whole: &[u8], part: &[u8]) -> Option<Range<usize>> {
    let start = part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr());
    (start <= whole.len() && part.len() <= whole.len() - start).then(|| start..start + part.len())
}

/// Where a piece's keys go.
struct Keys<'a> {
    text: &'a [u8],
    /// Whether any part of the text is a key of text.
    is_plain: bool,
    refuses_nul: bool,
    key_type: KeyType,
    parsed: &'a mut KeyList,
    spans: &'a mut Vec<Range<usize>>,
    /// The keys that are not in the text as they stand. They will follow it.
    rewritten: &'a mut Vec<u8>,
    spaced: u64,
}

impl Keys<'_> {
    #[inline(always)]
    fn push(&mut self, key: &[u8]) -> Result<(), Fault> {
        if !self.key_type.is_verbatim() {
            self.parsed.push_written(key).map_err(Fault::Misspelt)?;
        }
        let span = span_in(self.text, key);
        if matches!(self.key_type, KeyType::Text | KeyType::Caseless) {
            if !self.is_plain && (self.refuses_nul || span.is_some()) {
                KeyType::check_text(key).map_err(Fault::Misspelt)?;
            }
            self.spaced += u64::from(is_spaced(key));
        }
        let span = span.unwrap_or_else(|| {
            let start = self.text.len() + self.rewritten.len();
            self.rewritten.extend_from_slice(key);
            start..start + key.len()
        });
        self.spans.push(span);
        Ok(())
    }

    /// Returns `false` if any field is null.
    #[inline(never)]
    fn push_tuple(&mut self, grammar: &mut impl Records, row: &[u8]) -> Result<bool, Fault> {
        let Self { text, is_plain, refuses_nul, parsed, spans, rewritten, spaced, .. } = self;
        let start = rewritten.len();
        // An error of `None` is a null.
        let pushed = parsed.push_fields(|place, key_type, key| -> Result<(), Option<Fault>> {
            let cell = grammar.cell(row, place)?.ok_or(None)?;
            rewritten.extend((place > 0).then_some(b'\t'));
            rewritten.extend_from_slice(cell);
            *spaced += u64::from(is_spaced(cell));
            let is_sound = *is_plain || !*refuses_nul && span_in(text, cell).is_none();
            let read_as =
                if key_type == KeyType::Text && is_sound { KeyType::Bytes } else { key_type };
            read_as.parse_into(cell, key).map_err(|why| Some(Fault::Misspelt(why)))
        });
        if pushed.is_ok() {
            spans.push(text.len() + start..text.len() + rewritten.len());
        }
        pushed.map_or_else(|fault| fault.map_or(Ok(false), Err), |()| Ok(true))
    }
}

/// Finds the records in a batch's text, up to any fault. Returns where a row that has not ended starts.
pub fn read<R: Records>(
    format: &KeyFormat,
    batch: &mut Batch,
    rewritten: &mut Vec<u8>,
    grammar: &mut R,
) -> Result<Option<usize>, Stop> {
    let Batch { written, parsed, weights, rows, keyless, tally, earlier_lines, header, .. } = batch;
    let ((bytes, spans), key_type) = (written.refill(), format.key_type);
    let (text, comment) = (&bytes[..], format.comment.as_deref().unwrap_or("").as_bytes());
    let is_plain = format.lines == LineKeys::Exact || KeyType::is_plain(text);
    // Files joined end to end keep each one's mark.
    let drops_marks = !is_plain
        && (key_type != KeyType::Bytes
            || format.column.is_some()
            || format.lines == LineKeys::Every);
    let weight_place =
        format.weight.as_ref().filter(|_| R::HAS_CELLS).map(|_| key_type.fields().count());
    let (mut row_start, mut text_start, mut row_line, mut lines) = (0, 0, 0, 0u32);
    rewritten.clear();
    let mut keys = Keys {
        text,
        is_plain,
        refuses_nul: !R::HAS_ESCAPES,
        key_type,
        parsed,
        spans,
        rewritten,
        spaced: 0,
    };
    let outcome = each_line(
        text,
        format.only_line_feeds(),
        #[inline(always)]
        |start, stop, end| {
            lines += 1;
            let number = *earlier_lines + u64::from(lines);
            let halt = |fault| Stop {
                fault,
                line: number,
                excerpt: Some(text::quoted(&text[start..stop])),
            };
            if stop - start > LONGEST_LINE {
                return Err(halt(Fault::LongLine));
            }
            if grammar.is_between_rows() {
                let is_marked = drops_marks && text[start..stop].starts_with(BYTE_ORDER_MARK);
                (row_start, row_line) = (start, lines);
                text_start = start + if is_marked { BYTE_ORDER_MARK.len() } else { 0 };
                if !comment.is_empty()
                    && text[text_start..stop].trim_ascii_start().starts_with(comment)
                {
                    return Ok(());
                }
            }
            let (row, place) = (
                &text[text_start..stop],
                Row { start: row_start as u32, end: end as u32, line: lines },
            );
            match grammar.take(number, row).map_err(halt)? {
                Ended::Nothing => {}
                Ended::Header => *header = Some(place),
                Ended::Record => loop {
                    let weight = weight_place
                        .map(|place| weight_of(grammar.cell(row, place)?.unwrap_or_default()));
                    let has_key = match R::HAS_CELLS && matches!(key_type, KeyType::Tuple(_)) {
                        true => keys.push_tuple(grammar, row).map_err(halt)?,
                        false => match grammar.cell(row, 0).map_err(halt)? {
                            Some(key) => keys.push(key).map(|()| true).map_err(halt)?,
                            None => false,
                        },
                    };
                    match (has_key, weight) {
                        (false, _) => keyless.push(rows.len()),
                        (true, Some(weight)) => weights.push(weight.map_err(halt)?),
                        (true, None) => {}
                    }
                    rows.push(place);
                    if !grammar.next_key() {
                        break;
                    }
                },
            }
            Ok(())
        },
    );
    tally.spaced_keys = keys.spaced;
    bytes.extend_from_slice(rewritten);
    // A key that came just before a fault in its own row is taken back.
    let sound = rows.len() - keyless.len();
    written.truncate(sound);
    parsed.truncate(sound);
    let is_open = !grammar.is_between_rows();
    tally.lines = (if is_open { row_line - 1 } else { lines }).into();
    outcome.map(|()| is_open.then_some(row_start))
}
