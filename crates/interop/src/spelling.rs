//! The type of the keys, which no other system's file records. Under the wrong one it denies them.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use bloomlab_core::{Error, KeyList, KeyType, Result};

use crate::Foreign;
use crate::systems::System;

/// Past this many keys, the type that was given is taken to be right.
const MOST_EXAMINED: u64 = 100_000;
/// Chance alone passes for evidence about once in e to this power.
const CONVINCING: f64 = 16.0;

impl System {
    /// Whether this text looks like a value that the system would hash in another way, so that the
    /// type of the keys has to be stated.
    pub fn may_not_be_text(self, written: &[u8]) -> bool {
        let reads_as = |key_type: KeyType| key_type.parse_into(written, &mut Vec::new()).is_ok();
        let text = String::from_utf8_lossy(written);
        let is_date = || {
            text.get(..10)
                .is_some_and(|day| day.replace(|it: char| it.is_ascii_digit(), "0") == "0000-00-00")
        };
        match self {
            _ if self.is_redis() => false,
            _ if text.parse::<f64>().is_ok_and(f64::is_finite) => true,
            Self::Bip158 => reads_as(KeyType::Hex),
            Self::Parquet | Self::ParquetBitset => reads_as(KeyType::Uuid) || is_date(),
            _ => false,
        }
    }

    /// The keys as the bytes that it hashes.
    pub fn spelled(self, keys: &KeyList) -> Result<Cow<'_, KeyList>> {
        let mut spelled = KeyList::new(KeyType::Bytes);
        match keys.key_type() {
            KeyType::Int if self.is_redis() => {
                let mut digits = itoa::Buffer::new();
                keys.iter().for_each(|key| {
                    spelled.push(digits.format(KeyList::integer_of(key)).as_bytes())
                });
            }
            KeyType::Int => keys.iter().for_each(|key| spelled.push(&key[..8])),
            KeyType::Text | KeyType::Bytes | KeyType::Hex | KeyType::Uuid => {
                return Ok(Cow::Borrowed(keys));
            }
            other => {
                return Err(Error::Invalid(format!(
                    "{} has no {other} keys; make each key one string or integer first",
                    self.name()
                )));
            }
        }
        Ok(Cow::Owned(spelled))
    }
}

/// A way to hash a key: its description, its length, and the type that gives it or can spell it out.
type Encoding = (&'static str, usize, KeyType);

/// Each way in which a system might have hashed the value that was written like this.
fn encodings(written: &str, mut visit: impl FnMut(&'static str, KeyType, &[u8])) {
    visit("text", KeyType::Text, written.as_bytes());
    let mut uuid = Vec::new();
    if KeyType::Uuid.parse_into(written.as_bytes(), &mut uuid).is_ok() {
        visit("UUIDs", KeyType::Uuid, &uuid);
    }
    let Ok(value) = written.parse::<f64>() else { return };
    visit("doubles, in 8 little-endian bytes", KeyType::Hex, &value.to_le_bytes());
    visit("floats, in 4 little-endian bytes", KeyType::Hex, &(value as f32).to_le_bytes());
    let Ok(digits) = written.replace('.', "").parse::<i128>() else { return };
    let (little, big) = (digits.to_le_bytes(), digits.to_be_bytes());
    if written.contains('.') {
        visit("decimals without their point, in 4 little-endian bytes", KeyType::Hex, &little[..4]);
        visit("decimals without their point, in 8 little-endian bytes", KeyType::Hex, &little[..8]);
    } else {
        visit("32-bit integers, in 4 little-endian bytes", KeyType::Hex, &little[..4]);
        visit("64-bit integers", KeyType::Int, &little[..8]);
    }
    for start in 0..big.len() {
        visit(
            "decimals without their point, big-endian and as wide as their column",
            KeyType::Hex,
            &big[start..],
        );
    }
}

/// Watches a run of queries for keys that are absent as given, but present in another encoding.
#[derive(Default)]
pub struct Evidence {
    examined: u64,
    /// The distinct keys that passed in each encoding. A repeated key is no more evidence than one.
    passed: BTreeMap<Encoding, HashSet<Vec<u8>>>,
    chance: Option<f64>,
}

impl Evidence {
    /// Takes more answers, and fails once they prove that.
    pub fn weigh(&mut self, filter: &dyn Foreign, keys: &KeyList, answers: &[bool]) -> Result<()> {
        let absent = keys.iter().zip(answers).filter(|&(_, &present)| !present);
        for (key, _) in absent.take((MOST_EXAMINED - self.examined) as usize) {
            self.examined += 1;
            let written = match keys.key_type() {
                KeyType::Int => KeyList::integer_of(key).to_string(),
                KeyType::Hex => key.iter().map(|byte| format!("{byte:02x}")).collect(),
                KeyType::Uuid => uuid::Uuid::from_slice(key).unwrap_or_default().to_string(),
                _ => String::from_utf8_lossy(key).into_owned(),
            };
            encodings(&written, |name, key_type, bytes| {
                if filter.contains(bytes) {
                    let length = if key_type == KeyType::Text { 0 } else { bytes.len() };
                    self.passed.entry((name, length, key_type)).or_default().insert(bytes.into());
                }
            });
        }
        let Some((&(encoding, _, key_type), passed)) =
            self.passed.iter().max_by_key(|it| it.1.len())
        else {
            return Ok(());
        };
        // A small filter errs more often than its contents imply.
        let chance = *self.chance.get_or_insert_with(|| 1.5 * filter.implied_fpr() + 1e-3);
        let (found, expected) = (passed.len() as f64, chance * self.examined as f64);
        if found > expected && found * (found / expected).ln() - (found - expected) > CONVINCING {
            return Err(Error::WrongEncoding { encoding, key_type });
        }
        Ok(())
    }
}
