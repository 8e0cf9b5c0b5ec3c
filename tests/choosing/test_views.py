"""--emit dot with Graphviz, and --emit html in headless Chromium."""

import html
import json
import re
from pathlib import Path

from support.choosing import MODEL, output, write
from support.toolchain import EXAMPLES, run

HOSTILE = '</script><img src=x onerror="document.title=1"> <!-- {data} &amp; \\'
# Clicks as a user does, and leaves what it saw in the page.
PROBE = """<script>
const texts = (query) => [...document.querySelectorAll(query)]
    .map((each) => each.textContent.trim());
const click = (query, text) => [...document.querySelectorAll(query)]
    .find((each) => each.textContent.includes(text)).dispatchEvent(new Event('click'));
const lit = () => Object.fromEntries(
    ['source', 'defir', 'gtir', 'oir', 'output'].map((id) => [id, texts(`#${id} .lit`)]));
const panes = () => [...document.querySelectorAll('section')].filter((each) => each.offsetWidth)
    .sort((a, b) => a.offsetLeft - b.offsetLeft);
const visible = () => panes().map((each) => each.id);
const seen = {steps: texts('#steps li'), last: texts('#graphs text'), title: document.title};
seen.shown = [visible()];
seen.fit = panes().map((each) => each.firstElementChild).map((each) =>
    [each.offsetWidth / innerWidth, each.offsetHeight / innerHeight,
     each.scrollWidth - each.clientWidth]);
click('#right button', 'GTIR');
seen.shown.push(visible());
click('#left button', 'GTIR');
seen.shown.push(visible());
click('#source .tied', '0.1 *');
seen.fromSource = lit();
click('#output .tied', 'a[i] +=');
seen.fromOutput = lit();
click('#steps li', 'LowerToGtir');
seen.first = texts('#graphs text');
seen.shown.push(visible());
click('.nest', 'Lines 3-5');
seen.fromNest = lit();
click('#steps li', 'LowerToOir');
document.getElementById('next').click();
Object.assign(seen, {added: texts('.added'), removed: texts('.removed')});
seen.remarks = texts('#remarks li');
Object.assign(seen, {source: texts('#source .code div'), output: texts('#output .code div')});
seen.images = document.images.length;
document.body.textContent = JSON.stringify(seen);
</script>"""


def test_the_graph_has_extents_storage_and_work():
    graph = output("model.c", "--emit", "dot", "--apply", "MapFusion", "--apply", "RedundantArray")
    assert r"u: double, the caller's\n[0 .. nj - 1, 0 .. ni - 1]" in graph
    assert r"flux: double, heap\nsize" in graph
    assert r"Lines 3-9: j i\n16 bytes and 4 operations a point" in graph
    assert '[label=" 0, 0..1"]' in graph
    assert "<svg" in run("dot", "-Tsvg", stdin=graph).stdout


def test_aligning_a_store_is_no_read():
    graph = output(EXAMPLES / "add_square.cpp", "--pipeline", "openmp", "--emit", "dot")
    assert "24 bytes and 2 operations" in graph


def test_the_page_in_a_browser(tmp_path):
    source = write("a<b>&.c", MODEL.replace("\n", "\r\n") + f"/* {HOSTILE} */\r\n")
    source.write_bytes(source.read_bytes() + b"// caf\xe9\r\n")
    choices = ["--apply", "SubgraphFusion", "--apply", "LoopToMap"]
    page = output(source, "--emit", "html", *choices)
    assert HOSTILE[:12] not in page
    assert not re.search(r"<[a-z][^>]* (src|href)=", page)
    write("page.html", page + PROBE)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", "--window-size=1366,768"]
    dom = run("chromium", *flags, Path("page.html").absolute().as_uri())
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom.stdout, re.S)[1]))

    assert (seen["title"], seen["images"]) == ("a<b>&.c for openmp", 0)
    assert f"/* {HOSTILE} */" in seen["source"]
    assert seen["output"] == [line.strip() for line in output(source, *choices).splitlines()]
    assert len(seen["fromSource"]["source"]) == 2
    for pane, lines in seen["fromSource"].items():
        assert any("0.1 *" in line for line in lines), pane
        assert not any("for " in line or "a[i]" in line for line in lines), pane
    assert seen["fromOutput"]["source"] == ["for (int i = 1; i < n; ++i) a[i] += a[i - 1];"]
    assert len(seen["fromNest"]["source"]) == 3

    shown = [" ".join(pair) for pair in seen["shown"]]
    assert shown == ["source output", "source gtir", "gtir source", "gtir change"]
    for width, height, overflow in seen["fit"]:
        assert width > 0.49 and height > 0.75 and overflow == 0

    assert seen["steps"][:4] == ["LowerToGtir", "LowerToOir", "SubgraphFusion", "LoopToMap"]
    assert seen["remarks"] == ["Line 3: SubgraphFusion is applied to loops flux.j, out.j"]
    assert any("flux[j, i] =" in line for line in seen["removed"])
    assert any("var flux_im1 =" in line for line in seen["added"])
    assert {"flux: double, scratch", "24 bytes and 3 operations a point"} <= {*seen["first"]}
    assert "16 bytes and 5 operations a point" in seen["last"]
