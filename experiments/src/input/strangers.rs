//! Non-members that look like a user's own keys.
//!
//! Each is a member with a character changed to another of its class. When such neighbours run
//! short, as they do for dense or tiny keys, more characters change, and then some are added.

use anyhow::Result;
use bloomlab::KeyType;
use rand::{Rng, RngExt};

use super::{KeyList, KeySet};

/// Long keys get fewer strangers, so that these take about this many bytes at most.
const BYTE_BUDGET: u64 = 128 << 20;
/// This many failures in a row show that the present kind of change is used up.
const PATIENCE: u32 = 16;
/// Changes past this many lengthen the key.
const CHANGES_IN_PLACE: u32 = 3;

/// Up to `wanted` distinct keys, none of them a member.
pub fn derive(members: &KeySet, wanted: u64, rng: &mut impl Rng) -> Result<KeyList> {
    let keys = &members.keys;
    let wanted = wanted.min(BYTE_BUDGET * keys.len() as u64 / keys.stored_bytes());
    let (mut strangers, mut candidate) =
        (KeySet::new(keys.key_type()), KeyList::new(keys.key_type()));
    let (mut changes, mut failures) = (1, 0);
    while (strangers.keys.len() as u64) < wanted {
        let model = keys.get(rng.random_range(0..keys.len() as u64) as usize);
        candidate.clear();
        let mut fields = KeyList::fields_of(model);
        candidate.push_fields(|_, key_type, field| {
            let model =
                if key_type == keys.key_type() { model } else { fields.next().unwrap_or_default() };
            vary(model, key_type, changes, rng, field);
            Ok::<_, bloomlab::Error>(())
        })?;
        let candidate = candidate.get(0);
        let before = strangers.keys.len();
        if !members.contains(candidate) {
            strangers.insert(candidate)?;
        }
        failures = if strangers.keys.len() > before { 0 } else { failures + 1 };
        if failures == PATIENCE {
            (changes, failures) = (changes + 1, 0);
        }
    }
    Ok(strangers.keys)
}

/// Appends a key, or a field of one, that is like the model.
fn vary(model: &[u8], key_type: KeyType, changes: u32, rng: &mut impl Rng, key: &mut Vec<u8>) {
    // The empty string has no character to change.
    let model = if model.is_empty() { b"a" } else { model };
    match key_type {
        _ if key_type.is_ordered() => {
            KeyList::ordered_key(near(KeyList::integer_of(model), changes, rng), key)
        }
        KeyType::Text | KeyType::Caseless | KeyType::Decimal => {
            let letters = String::from_utf8_lossy(model).chars().collect();
            key.extend(String::from_iter(altered(letters, changes, rng, same_class)).as_bytes());
        }
        _ => key.extend(altered(model.to_vec(), changes, rng, |_, rng| rng.random())),
    }
}

fn near(value: i128, changes: u32, rng: &mut impl Rng) -> i128 {
    let reach = 1i128 << (4 * changes).min(62);
    let least = if value < 0 { i64::MIN.into() } else { 0 };
    rng.random_range((value - reach).max(least)..=(value + reach).min(u64::MAX.into()))
}

fn altered<T: Copy, R: Rng>(
    mut key: Vec<T>,
    changes: u32,
    rng: &mut R,
    vary: impl Fn(T, &mut R) -> T,
) -> Vec<T> {
    for change in 0..changes {
        let place = rng.random_range(0..key.len() as u32) as usize;
        let replacement = vary(key[place], rng);
        if change < CHANGES_IN_PLACE {
            key[place] = replacement;
        } else {
            key.push(replacement);
        }
    }
    key
}

fn same_class(letter: char, rng: &mut impl Rng) -> char {
    match letter {
        '0'..='9' => rng.random_range('0'..='9'),
        'a'..='z' => rng.random_range('a'..='z'),
        'A'..='Z' => rng.random_range('A'..='Z'),
        '\0'..='\x7f' => rng.random_range('!'..='/'),
        // A neighbour in the same block of Unicode is most likely in the same script.
        _ => char::from_u32(u32::from(letter) ^ rng.random_range(1..32)).unwrap_or(letter),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::input::generator;

    fn strangers_of(key_type: KeyType, written: impl IntoIterator<Item = String>) -> KeyList {
        let mut members = KeySet::new(key_type);
        for key in written {
            let mut parsed = Vec::new();
            key_type.parse_into(key.as_bytes(), &mut parsed).unwrap();
            members.insert(&parsed).unwrap();
        }
        let strangers = derive(&members, 20_000, &mut generator(1, "test")).unwrap();
        assert_eq!(strangers.iter().collect::<HashSet<_>>().len(), 20_000);
        assert!(!strangers.iter().any(|key| members.contains(key)));
        strangers
    }

    #[test]
    fn strangers_keep_the_shape_of_roomy_keys() {
        let strangers =
            strangers_of(KeyType::Text, (0..5_000).map(|index| format!("AB{index:06}")));
        assert!(strangers.iter().all(|key| {
            key.len() == 8
                && key[..2].iter().all(u8::is_ascii_uppercase)
                && key[2..].iter().all(u8::is_ascii_digit)
        }));
    }

    #[test]
    fn strangers_are_found_even_for_one_key_or_a_full_range() {
        for key in ["", "a", "-", "語"] {
            strangers_of(KeyType::Text, [key.to_owned()]);
        }
        strangers_of(KeyType::Hex, (0..256).map(|byte| format!("{byte:02x}")));
        strangers_of(KeyType::Int, (0..50_000).map(|value| value.to_string()));
        strangers_of(KeyType::Int, [u64::MAX.to_string(), i64::MIN.to_string()]);
    }
}
