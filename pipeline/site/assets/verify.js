// Checks a release, or one row of it, with WebCrypto. The steps are those of VERIFY.md, as far as a browser can take them.
"use strict";

const BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
// Beyond the rows, files are hashed from the smallest on, until this much has been loaded.
const MAX_HASHED_BYTES = 50e6;
const STEP_PILLS = { passed: ["good", "Passed"], failed: ["bad", "Failed"], unchecked: ["unknown", "Not checked"] };

const passed = (text) => ({ status: "passed", text });
const failed = (text) => ({ status: "failed", text });
const unchecked = (text) => ({ status: "unchecked", text });

const utf8 = (text) => new TextEncoder().encode(text);
const fromHex = (hex) => Uint8Array.from(hex.match(/../g), (pair) => parseInt(pair, 16));
const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const sha256 = async (bytes) => toHex(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));

async function fetchBytes(path) {
  return new Uint8Array(await (await fetchFile(path)).arrayBuffer());
}

// A payload has only objects and strings.
function canonical(value) {
  if (typeof value !== "object") return JSON.stringify(value);
  const members = Object.keys(value).sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`);
  return `{${members.join(",")}}`;
}

// Keys are in hex. This gives null for anything but an Ed25519 key.
function keyOfMultibase(text) {
  const number = [...text.slice(1)].reduce((sum, digit) => sum * 58n + BigInt(BASE58.indexOf(digit)), 0n);
  return number.toString(16).match(/^ed01([0-9a-f]{64})$/)?.[1] ?? null;
}

function methodIn(didDocument, keyId) {
  const isIt = (id) => id === keyId || didDocument.id + id === keyId;
  const asserting = didDocument.assertionMethod ?? [];
  const listed = asserting.some(isIt) ? (didDocument.verificationMethod ?? []) : [];
  if (didDocument.id !== keyId.split("#")[0]) return undefined;
  return [...asserting, ...listed].find((method) => isIt(method.id));
}

function keyOfMethod(method) {
  if (!method?.publicKeyJwk) return keyOfMultibase(method?.publicKeyMultibase ?? "");
  const base64 = method.publicKeyJwk.x.replaceAll("-", "+").replaceAll("_", "/");
  return toHex(Array.from(atob(base64), (character) => character.charCodeAt(0)));
}

// The key that the release itself gives for its signer.
async function ownKey(release, keyId) {
  if (keyId.startsWith("did:key:")) return keyOfMultibase(keyId.split("#")[0].slice("did:key:".length));
  for (const { path } of release.files.filter((file) => /^did(\.v[0-9.]+)?\.json$/.test(file.path)).reverse()) {
    const key = keyOfMethod(methodIn(await fetchJson(release.folder + path), keyId));
    if (key) return key;
  }
  return null;
}

async function isSigned(recordBytes, name, { payload, signature }, key) {
  if (!key || payload.artifact.path !== name || payload.artifact.sha256 !== (await sha256(recordBytes))) return false;
  const publicKey = await crypto.subtle.importKey("raw", fromHex(key), "Ed25519", false, ["verify"]);
  return crypto.subtle.verify("Ed25519", publicKey, fromHex(signature.sig_ed25519), utf8(canonical(payload)));
}

function checkSigner(pasted, keyId, key) {
  const did = keyId.split("#")[0];
  const other = failed(`The signer is not the one that you pasted. It is ${did}.`);
  const same = passed("The signer is the one that you pasted.");
  if (!pasted) return unchecked(`Who signed. Anyone can make a key, so paste the publisher's own. This one is ${did}.`);
  if (pasted.startsWith("did:key:")) return keyOfMultibase(pasted.split("#")[0].slice("did:key:".length)) === key ? same : other;
  if (pasted.startsWith("did:web:")) {
    if (pasted.split("#")[0] !== did) return other;
    return unchecked("Who signed. The name is the same, but only its domain has its key: paste the did.json from there.");
  }
  let method;
  try {
    method = methodIn(JSON.parse(pasted), keyId);
  } catch {
    return unchecked("Who signed. What you pasted is neither a DID nor a DID document.");
  }
  if (method?.revoked) return failed(`The publisher revoked this key at ${method.revoked}.`);
  return keyOfMethod(method) === key ? same : other;
}

async function* linesOf(bytes) {
  let stream = new Blob([bytes]).stream();
  if (bytes[0] === 0x1f) stream = stream.pipeThrough(new DecompressionStream("gzip"));
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines;
  }
}

async function checkFigures(record, results) {
  const states = new Map();
  let attempted = 0;
  for await (const line of linesOf(results)) {
    const row = JSON.parse(line);
    if (["control", "former"].includes(row.cohort)) continue;
    attempted += 1;
    states.set(row.state, (states.get(row.state) ?? 0) + 1);
  }
  const counts = [...states].sort((one, other) => other[1] - one[1]);
  const inWords = counts.map(([state, count]) => `${numbers.format(count)} ${state} (${((100 * count) / attempted).toFixed(1)}%)`);
  const text = `Counted again from the rows: of ${numbers.format(attempted)} attempted, ${inWords.join(", ")}.`;
  const agrees = Object.entries(record.probe.states).every(([state, count]) => (states.get(state) ?? 0) === count);
  if (agrees && attempted === record.probe.attempted) return passed(`${text} The record says the same.`);
  return failed(`${text} The record says otherwise.`);
}

