// A server with sessions on version 1 of the official TypeScript SDK. Arguments: PORT TOOL...
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const [port, ...toolNames] = process.argv.slice(2);
const sessions = new Map();

async function newTransport() {
  const server = new McpServer({ name: "typescript-sdk-v1", version: "1.0.0" });
  for (const name of toolNames) {
    server.registerTool(name, { description: "Does nothing." }, () => ({ content: [] }));
  }
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
    onsessionclosed: (id) => sessions.delete(id),
  });
  await server.connect(transport);
  return transport;
}

createServer(async (request, response) => {
  if (request.url !== "/mcp") return response.writeHead(404).end();
  const transport = sessions.get(request.headers["mcp-session-id"]) ?? (await newTransport());
  await transport.handleRequest(request, response);
}).listen(Number(port), "127.0.0.1");
