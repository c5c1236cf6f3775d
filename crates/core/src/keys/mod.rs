//! What can be a key: a value in a program, or a line that someone wrote.

mod by_hash;
mod key;
mod key_type;
mod kind;
mod list;
mod spelling;
#[cfg(feature = "times")]
mod times;

pub use by_hash::{ByHash, Hashed};
pub use key::{Caseless, Decimal, Hex, Key};
pub use key_type::{FieldTypes, KeyType};
pub use kind::{Address, Bytes, Fields, Integer, KeyKind, Kind};
pub use list::KeyList;
pub use spelling::Misspelling;
