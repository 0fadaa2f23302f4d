// The peer in `cargo xtask bench`: the least that a server on the official TypeScript SDK can do.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "echo", version: "1.0.0" });
server.registerTool("echo", { description: "Returns its input.", inputSchema: { input: z.string() } }, ({ input }) => ({
  content: [{ type: "text", text: input }],
}));
await server.connect(new StdioServerTransport());
