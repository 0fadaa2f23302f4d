/**
 * The plugin's own key-value store. It needs no grant, and outlives calls and restarts.
 * A value is anything that has a JSON form. `undefined` stands for an absent key.
 */

import * as host from "cubby:plugin/store@1.1.0";

import { requireAnswers } from "./dialogue.ts";
import { Failed } from "./errors.ts";

const KEYS_PER_REQUEST = 1000;

/** The value under `key`. */
export function get<T>(key: string): T | undefined {
  return decode(ask(() => host.get(key)));
}

/** Stores `value` under `key`. Once this returns, the value survives a crash. */
export function set(key: string, value: unknown): void {
  requireAnswers();
  const bytes = encode(value);
  ask(() => (bytes ? host.set(key, bytes) : host.delete(key)));
}

/** Removes `key`, if it is there. */
function remove(key: string): void {
  set(key, undefined);
}
export { remove as delete };

/** Stores and returns `change(old value)`. If another call gets in between, `change` runs again. */
export function update<T>(key: string, change: (old: T | undefined) => T): T {
  for (;;) {
    const old = ask(() => host.get(key));
    const value = change(decode(old));
    requireAnswers();
    if (ask(() => host.compareAndSwap(key, old, encode(value)))) {
      return value;
    }
  }
}

/** Every key that starts with `prefix`, in byte order. */
export function keys(prefix = ""): string[] {
  const found: string[] = [];
  for (;;) {
    const page = ask(() => host.keys(prefix, found.at(-1), KEYS_PER_REQUEST));
    if (page.length === 0) {
      return found;
    }
    found.push(...page);
  }
}

function encode(value: unknown): Uint8Array | undefined {
  return value === undefined ? undefined : new TextEncoder().encode(JSON.stringify(value));
}

function decode<T>(bytes: Uint8Array | undefined): T | undefined {
  return bytes && JSON.parse(new TextDecoder().decode(bytes));
}

function ask<T>(request: () => T): T {
  try {
    return request();
  } catch (error) {
    const { payload } = error as { payload?: { val: string } };
    throw payload ? new Failed(payload.val) : error;
  }
}
