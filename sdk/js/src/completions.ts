/** Suggests values for the arguments of prompts and resource templates. */

import { type Offer, variablesOf } from "./offers.ts";
import type { Plugin } from "./plugin.ts";

export interface CompletionRequest {
  target: { tag: "prompt" | "template" | "other"; val: string };
  argument: string;
  value: string;
  known: [string, string][];
}

export function checkCompletions(plugin: Plugin, prompts: Map<string, Offer>, resources: Map<string, Offer>): void {
  for (const [target, completers] of Object.entries(plugin.completions ?? {})) {
    const prompt = prompts.get(target);
    if (!prompt && !resources.has(target)) {
      throw new TypeError(`completions: ${target} is no prompt's name and no resource's URI.`);
    }
    const names = prompt ? Object.keys(prompt.input.properties ?? {}) : variablesOf(target);
    const stray = Object.keys(completers).find((name) => !names.includes(name));
    if (stray) {
      throw new TypeError(`completions: ${target} has no argument \`${stray}\` to complete.`);
    }
  }
}

/** Without a function of its own, an argument is completed from its type's choices. */
export async function suggest(plugin: Plugin, offer: Offer, request: CompletionRequest): Promise<string[]> {
  const { target, argument, value, known } = request;
  const completers = plugin.completions?.[target.val] ?? {};
  if (Object.hasOwn(completers, argument)) {
    const values = await completers[argument](value, Object.fromEntries(known));
    return values.map(String);
  }
  const choices = (offer.input.properties?.[argument]?.enum ?? []) as string[];
  return choices.filter((choice) => choice.startsWith(value));
}
