/** What the host and the build provide. A WIT `err` is thrown, with its value as the error's `payload`. */

declare module "cubby:plugin/call@1.1.0" {
  export function timeLeft(): bigint;
  export function resultLimit(): bigint;
  export function grantedPaths(): { path: string; writable: boolean }[];
  export function timeZone(): string;
  export function settings(): string;
  export function canAsk(kind: string): boolean;
  export function progress(done: number, total: number | undefined, message: string | undefined): void;
  export function log(level: string, message: string): void;
  export function resourceChanged(uri: string): void;
}

declare module "cubby:plugin/store@1.1.0" {
  export function get(key: string): Uint8Array | undefined;
  export function set(key: string, value: Uint8Array): void;
  function remove(key: string): void;
  export { remove as delete };
  export function compareAndSwap(key: string, expected: Uint8Array | undefined, value: Uint8Array | undefined): boolean;
  export function keys(prefix: string, after: string | undefined, limit: number): string[];
}

declare module "wasi:filesystem/preopens@0.2.0" {
  export type Flags = Record<string, boolean>;
  export interface Descriptor {
    openAt(pathFlags: Flags, path: string, openFlags: Flags, flags: Flags): Descriptor;
    read(length: bigint, offset: bigint): [Uint8Array<ArrayBuffer>, boolean];
    write(buffer: Uint8Array, offset: bigint): bigint;
    readDirectory(): { readDirectoryEntry(): { type: string; name: string } | undefined };
    createDirectoryAt(path: string): void;
    unlinkFileAt(path: string): void;
  }
  export function getDirectories(): [Descriptor, string][];
}

declare module "cubby:description" {
  const description: import("./description.ts").Description;
  export default description;
}

/** For each line of the bundle, the author's `file:line`, or nothing for the SDK's own. */
declare const CUBBY_SOURCE_LINES: string[];
