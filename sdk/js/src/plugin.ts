import * as host from "cubby:plugin/call@1.1.0";

import type { Access } from "./access.ts";
import type { Message } from "./content.ts";

type Functions<Result> = Record<string, (parameters: never) => Result | Promise<Result>>;

/** Reads the user's settings. Call it inside a tool: there are none while the plugin is built. */
export interface Settings<T> {
  (): T;
  defaults: Partial<T>;
}

/** Each function takes one object, or nothing. Its types and doc comments are read when the plugin is built. */
export interface Plugin {
  /** By name. One that returns an object gives a structured result. */
  tools?: Functions<unknown>;
  /** By name. */
  prompts?: Functions<string | Message[]>;
  /** By URI. Each `{name}` or `{+path}` in the URI is passed to the function. */
  resources?: Functions<string | object>;
  settings?: Settings<object>;
  access?: Access[];
}

/** Makes the default export of `src/plugin.ts`. */
export function definePlugin<P extends Plugin>(plugin: P): P {
  return plugin;
}

/** Declares what the user may set in Cubby's config. Pass the result to `definePlugin`. */
export function defineSettings<T extends object>(defaults: Partial<T> = {}): Settings<T> {
  return Object.assign((): T => ({ ...defaults, ...JSON.parse(host.settings()) }), { defaults });
}
