"""Check the demo's site, a month's and one of hostile text in Chromium, and the MCP server with the Inspector."""

import argparse
import json
import subprocess
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from xml.etree import ElementTree

from scripts.lib import packages
from scripts.lib.browser import QuietHandler, hosting, in_browser
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.month_site import build_month_site
from scripts.lib.process import Argument, background, run
from scripts.lib.report import report_check, report_tally
from scripts.lib.script import PROGRAMS, absolute_path, add_common_arguments, run_script, work_folder

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(1)>\"'&]]>\u202e\uffff"
NAMES = [MARKUP, "../../escaped", "Twin", "twin", "javascript:alert(1)", "wide" * 5000]
CONTACTS = ["https://census.example/contact", "mailto:census@lab.test"]
TOOL_ARGUMENTS = {
    "check_server": ["--tool-arg", "query=test.weather/mcp"],
    "list_by_state": ["--tool-arg", "state=dead"],
    "latest_changes": [],
    "read_method": [],
}


class HostileServers(QuietHandler):
    """The endpoint `/N` serves N + 1 tools. The last one is down, and in the second round so is the one before."""

    round_number = 0

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        number = int(self.path[1:])
        required = [MARKUP] if self.round_number > 0 else []
        schema = {"type": "object", "properties": {MARKUP: {}}, "required": required}
        padding = "long " * 200_000 if number == 0 else ""
        tool = {"description": MARKUP + padding, "inputSchema": schema}
        tools = [{"name": f"{MARKUP}{index}", **tool} for index in range(number + 1)]
        result = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "tools": tools}
        is_down = number >= len(NAMES) - 1 - self.round_number
        if is_down:
            body = b"<html>"
        else:
            body = json.dumps({"jsonrpc": "2.0", "id": request.get("id"), "result": result}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def build_hostile_site(binary: Path, work: Path) -> Path:
    work.mkdir()
    run([binary, "keygen", work / "keys"])
    markup = json.dumps(MARKUP)
    (work / "census.toml").write_text(f"[publisher]\nname = {markup}\nvantage_point = {markup}\nlab_data = true")
    with hosting(work / "keys", HostileServers) as url:
        about = {"description": MARKUP * 20_000, "repository": {"url": "javascript:alert(1)"}}
        rows = [{"name": name, "remotes": [{"url": f"{url}{at}"}], **about} for at, name in enumerate(NAMES)]
        (work / "dump.json").write_text(json.dumps(rows))
        flags = ["--from=dump.json", "--allow-net=127.0.0.1", "--host-interval=1ms"]
        flags += ["--with-evidence", "--key=keys/signing-key.pem"]
        for number in range(2):
            HostileServers.round_number = number
            run([binary, "run", f"run-{number}", "--out", f"release-{number}", *flags], cwd=work)
    run([binary, "site", "release-0", "release-1", "--out", "site"], cwd=work)
    return work / "site"


class Links(HTMLParser):
    def __init__(self, page: Path) -> None:
        super().__init__()
        self.targets: list[str] = []
        self.feed(page.read_text())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.targets += [value or "" for name, value in attrs if name in ("href", "src", "action")]


def check_files(site: Path) -> Iterator[bool]:
    links = [(page, urlsplit(target)) for page in site.rglob("*.html") for target in Links(page).targets]
    links = [(page, url) for page, url in links if url.geturl() not in CONTACTS]
    found = [(url, (page.parent / url.path if url.path else page).resolve()) for page, url in links]
    broken = [url.geturl() for url, path in found if url.scheme or not path.is_file() or not path.is_relative_to(site)]
    yield report_check(f"all {len(links):,} links are relative and lead to a file", not broken, broken[:5])
    documents = [ElementTree.parse(path) for path in [*site.rglob("*.atom"), *site.rglob("*.svg")]]
    scripts = [part.tag for document in documents for part in document.iter() if part.tag.endswith(("script", "img"))]
    yield report_check("the feeds and the badges are well-formed, and hold no script", not scripts, scripts)


def check_feeds(tools: Path, site: Path) -> Iterator[bool]:
    python = packages.FEED_READER.install(tools) / "bin/python"
    paths = [site / "changes.atom", *site.glob("feeds/*.atom")]
    feed, *of_servers = json.loads(run([python, PROGRAMS / "readers/read_feeds.py", *paths]).stdout)
    titles = [title.removeprefix("Lab data: ") for title in feed]
    is_in_order = titles[:2] == ["night-5 is corrected (wording)", "night-6 is withdrawn"]
    yield report_check(f"feedparser reads {len(paths)} feeds, and a late correction is first", is_in_order, titles[:3])
    events = {"surf: Newly listed", "shop-0: No longer listed", "invoices: Broke its callers", "flaky: Works again"}
    missing = events - {title.removeprefix("test.lab/") for title in titles}
    yield report_check("the feed has what came, went and broke in earlier releases", not missing, missing)
    of_flaky = [f"Lab data: test.lab/flaky: {what}" for what in ("Works again", "Stopped working")]
    yield report_check("a server's own feed has its changes", of_flaky in of_servers)


def check_inspector(binary: Path, site: Path, inspector: Path) -> Iterator[bool]:
    with background([binary, "serve", site, "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE) as server:
        assert server.stdout is not None
        url = server.stdout.readline().decode().split()[1] + "mcp"

        def ask(era: str, *question: str) -> dict[str, Any]:
            command: list[Argument] = [inspector, "--cli", url, "--transport", "http", "--protocol-era", era]
            return dict(json.loads(run([*command, "--method", *question], env={"HOME": str(site.parent)}).stdout))

        for era in ("legacy", "modern"):
            names = {tool["name"] for tool in ask(era, "tools/list")["tools"]}
            yield report_check(f"the Inspector lists the tools in the {era} era", names == set(TOOL_ARGUMENTS), names)
        for name, arguments in TOOL_ARGUMENTS.items():
            answer = ask("auto", "tools/call", "--tool-name", name, *arguments)
            is_cited = "record_sha256" in json.dumps(answer.get("structuredContent"))
            yield report_check(f"the Inspector calls {name}, and the answer cites a record", is_cited, answer)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    parser.add_argument("--keep", type=absolute_path, help="a new folder for the sites and screenshots")
    options = parser.parse_args()
    packages.BROWSER.install(options.tools)
    packages.FEED_READER.install(options.tools)
    inspector = packages.INSPECTOR.install(options.tools) / "node_modules/.bin/mcp-inspector"
    enter_loopback_namespace()
    with work_folder(options.keep) as work:
        run([options.binary, "demo", work / "demo"])
        outcomes = list(check_inspector(options.binary, work / "demo/site", inspector))
        sites = {
            "looks": work / "demo/site",
            "month": build_month_site(options.binary, work / "month"),
            "hostile": build_hostile_site(options.binary, work / "hostile"),
        }
        outcomes += check_feeds(options.tools, sites["month"])
        for mode, site in sites.items():
            outcomes += check_files(site)
            screenshots = [site.parent / "screenshots"] if options.keep else []
            for check in in_browser(options.tools, site, mode, *screenshots):
                outcomes.append(report_check(check["name"], check["passed"], check.get("detail")))
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
