/** Schemas of zod, and of any other library that implements Standard Schema and Standard JSON Schema. */

import type { Schema } from "./description.ts";
import { InvalidInput } from "./errors.ts";

type Side = "input" | "output";

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
}

type Verdict<Output> = { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** The part of the two standards that the SDK uses. */
export interface StandardSchema<Input = unknown, Output = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly types?: { readonly input: Input; readonly output: Output };
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>;
    /** It is optional here so that a library without it gets a clearer error than a type's. */
    readonly jsonSchema?: Record<Side, (options: { target: "draft-2020-12" }) => Record<string, unknown>>;
  };
}

export type OutputOf<S extends StandardSchema> = NonNullable<S["~standard"]["types"]>["output"];

/** A function whose schemas are not read from its types. */
export interface WithSchema<Result> {
  (parameters: unknown): Promise<Result>;
  schemas: { input: StandardSchema; output?: StandardSchema };
}

/**
 * Makes a tool, a prompt or a resource from schemas. `run` gets the arguments as `input` parsed them, with its defaults,
 * transforms and refinements. With `output`, a tool's result is parsed too, and is structured.
 */
export function withSchema<Parsed, Returned>(
  schemas: { input: StandardSchema<unknown, Parsed>; output: StandardSchema<Returned> },
  run: (parameters: Parsed) => NoInfer<Returned> | Promise<NoInfer<Returned>>,
): WithSchema<unknown>;
export function withSchema<Parsed, Result>(
  schemas: { input: StandardSchema<unknown, Parsed>; output?: never },
  run: (parameters: Parsed) => Result | Promise<Result>,
): WithSchema<Result>;
export function withSchema(schemas: WithSchema<unknown>["schemas"], run: (parameters: unknown) => unknown): WithSchema<unknown> {
  const checked = async (parameters: unknown): Promise<unknown> => {
    const result = await run(await parse(schemas.input, parameters, "An argument"));
    if (!schemas.output) {
      return result;
    }
    const verdict = await schemas.output["~standard"].validate(result);
    if (verdict.issues) {
      throw new TypeError(`the result does not fit the output schema: ${describeIssues(verdict.issues)}`);
    }
    return verdict.value;
  };
  return Object.assign(checked, { schemas });
}

export function isStandardSchema(value: object): value is StandardSchema {
  return "~standard" in value;
}

/** `owner` is what to call the schema's user in a message. */
export function jsonSchemaOf(schema: StandardSchema, side: Side, owner: string): Schema {
  const { vendor, jsonSchema } = schema["~standard"];
  if (!jsonSchema) {
    const remedy = "Use a library that implements Standard JSON Schema, such as zod 4.2 or later (not zod/mini)";
    throw new TypeError(`${owner}: this ${vendor} schema cannot give a JSON Schema. ${remedy}.`);
  }
  let converted: Schema;
  try {
    converted = jsonSchema[side]({ target: "draft-2020-12" });
  } catch (error) {
    throw new TypeError(`${owner}: its ${side} schema has no JSON form: ${(error as Error).message}`);
  }
  if (converted.type !== "object") {
    throw new TypeError(`${owner}: its ${side} schema must be for an object, such as z.object({ ... }).`);
  }
  // That draft is MCP's default.
  const { $schema, ...rest } = converted;
  return rest;
}

/** `subject` starts the sentence that says what is wrong. */
export async function parse<T>(schema: StandardSchema<unknown, T>, value: unknown, subject: string): Promise<T> {
  return valueOf(await schema["~standard"].validate(value), subject);
}

export function parseSync<T>(schema: StandardSchema<unknown, T>, value: unknown, subject: string): T {
  const verdict = schema["~standard"].validate(value);
  if (verdict instanceof Promise) {
    throw new TypeError(`${subject} cannot have an asynchronous check.`);
  }
  return valueOf(verdict, subject);
}

function valueOf<T>(verdict: Verdict<T>, subject: string): T {
  if (verdict.issues) {
    throw new InvalidInput(`${subject} is not valid: ${describeIssues(verdict.issues)}`);
  }
  return verdict.value;
}

function describeIssues(issues: readonly Issue[]): string {
  const lines = issues.map(({ message, path = [] }) => {
    const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
    return keys.length > 0 ? `\`${keys.join(".")}\`: ${message}` : message;
  });
  return lines.join("; ");
}
