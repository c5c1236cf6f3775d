//! A value that Python's threads share, and long work that Ctrl-C can leave.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::Outcome;

/// A lock costs as much as a query. So it is taken only while some call may be running without the
/// interpreter's own, which otherwise keeps every other thread out. Free-threaded Python has none.
pub struct Guarded<T> {
    value: UnsafeCell<T>,
    lock: RwLock<()>,
    /// How many [`Access`]es there are. It changes only under the interpreter's lock.
    accesses: AtomicUsize,
}

// SAFETY: the value is reached under `lock`, or under the interpreter's when there is no `Access`.
unsafe impl<T: Send + Sync> Sync for Guarded<T> {}

/// The right to reach the value from a thread that has let go of the interpreter.
pub struct Access<'a, T>(&'a Guarded<T>);

impl<T> Access<'_, T> {
    pub fn read<R>(&self, work: impl FnOnce(&T) -> R) -> R {
        let _held = self.0.lock.read().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: while an `Access` lives, every writer takes the lock.
        work(unsafe { &*self.0.value.get() })
    }

    pub fn write<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let _held = self.0.lock.write().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: while an `Access` lives, every reader and writer takes the lock.
        work(unsafe { &mut *self.0.value.get() })
    }
}

impl<T: Send + Sync> Guarded<T> {
    pub fn new(value: T) -> Self {
        Self { value: UnsafeCell::new(value), lock: RwLock::new(()), accesses: AtomicUsize::new(0) }
    }

    /// Runs `work`, which may let go of the interpreter.
    pub fn with<R>(&self, _py: Python, work: impl FnOnce(&Access<T>) -> R) -> R {
        self.accesses.fetch_add(1, Relaxed);
        let result = work(&Access(self));
        self.accesses.fetch_sub(1, Relaxed);
        result
    }

    /// Reads the value while other threads run.
    pub fn read<R: Send>(&self, py: Python, work: impl FnOnce(&T) -> R + Send) -> R {
        self.with(py, |access| py.detach(|| access.read(work)))
    }

    /// Changes it while other threads run.
    pub fn write<R: Send>(&self, py: Python, work: impl FnOnce(&mut T) -> R + Send) -> R {
        self.with(py, |access| py.detach(|| access.write(work)))
    }

    /// For work that takes nanoseconds. It must not call Python, which could switch threads.
    pub fn quickly<R: Send>(&self, py: Python, work: impl FnOnce(&mut T) -> R + Send) -> R {
        match self.lock.try_write() {
            // SAFETY: it has both locks.
            Ok(_held) => work(unsafe { &mut *self.value.get() }),
            Err(_) => self.write(py, work),
        }
    }

    /// The same without the lock, unless some call may be running without the interpreter's.
    #[inline(always)]
    pub fn alone<R>(
        &self,
        _py: Python,
        work: impl FnOnce(&mut T) -> Option<R> + Send,
    ) -> Option<R> {
        let is_alone = !cfg!(Py_GIL_DISABLED) && self.accesses.load(Relaxed) == 0;
        // SAFETY: with no `Access`, only a thread that holds the interpreter's lock can reach the value.
        // This one holds it throughout.
        is_alone.then(|| work(unsafe { &mut *self.value.get() }))?
    }
}

/// Runs work that cannot be stopped on a thread of its own. After Ctrl-C, it ends there unheeded.
pub fn interruptibly<T: Send + 'static>(
    py: Python,
    keys: u64,
    work: impl FnOnce() -> Outcome<T> + Send + 'static,
) -> Outcome<T> {
    if keys < 1 << 20 {
        return py.detach(work);
    }
    let (sender, mut receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(work()).is_ok()).map_err(PyErr::from)?;
    loop {
        let waiting = &mut receiver;
        match py.detach(move || waiting.recv_timeout(Duration::from_millis(20))) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(_) => return Err(PyRuntimeError::new_err("the build stopped").into()),
        }
    }
}
