// Searches, filters and sorts a directory. src/search/mod.rs describes the files that it reads.
"use strict";

const ROWS_AT_A_TIME = 20;
const MIN_PREFIX_LENGTH = 3;
// A longer word ranks just below the word itself.
const PREFIX_PENALTY = 0.5;
// For each place at which a server can have a term, from the best match on.
const REASONS = [
  () => "exactly this name or address",
  () => "also listed under this name",
  (term) => `“${term}” in its name or address`,
  (term, tool) => (tool ? `has the tool ${tool}` : `“${term}” in the name of a tool`),
  (term) => `“${term}” in its description`,
  (term, tool) => `“${term}” in the description of ${tool ?? "a tool"}`,
];

const searchFiles = new Map();

function searchFile(name) {
  if (!searchFiles.has(name)) {
    const loading = fetchJson(`search/${name}.json`);
    loading.catch(() => searchFiles.delete(name));
    searchFiles.set(name, loading);
  }
  return searchFiles.get(name);
}

// The same as lookup_form in src/search/words.rs.
function lookupForm(query) {
  const name = query.trim().split(/[?#]/)[0].toLowerCase();
  if (name.includes("://")) return name.slice(name.indexOf("://") + 3).replace(/\/+$/, "");
  return name.replace(/^(npm|pypi):/, "").replace(/(?<=.)@[^/@]*$/, "").replace(/\/+$/, "");
}

// By the number of each server that has the term, its best match.
async function serversWith(index, term, allowsLonger) {
  const first = Math.max(0, index.first_terms.findLastIndex((start) => start <= term));
  const files = [first];
  if (allowsLonger && index.first_terms[first + 1]?.startsWith(term)) files.push(first + 1);
  const found = new Map();
  for (const [indexed, groups] of (await Promise.all(files.map((file) => searchFile(`terms-${file}`)))).flat()) {
    if (allowsLonger ? !indexed.startsWith(term) : indexed !== term) continue;
    for (const [place, tool, distances] of groups) {
      const match = { cost: place + (indexed === term ? 0 : PREFIX_PENALTY), reason: REASONS[place](indexed, tool) };
      let number = 0;
      for (const distance of distances) {
        number += distance;
        if (match.cost < (found.get(number)?.cost ?? Infinity)) found.set(number, match);
      }
    }
  }
  return found;
}

// The numbers of the servers that match, best first, and a function that says why one does.
async function findServers(index, query) {
  const form = lookupForm(query);
  const exact = await serversWith(index, `=${form}`, false);
  // The words of a known URL or package would only find others that are like it.
  const isKnownAddress = exact.size > 0 && /[/:.]/.test(query);
  const text = query.includes("://") ? form : query.toLowerCase();
  const words = isKnownAddress ? [] : [...new Set(text.match(/[\p{Alphabetic}\p{N}]+/gu))];
  const ofWords = await Promise.all(words.map((word) => serversWith(index, word, word.length >= MIN_PREFIX_LENGTH)));

  const costs = new Map();
  for (const number of ofWords[0]?.keys() ?? []) {
    const cost = ofWords.reduce((sum, found) => sum + (found.get(number)?.cost ?? Infinity), 0);
    if (cost < Infinity) costs.set(number, cost);
  }
  for (const [number, match] of exact) costs.set(number, match.cost);
  const best = [...costs].sort((one, other) => one[1] - other[1] || one[0] - other[0]).map(([number]) => number);
  const reasons = (number) => (exact.has(number) ? [exact] : ofWords).map((found) => found.get(number).reason);
  return { best, why: (number) => [...new Set(reasons(number))].join("; ") };
}

async function resultRow(index, number, why) {
  const rows = await searchFile(`servers-${Math.floor(number / index.servers_in_file)}`);
  const [key, name, endpoint, score, tools, tokens, hasPage, isHostile] = rows[number % index.servers_in_file];
  const range = index.rangeOf[number];
  const href = siteUrl(hasPage ? `servers/${key}.html` : `server.html?key=${key}`);
  const named = element("th", { className: "named", scope: "row" }, element("a", { href }, element("bdi", {}, name ?? endpoint)));
  if (name && !endpoint.endsWith(name)) named.append(element("small", {}, element("bdi", {}, endpoint)));
  if (why) named.append(element("small", { className: "why" }, `${range.title}: `, element("bdi", {}, why(number))));
  const standing = element("td", {}, pill(range.tone, range.label));
  if (isHostile) standing.append(" ", pill("hostile", "Calls itself hostile"));
  const cell = (count) => element("td", { className: "n" }, count === null ? "–" : numbers.format(count));
  return element("tr", {}, named, standing, cell(score), cell(tools), cell(tokens));
}

class Directory {
  constructor(form) {
    this.form = form;
    this.table = document.querySelector(".directory");
    this.body = this.table.querySelector("tbody");
    this.status = document.querySelector("#found");
    this.more = document.querySelector("#more");
    this.staticRows = [...this.body.children];
    // Answers can come in any order, so each change of the form has a turn, and only the last is shown.
    this.turn = 0;
  }

  async start() {
    const { form } = this;
    for (const [name, value] of new URLSearchParams(location.search)) {
      if (["q", "standing", "sort"].includes(name)) form.elements[name].value = value;
    }
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", () => this.show(ROWS_AT_A_TIME));
    this.more.addEventListener("click", () => this.show(this.body.children.length + ROWS_AT_A_TIME));
    this.body.addEventListener("click", () => history.replaceState({ rows: this.body.children.length, scrollY }, ""));
    form.hidden = false;
    const place = history.state;
    await this.show(place?.rows ?? ROWS_AT_A_TIME);
    if (place) scrollTo(0, place.scrollY);
  }

  async show(count) {
    const turn = ++this.turn;
    const chosen = new URLSearchParams([...new FormData(this.form)].filter(([, value]) => value.trim()));
    history.replaceState(null, "", chosen.size ? `?${chosen}` : location.pathname);
    delete this.form.dataset.ready;
    this.status.textContent = "Searching…";
    let result = { rows: this.staticRows, status: "" };
    try {
      if (chosen.size > 0) result = await this.results(chosen, count);
    } catch (error) {
      result = { rows: [], status: `The search failed. ${error.message}` };
    }
    if (turn !== this.turn) return;
    this.body.replaceChildren(...result.rows);
    this.status.textContent = result.status;
    this.more.hidden = !result.hasMore;
    this.table.dataset.sort = chosen.get("sort") ?? "";
    document.querySelector(".pages")?.toggleAttribute("hidden", chosen.size > 0);
    this.form.dataset.ready = "true";
  }

  async results(chosen, count) {
    const index = await searchFile("index");
    index.rangeOf ??= index.ranges.flatMap((range) => Array(range.servers).fill(range));
    const query = chosen.get("q");
    const standing = chosen.get("standing");
    const { best, why } = query ? await findServers(index, query) : { best: [...index.rangeOf.keys()] };
    const isWanted = (range) => (query || range.kind === this.form.dataset.kind) && (!standing || range.standing === standing);
    let matches = best.filter((number) => isWanted(index.rangeOf[number]));
    if (chosen.has("sort")) {
      const wanted = new Set(matches);
      matches = (await searchFile(`by-${chosen.get("sort")}`)).filter((number) => wanted.has(number));
    }
    const rows = await Promise.all(matches.slice(0, count).map((number) => resultRow(index, number, why)));
    let status = `${numbers.format(matches.length)} found${query ? ", in all censuses" : ""}.`;
    if (matches.length === 0) status = "None found. That is no verdict: a server may not be listed, or may have opted out.";
    return { rows, status, hasMore: matches.length > count };
  }
}

const searchForm = document.querySelector("form[data-kind]");
if (searchForm) new Directory(searchForm).start();
