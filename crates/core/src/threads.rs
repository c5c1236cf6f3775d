//! Sharing work among a few threads that last only as long as it does.

use std::sync::Mutex;

/// With fewer keys than this for each, a further thread takes longer to start than it saves.
const LEAST_KEYS: usize = 1 << 18;

/// How many of `threads` are worth starting for this many keys: one at least.
pub fn worth(threads: usize, keys: usize) -> usize {
    threads.min(keys / LEAST_KEYS).max(1)
}

/// `work` of each job, in the jobs' order. Each thread has a scratch value, which its jobs reuse.
///
/// The caller's thread is one of the `threads`, and does the share of any that cannot be started.
pub fn map<J: Send, S: Default, T: Send>(
    threads: usize,
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(&mut S, J) -> T + Sync,
) -> Vec<T> {
    let jobs = Vec::from_iter(jobs);
    let (helpers, mut scratch) = (threads.min(jobs.len()).saturating_sub(1), S::default());
    if helpers == 0 {
        return jobs.into_iter().map(|job| work(&mut scratch, job)).collect();
    }
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let serve = |scratch: &mut S| {
        let jobs = std::iter::from_fn(|| queue.lock().ok()?.next());
        Vec::from_iter(jobs.map(|(index, job)| (index, work(scratch, job))))
    };
    let mut done = std::thread::scope(|scope| {
        let start =
            |_| std::thread::Builder::new().spawn_scoped(scope, || serve(&mut S::default()));
        let (helpers, mut done) =
            (Vec::from_iter((0..helpers).flat_map(start)), serve(&mut scratch));
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|it| it.0);
    done.into_iter().map(|it| it.1).collect()
}

#[test]
fn results_come_in_the_order_of_their_jobs() {
    for threads in [0, 1, 3, 200] {
        assert!(
            map(threads, 0..100, |(): &mut (), job| 2 * job).into_iter().eq((0..200).step_by(2))
        );
    }
}
