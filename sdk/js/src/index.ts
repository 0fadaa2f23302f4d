/** Write Cubby plugins in TypeScript. A tool is a typed function with a doc comment. */

/// <reference path="./host.d.ts" />

export * as access from "./access.ts";
export * as ask from "./ask.ts";
export * as call from "./call.ts";
export { Content, type Message } from "./content.ts";
export { Failed, InvalidInput, NotFound, Unanswered } from "./errors.ts";
export * as fs from "./fs.ts";
export * as http from "./http.ts";
export { type Plugin, definePlugin, defineSettings } from "./plugin.ts";
export { type StandardSchema, withSchema } from "./standard-schema.ts";
export * as store from "./store.ts";
