/** Turns the author's values into the WIT's content and messages. */

import { Content, type Message } from "./content.ts";

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "null");
}

export function contentOf(value: unknown): object {
  return value instanceof Content ? value : { tag: "text", val: { text: textOf(value) } };
}

/** A string stands for one message from the user. */
export function messagesOf(value: string | Message[]): object[] {
  const messages = typeof value === "string" ? [{ role: "user", content: value }] : value;
  return messages.map(({ role, content }) => ({ role, content: contentOf(content) }));
}
