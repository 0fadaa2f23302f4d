// What every TypeScript client must be able to do. `setup.sh` sets the variables.
import assert from "node:assert/strict";
import { tmpdir } from "node:os";

function variable(name: string): string {
  const value = process.env[name];
  assert(value, `${name} is not set`);
  return value;
}

export const identity = { name: "tour", version: "0" };
export const capabilities = { elicitation: { form: {} } };
export const formAnswer = { action: "accept" as const, content: { name: "Ada" } };
export const url = new URL(variable("CUBBY_URL"));
export const withToken = { requestInit: { headers: { authorization: `Bearer ${variable("CUBBY_TOKEN")}` } } };
export const command = {
  command: variable("CUBBY"),
  args: ["serve", "--logs", variable("SAMPLE_LOGS")],
  env: { CUBBY_HOME: variable("CUBBY_HOME") },
  cwd: tmpdir(),
};

interface AnyClient {
  listTools(): Promise<{ tools: { name: string }[] }>;
  listPrompts(): Promise<{ prompts: { name: string }[] }>;
  listResources(): Promise<{ resources: { uri: string }[] }>;
  callTool(params: { name: string; arguments?: Record<string, unknown> }): Promise<Record<string, unknown>>;
  readResource(params: { uri: string }): Promise<{ contents: object[] }>;
  getPrompt(params: { name: string; arguments?: Record<string, string> }): Promise<{ messages: object[] }>;
  close(): Promise<void>;
}

const text = (text: string) => ({ type: "text", text });

export async function tour(client: AnyClient): Promise<void> {
  try {
    await useFixtures(client);
    await askWhatBroke(client);
  } finally {
    await client.close();
  }
}

async function useFixtures(client: AnyClient): Promise<void> {
  // The lists hold the `awkward` plugin's entries too, and the client checks each one.
  assert((await client.listTools()).tools.some((tool) => tool.name === "anything"));
  assert((await client.listPrompts()).prompts.some((prompt) => prompt.name === "repeat"));
  assert((await client.listResources()).resources.some((resource) => resource.uri === "awkward://note"));

  const typed = await client.callTool({ name: "echo_typed", arguments: { count: 2 } });
  assert.deepEqual(typed.structuredContent, { count: 2, words: [], loud: null, note: null });
  assert.equal((await client.callTool({ name: "echo_typed", arguments: {} })).isError, true);
  assert.equal((await client.callTool({ name: "decorated" })).isError, false);

  const { contents } = await client.readResource({ uri: "echo://hello" });
  assert.deepEqual(contents, [{ uri: "echo://hello", mimeType: "text/plain", text: "hello" }]);
  const { messages } = await client.getPrompt({ name: "repeat", arguments: { text: "again" } });
  assert.deepEqual(messages, [{ role: "user", content: text("again") }]);

  const greeting = await client.callTool({ name: "test_input_required_result_elicitation" });
  assert.deepEqual(greeting.content, [text("Hello, Ada!")]);
}

async function askWhatBroke(client: AnyClient): Promise<void> {
  const syntax = await client.readResource({ uri: "file:///docs/log-query-syntax.md" });
  assert.match(JSON.stringify(syntax.contents), /time_range/);
  const errors = await client.callTool({ name: "query_logs", arguments: { service: "checkout", log_levels: ["error"] } });
  assert.equal(errors.isError, false, JSON.stringify(errors));
  assert((errors.structuredContent as { total: number }).total > 0);
}
