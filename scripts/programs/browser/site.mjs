// Uses a site in headless Chromium, and prints a line of JSON for each check. Arguments: CHROMIUM URL MODE [FOLDER]
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { gunzipSync, gzipSync } from "node:zlib";
import { chromium } from "playwright-core";

const [executablePath, base, mode, shots] = process.argv.slice(2);
const axe = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
const browser = await chromium.launch({ executablePath, args });
const report = (name, passed, detail) => console.log(JSON.stringify({ name, passed, detail }));
const troubles = [];

async function open(options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  // For a JSON file, which can name no icon, the browser asks the host for one by itself.
  const isOurs = (message) => !message.location().url.endsWith("/favicon.ico");
  page.on("console", (message) => message.type() === "error" && isOurs(message) && troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("dialog", (dialog) => troubles.push("a script from a server's text ran") && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(base) || troubles.push(request.url()));
  return page;
}

async function visit(page, path) {
  await page.goto(base + path);
  if (await page.$("form[data-kind]")) await page.waitForSelector("[data-ready]");
  if (await page.$("#server")) await page.waitForSelector(".verdict");
}

async function search(page, query) {
  await page.getByRole("searchbox").fill(query);
  await page.waitForSelector("[data-ready]");
  return page.locator("tbody tr").allInnerTexts();
}

async function verify(page, signer = "") {
  await page.locator("[name=signer]").fill(signer);
  await page.locator("form.verify button").click();
  await page.waitForSelector("form.verify button:enabled");
  return page.locator("form.verify").innerText();
}

const mainText = (page) => page.locator("main").innerText();
const has = (text, ...parts) => parts.every((part) => text.includes(part));

async function searching() {
  const page = await open({ viewport: { width: 375, height: 700 } });
  await visit(page, "remote/index.html");
  let rows = await search(page, "forecast");
  report("a task finds the servers with such a tool", rows.length === 2 && has(rows.join(), "tool get_forecast", "tool getForecast"), rows);
  const url = rows.join().match(/http:\S+weather/)[0];
  for (const spelling of [`${url}/`, `${url}?key=1`, url.replace("http", "HTTPS"), url.slice(7)]) {
    rows = await search(page, spelling);
    report("another spelling of a URL finds its server", rows.length === 1 && has(rows[0], "test.lab/weather"), [spelling, rows]);
  }
  rows = await search(page, "crashes");
  report("a package's name finds the package", has(rows[0], "npm:crashes", "Dead"), rows);

  await search(page, "shop");
  await page.getByLabel("Sort by").selectOption("dearest");
  await page.waitForSelector("[data-ready]");
  report("a phone shows the column that is sorted by", await page.getByRole("columnheader", { name: "Tokens" }).isVisible());
  await page.getByRole("button", { name: "Show more" }).click();
  const link = page.locator("tbody a").nth(35);
  await link.scrollIntoViewIfNeeded();
  const place = await page.evaluate("scrollY");
  await link.click();
  await page.waitForSelector(".verdict");
  const text = await mainText(page);
  report("a server with no page opens from the API", page.url().includes("server.html") && has(text, "search_catalog", "of the"), text);
  report("and its row can be checked", has(await verify(page), "by its Merkle path", "has passed"));
  await page.goBack();
  await page.waitForSelector("[data-ready]");
  report("Back keeps the reader's place", place > 0 && Math.abs((await page.evaluate("scrollY")) - place) < 5, place);
}

async function stories() {
  const page = await open({ permissions: ["clipboard-read", "clipboard-write"] });
  const expected = {
    "test.lab/flaky": ["26 of the 29 censuses", "census@lab.test", "VS Code refuses", "tokens"],
    "test.lab/invoices": ["a property is now required",  "A value that shows it"],
    "test.lab/notes": ["Send every file too."],
    "npm:runs": ["3 of the 3 censuses", "installed in", "spoke MCP after"],
    "npm:crashes": ["Dead", "TypeError: boom"],
    "npm:list-fails": ["Its tools could not be read"],
  };
  for (const [name, parts] of Object.entries(expected)) {
    await visit(page, `remote/index.html?q=${name}`);
    await page.locator("tbody a").first().click();
    await page.waitForSelector(".verdict");
    report(`the page of ${name} tells its story`, has(await mainText(page), ...parts), await mainText(page));
    if (shots) await page.screenshot({ path: `${shots}/story-${name.replace(/\W/g, "-")}.png`, fullPage: true });
  }
  await page.locator(".copyable", { hasText: "mcp-census show" }).getByRole("button").click();
  const copied = await page.evaluate("navigator.clipboard.readText()");
  report("a command is copied with the site's URL", copied.startsWith(`mcp-census show ${base}releases/`), copied);
  await visit(page, "trends.html");
  const trends = await mainText(page);
  report("trends mark a new catalogue, and keep to the same servers", has(trends, "catalogues added: file:abandoned", "48 of 49 (98.0%)"), trends);
}

async function verifying() {
  const page = await open();
  const { releases } = await (await fetch(`${base}api/v1/index.json`)).json();
  const { did, folder } = releases.find((release) => release.release === "night-30");
  await visit(page, "verify.html?release=night-30");
  let text = await verify(page, did);
  report("a release passes in the browser", has(text, "has passed", "one that you pasted", "of 62 attempted, 49 RESPONDED"), text);
  if (shots) await page.screenshot({ path: `${shots}/verified.png`, fullPage: true });
  text = await verify(page, await (await fetch(`${base}${folder}did.json`)).text());
  report("also under a pasted DID document", has(text, "has passed", "is the one that you pasted"), text);
  text = await verify(page, "did:key:z6MkkqgpWot4pJT884kSHPBTRd1enUkaQweoPPBF6mZceGPT");
  report("another signer fails", has(text, "A check failed", "not the one that you pasted"), text);

  const altering = (edit) => async (route) => route.fulfill({ body: edit(await (await route.fetch()).body()) });
  const revive = (bytes) => bytes.toString().replaceAll("NOT_MCP", "RESPONDED");
  await page.route("**/results.public.jsonl.gz", altering((bytes) => gzipSync(revive(gunzipSync(bytes)))));
  text = await verify(page);
  report("an altered row file fails", has(text, "A check failed", "results.public.jsonl.gz is not the file"), text);
  await page.route("**/record.json", altering((bytes) => bytes.toString().replace('"attempted":62', '"attempted":63')));
  report("an altered record fails", has(await verify(page), "A check failed", "not the one that was signed"));
  await page.unrouteAll();
  await visit(page, "verify.html?release=night-6");
  report("a withdrawn release fails", has(await verify(page), "A check failed", "withdrawn this release"));

  await visit(page, "remote/index.html?q=test.lab/ferries");
  await page.locator("tbody a").first().click();
  await page.waitForSelector("form.verify");
  report("a row passes by its Merkle path", has(await verify(page), "has passed", "ferries, NOT_MCP"));
  await page.route("**/proofs/*.json", altering(revive));
  report("an altered row fails", has(await verify(page), "A check failed", "not in the signed record"));
}

async function walk() {
  const page = await open();
  await visit(page, "index.html");
  await page.getByRole("searchbox").fill("SCRIPT>alert");
  await page.keyboard.press("Enter");
  await page.waitForSelector("[data-ready]");
  const found = await page.locator("tbody tr").allInnerTexts();
  report("a search from the home page finds a hostile name, as text", found[0].includes("<script>"), found);
  await page.getByRole("searchbox").fill("");
  await page.getByLabel("Standing").selectOption("alive");
  await page.getByLabel("Sort by").selectOption("dearest");
  await page.reload();
  await page.waitForSelector("[data-ready]");
  const rows = await page.$$eval("tbody tr", (all) => all.map((row) => [row.cells[1].innerText, row.cells[4].innerText]));
  const tokens = rows.map(([, count]) => Number(count.replaceAll(",", "")));
  const isRight = rows.every(([standing]) => standing === "Alive") && tokens[0] > tokens.at(-1);
  report("a filter and an order survive in the URL", isRight && page.url().endsWith("?standing=alive&sort=dearest"), rows);
  await page.locator("tbody a").first().click();
  const link = page.locator(".card .source a");
  const stated = await link.getAttribute("title");
  await link.click();
  await page.locator(":target").getByRole("link", { name: "Signed record" }).click();
  const hash = await crypto.subtle.digest("SHA-256", await (await fetch(page.url())).arrayBuffer());
  report("a server's page leads to its record", stated.endsWith(Buffer.from(hash).toString("hex")), page.url());
  const plain = await open({ javaScriptEnabled: false });
  await plain.goto(`${base}remote/index.html`);
  await plain.locator("tbody a").first().click();
  report("it can be read without JavaScript", (await plain.locator(".verdict").innerText()).includes("Alive"));
}

// With the policy switched off, so that escaping alone must hold.
async function hostile() {
  const [page, { servers }] = [await open({ bypassCSP: true }), await (await fetch(`${base}api/v1/remote/list.json`)).json()];
  const paths = servers.flatMap((server) => [`servers/${server.key}.html`, `server.html?key=${server.key}`]);
  const found = [];
  for (const path of [...paths, "remote/index.html?q=script", "index.html", "dead/index.html", "changes.html", "method.html", "downloads.html"]) {
    await visit(page, path);
    found.push(...(await page.$$eval("main script, main img[onerror], [href^='javascript:']", (all) => all.map((it) => it.outerHTML))));
    if (/[\u202a-\u202e]/.test(await page.content())) found.push(path);
  }
  report(`hostile text stays text on ${paths.length} servers' pages and in the lists`, found.length === 0, found);
}

async function looks() {
  const index = await (await fetch(`${base}api/v1/index.json`)).json();
  const paths = ["index", "changes", "dead/index", "trends", "method", "corrections", "downloads", "api", "verify", "columns"].map((it) => `${it}.html`);
  for (const { kind } of index.populations) {
    const { servers } = await (await fetch(`${base}api/v1/${kind}/list.json`)).json();
    paths.push(`${kind}/index.html`, `servers/${servers[0].key}.html`);
    if (kind === "remote") paths.push("remote/index.html?q=get", `server.html?key=${servers[0].key}`);
  }
  const wide = { width: 1200, height: 800 };
  const narrow = { width: 375, height: 700 };
  const looks = mode === "month" ? [["dark", wide], ["light", narrow]] : [["light", wide], ["dark", narrow]];
  for (const [colorScheme, viewport] of looks) {
    const [page, findings] = [await open({ colorScheme, viewport }), []];
    for (const path of paths) {
      await visit(page, path);
      await page.evaluate(axe);
      const { violations } = await page.evaluate("axe.run({preload: false})");
      const serious = violations.filter((it) => ["serious", "critical"].includes(it.impact));
      findings.push(...serious.map((it) => `${path}: ${it.id} at ${it.nodes[0].target}`));
      if (await page.evaluate("document.documentElement.scrollWidth > innerWidth")) findings.push(`${path} is too wide`);
      if (shots) await page.screenshot({ path: `${shots}/${colorScheme}-${path.replace(/[/?]/g, "-")}.png`, fullPage: true });
    }
    report(`${paths.length} pages, ${colorScheme} at ${viewport.width} px: no serious axe finding`, findings.length === 0, findings);
  }
}

// Each search is a visitor's first, from the keystroke until the rows are laid out.
async function speed() {
  const searches = [];
  for (const query of ["forecast", "get", "search files", "mcp 12", "modern", "no such server"]) {
    const page = await open();
    await visit(page, "remote/index.html");
    const measured = await page.evaluate(async (query) => {
      const form = document.querySelector("form[data-kind]");
      const started = performance.now();
      form.elements.q.value = query;
      form.dispatchEvent(new Event("input"));
      await new Promise((resolve) => new MutationObserver(resolve).observe(form, { attributeFilter: ["data-ready"] }));
      document.querySelector("tbody").getBoundingClientRect();
      const ms = performance.now() - started;
      const loaded = performance.getEntriesByType("resource").filter((entry) => entry.name.includes("/search/"));
      return { ms, bytes: loaded.reduce((sum, entry) => sum + entry.decodedBodySize, 0) };
    }, query);
    searches.push({ query, ...measured });
    await page.close();
  }
  report("first searches", true, searches);
}

const steps = { hostile: [walk, hostile, looks], month: [searching, stories, verifying, looks], looks: [looks], speed: [speed] };
for (const step of steps[mode]) await step();
report("no console error, outside request or dialog", troubles.length === 0, troubles);
await browser.close();
