//! Range filters, for keys and ranges whose type is known only at run time.

use std::io::{self, Write};
use std::time::Duration;

use bloomlab_core::{
    Abilities, Ability, Error, KeyHasher, KeyList, KeyType, Misspelling, Refused, Result,
};
use bloomlab_range::{RangeDesign, RangeSet};

use crate::batched::{Batched, Summary};
use crate::catalog::Target;
use crate::keys::Keys;
use crate::seen::Window;

const SECONDS_A_DAY: u64 = 86_400;

/// The longest range for which a rate is kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RangeLength {
    /// So many integers or days.
    Values(u64),
    /// From any date or timestamp to so much later, with both ends included.
    Time(Duration),
}

impl RangeLength {
    fn in_keys(self, key_type: KeyType) -> Result<u64> {
        match (self, key_type) {
            (_, other) if !other.is_ordered() => Err(Error::Unordered(other)),
            (Self::Values(_), KeyType::Timestamp) | (Self::Time(_), KeyType::Int) => {
                Err(Error::RangeLength(key_type))
            }
            (Self::Values(values), _) => Ok(values),
            (Self::Time(time), KeyType::Date) => Ok(time.as_secs() / SECONDS_A_DAY + 1),
            (Self::Time(time), _) => Ok((time.as_nanos() + 1).try_into().unwrap_or(u64::MAX)),
        }
    }

    /// The type of the keys, unless they show theirs.
    pub fn usual_type(self) -> KeyType {
        if let Self::Time(_) = self { KeyType::Timestamp } else { KeyType::Int }
    }
}

impl From<Window> for RangeLength {
    fn from(window: Window) -> Self {
        match window {
            Window::Keys(values) => Self::Values(values),
            Window::Time(time) => Self::Time(time),
        }
    }
}

/// Everything about a [`RangeSet`] but its keys.
#[derive(Clone, Copy, Debug)]
pub struct RangeRecipe {
    /// The longest range to keep the rate for.
    pub length: RangeLength,
    /// The rate or the memory to size for.
    pub target: Target,
    /// The hash and seed.
    pub hasher: KeyHasher,
}

impl RangeRecipe {
    /// Fails if no keys of this type could be built.
    pub fn check(self, key_type: KeyType) -> Result<()> {
        self.length.in_keys(key_type).and(self.target.request(1)).map(drop)
    }

    /// The filter of these keys.
    pub fn build(self, keys: &RangeKeys, key_type: KeyType) -> Result<RangeSet> {
        let (natural, negative) = (keys.natural.iter().copied(), keys.negative.iter().copied());
        RangeSet::build(
            natural.map(i128::from).chain(negative.map(i128::from)),
            self.length.in_keys(key_type)?,
            |keys| self.target.request(keys),
            self.hasher,
            key_type,
        )
    }
}

impl Keys<'_> {
    /// The integer that holds one of them. Their type must [be ordered](KeyType::is_ordered).
    #[inline(always)]
    pub fn ordinal(self, place: usize) -> i128 {
        match self {
            Self::Signed(keys) => keys[place].into(),
            Self::Unsigned(keys) => keys[place].into(),
            Self::List(keys) => KeyList::ordinal_of(keys.get(place)),
            Self::Strings(..) | Self::Hashes(..) => panic!("these keys have no order"),
        }
    }
}

/// The keys of a range filter that is to be built, at eight bytes each.
#[derive(Clone, Debug, Default)]
pub struct RangeKeys {
    natural: Vec<u64>,
    negative: Vec<i64>,
}

impl RangeKeys {
    /// Takes more keys, in any order and with any repeats.
    pub fn add(&mut self, keys: Keys) -> Result<(), Refused> {
        if !keys.is_empty() && !keys.key_type().is_ordered() {
            return Err(Error::Unordered(keys.key_type()).into());
        }
        let reserved =
            self.natural.try_reserve(keys.len()).and(self.negative.try_reserve(keys.len()));
        reserved.map_err(|_| Error::OutOfMemory { bytes: 16 * self.count() })?;
        for accepted in 0..keys.len() {
            match (u64::try_from(keys.ordinal(accepted)), i64::try_from(keys.ordinal(accepted))) {
                (Ok(key), _) => self.natural.push(key),
                (_, Ok(key)) => self.negative.push(key),
                _ => return Err(Refused { accepted, cause: Misspelling::TimeOutOfRange.into() }),
            }
        }
        Ok(())
    }

