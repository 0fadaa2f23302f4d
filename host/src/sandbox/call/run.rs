//! Runs one round of a call: its turn, its deadline and its report.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use tokio::sync::oneshot;
use tokio::time::{timeout, timeout_at};
use wasmtime::Store;
use wasmtime::component::Instance;

use super::failure;
use super::guest::{CallState, Guest};
use super::instances::RunningCall;
use super::linked::Linked;
use super::profile::Profile;
use super::stateful::{Loss, Purpose, Setup, StateEntry, StateTable, StatefulInstance};
use crate::model::{CallError, Caller, Change, ClientId};
use crate::policy::Denial;
use crate::sandbox::capabilities::files::claim_descriptors;
use crate::sandbox::context::CallContext;
use crate::sandbox::faults::{Exceeded, HostPanic, is_out_of_memory};
use crate::sandbox::notes::{Failure, Notes};

/// How a call ended, and what it left behind.
pub struct Report<T> {
    pub result: Result<T, CallError>,
    pub denials: Vec<Denial>,
    /// What the plugin says has changed.
    pub changes: Vec<Change>,
    /// What the host has to tell the user, in whole sentences.
    pub warnings: Vec<String>,
    /// The call failed for a reason that is not the plugin's.
    pub is_host_fault: bool,
}

impl<T> Report<T> {
    /// For a call that never began.
    pub(in crate::sandbox) fn not_started(error: CallError) -> Self {
        Self { result: Err(error), denials: Vec::new(), changes: Vec::new(), warnings: Vec::new(), is_host_fault: true }
    }

    /// For an answer that the plugin gave when it was described.
    pub(in crate::sandbox) fn known(value: T) -> Self {
        Self { result: Ok(value), denials: Vec::new(), changes: Vec::new(), warnings: Vec::new(), is_host_fault: false }
    }
}

/// A trap, the plugin's own error, or a value.
type Ending<T> = wasmtime::Result<Result<T, CallError>>;

/// What the work of a call gives.
pub type Attempt<'a, T> = BoxFuture<'a, Ending<T>>;

/// What a call does with its instance.
pub trait Work<T>:
    for<'a> FnOnce(&'a Linked, &'a mut Store<Guest>, Instance) -> Attempt<'a, T> + Send + 'static
{
}

impl<T, W> Work<T> for W where
    W: for<'a> FnOnce(&'a Linked, &'a mut Store<Guest>, Instance) -> Attempt<'a, T> + Send + 'static
{
}

/// The parts of a call that are known before it has a turn.
pub struct CallRequest<'a> {
    pub linked: Arc<Linked>,
    pub profile: &'a Profile,
    pub caller: Caller,
    /// For its turn.
    pub wait_limit: Duration,
    pub time_limit: Duration,
}

/// Which instance a call to a plugin with state runs on.
pub struct StateOwner {
    pub table: Arc<StateTable>,
    pub client: ClientId,
    pub setup: Setup,
    pub purpose: Purpose,
}

