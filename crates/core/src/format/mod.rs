//! The envelope around a saved filter: header, contents, checksums. `docs/format.md` gives the layout.

mod checksum;
mod envelope;
mod payload;
#[cfg(feature = "mapping")]
mod unverified;
mod write;

pub use envelope::Envelope;
pub use payload::Payload;
#[cfg(feature = "mapping")]
pub(crate) use unverified::Unverified;
pub use write::{Contents, Sink};

/// The first bytes of every saved filter.
pub const MAGIC: &[u8; 8] = b"BLOOMLAB";

/// The format version that this release writes. It reads every earlier one too.
pub const VERSION: u16 = 3;

/// The bytes of the header before its checksum, and of each checksum.
const HEADER: usize = 54;
const CHECKSUM: usize = 4;

/// The bytes after the design, since format 3: six for a tuple's types, and two of flags.
const NOTES: usize = 8;
const PREDATES_FORMAT_3: u16 = 1;
/// A number follows the notes.
const IS_STATE: u16 = 2;

/// The first bytes of every sketch, which is no filter.
pub const SKETCH_MAGIC: &[u8; 8] = b"BLOOMSYN";

/// A smaller table is quick to copy, and padding would be a large share of it.
const LEAST_ALIGNED_BYTES: u64 = 16 << 10;

/// The zeros before and after a table that starts at this place in the file, if it is to be aligned.
/// They let it be used where it lies: on a cache line, with a word readable from any of its bytes.
fn padding(position: u64, table_bytes: u64) -> Option<(u64, u64)> {
    (table_bytes >= LEAST_ALIGNED_BYTES).then_some((position.wrapping_neg() % 64, 8))
}
