//! Keys as values in a program.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use super::{Address, Bytes, Fields, Integer, KeyKind, KeyList, KeyType, Kind, Misspelling};
use crate::KeyHasher;
use crate::hashing::mix;

/// A value with a stable hash. For a filter that is never saved, [`ByHash`](super::ByHash) takes any
/// type that has `std::hash::Hash`.
///
/// A type of your own hashes a tuple of its fields, which allocates nothing:
///
/// ```
/// use bloomlab::{Fields, Key, KeyHasher};
///
/// struct Visit { user: String, page: u32 }
///
/// impl Key for Visit {
///     type Kind = Fields;
///     fn hash_with(&self, hasher: &KeyHasher) -> u64 {
///         hasher.hash((&self.user, self.page))
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bloomlab key",
    note = "if it has `std::hash::Hash`, pass `ByHash(&value)`; for a filter that is saved, implement `bloomlab::Key`"
)]
pub trait Key {
    /// A filter holds one kind of key, so mixing them does not compile.
    type Kind: Kind;

    /// Passes the key's value to the hasher.
    fn hash_with(&self, hasher: &KeyHasher) -> u64;

    /// The bytes that are hashed, if every key of the type is just that. Batches then hash faster.
    #[inline(always)]
    fn hashed_bytes(&self) -> Option<&[u8]> {
        None
    }

    /// Its hash as a field of a saved tuple, which holds values of this type there.
    fn hash_as(&self, _field: KeyType, hasher: &KeyHasher) -> u64 {
        self.hash_with(hasher)
    }
}

/// The hash of the key that this spells. What spells none is no member, so any hash will do.
fn hash_written(written: &[u8], key_type: KeyType, hasher: &KeyHasher) -> u64 {
    let mut key = Vec::with_capacity(written.len());
    match key_type.parse_into(written, &mut key) {
        Ok(()) => KeyList::hash_held(key_type, hasher, &key),
        Err(_) => hasher.hash_bytes(written),
    }
}

/// The hash of a tuple whose fields have these hashes.
#[inline(always)]
pub(super) fn hash_fields(fields: impl IntoIterator<Item = u64>, hasher: &KeyHasher) -> u64 {
    fields.into_iter().fold(0, |so_far, field| hasher.join(so_far, field))
}

/// Bytes that people write in hexadecimal, such as a digest or a UUID, and the kind of such keys.
///
/// ```
/// use bloomlab::{Hex, StandardBloom};
///
/// let digests = StandardBloom::from_keys([Hex([0x00, 0xff])], 0.01)?;
/// assert!(digests.contains("00FF".parse::<Hex>()?));
/// # Ok::<(), bloomlab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hex<B = Vec<u8>>(pub B);

impl KeyKind for Hex {
    const TYPE: KeyType = KeyType::Hex;
}

impl<B: AsRef<[u8]>> Key for Hex<B> {
    type Kind = Hex;

    #[inline]
    fn hash_with(&self, hasher: &KeyHasher) -> u64 {
        hasher.hash_bytes(self.0.as_ref())
    }
}

/// Reads pairs of hexadecimal digits, or a UUID.
impl FromStr for Hex {
    type Err = Misspelling;

    fn from_str(text: &str) -> Result<Self, Misspelling> {
        let (key_type, mut bytes) =
            (if text.contains('-') { KeyType::Uuid } else { KeyType::Hex }, Vec::new());
        key_type.parse_into(text.as_bytes(), &mut bytes).map(|()| Self(bytes))
    }
}

