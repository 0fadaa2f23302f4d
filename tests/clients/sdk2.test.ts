import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { capabilities, command, formAnswer, identity, tour, url, withToken } from "./tour.ts";

const transports = {
  stdio: () => new StdioClientTransport(command),
  HTTP: () => new StreamableHTTPClientTransport(url, withToken),
};
const modes = [
  ["legacy", "2025-11-25"],
  ["auto", "2026-07-28"],
] as const;

for (const [name, transport] of Object.entries(transports)) {
  for (const [mode, version] of modes) {
    test(`TypeScript 2.x over ${name}, speaking ${version}`, async () => {
      const client = new Client(identity, { capabilities, versionNegotiation: { mode } });
      client.setRequestHandler("elicitation/create", () => formAnswer);
      await client.connect(transport());
      const agreed = client.getNegotiatedProtocolVersion();
      await tour(client);
      assert.equal(agreed, version);
    });
  }
}
