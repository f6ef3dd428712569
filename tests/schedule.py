"""The order of the tests, and which of them share a process and its work."""

import gc
from copy import deepcopy
from functools import cache

import pytest

from pgtheory import figures

# These share one process, so that each of the book's figures and derivations is made once.
FIGURES = (
    "tests/book/",
    "tests/figures/",
    "tests/symbolic/",
    "tests/release/test_figures.py",
    "tests/browser/test_every_figure.py",
)
# The first turn builds the site, and the second keeps the other processes busy meanwhile.
TURNS = ["install", "other", "figures", "site", "pages"]

built_figure = cache(figures.load)


def copy_of_figure(name, **settings):
    return deepcopy(built_figure(name)).start_at(**settings)


@pytest.fixture(scope="module", autouse=True)
def figures_are_built_once(request):
    """In the tests of the book's figures, `figures.load` gives a copy. That costs far less than a new one."""
    with pytest.MonkeyPatch.context() as patch:
        if request.node.nodeid.startswith(FIGURES):
            patch.setattr(figures, "load", copy_of_figure)
        yield


def needs(item, fixture):
    return fixture in getattr(item, "fixturenames", ())


def turn_of(item):
    if item.nodeid.startswith(FIGURES):
        return "figures"
    if needs(item, "site"):
        return "pages" if item.nodeid.startswith("tests/browser/test_site.py") else "site"
    return "install" if item.nodeid.startswith("tests/install/") else "other"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that build or need a browser, and keep those that share work in one process."""
    for item in items:
        for fixture, mark in {"site": "build", "chrome": "browser"}.items():
            if needs(item, fixture):
                item.add_marker(mark)
        name, turn = item.nodeid.split("::")[0], turn_of(item)
        if turn == "figures":
            item.add_marker(pytest.mark.xdist_group(turn))
        elif name != "tests/browser/test_site.py":  # its many pages share nothing, and even the processes out
            item.add_marker(pytest.mark.xdist_group(f"{turn}:{name}"))
    # A test of the site leads the figures' turn. So the others wait for the build, and reuse its experiments.
    items.sort(key=lambda item: (TURNS.index(turn_of(item)), not needs(item, "site")))
    gc.freeze()  # The libraries and the tests stay to the end, so the collector need not search them.
