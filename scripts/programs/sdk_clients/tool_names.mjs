// Prints a server's tool names as a JSON array, as the official TypeScript SDK sees them.
// Arguments: URL streamable-http|sse
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [url, transport] = process.argv.slice(2);
const Transport = transport === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;

// No capabilities, like the probe: some servers show more tools to a client that declares them.
const client = new Client({ name: "tool-names", version: "1.0.0" }, { capabilities: {} });
await client.connect(new Transport(new URL(url)));
const { tools } = await client.listTools();
console.log(JSON.stringify(tools.map((tool) => tool.name)));
await client.close();
