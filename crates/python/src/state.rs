//! The run-time filter, with the key type that its first key settles and the clock that it follows.

use std::time::{Duration, UNIX_EPOCH};

use bloomlab::{Error, KeyType, RuntimeFilter, Value, Written};

use crate::errors::{Outcome, bad_value};
use crate::keys::Piece;

pub type Inner = RuntimeFilter<Written>;

#[derive(Clone)]
pub struct State {
    pub filter: Inner,
    /// Until it is, the filter is empty, and takes the type of its first key.
    pub is_typed: bool,
    /// Whether it is a window by clock that has not been given a time by hand.
    pub follows_clock: bool,
    /// When it last read that clock.
    pub ticked: Duration,
}

impl State {
    pub fn new(filter: Inner, is_typed: bool) -> Self {
        Self { follows_clock: filter.span().is_some(), filter, is_typed, ticked: Duration::ZERO }
    }

    #[inline(always)]
    pub fn key_type(&self) -> Option<KeyType> {
        self.is_typed.then_some(self.filter.label().key_type)
    }

    #[inline(always)]
    pub fn tick(&mut self) {
        if self.follows_clock {
            self.ticked = UNIX_EPOCH.elapsed().unwrap_or_default();
            _ = self.filter.advance(self.ticked);
        }
    }

    pub fn advance(&mut self, now: Duration) -> Outcome<()> {
        if self.follows_clock && now < self.ticked.saturating_sub(Duration::from_secs(1)) {
            return Err(bad_value(
                "this window has run on the system's clock, which is past that time; call advance before anything else",
            ));
        }
        Ok(self.filter.advance(now).map(|()| self.follows_clock = false)?)
    }

    /// Gives a filter that has no type yet that of keys that are about to go in.
    #[inline(always)]
    pub fn settle(&mut self, key_type: KeyType) -> Result<(), Error> {
        if !self.is_typed {
            self.filter.set_key_type(key_type)?;
            self.is_typed = true;
        }
        Ok(())
    }

    /// The hash of a key that has no null field. One that `goes_in` may give the filter its type.
    #[inline(always)]
    pub fn hash(&mut self, fields: &[Value], goes_in: bool) -> Result<u64, Error> {
        self.tick();
        let key_type = Value::read_as(fields, self.key_type())?;
        let hash = Value::hash_key(fields, key_type, &self.filter.label().hasher)?;
        if goes_in {
            self.settle(key_type)?;
        }
        Ok(hash.unwrap_or_default())
    }

    /// The saved form, or an error if there is no memory for it or its mapped file is damaged.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let (mut saved, bytes) = (Vec::new(), self.filter.bits() / 8 + 4_096);
        saved.try_reserve(bytes as usize).map_err(|_| Error::OutOfMemory { bytes })?;
        Ok(self.filter.write_to(&mut saved).map(|()| saved)?)
    }

    /// The type under which a piece is put to the filter. An empty one of no type denies any key.
    pub fn asked_as(&self, piece: &Piece) -> KeyType {
        piece.key_type.filter(|_| self.is_typed).unwrap_or(self.filter.label().key_type)
    }

    pub fn combine(
        &mut self,
        mut other: Self,
        combine: fn(&mut Inner, &Inner) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.key_type().map_or(Ok(()), |key_type| other.settle(key_type))?;
        let was_typed = self.is_typed;
        other.key_type().map_or(Ok(()), |key_type| self.settle(key_type))?;
        combine(&mut self.filter, &other.filter).inspect_err(|_| self.is_typed = was_typed)
    }
}
