"""Fixtures that open a page and work its figures as a reader would."""

from functools import cache
from pathlib import Path

import pytest

from pgtheory.explorable import assets

SCRIPT = Path(__file__).with_name("driver.js").read_text(encoding="utf-8")


class Driver:
    """One figure in an open page."""

    def __init__(self, page, name):
        self.page, self.selector = page, f"pg-figure#fig-{name}"
        self.element = page.locator(self.selector)
        self.element.locator(".pg-panels").scroll_into_view_if_needed()
        page.locator(f"{self.selector}[data-drawn]").wait_for()

    def ask(self, function, argument=None):
        """Call a function of driver.js. That takes one exchange with the page, and a locator takes three."""
        call = f"d.{function}(document.querySelector(selector), x)"
        return self.page.evaluate(
            f"([selector, x]) => {{ const d = {SCRIPT}; return {call}; }}", [self.selector, argument]
        )

    def set(self, settings):
        self.ask("set", settings)

    def move(self, name, end):
        self.ask("move", [name, end])

    def press(self, selector, number=0):
        self.ask("press", self.element.locator(selector).nth(number).element_handle())

    def tool(self, name):
        return self.element.locator(f"[data-tool={name}]")

    def slider(self, name):
        return self.element.locator(f"[data-control={name}]")

    def field(self, name):
        return self.element.locator(f"[data-control={name}] + .pg-setting")

    def rest(self):
        """Wait until Plotly has drawn the marks."""
        self.element.locator("[data-sketch]").first.wait_for(state="detached")

    def settings(self):
        return self.element.evaluate("(figure) => figure.settings")

    def picture(self):
        return self.ask("picture")

    def idle_controls(self):
        """Return the controls and presets that change no plot, from the defaults or from any preset."""
        return self.ask("idle")

    def pixel(self, x, y, panel=0):
        """Return the point of the screen at some shares of a panel's width and height."""
        box = self.element.locator(".pg-area").nth(panel).bounding_box()
        return box["x"] + x * box["width"], box["y"] + (1 - y) * box["height"]

    def swipe(self, *points):
        """Move a finger through some points of the screen."""
        session = self.page.context.new_cdp_session(self.page)
        for number, (x, y) in enumerate(points):
            kind = "touchMove" if number else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        self.set({})


@pytest.fixture
def drive():
    return Driver


@pytest.fixture(scope="session")
def window(browser, tmp_path_factory):
    """Return the window with some options. Tests share it, because a new one costs more than most of them."""

    (blank := tmp_path_factory.mktemp("window") / "blank.html").touch()

    @cache
    def with_options(**options):
        context = browser.new_context(**options)
        context.new_page().goto(blank.as_uri())  # keeps the window open, and the process that shows files
        return context

    return with_options


@pytest.fixture
def open_page(window):
    """Open an address. The test fails on a script error, a console error or a request to anywhere else.

    `prepare` is given the page before it loads. The page has its `requested` addresses, and its `faults`.
    """
    pages, faults = [], []

    def open_(url, prepare=lambda page: None, wait_until="load", viewport=None, **options):
        pages.append(page := window(**options).new_page())
        page.set_viewport_size(viewport or {"width": 1300, "height": 900})
        page.set_default_timeout(60_000)
        page.requested, page.faults = [], faults
        home = "/".join(url.split("/")[:3]) + "/"
        own = (home, home.replace("http", "ws"), "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.on(
            "console", lambda message: message.type == "error" and faults.append(f"console: {message.text}")
        )
        page.on("request", lambda request: page.requested.append(request.url))
        page.on(
            "request", lambda request: request.url.startswith(own) or faults.append(f"request: {request.url}")
        )
        prepare(page)
        page.goto(url, wait_until=wait_until)
        return page

    yield open_
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def open_figure(open_page, tmp_path):
    """Save a figure as a page of its own, open it, and return its driver.

    The page links to Plotly in place of its own copy, because the browser knows a script that it has
    compiled by its address. The test of a host that forbids eval opens a page with the copy.
    """
    plotly = assets.plotly_path()
    copy, link = f"<script>{plotly.read_text(encoding='utf-8')}", f'<script src="{plotly.as_uri()}">'

    def open_(figure, query="", **options):
        figure.save(path := tmp_path / f"{figure.name}.html")
        path.write_text(path.read_text(encoding="utf-8").replace(copy, link), encoding="utf-8")
        return Driver(open_page(path.as_uri() + query, **options), figure.name)

    return open_
