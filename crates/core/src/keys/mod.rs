//! What can be a key: a value in a program, or a line that someone wrote.

mod key;
mod key_type;
mod list;
mod spelling;

pub use key::{Address, Bytes, Caseless, Decimal, Fields, Hex, Integer, Key, KeyKind, Written};
pub use key_type::{FieldTypes, KeyType};
pub use list::KeyList;
pub use spelling::Misspelling;
