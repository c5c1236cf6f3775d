//! When the ring turns, and which lanes answer.
//!
//! By count, it turns when the open lane is full. By clock, it also turns half a span after that lane's
//! first insert, but never while the oldest lane has a key within the span. Seven lanes are enough for
//! the capacity: the oldest, four full ones, one that closed on time, and the open one. Past the capacity,
//! the idle lane is opened on time all the same. The oldest is forgotten before that one must close.

use std::io;

use bloomlab_core::format::{Payload, Sink};
use bloomlab_core::{Error, Result};

use super::design::FULL_LANES;
use super::{LANES, WindowDesign};

/// After this many turns, the same lane is open with the same room.
const CYCLE: u64 = LANES as u64 * FULL_LANES;

/// A time that is no more than so many spans behind is always taken for a straggler's.
const FAR_SPANS: u64 = 10;

/// Times are in whole milliseconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schedule {
    turns: u64,
    /// The inserts in each lane, or zero if it is forgotten.
    inserts: [u64; LANES],
    latest_insert: [u64; LANES],
    /// The time of the open lane's first insert.
    opened: u64,
    now: Option<u64>,
    /// The time that the clock showed before it was set back, or 0.
    set_back_from: u64,
}

impl Schedule {
    #[inline(always)]
    fn lane(&self, after_open: u64) -> usize {
        ((self.turns + after_open) % LANES as u64) as usize
    }

    #[inline(always)]
    pub fn open_bit(&self) -> u8 {
        1 << self.lane(0)
    }

    /// A bit for each lane that answers queries.
    pub fn live_bits(&self) -> u8 {
        let held = (0..LANES).filter(|&lane| self.inserts[lane] > 0);
        held.fold(self.open_bit(), |bits, lane| bits | 1 << lane)
    }

    #[inline(always)]
    pub fn in_open_lane(&self) -> u64 {
        self.inserts[self.lane(0)]
    }

    pub fn held(&self) -> f64 {
        self.inserts.iter().map(|&inserts| inserts as f64).sum()
    }

    pub fn lane_room(&self, design: &WindowDesign) -> u64 {
        design.lane_room(self.turns)
    }

    /// Whether the lanes err more than seven full ones would.
    pub fn is_overfull(&self, design: &WindowDesign) -> bool {
        let room = self.lane_room(design);
        self.inserts.iter().any(|&inserts| inserts > room)
            || self.held() > (LANES - 1) as f64 * room as f64
    }

    pub fn has_idle_lane(&self) -> bool {
        self.inserts[self.lane(1)] == 0
    }

    /// Notes inserts to the open lane. One that was not `counted` only renews it.
    #[inline(always)]
    pub fn record(&mut self, counted: u64) {
        let (open, now) = (self.lane(0), self.now.unwrap_or(0));
        self.opened = if self.inserts[open] == 0 { now } else { self.opened };
        self.inserts[open] = self.inserts[open].saturating_add(counted);
        self.latest_insert[open] = now;
    }

    /// Setting the clock back can put a time before zero.
    fn age(&self, time: u64) -> u64 {
        self.now.unwrap_or(0).wrapping_sub(time)
    }

    /// How much of its time the open lane has had, from 0 to 1.
    pub fn share_of_time(&self, design: &WindowDesign) -> f64 {
        let span = design.span_ms.filter(|_| self.in_open_lane() > 0);
        let age = self.age(self.opened);
        span.map_or(0.0, |span| (age as f64 / (span / 2 + 1) as f64).min(1.0))
    }

    /// Turns if it is time to, and if that forgets no key too soon.
    pub fn turn(&mut self, design: &WindowDesign) -> bool {
        let (is_full, oldest) = (self.in_open_lane() >= self.lane_room(design), self.lane(2));
        if is_full && design.span_ms.is_none() {
            self.inserts[oldest] = 0;
        }
        let is_due = is_full && self.inserts[oldest] == 0 || self.share_of_time(design) == 1.0;
        let turns = is_due && self.has_idle_lane();
        self.turns = (self.turns + u64::from(turns)) % CYCLE;
        turns
    }

