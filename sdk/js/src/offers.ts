/** What the plugin offers: the build's description, with the schemas that only running code can give. */

import described from "cubby:description";

import type { Described, Schema } from "./description.ts";
import type { Plugin } from "./plugin.ts";
import { type WithSchema, jsonSchemaOf } from "./standard-schema.ts";

export const VARIABLE = /\{(\+?)(\w+)\}/g;

export type Kind = "tools" | "prompts" | "resources";

export interface Offer extends Described {
  input: Schema;
  run: (parameters: never) => unknown;
}

/** By name, or by URI. */
export function offersOf(plugin: Plugin, kind: Kind): Map<string, Offer> {
  const offers = new Map<string, Offer>();
  for (const [key, description] of Object.entries(described[kind])) {
    const functions = plugin[kind] ?? {};
    const { schemas } = functions[key] as Partial<WithSchema<unknown>>;
    const input = schemas ? closed(jsonSchemaOf(schemas.input, "input", key)) : (description.input ?? {});
    const output = schemas?.output ? jsonSchemaOf(schemas.output, "output", key) : description.output;
    if (kind !== "tools") {
      requireText(key, input);
    }
    if (kind === "resources") {
      requireVariables(key, input);
    }
    offers.set(key, { ...description, input, output, run: (parameters) => functions[key](parameters) });
  }
  return offers;
}

export function settingsSchemaOf({ settings }: Plugin): Schema | undefined {
  if (settings?.schema) {
    return closed(jsonSchemaOf(settings.schema, "input", "settings"));
  }
  const schema = described.settings;
  if (!schema) {
    return undefined;
  }
  const defaults = settings?.defaults ?? {};
  for (const [name, value] of Object.entries(defaults)) {
    Object.assign(schema.properties?.[name] ?? {}, { default: value });
  }
  return { ...schema, required: schema.required?.filter((name) => !(name in defaults)) };
}

export function variablesOf(uri: string): string[] {
  return [...uri.matchAll(VARIABLE)].map(([, , name]) => name);
}

/** zod drops an unknown key in silence, so a misspelt name would leave its default in force. */
function closed(schema: Schema): Schema {
  // `additionalProperties` cannot see the properties that these keywords bring in.
  const isComposed = ["allOf", "anyOf", "oneOf", "$ref"].some((keyword) => keyword in schema);
  return isComposed ? schema : { additionalProperties: false, ...schema };
}

function requireText(key: string, input: Schema): void {
  for (const [name, schema] of Object.entries(input.properties ?? {})) {
    if (schema.type !== "string") {
      throw new TypeError(`${key}: \`${name}\` must be a string, since prompts and resources get only text.`);
    }
  }
}

function requireVariables(uri: string, input: Schema): void {
  if (uri.replace(VARIABLE, "").includes("{")) {
    throw new TypeError(`${uri} may hold only variables such as {name} and {+path}.`);
  }
  const stray = Object.keys(input.properties ?? {}).find((name) => !variablesOf(uri).includes(name));
  if (stray) {
    throw new TypeError(`${uri}: its function takes \`${stray}\`, which is not a variable of the URI.`);
  }
}
