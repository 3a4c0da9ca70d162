"""The site, in headless Chromium. PGGIRL_BOOK names a built book to open instead of our own."""

import os
import re
from base64 import b64decode
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from pggirl import Panel
from pggirl.charts import figures, heatmaps, images, theme
from pggirl.data.resources import ROOT
from pggirl.replication import contents
from pggirl.replication.layout import PIECES
from pggirl.report.wording import inline

TOC = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
PAGES = [TOC["root"], *(page["file"] for part in TOC["parts"] for page in part["chapters"])]
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
TEXTS = "p, a, td, th, figcaption, summary, .pggirl-verdict"
LEAST_CONTRAST = 4.5  # WCAG's ratio for body text
LEAST_LABEL = 9.95  # 10 px, less rounding
HALF = 0.5001  # of a last digit, by which rounding may miss
BESIDE_THE_LINE = 12  # pixels by which a finger misses
CONTRASTS = """elements => elements.map(element => {
    const channels = colour => colour.match(/[\\d.]+/g).map(Number);
    const luminance = colour => [0.2126, 0.7152, 0.0722].reduce(
        (sum, weight, i) => sum + weight * (channels(colour)[i] / 255) ** 2.2, 0.05);
    let holder = element;
    while (channels(getComputedStyle(holder).backgroundColor)[3] === 0) holder = holder.parentElement;
    const ratio = luminance(getComputedStyle(element).color)
        / luminance(getComputedStyle(holder).backgroundColor);
    return Math.max(ratio, 1 / ratio);
})"""
LABEL_SIZES = """labels => labels.map(label => {
    const {a, b} = label.getScreenCTM();
    return parseFloat(getComputedStyle(label).fontSize) * Math.hypot(a, b);
})"""
# Whatever can be scrolled sideways, or says that it can, but not both.
MISLEADING = """elements => elements.filter(element => {
    element.scrollLeft = 99;
    const scrolls = element.scrollLeft > 2;
    element.scrollLeft = 0;
    const says = getComputedStyle(element, "::before").content.includes("Scroll");
    return element.checkVisibility() && scrolls !== says;
}).map(element => element.outerHTML.slice(0, 200))"""


@pytest.fixture(scope="module")
def tab_of(browser):
    """Each device has one tab, since opening one costs half as much as loading a page."""
    tabs = {}

    def tab_of(**device):
        if str(device) not in tabs:
            tabs[str(device)] = browser.new_page(**device)
        return tabs[str(device)]

    return tab_of


@pytest.fixture(scope="module")
def html(request):
    return Path(os.environ.get("PGGIRL_BOOK") or request.getfixturevalue("book")).resolve() / "html"


@pytest.fixture(scope="module")
def documents(html):
    files = [*html.glob("*.html"), *html.glob("docs/*.html")]
    return {file: BeautifulSoup(file.read_text("utf-8"), "html.parser") for file in files}


@pytest.fixture
def visit(tab_of, html):
    """Open a page. Any error, dialog or use of the network then fails the test."""
    problems = []
    watchers = {
        "console": lambda said: said.type == "error" and problems.append(said.text),
        "pageerror": lambda error: problems.append(str(error)),
        "dialog": lambda dialog: (problems.append("a script ran"), dialog.dismiss()),
    }

    def visit(name, **device):
        page = tab_of(**device)
        for event, watcher in watchers.items():
            page.on(event, watcher)
            leaving.callback(page.remove_listener, event, watcher)
        page.route("http*://**", lambda route: (problems.append(route.request.url), route.abort()))
        leaving.callback(page.unroute_all)
        leaving.callback(page.set_viewport_size, page.viewport_size)
        leaving.callback(page.emulate_media, media="null")
        leaving.callback(page.goto, "about:blank")
        page.goto((html / f"{name}.html").as_uri())
        page.wait_for_selector(".pggirl-ready")
        return page

    with ExitStack() as leaving:
        yield visit
    assert problems == []


@pytest.fixture
def on_a_phone(visit, html, tmp_path):
    """Open a page with the book's scripts and one chart, whose values the test knows."""

    def on_a_phone(chart):
        spec, static = theme.specification(chart), (html / "_static").as_uri()
        figure = PIECES.figure({"anchor": "chart"}, "", inline(images.svg(spec)), None, spec)
        style = (html / "_static" / "book.css").read_text("utf-8")
        scripts = "".join(f'<script src="{static}/{js}.js"></script>' for js in ("vega", "charts"))
        head = f'<meta name="viewport" content="width=device-width"><style>{style}</style>{scripts}'
        text = f'<!DOCTYPE html><head>{head}</head><body class="bd-content">{figure}'
        (tmp_path / "chart.html").write_text(text, "utf-8")
        return visit(tmp_path / "chart", **PHONE)

    return on_a_phone


def tap(page, mark, across, down, miss=0):
    """Touch a share of the way across and down a mark, and read the tooltip."""
    box = mark.bounding_box()
    page.touchscreen.tap(box["x"] + across * box["width"], box["y"] + down * box["height"] + miss)
    expect(page.locator("#pggirl-tooltip")).to_be_in_viewport(ratio=1)
    return page.locator("#pggirl-tooltip dd").all_inner_texts()


