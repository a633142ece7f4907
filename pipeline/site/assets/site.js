// What every page needs, and what the other scripts share. Text goes into a page only as text.
"use strict";

const ROOT = new URL("..", document.currentScript.src);
const numbers = new Intl.NumberFormat("en");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function pill(tone, label) {
  return element("span", { className: `pill ${tone}` }, label);
}

function siteUrl(path) {
  return new URL(path, ROOT).href;
}

async function fetchFile(path) {
  if (location.protocol === "file:") throw new Error("Open the site with mcp-census serve.");
  const response = await fetch(siteUrl(path));
  if (!response.ok) throw new Error(`${path} could not be loaded (HTTP ${response.status}).`);
  return response;
}

async function fetchJson(path) {
  return (await fetchFile(path)).json();
}

function addCopyButton(box) {
  const button = element("button", { type: "button" }, "Copy");
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(box.querySelector("code").textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  box.append(button);
}

for (const span of document.querySelectorAll("[data-path]")) span.textContent = siteUrl(span.dataset.path);
// A page that is not served securely has no clipboard.
if (navigator.clipboard) document.querySelectorAll(".copyable").forEach(addCopyButton);
