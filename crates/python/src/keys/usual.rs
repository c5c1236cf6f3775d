//! The quick way to hash a `str` or an `int` that fits an `i64`, as nearly all keys are.
//!
//! Moving a [`Value`](bloomlab::Value) about, and counting references, would cost more than the hash.
#![allow(unsafe_code)]

use std::ops::Range;

use bloomlab::{KeyHasher, KeyType};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyList;

/// A usual key's type and hash. It runs no Python code, and leaves no error set.
#[inline(always)]
pub fn hash(key: Borrowed<PyAny>, hasher: &KeyHasher) -> Option<(KeyType, u64)> {
    let key = key.as_ptr();
    // SAFETY: each call gets the type that it wants, and a string keeps its UTF-8 for as long as it lives.
    unsafe {
        if ffi::PyLong_CheckExact(key) != 0 {
            let mut overflow = 0;
            let value = ffi::PyLong_AsLongLongAndOverflow(key, &mut overflow);
            // Once the sign is known, half of the hash is a constant.
            return match (overflow, u64::try_from(value)) {
                (0, Ok(natural)) => Some((KeyType::Int, hasher.hash_integer(natural.into()))),
                (0, _) => Some((KeyType::Int, hash_negative(value, hasher))),
                _ => None,
            };
        }
        if ffi::PyUnicode_CheckExact(key) != 0 {
            let mut len = 0;
            let text = ffi::PyUnicode_AsUTF8AndSize(key, &mut len);
            if !text.is_null() {
                let bytes = std::slice::from_raw_parts(text.cast(), len as usize);
                return Some((KeyType::Text, hasher.hash_bytes(bytes)));
            }
            ffi::PyErr_Clear();
        }
    }
    None
}

#[inline(never)]
fn hash_negative(value: i64, hasher: &KeyHasher) -> u64 {
    hasher.hash_integer(value.into())
}

/// Appends the hashes of a list's rows while they are usual keys of one type, and says how many were.
#[inline(never)]
pub fn hash_run(
    list: &Bound<PyList>,
    rows: Range<usize>,
    key_type: KeyType,
    hasher: KeyHasher,
    hashes: &mut Vec<u64>,
) -> usize {
    if cfg!(Py_GIL_DISABLED) {
        // Another thread could free an item meanwhile.
        return 0;
    }
    let before = hashes.len();
    for row in rows.start..rows.end.min(list.len()) {
        // SAFETY: the row is in the list, which nothing can change until Python code runs.
        let key =
            unsafe { Borrowed::from_ptr(list.py(), ffi::PyList_GetItem(list.as_ptr(), row as _)) };
        match hash(key, &hasher) {
            Some((given, hash)) if given == key_type => hashes.push(hash),
            _ => break,
        }
    }
    hashes.len() - before
}