@pytest.mark.parametrize("name", PAGES)
def test_page_is_drawn_offline_and_legible_on_a_phone(visit, name):
    page = visit(name, **PHONE)
    charts = page.locator(".pggirl-chart").all()
    if name in contents.analysis_names():
        assert page.locator(".pggirl-claim, .pggirl-prose").count()
        assert all(chart.locator("svg .role-mark > *").count() for chart in charts)
    for still in page.locator(".pggirl-chart img:visible").all():
        assert still.evaluate("image => 11 * image.width / image.naturalWidth") >= LEAST_LABEL
    sizes = page.locator(".pggirl-chart text").evaluate_all(LABEL_SIZES)
    assert all(size >= LEAST_LABEL for size in sizes)
    assert not page.locator("mjx-merror, .math:not(:has(mjx-container))").count()
    assert "data" in page.inner_text(".bd-header-announcement")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    assert page.locator("article :is(div, pre, mjx-container)").evaluate_all(MISLEADING) == []


@pytest.mark.parametrize("name", contents.analysis_names())
def test_no_table_scrolls_on_a_desktop_and_on_a_phone_its_labels_stay(visit, name):
    page = visit(name, **DESKTOP)
    assert not page.locator(".pggirl-scroll.pggirl-wide").count()
    page.set_viewport_size(PHONE["viewport"])
    for table in page.locator(".pggirl-scroll.pggirl-wide").all():
        table.evaluate("box => box.scrollLeft = 999")
        assert table.locator("td").first.bounding_box()["x"] >= 0


def test_signs_to_scroll_go_once_there_is_room(visit):
    page = visit("data", **PHONE)
    for kind in ("pre", ".pggirl-chart", ".pggirl-scroll"):
        assert page.locator(f"{kind}.pggirl-wide").count()
    page.set_viewport_size(DESKTOP["viewport"])
    expect(page.locator(":is(.pggirl-chart, .pggirl-scroll).pggirl-wide")).to_have_count(0)
    expect(page.locator(".cell:has(#data-totals) pre")).not_to_have_class(re.compile("wide"))


def test_a_tap_on_a_heatmap_gives_person_round_and_value(on_a_phone):
    marked_up = "<img src=x onerror=alert(1)>"
    rows = [(marked_up, 3, 0.9), (marked_up, 4, 0.65), ("b", 3, 0.125)]
    frame = pd.DataFrame(rows, columns=["participant", "round", "own"]).assign(others=0.5)
    page = on_a_phone(heatmaps.trajectories(dict.fromkeys("ab", Panel(frame))))
    own, others = page.locator("svg image").nth(0), page.locator("svg image").nth(2)
    assert tap(page, own, 0.45, 0.45) == [marked_up, "3", "0.900"]
    assert tap(page, own, 0.55, 0.1) == [marked_up, "4", "0.650"]
    assert tap(page, own, 0.1, 0.55) == ["b", "3", "0.125"]
    assert tap(page, own, 0.9, 0.9) == ["b", "4", "not played"]
    assert tap(page, others, 0.1, 0.9) == ["b", "3", "0.500"]


def test_a_tap_near_a_line_gives_the_nearest_point(on_a_phone):
    frame = pd.DataFrame({"round": [1, 2, 3], "own": [0.2, 0.8, 0.4]})
    page = on_a_phone(figures.paths({"a": frame.assign(own=0.1), "b": frame}, columns=1))
    line = page.locator(".mark-line.role-mark path").last
    assert tap(page, line, 0.5, 0, -BESIDE_THE_LINE) == ["Own contribution", "2", "0.800"]
    assert tap(page, line, 0, 1, BESIDE_THE_LINE) == ["Own contribution", "1", "0.200"]
    page.touchscreen.tap(200, 700)
    expect(page.locator("#pggirl-tooltip")).to_be_hidden()
    box = line.bounding_box()
    page.mouse.move(box["x"], box["y"] + box["height"])
    expect(page.locator("#pggirl-tooltip")).to_be_visible()
    page.mouse.move(200, 700)
    expect(page.locator("#pggirl-tooltip")).to_be_hidden()


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_verdict_leads_to_its_code_and_on_to_its_numbers(visit, html, device):
    page = visit("claims", **device)
    page.click("#data-totals a >> nth=0")
    page.wait_for_url("**/data.html#data-totals")
    page.wait_for_selector(".pggirl-ready")
    card, other = page.locator("#data-totals"), page.locator("#data-decline")
    expect(card).to_be_in_viewport(ratio=0.99)
    expect(page.locator("pre span", has_text='"data-totals"')).to_be_in_viewport()
    outline = "card => getComputedStyle(card).boxShadow"
    assert card.evaluate(outline) != other.evaluate(outline)

    card.get_by_role("link", name="Table S.1").click()
    expect(page.locator("#table-table-s1")).to_be_in_viewport()
    with page.expect_download() as download:
        card.get_by_role("link", name="CSV").click()
    assert pd.read_csv(download.value.path())["participants"].iloc[-1] == 2938

    page.evaluate("location.hash = 'data-decline'")
    expect(other).to_be_in_viewport(ratio=0.99)
    expect(page.locator("pre span", has_text='"data-decline"')).to_be_in_viewport()


