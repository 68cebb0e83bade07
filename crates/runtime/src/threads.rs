//! A persistent pool that runs one range of iterations at a time, with the calling thread taking a share.

use std::hint::spin_loop;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{num, ptr};

use smallvec::SmallVec;

const MAX_THREADS: usize = 256;
/// Waking a parked thread costs tens of microseconds, so a worker waits about that long for more work.
const SPIN_TIME: Duration = Duration::from_micros(100);
const WORKER_STACK_BYTES: usize = 4 << 20;
/// What a mailbox holds once its worker has accepted the job.
const RUNNING: *mut () = ptr::dangling_mut();

/// Whoever holds the lock has the workers to itself.
static WORKERS: Mutex<Vec<Worker>> = Mutex::new(Vec::new());

struct Worker {
    mailbox: Arc<Mailbox>,
    thread: Thread,
}

/// Null, `RUNNING`, or a `Job` that is on offer.
#[derive(Default)]
#[repr(align(128))]
struct Mailbox(AtomicPtr<()>);

/// The iterations that one thread starts on. The same thread gets the same ones in every call, and so
/// finds their data in its cache.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

struct Job<'a> {
    shares: &'a [Share],
    smallest_chunk: u64,
    body: &'a (dyn Fn(Range<u64>) + Sync),
}

impl Job<'_> {
    /// Works through one share, then helps with the others. Under the C ABI a panic aborts, and so cannot
    /// free the job while another thread reads it.
    extern "C" fn work(&self, own: usize) {
        for share in self.shares[own..].iter().chain(&self.shares[..own]) {
            // Chunks shrink towards the end, so that threads finish together.
            let chunk_end = |start: u64| {
                let left = share.end - start;
                start + (left / 4).max(self.smallest_chunk).min(left)
            };
            let claim = |start| (start < share.end).then(|| chunk_end(start));
            while let Ok(start) = share.next.fetch_update(Relaxed, Relaxed, claim) {
                (self.body)(start..chunk_end(start));
            }
        }
    }
}

impl Worker {
    fn spawn(share: usize) -> Option<Self> {
        let mailbox = Arc::<Mailbox>::default();
        let shared = Arc::clone(&mailbox);
        let builder = thread::Builder::new().name("tensorlift".into()).stack_size(WORKER_STACK_BYTES);
        let thread = builder.spawn(move || shared.serve(share)).ok()?.thread().clone();
        Some(Self { mailbox, thread })
    }
}

impl Mailbox {
    fn serve(&self, share: usize) {
        loop {
            let job = self.wait_for_offer();
            if self.0.compare_exchange(job, RUNNING, Acquire, Relaxed).is_ok() {
                // SAFETY: the offer was still open, and its maker waits in `withdraw` until the store below.
                unsafe { &*job.cast::<Job>() }.work(share);
                self.0.store(ptr::null_mut(), Release);
            }
        }
    }

    fn wait_for_offer(&self) -> *mut () {
        let mut since = Instant::now();
        loop {
            for _ in 0..32 {
                let job = self.0.load(Relaxed);
                if !job.is_null() {
                    return job;
                }
                spin_loop();
            }
            if since.elapsed() > SPIN_TIME {
                thread::park();
                since = Instant::now();
            }
        }
    }

    /// Takes back an offer, or waits for the worker if it has accepted.
    fn withdraw(&self, job: *mut ()) {
        if self.0.compare_exchange(job, ptr::null_mut(), Relaxed, Relaxed).is_ok() {
            return;
        }
        let mut spins = 0_u64;
        while !self.0.load(Acquire).is_null() {
            spins += 1;
            if spins < 2000 { spin_loop() } else { thread::yield_now() }
        }
    }
}

/// The number of threads that a request stands for: 0 is one per core.
pub fn thread_count(requested: usize) -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, num::NonZero::get));
    if requested == 0 { *CORES } else { requested }.min(MAX_THREADS)
}

/// Calls `body`, which must not panic, on disjoint ranges that cover `0..count`. While the pool serves
/// another caller, or an enclosing loop, this thread does all the work.
pub fn for_each_range(count: u64, threads: usize, body: &(dyn Fn(Range<u64>) + Sync)) {
    let threads = (thread_count(threads) as u64).min(count) as usize;
    let Some(mut workers) = (threads > 1).then(|| WORKERS.try_lock().ok()).flatten() else {
        return body(0..count);
    };
    while workers.len() + 1 < threads
        && let Some(worker) = Worker::spawn(workers.len() + 1)
    {
        workers.push(worker);
    }
    let boundary = |share: usize| (u128::from(count) * share as u128 / threads as u128) as u64;
    let shares = (0..threads).map(|share| Share { next: boundary(share).into(), end: boundary(share + 1) });
    let shares: SmallVec<[Share; 16]> = shares.collect();
    let job = Job { shares: &shares, smallest_chunk: count.div_ceil(threads as u64 * 16), body };
    let offer = ptr::from_ref(&job).cast_mut().cast();
    for worker in workers.iter().take(threads - 1) {
        worker.mailbox.0.store(offer, Release);
        worker.thread.unpark();
    }
    job.work(0);
    workers.iter().take(threads - 1).for_each(|worker| worker.mailbox.withdraw(offer));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_iteration_runs_once_under_nested_and_competing_callers() {
        let check = |count: u64, threads: usize| {
            let visits: Vec<AtomicU64> = (0..count * 3).map(|_| AtomicU64::new(0)).collect();
            for_each_range(count, threads, &|rows| {
                for row in rows {
                    for_each_range(3, threads, &|columns| {
                        columns
                            .for_each(|column| _ = visits[(row * 3 + column) as usize].fetch_add(1, Relaxed));
                    });
                }
            });
            assert!(visits.iter().all(|visit| visit.load(Relaxed) == 1), "{count} on {threads} threads");
        };
        thread::scope(|scope| {
            for threads in [0, 1, 2, 5] {
                scope.spawn(move || (0..300).for_each(|count| check(count, threads)));
            }
        });
    }
}
