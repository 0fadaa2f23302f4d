// What the engine gives the adapter beyond Node's API.

declare module 'cubby:plugin/call@1.1.0' {
    export function timeLeft(): bigint;
    export function grantedPaths(): { path: string; writable: boolean }[];
    export function timeZone(): string;
    export function settings(): string;
    export function canAsk(kind: string): boolean;
    export function hasState(): boolean;
    export function progress(done: number, total: number | undefined, message: string | undefined): void;
    export function log(level: string, message: string): void;
    export function listChanged(kind: string): void;
    export function resourceChanged(uri: string): void;
}

// From engine/hooks.rs and engine/generator/src/edits.rs.
declare var __cubby_exit: (status: number) => never;
declare var __cubby_resolve: (specifier: string, importer: string) => string | undefined;
declare var __cubby_load: (id: string) => string | undefined;
declare var __cubby_bindAwait: (continuation: Function) => Function;

// For the modules that the adapter writes.
declare var __cubby_builtin: (name: string) => unknown;

// wasm-rquickjs's own, which a new version of it may change.
declare var __wasm_rquickjs_child_uncaught: (error: unknown) => void;
declare var __wasm_rquickjs_handleUncaughtError: (error: unknown) => void;
declare var __wasm_rquickjs_ref_timer_count: () => number;
declare var __wasm_rquickjs_sync_builtin_esm_exports: Record<string, ((exports: unknown) => void) | undefined>;
