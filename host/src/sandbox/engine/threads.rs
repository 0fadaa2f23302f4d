//! The threads that run guests, where one that does not come back is replaced.
//!
//! wasmtime checks for timeouts only in loops, at function entry and before bulk operations, so a guest can avoid every
//! check. A hung disk holds a thread too. A tokio runtime cannot add a worker, so guests have this small pool.

use std::collections::{HashMap, VecDeque};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::{io, thread};

use async_task::Runnable;
use futures::FutureExt;
use parking_lot::{Condvar, Mutex, MutexGuard};
use tokio::runtime::{Builder, Handle, Runtime};

/// A guest yields at every tick, so a thread that has missed this many is stuck.
const STUCK_AFTER_TICKS: u64 = 5;

pub struct GuestThreads {
    shared: Arc<Shared>,
    /// Drives the timers and connections that guests wait on.
    reactor: Option<Runtime>,
}

struct Shared {
    state: Mutex<State>,
    has_work: Condvar,
    reactor: Handle,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Runnable>,
    /// The tick at which each worker began the task that it is running. A worker that is not here ends.
    workers: HashMap<u64, Option<u64>>,
    last_worker: u64,
    ticks: u64,
}

impl GuestThreads {
    pub fn start(count: usize) -> io::Result<Self> {
        let reactor = Builder::new_multi_thread().worker_threads(1).thread_name("guest-io").enable_all().build()?;
        let shared = Shared { state: Mutex::default(), has_work: Condvar::new(), reactor: reactor.handle().clone() };
        let this = Self { shared: Arc::new(shared), reactor: Some(reactor) };
        for _ in 0..count {
            this.add_worker(&mut this.shared.state.lock())?;
        }
        Ok(this)
    }

    /// Dropping the returned future stops the task, and a panic gives `None`.
    pub fn spawn<T, F>(&self, task: F) -> impl Future<Output = Option<T>> + use<T, F>
    where
        T: Send + 'static,
        F: Future<Output = T> + Send + 'static,
    {
        let shared = self.shared.clone();
        let schedule = move |runnable| {
            shared.state.lock().queue.push_back(runnable);
            shared.has_work.notify_one();
        };
        let (runnable, task) = async_task::spawn(AssertUnwindSafe(task).catch_unwind(), schedule);
        runnable.schedule();
        task.fallible().map(|outcome| outcome?.ok())
    }

    /// Replaces the workers that are stuck. Each still holds its call's slot, so their number is bounded.
    pub fn tick(&self) {
        let mut state = self.shared.state.lock();
        state.ticks += 1;
        let is_stuck = |began: &Option<u64>| began.is_some_and(|began| state.ticks - began > STUCK_AFTER_TICKS);
        let stuck: Vec<u64> = state.workers.iter().filter(|(_, began)| is_stuck(began)).map(|(id, _)| *id).collect();
        for id in stuck {
            // If the system has no thread to give, the next tick tries again.
            if self.add_worker(&mut state).is_ok() {
                state.workers.remove(&id);
            }
        }
    }

    fn add_worker(&self, state: &mut State) -> io::Result<()> {
        let id = state.last_worker + 1;
        let shared = self.shared.clone();
        thread::Builder::new().name("guest".into()).spawn(move || shared.work(id))?;
        state.last_worker = id;
        state.workers.insert(id, None);
        Ok(())
    }
}

impl Drop for GuestThreads {
    fn drop(&mut self) {
        self.shared.state.lock().workers.clear();
        self.shared.has_work.notify_all();
        if let Some(reactor) = self.reactor.take() {
            reactor.shutdown_background();
        }
    }
}

impl Shared {
    fn work(&self, id: u64) {
        let _reactor = self.reactor.enter();
        let mut guard = self.state.lock();
        loop {
            let state = &mut *guard;
            let Some(began) = state.workers.get_mut(&id) else { break };
            match state.queue.pop_front() {
                Some(runnable) => {
                    *began = Some(state.ticks);
                    MutexGuard::unlocked(&mut guard, || runnable.run());
                }
                None => {
                    *began = None;
                    self.has_work.wait(&mut guard);
                }
            }
        }
    }
}
