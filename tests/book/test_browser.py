"""Every page in headless Chromium. PGGIRL_BOOK names a built book to open instead of our own."""

import os
import shutil
from pathlib import Path

import pytest
import yaml
from playwright.sync_api import sync_playwright

from pggirl.core.resources import ROOT
from pggirl.replication import contents

TOC = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
PAGES = [TOC["root"], *(page["file"] for part in TOC["parts"] for page in part["chapters"])]
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PHONE = {"width": 390, "height": 800}
TEXTS = "p, a.reference, td, th, figcaption, summary, .pggirl-verdict"
LEAST_CONTRAST = 4.5  # WCAG's ratio for body text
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


@pytest.fixture(scope="module")
def browser(need):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    need(chromium, "chromium is not on PATH", "PGGIRL_REQUIRE_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="module")
def html(request):
    return Path(os.environ.get("PGGIRL_BOOK") or request.getfixturevalue("book")).resolve() / "html"


@pytest.mark.parametrize("name", PAGES)
def test_page_is_drawn_offline(browser, html, name):
    page, problems = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append("a script ran"), dialog.dismiss()))
    page.route("http*://**", lambda route: (problems.append(route.request.url), route.abort()))
    page.goto((html / f"{name}.html").as_uri())
    page.wait_for_function("!document.querySelector('.pggirl-chart:not(.drawn)')")
    page.wait_for_function(
        "[...document.querySelectorAll('.math')].every(m => m.querySelector('mjx-container'))"
    )

    charts = page.locator(".pggirl-chart").all()
    if name in contents.analysis_names():
        assert charts or "does not apply" in page.inner_text("article")
    assert all(chart.locator("svg .role-mark > *").count() for chart in charts)
    assert not page.locator("mjx-merror").count()
    assert "data" in page.inner_text(".bd-header-announcement")
    page.set_viewport_size(PHONE)
    page.wait_for_function(f"document.documentElement.scrollWidth <= {PHONE['width']}")
    assert problems == []
    page.close()


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", ["index", "k-selection"])
def test_text_stands_out_from_its_background(browser, html, name, scheme):
    page = browser.new_page(color_scheme=scheme)
    page.goto((html / f"{name}.html").as_uri())
    texts = page.locator(f"article :is({TEXTS})")
    assert min(texts.evaluate_all(CONTRASTS)) >= LEAST_CONTRAST
    page.close()
