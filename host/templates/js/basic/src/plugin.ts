import { InvalidInput, definePlugin } from "cubby-sdk";

interface Greeting {
  /** Who to greet. */
  name: string;
  /** Whether to use capital letters. */
  shout?: boolean;
}

/**
 * Greets a person by name. Pick it when asked to say hello to someone. Returns one sentence.
 * @readOnly
 */
function greet({ name, shout = false }: Greeting): string {
  if (!name.trim()) {
    throw new InvalidInput("`name` is empty. Pass one such as Ada.");
  }
  const greeting = `Hello, ${name}!`;
  return shout ? greeting.toUpperCase() : greeting;
}

export default definePlugin({ tools: { greet } });