    /// Moves the clock on, and forgets the closed lanes whose keys are all too old. Keys that came before
    /// any time was given are taken to be new. Returns whether the time changed.
    pub fn advance(&mut self, now: u64, span: u64, room: u64) -> bool {
        let Some(known) = self.now else {
            (self.latest_insert, self.opened, self.now) = ([now; LANES], now, Some(now));
            return true;
        };
        let far = span.saturating_mul(FAR_SPANS);
        if now < known.saturating_sub(far)
            && (self.has_just_leapt(span, room) || self.has_stood_still())
        {
            self.set_back_from = self.set_back_from.max(known);
            self.set_clock(now);
            return true;
        }
        if now > known.saturating_add(span) && now >= self.set_back_from.saturating_sub(far) {
            // If the clock was set back, it was the earlier time that was wrong.
            let from = std::mem::take(&mut self.set_back_from);
            self.set_clock(from.max(known));
        }
        if self.now < Some(now) {
            self.now = Some(now);
            self.forget(span);
        }
        now > known
    }

    /// Whether it holds only keys that have just come, as after a leap of the clock. In a steady stream,
    /// a time far behind is more likely a straggler's.
    fn has_just_leapt(&self, span: u64, room: u64) -> bool {
        let is_recent = |time: u64| self.age(time) <= span / 4;
        let is_young = |lane: usize| match self.inserts[lane] {
            0 => true,
            _ if lane == self.lane(0) => is_recent(self.opened),
            inserts => inserts >= room && is_recent(self.latest_insert[lane]),
        };
        (0..LANES).all(is_young)
    }

    /// Whether whole lanes have filled with no time passing.
    fn has_stood_still(&self) -> bool {
        let ended_now =
            |&lane: &usize| self.inserts[lane] > 0 && Some(self.latest_insert[lane]) == self.now;
        (0..LANES).filter(ended_now).count() > 2
    }

    /// Gives the present another time, so that every key keeps its age.
    fn set_clock(&mut self, now: u64) {
        let known = self.now.replace(now).unwrap_or(0);
        for time in self.latest_insert.iter_mut().chain([&mut self.opened]) {
            *time = now.wrapping_sub(known.wrapping_sub(*time));
        }
    }

    pub fn forget(&mut self, span: u64) {
        for lane in (1..LANES as u64).map(|after| (self.turns + after) as usize % LANES) {
            if self.age(self.latest_insert[lane]) > span {
                self.inserts[lane] = 0;
            }
        }
    }

    pub fn cleared(&self) -> Self {
        Self { now: self.now, set_back_from: self.set_back_from, ..Self::default() }
    }

    pub fn write(&self, out: &mut Sink) -> io::Result<()> {
        let clock = [self.turns, self.now.is_some().into(), self.now.unwrap_or(0), self.opened];
        clock
            .into_iter()
            .chain(self.inserts)
            .chain(self.latest_insert)
            .chain([self.set_back_from])
            .try_for_each(|it| out.u64(it))
    }

    pub fn read(design: &WindowDesign, payload: &mut Payload) -> Result<Self> {
        let (turns, has_time, now) = (payload.u64()?, payload.u64()?, payload.u64()?);
        let mut read = Self {
            turns,
            now: (has_time == 1).then_some(now),
            opened: payload.u64()?,
            ..Self::default()
        };
        for number in read.inserts.iter_mut().chain(&mut read.latest_insert) {
            *number = payload.u64()?;
        }
        if payload.version() >= 3 {
            read.set_back_from = payload.u64()?;
        }
        if turns >= CYCLE || has_time > 1 || design.span_ms.is_none() && !read.has_idle_lane() {
            return Err(Error::damaged("its lanes are impossible"));
        }
        Ok(read)
    }
}
