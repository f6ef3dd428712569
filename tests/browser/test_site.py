"""The pages of the built book. The tests find them by themselves, so a new one is covered.

Opening a page is the costly part, so all that must hold on every page is checked in one visit.
"""

import gzip
import re
from collections import Counter
from functools import cache
from io import BytesIO
from itertools import product
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import pytest
from matplotlib.image import imread

from pgtheory import figures
from pgtheory.publishing import sources
from tests.browser import access

PAGES = [page.relative_to(sources.book_root()).with_suffix(".html").as_posix() for page in sources.pages()]
BOXES = "[...document.querySelectorAll('pg-figure')].map((figure) => figure.offsetHeight)"
TYPESET = "async () => { await window.MathJax?.startup.promise; await document.fonts.ready; }"
UNFOLD = "document.querySelectorAll('article details').forEach((fold) => { fold.open = true; })"
BAD_FORMULAS = """() => [...document.querySelectorAll(".math")]
  .filter((box) => box.querySelector("mjx-merror") || !box.querySelector("mjx-container"))
  .map((box) => box.textContent)"""
FITS_A_PHONE = "document.documentElement.scrollWidth <= 390"
SCROLLING = """() => [...document.querySelectorAll("article :is(.math, .pst-scrollable-table-container)")]
  .filter((box) => box.scrollWidth > box.clientWidth + 1 && box.clientWidth).map((box) => box.textContent)"""
SHOW_SKETCHES = "(plots) => plots.forEach((plot) => { plot.dataset.sketch = ''; })"
LAPTOP, PHONE = {"width": 1300, "height": 900}, {"width": 390, "height": 800}


@cache
def names_on(path):
    return re.findall(r'<pg-figure id="fig-([^"]+)"', path.read_text(encoding="utf-8"))


@cache
def gzipped(path):
    return len(gzip.compress(path.read_bytes(), compresslevel=6))


def pixels(page, box):
    return imread(BytesIO(page.screenshot(clip=box, caret="initial")))[..., :3]


def unlike(first, second):
    """The share of pixels that clearly differ between two pictures."""
    return (np.abs(first - second).max(axis=-1) > 0.16).mean()


def test_each_figure_stands_on_exactly_one_page(site):
    homes = [page for page in PAGES if "short-route" not in page]  # that one borrows, as the slides do
    assert Counter(name for page in homes for name in names_on(site / page)) == Counter(figures.names())


def check_on_a_laptop(page, names, drive, source):
    heights = page.evaluate(BOXES)
    drivers = {name: drive(page, name) for name in names}
    assert page.evaluate(BOXES) == heights, "the page moved when its figures started"
    # test_every_figure.py tries the controls of each figure that a page loads by name.
    for name, driver in drivers.items():
        if f'"{name}"' in source:
            continue
        driver.element.locator(".pg-panels").scroll_into_view_if_needed()
        assert driver.idle_controls() == [], name


def check_on_a_phone(page, names, drive):
    for name in names:
        driver = drive(page, name)
        driver.set({})
        driver.rest()
        assert driver.ask("cutOff") == driver.ask("overlaid") == driver.ask("apart") == [], name
        box = driver.element.locator(".pg-panels").bounding_box()
        by_plotly = pixels(page, box)
        driver.element.locator(".pg-plot").evaluate_all(SHOW_SKETCHES)
        assert unlike(pixels(page, box), by_plotly) < 0.01, f"the sketch of {name} is not Plotly's picture"
    page.wait_for_function(FITS_A_PHONE)


def check_weight(page, names, site):
    loaded = {Path(url2pathname(urlsplit(url).path)) for url in page.requested if url.startswith("file:")}
    assert all(file.is_relative_to(site) for file in loaded)
    assert sum(map(gzipped, loaded)) <= 1_200_000
    if not page.locator(".figure-gallery").count():
        assert sum(gzipped(file) for file in loaded if "_static" not in file.parts) <= 150_000
    assert (site / "_static/plotly.min.js" in loaded) == bool(names)


