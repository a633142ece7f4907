// Shows a server that has no page of its own, from the API.
"use strict";

const otherText = (text) => element("bdi", {}, text);

// Each row is a name and its lines. With no rows there is no section.
function section(title, rows) {
  const entry = ([name, lines]) => {
    const paragraphs = lines.filter(Boolean).map((line) => element("p", {}, otherText(line)));
    return element("div", {}, element("dt", {}, otherText(name)), element("dd", {}, ...paragraphs));
  };
  return rows.length === 0 ? [] : [element("h2", {}, title), element("dl", { className: "facts" }, ...rows.map(entry))];
}

function verdictCard(server) {
  const { uptime, cite } = server;
  const sentences = [...server.story];
  if (server.self_described_hostile) sentences.push("It calls itself hostile.");
  if (server.score !== null) sentences.push(`It scores ${server.score} out of 100.`);
  if (server.tool_tokens !== null) sentences.push(`Loading its tools costs ${numbers.format(server.tool_tokens)} tokens.`);
  if (server.tools_unread) sentences.push(`Its tools could not be read: ${server.tools_unread}.`);
  if (uptime.judged > 1) sentences.push(`It was up in ${uptime.up} of the ${uptime.judged} censuses that could judge it.`);
  const release = element("a", { href: `downloads.html#${cite.release}` }, cite.release);
  return element(
    "section",
    { className: "card" },
    element("p", { className: "verdict" }, pill(server.tone, server.label), " ", otherText(`${server.why}.`)),
    element("p", {}, otherText(sentences.join(" "))),
    element("p", { className: "source" }, `On ${cite.date}, in `, release, cite.corrected ? `, corrected on ${cite.corrected}.` : "."),
  );
}

async function showServer(box) {
  const status = box.querySelector("p");
  const key = new URLSearchParams(location.search).get("key") ?? "";
  status.textContent = "Loading…";
  let server;
  try {
    if (/^[0-9a-f]{20}$/.test(key)) server = (await fetchJson(`api/v1/servers/${key.slice(0, 2)}.json`)).servers[key];
  } catch (error) {
    status.textContent = error.message;
    return;
  }
  if (!server) {
    status.textContent = "No server has this key. It may have left the listings, or opted out.";
    return;
  }
  const tool = ({ name, description, tokens, refusals = [] }) => [name, [description, tokens && `${tokens} tokens`, ...refusals]];
  const change = (drift) => {
    const heading = [drift.class?.replace("_", " "), drift.tool].filter(Boolean).join(", in ");
    return [drift.release, [heading, drift.detail, drift.witness && `A value that shows it: ${drift.witness}`]];
  };
  const past = ({ date, state, reason, corrected }) => [date, [state, reason, corrected && `corrected on ${corrected}`]];
  document.title = `${server.name} · MCP census`;
  box.replaceChildren(
    element("h1", { className: "name" }, otherText(server.name)),
    element("p", { className: "address" }, element("code", {}, otherText(server.endpoint))),
    element("p", { className: "quoted" }, otherText(server.description ?? "")),
    verdictCard(server),
    ...section("How its tools changed", server.drift.map(change)),
    ...section("Tools, in the server's own words", (server.tools ?? []).map(tool)),
    ...section("History", server.history.map(past)),
    ...section("How it scored", server.points.map((point) => [`${point.points} points`, [point.observation]])),
    ...section("What was observed", server.facts.map((fact) => [fact.name, fact.values])),
    ...section("Badge and feed", [["Badge", server.badge], ["Atom feed", server.feed]].filter(([, path]) => path).map(([name, path]) => [name, [siteUrl(path)]])),
  );
  const { elements } = document.querySelector("form.verify");
  elements.release.value = server.cite.release;
  elements.key.value = key;
  document.querySelector("#row").hidden = server.rank === null;
  document.querySelector("#afterwards").hidden = false;
}

const serverBox = document.querySelector("#server");
if (serverBox) showServer(serverBox);
