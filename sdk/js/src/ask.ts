/**
 * Questions for the user, the client or a model.
 *
 * A question with no answer yet rejects, which ends the call. Cubby asks, and the function runs again from the top,
 * where the same key and question now give the answer. So ask first, and cause side effects last. `Promise.all` asks
 * several things in one round.
 */

import * as host from "cubby:plugin/call@1.1.0";

import { Content, type Message } from "./content.ts";
import type { Schema } from "./description.ts";
import { type Case, answerTo } from "./dialogue.ts";
import { Failed } from "./errors.ts";
import { type StandardSchema, isStandardSchema, jsonSchemaOf, parse } from "./standard-schema.ts";
import { messagesOf } from "./wire.ts";

type Action = "accepted" | "declined" | "cancelled";

const ACTIONS: Action[] = ["accepted", "declined", "cancelled"];

/** What the user did with a question. Like any object it is truthy, even if they declined: test `action`. */
export class Choice<T> {
  constructor(
    readonly action: Action,
    /** What they filled in, if they accepted. */
    readonly value?: T,
  ) {}

  /** The value. If the user did not accept, it throws an error that says what they did. */
  accepted(): T {
    if (this.action !== "accepted") {
      throw new Failed(`The user ${this.action}.`);
    }
    return this.value as T;
  }
}

export interface ModelOptions {
  maxTokens: number;
  system?: string;
}

export interface ModelReply {
  /** All of the reply's text. */
  text: string;
  content: (string | Content)[];
  /** The name of the model that answered. */
  model: string;
  /** `endTurn`, `stopSequence`, `maxTokens` or a provider's own word. */
  stopReason?: string;
  /** Whether the model ran out of tokens before it finished. */
  isCutOff: boolean;
  /**
   * How many tokens of the question the model read, if its server seems to have dropped the rest.
   * Cubby can tell only when its own endpoint answers.
   */
  promptTruncatedTo?: number;
}

/** A folder that the client has open. */
export interface Root {
  uri: string;
  name?: string;
}

/** Whether this sort of question would be answered. If not, asking it fails the call and says what is missing. */
export function available(kind: "form" | "url" | "model" | "roots"): boolean {
  return host.canAsk(kind);
}

/**
 * Asks the user to fill in `T`, a flat object type, which the build turns into the form's schema.
 * For a yes or a no, use `confirm`. Never ask for a secret this way.
 */
export function form<T extends object = object>(key: string, message: string): Promise<Choice<T>>;
/** Asks the user to fill in a flat object, given by a schema of zod or a library like it. */
export function form<T>(key: string, message: string, fields: StandardSchema<unknown, T>): Promise<Choice<T>>;
/** Asks the user to fill in a flat object, given by a JSON Schema. */
export function form<T = Record<string, unknown>>(key: string, message: string, fields: Schema): Promise<Choice<T>>;
export async function form(key: string, message: string, fields?: StandardSchema | Schema): Promise<Choice<unknown>> {
  if (!fields) {
    throw new TypeError(`the form "${key}" has no schema: call ask.form directly in a file of src/, or pass one`);
  }
  const schema = isStandardSchema(fields) ? jsonSchemaOf(fields, "input", `the form "${key}"`) : fields;
  const answer = answerTo(key, { tag: "form", val: { message, schema: JSON.stringify(schema) } }, ACTIONS);
  if (answer.tag !== "accepted") {
    return new Choice(answer.tag as Action);
  }
  const values: unknown = JSON.parse((answer.val as string | undefined) ?? "{}");
  return new Choice("accepted", isStandardSchema(fields) ? await parse(fields, values, "The answer") : values);
}

/** Asks the user to agree. It is false if they decline or cancel. */
export async function confirm(key: string, message: string): Promise<boolean> {
  const choice = await form(key, message, { type: "object", properties: {} });
  return choice.action === "accepted";
}

/** Asks the user to open a page. */
export async function url(key: string, message: string, url: string): Promise<Choice<void>> {
  return new Choice(answerTo(key, { tag: "url", val: { message, url } }, ACTIONS).tag as Action);
}

/** Asks a language model. The plugin needs `access.model`. */
export async function model(key: string, prompt: string | Message[], options: ModelOptions): Promise<ModelReply> {
  const { maxTokens, system } = options;
  if (!Number.isInteger(maxTokens) || maxTokens < 1 || maxTokens >= 2 ** 32) {
    throw new RangeError(`maxTokens must be a positive 32-bit whole number, not ${maxTokens}`);
  }
  const question = { tag: "model", val: { messages: messagesOf(prompt), system, maxTokens } };
  const answer = answerTo(key, question, ["model", "declined", "cancelled"]);
  if (answer.tag !== "model") {
    throw new Failed("The user did not let the model be asked.");
  }
  const reply = answer.val as { content: Case[]; model: string; stopReason?: string; extra?: string };
  const content = reply.content.flatMap(blocksOf);
  return {
    text: content.filter((block) => typeof block === "string").join(""),
    content,
    model: reply.model,
    stopReason: reply.stopReason,
    isCutOff: reply.stopReason === "maxTokens",
    promptTruncatedTo: JSON.parse(reply.extra ?? "{}")._meta?.["cubby/promptTruncatedTo"],
  };
}

/** Asks the client which folders it has open. That grants no access to them. */
export async function roots(key: string): Promise<Root[]> {
  const folders = answerTo(key, { tag: "roots" }, ["roots"]).val as Root[];
  return folders.map(({ uri, name }) => ({ uri, name }));
}

function blocksOf({ tag, val }: Case): (string | Content)[] {
  if (tag === "text") {
    return [(val as { text: string }).text];
  }
  if (tag === "image" || tag === "audio") {
    const { data, mimeType } = val as { data: Uint8Array; mimeType: string };
    return [Content[tag](data, mimeType)];
  }
  return [];
}
