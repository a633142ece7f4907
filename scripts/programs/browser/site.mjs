// Uses a site in headless Chromium, and prints a line of JSON for each check. Arguments: CHROMIUM URL MODE [FOLDER]
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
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
  if (await page.$(".filters")) await page.waitForSelector("[data-ready]");
}

async function walk() {
  const page = await open();
  await visit(page, "index.html");
  await page.getByRole("searchbox").fill("SCRIPT>alert");
  await page.keyboard.press("Enter");
  await page.waitForSelector("[data-ready]");
  const found = await page.locator("tbody tr").allInnerTexts();
  report("a search from the home page finds a hostile name, as text", found.length === 1 && found[0].includes("<script>"), found);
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
  const paths = servers.map((server) => `servers/${server.key}.html`);
  const found = [];
  for (const path of [...paths, "remote/index.html?sort=name", "dead/index.html", "changes.html", "method.html", "downloads.html"]) {
    await visit(page, path);
    found.push(...(await page.$$eval("main script, main img[onerror], [href^='javascript:']", (all) => all.map((it) => it.outerHTML))));
    if (/[\u202a-\u202e]/.test(await page.content())) found.push(path);
  }
  report(`hostile text stays text on ${paths.length} servers' pages and in the lists`, found.length === 0, found);
}

async function looks() {
  const index = await (await fetch(`${base}api/v1/index.json`)).json();
  const paths = ["index", "changes", "dead/index", "trends", "method", "corrections", "downloads", "api"].map((it) => `${it}.html`);
  for (const { kind } of index.populations) {
    const { servers } = await (await fetch(`${base}api/v1/${kind}/list.json`)).json();
    paths.push(`${kind}/index.html`, `servers/${servers[0].key}.html`);
  }
  const looks = { light: { width: 1200, height: 800 }, dark: { width: 375, height: 700 } };
  for (const [colorScheme, viewport] of Object.entries(looks)) {
    const [page, findings] = [await open({ colorScheme, viewport }), []];
    for (const path of paths) {
      await visit(page, path);
      await page.evaluate(axe);
      const { violations } = await page.evaluate("axe.run({preload: false})");
      const serious = violations.filter((it) => ["serious", "critical"].includes(it.impact));
      findings.push(...serious.map((it) => `${path}: ${it.id} at ${it.nodes[0].target}`));
      if (await page.evaluate("document.documentElement.scrollWidth > innerWidth")) findings.push(`${path} is too wide`);
      if (shots) await page.screenshot({ path: `${shots}/${colorScheme}-${path.replace("/", "-")}.png`, fullPage: true });
    }
    report(`${paths.length} pages, ${colorScheme} at ${viewport.width} px: no serious axe finding`, findings.length === 0, findings);
  }
}

// From the keystroke until the rows are laid out.
async function speed() {
  const page = await open();
  await visit(page, "remote/index.html");
  const slowest = await page.evaluate(() => {
    const input = document.querySelector("[name=q]");
    const time = (query) => {
      const started = performance.now();
      input.value = query;
      input.dispatchEvent(new Event("input", { bubbles: true }));
      document.querySelector("tbody").getBoundingClientRect();
      return performance.now() - started;
    };
    return Math.max(...["h", "http", "mcp 12", "modern", "349", "no such server"].map(time));
  });
  report("slowest search in ms", true, slowest);
}

for (const step of { hostile: [walk, hostile, looks], looks: [looks], speed: [speed] }[mode]) await step();
report("no console error, outside request or dialog", troubles.length === 0, troubles);
await browser.close();
