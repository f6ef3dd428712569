"""What must hold on every page of the built book. The tests find the pages by themselves."""

from functools import cache
from urllib.parse import unquote, urlsplit

import pytest

from pgtheory.publishing import sources
from tests.book.parsed import parse

ROOT = sources.book_root()
PAGES = [page.relative_to(ROOT).with_suffix(".html").as_posix() for page in sources.pages()]
DECKS = sorted(f"book/course/slides/{deck.stem}.html" for deck in ROOT.glob("book/course/slides/*.md"))


@cache
def ids(path):
    return {tag["id"] for tag in parse(path).select("[id]")}


@pytest.mark.parametrize("name", [*PAGES, *DECKS, "search.html", "notices.html"])
def test_every_link_within_the_site_leads_somewhere(site, name):
    for tag in parse(site / name).select("a[href], link[href], script[src], img[src]"):
        address = urlsplit(tag.get("href") or tag["src"])
        if address.scheme:
            assert tag.name == "a" or address.scheme == "data", f"{tag} loads from outside the site"
            continue
        target = ((site / name).parent / unquote(address.path)).resolve() if address.path else site / name
        assert target.is_file() and target.is_relative_to(site), tag
        assert not address.fragment or unquote(address.fragment) in ids(target), tag


def test_the_site_holds_no_sources(site):
    assert not (site / "book/course/sources").exists()
    assert not list(site.rglob("*.md"))
