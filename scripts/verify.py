#!/usr/bin/env python3
"""A second verifier, written from VERIFY.md alone. Needs `cryptography`.

Exits 0, 1 if a step fails or the release is withdrawn, and 2 on bad usage.
"""

import argparse
import base64
import bisect
import gzip
import hashlib
import itertools
import json
import re
import sys
from collections import Counter, defaultdict
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

Json = dict[str, Any]
SEGMENT = r"[A-Za-z0-9_][A-Za-z0-9._-]*"
BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
MEASURED = ("probe", "tools", "protocol", "anomalies", "conformance", "findings", "control")
# The steps that are checked here are the same under each of these methods.
METHODS = (1, 2)
SCHEMAS = ("mcp-census.record/1", "mcp-census.record/2")
REGRADED = (*MEASURED, "estimates", "tree", "method_version", "tool_version")
# In the order that breaks ties, each with the signal that looks it up.
TIERS = {
    "npm_weekly_downloads": "npm",
    "pypi_weekly_downloads": "pypi",
    "docker_hub_pulls": "docker-hub",
    "smithery_uses": None,
    "github_stars": "github-stars",
}
PLAIN = r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?"


class Failed(Exception):
    """The release breaks a rule."""


class NotChecked(Exception):
    """The step has nothing to go on."""


