//! What can be a key.

use std::borrow::Cow;
use std::str::FromStr;

use super::KeyHasher;
use crate::design::unknown_name;
use crate::{Error, Result};

/// A value with a stable hash. `std::hash::Hash` will not do: it varies by platform and release.
///
/// ```
/// use bloomlab_core::{Bytes, Key, KeyHasher};
///
/// struct Flow { source: u32, port: u16 }
///
/// impl Key for Flow {
///     type Kind = Bytes;
///     fn hash_with(&self, hasher: &KeyHasher) -> u64 {
///         hasher.hash_bytes(&[&self.source.to_le_bytes()[..], &self.port.to_le_bytes()].concat())
///     }
/// }
/// ```
pub trait Key {
    /// [`Bytes`] or [`Integer`]. A filter holds one kind, so mixing them does not compile.
    type Kind: KeyKind;

    /// Passes the key's value to [`KeyHasher::hash_bytes`] or [`KeyHasher::hash_integer`].
    fn hash_with(&self, hasher: &KeyHasher) -> u64;
}

/// [`Bytes`] or [`Integer`].
pub trait KeyKind {
    /// The type that a filter of this kind records when it is saved.
    const TYPE: KeyType;
}

/// The kind of strings and byte strings. Text is its UTF-8 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bytes {}

/// The kind of integers. A value is one key at every width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integer {}

impl KeyKind for Bytes {
    const TYPE: KeyType = KeyType::Bytes;
}

impl KeyKind for Integer {
    const TYPE: KeyType = KeyType::Int;
}

/// How keys are written in a key file. All but `Int` are of the kind [`Bytes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KeyType {
    /// UTF-8 text.
    #[default]
    Text = 0,
    /// Any `i64` or `u64`, in decimal.
    Int = 1,
    /// Bytes, as pairs of hexadecimal digits.
    Hex = 2,
    /// Bytes as they stand.
    Bytes = 3,
}

impl KeyType {
    /// Every type, in the order of their codes in a saved filter.
    pub const ALL: [Self; 4] = [Self::Text, Self::Int, Self::Hex, Self::Bytes];

    /// `text`, `int`, `hex` or `bytes`.
    pub fn name(self) -> &'static str {
        ["text", "int", "hex", "bytes"][self as usize]
    }

    /// Whether keys of the two types are hashed alike.
    pub fn same_kind(self, other: Self) -> bool {
        (self == Self::Int) == (other == Self::Int)
    }
}

impl FromStr for KeyType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|key_type| key_type.name() == name);
        found.ok_or_else(|| unknown_name("key type", name, &Self::ALL.map(Self::name)))
    }
}

macro_rules! byte_keys {
    ($($key:ty),*) => {$(
        impl Key for $key {
            type Kind = Bytes;

            #[inline]
            fn hash_with(&self, hasher: &KeyHasher) -> u64 {
                hasher.hash_bytes(self.as_ref())
            }
        }
    )*};
}

macro_rules! integer_keys {
    ($($key:ty),*) => {$(
        impl Key for $key {
            type Kind = Integer;

            #[inline(always)]
            fn hash_with(&self, hasher: &KeyHasher) -> u64 {
                hasher.hash_integer(*self as i128)
            }
        }
    )*};
}

byte_keys!(str, String, [u8], Vec<u8>);
integer_keys!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

impl<const N: usize> Key for [u8; N] {
    type Kind = Bytes;

    #[inline]
    fn hash_with(&self, hasher: &KeyHasher) -> u64 {
        hasher.hash_bytes(self)
    }
}

macro_rules! pointer_keys {
    ($($pointer:ty $(: $bound:ident)?),*) => {$(
        impl<Q: Key $(+ $bound)? + ?Sized> Key for $pointer {
            type Kind = Q::Kind;

            #[inline(always)]
            fn hash_with(&self, hasher: &KeyHasher) -> u64 {
                (**self).hash_with(hasher)
            }
        }
    )*};
}

pointer_keys!(&Q, Box<Q>, std::sync::Arc<Q>, Cow<'_, Q>: ToOwned);
