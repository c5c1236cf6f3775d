//! A saved filter, asked about JavaScript's keys.

use std::cell::RefCell;
use std::time::Duration;

use bloomlab::format::Envelope;
use bloomlab::{Key, KeyList, KeyType, ReadOnly, Result, Value};
use bloomlab_core::batch::Feed;
use wasm_bindgen::prelude::*;

use crate::fields::Fields;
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
    #[inline(never)]
    fn key_type_for(&self, fields: &[Value]) -> Result<KeyType> {
        Value::read_as(fields, Some(self.0.label.key_type))
    }

    /// A key that is of the filter's own type, and is hashed as it stands, needs no more than this.
    #[inline(always)]
    fn has_plain(&self, key: impl Key, value: Value) -> Result<bool> {
        match value.key_type() == self.0.label.key_type {
            true => Ok(self.0.contains_hash(self.0.label.hasher.hash(key))),
            false => self.has(&[value]),
        }
    }

    #[inline(never)]
    fn has(&self, fields: &[Value]) -> Result<bool> {
        if fields.iter().any(|it| it.is_null()) {
            return Ok(false);
        }
        let hash = Value::hash_key(fields, self.key_type_for(fields)?, &self.0.label.hasher)?;
        Ok(hash.is_some_and(|hash| self.0.contains_hash(hash)))
    }

    fn has_fed(&self, count: usize, feed: Feed) -> Vec<u8> {
        let mut answers = vec![false; count];
        self.0.contains_fed(feed, &mut answers);
        bytemuck::cast_slice(&answers).to_vec()
    }

    /// `value` says what the keys are. Most are hashed as they stand.
    fn has_each<Q: Key + Copy>(
        &self,
        keys: &[Q],
        value: impl Fn(Q) -> Value<'static>,
    ) -> Result<Vec<u8>> {
        let Some(&first) = keys.first() else { return Ok(Vec::new()) };
        match self.key_type_for(&[value(first)])? {
            KeyType::Int => Ok(self.has_fed(keys.len(), &self.0.label.hasher.feed(keys))),
            key_type => self.has_values(key_type, &mut keys.iter().map(|&key| value(key))),
        }
    }

    /// None of the values may be null.
    fn has_values(
        &self,
        key_type: KeyType,
        values: &mut dyn Iterator<Item = Value>,
    ) -> Result<Vec<u8>> {
        let mut keys = KeyList::new(key_type);
        for value in values {
            Value::push_key(&[value], &mut keys)?;
        }
        Ok(self.has_fed(keys.len(), &keys.feed(self.0.label.hasher)))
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
        self.0.label.key_type.to_string()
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
        Ok(ROOM.with_borrow(|room| self.has_plain(&room[..length], Value::Text(&room[..length])))?)
    }

    pub fn has_signed(&self, key: i64) -> Result<bool, JsError> {
        Ok(self.has_plain(key, Value::Integer(key.into()))?)
    }

    pub fn has_unsigned(&self, key: u64) -> Result<bool, JsError> {
        Ok(self.has_plain(key, Value::Integer(key.into()))?)
    }

    pub fn has_number(&self, key: f64) -> Result<bool, JsError> {
        let value = Value::double(key);
        Ok(value
            .integer()
            .map_or_else(|_| self.has(&[value]), |whole| self.has_plain(whole as i64, value))?)
    }

    pub fn has_bytes(&self, key: &[u8]) -> Result<bool, JsError> {
        Ok(self.has(&[Value::Bytes(key)])?)
    }

    /// Asks about any other key, such as a tuple.
    pub fn has_fields(&self, fields: &Fields) -> Result<bool, JsError> {
        Ok(self.has(&fields.values())?)
    }

    pub fn has_strings(
        &self,
        bytes: &[u8],
        lengths: &[u32],
        is_text: bool,
    ) -> Result<Vec<u8>, JsError> {
        let (keys, value) =
            (split(bytes, lengths, is_text), if is_text { Value::Text } else { Value::Bytes });
        Ok(match self.key_type_for(&[value(b"")])? {
            key_type if key_type.is_verbatim() => {
                self.has_fed(keys.len(), &self.0.label.hasher.feed(&keys))
            }
            key_type => self.has_values(key_type, &mut keys.iter().map(|key| value(key)))?,
        })
    }

    pub fn has_each_signed(&self, keys: &[i64]) -> Result<Vec<u8>, JsError> {
        Ok(self.has_each(keys, |key| Value::Integer(key.into()))?)
    }

    pub fn has_each_unsigned(&self, keys: &[u64]) -> Result<Vec<u8>, JsError> {
        Ok(self.has_each(keys, |key| Value::Integer(key.into()))?)
    }

    /// It fails on any number that is not whole, which must then be asked by itself.
    pub fn has_numbers(&self, keys: &[f64]) -> Result<Vec<u8>, JsError> {
        let mut integers = vec![0; keys.len()];
        for (integer, &key) in integers.iter_mut().zip(keys) {
            *integer = Value::double(key).integer().map_err(bloomlab::Error::from)? as i64;
        }
        self.has_each_signed(&integers)
    }
}
