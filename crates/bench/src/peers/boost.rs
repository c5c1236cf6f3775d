//! Boost.Bloom, through the library that `scripts/versus.sh` compiles from `boost.cpp`.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::path::Path;

use anyhow::Result;

use super::Peer;
use crate::entrant::{Api, Entrant};
use crate::keys::Raced;

#[derive(Clone, Copy)]
pub struct Boost {
    build: unsafe extern "C" fn(bool, usize, *const u64, usize) -> *mut c_void,
    contains: unsafe extern "C" fn(*const c_void, *const u64, usize, *mut bool),
    free: unsafe extern "C" fn(*mut c_void),
}

struct Filter {
    library: Boost,
    pointer: *mut c_void,
    bits: u64,
}

impl Drop for Filter {
    fn drop(&mut self) {
        // SAFETY: the library made it, and it is freed once.
        unsafe { (self.library.free)(self.pointer) }
    }
}

impl Boost {
    pub fn open(path: &Path) -> Result<Self> {
        // SAFETY: these are the signatures in `boost.cpp`, and the library is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(path)?));
            Ok(Self {
                build: *library.get(b"boost_build")?,
                contains: *library.get(b"boost_contains")?,
                free: *library.get(b"boost_free")?,
            })
        }
    }

    /// Its classic filter with seven probes, or else `fast_multiblock32<8>`.
    pub fn peer<'a, Q: Raced + 'a>(self, blocked: bool, bits: u64) -> Peer<'a, Q> {
        let build = move |keys: &[Q]| {
            let keys = Q::words(keys);
            // SAFETY: it reads that many keys.
            let pointer =
                unsafe { (self.build)(blocked, bits as usize, keys.as_ptr(), keys.len()) };
            Ok(Filter { library: self, pointer, bits })
        };
        let query = move |filter: &Filter, keys: &[Q], answers: &mut [bool]| {
            let keys = Q::words(&keys[..answers.len()]);
            // SAFETY: the filter is alive, and there is an answer for each key.
            unsafe {
                (self.contains)(filter.pointer, keys.as_ptr(), keys.len(), answers.as_mut_ptr())
            }
        };
        Entrant::new("Boost.Bloom", |it: &Filter| it.bits)
            .builds(Api::Batch, build)
            .answers(Api::Batch, query)
            .side()
    }
}
