//! Keys whose type is known only at run time.

use std::ops::Range;

use super::key::hash_fields;
use super::spelling::integer;
use super::{KeyType, Misspelling};
use crate::KeyHasher;

/// Each field of a tuple is held after its length, so that no two run together.
const FIELD_LENGTH: usize = size_of::<u64>();

/// An integer key is held as eight little-endian bytes, and a ninth if it is negative.
#[inline]
fn push_integer(value: i128, out: &mut Vec<u8>) {
    out.extend_from_slice(&(value as u64).to_le_bytes());
    if value < 0 {
        out.push(u8::MAX);
    }
}

/// Keys of one type, in order, in one allocation.
#[derive(Clone, Debug)]
pub struct KeyList {
    key_type: KeyType,
    bytes: Vec<u8>,
    spans: Vec<Range<usize>>,
    weights: Vec<u64>,
    /// The hashes of the first keys, if they were worked out ahead.
    hashed: (KeyHasher, Vec<u64>),
}

impl KeyList {
    /// An empty list.
    pub fn new(key_type: KeyType) -> Self {
        Self {
            key_type,
            bytes: Vec::new(),
            spans: Vec::new(),
            weights: Vec::new(),
            hashed: Default::default(),
        }
    }

    /// The type of its keys.
    pub fn key_type(&self) -> KeyType {
        self.key_type
    }

    /// Appends the key that a line or cell spells. On error nothing changes.
    #[inline(always)]
    pub fn push_written(&mut self, written: &[u8]) -> Result<(), Misspelling> {
        if self.key_type == KeyType::Int {
            return integer(written).map(|value| self.push_integer(value));
        }
        let start = self.bytes.len();
        self.key_type.parse_into(written, &mut self.bytes)?;
        self.spans.push(start..self.bytes.len());
        Ok(())
    }

    /// Appends a key field by field. `append` gets each one's place and type, and adds the field in the
    /// form that [`get`](Self::get) gives. On error nothing changes.
    #[inline(always)]
    pub fn push_fields<E>(
        &mut self,
        mut append: impl FnMut(usize, KeyType, &mut Vec<u8>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (start, bytes) = (self.bytes.len(), &mut self.bytes);
        let appended = match self.key_type {
            KeyType::Tuple(types) => types.iter().enumerate().try_for_each(|(place, key_type)| {
                let field = bytes.len() + FIELD_LENGTH;
                bytes.resize(field, 0);
                append(place, key_type, bytes)?;
                let length = (bytes.len() - field) as u64;
                bytes[field - FIELD_LENGTH..field].copy_from_slice(&length.to_le_bytes());
                Ok(())
            }),
            key_type => append(0, key_type, bytes),
        };
        match appended {
            Ok(()) => self.spans.push(start..bytes.len()),
            Err(_) => bytes.truncate(start),
        }
        appended
    }

    /// The fields of a tuple that [`get`](Self::get) gave.
    pub fn fields_of(mut tuple: &[u8]) -> impl Iterator<Item = &[u8]> {
        std::iter::from_fn(move || {
            let (length, rest) = tuple.split_first_chunk()?;
            tuple = rest;
            tuple.split_off(..u64::from_le_bytes(*length) as usize)
        })
    }

    /// Appends a key in the form that [`get`](Self::get) gives.
    #[inline]
    pub fn push(&mut self, key: &[u8]) {
        self.spans.push(self.bytes.len()..self.bytes.len() + key.len());
        self.bytes.extend_from_slice(key);
    }

    /// Appends an integer key, which must be an `i64` or a `u64`.
    #[inline]
    pub fn push_integer(&mut self, value: i128) {
        let start = self.bytes.len();
        push_integer(value, &mut self.bytes);
        self.spans.push(start..self.bytes.len());
    }

    /// Empties it, and lends its allocation to a reader, who fills it with text and says where in that
    /// the keys lie. They need then not be copied. The bytes are left as they were.
    pub fn refill(&mut self) -> (&mut Vec<u8>, &mut Vec<Range<usize>>) {
        self.spans.clear();
        self.weights.clear();
        self.hashed.1.clear();
        (&mut self.bytes, &mut self.spans)
    }

    /// The bytes in which the keys lie.
    pub fn backing(&self) -> &[u8] {
        &self.bytes
    }

    /// How many copies of each key there are, or nothing if there is one of each.
    pub fn weights(&self) -> &[u64] {
        &self.weights
    }

    /// Gives each key a number of copies.
    ///
    /// # Panics
    /// Unless there is one for each key, or none at all.
    pub fn set_weights(&mut self, weights: &[u64]) {
        assert!(weights.is_empty() || weights.len() == self.len(), "one weight for each key");
        weights.clone_into(&mut self.weights);
    }

    /// Hashes the keys now, for a later [`feed`](Self::feed) that another thread may be waiting on.
    pub fn hash_ahead(&mut self, hasher: KeyHasher) {
        let mut hashes = std::mem::take(&mut self.hashed.1);
        hashes.resize(self.len(), 0);
        self.feed(hasher)(0, &mut hashes);
        self.hashed = (hasher, hashes);
    }

    /// The held form of a key of any type that [is ordered](KeyType::is_ordered). A far time takes 16 bytes.
    #[inline]
    pub fn ordered_key(value: i128, key: &mut Vec<u8>) {
        match (i64::MIN.into()..=u64::MAX.into()).contains(&value) {
            true => push_integer(value, key),
            false => key.extend(value.to_le_bytes()),
        }
    }

    /// The integer that such a key holds.
    #[inline]
    pub fn ordinal_of(key: &[u8]) -> i128 {
        key.try_into().map_or_else(|_| Self::integer_of(key), i128::from_le_bytes)
    }

    /// The value of an integer key.
    #[inline]
    pub fn integer_of(key: &[u8]) -> i128 {
        let low = key.first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        i128::from(low) - (i128::from(key.len() > 8) << 64)
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.refill().0.clear();
    }

    /// Keeps only so many of the first keys.
    pub fn truncate(&mut self, len: usize) {
        self.spans.truncate(len);
        self.weights.truncate(len);
        self.hashed.1.truncate(len);
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// One key: the bytes that are hashed, or the held form of an integer or a tuple.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.spans[index].clone()]
    }

    /// Every key in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.spans.iter().map(|span| &self.bytes[span.clone()])
    }

