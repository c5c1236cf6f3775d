//! The kinds of key, which keep a program from asking a filter about another kind than it holds.

use super::KeyType;

/// A [`KeyKind`], or [`Hashed`](super::Hashed), which serves only in memory.
pub trait Kind {
    /// The type that a new filter of this kind has.
    const KEY_TYPE: KeyType;

    /// Whether keys of this kind can be asked of a filter of that type.
    fn fits(key_type: KeyType) -> bool;
}

/// A kind of key whose hash is the same everywhere, so that its filters can be saved: [`Bytes`],
/// [`Caseless`](super::Caseless), [`Integer`], [`Decimal`](super::Decimal), [`Hex`](super::Hex),
/// [`Address`] or [`Fields`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kind of key whose hash is stable, so it cannot be saved or sent",
    note = "`std::hash::Hash` varies by platform and release; implement `bloomlab::Key` for your type"
)]
pub trait KeyKind {
    /// The type that a new filter of this kind has.
    const TYPE: KeyType;

    /// Whether keys of this kind can be asked of a filter of that type.
    #[inline]
    fn suits(key_type: KeyType) -> bool {
        Self::TYPE.same_kind(key_type)
    }
}

impl<K: KeyKind> Kind for K {
    const KEY_TYPE: KeyType = K::TYPE;

    #[inline]
    fn fits(key_type: KeyType) -> bool {
        K::suits(key_type)
    }
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident: $key_type:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $kind {}

        impl KeyKind for $kind {
            const TYPE: KeyType = KeyType::$key_type;
        }
    )*};
}

kinds! {
    /// The kind of strings and byte strings. Text is its UTF-8 bytes.
    Bytes: Text;
    /// The kind of integers. A value is one key at every width.
    Integer: Int;
    /// The kind of IP addresses. An IPv4 address and its IPv6-mapped form are one key.
    Address: Ip;
    /// The kind of tuples, and of types that hash one.
    Fields: Fields;
}
