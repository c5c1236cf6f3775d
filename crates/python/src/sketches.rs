//! Finding what differs between two sets.

use std::borrow::Cow;

use bloomlab::sync::{Digests, SketchReader};
use bloomlab::{Error, KeyHasher, KeyType};
use pyo3::prelude::*;

use crate::answers::Values;
use crate::errors::Outcome;
use crate::guarded::interruptibly;
use crate::keys::{Piece, Wanted, each_list, each_piece};
use crate::making::{Count, hasher};

/// The keys' digests, and the number of rows that they came in.
fn digests_of(
    keys: &Bound<PyAny>,
    key_type: Option<KeyType>,
    hasher: KeyHasher,
) -> Outcome<(Digests, u64)> {
    let (mut digests, mut rows) = (None, 0);
    let key_type = each_list(keys, Wanted::listed(key_type), |list, piece| {
        rows = piece.rows.end as u64;
        if !list.is_empty() {
            digests.get_or_insert_with(|| Digests::new(hasher, list.key_type())).add_list(&list)?;
        }
        Ok(())
    })?;
    Ok((digests.unwrap_or(Digests::new(hasher, key_type.unwrap_or_default())), rows))
}

/// A sketch of these keys, from which `diff` finds what another set has or lacks.
///
/// It shows up to so many `differences`, in about 22 bytes for each. With None it shows any number, in at
/// most 24 bytes for each key.
#[pyfunction]
#[pyo3(signature = (keys, differences=None, *, key_type=None, hash=None, seed=None))]
pub fn sketch(
    keys: &Bound<PyAny>,
    differences: Option<Count>,
    key_type: Option<&str>,
    hash: Option<&str>,
    seed: Option<u128>,
) -> Outcome<Vec<u8>> {
    let (mut digests, rows) =
        digests_of(keys, key_type.map(str::parse).transpose()?, hasher(hash, seed)?)?;
    interruptibly(keys.py(), rows, move || {
        let mut bytes = Vec::new();
        digests.write_sketch(differences.map(|it| it.0), &mut bytes).map_err(Error::from)?;
        Ok(bytes)
    })
}

/// A mask of the keys that the sketch's owner lacks, and how many others it has. They are read twice.
#[pyfunction]
pub fn _diff<'py>(
    sketch: Cow<[u8]>,
    keys: &Bound<'py, PyAny>,
) -> Outcome<(Bound<'py, PyAny>, usize)> {
    let mut reader = SketchReader::open(std::io::Cursor::new(sketch.into_owned()))?;
    let (hasher, mut mask) = (reader.digests().hasher(), Vec::new());
    let held = Some(reader.key_type()).filter(|_| !reader.is_empty());
    let (mut ours, rows) = digests_of(keys, held, hasher)?;
    let difference = interruptibly(keys.py(), rows, move || Ok(reader.diff(&mut ours)?))?;
    let mut is_first_lacking = difference.first_lacking();
    each_piece(keys, Wanted::hashed(held, hasher), |piece: &Piece| {
        Ok(piece.answer(&mut mask, |own| {
            let digests = piece.keys().hashes(hasher);
            own.iter_mut().zip(digests).for_each(|(lacked, it)| *lacked = is_first_lacking(it));
            Ok(())
        })?)
    })?;
    Ok((Values::Mask(mask).like(keys)?, difference.only_theirs.len()))
}