impl CallRequest<'_> {
    /// Runs `work` on a fresh instance. Dropping the future stops it.
    pub async fn run<T: Send + 'static>(self, work: impl Work<T>) -> Report<T> {
        let Self { linked, profile, caller, wait_limit, time_limit } = self;
        let Ok(Some(slot)) = timeout(wait_limit, profile.queue.enter()).await else {
            return Report::not_started(failure::busy(&profile.context));
        };
        let context = CallContext::new(profile.context.clone(), time_limit, claim_descriptors());
        let call = Arc::new(RunningCall { linked, state: CallState::new(context, profile, caller), slot });

        let (reply, replied) = oneshot::channel();
        let running = call.clone();
        let _task = call.linked.runtime.spawn(async move {
            let mut store = running.first_store();
            let ending = match running.linked.pre.instantiate_async(&mut store).await {
                Ok(instance) => work(&running.linked, &mut store, instance).await,
                Err(error) => Err(error),
            };
            // The reply leaves first, so that wiping the instance is off the caller's clock.
            _ = reply.send(ending);
        });
        report(&call.state, by_deadline(&call, replied).await.flatten())
    }

    /// Runs `work` on the client's own instance, which is started if need be. Dropping the future drops that instance,
    /// unless the call is a lookup.
    pub async fn run_with_state<T: Send + 'static>(self, owner: StateOwner, work: impl Work<T>) -> Report<T> {
        let Self { linked, profile, caller, wait_limit, time_limit } = self;
        let StateOwner { table, client, setup, purpose } = owner;
        let entry = table.entry(&profile.context.name, &client);
        let Ok(Some(slot)) = timeout(wait_limit, profile.queue.enter_after(entry.turn())).await else {
            return Report::not_started(failure::busy_with_state(&profile.context));
        };
        let kept = entry.take(setup, purpose);
        let (linked, state) = match &kept {
            Some(kept) => (kept.linked.clone(), kept.state.renewed(time_limit, caller)),
            None => {
                let context = CallContext::new(profile.context.clone(), time_limit, claim_descriptors()).with_state();
                (linked, CallState::new(context, profile, caller))
            }
        };
        let call = Arc::new(RunningCall { linked, state, slot });

        let finish = async move {
            let (reply, replied) = oneshot::channel();
            let running = call.clone();
            let _task = call.linked.runtime.spawn(async move {
                _ = reply.send(work_on(&running, kept, work).await);
            });
            let ending = end_turn(&entry, purpose, by_deadline(&call, replied).await.flatten());
            table.stay_within_limit();
            report(&call.state, ending)
        };
        if purpose != Purpose::Lookup {
            return finish.await;
        }
        // Editors cancel completions at each keystroke, which must not cost the state.
        let lookup = tokio::spawn(finish).await;
        lookup.unwrap_or_else(|_| Report::not_started(failure::host_fault(&profile.context)))
    }
}

/// This timer runs on the caller's thread, so it fires even if the guest never yields.
async fn by_deadline<T>(call: &RunningCall, replied: oneshot::Receiver<T>) -> wasmtime::Result<T> {
    match timeout_at(call.state.context.deadline(), replied).await {
        Ok(Ok(reply)) => Ok(reply),
        Ok(Err(_)) => Err(HostPanic.into()),
        Err(_) => Err(Exceeded::Time.into()),
    }
}

/// Gives the instance back, unless it trapped.
async fn work_on<T>(
    call: &Arc<RunningCall>,
    kept: Option<StatefulInstance>,
    work: impl Work<T>,
) -> wasmtime::Result<(StatefulInstance, Ending<T>)> {
    let (mut store, instance) = match kept {
        Some(StatefulInstance { mut store, instance, .. }) => {
            call.resume(&mut store);
            (store, instance)
        }
        None => {
            let mut store = call.first_store();
            let instance = call.linked.pre.instantiate_async(&mut store).await?;
            (store, instance)
        }
    };
    let ending = match work(&call.linked, &mut store, instance).await {
        // A result is measured after the guest has returned, so the instance is sound.
        Err(error) if !matches!(error.downcast_ref(), Some(Exceeded::Result)) => return Err(error),
        ending => ending,
    };
    let state = call.state.without_caller();
    store.data_mut().suspend(&state);
    Ok((StatefulInstance { store, instance, state, linked: call.linked.clone() }, ending))
}

fn end_turn<T>(
    entry: &StateEntry,
    purpose: Purpose,
    outcome: wasmtime::Result<(StatefulInstance, Ending<T>)>,
) -> Ending<T> {
    match outcome {
        Ok((kept, ending)) => {
            entry.put_back(kept, purpose);
            ending
        }
        Err(error) => {
            let timed_out = matches!(error.downcast_ref(), Some(Exceeded::Time));
            entry.lose(if timed_out { Loss::TimedOut } else { Loss::Trapped });
            Err(error)
        }
    }
}

fn report<T>(call: &CallState, ending: Ending<T>) -> Report<T> {
    let is_host_fault = ending.as_ref().is_err_and(|error| error.is::<HostPanic>() || is_out_of_memory(error));
    let result = ending.unwrap_or_else(|error| Err(failure::stopped(call, &error)));
    call.output.log(&call.context.plugin.name);
    if let Err(error) = &result {
        call.context.fail(&Failure::Error(error.to_string()));
    }
    let Notes { denials, changes, warnings, .. } = call.context.take_notes();
    call.traffic.report();
    Report { result, denials, changes, warnings, is_host_fault }
}
