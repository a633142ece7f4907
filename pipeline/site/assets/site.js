// Adds search to a directory, and the Markdown for a badge to a server's page. Text goes in only as text.
"use strict";

const ROWS_AT_A_TIME = 100;
const numbers = new Intl.NumberFormat("en");
// Unknown counts go last, whichever way the others are sorted.
const byCount = (field, sign) => (a, b) => (a[field] === null) - (b[field] === null) || sign * (a[field] - b[field]);
const ORDERS = new Map([
  ["name", (a, b) => (a.words > b.words) - (a.words < b.words)],
  ["tools", byCount("n_tools", -1)],
  ["cheapest", byCount("tool_tokens", 1)],
  ["dearest", byCount("tool_tokens", -1)],
]);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function row(server) {
  const name = element("bdi", {}, server.name);
  const named = element("th", { className: "named", scope: "row" });
  named.append(server.has_page ? element("a", { href: `../servers/${server.key}.html` }, name) : name);
  if (!server.endpoint.endsWith(server.name)) named.append(element("small", {}, element("bdi", {}, server.endpoint)));
  const standing = element("td", {}, element("span", { className: `pill ${server.tone}` }, server.label));
  if (server.self_described_hostile) standing.append(" ", element("span", { className: "pill hostile" }, "Calls itself hostile"));
  const counts = [server.score, server.n_tools, server.tool_tokens];
  const cells = counts.map((count) => element("td", { className: "n" }, count === null ? "–" : numbers.format(count)));
  return element("tr", {}, named, standing, ...cells);
}

async function enableSearch(form) {
  const [body, found, more, pages] = ["tbody", "#found", "#more", ".pages"].map((it) => document.querySelector(it));
  const staticRows = [...body.children];
  for (const [name, value] of new URLSearchParams(location.search)) {
    if (["q", "standing", "sort"].includes(name)) form.elements[name].value = value;
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
  let servers;
  try {
    ({ servers } = await (await fetch(form.dataset.list)).json());
  } catch {
    form.hidden = true;
    const wayOut = location.protocol === "file:" ? "Open the site with mcp-census serve." : "Try again in a minute.";
    found.textContent = `The search index could not be loaded. ${wayOut}`;
    return;
  }
  for (const server of servers) server.words = [server.name, server.endpoint, ...(server.aliases ?? [])].join(" ").toLowerCase();
  const sorted = new Map([["", servers]]);
  for (const [name, order] of ORDERS) sorted.set(name, [...servers].sort(order));

  let matches = [];
  function showMore() {
    const shown = body.children.length;
    body.append(...matches.slice(shown, shown + ROWS_AT_A_TIME).map(row));
    more.hidden = body.children.length === matches.length;
  }
  function update() {
    const chosen = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", chosen.size ? `?${chosen}` : location.pathname);
    if (pages) pages.hidden = chosen.size > 0;
    if (chosen.size === 0) {
      body.replaceChildren(...staticRows);
      [found.textContent, more.hidden] = ["", true];
      return;
    }
    const [terms, standing] = [form.elements.q.value.toLowerCase().split(/\s+/), chosen.get("standing")];
    const isMatch = (server) => (!standing || server.standing === standing) && terms.every((it) => server.words.includes(it));
    matches = sorted.get(form.elements.sort.value).filter(isMatch);
    found.textContent = `${numbers.format(matches.length)} of ${numbers.format(servers.length)} match.`;
    body.replaceChildren();
    showMore();
  }
  form.addEventListener("input", update);
  more.addEventListener("click", showMore);
  update();
  form.dataset.ready = "true";
}

const [filters, badge, snippet] = [".filters", "#badge", "#snippet"].map((it) => document.querySelector(it));
if (filters) enableSearch(filters);
if (badge) {
  snippet.firstChild.textContent = `[![MCP census](${badge.href})](${location.origin}${location.pathname})`;
  snippet.hidden = false;
}
