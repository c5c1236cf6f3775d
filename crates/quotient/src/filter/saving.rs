//! The filter's byte form.

use std::io;

use bloomlab_core::cpu::Kernel;
use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::memory::Copies;
use bloomlab_core::{Encode, Error, InPlace, Result};

use super::QuotientFilter;
use crate::QuotientDesign;
use crate::blocks::Blocks;
use crate::ring::Ring;

// SAFETY: reading only puts the tables in its fields, and it changes them only through `&mut`.
#[allow(unsafe_code)]
unsafe impl InPlace for QuotientFilter {}

impl Encode for QuotientFilter {
    fn write_payload(&self, out: &mut Sink) -> io::Result<()> {
        out.u64(self.doubled().into())?;
        out.u64(self.in_use)?;
        out.table(&self.ring.blocks.buffer)?;
        self.side.write(out)
    }

    fn read_payload(design: QuotientDesign, payload: &mut Payload) -> Result<Self> {
        let fault = || Error::damaged("its size does not fit its design");
        let doubled = u32::try_from(payload.u64()?).ok().filter(|&it| it <= design.doublings);
        let (doubled, number) = (doubled.ok_or_else(fault)?, payload.u64()?);
        let blocks =
            Blocks::read(design.blocks << doubled, design.remainder_bits - doubled, payload);
        let ring = Ring::new(blocks?);
        // Format 1 has the first block's offset where the count is now.
        let (in_use, side) = match payload.version() {
            1 => (ring.values().count() as u64, Copies::default()),
            _ => (number, Copies::read(payload)?),
        };
        if in_use > design.limit_after(doubled) {
            return Err(fault());
        }
        Ok(Self { design, kernel: Kernel::active(), ring, side, in_use, limit: 0 })
    }
}