def need(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def canonical(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def parse(data: bytes) -> Json:
    def unique(pairs: list[tuple[str, Any]]) -> Json:
        if len(members := dict(pairs)) != len(pairs):
            raise ValueError("a key is twice in one object")
        return members

    return {**json.loads(data.decode(), object_pairs_hook=unique)}


def seconds(time: str) -> int:
    moment = datetime.fromisoformat(time.replace("Z", "+00:00"))
    need(moment.tzinfo, f"{time!r} has no offset from UTC")
    return int(moment.timestamp())


def key_entry(document: Json, signer: str) -> Json | None:
    did, _, fragment = signer.partition("#")
    ids = (signer, f"#{fragment}")
    asserting = list(document.get("assertionMethod", []))
    methods = [*document.get("verificationMethod", []), *asserting]
    entries = [entry for entry in methods if isinstance(entry, dict) and entry.get("id") in ids]
    if document["id"] != did or not entries or any(entry != entries[0] for entry in entries):
        return None
    return {**entries[0], "id": signer} if any(it in ids or it == entries[0] for it in asserting) else None


def multibase_key(text: str) -> bytes:
    need(text.startswith("z") and len(text) <= 64, f"{text[:64]!r} is not an Ed25519 key")
    number = sum(BASE58.index(digit) * 58**at for at, digit in enumerate(text[:0:-1]))
    need(number >> 256 == 0xED01, f"{text!r} is not an Ed25519 key")
    return int(number).to_bytes(34, "big")[2:]


def check_signed(envelope: Json, entry: Json, name: str) -> None:
    if "publicKeyJwk" in entry:
        jwk = entry["publicKeyJwk"]
        need((jwk["kty"], jwk["crv"]) == ("OKP", "Ed25519"), f"{name}: the key is not Ed25519")
        key = base64.urlsafe_b64decode(jwk["x"] + "=")
    else:
        key = multibase_key(entry["publicKeyMultibase"])
    if (did := entry["id"].partition("#")[0]).startswith("did:key:"):
        need(multibase_key(did.removeprefix("did:key:")) == key, f"{name}: the did:key spells another key")
    signature = bytes.fromhex(envelope["signature"]["sig_ed25519"])
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, canonical(envelope["payload"]))
    except InvalidSignature:
        raise Failed(f"{name}: the signature does not verify") from None


class Release:
    """Each step is a method that returns only if the step passes."""

    def __init__(self, root: Path, trusted: Json | None) -> None:
        self.root, self.trusted, self.last_read = root, trusted, ""
        self.names = ["record.json"]
        while self.has(name := f"record.v1.0.{len(self.names)}.json"):
            self.names.append(name)
        self.envelopes = [name.removesuffix("json") + "signed.json" for name in self.names]
        self.records: list[Json] = []
        self.keys: list[Json] = []

    def has(self, path: str) -> bool:
        return (self.root / path).exists()

    def read(self, path: str) -> bytes:
        need(re.fullmatch(f"{SEGMENT}(/{SEGMENT})*", path), f"{path!r} is not a path inside the release")
        need((self.root / path).is_file(), f"{path} is missing")
        self.last_read = path
        return (self.root / path).read_bytes()

    def rows(self, path: str) -> list[Json]:
        need(path in self.records[-1]["published_files"], f"{path} is not in published_files")
        return [parse(line) for line in gzip.decompress(self.read(path)).splitlines()]

    def is_withdrawn(self) -> bool:
        return any((record.get("correction") or {}).get("scope") == "withdrawn" for record in self.records[-1:])

    def standing(self) -> Json:
        if self.is_withdrawn():
            raise NotChecked("the release is withdrawn")
        return self.records[-1]

    def signature(self) -> None:
        copies = [name.replace("record", "did") for name in reversed(self.names)]
        for name, envelope_name in zip(self.names, self.envelopes, strict=True):
            data, envelope = self.read(name), parse(self.read(envelope_name))
            payload, signature, signer = envelope["payload"], envelope["signature"], envelope["payload"]["signer"]
            artifact = payload["artifact"]
            need((artifact["path"], artifact["sha256"]) == (name, sha256(data)), f"{name} is not what was signed")
            need(signature["payload_sha256"] == sha256(canonical(payload)), f"{envelope_name}: wrong payload_sha256")
            need((signature["did"], signature["alg"]) == (signer, "Ed25519"), f"{envelope_name}: wrong did or alg")
            entry = key_entry(self.trusted, signer) if self.trusted else None
            for copy in copies:
                if entry is None and self.has(copy):
                    entry = key_entry(parse(self.read(copy)), signer)
            if entry is None:
                raise Failed(f"{envelope_name}: no DID document has the key {signer}")
            check_signed(envelope, entry, envelope_name)
            record = parse(self.read(name))
            need(canonical(record) == data, f"{name} is not canonical")
            need(record["schema"] in SCHEMAS, f"{name} has another schema")
            if window := record["probe"].get("window"):
                is_in_time = seconds(payload["signed_at"]) >= seconds(window["finished"])
                need(is_in_time, f"{envelope_name}: it is signed before its probe ended")
            self.records.append(record)
            self.keys.append(entry)

    def identity(self) -> None:
        for key in self.keys:
            need(key.get("revoked") is None, f"{key['id']} is revoked, and this verifier reads no proofs")
            need(self.trusted is None or key_entry(self.trusted, key["id"]), f"{key['id']} is not a trusted key")
        if self.trusted is None:
            raise NotChecked("no --did was given")

    def files(self) -> None:
        for record in self.records:
            withheld = {path: it for path, it in record["withheld_files"].items() if (self.root / path).exists()}
            for path, stated in {**withheld, **record["published_files"]}.items():
                data = self.read(path)
                if path in record["published_files"] or not path.endswith(".gz"):
                    need((len(data), sha256(data)) == (stated["bytes"], stated["sha256"]), f"{path} was altered")
                if path.endswith(".gz"):
                    content = gzip.decompress(data)
                    found = (content.count(b"\n"), sha256(content))
                    need(found == (stated["rows"], stated["content_sha256"]), f"{path} has other content")
            for source in (record["correction"] or {}).get("sources", []):
                need(sha256(self.read(source["path"])) == source["sha256"], f"{source['path']} was altered")

    def packs(self) -> None:
        """Every body has its hash, and the evidence expands to what the run sealed."""
        record, bodies = self.records[0], {}
        for path, stated in record["published_files"].items():
            if path.startswith("evidence/packs/"):
                need(path == f"evidence/packs/{stated['sha256']}.jsonl.gz", f"{path} is not named by its hash")
                for row in self.rows(path):
                    need(sha256(row["body"].encode()) == row["sha256"], f"{path} holds another body than its hash says")
                    bodies[stated["sha256"], row["sha256"]] = row["body"]

        def joined(members: Json) -> object:
            if list(members) != ["parts"]:
                return members
            return "".join(it if isinstance(it, str) else bodies[it["pack"], it["sha256"]] for it in members["parts"])

        sealed = parse(self.read("frame/summary.json"))["files"] | parse(self.read("probe/summary.json"))["files"]
        for path, stated in sealed.items():
            if bodies and path.startswith("evidence/"):
                events = [json.loads(it, object_hook=joined) for it in gzip.decompress(self.read(path)).splitlines()]
                content = b"".join(compact(event) + b"\n" for event in events)
                need(sha256(content) == stated["content_sha256"], f"{path} does not expand to what was sealed")

    def figures(self) -> None:
        self._figures(self.standing())
        for old, new in itertools.pairwise(self.records):
            if old["method_version"] != new["method_version"]:
                try:
                    self._figures(old)
                except Failed as error:
                    raise Failed(f"record {old['record_version']}: {error}") from None

    def _figures(self, record: Json) -> None:
        plan = self.rows("plan/plan.jsonl.gz")
        results = self.rows(record["rows_under"] + "probe/results.public.jsonl.gz")
        skipped = self.rows(record["rows_under"] + "probe/not_attempted.jsonl.gz")
        excluded = Counter(row["reason"] for row in self.rows("plan/excluded.jsonl.gz"))
        drawn = [row for row in plan if row.get("cohort") not in ("control", "former")]
        undrawn = excluded["beyond_top"] + excluded["not_sampled"]
        counted = {
            "frame.entries": len(self.rows("frame/entries.jsonl.gz")),
            "frame.endpoints": len(self.rows("frame/endpoints.jsonl.gz")),
            "plan.planned": len(drawn),
            "plan.candidates": undrawn + sum(row["ranked_by"] != "earlier_frame" for row in plan),
            "plan.tiers": Counter(row["ranked_by"] for row in drawn),
            "plan.excluded": excluded,
            **measured("", (None, "current", "both"), results, skipped),
        }
        counted |= {f"findings.{field}": words(results, field) for field in record.get("findings", {})}
        need(all(row.get("kind", "remote") == record["kind"] for row in results), "a row is of another kind")
        if signals := record["plan"]["rule"].get("signals"):
            readings = self.rows("plan/signals.jsonl.gz")
            counted["plan.lookups"] = {
                signal: Counter(row["finding"] for row in readings if row["signal"] == signal) for signal in signals
            }
        if {"control", "former"} & record["plan"]["rule"].keys():
            counted["plan.cohorts"] = Counter(row["cohort"] for row in plan)
        if "control" in record or "control" in record["plan"]["rule"]:
            counted |= measured("control.", ("control", "both"), results, skipped)
        for figure, value in counted.items():
            stated: Any = record
            for key in figure.split("."):
                stated = stated[key]
            if figure.endswith("probe.states"):
                stated = {state: count for state, count in stated.items() if count != 0}
            need(canonical(stated) == canonical(value), f"{figure} is stated as {stated}, but the rows give {value}")
        need([row["rank"] for row in plan] == list(range(1, len(plan) + 1)), "the plan's ranks do not run from 1")
        planned, booked = (
            [(row["rank"], row["endpoint"], row.get("cohort")) for row in rows] for rows in (plan, results + skipped)
        )
        need(planned == sorted(booked), "the rows are not one for each line of the plan")

    def plan(self) -> None:
        rule, plan = self.standing()["plan"]["rule"], self.rows("plan/plan.jsonl.gz")
        framed = {row["endpoint"]: row for row in self.rows("frame/endpoints.jsonl.gz")}
        reasons = {endpoint: exclusion(row) for endpoint, row in framed.items()}
        candidates = {endpoint for endpoint, reason in reasons.items() if reason is None}
        entries, signals = self.rows("frame/entries.jsonl.gz"), rule.get("signals", [])
        readings = self.rows("plan/signals.jsonl.gz") if signals else []
        wanted = {
            (signal, subject)
            for entry in entries
            for signal in signals
            if signal == "package-exists" or listed(entry, candidates)
            for subject in subjects(entry, signal)
        }
        own = {endpoint: it for endpoint in candidates if (it := framed[endpoint].get("subject", {}).get("package"))}
        wanted |= {(signal, name) for it in own.values() for signal in signals if (name := own_subject(it, signal))}
        need(sorted((row["signal"], row["subject"]) for row in readings) == sorted(wanted), "other signals were read")
        by_reach = "sample" not in rule and (rule["top"] or signals)
        places = standings(entries, candidates, own, readings) if by_reach else {}
        kept = sorted(candidates, key=lambda endpoint: sha256(f"{rule['seed']}\n{endpoint}".encode()))
        kept.sort(key=lambda endpoint: (endpoint not in places, places.get(endpoint, ())))
        kept.sort(key=lambda it: "sample" not in rule and it in own and own[it]["name"] is None)
        by_likes = self.standing()["kind"] == "spaces" and "sample" not in rule
        if by_likes:
            kept.sort(key=lambda endpoint: likes_order(framed[endpoint]["subject"]["space"]))
        top = str(rule.get("sample") or rule["top"] or "100%")
        count = -(-len(kept) * Fraction(top[:-1]) // 100) if top.endswith("%") else int(top)

        control = {row["endpoint"] for row in plan if row.get("cohort") in ("control", "both")}
        former = {row["endpoint"] for row in plan if row.get("cohort") == "former"}
        for name, cohort in (("control", control), ("former", former)):
            found, named = (len(cohort), sha256("\n".join(sorted(cohort)).encode())), rule.get(name)
            need(found == (named["endpoints"], named["endpoints_sha256"]) if named else not cohort, f"wrong {name}")
        earlier = rule.get("control") or rule.get("former")
        lines: list[tuple[object, ...]] = []
        for endpoint in kept[:count]:
            tier, reach = "space_likes" if by_likes else "seeded_hash", None
            if endpoint in places:
                standing, at, value = places[endpoint]
                tier, reach = list(TIERS)[at], {"value": -value, "standing_per_million": standing}
            lines.append((endpoint, tier, reach, earlier and ("both" if endpoint in control else "current")))
        for endpoint in sorted(control - set(kept[:count])):
            lines.append((endpoint, "earlier_plan" if endpoint in candidates else "earlier_frame", None, "control"))
        lines += [(endpoint, "earlier_frame", None, "former") for endpoint in sorted(former - control - reasons.keys())]
        stated = [(row["endpoint"], row["ranked_by"], row.get("reach"), row.get("cohort")) for row in plan]
        need(stated == lines, "the rule gives another plan")

        reasons |= dict.fromkeys(kept[count:], "not_sampled" if "sample" in rule else "beyond_top")
        excluded = [(endpoint, reason) for endpoint, reason in reasons.items() if reason and endpoint not in control]
        left_out = [(row["endpoint"], row["reason"]) for row in self.rows("plan/excluded.jsonl.gz")]
        need(sorted(left_out) == sorted(excluded), "the rule excludes other endpoints")

    def corrections(self) -> None:
        for path in self.root.glob("record.v*.json"):
            need(path.name.replace(".ots.json", ".json") in self.names + self.envelopes, f"{path.name} is a fork")
        need(self.records[0]["correction"] is None, "record.json has a correction")
        for at, (name, record) in enumerate(zip(self.names, self.records, strict=True)):
            need(record["record_version"] == f"1.0.{at}", f"{name} states another version")
            need(record["did"] == self.keys[at]["id"].partition("#")[0], f"{name} was signed by another DID")
            if at > 0:
                self._correction(at, name, self.records[at - 1], record)

    def _correction(self, at: int, name: str, old: Json, new: Json) -> None:
        correction, before = new["correction"], self.read(self.names[at - 1])
        need((old["correction"] or {}).get("scope") != "withdrawn", f"{name} follows a withdrawal")
        need({self.names[at - 1], self.envelopes[at - 1]} <= set(correction["supersedes"]), f"{name} pins too little")
        for path, digest in correction["supersedes"].items():
            need(sha256(self.read(path)) == digest, f"{name} supersedes another {path}")
        for quote in correction["quotes"]:
            need(quote.encode() in before or canonical(quote)[1:-1] in before, f"{name} misquotes: {quote!r}")
        for source in correction["sources"]:
            need(all(quote.encode() in self.read(source["path"]) for quote in source["quotes"]), f"{name} misquotes")
        free = {"wording": ("wording",), "regrade": REGRADED, "withdrawn": ()}[correction["scope"]]
        allowed = {key: value for key, value in old.items() if key not in free}
        allowed |= {key: new[key] for key in ("record_version", "correction", *free) if key in new}
        need(new["method_version"] >= old["method_version"], f"{name} goes back to an older method")
        if correction["scope"] == "regrade":
            allowed["rows_under"] = folder = f"v1.0.{at}/"
            gained = {path: it for path, it in new["published_files"].items() if path.startswith(folder)}
            allowed["published_files"] = gained | old["published_files"]
            gained = {path: it for path, it in new["withheld_files"].items() if path.startswith(folder)}
            allowed["withheld_files"] = gained | old["withheld_files"]
            if "tables" in old and old["tables"].keys() == new.get("tables", {}).keys():
                allowed["tables"] = new["tables"]
            if old["own_entries"]:
                allowed["own_entries"] = old["own_entries"] | {"states": new["own_entries"]["states"]}
            was, now = self._rows_by_key(old), self._rows_by_key(new)
            changed = [(key, differing(was[key], row)) for key, row in now.items() if is_changed(was[key], row)]
            stated = [((row["rank"], row["endpoint"]), row["fields"]) for row in correction["changed_rows"]]
            need(sorted(stated) == sorted(changed), f"{name}: changed_rows is not the rows that differ")
        need(canonical(allowed) == canonical(new), f"{name} changes {differing(allowed, new)}, beyond its scope")

    def _rows_by_key(self, record: Json) -> dict[tuple[int, str], Json]:
        paths = [f"{record['rows_under']}probe/{name}.jsonl.gz" for name in ("results.public", "not_attempted")]
        return {(row["rank"], row["endpoint"]): row for path in paths for row in self.rows(path)}

    def replay(self) -> None:
        for name, record in zip(self.names, self.records, strict=True):
            method = record["method_version"]
            advice = f"use the verifier of mcp-census {record['tool_version']}"
            need(method in METHODS, f"{name} names method {method}, which this verifier does not know; {advice}")
        if not self.is_withdrawn():
            self.packs()
        raise NotChecked("it needs the prober itself")

    def timestamps(self) -> None:
        raise NotChecked("this verifier reads no proofs")


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def root_from(node: bytes, index: int, size: int, path: list[str]) -> bytes:
    """RFC 9162, section 2.1.3.2."""
    need(0 <= index < size, "the tree has no leaf of this rank")
    last = size - 1
    for sibling in map(bytes.fromhex, path):
        need(last > 0, "the path is too long")
        if index % 2 == 1 or index == last:
            node = hashlib.sha256(b"\x01" + sibling + node).digest()
            while index % 2 == 0:
                index, last = index // 2, last // 2
        else:
            node = hashlib.sha256(b"\x01" + node + sibling).digest()
        index, last = index // 2, last // 2
    need(last == 0, "the path is too short")
    return node


class RowProof(Release):
    """The proof of one row, which holds its records and their envelopes."""

    def __init__(self, path: Path, trusted: Json | None) -> None:
        self.proof = parse(path.read_text(encoding="utf-8-sig").encode())
        if self.proof.get("schema") != "mcp-census.proof/1":
            raise ValueError(f"{path} is no proof of a row")
        self.held = {name: text.encode() for name, text in self.proof["documents"].items()}
        for number, record in enumerate(self.proof["records"]):
            self.held[f"record.v1.0.{number}.json" if number else "record.json"] = canonical(record)
        super().__init__(path, trusted)

    def has(self, path: str) -> bool:
        return path in self.held

    def read(self, path: str) -> bytes:
        need(self.has(path), f"{path} is missing")
        return bytes(self.held[path])

    def files(self) -> None:
        planned, row, tree = self.proof["planned"], self.proof["row"], self.records[-1]["tree"]
        hashes = [hashlib.sha256(compact(line)).digest() for line in (planned, row, *self.proof["evidence"])]
        leaf = hashlib.sha256(b"\x00" + b"".join(hashes)).digest()
        root = root_from(leaf, planned["rank"] - 1, tree["leaves"], self.proof["path"])
        need(root.hex() == tree["root"], "the row, its evidence and its path do not lead to the record's root")
        need(all(row[key] == planned[key] for key in ("rank", "endpoint")), "the row is of another line of the plan")

    def figures(self) -> None:
        raise NotChecked("a proof has only one row")

    plan = packs = corrections = figures


def measured(prefix: str, cohorts: tuple[str | None, ...], results: list[Json], skipped: list[Json]) -> Json:
    results, skipped = ([row for row in rows if row.get("cohort") in cohorts] for rows in (results, skipped))
    complete = [row for row in results if row.get("tools_complete")]
    counted = {
        "probe.planned": len(results) + len(skipped),
        "probe.attempted": len(results),
        "probe.states": Counter(row["state"] for row in results),
        "probe.reasons": Counter(row["reason"] for row in results if row["reason"] is not None),
        "probe.not_attempted": Counter(row["reason"] for row in skipped),
        "probe.read_state": read_state(results, skipped),
        "tools.complete_lists": len(complete),
        "tools.tools.per_endpoint": spread([row["n_tools"] for row in complete]),
        "tools.tokens.per_endpoint": spread([row["tool_tokens"] for row in complete]),
    }
    return {prefix + figure: value for figure, value in counted.items()}


def read_state(results: list[Json], skipped: list[Json]) -> str:
    if not results:
        return "FAILED"
    if skipped or any(row.get("complete") is False for row in results):
        return "PARTIAL"
    return "EXHAUSTED"


def words(rows: list[Json], field: str) -> Counter[str]:
    cells = (row.get(field) for row in rows)
    values = (value for cell in cells for value in (cell if isinstance(cell, list) else [cell]))
    return Counter(value if isinstance(value, str) else json.dumps(value) for value in values if value is not None)


def likes_order(space: Json) -> tuple[int, bytes]:
    return (1 if space["likes"] is None else -space["likes"], space["id"].encode())


def exclusion(framed: Json) -> str | None:
    sources = {listing["source"] for listing in framed["listings"]}
    reasons = {
        "url_template": framed["host"] is None,
        "deleted": all(listing["status"] == "deleted" for listing in framed["listings"]),
        "a2a_agent": "subject" not in framed and sources <= {"a2aregistry"},
        "hf_space": "subject" not in framed and sources <= {"a2aregistry", "hf-spaces"},
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def listed(entry: Json, candidates: set[str]) -> list[str]:
    return [remote["endpoint"] for remote in entry["remotes"] if remote["endpoint"] in candidates]


def stars(entry: Json) -> int | None:
    held: int | None = (entry.get("repository_state") or {}).get("stars")
    return held


def subjects(entry: Json, signal: str) -> list[str]:
    if signal == "package-exists":
        return [f"{system}:{name}" for system in ("npm", "pypi") for name in subjects(entry, system)]
    if signal == "github-stars":
        names = [github_name(entry["repository"] or "") if stars(entry) is None else None]
    else:
        types = ("oci", "docker") if signal == "docker-hub" else (signal,)
        packages = [package for package in entry["packages"] if fold(package["registry_type"] or "") in types]
        names = [package_name(signal, package["identifier"] or "") for package in packages]
    return [name for name in names if name and len(name) <= 214]


def own_subject(package: Json, signal: str | None) -> str | None:
    name: str | None = package["name"] if signal == package["registry_type"] else None
    return package["github"] if signal == "github-stars" and stars(package) is None else name


def fold(text: str) -> str:
    """In lower case for ASCII alone, so that no other letter can become one of its own."""
    return text.encode().lower().decode()


def package_name(signal: str, name: str) -> str | None:
    if signal == "npm":
        part = r"[A-Za-z0-9_-][A-Za-z0-9._-]*"
        return name if re.fullmatch(f"@{part}/{part}|(?!_){part}", name) else None
    if signal == "pypi":
        return re.sub(r"[-_.]+", "-", name).lower() if re.fullmatch(PLAIN, name) else None
    host, slash, path = (name := fold(name.partition("@")[0])).partition("/")
    if slash and (re.search("[.:]", host) or host == "localhost"):
        name = path if host.split(".")[-2:] == ["docker", "io"] else ""
    namespace, tagged = name.split("/", 1) if "/" in name else ("library", name)
    image = f"{namespace}/{tagged.partition(':')[0]}"
    return image if re.fullmatch(f"{PLAIN}/{PLAIN}", image) else None


def github_name(url: str) -> str | None:
    authority, _, path = re.split("[?#]", url.strip().lower().split("://", 1)[-1])[0].partition("/")
    host, _, first = authority.rpartition("@")[2].partition(":")
    steps = [step for step in ["" if re.fullmatch("[0-9]*", first) else first, *path.split("/")] if step][:2]
    if host.removeprefix("www.") != "github.com" or len(steps) < 2 or "-" in steps:
        return None
    name = "/".join(steps).removesuffix(".git")
    return name if all(step.strip(".") and re.fullmatch("[a-z0-9._-]+", step) for step in name.split("/")) else None


def standings(
    entries: list[Json], candidates: set[str], own: Json, readings: list[Json]
) -> dict[str, tuple[int, int, int]]:
    """For each candidate with a signal: its best standing, the place of that tier, and its value there, negated."""
    counts = {(row["signal"], row["subject"]): row["value"] for row in readings if row["finding"] == "found"}
    hosted = defaultdict(list)
    for endpoint in candidates:
        if match := re.fullmatch(r"https://server\.smithery\.ai/(.*?)(/mcp|/sse)?/*", endpoint):
            hosted[match[1].lstrip("@").lower()].append(endpoint)
    hosted.pop("", None)
    places: dict[str, tuple[int, int, int]] = {}
    for at, (tier, signal) in enumerate(TIERS.items()):
        values: dict[str, int] = {}
        for entry in entries:
            endpoints = listed(entry, candidates)
            if signal is None:
                endpoints += hosted.get(entry["name"].lstrip("@").lower(), [])
                found = [entry.get("use_count")]
            else:
                found = [counts.get((signal, subject)) for subject in subjects(entry, signal)]
            for value in [*found, stars(entry) if tier == "github_stars" else None]:
                if value is not None:
                    values.update({endpoint: max(value, values.get(endpoint, 0)) for endpoint in endpoints})
        for endpoint, package in own.items():
            held = stars(package) if tier == "github_stars" else None
            if (value := counts.get((signal, own_subject(package, signal)), held)) is not None:
                values[endpoint] = value
        ordered = sorted(values.values())
        for endpoint, value in values.items():
            above = 2 * len(ordered) - bisect.bisect_right(ordered, value) - bisect.bisect_left(ordered, value)
            place = (above * 500_000 // len(ordered), at, -value)
            places[endpoint] = min(place, places.get(endpoint, place))
    return places


def differing(one: Json, other: Json) -> list[str]:
    return sorted(key for key in one | other if one.get(key) != other.get(key))


def is_changed(old: Json, new: Json) -> bool:
    """A field that only the new row has is no change."""
    return any(key not in new or new[key] != value for key, value in old.items())


def spread(values: list[int | None]) -> dict[str, int] | None:
    if not (ordered := sorted(value for value in values if value is not None)):
        return None
    shares = {"p25": 25, "median": 50, "p75": 75, "p90": 90, "max": 100}
    ranked = {name: ordered[-(-len(ordered) * share // 100) - 1] for name, share in shares.items()}
    return {"n": len(ordered), "min": ordered[0], **ranked}


def outcome(release: Release, step: str) -> Json:
    try:
        if step != "signature" and len(release.records) < len(release.names):
            raise NotChecked("the signature failed")
        getattr(release, step)()
    except (Failed, NotChecked) as error:
        return {"status": "failed" if isinstance(error, Failed) else "not_checked", "detail": str(error)}
    except Exception as error:  # Garbled input can raise nearly anything, and none of it may pass.
        return {"status": "failed", "detail": f"malformed input at or after {release.last_read}: {error!r:.200}"}
    return {"status": "passed", "detail": "the main counts; not the summaries or Parquet" if step == "figures" else ""}


def verdict(release: Release, has_failed: bool) -> str:
    if has_failed:
        return "FAILED."
    if release.is_withdrawn():
        return "WITHDRAWN: its publisher no longer stands by it."
    if release.trusted is None:
        return f"Nothing failed. The signer {release.records[0]['did']} is unconfirmed."
    return "Verified, but for the steps not checked."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a release's folder, or the proof of one row")
    parser.add_argument("--did", type=Path, metavar="FILE", help="the publisher's DID document, from a trusted source")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    options = parser.parse_args()
    try:
        trusted = parse(options.did.read_bytes()) if options.did else None
        release = Release(options.release, trusted) if options.release.is_dir() else RowProof(options.release, trusted)
    except (OSError, KeyError, AttributeError, ValueError, TypeError, RecursionError) as error:
        parser.error(f"cannot read the release or the DID document: {error}")
    names = ("signature", "identity", "files", "figures", "plan", "replay", "corrections", "timestamps")
    steps = [{"step": number, "name": name, **outcome(release, name)} for number, name in enumerate(names, 1)]
    has_failed = any(step["status"] == "failed" for step in steps)
    ok = not has_failed and not release.is_withdrawn()
    lines = ["{step}  {name:12} {status:12} {detail}".format(**step).rstrip() for step in steps]
    lines.append(verdict(release, has_failed))
    # A release's own text reaches the details, so control characters are escaped.
    text = "\n".join(line.encode("unicode_escape").decode() for line in lines)
    print(json.dumps({"ok": ok, "steps": steps}) if options.json else text)
    return 0 if ok else 1


if __name__ == "__main__":
    sys.exit(main())
