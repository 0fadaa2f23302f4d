//! How wasmtime is configured.

use std::num::NonZeroUsize;

use wasmtime::{Config, Enabled, InstanceAllocationStrategy, PoolingAllocationConfig};

use crate::sandbox::limits::{
    MAX_CORE_INSTANCES, MAX_FRAMES, MAX_INSTANCES, MAX_MEMORIES, MAX_TABLE_ELEMENTS, MAX_TABLES,
};

const KEEP_RESIDENT: usize = 2 << 20;
/// An interpreter uses this stack for each call of the language that it runs. With wasmtime's default of 512 KiB,
/// JavaScript overflows at a tenth of the depth that Node allows.
const GUEST_STACK: usize = 4 << 20;
/// What is left for the host's own functions when a guest has used all of its stack.
const HOST_STACK: usize = 3 << 19;

/// How guests' memories are laid out. Compiled code depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Layout {
    /// Each memory reserves 4 GiB, so it needs no bounds checks. Except on Windows, they come from a pool.
    Pooled,
    /// For systems that cap address space.
    Compact,
}

pub fn config(layout: Layout) -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).wasm_backtrace_max_frames(NonZeroUsize::new(MAX_FRAMES));
    config.max_wasm_stack(GUEST_STACK).async_stack_size(GUEST_STACK + HOST_STACK);
    // A guest's backtrace names functions, and no places within them.
    config.generate_address_map(false);
    // Cubby reads no native backtraces, and registering unwind tables slows each load.
    if cfg!(not(windows)) {
        config.native_unwind_info(false);
    }
    // Mach ports are for programs that have a crash reporter. They do not survive a fork, and wasmtime aborts the
    // process if its handler thread fails to receive a message.
    config.macos_use_mach_ports(false);
    if layout == Layout::Compact {
        config.memory_reservation(0).memory_guard_size(64 << 10).memory_reservation_for_growth(64 << 20);
    }
    config
}

/// The pool has room for every instance to be as large as any may be, so no plugin can starve another.
pub fn allocation() -> InstanceAllocationStrategy {
    // wasmtime maps the whole table pool as writable. Windows charges all 4.27 GiB of it to the system's commit limit.
    if cfg!(windows) {
        return InstanceAllocationStrategy::OnDemand;
    }
    let instances = MAX_INSTANCES as u32;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(instances)
        .total_stacks(instances)
        .max_core_instances_per_component(MAX_CORE_INSTANCES)
        .total_core_instances(instances * MAX_CORE_INSTANCES)
        .max_memories_per_component(MAX_MEMORIES)
        .max_memories_per_module(MAX_MEMORIES)
        .total_memories(instances * MAX_MEMORIES)
        .max_tables_per_component(MAX_TABLES)
        .max_tables_per_module(MAX_TABLES)
        .total_tables(instances * MAX_TABLES)
        .table_elements(MAX_TABLE_ELEMENTS)
        .max_core_instance_size(4 << 20)
        .max_component_instance_size(16 << 20)
        .max_unused_warm_slots(32)
        .linear_memory_keep_resident(KEEP_RESIDENT)
        // A table of one page is wiped without a system call.
        .table_keep_resident(4 << 10)
        .pagemap_scan(Enabled::Auto);
    pool.into()
}
