//! Keys in memory. A key of any type is held as bytes.

use anyhow::{Context, Result, bail, ensure};
use bloomlab::{KeyHasher, KeyType};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::text;

/// Appends an integer key: eight bytes, and a ninth if it is negative.
pub fn push_integer(value: i128, out: &mut Vec<u8>) {
    out.extend(&value.to_le_bytes()[..8 + usize::from(value < 0)]);
}

/// The value of an integer key.
#[inline]
pub fn integer(key: &[u8]) -> i128 {
    let low = key.first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
    i128::from(low) - (i128::from(key.len() > 8) << 64)
}

/// The hash that the library gives the same key.
#[inline]
pub fn hash_key(key_type: KeyType, hasher: &KeyHasher, key: &[u8]) -> u64 {
    match key_type {
        KeyType::Int => hasher.hash_integer(integer(key)),
        _ => hasher.hash_bytes(key),
    }
}

/// The key that a line or cell spells. It is `written` itself, or is put in `scratch`.
#[inline]
pub fn parse<'a>(
    key_type: KeyType,
    written: &'a [u8],
    scratch: &'a mut Vec<u8>,
) -> Result<&'a [u8]> {
    if key_type == KeyType::Bytes {
        return Ok(written);
    }
    // Nearly every line is plain ASCII, which this one pass settles.
    if !written.iter().fold(true, |plain, &byte| plain & (byte.wrapping_sub(1) < 0x7f)) {
        check_text(written)?;
    }
    scratch.clear();
    match key_type {
        KeyType::Text | KeyType::Bytes => return Ok(written),
        KeyType::Int => {
            let value = str::from_utf8(written)?.parse().ok();
            let value = value.filter(|value| (i64::MIN.into()..=u64::MAX.into()).contains(value));
            let fault = || {
                format!(
                    "{} is not a 64-bit integer; fix it, or use --key-type text",
                    text::quoted(written)
                )
            };
            push_integer(value.with_context(fault)?, scratch);
        }
        KeyType::Hex => {
            let digits = written.strip_prefix(b"0x").unwrap_or(written);
            scratch.resize(digits.len() / 2, 0);
            if digits.is_empty() || hex::decode_to_slice(digits, scratch).is_err() {
                bail!(
                    "{} is not pairs of hexadecimal digits; fix it, or use --key-type text",
                    text::quoted(written)
                );
            }
        }
    }
    Ok(scratch)
}

fn check_text(written: &[u8]) -> Result<()> {
    ensure!(
        !written.contains(&0),
        "it holds a NUL byte, so the file is binary or UTF-16; give --encoding utf-16le for UTF-16, \
         or --key-type bytes for binary keys"
    );
    ensure!(
        str::from_utf8(written).is_ok(),
        "{} is not UTF-8; name the encoding, as in --encoding windows-1252, or use --key-type bytes",
        text::quoted(written)
    );
    Ok(())
}

/// Keys in order, end to end in one allocation.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyList {
    pub key_type: KeyType,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl KeyList {
    pub fn new(key_type: KeyType) -> Self {
        Self { key_type, bytes: Vec::new(), ends: Vec::new() }
    }

    pub fn push(&mut self, key: &[u8]) {
        self.bytes.extend_from_slice(key);
        self.ends.push(self.bytes.len());
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn hashes(&self, hasher: &KeyHasher) -> impl Iterator<Item = u64> {
        self.iter().map(|key| hash_key(self.key_type, hasher, key))
    }

    /// The least memory that holds these keys: integers need no lengths.
    pub fn stored_bytes(&self) -> u64 {
        let lengths = if self.key_type == KeyType::Int { 0 } else { 8 * self.len() };
        (self.bytes.len() + lengths) as u64
    }
}

/// Distinct keys, in the order first seen.
pub struct KeySet {
    pub keys: KeyList,
    index: HashTable<u32>,
    hasher: KeyHasher,
}

impl KeySet {
    /// The most keys that a set takes.
    pub const LIMIT: u64 = u32::MAX as u64;

    pub fn new(key_type: KeyType) -> Self {
        Self { keys: KeyList::new(key_type), index: HashTable::new(), hasher: KeyHasher::xxh3(0) }
    }

    /// A file's distinct keys, and the place among them of each key as it came.
    pub fn read(file: &super::KeyFile, say: &dyn Fn(&str)) -> Result<(Self, Vec<u32>)> {
        let (mut set, mut stream) = (Self::new(file.format.key_type), Vec::new());
        let tally = file.read(&mut |key: &[u8]| set.insert(key).map(|place| stream.push(place)))?;
        file.ensure_keys(&tally)?;
        say(&file.describe(&tally, Some(set.keys.len() as u64)));
        Ok((set, stream))
    }

    pub fn contains(&self, key: &[u8]) -> bool {
        self.index
            .find(self.hasher.hash(key), |&place| self.keys.get(place as usize) == key)
            .is_some()
    }

    /// Adds a key if it is new, and returns its place.
    pub fn insert(&mut self, key: &[u8]) -> Result<u32> {
        let (keys, hasher) = (&self.keys, &self.hasher);
        let at = |&place: &u32| keys.get(place as usize);
        match self.index.entry(
            hasher.hash(key),
            |place| at(place) == key,
            |place| hasher.hash(at(place)),
        ) {
            Entry::Occupied(known) => Ok(*known.get()),
            Entry::Vacant(vacant) => {
                let place =
                    u32::try_from(keys.len()).context("there are over 2^32 distinct keys")?;
                vacant.insert(place);
                if keys.bytes.capacity() - keys.bytes.len() < key.len() {
                    crate::machine::ensure_memory(keys.stored_bytes(), "holding more keys")?;
                }
                self.keys.push(key);
                Ok(place)
            }
        }
    }
}