def test_search_finds_a_word_in_a_table_and_highlights_it(visit):
    page = visit("search")
    page.fill("main input[name=q]", "Nikiforakis")
    page.keyboard.press("Enter")
    expect(page.locator("#search-results")).to_contain_text("Search finished")
    # Chromium now and then empties a file's storage on leaving it, so the word is handed on here.
    word = page.evaluate("localStorage.sphinx_highlight_terms")
    found = page.locator("#search-results a[href^='data.html']").first.evaluate("link => link.href")
    page.goto(f"{found.partition('#')[0]}?highlight={word}")
    expect(page.locator("td .highlighted")).to_have_text("Nikiforakis")


def test_a_notebook_downloads_from_a_file(visit):
    page = visit("data", **DESKTOP)
    page.click(".dropdown-download-buttons > button")
    with page.expect_download() as download:
        page.click("a:has-text('.ipynb')")
    assert download.value.suggested_filename == "data.ipynb"
    nbformat.validate(notebook := nbformat.read(download.value.path(), 4))
    assert notebook.cells[0].source.startswith("# The data")


@pytest.mark.parametrize(
    ("name", "figure", "papers", "following"),
    [("clustering", "what-if", "6", "7"), ("k-selection", "gains", "5", "7")],
)
def test_a_control_answers_keys_and_taps_and_prints_at_the_papers_value(
    visit, name, figure, papers, following
):
    page = visit(name, **PHONE)
    holder = page.locator(f"#figure-{figure}")
    chosen, drawn = holder.locator("input:checked"), holder.locator("svg")
    expect(chosen.locator("..")).to_have_text(f"{papers} (the paper's)")
    at_first = drawn.inner_html()
    chosen.press("ArrowRight")
    expect(chosen).to_have_value(following)
    expect(drawn).to_contain_text(f"s: {following}")
    assert (by_key := drawn.inner_html()) != at_first
    holder.locator("label").first.tap()
    expect(chosen).to_have_value("2")
    assert drawn.inner_html() not in (at_first, by_key)
    expect(holder.locator("img")).to_be_hidden()
    page.emulate_media(media="print")
    expect(holder.locator("img")).to_be_visible()
    expect(drawn).to_be_hidden()
    printed = b64decode(holder.locator("img").get_attribute("src").partition(",")[2])
    assert f"s: {papers}<" in printed.decode()


def test_every_verdict_links_to_a_table_that_has_its_numbers(html, documents):
    ours = documents[html / "claims.html"].select(".pggirl-ours")
    assert ours
    for said in ours:
        file = said.parent.select_one("a[href$='.csv']")["href"]
        table = pd.read_csv(html / file).select_dtypes("number").to_numpy(float).ravel()
        for number, per_cent in re.findall(r"(−?\d+\.\d+|−?\d+(?=%))(%?)", said.text):
            value, last_digit = (
                float(number.replace("−", "-")),
                10.0 ** -len(number.partition(".")[2]),
            )
            stored = np.append(table, 100 * table) if per_cent else table
            assert np.nanmin(np.abs(stored - value)) <= HALF * last_digit, (said.text, file)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", ["index", "data", "claims"])
def test_text_stands_out_from_its_background(visit, name, scheme):
    texts = visit(name, color_scheme=scheme).locator(f"article :is({TEXTS}):not(.headerlink)")
    assert min(texts.evaluate_all(CONTRASTS)) >= LEAST_CONTRAST


def test_every_table_and_figure_links_to_its_file(documents):
    for kind, suffix in [(".pggirl-table[id]", ".csv"), (".pggirl-figure", ".svg")]:
        exhibits = [each for document in documents.values() for each in document.select(kind)]
        assert exhibits
        assert [each["id"] for each in exhibits if not each.select(f"a[href$='{suffix}']")] == []


def test_every_link_and_anchor_is_inside_the_site(html, documents):
    ids = {file: {tag["id"] for tag in each.select("[id]")} for file, each in documents.items()}
    broken = []
    for file, document in documents.items():
        for tag in document.select("[href], [src]"):
            link = urlsplit(address := tag.get("href") or tag.get("src") or "")
            if link.scheme in ("https", "http", "mailto", "data"):
                continue
            target = (file.parent / unquote(link.path)).resolve() if link.path else file
            found = target.is_relative_to(html) and target.is_file()
            if not (found and link.fragment in {"", *ids.get(target, ())}):
                broken.append(f"{file.name}: {address}")
    assert broken == []


def test_a_choice_with_more_panels_gets_the_room_for_them(visit):
    holder = visit("clustering", **PHONE).locator("#figure-what-if")
    holder.locator("input[value='10']").check()
    expect(drawn := holder.locator("svg")).to_contain_text("s: 10")
    frame, legend = drawn.bounding_box(), drawn.locator(".role-legend").bounding_box()
    assert legend["y"] + legend["height"] <= frame["y"] + frame["height"]
