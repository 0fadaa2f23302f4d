/** One round of a call: the answers so far, and the questions that still need one. */

/** A case of a WIT variant. */
export interface Case {
  tag: string;
  val?: unknown;
}

export interface Round {
  answers: [string, Case][];
  state?: Uint8Array;
}

let answers = new Map<string, Case>();
let open: Map<string, Case> | undefined;

/** An open question decides the outcome, even if the author's code caught its error. */
export async function runRound(round: Round, work: () => Promise<object>): Promise<Case> {
  const questions = new Map<string, Case>();
  answers = new Map([...decode(round.state), ...round.answers]);
  open = questions;
  try {
    const result = await work();
    if (questions.size === 0) {
      return { tag: "done", val: result };
    }
  } catch (error) {
    if (questions.size === 0) {
      throw error;
    }
  } finally {
    open = undefined;
  }
  return { tag: "needs-input", val: { questions: [...questions], state: encode([...answers]) } };
}

/** An answer of another kind counts as none, so the question is put again. */
export function answerTo(key: string, question: Case, kinds: string[]): Case {
  if (!open) {
    throw new TypeError("only a tool, a prompt or a resource can ask a question, while it runs");
  }
  const answer = answers.get(key);
  if (answer && kinds.includes(answer.tag)) {
    return answer;
  }
  open.set(key, question);
  throw new Error(`the question "${key}" has no answer yet`);
}

/** A model's reply may hold bytes, which JSON lacks. They travel as Base64. */
function encode(entries: [string, Case][]): Uint8Array {
  const json = JSON.stringify(entries, (_, value: unknown) => {
    if (value instanceof Uint8Array) {
      return { base64: btoa(Array.from(value, (byte) => String.fromCharCode(byte)).join("")) };
    }
    return typeof value === "bigint" ? Number(value) : value;
  });
  return new TextEncoder().encode(json);
}

function decode(state: Uint8Array | undefined): [string, Case][] {
  if (!state) {
    return [];
  }
  return JSON.parse(new TextDecoder().decode(state), (_, value: { base64?: string } | null) =>
    value?.base64 === undefined ? value : Uint8Array.from(atob(value.base64), (byte) => byte.charCodeAt(0)),
  );
}
