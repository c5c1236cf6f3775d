//! Finding what differs between two sets.

use std::borrow::Cow;

use bloomlab::Error;
use bloomlab::sync::{Digests, SketchReader};
use pyo3::prelude::*;

use crate::answers::Values;
use crate::errors::Outcome;
use crate::guarded::interruptibly;
use crate::keys::{Piece, Wanted, each_list, each_piece};
use crate::making::{Count, hasher};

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
    let (hasher, mut digests, mut rows) = (hasher(hash, seed)?, None, 0);
    let key_type = each_list(keys, key_type.map(str::parse).transpose()?, |list, piece| {
        rows = piece.rows.end as u64;
        if !list.is_empty() {
            digests.get_or_insert_with(|| Digests::new(hasher, list.key_type())).add_list(&list)?;
        }
        Ok(())
    })?;
    interruptibly(keys.py(), rows, move || {
        let (mut digests, mut bytes) =
            (digests.unwrap_or(Digests::new(hasher, key_type.unwrap_or_default())), Vec::new());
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
    let (mut ours, key_type, mut rows) = (reader.digests(), Some(reader.key_type()), 0);
    each_list(keys, key_type, |list, piece| {
        rows = piece.rows.end as u64;
        Ok(ours.add_list(&list)?)
    })?;
    let (hasher, mut mask) = (ours.hasher(), Vec::new());
    let difference = interruptibly(keys.py(), rows, move || Ok(reader.diff(&mut ours)?))?;
    each_piece(keys, Wanted { key_type, hasher: Some(hasher) }, |piece: &Piece| {
        piece.answer(&mut mask, |own| {
            let mut digests = vec![0; own.len()];
            piece.fed(hasher, |feed| feed(0, &mut digests));
            own.iter_mut().zip(digests).for_each(|(lacked, it)| *lacked = difference.they_lack(it));
            Ok(())
        })
    })?;
    Ok((Values::Mask(mask).like(keys)?, difference.only_theirs.len()))
}
