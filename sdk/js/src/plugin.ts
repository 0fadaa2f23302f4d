import * as host from "cubby:plugin/call@1.1.0";

import type { Access } from "./access.ts";
import type { Message } from "./content.ts";
import { type OutputOf, type StandardSchema, isStandardSchema, parseSync } from "./standard-schema.ts";

type Functions<Result> = Record<string, (parameters: never) => Result | Promise<Result>>;

/** Gets what was typed so far, and the arguments that are already filled in. Returns the values, best first. */
type Completer = (typed: string, known: Record<string, string | undefined>) => string[] | Promise<string[]>;

/** Reads the user's settings. Call it inside a tool: there are none while the plugin is built. */
export interface Settings<T> {
  (): T;
  defaults: Partial<T>;
  schema?: StandardSchema;
}

/** Each function takes one object, or nothing. Its types and doc comments are read when the plugin is built. */
export interface Plugin {
  /** By name. One that returns an object gives a structured result. */
  tools?: Functions<unknown>;
  /** By name. */
  prompts?: Functions<string | Message[]>;
  /** By URI. Each `{name}` or `{+path}` in the URI is passed to the function. */
  resources?: Functions<string | object>;
  /** By a prompt's name or a resource's URI template, and then by argument. */
  completions?: Record<string, Record<string, Completer>>;
  settings?: Settings<object>;
  access?: Access[];
}

/** Makes the default export of `src/plugin.ts`. */
export function definePlugin<P extends Plugin>(plugin: P): P {
  return plugin;
}

/** Declares what the user may set in Cubby's config, by a schema of zod or a library like it. */
export function defineSettings<S extends StandardSchema>(schema: S): Settings<OutputOf<S>> & { schema: S };
/** Declares what the user may set in Cubby's config. Pass the result to `definePlugin`. */
export function defineSettings<T extends object>(defaults?: Partial<T>): Settings<T>;
export function defineSettings(given: object = {}): Settings<object> {
  if (isStandardSchema(given)) {
    const read = (): object => parseSync(given, JSON.parse(host.settings()), "A setting") as object;
    return Object.assign(read, { defaults: {}, schema: given });
  }
  return Object.assign((): object => ({ ...given, ...JSON.parse(host.settings()) }), { defaults: given });
}