async function* checkFiles(release, record) {
  const resultsPath = `${record.rows_under}probe/results.public.jsonl.gz`;
  const pinned = Object.entries(record.published_files).sort((one, other) => one[1].bytes - other[1].bytes);
  const served = new Map(release.files.map((file) => [file.path, file.pieces ?? [file.path]]));
  let room = MAX_HASHED_BYTES;
  let hashed = 0;
  let results;
  for (const [path, entry] of pinned) {
    if (!served.has(path) || (path !== resultsPath && entry.bytes > room)) continue;
    room -= entry.bytes;
    const pieces = await Promise.all(served.get(path).map((piece) => fetchBytes(release.folder + piece)));
    const bytes = new Uint8Array(await new Blob(pieces).arrayBuffer());
    // Some hosts have the browser unpack a gzip file.
    if (![entry.sha256, entry.content_sha256].includes(await sha256(bytes))) {
      yield failed(`${path} is not the file that was signed.`);
      return;
    }
    hashed += 1;
    if (path === resultsPath) results = bytes;
  }
  yield passed(`${hashed} of the record's ${pinned.length} files have the hashes that were signed.`);
  if (hashed < pinned.length) yield unchecked("The other files, which this site does not have or which are too large to load here.");
  yield results ? await checkFigures(record, results) : unchecked("The figures, since this site no longer has the rows.");
}

// RFC 9162, section 2.1.3.2, with the tree split at the largest power of two.
async function rootFrom(leaf, index, size, path) {
  if (size < 2) return index < size && path.length === 0 ? leaf : "";
  const left = 2 ** (31 - Math.clz32(size - 1));
  const sibling = path.at(-1);
  const below = path.slice(0, -1);
  if (index < left) return sha256(fromHex(`01${await rootFrom(leaf, index, left, below)}${sibling}`));
  return sha256(fromHex(`01${sibling}${await rootFrom(leaf, index - left, size - left, below)}`));
}

async function checkRow(record, key) {
  const proof = (await fetchJson(`api/v1/proofs/${key.slice(0, 2)}.json`)).servers[key];
  if (!proof || !record.tree) return unchecked("The row, since its release has no Merkle tree.");
  const row = JSON.parse(proof.row);
  const leaf = await sha256(fromHex(`00${proof.planned}${await sha256(utf8(proof.row))}${proof.evidence.join("")}`));
  const root = await rootFrom(leaf, row.rank - 1, record.tree.leaves, proof.path);
  const isOfServer = (await sha256(utf8(`${record.kind}\n${row.endpoint}`))).startsWith(key);
  if (root !== record.tree.root || !isOfServer) return failed("This server's row is not in the signed record.");
  const facts = [row.state ?? "not attempted", row.reason, row.tools_complete && `${row.n_tools} tools`].filter(Boolean);
  return passed(`This row is in the signed record, by its Merkle path: ${row.endpoint}, ${facts.join(", ")}.`);
}

async function* verify({ release: id, signer, key: serverKey }) {
  const release = (await fetchJson("api/v1/index.json")).releases.find((release) => release.release === id);
  const bytes = await fetchBytes(release.record);
  const envelope = await fetchJson(release.record.replace(/json$/, "signed.json"));
  const key = await ownKey(release, envelope.payload.signer);
  if (!(await isSigned(bytes, release.record.split("/").pop(), envelope, key))) {
    yield failed("The record is not the one that was signed.");
    return;
  }
  const record = JSON.parse(new TextDecoder().decode(bytes));
  if (record.id !== id || envelope.payload.artifact.sha256 !== release.record_sha256) {
    yield failed("The record is not the one that this site cites.");
    return;
  }
  yield passed(`The record of ${record.id} is signed, at ${envelope.payload.signed_at} by the signer's own word.`);
  yield checkSigner(signer.trim(), envelope.payload.signer, key);
  if (record.correction?.scope === "withdrawn") {
    yield failed("Its publisher has withdrawn this release.");
    return;
  }
  if (serverKey) yield await checkRow(record, serverKey);
  else yield* checkFiles(release, record);
  yield unchecked("That the rows follow from the evidence, the plan, the timestamps, and that no later correction exists.");
  yield unchecked("Scores, standings and the other text of these pages, which nobody signs.");
}

async function runChecks(form) {
  const outcome = form.querySelector(".outcome");
  const list = form.querySelector(".steps");
  list.replaceChildren();
  outcome.textContent = "Checking…";
  let hasFailed = false;
  try {
    if (!crypto.subtle) throw new Error("Browsers check signatures only on pages that are served over https.");
    for await (const { status, text } of verify(Object.fromEntries(new FormData(form)))) {
      list.append(element("li", {}, pill(...STEP_PILLS[status]), element("bdi", {}, text)));
      hasFailed ||= status === "failed";
    }
    outcome.textContent = hasFailed ? "A check failed. Do not rely on this copy." : "All that a browser can check has passed.";
  } catch (error) {
    outcome.textContent = `The check could not be finished, and so has not passed. ${error.message}`;
  }
}

for (const form of document.querySelectorAll("form.verify")) {
  const button = form.querySelector("button");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    button.disabled = true;
    await runChecks(form);
    button.disabled = false;
  });
  const asked = new URLSearchParams(location.search).get("release");
  if (asked && !form.elements.key) form.elements.release.value = asked;
  form.hidden = false;
}
