//! Tidying up before Ctrl-C or SIGTERM ends the process.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

const PAUSE: Duration = Duration::from_millis(20);
/// How long tidying may wait, as for a reader that has stopped reading.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Signals {
    /// The one that has come, or 0.
    caught: Arc<AtomicUsize>,
    is_saving: AtomicBool,
}

impl Signals {
    /// Runs a job. If a signal comes first, `tidy` runs on another thread, and the signal then ends the process.
    pub fn watching<T>(
        &self,
        job: impl FnOnce() -> T,
        tidy: impl FnOnce() + Send,
    ) -> io::Result<T> {
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(signal, self.caught.clone(), signal as usize)?;
        }
        let (running, ended) = std::sync::mpsc::channel::<()>();
        thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, move || {
                while self.caught.load(SeqCst) == 0 {
                    if ended.recv_timeout(PAUSE) != Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                        return;
                    }
                }
                let (tidying, start) = (scope.spawn(tidy), Instant::now());
                while !tidying.is_finished() && (start.elapsed() < GRACE || self.is_saving.load(SeqCst)) {
                    thread::sleep(PAUSE);
                }
                _ = signal_hook::low_level::emulate_default_handler(self.caught.load(SeqCst) as i32);
            })?;
            let outcome = job();
            drop(running);
            Ok(outcome)
        })
    }

    /// Never returns once a signal has come, so that the job leaves the rest to the tidying.
    pub fn stand_aside(&self) {
        while self.caught.load(SeqCst) != 0 {
            thread::park();
        }
    }

    /// What is left waits on nobody, so it gets as long as it takes.
    pub fn allow_saving(&self) {
        self.is_saving.store(true, SeqCst);
    }
}
