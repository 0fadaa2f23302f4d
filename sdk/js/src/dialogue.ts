/** One round of a call: the answers so far, and the questions that still need one. */

import { Unanswered } from "./errors.ts";
import { sha256 } from "./sha256.ts";

/** A case of a WIT variant. */
export interface Case {
  tag: string;
  val?: unknown;
}

export interface Round {
  answers: [string, Case][];
  state?: Uint8Array;
}

/** What one round leaves for the next. */
interface State {
  /** By the digest of the key and the question, so that an answer never serves a question that was not shown. */
  answers: [string, Case][];
  /** The digest of what was last asked under each key. */
  asked: [string, string][];
}

let answers = new Map<string, Case>();
let asked = new Map<string, string>();
let open = new Map<string, Case>();
let isInRound = false;

/** An open question decides the outcome, even if the author's code caught its error. */
export async function runRound(round: Round, work: () => Promise<object>): Promise<Case> {
  const state: State = round.state ? decode(round.state) : { answers: [], asked: [] };
  answers = new Map(state.answers);
  asked = new Map(state.asked);
  for (const [key, answer] of round.answers) {
    const digest = asked.get(key);
    if (digest) {
      answers.set(digest, answer);
    }
  }
  open = new Map();
  isInRound = true;
  try {
    const result = await work();
    if (open.size === 0) {
      return { tag: "done", val: result };
    }
  } catch (error) {
    if (open.size === 0) {
      throw error;
    }
  } finally {
    isInRound = false;
  }
  const next = encode({ answers: [...answers], asked: [...asked] });
  return { tag: "needs-input", val: { questions: [...open], state: next } };
}

/** An answer of another kind counts as none, so the question is put again. */
export function answerTo(key: string, question: Case, kinds: string[]): Case {
  if (!isInRound) {
    throw new TypeError("only a tool, a prompt or a resource can ask a question, while it runs");
  }
  const digest = sha256(toJson([key, question]));
  const answer = answers.get(digest);
  if (answer && kinds.includes(answer.tag)) {
    return answer;
  }
  // A key holds one question in a round. Another under the same key waits for the next.
  if (!open.has(key)) {
    if (asked.has(key) && asked.get(key) !== digest) {
      console.warn(`The question "${key}" has changed since it was asked, so it is asked again.`);
    }
    open.set(key, question);
    asked.set(key, digest);
  }
  throw new Unanswered(`the question "${key}" has no answer yet`);
}

/** Runs before each side effect, since code that caught an open question goes on without the user's answer. */
export function requireAnswers(): void {
  const [key] = open.keys();
  if (key !== undefined) {
    throw new Unanswered(`the question "${key}" has no answer yet`);
  }
}

function encode(state: State): Uint8Array {
  return new TextEncoder().encode(toJson(state));
}

/** A model's reply may hold bytes, which JSON lacks. They travel as Base64. */
function toJson(data: unknown): string {
  return JSON.stringify(data, (_, value: unknown) => {
    if (value instanceof Uint8Array) {
      return { base64: btoa(Array.from(value, (byte) => String.fromCharCode(byte)).join("")) };
    }
    return typeof value === "bigint" ? Number(value) : value;
  });
}

function decode(state: Uint8Array): State {
  return JSON.parse(new TextDecoder().decode(state), (_, value: { base64?: string } | null) =>
    value?.base64 === undefined ? value : Uint8Array.from(atob(value.base64), (byte) => byte.charCodeAt(0)),
  );
}
