//! Reading on several threads, with the outcome of one.
//!
//! Each thread takes the next piece of the file, parses and prepares it while the others do theirs, and
//! then waits for its turn to visit it. A piece so stays on one core throughout. How a table is parsed
//! depends on the rows before, so a thread guesses that they changed nothing, and does it again in its
//! turn if they did, or if it met a fault.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::batch::{Batch, Tally};
use crate::parser::Parser;
use crate::reader::{Reader, Sequence};
use crate::source::Supply;
use crate::{Error, KeyFile};

/// A file of no more pieces than this is not worth a second thread.
const PIECES_ALONE: usize = 3;
/// A turn usually comes sooner than a sleeping thread could be woken.
const SPINS: usize = 2_000;
const STOPPED: u64 = u64::MAX;

struct Visits<V, E> {
    sequence: Sequence,
    visit: V,
    outcome: Result<(), E>,
}

struct Crew<P, V, E> {
    file: KeyFile,
    supply: Mutex<(Supply, u64)>,
    prepare: P,
    visits: Mutex<Visits<V, E>>,
    /// It changes only while `visits` is held.
    turn: AtomicU64,
    next_turn: Condvar,
}

/// After a panic, the other threads only stop.
fn locked<T>(lock: &Mutex<T>) -> MutexGuard<'_, T> {
    lock.lock().unwrap_or_else(PoisonError::into_inner)
}

/// When any thread ends, even by a panic, so do the rest.
struct Shift<'a, P, V, E>(&'a Crew<P, V, E>);

impl<P, V, E> Drop for Shift<'_, P, V, E> {
    fn drop(&mut self) {
        let _visits = locked(&self.0.visits);
        self.0.turn.store(STOPPED, Ordering::Release);
        self.0.next_turn.notify_all();
    }
}

impl<T, P: Fn(&mut Batch) -> T, V: FnMut(&Batch, T) -> Result<(), E>, E: From<Error>>
    Crew<P, V, E>
{
    fn wait_for(&self, turn: u64) -> Option<MutexGuard<'_, Visits<V, E>>> {
        let is_early = || self.turn.load(Ordering::Acquire) < turn;
        (0..SPINS).take_while(|_| is_early()).for_each(|_| std::hint::spin_loop());
        let visits = self.next_turn.wait_while(locked(&self.visits), |_| is_early()).ok()?;
        (self.turn.load(Ordering::Acquire) == turn).then_some(visits)
    }

    fn work(&self) {
        let _shift = Shift(self);
        let mut batch = Batch::new(self.file.format.key_type);
        let mut guesser = Parser::new(&self.file).expect("one has been made already");
        guesser.catch_up(&locked(&self.visits).sequence.parser);
        loop {
            let (read, turn) = {
                let (supply, taken) = &mut *locked(&self.supply);
                *taken += 1;
                (supply.fill(&mut batch), *taken - 1)
            };
            let (length, before) = (batch.written.backing().len(), guesser.progress().cloned());
            let is_sound = matches!(read, Ok(true))
                && matches!(guesser.parse(&mut batch), Ok(None))
                && guesser.progress() == before.as_ref();
            let prepared = is_sound.then(|| (self.prepare)(&mut batch));

            let Some(mut visits) = self.wait_for(turn) else { return };
            let Visits { sequence, visit, outcome } = &mut *visits;
            let prepared = prepared.filter(|_| sequence.agrees_with(&guesser));
            if prepared.is_none() {
                batch.written.refill().0.truncate(length);
            }
            let visited = sequence
                .settle(read, &mut batch, prepared.is_some())
                .map_err(E::from)
                .and_then(|more| {
                    if more {
                        let prepared = prepared.unwrap_or_else(|| (self.prepare)(&mut batch));
                        visit(&batch, prepared)?;
                    }
                    Ok(more)
                });
            if !matches!(visited, Ok(true)) {
                *outcome = visited.map(drop);
                return;
            }
            guesser.catch_up(&sequence.parser);
            self.turn.store(turn + 1, Ordering::Release);
            drop(visits);
            self.next_turn.notify_all();
        }
    }
}

impl Reader {
    /// Passes each batch to `prepare`, on any thread, and then in order to `visit`, with what that gave.
    ///
    /// A batch may be prepared twice, or before its lines have their numbers.
    pub fn for_each<T, E: From<Error> + Send>(
        mut self,
        prepare: impl Fn(&mut Batch) -> T + Sync,
        mut visit: impl FnMut(&Batch, T) -> Result<(), E> + Send,
    ) -> Result<Tally, E> {
        let file = self.sequence.file.clone();
        let mut threads = 1;
        for piece in 1.. {
            if !self.advance()? {
                return Ok(self.sequence.tally);
            }
            let prepared = prepare(&mut self.batch);
            visit(&self.batch, prepared)?;
            // A thread that is waiting on a pipe could not be told to stop.
            if piece == PIECES_ALONE && self.supply.is_at_hand() {
                threads = file.format.thread_count();
            }
            if threads > 1 {
                break;
            }
        }
        let Self { supply, sequence, batch } = self;
        drop(batch);
        let visits = Mutex::new(Visits { sequence, visit, outcome: Ok(()) });
        let crew = Crew {
            file,
            supply: Mutex::new((supply, 0)),
            prepare,
            visits,
            turn: AtomicU64::new(0),
            next_turn: Condvar::new(),
        };
        thread::scope(|scope| {
            // Fewer threads than were asked for do the same work.
            (1..threads)
                .for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, || crew.work())));
            crew.work();
        });
        let Visits { sequence, outcome, .. } =
            crew.visits.into_inner().unwrap_or_else(PoisonError::into_inner);
        outcome.map(|()| sequence.tally)
    }
}
