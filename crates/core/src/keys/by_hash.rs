//! Any type that has `std::hash::Hash`, as a key of a filter in memory.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::{Key, KeyType, Kind};
use crate::KeyHasher;

/// A value as a key, by its `std::hash::Hash`. A filter holds values of one such type.
///
/// ```
/// use bloomlab::prelude::*;
///
/// #[derive(Hash)]
/// struct Visit { user: String, page: u32 }
///
/// let mut seen = StandardBloom::with_fpr(1_000, 0.01)?;
/// let visit = Visit { user: "alice".into(), page: 7 };
/// seen.insert(ByHash(&visit))?;
/// assert!(seen.contains(ByHash(&visit)));
/// # Ok::<(), bloomlab::Error>(())
/// ```
///
/// That hash varies by platform and release, so a saved filter could deny its members. Saving one
/// does not compile; implement [`Key`] for a type that must be saved.
///
/// ```compile_fail,E0277
/// # use bloomlab::prelude::*;
/// StandardBloom::from_keys([ByHash(&'a')], 0.01).unwrap().to_bytes();
/// ```
///
/// Nor can it be a field of a tuple. Write `ByHash(&(a, b))`.
///
/// ```compile_fail,E0277
/// # use bloomlab::prelude::*;
/// StandardBloom::from_keys([(ByHash(&'a'), 1)], 0.01);
/// ```
#[derive(Debug)]
pub struct ByHash<'a, T: ?Sized>(pub &'a T);

impl<T: ?Sized> Clone for ByHash<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for ByHash<'_, T> {}

/// The kind of [`ByHash`] keys of the type `T`, as in `StandardBloom<Hashed<Visit>>`.
///
/// Its filters cannot be saved, since that hash is not stable. For those that can, implement [`Key`].
pub struct Hashed<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: ?Sized> Clone for Hashed<T> {
    fn clone(&self) -> Self {
        Self(PhantomData)
    }
}

impl<T: ?Sized> fmt::Debug for Hashed<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl<T: ?Sized> Kind for Hashed<T> {
    const KEY_TYPE: KeyType = KeyType::Fields;

    fn fits(key_type: KeyType) -> bool {
        key_type == Self::KEY_TYPE
    }
}

impl<T: Hash + ?Sized> Key for ByHash<'_, T> {
    type Kind = Hashed<T>;

    #[inline]
    fn hash_with(&self, hasher: &KeyHasher) -> u64 {
        let mut chain = Chain { hasher, so_far: 0 };
        self.0.hash(&mut chain);
        chain.so_far
    }
}

/// Joins the hash of each thing written to that of those before it, as a tuple's fields are joined.
struct Chain<'a> {
    hasher: &'a KeyHasher,
    so_far: u64,
}

macro_rules! write_as_words {
    ($($write:ident: $type:ty),*) => {$(
        #[inline(always)]
        fn $write(&mut self, value: $type) {
            self.write_u64(value as u64);
        }
    )*};
}

impl Hasher for Chain<'_> {
    fn finish(&self) -> u64 {
        self.so_far
    }

    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.write_u64(self.hasher.hash_bytes(bytes));
    }

    #[inline(always)]
    fn write_u64(&mut self, word: u64) {
        self.so_far = self.hasher.join(self.so_far, word);
    }

    write_as_words!(write_u8: u8, write_u16: u16, write_u32: u32, write_usize: usize);
}
