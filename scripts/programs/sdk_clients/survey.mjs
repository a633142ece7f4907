// Connects to many endpoints with the official TypeScript SDK, lists their tools, and closes.
// Arguments: URL_LIST CONCURRENCY. Prints one JSON line for each endpoint.
import { readFileSync } from "node:fs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [urlList, concurrency] = process.argv.slice(2);

async function visit(endpoint) {
  const row = { endpoint, http_status: null, n_tools: null, error: null };
  // The status tells a server's refusal from a failure to reach it, which would be unfairly cheap.
  async function fetchNotingStatus(url, options) {
    const response = await fetch(url, options);
    row.http_status = response.status;
    return response;
  }
  const client = new Client({ name: "survey", version: "1.0.0" }, { versionNegotiation: { mode: "auto" } });
  const transport = new StreamableHTTPClientTransport(new URL(endpoint), { fetch: fetchNotingStatus });
  try {
    await client.connect(transport);
    row.n_tools = (await client.listTools()).tools.length;
    await transport.terminateSession();
  } catch (error) {
    row.error = String(error);
  } finally {
    await client.close();
  }
  return row;
}

// A host's endpoints are taken in turn, as the probe takes them, so that they can share a connection.
const byHost = new Map();
for (const endpoint of readFileSync(urlList, "utf8").split("\n").filter(Boolean)) {
  const { host } = new URL(endpoint);
  if (!byHost.has(host)) byHost.set(host, []);
  byHost.get(host).push(endpoint);
}

const waiting = byHost.values();
const lines = [];
async function work() {
  for (const endpoints of waiting) {
    for (const endpoint of endpoints) lines.push(`${JSON.stringify(await visit(endpoint))}\n`);
  }
}
await Promise.all(Array.from({ length: Number(concurrency) }, work));
process.stdout.write(lines.join(""));
