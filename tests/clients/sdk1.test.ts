import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { capabilities, command, formAnswer, identity, tour, url, withToken } from "./tour.ts";

const transports = {
  stdio: () => new StdioClientTransport(command),
  HTTP: () => new StreamableHTTPClientTransport(url, withToken),
};

for (const [name, transport] of Object.entries(transports)) {
  test(`TypeScript 1.x over ${name}`, async () => {
    const client = new Client(identity, { capabilities });
    client.setRequestHandler(ElicitRequestSchema, () => formAnswer);
    await client.connect(transport());
    await tour(client);
  });
}