macro_rules! written_keys {
    ($($(#[$doc:meta])* $kind:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $kind<S = String>(pub S);

        impl KeyKind for $kind {
            const TYPE: KeyType = KeyType::$kind;
        }

        impl<S: AsRef<str>> Key for $kind<S> {
            type Kind = $kind;

            fn hash_with(&self, hasher: &KeyHasher) -> u64 {
                hash_written(self.0.as_ref().as_bytes(), KeyType::$kind, hasher)
            }
        }
    )*};
}

written_keys! {
    /// Text that is compared in lower case, and the kind of such keys.
    ///
    /// ```
    /// use bloomlab::{Caseless, StandardBloom};
    ///
    /// let users = StandardBloom::from_keys([Caseless("Zoë")], 0.01)?;
    /// assert!(users.contains(Caseless("ZOË")));
    /// # Ok::<(), bloomlab::Error>(())
    /// ```
    Caseless;
    /// A number's text, compared by its value, and the kind of such keys. `12.50` is `12.5`.
    Decimal;
}

macro_rules! integer_keys {
    ($($type:ty),*) => {$(
        impl Key for $type {
            type Kind = Integer;

            #[inline(always)]
            fn hash_with(&self, hasher: &KeyHasher) -> u64 {
                hasher.hash_integer(*self as i128)
            }

            fn hash_as(&self, field: KeyType, hasher: &KeyHasher) -> u64 {
                match field {
                    KeyType::Int => self.hash_with(hasher),
                    _ => hash_written(self.to_string().as_bytes(), field, hasher),
                }
            }
        }
    )*};
}

macro_rules! keys {
    ($kind:ty, |$key:ident, $hasher:ident| $hash:expr, for $($type:ty),*) => {$(
        impl Key for $type {
            type Kind = $kind;

            #[inline(always)]
            fn hash_with(&self, $hasher: &KeyHasher) -> u64 {
                let $key = self;
                $hash
            }
        }
    )*};
}

macro_rules! string_keys {
    ($($type:ty),*) => {$(
        impl Key for $type {
            type Kind = Bytes;

            #[inline(always)]
            fn hash_with(&self, hasher: &KeyHasher) -> u64 {
                hasher.hash_bytes(self.as_ref())
            }

            #[inline(always)]
            fn hashed_bytes(&self) -> Option<&[u8]> {
                Some(self.as_ref())
            }

            fn hash_as(&self, field: KeyType, hasher: &KeyHasher) -> u64 {
                match field.is_verbatim() {
                    true => self.hash_with(hasher),
                    false => hash_written(self.as_ref(), field, hasher),
                }
            }
        }
    )*};
}

string_keys!(str, String, [u8], Vec<u8>);
integer_keys!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, i128);
keys!(Address, |key, hasher| hasher.hash_bytes(&address_bytes(*key)), for IpAddr);
keys!(Address, |key, hasher| hasher.hash(IpAddr::from(*key)), for Ipv4Addr, Ipv6Addr);

pub(super) fn address_bytes(address: IpAddr) -> [u8; 16] {
    match address {
        IpAddr::V4(short) => short.to_ipv6_mapped().octets(),
        IpAddr::V6(long) => long.octets(),
    }
}

impl Key for u128 {
    type Kind = Integer;

    #[inline(always)]
    fn hash_with(&self, hasher: &KeyHasher) -> u64 {
        // The upper half of the range would otherwise be the negative numbers over again.
        let hash = hasher.hash_integer(*self as i128);
        std::hint::select_unpredictable(self >> 127 == 0, hash, mix(!hash))
    }
}

impl<const N: usize> Key for [u8; N] {
    type Kind = Bytes;

    #[inline]
    fn hash_with(&self, hasher: &KeyHasher) -> u64 {
        hasher.hash_bytes(self)
    }
}

macro_rules! tuple_keys {
    ($(($($field:ident $index:tt),*))*) => {$(
        impl<$($field: Key<Kind: KeyKind>),*> Key for ($($field,)*) {
            type Kind = Fields;

            #[inline(always)]
            fn hash_with(&self, hasher: &KeyHasher) -> u64 {
                let Some((mut types, plain)) = hasher.field_types() else {
                    return hash_fields([$(self.$index.hash_with(hasher)),*], hasher);
                };
                let mut next_type = || types.next().unwrap_or_default();
                hash_fields([$(self.$index.hash_as(next_type(), &plain)),*], hasher)
            }
        }
    )*};
}

tuple_keys! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}

macro_rules! pointer_keys {
    ($($pointer:ty $(: $bound:ident)?),*) => {$(
        impl<Q: Key $(+ $bound)? + ?Sized> Key for $pointer {
            type Kind = Q::Kind;

            #[inline(always)]
            fn hash_with(&self, hasher: &KeyHasher) -> u64 {
                (**self).hash_with(hasher)
            }

            #[inline(always)]
            fn hashed_bytes(&self) -> Option<&[u8]> {
                (**self).hashed_bytes()
            }

            fn hash_as(&self, field: KeyType, hasher: &KeyHasher) -> u64 {
                (**self).hash_as(field, hasher)
            }
        }
    )*};
}

pointer_keys!(&Q, Box<Q>, std::sync::Arc<Q>, Cow<'_, Q>: ToOwned);
