//! The rate that a filter was made for, and how it is kept at almost no cost for each key.
//!
//! Only the table knows how many distinct keys it holds, and asking means reading all of it. So a
//! filter counts down the inserts that it is sure to have room for, and looks when they run out.
//! When it is nearly full and the inserts are mostly repeats, looks would come too often. It then
//! counts only the keys that are new.

use std::fmt;

use crate::design::search::least;
use crate::{Designed, Error, Filter, Insert, Model, text};

/// How far the estimate of a filter's keys may pass what its rate allows, in standard deviations.
/// One that is filled to its capacity is then refused less than once in three million times.
pub const ALLOWED_DEVIATIONS: f64 = 5.0;

/// What a filter was sized for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Promise {
    /// The number of keys. Repeats count only in a filter that stores a fingerprint for each.
    pub capacity: u64,
    /// The rate with that many.
    pub fpr: f64,
}

impl fmt::Display for Promise {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (rate, keys) = (text::round_rate(self.fpr), text::counted(self.capacity, "key"));
        write!(out, "a rate of {rate} was promised for {keys}")
    }
}

/// The promise that a filter has passed, and what became of the insert that found it so.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Excess {
    /// The number of keys that it was sized for.
    pub capacity: u64,
    /// The rate with that many.
    pub fpr: f64,
    /// For an insert of one key, whether that was new. The key is stored either way.
    pub was_new: Option<bool>,
}

impl fmt::Display for Excess {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let key = match self.was_new {
            Some(true) => " (this key was new)",
            Some(false) => " (this key tested present already)",
            None => "",
        };
        write!(
            out,
            "{}, and it holds more{key}",
            Promise { capacity: self.capacity, fpr: self.fpr }
        )
    }
}

impl Promise {
    #[inline(always)]
    pub(crate) fn passed(self, was_new: Option<bool>) -> Error {
        Error::Overfull(Excess { capacity: self.capacity, fpr: self.fpr, was_new })
    }

    /// The highest estimate of its keys at which a filter of this design is taken to keep the rate.
    pub fn key_limit(self, design: &impl Model) -> f64 {
        let (slots, misses) = (design.most_keys(), |keys| design.predict(keys).fpr > self.fpr);
        least(self.capacity.saturating_add(1), slots, misses).map_or(f64::INFINITY, |too_many| {
            (too_many - 1) as f64 + ALLOWED_DEVIATIONS * design.key_spread(too_many - 1)
        })
    }

    /// The refusal of a merge whose result would hold about this many keys.
    pub(crate) fn merge_refusal(self, keys: f64) -> Error {
        Error::OverCapacity { promise: self, keys: keys.is_finite().then_some(keys as u64) }
    }
}

/// A filter that can tell how many keys a promise allows it. Each whose design has a model can.
pub trait Promising: Filter {
    /// See [`Promise::key_limit`].
    fn key_limit(&self, promise: Promise) -> f64;
}

impl<F: Designed<Design: Model>> Promising for F {
    fn key_limit(&self, promise: Promise) -> f64 {
        self.design().key_limit(promise)
    }
}

/// What becomes of a key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Admission {
    Store,
    /// Whether it is new is settled here, so that an insert whose answer is unused need not work that out.
    StoreOverfull {
        is_new: bool,
    },
    Ignore,
    Refuse,
}

/// How much room a filter has left under its promise.
#[derive(Clone, Debug)]
pub(crate) struct Watch {
    promise: Option<Promise>,
    limit: Option<f64>,
    /// The new keys that there is room for: at the last look, and now. Below zero it is overfull,
    /// and before the first look it is NaN.
    seen_room: f64,
    room: f64,
    /// The count drifts, so the table is looked at again below this room, or after so many new keys.
    look_below: f64,
    patience: u64,
    /// The inserts that the last look found could go in uncounted.
    countdown: u64,
}

impl Watch {
    /// For a filter whose contents are not known.
    pub fn new(promise: Option<Promise>) -> Self {
        let (seen_room, room) = (f64::INFINITY, f64::NAN);
        Self { promise, limit: None, seen_room, room, look_below: 0.0, patience: 0, countdown: 0 }
    }

    /// The contents have changed by more than a key.
    pub fn forget(&mut self) {
        *self = Self { limit: self.limit, ..Self::new(self.promise) };
    }

