//! A saved filter, asked about JavaScript's keys.

use std::cell::RefCell;
use std::time::Duration;

use bloomlab::format::Envelope;
use bloomlab::{Key, KeyList, KeyType, ReadOnly, Result};
use bloomlab_core::batch::Feed;
use wasm_bindgen::prelude::*;

use crate::source::Source;

thread_local! {
    /// JavaScript encodes a lone key straight into this, which saves an allocation and a copy.
    static ROOM: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Makes that room so long, and says where it is.
#[wasm_bindgen]
pub fn room_for_text(bytes: usize) -> *mut u8 {
    ROOM.with_borrow_mut(|room| {
        room.resize(bytes, 0);
        room.as_mut_ptr()
    })
}

#[wasm_bindgen]
pub fn module_memory() -> JsValue {
    wasm_bindgen::memory()
}

#[wasm_bindgen]
pub struct Loaded(ReadOnly);

/// The keys in a run of bytes. The lengths of text are in UTF-16's units, as JavaScript's are.
fn split<'a>(mut bytes: &'a [u8], lengths: &[u32], is_text: bool) -> Vec<&'a [u8]> {
    let is_bytewise = !is_text || lengths.iter().sum::<u32>() as usize == bytes.len();
    let take = |&length: &u32| {
        let (mut end, mut units) = if is_bytewise { (length as usize, length) } else { (0, 0) };
        while units < length {
            let width = bytes[end].leading_ones().max(1);
            (end, units) = (end + width as usize, units + 1 + width / 4);
        }
        bytes.split_off(..end).unwrap_or_default()
    };
    lengths.iter().map(take).collect()
}

impl Loaded {
    fn has(&self, given: KeyType, key: impl Key) -> Result<bool> {
        self.0.label.key_type.must_parse(given)?;
        Ok(self.0.contains_hash(self.0.label.hasher.hash(key)))
    }

    fn has_fed(&self, count: usize, feed: Feed) -> Vec<u8> {
        let mut answers = vec![false; count];
        self.0.contains_fed(feed, &mut answers);
        bytemuck::cast_slice(&answers).to_vec()
    }

    fn has_each(&self, given: KeyType, keys: &[impl Key]) -> Result<Vec<u8>> {
        self.0.label.key_type.must_parse(given)?;
        Ok(self.has_fed(keys.len(), &self.0.label.hasher.feed(keys)))
    }

    fn has_written(&self, written: &[&[u8]]) -> Result<Vec<u8>> {
        let mut keys = KeyList::new(self.0.label.key_type);
        written.iter().try_for_each(|key| keys.push_written(key))?;
        Ok(self.has_fed(keys.len(), &keys.feed(self.0.label.hasher)))
    }

    fn parses_text(&self) -> Result<bool> {
        self.0.label.key_type.must_parse(KeyType::Text)
    }
}

#[wasm_bindgen]
impl Loaded {
    #[wasm_bindgen(constructor)]
    pub fn new(source: Source, length: f64) -> Result<Self, JsError> {
        let envelope = Envelope::read(source, Some(length as u64))?;
        Ok(Self(ReadOnly::decode(envelope)?))
    }

    pub fn variant(&self) -> String {
        self.0.design.variant().into()
    }

    pub fn design(&self) -> String {
        self.0.design.to_string()
    }

    pub fn key_type(&self) -> String {
        self.0.label.key_type.name().into()
    }

    pub fn capacity(&self) -> Option<f64> {
        self.0.label.promise.map(|it| it.capacity as f64)
    }

    pub fn fpr(&self) -> Option<f64> {
        self.0.label.promise.map(|it| it.fpr)
    }

    pub fn has_clock(&self) -> bool {
        self.0.span().is_some()
    }

    pub fn advance(&mut self, milliseconds: f64) {
        self.0.advance(Duration::from_millis(milliseconds as u64));
    }

    /// Asks about the text at the start of the room.
    pub fn has_text(&self, length: usize) -> Result<bool, JsError> {
        Ok(ROOM.with_borrow(|room| match self.parses_text()? {
            true => Ok(self.has_written(&[&room[..length]])? == [1]),
            false => self.has(KeyType::Text, &room[..length]),
        })?)
    }

    pub fn has_bytes(&self, key: &[u8]) -> Result<bool, JsError> {
        Ok(self.has(KeyType::Bytes, key)?)
    }

    pub fn has_signed(&self, key: i64) -> Result<bool, JsError> {
        Ok(self.has(KeyType::Int, key)?)
    }

    pub fn has_unsigned(&self, key: u64) -> Result<bool, JsError> {
        Ok(self.has(KeyType::Int, key)?)
    }

    pub fn has_number(&self, key: f64) -> Result<bool, JsError> {
        Ok(self.has(KeyType::Int, whole(key)?)?)
    }

    pub fn has_strings(
        &self,
        bytes: &[u8],
        lengths: &[u32],
        is_text: bool,
    ) -> Result<Vec<u8>, JsError> {
        let keys = split(bytes, lengths, is_text);
        Ok(match is_text {
            true if self.parses_text()? => self.has_written(&keys)?,
            true => self.has_each(KeyType::Text, &keys)?,
            false => self.has_each(KeyType::Bytes, &keys)?,
        })
    }

    pub fn has_each_signed(&self, keys: &[i64]) -> Result<Vec<u8>, JsError> {
        Ok(self.has_each(KeyType::Int, keys)?)
    }

    pub fn has_each_unsigned(&self, keys: &[u64]) -> Result<Vec<u8>, JsError> {
        Ok(self.has_each(KeyType::Int, keys)?)
    }

    pub fn has_numbers(&self, keys: &[f64]) -> Result<Vec<u8>, JsError> {
        let mut integers = vec![0; keys.len()];
        for (integer, &key) in integers.iter_mut().zip(keys) {
            *integer = whole(key)?;
        }
        self.has_each_signed(&integers)
    }
}

#[inline]
fn whole(number: f64) -> Result<i64> {
    Ok(KeyType::integer_of_float(number, f64::MANTISSA_DIGITS)?)
}
