//! A saved filter, asked about JavaScript's keys.

use std::cell::RefCell;
use std::time::Duration;

use bloomlab::format::Envelope;
use bloomlab::{Clock, Key, KeyList, KeyType, Keys, Label, Result, RuntimeFilter, Value, Written};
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
extern "C" {
    /// An object that gives the time in milliseconds.
    #[wasm_bindgen(typescript_type = "{ now(): number }")]
    pub type JsClock;

    #[wasm_bindgen(method)]
    fn now(this: &JsClock) -> f64;
}

#[wasm_bindgen]
pub struct Loaded(RuntimeFilter<Written>);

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
    /// A key that is of the filter's own type, and is hashed as it stands, needs no more than this.
    #[inline(always)]
    fn has_plain(&mut self, key: impl Key, value: Value) -> Result<bool> {
        let Label { key_type, hasher, .. } = self.0.label();
        if value.key_type() != *key_type {
            return self.has(&[value]);
        }
        let hash = hasher.hash(key);
        Ok(self.0.now().contains_hash(hash))
    }

    #[inline(never)]
    fn has(&mut self, fields: &[Value]) -> Result<bool> {
        Ok(self.0.hash_of(fields)?.is_some_and(|hash| self.0.now().contains_hash(hash)))
    }

    /// Most keys are hashed as they stand. If the filter reads them as another type, it needs their `values`.
    fn has_each(&mut self, keys: Keys, values: &mut dyn Iterator<Item = Value>) -> Result<Vec<u8>> {
        let (mut values, mut answers) = (values.peekable(), vec![false; keys.len()]);
        let Some(&first) = values.peek() else { return Ok(Vec::new()) };
        let mut list = KeyList::new(Value::read_as(&[first], self.0.key_type())?);
        let stand = list.key_type().same_kind(keys.key_type());
        for value in values.take_while(|_| !stand) {
            Value::push_key(&[value], &mut list)?;
        }
        self.0.now().contains_keys(if stand { keys } else { Keys::List(&list) }, &mut answers)?;
        Ok(bytemuck::cast_slice(&answers).to_vec())
    }
}

#[wasm_bindgen]
impl Loaded {
    #[wasm_bindgen(constructor)]
    pub fn new(source: Source, length: f64, clock: JsClock) -> Result<Self, JsError> {
        let filter = RuntimeFilter::decode_to_query(Envelope::read(source, Some(length as u64))?)?;
        Ok(Self(filter.following(Clock::new(move || Duration::from_millis(clock.now() as u64)))))
    }

    pub fn variant(&self) -> String {
        self.0.variant().into()
    }

    pub fn design(&self) -> String {
        self.0.design().to_string()
    }

    pub fn key_type(&self) -> String {
        self.0.label().key_type.to_string()
    }

    pub fn capacity(&self) -> Option<f64> {
        self.0.capacity().map(|keys| keys as f64)
    }

    pub fn fpr(&self) -> Option<f64> {
        self.0.label().promise.map(|it| it.fpr)
    }

    /// Asks about the text at the start of the room.
    pub fn has_text(&mut self, length: usize) -> Result<bool, JsError> {
        Ok(ROOM.with_borrow(|room| self.has_plain(&room[..length], Value::Text(&room[..length])))?)
    }

    pub fn has_signed(&mut self, key: i64) -> Result<bool, JsError> {
        Ok(self.has_plain(key, Value::Integer(key.into()))?)
    }

    pub fn has_unsigned(&mut self, key: u64) -> Result<bool, JsError> {
        Ok(self.has_plain(key, Value::Integer(key.into()))?)
    }

    pub fn has_number(&mut self, key: f64) -> Result<bool, JsError> {
        let value = Value::double(key);
        Ok(match value.integer() {
            Ok(whole) => self.has_plain(whole as i64, value)?,
            Err(_) => self.has(&[value])?,
        })
    }

    pub fn has_bytes(&mut self, key: &[u8]) -> Result<bool, JsError> {
        Ok(self.has(&[Value::Bytes(key)])?)
    }

    /// Asks about any other key, such as a tuple.
    pub fn has_fields(&mut self, fields: &Fields) -> Result<bool, JsError> {
        Ok(self.has(&fields.values())?)
    }

    pub fn has_strings(
        &mut self,
        bytes: &[u8],
        lengths: &[u32],
        is_text: bool,
    ) -> Result<Vec<u8>, JsError> {
        let (keys, value) =
            (split(bytes, lengths, is_text), if is_text { Value::Text } else { Value::Bytes });
        Ok(self.has_each(
            Keys::Strings(KeyType::Bytes, &keys),
            &mut keys.iter().map(|key| value(key)),
        )?)
    }

    pub fn has_each_signed(&mut self, keys: &[i64]) -> Result<Vec<u8>, JsError> {
        Ok(self.has_each(
            Keys::Signed(keys),
            &mut keys.iter().map(|&key| Value::Integer(key.into())),
        )?)
    }

    pub fn has_each_unsigned(&mut self, keys: &[u64]) -> Result<Vec<u8>, JsError> {
        Ok(self.has_each(
            Keys::Unsigned(keys),
            &mut keys.iter().map(|&key| Value::Integer(key.into())),
        )?)
    }

    /// It fails on any number that is not whole, which must then be asked by itself.
    pub fn has_numbers(&mut self, keys: &[f64]) -> Result<Vec<u8>, JsError> {
        let mut integers = vec![0; keys.len()];
        for (integer, &key) in integers.iter_mut().zip(keys) {
            *integer = Value::double(key).integer().map_err(bloomlab::Error::from)? as i64;
        }
        self.has_each_signed(&integers)
    }
}
