// Visits endpoints with the official TypeScript SDK, and prints each request that it sent as a line of JSON.
// Arguments: URL...
import { Client, StreamableHTTPClientTransport, discoverOAuthProtectedResourceMetadata } from "@modelcontextprotocol/client";

for (const endpoint of process.argv.slice(2)) {
  const pending = [];
  async function send(url, options) {
    const headers = new Headers(options?.headers);
    // Closing the client aborts requests, and the sender could then not know whether they had arrived.
    const response = await fetch(url, { ...options, signal: undefined });
    const sent = {
      endpoint,
      method: options?.method ?? "GET",
      path: new URL(url).pathname,
      accept: headers.get("accept"),
      rpc_method: options?.body ? JSON.parse(options.body).method : null,
      status: response.status,
    };
    console.log(JSON.stringify(sent));
    return response;
  }
  function witnessed(url, options) {
    pending.push(send(url, options));
    return pending.at(-1);
  }
  const client = new Client({ name: "witness", version: "1.0.0" }, { versionNegotiation: { mode: "auto" } });
  const transport = new StreamableHTTPClientTransport(new URL(endpoint), { fetch: witnessed });
  try {
    await client.connect(transport);
    await client.listTools();
    await client.callTool({ name: "get_forecast", arguments: { station: "pier" } });
    await transport.terminateSession();
  } catch {
    // As a client that can sign in would do next.
    await discoverOAuthProtectedResourceMetadata(endpoint, {}, witnessed);
  } finally {
    await Promise.all(pending);
    await client.close();
  }
}