    /// How many it has taken, repeats included.
    pub fn count(&self) -> u64 {
        (self.natural.len() + self.negative.len()) as u64
    }
}

/// A range with both ends included. One that is left out is open.
pub fn range_between(low: Option<i128>, high: Option<i128>) -> Result<[i128; 2]> {
    match [low.unwrap_or(i128::MIN), high.unwrap_or(i128::MAX)] {
        [low, high] if low > high => Err(Error::ReversedRange),
        ends => Ok(ends),
    }
}

/// Whether this text is `LOW..HIGH`, in any type of key.
pub fn is_range(written: &[u8]) -> bool {
    let is_of = |key_type| parse_range(written, key_type).is_ok_and(|[low, high]| low < high);
    [KeyType::Int, KeyType::Date, KeyType::Timestamp].into_iter().any(is_of) && written != b".."
}

/// Reads a key, or `LOW..HIGH`.
fn parse_range(written: &[u8], key_type: KeyType) -> Result<[i128; 2]> {
    let end = |text: &[u8]| -> Result<_, Misspelling> {
        Some(text.trim_ascii())
            .filter(|it| !it.is_empty())
            .map(|it| key_type.parse_integer(it))
            .transpose()
    };
    match written.windows(2).position(|two| two == b"..") {
        Some(dots) => range_between(end(&written[..dots])?, end(&written[dots + 2..])?),
        None => Ok([key_type.parse_integer(written)?; 2]),
    }
}

/// Whether each range may hold a key. The list has keys of the filter's type, pairs of them, or text such
/// as `7`, `7..9` and `7..`.
pub fn overlaps_list(filter: &RangeSet, list: &KeyList) -> Result<Vec<bool>, Refused> {
    let (held, asked) = (filter.label().key_type, list.key_type());
    let are_pairs = asked.fields().eq([held; 2]);
    let range = |key: &[u8]| match asked {
        KeyType::Text => parse_range(key, held),
        _ if asked == held => Ok([KeyList::ordinal_of(key); 2]),
        _ if are_pairs => {
            let mut ends = KeyList::fields_of(key).map(KeyList::ordinal_of);
            range_between(ends.next(), ends.next())
        }
        _ => Err(Error::WrongKeyType { held, asked }),
    };
    let mut ranges = Vec::with_capacity(list.len());
    for (accepted, key) in list.iter().enumerate() {
        ranges.push(range(key).map_err(|cause| Refused { accepted, cause })?);
    }
    let mut answers = vec![false; ranges.len()];
    filter.overlaps_each(|place| ranges[place], &mut answers);
    Ok(answers)
}

fn unable<T>(ability: Ability) -> Result<T> {
    Err(Error::Unable { variant: RangeDesign::NAME, ability })
}

impl Batched for RangeSet {
    fn abilities(&self) -> Abilities {
        Abilities::NONE
    }

    fn hasher(&self) -> Option<KeyHasher> {
        None
    }

    fn contains_list(&self, keys: &KeyList) -> Result<Vec<bool>> {
        Ok(overlaps_list(self, keys)?)
    }

    fn count_list(&self, _keys: &KeyList) -> Result<Vec<u64>> {
        unable(Ability::Count)
    }

    fn insert_list(&mut self, _keys: &KeyList) -> Result<(), Refused> {
        Ok(unable(Ability::Insert)?)
    }

    fn remove_list(&mut self, _keys: &KeyList) -> Result<Vec<bool>> {
        unable(Ability::Remove)
    }

    fn merge_with(&mut self, _other: &dyn Batched) -> Result<()> {
        unable(Ability::Merge)
    }

    fn intersect_with(&mut self, _other: &dyn Batched) -> Result<()> {
        unable(Ability::Intersect)
    }

    fn summary(&self) -> Summary {
        Summary {
            design: self.design().to_string(),
            bits: self.bits(),
            estimated_keys: self.keys() as f64,
            implied_fpr: self.implied_fpr(),
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_to(out)
    }
}
