// A server on version 2 of the official TypeScript SDK. Arguments: PORT stateless|reject TOOL...
// The second argument says what becomes of clients of the legacy era.
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

const [port, legacy, ...toolNames] = process.argv.slice(2);

function newServer() {
  const server = new McpServer({ name: "typescript-sdk-v2", version: "1.0.0" });
  for (const name of toolNames) {
    server.registerTool(name, { description: "Does nothing." }, () => ({ content: [] }));
  }
  return server;
}

const handle = toNodeHandler(createMcpHandler(newServer, { legacy }));

createServer((request, response) => {
  if (request.url !== "/mcp") return response.writeHead(404).end();
  return handle(request, response);
}).listen(Number(port), "127.0.0.1");