@pytest.mark.parametrize("path", PAGES)
def test_a_page_is_typeset_answers_fits_a_phone_and_is_accessible_and_light(path, site, open_page, drive):
    """From disk, an address that left the site's folder would fail, as it would under a server's sub-path."""
    page, names = open_page((site / path).as_uri(), viewport=LAPTOP, has_touch=True), names_on(site / path)
    page.evaluate(TYPESET)
    assert page.locator("mjx-merror").count() == 0 and page.evaluate(BAD_FORMULAS) == []
    check_on_a_laptop(page, names, drive, (sources.book_root() / path).with_suffix(".md").read_text("utf-8"))
    page.set_viewport_size(PHONE)
    check_on_a_phone(page, names, drive)
    page.evaluate(UNFOLD)
    page.wait_for_function(FITS_A_PHONE)
    page.evaluate("async () => { for (const _ of [1, 2]) await new Promise(requestAnimationFrame); }")
    assert page.evaluate(SCROLLING) == []
    check_weight(page, names, site)
    access.thin_out(page)
    page.set_viewport_size(LAPTOP)
    assert access.faults(page) == []


@pytest.mark.parametrize(
    "fault",
    [
        "<p style='color: #ccc'>Faint words</p>",
        "<p style='color: #222'>Words that vanish in the dark</p>",
        "<div style='background: #333'><p>Words on a dark ground</p></div>",
        "<p>Some words, and then <a href='#' style='color: #555; text-decoration: none'>a link</a>.</p>",
        "<p style='color: #888; font-size: 30px'>Large enough</p><p style='color: #888'>Too small</p>",
        "<div style='opacity: 0.3'><div><p>Words behind a veil</p></div></div>",
        "<p><img src='data:,'></p>",
    ],
)
def test_the_check_of_access_finds_one_fault_among_many_sound_texts(fault, site, open_page):
    page = open_page((site / "book/control/notes.html").as_uri())
    page.evaluate(TYPESET)
    assert access.faults(page) == []
    page.reload()
    page.evaluate(TYPESET)
    page.locator("article section").last.evaluate("(part, html) => { part.innerHTML += html; }", fault)
    assert re.search(r"(color-contrast|link-in-text-block|image-alt): <(p|a|img)", str(access.faults(page)))


@pytest.mark.parametrize(
    ("path", "name", "fault"),
    [
        ("introduction/gradients", "bias-variance", "overlaid"),
        ("control/comparison", "cart-pole-tuning", "stacked"),
    ],
)
def test_no_choice_lays_one_method_over_another(path, name, fault, site, open_page, drive):
    driver = drive(open_page((site / f"book/{path}.html").as_uri(), viewport=PHONE), name)
    controls = driver.element.evaluate("(figure) => figure.spec.controls")
    for options in product(*(range(len(control["options"])) for control in controls)):
        driver.set({control["name"]: option for control, option in zip(controls, options, strict=True)})
        driver.rest()
        assert not driver.ask(fault), options


@pytest.mark.parametrize("arrives", [True, False])
def test_a_figure_is_a_picture_until_plotly_arrives_and_says_so_if_it_never_does(
    arrives, site, site_url, open_page, drive
):
    held, (name,) = [], names_on(site / PAGES[0])
    page = open_page(
        site_url + PAGES[0], lambda page: page.route("**/plotly*", lambda r: held.append(r)), "commit"
    )
    area = page.locator(".pg-area").first
    page.wait_for_function("window.MathJax?.startup?.promise")
    page.evaluate("MathJax.startup.promise.then(() => {})")
    page.locator(".pg-panels").scroll_into_view_if_needed()  # as the driver will
    box = area.bounding_box()
    still = pixels(page, box)
    assert still.std() > 0.03
    if arrives:
        held[0].continue_()
        driver = drive(page, name)
        assert area.bounding_box() == box
        assert 0 < unlike(pixels(page, box), still) < 0.15
        assert driver.idle_controls() == []
    else:
        held[0].abort()
        page.get_by_text("Plotly, did not load").wait_for()
        assert page.locator(".pg-preview img").first.is_visible()
        page.close()
        page.faults.clear()


def test_a_chapters_figure_stands_alone_in_a_frame(site, open_page, drive):
    path = "book/foundations/riccati.html"
    query = "?figure=riccati&gamma=0.5&figure-only=1"
    driver = drive(
        open_page((site / path).as_uri() + query, viewport={"width": 900, "height": 640}), "riccati"
    )
    assert driver.settings()["gamma"] == 0.5
    assert driver.element.bounding_box() == {"x": 0, "y": 0, "width": 900, "height": 640}
    assert driver.page.evaluate("document.documentElement.scrollHeight") == 640


def test_without_javascript_a_figure_is_a_picture_with_a_description(site, open_page):
    page = open_page((site / PAGES[0]).as_uri(), java_script_enabled=False)
    assert page.locator("img.pg-still").bounding_box()["height"] > 200
    assert page.locator(".pg-description").bounding_box()["width"] > 200
    assert not page.locator(".pg-panels").is_visible()
