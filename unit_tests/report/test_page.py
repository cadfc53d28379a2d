"""The HTML report, in a real browser."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from unit_tests.command import WRONG_TANH, extension, network

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")

MARKUP = '<img src=x onerror="document.title=1"></td></script>'
PROBE = """<script>
const all = selector => [...document.querySelectorAll(selector)];
const rows = () => all("#searched tbody tr").filter(r => r.offsetHeight).map(r => r.cells[0].textContent.trim());
const seen = {title: document.title, images: all("img").length, rows: rows(), dots: all("circle").length,
              wrong: all("circle.mismatch").length, fetched: performance.getEntriesByType("resource").length,
              overflows: document.documentElement.scrollWidth > innerWidth};
search.value = WORDS;
search.dispatchEvent(new Event("input"));
seen.found = rows();
document.body.appendChild(document.createElement("output")).textContent = JSON.stringify(seen);
</script>"""


def browse(page, words):
    probe = PROBE.replace("WORDS", json.dumps(words))
    probed = Path("probed.html").absolute()
    probed.write_text(Path(page).read_text("utf-8") + probe, "utf-8")
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={probed.parent}/profile",
    ]
    dom = subprocess.run([BROWSER, *flags, "--dump-dom", probed.as_uri()], capture_output=True, text=True, timeout=120)
    return json.loads(html.unescape(re.search("<output>(.*?)</output>", dom.stdout)[1]))


def test_the_page_of_a_conversion(cli):
    model = network()
    model.graph.node[0].name = MARKUP
    cli.start(model, "--verify", "--report", "r.html", "--extensions", extension("e.py", WRONG_TANH))
    assert browse("r.html", "TANH squ") == {
        "title": "m.onnx: mismatch",
        "images": 0,
        "fetched": 0,
        "overflows": False,
        "rows": [MARKUP, "squash", "second", "last"],
        "found": ["squash"],
        "dots": 4,
        "wrong": 3,
    }


def test_the_page_of_a_job_file(cli):
    cli(network())
    Path("jobs.toml").write_text('[[job]]\ninput_model = ["m.onnx", "gone.onnx"]')
    cli.run("--jobs", "jobs.toml", "--workers", "1", "--report", "r.html")
    seen = browse("r.html", "failed")
    assert (seen["title"], len(seen["rows"])) == ("2 conversions: failed", 2)
    assert [row.split()[0] for row in seen["found"]] == ["gone"]