    /// The filter is now empty. Returns the inserts that may go in uncounted.
    pub fn emptied(&mut self) -> u64 {
        let countdown = self.promise.map_or(u64::MAX, |promise| promise.capacity);
        self.forget();
        self.seen_room = countdown as f64;
        countdown
    }

    /// How many inserts there have been, if the countdown that is `left` began when it was empty.
    pub fn inserts_so_far(&self, left: u64) -> Option<u64> {
        self.promise?.capacity.checked_sub(left).filter(|_| left > 0 && self.limit.is_none())
    }

    pub fn limit(&mut self, filter: &(impl Promising + ?Sized)) -> f64 {
        let limit = || self.promise.map_or(f64::INFINITY, |promise| filter.key_limit(promise));
        *self.limit.get_or_insert_with(limit)
    }

    pub fn room(&self) -> f64 {
        self.room
    }

    /// Whether the filter is known to be within its promise.
    fn is_kept(&self) -> bool {
        self.room >= 0.0
    }

    /// Whether only new keys are being counted, so that one which leaves should be too.
    #[inline(always)]
    pub fn counts_keys(&self) -> bool {
        self.patience > 0
    }

    /// A key that tested present no longer does.
    pub fn credit(&mut self) {
        self.room += 1.0;
    }

    /// Counts new keys, of which some are `pending` and not yet in the table. Returns whether the
    /// promise is kept.
    pub fn count(&mut self, filter: &(impl Promising + ?Sized), new: u64, pending: u64) -> bool {
        (self.room, self.patience) = (self.room - new as f64, self.patience.saturating_sub(new));
        if self.patience == 0 || self.room < self.look_below {
            self.look(filter, pending);
        }
        self.is_kept()
    }

    /// After [`count`](Self::count): how many inserts may now go in uncounted.
    pub fn start_countdown(&mut self) -> u64 {
        if self.countdown > 0 {
            (self.room, self.patience) = (f64::NAN, 0);
        }
        std::mem::take(&mut self.countdown)
    }

    /// What to do with a hash once the countdown has run out, and the next countdown.
    #[cold]
    #[inline(never)]
    pub fn admit(
        &mut self,
        filter: &(impl Insert + Promising + ?Sized),
        hash: u64,
    ) -> (Admission, u64) {
        // A table of slots knows its load at all times, so it refuses a key before storing it.
        if let Some(in_use) = filter.slots_in_use() {
            return match (self.limit(filter) - in_use as f64) as u64 {
                0 if !filter.contains_hash(hash) => (Admission::Refuse, 0),
                slots_left => (Admission::Store, slots_left.saturating_sub(1)),
            };
        }
        let new = u64::from(!filter.contains_hash(hash));
        if new == 0 && self.is_kept() {
            return (
                if filter.ignores_repeats() { Admission::Ignore } else { Admission::Store },
                0,
            );
        }
        let kept = self.count(filter, new, new);
        (
            if kept { Admission::Store } else { Admission::StoreOverfull { is_new: new > 0 } },
            self.start_countdown(),
        )
    }

    fn broken(&self) -> Promise {
        self.promise.expect("only a promise sets a limit")
    }

    #[inline(always)]
    pub fn overfull(&self, was_new: Option<bool>) -> Error {
        self.broken().passed(was_new)
    }

    #[cold]
    pub fn full(&self) -> Error {
        Error::Full(format!("{}, and more would miss it", self.broken()))
    }

    fn look(&mut self, filter: &(impl Promising + ?Sized), pending: u64) {
        let limit = self.limit(filter);
        let room = if limit.is_finite() {
            limit - filter.estimated_keys() - pending as f64
        } else {
            limit
        };
        // Looks are few if each has much room after it, or at most half that of the one before.
        let may_count_down = room >= limit / 4.0 || room <= self.seen_room / 2.0;
        self.countdown = if may_count_down { room as u64 } else { 0 };
        // The keys that wrongly test present go uncounted, and are about this share of the room.
        let uncounted = self.promise.map_or(0.5, |promise| (2.0 * promise.fpr).min(0.5));
        self.look_below = if room > 1.0 { room * uncounted } else { f64::NEG_INFINITY };
        (self.seen_room, self.room, self.patience) = (room, room, (limit / 4.0 + 1.0) as u64);
    }
}