    /// The hash of a key of this list's type, which is the one that its value has in a program.
    #[inline(always)]
    pub fn hash(&self, hasher: &KeyHasher, key: &[u8]) -> u64 {
        Self::hash_held(self.key_type, hasher, key)
    }

    /// [`hash`](Self::hash), for a key of any type.
    #[inline(always)]
    pub fn hash_held(key_type: KeyType, hasher: &KeyHasher, key: &[u8]) -> u64 {
        let single = |key_type, key| match key_type {
            KeyType::Int => hasher.hash_integer(Self::integer_of(key)),
            _ => hasher.hash_bytes(key),
        };
        let KeyType::Tuple(types) = key_type else { return single(key_type, key) };
        let fields = types.iter().zip(Self::fields_of(key));
        hash_fields(fields.map(|(key_type, field)| single(key_type, field)), hasher)
    }

    /// Every key's hash.
    pub fn hashes(&self, hasher: &KeyHasher) -> impl Iterator<Item = u64> {
        self.iter().map(|key| self.hash(hasher, key))
    }

    /// The keys as a [`Feed`](crate::batch::Feed).
    pub fn feed(&self, hasher: KeyHasher) -> impl Fn(usize, &mut [u64]) {
        move |start, hashes| {
            let wanted = start..start + hashes.len();
            if let Some(ready) = self.hashed.1.get(wanted).filter(|_| self.hashed.0 == hasher) {
                return hashes.copy_from_slice(ready);
            }
            let (spans, key) =
                (&self.spans[start..], |span: &Range<usize>| &self.bytes[span.clone()]);
            match self.key_type {
                KeyType::Int => (hashes.iter_mut().zip(spans)).for_each(|(hash, span)| {
                    *hash = hasher.hash_integer(Self::integer_of(key(span)))
                }),
                KeyType::Tuple(_) => (hashes.iter_mut().zip(spans))
                    .for_each(|(hash, span)| *hash = self.hash(&hasher, key(span))),
                _ => hasher.hash_strings(spans, key, hashes),
            }
        }
    }

    /// The least memory that holds these keys: integers need no lengths.
    pub fn stored_bytes(&self) -> u64 {
        let lengths = if self.key_type == KeyType::Int { 0 } else { 8 * self.len() };
        (self.bytes.len() + lengths) as u64
    }
}

impl PartialEq for KeyList {
    fn eq(&self, other: &Self) -> bool {
        (self.key_type, &self.weights) == (other.key_type, &other.weights)
            && self.iter().eq(other.iter())
    }
}
